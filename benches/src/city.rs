//! Generates the benchmark city at any size, and its worst-case variations.

use std::fmt::Write;
use std::path::PathBuf;

use pique::{Extensions, Pack, Scenario, Settings, World};

use crate::{Case, town};

const DEFINITIONS: &str = pique_city::TEXT;
const SQUARE_METRES_PER_AGENT: f64 = 20.0;
/// The side of the open square in [`Case::Packed`]. With 5,000 agents it holds two to a square metre.
const PACKED_METRES: u32 = 50;
const DORMANT_INTERESTS_PER_AGENT: u64 = 10;
const TICKS_BETWEEN_FOOTSTEPS: u32 = City::RATE / 2;
/// The default path budget is enough for this many agents. A larger city gets a multiple of it, so that no search is
/// left undone.
const AGENTS_PER_PATH_BUDGET: u32 = 100_000;

/// A square of rooms, in cells of one metre.
#[derive(Clone, Copy, Debug)]
pub struct Rooms {
    /// The number of rooms along one side.
    pub across: u32,
}

impl Rooms {
    /// The distance from one room to the next, in metres. The last metre is wall.
    pub const PITCH: u32 = 8;
    /// The cells along each wall that are its doorway.
    pub const DOORWAY: std::ops::Range<u32> = 3..5;

    /// Returns enough rooms to give each agent 20 m².
    pub fn for_agents(agents: u32) -> Self {
        let across = (f64::from(agents) * SQUARE_METRES_PER_AGENT).sqrt() / f64::from(Self::PITCH);
        Self { across: (across.round() as u32).max(1) }
    }

    /// Returns the length of one side of the square.
    pub fn metres(self) -> u32 {
        self.across * Self::PITCH - 1
    }

    /// Returns whether a cell is wall.
    pub fn is_wall(x: u32, z: u32) -> bool {
        let blocks =
            |across, along| across % Self::PITCH == Self::PITCH - 1 && !Self::DOORWAY.contains(&(along % Self::PITCH));
        blocks(x, z) || blocks(z, x)
    }

    /// Returns the rooms as RON, for a scenario's `level` field.
    pub fn level(self) -> String {
        let row = |z| (0..self.metres()).map(|x| if Self::is_wall(x, z) { '#' } else { '.' }).collect::<String>();
        format!("Grid(rows: {:?})", (0..self.metres()).map(row).collect::<Vec<_>>())
    }
}

/// The settings from which a city is generated.
#[derive(Clone, Debug, Default)]
pub struct City {
    /// The number of agents, counting both NPCs and intruders.
    pub agents: u32,
    /// A level to use in place of the rooms.
    pub map: Option<PathBuf>,
    /// The variation to generate.
    pub case: Case,
}

impl City {
    /// The number of ticks in a second.
    pub const RATE: u32 = 30;
    /// An agent's walking speed, in metres a second.
    pub const SPEED: f32 = 1.4;
    /// The radius of an agent's body, in metres.
    pub const RADIUS: f32 = 0.3;
    /// Each leg of a walk ends within this many metres of the agent's home, which makes its path about 28 m long.
    pub const WANDER_METRES: u32 = 30;
    /// The warm-up lasts as long as one leg of a walk. Before that, fewer legs end in a tick than later, so there are
    /// fewer path searches.
    pub const WARM_UP_TICKS: u32 = 600;

    /// Returns the plain city with this many agents.
    pub fn of(agents: u32) -> Self {
        Self { agents, ..Self::default() }
    }

    /// Returns a hash of the definitions and the map, which identifies the workload at any size.
    pub fn fingerprint(&self) -> u64 {
        if self.case.is_town() {
            return pique_core::key_of(pique_stealth::FILES.iter().map(|&(_, text)| text).collect::<String>());
        }
        let map = self.map.iter().flat_map(std::fs::read).flatten();
        pique_core::key_of(DEFINITIONS.bytes().chain(map).collect::<Vec<_>>())
    }

    /// Builds the city's scenario. An error has no source location, because the pack's text is generated.
    pub fn scenario(&self) -> Result<Scenario, String> {
        scenario_of(&self.pack()?)
    }

    /// Builds the city's pack, whose one scenario is called `bench`.
    pub fn pack(&self) -> Result<Pack, String> {
        if self.case.is_town() {
            return load_with(pique_stealth::FILES, &town::text(self.agents, self.case));
        }
        let level = match (&self.map, self.case) {
            (Some(map), _) => format!("File(path: {:?})", map.to_string_lossy()),
            (None, Case::Packed) => format!("Open(size: ({PACKED_METRES}, {PACKED_METRES}))"),
            (None, _) => Rooms::for_agents(self.agents).level(),
        };
        // Three quarters of the level's extent reaches most of the level from most homes.
        let wander = if self.case == Case::Trips { 0.75 * extent(&level)? } else { Self::WANDER_METRES as f32 };
        let noisy_intruders = self.agents / 100;
        let intruders = if self.case == Case::Watched { self.agents / 2 } else { noisy_intruders };
        let (citizens, npcs) = (self.agents - intruders, self.agents - noisy_intruders);
        let (games, chores) = (npcs / 50, npcs / 10 - npcs / 50);
        let Additions { definitions, interests, cues } = self.additions();
        let text = format!(
            r#"[{definitions} Scenario(name: "bench", seconds: 0, rate: {rate}, path_budget: {budget}, level: {level},
                crowds: [
                    (archetype: "Citizen", count: {citizens}, wander: {wander}),
                    (archetype: "Intruder", count: {intruders}, wander: {wander}),
                ],
                interests: [(interest: "Chore", count: {chores}), (interest: "Dice", count: {games}), {interests}],
                script: [{footsteps} {crashes} {cues}],
            )]"#,
            rate = Self::RATE,
            budget = Settings::default().path_budget.saturating_mul(self.agents.div_ceil(AGENTS_PER_PATH_BUDGET)),
            footsteps = footsteps(noisy_intruders),
            crashes = crashes(npcs),
        );
        load(&text)
    }

    fn additions(&self) -> Additions {
        match self.case {
            Case::Explosion => Additions {
                definitions: format!(
                    r#"Interest(name: "Explosion", priority: 90, tangible: false, senses: [Sound(range: 100000)],
                        lifespan: 1, roles: [(name: "Witness", max: {}, react: (seconds: 1))]),"#,
                    self.agents
                ),
                cues: r#"(time: 1, every: 2, anywhere: 1, run: [Spawn(interest: "Explosion")])"#.to_owned(),
                ..Additions::default()
            },
            Case::Dormant => Additions {
                definitions: r#"Tags(["Scholar"]), Interest(name: "Relic", senses: [Nearby(range: 1)],
                    lifespan: 100000, eligible: (requires: ["Scholar"])),"#
                    .to_owned(),
                interests: format!(
                    r#"(interest: "Relic", count: {})"#,
                    u64::from(self.agents) * DORMANT_INTERESTS_PER_AGENT
                ),
                ..Additions::default()
            },
            Case::Texts => {
                Additions { definitions: r#"WorldFacts({"clock": ""}),"#.to_owned(), ..Additions::default() }
            }
            _ => Additions::default(),
        }
    }
}

/// What a case adds to the city, as RON.
#[derive(Default)]
struct Additions {
    definitions: String,
    interests: String,
    cues: String,
}

/// Returns the cues for two footsteps a second from each intruder. The intruders are out of step with each other.
fn footsteps(intruders: u32) -> String {
    (0..intruders).fold(String::new(), |mut cues, index| {
        let time = f64::from(index % TICKS_BETWEEN_FOOTSTEPS) / f64::from(City::RATE);
        let run = r#"[Spawn(interest: "Tread")]"#;
        writeln!(cues, r#"(time: {time}, every: 0.5, agent: "Intruder#{index}", run: {run}),"#).unwrap_or_default();
        cues
    })
}

/// Returns the cue for one crash a second for each 1,000 NPCs, spread over the ticks.
fn crashes(npcs: u32) -> String {
    let at_once = npcs.div_ceil(1000 * City::RATE).max(1);
    let every = 1000.0 * f64::from(at_once) / f64::from(npcs.max(1));
    format!(r#"(every: {every}, anywhere: {at_once}, run: [Spawn(interest: "Crash")]),"#)
}

/// Returns the longer side of the area that a crowd covers on a level.
fn extent(level: &str) -> Result<f32, String> {
    let crowds = r#"[(archetype: "Citizen", count: 500)]"#;
    let scenario =
        scenario_of(&load(&format!(r#"[Scenario(name: "bench", seconds: 0, level: {level}, crowds: {crowds})]"#))?)?;
    let world = World::from_scenario(&scenario, scenario.settings()).map_err(|error| error.to_string())?;
    let span = |axis: usize| {
        let along = || world.view().agents().map(|agent| agent.position()[axis]);
        along().fold(f32::MIN, f32::max) - along().fold(f32::MAX, f32::min)
    };
    Ok(span(0).max(span(2)))
}

fn load(scenario: &str) -> Result<Pack, String> {
    load_with(&[("city.ron", DEFINITIONS)], scenario)
}

pub(crate) fn load_with(definitions: &[(&str, &str)], scenario: &str) -> Result<Pack, String> {
    let causes = |error: pique::LoadError| {
        error.diagnostics.into_iter().map(|diagnostic| diagnostic.message).collect::<Vec<_>>().join("; ")
    };
    let files = definitions.iter().copied().chain([("bench.ron", scenario)]);
    Pack::from_files(files, &Extensions::default()).map_err(causes)
}

pub(crate) fn scenario_of(pack: &Pack) -> Result<Scenario, String> {
    pack.scenario("bench").cloned().map_err(|error| error.to_string())
}
