//! Scenarios: a level, who and what is in it, a script, and what should happen.

mod compile;
mod expect;
mod ground;
mod source;
mod watching;

use std::sync::Arc;

use glam::Vec3;
use pique_core::action::{Overrides, Steps};
use pique_core::{AgentId, ArchetypeId, DefinitionId, FactId, Name, Rate, TagSet, Tick};

pub(crate) use expect::{Expectation, Rule};
pub(crate) use source::ScenarioSource;

use crate::api::{Level, Settings};
use crate::pack::Content;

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
    /// `on_open` and `on_close`, by door.
    pub door_hooks: Vec<[Steps; 2]>,
    /// These take the first slots of the world, in order, and the crowds follow.
    pub agents: Vec<PlannedAgent>,
    pub crowds: Vec<Crowd>,
    pub interests: Vec<PlannedInterest>,
    pub script: Vec<Cue>,
    pub regions: std::collections::BTreeMap<Name, crate::api::Region>,
    pub observers: Vec<(Name, crate::api::Viewpoint)>,
    pub dependents: Vec<crate::api::Dependent>,
    pub expectations: Vec<Expectation>,
}

pub(crate) struct PlannedAgent {
    pub name: Name,
    pub archetype: ArchetypeId,
    pub at: Vec3,
    pub facing: f32,
    pub tags: TagSet,
    pub facts: Vec<(FactId, f64)>,
    pub patrol: Vec<Vec3>,
}

pub(crate) struct Crowd {
    pub archetype: ArchetypeId,
    /// The index in the name of its first member. Crowds of one archetype count on from each other.
    pub first: u32,
    pub count: u32,
    pub wander: f32,
}

pub(crate) struct PlannedInterest {
    pub definition: DefinitionId,
    /// With no place, `count` of them are scattered.
    pub at: Option<Vec3>,
    pub count: u32,
    pub label: Option<Name>,
    pub overrides: Overrides,
}

pub(crate) struct Cue {
    pub time: f64,
    pub every: Option<f64>,
    pub until: Option<f64>,
    /// Its agent, or each member of its crowd.
    pub agents: Vec<AgentId>,
    pub is_for_agents: bool,
    pub target: Option<AgentId>,
    pub at: Option<Vec3>,
    pub anywhere: Option<u32>,
    pub steps: Steps,
    /// Keys the stream of its `anywhere`, by what it says, so that adding another cue moves none of its points.
    pub key: u64,
}

impl Cue {
    /// The first tick from `first` on in which it runs.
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

    /// Its name.
    pub fn name(&self) -> &str {
        &self.plan.name
    }

    /// How long it runs.
    pub fn seconds(&self) -> f64 {
        self.plan.seconds
    }

    /// Its level, seed, rate and budgets, to use as they are or to change.
    pub fn settings(&self) -> Settings {
        let (plan, usual) = (&self.plan, Settings::default());
        Settings {
            level: Some(plan.level.clone()),
            seed: plan.seed,
            rate: plan.rate.per_second(),
            avoidance: plan.avoidance,
            ray_budget: plan.ray_budget,
            detail_ranges: plan.detail_ranges,
            path_budget: plan.path_budget.unwrap_or(usual.path_budget),
            ..usual
        }
    }

    /// The file that its level was read from, if it has one.
    pub fn level_file(&self) -> Option<&std::path::Path> {
        self.plan.level_file.as_deref()
    }

    /// The names of its observers.
    pub fn observers(&self) -> impl ExactSizeIterator<Item = &str> {
        self.plan.observers.iter().map(|(name, _)| name.as_str())
    }
}

impl std::fmt::Debug for Scenario {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Scenario").field("name", &self.plan.name).finish_non_exhaustive()
    }
}
