//! Enters, ticks, completes and leaves states. Every change that a runner makes to the active path goes through here.

use super::{Runner, WAKE_SLOTS};
use crate::instance::Completion;
use crate::tree::State;
use crate::{Context, ExitReason, Progress, Select, StateId, Trace, Wake};

/// Why states are being left.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Cause {
    Interrupt,
    /// The leaf has completed.
    Completion,
    Stop(ExitReason),
}

impl Cause {
    /// Returns the exit reason for a state's tasks and the exit reason for the state itself, given the leaf's
    /// completion.
    #[inline(always)]
    pub fn reasons(self, completion: Option<Completion>, is_leaf: bool) -> (ExitReason, ExitReason) {
        match (self, completion) {
            (Self::Stop(reason), _) => (reason, reason),
            (_, Some(completion)) if is_leaf || self == Self::Completion => {
                (ExitReason::StateCompleted, ExitReason::of(completion.succeeded()))
            }
            _ => (ExitReason::Interrupted, ExitReason::Interrupted),
        }
    }
}

/// A step that has been decided on.
#[derive(Clone, Copy, Debug)]
pub(super) enum Move {
    /// Goes to `leaf`. The first `kept` active states stay active.
    Go {
        leaf: StateId,
        kept: u8,
        cause: Cause,
    },
    Complete(StateId, Completion, Cause),
    Finish(Progress),
}

impl<'a, C: Context> Runner<'a, C> {
    /// Ticks the tasks of each active state, from the root down, as far as the first state that completes.
    #[inline(always)]
    pub(super) fn tick_tasks(&mut self) {
        for &id in self.shape.state(self.instance.leaf).states_with_tasks.of(&self.shape.paths) {
            let Some(succeeded) = self.run_tasks(id, self.shape.state(id)) else { continue };
            match &mut self.instance.completion {
                // The state had completed already. That outcome is kept, but the state now cannot continue without a
                // restart.
                Some(completion) if id == self.instance.leaf => *completion = Completion::ended(completion.succeeded()),
                _ => self.complete(id, Completion::ended(succeeded), Cause::Interrupt),
            }
            return;
        }
    }

    /// Starts, resumes or ticks each of a state's tasks that has not finished. Returns the state's outcome, if any.
    #[inline(always)]
    fn run_tasks(&mut self, id: StateId, state: &'a State) -> Option<bool> {
        self.wake = Wake::NEVER;
        let outcome = match &state.single_task {
            Some(single) => self.advance_task(id, single),
            None => self.run_nodes(id, state),
        };
        self.task_wakes[usize::from(state.depth).min(WAKE_SLOTS - 1)] |= self.wake;
        outcome
    }

    #[inline(never)]
    fn run_nodes(&mut self, id: StateId, state: &State) -> Option<bool> {
        let (mut succeeded, mut failed, mut running) = (false, false, false);
        for node in self.shape.top_level_nodes(state.nodes) {
            let outcome = self.advance(id, node);
            if node.counts {
                succeeded |= outcome == Some(true);
                failed |= outcome == Some(false);
                running |= outcome.is_none();
            }
        }
        (failed || (succeeded && (state.until_any || !running))).then_some(!failed)
    }

    /// Returns the move to a leaf. The states that the old and new paths share stay active, up to `max_kept` of them.
    pub(super) fn move_to(&self, leaf: StateId, max_kept: usize, cause: Cause) -> Move {
        let needs_restart = self.completion().is_some_and(Completion::needs_restart);
        let old = if self.is_running() { self.shape.path(self.instance.leaf) } else { &[] };
        let shared = old.iter().zip(self.shape.path(leaf)).take_while(|(old, new)| old == new).count();
        Move::Go { leaf, kept: shared.min(max_kept).min(old.len().saturating_sub(needs_restart.into())) as u8, cause }
    }

    /// Goes to a leaf from outside any step.
    #[inline(never)]
    pub(super) fn go_to(&mut self, leaf: StateId, max_kept: usize) {
        self.apply_move(self.move_to(leaf, max_kept, Cause::Interrupt));
    }

    #[inline(always)]
    pub(super) fn apply_move(&mut self, next: Move) {
        match next {
            Move::Go { leaf, kept, cause } => self.go(leaf, kept.into(), cause),
            Move::Complete(state, completion, cause) => self.complete(state, completion, cause),
            Move::Finish(progress) => self.finish(progress, Cause::Completion),
        }
    }

    /// Completes an active state. Its descendants are left at once, so a completed state is always the leaf.
    #[inline(always)]
    fn complete(&mut self, state: StateId, completion: Completion, cause: Cause) {
        if state != self.instance.leaf {
            self.leave_below(state, cause);
        }
        self.instance.completion = Some(completion);
        self.context.trace(Trace::Completed { state, succeeded: completion.succeeded() });
    }

    #[inline(never)]
    fn leave_below(&mut self, state: StateId, cause: Cause) {
        self.leave(self.depth(state) + 1, cause, None);
    }

    #[inline(always)]
    fn go(&mut self, leaf: StateId, kept: usize, cause: Cause) {
        if self.is_running() {
            self.leave(kept, cause, Some(leaf));
        }
        (self.instance.progress, self.instance.completion) = (Progress::Running, None);
        let target = self.shape.state(leaf);
        for &id in &target.path.of(&self.shape.paths)[kept..] {
            let state = self.shape.state(id);
            if let Some(word) = state.resume
                && std::mem::take(self.word(word)) != u64::from(leaf.0) + 1
            {
                self.clear_memory(state.area);
            }
            if let Some(succeeded) = self.enter(id, state) {
                return self.complete_on_entry(id, succeeded, leaf, cause);
            }
        }
        if target.select == Select::Sequence {
            self.complete(leaf, Completion::Succeeded, cause);
        }
    }

    #[inline(always)]
    fn enter(&mut self, id: StateId, state: &'a State) -> Option<bool> {
        self.instance.leaf = id;
        if let Some(wake) = self.task_wakes.get_mut(usize::from(state.depth)) {
            *wake = Wake::NEVER;
        }
        self.context.trace(Trace::Entered(id));
        if state.nodes.is_empty() { None } else { self.run_tasks(id, state) }
    }

    /// Completes a state that was entered on the way to `leaf`.
    #[inline(never)]
    fn complete_on_entry(&mut self, state: StateId, succeeded: bool, leaf: StateId, cause: Cause) {
        // A suspended child will not continue, so its memory is cleared, unless the child has `resume` itself.
        let below = self.shape.path(leaf).get(self.depth(state) + 1).map(|&below| self.shape.state(below));
        if let Some(below) = below.filter(|below| below.resume.is_none()) {
            self.clear_memory(below.area);
        }
        self.complete(state, Completion::ended(succeeded), cause);
    }

    #[inline(never)]
    pub(super) fn finish(&mut self, progress: Progress, cause: Cause) {
        if self.is_running() {
            self.leave(0, cause, None);
        }
        (self.instance.progress, self.instance.completion) = (progress, None);
        // Suspended states can no longer resume, so all memory except the cooldowns is cleared.
        self.words[..self.shape.first_cooldown as usize].fill(0);
    }

    /// Leaves all but the first `kept` active states, leaf first, on the way to the leaf `next`.
    #[inline(always)]
    fn leave(&mut self, kept: usize, cause: Cause, next: Option<StateId>) {
        let (leaf, completion) = (self.instance.leaf, self.instance.completion.take());
        let deepest = self.shape.state(leaf);
        let left = &deepest.path.of(&self.shape.paths)[kept..];
        let may_suspend = deepest.may_suspend && cause == Cause::Interrupt;
        let suspended = if may_suspend { self.outermost_suspended(left, completion.is_some(), next) } else { None };
        for &id in left.iter().rev() {
            let state = self.shape.state(id);
            let suspends = suspended.is_some_and(|outermost| outermost <= id);
            let (for_tasks, for_state) = if suspends {
                (ExitReason::Suspended, ExitReason::Suspended)
            } else {
                cause.reasons(completion, id == leaf)
            };
            if !state.is_simple {
                self.close(id, for_tasks, suspends.then_some(leaf));
            } else if let Some(single) = &state.single_task {
                self.end_task(id, single, for_tasks);
            }
            self.context.trace(Trace::Exited(id, for_state));
            self.instance.leaf = state.parent;
        }
    }

    /// Returns the outermost of the states being left that will be suspended. A state that has completed, or is about
    /// to be entered again, does not count as interrupted.
    #[inline(never)]
    fn outermost_suspended(&self, left: &[StateId], has_completed: bool, next: Option<StateId>) -> Option<StateId> {
        left.iter().copied().find(|&state| {
            self.shape.state(state).resume.is_some()
                && (state != self.instance.leaf || !has_completed)
                && next.is_none_or(|next| !self.shape.contains(state, next))
        })
    }

    /// Ends a state's nodes and timers. If the state is being suspended, `resume_at` is the leaf to continue from.
    #[inline(never)]
    fn close(&mut self, id: StateId, reason: ExitReason, resume_at: Option<StateId>) {
        let state = self.shape.state(id);
        self.halt_all(id, state.nodes, reason);
        for timer in state.timers.start..state.timers.end {
            self.stop_timer(timer);
        }
        match (resume_at, state.resume) {
            (None, _) => self.clear_memory(state.area),
            (Some(leaf), Some(word)) => *self.word(word) = u64::from(leaf.0) + 1,
            (Some(_), None) => {}
        }
    }
}
