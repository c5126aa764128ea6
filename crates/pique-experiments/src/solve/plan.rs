//! Plans, which are lists of a player's orders, and how they are played.

use glam::Vec3;
use pique::{AgentId, Event, EventKind, LeaveReason, Name, World, inspect};

use super::Problem;
use crate::player::{Gait, Press};

/// Someone who follows an agent looks where he has got to this often.
const FOLLOW_SECONDS: f64 = 0.3;
/// A tick's work is its number of agents plus this, which is for the phases that run however few there are.
pub(super) const WORK_OF_EMPTY_TICK: u64 = 3;

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Order {
    Wait {
        is_crouching: bool,
    },
    Go(Vec3, Gait),
    Follow(AgentId, Gait),
    /// The player stops, presses a key, and stands for the rest of the step.
    Press(Press),
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Step {
    pub order: Order,
    pub ticks: u64,
}

/// Adds a step to a plan. Two steps with one order play the same as one long step, so they become one.
pub(super) fn append(plan: &mut Vec<Step>, step: Step) {
    match plan.last_mut() {
        Some(last) if last.order == step.order && !matches!(step.order, Order::Press(_)) => last.ticks += step.ticks,
        _ => plan.push(step),
    }
}

pub(super) fn ticks_of(plan: &[Step]) -> u64 {
    plan.iter().map(|step| step.ticks).sum()
}

/// Something that the player has done which may have changed the level for good.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Deed {
    Objective(Name),
    /// She completed a role in this interest. The instance has its id only if the scenario placed it, because the ids of
    /// later ones differ from one attempt to the next.
    Used(Name, Option<pique::InterestId>),
    KnockedOut(Name),
}

/// The reason that a plan cannot go on.
pub(super) enum StopReason {
    Goal(Box<Event>),
    /// An event happened that was to be avoided.
    Avoided(Box<Event>),
    /// The time is up, the mission has ended, the player is out of action, or an order cannot be carried out.
    Stuck,
}

/// A world that is being played, with what the search tracks beside it.
pub(super) struct Playthrough<'a> {
    pub problem: &'a Problem,
    pub world: &'a mut World,
    pub last_order: Option<Order>,
    /// The deeds so far, sorted.
    pub deeds: Vec<Deed>,
    /// The number of choices that a conversation has offered the player, if she has yet to take one.
    pub choices: usize,
    pub work: u64,
}

impl<'a> Playthrough<'a> {
    pub fn new(problem: &'a Problem, world: &'a mut World, last_order: Option<Order>) -> Self {
        // Restoring the snapshot was work too.
        let work = inspect::population(world) as u64;
        Self { problem, world, last_order, deeds: Vec::new(), choices: 0, work }
    }

    pub fn play_all(&mut self, plan: &[Step]) -> Result<(), StopReason> {
        plan.iter().try_for_each(|step| self.play(step))
    }

    pub fn play(&mut self, step: &Step) -> Result<(), StopReason> {
        let player = self.problem.player;
        let is_new = matches!(step.order, Order::Press(_)) || self.last_order.as_ref() != Some(&step.order);
        if is_new {
            self.begin(&step.order).ok_or(StopReason::Stuck)?;
        }
        let follow_period = self.world.tick_at(FOLLOW_SECONDS).max(1);
        let work_of_tick = self.world.view().agents().count() as u64 + WORK_OF_EMPTY_TICK;
        for tick in 0..step.ticks {
            if self.world.tick() > self.problem.last_tick {
                return Err(StopReason::Stuck);
            }
            if let Order::Follow(id, gait) = step.order
                && (is_new && tick == 0 || self.world.tick().is_multiple_of(follow_period))
            {
                let to = self.world.view().agent(id).ok_or(StopReason::Stuck)?.position();
                player.go(self.world, to.into(), gait);
            }
            if let Order::Go(_, Gait::Run) | Order::Follow(_, Gait::Run) = step.order {
                player.stride(self.world);
            }
            self.world.step();
            self.work += work_of_tick;
            self.read_events(&step.order)?;
        }
        Ok(())
    }

    fn begin(&mut self, order: &Order) -> Option<()> {
        let (player, world) = (self.problem.player, &mut *self.world);
        let was_still = matches!(self.last_order.replace(order.clone()), Some(Order::Wait { .. } | Order::Press(_)));
        if !was_still && matches!(order, Order::Wait { .. } | Order::Press(_)) {
            player.stop(world);
        }
        match order {
            Order::Wait { is_crouching } => player.crouch(world, *is_crouching),
            Order::Go(to, gait) => player.go(world, *to, *gait),
            Order::Follow(..) => {}
            Order::Press(press) => player.press(world, press)?,
        }
        Some(())
    }

    fn read_events(&mut self, order: &Order) -> Result<(), StopReason> {
        let (Problem { player, goal, avoid, hints, .. }, world) = (self.problem, &*self.world);
        if world.events().is_empty() {
            return Ok(());
        }
        if let Some(event) = avoid.iter().find_map(|pattern| pattern.matches_in(world).next()) {
            return Err(StopReason::Avoided(event.clone().into()));
        }
        if let Some(event) = goal.matches_in(world).next() {
            return Err(StopReason::Goal(event.clone().into()));
        }
        for event in world.events() {
            let is_own = event.agent.as_ref().is_some_and(|agent| agent.id == player.0);
            let deed = match (&event.kind, &event.agent, &event.interest) {
                (EventKind::MissionLost { .. }, ..) => return Err(StopReason::Stuck),
                (EventKind::KnockedOut | EventKind::Despawned, ..) if is_own => return Err(StopReason::Stuck),
                (EventKind::Offered { choices, .. }, ..) if is_own => {
                    self.choices = choices.len();
                    continue;
                }
                (EventKind::ObjectiveDone { name, .. }, ..) => Deed::Objective(name.clone()),
                (EventKind::Left { reason: LeaveReason::Completed, .. }, _, Some(instance)) if is_own => {
                    Deed::Used(instance.name.clone(), hints.if_placed(instance.id))
                }
                (EventKind::KnockedOut, Some(victim), _) if matches!(order, Order::Press(_)) => {
                    Deed::KnockedOut(victim.name.clone())
                }
                _ => continue,
            };
            if let Err(place) = self.deeds.binary_search(&deed) {
                self.deeds.insert(place, deed);
            }
        }
        Ok(())
    }
}
