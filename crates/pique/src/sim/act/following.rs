//! Keeps a participant who follows up with an instance that moves.

use glam::{Vec2, Vec3, Vec3Swizzles};
use pique_core::AgentId;
use pique_interest::{Approach, Phase};
use pique_statetree::{Run, Status, Wake};

use super::background_walk::NEAR_ENOUGH;
use super::intent::Intent;
use super::task_memory::TaskMemory;
use super::thinker::Thinker;
use super::walking::{CHASE_SECONDS, GOAL_MOVED, Walk};
use crate::api::LeaveReason;
use crate::pack::Channels;
use crate::sim::claim::{PLACE_TOLERANCE, can_stand_beside};
use crate::sim::query::RoleView;
use crate::sim::state::{RoleAssignment, TicketResult, WalkFailure};

/// A follower aims at where its place will be in this many seconds, so that it does not stop between two walks.
const LEAD_SECONDS: f32 = 0.6;
/// A follower who is no more than this many metres out of its place knows where the instance is, without looking.
const CLOSE_CONTACT: f32 = 3.0;
/// A follower who has fallen behind goes up to this much faster than the one it follows, in metres a second.
const MAX_CATCHING_UP: f32 = 1.5;
/// A carrier who moves more slowly than this, in metres a second, counts as standing.
const STANDING: f32 = 0.2;

impl Thinker<'_> {
    /// Whether a follower knows where its instance is now. It loses track of anyone who slips away out of sight, except
    /// an NPC of its own side, who is taken to keep it informed.
    fn is_tracking(&self, held: RoleView<'_>, reach: f32) -> bool {
        let (view, memory) = (self.view, &self.view.state.percepts[self.id]);
        let (here, there) = (view.position(self.id), held.instance.position);
        // What was in sight at the last look may have been teleported since.
        let is_still_in_sight = |seen_at: Vec3| seen_at.distance(there) <= CLOSE_CONTACT;
        let is_known = |carrier: AgentId| {
            let is_colleague = view.is_ally(self.id, carrier) && !view.state.agents[carrier].is_player;
            let has_no_other_way = held.definition.senses.is_empty() && !view.recognises_enemy(self.id, carrier);
            is_colleague
                || has_no_other_way
                || memory.enemies.get(carrier).is_some_and(|it| it.in_sight && is_still_in_sight(it.position.into()))
        };
        held.instance.carrier().map_or(held.definition.senses.is_empty(), is_known)
            || memory.interests.sees(held.handle) && is_still_in_sight(view.last_known_position(self.id, held.handle))
            || here.distance(there) <= reach + CLOSE_CONTACT && view.can_touch(here, there)
    }

    /// Keeps a participant at its seat, or within its distance, as its instance moves. The error is why it has to leave.
    pub(super) fn keep_up(&mut self, assignment: &RoleAssignment, held: RoleView<'_>) -> Result<Wake, LeaveReason> {
        let (view, mut kept) = (self.view, self.background_walk());
        let (Some(approach), result) = (held.role.approach, self.result_of(kept)) else { return Ok(Wake::NEVER) };
        if result == Some(TicketResult::Failed) && self.tickets.latest_failure() != Some(WalkFailure::Stuck) {
            return Err(LeaveReason::Unreachable);
        } else if result.is_none() && view.state.tick < kept.next_check {
            return self.store(kept);
        }
        let (here, known) = (view.position(self.id), view.last_known_position(self.id, held.handle));
        let seat = assignment.seat.map(|seat| view.seat_offset(held.instance, held.role, seat));
        let is_tracking = self.is_tracking(held, approach.within + seat.map_or(0.0, Vec3::length));
        let centre = if is_tracking { held.instance.position } else { known };
        if centre != known {
            self.intend(Intent::Track(held.handle, centre));
        }
        // A seat that is in a wall for the moment, as in a doorway, becomes a distance.
        let (place, within) = match seat {
            Some(seat) if can_stand_beside(view, centre, seat, self.radius()) => (centre + seat, approach.within),
            Some(seat) => (centre, seat.length().max(approach.within)),
            None => (centre, approach.within),
        };
        let velocity =
            held.instance.carrier().filter(|_| is_tracking).map(|id| view.state.bodies.velocities()[id.index()]);
        let velocity = velocity.filter(|velocity| velocity.length() >= STANDING).unwrap_or_default();
        let lead = Vec3::new(velocity.x, 0.0, velocity.y) * LEAD_SECONDS;
        let aim =
            if lead != Vec3::ZERO && can_stand_beside(view, place, lead, self.radius()) { place + lead } else { place };
        let gap = (here.xz().distance(place.xz()) - within).max(0.0);
        let has_goal_moved = self.tickets.walk_goal.distance(aim) > GOAL_MOVED;
        // The last walk led here, so the agent is as near as it can get.
        let has_arrived =
            !has_goal_moved && (result.is_some() || kept.ticket == 0 && kept.is_there && gap <= CLOSE_CONTACT);
        // An interaction begins only at the place itself, unless that is a seat which is on the move.
        let is_exact = assignment.phase == Some(Phase::Approach) && (seat.is_none() || velocity == Vec2::ZERO);
        let is_near = gap <= if is_exact { PLACE_TOLERANCE } else { NEAR_ENOUGH } && view.can_touch(here, centre);
        let is_standing = result.is_some() || kept.ticket == 0;
        kept.is_there = is_near || has_arrived && lead == Vec3::ZERO;
        if kept.is_there && !is_tracking && held.instance.position.distance(centre) > CLOSE_CONTACT.min(within + 1.0) {
            self.tickets.record_failure(WalkFailure::NotThere, centre, view.state.tick);
            return Err(LeaveReason::Unreachable);
        }
        let may_rest = has_arrived || is_near && here.xz().distance(aim.xz()) <= within + NEAR_ENOUGH;
        if is_standing && may_rest {
            self.close_ticket(std::mem::take(&mut kept.ticket));
            match view.seat_facing(held, assignment.seat) {
                Some(facing) => self.intend(Intent::Face(facing)),
                None => self.face_point(centre),
            }
        } else if is_standing || has_goal_moved {
            // One who is ahead of a moving seat lets it come to him.
            let ahead = seat.map_or(0.0, |_| (here - place).xz().dot(velocity.normalize_or_zero()));
            let speed = if ahead > 0.0 && ahead > 0.7 * gap && gap <= 1.0 {
                (velocity.length() - ahead).max(STANDING)
            } else {
                self.following_speed(approach, assignment, velocity.length(), gap)
            };
            self.walk_on(&mut kept, Walk { to: aim, within, hurries: false, or_nearest: approach.or_nearest }, speed);
        }
        kept.next_check = view.state.tick + view.setup.look_period();
        self.store(kept)
    }

    /// A follower matches the pace of the one it follows, and goes faster by as much as it has fallen behind.
    fn following_speed(&self, approach: Approach, assignment: &RoleAssignment, pace: f32, gap: f32) -> f32 {
        let is_left_behind =
            if assignment.phase == Some(Phase::Approach) { approach.run && gap > 1.0 } else { gap > CLOSE_CONTACT };
        // Without this, the gap would only ever get smaller, and never close.
        let last_stretch = if assignment.phase == Some(Phase::Approach) { NEAR_ENOUGH } else { 0.0 };
        let own = if pace == 0.0 || gap > 1.0 { self.speed(is_left_behind) } else { 0.0 };
        let matched = if pace == 0.0 { 0.0 } else { pace + (gap + last_stretch).min(MAX_CATCHING_UP) };
        own.max(matched).min(self.speed(true).max(self.speed(false)))
    }

    /// The Approach phase of a follower, which waits for [`Thinker::keep_up`] to catch up.
    pub(super) fn catch_up(
        &mut self,
        approach: Approach,
        assignment: &RoleAssignment,
        run: &mut Run<'_>,
        is_entering: bool,
    ) -> Status {
        if is_entering {
            run.set_deadline(self.view.after(CHASE_SECONDS));
        }
        let Some(kept) = self.tickets.background_walk.as_deref().copied() else {
            return Status::Running(Wake::EVERY_TICK);
        };
        let touch = kept
            .is_there
            .then(|| self.check_touch(approach.within + assignment.offset.map_or(0.0, Vec3::length) + CLOSE_CONTACT));
        let failure = match touch {
            Some(Some(Ok(()))) => return Status::Succeeded,
            Some(Some(Err(failure))) => failure,
            Some(None) => return Status::Running(Wake::EVERY_TICK),
            None if self.view.state.tick >= run.deadline() => WalkFailure::GoalKeptMoving,
            None => return Status::Running(Channels::BODY.wake() | Wake::at(kept.next_check)),
        };
        self.fail_walk(failure, self.tickets.walk_goal)
    }
}
