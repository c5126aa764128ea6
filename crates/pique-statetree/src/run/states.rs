//! Entering, ticking, completing and leaving states. Every change to the active path goes through here.

use super::{Runner, WAKE_SLOTS};
use crate::instance::Completion;
use crate::tree::State;
use crate::{Context, ExitReason, Progress, Select, StateId, Trace, Wake};

/// Why states are being left.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Cause {
    Interrupt,
    /// The leaf's completion.
    Completion,
    Stop(ExitReason),
}

impl Cause {
    /// Why a state's tasks exit, and why the state itself does, given the leaf's completion.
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
    /// The first `kept` active states stay.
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
        for &id in self.shape.state(self.instance.leaf).working.of(&self.shape.paths) {
            let Some(succeeded) = self.run_tasks(id, self.shape.state(id)) else { continue };
            match &mut self.instance.completion {
                // It had completed already. That outcome stands, but now it cannot go on without a restart.
                Some(completion) if id == self.instance.leaf => *completion = Completion::spent(completion.succeeded()),
                _ => self.complete(id, Completion::spent(succeeded), Cause::Interrupt),
            }
            return;
        }
    }

    /// Starts, resumes or ticks each of a state's tasks that has not finished. Returns the state's outcome, if any.
    #[inline(always)]
    fn run_tasks(&mut self, id: StateId, state: &'a State) -> Option<bool> {
        self.wake = Wake::NEVER;
        let outcome = match &state.lone_task {
            Some(lone) => self.advance_task(id, lone),
            None => self.run_nodes(id, state),
        };
        self.task_wakes[usize::from(state.depth).min(WAKE_SLOTS - 1)] |= self.wake;
        outcome
    }

    #[inline(never)]
    fn run_nodes(&mut self, id: StateId, state: &State) -> Option<bool> {
        let (mut succeeded, mut failed, mut running) = (false, false, false);
        for node in self.shape.outer_nodes(state.nodes) {
            let outcome = self.advance(id, node);
            if node.counts {
                succeeded |= outcome == Some(true);
                failed |= outcome == Some(false);
                running |= outcome.is_none();
            }
        }
        (failed || (succeeded && (state.until_any || !running))).then_some(!failed)
    }

    /// The move to a leaf. The states that the old and new paths share stay, up to `most_kept` of them.
    pub(super) fn move_to(&self, leaf: StateId, most_kept: usize, cause: Cause) -> Move {
        let spent = self.completion().is_some_and(Completion::is_spent);
        let old = if self.is_running() { self.shape.path(self.instance.leaf) } else { &[] };
        let shared = old.iter().zip(self.shape.path(leaf)).take_while(|(old, new)| old == new).count();
        Move::Go { leaf, kept: shared.min(most_kept).min(old.len().saturating_sub(spent.into())) as u8, cause }
    }

    /// Goes to a leaf from outside any step.
    #[inline(never)]
    pub(super) fn go_to(&mut self, leaf: StateId, most_kept: usize) {
        self.make(self.move_to(leaf, most_kept, Cause::Interrupt));
    }

    #[inline(always)]
    pub(super) fn make(&mut self, next: Move) {
        match next {
            Move::Go { leaf, kept, cause } => self.go(leaf, kept.into(), cause),
            Move::Complete(state, completion, cause) => self.complete(state, completion, cause),
            Move::Finish(progress) => self.finish(progress, Cause::Completion),
        }
    }

    /// Completes an active state. What is below it is left at once, so a completed state is always the leaf.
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
                self.wipe(state.area);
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
        // What was suspended below it will not go on, unless that resumes in its own right.
        let below = self.shape.path(leaf).get(self.depth(state) + 1).map(|&below| self.shape.state(below));
        if let Some(below) = below.filter(|below| below.resume.is_none()) {
            self.wipe(below.area);
        }
        self.complete(state, Completion::spent(succeeded), cause);
    }

    #[inline(never)]
    pub(super) fn finish(&mut self, progress: Progress, cause: Cause) {
        if self.is_running() {
            self.leave(0, cause, None);
        }
        (self.instance.progress, self.instance.completion) = (progress, None);
        // What was suspended can no longer resume.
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
            } else if let Some(lone) = &state.lone_task {
                self.end_task(id, lone, for_tasks);
            }
            self.context.trace(Trace::Exited(id, for_state));
            self.instance.leaf = state.parent;
        }
    }

    /// A state that has completed, or is about to be entered again, was not interrupted.
    #[inline(never)]
    fn outermost_suspended(&self, left: &[StateId], has_completed: bool, next: Option<StateId>) -> Option<StateId> {
        left.iter().copied().find(|&state| {
            self.shape.state(state).resume.is_some()
                && (state != self.instance.leaf || !has_completed)
                && next.is_none_or(|next| !self.shape.contains(state, next))
        })
    }

    /// Ends all that a state holds. If it is suspended, `resume_at` is the leaf to go on from.
    #[inline(never)]
    fn close(&mut self, id: StateId, reason: ExitReason, resume_at: Option<StateId>) {
        let state = self.shape.state(id);
        self.halt_all(id, state.nodes, reason);
        for timer in state.timers.start..state.timers.end {
            self.stop_timer(timer);
        }
        match (resume_at, state.resume) {
            (None, _) => self.wipe(state.area),
            (Some(leaf), Some(word)) => *self.word(word) = u64::from(leaf.0) + 1,
            (Some(_), None) => {}
        }
    }
}
