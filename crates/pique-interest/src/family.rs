//! A chain's memory of who already knows.

use std::collections::BTreeMap;

use pique_core::AgentId;

/// The number of the one member that an agent took part in, or `None` if it took part in several.
type Met = Option<u64>;

/// The history that a root shares with the children that inherit it.
#[derive(Clone, Debug, Default)]
pub struct Family {
    /// The first agent to take part, who in most families is the only one.
    pub first: Option<(AgentId, Met)>,
    /// The rest.
    pub others: BTreeMap<AgentId, Met>,
    /// How many instances and waiting actions refer to it. It is freed with the last.
    pub holders: u32,
}

impl Family {
    /// Notes that an agent takes part in the member with this number.
    pub fn record(&mut self, agent: AgentId, member: u64) {
        let only = match self.first.get_or_insert((agent, Some(member))) {
            (first, only) if *first == agent => only,
            _ => self.others.entry(agent).or_insert(Some(member)),
        };
        *only = only.filter(|&earlier| earlier == member);
    }

    /// Whether a member is old news to an agent, who has taken part in another.
    pub fn hides(&self, agent: AgentId, member: u64) -> bool {
        self.met_by(agent).is_some_and(|only| only != Some(member))
    }

    /// What an agent took part in, if it did.
    pub fn met_by(&self, agent: AgentId) -> Option<Met> {
        self.first.filter(|first| first.0 == agent).map(|first| first.1).or_else(|| self.others.get(&agent).copied())
    }

    /// Everyone who has taken part.
    pub fn took_part(&self) -> impl Iterator<Item = &AgentId> {
        self.first.iter().map(|(first, _)| first).chain(self.others.keys())
    }
}
