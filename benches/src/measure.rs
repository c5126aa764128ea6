//! Times a world's ticks, and counts the work behind them.

use std::alloc::System;
use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use pique::{AgentSpec, Body, Counters, Error, Profile, Scenario, Threads, World};
use serde::{Deserialize, Serialize};
use stats_alloc::StatsAlloc;

use crate::game::Game;
use crate::times::{milliseconds, percentile};
use crate::{Case, Floor, Times};

const FLOOR_TICKS: u32 = 30;
/// With levels of detail, this many players stand around the city.
const VISITORS: usize = 8;
/// The default distances from a player, in metres, at which the level of detail drops.
const DETAIL_RANGES: [f32; 2] = [40.0, 100.0];

/// The program's global allocator, if it counts allocations.
#[derive(Clone, Copy, Default)]
pub struct Heap(pub Option<&'static StatsAlloc<System>>);

impl Heap {
    fn allocations(self) -> Option<u64> {
        self.0.map(StatsAlloc::stats).map(|stats| (stats.allocations + stats.reallocations) as u64)
    }

    /// Drops a value, and returns the bytes that this frees. Shared data, such as a world's level, is not counted.
    pub fn bytes_freed_by<T>(self, value: T) -> Option<u64> {
        let freed = || self.0.map(|heap| heap.stats().bytes_deallocated);
        let before = freed();
        drop(value);
        Some(freed()?.wrapping_sub(before?) as u64)
    }
}

/// The settings that change the work that a world does. Each combination is reported on its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Variant {
    /// Whether bodies keep out of each other.
    pub avoidance: bool,
    /// Whether agents far from every player have less detail.
    pub detail: bool,
}

impl Variant {
    /// Describes the variant in a few words.
    pub fn label(self) -> String {
        format!(
            "avoidance {}{}",
            if self.avoidance { "on" } else { "off" },
            if self.detail { ", levels of detail" } else { "" }
        )
    }

    fn world(self, scenario: &Scenario, case: Case, seed: u64, threads: Threads) -> Result<World, Error> {
        let mut settings = scenario.settings();
        (settings.avoidance, settings.seed, settings.threads, settings.profile) = (self.avoidance, seed, threads, true);
        settings.detail_ranges = self.detail.then(|| settings.detail_ranges.unwrap_or(DETAIL_RANGES));
        if case == Case::Hosted {
            settings.bodies = Body::Host;
        }
        let mut world = World::from_scenario(scenario, settings)?;
        let places: Vec<_> = world.view().agents().map(|agent| agent.position()).collect();
        for &place in places.iter().step_by(places.len().div_ceil(VISITORS).max(1)).filter(|_| self.detail) {
            // Only the city has visitors. A user's scenario brings its own players.
            world.spawn_agent(AgentSpec::new("Visitor", place)).ok();
        }
        Ok(world)
    }
}

/// The length of a run, in ticks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Length {
    /// The untimed ticks at the start.
    pub warm_up: u32,
    /// The timed ticks.
    pub ticks: u32,
}

impl Length {
    /// Returns the warm-up and the timed ticks together.
    pub fn total(self) -> u64 {
        u64::from(self.warm_up) + u64::from(self.ticks)
    }
}

fn phases(profile: &Profile) -> [(&'static str, Duration); 6] {
    [
        ("commands", profile.commands),
        ("sense", profile.sense),
        ("cast", profile.cast),
        ("think", profile.think),
        ("commit", profile.commit),
        ("move", profile.movement),
    ]
}

/// The work done in the timed ticks. It is reported so that a fast time cannot come from work left undone.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[expect(missing_docs, reason = "each is the growth of the counter of that name")]
pub struct Work {
    pub rays: u64,
    pub paths: u64,
    pub path_searches: u64,
    pub sounds: u64,
    pub activations: u64,
    pub interrupts: u64,
    pub completions: u64,
    /// The number of events of each kind.
    pub events: BTreeMap<String, u64>,
}

/// The results of one run. Times are in milliseconds.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Measurement {
    /// The number of agents at the end.
    pub population: u32,
    /// The median tick.
    pub median_ms: f64,
    /// The 99th percentile.
    pub p99_ms: f64,
    /// The longest tick.
    pub worst_ms: f64,
    /// The mean tick.
    pub mean_ms: f64,
    /// The mean time of each phase.
    pub phases_ms: Phases,
    /// The mean time spent in ordered phases, which run on one thread.
    pub ordered_ms: f64,
    /// The time taken to create the world and spawn its agents.
    pub set_up_ms: f64,
    /// The longest tick of the warm-up.
    pub warm_up_worst_ms: f64,
    /// The median tick of the [`Floor`] with as many agents.
    pub floor_ms: f64,
    /// The median tick divided by the floor's median tick.
    pub times_floor: f64,
    /// The world's heap memory at the end, without its level and its pack, divided by the number of agents.
    pub bytes_per_agent: Option<u64>,
    /// Allocations and reallocations in the median tick.
    pub allocations_per_tick: Option<u64>,
    /// The work done in the timed ticks.
    pub work: Work,
    /// The work done, including the warm-up.
    pub counters: Counters,
    /// The number of events, including the warm-up.
    pub events: u64,
    /// The state hash at the end.
    pub state_hash: String,
}

/// The mean milliseconds of each phase, by name.
pub type Phases = indexmap::IndexMap<String, f64>;

/// A world that is being measured. It runs one tick at a time, so that several worlds can take turns.
pub struct Runner {
    world: World,
    game: Game,
    heap: Heap,
    set_up: Duration,
    warm_up_times: Times,
    times: Times,
    floor_times: Times,
    profiles: Vec<Profile>,
    allocations: Vec<u64>,
    after_warm_up: Counters,
    events: u64,
    timed_events: BTreeMap<&'static str, u64>,
}

impl Runner {
    /// Creates the world, and times that. `case` says what the game does in each tick, if anything.
    pub fn new(
        scenario: &Scenario,
        case: Case,
        variant: Variant,
        seed: u64,
        threads: u32,
        heap: Heap,
    ) -> Result<Self, Error> {
        let (threads, start) = (Threads::count(threads)?, Instant::now());
        let world = variant.world(scenario, case, seed, threads)?;
        Ok(Self {
            set_up: start.elapsed(),
            after_warm_up: world.counters(),
            game: Game::new(case, &world),
            world,
            heap,
            warm_up_times: Times::default(),
            times: Times::default(),
            floor_times: Times::default(),
            profiles: Vec::new(),
            allocations: Vec::new(),
            events: 0,
            timed_events: BTreeMap::new(),
        })
    }

    /// Runs a warm-up tick. All the warm-up ticks must come before the timed ones.
    pub fn warm_up(&mut self) {
        self.warm_up_times.time(|| self.game.step(&mut self.world));
        self.game.catch_up(&self.world);
        self.events += self.world.events().len() as u64;
        self.after_warm_up = self.world.counters();
    }

    /// Runs a timed tick.
    pub fn tick(&mut self) {
        let (before, calls, after) = self.times.time(|| {
            let before = self.heap.allocations();
            let calls = self.game.step(&mut self.world);
            (before, calls, self.heap.allocations())
        });
        if let (Some(before), Some(after)) = (before, after) {
            self.allocations.push(after - before);
        }
        self.game.catch_up(&self.world);
        let mut profile = self.world.profile();
        (profile.commands, profile.ordered) = (profile.commands + calls, profile.ordered + calls);
        self.profiles.push(profile);
        self.events += self.world.events().len() as u64;
        for event in self.world.events() {
            *self.timed_events.entry(event.kind.name()).or_default() += 1;
        }
    }

    /// Times several ticks of the floor. They run in a row, so that the cache is warm.
    pub fn time_floor(&mut self) {
        let mut floor = Floor::new(self.population());
        (0..FLOOR_TICKS).for_each(|_| self.floor_times.time(|| floor.tick()));
    }

    fn population(&self) -> u32 {
        self.world.view().agents().count() as u32
    }

    fn work(&self) -> Work {
        let (now, before) = (self.world.counters(), self.after_warm_up);
        Work {
            rays: now.rays - before.rays,
            paths: now.paths - before.paths,
            path_searches: now.path_searches - before.path_searches,
            sounds: now.sounds - before.sounds,
            activations: now.activations - before.activations,
            interrupts: now.interrupts - before.interrupts,
            completions: now.completions - before.completions,
            events: self.timed_events.iter().map(|(&kind, &count)| (kind.to_owned(), count)).collect(),
        }
    }

    /// Ends the run, and returns its results.
    pub fn finish(self) -> Measurement {
        let mean = |total: Duration| milliseconds(total) / self.profiles.len().max(1) as f64;
        let mut totals = phases(&Profile::default());
        for profile in &self.profiles {
            totals.iter_mut().zip(phases(profile)).for_each(|((_, total), (_, time))| *total += time);
        }
        let (population, median_ms, floor_ms) =
            (self.population(), self.times.median_ms(), self.floor_times.median_ms());
        Measurement {
            population,
            median_ms,
            p99_ms: self.times.percentile_ms(99),
            worst_ms: self.times.percentile_ms(100),
            mean_ms: mean(totals.iter().map(|&(_, total)| total).sum()),
            phases_ms: totals.iter().map(|&(name, total)| (name.to_owned(), mean(total))).collect(),
            ordered_ms: mean(self.profiles.iter().map(|profile| profile.ordered).sum()),
            set_up_ms: milliseconds(self.set_up),
            warm_up_worst_ms: self.warm_up_times.percentile_ms(100),
            floor_ms,
            // The divisor has a minimum, because a coarse clock may measure a tiny floor as zero.
            times_floor: median_ms / floor_ms.max(1e-6),
            allocations_per_tick: self.heap.0.map(|_| percentile(&self.allocations, 50)),
            work: self.work(),
            counters: self.world.counters(),
            events: self.events,
            state_hash: format!("{:016x}", self.world.state_hash()),
            bytes_per_agent: self
                .heap
                .bytes_freed_by(self.world)
                .and_then(|bytes| bytes.checked_div(population.into())),
        }
    }
}

/// Runs one world from start to end. `progress` is called after every tick, untimed.
pub fn measure(mut runner: Runner, length: Length, mut progress: impl FnMut()) -> Measurement {
    for tick in 0..length.total() {
        // The floor is timed close to the timed ticks. One warm-up tick follows it, to bring the world back into the
        // cache.
        if tick == u64::from(length.warm_up.saturating_sub(1)) {
            runner.time_floor();
        }
        if tick < u64::from(length.warm_up) {
            runner.warm_up()
        } else {
            runner.tick()
        }
        progress();
    }
    runner.time_floor();
    runner.finish()
}
