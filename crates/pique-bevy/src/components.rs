//! What a game puts on its entities, and what the plugin adds to them.

use bevy_ecs::prelude::*;
use bevy_transform::components::Transform;
use pique::{AgentId, AgentSpec, Error, InterestId, InterestSpec};

/// Makes an entity an agent, from the next step until this is removed or the entity despawns.
///
/// It starts at its `Transform`, and takes its `Name` if it has one. Pique moves the `Transform`, unless the entity has
/// an [`OwnBody`].
#[derive(Component, Clone, Debug)]
#[component(immutable)]
#[require(Transform)]
pub struct Agent(pub(crate) AgentSpec);

impl Agent {
    /// An agent of an archetype.
    pub fn new(archetype: &str) -> Self {
        Self(AgentSpec::new(archetype, [0.0; 3]))
    }
}

/// For tags, facts or a patrol. The spec's position, facing and body give way to the entity's.
impl From<AgentSpec> for Agent {
    fn from(spec: AgentSpec) -> Self {
        Self(spec)
    }
}

/// The game moves this agent's `Transform`, and answers its [`BodyRequest`](crate::BodyRequest)s. Add it together with
/// the [`Agent`]: who moves a body is settled when it spawns.
#[derive(Component, Clone, Copy, Debug, Default)]
pub struct OwnBody;

/// The controls of an [`Agent`] whose archetype has `player: true`. It brings an [`OwnBody`].
#[derive(Component, Clone, Debug, Default)]
#[require(OwnBody)]
pub struct Player {
    pub(crate) wish: Option<Wish>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Wish {
    Use(Entity),
    Leave,
}

impl Player {
    /// Takes a seat in an interest at the next step. It gives a `joined` event, or a `refused` one with the reason.
    pub fn use_interest(&mut self, interest: Entity) {
        self.wish = Some(Wish::Use(interest));
    }

    /// Leaves its role at the next step.
    pub fn leave(&mut self) {
        self.wish = Some(Wish::Leave);
    }
}

/// Places an instance of an interest at an entity's `Transform`, from the next step until this is removed or the entity
/// despawns. Its `Name`, if it has one, is the label.
#[derive(Component, Clone, Debug)]
#[component(immutable)]
#[require(Transform)]
pub struct Interest(pub(crate) InterestSpec);

impl Interest {
    /// An instance of a definition.
    pub fn new(interest: &str) -> Self {
        Self(InterestSpec::new(interest, [0.0; 3]))
    }
}

/// For a cause, a priority or facts. The spec's position and facing give way to the entity's.
impl From<InterestSpec> for Interest {
    fn from(spec: InterestSpec) -> Self {
        Self(spec)
    }
}

/// The agent that an entity stands for. It is added once the agent exists, and removed with the [`Agent`] when the pack
/// despawns it. Insert it yourself to tie an entity to an agent that exists already, whose pose it then takes.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq)]
#[component(immutable)]
#[require(Transform, Synced)]
pub struct AgentHandle(pub AgentId);

/// The instance that an entity stands for. An instance that the pack spawns gets a new entity with this, which despawns
/// with it. An entity of the game's only loses this and its [`Interest`].
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq)]
#[component(immutable)]
#[require(Transform, Synced)]
pub struct InterestHandle(pub InterestId);

/// Why an [`Agent`] or an [`Interest`] was not spawned. It is tried again when the pack is reloaded, or this is removed.
#[derive(Component, Clone, Debug)]
#[non_exhaustive]
pub struct SpawnFailed {
    /// The cause.
    pub error: Error,
}

/// The `Transform` as the plugin last saw it. One that differs has been moved by the game.
#[derive(Component, Default)]
pub(crate) struct Synced(pub Option<Transform>);

/// The plugin spawned this entity, and so despawns it.
#[derive(Component)]
pub(crate) struct SpawnedByPack;

/// The game has tied this entity to an agent that has a pose already.
#[derive(Component)]
#[component(storage = "SparseSet")]
pub(crate) struct NewlyTied;
