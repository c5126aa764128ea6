//! The executor. A [`Runner`] lives for one call on an instance.
//!
//! Sleeping never changes a result, because a call ends only when polling again would change nothing, and the
//! instance's wake covers everything that the last poll read.
//!
//! The rules of execution are in [`transitions`] and [`select`]. Two optimisations sit on top, and neither changes what
//! happens: [`decision_cache`] remembers what the rules decide, and [`fast_path`] follows the cache between the
//! simplest states without building a runner.

mod decision_cache;
mod fast_path;
mod nodes;
mod select;
mod states;
mod transitions;

use crate::context::{Dropped, Effects};
use crate::instance::{Completion, Core};
use crate::tree::{Conditions, Shape};
use crate::{Clock, Context, ExitReason, Instance, Notice, Progress, StateId, Trace, Tree, Value, View, Wake};
pub(crate) use decision_cache::DecisionCache;
pub(crate) use fast_path::poll;
use states::Cause;

/// How many levels of states keep their tasks' wakes separately. Deeper states share the last slot, which at worst
/// wakes the tree early.
const WAKE_SLOTS: usize = 6;

/// The state of one call on an instance, with borrows of the tree, the instance and the host.
pub(crate) struct Runner<'a, C: Context> {
    shape: &'a Shape,
    tasks: &'a [C::Task],
    conditions: &'a [C::Condition],
    instance: &'a mut Core,
    words: &'a mut [u64],
    context: &'a mut C,
    clock: Clock,
    /// The wake that the current step or task has asked for.
    wake: Wake,
    /// The wake that applies whichever states are active.
    base_wake: Wake,
    /// The wake that each active state's tasks asked for. It is kept because tasks tick only once in a call, however
    /// many steps follow.
    task_wakes: [Wake; WAKE_SLOTS],
    effects: Effects,
    payload: Option<Value>,
    steps: u32,
    /// Whether the host vetoed a leaf during the current selection.
    vetoed: bool,
    /// Whether the current selection made a random choice.
    rolled: bool,
    /// Whether the current selection skips the veto.
    forcing: bool,
    /// Whether a selection has read the leaf at which a state was interrupted. The decision cache cannot know that
    /// leaf.
    has_read_resume_leaf: bool,
}

impl<'a, C: Context> Runner<'a, C> {
    #[inline]
    pub fn new(tree: &'a Tree<C::Task, C::Condition>, instance: &'a mut Instance, context: &'a mut C) -> Self {
        Self::of_parts(&tree.shape, &tree.tasks, &tree.conditions, instance, context)
    }

    #[inline]
    fn of_parts(
        shape: &'a Shape,
        tasks: &'a [C::Task],
        conditions: &'a [C::Condition],
        instance: &'a mut Instance,
        context: &'a mut C,
    ) -> Self {
        Self {
            shape,
            tasks,
            conditions,
            instance: &mut instance.core,
            words: &mut instance.words,
            clock: context.clock(),
            context,
            wake: Wake::NEVER,
            base_wake: Wake::NEVER,
            task_wakes: [Wake::NEVER; WAKE_SLOTS],
            effects: Effects::default(),
            payload: None,
            steps: 0,
            vetoed: false,
            rolled: false,
            forcing: false,
            has_read_resume_leaf: false,
        }
    }

    #[inline(always)]
    fn poll(&mut self) {
        if !self.shape.evaluators.is_empty() {
            self.evaluate();
        }
        if self.is_running() {
            self.tick_tasks();
        } else {
            self.begin();
        }
        self.run_steps();
    }

    pub fn stop(&mut self, reason: ExitReason) {
        self.finish(Progress::Stopped, Cause::Stop(reason));
        self.sleep();
    }

    pub fn force(&mut self, target: StateId) {
        if self.is_running() {
            // The tasks that stay active are not ticked, so the wake that they asked for earlier still applies.
            self.base_wake = self.instance.wake;
        }
        self.evaluate();
        self.forcing = true;
        let leaf = self.descend(target).unwrap_or(target);
        self.forcing = false;
        self.go_to(leaf, self.depth(target));
        self.run_steps();
    }

    #[inline(never)]
    fn evaluate(&mut self) {
        for evaluator in &self.shape.evaluators {
            let source = &self.conditions[evaluator.source as usize];
            let (value, wake) = self.ask(evaluator.root, |context, view| context.evaluate(source, view));
            self.base_wake |= wake;
            match self.instance.store.set(evaluator.slot, value) {
                Ok(changed) => self.effects.wrote |= changed,
                Err(refusal) => self.context.notice(Notice::Refused(refusal)),
            }
        }
    }

    #[inline(never)]
    fn begin(&mut self) {
        let root = StateId::ROOT;
        match self.choose(root) {
            Some(leaf) => self.go_to(leaf, 0),
            None if self.vetoed || self.shape.state(root).repeat => self.base_wake |= self.wake,
            None => self.instance.progress = Progress::Failed,
        }
    }

    /// Takes steps until there is none to take, then works out when to wake.
    #[inline(never)]
    fn run_steps(&mut self) {
        while self.is_running() && self.step() {
            self.steps += 1;
            if self.steps == self.half_step_limit() {
                self.step_up_to_limit();
                break;
            }
        }
        self.sleep();
    }

    #[inline(always)]
    fn sleep(&mut self) {
        let mut wake = self.base_wake | self.wake;
        if self.is_running() {
            let active = self.depth(self.instance.leaf) + 1;
            wake = self.task_wakes.iter().take(active).fold(wake, |wake, &tasks| wake | tasks);
        } else {
            while self.drop_event(0) {}
        }
        if self.effects.wrote {
            // Something that ran before the write may have read the entry's old value, so the tree polls again at the
            // next tick.
            wake = Wake::EVERY_TICK | wake;
        }
        self.instance.wake = if self.instance.progress.is_over() { Wake::NEVER } else { wake };
        if self.effects.request.is_some() || !self.effects.dropped.is_empty() {
            self.report_dropped();
        }
    }

    /// Returns half of the limit on steps in one tick. The limit is enough to enter and complete every state, and to
    /// handle a full queue of events as well.
    #[inline]
    fn half_step_limit(&self) -> u32 {
        self.shape.states.len() as u32 + 32
    }

    /// Takes the second half of the allowed steps, and records the leaves so that a cycle can be reported.
    #[cold]
    fn step_up_to_limit(&mut self) {
        let mut recent = Vec::new();
        while self.is_running() && self.step_by_rules() {
            self.steps += 1;
            recent.push(self.instance.leaf);
            if self.steps == 2 * self.half_step_limit() && self.is_running() {
                self.report_cycle(&recent);
                self.wake = Wake::EVERY_TICK;
                break;
            }
        }
    }

    #[cold]
    fn report_cycle(&mut self, recent: &[StateId]) {
        let mut cycle: Vec<StateId> = Vec::new();
        // The search goes backward from the end, so that the states that led into the cycle are left out.
        for &state in recent.iter().rev() {
            if cycle.len() > 1 && cycle[0] == state {
                break;
            }
            if cycle.last() != Some(&state) {
                cycle.push(state);
            }
        }
        cycle.reverse();
        // A parent is the leaf only for the step in which it completes, so it adds nothing to its children's names.
        let visited = cycle.clone();
        cycle.retain(|&state| !visited.iter().any(|&other| other != state && self.shape.contains(state, other)));
        let first = (0..cycle.len()).min_by_key(|&index| cycle[index]).unwrap_or(0);
        cycle.rotate_left(first);
        let states: Vec<&str> = cycle.iter().map(|&state| self.shape.name(state)).collect();
        self.context.notice(Notice::Cycle { states: &states });
    }

    #[cold]
    fn report_dropped(&mut self) {
        let untried = self.effects.request.take().map(Dropped::Request);
        for dropped in self.effects.dropped.drain(..).chain(untried) {
            self.context.notice(match dropped {
                Dropped::Request(state) => Notice::RequestDropped { state: self.shape.name(state) },
                Dropped::Refused(refusal) => Notice::Refused(refusal),
            });
        }
    }

    /// Removes the event at an index in the queue and reports it as unhandled. Returns whether there was one.
    fn drop_event(&mut self, index: usize) -> bool {
        let Some(event) = self.instance.store.take_event(index) else { return false };
        let name = &self.shape.events[event.id as usize];
        self.context.notice(Notice::Unhandled { event: name, payload: event.payload.as_ref() });
        true
    }

    #[inline]
    fn is_running(&self) -> bool {
        self.instance.progress == Progress::Running
    }

    #[inline]
    fn is_active(&self, state: StateId) -> bool {
        self.is_running() && self.shape.contains(state, self.instance.leaf)
    }

    #[inline]
    fn depth(&self, state: StateId) -> usize {
        self.shape.state(state).depth.into()
    }

    #[inline]
    fn completion(&self) -> Option<Completion> {
        self.instance.completion
    }

    #[inline]
    fn word(&mut self, index: u32) -> &mut u64 {
        &mut self.words[index as usize]
    }

    /// Whether a deadline has been reached. If it has not, the tree will wake at the deadline.
    #[inline]
    fn is_deadline_reached(&mut self, deadline: u64) -> bool {
        let is_reached = self.clock.now() >= deadline;
        if !is_reached {
            self.wake |= Wake::at(deadline);
        }
        is_reached
    }

    #[inline]
    fn ask<T>(&mut self, state: StateId, question: impl FnOnce(&mut C, &View<'_>) -> T) -> T {
        let (values, payload) = (self.instance.store.values(), self.payload.as_ref());
        question(self.context, &View { state, clock: self.clock, values, payload })
    }

    #[inline]
    fn test(&mut self, state: StateId, condition: &C::Condition) -> bool {
        let (holds, wake) = self.ask(state, |context, view| context.test(condition, view));
        self.wake |= wake;
        holds
    }

    /// Whether all of a state's or a rule's conditions pass. The first that fails is traced with `failure`.
    #[inline(always)]
    fn passes(
        &mut self,
        state: StateId,
        conditions: Conditions,
        failure: impl FnOnce(StateId, &'a C::Condition) -> Trace<'a, C::Condition>,
    ) -> bool {
        for index in conditions.range.start..conditions.range.end {
            let condition = &self.conditions[index as usize];
            if self.test(state, condition) != (index < conditions.first_negated) {
                self.context.trace(failure(state, condition));
                return false;
            }
        }
        true
    }
}
