//! The movement benchmark. The peers only walk a crowd round the city's rooms, while Pique runs the whole city. All
//! have avoidance on, one thread, and bodies of the same size and speed.

mod detour;
mod ground;
mod landmass;

use pique::{Threads, World};
use pique_bench::targets::turns;
use pique_bench::{City, Length, Times};
use serde::Serialize;

use crate::Failure;
use ground::{Ground, Point};

/// The crowd is limited because DetourCrowd's grid holds four entries for each agent, with 16-bit indices.
pub const MAX_AGENTS: u32 = 16_000;
/// A peer's agent has arrived when it is this close to its goal. Pique's bodies walk all the way.
const ARRIVAL_METRES: f32 = 0.3;
/// The distance within which the peers look for neighbours. Their manuals suggest 8 and 10 radii, which is slower.
const NEIGHBOUR_METRES: f32 = 5.0 * City::RADIUS;

trait Walkers {
    /// Runs some ticks, and records the time of each.
    fn run(&mut self, ticks: u32, times: &mut Times) -> Result<(), Failure>;

    fn positions(&self) -> Vec<Point>;

    /// Returns the number of walks that have started.
    fn walks(&self) -> u64;
}

struct Pique(World);

impl Walkers for Pique {
    fn run(&mut self, ticks: u32, times: &mut Times) -> Result<(), Failure> {
        (0..ticks).for_each(|_| times.time(|| self.0.step()));
        Ok(())
    }

    fn positions(&self) -> Vec<Point> {
        self.0.view().agents().map(|agent| agent.position()).map(|[x, _, z]| [x, z]).collect()
    }

    fn walks(&self) -> u64 {
        self.0.counters().paths
    }
}

#[derive(Serialize)]
pub struct Outcome {
    pub name: &'static str,
    pub median_ms: f64,
    pub p99_ms: f64,
    /// The distance that all the agents walked in the timed ticks. Positions are sampled once a second, so jitter adds
    /// nothing.
    pub metres: f64,
    /// The number of walks that started in the timed ticks. For a peer, this is also the number of arrivals.
    pub walks: u64,
    /// The number of agents that moved less than a metre in the timed ticks.
    pub stayed: u32,
}

struct Entry {
    name: &'static str,
    walkers: Box<dyn Walkers>,
    times: Times,
    /// The distance that each agent has walked.
    metres: Vec<f32>,
    walks_in_warm_up: u64,
}

pub const CONTENDERS: u64 = 3;

/// Runs Pique, DetourCrowd and landmass in turns, and returns their results in that order.
pub fn compare(agents: u32, length: Length, mut progress: impl FnMut(u32)) -> Result<Vec<Outcome>, Failure> {
    let ground = Ground::new(agents);
    let scenario = City::of(agents).scenario()?;
    let mut settings = scenario.settings();
    (settings.avoidance, settings.threads) = (true, Threads::none());
    let contenders: [(_, Box<dyn Walkers>); CONTENDERS as usize] = [
        ("Pique, the whole city", Box::new(Pique(World::from_scenario(&scenario, settings)?))),
        ("DetourCrowd", Box::new(detour::Crowd::new(&ground)?)),
        ("landmass", Box::new(landmass::Crowd::new(&ground)?)),
    ];
    let mut entries = Vec::new();
    for (name, mut walkers) in contenders {
        for ticks in turns(length.warm_up) {
            walkers.run(ticks, &mut Times::default())?;
            progress(ticks);
        }
        let (metres, walks_in_warm_up) = (vec![0.0; agents as usize], walkers.walks());
        entries.push(Entry { name, walkers, times: Times::default(), metres, walks_in_warm_up });
    }
    for ticks in turns(length.ticks) {
        for Entry { walkers, times, metres, .. } in &mut entries {
            let before = walkers.positions();
            walkers.run(ticks, times)?;
            for ((metres, from), to) in metres.iter_mut().zip(before).zip(walkers.positions()) {
                *metres += ground::distance(from, to);
            }
            progress(ticks);
        }
    }
    let free_metres = f64::from(agents) * f64::from(length.ticks) * f64::from(City::SPEED) / f64::from(City::RATE);
    entries.into_iter().map(|entry| entry.outcome(free_metres)).collect()
}

impl Entry {
    /// Returns an error if the crowd has stalled, because a stalled crowd is cheap to run and its time would mean
    /// nothing.
    fn outcome(self, free_metres: f64) -> Result<Outcome, Failure> {
        let metres: f64 = self.metres.iter().copied().map(f64::from).sum();
        if !(0.5..1.1).contains(&(metres / free_metres)) {
            let name = self.name;
            return Err(
                format!("{name} walked {metres:.0} m, where a crowd at its speed walks {free_metres:.0}").into()
            );
        }
        Ok(Outcome {
            name: self.name,
            median_ms: self.times.median_ms(),
            p99_ms: self.times.percentile_ms(99),
            metres,
            walks: self.walkers.walks() - self.walks_in_warm_up,
            stayed: self.metres.iter().filter(|&&metres| metres < 1.0).count() as u32,
        })
    }
}
