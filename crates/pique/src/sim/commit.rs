//! The Commit phase: intents are carried out in the order of their agents' slots.

use glam::Vec3Swizzles;
use pique_core::AgentId;
use pique_interest::Phase;

use super::agent::{BODY, Part};
use super::mind::{Intent, RunRef};
use super::think::Job;
use super::{Channels, Context, Life, Sim, degrees, note};
use crate::{EventKind, RequestKind};

impl Sim<'_> {
    pub(super) fn commit(&mut self) {
        let mut jobs = std::mem::take(&mut self.scratch.thinking);
        for job in &mut jobs {
            job.faults.drain(..).for_each(|fault| note(&mut self.out.faults, fault));
            // Everyone acts in the first tick, and the room for that is not needed again.
            if job.intents.capacity() > 64 && job.intents.len() < 8 {
                job.intents.shrink_to(16);
            }
            for (id, intent) in job.intents.drain(..) {
                self.apply(id, intent);
                self.settle();
            }
        }
        self.scratch.thinking = jobs;
    }

    /// Carries out what a tree asked for as it was stopped. That is in the middle of a change, so actions only queue.
    pub(super) fn carry_out(&mut self, job: &mut Job) {
        job.faults.drain(..).for_each(|fault| note(&mut self.out.faults, fault));
        for (id, intent) in job.intents.drain(..) {
            match intent {
                Intent::Command(command) => self.scratch.commands.push(*command),
                _ => _ = self.apply(id, intent),
            }
        }
    }

    /// The tenure that an intent came from, unless an earlier intent has ended it.
    fn part_of(&self, id: AgentId, run: RunRef) -> Option<&Part> {
        self.state.agent(id)?.parts[run.layer].as_deref().filter(|part| part.run == run.run)
    }

    fn apply(&mut self, id: AgentId, intent: Intent) -> Option<()> {
        let is_awake = self.state.agent(id).is_some_and(|agent| agent.life == Life::Awake);
        match intent {
            // These follow from a task's entry or exit, which has happened whatever became of the agent since.
            Intent::Withdraw(ticket) => self.withdraw(id, ticket),
            Intent::Command(command) => self.scratch.commands.push(*command),
            Intent::Run { actions, role } => {
                let context =
                    match role.and_then(|run| self.part_of(id, run)).map(|part| (part.activation, part.tenure)) {
                        Some((activation, tenure)) => self.role_context(id, activation, tenure),
                        None => Context {
                            target: self.stage().enemy_in_sight(id),
                            ..Context::of_agent(id, self.stage().position(id))
                        },
                    };
                self.raise(&self.content.tree_actions[actions as usize], context);
            }
            _ if !is_awake => {}
            Intent::Walk { ticket, to, within, speed } => self.walk(id, ticket, to, within, speed),
            Intent::Animate { ticket, animation, seconds, is_open_ended, role } => {
                let part = role.map_or(Some(None), |run| self.part_of(id, run).map(Some))?;
                let align =
                    part.filter(|part| part.phase >= Some(Phase::Interact)).and_then(|part| self.seat_pose(part));
                self.animate_for_task(id, ticket, is_open_ended, RequestKind::Animate { animation, seconds, align });
            }
            Intent::Face(toward) => self.face(id, toward),
            Intent::Arrived { version, is_on_the_spot } => self.arrive(id, version, is_on_the_spot),
            Intent::Publish(priority) => {
                self.state.agents[id.index()].tree_priority = priority;
                self.offer_again(id);
            }
            Intent::Began(run, phase) => self.begin_phase(id, run, phase)?,
            Intent::FollowTrail(run) => self.follow_trail(id, run)?,
            Intent::Finished(run) => self.finish(id, run)?,
            Intent::Quit(run, reason) => {
                self.part_of(id, run)?;
                self.drop_out(id, run.layer, reason);
            }
        }
        Some(())
    }

    fn arrive(&mut self, id: AgentId, version: u32, is_on_the_spot: bool) {
        let (here, heading) = (self.stage().position(id), self.state.bodies.facings()[id.index()]);
        let agent = &mut self.state.agents[id.index()];
        if agent.post.version != version {
            return;
        }
        // A post too near a wall becomes the nearest place at which the body fits.
        if is_on_the_spot && !agent.is_hosted {
            agent.post.position = here;
        }
        agent.post.is_ordered = false;
        let facing = *agent.post.facing.get_or_insert(heading);
        if !agent.is_player {
            self.face(id, facing);
        }
        self.emit(Some(id), None, EventKind::Arrived { at: here.into() });
    }

    fn seat_pose(&self, part: &Part) -> Option<([f32; 3], f32)> {
        let (casting, offset) = (self.stage().casting(part)?, part.seat.and(part.place)?);
        Some((
            (casting.instance.position + offset).into(),
            degrees(casting.seat_facing(part.seat).unwrap_or(-offset.xz())),
        ))
    }

    /// Turns a participant as its phase wants: to where the interest seemed to be, to the interest, or as its seat faces.
    pub(super) fn face_interest(&mut self, id: AgentId, layer: usize) -> Option<()> {
        let (stage, part) =
            (self.stage(), self.state.agents[id.index()].parts[layer].as_deref().filter(|_| layer == BODY)?);
        let (casting, here) = (stage.casting(part)?, stage.position(id));
        let toward = match part.phase? {
            Phase::React => {
                (glam::Vec3::from(stage.state.percepts[id.index()].things.get(casting.handle)?.apparent) - here).xz()
            }
            Phase::Interact => {
                casting.seat_facing(part.seat).unwrap_or((stage.last_known(id, casting.handle) - here).xz())
            }
            _ => return None,
        };
        self.face(id, toward);
        Some(())
    }

    fn begin_phase(&mut self, id: AgentId, run: RunRef, phase: Phase) -> Option<()> {
        let part = self.part_of(id, run)?;
        let (activation, tenure) = (part.activation, part.tenure);
        let (handle, definition) = self.subject_of(activation)?;
        let role = &definition.roles[part.role as usize];
        let protection = role.protection(phase).map(|protection| (self.after(protection.seconds), protection.up_to));
        let part = self.state.agents[id.index()].parts[run.layer].as_mut()?;
        if part.protected_until > self.state.tick {
            self.minds.notify(id, Channels::ROLE.bits());
        }
        (part.protected_until, part.protected_up_to) = protection.unwrap_or_default();
        part.phase = Some(phase);
        part.has_interacted |= phase == Phase::Interact;
        self.face_interest(id, run.layer);
        if phase == Phase::Interact {
            self.state.activations.get_mut(activation)?.has_interacted = true;
            if run.layer == BODY {
                self.state.bodies.anchor(id.slot(), true);
            }
            self.emit(
                Some(id),
                Some(handle),
                EventKind::Interacted { role: role.name.clone(), at: self.stage().position(id).into() },
            );
            let context = self.role_context(id, activation, tenure);
            self.raise(&role.hooks.on_interact, context);
        }
        Some(())
    }

    fn follow_trail(&mut self, id: AgentId, run: RunRef) -> Option<()> {
        let activation = self.part_of(id, run)?.activation;
        match self.stage().next_mark(self.subject_of(activation)?.0) {
            // Another follower is at it, so this one waits.
            Some(next) if self.state.live(next)?.activation.is_some() => return None,
            Some(next) => _ = self.retarget(activation, next),
            None => self.state.agents[id.index()].parts[run.layer].as_mut()?.trail_ended = true,
        }
        self.minds.notify(id, Channels::SOURCE.bits());
        Some(())
    }

    fn finish(&mut self, id: AgentId, run: RunRef) -> Option<()> {
        let part = self.part_of(id, run).filter(|part| !part.is_finished)?;
        let (activation, tenure) = (part.activation, part.tenure);
        let role = &self.subject_of(activation)?.1.roles[part.role as usize];
        let part = self.state.agents[id.index()].parts[run.layer].as_mut()?;
        (part.is_finished, part.protected_until) = (true, 0);
        let group = self.state.activations.get_mut(activation)?;
        group.members_left -= 1;
        group.drivers_left -= u32::from(role.drives);
        self.state.activations.get_mut(activation)?.is_done = self.has_finished(activation);
        let context = self.role_context(id, activation, tenure);
        self.raise(&role.hooks.on_complete, context);
        self.settle();
        self.complete_if_done(activation);
        Some(())
    }
}
