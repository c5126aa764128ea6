//! The `Patrol` task of an agent that has a routine. `BodyTickets::legs_walked` counts the stops that it has made.

use pique_core::action::{Routine, Stop};
use pique_core::{AgentId, NEVER};
use pique_statetree::{Run, Status, Wake};

use super::intent::Intent;
use super::task_memory::TaskMemory;
use super::thinker::Thinker;
use super::walking::{LEG_PAUSE_SECONDS, Walk};
use crate::api::LeaveReason;
use crate::pack::Channels;
use crate::sim::ordered::Sim;
use crate::sim::query::Evaluator;
use crate::sim::state::{InstanceHandle, Layer, TicketResult, direction};
use crate::sim::{claim, motion};

/// An agent goes this near to an instance whose roles do not walk, before it uses that.
const USING_DISTANCE: f32 = 1.0;

#[derive(Clone, Copy)]
enum Stage {
    /// The agent waits before it picks its next stop.
    Pausing,
    Walking,
    Waiting,
}

/// The task's local value holds the post's version and the stage. Its top bit tells it from a plain patrol's.
fn local_value(version: u32, stage: Stage) -> u32 {
    1 << 31 | version << 2 | stage as u32
}

impl Thinker<'_> {
    pub(super) fn run_routine(&mut self, routine: &Routine, run: &mut Run<'_>, is_entering: bool) -> Status {
        let version = self.agent.post.version;
        let stage = [Stage::Pausing, Stage::Walking, Stage::Waiting]
            .into_iter()
            .find(|&it| run.local_value() == local_value(version, it));
        let (is_due, result) = (self.view.state.tick >= run.deadline(), self.ticket_result(run));
        let next = match (stage.filter(|_| !is_entering), self.current_stop(routine)) {
            (None, _) | (_, None) => self.set_out(routine, run),
            (Some(Stage::Pausing), _) if is_due => self.set_out(routine, run),
            (Some(Stage::Walking), _) if result == Some(TicketResult::Failed) => {
                self.warn_if_route_keeps_failing();
                self.end_stop(run, LEG_PAUSE_SECONDS)
            }
            (Some(Stage::Walking), Some(stop)) if result.is_some() => self.arrive(routine, stop, run, true),
            (Some(Stage::Waiting), Some(stop)) if is_due || result.is_some() && stop.wait.is_none() => {
                self.leave_stop(routine, stop, run)
            }
            (Some(stage), _) => stage,
        };
        run.set_local_value(local_value(version, next));
        Status::Running((Channels::BODY | Channels::POST).wake() | Wake::at(run.deadline()))
    }

    fn current_stop<'r>(&self, routine: &'r Routine) -> Option<&'r Stop> {
        routine.stops.get(self.tickets.legs_walked as usize % routine.stops.len().max(1))
    }

    /// Starts for the next stop whose `when` holds.
    fn set_out(&mut self, routine: &Routine, run: &mut Run<'_>) -> Stage {
        for _ in 0..routine.stops.len() {
            let evaluator = Evaluator::new(self.view, self.bindings());
            match self.current_stop(routine) {
                Some(stop) if stop.when.as_ref().is_none_or(|when| evaluator.holds(when, &mut self.job.warnings)) => {
                    let Some(walk) = self.walk_to(stop) else { return self.arrive(routine, stop, run, false) };
                    run.set_deadline(NEVER);
                    self.start_walk(walk, run);
                    return Stage::Walking;
                }
                _ => self.tickets.legs_walked = self.tickets.legs_walked.wrapping_add(1),
            }
        }
        self.pause(run, LEG_PAUSE_SECONDS)
    }

    /// The walk to a stop, unless the agent is there already, or the role that it is to play will take it there.
    fn walk_to(&self, stop: &Stop) -> Option<Walk> {
        let walk = match stop.at {
            Some(at) => Walk::right_to(at.into(), stop.hurries),
            None => {
                let instance =
                    self.view.state.instances.get(self.view.find_instance(&stop.uses.as_ref()?.0, self.bindings())?)?;
                let role_walks = self.view.definition(instance).furthest_approach().is_some() && !self.agent.is_player;
                (!role_walks)
                    .then_some(Walk { within: USING_DISTANCE, ..Walk::right_to(instance.position, stop.hurries) })?
            }
        };
        self.is_away_from(walk.to).then_some(walk)
    }

    /// Turns, and starts the stop's animation and its wait. The wait counts from the end of the turn.
    fn arrive(&mut self, routine: &Routine, stop: &Stop, run: &mut Run<'_>, has_walked: bool) -> Stage {
        if has_walked && stop.facing.is_none() && stop.wait.is_none() && stop.animation.is_none() {
            return self.leave_stop(routine, stop, run);
        }
        self.release_ticket(run);
        let (rate, facing) = (self.view.setup.rate, stop.facing.map(direction));
        let turn = facing.map_or(0, |facing| motion::ticks_to_turn(self.view, self.id, facing));
        let ticks = turn + rate.ticks(stop.wait.unwrap_or(0.0));
        facing.into_iter().for_each(|facing| self.intend(Intent::Face(facing)));
        if let Some(animation) = &stop.animation {
            self.start_animation(animation, stop.wait.map(|_| rate.seconds(ticks)), stop.wait.is_some(), run);
        }
        // A stop takes at least a tick, so that a routine in which nothing takes time cannot spin.
        let lasts_as_animation = stop.animation.is_some() && stop.wait.is_none();
        run.set_deadline(if lasts_as_animation { NEVER } else { self.view.state.tick + ticks.max(1) });
        Stage::Waiting
    }

    /// Once the stop's `until` holds, runs its actions and uses its instance, or with neither goes straight on.
    fn leave_stop(&mut self, routine: &Routine, stop: &Stop, run: &mut Run<'_>) -> Stage {
        let mut holds = |until| Evaluator::new(self.view, self.bindings()).holds(until, &mut self.job.warnings);
        if !stop.until.as_ref().is_none_or(&mut holds) {
            run.set_deadline(self.view.state.tick + self.view.setup.look_period());
            return Stage::Waiting;
        }
        if !stop.run.is_empty() {
            self.intend(Intent::RunForStop(stop.run.clone()));
        }
        let Some((label, span)) = &stop.uses else {
            // The actions take a tick, so that the next stop's `when` sees what they did.
            if !stop.run.is_empty() {
                return self.end_stop(run, 0.0);
            }
            self.tickets.legs_walked = self.tickets.legs_walked.wrapping_add(1);
            return self.set_out(routine, run);
        };
        match self.view.find_instance(label, self.bindings()) {
            Some(handle) => self.intend(Intent::UseForStop(handle)),
            None => {
                let message =
                    format!("`{}` skipped a stop of its routine: there is no such instance to use", self.agent.name);
                self.job.warnings.add(*span, message);
            }
        }
        // The role takes the agent out of this task. If the use is refused, the pause runs its course.
        self.end_stop(run, LEG_PAUSE_SECONDS)
    }

    fn end_stop(&mut self, run: &mut Run<'_>, seconds: f64) -> Stage {
        self.tickets.legs_walked = self.tickets.legs_walked.wrapping_add(1);
        self.pause(run, seconds)
    }

    fn pause(&mut self, run: &mut Run<'_>, seconds: f64) -> Stage {
        self.release_ticket(run);
        run.set_deadline(self.view.after(seconds).max(self.view.state.tick + 1));
        Stage::Pausing
    }
}

/// Has an agent use the instance of a stop. A refusal is reported as an event.
pub(super) fn use_for_stop(sim: &mut Sim<'_>, id: AgentId, handle: InstanceHandle) {
    if claim::use_instance(sim, id, handle, None).is_ok()
        && let Some(held) = sim.state.agents[id].role(Layer::Body).and_then(|held| sim.view().role_view(held))
        && held.handle == handle
    {
        sim.minds.tickets_mut(id).is_using_stop = true;
    }
}

/// Ends the use of a stop's instance, and says whether the agent had one. If it was interrupted, it will come back.
pub(crate) fn end_routine_stop(sim: &mut Sim<'_>, id: AgentId, reason: LeaveReason) -> bool {
    let tickets = sim.minds.tickets_mut(id);
    let was_stop = reason != LeaveReason::Promoted && std::mem::take(&mut tickets.is_using_stop);
    if was_stop && matches!(reason, LeaveReason::Interrupted | LeaveReason::KnockedOut) {
        tickets.legs_walked = tickets.legs_walked.wrapping_sub(1);
    }
    was_stop
}
