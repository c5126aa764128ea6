//! Measures the time and the size of each tick's updates, with 10, 100 and 1,000 observers of the city.
//!
//! `cargo run --release -p pique-bench --example observers [AGENTS]`.

use std::time::Duration;

use pique::{AgentId, Threads, Viewpoint, World};
use pique_bench::City;

/// Observers join over this many ticks, so that few of them share their ids.
const JOINING_TICKS: usize = 100;
const TICKS: usize = if cfg!(debug_assertions) { 5 } else { 150 };

/// Chooses the viewpoint of the observer with an index.
type ChooseViewpoint = fn(usize, &[AgentId]) -> Viewpoint;

/// Spectators and the town see every citizen move. The intruders see the few who are near them.
fn sides(index: usize, _: &[AgentId]) -> Viewpoint {
    [Viewpoint::Spectator, Viewpoint::Faction("Town".into()), Viewpoint::Faction("Outsiders".into())][index % 3].clone()
}

fn players(index: usize, agents: &[AgentId]) -> Viewpoint {
    Viewpoint::Agent(agents[index % agents.len()])
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let agents =
        std::env::args().nth(1).map_or(Ok(if cfg!(debug_assertions) { 200 } else { 10_000 }), |count| count.parse())?;
    let scenario = &City::of(agents).scenario()?;
    println!("{agents} agents, one thread; medians for one tick");
    println!(
        "{:<14}{:>10}{:>14}{:>16}{:>18}",
        "viewpoints", "observers", "publish, ms", "to_bytes, ms", "bytes an observer"
    );
    for (name, viewpoint) in [("three sides", sides as ChooseViewpoint), ("one agent each", players)] {
        for count in [10, 100, 1000] {
            let mut settings = scenario.settings();
            (settings.threads, settings.profile) = (Threads::none(), true);
            let mut world = World::from_scenario(scenario, settings)?;
            let (ids, mut observers): (Vec<AgentId>, _) =
                (world.view().agents().map(|agent| agent.id()).collect(), Vec::new());
            for tick in 1..=JOINING_TICKS {
                for index in observers.len()..count * tick / JOINING_TICKS {
                    observers.push(world.add_observer(viewpoint(index, &ids))?);
                }
                world.step();
            }
            let (mut publishing, mut encoding, mut sizes) = (Vec::new(), Vec::new(), Vec::new());
            for _ in 0..TICKS {
                world.step();
                let start = std::time::Instant::now();
                let updates = observers.iter().filter_map(|&observer| world.update_for(observer).transpose());
                sizes.push(
                    updates.map(|update| Ok(update?.to_bytes().len())).sum::<Result<usize, pique::Error>>()? / count,
                );
                encoding.push(start.elapsed());
                publishing.push(world.profile().publish);
            }
            let milliseconds = |times: Vec<Duration>| median(times).as_secs_f64() * 1e3;
            let (publishing, encoding) = (milliseconds(publishing), milliseconds(encoding));
            println!("{name:<14}{count:>10}{publishing:>14.2}{encoding:>16.2}{:>18}", median(sizes));
        }
    }
    Ok(())
}

fn median<T: Ord + Copy>(mut values: Vec<T>) -> T {
    values.sort_unstable();
    values[values.len() / 2]
}
