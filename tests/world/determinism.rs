//! The same pack, seed and commands give the same events in the same order, and the same state.

use pique::{Event, Pack, Threads, World};

use crate::common::{of_kind, run_until};

/// Enough agents for every parallel phase to have several jobs.
fn town(extra: &str) -> Pack {
    let rows: Vec<String> =
        (0..120).map(|z| (0..120).map(|x| if x % 12 == 6 && z % 12 > 3 { '#' } else { '.' }).collect()).collect();
    let scenario = format!(
        r#"[Scenario(name: "town", seconds: 5, ray_budget: 60, level: Grid(rows: {rows:?}),
            crowds: [(archetype: "Citizen", count: 1100, wander: 20), (archetype: "Intruder", count: 20, wander: 20)],
            interests: [(interest: "Chore", count: 150), (interest: "Dice", count: 30)],
            script: [
                {extra}
                (every: 0.5, crowd: "Intruder", run: [Random([(1, Spawn(interest: "Tread")), (1, Signal("quiet"))])]),
                (time: 1, every: 2, anywhere: 20, run: [Spawn(interest: "Crash")]),
            ],
        )]"#
    );
    let files = [("city.ron", include_str!("../../content/city/city.ron")), ("town.ron", &scenario)];
    Pack::from_files(files, &Default::default()).unwrap()
}

fn start(pack: &Pack, seed: u64, threads: Threads) -> World {
    let scenario = pack.scenario("town").unwrap();
    let mut settings = scenario.settings();
    (settings.seed, settings.threads) = (seed, threads);
    World::from_scenario(scenario, settings).unwrap()
}

fn finish(mut world: World) -> (Vec<Event>, u64) {
    (run_until(&mut world, 5.0), world.state_hash())
}

#[test]
fn the_number_of_threads_changes_nothing_and_the_seed_does() {
    let pack = town("");
    let [one, two, seven] = [1, 2, 7].map(|count| finish(start(&pack, 0, Threads::count(count).unwrap())));
    for kind in ["completed", "saw", "retargeted", "cancelled"] {
        assert!(!of_kind(&one.0, kind).is_empty(), "the run has no `{kind}`");
    }
    assert!(one == two && one == seven);
    assert_ne!(one.1, finish(start(&pack, 1, Threads::none())).1);
}

#[test]
fn a_restored_snapshot_continues_identically() {
    let mut world = start(&town(""), 0, Threads::default());
    run_until(&mut world, 3.1);
    let snapshot = world.snapshot();
    let first = (run_until(&mut world, 5.0), world.state_hash());
    world.restore(&snapshot).unwrap();
    assert!(finish(world) == first);
}

#[test]
fn adding_a_bark_moves_no_other_roll() {
    let bark = r#"(every: 0.5, crowd: "Intruder", run: [Random([(1, Say("Hm.")), (1, Say("Ha."))])]),"#;
    let [plain, mut barking] = ["", bark].map(|extra| finish(start(&town(extra), 0, Threads::default())).0);
    assert!(barking.len() > plain.len());
    barking.retain(|event| event.kind.name() != "said" || !event.agent.as_ref().unwrap().name.starts_with("Intruder"));
    assert!(plain == barking);
}
