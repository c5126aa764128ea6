//! Decides one step. A task's request is tried first, then the transitions in priority order, and then the default
//! handling of a completion.

use super::Runner;
use super::decision_cache::{DecisionInput, look_up};
use super::select::Choice;
use super::states::{Cause, Move};
use crate::context::Dropped;
use crate::instance::Completion;
use crate::tree::{Goal, Rule, Trigger};
use crate::{Context, Notice, Progress, Refusal, Select, StateId, Trace, Wake};

/// What a rule would do.
enum Plan {
    Go {
        leaf: StateId,
        max_kept: usize,
    },
    Complete(StateId, Completion),
    /// The rule does nothing, since the tree is already where the rule would put it.
    Stay,
    Impossible,
}

/// The state of one pass over the ranked rules.
#[derive(Default)]
struct RulePass {
    /// The queue index and the id of the event that is being handled.
    event: Option<(usize, u32)>,
    /// The deepest state that a higher-ranked rule is keeping active.
    held: Option<StateId>,
    event_was_taken: bool,
    event_was_vetoed: bool,
    completion_is_delayed: bool,
    completion_was_vetoed: bool,
}

impl<'a, C: Context> Runner<'a, C> {
    /// Takes one step, and returns whether there was one to take.
    #[inline(always)]
    pub(super) fn step(&mut self) -> bool {
        let has_no_input = self.effects.request.is_none() && self.instance.store.events().is_empty();
        let (leaf, completion) = (self.instance.leaf, self.completion());
        let from = DecisionInput { leaf, completion, clock: self.clock, values: self.instance.store.values() };
        let cached =
            has_no_input.then(|| look_up(self.shape, self.shape.state(leaf), self.conditions, self.context, from));
        let Some((decision, wake)) = cached.flatten() else { return self.step_by_rules() };
        self.wake = wake;
        decision.trace(self.conditions, self.context);
        decision.next.map(|next| self.apply_move(next)).is_some()
    }

    #[inline(never)]
    pub(super) fn step_by_rules(&mut self) -> bool {
        let Some(next) = self.decide() else { return false };
        self.apply_move(next);
        self.payload = None;
        true
    }

    /// Returns the next step, if there is one. If an event causes the step, the event's payload is left in
    /// `self.payload`.
    pub(super) fn decide(&mut self) -> Option<Move> {
        self.wake = Wake::NEVER;
        if let Some(next) = self.effects.request.take().and_then(|target| self.try_request(target)) {
            return Some(next);
        }
        let mut index = 0;
        loop {
            let event = self.instance.store.events().get(index).map(|event| (index, event.id));
            let mut pass = RulePass { event, ..RulePass::default() };
            for &rule in self.shape.state(self.instance.leaf).ranked.of(&self.shape.ranked) {
                if let Some(next) = self.try_rule(&self.shape.rules[rule as usize], &mut pass) {
                    return Some(next);
                }
            }
            if event.is_none() {
                let waits = pass.completion_is_delayed || pass.completion_was_vetoed;
                return self
                    .completion()
                    .filter(|_| !waits)
                    .and_then(|completion| self.default_completion(completion.succeeded()));
            }
            if pass.event_was_taken {
                continue;
            }
            if pass.event_was_vetoed {
                index += 1;
            } else {
                self.drop_event(index);
            }
        }
    }

    fn try_request(&mut self, target: StateId) -> Option<Move> {
        if self.is_active(target) && self.completion().is_none() {
            return None;
        }
        let Some(leaf) = self.route(target) else {
            self.effects.dropped.push(Dropped::Request(target));
            return None;
        };
        Some(self.move_to(leaf, self.depth(target) + 1, Cause::Interrupt))
    }

    /// Returns the step that the rule leads to, if the rule is taken.
    #[inline]
    fn try_rule(&mut self, rule: &'a Rule, pass: &mut RulePass) -> Option<Move> {
        match rule.trigger {
            Trigger::Condition if rule.goal == Goal::Reconsider => self.reconsider(rule, pass.held),
            Trigger::Condition => self.try_condition(rule, pass),
            Trigger::Completion(needed) => self.try_completion(rule, needed, pass),
            Trigger::Event(id) => {
                let next = self.try_event(rule, id, pass);
                self.payload.take_if(|_| next.is_none());
                next
            }
        }
    }

    /// Lets a reactive state choose its child again.
    #[inline]
    fn reconsider(&mut self, rule: &Rule, held: Option<StateId>) -> Option<Move> {
        let active = *self.shape.path(self.instance.leaf).get(self.depth(rule.owner) + 1)?;
        if held.is_some_and(|held| held >= active) {
            return None;
        }
        self.vetoed = false;
        let plan = match self.choose_child(rule.owner, Some(active)) {
            Choice::Leaf(leaf) => Plan::Go { leaf, max_kept: usize::MAX },
            Choice::None if !self.vetoed => self.plan_completion(active, false, rule),
            _ => return None,
        };
        self.take(rule, plan)
    }

    fn try_condition(&mut self, rule: &Rule, pass: &mut RulePass) -> Option<Move> {
        if !self.passes(rule.owner, rule.conditions, Trace::TransitionConditionFailed) {
            self.cancel_delay(rule);
            return None;
        }
        if let Some(target) = self.already_there(rule) {
            if self.may_enter(target) {
                pass.held = pass.held.max(Some(target));
            }
            self.cancel_delay(rule);
            return None;
        }
        if !self.delay_is_over(rule) {
            return None;
        }
        let plan = self.plan(rule, pass.held);
        self.take(rule, plan)
    }

    fn try_completion(&mut self, rule: &Rule, needed: Option<bool>, pass: &mut RulePass) -> Option<Move> {
        let applies = self.completion().map(Completion::succeeded).is_some_and(|succeeded| {
            needed.is_none_or(|needed| needed == succeeded) && rule.owner >= self.propagates_to(succeeded)
        });
        if !applies
            || pass.completion_is_delayed
            || !self.passes(rule.owner, rule.conditions, Trace::TransitionConditionFailed)
        {
            self.cancel_delay(rule);
            return None;
        }
        if !self.delay_is_over(rule) {
            pass.completion_is_delayed = true;
            return None;
        }
        let plan = self.plan(rule, None);
        pass.completion_was_vetoed |= self.vetoed;
        self.take(rule, plan)
    }

    fn try_event(&mut self, rule: &Rule, id: u32, pass: &mut RulePass) -> Option<Move> {
        if let Some(timer) = rule.timer
            && *self.word(timer) != 0
        {
            if !self.delay_is_over(rule) {
                return None;
            }
            self.payload = self.instance.store.delayed_payload(timer);
            let plan = self.plan(rule, pass.held);
            return self.take(rule, plan);
        }
        let (index, _) = pass.event.filter(|event| event.1 == id)?;
        self.payload.clone_from(&self.instance.store.events()[index].payload);
        if !self.passes(rule.owner, rule.conditions, Trace::TransitionConditionFailed) {
            return None;
        }
        let plan = if rule.timer.is_some() { Plan::Stay } else { self.plan(rule, pass.held) };
        if matches!(plan, Plan::Impossible) {
            pass.event_was_vetoed |= self.vetoed;
            return None;
        }
        self.instance.store.take_event(index);
        (pass.event, pass.event_was_taken) = (None, true);
        if let Some(timer) = rule.timer {
            self.instance.store.delay_payload(timer, self.payload.take());
            self.delay_is_over(rule);
            return None;
        }
        self.take(rule, plan)
    }

    /// Whether the rule's delay has run out. This starts the delay if it is not running yet.
    #[inline]
    fn delay_is_over(&mut self, rule: &Rule) -> bool {
        let Some(timer) = rule.timer else { return true };
        if *self.word(timer) == 0 {
            *self.word(timer) = self.clock.after(rule.delay);
        }
        let deadline = *self.word(timer);
        self.is_deadline_reached(deadline)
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

    /// Returns the rule's target if it is active and the rule must not restart it. A rule that points to an ancestor
    /// makes that ancestor choose again instead.
    fn already_there(&self, rule: &Rule) -> Option<StateId> {
        let Goal::State(target) = rule.goal else { return None };
        let restarts = rule.restart || matches!(rule.trigger, Trigger::Completion(_));
        let there =
            target > rule.owner || self.shape.state(target).select == Select::Itself && target == self.instance.leaf;
        (!restarts && there && self.is_active(target)).then_some(target)
    }

    /// Returns what a rule would do now. A plan that would leave the `held` state is impossible.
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
        self.wake_to_roll_again();
        Plan::Impossible
    }

    fn plan_route(&mut self, rule: &Rule, target: StateId) -> Plan {
        let Some(leaf) = self.route(target) else { return Plan::Impossible };
        let max_kept = match rule.trigger {
            _ if rule.restart => self.depth(target),
            Trigger::Completion(_) => self.depth(target) + 1,
            _ if leaf != self.instance.leaf => usize::MAX,
            _ => {
                self.wake_to_roll_again();
                return Plan::Stay;
            }
        };
        Plan::Go { leaf, max_kept }
    }

    /// Wakes the tree at the next tick if a random choice led nowhere, because the next tick's roll may lead somewhere.
    fn wake_to_roll_again(&mut self) {
        if self.rolled {
            self.wake |= Wake::EVERY_TICK;
        }
    }

    fn plan_next(&mut self, state: StateId) -> Plan {
        let parent = self.shape.state(state).parent;
        match self.choose_after(state) {
            Some(leaf) => Plan::Go { leaf, max_kept: usize::MAX },
            None if !self.vetoed && self.shape.state(parent).select == Select::Sequence => {
                Plan::Complete(parent, Completion::Succeeded)
            }
            None => Plan::Impossible,
        }
    }

    /// Plans the completion of a state. Only a transition on completion can change the outcome of a state that has
    /// completed already.
    fn plan_completion(&self, state: StateId, succeeded: bool, rule: &Rule) -> Plan {
        let on_completion = matches!(rule.trigger, Trigger::Completion(_));
        match self.completion() {
            Some(done) if state == self.instance.leaf && (!on_completion || done.succeeded() == succeeded) => {
                Plan::Stay
            }
            _ => Plan::Complete(state, Completion::ended(succeeded)),
        }
    }

    /// Commits to a rule's plan, and returns the step if the plan is one.
    #[inline]
    fn take(&mut self, rule: &Rule, plan: Plan) -> Option<Move> {
        let (cause, event) = match rule.trigger {
            Trigger::Condition => (Cause::Interrupt, None),
            Trigger::Completion(_) => (Cause::Completion, None),
            Trigger::Event(id) => (Cause::Interrupt, Some(self.shape.events[id as usize].as_str())),
        };
        let to = match plan {
            Plan::Go { leaf: to, .. } | Plan::Complete(to, _) => Some(to),
            Plan::Stay if event.is_some() => None,
            Plan::Stay | Plan::Impossible => return None,
        };
        self.cancel_delay(rule);
        if let Some(slot) = rule.store {
            self.store_payload(slot);
        }
        self.context.trace(Trace::Transition { from: rule.owner, to: to?, event });
        self.move_for(plan, cause)
    }

    fn store_payload(&mut self, slot: u32) {
        let missing = Refusal::WrongKind { expected: self.shape.initial[slot as usize].kind(), found: None };
        match self.payload.clone().ok_or(missing).and_then(|payload| self.instance.store.set(slot, payload)) {
            Ok(changed) => self.effects.wrote |= changed,
            Err(refusal) => self.context.notice(Notice::Refused(refusal)),
        }
    }

    /// Returns the highest state that the leaf's outcome propagates to.
    #[inline]
    fn propagates_to(&self, succeeded: bool) -> StateId {
        self.shape.state(self.instance.leaf).propagates_to[usize::from(succeeded)]
    }

    /// Returns the default step for a completion that no transition takes.
    fn default_completion(&mut self, succeeded: bool) -> Option<Move> {
        let id = self.propagates_to(succeeded);
        let state = self.shape.state(id);
        self.vetoed = false;
        if state.repeat {
            // A sequence with no child to select is not repeated, because it would only complete again.
            let is_sequence = state.select == Select::Sequence;
            if let Some(leaf) = self.choose(id).filter(|&leaf| leaf != id || !is_sequence) {
                return Some(self.move_to(leaf, self.depth(id) + 1, Cause::Completion));
            }
            if self.vetoed || id == StateId::ROOT {
                return None;
            }
        }
        if id == StateId::ROOT {
            return Some(Move::Finish(if succeeded { Progress::Succeeded } else { Progress::Failed }));
        }
        let plan = match self.shape.state(state.parent).select {
            Select::Sequence if succeeded => self.plan_next(id),
            _ => Plan::Complete(state.parent, Completion::new(succeeded, false)),
        };
        self.move_for(plan, Cause::Completion)
    }

    fn move_for(&self, plan: Plan, cause: Cause) -> Option<Move> {
        match plan {
            Plan::Go { leaf, max_kept } => Some(self.move_to(leaf, max_kept, cause)),
            Plan::Complete(state, completion) => Some(Move::Complete(state, completion, cause)),
            Plan::Stay | Plan::Impossible => None,
        }
    }
}
