//! Plays one busy scenario, and hashes everything that it produces. `.ci/targets` checks that every target gives the
//! hashes in `hashes.txt`.

#[cfg(target_family = "wasm")]
mod wasm;

use pique::{Error, Extensions, LoadError, Pack, Save, Settings, Threads, World};
use xxhash_rust::xxh3::{Xxh3, xxh3_64};

/// The time at which the world is saved, in seconds.
const SAVE_SECONDS: f64 = 6.0;

/// The results of a run.
pub struct Outcome {
    /// The hashes, one on each line. The lines for the part after the save start with `end`.
    pub hashes: String,
    /// The save that the run made, or that it continued from.
    pub save: Save,
}

/// Compiles the pack, which is built in because wasm has no file system.
pub fn pack() -> Result<Pack, LoadError> {
    let files = [
        ("fair.ron", include_str!("../../../fixtures/v1/pack/fair.ron")),
        ("haggle.sud", include_str!("../../../fixtures/v1/pack/haggle.sud")),
    ];
    Pack::from_files(files, &Extensions::default())
}

/// Plays the whole scenario, or continues it from a save.
pub fn play(from: Option<&[u8]>, threads: Threads) -> Result<Outcome, Box<dyn std::error::Error>> {
    let pack = pack()?;
    let scenario = pack.scenario("fair")?;
    let observers: Vec<&str> = scenario.observers().collect();
    let on_threads = |mut settings: Settings| {
        settings.threads = threads;
        settings
    };
    let (mut world, save, before) = match from.map(Save::from_bytes).transpose()? {
        Some(save) => (World::load(&pack, &save, on_threads(save.settings()))?, save, String::new()),
        None => {
            let mut world = World::from_scenario(scenario, on_threads(scenario.settings()))?;
            let hashes = play_until(SAVE_SECONDS, "cut", &mut world, &observers)?;
            let save = world.save();
            (world, save, hashes)
        }
    };
    let hashes = before + &play_until(scenario.seconds(), "end", &mut world, &observers)?;
    Ok(Outcome { hashes, save })
}

fn play_until(seconds: f64, name: &str, world: &mut World, observers: &[&str]) -> Result<String, Error> {
    let (mut events, mut updates) = (Xxh3::new(), Xxh3::new());
    while world.tick() <= world.tick_at(seconds) {
        world.step();
        events.update(&serde_json::to_vec(world.events()).map_err(|error| Error::BadValue(error.to_string()))?);
        for observer in observers {
            let update = world.update_for(world.observer_named(observer)?)?;
            updates.update(&update.map(pique::Update::to_bytes).unwrap_or_default());
        }
    }
    let hashes = [
        ("state", world.state_hash()),
        ("events", events.digest()),
        ("observers", updates.digest()),
        ("save", xxh3_64(world.save().as_bytes())),
    ];
    Ok(hashes.map(|(what, hash)| format!("{name} {what} {hash:016x}\n")).concat())
}
