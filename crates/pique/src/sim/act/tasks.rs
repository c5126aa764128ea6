//! The tasks that a pack's trees can use. Those that walk are in `walking`, and those that play a role in
//! `role_phases`.

use glam::{Vec3, Vec3Swizzles};
use pique_core::{NEVER, Name, Tick};
use pique_interest::Phase;
use pique_statetree::{Run, Status, Wake};

use super::intent::Intent;
use super::task_memory::TaskMemory;
use super::thinker::Thinker;
use super::walking::Walk;
use crate::pack::{Channels, Goal, Task};
use crate::sim::host::call_log::HostCall;
use crate::sim::host::{AgentView, TaskRun, TaskStatus, View};
use crate::sim::motion;
use crate::sim::state::{Layer, TicketResult};

impl Thinker<'_> {
    pub(super) fn run_task(&mut self, task: &Task, run: &mut Run<'_>, is_entering: bool) -> Status {
        match task {
            Task::Role(task) => self.run_role_task(*task, run, is_entering),
            Task::UseInterest if self.role_run().is_none() && self.agent.role(Layer::Body).is_some() => {
                Status::Running(Channels::ROLE.wake())
            }
            Task::UseInterest => Status::Succeeded,
            Task::HoldPost => self.hold_post(run, is_entering),
            Task::Patrol => self.patrol(run, is_entering),
            Task::Priority(_) | Task::OnExit(_) => Status::Running(Wake::NEVER),
            Task::Do(index) => {
                // The task takes a tick, so that whatever comes next sees what its actions did.
                if is_entering {
                    self.intend(Intent::RunActions { index: *index, role: self.role_run() });
                    run.set_deadline(self.view.state.tick + 1);
                }
                self.succeed_at(run.deadline(), Wake::NEVER)
            }
            Task::Wait(seconds) => {
                if is_entering {
                    run.set_deadline(self.view.after(*seconds));
                }
                self.succeed_at(run.deadline(), Wake::NEVER)
            }
            Task::Until(test) => match self.test_holds(test, &run.view()) {
                (true, _) => Status::Succeeded,
                (false, wake) => Status::Running(wake),
            },
            Task::Store(key, test) => {
                let (value, _) = self.evaluate_test(test, &run.view());
                run.set(*key, value);
                Status::Succeeded
            }
            &Task::GoTo { ref to, within, run: hurries, or_nearest } => {
                self.go_to(to, Walk { to: Vec3::ZERO, within, hurries, or_nearest }, run, is_entering)
            }
            // The local value of a `Face` of the `Best` point is 1 once that has been found.
            Task::Face(goal) if is_entering || matches!(goal, Goal::Best(_)) && run.local_value() == 0 => {
                let point = match goal {
                    Goal::Best(query) => self.find_best(query, &run.view()).inspect(|_| run.set_local_value(1)),
                    _ => self.goal_position(goal).ok_or_else(|| self.fail_for_lack_of(goal)),
                };
                let point = match point {
                    Ok(point) => point,
                    Err(status) => return status,
                };
                let toward = (point - self.view.position(self.id)).xz();
                self.intend(Intent::Face(toward));
                match motion::ticks_to_turn(self.view, self.id, toward) {
                    0 => Status::Succeeded,
                    ticks => Status::Running(Wake::at(self.view.state.tick + ticks)),
                }
            }
            Task::Face(_) => {
                self.succeed_at(self.view.state.turns.get(self.id).map_or(0, |turn| turn.ends_at), Wake::NEVER)
            }
            Task::Animate { animation, seconds } => {
                if is_entering {
                    self.start_animation(animation, *seconds, seconds.is_some(), run);
                    run.set_deadline(seconds.map_or(NEVER, |seconds| self.view.after(seconds)));
                }
                match self.ticket_result(run) {
                    Some(TicketResult::Failed) => Status::Failed,
                    Some(_) if seconds.is_none() => Status::Succeeded,
                    _ => self.succeed_at(run.deadline(), Channels::BODY.wake()),
                }
            }
            Task::Interact => {
                let Some((role, _, held)) = self.current_role() else { return Status::Failed };
                let has_walked =
                    held.role.tree.is_some_and(|it| self.view.content.trees[it as usize].walks_to_interest);
                let status = if has_walked { self.require_touch() } else { Status::Succeeded };
                if status == Status::Succeeded {
                    self.intend(Intent::BeginPhase(role, Phase::Interact));
                }
                status
            }
            Task::Game(task) => {
                let call = |run: &mut TaskRun<'_>| if is_entering { task.enter_task(run) } else { task.tick_task(run) };
                match self.call_game_task(run, call).unwrap_or(TaskStatus::Failed) {
                    TaskStatus::Running => Status::Running(Wake::EVERY_TICK),
                    TaskStatus::Sleeping(seconds) => Status::Running(Wake::at(self.view.after(seconds))),
                    TaskStatus::Succeeded => Status::Succeeded,
                    TaskStatus::Failed => Status::Failed,
                }
            }
        }
    }

    pub(super) fn exit_task(&mut self, task: &Task, run: &mut Run<'_>) {
        match task {
            Task::OnExit(index) => self.intend(Intent::RunActions { index: *index, role: self.role_run() }),
            Task::Game(task) => _ = self.call_game_task(run, |run| task.exit_task(run)),
            _ => self.release_ticket(run),
        }
    }

    /// Calls a task of the game's own. It gives `None` in a replay that has no recorded answer.
    fn call_game_task<T: serde::Serialize + serde::de::DeserializeOwned>(
        &mut self,
        run: &mut Run<'_>,
        call: impl FnOnce(&mut TaskRun<'_>) -> T,
    ) -> Option<T> {
        let source = self.current_role().map(|(_, _, held)| held.handle);
        let (world, agent) = (View { sim: self.view, sources: source.as_slice() }, AgentView::new(self.view, self.id)?);
        let ask = || {
            let (mut memory, mut commands) = (run.memory, Vec::new());
            let result = call(&mut TaskRun { world, agent, memory: &mut memory, commands: &mut commands });
            (Some(result), memory, commands)
        };
        let (result, memory, commands) = self.view.setup.host_log.call_host(|| HostCall::Task(self.id), ask);
        run.memory = memory;
        for command in commands {
            self.intend(Intent::Command(command.into(), self.role_run()));
        }
        result
    }

    /// Succeeds at a deadline. Until then the task sleeps, and also wakes for `wake`.
    pub(super) fn succeed_at(&self, deadline: Tick, wake: Wake) -> Status {
        if self.view.state.tick >= deadline { Status::Succeeded } else { Status::Running(Wake::at(deadline) | wake) }
    }

    pub(super) fn ticket_result(&mut self, run: &Run<'_>) -> Option<TicketResult> {
        self.tickets.get_mut(run.ticket())?.result
    }

    /// Lets go of the task's ticket, and withdraws the request if it has not been answered.
    pub(super) fn release_ticket(&mut self, run: &mut Run<'_>) {
        self.close_ticket(run.ticket());
        run.set_ticket(0);
    }

    pub(super) fn close_ticket(&mut self, number: u32) {
        if let Some(open) = self.tickets.close(number).filter(|ticket| ticket.result.is_none()) {
            self.intend(Intent::Withdraw(open));
        }
    }

    pub(super) fn start_animation(
        &mut self,
        animation: &Name,
        seconds: Option<f64>,
        is_open_ended: bool,
        run: &mut Run<'_>,
    ) {
        let (ticket, role) = (self.tickets.open(false), self.role_run());
        self.intend(Intent::Animate { ticket, animation: animation.clone(), seconds, is_open_ended, role });
        run.set_ticket(ticket);
    }
}
