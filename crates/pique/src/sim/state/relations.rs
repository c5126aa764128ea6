//! The store of what agents think of each other: opinions, and personal hostility.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;

use pique_core::{AgentId, FactId, Tick};

use super::store::store;

/// Who thinks something, and of whom.
pub(crate) type Pair = (AgentId, AgentId);

store! {
    pub(crate) struct Relations, saved as SavedRelations {
        saved {
            /// The codes of the opinions that differ from their starting values.
            opinions: BTreeMap<(Pair, FactId), f64>,
            /// The tick until which one agent treats another as an enemy.
            hostility: BTreeMap<Pair, Tick>,
        }
        derived {
            /// Each pair that has anything stored, the other way round. [`Relations::rebuild_index`] fills this in.
            by_subject: BTreeSet<Pair>,
        }
    }
}

fn pairs_of(id: AgentId) -> RangeInclusive<Pair> {
    (id, AgentId::new(0, 0))..=(id, AgentId::new(u32::MAX, u32::MAX))
}

fn facts_of(pairs: RangeInclusive<Pair>) -> RangeInclusive<(Pair, FactId)> {
    (*pairs.start(), FactId(0))..=(*pairs.end(), FactId(u32::MAX))
}

impl Relations {
    /// The code of an opinion, unless it has its starting value.
    pub fn opinion(&self, pair: Pair, fact: FactId) -> Option<f64> {
        self.opinions.get(&(pair, fact)).copied()
    }

    /// An agent's changed opinions, each with whom it is about.
    pub fn opinions_of(&self, id: AgentId) -> impl Iterator<Item = (AgentId, FactId, f64)> + '_ {
        self.opinions.range(facts_of(pairs_of(id))).map(|(&((_, other), fact), &code)| (other, fact, code))
    }

    pub fn opinion_codes(&self) -> impl ExactSizeIterator<Item = f64> + '_ {
        self.opinions.values().copied()
    }

    /// Sets an opinion, or with `None` puts it back to its starting value.
    pub fn set_opinion(&mut self, pair: Pair, fact: FactId, code: Option<f64>) {
        match code {
            Some(code) => self.opinions.insert((pair, fact), code),
            None => self.opinions.remove(&(pair, fact)),
        };
        self.update_index(pair);
    }

    #[inline]
    pub fn has_hostility(&self) -> bool {
        !self.hostility.is_empty()
    }

    #[inline]
    pub fn hostile_until(&self, pair: Pair) -> Option<Tick> {
        self.has_hostility().then(|| self.hostility.get(&pair).copied())?
    }

    /// Those whom an agent treats as enemies, each with the tick at which that ends.
    pub fn personal_enemies(&self, id: AgentId) -> impl Iterator<Item = (AgentId, Tick)> + '_ {
        self.hostility.range(pairs_of(id)).map(|(&(_, other), &until)| (other, until))
    }

    pub fn set_hostility(&mut self, pair: Pair, until: Option<Tick>) {
        match until {
            Some(until) => self.hostility.insert(pair, until),
            None => self.hostility.remove(&pair),
        };
        self.update_index(pair);
    }

    fn update_index(&mut self, pair: Pair) {
        if self.hostility.contains_key(&pair) || self.opinions.range(facts_of(pair..=pair)).next().is_some() {
            self.by_subject.insert((pair.1, pair.0));
        } else {
            self.by_subject.remove(&(pair.1, pair.0));
        }
    }

    pub fn rebuild_index(&mut self) {
        for &(holder, subject) in self.opinions.keys().map(|(pair, _)| pair).chain(self.hostility.keys()) {
            self.by_subject.insert((subject, holder));
        }
    }

    /// Drops all that an agent thinks, and all that is thought of it. `on_end` is given each hostility that ends.
    pub fn remove_agent(&mut self, id: AgentId, mut on_end: impl FnMut(Pair, Tick)) {
        let own = self
            .opinions_of(id)
            .map(|it| it.0)
            .chain(self.personal_enemies(id).map(|it| it.0))
            .map(|other| (id, other));
        let pairs: Vec<Pair> =
            own.chain(self.by_subject.range(pairs_of(id)).map(|&(_, holder)| (holder, id))).collect();
        for pair in pairs {
            self.opinions.extract_if(facts_of(pair..=pair), |_, _| true).for_each(drop);
            self.hostility.remove(&pair).into_iter().for_each(|until| on_end(pair, until));
            self.by_subject.remove(&(pair.1, pair.0));
        }
    }
}
