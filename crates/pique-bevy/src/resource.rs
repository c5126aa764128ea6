//! The world, as a resource.

use std::collections::BTreeMap;
use std::ops::{Deref, DerefMut};

use bevy_ecs::entity::Entity;
use bevy_ecs::resource::Resource;
use pique::{AgentId, Error, InterestId, Pack, Save, Snapshot, World};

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
    /// Whether the world has been started, loaded or restored since the entities were last matched to it.
    pub(crate) is_fresh: bool,
}

impl Pique {
    pub(crate) fn new(world: World, pack: Pack) -> Self {
        Self {
            world,
            pack,
            agents: BTreeMap::new(),
            interests: BTreeMap::new(),
            departed: Default::default(),
            is_fresh: true,
        }
    }

    /// The pack that was loaded last.
    pub fn pack(&self) -> &Pack {
        &self.pack
    }

    /// Becomes a saved world, and unties every entity. Before the next step, insert an [`AgentHandle`](crate::AgentHandle)
    /// or an [`InterestHandle`](crate::InterestHandle) on each entity that is to stand for something in it. Whatever
    /// then has no entity gets a new one.
    pub fn load(&mut self, save: &Save) -> Result<(), Error> {
        let (mut settings, own) = (save.settings(), self.world.settings());
        (settings.threads, settings.level, settings.profile) = (own.threads.clone(), own.level.clone(), own.profile);
        *self = Self::new(World::load(&self.pack, save, settings)?, self.pack.clone());
        Ok(())
    }

    /// Does [`World::restore`]. Entities stay tied, and whatever comes back with no entity gets a new one.
    pub fn restore(&mut self, snapshot: &Snapshot) -> Result<(), Error> {
        self.world.restore(snapshot)?;
        self.departed.0.drain(..).for_each(|(id, _)| _ = self.agents.remove(&id));
        self.departed.1.drain(..).for_each(|(id, _)| _ = self.interests.remove(&id));
        self.is_fresh = true;
        Ok(())
    }

    /// Does [`World::reload`]. The plugin calls it when its asset changes.
    pub fn reload(&mut self, pack: &Pack) -> Result<(), Error> {
        self.world.reload(pack).map(|()| self.pack = pack.clone())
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
