//! Actions as they are written in a pack.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Audience, SpawnAt, Stance};
use crate::source::{Located, Raw, Text};
use crate::{FactEntries, Number, Point, Value};

/// A literal value, or an expression in quotes.
pub(super) type Formula = Located<Value>;

/// One action as it is written. `docs/actions.md` describes each of them.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename = "action", deny_unknown_fields)]
#[allow(missing_docs, reason = "the variants mirror the file format")]
pub enum ActionSource {
    // The stream of a `Random` is keyed by a hash of its serialised form. New variants and fields must go at the end,
    // or existing packs would roll differently.
    AddTag(Text),
    RemoveTag(Text),
    Set(Text, Formula),
    SetAlert(Text),
    RaiseAlert(Text),
    Say(Text),
    Line {
        text: Text,
        audience: Option<Vec<Audience>>,
        #[serde(default)]
        priority: i32,
        seconds: Option<Number>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        no_chorus: Option<Number>,
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        interpolate: bool,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        id: Option<Text>,
    },
    Animate(Text),
    KnockOut,
    WakeUp,
    Despawn,
    Teleport {
        to: Point,
    },
    MoveTo {
        to: Point,
        #[serde(default)]
        run: bool,
    },
    Use(Text),
    UseAs(Text, Text),
    Leave,
    Notify(Text),
    Tell(Formula),
    SetStance(Stance),
    SetAcuity(Formula),
    Send(Text),
    Spawn(Box<SpawnSource>),
    RemoveInterest(Text),
    OpenDoor(Text),
    CloseDoor(Text),
    LockDoor(Text),
    UnlockDoor(Text),
    LightOn(Text),
    LightOff(Text),
    Signal(Text),
    Cue(Text),
    Call(Text, Raw),
    Run(Text),
    All(Arc<[ActionSource]>),
    Random(Arc<[(Number, ActionSource)]>),
    If(Text, Arc<ActionSource>),
    IfElse(Text, Arc<ActionSource>, Arc<ActionSource>),
    Later(Arc<ActionSource>),
    After(Formula, Arc<ActionSource>),
    AfterInRole(Formula, Arc<ActionSource>),
    OnTarget(Arc<ActionSource>),
    InRadius(Formula, Arc<ActionSource>),
    OnInterests(Text, Formula, Arc<ActionSource>),
    Choose(u32),
    Situation(Text),
    Raise {
        situation: Text,
        #[serde(default)]
        facts: FactEntries,
    },
    Ping(Text),
    Duet(Text, Text),
    TreatAsEnemy(Formula),
    Forgive,
    Radio(Text),
    PickUp,
    PutDown,
    SetRoutine(Arc<[StopSource]>),
}

/// One stop of a routine, as it is written.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct StopSource {
    pub(super) at: Option<Point>,
    pub(super) wait: Option<Number>,
    pub(super) facing: Option<Number>,
    pub(super) animation: Option<Text>,
    #[serde(rename = "use")]
    pub(super) uses: Option<Text>,
    pub(super) when: Option<Text>,
    pub(super) until: Option<Text>,
    #[serde(default)]
    pub(super) hurry: bool,
    #[serde(default)]
    pub(super) run: Vec<ActionSource>,
}

/// The fields of `Spawn`.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SpawnSource {
    pub(super) interest: Text,
    pub(super) label: Option<Text>,
    #[serde(default)]
    pub(super) at: SpawnAt,
    #[serde(default)]
    pub(super) attach: bool,
    #[serde(default)]
    pub(super) bound: bool,
    pub(super) inherit_history: Option<bool>,
    #[serde(default)]
    pub(super) with: OverridesSource,
}

/// The values that one instance has in place of its definition's: the `with` of a `Spawn` or of a placed interest.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct OverridesSource {
    pub(super) priority: Option<i32>,
    pub(super) range: Option<Number>,
    pub(super) lifespan: Option<Number>,
    pub(super) facing: Option<Number>,
    pub(super) facts: FactEntries,
}

impl ActionSource {
    /// Returns a piece of the action's text for a diagnostic to point at. Only the actions that rules commonly start
    /// with are covered.
    pub fn text(&self) -> Option<&Text> {
        match self {
            Self::Say(text)
            | Self::Line { text, .. }
            | Self::Animate(text)
            | Self::Signal(text)
            | Self::Run(text)
            | Self::Ping(text)
            | Self::AddTag(text)
            | Self::Duet(text, _)
            | Self::Set(text, _)
            | Self::If(text, _) => Some(text),
            _ => None,
        }
    }
}
