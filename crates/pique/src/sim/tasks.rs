//! The tasks of agents' trees.
//!
//! A task that drives the body keeps its ticket in the low half of its first word of memory, so that one `exit` can
//! withdraw it. The second word is usually a deadline.

use glam::{Vec2, Vec3, Vec3Swizzles};
use pique_core::source::{Problem, Span};
use pique_core::{NEVER, Name, Random, key_of};
use pique_statetree::{Run, Status, Value, Wake};

use super::agent::BODY;
use super::mind::{Ending, Intent};
use super::think::Thinker;
use super::{Channels, Route, direction, note};
use crate::pack::{BoundExtension, Goal, Task};
use crate::{AgentView, Phase, TaskRun, TaskStatus, View};

/// An agent this near to its post, in metres, does not walk to it.
const AT_POST: f32 = 0.05;
/// A goal that has moved this many metres gets a new walk.
const GOAL_MOVED: f32 = 0.2;
/// The wait before another try at a post that could not be reached.
const POST_RETRY_SECONDS: f64 = 5.0;
/// The pause after a leg of a patrol that failed, or that led nowhere.
const LEG_PAUSE_SECONDS: f64 = 1.0;
/// The longest that a goal which keeps moving is followed.
pub(super) const CHASE_SECONDS: f64 = 120.0;

pub(super) fn ticket(run: &Run<'_>) -> u32 {
    run.memory[0] as u32
}

/// The high half of the first word, which is the task's own.
pub(super) fn mark(run: &Run<'_>) -> u32 {
    (run.memory[0] >> 32) as u32
}

pub(super) fn set_first_word(run: &mut Run<'_>, mark: u32, ticket: u32) {
    run.memory[0] = u64::from(mark) << 32 | u64::from(ticket);
}

impl Thinker<'_> {
    pub fn run_task(&mut self, task: &Task, run: &mut Run<'_>, is_entering: bool) -> Status {
        match task {
            Task::Role(task) => self.play(*task, run, is_entering),
            Task::UseInterest if self.role.is_none() && self.agent.parts[BODY].is_some() => {
                Status::Running(Wake::on(Channels::ROLE.bits()))
            }
            Task::UseInterest => Status::Succeeded,
            Task::HoldPost => self.hold_post(run, is_entering),
            Task::Patrol => self.patrol(run, is_entering),
            Task::Priority(_) | Task::OnExit(_) => Status::Running(Wake::NEVER),
            Task::Do(actions) => {
                // It takes a tick, so that whatever comes next sees what it did.
                if is_entering {
                    self.intend(Intent::Run { actions: *actions, role: self.role.map(|(run, _)| run) });
                    run.memory[1] = self.stage.state.tick + 1;
                }
                self.until(run.memory[1], Wake::NEVER)
            }
            Task::Wait(seconds) => {
                if is_entering {
                    run.memory[1] = self.stage.after(*seconds);
                }
                self.until(run.memory[1], Wake::NEVER)
            }
            Task::Until(test) if self.evaluate_test(test, &run.view()) == Value::Bool(true) => Status::Succeeded,
            Task::Until(test) => Status::Running(self.stage.paced(self.agent, test.wake)),
            Task::Store(key, test) => {
                let value = self.evaluate_test(test, &run.view());
                run.set(*key, value);
                Status::Succeeded
            }
            Task::GoTo { to, within, run: hurries } => self.go_to(*to, *within, *hurries, run, is_entering),
            Task::Face(goal) => self.locate(*goal).map_or(Status::Failed, |point| {
                self.intend(Intent::Face((point - self.stage.position(self.id)).xz()));
                Status::Succeeded
            }),
            Task::Animate { animation, seconds } => {
                if is_entering {
                    self.start_animation(animation, *seconds, seconds.is_some(), run);
                    run.memory[1] = seconds.map_or(NEVER, |seconds| self.stage.after(seconds));
                }
                match self.result(run) {
                    Some(Ending::Failed) => Status::Failed,
                    Some(_) if seconds.is_none() => Status::Succeeded,
                    _ => self.until(run.memory[1], Wake::on(Channels::BODY.bits())),
                }
            }
            Task::Interact => self.role.map_or(Status::Failed, |(role, _)| {
                self.intend(Intent::Began(role, Phase::Interact));
                Status::Succeeded
            }),
            Task::Game(bound) => {
                let status = self.with_game_task(bound, run, |task, run| match is_entering {
                    true => task.enter_task(run),
                    false => task.tick_task(run),
                });
                match status.unwrap_or(TaskStatus::Failed) {
                    TaskStatus::Running => Status::Running(Wake::EVERY_TICK),
                    TaskStatus::Sleeping(seconds) => Status::Running(Wake::at(self.stage.after(seconds))),
                    TaskStatus::Succeeded => Status::Succeeded,
                    TaskStatus::Failed => Status::Failed,
                }
            }
        }
    }

    pub fn end_task(&mut self, task: &Task, run: &mut Run<'_>) {
        match task {
            Task::OnExit(actions) => {
                self.intend(Intent::Run { actions: *actions, role: self.role.map(|(run, _)| run) })
            }
            Task::Game(bound) => self.with_game_task(bound, run, |task, run| task.exit_task(run)).unwrap_or(()),
            _ => self.release(run),
        }
    }

    fn with_game_task<T: serde::Serialize + serde::de::DeserializeOwned>(
        &mut self,
        task: &BoundExtension,
        run: &mut Run<'_>,
        call: impl FnOnce(&BoundExtension, &mut TaskRun<'_>) -> T,
    ) -> Option<T> {
        let agent = AgentView::new(self.stage, self.id)?;
        let (result, memory, commands) = self.stage.setup.tape.consult(
            || crate::replay::Question::Task(self.id),
            || {
                let (mut memory, mut commands) = (run.memory, Vec::new());
                let result = call(
                    task,
                    &mut TaskRun { world: View(self.stage), agent, memory: &mut memory, commands: &mut commands },
                );
                (Some(result), memory, commands)
            },
        );
        run.memory = memory;
        commands.into_iter().for_each(|command| self.intend(Intent::Command(command.into())));
        result
    }

    pub fn until(&self, deadline: u64, or: Wake) -> Status {
        if self.stage.state.tick >= deadline { Status::Succeeded } else { Status::Running(Wake::at(deadline) | or) }
    }

    pub fn result(&mut self, run: &Run<'_>) -> Option<Ending> {
        self.will.ticket(ticket(run))?.result
    }

    /// Lets go of the task's ticket, and withdraws the request if it is still open.
    pub fn release(&mut self, run: &mut Run<'_>) {
        if let Some(open) = self.will.close(ticket(run)).filter(|ticket| ticket.result.is_none()) {
            self.intend(Intent::Withdraw(open));
        }
        set_first_word(run, mark(run), 0);
    }

    pub fn start_animation(&mut self, animation: &Name, seconds: Option<f64>, is_open_ended: bool, run: &mut Run<'_>) {
        let (ticket, role) = (self.will.open(false), self.role.map(|(run, _)| run));
        self.intend(Intent::Animate { ticket, animation: animation.clone(), seconds, is_open_ended, role });
        set_first_word(run, mark(run), ticket);
    }

    /// Starts a walk in place of the task's last. The new one goes first, so that the body does not stop between them.
    pub fn start_walk(&mut self, to: Vec3, within: f32, hurries: bool, run: &mut Run<'_>) {
        let archetype = &self.stage.content.archetypes[self.agent.archetype.index()];
        let (ticket, speed) = (self.will.open(true), if hurries { archetype.run_speed } else { archetype.speed });
        (self.will.heading, self.will.walk_failed) = (to, false);
        self.intend(Intent::Walk { ticket, to, within, speed });
        self.release(run);
        set_first_word(run, mark(run), ticket);
    }

    /// Keeps a walk aimed at a goal that may move, for a bounded time. Gives how it ended, once it has.
    pub fn pursue(&mut self, to: Vec3, within: f32, hurries: bool, run: &mut Run<'_>) -> Option<Ending> {
        if ticket(run) == 0 {
            run.memory[1] = NEVER;
        } else if self.stage.state.tick >= run.memory[1] {
            return Some(Ending::Failed);
        } else if self.will.heading.distance(to) > GOAL_MOVED {
            run.memory[1] = run.memory[1].min(self.stage.after(CHASE_SECONDS));
        } else {
            return self.result(run);
        }
        self.start_walk(to, within, hurries, run);
        None
    }

    fn go_to(&mut self, goal: Goal, within: f32, hurries: bool, run: &mut Run<'_>, is_entering: bool) -> Status {
        let follows = match goal {
            Goal::Post => Channels::POST.bits(),
            Goal::Interest => Channels::SOURCE.bits(),
            Goal::Enemy => Channels::ENEMIES.bits(),
            _ => 0,
        };
        let to = if is_entering || follows != 0 { self.locate(goal) } else { Some(self.will.heading) };
        // A goal that has been forgotten on the way is still walked to.
        let Some(to) = to.or((!is_entering).then_some(self.will.heading)) else { return Status::Failed };
        match self.pursue(to, within, hurries, run) {
            None => Status::Running(Wake::on(Channels::BODY.bits() | follows) | Wake::at(run.memory[1])),
            Some(Ending::Failed) => {
                self.will.walk_failed = true;
                Status::Failed
            }
            Some(_) => Status::Succeeded,
        }
    }

    fn locate(&self, goal: Goal) -> Option<Vec3> {
        let (stage, here) = (self.stage, self.stage.position(self.id));
        let enemy = || stage.chief_enemy(self.id).map(|enemy| Vec3::from(enemy.position));
        let mut random = stage.stream(Some(self.agent), key_of("goal")).keyed(stage.state.tick);
        match goal {
            Goal::Post => Some(self.agent.post.position),
            Goal::Point(point) => Some(point),
            Goal::Interest => self.cast().source.map(|source| stage.last_known(self.id, source)),
            Goal::Enemy => enemy(),
            Goal::NearEnemy(metres) => self.point_near(enemy()?, metres, &mut random),
            Goal::Around(metres) => self.point_near(here, metres, &mut random),
            Goal::AwayFromEnemy(metres) => {
                let (enemy, tries) = (enemy()?, (0..12).filter_map(|_| self.point_near(here, metres, &mut random)));
                // Measured by how much nearer the agent is than the enemy, so that it does not flee past him.
                tries.max_by(|a, b| {
                    (2.0 * a.distance(enemy) - a.distance(here))
                        .total_cmp(&(2.0 * b.distance(enemy) - b.distance(here)))
                })
            }
        }
    }

    fn point_near(&self, centre: Vec3, reach: f32, random: &mut Random) -> Option<Vec3> {
        let radius = self.stage.state.bodies.radius(self.id.slot());
        let Some(view) = self.stage.level() else {
            let flat: Vec2 = direction(random.unit() as f32 * 360.0) * reach * (random.unit() as f32).sqrt();
            return Some(centre + Vec3::new(flat.x, 0.0, flat.y));
        };
        view.random_reachable(view.level.nearest_standable(centre, radius, 2.0 * radius + 1.0)?, reach, radius, random)
    }

    /// Goes to the post and stands there. It succeeds when the agent is given a route instead.
    fn hold_post(&mut self, run: &mut Run<'_>, is_entering: bool) -> Status {
        let (post, now) = (&self.agent.post, self.stage.state.tick);
        if post.route != Route::None && mark(run) != post.version && !is_entering {
            return Status::Succeeded;
        }
        if is_entering || mark(run) != post.version || now >= run.memory[1] {
            let is_away =
                !self.agent.is_player && self.stage.position(self.id).xz().distance(post.position.xz()) > AT_POST;
            run.memory[1] = NEVER;
            if post.is_ordered || is_away {
                self.start_walk(post.position, 0.0, post.is_ordered && post.run, run);
            } else {
                self.release(run);
                post.facing
                    .filter(|_| !self.agent.is_player)
                    .into_iter()
                    .for_each(|facing| self.intend(Intent::Face(facing)));
            }
            set_first_word(run, post.version, ticket(run));
        } else if let Some(ending) = self.result(run) {
            self.release(run);
            match ending {
                Ending::Failed => {
                    let message = format!(
                        "`{}` cannot get to its post at {}, and will keep trying",
                        self.agent.name, post.position
                    );
                    note(&mut self.job.faults, Problem::warning(Span::NOWHERE, message));
                    run.memory[1] = self.stage.after(POST_RETRY_SECONDS);
                }
                _ => self.intend(Intent::Arrived { version: post.version, is_on_the_spot: ending == Ending::Done }),
            }
        }
        Status::Running(Wake::on(Channels::BODY.bits() | Channels::POST.bits()) | Wake::at(run.memory[1]))
    }

    /// Walks leg after leg of the agent's route. It fails if there is none.
    fn patrol(&mut self, run: &mut Run<'_>, is_entering: bool) -> Status {
        let post = &self.agent.post;
        if post.route == Route::None {
            return Status::Failed;
        }
        let ending = self.result(run);
        if let Some(ending) = ending {
            self.release(run);
            self.will.legs = self.will.legs.wrapping_add(1);
            run.memory[1] = if ending == Ending::Failed { self.stage.after(LEG_PAUSE_SECONDS) } else { 0 };
        }
        if is_entering || mark(run) != post.version || self.stage.state.tick >= run.memory[1] {
            run.memory[1] = NEVER;
            match self.next_leg() {
                Some(to) => self.start_walk(to, 0.0, false, run),
                None => {
                    self.release(run);
                    run.memory[1] = self.stage.after(LEG_PAUSE_SECONDS);
                }
            }
            set_first_word(run, post.version, ticket(run));
        }
        Status::Running(Wake::on(Channels::BODY.bits() | Channels::POST.bits()) | Wake::at(run.memory[1]))
    }

    /// The end of the leg that the agent is on, passing over one that it stands at already.
    fn next_leg(&mut self) -> Option<Vec3> {
        let (post, here) = (&self.agent.post, self.stage.position(self.id));
        (0..2).find_map(|_| {
            let to = match &post.route {
                Route::Patrol(points) => points.get(self.will.legs as usize % points.len().max(1)).copied(),
                Route::Wander(reach) => {
                    let mut random = self.stage.stream(Some(self.agent), key_of("wander")).keyed(self.will.legs.into());
                    self.point_near(post.position, *reach, &mut random)
                }
                Route::None => None,
            };
            let to = to.filter(|to| to.distance(here) > AT_POST);
            self.will.legs = self.will.legs.wrapping_add(u32::from(to.is_none()));
            to
        })
    }
}
