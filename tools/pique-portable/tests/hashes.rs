//! Tests that this machine gives the committed hashes. `.ci/targets` checks the other targets against the same hashes.

use pique::{Threads, World};
use pique_portable::{pack, play};

#[test]
fn a_whole_run_and_a_loaded_one_give_the_committed_hashes() {
    let committed = include_str!("../hashes.txt").replace("\r\n", "\n");
    let whole = play(None, Threads::default()).unwrap();
    assert_eq!(whole.hashes, committed, "if the simulation was meant to change, run `.ci/targets --rewrite`");
    let rest = play(Some(whole.save.as_bytes()), Threads::none()).unwrap();
    assert_eq!(rest.hashes, committed[committed.find("end").unwrap()..]);
}

#[test]
fn the_scenario_is_as_busy_as_it_says() {
    let pack = pack().unwrap();
    let scenario = &pack.scenarios()[0];
    let (mut world, mut judge) = (World::from_scenario(scenario, scenario.settings()).unwrap(), scenario.judge());
    while world.tick() <= world.tick_at(scenario.seconds()) {
        world.step();
        judge.observe(&world);
    }
    assert_eq!(judge.verdicts().into_iter().filter_map(|verdict| verdict.failure).collect::<Vec<_>>(), [""; 0]);
}
