//! Everything that a pack's expressions and actions may name.

use crate::action::Passed;
use crate::{Facts, Kind, Name, Names};

/// The types that a game's function takes and gives.
#[derive(Clone, Debug)]
pub struct Signature {
    /// Its name in expressions.
    pub name: Name,
    /// The type of each argument.
    pub parameters: Vec<Kind>,
    /// The type of the result.
    pub result: Kind,
}

/// The names of a pack.
#[derive(Clone, Debug, Default)]
pub struct Vocabulary {
    /// By `TagId`.
    pub tags: Names,
    /// By `AlertId`, from calmest to most alert.
    pub alerts: Names,
    /// By `ArchetypeId`.
    pub archetypes: Names,
    /// By `FactionId`.
    pub factions: Names,
    /// By `DefinitionId`.
    pub interests: Names,
    /// The names of all interests' roles.
    pub roles: Names,
    /// By `NamedActionId`.
    pub actions: Names,
    /// The facts that every agent has.
    pub agent_facts: Facts,
    /// The world's facts.
    pub world_facts: Facts,
    /// The facts of each interest's instances, by `DefinitionId`.
    pub interest_facts: Vec<Facts>,
    /// The functions that the game registered.
    pub functions: Vec<Signature>,
}

impl Vocabulary {
    /// The fact that a name means when it is passed with a situation: the agent's, or else the world's.
    pub fn passed_fact(&self, name: &str) -> Option<(Passed, Kind)> {
        let of_agent = || self.agent_facts.find(name.strip_prefix("self.").unwrap_or(name));
        let of_world = || self.world_facts.find(name.strip_prefix("world.").unwrap_or(name));
        (of_agent().map(|(id, fact)| (Passed::Agent(id), fact.start.kind())))
            .or_else(|| of_world().map(|(id, fact)| (Passed::World(id), fact.start.kind())))
    }

    /// The names that [`Vocabulary::passed_fact`] knows.
    pub fn passable_facts(&self) -> impl Iterator<Item = &str> {
        self.agent_facts.names().iter().chain(self.world_facts.names().iter())
    }
}
