//! Tests that packs, saves and replays in every released format still load completely.

use pique::{Error, Pack, Replay, Save, Threads, World};
use serde_json::{Value, json};

const V1: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../fixtures/v1");

#[test]
fn a_version_1_save_holds_what_it_did_and_goes_on() {
    let (pack, save) = (Pack::load(format!("{V1}/pack")).unwrap(), Save::read(format!("{V1}/fair.save")).unwrap());
    let summary: Value = serde_json::from_slice(&std::fs::read(format!("{V1}/fair.json")).unwrap()).unwrap();
    let mut world = World::load(&pack, &save, save.settings()).unwrap();
    let count = |kind: &str| summary["counts"][kind].as_u64().unwrap_or(0) as usize;

    assert_eq!(summary["state_hash"], format!("{:016x}", world.state_hash()));
    assert_eq!(world.view().interests().count(), count("spawned") - count("removed"));
    assert_eq!(world.view().agents().flat_map(|agent| agent.roles()).count(), count("joined") - count("left"));
    assert_eq!(world.listed_agents().count(), summary["agents"].as_object().unwrap().len());
    for agent in world.listed_agents() {
        let was = &summary["agents"][agent.name()];
        assert_eq!(serde_json::from_value::<[f32; 3]>(was["at"].clone()).unwrap(), agent.position());
        assert_eq!((&was["alert"], &was["tags"]), (&json!(agent.alert()), &json!(agent.tags().collect::<Vec<_>>())));
    }

    let before = world.counters().completions;
    for _ in 0..20 {
        world.step();
        assert_eq!(world.diagnostics(), []);
    }
    assert!(world.counters().completions > before);
}

#[test]
fn a_version_1_replay_plays() {
    let replay = Replay::read(format!("{V1}/fair.replay")).unwrap();
    let mut playback = replay.play(Threads::none()).unwrap();
    // The simulation has been corrected since this was recorded, so a step may report a difference.
    while playback.step().unwrap_or_else(|error| matches!(error, Error::Diverged { .. })) {}
    assert_eq!((playback.world().tick(), replay.ticks()), (21, 0..21));

    // The replay holds the whole pack and the whole starting world if it plays as the pack itself does today.
    let scenario = Pack::load(format!("{V1}/pack")).unwrap().scenario("fair").unwrap().clone();
    let mut world = World::from_scenario(&scenario, scenario.settings()).unwrap();
    (0..21).for_each(|_| world.step());
    assert_eq!(playback.world().state_hash(), world.state_hash());
}
