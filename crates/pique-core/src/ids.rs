//! The indices that names become when a pack loads, and the handle of an agent.

use serde::{Deserialize, Serialize};

macro_rules! index_types {
    ($($(#[$doc:meta])* $name:ident,)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        pub struct $name(pub u32);

        impl $name {
            /// The place in its table.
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
    /// A tag.
    TagId,
    /// An alert level. A higher one is more alert.
    AlertId,
    /// An archetype.
    ArchetypeId,
    /// A faction.
    FactionId,
    /// An interest's definition.
    DefinitionId,
    /// A fact, among those of agents, of the world or of interests.
    FactId,
    /// A named list of actions.
    NamedActionId,
}

/// The handle of an agent. It goes stale when the agent despawns, and never comes to mean another.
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

    /// A small number that no other living agent has, for indexing a game's own arrays. It is reused after a despawn.
    pub fn index(self) -> usize {
        self.slot as usize
    }

    /// The handle as one number, for storing in an engine.
    pub fn to_bits(self) -> u64 {
        u64::from(self.generation) << 32 | u64::from(self.slot)
    }

    /// The handle that [`AgentId::to_bits`] gave.
    pub fn from_bits(bits: u64) -> Self {
        Self { slot: bits as u32, generation: (bits >> 32) as u32 }
    }
}
