//! Tests that packs, saves, replays and streamed areas in every released format still load completely.

use pique::{Area, Error, Pack, Replay, Save, Threads, World};
use serde_json::{Value, json};

/// The files of one format: its folder, and the name of its scenario.
#[derive(Clone, Copy)]
struct Fixture(&'static str, &'static str);

const V1: Fixture = Fixture("v1", "fair");
const V2: Fixture = Fixture("v2", "ball");

impl Fixture {
    fn path(self, file: &str) -> String {
        format!("{}/../../fixtures/{}/{file}", env!("CARGO_MANIFEST_DIR"), self.0)
    }

    fn pack(self) -> Pack {
        Pack::load(self.path("pack")).unwrap()
    }

    fn load(self, name: &str) -> World {
        let save = Save::read(self.path(&format!("{name}.save"))).unwrap();
        World::load(&self.pack(), &save, save.settings()).unwrap()
    }
}

#[test]
fn a_save_of_each_format_holds_what_it_did_and_goes_on() {
    for fixture @ Fixture(_, name) in [V1, V2] {
        let summary = std::fs::read(fixture.path(&format!("{name}.json"))).unwrap();
        let (mut world, summary) = (fixture.load(name), serde_json::from_slice::<Value>(&summary).unwrap());
        let count = |kind: &str| summary["counts"][kind].as_u64().unwrap_or(0) as usize;

        assert_eq!(summary["state_hash"], format!("{:016x}", world.state_hash()));
        assert_eq!(world.view().interests().count(), count("spawned") - count("removed"));
        assert_eq!(world.view().agents().flat_map(|agent| agent.roles()).count(), count("joined") - count("left"));
        assert_eq!(world.listed_agents().count(), summary["agents"].as_object().unwrap().len());
        for agent in world.listed_agents() {
            let (was, tags) = (&summary["agents"][agent.name()], agent.tags().collect::<Vec<_>>());
            assert_eq!(serde_json::from_value::<[f32; 3]>(was["at"].clone()).unwrap(), agent.position());
            assert_eq!((&was["alert"], &was["tags"]), (&json!(agent.alert()), &json!(tags)));
        }

        let mut someone_has_finished = false;
        for _ in 0..20 {
            world.step();
            assert_eq!(world.diagnostics(), []);
            someone_has_finished |= world.events().iter().any(|event| json!(event)["reason"] == "completed");
        }
        assert!(someone_has_finished);
    }
}

#[test]
fn a_replay_of_each_format_plays() {
    for (fixture @ Fixture(_, name), ticks) in [(V1, 21), (V2, 61)] {
        let replay = Replay::read(fixture.path(&format!("{name}.replay"))).unwrap();
        let mut playback = replay.play(Threads::none()).unwrap();
        // The simulation may have been corrected since this was recorded, so a step may report a difference.
        while playback.step().unwrap_or_else(|error| matches!(error, Error::Diverged { .. })) {}
        assert_eq!((playback.world().tick(), replay.ticks()), (ticks, 0..ticks));

        // The replay holds the whole pack and the whole starting world if it plays as the pack itself does today.
        let scenario = fixture.pack().scenario(name).unwrap().clone();
        let mut world = World::from_scenario(&scenario, scenario.settings()).unwrap();
        (0..ticks).for_each(|_| world.step());
        assert_eq!(playback.world().state_hash(), world.state_hash());
    }
}

fn assert_abe_remembers_wren(world: &World) {
    let [abe, wren] = ["Abe", "Wren"].map(|name| world.view().agent_named(name).unwrap());
    assert_eq!(abe.opinion_of(wren.id(), "warnings"), Some(pique::Value::Number(2.0)));
    assert_eq!(abe.fact("charge"), Some(pique::Value::Agent(Some(wren.id()))));
    assert_eq!(abe.fact("spot"), Some(pique::Value::Point(Some([6.0, 0.0, 4.0]))));
    assert!(abe.treats_as_enemy(wren.id()));
}

#[test]
fn a_format_2_save_holds_its_people_its_places_and_its_mission() {
    let mut world = V2.load("ball");
    assert_abe_remembers_wren(&world);
    let view = world.view();
    assert_eq!(view.interest_labelled("lantern").unwrap().carrier(), view.agent_named("Wren").map(|it| it.id()));
    assert_eq!(view.agents().filter(|agent| agent.place_in_queue().is_some()).count(), 2);
    assert!(view.agent_named("Bo").unwrap().goal().is_some());

    // The climb that was under way ends, and only the second objective is still to be done.
    let mut later = Vec::new();
    for _ in 0..40 {
        world.step();
        later.extend(world.events().iter().map(|event| event.kind.name()));
    }
    for kind in ["crossed", "objective_done", "mission_won"] {
        assert_eq!(later.iter().filter(|it| **it == kind).count(), 1, "{kind}");
    }
}

#[test]
fn a_format_2_area_goes_back_into_its_world() {
    let mut world = V2.load("kitchen");
    assert!(world.view().agent_named("Abe").is_none());
    world.put_back(&Area::from_bytes(&std::fs::read(V2.path("kitchen.area")).unwrap()).unwrap()).unwrap();
    assert_abe_remembers_wren(&world);
}
