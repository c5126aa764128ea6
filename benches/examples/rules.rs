//! Measures the cost of raising a situation: when a rule answers it, and when it returns before testing any condition.
//!
//! `cargo run --release -p pique-bench --example rules`. It fails if one of the early returns allocates.

use std::alloc::System;
use std::hint::black_box;
use std::time::Instant;

use pique::{ActionContext, AgentSpec, Pack, Settings, Situation, World};
use stats_alloc::{INSTRUMENTED_SYSTEM, Region, StatsAlloc};

#[global_allocator]
static ALLOCATOR: &StatsAlloc<System> = &INSTRUMENTED_SYSTEM;

const PACK: &str = r#"[
    Tags(["Armed"]), Facts({"health": 1, "taunts": 0}),
    Archetype(name: "Guard", rules: ["Voice"]),
    Rules(name: "Voice", situations: [
        (name: "Taunt", rules: [
            (when: "self.health < 0.3 and has(self, 'Armed')", run: [Say("Not yet.")]),
            (when: "target.archetype == 'Guard' and self.alert == 'Idle'", run: [Say("After you."), Set("self.taunts", "self.taunts + 1")]),
        ]),
        (name: "Sigh", cooldown: 1e6, rules: [(when: "self.health > 0", run: [Signal("sigh")])]),
    ]),
]"#;
const AGENTS: usize = 1000;
const ROUNDS: usize = if cfg!(debug_assertions) { 3 } else { 101 };

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut world = World::new(&Pack::from_ron(PACK)?, Settings::default())?;
    let spawn = |index| world.spawn_agent(AgentSpec::new("Guard", [index as f32, 0.0, 0.0]));
    let agents: Vec<_> = (0..AGENTS).map(spawn).collect::<Result<_, _>>()?;
    let contexts: Vec<_> = agents.iter().map(|&id| ActionContext::agent(id).with_target(agents[0])).collect();
    let cases = [("matched", "Taunt"), ("already speaking", "Taunt"), ("cooling down", "Sigh"), ("absent", "Yawn")];
    let mut cases = cases.map(|(case, name)| (case, Situation::new(name), Vec::new(), 0));
    contexts.iter().try_for_each(|&context| world.raise(&cases[2].1, context))?;
    // The first time that an agent is too busy speaking to answer a situation, a note is made for `why`. Later times reuse it.
    for _ in 0..2 {
        contexts.iter().try_for_each(|&context| world.raise(&cases[1].1, context))?;
    }
    for _ in 0..ROUNDS {
        // These steps let the lines from the last round finish.
        (0..60).for_each(|_| world.step());
        for (_, situation, times, allocations) in &mut cases {
            let (region, start) = (Region::new(ALLOCATOR), Instant::now());
            contexts.iter().try_for_each(|&context| world.raise(black_box(situation), context))?;
            let (time, change) = (start.elapsed(), region.change());
            *allocations += change.allocations + change.reallocations;
            times.push(time.as_secs_f64() * 1e9 / AGENTS as f64);
        }
        world.step();
        assert_eq!(world.events().iter().filter(|event| event.kind.name() == "said").count(), AGENTS);
    }
    cases.iter_mut().for_each(|case| case.2.sort_by(f64::total_cmp));
    println!("{:<18}{:>8}{:>14}{:>14}", "situation", "ns", "of a match", "allocations");
    for (index, (case, _, times, allocations)) in cases.iter().enumerate() {
        let (time, each) = (times[ROUNDS / 2], *allocations as f64 / (ROUNDS * AGENTS) as f64);
        println!("{case:<18}{time:>8.1}{:>14.3}{each:>14.2}", time / cases[0].2[ROUNDS / 2]);
        assert!(index == 0 || *allocations == 0, "a situation that is {case} allocates");
    }
    Ok(())
}
