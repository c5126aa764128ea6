//! Measures a learning environment's steps a second, with no Python. `crates/pique-py/examples/steps.py` does the same work.

use std::time::Instant;

use pique::Pack;
use pique_experiments::environment::{Batch, Request};

const WORLDS: usize = 64;
const STEPS: usize = 500;
const SEEN: &str = r#"(event: "saw", target: "Wren")"#;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let pack = Pack::load("content/experiments")?;
    for threads in [1, 2] {
        let request = Request {
            agents: vec!["Wren".to_owned()],
            rewards: vec![(SEEN.to_owned(), -1.0)],
            terminate_on: vec![SEEN.to_owned()],
            step_seconds: 0.5,
            until: None,
            worlds: WORLDS,
            threads,
            restarts: true,
            records: false,
        };
        let mut batch = Batch::new(&pack, pack.scenario("yard")?, &request)?;
        (0..WORLDS).try_for_each(|world| batch.reset(world, Some(world as u64)))?;
        let (choices, mut total, started) = (batch.action_names().count(), 0.0, Instant::now());
        for step in 0..STEPS {
            let actions: Vec<i64> = (0..WORLDS).map(|world| ((step / 4 * 7 + world) % choices) as i64).collect();
            batch.step(&actions)?;
            total += batch.outcomes().map(|outcome| outcome.reward).sum::<f32>();
        }
        let rate = (WORLDS * STEPS) as f64 / started.elapsed().as_secs_f64();
        println!("threads: {threads}, steps a second: {rate:.0}, total reward: {total:.0}");
    }
    Ok(())
}
