//! A replay is opened and played, with the pack and the level that it holds.
#![no_main]

use pique::{ActionContext, Error, Pack, Replay, Threads, World};
use pique_fuzz::worlds::{PACKS, may_be_crowded, part_way};
use pique_fuzz::{envelope, seeds};

/// Records a few steps, with each kind of input that a game can give between them.
fn record(pack: &Pack, mut world: World) -> Vec<u8> {
    world.start_recording();
    let start = world.snapshot();
    world.step();
    let first = world.view().agents().next().map(|agent| agent.id());
    if let Some(agent) = first {
        _ = world.move_to(agent, [2.0, 0.0, 2.0]);
        _ = world.run(&pack.compile_actions("[Signal(\"hello\")]").unwrap(), ActionContext::agent(agent));
    }
    world.step();
    if let Ok(area) = world.take_area([0.0; 3], [5.0; 3]) {
        world.step();
        _ = world.put_back(&area);
    }
    world.step();
    _ = world.restore(&start);
    world.step();
    envelope::open(world.stop_recording().unwrap().as_bytes())
}

fn write_seeds() {
    // A replay holds its pack, so the manual's small packs leave the most room for the rest to be changed.
    let examples = seeds::examples("ron").into_iter().filter(|text| !may_be_crowded(text) && !text.contains("uses:"));
    let small: Vec<Pack> = examples.filter_map(|text| Pack::from_ron(&text).ok()).collect();
    for pack in small.iter().chain(&PACKS[2..4]) {
        seeds::write("replays", pack.scenarios().iter().take(2).map(|scenario| record(pack, part_way(scenario, 0.3))));
    }
}

fn play(bytes: &[u8]) {
    _ = Replay::from_bytes(bytes);
    if may_be_crowded(&String::from_utf8_lossy(bytes)) {
        return;
    }
    let replay = Replay::from_bytes(&envelope::seal(b"PIQUEREP", bytes));
    let Ok(mut playback) = replay.and_then(|replay| replay.play(Threads::none())) else { return };
    for _ in 0..16 {
        if !matches!(playback.step(), Ok(true) | Err(Error::Diverged { .. })) {
            break;
        }
    }
}

libfuzzer_sys::fuzz_target!(init: write_seeds(), |bytes: &[u8]| play(bytes));
