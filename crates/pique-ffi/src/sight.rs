//! The game's own line of sight: as a batch of rays between steps, or as callbacks within one.

use std::ffi::c_void;

use pique::{OpenAir, SoundRoute, Surroundings};

use crate::handles::{LentArrays, PiquePoint, PiqueWorld, with_session, with_world};
use crate::pointers::{null, output, reference, slice};
use crate::status::PiqueStatus;

/// A line of sight to test.
#[repr(C)]
pub struct PiqueRay {
    /// The eye.
    pub from: PiquePoint,
    /// A point of the target. Its light is wanted too.
    pub to: PiquePoint,
}

/// With `batch_rays`, lends the rays to cast before the next step, until that step.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pique_world_rays(
    world: PiqueWorld,
    rays: *mut *const PiqueRay,
    count: *mut usize,
) -> PiqueStatus {
    with_session(world, |session| {
        let (rays, count) = unsafe { (output(rays, "rays")?, output(count, "count")?) };
        let all = session.running.world().rays().map(|ray| PiqueRay { from: ray.from.into(), to: ray.to.into() });
        let lent = session.lent.rays.get_or_insert_with(|| all.collect());
        rays.write(lent.as_ptr());
        count.write(lent.len());
        Ok(())
    })
}

/// Answers every ray, in order: the light at its end from 0 to 1, or below 0 if it is blocked. Rays that get no answer
/// count as blocked.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pique_world_answer_rays(world: PiqueWorld, lights: *const f32, count: usize) -> PiqueStatus {
    with_world(world, |world| {
        let lights = unsafe { slice(lights, count, "lights") }?.iter();
        let answers: Vec<_> = lights.map(|&light| if light < 0.0 { None } else { Some(light) }).collect();
        Ok(world.answer_rays(&answers)?)
    })
}

/// The game's answers about its level. Unless the world has one thread, they are called from several at once. They must
/// not throw or jump out.
#[repr(C)]
pub struct PiqueSurroundings {
    /// Passed to each callback.
    pub game: *mut c_void,
    /// Whether nothing opaque lies between two points. It may be null with `batch_rays`.
    pub clear_line:
        Option<unsafe extern "C" fn(game: *mut c_void, from: *const PiquePoint, to: *const PiquePoint) -> bool>,
    /// How brightly a point is lit, from 0 to 1. If it is null, everywhere is fully lit.
    pub light: Option<unsafe extern "C" fn(game: *mut c_void, at: *const PiquePoint) -> f32>,
    /// The metres of a sound's shortest route, with the loss of shut doors, or below 0 for none. It may move `apparent`,
    /// which starts at the source, to the last corner on the way. If it is null, sound goes straight through anything.
    pub sound_route: Option<
        unsafe extern "C" fn(
            game: *mut c_void,
            source: *const PiquePoint,
            listener: *const PiquePoint,
            apparent: *mut PiquePoint,
        ) -> f32,
    >,
    /// The metres of range that background noise takes from every sound heard at a point. If it is null, none.
    pub masking: Option<unsafe extern "C" fn(game: *mut c_void, at: *const PiquePoint) -> f32>,
}

// SAFETY: the header tells the game that its callbacks are called from several threads.
unsafe impl Sync for PiqueSurroundings {}

impl Surroundings for PiqueSurroundings {
    fn clear_line(&self, from: [f32; 3], to: [f32; 3]) -> bool {
        self.clear_line.is_none_or(|ask| unsafe { ask(self.game, &from.into(), &to.into()) })
    }

    fn light(&self, at: [f32; 3]) -> f32 {
        self.light.map_or(1.0, |ask| unsafe { ask(self.game, &at.into()) })
    }

    fn sound_routes(&self, source: [f32; 3], reach: f32, listeners: &[[f32; 3]], routes: &mut [Option<SoundRoute>]) {
        let Some(ask) = self.sound_route else { return OpenAir.sound_routes(source, reach, listeners, routes) };
        for (&listener, route) in listeners.iter().zip(routes) {
            let mut apparent = PiquePoint::from(source);
            let metres = unsafe { ask(self.game, &source.into(), &listener.into(), &mut apparent) };
            *route = (metres >= 0.0).then(|| SoundRoute::new(metres, apparent));
        }
    }

    fn masking(&self, at: [f32; 3]) -> f32 {
        self.masking.map_or(0.0, |ask| unsafe { ask(self.game, &at.into()) })
    }
}

/// Runs one tick with the game's own line of sight, light and sound routes, in place of the level's.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pique_world_step_with(
    world: PiqueWorld,
    surroundings: *const PiqueSurroundings,
) -> PiqueStatus {
    with_session(world, |session| {
        let surroundings = unsafe { reference(surroundings, "surroundings") }?;
        let world = session.running.live()?;
        if surroundings.clear_line.is_none() && !world.settings().batch_rays {
            return Err(null("clear_line"));
        }
        session.lent = LentArrays::default();
        world.step_with(surroundings);
        Ok(())
    })
}
