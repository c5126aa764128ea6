//! The Approach phase of a role, and the test of touch that ends it.

use glam::{Vec3, Vec3Swizzles};
use pique_core::NEVER;
use pique_interest::Approach;
use pique_statetree::{Run, Status, Wake};

use super::intent::Intent;
use super::task_memory::TaskMemory;
use super::thinker::Thinker;
use super::walking::{Walk, WalkEnd};
use crate::pack::Channels;
use crate::sim::claim::PLACE_TOLERANCE;
use crate::sim::query::RoleView;
use crate::sim::state::{RoleAssignment, WalkFailure};

/// An Approach task sets its local value to this when it cannot reach the agent's own place. It then goes anywhere that
/// is near enough.
const GAVE_UP_PLACE: u32 = 1;
/// It sets its local value to this while the agent stands and looks at something that it could only get near to.
const LOOKING_ON: u32 = 2;
const LOOKING_ON_SECONDS: f64 = 2.0;
/// Someone who has waited in line tries this many times to get a seat that is still taken, with a pause in between. The
/// local value counts those tries from [`FIRST_SEAT_TRY`] up.
const SEAT_TRIES: u32 = 20;
const FIRST_SEAT_TRY: u32 = 3;
const SEAT_PAUSE_SECONDS: f64 = 0.5;

/// An instance that is this many metres from where the agent believes it to be is no longer there.
const MOVED_AWAY: f32 = 0.5;
/// A body that others keep from its seat may still take it from this many metres further off.
const SEAT_SLACK: f32 = 0.1;

impl Thinker<'_> {
    pub(super) fn approach(
        &mut self,
        approach: Approach,
        assignment: &RoleAssignment,
        held: RoleView<'_>,
        run: &mut Run<'_>,
    ) -> Status {
        if run.local_value() == LOOKING_ON {
            let is_over = self.view.state.tick >= run.deadline();
            return if is_over { Status::Failed } else { Status::Running(Wake::at(run.deadline())) };
        }
        if run.local_value() >= FIRST_SEAT_TRY && run.ticket() == 0 && self.view.state.tick < run.deadline() {
            return Status::Running(Wake::at(run.deadline()));
        }
        let (centre, here) = (self.view.last_known_position(self.id, held.handle), self.view.position(self.id));
        let offset = assignment.offset.filter(|_| run.local_value() != GAVE_UP_PLACE);
        // A place that the simulation chose can be given up. A seat that the pack laid out cannot.
        let is_chosen_place = offset.is_some() && assignment.seat.is_none();
        let walk = Walk {
            to: offset.map_or(centre, |offset| centre + offset),
            within: if is_chosen_place { PLACE_TOLERANCE } else { approach.within },
            hurries: approach.run,
            or_nearest: approach.or_nearest && !is_chosen_place,
        };
        let Some(end) = self.pursue(walk, run) else {
            return Status::Running((Channels::BODY | Channels::SOURCE).wake() | Wake::at(run.deadline()));
        };
        let is_beyond = |point: Vec3, metres: f32| here.xz().distance(point.xz()) > metres;
        let may_give_up_place = is_chosen_place && run.deadline() == NEVER;
        let failure = match end {
            WalkEnd::Failed => None,
            WalkEnd::FellShort => Some(WalkFailure::NoRoute),
            WalkEnd::Crowded if assignment.seat.is_some() && is_beyond(walk.to, walk.within + SEAT_SLACK) => {
                Some(WalkFailure::SeatTaken)
            }
            WalkEnd::Crowded if may_give_up_place && is_beyond(centre, approach.within) => None,
            WalkEnd::Arrived | WalkEnd::Crowded => {
                match self.check_touch(approach.within + offset.map_or(0.0, Vec3::length)) {
                    None => return Status::Running(Wake::EVERY_TICK),
                    Some(Ok(())) => return Status::Succeeded,
                    Some(Err(failure)) => Some(failure),
                }
            }
        };
        let tries = run.local_value().max(FIRST_SEAT_TRY - 1) + 1;
        if failure == Some(WalkFailure::SeatTaken) && held.role.queue.is_some() && tries < FIRST_SEAT_TRY + SEAT_TRIES {
            self.release_ticket(run);
            run.set_local_value(tries);
            run.set_deadline(self.view.after(SEAT_PAUSE_SECONDS));
            return Status::Running(Wake::at(run.deadline()));
        }
        if may_give_up_place && failure != Some(WalkFailure::NotThere) {
            self.release_ticket(run);
            run.set_local_value(GAVE_UP_PLACE);
            return self.approach(approach, assignment, held, run);
        }
        let went_as_near_as_it_could =
            walk.or_nearest && matches!(failure, Some(WalkFailure::NoRoute | WalkFailure::NoTouch));
        if went_as_near_as_it_could && held.role.interact.is_none() {
            return Status::Succeeded;
        }
        self.tickets.walk_failed = true;
        if let Some(failure) = failure {
            self.tickets.record_failure(failure, walk.to, self.view.state.tick);
        }
        if !went_as_near_as_it_could {
            return Status::Failed;
        }
        self.intend(Intent::Face((centre - here).xz()));
        run.set_local_value(LOOKING_ON);
        run.set_deadline(self.view.after(LOOKING_ON_SECONDS));
        Status::Running(Wake::at(run.deadline()))
    }

    /// Checks that the role's instance is still where the agent went for it, or else within `reach`, and that the agent
    /// can touch it. It gives `None` while the game has yet to cast the rays for that.
    pub(super) fn check_touch(&mut self, reach: f32) -> Option<Result<(), WalkFailure>> {
        let Some((run, _, held)) = self.current_role() else { return Some(Ok(())) };
        let (view, here) = (self.view, self.view.position(self.id));
        let there = view.point_to_touch(self.id, held);
        if there.distance(view.last_known_position(self.id, held.handle)) > MOVED_AWAY
            && here.distance(there) > reach + MOVED_AWAY
        {
            return Some(Err(WalkFailure::NotThere));
        }
        let mut is_clear = view.can_touch(here, there);
        if is_clear && view.rays_are_batched() {
            let Some(answer) = view.state.sense_queue.touch_answer(self.id, run.run_serial) else {
                self.intend(Intent::AskTouch(run, there));
                return None;
            };
            is_clear = answer;
        }
        Some(if is_clear { Ok(()) } else { Err(WalkFailure::NoTouch) })
    }

    /// [`Thinker::check_touch`] for an agent that has no Approach phase. A failure is recorded as a walk's would be.
    pub(super) fn require_touch(&mut self) -> Status {
        let Some((_, _, held)) = self.current_role() else { return Status::Failed };
        match self.check_touch(self.agent.archetype(self.view.content).reach) {
            None => Status::Running(Wake::EVERY_TICK),
            Some(Ok(())) => Status::Succeeded,
            Some(Err(failure)) => self.fail_walk(failure, held.instance.position),
        }
    }
}
