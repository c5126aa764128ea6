//! Actions that wait: for the end of the tick, for a later one, or for a budget.

use pique_core::MAX_SECONDS;
use pique_core::action::{Step, Steps};
use pique_core::expression::Expression;
use pique_core::source::Span;

use super::reaction::{Budget, Proviso, ROUNDS_IN_A_TICK, SPAWNS_IN_A_TICK, STEPS_IN_A_TICK};
use super::{Context, Frame, Moment, Sim};

const MOST_WAITING: usize = 2_000_000;

impl Sim<'_> {
    pub(super) fn delay(
        &mut self,
        seconds: &Expression,
        tied_to_role: bool,
        steps: &Steps,
        mut context: Context,
    ) -> Option<()> {
        let seconds = self.amount(seconds, MAX_SECONDS, &context)?;
        if tied_to_role && context.activation.is_none() {
            let id = context.agent?;
            context.tenure = Some((id, self.state.agent(id)?.parts().next()?.1.tenure));
        }
        self.make_room(&context)?;
        let key = (self.after(seconds).max(self.state.tick + 1), self.state.next_serial());
        context.lineage.generation = 0;
        let proviso = if tied_to_role { Proviso::RoleIsHeld } else { Proviso::None };
        self.state.delayed.insert(key, Frame { proviso, ..self.inner_frame(steps, context, Some(Moment::afterwards)) });
        Some(())
    }

    /// Readies a context to wait past this tick, unless too many are waiting already.
    pub(super) fn make_room(&mut self, context: &Context) -> Option<()> {
        if self.state.delayed.len() + self.state.later.len() >= MOST_WAITING {
            self.warn(Span::NOWHERE, format!("a delayed action was dropped: {MOST_WAITING} are waiting already"));
            return None;
        }
        self.pin(context);
        Some(())
    }

    /// Keeps a context's source and family, even if they are removed while it waits.
    pub fn pin(&mut self, context: &Context) {
        self.state.chains.entry(context.lineage.chain).or_default().waiting += 1;
        context
            .source
            .and_then(|source| self.state.instances.get_mut(source))
            .into_iter()
            .for_each(|source| source.holders += 1);
        context.family.into_iter().for_each(|family| _ = self.hold_family(family));
    }

    fn unpin(&mut self, context: &Context) {
        if let Some(chain) = self.state.chains.get_mut(&context.lineage.chain) {
            chain.waiting = chain.waiting.saturating_sub(1);
            self.state.dead_chains.extend((chain.waiting == 0).then_some(context.lineage.chain));
        }
        if let Some((handle, source)) =
            context.source.and_then(|source| Some((source, self.state.instances.get_mut(source)?)))
        {
            source.holders = source.holders.saturating_sub(1);
            self.state.dead_instances.extend((source.is_removed && source.holders == 0).then_some(handle));
        }
        context.family.into_iter().for_each(|family| self.release_family(family));
    }

    /// What all the waiting actions together may do in a tick. It grows with the world, so that only a runaway meets it.
    fn backlog_budget(&self) -> u64 {
        STEPS_IN_A_TICK + 16 * self.state.agents.len() as u64
    }

    /// Goes on with the reactions that were carried over, and then runs the delayed actions that are due.
    pub(super) fn run_due_actions(&mut self) {
        let mut budget = Budget { steps: self.backlog_budget(), spawns: SPAWNS_IN_A_TICK };
        while let Some(mut reaction) = self.state.carried.pop_front() {
            reaction.stack.iter().for_each(|frame| self.unpin(&frame.context));
            self.advance(&mut reaction, &mut budget);
            if !reaction.stack.is_empty() {
                self.carry_over(reaction);
                self.state.carried.rotate_right(1);
                break;
            }
        }
        self.settle();
        let mut left = self.backlog_budget();
        while let Some(entry) = self.state.delayed.first_entry().filter(|entry| entry.key().0 <= self.state.tick) {
            if left == 0 {
                return self.warn(
                    Span::NOWHERE,
                    "delayed actions are past their budget for one tick: the rest carry over to the next",
                );
            }
            let frame = entry.remove();
            self.unpin(&frame.context);
            left = left.saturating_sub(self.react(frame).max(1));
            self.settle();
        }
    }

    /// Runs the tick's `Later` actions in the order queued, and hands each of the game's its calls in one batch.
    pub(super) fn run_later_actions(&mut self) {
        let mut left = self.backlog_budget();
        for _ in 0..ROUNDS_IN_A_TICK {
            let mut calls = Vec::new();
            for _ in 0..self.state.later.len() {
                let Some(frame) = (left > 0).then(|| self.state.later.pop_front()).flatten() else { break };
                self.unpin(&frame.context);
                if matches!(frame.steps[..], [Step::Call(_)]) {
                    calls.push(frame);
                } else {
                    left = left.saturating_sub(self.react(frame).max(1));
                    self.settle();
                }
            }
            let mut calls: Vec<_> = (calls.iter())
                .filter_map(
                    |frame| if let Step::Call(call) = &frame.steps[0] { Some((call, frame.context)) } else { None },
                )
                .collect();
            calls.sort_by_key(|(call, _)| &call.name);
            for batch in calls.chunk_by(|left, right| left.0.name == right.0.name) {
                self.call_game(batch);
                self.settle();
            }
            if self.state.later.is_empty() {
                return;
            }
        }
        self.warn(
            Span::NOWHERE,
            "a chain of `Later` actions is past its budget for one tick: the rest carries over to the next",
        );
    }
}
