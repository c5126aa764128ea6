//! The definitions as a pack's files write them. A type that ends in `Source` is the written form of a compiled type.

use pique_core::action::ActionSource;
use pique_core::source::{Located, Text};
use pique_core::{FactEntries, Number};
use pique_interest::InterestSource;
use pique_statetree::TreeDef;
use pique_voice::rules::RulesSource;
use serde::Deserialize;

use super::compile::{ArchetypeSource, DisguiseSource, FactionSource, TaskSource};
use super::declarations::Declaration;
use super::scenario::ScenarioSource;

pub(crate) type TreeSource = TreeDef<TaskSource, Text>;

#[derive(Deserialize)]
#[serde(rename = "kind of definition")]
pub(crate) enum DefinitionSource {
    Pack(PackHeader),
    Tags(Vec<Text>),
    Facts(FactEntries),
    WorldFacts(FactEntries),
    Opinions(FactEntries),
    SharedOpinions(FactEntries),
    Alerts(Vec<AlertSource>),
    Faction(FactionSource),
    Disguise(DisguiseSource),
    Action(NamedActionSource),
    Archetype(Box<ArchetypeSource>),
    Interest(Box<InterestSource>),
    Rules(RulesSource),
    Tree(Box<TreeSource>),
    Scenario(Box<ScenarioSource>),
    Extensions(Vec<Declaration>),
    /// A `.sud` file, with its name. The script is `None` if the file has errors.
    #[serde(skip)]
    Script(Text, Option<std::sync::Arc<pique_voice::script::Script>>),
}

/// The contents of `Pack(..)`.
#[derive(Default, Deserialize)]
// Error messages and the RON syntax use the name that serde is given here.
#[serde(default, deny_unknown_fields, rename = "PackSource", expecting = "struct PackSource")]
pub(crate) struct PackHeader {
    pub format: Option<Located<u32>>,
    pub uses: Vec<Text>,
    pub game_spawns: Vec<Text>,
    pub game_tags: Vec<Text>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct AlertSource {
    pub name: Text,
    pub decay: Option<Number>,
    pub acuity: Option<Number>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct NamedActionSource {
    pub name: Text,
    #[serde(default)]
    pub replaces: bool,
    #[serde(default)]
    pub run: Vec<ActionSource>,
}
