//! The tasks that walk: `GoTo`, `HoldPost` and `Patrol`.

use glam::{Vec3, Vec3Swizzles};
use pique_core::source::Span;
use pique_core::{NEVER, key_of};
use pique_level::Journey;
use pique_statetree::{Run, Status, Wake};

use super::intent::Intent;
use super::task_memory::TaskMemory;
use super::thinker::Thinker;
use crate::pack::{Channels, Goal};
use crate::sim::state::{Route, TicketResult, WalkFailure};

/// An agent that is this many metres from its post, or nearer, does not walk to it.
const AT_POST: f32 = 0.05;
/// A goal that has moved this many metres gets a new walk.
const GOAL_MOVED: f32 = 0.2;
/// The wait before another try at a post that could not be reached.
const POST_RETRY_SECONDS: f64 = 5.0;
/// The pause after a leg of a patrol that failed, or that led nowhere.
const LEG_PAUSE_SECONDS: f64 = 1.0;
/// The longest that a goal which keeps moving is followed.
const CHASE_SECONDS: f64 = 120.0;

/// A post that is this many metres above or below an agent is on another floor.
const OTHER_FLOOR: f32 = 1.0;

/// What a task asks of a walk.
#[derive(Clone, Copy)]
pub(super) struct Walk {
    pub to: Vec3,
    pub within: f32,
    pub hurries: bool,
    /// Whether to go as near as possible when there is no route.
    pub or_nearest: bool,
}

impl Walk {
    fn right_to(to: Vec3, hurries: bool) -> Self {
        Self { to, within: 0.0, hurries, or_nearest: false }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum WalkEnd {
    Arrived,
    /// Other bodies fill the goal, and the agent has stopped beside them.
    Crowded,
    /// There is no route, and the agent is as near as it can get.
    FellShort,
    Failed,
}

impl Thinker<'_> {
    /// If the level has no route for a walk, the nearest point to its goal that the agent can get to.
    fn nearest_if_unreachable(&self, Walk { to, within, .. }: Walk) -> Option<Vec3> {
        let journey = Journey { from: self.view.position(self.id), to, within, radius: self.radius() };
        self.view.level()?.nearest_if_unreachable(journey)
    }

    /// Starts a walk in place of the task's last one. The new one is asked for first, so that the body does not stop.
    fn start_walk(&mut self, walk: Walk, run: &mut Run<'_>) {
        let archetype = self.agent.archetype(self.view.content);
        let (ticket, speed) =
            (self.tickets.open(true), if walk.hurries { archetype.run_speed } else { archetype.speed });
        (self.tickets.walk_goal, self.tickets.walk_failed) = (walk.to, false);
        let nearest = walk.or_nearest.then(|| self.nearest_if_unreachable(walk)).flatten();
        let (to, within) = nearest.map_or((walk.to, walk.within), |nearest| (nearest, 0.0));
        self.intend(Intent::Walk { ticket, to, within, speed });
        self.release_ticket(run);
        run.set_ticket(ticket);
    }

    /// Keeps a walk aimed at a goal that may move, for a limited time. It gives the walk's end once there is one.
    pub(super) fn pursue(&mut self, walk: Walk, run: &mut Run<'_>) -> Option<WalkEnd> {
        if run.ticket() == 0 {
            run.set_deadline(NEVER);
        } else if self.view.state.tick >= run.deadline() {
            self.tickets.record_failure(WalkFailure::GoalKeptMoving, walk.to, self.view.state.tick);
            return Some(WalkEnd::Failed);
        } else {
            if self.tickets.walk_goal.distance(walk.to) <= GOAL_MOVED {
                let result = self.ticket_result(run)?;
                if let Some(end) = self.end_of(walk, result) {
                    return Some(end);
                }
            }
            run.set_deadline(run.deadline().min(self.view.after(CHASE_SECONDS)));
        }
        self.start_walk(walk, run);
        None
    }

    /// What the result of a walk's ticket means. It is `None` if the walk has to start again, because a door has been
    /// locked or unlocked on the way to somewhere that it was to get near.
    fn end_of(&mut self, walk: Walk, result: TicketResult) -> Option<WalkEnd> {
        if !walk.or_nearest {
            return Some(match result {
                TicketResult::Done => WalkEnd::Arrived,
                TicketResult::Crowded => WalkEnd::Crowded,
                TicketResult::Failed => WalkEnd::Failed,
            });
        }
        let here = self.view.position(self.id);
        // A walk that arrives can end this much further off, when its goal is at a wall or a shut door.
        let is_near = here.xz().distance(walk.to.xz()) <= walk.within + 2.5 * self.radius() + 0.5;
        let end = match (result, self.nearest_if_unreachable(walk), self.tickets.latest_failure()) {
            (TicketResult::Failed, Some(_), Some(WalkFailure::NoRoute)) => return None,
            (TicketResult::Failed, _, Some(WalkFailure::RefusedByGame)) => return Some(WalkEnd::FellShort),
            (TicketResult::Failed, ..) => WalkEnd::Failed,
            (_, Some(_), _) => WalkEnd::FellShort,
            (TicketResult::Crowded, ..) => WalkEnd::Crowded,
            _ if is_near || self.agent.is_hosted => WalkEnd::Arrived,
            _ => return None,
        };
        if end == WalkEnd::FellShort {
            self.tickets.record_failure(WalkFailure::NoRoute, walk.to, self.view.state.tick);
        }
        Some(end)
    }

    /// Walks to a goal, which takes the place of the walk's own.
    pub(super) fn go_to(&mut self, goal: Goal, walk: Walk, run: &mut Run<'_>, is_entering: bool) -> Status {
        let follows = match goal {
            Goal::Post => Channels::POST,
            Goal::Interest => Channels::SOURCE,
            Goal::Enemy => Channels::ENEMIES,
            _ => Channels::empty(),
        };
        let to = match (is_entering || !follows.is_empty()).then(|| self.goal_position(goal)).flatten() {
            Some(to) => to,
            None if is_entering => return Status::Failed,
            // A goal that stays where it is, or that has been forgotten on the way, is still walked to.
            None => self.tickets.walk_goal,
        };
        match self.pursue(Walk { to, ..walk }, run) {
            None => Status::Running((Channels::BODY | follows).wake() | Wake::at(run.deadline())),
            Some(WalkEnd::Failed) => {
                self.tickets.walk_failed = true;
                Status::Failed
            }
            Some(_) => Status::Succeeded,
        }
    }

    /// Goes to the post and stands there. It succeeds when the agent is given a route instead. The task's local value
    /// is the version of the post that it is going to.
    pub(super) fn hold_post(&mut self, run: &mut Run<'_>, is_entering: bool) -> Status {
        let (post, is_npc) = (&self.agent.post, !self.agent.is_player);
        let has_post_changed = run.local_value() != post.version;
        if post.route != Route::None && has_post_changed && !is_entering {
            return Status::Succeeded;
        }
        if is_entering || has_post_changed || self.view.state.tick >= run.deadline() {
            let offset = self.view.position(self.id) - post.position;
            let is_away = is_npc && (offset.xz().length() > AT_POST || offset.y.abs() > OTHER_FLOOR);
            run.set_deadline(NEVER);
            if post.is_ordered || is_away {
                self.start_walk(Walk::right_to(post.position, post.is_ordered && post.run), run);
            } else {
                self.release_ticket(run);
                if let Some(facing) = post.facing.filter(|_| is_npc) {
                    self.intend(Intent::Face(facing));
                }
            }
            run.set_local_value(post.version);
        } else if let Some(result) = self.ticket_result(run) {
            self.release_ticket(run);
            if result == TicketResult::Failed {
                let (name, position) = (&self.agent.name, post.position);
                let message = format!("`{name}` cannot get to its post at {position}, and will keep trying");
                self.job.warnings.add(Span::NOWHERE, message);
                run.set_deadline(self.view.after(POST_RETRY_SECONDS));
            } else {
                self.intend(Intent::ArriveAtPost {
                    version: post.version,
                    is_on_the_spot: result == TicketResult::Done,
                });
            }
        }
        Status::Running((Channels::BODY | Channels::POST).wake() | Wake::at(run.deadline()))
    }

    /// Walks one leg of the agent's route after another, and fails if there is no route. The task's local value is the
    /// version of the post whose route it is on.
    pub(super) fn patrol(&mut self, run: &mut Run<'_>, is_entering: bool) -> Status {
        let post = &self.agent.post;
        if post.route == Route::None {
            return Status::Failed;
        }
        if let Some(result) = self.ticket_result(run) {
            self.release_ticket(run);
            self.tickets.legs_walked = self.tickets.legs_walked.wrapping_add(1);
            run.set_deadline(if result == TicketResult::Failed { self.view.after(LEG_PAUSE_SECONDS) } else { 0 });
        }
        if is_entering || run.local_value() != post.version || self.view.state.tick >= run.deadline() {
            run.set_deadline(NEVER);
            if let Some(to) = self.next_leg() {
                self.start_walk(Walk::right_to(to, false), run);
            } else {
                self.release_ticket(run);
                run.set_deadline(self.view.after(LEG_PAUSE_SECONDS));
            }
            run.set_local_value(post.version);
        }
        Status::Running((Channels::BODY | Channels::POST).wake() | Wake::at(run.deadline()))
    }

    /// The end of the leg that the agent is on. If it stands there already, that leg is skipped.
    fn next_leg(&mut self) -> Option<Vec3> {
        let (post, here) = (&self.agent.post, self.view.position(self.id));
        (0..2).find_map(|_| {
            let leg = self.tickets.legs_walked;
            let to = match &post.route {
                Route::Patrol(points) => points.get(leg as usize % points.len().max(1)).copied(),
                Route::Wander(reach) => {
                    let mut random = self.view.random_stream(Some(self.agent), key_of("wander")).keyed(leg.into());
                    self.random_point_near(post.position, *reach, &mut random)
                }
                Route::None => None,
            };
            let to = to.filter(|to| to.distance(here) > AT_POST);
            self.tickets.legs_walked = leg.wrapping_add(u32::from(to.is_none()));
            to
        })
    }
}
