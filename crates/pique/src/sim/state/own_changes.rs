//! The record of what an activation's own actions have changed, which must not eject its participants.
//!
//! A chair that requires the tag `Tired`, and whose hook removes that tag, must not throw out the agent who sits on it.
//! So a participant stays if it would be eligible had these changes not been made.

use pique_core::{AgentId, DefinitionId, FactId, TagId};

/// Something that an eligibility test can read, and that an action can change.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Changed {
    Tag(TagId),
    Alert,
    KnockedOut,
    AgentFact(FactId),
    WorldFact(FactId),
    SourceFact(FactId),
    /// An opinion of this other agent.
    Opinion(AgentId, FactId),
    /// Whether this other agent is treated as an enemy.
    Hostility(AgentId),
    /// Whether the agent carries an instance of this interest.
    Carrying(DefinitionId),
    /// The code of the agent that the activation's instance is attached to.
    Carrier,
}

/// One change. Once something else writes the same thing, its value is no longer `after`, and this stops applying.
#[derive(Clone, Copy, Debug)]
pub(crate) struct OwnChange {
    pub what: Changed,
    pub before: f64,
    pub after: f64,
}

impl OwnChange {
    fn accounts_for(&self, now: f64) -> bool {
        // A raised alert decays, and the level that it passes through is still the activation's own doing.
        now == self.after || (self.what == Changed::Alert && (self.before..self.after).contains(&now))
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct OwnChanges(pub Vec<OwnChange>);

impl OwnChanges {
    /// The value that something would have without these changes.
    pub fn value_without(&self, what: Changed, now: f64) -> f64 {
        self.0.iter().find(|change| change.what == what && change.accounts_for(now)).map_or(now, |change| change.before)
    }

    /// Records a write. One that is not the activation's own replaces any record of the same thing.
    pub fn record(&mut self, change: OwnChange, is_own: bool) {
        let before = self.value_without(change.what, change.before);
        self.0.retain(|earlier| earlier.what != change.what);
        if is_own {
            self.0.push(OwnChange { before, ..change });
        }
    }
}
