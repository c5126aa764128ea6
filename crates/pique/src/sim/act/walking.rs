//! The tasks that walk: `GoTo`, `HoldPost` and `Patrol`.

use glam::{Vec2, Vec3, Vec3Swizzles};
use pique_core::source::Span;
use pique_core::{NEVER, Random, key_of};
use pique_statetree::{Run, Status, Wake};

use super::intent::Intent;
use super::task_memory::TaskMemory;
use super::thinker::Thinker;
use crate::pack::{Channels, Goal};
use crate::sim::state::{Route, TicketResult, direction};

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

impl Thinker<'_> {
    /// Starts a walk in place of the task's last one. The new one is asked for first, so that the body does not stop.
    fn start_walk(&mut self, to: Vec3, within: f32, hurries: bool, run: &mut Run<'_>) {
        let archetype = self.agent.archetype(self.view.content);
        let (ticket, speed) = (self.tickets.open(true), if hurries { archetype.run_speed } else { archetype.speed });
        (self.tickets.walk_goal, self.tickets.walk_failed) = (to, false);
        self.intend(Intent::Walk { ticket, to, within, speed });
        self.release_ticket(run);
        run.set_ticket(ticket);
    }

    /// Keeps a walk aimed at a goal that may move, for a limited time. It gives the walk's result once there is one.
    pub(super) fn pursue(&mut self, to: Vec3, within: f32, hurries: bool, run: &mut Run<'_>) -> Option<TicketResult> {
        if run.ticket() == 0 {
            run.set_deadline(NEVER);
        } else if self.view.state.tick >= run.deadline() {
            return Some(TicketResult::Failed);
        } else if self.tickets.walk_goal.distance(to) > GOAL_MOVED {
            run.set_deadline(run.deadline().min(self.view.after(CHASE_SECONDS)));
        } else {
            return self.ticket_result(run);
        }
        self.start_walk(to, within, hurries, run);
        None
    }

    pub(super) fn go_to(
        &mut self,
        goal: Goal,
        within: f32,
        hurries: bool,
        run: &mut Run<'_>,
        is_entering: bool,
    ) -> Status {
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
        match self.pursue(to, within, hurries, run) {
            None => Status::Running((Channels::BODY | follows).wake() | Wake::at(run.deadline())),
            Some(TicketResult::Failed) => {
                self.tickets.walk_failed = true;
                Status::Failed
            }
            Some(_) => Status::Succeeded,
        }
    }

    pub(super) fn goal_position(&self, goal: Goal) -> Option<Vec3> {
        let (view, here) = (self.view, self.view.position(self.id));
        let enemy = || view.main_enemy(self.id).map(|enemy| Vec3::from(enemy.position));
        let mut random = view.random_stream(Some(self.agent), key_of("goal")).keyed(view.state.tick);
        match goal {
            Goal::Post => Some(self.agent.post.position),
            Goal::Point(point) => Some(point),
            Goal::Interest => self.bindings().source.map(|source| view.last_known_position(self.id, source)),
            Goal::Enemy => enemy(),
            Goal::NearEnemy(metres) => self.random_point_near(enemy()?, metres, &mut random),
            Goal::Around(metres) => self.random_point_near(here, metres, &mut random),
            Goal::AwayFromEnemy(metres) => {
                let enemy = enemy()?;
                // A point scores for being nearer to the agent than to the enemy, so that the agent does not flee past
                // him.
                let safety = |point: &Vec3| 2.0 * point.distance(enemy) - point.distance(here);
                let tries = (0..12).filter_map(|_| self.random_point_near(here, metres, &mut random));
                tries.max_by(|left, right| safety(left).total_cmp(&safety(right)))
            }
        }
    }

    fn random_point_near(&self, centre: Vec3, reach: f32, random: &mut Random) -> Option<Vec3> {
        let radius = self.view.state.bodies.radius(self.id.slot());
        let Some(level) = self.view.level() else {
            let flat: Vec2 = direction(random.unit() as f32 * 360.0) * reach * (random.unit() as f32).sqrt();
            return Some(centre + Vec3::new(flat.x, 0.0, flat.y));
        };
        level.random_reachable(
            level.level.nearest_standable(centre, radius, 2.0 * radius + 1.0)?,
            reach,
            radius,
            random,
        )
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
            let is_away = is_npc && self.view.position(self.id).xz().distance(post.position.xz()) > AT_POST;
            run.set_deadline(NEVER);
            if post.is_ordered || is_away {
                self.start_walk(post.position, 0.0, post.is_ordered && post.run, run);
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
                self.start_walk(to, 0.0, false, run);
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
