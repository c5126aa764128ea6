//! Everything that a pack's expressions and actions may name.

use crate::action::OverriddenFact;
use crate::{Facts, Kind, Name, Names};

/// The parameter types and the result type of a game's function.
#[derive(Clone, Debug)]
pub struct Signature {
    /// The function's name in expressions.
    pub name: Name,
    /// The type of each argument.
    pub parameters: Vec<Kind>,
    /// The type of the result.
    pub result: Kind,
}

/// The names that a pack declares.
#[derive(Clone, Debug, Default)]
pub struct Vocabulary {
    /// The tags, indexed by `TagId`.
    pub tags: Names,
    /// The alert levels, indexed by `AlertId`, from calmest to most alert.
    pub alerts: Names,
    /// The archetypes, indexed by `ArchetypeId`.
    pub archetypes: Names,
    /// The factions, indexed by `FactionId`.
    pub factions: Names,
    /// The interests, indexed by `DefinitionId`.
    pub interests: Names,
    /// The names of all interests' roles.
    pub roles: Names,
    /// The named lists of actions, indexed by `NamedActionId`.
    pub actions: Names,
    /// The facts that every agent has.
    pub agent_facts: Facts,
    /// The facts that every agent keeps about each other agent.
    pub opinions: Facts,
    /// The world's facts.
    pub world_facts: Facts,
    /// The facts of each interest's instances, indexed by `DefinitionId`.
    pub interest_facts: Vec<Facts>,
    /// The functions that the game registered.
    pub functions: Vec<Signature>,
}

impl Vocabulary {
    /// Looks up a fact that a situation overrides. An agent's fact is tried first, and then a fact of the world.
    pub fn passed_fact(&self, name: &str) -> Option<(OverriddenFact, Kind)> {
        let of_agent = || self.agent_facts.find(name.strip_prefix("self.").unwrap_or(name));
        let of_world = || self.world_facts.find(name.strip_prefix("world.").unwrap_or(name));
        (of_agent().map(|(id, fact)| (OverriddenFact::Agent(id), fact.start.kind())))
            .or_else(|| of_world().map(|(id, fact)| (OverriddenFact::World(id), fact.start.kind())))
    }

    /// Returns the names of the facts that a situation can override.
    pub fn passable_facts(&self) -> impl Iterator<Item = &str> {
        self.agent_facts.names().iter().chain(self.world_facts.names().iter())
    }
}
