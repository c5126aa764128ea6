//! Resolves the names of a scenario's agents to the ids that they will have in a new world.

use std::collections::BTreeMap;

use pique_core::source::Text;
use pique_core::{AgentId, Names, Problems};

use super::Crowd;
use super::schema::AgentSource;

/// Maps each name to its position in the list. A name that is repeated gets its last position.
pub(super) fn number_names<'a>(names: &mut dyn Iterator<Item = &'a str>) -> BTreeMap<&'a str, u32> {
    let mut numbers = BTreeMap::new();
    numbers.extend(names.zip(0..));
    numbers
}

/// The names of a scenario's agents, and the slots that they will have.
pub(super) struct Roster<'a> {
    listed: BTreeMap<&'a str, u32>,
    /// Each crowd, with its archetype's name and its first slot.
    crowds: Vec<(&'a str, &'a Crowd, u32)>,
}

impl<'a> Roster<'a> {
    /// Gives the first slots to the listed agents, and the following slots to the crowds.
    pub fn new(agents: &'a [AgentSource], crowds: &'a [Crowd], archetypes: &'a Names) -> Self {
        let mut next_slot = agents.len() as u32;
        let crowds = crowds.iter().map(|crowd| {
            next_slot += crowd.count;
            (archetypes[crowd.archetype.index()].as_str(), crowd, next_slot - crowd.count)
        });
        Self { listed: number_names(&mut agents.iter().map(|agent| agent.name.as_str())), crowds: crowds.collect() }
    }

    /// Returns the slot of a crowd's member, whose name is like `Guard#3`.
    pub fn crowd_member(&self, name: &str) -> Option<u32> {
        let (archetype, number) = name.rsplit_once('#')?;
        let index = number.parse::<u32>().ok().filter(|index| index.to_string() == number)?;
        let holds = |(own, crowd, _): &&(&str, &Crowd, u32)| {
            *own == archetype && (crowd.first..crowd.first + crowd.count).contains(&index)
        };
        self.crowds.iter().find(holds).map(|(_, crowd, slot)| slot + index - crowd.first)
    }

    pub fn contains(&self, name: &str) -> bool {
        self.listed.contains_key(name) || self.crowd_member(name).is_some()
    }

    pub fn find(&self, name: &Text, problems: &mut Problems) -> Option<AgentId> {
        self.find_among(name, "agent", [], problems)
    }

    /// Finds an agent by name, or reports the name as an unknown `kind`. `others` are the names other than agents' that
    /// would be valid here, which are used for the suggestion.
    pub fn find_among<'b>(
        &self,
        name: &Text,
        kind: &str,
        others: impl IntoIterator<Item = &'b str>,
        problems: &mut Problems,
    ) -> Option<AgentId> {
        let slot = self.listed.get(name.as_str()).copied().or_else(|| self.crowd_member(name));
        if slot.is_none() {
            let examples: Vec<String> =
                self.crowds.iter().map(|(archetype, crowd, _)| format!("{archetype}#{}", crowd.first)).collect();
            let agents = self.listed.keys().copied().chain(examples.iter().map(String::as_str));
            problems.unknown(kind, name, agents.chain(others.into_iter().map(|other| -> &str { other })));
        }
        slot.map(|slot| AgentId::new(slot, 0))
    }

    /// Returns the members of every crowd of an archetype.
    pub fn members(&self, archetype: &Text, problems: &mut Problems) -> Vec<AgentId> {
        if !self.crowds.iter().any(|crowd| crowd.0 == archetype.as_str()) {
            problems.unknown("crowd", archetype, self.crowds.iter().map(|crowd| crowd.0));
        }
        let crowds = self.crowds.iter().filter(|crowd| crowd.0 == archetype.as_str());
        crowds.flat_map(|&(_, crowd, first)| first..first + crowd.count).map(|slot| AgentId::new(slot, 0)).collect()
    }
}
