//! The world, as a resource.

use std::collections::BTreeMap;
use std::ops::{Deref, DerefMut};

use bevy_ecs::entity::Entity;
use bevy_ecs::resource::Resource;
use pique::{AgentId, InterestId, Pack, World};

/// Each with the tick that will report it.
type Departed<Id> = Vec<(Id, u64)>;

/// The [`World`], to which it dereferences. It exists from the frame in which the pack has first loaded, so take it as
/// an `Option`, or run your system if it exists.
#[derive(Resource, Debug)]
pub struct Pique {
    pub(crate) world: World,
    pub(crate) pack: Pack,
    pub(crate) agents: BTreeMap<AgentId, Entity>,
    pub(crate) interests: BTreeMap<InterestId, Entity>,
    /// Those whose entities have let go of them. They stay in the maps for the step that reports their going.
    pub(crate) departed: (Departed<AgentId>, Departed<InterestId>),
}

impl Pique {
    pub(crate) fn new(world: World, pack: Pack) -> Self {
        Self { world, pack, agents: BTreeMap::new(), interests: BTreeMap::new(), departed: Default::default() }
    }

    /// The pack that the world is running.
    pub fn pack(&self) -> &Pack {
        &self.pack
    }

    /// The entity that stands for an agent.
    pub fn agent_entity(&self, agent: AgentId) -> Option<Entity> {
        self.agents.get(&agent).copied()
    }

    /// The entity that stands for an instance.
    pub fn interest_entity(&self, interest: InterestId) -> Option<Entity> {
        self.interests.get(&interest).copied()
    }
}

impl Deref for Pique {
    type Target = World;

    fn deref(&self) -> &World {
        &self.world
    }
}

impl DerefMut for Pique {
    fn deref_mut(&mut self) -> &mut World {
        &mut self.world
    }
}
