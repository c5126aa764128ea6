//! The executor. A runner lives for one call on an instance.
//!
//! Sleep is sound because a call ends only when one more look would change nothing, and the instance's wake is the
//! union of all that the last look read.
//!
//! The rules are in [`transitions`] and [`select`]. [`chart`] remembers what they decide, and [`plain`] follows a chart
//! between the simplest states with no runner at all. Neither changes what happens.

mod chart;
mod nodes;
mod plain;
mod select;
mod states;
mod transitions;

use crate::context::{Dropped, Effects};
use crate::instance::{Completion, Core};
use crate::tree::{Shape, Tests};
use crate::{Clock, Context, ExitReason, Instance, Notice, Progress, StateId, Trace, Tree, Value, View, Wake};
pub(crate) use chart::Charts;
pub(crate) use plain::poll;
use states::Cause;

/// Deeper states share the last slot, which at worst wakes the tree early.
const WAKE_SLOTS: usize = 6;

pub(crate) struct Runner<'a, C: Context> {
    shape: &'a Shape,
    tasks: &'a [C::Task],
    conditions: &'a [C::Condition],
    instance: &'a mut Core,
    words: &'a mut [u64],
    context: &'a mut C,
    clock: Clock,
    /// What the work in hand has asked to be woken by.
    wake: Wake,
    /// What stays true whichever states are active.
    standing_wake: Wake,
    /// What each active state's tasks asked for. They tick only once in a call, however many steps follow.
    task_wakes: [Wake; WAKE_SLOTS],
    effects: Effects,
    payload: Option<Value>,
    steps: u32,
    /// Whether the selection in hand met the veto.
    vetoed: bool,
    /// Whether the selection in hand rolled dice.
    rolled: bool,
    /// Whether the selection in hand skips the veto.
    forcing: bool,
    /// Whether a selection has read where a state was interrupted, which a chart cannot know.
    has_remembered: bool,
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
            standing_wake: Wake::NEVER,
            task_wakes: [Wake::NEVER; WAKE_SLOTS],
            effects: Effects::default(),
            payload: None,
            steps: 0,
            vetoed: false,
            rolled: false,
            forcing: false,
            has_remembered: false,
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
        self.settle();
    }

    pub fn stop(&mut self, reason: ExitReason) {
        self.finish(Progress::Stopped, Cause::Stop(reason));
        self.sleep();
    }

    pub fn force(&mut self, target: StateId) {
        if self.is_running() {
            // The tasks that stay are not ticked, so what they asked for before still stands.
            self.standing_wake = self.instance.wake;
        }
        self.evaluate();
        self.forcing = true;
        let leaf = self.descend(target).unwrap_or(target);
        self.forcing = false;
        self.go_to(leaf, self.depth(target));
        self.settle();
    }

    #[inline(never)]
    fn evaluate(&mut self) {
        for evaluator in &self.shape.evaluators {
            let source = &self.conditions[evaluator.source as usize];
            let (value, wake) = self.ask(evaluator.root, |context, view| context.evaluate(source, view));
            self.standing_wake |= wake;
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
            None if self.vetoed || self.shape.state(root).repeat => self.standing_wake |= self.wake,
            None => self.instance.progress = Progress::Failed,
        }
    }

    /// Takes steps until there is none to take, then works out when to wake.
    #[inline(never)]
    fn settle(&mut self) {
        while self.is_running() && self.step() {
            self.steps += 1;
            if self.steps == self.half_cap() {
                self.step_up_to_cap();
                break;
            }
        }
        self.sleep();
    }

    #[inline(always)]
    fn sleep(&mut self) {
        let mut wake = self.standing_wake | self.wake;
        if self.is_running() {
            let active = self.depth(self.instance.leaf) + 1;
            wake = self.task_wakes.iter().take(active).fold(wake, |wake, &tasks| wake | tasks);
        } else {
            while self.drop_event(0) {}
        }
        if self.effects.wrote {
            // Something that ran before the write may have read the entry.
            wake = Wake::EVERY_TICK | wake;
        }
        self.instance.wake = if self.instance.progress.is_over() { Wake::NEVER } else { wake };
        if self.effects.request.is_some() || !self.effects.dropped.is_empty() {
            self.report_dropped();
        }
    }

    /// The cap is enough to pass through every state and complete it, with a full queue of events besides.
    #[inline]
    fn half_cap(&self) -> u32 {
        self.shape.states.len() as u32 + 32
    }

    /// The second half of the steps, which are watched for a cycle.
    #[cold]
    fn step_up_to_cap(&mut self) {
        let mut recent = Vec::new();
        while self.is_running() && self.step_by_rules() {
            self.steps += 1;
            recent.push(self.instance.leaf);
            if self.steps == 2 * self.half_cap() && self.is_running() {
                self.report_cycle(&recent);
                self.wake = Wake::EVERY_TICK;
                break;
            }
        }
    }

    #[cold]
    fn report_cycle(&mut self, recent: &[StateId]) {
        let mut round: Vec<StateId> = Vec::new();
        // Backward from the end, so that the way into the cycle is left out.
        for &state in recent.iter().rev() {
            if round.len() > 1 && round[0] == state {
                break;
            }
            if round.last() != Some(&state) {
                round.push(state);
            }
        }
        round.reverse();
        // A parent is the leaf only for the step in which it completes, so it adds nothing to its children's names.
        let visited = round.clone();
        round.retain(|&state| !visited.iter().any(|&other| other != state && self.shape.contains(state, other)));
        let first = (0..round.len()).min_by_key(|&place| round[place]).unwrap_or(0);
        round.rotate_left(first);
        let states: Vec<&str> = round.iter().map(|&state| self.shape.name(state)).collect();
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

    /// Reports and removes the event at a place in the queue, if there is one.
    fn drop_event(&mut self, place: usize) -> bool {
        let Some(event) = self.instance.store.take_event(place) else { return false };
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
    fn word(&mut self, place: u32) -> &mut u64 {
        &mut self.words[place as usize]
    }

    /// Whether a deadline has come. If it has not, the tree will wake for it.
    #[inline]
    fn has_come(&mut self, deadline: u64) -> bool {
        let come = self.clock.now() >= deadline;
        if !come {
            self.wake |= Wake::at(deadline);
        }
        come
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

    /// Whether every one of a state's or a rule's tests passes. The first that does not is traced as `failure`.
    #[inline(always)]
    fn passes(
        &mut self,
        state: StateId,
        tests: Tests,
        failure: impl FnOnce(StateId, &'a C::Condition) -> Trace<'a, C::Condition>,
    ) -> bool {
        for index in tests.conditions.start..tests.conditions.end {
            let condition = &self.conditions[index as usize];
            if self.test(state, condition) != (index < tests.first_negated) {
                self.context.trace(failure(state, condition));
                return false;
            }
        }
        true
    }
}
