//! The blocks for people work with a game's own bodies and rays, and on any number of threads.

use pique::{Threads, World};

use crate::common::{failures, fixture, of_kind, pack, run_until};
use crate::host::{Physics, play};
use crate::manual_examples::{PEOPLE, for_each_scenario, listings};

#[test]
fn each_scenario_holds_with_the_games_own_bodies_and_rays() {
    let mut failed = String::new();
    for_each_scenario(&[PEOPLE], |_, scenario| {
        for batch_rays in [false, true].into_iter().filter(|_| !scenario.name().ends_with("walls")) {
            let (events, judge) = play(scenario, &Physics { wall: f32::MAX }, batch_rays);
            failed += &failures(scenario, &judge, &events);
        }
    });
    assert!(failed.is_empty(), "{failed}");
}

#[test]
fn the_games_own_wall_blocks_in_view() {
    let pack = fixture("people");
    let scenario = pack.scenario("in_view_goes_by_range_and_cone_for_anyone").unwrap();
    for batch_rays in [false, true] {
        assert_eq!(of_kind(&play(scenario, &Physics { wall: 4.0 }, batch_rays).0, "signal").len(), 0);
    }
}

#[test]
fn a_crowd_that_uses_every_block_is_the_same_on_any_number_of_threads() {
    let definitions = listings(PEOPLE).concat();
    let pack = pack(&format!(
        r#"[{definitions} Archetype(name: "Slow", extends: "Guard", turn_rate: 200),
        Scenario(name: "crowd", seconds: 5, level: Open(size: (150, 150)), regions: [(name: "Kitchen", from: (0, 0, 0), to: (90, 0, 150))],
            crowds: [(archetype: "Guest", count: 500, wander: 8), (archetype: "Slow", count: 500, wander: 8), (archetype: "Visitor", count: 60, wander: 8)],
            interests: [(interest: "Bar", count: 20), (interest: "Gun", count: 60), (interest: "GunRack", count: 9), (interest: "Body", count: 20)],
            script: [(time: 1, crowd: "Visitor", run: [Random([(1, SetStance(Crouching)), (6, SetStance(Standing))])])])]"#
    ));
    let scenario = pack.scenario("crowd").unwrap();
    let [one, three] = [1, 3].map(|count| {
        let mut settings = scenario.settings();
        settings.threads = Threads::count(count).unwrap();
        let mut world = World::from_scenario(scenario, settings).unwrap();
        (run_until(&mut world, 5.0), world.state_hash())
    });
    for kind in ["queued", "picked_up", "saw", "said"] {
        assert!(!of_kind(&one.0, kind).is_empty(), "the run has no `{kind}`");
    }
    assert!(one == three);
}
