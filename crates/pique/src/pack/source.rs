//! The definitions that a pack's files list.

use pique_core::action::ActionSource;
use pique_core::source::{Located, Text};
use pique_core::{FactEntries, Number};
use pique_interest::InterestSource;
use pique_statetree::TreeDef;
use pique_voice::rules::RulesSource;
use serde::Deserialize;

use super::archetype::ArchetypeSource;
use super::factions::{DisguiseSource, FactionSource};
use super::scenario::ScenarioSource;
use super::tasks::TaskSource;

pub(super) type TreeSource = TreeDef<TaskSource, Text>;

#[derive(Deserialize)]
#[serde(rename = "kind of definition")]
pub(super) enum DefinitionSource {
    Pack(PackSource),
    Tags(Vec<Text>),
    Facts(FactEntries),
    WorldFacts(FactEntries),
    Alerts(Vec<AlertSource>),
    Faction(FactionSource),
    Disguise(DisguiseSource),
    Action(NamedActionSource),
    Archetype(Box<ArchetypeSource>),
    Interest(Box<InterestSource>),
    Rules(RulesSource),
    Tree(Box<TreeSource>),
    Scenario(Box<ScenarioSource>),
    /// A `.sud` file, by name, unless it has faults.
    #[serde(skip)]
    Script(Text, Option<std::sync::Arc<pique_voice::script::Script>>),
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct PackSource {
    pub format: Option<Located<u32>>,
    pub uses: Vec<Text>,
    pub game_spawns: Vec<Text>,
    pub game_tags: Vec<Text>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct AlertSource {
    pub name: Text,
    pub decay: Option<Number>,
    pub acuity: Option<Number>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct NamedActionSource {
    pub name: Text,
    #[serde(default)]
    pub replaces: bool,
    #[serde(default)]
    pub run: Vec<ActionSource>,
}
