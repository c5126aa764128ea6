//! A scenario's `mission`, which says how it is won and lost, and its `hud`, which says what a player is shown.

use pique_core::action::Template;
use pique_core::expression::Expression;
use pique_core::source::Text;
use pique_core::{Kind, Name};
use serde::Deserialize;

use crate::pack::compile::CompileContext;

/// The letters that play mode uses itself.
const RESERVED_KEYS: &str = "WASDCERTFQ";

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct MissionSource {
    objectives: Vec<ObjectiveSource>,
    lost: Vec<MessageSource>,
    ratings: Vec<MessageSource>,
    figures: Vec<MessageSource>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ObjectiveSource {
    name: Text,
    text: Text,
    done: Text,
    #[serde(default)]
    optional: bool,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct MessageSource {
    text: Text,
    when: Option<Text>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct HudSource {
    status: Vec<MessageSource>,
    warnings: Vec<MessageSource>,
    suspicions: Vec<MessageSource>,
    keys: Vec<KeySource>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct KeySource {
    key: Text,
    text: Text,
    when: Option<Text>,
    action: Text,
    #[serde(default)]
    aim: bool,
}

/// A text with expressions in braces, which applies while its condition holds.
pub(crate) struct Message {
    pub text: Template,
    pub when: Option<Expression>,
}

pub(crate) struct Objective {
    pub name: Name,
    /// The message's condition is what completes the objective.
    pub message: Message,
    pub is_optional: bool,
}

pub(crate) struct Mission {
    pub objectives: Vec<Objective>,
    pub lost: Vec<Message>,
    pub ratings: Vec<Message>,
    pub figures: Vec<Message>,
}

/// A key of play mode that runs a named action.
#[cfg_attr(not(feature = "unstable"), expect(dead_code, reason = "only the inspector reads it"))]
pub(crate) struct PlayKey {
    pub letter: Name,
    pub message: Message,
    pub action: Name,
    /// Whether the target is whoever is at the pointer, and not the nearest agent in reach.
    pub is_aimed: bool,
}

#[derive(Default)]
#[cfg_attr(not(feature = "unstable"), expect(dead_code, reason = "only the inspector reads it"))]
pub(crate) struct Hud {
    pub status: Vec<Message>,
    pub warnings: Vec<Message>,
    pub suspicions: Vec<Message>,
    pub keys: Vec<PlayKey>,
}

fn message(text: &Text, when: Option<&Text>, context: &mut CompileContext<'_>) -> Message {
    context.with_actions("", None, &[], |actions| Message {
        text: actions.template(text).unwrap_or_default(),
        when: when.map(|when| actions.expression(when, Kind::Bool)),
    })
}

fn messages(written: &[MessageSource], context: &mut CompileContext<'_>) -> Vec<Message> {
    written.iter().map(|it| message(&it.text, it.when.as_ref(), context)).collect()
}

impl MissionSource {
    pub fn compile(&self, context: &mut CompileContext<'_>) -> Mission {
        context.problems.distinct("objective", self.objectives.iter().map(|it| &it.name));
        let objectives = self.objectives.iter().map(|it| Objective {
            name: (&it.name).into(),
            message: message(&it.text, Some(&it.done), context),
            is_optional: it.optional,
        });
        let objectives = objectives.collect();
        for loss in self.lost.iter().filter(|it| it.when.is_none()) {
            context.problems.error(loss.text.span, "a way to lose needs a `when`, or the mission is lost at once");
        }
        let [lost, ratings, figures] = [&self.lost, &self.ratings, &self.figures].map(|it| messages(it, context));
        Mission { objectives, lost, ratings, figures }
    }
}

impl HudSource {
    pub fn compile(&self, context: &mut CompileContext<'_>) -> Hud {
        let [status, warnings, suspicions] =
            [&self.status, &self.warnings, &self.suspicions].map(|it| messages(it, context));
        Hud { status, warnings, suspicions, keys: self.keys.iter().map(|key| key.compile(context)).collect() }
    }
}

impl KeySource {
    fn compile(&self, context: &mut CompileContext<'_>) -> PlayKey {
        let letter = self.key.to_uppercase();
        if !matches!(letter.as_bytes(), [b'A'..=b'Z']) || RESERVED_KEYS.contains(&letter) {
            let message = format!("a key must be one letter from A to Z, and play mode already uses {RESERVED_KEYS}");
            context.problems.error(self.key.span, message);
        }
        context.problems.find::<u32>("action", &context.names.actions, &self.action);
        PlayKey {
            letter: letter.into(),
            message: message(&self.text, self.when.as_ref(), context),
            action: (&self.action).into(),
            is_aimed: self.aim,
        }
    }
}
