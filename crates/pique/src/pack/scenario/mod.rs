//! Scenarios: a level, the agents and interests in it, a script, and the events that should happen.

mod compile;
mod expect;
mod level;
mod level_objects;
mod mission;
mod observers;
mod roster;
mod schema;

use std::sync::Arc;

use glam::Vec3;
use pique_core::action::{Overrides, Routine, Steps};
use pique_core::{AgentId, ArchetypeId, DefinitionId, FactId, Name, Random, Rate, TagSet, Tick};

pub(crate) use expect::{Expectation, Rule};
pub(super) use level::LevelKey;
pub(crate) use mission::Message;
pub(super) use schema::ScenarioSource;

use crate::api::{Dependent, Level, Region, Settings, Viewpoint};
use crate::pack::Content;

/// Where no body fits, something is scattered wherever there is room for this radius.
const SMALLEST_RADIUS: f32 = 0.01;

/// A compiled scenario.
pub(crate) struct Plan {
    pub name: Name,
    pub seconds: f64,
    pub seed: u64,
    pub rate: Rate,
    pub avoidance: bool,
    pub ray_budget: Option<u32>,
    pub path_budget: Option<u32>,
    pub detail_ranges: Option<[f32; 2]>,
    pub level: Level,
    level_file: Option<std::path::PathBuf>,
    /// The `on_open` and `on_close` actions of each door.
    pub door_hooks: Vec<[Steps; 2]>,
    /// The listed agents. They take the world's first slots in order, and the crowds follow.
    pub agents: Vec<PlannedAgent>,
    pub crowds: Vec<Crowd>,
    pub interests: Vec<PlannedInterest>,
    pub script: Vec<Cue>,
    /// The boxes that make up each region.
    pub regions: std::collections::BTreeMap<Name, Vec<Region>>,
    pub mission: Option<mission::Mission>,
    #[cfg_attr(not(feature = "unstable"), expect(dead_code, reason = "only the inspector reads it"))]
    pub hud: mission::Hud,
    pub observers: Vec<(Name, Viewpoint)>,
    pub dependents: Vec<Dependent>,
    pub expectations: Vec<Expectation>,
    /// Whether any of the scenario's own expressions reads `in_view`.
    pub reads_in_view: bool,
    /// Likewise for `unseen`.
    pub reads_unseen: bool,
}

impl Plan {
    /// A random point of the level, or of a region, at which a body can stand, or failing that, at which anything can.
    pub fn random_position(&self, boxes: &[Region], radius: f32, random: &mut Random) -> Vec3 {
        let (level, region) = (&self.level.0, Region::pick_by_area(boxes, random));
        let try_with = |radius, random: &mut Random| match region {
            Some(region) => level.random_standable_in(region.low, region.high, radius, random),
            None => level.random_standable(radius, random),
        };
        // A search of a region can miss a sliver of floor, so the last try is the one that passed when the pack loaded.
        let found = try_with(radius, random).or_else(|| try_with(SMALLEST_RADIUS, random));
        found.or_else(|| try_with(SMALLEST_RADIUS, &mut Random::new(0))).unwrap_or(level.bounds().0)
    }
}

/// An agent that a scenario lists by name.
pub(crate) struct PlannedAgent {
    pub name: Name,
    pub archetype: ArchetypeId,
    pub at: Vec3,
    pub facing: f32,
    pub tags: TagSet,
    pub facts: Vec<(FactId, f64)>,
    pub patrol: Vec<Vec3>,
    pub routine: Option<Arc<Routine>>,
}

/// A number of agents of one archetype, which are scattered over the level.
pub(crate) struct Crowd {
    pub archetype: ArchetypeId,
    /// The number in the first member's name, as in `Guard#0`. A second crowd of one archetype continues the numbering
    /// of the first.
    pub first: u32,
    pub count: u32,
    pub wander: f32,
    /// The boxes that they are scattered over. With none, it is the whole level.
    pub region: Vec<Region>,
}

/// An interest that a scenario places at the start.
pub(crate) struct PlannedInterest {
    pub definition: DefinitionId,
    /// The position. If it is `None`, `count` instances are scattered over the level.
    pub at: Option<Vec3>,
    pub count: u32,
    /// The boxes that they are scattered over. With none, it is the whole level.
    pub region: Vec<Region>,
    pub label: Option<Name>,
    pub overrides: Overrides,
}

/// One timed entry of a scenario's script.
pub(crate) struct Cue {
    pub time: f64,
    pub every: Option<f64>,
    pub until: Option<f64>,
    /// The cue's agent, or each member of its crowd.
    pub agents: Vec<AgentId>,
    /// Whether the cue names an agent or a crowd. This tells an empty crowd from a cue that runs with no agent.
    pub is_for_agents: bool,
    pub target: Option<AgentId>,
    pub at: Option<Vec3>,
    /// The number of random points at which the cue runs.
    pub anywhere: Option<u32>,
    pub steps: Steps,
    /// The key of the random stream for `anywhere`. It is a hash of the cue's contents, so adding another cue does not
    /// move this cue's points.
    pub key: u64,
}

impl Cue {
    /// Returns the first tick, from `first` on, in which the cue runs.
    pub fn next_run(&self, first: Tick, rate: Rate) -> Option<Tick> {
        if first <= rate.tick_at(self.time) {
            return Some(rate.tick_at(self.time));
        }
        // Each repeat falls on the tick nearest to its own time, so that rounding does not add up.
        let every = self.every?.max(1e-9);
        let repeats = ((rate.seconds(2 * first - 1) / 2.0 - self.time) / every).ceil();
        let next = rate.tick_at(self.time + repeats * every).max(first);
        self.until.is_none_or(|until| next <= rate.tick_at(until)).then_some(next)
    }
}

/// One of a pack's scenarios. Run it with [`World::from_scenario`](crate::World::from_scenario).
#[derive(Clone)]
pub struct Scenario {
    pub(crate) content: Arc<Content>,
    pub(crate) plan: Arc<Plan>,
}

impl Scenario {
    pub(crate) fn new(content: &Arc<Content>, plan: Plan) -> Self {
        Self { content: content.clone(), plan: plan.into() }
    }

    /// Returns the scenario's name.
    pub fn name(&self) -> &str {
        &self.plan.name
    }

    /// Returns how long the scenario runs, in seconds.
    pub fn seconds(&self) -> f64 {
        self.plan.seconds
    }

    /// Returns settings with the scenario's level, seed, rate and budgets, to use as they are or to change.
    pub fn settings(&self) -> Settings {
        let (plan, defaults) = (&self.plan, Settings::default());
        Settings {
            level: Some(plan.level.clone()),
            seed: plan.seed,
            rate: plan.rate.per_second(),
            avoidance: plan.avoidance,
            ray_budget: plan.ray_budget,
            detail_ranges: plan.detail_ranges,
            path_budget: plan.path_budget.unwrap_or(defaults.path_budget),
            ..defaults
        }
    }

    /// Returns the file that the scenario's level was read from, if there is one.
    pub fn level_file(&self) -> Option<&std::path::Path> {
        self.plan.level_file.as_deref()
    }

    /// Returns the names of the scenario's observers.
    pub fn observers(&self) -> impl ExactSizeIterator<Item = &str> {
        self.plan.observers.iter().map(|(name, _)| name.as_str())
    }
}

impl std::fmt::Debug for Scenario {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Scenario").field("name", &self.plan.name).finish_non_exhaustive()
    }
}
