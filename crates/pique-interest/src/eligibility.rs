//! Who may notice an interest, or hold a role.

use pique_core::expression::Expression;
use pique_core::{AlertId, FactionId, TagSet};

/// The tests that an agent must pass.
#[derive(Clone, Debug, Default)]
pub struct Eligibility {
    /// The agent must have all of these tags.
    pub requires: TagSet,
    /// The agent must have none of these tags.
    pub forbids: TagSet,
    /// The agent must belong to one of these factions, unless the list is empty.
    pub factions: Vec<FactionId>,
    /// The agent must be at least this alert.
    pub min_alert: AlertId,
    /// The agent must be at most this alert.
    pub max_alert: Option<AlertId>,
    /// This condition must hold, with the agent as self.
    pub when: Option<Expression>,
}

impl Eligibility {
    /// Returns why no agent could pass both these tests and the `other` ones, if the tests alone show that.
    pub fn conflict_with(&self, other: &Self) -> Option<&'static str> {
        let both = [self, other];
        let lowest = self.min_alert.max(other.min_alert);
        let lists_factions = both.iter().all(|tests| !tests.factions.is_empty());
        if both.iter().any(|left| both.iter().any(|right| left.requires.intersects(&right.forbids))) {
            Some("it both requires and forbids one tag")
        } else if both.iter().any(|tests| tests.max_alert.is_some_and(|most| most < lowest)) {
            Some("`min_alert` is above `max_alert`")
        } else if lists_factions && !self.factions.iter().any(|faction| other.factions.contains(faction)) {
            Some("it shares no faction with its interest")
        } else {
            None
        }
    }
}
