//! What an action runs with, and what it stems from.

use glam::Vec3;
use pique_core::{AgentId, Handle};

use super::scope::Cast;

/// What a `bound` child would be bound to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Parent {
    None,
    Instance(Handle),
    Activation(Handle),
    /// A door, for as long as it stays open, or stays shut.
    Door(u32, bool),
}

/// What an action runs with.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Context {
    pub agent: Option<AgentId>,
    pub target: Option<AgentId>,
    pub position: Vec3,
    pub source: Option<Handle>,
    pub cause: Option<AgentId>,
    pub family: Option<Handle>,
    pub parent: Parent,
    /// The activation whose hook this is, and the one whose action set that hook off.
    pub activation: Option<Handle>,
    pub origin: Option<Handle>,
    /// The tenure whose hook this is.
    pub tenure: Option<(AgentId, u64)>,
    pub lineage: Lineage,
}

/// The trigger that an action stems from, through any number of hooks and delays.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Lineage {
    /// 0 until the first action runs.
    pub chain: u64,
    /// The hooks and `Later`s since the trigger, or since the last `After`.
    pub generation: u32,
}

impl Lineage {
    pub(super) fn next(self) -> Self {
        Self { generation: self.generation + 1, ..self }
    }
}

impl Context {
    pub fn at(position: Vec3) -> Self {
        let (agent, target, source, cause, family, activation, origin, tenure, lineage) = Default::default();
        Self {
            agent,
            target,
            position,
            source,
            cause,
            family,
            parent: Parent::None,
            activation,
            origin,
            tenure,
            lineage,
        }
    }

    pub fn of_agent(id: AgentId, position: Vec3) -> Self {
        Self { agent: Some(id), cause: Some(id), ..Self::at(position) }
    }

    /// The activations whose own doing this action is.
    pub(super) fn credited(&self) -> impl Iterator<Item = Handle> + use<> {
        self.activation.into_iter().chain(self.origin)
    }

    pub(super) fn is_credited_to(&self, activation: Handle) -> bool {
        self.credited().any(|credited| credited == activation)
    }

    pub(super) fn cast(&self) -> Cast {
        Cast { own: self.agent, target: self.target, source: self.source, here: self.position }
    }
}
