//! Rules as they are written in a pack. `docs/rules.md` describes each field.

use pique_core::Number;
use pique_core::action::ActionSource;
use pique_core::source::{Located, Text};
use serde::Deserialize;

use super::Pick;

/// One `Rules(..)` as it is written.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RulesSource {
    /// The name by which archetypes list these rules.
    pub name: Text,
    /// Whether these rules replace rules of the same name in a pack that this pack uses.
    #[serde(default)]
    pub replaces: bool,
    #[serde(default)]
    pub(super) situations: Vec<SituationSource>,
}

impl RulesSource {
    /// Returns the names of the situations that are raised by name, which are those with no `on`.
    pub fn raised_by_name(&self) -> impl Iterator<Item = &str> {
        self.situations.iter().filter(|situation| situation.on.is_none()).map(|situation| situation.name.as_str())
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct SituationSource {
    pub name: Text,
    pub on: Option<TriggerSource>,
    #[serde(default)]
    pub pick: Pick,
    pub near: Option<Number>,
    pub limit: Option<Located<u32>>,
    pub cooldown: Option<Number>,
    pub scope: Option<ScopeSource>,
    #[serde(default)]
    pub rules: Vec<RuleSource>,
    pub lines: Option<LinesSource>,
}

#[derive(Deserialize)]
#[serde(rename = "trigger")]
pub(super) enum TriggerSource {
    Saw,
    Lost,
    AlertChanged,
    Joined,
    Animation(Text),
    Reply(Text),
    Signal(Text),
}

/// A short way to write a rule for each of several lines, which are picked at random and not soon repeated.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct LinesSource {
    pub say: Vec<Text>,
    when: Option<Text>,
    cooldown: Option<Number>,
    scope: Option<ScopeSource>,
    no_chorus: Option<Number>,
    #[serde(default)]
    priority: i32,
    #[serde(default)]
    interpolate: bool,
}

impl LinesSource {
    const COOLDOWN_SECONDS: f64 = 60.0;
    const NO_CHORUS_METRES: f64 = 20.0;

    pub fn rules(&self) -> Vec<RuleSource> {
        let line = |text: &Text| ActionSource::Line {
            text: text.clone(),
            no_chorus: self.no_chorus.clone().or(Some(Self::NO_CHORUS_METRES.into())),
            priority: self.priority,
            interpolate: self.interpolate,
            audience: None,
            seconds: None,
            id: None,
        };
        let rule = |text| RuleSource {
            when: self.when.clone(),
            cooldown: self.cooldown.clone().or(Some(Self::COOLDOWN_SECONDS.into())),
            scope: self.scope.clone(),
            run: vec![line(text)],
            ..RuleSource::default()
        };
        self.say.iter().map(rule).collect()
    }
}

#[derive(Clone, Deserialize)]
#[serde(rename = "scope")]
pub(super) enum ScopeSource {
    Agent,
    Faction,
    Area(Number),
    World,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct RuleSource {
    pub name: Option<Text>,
    pub when: Option<Text>,
    pub weight: Option<Number>,
    pub limit: Option<Located<u32>>,
    pub cooldown: Option<Number>,
    pub scope: Option<ScopeSource>,
    pub swap: Option<Text>,
    #[serde(default)]
    pub even_if_speaking: bool,
    #[serde(default)]
    pub run: Vec<ActionSource>,
}
