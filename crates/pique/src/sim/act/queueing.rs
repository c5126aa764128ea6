//! Keeps an agent who waits in line at its place in the queue.

use glam::Vec3Swizzles;
use pique_core::AgentId;
use pique_statetree::Wake;

use super::background_walk::NEAR_ENOUGH;
use super::thinker::Thinker;
use super::walking::{GOAL_MOVED, Walk};
use crate::api::LeaveReason;
use crate::sim::query::RoleView;
use crate::sim::state::{RoleAssignment, TicketResult, WalkFailure};

/// Someone who was kept from its place in a line tries again after this many seconds.
const LINE_RETRY_SECONDS: f64 = 1.0;

impl Thinker<'_> {
    /// Keeps an agent at its place in a queue, facing the front. The error is why it has to leave.
    pub(super) fn wait_in_line(
        &mut self,
        assignment: &RoleAssignment,
        held: RoleView<'_>,
    ) -> Result<Wake, LeaveReason> {
        let (view, mut kept) = (self.view, self.background_walk());
        let gives_up_at = view.setup.rate.after(kept.since, held.role.timeout);
        let result = self.result_of(kept);
        if view.state.tick >= gives_up_at {
            return Err(LeaveReason::Quit);
        } else if result == Some(TicketResult::Failed) && self.tickets.latest_failure() != Some(WalkFailure::Stuck) {
            return Err(LeaveReason::Unreachable);
        }
        let front = view.last_known_position(self.id, held.handle);
        let place = front + assignment.offset.unwrap_or_default();
        if result.is_some() {
            self.close_ticket(std::mem::take(&mut kept.ticket));
            let line = view.queue_for(held.instance, assignment.role as usize);
            let ahead = line.iter().take_while(|&&other| other != self.id).last();
            let place_of = |&other: &AgentId| Some(front + view.state.agents[other].main_role()?.offset?);
            self.face_point(ahead.and_then(place_of).unwrap_or(front));
        }
        let is_due = view.state.tick >= kept.next_check;
        let is_off_place = kept.ticket == 0 && view.position(self.id).xz().distance(place.xz()) > NEAR_ENOUGH;
        if kept.next_check == 0 || self.tickets.walk_goal.distance(place) > GOAL_MOVED || is_due && is_off_place {
            let speed = self.speed(held.role.approach.is_some_and(|approach| approach.run));
            self.walk_on(&mut kept, Walk::right_to(place, false), speed);
        }
        if is_due {
            kept.next_check = view.after(LINE_RETRY_SECONDS).min(gives_up_at).max(view.state.tick + 1);
        }
        self.store(kept)
    }
}
