//! Tasks and behaviour-tree nodes.
//!
//! A node's mark says how it stands. A node that ends wipes its memory and all that is below it, so nothing is left
//! over from an earlier run, and a save holds only what is in use.

use super::Runner;
use crate::tree::{Area, FlatNode, MARKS_IN_A_WORD, NodeKind, PlacedTask, Stretch};
use crate::{Context, ExitReason, Run, StateId, Status, Trace, Wake};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Mark {
    Idle,
    Running,
    /// Its tasks have exited, but its memory is kept. A deadline is kept as the ticks that were left.
    Suspended,
    Succeeded,
    Failed,
}

impl Mark {
    #[inline]
    pub fn of(outcome: Option<bool>) -> Self {
        outcome.map_or(Self::Running, |succeeded| if succeeded { Self::Succeeded } else { Self::Failed })
    }

    #[inline]
    fn is_under_way(self) -> bool {
        matches!(self, Self::Running | Self::Suspended)
    }
}

impl PlacedTask {
    /// Calls the task with its memory in `run`, and keeps what it leaves there.
    #[inline(always)]
    pub(super) fn lend_memory<T>(
        &self,
        words: &mut [u64],
        mut run: Run<'_>,
        call: impl FnOnce(&mut Run<'_>) -> T,
    ) -> T {
        let Some([first, second]) = words.get_mut(self.memory as usize..).and_then(<[u64]>::first_chunk_mut) else {
            return call(&mut run);
        };
        run.memory = [*first, *second];
        let result = call(&mut run);
        [*first, *second] = run.memory;
        result
    }
}

impl Run<'_> {
    #[inline(always)]
    pub(super) fn exit_if_over<C: Context>(&mut self, status: Status, task: &C::Task, context: &mut C) {
        if !matches!(status, Status::Running(_)) {
            context.exit(task, self, ExitReason::of(status == Status::Succeeded));
            self.memory = [0; 2];
        }
    }
}

impl Status {
    /// Whether it has succeeded, or `None` while it runs, in which case what it asks for is added to `wake`.
    #[inline(always)]
    pub(super) fn outcome(self, wake: &mut Wake) -> Option<bool> {
        let Self::Running(asked) = self else { return Some(self == Self::Succeeded) };
        *wake |= asked;
        None
    }
}

impl<'a, C: Context> Runner<'a, C> {
    #[inline(always)]
    fn mark(&mut self, place: u32) -> Mark {
        match *self.word(place / MARKS_IN_A_WORD) >> (place % MARKS_IN_A_WORD * 4) & 15 {
            1 => Mark::Running,
            2 => Mark::Suspended,
            3 => Mark::Succeeded,
            4 => Mark::Failed,
            _ => Mark::Idle,
        }
    }

    #[inline(always)]
    fn set_mark(&mut self, place: u32, mark: Mark) {
        let shift = place % MARKS_IN_A_WORD * 4;
        let word = self.word(place / MARKS_IN_A_WORD);
        *word = *word & !(15 << shift) | (mark as u64) << shift;
    }

    #[inline(never)]
    pub(super) fn wipe(&mut self, area: Area) {
        self.words[area.words.range()].fill(0);
        for mark in area.marks.start..area.marks.end {
            self.set_mark(mark, Mark::Idle);
        }
    }

    /// Starts, resumes or ticks a node, as its mark says. Returns whether it has succeeded, or `None` while it runs.
    #[inline(never)]
    pub(super) fn advance(&mut self, state: StateId, node: &'a FlatNode) -> Option<bool> {
        if let Some(task) = node.task() {
            return self.advance_task(state, &task);
        }
        let mark = self.mark(node.mark);
        if let Mark::Succeeded | Mark::Failed = mark {
            return Some(mark == Mark::Succeeded);
        }
        let outcome = self.advance_built_in(state, node, mark);
        if outcome.is_some() {
            self.wipe(node.area);
        }
        self.set_mark(node.mark, Mark::of(outcome));
        outcome
    }

    #[inline(always)]
    pub(super) fn advance_task(&mut self, state: StateId, placed: &PlacedTask) -> Option<bool> {
        let mark = self.mark(placed.mark);
        if let Mark::Succeeded | Mark::Failed = mark {
            return Some(mark == Mark::Succeeded);
        }
        let status = self.with_run(state, placed, mark, |context, task, run| {
            let status = if mark == Mark::Running { context.tick(task, run) } else { context.enter(task, run) };
            run.exit_if_over(status, task, context);
            status
        });
        let outcome = status.outcome(&mut self.wake);
        self.set_mark(placed.mark, Mark::of(outcome));
        outcome
    }

    /// Cuts short a task that is not suspended, if it is still running, and forgets it.
    #[inline(always)]
    pub(super) fn end_task(&mut self, state: StateId, placed: &PlacedTask, reason: ExitReason) {
        if self.mark(placed.mark) == Mark::Running {
            self.with_run(state, placed, Mark::Running, |context, task, run| {
                context.exit(task, run, reason);
                run.memory = [0; 2];
            });
        }
        self.set_mark(placed.mark, Mark::Idle);
    }

    /// Lends a task its memory.
    #[inline(always)]
    fn with_run<T>(
        &mut self,
        state: StateId,
        placed: &PlacedTask,
        mark: Mark,
        call: impl FnOnce(&mut C, &C::Task, &mut Run<'_>) -> T,
    ) -> T {
        let run = Run {
            memory: [0; 2],
            state,
            clock: self.clock,
            resumed: mark == Mark::Suspended,
            shape: self.shape,
            store: &mut self.instance.store,
            payload: self.payload.as_ref(),
            effects: &mut self.effects,
        };
        placed.lend_memory(self.words, run, |run| call(self.context, &self.tasks[placed.task as usize], run))
    }

    fn advance_built_in(&mut self, state: StateId, node: &'a FlatNode, mark: Mark) -> Option<bool> {
        match node.kind {
            NodeKind::Task { .. } => self.advance(state, node),
            NodeKind::Check(_) => Some(self.may_start(state, node)),
            NodeKind::Wait(seconds) => self.time_is_up(node, mark, seconds).then_some(true),
            NodeKind::Sequence { reactive } => self.advance_sequence(state, node, reactive),
            NodeKind::Fallback { reactive: true } => self.advance_reactive_fallback(state, node),
            NodeKind::Fallback { reactive: false } => {
                let mut outcomes = self.shape.outer_nodes(node.below).map(|child| self.advance(state, child));
                outcomes.find(|&outcome| outcome != Some(false)).unwrap_or(Some(false))
            }
            NodeKind::Parallel | NodeKind::Race => self.advance_together(state, node),
            NodeKind::Invert => self.advance(state, self.child(node)).map(|succeeded| !succeeded),
            NodeKind::Optional => self.advance(state, self.child(node)).map(|_| true),
            NodeKind::Loop { again_on, times } => self.advance_loop(state, node, again_on, times),
            NodeKind::Timeout(seconds) => self.advance(state, self.child(node)).or_else(|| {
                self.time_is_up(node, mark, seconds).then(|| {
                    self.halt_all(state, node.below, ExitReason::TimedOut);
                    false
                })
            }),
            // A child that cannot start has not been used, so it is not charged for.
            NodeKind::Cooldown(_) if mark == Mark::Idle && !self.may_start(state, node) => Some(false),
            NodeKind::Cooldown(seconds) => {
                let succeeded = self.advance(state, self.child(node))?;
                *self.word(node.word) = self.clock.after(seconds);
                Some(succeeded)
            }
        }
    }

    fn child(&self, node: &FlatNode) -> &'a FlatNode {
        &self.shape.nodes[node.below.start as usize]
    }

    fn time_is_up(&mut self, node: &FlatNode, mark: Mark, seconds: f64) -> bool {
        let deadline = match mark {
            Mark::Idle => self.clock.after(seconds),
            Mark::Suspended => self.clock.now().saturating_add(*self.word(node.word)),
            _ => *self.word(node.word),
        };
        *self.word(node.word) = deadline;
        self.has_come(deadline)
    }

    fn advance_sequence(&mut self, state: StateId, node: &'a FlatNode, reactive: bool) -> Option<bool> {
        for child in self.shape.outer_nodes(node.below) {
            // Only checks are tried again. To run a finished task again at each look would make sleep matter.
            if reactive && child.pure && self.mark(child.mark) == Mark::Succeeded && !self.may_start(state, child) {
                self.halt_all(state, node.below, ExitReason::Interrupted);
                return Some(false);
            }
            if !self.advance(state, child)? {
                return Some(false);
            }
        }
        Some(true)
    }

    /// A child that could start, and failed all the same, keeps its mark until it no longer could. So it is tried once
    /// each time that it becomes possible, however often the tree looks.
    fn advance_reactive_fallback(&mut self, state: StateId, node: &'a FlatNode) -> Option<bool> {
        for child in self.shape.outer_nodes(node.below) {
            let mark = self.mark(child.mark);
            if !mark.is_under_way() {
                if !self.may_start(state, child) {
                    self.set_mark(child.mark, Mark::Idle);
                    continue;
                }
                if mark == Mark::Failed {
                    continue;
                }
                self.halt_all(state, node.below, ExitReason::Interrupted);
            }
            if self.advance(state, child)? {
                return Some(true);
            }
            if !self.may_start(state, child) {
                self.set_mark(child.mark, Mark::Idle);
            }
        }
        Some(false)
    }

    fn advance_together(&mut self, state: StateId, node: &'a FlatNode) -> Option<bool> {
        let mut running = false;
        for child in self.shape.outer_nodes(node.below) {
            match self.advance(state, child) {
                None => running = true,
                Some(true) if node.kind == NodeKind::Parallel => {}
                decided => {
                    self.halt_all(state, node.below, ExitReason::Interrupted);
                    return decided;
                }
            }
        }
        (!running).then_some(true)
    }

    fn advance_loop(&mut self, state: StateId, node: &'a FlatNode, again_on: bool, times: u64) -> Option<bool> {
        let child = self.child(node);
        loop {
            let was_under_way = self.mark(child.mark).is_under_way();
            let succeeded = self.advance(state, child)?;
            let rounds = self.word(node.word).saturating_add(1);
            if succeeded != again_on || rounds >= times {
                return Some(succeeded);
            }
            *self.word(node.word) = rounds;
            self.set_mark(child.mark, Mark::Idle);
            // A round that took no time is the last of this tick, so no loop can hang.
            if !was_under_way {
                self.wake |= Wake::EVERY_TICK;
                return None;
            }
        }
    }

    /// Whether the checks and cooldowns that a node begins with would let it reach a task or succeed. For a node made
    /// of checks alone, that is its outcome. Nothing is changed.
    fn may_start(&mut self, state: StateId, node: &'a FlatNode) -> bool {
        let mut children = self.shape.outer_nodes(node.below);
        match node.kind {
            NodeKind::Check(condition) => {
                let condition = &self.conditions[condition as usize];
                let holds = self.test(state, condition);
                if !holds {
                    self.context.trace(Trace::CheckFailed(state, condition));
                }
                holds
            }
            NodeKind::Sequence { .. } | NodeKind::Parallel => {
                let mut checks_so_far = true;
                children
                    .take_while(|child| std::mem::replace(&mut checks_so_far, child.pure))
                    .all(|child| self.may_start(state, child))
            }
            NodeKind::Fallback { .. } => children.any(|child| self.may_start(state, child)),
            NodeKind::Invert if node.pure => !self.may_start(state, self.child(node)),
            NodeKind::Cooldown(_) => {
                let ready = *self.word(node.word);
                self.has_come(ready) && self.may_start(state, self.child(node))
            }
            NodeKind::Race | NodeKind::Timeout(_) | NodeKind::Loop { again_on: true, .. } => {
                self.may_start(state, self.child(node))
            }
            _ => true,
        }
    }

    /// Halts the outermost nodes of a stretch, last first.
    #[inline(always)]
    pub(super) fn halt_all(&mut self, state: StateId, nodes: Stretch, reason: ExitReason) {
        if !nodes.is_empty() {
            self.halt_from(state, self.shape.outer_nodes(nodes).last(), reason);
        }
    }

    #[inline]
    fn halt_from(&mut self, state: StateId, mut next: Option<&'a FlatNode>, reason: ExitReason) {
        while let Some(node) = next {
            next = node.previous.map(|previous| &self.shape.nodes[previous as usize]);
            if self.mark(node.mark).is_under_way() {
                self.halt(state, node, reason);
            }
        }
    }

    #[inline(never)]
    fn halt(&mut self, state: StateId, node: &'a FlatNode, reason: ExitReason) {
        let suspend = reason == ExitReason::Suspended;
        if self.mark(node.mark) == Mark::Running {
            self.halt_all(state, node.below, reason);
            if let Some(placed) = node.task() {
                self.with_run(state, &placed, Mark::Running, |context, task, run| context.exit(task, run, reason));
            }
            match node.kind {
                NodeKind::Wait(_) | NodeKind::Timeout(_) if suspend => {
                    *self.word(node.word) = self.word(node.word).saturating_sub(self.clock.now());
                }
                NodeKind::Cooldown(seconds) => *self.word(node.word) = self.clock.after(seconds),
                _ => {}
            }
        }
        if !suspend {
            self.wipe(node.area);
        }
        self.set_mark(node.mark, if suspend { Mark::Suspended } else { Mark::Idle });
    }
}
