//! The ids of instances, observers, dependents and the entities that an observer knows.

use pique_core::Name;
use serde::{Deserialize, Serialize};

/// The number of an instance of an interest. Numbers start at 1, and are never reused.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct InterestId(pub u64);

/// The number of an observer. It is never reused.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct ObserverId(pub u64);

/// The number of a dependent. It is never reused.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct DependentId(pub u64);

/// The kinds of thing that an observer is told of.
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

/// What one observer calls a thing, for as long as the thing lasts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct EntityId {
    /// What it is.
    pub kind: EntityKind,
    /// A side counts each kind from 1, in the order in which it learns of them. A spectator has the world's own
    /// numbers. In a replica's events, this is the number of an `InterestId`, and the bits of an `AgentId`.
    pub number: u64,
}

/// An entity, as an event names it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct EntityRef {
    /// The observer's id for it.
    pub id: EntityId,
    /// Its [name](crate::Entity::name).
    pub name: Name,
}
