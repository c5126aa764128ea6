//! A chain's memory of who already knows.

use std::collections::BTreeMap;

use pique_core::AgentId;

/// The history that a root shares with the children that inherit it.
#[derive(Clone, Debug, Default)]
pub struct Family {
    /// The number of the one member that each agent took part in, or `None` if it took part in several.
    pub took_part: BTreeMap<AgentId, Option<u64>>,
    /// How many instances and waiting actions refer to it. It is freed with the last.
    pub holders: u32,
}

impl Family {
    /// Notes that an agent takes part in the member with this number.
    pub fn record(&mut self, agent: AgentId, member: u64) {
        let only = self.took_part.entry(agent).or_insert(Some(member));
        *only = only.filter(|&earlier| earlier == member);
    }

    /// Whether a member is old news to an agent, who has taken part in another.
    pub fn hides(&self, agent: AgentId, member: u64) -> bool {
        self.took_part.get(&agent).is_some_and(|&only| only != Some(member))
    }
}
