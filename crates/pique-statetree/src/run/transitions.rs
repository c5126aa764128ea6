//! One step: a task's request, then the ranked transitions, then what a completion does by default.

use super::Runner;
use super::select::Choice;
use super::states::Cause;
use crate::context::Dropped;
use crate::instance::Completion;
use crate::tree::{Goal, Rule, Trigger};
use crate::{Context, Notice, Progress, Refusal, Select, StateId, Trace, Wake};

/// What a rule would do.
enum Plan {
    Go {
        leaf: StateId,
        most_kept: usize,
    },
    Complete(StateId, Completion),
    /// Nothing, since the tree is where the rule would put it.
    Stay,
    Impossible,
}

/// One pass over the ranked rules.
#[derive(Default)]
struct Visit {
    /// The place in the queue of the event on offer, and its id.
    event: Option<(usize, u32)>,
    /// The deepest state that a rule above is keeping active.
    held: Option<StateId>,
    event_was_taken: bool,
    event_was_vetoed: bool,
    completion_is_delayed: bool,
    completion_was_vetoed: bool,
}

impl<'a, C: Context> Runner<'a, C> {
    /// Takes one step, and returns whether there was one to take.
    #[inline]
    pub(super) fn step(&mut self) -> bool {
        self.wake = Wake::NEVER;
        if let Some(target) = self.effects.request.take()
            && self.grant(target)
        {
            return true;
        }
        let mut place = 0;
        loop {
            let event = self.instance.store.events().get(place).map(|event| (place, event.id));
            let mut visit = Visit { event, ..Visit::default() };
            for &rule in self.shape.state(self.instance.leaf).ranked.of(&self.shape.ranked) {
                if self.try_rule(&self.shape.rules[rule as usize], &mut visit) {
                    return true;
                }
            }
            if event.is_none() {
                let waits = visit.completion_is_delayed || visit.completion_was_vetoed;
                return !waits && self.completion().is_some_and(|completion| self.conclude(completion.succeeded));
            }
            if visit.event_was_taken {
                continue;
            }
            if visit.event_was_vetoed {
                place += 1;
            } else {
                self.drop_event(place);
            }
        }
    }

    #[inline(never)]
    fn grant(&mut self, target: StateId) -> bool {
        if self.is_active(target) && self.completion().is_none() {
            return false;
        }
        let Some(leaf) = self.route(target) else {
            self.effects.dropped.push(Dropped::Request(target));
            return false;
        };
        self.go(leaf, self.depth(target) + 1, Cause::Interrupt);
        true
    }

    /// Returns whether the rule was taken.
    #[inline]
    fn try_rule(&mut self, rule: &'a Rule, visit: &mut Visit) -> bool {
        match rule.trigger {
            Trigger::Condition if rule.goal == Goal::Reconsider => self.reconsider(rule, visit.held),
            Trigger::Condition => self.try_condition(rule, visit),
            Trigger::Completion(needed) => self.try_completion(rule, needed, visit),
            Trigger::Event(id) => {
                let taken = self.try_event(rule, id, visit);
                self.payload = None;
                taken
            }
        }
    }

    /// A reactive state chooses again.
    #[inline]
    fn reconsider(&mut self, rule: &Rule, held: Option<StateId>) -> bool {
        let Some(&active) = self.shape.path(self.instance.leaf).get(self.depth(rule.owner) + 1) else { return false };
        if held.is_some_and(|held| held >= active) {
            return false;
        }
        self.vetoed = false;
        let plan = match self.choose_child(rule.owner, Some(active)) {
            Choice::Leaf(leaf) => Plan::Go { leaf, most_kept: usize::MAX },
            Choice::None if !self.vetoed => self.plan_completion(active, false, rule),
            _ => return false,
        };
        self.take(rule, plan)
    }

    #[inline(never)]
    fn try_condition(&mut self, rule: &Rule, visit: &mut Visit) -> bool {
        if !self.passes(rule.owner, rule.tests, Trace::TransitionConditionFailed) {
            self.cancel_delay(rule);
            return false;
        }
        if let Some(target) = self.already_there(rule) {
            if self.admits(target) {
                visit.held = visit.held.max(Some(target));
            }
            self.cancel_delay(rule);
            return false;
        }
        if !self.delay_is_over(rule) {
            return false;
        }
        let plan = self.plan(rule, visit.held);
        self.take(rule, plan)
    }

    #[inline(never)]
    fn try_completion(&mut self, rule: &Rule, needed: Option<bool>, visit: &mut Visit) -> bool {
        let applies = self.completion().is_some_and(|Completion { succeeded, .. }| {
            needed.is_none_or(|needed| needed == succeeded) && rule.owner >= self.reach(succeeded)
        });
        if !applies
            || visit.completion_is_delayed
            || !self.passes(rule.owner, rule.tests, Trace::TransitionConditionFailed)
        {
            self.cancel_delay(rule);
            return false;
        }
        if !self.delay_is_over(rule) {
            visit.completion_is_delayed = true;
            return false;
        }
        let plan = self.plan(rule, None);
        visit.completion_was_vetoed |= self.vetoed;
        self.take(rule, plan)
    }

    #[inline(never)]
    fn try_event(&mut self, rule: &Rule, id: u32, visit: &mut Visit) -> bool {
        if let Some(timer) = rule.timer
            && *self.word(timer) != 0
        {
            if !self.delay_is_over(rule) {
                return false;
            }
            self.payload = self.instance.store.delayed_payload(timer);
            let plan = self.plan(rule, visit.held);
            return self.take(rule, plan);
        }
        let Some((place, _)) = visit.event.filter(|event| event.1 == id) else { return false };
        self.payload.clone_from(&self.instance.store.events()[place].payload);
        if !self.passes(rule.owner, rule.tests, Trace::TransitionConditionFailed) {
            return false;
        }
        let plan = if rule.timer.is_some() { Plan::Stay } else { self.plan(rule, visit.held) };
        if matches!(plan, Plan::Impossible) {
            visit.event_was_vetoed |= self.vetoed;
            return false;
        }
        self.instance.store.take_event(place);
        (visit.event, visit.event_was_taken) = (None, true);
        if let Some(timer) = rule.timer {
            self.instance.store.delay_payload(timer, self.payload.take());
            self.delay_is_over(rule);
            return false;
        }
        self.take(rule, plan)
    }

    /// Starts the rule's delay if it is not counting yet.
    #[inline]
    fn delay_is_over(&mut self, rule: &Rule) -> bool {
        let Some(timer) = rule.timer else { return true };
        if *self.word(timer) == 0 {
            *self.word(timer) = self.clock.after(rule.delay);
        }
        let deadline = *self.word(timer);
        self.has_come(deadline)
    }

    #[inline]
    fn cancel_delay(&mut self, rule: &Rule) {
        if let Some(timer) = rule.timer {
            self.stop_timer(timer);
        }
    }

    pub(super) fn stop_timer(&mut self, timer: u32) {
        *self.word(timer) = 0;
        self.instance.store.delay_payload(timer, None);
    }

    /// The rule's target, if the rule must not restart it. A rule that points up the tree chooses again instead.
    fn already_there(&self, rule: &Rule) -> Option<StateId> {
        let Goal::State(target) = rule.goal else { return None };
        let restarts = rule.restart || matches!(rule.trigger, Trigger::Completion(_));
        let there =
            target > rule.owner || self.shape.state(target).select == Select::Itself && target == self.instance.leaf;
        (!restarts && there && self.is_active(target)).then_some(target)
    }

    /// What a rule would do now, without leaving the `held` state.
    fn plan(&mut self, rule: &Rule, held: Option<StateId>) -> Plan {
        (self.vetoed, self.rolled) = (false, false);
        let plan = match rule.goal {
            Goal::State(_) if self.already_there(rule).is_some() => Plan::Stay,
            Goal::State(target) => self.plan_route(rule, target),
            Goal::Next => self.plan_next(rule.owner),
            Goal::Complete(state, succeeded) => self.plan_completion(state, succeeded, rule),
            Goal::Reconsider => Plan::Impossible,
        };
        let leaves_held = held.is_some_and(|held| match plan {
            Plan::Go { leaf, .. } => !self.shape.contains(held, leaf),
            Plan::Complete(state, _) => state <= held,
            Plan::Stay | Plan::Impossible => false,
        });
        if !leaves_held {
            return plan;
        }
        self.roll_again();
        Plan::Impossible
    }

    fn plan_route(&mut self, rule: &Rule, target: StateId) -> Plan {
        let Some(leaf) = self.route(target) else { return Plan::Impossible };
        let most_kept = match rule.trigger {
            _ if rule.restart => self.depth(target),
            Trigger::Completion(_) => self.depth(target) + 1,
            _ if leaf != self.instance.leaf => usize::MAX,
            _ => {
                self.roll_again();
                return Plan::Stay;
            }
        };
        Plan::Go { leaf, most_kept }
    }

    /// The dice led nowhere. At the next tick they may, so the tree must not sleep through it.
    fn roll_again(&mut self) {
        if self.rolled {
            self.wake |= Wake::EVERY_TICK;
        }
    }

    fn plan_next(&mut self, state: StateId) -> Plan {
        let parent = self.shape.state(state).parent;
        match self.choose_after(state) {
            Some(leaf) => Plan::Go { leaf, most_kept: usize::MAX },
            None if !self.vetoed && self.shape.state(parent).select == Select::Sequence => {
                Plan::Complete(parent, Completion { succeeded: true, spent: false })
            }
            None => Plan::Impossible,
        }
    }

    /// Only a transition on completion can change the outcome of a state that has completed.
    fn plan_completion(&self, state: StateId, succeeded: bool, rule: &Rule) -> Plan {
        let on_completion = matches!(rule.trigger, Trigger::Completion(_));
        match self.completion() {
            Some(done) if state == self.instance.leaf && (!on_completion || done.succeeded == succeeded) => Plan::Stay,
            _ => Plan::Complete(state, Completion { succeeded, spent: true }),
        }
    }

    /// Carries out a rule's plan, and returns whether that was a step.
    #[inline]
    fn take(&mut self, rule: &Rule, plan: Plan) -> bool {
        let (cause, event) = match rule.trigger {
            Trigger::Condition => (Cause::Interrupt, None),
            Trigger::Completion(_) => (Cause::Completion, None),
            Trigger::Event(id) => (Cause::Interrupt, Some(self.shape.events[id as usize].as_str())),
        };
        let to = match plan {
            Plan::Go { leaf: to, .. } | Plan::Complete(to, _) => Some(to),
            Plan::Stay if event.is_some() => None,
            Plan::Stay | Plan::Impossible => return false,
        };
        self.cancel_delay(rule);
        if let Some(slot) = rule.store {
            self.store_payload(slot);
        }
        let Some(to) = to else { return false };
        self.context.trace(Trace::Transition { from: rule.owner, to, event });
        self.carry_out(plan, cause)
    }

    fn store_payload(&mut self, slot: u32) {
        let missing = Refusal::WrongKind { expected: self.shape.initial[slot as usize].kind(), found: None };
        match self.payload.clone().ok_or(missing).and_then(|payload| self.instance.store.set(slot, payload)) {
            Ok(changed) => self.effects.wrote |= changed,
            Err(refusal) => self.context.notice(Notice::Refused(refusal)),
        }
    }

    /// The highest state that the leaf's outcome passes up to.
    #[inline]
    fn reach(&self, succeeded: bool) -> StateId {
        self.shape.state(self.instance.leaf).reach[usize::from(succeeded)]
    }

    /// What a completion does when no transition takes it. Returns whether that was a step.
    fn conclude(&mut self, succeeded: bool) -> bool {
        let id = self.reach(succeeded);
        let state = self.shape.state(id);
        self.vetoed = false;
        if state.repeat {
            // A sequence with nothing to do would only complete again.
            let is_sequence = state.select == Select::Sequence;
            if let Some(leaf) = self.choose(id).filter(|&leaf| leaf != id || !is_sequence) {
                self.go(leaf, self.depth(id) + 1, Cause::Completion);
                return true;
            }
            if self.vetoed || id == StateId::ROOT {
                return false;
            }
        }
        if id == StateId::ROOT {
            self.finish(if succeeded { Progress::Succeeded } else { Progress::Failed }, Cause::Completion);
            return true;
        }
        let plan = match self.shape.state(state.parent).select {
            Select::Sequence if succeeded => self.plan_next(id),
            _ => Plan::Complete(state.parent, Completion { succeeded, spent: false }),
        };
        self.carry_out(plan, Cause::Completion)
    }

    #[inline]
    fn carry_out(&mut self, plan: Plan, cause: Cause) -> bool {
        match plan {
            Plan::Go { leaf, most_kept } => self.go(leaf, most_kept, cause),
            Plan::Complete(state, completion) => self.complete(state, completion, cause),
            Plan::Stay | Plan::Impossible => return false,
        }
        true
    }
}
