//! Snapshots, saves and hot reload.

use std::sync::Arc;

use super::World;
use crate::pack::Bundle;
use crate::replay::{Input, Tape};
use crate::save::{self, Whole};
use crate::sim::{Indices, Minds, Output, Setup, State};
use crate::{Error, Pack, Save, Settings};

/// A world's whole state at one moment, in memory, with the pack that it then had. It can be restored into the world
/// that it came from.
#[derive(Clone)]
pub struct Snapshot {
    setup: Arc<Setup>,
    state: State,
    minds: Minds,
    index: Indices,
    pending: Output,
}

impl Snapshot {
    /// The next tick that a world restored to it will run.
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
    fn whole(&self) -> Whole<'_> {
        Whole { stage: self.view().0, minds: &self.minds, pending: &self.pending }
    }

    /// A hash of everything that decides what happens next. Observers, and definitions that are not in use, are no
    /// part of it.
    pub fn state_hash(&self) -> u64 {
        save::hash(self.whole())
    }

    /// A copy of the whole state, for rollback. It is much quicker than a save.
    pub fn snapshot(&self) -> Snapshot {
        let Self { setup, state, minds, index, pending, .. } = self;
        Snapshot {
            setup: setup.clone(),
            state: state.clone(),
            minds: minds.clone(),
            index: index.clone(),
            pending: pending.clone(),
        }
    }

    /// Goes back, or forward, to one of its own snapshots. No request is issued again: the game restores its own side.
    pub fn restore(&mut self, snapshot: &Snapshot) -> Result<(), Error> {
        // A world keeps its tape for life.
        if !Arc::ptr_eq(&self.setup.tape, &snapshot.setup.tape) {
            return Err(Error::BadValue("that snapshot is of another world".to_owned()));
        }
        let is_same_pack = Arc::ptr_eq(&self.setup, &snapshot.setup);
        Snapshot {
            setup: self.setup,
            state: self.state,
            minds: self.minds,
            index: self.index,
            pending: self.pending,
        } = snapshot.clone();
        self.scratch.forget();
        (self.reported, self.diagnostics) = Default::default();
        self.record(|world| {
            Input::Become(
                (!is_same_pack).then(|| {
                    Bundle::of(&world.setup.content, world.setup.plan.as_deref(), world.setup.settings.level.as_ref())
                }),
                world.save().as_bytes().to_vec(),
            )
        });
        Ok(())
    }

    /// The whole world, in a form that any later version of the pack, and of Pique, can load on any target.
    pub fn save(&self) -> Save {
        Save::of(self.whole())
    }

    /// The world that was saved, going on under `pack`, which may have been patched since.
    ///
    /// Start `settings` from [`Save::settings`]. The rate and the seed are always the save's, and the level is the
    /// scenario's if the world had one. With the first step come the requests that had not been answered, the events
    /// of whatever the patch has removed, and a diagnostic for each such thing.
    pub fn load(pack: &Pack, save: &Save, settings: Settings) -> Result<Self, Error> {
        let mut world = Self::resume(pack, save, settings, Default::default())?;
        world.sim(None).ask_again();
        Ok(world)
    }

    pub(crate) fn resume(pack: &Pack, save: &Save, settings: Settings, tape: Arc<Tape>) -> Result<Self, Error> {
        let loaded = save::read(save, pack, settings, tape)?;
        let mut world = Self::assemble(loaded.setup, loaded.state, loaded.minds, loaded.pending);
        world.sim(None).take_up(loaded.endings);
        Ok(world)
    }

    /// Goes on under another version of its pack. Running activations finish on their old definitions, and an agent
    /// whose tree has changed leaves its states and selects again. Handles stay good. What has been removed ends, and
    /// is reported, with the next step.
    pub fn reload(&mut self, pack: &Pack) -> Result<(), Error> {
        self.replace_with(pack, &self.save(), self.setup.settings.clone())?;
        self.record(|world| {
            Input::Reload(Bundle::of(
                &world.setup.content,
                world.setup.plan.as_deref(),
                world.setup.settings.level.as_ref(),
            ))
        });
        Ok(())
    }

    /// Becomes a saved world, and keeps its own ties to the game.
    pub(crate) fn replace_with(&mut self, pack: &Pack, save: &Save, settings: Settings) -> Result<(), Error> {
        let Self { setup, mut state, minds, index, scratch, pending, .. } =
            Self::resume(pack, save, settings, self.setup.tape.clone())?;
        state.observers.keep_updates_of(&self.state.observers);
        (self.setup, self.state, self.minds, self.index, self.scratch) = (setup, state, minds, index, scratch);
        self.pending = pending;
        Ok(())
    }
}
