//! Tasks and behaviour-tree nodes.
//!
//! A node's mark says how it stands. A node that ends wipes its memory and all that is below it, so nothing is left
//! over from an earlier run, and a save holds only what is in use.

use super::Runner;
use crate::tree::{Area, FlatNode, MARKS_IN_A_WORD, NodeKind, Stretch};
use crate::{Context, ExitReason, Run, StateId, Status, Trace, Wake};

#[derive(Clone, Copy, PartialEq)]
enum Mark {
    Idle,
    Running,
    /// Its tasks have exited, but its memory is kept. A deadline is kept as the ticks that were left.
    Suspended,
    Succeeded,
    Failed,
}

impl Mark {
    #[inline]
    fn of(outcome: Option<bool>) -> Self {
        outcome.map_or(Self::Running, |succeeded| if succeeded { Self::Succeeded } else { Self::Failed })
    }

    #[inline]
    fn is_under_way(self) -> bool {
        matches!(self, Self::Running | Self::Suspended)
    }
}

impl<'a, C: Context> Runner<'a, C> {
    #[inline]
    fn mark(&mut self, node: &FlatNode) -> Mark {
        match *self.word(node.mark / MARKS_IN_A_WORD) >> (node.mark % MARKS_IN_A_WORD * 4) & 15 {
            1 => Mark::Running,
            2 => Mark::Suspended,
            3 => Mark::Succeeded,
            4 => Mark::Failed,
            _ => Mark::Idle,
        }
    }

    #[inline]
    fn set_mark(&mut self, node: &FlatNode, mark: Mark) {
        let shift = node.mark % MARKS_IN_A_WORD * 4;
        let word = self.word(node.mark / MARKS_IN_A_WORD);
        *word = *word & !(15 << shift) | (mark as u64) << shift;
    }

    #[inline]
    pub(super) fn wipe(&mut self, area: Area) {
        self.words[area.words.range()].fill(0);
        for mark in area.marks.start..area.marks.end {
            *self.word(mark / MARKS_IN_A_WORD) &= !(15 << (mark % MARKS_IN_A_WORD * 4));
        }
    }

    /// Starts, resumes or ticks a node, as its mark says. Returns whether it has succeeded, or `None` while it runs.
    #[inline(always)]
    pub(super) fn advance(&mut self, state: StateId, node: &'a FlatNode) -> Option<bool> {
        let mark = self.mark(node);
        let outcome = match (mark, node.kind) {
            (Mark::Succeeded | Mark::Failed, _) => return Some(mark == Mark::Succeeded),
            (_, NodeKind::Task { task, has_memory }) => self.advance_task(state, node, task, has_memory, mark),
            _ => self.advance_built_in(state, node, mark),
        };
        if outcome.is_some() {
            self.wipe(node.area);
        }
        if Mark::of(outcome) != mark {
            self.set_mark(node, Mark::of(outcome));
        }
        outcome
    }

    #[inline(always)]
    fn advance_task(
        &mut self,
        state: StateId,
        node: &FlatNode,
        task: u32,
        has_memory: bool,
        mark: Mark,
    ) -> Option<bool> {
        let task = &self.tree.tasks[task as usize];
        let status = self.with_run(state, has_memory.then_some(node.word), mark, |context, run| {
            let status = if mark == Mark::Running { context.tick(task, run) } else { context.enter(task, run) };
            if !matches!(status, Status::Running(_)) {
                context.exit(task, run, ExitReason::of(status == Status::Succeeded));
            }
            status
        });
        if let Status::Running(wake) = status {
            self.wake |= wake;
            return None;
        }
        Some(status == Status::Succeeded)
    }

    /// Lends a task its memory, which is at `word` if it has any.
    #[inline(always)]
    fn with_run<T>(
        &mut self,
        state: StateId,
        word: Option<u32>,
        mark: Mark,
        call: impl FnOnce(&mut C, &mut Run<'_>) -> T,
    ) -> T {
        let kept = word.and_then(|word| self.words[word as usize..].first_chunk_mut::<2>());
        let mut run = Run {
            memory: kept.as_deref().filter(|_| mark != Mark::Idle).copied().unwrap_or_default(),
            state,
            clock: self.clock,
            resumed: mark == Mark::Suspended,
            shape: self.shape,
            store: &mut self.instance.store,
            payload: self.payload.as_ref(),
            effects: &mut self.effects,
        };
        let result = call(self.context, &mut run);
        if let Some(kept) = kept {
            *kept = run.memory;
        }
        result
    }

    #[inline(never)]
    fn advance_built_in(&mut self, state: StateId, node: &'a FlatNode, mark: Mark) -> Option<bool> {
        match node.kind {
            NodeKind::Task { .. } => self.advance_child(state, node),
            NodeKind::Check(_) => Some(self.may_start(state, node)),
            NodeKind::Wait(seconds) => self.time_is_up(node, mark, seconds).then_some(true),
            NodeKind::Sequence { reactive } => self.advance_sequence(state, node, reactive),
            NodeKind::Fallback { reactive: true } => self.advance_reactive_fallback(state, node),
            NodeKind::Fallback { reactive: false } => {
                let mut outcomes = self.shape.outer_nodes(node.below).map(|child| self.advance_child(state, child));
                outcomes.find(|&outcome| outcome != Some(false)).unwrap_or(Some(false))
            }
            NodeKind::Parallel | NodeKind::Race => self.advance_together(state, node),
            NodeKind::Invert => self.advance_child(state, self.child(node)).map(|succeeded| !succeeded),
            NodeKind::Optional => self.advance_child(state, self.child(node)).map(|_| true),
            NodeKind::Loop { again_on, times } => self.advance_loop(state, node, again_on, times),
            NodeKind::Timeout(seconds) => self.advance_child(state, self.child(node)).or_else(|| {
                self.time_is_up(node, mark, seconds).then(|| {
                    self.halt_all(state, node.below, ExitReason::TimedOut);
                    false
                })
            }),
            // A child that cannot start has not been used, so it is not charged for.
            NodeKind::Cooldown(_) if mark == Mark::Idle && !self.may_start(state, node) => Some(false),
            NodeKind::Cooldown(seconds) => {
                let succeeded = self.advance_child(state, self.child(node))?;
                *self.word(node.word) = self.clock.after(seconds);
                Some(succeeded)
            }
        }
    }

    /// One copy of `advance` for all the nodes to share. A state's own tasks have it inline.
    #[inline(never)]
    fn advance_child(&mut self, state: StateId, child: &'a FlatNode) -> Option<bool> {
        self.advance(state, child)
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
            if reactive && child.pure && self.mark(child) == Mark::Succeeded && !self.may_start(state, child) {
                self.halt_all(state, node.below, ExitReason::Interrupted);
                return Some(false);
            }
            if !self.advance_child(state, child)? {
                return Some(false);
            }
        }
        Some(true)
    }

    /// A child that could start, and failed all the same, keeps its mark until it no longer could. So it is tried once
    /// each time that it becomes possible, however often the tree looks.
    fn advance_reactive_fallback(&mut self, state: StateId, node: &'a FlatNode) -> Option<bool> {
        for child in self.shape.outer_nodes(node.below) {
            let mark = self.mark(child);
            if !mark.is_under_way() {
                if !self.may_start(state, child) {
                    self.set_mark(child, Mark::Idle);
                    continue;
                }
                if mark == Mark::Failed {
                    continue;
                }
                self.halt_all(state, node.below, ExitReason::Interrupted);
            }
            if self.advance_child(state, child)? {
                return Some(true);
            }
            if !self.may_start(state, child) {
                self.set_mark(child, Mark::Idle);
            }
        }
        Some(false)
    }

    fn advance_together(&mut self, state: StateId, node: &'a FlatNode) -> Option<bool> {
        let mut running = false;
        for child in self.shape.outer_nodes(node.below) {
            match self.advance_child(state, child) {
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
            let was_under_way = self.mark(child).is_under_way();
            let succeeded = self.advance_child(state, child)?;
            let rounds = self.word(node.word).saturating_add(1);
            if succeeded != again_on || rounds >= times {
                return Some(succeeded);
            }
            *self.word(node.word) = rounds;
            self.set_mark(child, Mark::Idle);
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
                let condition = &self.tree.conditions[condition as usize];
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
            if self.mark(node).is_under_way() {
                self.halt(state, node, reason);
            }
        }
    }

    #[inline(never)]
    fn halt(&mut self, state: StateId, node: &'a FlatNode, reason: ExitReason) {
        let suspend = reason == ExitReason::Suspended;
        if self.mark(node) == Mark::Running {
            self.halt_all(state, node.below, reason);
            match node.kind {
                NodeKind::Task { task, has_memory } => {
                    let task = &self.tree.tasks[task as usize];
                    let word = has_memory.then_some(node.word);
                    self.with_run(state, word, Mark::Running, |context, run| context.exit(task, run, reason));
                }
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
        self.set_mark(node, if suspend { Mark::Suspended } else { Mark::Idle });
    }
}
