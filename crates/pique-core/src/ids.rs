//! The indices that names become when a pack loads, and the handle of an agent.

use serde::{Deserialize, Serialize};

macro_rules! index_types {
    ($($(#[$doc:meta])* $name:ident,)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        pub struct $name(pub u32);

        impl $name {
            /// Returns the id as an index into its table.
            pub fn index(self) -> usize {
                self.0 as usize
            }
        }

        impl From<u32> for $name {
            fn from(index: u32) -> Self {
                Self(index)
            }
        }
    )*};
}

index_types! {
    /// The id of a tag.
    TagId,
    /// The id of an alert level. A higher id is more alert.
    AlertId,
    /// The id of an archetype.
    ArchetypeId,
    /// The id of a faction.
    FactionId,
    /// The id of an interest's definition.
    DefinitionId,
    /// The id of a fact. Agents, the world and each interest number their facts separately.
    FactId,
    /// The id of a named list of actions.
    NamedActionId,
}

/// The id of an instance of an interest. Ids start at 1, and are never reused.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct InterestId(pub u64);

/// The handle of an agent. The handle goes stale when the agent despawns, and never refers to another agent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct AgentId {
    slot: u32,
    generation: u32,
}

impl AgentId {
    #[doc(hidden)]
    pub fn new(slot: u32, generation: u32) -> Self {
        Self { slot, generation }
    }

    #[doc(hidden)]
    pub fn slot(self) -> u32 {
        self.slot
    }

    #[doc(hidden)]
    pub fn generation(self) -> u32 {
        self.generation
    }

    /// Returns a small number that no other living agent has, for indexing a game's own arrays. The number is reused
    /// after a despawn.
    pub fn index(self) -> usize {
        self.slot as usize
    }

    /// Returns the handle as one number, for storing in an engine.
    pub fn to_bits(self) -> u64 {
        u64::from(self.generation) << 32 | u64::from(self.slot)
    }

    /// Rebuilds a handle from the result of [`AgentId::to_bits`].
    pub fn from_bits(bits: u64) -> Self {
        Self { slot: bits as u32, generation: (bits >> 32) as u32 }
    }
}
