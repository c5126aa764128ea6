//! The tick skips work by means of derived data, and takes other routes through the code in a large world. These tests
//! show that neither changes a result.

use pique::{Pack, Threads, World};
use pique_bench::{Case, City};
use pique_core::testing::sampled;

fn start(case: Case, agents: u32, threads: Threads) -> (Pack, World) {
    let pack = City { agents, map: None, case }.pack().unwrap();
    let scenario = pack.scenario("bench").unwrap();
    let mut settings = scenario.settings();
    (settings.threads, settings.avoidance) = (threads, case.is_town());
    let world = World::from_scenario(scenario, settings).unwrap();
    (pack, world)
}

/// A load starts all derived data afresh, so a world that is loaded again and again takes none of the shortcuts.
#[test]
fn a_world_that_keeps_being_loaded_does_what_an_unbroken_one_does() {
    // An NPC's memory lasts for up to 30 s, so the runs are longer than that.
    let runs = [
        (Case::City, 150, 11),
        (Case::Tripwires, 40, 19),
        (Case::Locks, 40, 31),
        (Case::Town, 100, 23),
        (Case::Watched, 60, 7),
    ];
    for (case, agents, period) in runs.into_iter().take(sampled(5) as usize) {
        let ((pack, mut whole), (_, mut loaded)) =
            (start(case, agents, Threads::none()), start(case, agents, Threads::none()));
        let mut event_count = 0;
        for tick in 0..1300 {
            if tick % period == 0 {
                assert_eq!(loaded.state_hash(), whole.state_hash(), "{case:?} at tick {tick}");
                loaded = World::load(&pack, &loaded.save(), loaded.settings().clone()).unwrap();
            }
            whole.step();
            loaded.step();
            assert_eq!(loaded.events(), whole.events(), "{case:?}");
            event_count += whole.events().len();
        }
        assert!(event_count > 500, "{case:?} had only {event_count} events");
    }
}

#[test]
fn a_large_world_is_the_same_on_any_number_of_threads() {
    for case in [Case::City, Case::Town] {
        let [alone, shared] = [Threads::none(), Threads::count(3).unwrap()].map(|threads| {
            let (_, mut world) = start(case, 4200, threads);
            (0..sampled(45)).for_each(|_| world.step());
            (world.state_hash(), world.counters().rays)
        });
        assert!(alone == shared && alone.1 > 0, "{case:?}: {alone:?} and {shared:?}");
    }
}
