//! Internal to Pique: the demo's pack, and the code that prints a run.
//!
//! `cargo run -p pique-demo` plays the demo without building the inspector or the importers. The `pique` command
//! prints its runs with the same code, so `pique demo` gives the same output.

pub mod text;
mod transcript;

use std::io::Write;

use pique::{Extensions, LoadError, Pack, World};

pub use transcript::{EventCounts, Transcript};

/// The text that is printed after the demo's transcript.
pub const EPILOGUE: &str =
    "\nAll of that came from one data file, content/demo/night_watch.ron. Change it, and try `pique run content/demo`.";

/// Compiles the demo's pack, which is built into the program.
pub fn pack() -> Result<Pack, LoadError> {
    Pack::from_files([("night_watch.ron", include_str!("night_watch.ron"))], &Extensions::default())
}

/// Plays the demo's scenario to its end, and writes its transcript.
pub fn play(out: &mut impl Write) -> Result<(), Box<dyn std::error::Error>> {
    let pack = pack()?;
    let scenario = pack.scenarios().first().ok_or("the demo's pack has no scenario")?;
    let mut world = World::from_scenario(scenario, scenario.settings())?;
    let last_tick = world.tick_at(scenario.seconds());
    let mut transcript = Transcript::start(&mut *out, scenario.name(), &world, last_tick)?;
    let mut counts = EventCounts::default();
    while world.tick() <= last_tick {
        world.step();
        counts.add(world.events());
        transcript.write_tick(world.events())?;
    }
    transcript.finish(&counts)?;
    Ok(writeln!(out, "{EPILOGUE}")?)
}
