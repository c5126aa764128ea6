//! Archetypes, which are the kinds of agent, as written and as compiled.

use pique_core::source::{Span, Text};
use pique_core::{FactEntries, FactionId, MAX_SECONDS, Names, Number, Problems, TagSet, Vocabulary};
use pique_level::RADIUS_RANGE;
use pique_perception::{Cone, Sight, SightSettings};
use serde::Deserialize;

use super::extends::Extendable;
use super::rules::{Rulebook, SituationIndex};
use super::trees::DEFAULT_TREE;
use crate::pack::inherited::{Inherited, inherit_fields};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct ArchetypeSource {
    pub name: Text,
    pub extends: Option<Text>,
    #[serde(default)]
    pub replaces: bool,
    pub faction: Option<Text>,
    #[serde(default)]
    tags: Inherited<Vec<Text>>,
    #[serde(default)]
    pub(super) facts: Inherited<FactEntries>,
    player: Option<bool>,
    speed: Option<Number>,
    run_speed: Option<Number>,
    turn_rate: Option<Number>,
    radius: Option<Number>,
    height: Option<Number>,
    reach: Option<Number>,
    #[serde(default)]
    sight: Inherited<SightSource>,
    hearing: Option<Number>,
    memory: Option<Number>,
    ignores_knocked_out: Option<bool>,
    #[serde(default)]
    pub(in crate::pack) rules: Inherited<Vec<Text>>,
    pub(in crate::pack) tree: Option<Text>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct SightSource {
    range: Option<Number>,
    angle: Option<Number>,
    cones: Option<Vec<ConeSource>>,
    lose_factor: Option<Number>,
    min_light: Option<Number>,
    movement: Option<Number>,
    drain: Option<Number>,
    samples: Option<Vec<Number>>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct ConeSource {
    range: Option<Number>,
    angle: Option<Number>,
    vertical: Option<Number>,
    rate: Option<Number>,
    needs_light: Option<bool>,
}

#[derive(Clone, Debug)]
pub(crate) struct Archetype {
    pub faction: FactionId,
    pub tags: TagSet,
    /// The starting code of each agent fact.
    pub facts: Vec<f64>,
    pub is_player: bool,
    pub speed: f32,
    pub run_speed: f32,
    /// The degrees that an agent can turn in a second. With `None`, it turns at once.
    pub turn_rate: Option<f32>,
    pub radius: f32,
    pub height: f32,
    pub reach: f32,
    pub sight: Sight,
    pub hearing: f32,
    /// The seconds for which an agent remembers what it no longer senses.
    pub memory: f64,
    /// Whether an agent forgets an enemy whom it sees knocked out, and takes no notice of him until he wakes.
    pub ignores_knocked_out: bool,
    pub situations: SituationIndex,
    /// An index into `Content::trees`.
    pub tree: u32,
}

impl Extendable for ArchetypeSource {
    fn extends(&self) -> Option<&Text> {
        self.extends.as_ref()
    }

    fn inherit(&mut self, base: &Self) {
        // A base that names no faction has one of its own name, and whoever extends it is on its side.
        if self.faction.is_none() && self.name.value != base.name.value {
            self.faction = Some(base.faction_name().clone());
        }
        inherit_fields!(self from base, own: [name, extends, replaces], inherited: [
            faction, tags, facts, player, speed, run_speed, radius, height, reach, sight, hearing, memory,
            ignores_knocked_out, rules, tree, turn_rate,
        ]);
    }
}

impl ArchetypeSource {
    /// An archetype that names no faction forms a faction of its own name.
    pub fn faction_name(&self) -> &Text {
        self.faction.as_ref().unwrap_or(&self.name)
    }

    pub(in crate::pack) fn compile(
        &self,
        names: &Vocabulary,
        trees: &Names,
        rules: &Rulebook<'_>,
        problems: &mut Problems,
    ) -> Option<Archetype> {
        let mut facts = names.agent_facts.starting_codes();
        for (fact, value) in
            problems.fact_values(&names.agent_facts, self.facts.value().unwrap_or(&FactEntries::default()))
        {
            facts[fact.index()] = value.code();
        }
        problems.distinct("faction", &self.faction);
        let radii = (f64::from(*RADIUS_RANGE.start()) * 1e3).round() / 1e3..=f64::from(*RADIUS_RANGE.end());
        Some(Archetype {
            tags: problems.tags(&names.tags, &self.tags),
            facts,
            is_player: self.player.unwrap_or(false),
            speed: problems.within_or("`speed`", &self.speed, 0.0..=1000.0, 1.4) as f32,
            run_speed: problems.within_or("`run_speed`", &self.run_speed, 0.0..=1000.0, 4.0) as f32,
            turn_rate: self.turn_rate.as_ref().map(|rate| problems.positive("`turn_rate`", rate, 1e6) as f32),
            radius: problems.within_or("`radius`", &self.radius, radii, pique_level::DEFAULT_RADIUS.into()) as f32,
            height: problems.within_or("`height`", &self.height, 0.01..=100.0, 1.75) as f32,
            ignores_knocked_out: self.ignores_knocked_out.unwrap_or(false),
            reach: self.reach.as_ref().map_or(2.0, |reach| problems.metres("`reach`", reach)),
            hearing: problems.within_or("`hearing`", &self.hearing, 0.0..=1000.0, 1.0) as f32,
            memory: problems.within_or("`memory`", &self.memory, 0.5..=MAX_SECONDS, 30.0),
            situations: rules.index_for(&self.rules, problems),
            sight: self.sight.value().unwrap_or(&SightSource::default()).compile(self.name.span, problems)?,
            tree: problems.find("tree", trees, self.tree.as_ref().unwrap_or(&DEFAULT_TREE.into()))?,
            faction: names.factions.find(self.faction_name())?,
        })
    }
}

impl SightSource {
    fn compile(&self, span: Span, problems: &mut Problems) -> Option<Sight> {
        let mut number = |field, written: &Option<Number>, low: f64, high: f64, default: f32| {
            problems.within_or(field, written, low..=high, default.into()) as f32
        };
        let range = number("`range`", &self.range, 0.0, 1e6, 15.0);
        let angle = number("`angle`", &self.angle, 0.0, 360.0, 120.0);
        let mut settings = SightSettings::new(range, angle);
        settings.lose_factor = number("`lose_factor`", &self.lose_factor, 1.0, 100.0, settings.lose_factor);
        settings.min_light = number("`min_light`", &self.min_light, 0.0, 0.99, settings.min_light);
        settings.movement = number("`movement`", &self.movement, 0.0, 1e6, settings.movement);
        settings.drain = number("`drain`", &self.drain, 0.0, 1e6, settings.drain);
        if let Some(samples) = &self.samples {
            settings.samples =
                samples.iter().map(|share| number("a sample", &Some(share.clone()), 0.0, 1.0, 1.0)).collect();
        }
        if let Some(cones) = &self.cones {
            let cones = cones.iter().map(|source| {
                let mut cone = Cone::new(
                    number("`range`", &source.range, 0.0, 1e6, range),
                    number("`angle`", &source.angle, 0.0, 360.0, angle),
                    number("`rate`", &source.rate, 0.0, 1e6, 3.0),
                );
                cone.vertical = number("`vertical`", &source.vertical, 0.0, 180.0, cone.vertical);
                cone.needs_light = source.needs_light.unwrap_or(true);
                cone
            });
            settings.cones = cones.collect();
        }
        Sight::new(&settings).map_err(|error| problems.error(span, error.to_string())).ok()
    }
}
