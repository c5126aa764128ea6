//! Going back shows what really happened, and never disturbs a game.

use pique::{Pack, Threads, World};
use pique_inspector::Inspector;
use serde_json::{Value, json};

use crate::common::{Game, Page, YARD, yard};

/// Removes the state of the controls from a frame.
fn without_controls((mut header, columns): (Value, Vec<u8>)) -> (Value, Vec<u8>) {
    header["status"].take();
    (header, columns)
}

#[test]
fn any_tick_looks_the_same_whichever_way_it_is_reached() {
    let (_folder, _, page) = yard();
    let mut seen = vec![without_controls(page.frame())];
    for tick in 1..=130 {
        page.world(json!("step"));
        if [30, 47].contains(&tick) {
            page.world(json!({ "drop": { "interest": "Noise", "at": [9, 0, 2] } }));
        }
        seen.push(without_controls(page.frame()));
    }
    assert_ne!(seen[20].1, seen[21].1);
    for tick in [46, 47, 30, 29, 0, 125, 31, 130, 15, 60] {
        assert_eq!(without_controls(page.seek(tick)), seen[tick as usize], "tick {tick}");
    }
    assert_eq!(page.events("Noise appears").len(), 3);
}

#[test]
fn a_change_in_the_past_forgets_the_future() {
    let (_folder, _, page) = yard();
    page.seek(60);
    page.world(json!({ "drop": { "interest": "Chair", "at": [18, 0, 8] } }));
    page.seek(90);
    page.seek(10);
    page.world(json!({ "remove": 1 }));
    assert_eq!(page.frame().0["status"]["span"]["head"], 10);
    assert_eq!(page.seek(90).0["interests"], 0);
    assert_eq!(page.events("Chair appears").len(), 1);
}

#[test]
fn a_break_pauses_just_after_its_event_each_time_that_it_is_played_over() {
    let (_folder, _, page) = yard();
    page.world(json!({ "breaks": [{ "kinds": ["spawned"], "text": "NOISE" }] }));
    page.world(json!({ "speed": 64 }));
    for _ in 0..2 {
        page.seek(0);
        page.world(json!({ "play": true }));
        let (header, _) = page.frame_where(|header| header["status"]["is_playing"] == false);
        assert_eq!((&header["tick"], &header["status"]["broke_on"]["tick"]), (&json!(121), &json!(120)));
        assert_eq!(header["sounds"], json!([{ "tick": 120, "at": [12.0, 0.0, 5.0], "range": 15.0 }]));
    }
}

#[test]
fn a_selected_agent_has_its_tree_its_memory_and_a_reason() {
    let (_folder, _, page) = yard();
    page.seek(125);
    let panels = page.world(json!({ "panels": { "agent": 0, "state": "Post", "interest": 1 } }));
    let (agent, seats) = (&panels["agent"], &panels["interest"]["sheet"]["roles"][0]);
    let states = agent["sheet"]["states"].as_array().unwrap().iter().filter(|state| state["is_active"] == true);
    assert_eq!(states.map(|state| &state["name"]).collect::<Vec<_>>(), ["Default", "Interest"]);
    assert_eq!(agent["sheet"]["things"][1]["subject"]["name"], "Noise");
    let findings = agent["nearby"][1]["answer"]["findings"].as_array().unwrap();
    assert_eq!(findings.iter().find(|finding| finding["passed"] == false).unwrap()["check"], "busy");
    assert_eq!(agent["state"]["holds"], false);
    assert_eq!(seats["members"], json!([[{ "id": 0, "name": "Abe" }, "Interact"]]));
}

#[test]
fn a_games_past_is_shown_without_touching_its_world() {
    let game = Game::start();
    game.page.frame_where(|header| header["tick"].as_u64().unwrap() > 60);
    game.page.world(json!({ "play": false }));
    let (present, hash) = (without_controls(game.page.frame()), game.with_world(|world| world.state_hash()));
    let past = game.page.seek(0);
    assert_eq!(past.0["tick"], 0);
    assert_ne!(past.1, present.1);
    assert_eq!(game.page.post("/world", r#"{"remove": 1}"#).status, 422);
    assert_eq!(game.with_world(|world| world.state_hash()), hash);
    assert_eq!(without_controls(game.page.seek(u64::MAX)), present);

    game.page.world(json!("step"));
    assert_eq!(game.with_world(|world| world.tick()), present.0["tick"].as_u64().unwrap() + 1);
}

#[test]
fn a_game_may_replace_its_world() {
    let game = Game::start();
    game.page.frame_where(|header| header["tick"].as_u64().unwrap() > 5);
    game.page.world(json!({ "play": false }));
    game.with_world(|world| *world = World::new(&Pack::from_ron("[]").unwrap(), Default::default()).unwrap());
    (0..3).for_each(|_| drop(game.page.world(json!("step"))));
    let (header, _) = game.page.seek(0);
    assert_eq!((&header["tick"], &header["agents"]), (&json!(0), &json!(0)));
    assert_eq!(game.page.events(""), [""; 0]);
}

#[test]
fn a_replay_can_be_gone_through_and_not_changed() {
    let pack = Pack::from_ron(YARD).unwrap();
    let mut world = World::from_scenario(&pack.scenarios()[0], pack.scenarios()[0].settings()).unwrap();
    world.start_recording();
    (0..150).for_each(|_| world.step());
    let (replay, inspector) = (world.stop_recording().unwrap(), Inspector::serve(0).unwrap());
    let page = Page::of(&inspector);
    std::thread::spawn(move || inspector.run_replay("yard", replay.play(Threads::none())?, replay.ticks().end));
    let (_folder, _, live) = yard();
    for tick in [150, 40, 122, 3] {
        assert_eq!(without_controls(page.seek(tick)), without_controls(live.seek(tick)), "tick {tick}");
    }
    assert_eq!(page.post("/world", r#"{"remove": 1}"#).status, 422);
    assert_eq!(page.world(json!({ "panels": {} }))["problems"], json!([]));
}
