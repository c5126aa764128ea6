//! Selection: finding the leaf that a transition would lead to. Nothing here changes the instance.

use pique_core::Random;
use smallvec::SmallVec;

use super::Runner;
use crate::{Context, Select, StateId, Trace};

/// Which of a state's children is chosen.
pub(super) enum Choice {
    /// A different child is chosen, and this is the leaf at or below it.
    Leaf(StateId),
    /// The child that is active already is chosen.
    Stay,
    None,
}

impl Choice {
    fn leaf(self) -> Option<StateId> {
        if let Self::Leaf(leaf) = self { Some(leaf) } else { None }
    }
}

impl<C: Context> Runner<'_, C> {
    /// Whether a state's enter conditions hold.
    #[inline(always)]
    pub(super) fn may_enter(&mut self, state: StateId) -> bool {
        self.passes(state, self.shape.state(state).conditions, Trace::EnterConditionFailed)
    }

    /// Selects a leaf at or below a state, if the state's enter conditions hold.
    #[inline(always)]
    pub(super) fn choose(&mut self, state: StateId) -> Option<StateId> {
        if self.may_enter(state) { self.descend(state) } else { None }
    }

    /// Selects a leaf at or below a transition's target. Each of the target's ancestors must be active or pass its
    /// enter conditions.
    pub(super) fn route(&mut self, target: StateId) -> Option<StateId> {
        let above = &self.shape.path(target)[..self.depth(target)];
        if above.iter().all(|&state| self.is_active(state) || self.may_enter(state)) {
            self.choose(target)
        } else {
            None
        }
    }

    /// Selects a leaf in the first later sibling that can be selected.
    pub(super) fn choose_after(&mut self, state: StateId) -> Option<StateId> {
        self.shape.later_siblings(state).find_map(|sibling| self.choose(sibling))
    }

    /// Selects a leaf at or below a state, without testing the state's own enter conditions.
    pub(super) fn descend(&mut self, id: StateId) -> Option<StateId> {
        let state = self.shape.state(id);
        if let Some(leaf) = state.resume.and_then(|word| self.resume_leaf(id, word)) {
            return Some(leaf);
        }
        match state.select {
            Select::Itself => self.check_veto(id),
            Select::Sequence => {
                let vetoed_before = std::mem::take(&mut self.vetoed);
                let leaf = self.choose_child(id, None).leaf();
                // A sequence with no child to select is its own leaf, and succeeds. That does not apply if a child was
                // vetoed, since the child may be allowed later.
                let leaf = if leaf.is_none() && !self.vetoed { self.check_veto(id) } else { leaf };
                self.vetoed |= vetoed_before;
                leaf
            }
            _ => self.choose_child(id, None).leaf(),
        }
    }

    #[inline]
    fn check_veto(&mut self, leaf: StateId) -> Option<StateId> {
        if self.forcing {
            return Some(leaf);
        }
        let (allowed, wake) = self.context.allows(leaf);
        self.wake |= wake;
        if !allowed {
            self.vetoed = true;
            self.context.trace(Trace::Vetoed(leaf));
        }
        allowed.then_some(leaf)
    }

    /// Returns the leaf at which a state was interrupted, if that leaf can still be selected.
    #[inline(never)]
    fn resume_leaf(&mut self, state: StateId, word: u32) -> Option<StateId> {
        self.has_read_resume_leaf = true;
        let leaf = StateId(self.word(word).checked_sub(1)?.try_into().ok()?);
        let usable =
            leaf != state && self.shape.contains(state, leaf) && self.shape.state(leaf).select == Select::Itself;
        let below = usable.then(|| &self.shape.path(leaf)[self.depth(state) + 1..])?;
        if below.iter().all(|&state| self.may_enter(state)) { self.check_veto(leaf) } else { None }
    }

    /// Chooses among a state's children. A reactive state passes its `active` child, which stays if no other child
    /// beats it.
    #[inline(always)]
    pub(super) fn choose_child(&mut self, parent: StateId, active: Option<StateId>) -> Choice {
        match (self.shape.state(parent).select, active) {
            (Select::InOrder, _) | (Select::Sequence, None) => {
                for child in self.shape.children(parent) {
                    if let Some(choice) = self.try_child(child, active) {
                        return choice;
                    }
                }
                Choice::None
            }
            (Select::HighestUtility, _) => self.choose_by_score(parent, active),
            // Rolling again at every poll would keep changing the child, so the active child stays while its conditions
            // hold.
            (_, Some(active)) if self.may_enter(active) => Choice::Stay,
            (Select::Random | Select::RandomByUtility, _) => self.choose_by_score(parent, active),
            (Select::Sequence | Select::Itself, _) => Choice::None,
        }
    }

    #[inline(always)]
    fn try_child(&mut self, child: StateId, active: Option<StateId>) -> Option<Choice> {
        if active == Some(child) {
            self.may_enter(child).then_some(Choice::Stay)
        } else {
            self.choose(child).map(Choice::Leaf)
        }
    }

    /// Picks children by score, without replacement, until one can be selected. Whether any child is chosen therefore
    /// never depends on the random numbers.
    #[inline(never)]
    fn choose_by_score(&mut self, parent: StateId, active: Option<StateId>) -> Choice {
        let select = self.shape.state(parent).select;
        let mut scores: SmallVec<[(StateId, f64); 16]> =
            self.shape.children(parent).map(|child| (child, self.utility(child))).collect();
        let mut random = None;
        loop {
            let drawn = if select == Select::HighestUtility {
                let rank = |index: usize| (scores[index].1, active == Some(scores[index].0));
                let candidates = (0..scores.len()).filter(|&index| scores[index].1 > 0.0);
                candidates.reduce(|best, next| if rank(next) > rank(best) { next } else { best })
            } else {
                // The scores are scaled, so that their sum cannot overflow.
                let highest = scores.iter().fold(f64::MIN_POSITIVE, |highest, entry| entry.1.max(highest));
                let weights =
                    scores.iter().map(|entry| if entry.1 > 0.0 { (entry.1 / highest).max(1e-300) } else { 0.0 });
                random.get_or_insert_with(|| self.random_stream(parent)).weighted(weights)
            };
            let Some(index) = drawn else { return Choice::None };
            if let Some(choice) = self.try_child(scores[index].0, active) {
                self.rolled |= random.is_some();
                return choice;
            }
            scores[index].1 = 0.0;
        }
    }

    /// Returns the random stream for one choice. It is keyed by the tick, the step and the state, and is never stored,
    /// so a poll that leads nowhere does not change any later roll.
    fn random_stream(&self, state: StateId) -> Random {
        Random::new(self.context.seed()).keyed(self.clock.now()).keyed(u64::from(self.steps) << 16 | u64::from(state.0))
    }

    fn utility(&mut self, id: StateId) -> f64 {
        let state = self.shape.state(id);
        let mut utility = state.weight;
        for consideration in state.utility.of(&self.shape.considerations) {
            let source = &self.conditions[consideration.score as usize];
            let (score, wake) = self.ask(id, |context, view| context.score(source, view));
            self.wake |= wake;
            utility = (utility * consideration.factor(score)).min(f64::MAX);
        }
        self.context.trace(Trace::Scored(id, utility));
        utility
    }
}
