//! Works out the velocity of each of the game's own bodies from the poses that the game writes.
//!
//! A game's frames do not line up with the ticks, so a body may seem to jump in one tick and to stand in the next. Its
//! speed is therefore the mean over one look period after another, which comes to the same at any frame rate.

use glam::Vec2;
use pique_level::Bodies;

use crate::sim::setup::Setup;
use crate::sim::state::HostSpeeds;

/// A body that has not moved for more than this many seconds has stopped. That allows for ten frames a second.
const LONGEST_FRAME: f64 = 0.1;
/// A body that has moved faster than this, in metres a second, was put there. It has no speed and has passed nothing.
const FASTEST_BODY: f32 = 50.0;
/// A move is taken to have lasted at least this many seconds, since at a high rate one frame spans many ticks.
const SHORTEST_MOVE: f32 = 1.0 / 30.0;

pub(crate) fn measure_host_speeds(setup: &Setup, host_speeds: &mut HostSpeeds, bodies: &mut Bodies) {
    let (tick_seconds, longest_frame) =
        (setup.rate.seconds(1) as f32, (LONGEST_FRAME * setup.rate.per_second()) as u32);
    host_speeds.update(|entry| {
        let (slot, moved) = (entry.agent.slot(), std::mem::take(&mut entry.unmeasured));
        let was_put = moved.length() > FASTEST_BODY * tick_seconds.max(SHORTEST_MOVE);
        entry.last_step = if was_put { Vec2::ZERO } else { moved };
        entry.still_ticks = if entry.last_step == Vec2::ZERO { entry.still_ticks.saturating_add(1) } else { 0 };
        entry.window = (entry.window.0 + entry.last_step.length(), entry.window.1.saturating_add(1));
        let mean = entry.window.0 / (entry.window.1 as f32 * tick_seconds);
        if u64::from(entry.window.1) >= setup.look_period() {
            (entry.speed, entry.window) = (Some(mean), (0.0, 0));
        }
        let heading = entry.last_step.try_normalize().unwrap_or(bodies.velocities()[slot as usize].normalize_or_zero());
        let is_moving = entry.still_ticks <= longest_frame;
        bodies.set_velocity(slot, if is_moving { heading * entry.speed.unwrap_or(mean) } else { Vec2::ZERO });
        is_moving
    });
}
