//! The benchmark city, run through the public API as a game would run it.
//!
//! This crate is internal: it may change in any release. Use `pique bench`.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use pique::{Counters, Extensions, Pack, Profile, Threads, World};
use serde::Serialize;

const DEFINITIONS: &str = include_str!("../../content/city/city.ron");
const SQUARE_METRES_EACH: f64 = 20.0;
const ROOM_METRES: usize = 8;
/// Two points of a disc of this radius lie about 28 m apart by path.
const WANDER_METRES: u32 = 28;
const RATE: u32 = 30;
/// Ticks run before the timing starts, in which everyone asks for a first path at once.
pub const WARM_UP_TICKS: u32 = 60;

/// A city of some size.
#[derive(Clone, Debug)]
pub struct City {
    /// NPCs and intruders together.
    pub agents: u32,
    /// A level to use in place of the rooms.
    pub map: Option<PathBuf>,
}

/// What one timed run measured. Times are in milliseconds.
#[derive(Clone, Debug, Serialize)]
pub struct Measurement {
    /// Whether bodies kept out of each other.
    pub avoidance: bool,
    /// The median tick.
    pub median_ms: f64,
    /// The 99th percentile.
    pub p99_ms: f64,
    /// The longest tick.
    pub worst_ms: f64,
    /// The mean time of each phase.
    #[serde(serialize_with = "as_map")]
    pub phases_ms: Vec<(&'static str, f64)>,
    /// The work done, with the warm-up.
    pub counters: Counters,
    /// The number of events, with the warm-up.
    pub events: u64,
    /// The state hash at the end.
    pub state_hash: String,
}

impl City {
    /// The city's definitions, with a scenario called `bench`.
    pub fn pack(&self) -> Result<Pack, pique::LoadError> {
        let intruders = self.agents / 100;
        let (citizens, placed) = (self.agents - intruders, (self.agents - intruders) / 10);
        // One crash a second for each 1,000 NPCs, spread over the ticks.
        let at_once = citizens.div_ceil(1000 * RATE).max(1);
        let every = 1000.0 * f64::from(at_once) / f64::from(citizens.max(1));
        let scenario = format!(
            r#"[Scenario(name: "bench", seconds: 0, rate: {RATE}, level: {level},
                crowds: [
                    (archetype: "Citizen", count: {citizens}, wander: {WANDER_METRES}),
                    (archetype: "Intruder", count: {intruders}, wander: {WANDER_METRES}),
                ],
                interests: [(interest: "Chore", count: {chores}), (interest: "Dice", count: {games})],
                script: [
                    (every: 0.5, crowd: "Intruder", run: [Spawn(interest: "Tread")]),
                    (every: {every}, anywhere: {at_once}, run: [Spawn(interest: "Crash")]),
                ],
            )]"#,
            level = self.level(),
            chores = placed - placed / 5,
            games = placed / 5,
        );
        Pack::from_files([("city.ron", DEFINITIONS), ("bench.ron", &scenario)], &Extensions::default())
    }

    fn level(&self) -> String {
        if let Some(map) = &self.map {
            return format!("File(path: {:?})", map.to_string_lossy());
        }
        let rooms = ((f64::from(self.agents) * SQUARE_METRES_EACH).sqrt() / ROOM_METRES as f64).round().max(1.0);
        let side = rooms as usize * ROOM_METRES - 1;
        let is_wall_line = |cell: usize| cell % ROOM_METRES == ROOM_METRES - 1;
        let is_doorway = |cell: usize| matches!(cell % ROOM_METRES, 3 | 4);
        let is_wall = |x, z| (is_wall_line(x) && !is_doorway(z)) || (is_wall_line(z) && !is_doorway(x));
        let row = |z| (0..side).map(|x| if is_wall(x, z) { '#' } else { '.' }).collect::<String>();
        format!("Grid(rows: {:?})", (0..side).map(row).collect::<Vec<_>>())
    }
}

/// Times `ticks` steps of a city's pack after the warm-up. `progress` is called after every step, untimed.
pub fn measure(
    pack: &Pack,
    ticks: u32,
    avoidance: bool,
    threads: Threads,
    mut progress: impl FnMut(),
) -> Result<Measurement, pique::Error> {
    let scenario = pack.scenario("bench")?;
    let mut settings = scenario.settings();
    (settings.avoidance, settings.threads, settings.profile) = (avoidance, threads, true);
    let mut world = World::from_scenario(scenario, settings)?;
    let (mut times, mut profiles, mut events) = (Vec::new(), Vec::new(), 0);
    for tick in 0..u64::from(WARM_UP_TICKS) + u64::from(ticks.max(1)) {
        let start = Instant::now();
        world.step();
        if tick >= WARM_UP_TICKS.into() {
            times.push(start.elapsed());
            profiles.push(world.profile());
        }
        events += world.events().len() as u64;
        progress();
    }
    times.sort();
    let milliseconds = |time: Duration| time.as_secs_f64() * 1e3;
    let percentile = |percent: usize| milliseconds(times[(times.len() * percent).div_ceil(100) - 1]);
    let mean = |phase: fn(&Profile) -> Duration| milliseconds(profiles.iter().map(phase).sum()) / profiles.len() as f64;
    Ok(Measurement {
        avoidance,
        median_ms: percentile(50),
        p99_ms: percentile(99),
        worst_ms: percentile(100),
        phases_ms: vec![
            ("commands", mean(|profile| profile.commands)),
            ("sense", mean(|profile| profile.sense)),
            ("cast", mean(|profile| profile.cast)),
            ("think", mean(|profile| profile.think)),
            ("commit", mean(|profile| profile.commit)),
            ("move", mean(|profile| profile.movement)),
        ],
        counters: world.counters(),
        events,
        state_hash: format!("{:016x}", world.state_hash()),
    })
}

fn as_map<S: serde::Serializer>(pairs: &[(&'static str, f64)], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(pairs.iter().copied())
}
