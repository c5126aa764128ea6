//! The ids of instances, observers, dependents and the entities that an observer knows.

pub use pique_core::InterestId;
use pique_core::Name;
use serde::{Deserialize, Serialize};

/// The id of an observer. Ids are never reused.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct ObserverId(pub u64);

/// The id of a dependent. Ids are never reused.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct DependentId(pub u64);

/// The kinds of entity that an observer is told about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub enum EntityKind {
    /// An agent.
    Agent,
    /// An instance of an interest.
    Interest,
    /// A dependent.
    Dependent,
    /// A door of the level.
    Door,
    /// A light of the level.
    Light,
}

/// One observer's id for an entity. It stays the same for as long as the entity exists.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct EntityId {
    /// The kind of entity.
    pub kind: EntityKind,
    /// A side numbers each kind of entity from 1, in the order in which it learns of them. A spectator gets the world's
    /// own ids. In a replica's events, this is the number in an `InterestId`, or the bits of an `AgentId`.
    pub number: u64,
}

/// An entity, as an event names it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct EntityRef {
    /// The observer's id for the entity.
    pub id: EntityId,
    /// The entity's [name](crate::Entity::name).
    pub name: Name,
}
