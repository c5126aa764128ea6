//! Entering, ticking, completing and leaving states. Every change to the active path goes through here.

use super::{Runner, WAKE_SLOTS};
use crate::instance::Completion;
use crate::tree::State;
use crate::{Context, ExitReason, Progress, Select, StateId, Trace, Wake};

/// Why states are being left.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Cause {
    Interrupt,
    /// The leaf's completion.
    Completion,
    Stop(ExitReason),
}

impl<C: Context> Runner<'_, C> {
    /// Ticks the tasks of each active state, from the root down, as far as the first state that completes.
    #[inline]
    pub(super) fn tick_tasks(&mut self) {
        for &state in self.shape.path(self.instance.leaf) {
            let Some(succeeded) = self.run_tasks(state) else { continue };
            match &mut self.instance.completion {
                // It had completed already. That outcome stands, but now it cannot go on without a restart.
                Some(completion) if state == self.instance.leaf => completion.spent = true,
                _ => self.complete(state, Completion { succeeded, spent: true }, Cause::Interrupt),
            }
            return;
        }
    }

    /// Starts, resumes or ticks each of a state's tasks that has not finished. Returns the state's outcome, if any.
    #[inline(always)]
    fn run_tasks(&mut self, id: StateId) -> Option<bool> {
        let state = self.shape.state(id);
        if state.nodes.is_empty() { None } else { self.run_nodes(id, state) }
    }

    fn run_nodes(&mut self, id: StateId, state: &State) -> Option<bool> {
        self.wake = Wake::NEVER;
        let (mut succeeded, mut failed, mut running) = (false, false, false);
        for node in self.shape.outer_nodes(state.nodes) {
            let outcome = self.advance(id, node);
            if node.counts {
                succeeded |= outcome == Some(true);
                failed |= outcome == Some(false);
                running |= outcome.is_none();
            }
        }
        self.task_wakes[usize::from(state.depth).min(WAKE_SLOTS - 1)] |= self.wake;
        (failed || (succeeded && (state.until_any || !running))).then_some(!failed)
    }

    /// Completes an active state. What is below it is left at once, so a completed state is always the leaf.
    pub(super) fn complete(&mut self, state: StateId, completion: Completion, cause: Cause) {
        if state != self.instance.leaf {
            self.leave(self.depth(state) + 1, cause, None);
        }
        self.instance.completion = Some(completion);
        self.context.trace(Trace::Completed { state, succeeded: completion.succeeded });
    }

    /// Makes `leaf` the active leaf. The states that the old and new paths share stay, up to `most_kept` of them.
    pub(super) fn go(&mut self, leaf: StateId, most_kept: usize, cause: Cause) {
        let path = self.shape.path(leaf);
        let mut kept = 0;
        if self.is_running() {
            let spent = self.completion().is_some_and(|completion| completion.spent);
            let old = self.shape.path(self.instance.leaf);
            let shared = old.iter().zip(path).take_while(|(old, new)| old == new).count();
            kept = shared.min(most_kept).min(old.len() - usize::from(spent));
            self.leave(kept, cause, Some(leaf));
        }
        (self.instance.progress, self.instance.completion) = (Progress::Running, None);
        for &state in &path[kept..] {
            if let Some(word) = self.shape.state(state).resume
                && std::mem::take(self.word(word)) != u64::from(leaf.0) + 1
            {
                self.wipe(self.shape.state(state).area);
            }
            if let Some(succeeded) = self.enter(state) {
                // What was suspended below it will not go on, unless that resumes in its own right.
                let below = path.get(self.depth(state) + 1).map(|&below| self.shape.state(below));
                if let Some(below) = below.filter(|below| below.resume.is_none()) {
                    self.wipe(below.area);
                }
                return self.complete(state, Completion { succeeded, spent: true }, cause);
            }
        }
        if self.shape.state(leaf).select == Select::Sequence {
            self.complete(leaf, Completion { succeeded: true, spent: false }, cause);
        }
    }

    #[inline]
    fn enter(&mut self, id: StateId) -> Option<bool> {
        let state = self.shape.state(id);
        self.instance.leaf = id;
        if let Some(wake) = self.task_wakes.get_mut(usize::from(state.depth)) {
            *wake = Wake::NEVER;
        }
        self.context.trace(Trace::Entered(id));
        self.run_tasks(id)
    }

    pub(super) fn finish(&mut self, progress: Progress, cause: Cause) {
        if self.is_running() {
            self.leave(0, cause, None);
        }
        (self.instance.progress, self.instance.completion) = (progress, None);
        // What was suspended can no longer resume.
        self.words[..self.shape.first_cooldown as usize].fill(0);
    }

    /// Leaves all but the first `kept` active states, leaf first, on the way to the leaf `next`.
    #[inline]
    fn leave(&mut self, kept: usize, cause: Cause, next: Option<StateId>) {
        let leaf = self.instance.leaf;
        let path = self.shape.path(leaf);
        let completion = self.instance.completion.take();
        let mut suspended = None;
        if cause == Cause::Interrupt && self.shape.state(leaf).may_suspend {
            // A state that has completed, or is about to be entered again, was not interrupted.
            suspended = path[kept..].iter().copied().find(|&state| {
                self.shape.state(state).resume.is_some()
                    && (state != leaf || completion.is_none())
                    && next.is_none_or(|next| !self.shape.contains(state, next))
            });
        }
        for &id in path[kept..].iter().rev() {
            let state = self.shape.state(id);
            let suspend = suspended.is_some_and(|outermost| outermost <= id);
            let (for_tasks, for_state) = match (cause, completion) {
                (Cause::Stop(reason), _) => (reason, reason),
                _ if suspend => (ExitReason::Suspended, ExitReason::Suspended),
                (_, Some(completion)) if id == leaf || cause == Cause::Completion => {
                    (ExitReason::StateCompleted, ExitReason::of(completion.succeeded))
                }
                _ => (ExitReason::Interrupted, ExitReason::Interrupted),
            };
            self.halt_all(id, state.nodes, for_tasks);
            for timer in state.timers.start..state.timers.end {
                self.stop_timer(timer);
            }
            if !suspend {
                self.wipe(state.area);
            } else if let Some(word) = state.resume {
                *self.word(word) = u64::from(leaf.0) + 1;
            }
            self.context.trace(Trace::Exited(id, for_state));
            self.instance.leaf = state.parent;
        }
    }
}
