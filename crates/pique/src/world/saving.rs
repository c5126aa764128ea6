//! Snapshots, saves and hot reload.

use std::collections::BTreeSet;
use std::sync::Arc;

use pique_core::ArchetypeId;

use super::{Input, World};
use crate::api::{Body, Error, Level, Settings};
use crate::observe::Feeds;
use crate::pack::Pack;
use crate::save::{self, Loaded, Save, WorldParts};
use crate::sim::host::call_log::HostCallLog;
use crate::sim::output::Output;
use crate::sim::setup::Setup;
use crate::sim::state::{Minds, State};

/// A world's whole state at one moment, in memory, with the pack that it then had. It can be restored into the world
/// that it came from.
#[derive(Clone)]
pub struct Snapshot {
    setup: Arc<Setup>,
    state: State,
    minds: Minds,
    feeds: Feeds,
    unreported: Output,
}

impl Snapshot {
    /// The next tick that a world restored to this snapshot will run.
    pub fn tick(&self) -> u64 {
        self.state.tick
    }
}

impl std::fmt::Debug for Snapshot {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Snapshot").field("tick", &self.state.tick).finish_non_exhaustive()
    }
}

impl World {
    fn parts(&self) -> WorldParts<'_> {
        // Every field is named, so that a new one has to be saved, or listed here as one that need not be.
        let Self {
            setup: _,
            state: _,
            minds,
            feeds,
            unreported,
            // These are empty between calls, report on the last step, or tie the world to the running game.
            pending: _,
            buffers: _,
            reported: _,
            diagnostics: _,
            profile: _,
            mailbox: _,
            subscribers: _,
            recorder: _,
        } = self;
        WorldParts { view: self.sim_view(), minds, feeds, unreported }
    }

    /// A hash of everything that decides what happens next. Observers, and definitions that are not in use, are no
    /// part of it.
    pub fn state_hash(&self) -> u64 {
        save::state_hash(self.parts())
    }

    /// A copy of the whole state, for rollback. It is much quicker than a save.
    pub fn snapshot(&self) -> Snapshot {
        let WorldParts { view, minds, feeds, unreported } = self.parts();
        let (setup, state) = (self.setup.clone(), view.state.clone());
        Snapshot { setup, state, minds: minds.clone(), feeds: feeds.clone(), unreported: unreported.clone() }
    }

    /// Goes back, or forward, to one of the world's own snapshots. No request is issued again, since the game restores
    /// its own side.
    pub fn restore(&mut self, snapshot: &Snapshot) -> Result<(), Error> {
        // A world keeps one log for life, even through a reload, so the log identifies it.
        if !Arc::ptr_eq(&self.setup.host_log, &snapshot.setup.host_log) {
            return Err(Error::BadValue("that snapshot is of another world".to_owned()));
        }
        let is_same_pack = Arc::ptr_eq(&self.setup, &snapshot.setup);
        Snapshot {
            setup: self.setup,
            state: self.state,
            minds: self.minds,
            feeds: self.feeds,
            unreported: self.unreported,
        } = snapshot.clone();
        self.pending.clear_leftovers();
        (self.reported, self.diagnostics) = Default::default();
        self.record(|world| {
            Input::Restore((!is_same_pack).then(|| world.bundle()), world.save_without_level().as_bytes().to_vec())
        });
        Ok(())
    }

    /// The whole world, in a form that any later version of the pack, and of Pique, can load on any target.
    pub fn save(&self) -> Save {
        Save::of(self.parts(), true)
    }

    /// A save for a reload or a recording, which have the level already.
    pub(crate) fn save_without_level(&self) -> Save {
        Save::of(self.parts(), false)
    }

    /// The world that was saved, going on under `pack`, which may have been patched since.
    ///
    /// Start `settings` from [`Save::settings`]. The rate and the seed are always the save's, and the level is the
    /// scenario's, or else the one in `settings`, or else the one that was saved.
    /// With the first step come the requests that had not been answered, the events
    /// of whatever the patch has removed, and a diagnostic for each such thing.
    pub fn load(pack: &Pack, save: &Save, settings: Settings) -> Result<Self, Error> {
        let mut world = Self::from_save(pack, save, settings, Default::default())?;
        world.change_between_steps(save::reissue_open_requests);
        Ok(world)
    }

    pub(crate) fn from_save(
        pack: &Pack,
        save: &Save,
        settings: Settings,
        log: Arc<HostCallLog>,
    ) -> Result<Self, Error> {
        let Loaded { setup, state, minds, feeds, unreported, fixups } = save::load(save, pack, settings, log)?;
        let mut world = Self { state, minds, feeds, unreported, ..Self::blank(setup) };
        let (mut sim, feeds, _) = world.sim(None);
        save::rebuild_after_load(&mut sim, feeds, fixups);
        Ok(world)
    }

    /// Goes on under another version of the world's pack. Running activations finish on their old definitions, and an
    /// agent whose tree has changed leaves its states and selects again. Handles stay good. What has been removed ends,
    /// and is reported, with the next step. A pack is refused if a mesh level cannot be baked for an agent's new radius.
    pub fn reload(&mut self, pack: &Pack) -> Result<(), Error> {
        self.check_radii(pack)?;
        self.replace_with(pack, &self.save_without_level(), self.setup.settings.clone())?;
        self.record(|world| Input::Reload(world.bundle()));
        Ok(())
    }

    /// Checks that every built-in body would have routes under this pack. A pack's load checks only the agents that its
    /// scenarios list, and the world may have others.
    fn check_radii(&self, pack: &Pack) -> Result<(), Error> {
        let scenario = self.setup.plan.as_ref().map(|plan| &*plan.name);
        let (_, level) = save::plan_and_level(pack, scenario, self.setup.settings.level.clone());
        let Some(Level(level)) = level.filter(|it| !it.0.is_flat()) else { return Ok(()) };
        let with_bodies = self.view().agents().filter(|agent| agent.body() == Body::BuiltIn);
        let in_use: BTreeSet<&str> = with_bodies.map(|agent| agent.archetype()).collect();
        for archetype in in_use.into_iter().filter_map(|name| pack.content.names.archetypes.find::<ArchetypeId>(name)) {
            level.check_radius(pack.content.archetypes[archetype.index()].radius).map_err(Error::Level)?;
        }
        Ok(())
    }

    /// Turns into a saved world, and keeps its own ties to the game.
    pub(crate) fn replace_with(&mut self, pack: &Pack, save: &Save, settings: Settings) -> Result<(), Error> {
        let Self { setup, state, minds, mut feeds, pending, buffers, unreported, .. } =
            Self::from_save(pack, save, settings, self.setup.host_log.clone())?;
        feeds.keep_updates_of(&self.feeds);
        (self.setup, self.state, self.minds, self.feeds) = (setup, state, minds, feeds);
        (self.pending, self.buffers, self.unreported) = (pending, buffers, unreported);
        Ok(())
    }
}
