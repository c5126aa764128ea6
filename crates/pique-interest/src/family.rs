//! Families: the history that a chain of instances shares, so that an agent does not react twice to one incident.

use std::collections::BTreeMap;

use pique_core::AgentId;

/// The number of the only member that an agent took part in, or `None` if the agent took part in several.
type OnlyMember = Option<u64>;

/// The history that a root instance shares with the instances that it spawns. Each of those instances is a member.
///
/// A guard who investigated a smash ignores the glass that it left, because they are one family.
#[derive(Clone, Debug, Default)]
pub struct Family {
    /// The first agent to take part. Most families have no other, so this one is kept outside the map.
    pub first: Option<(AgentId, OnlyMember)>,
    /// Every other agent that has taken part.
    pub others: BTreeMap<AgentId, OnlyMember>,
    /// How many instances and delayed actions refer to the family. The family is freed when this reaches zero.
    pub ref_count: u32,
}

impl Family {
    /// Records that an agent takes part in the member with this number.
    pub fn record(&mut self, agent: AgentId, member: u64) {
        let only = match self.first.get_or_insert((agent, Some(member))) {
            (first, only) if *first == agent => only,
            _ => self.others.entry(agent).or_insert(Some(member)),
        };
        *only = only.filter(|&earlier| earlier == member);
    }

    /// Whether an agent ignores a member, because the agent has taken part in a different member.
    pub fn is_ignored_by(&self, agent: AgentId, member: u64) -> bool {
        self.history_of(agent).is_some_and(|only| only != Some(member))
    }

    /// Returns what an agent has taken part in, or `None` if it has not taken part in any member.
    pub fn history_of(&self, agent: AgentId) -> Option<OnlyMember> {
        self.first.filter(|first| first.0 == agent).map(|first| first.1).or_else(|| self.others.get(&agent).copied())
    }

    /// Returns every agent that has taken part.
    pub fn participants(&self) -> impl Iterator<Item = &AgentId> {
        self.first.iter().map(|(first, _)| first).chain(self.others.keys())
    }
}
