//! A transition as it is written.

use pique_core::source::{Located, Text};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename = "trigger")]
pub(crate) enum On {
    #[default]
    Condition,
    Success,
    Failure,
    Completion,
    Event(Text),
}

/// Where a transition leads. A `&str` converts to the state of that name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Target<'a> {
    /// A state of the same definition.
    State(&'a str),
    /// `"$next"`: the next sibling that can be selected.
    Next,
    /// `"$parent"`: the parent, which chooses again.
    Parent,
    /// `"$root"`: the root of this definition, which chooses again.
    Root,
    /// `"$succeed"`: the root of this definition succeeds, or the state named by [`Transition::of`].
    Succeed,
    /// `"$fail"`: the root of this definition fails, or the state named by [`Transition::of`].
    Fail,
}

impl<'a> Target<'a> {
    pub(crate) const WORDS: [(&'static str, Target<'static>); 5] = [
        ("$next", Target::Next),
        ("$parent", Target::Parent),
        ("$root", Target::Root),
        ("$succeed", Target::Succeed),
        ("$fail", Target::Fail),
    ];

    fn word(self) -> &'a str {
        match self {
            Self::State(name) => name,
            _ => Self::WORDS.iter().find(|(_, target)| *target == self).map_or("", |(word, _)| word),
        }
    }
}

impl<'a> From<&'a str> for Target<'a> {
    fn from(name: &'a str) -> Self {
        Self::WORDS.iter().find(|(word, _)| *word == name).map_or(Self::State(name), |&(_, target)| target)
    }
}

/// A transition as it is written. It applies while its state, or any state below that, is active.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[must_use]
pub struct Transition<Condition> {
    #[serde(default)]
    pub(crate) on: On,
    #[serde(default = "Option::default")]
    pub(crate) when: Option<Condition>,
    #[serde(default = "Vec::new")]
    pub(crate) all: Vec<Condition>,
    #[serde(default = "Option::default")]
    pub(crate) unless: Option<Condition>,
    pub(crate) to: Text,
    #[serde(default)]
    pub(crate) of: Option<Text>,
    #[serde(default)]
    pub(crate) priority: i32,
    #[serde(default)]
    pub(crate) delay: Located<f64>,
    #[serde(default)]
    pub(crate) restart: bool,
    #[serde(default)]
    pub(crate) store: Option<Text>,
}

impl<Condition> Transition<Condition> {
    /// Returns a transition that is taken as soon as its conditions hold and its target can be selected.
    pub fn to<'a>(target: impl Into<Target<'a>>) -> Self {
        Self {
            on: On::Condition,
            when: None,
            all: Vec::new(),
            unless: None,
            to: target.into().word().into(),
            of: None,
            priority: 0,
            delay: 0.0.into(),
            restart: false,
            store: None,
        }
    }

    /// Makes the transition apply only when its state has succeeded.
    pub fn on_success(self) -> Self {
        Self { on: On::Success, ..self }
    }

    /// Makes the transition apply only when its state has failed.
    pub fn on_failure(self) -> Self {
        Self { on: On::Failure, ..self }
    }

    /// Makes the transition apply only when its state has succeeded or failed.
    pub fn on_completion(self) -> Self {
        Self { on: On::Completion, ..self }
    }

    /// Makes the transition apply only when this event arrives.
    pub fn on_event(self, event: &str) -> Self {
        Self { on: On::Event(event.into()), ..self }
    }

    /// Adds a condition that must hold.
    pub fn when(mut self, condition: Condition) -> Self {
        if self.when.is_none() {
            return Self { when: Some(condition), ..self };
        }
        self.all.push(condition);
        self
    }

    /// Sets the condition that must not hold.
    pub fn unless(self, condition: Condition) -> Self {
        Self { unless: Some(condition), ..self }
    }

    /// Names the state that [`Target::Succeed`] or [`Target::Fail`] completes. It must be the transition's own state or
    /// an ancestor.
    pub fn of(self, state: &str) -> Self {
        Self { of: Some(state.into()), ..self }
    }

    /// Sets the priority. A higher priority is tried first, and the default is 0.
    pub fn priority(self, priority: i32) -> Self {
        Self { priority, ..self }
    }

    /// Delays the transition by `seconds`, which must be at least 0. The conditions must hold throughout the delay,
    /// unless an event started it.
    pub fn delay(self, seconds: f64) -> Self {
        Self { delay: seconds.into(), ..self }
    }

    /// Leaves and enters the target again even if it is active.
    pub fn restart(self) -> Self {
        Self { restart: true, ..self }
    }

    /// Writes the event's payload to a blackboard entry when the transition is taken.
    pub fn store(self, entry: &str) -> Self {
        Self { store: Some(entry.into()), ..self }
    }
}
