//! Property tests over generated trees: sleeping, the fast path, the decision cache, saving and linking change nothing,
//! and every enter has one exit.
//!
//! The host itself checks, at each call, that enters and exits pair and that exits go leaf first.

use std::cell::Cell;

use pique_core::Random;
use pique_core::testing::sampled;
use pique_statetree::{ExitReason, Instance, Progress, StateId};
use proptest::prelude::any;
use proptest::test_runner::{Config, RngSeed, TestRunner};

use crate::generate::{EVENTS, FLAGS, generate, generate_below};
use crate::host::Agent;

const TICKS: u64 = 120;

pub fn for_each_seed(cases: u32, check: impl Fn(u64)) {
    let config =
        Config { cases: sampled(cases), rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..Config::default() };
    let test = |seed| {
        check(seed);
        Ok(())
    };
    TestRunner::new(config).run(&proptest::strategy::Strategy::no_shrink(any::<u64>()), test).unwrap();
}

/// Makes random changes to an agent's world before a tick. The changes depend only on the seed and the tick.
pub fn randomise_world(agent: &mut Agent, seed: u64) {
    let Agent { tree, instance, host } = agent;
    let mut random = Random::new(seed).keyed(host.clock.now());
    let states: Vec<StateId> = tree.states().collect();
    let any_state = |random: &mut Random| states[random.below(states.len() as u32) as usize];
    host.seed = seed;
    match random.below(60) {
        0..8 => host.toggle(random.below(FLAGS) as u8),
        8..10 => host.set_level(random.below(2) as usize, f64::from(random.below(5)) - 1.0),
        10..14 => {
            for _ in 0..=random.below(2) {
                let sent =
                    instance.send(tree, EVENTS[random.below(2) as usize], Some(f64::from(random.below(4)).into()));
                host.log.push(format!("{sent:?}"));
            }
        }
        14..16 => host.set_vetoed((0..random.below(5)).map(|_| any_state(&mut random)).collect()),
        16 => drop(instance.force(tree, host, any_state(&mut random))),
        17 => instance.set(tree, tree.key("n").unwrap(), f64::from(random.below(4))).unwrap(),
        18 if random.below(4) == 0 => instance.stop(tree, host, ExitReason::Host(1)),
        19..30 if instance.progress().is_over() => drop(instance.start(tree, host)),
        _ => {}
    }
}

/// Runs a tick, and returns its log and its trace. Traces of conditions are left out, because a tree that is polled
/// more often tests them more often.
fn tick(agent: &mut Agent, seed: u64, poll: bool) -> (String, Vec<String>, Progress) {
    randomise_world(agent, seed);
    let log = if poll { agent.poll() } else { agent.tick() };
    assert_eq!(agent.host.open_states, agent.instance.active(&agent.tree));
    (log, agent.host.trace.drain(..).filter(|line| !line.starts_with('?')).collect(), agent.progress())
}

#[test]
fn a_sleeping_run_equals_one_polled_every_tick_and_enters_pair_with_exits() {
    let (slept, seen) = (Cell::new(0), Cell::new(0_u32));
    let rare = ["Suspended", "++", "TimedOut", "StateCompleted", "no time passing", "no transition took", "request"];
    for_each_seed(400, |seed| {
        let text = generate(seed).linked;
        let mut sleeping = Agent::first_of(&text);
        let mut polled = sleeping.clone();
        for now in 0..TICKS {
            let calls = (sleeping.host.calls, polled.host.calls);
            let expected = tick(&mut polled, seed, true);
            assert_eq!(tick(&mut sleeping, seed, false), expected, "at tick {now} of {text}");
            slept.set(slept.get() + u32::from(sleeping.host.calls == calls.0 && polled.host.calls > calls.1));
            seen.set(
                (0..rare.len()).fold(seen.get(), |seen, bit| seen | u32::from(expected.0.contains(rare[bit])) << bit),
            );
        }
        sleeping.instance.stop(&sleeping.tree, &mut sleeping.host, ExitReason::Stopped);
        assert!(sleeping.host.open_tasks.is_empty() && sleeping.host.open_states.is_empty(), "{text}");
    });
    assert!(slept.get() > sampled(15_000), "only {} ticks were slept through", slept.get());
    assert_eq!(seen.get().count_ones() as usize, rare.len(), "the trees miss some of {rare:?}");
}

#[test]
fn the_fast_path_and_the_decision_cache_match_the_rules() {
    // A delay at the root, even one that never starts, turns off the fast path and the decision cache for every state.
    const NO_SHORTCUTS: &str = r#"(on: Event("never"), delay: 1, to: "$root")"#;
    let spared = Cell::new(0);
    for_each_seed(500, |seed| {
        let has_fast_path = seed % 4 != 0;
        let text = generate_below("", seed, has_fast_path);
        let mut agents = [&text, &generate_below(NO_SHORTCUTS, seed, has_fast_path)].map(|text| Agent::first_of(text));
        for now in 0..TICKS {
            let [quick, by_rules] = agents.each_mut().map(|agent| {
                randomise_world(agent, seed);
                (agent.tick(), std::mem::take(&mut agent.host.trace), agent.instance.leaf(), agent.instance.wake())
            });
            assert_eq!(quick, by_rules, "at tick {now} of {text}");
            let [quick, by_rules] = agents.each_mut().map(|agent| std::mem::take(&mut agent.host.calls));
            spared.set(spared.get() + u32::from(quick < by_rules));
        }
    });
    assert!(spared.get() > sampled(100), "only {} ticks were spared a question", spared.get());
}

#[test]
fn a_saved_instance_continues_identically() {
    for_each_seed(100, |seed| {
        let text = generate(seed).linked;
        let mut unbroken = Agent::first_of(&text);
        let mut reloaded = Agent::first_of(&text);
        for now in 0..TICKS {
            reloaded.instance = match now % 2 {
                0 => postcard::from_bytes(&postcard::to_stdvec(&reloaded.instance).unwrap()).unwrap(),
                _ => serde_json::from_str::<Instance>(&serde_json::to_string(&reloaded.instance).unwrap()).unwrap(),
            };
            assert_eq!(tick(&mut reloaded, seed, false), tick(&mut unbroken, seed, false), "at tick {now} of {text}");
            assert_eq!(reloaded.instance, unbroken.instance);
        }
    });
}

#[test]
fn a_linked_subtree_runs_as_the_same_states_written_inline() {
    let entered = Cell::new(0);
    for_each_seed(100, |seed| {
        let text = generate(seed);
        let (mut linked, mut inline) = (Agent::first_of(&text.linked), Agent::first_of(&text.inline));
        for now in 0..TICKS {
            let expected = tick(&mut inline, seed, false);
            assert_eq!(tick(&mut linked, seed, false), expected, "at tick {now} of {}", text.linked);
            entered.set(entered.get() + u32::from(expected.1.iter().any(|line| line == "enter Sub")));
        }
    });
    assert!(entered.get() > sampled(200), "the subtree was entered in only {} ticks", entered.get());
}
