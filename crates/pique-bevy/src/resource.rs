//! The world, as a resource.

use std::collections::BTreeMap;
use std::ops::{Deref, DerefMut};

use bevy_ecs::entity::Entity;
use bevy_ecs::resource::Resource;
use pique::{AgentId, Area, Error, InterestId, Pack, Save, Snapshot, World};

use crate::fixtures::FixtureEntities;

/// Ids, each with the tick that will report its removal.
type Unlinked<Id> = BTreeMap<Id, u64>;

/// The running [`World`], to which this resource dereferences. The resource exists from the frame in which the pack
/// first loads, so take it as an `Option`, or run your system only if it exists.
#[derive(Resource, Debug)]
pub struct Pique {
    pub(crate) world: World,
    pub(crate) pack: Pack,
    pub(crate) agents: BTreeMap<AgentId, Entity>,
    pub(crate) interests: BTreeMap<InterestId, Entity>,
    /// The agents and instances whose entities have lost their handles. They stay in the maps for the step that reports
    /// their removal.
    pub(crate) unlinked: (Unlinked<AgentId>, Unlinked<InterestId>),
    /// Whether the world has been started, loaded or restored since the entities were last matched to it.
    pub(crate) needs_matching: bool,
    pub(crate) fixtures: FixtureEntities,
    /// Whether the world has been started, loaded, restored or reloaded since it was last told of every door and light.
    pub(crate) needs_fixtures: bool,
}

impl Pique {
    pub(crate) fn new(world: World, pack: Pack) -> Self {
        Self {
            world,
            pack,
            agents: BTreeMap::new(),
            interests: BTreeMap::new(),
            unlinked: Default::default(),
            needs_matching: true,
            fixtures: FixtureEntities::default(),
            needs_fixtures: true,
        }
    }

    /// Returns the pack that was loaded last.
    pub fn pack(&self) -> &Pack {
        &self.pack
    }

    /// Replaces the world with a saved one, and unlinks every entity. Before the next step, insert an
    /// [`AgentHandle`](crate::AgentHandle) or an [`InterestHandle`](crate::InterestHandle) on each entity that you want
    /// to link to the loaded world. Any agent or instance that is left without an entity gets a new one.
    pub fn load(&mut self, save: &Save) -> Result<(), Error> {
        let (mut settings, own) = (save.settings(), self.world.settings());
        (settings.threads, settings.level, settings.profile) = (own.threads.clone(), own.level.clone(), own.profile);
        *self = Self::new(World::load(&self.pack, save, settings)?, self.pack.clone());
        Ok(())
    }

    /// Calls [`World::restore`]. Entities stay linked, and any restored agent or instance that has no entity gets a new
    /// one.
    pub fn restore(&mut self, snapshot: &Snapshot) -> Result<(), Error> {
        self.world.restore(snapshot)?;
        std::mem::take(&mut self.unlinked.0).into_keys().for_each(|id| _ = self.agents.remove(&id));
        std::mem::take(&mut self.unlinked.1).into_keys().for_each(|id| _ = self.interests.remove(&id));
        (self.needs_matching, self.needs_fixtures) = (true, true);
        Ok(())
    }

    /// Calls [`World::put_back`]. Before the next step, insert the handle on each entity that you want to link to one of the
    /// area's agents or instances. The rest get new entities.
    pub fn put_back(&mut self, area: &Area) -> Result<(), Error> {
        self.world.put_back(area)?;
        // The entities that were despawned when the area left must not stand in the way of new ones.
        for id in area.agents().iter().filter(|id| self.unlinked.0.remove(id).is_some()) {
            self.agents.remove(id);
        }
        for id in area.interests().iter().filter(|id| self.unlinked.1.remove(id).is_some()) {
            self.interests.remove(id);
        }
        self.needs_matching = true;
        Ok(())
    }

    /// Calls [`World::reload`]. The plugin calls this when the pack's asset changes.
    pub fn reload(&mut self, pack: &Pack) -> Result<(), Error> {
        self.world.reload(pack).map(|()| (self.pack, self.needs_fixtures) = (pack.clone(), true))
    }

    /// Returns the entity that is linked to an agent.
    pub fn agent_entity(&self, agent: AgentId) -> Option<Entity> {
        self.agents.get(&agent).copied()
    }

    /// Returns the entity that is linked to an instance.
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
