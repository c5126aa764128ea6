//! Contextual rules: which of a situation's rules answers it.

mod compile;
mod source;
mod usage;

use pique_core::action::{Line, Steps};
use pique_core::expression::{Expression, Who};
use pique_core::source::Span;
use pique_core::{Name, Random, key_of};
use serde::Deserialize;
use smallvec::SmallVec;

pub use compile::{compile, link_replies};
pub use source::RulesSource;
pub use usage::{Caller, Holder, OwnUses, Quota, Scope, SharedUses, Use};

/// Metres within which `ally` and `enemy` are looked for, and a reply is given, unless a situation says otherwise.
pub const USUAL_NEARNESS: f32 = 10.0;

/// What raises a situation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Trigger<'a> {
    /// An action or the game, by this name.
    Named(&'a str),
    /// The agent has come to see an enemy.
    Saw,
    /// It has lost sight of one.
    Lost,
    /// Its alert level has changed.
    AlertChanged,
    /// It has joined a role.
    Joined,
    /// It is about to play this animation.
    Animation(&'a str),
    /// Another agent's rule of this name, or of the situation of this name, has ended.
    Reply(&'a str),
}

impl Trigger<'_> {
    /// What situations are filed under.
    pub fn key(self) -> u64 {
        match self {
            Self::Named(name) => key_of(name),
            Self::Saw => 1,
            Self::Lost => 2,
            Self::AlertChanged => 3,
            Self::Joined => 4,
            Self::Animation(name) => key_of(name) ^ 5,
            Self::Reply(name) => key_of(name) ^ 6,
        }
    }
}

/// How one of the matching rules is picked.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename = "way to pick")]
pub enum Pick {
    /// The first that is written.
    #[default]
    First,
    /// By weight, and not the one that this agent picked last, if there is another.
    Random,
    /// The one with the most tests, and of equals the first.
    MostSpecific,
}

/// A compiled situation.
#[derive(Clone, Debug)]
pub struct Situation {
    /// Its name.
    pub name: Name,
    /// The [key](Trigger::key) of what raises it.
    pub trigger: u64,
    /// How its rule is picked.
    pub pick: Pick,
    /// How often any of its rules may run.
    pub quota: Quota,
    /// Metres within which `ally` and `enemy` are looked for, and a reply is given.
    pub near: f32,
    /// In the order in which they are tried.
    pub rules: Vec<Rule>,
    /// If every rule speaks, the highest priority of their lines.
    pub speaks: Option<i32>,
    /// The agents other than self that its conditions ask about.
    pub parties: Vec<Who>,
}

/// A compiled rule.
#[derive(Clone, Debug)]
pub struct Rule {
    /// What others reply to it by.
    pub name: Option<Name>,
    /// Where it was written.
    pub span: Span,
    /// Its place in the list as written, from 1.
    pub number: usize,
    /// Its condition.
    pub when: Option<Expression>,
    /// Its share of a random pick.
    pub weight: f64,
    /// How often it may run.
    pub quota: Quota,
    /// What it does.
    pub run: Steps,
    /// The animation that is played in place of the one asked for.
    pub swap: Option<Name>,
    /// If it is certain to speak, or can do nothing else, the highest priority of its lines.
    pub speaks: Option<i32>,
    /// The lines that it speaks whatever happens.
    pub lines: Vec<Line>,
    /// The triggers of the replies that there are to it, and how far the furthest of them reaches, in metres.
    pub replies: Option<(SmallVec<[u64; 2]>, f32)>,
}

impl Situation {
    /// The rule that answers. `last` is the key of the one that the agent picked last.
    pub fn pick(&self, mut matches: impl FnMut(&Rule) -> bool, last: u64, mut random: Random) -> Option<&Rule> {
        if self.pick != Pick::Random {
            return self.rules.iter().find(|rule| matches(rule));
        }
        let mut matching: SmallVec<[&Rule; 16]> =
            self.rules.iter().filter(|rule| rule.weight > 0.0 && matches(rule)).collect();
        if matching.len() > 1 {
            matching.retain(|rule| rule.quota.key != last);
        }
        random.weighted(matching.iter().map(|rule| rule.weight)).map(|index| matching[index])
    }
}
