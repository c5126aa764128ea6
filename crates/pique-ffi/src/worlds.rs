//! A world's life: making, stepping, saving and reloading it.

use std::ffi::c_char;

use pique::{Body, Level, Pack, Save, Settings, Threads, World};

use crate::handles::{Loans, PACKS, PiquePack, PiqueWorld, WORLDS, add_world, with_session, with_world};
use crate::lending::{Shelf, lend_bytes, lend_text};
use crate::packs::lines;
use crate::pointers::{given, list, optional_text, place};
use crate::status::{Failure, Outcome, PIQUE_BAD_VALUE, PiqueStatus, guard};

/// How a world is set up. Start from `pique_default_settings`.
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
    /// Metres from the nearest player beyond which agents look a third as often, and a tenth. Both 0 is full detail.
    pub reduced_detail: f32,
    pub low_detail: f32,
    /// The world's own threads, up to 1,024. With 1 it uses the caller's alone, and with 0 a shared pool of one a core.
    pub threads: u32,
    /// The most rays that sight casts in a tick, or 0 for no limit.
    pub ray_budget: u32,
    /// Whether the game moves the bodies, and answers requests.
    pub own_bodies: bool,
    /// Whether the game casts the rays of `pique_world_rays` between steps.
    pub batch_rays: bool,
    /// Whether built-in bodies keep out of each other.
    pub avoidance: bool,
}

/// 30 ticks a second on the caller's thread, with built-in bodies on an endless, lit floor.
#[unsafe(no_mangle)]
pub extern "C" fn pique_default_settings() -> PiqueSettings {
    let usual = Settings::default();
    PiqueSettings {
        rate: usual.rate,
        seed: usual.seed,
        ticket_timeout: usual.ticket_timeout,
        scenario: std::ptr::null(),
        level_file: std::ptr::null(),
        level_scale: 1.0,
        reduced_detail: 0.0,
        low_detail: 0.0,
        threads: 1,
        ray_budget: 0,
        own_bodies: false,
        batch_rays: false,
        avoidance: usual.avoidance,
    }
}

impl PiqueSettings {
    unsafe fn over(&self, mut settings: Settings) -> Outcome<Settings> {
        let level = unsafe { optional_text(self.level_file, "level_file") }?;
        if level.is_some() && !self.scenario.is_null() {
            return Err(Failure(
                PIQUE_BAD_VALUE,
                "a scenario has its own level, so `level_file` must be null".to_owned(),
            ));
        }
        settings.level = level.map(|path| Level::file(path, self.level_scale)).transpose()?.or(settings.level);
        (settings.rate, settings.seed, settings.ticket_timeout) = (self.rate, self.seed, self.ticket_timeout);
        settings.detail_ranges = Some([self.reduced_detail, self.low_detail]).filter(|&ranges| ranges != [0.0; 2]);
        settings.threads = if self.threads == 0 { Threads::default() } else { Threads::count(self.threads)? };
        settings.ray_budget = Some(self.ray_budget).filter(|&rays| rays > 0);
        settings.bodies = if self.own_bodies { Body::Host } else { Body::BuiltIn };
        (settings.batch_rays, settings.avoidance) = (self.batch_rays, self.avoidance);
        Ok(settings)
    }

    unsafe fn world(&self, pack: &Pack) -> Outcome<World> {
        let scenario =
            unsafe { optional_text(self.scenario, "scenario") }?.map(|name| pack.scenario(name)).transpose()?;
        Ok(match scenario {
            Some(scenario) => World::from_scenario(scenario, unsafe { self.over(scenario.settings()) }?),
            None => World::new(pack, unsafe { self.over(Settings::default()) }?),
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
            unsafe { (given(settings, "settings")?, place(world, "world")?, PACKS.get(pack)?) };
        world.write(add_world(unsafe { settings.world(&pack) }?, pack));
        Ok(())
    })
}

/// Ends a world, and everything that it has lent.
#[unsafe(no_mangle)]
pub extern "C" fn pique_world_free(world: PiqueWorld) -> PiqueStatus {
    guard(|| WORLDS.remove(world))
}

/// Runs one tick.
#[unsafe(no_mangle)]
pub extern "C" fn pique_world_step(world: PiqueWorld) -> PiqueStatus {
    with_session(world, |session| {
        session.loans = Loans::default();
        session.world.step();
        Ok(())
    })
}

/// Gives the next tick to run, which is also how many have run.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pique_world_tick(world: PiqueWorld, tick: *mut u64) -> PiqueStatus {
    with_world(world, |world| unsafe { place(tick, "tick") }.map(|tick| _ = tick.write(world.tick())))
}

/// Gives a hash of everything that decides what happens next.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pique_world_hash(world: PiqueWorld, hash: *mut u64) -> PiqueStatus {
    with_world(world, |world| unsafe { place(hash, "hash") }.map(|hash| _ = hash.write(world.state_hash())))
}

/// Lends the faults of the pack's that the last step went past, one a line.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pique_world_diagnostics(world: PiqueWorld, faults: *mut *const c_char) -> PiqueStatus {
    with_world(world, |world| {
        unsafe { place(faults, "faults") }?.write(lend_text(Shelf::Diagnostics, &lines(world.diagnostics())));
        Ok(())
    })
}

/// Lends a save of the whole world.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pique_world_save(world: PiqueWorld, bytes: *mut *const u8, length: *mut usize) -> PiqueStatus {
    with_world(world, |world| {
        let (bytes, length) = unsafe { (place(bytes, "bytes")?, place(length, "length")?) };
        let save = world.save().as_bytes().to_vec();
        length.write(save.len());
        bytes.write(lend_bytes(Shelf::Save, save));
        Ok(())
    })
}

/// Makes the world that was saved, under a pack that may have been patched since. The rate, the seed and the scenario
/// are the save's. The requests that had not been answered come again with its first step.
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
            unsafe { (given(settings, "settings")?, list(bytes, length, "bytes")?, place(world, "world")?) };
        let (pack, save) = (PACKS.get(pack)?, Save::from_bytes(bytes)?);
        world.write(add_world(World::load(&pack, &save, unsafe { settings.over(save.settings()) }?)?, pack));
        Ok(())
    })
}

/// Has a running world go on under another version of its pack. Its handles stay good.
#[unsafe(no_mangle)]
pub extern "C" fn pique_world_reload(world: PiqueWorld, pack: PiquePack) -> PiqueStatus {
    with_session(world, |session| {
        let pack = PACKS.get(pack)?;
        session.world.reload(&pack)?;
        session.pack = pack;
        Ok(())
    })
}
