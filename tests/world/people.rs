//! The blocks for people work with a game's own bodies and rays, and on any number of threads.

use pique::{Threads, World};

use crate::common::{failures, fixture, of_kind, pack, run_until, world_of};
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

#[test]
fn a_member_is_promoted_even_while_someone_waits_for_his_role() {
    let pack = pack(
        r#"[Archetype(name: "A"), Interest(name: "Shop", senses: [Nearby(range: 30)], roles: [
                (name: "Clerk", interact: (seconds: 9)),
                (name: "Customer", min: 1, max: 2, queue: (places: 2), approach: (), interact: (seconds: 9))]),
            Scenario(name: "s", seconds: 3, level: Open(size: (20, 20)), interests: [(interest: "Shop", at: (9, 0, 9))],
                agents: [(name: "Al", archetype: "A", at: (9, 0, 8)), (name: "Bea", archetype: "A", at: (7, 0, 9)),
                    (name: "Cy", archetype: "A", at: (9, 0, 12)), (name: "Di", archetype: "A", at: (15, 0, 9))],
                script: [(time: 2, agent: "Al", run: [KnockOut])])]"#,
    );
    let events = run_until(&mut world_of(&pack.scenarios()[0]), 3.0);
    assert_eq!([of_kind(&events, "queued").len(), of_kind(&events, "cancelled").len()], [1, 0]);
    assert!(
        events.iter().any(|it| matches!(it.kind, pique::EventKind::Left { reason: pique::LeaveReason::Promoted, .. }))
    );
}

#[test]
fn a_script_can_name_the_interest_that_a_fact_refers_to() {
    let text = r#"[Facts({"errand": Nothing}), Archetype(name: "A"),
        Interest(name: "Hat", senses: [Nearby(range: 9)], conversation: "talk",
            roles: [(name: "Finder", interact: (seconds: 2), on_join: [Set("self.errand", "source")])]),
        Scenario(name: "s", seconds: 3, level: Open(size: (9, 9)), interests: [(interest: "Hat", at: (2, 0, 2))],
            agents: [(name: "Al", archetype: "A", at: (1, 0, 1))])]"#;
    let files = [("pack.ron", text), ("talk.sud", "Finder: A {Finder.errand}!\n")];
    let pack = pique::Pack::from_files(files, &Default::default()).unwrap();
    let events = run_until(&mut world_of(&pack.scenarios()[0]), 3.0);
    assert!(of_kind(&events, "said")[0].to_string().contains("A Hat!"), "{events:?}");
}
