//! The components that a game puts on its entities, and those that the plugin adds.

use bevy_ecs::prelude::*;
use bevy_transform::components::Transform;
use pique::{AgentId, AgentSpec, Error, InterestId, InterestSpec};

/// Makes an entity an agent, from the next step until this is removed or the entity despawns.
///
/// The agent starts at the entity's `Transform`, and takes the entity's `Name` if there is one. Pique moves the
/// `Transform`, unless the entity has an [`OwnBody`].
#[derive(Component, Clone, Debug)]
#[component(immutable)]
#[require(Transform)]
pub struct Agent(pub(crate) AgentSpec);

impl Agent {
    /// Makes an agent of an archetype.
    pub fn new(archetype: &str) -> Self {
        Self(AgentSpec::new(archetype, [0.0; 3]))
    }
}

/// Use a spec to set tags, facts or a patrol. The entity's position, facing and body replace the spec's.
impl From<AgentSpec> for Agent {
    fn from(spec: AgentSpec) -> Self {
        Self(spec)
    }
}

/// Marks an agent whose `Transform` the game moves, and whose [`BodyRequest`](crate::BodyRequest)s the game answers.
/// Adding or removing it later hands the body over at the next step, in the middle of whatever it is doing.
#[derive(Component, Clone, Copy, Debug, Default)]
pub struct OwnBody;

/// The controls of an [`Agent`] whose archetype has `player: true`. This component adds an [`OwnBody`].
#[derive(Component, Clone, Debug, Default)]
#[require(OwnBody)]
pub struct Player {
    pub(crate) command: Option<PlayerCommand>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum PlayerCommand {
    Use(Entity),
    Leave,
}

impl Player {
    /// Takes a seat in an interest at the next step. The result is a `joined` event, or a `refused` event with the
    /// reason.
    pub fn use_interest(&mut self, interest: Entity) {
        self.command = Some(PlayerCommand::Use(interest));
    }

    /// Leaves the player's role at the next step.
    pub fn leave(&mut self) {
        self.command = Some(PlayerCommand::Leave);
    }
}

/// Places an instance of an interest at an entity's `Transform`, from the next step until this is removed or the entity
/// despawns. The entity's `Name`, if it has one, becomes the instance's label.
#[derive(Component, Clone, Debug)]
#[component(immutable)]
#[require(Transform)]
pub struct Interest(pub(crate) InterestSpec);

impl Interest {
    /// Makes an instance of the interest with this name.
    pub fn new(interest: &str) -> Self {
        Self(InterestSpec::new(interest, [0.0; 3]))
    }
}

/// Use a spec to set a cause, a priority or facts. The entity's position and facing replace the spec's.
impl From<InterestSpec> for Interest {
    fn from(spec: InterestSpec) -> Self {
        Self(spec)
    }
}

/// Links an entity to its agent. The plugin adds this once the agent exists, and removes it with the [`Agent`] when the
/// pack despawns the agent. Insert it yourself to link an entity to an existing agent, and the entity then takes the
/// agent's pose.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq)]
#[component(immutable)]
#[require(Transform, Synced)]
pub struct AgentHandle(pub AgentId);

/// Links an entity to its instance. An instance that the pack spawns gets a new entity with this component, and that
/// entity despawns with the instance. An entity that the game made only loses this component and its [`Interest`].
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq)]
#[component(immutable)]
#[require(Transform, Synced)]
pub struct InterestHandle(pub InterestId);

/// The reason that an [`Agent`] or an [`Interest`] was not spawned. The plugin tries again when the pack is reloaded,
/// or when this component is removed.
#[derive(Component, Clone, Debug)]
#[non_exhaustive]
pub struct SpawnFailed {
    /// The cause.
    pub error: Error,
}

/// The `Transform` as the plugin last saw it. If the current `Transform` differs, the game has moved the entity.
#[derive(Component, Default)]
pub(crate) struct Synced(pub Option<Transform>);

impl Synced {
    /// No real `Transform` has a scale of zero, so the entity counts as moved wherever it is.
    pub const STALE: Self = Self(Some(Transform::from_scale(bevy_math::Vec3::ZERO)));
}

/// Marks an entity that the plugin spawned, and so must despawn.
#[derive(Component)]
pub(crate) struct SpawnedByPack;

/// Marks an entity that the game has just linked to an existing agent, and that has yet to take the agent's pose.
#[derive(Component)]
#[component(storage = "SparseSet")]
pub(crate) struct NewlyLinked;
