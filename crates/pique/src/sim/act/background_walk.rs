//! The walk that a role keeps up beside its tasks, when it follows an instance or waits in line.

use glam::{Vec3, Vec3Swizzles};
use pique_statetree::Wake;

use super::intent::Intent;
use super::thinker::Thinker;
use super::walking::Walk;
use crate::api::LeaveReason;
use crate::pack::Channels;
use crate::sim::state::{BackgroundWalk, TicketResult};

/// An agent who is standing does not set off for a place that is this many metres away, or nearer.
pub(super) const NEAR_ENOUGH: f32 = 0.3;

impl Thinker<'_> {
    pub(super) fn background_walk(&mut self) -> BackgroundWalk {
        let since = self.view.state.tick;
        **self
            .tickets
            .background_walk
            .get_or_insert_with(|| BackgroundWalk { since, ..BackgroundWalk::default() }.into())
    }

    pub(super) fn result_of(&mut self, kept: BackgroundWalk) -> Option<TicketResult> {
        self.tickets.get_mut(kept.ticket)?.result
    }

    /// Starts a walk in place of the last one.
    pub(super) fn walk_on(&mut self, kept: &mut BackgroundWalk, walk: Walk, speed: f32) {
        let ticket = self.ask_to_walk(walk, speed);
        self.close_ticket(std::mem::replace(&mut kept.ticket, ticket));
    }

    pub(super) fn store(&mut self, kept: BackgroundWalk) -> Result<Wake, LeaveReason> {
        self.tickets.background_walk.iter_mut().for_each(|stored| **stored = kept);
        Ok((Channels::BODY | Channels::SOURCE).wake() | Wake::at(kept.next_check))
    }

    pub(super) fn face_point(&mut self, point: Vec3) {
        self.intend(Intent::Face((point - self.view.position(self.id)).xz()));
    }
}
