//! Scenarios as a pack writes them. `docs/scenarios.md` describes each field.

use pique_core::action::{ActionSource, OverridesSource, StopSource};
use pique_core::source::{Located, Text};
use pique_core::{FactEntries, Number, Point};
use serde::Deserialize;

use super::expect::ExpectationSource;
use super::mission::{HudSource, MissionSource};
use crate::pack::compile::Extendable;
use crate::pack::inherited::{Inherited, inherit_fields};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct ScenarioSource {
    pub name: Text,
    extends: Option<Text>,
    pub(super) seconds: Option<Number>,
    pub(super) seed: Option<u64>,
    pub(super) rate: Option<Number>,
    pub(super) avoidance: Option<bool>,
    pub(super) ray_budget: Option<u32>,
    pub(super) path_budget: Option<u32>,
    pub(super) detail: Option<DetailSource>,
    #[serde(default)]
    pub(super) level: Inherited<LevelSource>,
    pub(super) ambient: Option<Number>,
    pub(super) wall_loss: Option<Number>,
    #[serde(default)]
    pub(super) doors: Inherited<Vec<DoorSource>>,
    #[serde(default)]
    pub(super) links: Inherited<Vec<LinkSource>>,
    #[serde(default)]
    pub(super) obstacles: Inherited<Vec<ObstacleSource>>,
    #[serde(default)]
    pub(super) lights: Inherited<Vec<LightSource>>,
    #[serde(default)]
    pub(super) noise: Inherited<Vec<NoiseSource>>,
    #[serde(default)]
    pub(super) agents: Inherited<Vec<AgentSource>>,
    #[serde(default)]
    pub(super) crowds: Inherited<Vec<CrowdSource>>,
    #[serde(default)]
    pub(super) interests: Inherited<Vec<PlacedSource>>,
    #[serde(default)]
    pub(super) regions: Inherited<Vec<RegionSource>>,
    #[serde(default)]
    pub(super) observers: Inherited<Vec<ObserverSource>>,
    #[serde(default)]
    pub(super) dependents: Inherited<Vec<DependentSource>>,
    #[serde(default)]
    pub(super) script: Inherited<Vec<CueSource>>,
    #[serde(default)]
    pub(super) expect: Inherited<Vec<ExpectationSource>>,
    #[serde(default)]
    pub(super) mission: Inherited<MissionSource>,
    #[serde(default)]
    pub(super) hud: Inherited<HudSource>,
}

impl Extendable for ScenarioSource {
    fn extends(&self) -> Option<&Text> {
        self.extends.as_ref()
    }

    fn inherit(&mut self, base: &Self) {
        inherit_fields!(self from base, own: [name, extends], inherited: [
            seconds, seed, rate, avoidance, ray_budget, path_budget, detail, level, ambient, wall_loss, doors, links, obstacles,
            lights, noise, agents, crowds, interests, regions, observers, dependents, script, expect, mission, hud,
        ]);
    }
}

#[derive(Deserialize)]
#[serde(rename = "kind of level", deny_unknown_fields)]
pub(super) enum LevelSource {
    Open { size: Located<[f32; 2]> },
    Grid { rows: Vec<Text>, cell: Option<Number> },
    File { path: Text, scale: Option<Number> },
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct DoorSource {
    pub name: Text,
    pub from: Point,
    pub to: Point,
    #[serde(default)]
    pub open: bool,
    #[serde(default)]
    pub locked: bool,
    pub loss: Option<Number>,
    pub key: Option<Text>,
    #[serde(default)]
    pub on_open: Vec<ActionSource>,
    #[serde(default)]
    pub on_close: Vec<ActionSource>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct LinkSource {
    pub name: Text,
    pub from: Point,
    pub to: Point,
    pub seconds: Option<Number>,
    pub animation: Option<Text>,
    #[serde(default)]
    pub requires: Vec<Text>,
    #[serde(default)]
    pub one_way: bool,
}

#[derive(Deserialize)]
#[serde(rename = "kind of obstacle", deny_unknown_fields)]
pub(super) enum ObstacleSource {
    Wall { from: Point, to: Point },
    Cover { from: Point, to: Point, height: Option<Number> },
    Window { from: Point, to: Point },
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct LightSource {
    pub name: Text,
    pub at: Point,
    pub range: Number,
    pub brightness: Option<Number>,
    pub on: Option<bool>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct NoiseSource {
    pub at: Point,
    pub radius: Number,
    pub masking: Number,
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct AgentSource {
    pub name: Text,
    pub archetype: Text,
    pub at: Point,
    pub facing: Option<Number>,
    #[serde(default)]
    pub tags: Vec<Text>,
    #[serde(default)]
    pub facts: FactEntries,
    #[serde(default)]
    pub patrol: Vec<Point>,
    #[serde(default)]
    pub routine: std::sync::Arc<[StopSource]>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct CrowdSource {
    pub archetype: Text,
    pub count: Located<u64>,
    pub wander: Option<Number>,
    pub region: Option<Text>,
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct PlacedSource {
    pub interest: Text,
    pub at: Option<Point>,
    pub count: Option<Located<u64>>,
    pub region: Option<Text>,
    pub label: Option<Text>,
    #[serde(default)]
    pub with: OverridesSource,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct CueSource {
    pub time: Option<Number>,
    pub every: Option<Number>,
    pub until: Option<Number>,
    pub agent: Option<Text>,
    pub crowd: Option<Text>,
    pub target: Option<Text>,
    pub at: Option<Point>,
    pub anywhere: Option<Located<u64>>,
    pub run: Vec<ActionSource>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct RegionSource {
    pub name: Text,
    pub from: Point,
    pub to: Point,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct ObserverSource {
    pub name: Text,
    pub faction: Option<Text>,
    pub agent: Option<Text>,
    #[serde(default)]
    pub spectator: bool,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct DependentSource {
    pub name: Text,
    pub owner: Text,
    pub orbit: Option<Number>,
    pub period: Option<Number>,
    pub phase: Option<Number>,
    pub height: Option<Number>,
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct DetailSource {
    pub reduced: Number,
    pub low: Number,
}
