//! Runs tasks and behaviour-tree nodes.
//!
//! Each node has a four-bit status. A node that ends clears its own memory and its descendants', so nothing is left
//! over from an earlier run, and a save holds only what is in use.

use super::Runner;
use crate::tree::{FlatNode, IndexRange, MemoryArea, NodeKind, PlacedTask, STATUSES_PER_WORD};
use crate::{Context, ExitReason, Run, StateId, Status, Trace, Wake};

/// The status of a task or a node, which is stored in four bits of the instance.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum NodeStatus {
    Idle,
    Running,
    /// The node's tasks have exited, but its memory is kept. A deadline is stored as the number of ticks that were
    /// left.
    Suspended,
    Succeeded,
    Failed,
}

impl NodeStatus {
    #[inline]
    pub fn of(outcome: Option<bool>) -> Self {
        outcome.map_or(Self::Running, |succeeded| if succeeded { Self::Succeeded } else { Self::Failed })
    }

    #[inline]
    fn is_in_progress(self) -> bool {
        matches!(self, Self::Running | Self::Suspended)
    }
}

impl PlacedTask {
    /// Copies the task's memory into `run`, makes the call, and copies the memory back.
    #[inline(always)]
    pub(super) fn with_memory<T>(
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
    /// Returns whether the task succeeded. For a running task, returns `None` and adds the task's wake to `wake`.
    #[inline(always)]
    pub(super) fn outcome(self, wake: &mut Wake) -> Option<bool> {
        let Self::Running(asked) = self else { return Some(self == Self::Succeeded) };
        *wake |= asked;
        None
    }
}

impl<'a, C: Context> Runner<'a, C> {
    #[inline(always)]
    fn status(&mut self, slot: u32) -> NodeStatus {
        match *self.word(slot / STATUSES_PER_WORD) >> (slot % STATUSES_PER_WORD * 4) & 15 {
            1 => NodeStatus::Running,
            2 => NodeStatus::Suspended,
            3 => NodeStatus::Succeeded,
            4 => NodeStatus::Failed,
            _ => NodeStatus::Idle,
        }
    }

    #[inline(always)]
    fn set_status(&mut self, slot: u32, status: NodeStatus) {
        let shift = slot % STATUSES_PER_WORD * 4;
        let word = self.word(slot / STATUSES_PER_WORD);
        *word = *word & !(15 << shift) | (status as u64) << shift;
    }

    #[inline(never)]
    pub(super) fn clear_memory(&mut self, area: MemoryArea) {
        self.words[area.words.range()].fill(0);
        for slot in area.status_slots.start..area.status_slots.end {
            self.set_status(slot, NodeStatus::Idle);
        }
    }

    /// Starts, resumes or ticks a node, according to its status. Returns whether the node succeeded, or `None` while it
    /// runs.
    #[inline(never)]
    pub(super) fn advance(&mut self, state: StateId, node: &'a FlatNode) -> Option<bool> {
        if let Some(task) = node.task() {
            return self.advance_task(state, &task);
        }
        let status = self.status(node.status_slot);
        if let NodeStatus::Succeeded | NodeStatus::Failed = status {
            return Some(status == NodeStatus::Succeeded);
        }
        let outcome = self.advance_built_in(state, node, status);
        if outcome.is_some() {
            self.clear_memory(node.area);
        }
        self.set_status(node.status_slot, NodeStatus::of(outcome));
        outcome
    }

    #[inline(always)]
    pub(super) fn advance_task(&mut self, state: StateId, placed: &PlacedTask) -> Option<bool> {
        let status = self.status(placed.status_slot);
        if let NodeStatus::Succeeded | NodeStatus::Failed = status {
            return Some(status == NodeStatus::Succeeded);
        }
        let result = self.with_run(state, placed, status, |context, task, run| {
            let result = if status == NodeStatus::Running { context.tick(task, run) } else { context.enter(task, run) };
            run.exit_if_over(result, task, context);
            result
        });
        let outcome = result.outcome(&mut self.wake);
        self.set_status(placed.status_slot, NodeStatus::of(outcome));
        outcome
    }

    /// Exits a task if it is still running, and resets its status. The task must not be suspended.
    #[inline(always)]
    pub(super) fn end_task(&mut self, state: StateId, placed: &PlacedTask, reason: ExitReason) {
        if self.status(placed.status_slot) == NodeStatus::Running {
            self.with_run(state, placed, NodeStatus::Running, |context, task, run| {
                context.exit(task, run, reason);
                run.memory = [0; 2];
            });
        }
        self.set_status(placed.status_slot, NodeStatus::Idle);
    }

    /// Builds a task's [`Run`], and calls `call` with it.
    #[inline(always)]
    fn with_run<T>(
        &mut self,
        state: StateId,
        placed: &PlacedTask,
        status: NodeStatus,
        call: impl FnOnce(&mut C, &C::Task, &mut Run<'_>) -> T,
    ) -> T {
        let run = Run {
            memory: [0; 2],
            state,
            clock: self.clock,
            resumed: status == NodeStatus::Suspended,
            shape: self.shape,
            store: &mut self.instance.store,
            payload: self.payload.as_ref(),
            effects: &mut self.effects,
        };
        placed.with_memory(self.words, run, |run| call(self.context, &self.tasks[placed.task as usize], run))
    }

    fn advance_built_in(&mut self, state: StateId, node: &'a FlatNode, status: NodeStatus) -> Option<bool> {
        match node.kind {
            NodeKind::Task { .. } => self.advance(state, node),
            NodeKind::Check(_) => Some(self.may_start(state, node)),
            NodeKind::Wait(seconds) => self.time_is_up(node, status, seconds).then_some(true),
            NodeKind::Sequence { reactive } => self.advance_sequence(state, node, reactive),
            NodeKind::Fallback { reactive: true } => self.advance_reactive_fallback(state, node),
            NodeKind::Fallback { reactive: false } => {
                let mut outcomes = self.shape.top_level_nodes(node.below).map(|child| self.advance(state, child));
                outcomes.find(|&outcome| outcome != Some(false)).unwrap_or(Some(false))
            }
            NodeKind::Parallel | NodeKind::Race => self.advance_together(state, node),
            NodeKind::Invert => self.advance(state, self.child(node)).map(|succeeded| !succeeded),
            NodeKind::Optional => self.advance(state, self.child(node)).map(|_| true),
            NodeKind::Loop { again_on, times } => self.advance_loop(state, node, again_on, times),
            NodeKind::Timeout(seconds) => self.advance(state, self.child(node)).or_else(|| {
                self.time_is_up(node, status, seconds).then(|| {
                    self.halt_all(state, node.below, ExitReason::TimedOut);
                    false
                })
            }),
            // A child that cannot start has not run, so it does not start the cooldown.
            NodeKind::Cooldown(_) | NodeKind::ResettingCooldown(_)
                if status == NodeStatus::Idle && !self.may_start(state, node) =>
            {
                Some(false)
            }
            NodeKind::Cooldown(seconds) | NodeKind::ResettingCooldown(seconds) => {
                let succeeded = self.advance(state, self.child(node))?;
                *self.word(node.word) = self.clock.after(seconds);
                Some(succeeded)
            }
        }
    }

    fn child(&self, node: &FlatNode) -> &'a FlatNode {
        &self.shape.nodes[node.below.start as usize]
    }

    fn time_is_up(&mut self, node: &FlatNode, status: NodeStatus, seconds: f64) -> bool {
        let deadline = match status {
            NodeStatus::Idle => self.clock.after(seconds),
            NodeStatus::Suspended => self.clock.now().saturating_add(*self.word(node.word)),
            _ => *self.word(node.word),
        };
        *self.word(node.word) = deadline;
        self.is_deadline_reached(deadline)
    }

    fn advance_sequence(&mut self, state: StateId, node: &'a FlatNode, reactive: bool) -> Option<bool> {
        for child in self.shape.top_level_nodes(node.below) {
            // Only checks are tested again. Running a finished task again at each poll would make the result depend on
            // how often the tree wakes.
            if reactive
                && child.pure
                && self.status(child.status_slot) == NodeStatus::Succeeded
                && !self.may_start(state, child)
            {
                self.halt_all(state, node.below, ExitReason::Interrupted);
                return Some(false);
            }
            if !self.advance(state, child)? {
                return Some(false);
            }
        }
        Some(true)
    }

    /// Advances a reactive fallback. A child that could start but then failed stays marked as failed until it can no
    /// longer start. It is therefore tried once each time that it becomes possible, however often the tree is polled.
    fn advance_reactive_fallback(&mut self, state: StateId, node: &'a FlatNode) -> Option<bool> {
        for child in self.shape.top_level_nodes(node.below) {
            let status = self.status(child.status_slot);
            if !status.is_in_progress() {
                if !self.may_start(state, child) {
                    self.set_status(child.status_slot, NodeStatus::Idle);
                    continue;
                }
                if status == NodeStatus::Failed {
                    continue;
                }
                self.halt_all(state, node.below, ExitReason::Interrupted);
            }
            if self.advance(state, child)? {
                return Some(true);
            }
            if !self.may_start(state, child) {
                self.set_status(child.status_slot, NodeStatus::Idle);
            }
        }
        Some(false)
    }

    fn advance_together(&mut self, state: StateId, node: &'a FlatNode) -> Option<bool> {
        let mut running = false;
        for child in self.shape.top_level_nodes(node.below) {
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
            let was_in_progress = self.status(child.status_slot).is_in_progress();
            let succeeded = self.advance(state, child)?;
            let rounds = self.word(node.word).saturating_add(1);
            if succeeded != again_on || rounds >= times {
                return Some(succeeded);
            }
            *self.word(node.word) = rounds;
            self.set_status(child.status_slot, NodeStatus::Idle);
            // An iteration that took no time is the last one in this tick, so that no loop can hang.
            if !was_in_progress {
                self.wake |= Wake::EVERY_TICK;
                return None;
            }
        }
    }

    /// Whether the checks and cooldowns that a node begins with would let it reach a task or succeed. For a node that
    /// is made only of checks, this is its outcome. The instance is not changed.
    fn may_start(&mut self, state: StateId, node: &'a FlatNode) -> bool {
        let mut children = self.shape.top_level_nodes(node.below);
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
            NodeKind::Cooldown(_) | NodeKind::ResettingCooldown(_) => {
                let ready = *self.word(node.word);
                self.is_deadline_reached(ready) && self.may_start(state, self.child(node))
            }
            NodeKind::Race | NodeKind::Timeout(_) | NodeKind::Loop { again_on: true, .. } => {
                self.may_start(state, self.child(node))
            }
            _ => true,
        }
    }

    /// Halts the top-level nodes of a range, in reverse order.
    #[inline(always)]
    pub(super) fn halt_all(&mut self, state: StateId, nodes: IndexRange, reason: ExitReason) {
        if !nodes.is_empty() {
            self.halt_from(state, self.shape.top_level_nodes(nodes).last(), reason);
        }
    }

    #[inline]
    fn halt_from(&mut self, state: StateId, mut next: Option<&'a FlatNode>, reason: ExitReason) {
        while let Some(node) = next {
            next = node.previous.map(|previous| &self.shape.nodes[previous as usize]);
            if self.status(node.status_slot).is_in_progress() {
                self.halt(state, node, reason);
            }
        }
    }

    #[inline(never)]
    fn halt(&mut self, state: StateId, node: &'a FlatNode, reason: ExitReason) {
        let suspend = reason == ExitReason::Suspended;
        if self.status(node.status_slot) == NodeStatus::Running {
            self.halt_all(state, node.below, reason);
            if let Some(placed) = node.task() {
                self.with_run(state, &placed, NodeStatus::Running, |context, task, run| {
                    context.exit(task, run, reason)
                });
            }
            match node.kind {
                NodeKind::Wait(_) | NodeKind::Timeout(_) if suspend => {
                    *self.word(node.word) = self.word(node.word).saturating_sub(self.clock.now());
                }
                NodeKind::Cooldown(seconds) | NodeKind::ResettingCooldown(seconds) => {
                    *self.word(node.word) = self.clock.after(seconds)
                }
                _ => {}
            }
        }
        if !suspend {
            self.clear_memory(node.area);
        }
        self.set_status(node.status_slot, if suspend { NodeStatus::Suspended } else { NodeStatus::Idle });
    }
}
