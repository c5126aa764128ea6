//! The calls that create, step, save, load and free a world.

use std::ffi::c_char;

use pique::{Body, Command, Level, Pack, Save, Settings, Threads, World};
use pique_core::MAX_METRES;

use crate::buffers::{Buffer, give_bytes, lend_text};
use crate::handles::{
    LentArrays, PACKS, PiquePack, PiqueWorld, Running, WORLDS, add_world, read_world, send, with_session,
};
use crate::packs::lines;
use crate::pointers::{optional_text, output, reference, slice, text};
use crate::status::{CallResult, Failure, PIQUE_BAD_VALUE, PiqueStatus, guard};

/// How a world is set up. Start from `pique_default_settings`, `pique_scenario_settings` or `pique_save_settings`.
#[repr(C)]
pub struct PiqueSettings {
    /// Ticks in a second, from 1 to 1,000.
    pub rate: f64,
    /// Seeds every random stream.
    pub seed: u64,
    /// Seconds that the game has to answer a ticket.
    pub ticket_timeout: f64,
    /// One of the pack's scenarios, whose level, agents, interests and script the world then has. It may be null.
    pub scenario: *const c_char,
    /// A level file, for a world with no scenario. It may be null, for no walls but the game's own.
    pub level_file: *const c_char,
    /// The metres of one cell, tile or unit of that file.
    pub level_scale: f32,
    /// Metres from the nearest player beyond which agents look a third as often, or 0 for full detail everywhere.
    pub reduced_detail: f32,
    /// Metres beyond which they look a tenth as often, or 0 for nowhere.
    pub low_detail: f32,
    /// The world's own threads, up to 1,024. With 1 it uses the caller's alone, and with 0 a shared pool of one a core.
    pub threads: u32,
    /// The most rays that sight casts in a tick, or 0 for no limit.
    pub ray_budget: u32,
    /// The work of path searches in a tick, in nodes.
    pub path_budget: u32,
    /// Whether the game moves the bodies, and answers requests.
    pub own_bodies: bool,
    /// Whether the game casts the rays of `pique_world_rays` between steps.
    pub batch_rays: bool,
    /// Whether built-in bodies keep out of each other.
    pub avoidance: bool,
    /// Room for later settings. Leave it as it is given.
    pub reserved: [u64; 4],
}

/// 30 ticks a second on the caller's thread, with built-in bodies on an endless, lit floor.
#[unsafe(no_mangle)]
pub extern "C" fn pique_default_settings() -> PiqueSettings {
    PiqueSettings::of(&Settings::default())
}

/// Gives the defaults with a scenario's own rate, seed, budgets and detail. `scenario` is set to the pointer given.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pique_scenario_settings(
    pack: PiquePack,
    scenario: *const c_char,
    settings: *mut PiqueSettings,
) -> PiqueStatus {
    guard(|| {
        let (name, settings) = unsafe { (text(scenario, "scenario")?, output(settings, "settings")?) };
        settings.write(PiqueSettings { scenario, ..PiqueSettings::of(&PACKS.get(pack)?.scenario(name)?.settings()) });
        Ok(())
    })
}

/// Gives the settings that a saved world had, apart from its threads and its level file.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pique_save_settings(
    bytes: *const u8,
    length: usize,
    settings: *mut PiqueSettings,
) -> PiqueStatus {
    guard(|| {
        let (bytes, settings) = unsafe { (slice(bytes, length, "bytes")?, output(settings, "settings")?) };
        settings.write(PiqueSettings::of(&Save::from_bytes(bytes)?.settings()));
        Ok(())
    })
}

impl PiqueSettings {
    fn of(settings: &Settings) -> Self {
        let [reduced_detail, low_detail] = settings.detail_ranges.unwrap_or_default();
        Self {
            rate: settings.rate,
            seed: settings.seed,
            ticket_timeout: settings.ticket_timeout,
            scenario: std::ptr::null(),
            level_file: std::ptr::null(),
            level_scale: 1.0,
            reduced_detail,
            low_detail,
            threads: 1,
            ray_budget: settings.ray_budget.unwrap_or(0),
            path_budget: settings.path_budget,
            own_bodies: settings.bodies == Body::Host,
            batch_rays: settings.batch_rays,
            avoidance: settings.avoidance,
            reserved: [0; 4],
        }
    }

    unsafe fn apply_to(&self, mut settings: Settings) -> CallResult<Settings> {
        if self.reserved != [0; 4] {
            return Err(Failure(
                PIQUE_BAD_VALUE,
                "the settings are not initialised, or are for a later version".to_owned(),
            ));
        }
        let level = unsafe { optional_text(self.level_file, "level_file") }?;
        if level.is_some() && !self.scenario.is_null() {
            return Err(Failure(
                PIQUE_BAD_VALUE,
                "a scenario has its own level, so `level_file` must be null".to_owned(),
            ));
        }
        settings.level = level.map(|path| Level::file(path, self.level_scale)).transpose()?.or(settings.level);
        (settings.rate, settings.seed, settings.ticket_timeout) = (self.rate, self.seed, self.ticket_timeout);
        let low = if self.low_detail == 0.0 { MAX_METRES as f32 } else { self.low_detail };
        settings.detail_ranges =
            (self.reduced_detail != 0.0 || self.low_detail != 0.0).then_some([self.reduced_detail, low]);
        settings.path_budget = self.path_budget;
        settings.threads = if self.threads == 0 { Threads::default() } else { Threads::count(self.threads)? };
        settings.ray_budget = Some(self.ray_budget).filter(|&rays| rays > 0);
        settings.bodies = if self.own_bodies { Body::Host } else { Body::BuiltIn };
        (settings.batch_rays, settings.avoidance) = (self.batch_rays, self.avoidance);
        Ok(settings)
    }

    unsafe fn world(&self, pack: &Pack) -> CallResult<World> {
        let scenario =
            unsafe { optional_text(self.scenario, "scenario") }?.map(|name| pack.scenario(name)).transpose()?;
        Ok(match scenario {
            Some(scenario) => World::from_scenario(scenario, unsafe { self.apply_to(scenario.settings()) }?),
            None => World::new(pack, unsafe { self.apply_to(Settings::default()) }?),
        }?)
    }
}

/// Makes a world.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pique_world_new(
    pack: PiquePack,
    settings: *const PiqueSettings,
    world: *mut PiqueWorld,
) -> PiqueStatus {
    guard(|| {
        let (settings, world, pack) =
            unsafe { (reference(settings, "settings")?, output(world, "world")?, PACKS.get(pack)?) };
        world.write(add_world(Running::Live(unsafe { settings.world(&pack) }?.into())));
        Ok(())
    })
}

/// Ends a world, and everything that it has lent.
#[unsafe(no_mangle)]
pub extern "C" fn pique_world_free(world: PiqueWorld) -> PiqueStatus {
    WORLDS.free(world)
}

/// Runs one tick.
#[unsafe(no_mangle)]
pub extern "C" fn pique_world_step(world: PiqueWorld) -> PiqueStatus {
    with_session(world, |session| {
        session.running.live()?.step();
        session.lent = LentArrays::default();
        Ok(())
    })
}

/// Gives the next tick to run, which is also how many have run.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pique_world_tick(world: PiqueWorld, tick: *mut u64) -> PiqueStatus {
    read_world(world, |world| unsafe { output(tick, "tick") }.map(|tick| _ = tick.write(world.tick())))
}

/// Gives a hash of everything that decides what happens next.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pique_world_hash(world: PiqueWorld, hash: *mut u64) -> PiqueStatus {
    read_world(world, |world| unsafe { output(hash, "hash") }.map(|hash| _ = hash.write(world.state_hash())))
}

/// Lends the last step's diagnostics, one on each line. Each is an error in the pack that did not stop the step.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pique_world_diagnostics(world: PiqueWorld, faults: *mut *const c_char) -> PiqueStatus {
    read_world(world, |world| {
        unsafe { output(faults, "faults") }?.write(lend_text(Buffer::Diagnostics, &lines(world.diagnostics())));
        Ok(())
    })
}

/// Lends a save of the whole world.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pique_world_save(world: PiqueWorld, bytes: *mut *const u8, length: *mut usize) -> PiqueStatus {
    read_world(world, |world| unsafe {
        give_bytes(Buffer::Save, bytes, length, || Ok(world.save().as_bytes().to_vec()))
    })
}

/// Makes the world that was saved, under a pack that may have been patched since. Start from `pique_save_settings`: the
/// rate, the seed and the scenario are always the save's.
/// The requests that had not been answered come again with its first step.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pique_world_load(
    pack: PiquePack,
    settings: *const PiqueSettings,
    bytes: *const u8,
    length: usize,
    world: *mut PiqueWorld,
) -> PiqueStatus {
    guard(|| {
        let (settings, bytes, world) =
            unsafe { (reference(settings, "settings")?, slice(bytes, length, "bytes")?, output(world, "world")?) };
        let (pack, save) = (PACKS.get(pack)?, Save::from_bytes(bytes)?);
        world.write(add_world(Running::Live(
            World::load(&pack, &save, unsafe { settings.apply_to(save.settings()) }?)?.into(),
        )));
        Ok(())
    })
}

/// Has a running world go on under another version of its pack. Its handles stay good.
#[unsafe(no_mangle)]
pub extern "C" fn pique_world_reload(world: PiqueWorld, pack: PiquePack) -> PiqueStatus {
    with_session(world, |session| {
        let pack = PACKS.get(pack)?;
        Ok(session.running.live()?.reload(&pack)?)
    })
}

/// Sets whether each line lasts as long as the game's recording of it. Every agent's lines then come as `PIQUE_SPEAK`, and
/// each goes on until it is answered as done. One that is answered as failed has no recording, and lasts its usual time.
#[unsafe(no_mangle)]
pub extern "C" fn pique_world_set_recorded_voices(world: PiqueWorld, is_on: bool) -> PiqueStatus {
    send(world, || Ok(Command::SetRecordedVoices(is_on)))
}
