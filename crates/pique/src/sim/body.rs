//! The one way in which minds drive bodies, whether those are built in or the game's.

use glam::{Vec2, Vec3};
use pique_core::{AgentId, NEVER, Name, Tick};
use pique_level::{BodyEvent, StepSettings};

use super::mind::{Ending, OpenTicket};
use super::state::Timer;
use super::{Channels, Context, JOB_SIZE, Life, Sim, degrees};
use crate::{EventKind, Outcome, Request, RequestKind, Ticket};

/// How long a built-in body takes over an animation that is given no length.
const BUILT_IN_ANIMATION_SECONDS: f64 = 1.0;

impl Sim<'_> {
    /// Passes a request to the game, if it owns the body.
    pub(super) fn request(&mut self, agent: AgentId, number: u32, kind: RequestKind) {
        if self.state.agents[agent.index()].is_hosted {
            if matches!(kind, RequestKind::Move { .. } | RequestKind::Animate { .. } | RequestKind::Speak { .. }) {
                let mut open = self.state.open_requests.remove(&agent).unwrap_or_default();
                open.retain(|&(earlier, _)| self.state.awaits_answer(self.minds, agent, earlier));
                open.push((number, kind.clone()));
                self.state.open_requests.insert(agent, open);
            }
            self.out.requests.push(Request { ticket: Ticket { agent, number }, kind });
        }
    }

    /// Makes a request that no task waits on.
    pub(super) fn ask(&mut self, id: AgentId, kind: RequestKind) -> u32 {
        let number = self.minds.minds[id.index()].will.new_number();
        self.request(id, number, kind);
        number
    }

    /// Starts a ticket's timer. Returns false if its task has gone meanwhile.
    fn start_ticket(&mut self, id: AgentId, number: u32, deadline: Tick) -> bool {
        let Some(ticket) = self.minds.minds[id.index()].will.ticket(number) else { return false };
        ticket.deadline = deadline;
        if deadline != NEVER {
            self.state.timers.insert((deadline, Timer::Ticket(id, number)));
        }
        true
    }

    pub(super) fn walk(&mut self, id: AgentId, number: u32, to: Vec3, within: f32, speed: f32) {
        let is_hosted = self.state.agents[id.index()].is_hosted;
        // A long way takes long, so the game gets twice the time of a straight walk on top of its allowance.
        let straight = f64::from(self.stage().position(id).distance(to) / speed.max(0.1));
        let deadline = if is_hosted { self.after(self.setup.settings.ticket_timeout + 2.0 * straight) } else { NEVER };
        if !self.start_ticket(id, number, deadline) {
            return;
        }
        if let Some(replaced) = self.state.agents[id.index()].walking.replace(number) {
            self.request(id, replaced, RequestKind::Withdraw);
            self.end_ticket(id, replaced, Ending::Failed);
        }
        self.request(id, number, RequestKind::Move { to: to.into(), within, speed });
        if !is_hosted {
            self.state.bodies.go(id.slot(), to, within, speed);
        }
    }

    /// Plays an animation that a task waits on. An open-ended one lasts until the task withdraws it.
    pub(super) fn animate_for_task(&mut self, id: AgentId, number: u32, is_open_ended: bool, mut request: RequestKind) {
        let is_hosted = self.state.agents[id.index()].is_hosted;
        let limit = if is_hosted { self.setup.settings.ticket_timeout } else { BUILT_IN_ANIMATION_SECONDS };
        let deadline = if is_open_ended { NEVER } else { self.after(limit) };
        // A phase of no length has closed its ticket already, and the animation is still played.
        self.start_ticket(id, number, deadline);
        if let RequestKind::Animate { animation, .. } = &mut request {
            *animation = self.swap_animation(id, animation.clone(), None);
            self.emit(Some(id), None, EventKind::Animated { animation: animation.clone() });
        }
        self.request(id, number, request);
    }

    pub fn animate(&mut self, id: AgentId, animation: Name, target: Option<AgentId>, align: Option<(Vec3, f32)>) {
        if self.state.agents[id.index()].life != Life::Awake {
            return;
        }
        if let Some((position, facing)) = align.filter(|_| !self.state.agents[id.index()].is_hosted) {
            self.place_body(id, position);
            self.state.bodies.face(id.slot(), super::direction(facing));
        }
        let animation = self.swap_animation(id, animation, target);
        self.emit(Some(id), None, EventKind::Animated { animation: animation.clone() });
        let align = align.map(|(position, facing)| (position.into(), facing));
        self.ask(id, RequestKind::Animate { animation, seconds: None, align });
    }

    /// Turns two agents to each other, and starts an animation on each. Unless both can, neither does.
    pub(super) fn duet(&mut self, dancers: [(AgentId, &Name); 2]) {
        let [(first, _), (second, _)] = dancers;
        let is_awake = |id| self.state.agent(id).is_some_and(|agent| agent.life == Life::Awake);
        if first == second || !is_awake(first) || !is_awake(second) {
            return;
        }
        for ((id, animation), partner) in dancers.into_iter().zip([second, first]) {
            let toward = self.stage().position(partner) - self.stage().position(id);
            self.face(id, Vec2::new(toward.x, toward.z));
            self.animate(id, animation.clone(), Some(partner), None);
        }
    }

    pub(super) fn face(&mut self, id: AgentId, toward: Vec2) {
        let Some(toward) = toward.try_normalize() else { return };
        if !self.state.agents[id.index()].is_hosted {
            self.state.bodies.face(id.slot(), toward);
        } else if self.state.bodies.facings()[id.index()].distance(toward) > 0.01 {
            self.ask(id, RequestKind::Face { facing: degrees(toward) });
        }
    }

    /// Calls off what a task had asked for.
    pub fn withdraw(&mut self, id: AgentId, ticket: OpenTicket) {
        self.state.timers.remove(&(ticket.deadline, Timer::Ticket(id, ticket.number)));
        if !ticket.is_walk || self.stop_walking(id, ticket.number) {
            self.request(id, ticket.number, RequestKind::Withdraw);
        }
    }

    fn stop_walking(&mut self, id: AgentId, number: u32) -> bool {
        let was_walking = self.state.agents[id.index()].walking.take_if(|walking| *walking == number).is_some();
        if was_walking {
            self.state.bodies.stop(id.slot());
        }
        was_walking
    }

    /// Gives the waiting task its answer. A late or repeated answer finds nobody, and is ignored.
    fn end_ticket(&mut self, id: AgentId, number: u32, ending: Ending) {
        self.stop_walking(id, number);
        if let Some(ticket) = self.minds.minds[id.index()].will.ticket(number).filter(|ticket| ticket.result.is_none())
        {
            ticket.result = Some(ending);
            self.state.timers.remove(&(ticket.deadline, Timer::Ticket(id, number)));
            self.minds.notify(id, Channels::BODY.bits());
        }
    }

    pub fn answer(&mut self, Ticket { agent, number }: Ticket, outcome: Outcome) {
        if self.state.agent(agent).is_some_and(|agent| agent.is_hosted) {
            let speech = &mut self.state.agents[agent.index()].speech;
            if speech.ticket == number {
                speech.until = 0;
            }
            self.end_ticket(agent, number, if outcome == Outcome::Done { Ending::Done } else { Ending::Failed });
        }
    }

    pub(super) fn time_out(&mut self, id: AgentId, number: u32) {
        if self.state.agent(id).is_none() {
            return;
        }
        let Some(&mut OpenTicket { is_walk, .. }) = self.minds.minds[id.index()].will.ticket(number) else { return };
        self.request(id, number, RequestKind::Withdraw);
        self.end_ticket(id, number, if is_walk { Ending::Failed } else { Ending::Done });
    }

    /// Puts a body somewhere at once.
    pub fn place_body(&mut self, id: AgentId, position: Vec3) {
        self.state.bodies.set_position(id.slot(), position);
        if self.index.has_drifted(id.index(), position) {
            self.index.set_agent(id.slot(), position, &self.state.agents[id.index()]);
        }
    }

    pub fn teleport(&mut self, id: AgentId, position: Vec3) {
        self.place_body(id, position);
        self.ask(id, RequestKind::Teleport { to: position.into() });
        self.change_post(id, |post| (post.position, post.is_ordered) = (position, false));
    }

    /// The Move phase.
    pub(super) fn move_bodies(&mut self) {
        let (setup, state) = (self.setup, &mut *self.state);
        let level = setup.level().zip(state.level.as_ref()).map(|(level, doors)| level.view(doors));
        let settings = StepSettings { avoidance: setup.settings.avoidance, path_budget: setup.settings.path_budget };
        state.bodies.step(level, setup.rate, &setup.workers, settings);
        self.reindex_agents();

        for index in 0..self.state.bodies.events().len() {
            let (slot, event) = self.state.bodies.events()[index];
            let Some((id, walking)) = self.state.agent_at(slot).map(|(id, agent)| (id, agent.walking)) else {
                continue;
            };
            let ending = match event {
                BodyEvent::Arrived => Ending::Done,
                BodyEvent::Crowded => Ending::Crowded,
                BodyEvent::NoRoute | BodyEvent::Stuck => Ending::Failed,
                BodyEvent::WantsDoor(door) => {
                    self.open_to_pass(door, &Context::of_agent(id, self.stage().position(id)));
                    continue;
                }
            };
            walking.into_iter().for_each(|number| self.end_ticket(id, number, ending));
        }
    }

    fn reindex_agents(&mut self) {
        const SPAN: usize = JOB_SIZE * 16;
        let (positions, index, drifted) = (self.state.bodies.positions(), &*self.index, &mut self.scratch.drifted);
        drifted.resize_with(positions.len().div_ceil(SPAN), Vec::new);
        self.setup.workers.each(
            drifted.iter_mut().zip(positions.chunks(SPAN)).enumerate(),
            |(job, (drifted, positions))| {
                let slots = (job * SPAN..).zip(positions);
                drifted.extend(
                    slots.filter(|&(slot, &position)| index.has_drifted(slot, position)).map(|(slot, _)| slot as u32),
                );
            },
        );
        for slot in drifted.iter_mut().flat_map(|drifted| drifted.drain(..)) {
            if let Some((_, agent)) = self.state.agent_at(slot) {
                self.index.set_agent(slot, positions[slot as usize], agent);
            }
        }
    }
}
