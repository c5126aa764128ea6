//! What an action runs with, and what it stems from.

use glam::Vec3;
use pique_core::AgentId;
use pique_level::DoorId;

use super::{ActivationHandle, FamilyHandle, InstanceHandle};

/// What an action runs with: the meaning of `self`, `target`, `source` and `here`, and where the action came from.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Context {
    pub agent: Option<AgentId>,
    pub target: Option<AgentId>,
    pub position: Vec3,
    pub source: Option<InstanceHandle>,
    /// The agent who counts as having caused whatever the action spawns.
    pub cause: Option<AgentId>,
    /// The family that a spawned child inherits.
    pub family: Option<FamilyHandle>,
    pub parent: Parent,
    pub credit: Credit,
    /// In a role's hook, the agent and the serial of its role assignment.
    pub assignment: Option<(AgentId, u64)>,
    pub lineage: Lineage,
}

impl Context {
    /// A context with nobody in it.
    pub fn at(position: Vec3) -> Self {
        let (agent, target, source, cause, family, credit, assignment, lineage) = Default::default();
        Self { agent, target, position, source, cause, family, parent: Parent::None, credit, assignment, lineage }
    }
}

/// What a child that is spawned as `bound` is removed with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Parent {
    None,
    Instance(InstanceHandle),
    Activation(ActivationHandle),
    /// A door, with whether it is open. The child lasts for as long as that stays so.
    Door(DoorId, bool),
}

/// The activations that a change counts as the doing of. An activation's own changes never eject its participants,
/// and an activation that removes its own instance plays on to its end.
///
/// A queued action carries its credit in its [`Context`]. While it runs, every change reads the credit from one place,
/// [`Pending::credit`](super::Pending::credit).
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Credit {
    /// The activation whose hook the action is.
    pub activation: Option<ActivationHandle>,
    /// The activation whose action set that hook off. What follows from an action is its activation's doing too.
    pub origin: Option<ActivationHandle>,
}

impl Credit {
    pub const NOBODY: Self = Self::to(None);

    pub const fn to(activation: Option<ActivationHandle>) -> Self {
        Self { activation, origin: None }
    }

    pub fn iter(self) -> impl Iterator<Item = ActivationHandle> {
        self.activation.into_iter().chain(self.origin)
    }

    pub fn includes(self, activation: ActivationHandle) -> bool {
        self.activation == Some(activation) || self.origin == Some(activation)
    }
}

/// The trigger that an action stems from, through any number of hooks and delays. It is how loops are caught.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Lineage {
    /// The serial of the chain of actions. It is 0 until the first action runs.
    pub chain: u64,
    /// How many hooks and `Later`s have followed one another since the trigger, or since the last `After`.
    pub generation: u32,
}

impl Lineage {
    pub fn next(self) -> Self {
        Self { generation: self.generation + 1, ..self }
    }
}
