//! Missions, and the blocks that a whole level needs: shared opinions, lines, regions of several boxes, and crowded walks.

use pique::{Pack, Viewpoint};

use crate::common::*;
use crate::manual_examples::{MISSIONS, examples};
use crate::saves::{cut, holds_when_disturbed};

fn check_expectations(pack: &Pack) {
    for scenario in pack.scenarios() {
        let (mut world, mut judge) = (world_of(scenario), scenario.judge());
        while world.tick() <= world.tick_at(scenario.seconds()) {
            world.step();
            judge.observe(&world);
        }
        assert_eq!(failures(scenario, &judge, &[]), "");
    }
}

#[test]
fn the_manuals_examples_hold_through_saves_and_reloads() {
    assert!(examples(MISSIONS).len() >= 3);
    for text in examples(MISSIONS) {
        let (pack, again) = (pack(&text), pack(&text));
        assert_eq!((pack.warnings(), &pack.lints()[..]), (&[][..], &[][..]));
        check_expectations(&pack);
        for scenario in pack.scenarios() {
            holds_when_disturbed(scenario, 7, |world| *world = cut(&pack, world));
            holds_when_disturbed(scenario, 31, |world| world.reload(&again).unwrap());
        }
    }
}

const CAST: &str =
    r#"Archetype(name: "N"), Archetype(name: "P", player: true), WorldFacts({"x": 0}), Action(name: "A")"#;

fn scenario_with(fields: &str) -> String {
    format!(
        r#"[{CAST}, Scenario(name: "s", seconds: 3, level: Open(size: (9, 9)),
        agents: [(name: "Abe", archetype: "N", at: (1, 0, 1)), (name: "Wren", archetype: "P", at: (3, 0, 1))], {fields})]"#
    )
}

#[test]
fn losing_beats_winning_an_objective_stays_done_and_a_mission_ends_once() {
    let mission = |lost: &str| {
        let text = scenario_with(&format!(
            r#"mission: (lost: [(text: "At {{floor(time)}}", when: "{lost}")], objectives: [
                (name: "brief", text: "", done: "time < 1"), (name: "late", text: "", done: "time >= 2"),
                (name: "extra", text: "", done: "world.x == 1", optional: true)])"#
        ));
        let events = run_until(&mut world_of(&pack(&text).scenarios()[0]), 3.0);
        events.iter().filter(|it| it.kind.name().starts_with("mission")).map(ToString::to_string).collect::<Vec<_>>()
    };
    assert_eq!(mission("world.x == 1"), ["The mission is won"]);
    assert_eq!(mission("time >= 2"), ["The mission is lost: At 2"]);
}

#[test]
fn only_the_players_own_side_is_told_of_her_mission() {
    let pack = pack(&scenario_with(r#"mission: (objectives: [(name: "o", text: "", done: "time > 1")])"#));
    let mut world = world_of(&pack.scenarios()[0]);
    let observers = ["P", "N"].map(|side| world.add_observer(Viewpoint::Faction(side.into())).unwrap());
    let mut replicas = [pique::Replica::default(), pique::Replica::default()];
    let mut told = [0, 0];
    for _ in 0..60 {
        world.step();
        for ((&observer, replica), told) in observers.iter().zip(&mut replicas).zip(&mut told) {
            if let Some(update) = world.update_for(observer).unwrap() {
                replica.apply(update).unwrap();
                *told += of_kind(replica.events(), "mission_won").len();
            }
        }
    }
    assert_eq!(told, [1, 0]);
}

#[test]
fn mistakes_are_errors_that_name_their_cause() {
    for (fields, cause) in [
        (r#"mission: (lost: [(text: "x")])"#, "needs a `when`"),
        (r#"mission: (objectives: [(name: "o", text: "{world.y}", done: "true")])"#, "`y`"),
        (r#"mission: (objectives: [(name: "o", text: "", done: "1")])"#, "number"),
        (r#"hud: (keys: [(key: "W", text: "", action: "A")])"#, "already uses"),
        (r#"hud: (keys: [(key: "Shift", text: "", action: "A")])"#, "one letter"),
        (r#"hud: (keys: [(key: "k", text: "", action: "B")])"#, "unknown action"),
    ] {
        let error = Pack::from_ron(&scenario_with(fields)).unwrap_err().to_string();
        assert!(error.contains(cause), "{fields}: {error}");
    }
    for (text, cause) in [
        (r#"[SharedOpinions({"x": "text"})]"#, "a number or a bool"),
        (r#"[Rules(name: "R", situations: [(name: "S", lines: (say: ["a"]), rules: [()])])]"#, "has no `rules`"),
    ] {
        assert!(Pack::from_ron(text).unwrap_err().to_string().contains(cause), "{text}");
    }
}

#[test]
fn a_crowd_is_shared_among_the_boxes_of_its_region_by_area() {
    let pack = pack(&format!(
        r#"[{CAST}, Scenario(name: "s", seconds: 1, level: Open(size: (90, 30)), crowds: [(archetype: "N", count: 200, region: "R")],
        regions: [(name: "R", from: (0, 0, 0), to: (10, 0, 30)), (name: "R", from: (60, 0, 0), to: (90, 0, 30))])]"#
    ));
    let world = world_of(&pack.scenarios()[0]);
    let between = |low, high| world.view().agents().filter(|it| (low..=high).contains(&it.position()[0])).count();
    assert!((30..70).contains(&between(0.0, 10.0)) && between(0.0, 10.0) + between(60.0, 90.0) == 200);
}

/// A walker, some NPCs who are interacting and so do not step aside, and the point that he has to get to.
fn walk_among(name: usize, level: &str, [from, to]: [[f32; 2]; 2], standing: &[[f32; 2]]) -> String {
    let others =
        standing.iter().zip(0..).map(|([x, z], n)| format!(r#"(name: "{n}", archetype: "S", at: ({x}, 0, {z})),"#));
    format!(
        r#"Scenario(name: "{name}", {level}, seconds: 12, interests: [(interest: "Stay", at: ({0}, 0, {1}))],
        agents: [{4} (name: "W", archetype: "N", at: ({0}, 0, {1}))], script: [(time: 1, agent: "W", run: [MoveTo(to: ({2}, 0, {3}))])],
        expect: [Happens(event: "arrived", agent: "W")]),"#,
        from[0],
        from[1],
        to[0],
        to[1],
        others.collect::<String>()
    )
}

const STANDERS: &str = r#"Tags(["S"]), Archetype(name: "N"), Archetype(name: "S", faction: "N", tags: ["S"]), Interest(name: "Stay",
    senses: [Nearby(range: 9)], eligible: (requires: ["S"]), roles: [(name: "R", max: 4, approach: (within: 9), interact: (seconds: 99))]),"#;

#[test]
fn a_walker_gets_out_of_a_circle_of_people_whose_gaps_are_just_wide_enough() {
    let mut random = pique_core::Random::new(1);
    let mut near = |metres: f32| [(); 2].map(|()| 10.0 + metres * (2.0 * random.unit() as f32 - 1.0));
    let circle = [[10.95, 10.0], [9.05, 10.0], [10.0, 10.95], [10.0, 9.05]];
    let ends =
        (0..).map(|_| [near(0.25), near(7.0)]).filter(|[_, to]| (to[0] - 10.0).abs() + (to[1] - 10.0).abs() > 4.0);
    let walks: String =
        ends.zip(0..20).map(|(ends, name)| walk_among(name, "level: Open(size: (20, 20))", ends, &circle)).collect();
    check_expectations(&pack(&format!("[{STANDERS} {walks}]")));
}

#[test]
fn a_walker_on_a_mesh_goes_round_someone_who_stands_at_a_corner() {
    let mut random = pique_core::Random::new(1);
    let mut near = |middle: f32| middle + 0.6 * (random.unit() as f32 - 0.5);
    let walk =
        |name| walk_among(name, r#"extends: "base""#, [[47.9, near(45.2)], [40.0, 43.0]], &[[near(48.1), near(43.5)]]);
    let text = format!(
        r#"[{STANDERS} {} Scenario(name: "base", seconds: 0, level: File(path: "floor.obj"),
        obstacles: [Cover(from: (44.5, 0, 44), to: (47.5, 0, 46.5))], expect: [Never(event: "saw")])]"#,
        (0..20).map(walk).collect::<String>()
    );
    let floor = "v 0 0 0\nv 0 0 56\nv 68 0 56\nv 68 0 0\nf 1 2 3 4\n";
    check_expectations(&Pack::from_files([("p.ron", &*text), ("floor.obj", floor)], &Default::default()).unwrap());
}

#[test]
fn a_mission_is_lost_even_if_its_reason_names_someone_who_has_gone() {
    let pack = pack(&scenario_with(
        r#"mission: (lost: [(text: "{self.name} is gone", when: "time > 1")]), script: [(agent: "Wren", run: [Despawn])]"#,
    ));
    let (mut world, mut other) = (world_of(&pack.scenarios()[0]), world_of(&pack.scenarios()[0]));
    let events = run_until(&mut world, 3.0);
    assert_eq!(of_kind(&events, "mission_lost")[0].to_string(), "The mission is lost: ? is gone");
    assert!(diagnostics_of(&mut other, 90).contains("someone who is absent"));
}
