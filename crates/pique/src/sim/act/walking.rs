//! The tasks that walk: `GoTo`, `HoldPost` and `Patrol`.

use glam::{Vec3, Vec3Swizzles};
use pique_core::expression::Party;
use pique_core::source::Span;
use pique_core::{NEVER, key_of};
use pique_statetree::{Run, Status, Wake};

use super::intent::Intent;
use super::task_memory::TaskMemory;
use super::thinker::Thinker;
use crate::pack::{Channels, Goal};
use crate::sim::query::RoleView;
use crate::sim::state::{FailedWalk, Route, TicketResult, WalkFailure};

/// An agent that is this many metres from its post, or nearer, does not walk to it.
const AT_POST: f32 = 0.05;
/// A goal that has moved this many metres gets a new walk.
pub(super) const GOAL_MOVED: f32 = 0.2;
/// The wait before another try at a post that could not be reached.
const POST_RETRY_SECONDS: f64 = 5.0;
/// The pause after a leg of a patrol that failed, or that led nowhere.
pub(super) const LEG_PAUSE_SECONDS: f64 = 1.0;
/// One leg may fail by bad luck, so a patrol is reported each time that this many have.
const FAILURES_PER_WARNING: u32 = 3;
/// The longest that a goal which keeps moving is followed.
pub(super) const CHASE_SECONDS: f64 = 120.0;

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
    pub fn right_to(to: Vec3, hurries: bool) -> Self {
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
    /// Fails a task because of its walk, and keeps the cause for `why`.
    pub(super) fn fail_walk(&mut self, cause: WalkFailure, goal: Vec3) -> Status {
        self.tickets.walk_failed = true;
        self.tickets.record_failure(cause, goal, self.view.state.tick);
        Status::Failed
    }

    /// Whether the agent would have to walk to be at a post or a stop.
    pub(super) fn is_away_from(&self, point: Vec3) -> bool {
        let offset = self.view.position(self.id) - point;
        offset.xz().length() > AT_POST || offset.y.abs() > OTHER_FLOOR
    }

    /// If the level has no route for a walk, the nearest point to its goal that the agent can get to.
    fn nearest_if_unreachable(&self, Walk { to, within, .. }: Walk) -> Option<Vec3> {
        self.view.level_for(self.id)?.nearest_if_unreachable(self.view.journey(self.id, to, within))
    }

    /// Starts a walk in place of the task's last one. The new one is asked for first, so that the body does not stop.
    pub(super) fn start_walk(&mut self, walk: Walk, run: &mut Run<'_>) {
        let ticket = self.ask_to_walk(walk, self.speed(walk.hurries));
        self.release_ticket(run);
        run.set_ticket(ticket);
    }

    pub(super) fn speed(&self, hurries: bool) -> f32 {
        let archetype = self.agent.archetype(self.view.content);
        if hurries { archetype.run_speed } else { archetype.speed }
    }

    /// Asks the body for a walk, and gives its ticket.
    pub(super) fn ask_to_walk(&mut self, walk: Walk, speed: f32) -> u32 {
        let ticket = self.tickets.open(true);
        (self.tickets.walk_goal, self.tickets.walk_failed) = (walk.to, false);
        let nearest = walk.or_nearest.then(|| self.nearest_if_unreachable(walk)).flatten();
        let (to, within) = nearest.map_or((walk.to, walk.within), |nearest| (nearest, 0.0));
        self.intend(Intent::Walk { ticket, to, within, speed });
        ticket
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
    pub(super) fn go_to(&mut self, goal: &Goal, walk: Walk, run: &mut Run<'_>, is_entering: bool) -> Status {
        let mut follows = match goal {
            Goal::Post => Channels::POST.wake(),
            Goal::Interest | Goal::Trail => Channels::SOURCE.wake(),
            Goal::Enemy => Channels::ENEMIES.wake(),
            Goal::At(Party::Here) => Wake::NEVER,
            Goal::At(_) | Goal::Nearest(_) => Wake::at(self.view.state.tick + self.view.setup.look_period()),
            _ => Wake::NEVER,
        };
        let position = if let Goal::Nearest(definition) = *goal {
            let mut choice = run.local_value();
            let position = self.follow_nearest(definition, &mut choice);
            run.set_local_value(choice);
            position
        } else if let Goal::Best(query) = goal {
            match (run.ticket() == 0).then(|| self.reserve_best(query, run)).transpose() {
                Ok(position) => position,
                Err(status) => return status,
            }
        } else {
            (is_entering || follows != Wake::NEVER).then(|| self.goal_position(goal)).flatten()
        };
        let to = match position {
            Some(to) => to,
            None if matches!(goal, Goal::At(_) | Goal::Nearest(_)) && follows != Wake::NEVER || is_entering => {
                return self.fail_for_lack_of(goal);
            }
            // A goal that stays where it is, or that has been forgotten on the way, is still walked to.
            None => self.tickets.walk_goal,
        };
        if let Goal::Best(query) = goal
            && query.until.is_some()
        {
            if self.is_done_with(query, &run.view()) {
                return Status::Succeeded;
            }
            follows = self.at_own_detail(Wake::at(self.view.state.tick + self.ticks_between_tests(query)));
        }
        match self.pursue(Walk { to, ..walk }, run) {
            None => Status::Running(Channels::BODY.wake() | follows | Wake::at(run.deadline())),
            Some(WalkEnd::Arrived | WalkEnd::Crowded) if matches!(goal, Goal::Trail) => self.go_on_along_trail(run),
            Some(WalkEnd::Failed) => {
                self.tickets.walk_failed = true;
                Status::Failed
            }
            Some(_) => Status::Succeeded,
        }
    }

    /// Fails a task that has no goal. For a goal that names something, the cause is kept for `why`.
    pub(super) fn fail_for_lack_of(&mut self, goal: &Goal) -> Status {
        if matches!(goal, Goal::At(_) | Goal::Nearest(_)) {
            return self.fail_walk(WalkFailure::NoGoal, self.view.position(self.id));
        }
        Status::Failed
    }

    /// Has the activation move on from the mark that the agent has reached. It succeeds if there is no next mark.
    fn go_on_along_trail(&mut self, run: &mut Run<'_>) -> Status {
        let goes_on = |held: RoleView<'_>| held.role.drives && self.view.next_trail_mark(held.handle).is_some();
        let Some((role, ..)) = self.current_role().filter(|&(_, _, held)| goes_on(held)) else {
            return Status::Succeeded;
        };
        self.release_ticket(run);
        self.intend(Intent::FollowTrail(role));
        Status::Running(Channels::SOURCE.wake() | Wake::at(self.view.state.tick + self.view.setup.look_period()))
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
            let is_away = is_npc && self.is_away_from(post.position);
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
                let cause = self.tickets.last_failure.as_deref().map(|it| format!(": {}", it.cause.in_words()));
                let cause = cause.unwrap_or_default();
                let message = format!("`{name}` cannot get to its post at {position}, and will keep trying{cause}");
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
        match &post.route {
            Route::None => return Status::Failed,
            Route::Routine(routine) => return self.run_routine(routine, run, is_entering),
            _ => {}
        }
        if let Some(result) = self.ticket_result(run) {
            self.release_ticket(run);
            self.warn_if_route_keeps_failing();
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

    /// Reports the leg of a patrol or a routine that has just ended, if it is one of several to have failed.
    pub(super) fn warn_if_route_keeps_failing(&mut self) {
        let is_due = |failure: &&FailedWalk| failure.is_latest && failure.count.is_multiple_of(FAILURES_PER_WARNING);
        if let Some(FailedWalk { cause, goal, .. }) = self.tickets.last_failure.as_deref().filter(is_due) {
            let (name, cause) = (&self.agent.name, cause.in_words());
            self.job
                .warnings
                .add(Span::NOWHERE, format!("`{name}` keeps failing to walk its patrol, last to {goal}: {cause}"));
        }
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
                Route::None | Route::Routine(_) => None,
            };
            let to = to.filter(|to| to.distance(here) > AT_POST);
            self.tickets.legs_walked = leg.wrapping_add(u32::from(to.is_none()));
            to
        })
    }
}
