//! The tasks and conditions of the one generic `UseInterest` tree, which play whatever a role's data says.

use pique_interest::{Phase, PhaseCondition, PhaseTask, Role, TimedPhase};
use pique_statetree::{Run, Status, Wake};

use super::intent::Intent;
use super::task_memory::TaskMemory;
use super::thinker::Thinker;
use crate::pack::{Channels, wake_for};
use crate::sim::query::Evaluator;
use crate::sim::state::TicketResult;

impl Thinker<'_> {
    pub(super) fn role_condition(&self, condition: PhaseCondition) -> bool {
        let Some((_, assignment, held)) = self.current_role() else { return false };
        let (role, walks) = (held.role, held.role.approach.is_some() && !self.agent.is_player);
        match condition {
            PhaseCondition::Wants(Phase::React) => role.react.is_some() && !assignment.skips_intro,
            PhaseCondition::Wants(Phase::Converse) => role.wait_for.is_some() && !assignment.skips_intro,
            PhaseCondition::Wants(Phase::Approach) => walks,
            PhaseCondition::Wants(phase) => role.timed_phase(phase).is_some(),
            PhaseCondition::TrailGoesOn => walks && role.drives && self.view.next_trail_mark(held.handle).is_some(),
        }
    }

    pub(super) fn run_role_task(&mut self, task: PhaseTask, run: &mut Run<'_>, is_entering: bool) -> Status {
        let Some((role_run, assignment, held)) = self.current_role() else { return Status::Failed };
        let PhaseTask::Play(phase) = task else {
            if assignment.trail_ended {
                return Status::Succeeded;
            }
            self.intend(Intent::FollowTrail(role_run));
            let try_again_at = self.view.state.tick + self.view.setup.look_period();
            return Status::Running(Channels::SOURCE.wake() | Wake::at(try_again_at));
        };
        if is_entering {
            self.intend(Intent::BeginPhase(role_run, phase));
        }
        match (phase, held.role) {
            (Phase::Approach, Role { approach: Some(approach), .. }) if approach.follow => {
                self.catch_up(*approach, assignment, run, is_entering)
            }
            (Phase::Approach, Role { approach: Some(approach), .. }) => self.approach(*approach, assignment, held, run),
            (Phase::Converse, Role { wait_for: Some((cue, seconds)), .. }) => {
                if is_entering {
                    run.set_deadline(self.view.after(*seconds));
                }
                let is_given = held.activation.cues.iter().any(|given| given == cue.as_str());
                self.succeed_at(if is_given { 0 } else { run.deadline() }, Channels::SOURCE.wake())
            }
            (_, role) => match role.timed_phase(phase) {
                Some(timed) => self.run_timed_phase(timed, role.timeout, run, is_entering),
                None => Status::Succeeded,
            },
        }
    }

    /// Plays a phase that lasts for a time, until a condition holds, or for as long as its animation does.
    fn run_timed_phase(&mut self, phase: &TimedPhase, timeout: f64, run: &mut Run<'_>, is_entering: bool) -> Status {
        let has_own_end = phase.seconds.is_some() || phase.until.is_some();
        if is_entering {
            if let Some(animation) = &phase.animation {
                self.start_animation(animation, phase.seconds, has_own_end, run);
            }
            let is_waiting = phase.until.is_some() || phase.animation.is_some();
            run.set_deadline(self.view.after(phase.seconds.unwrap_or(if is_waiting { timeout } else { 0.0 })));
        }
        let mut wake = Channels::BODY.wake();
        match &phase.until {
            // `on_interact` has yet to run, and may well be what makes the condition false.
            Some(_) if is_entering => wake = Wake::EVERY_TICK,
            Some(until) if Evaluator::new(self.view, self.bindings()).holds(until, &mut self.job.warnings) => {
                return Status::Succeeded;
            }
            Some(until) => wake |= self.at_own_detail(wake_for(until, &self.view.content.names)),
            None => {}
        }
        match (self.ticket_result(run), self.succeed_at(run.deadline(), wake)) {
            (Some(TicketResult::Failed), _) => Status::Failed,
            (Some(_), _) if !has_own_end => Status::Succeeded,
            // The role's timeout has run out before the condition came true.
            (_, Status::Succeeded) if phase.seconds.is_none() && phase.until.is_some() => Status::Failed,
            (_, status) => status,
        }
    }
}
