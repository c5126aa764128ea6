//! Contextual rules: compiled situations, and how one of a situation's rules is picked.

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
pub use usage::{AgentUsage, Caller, Quota, Scope, SharedUsage, UsageOwner, Use};

/// The default range, in metres, within which `ally` and `enemy` are looked for and a reply is given.
pub const DEFAULT_NEAR_RANGE: f32 = 10.0;

/// The event that raises a situation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Trigger<'a> {
    /// An action or the game raises the situation by this name.
    Named(&'a str),
    /// The agent has started to see an enemy.
    Saw,
    /// The agent has lost sight of an enemy.
    Lost,
    /// The agent's alert level has changed.
    AlertChanged,
    /// The agent has joined a role.
    Joined,
    /// The agent is about to play this animation.
    Animation(&'a str),
    /// Another agent's rule has ended. The name is that of the rule or of its situation.
    Reply(&'a str),
    /// The agent has sent the signal of this name.
    Signal(&'a str),
}

impl Trigger<'_> {
    /// Returns the key by which the situations for this trigger are looked up.
    pub fn key(self) -> u64 {
        match self {
            Self::Named(name) => key_of(name),
            Self::Saw => 1,
            Self::Lost => 2,
            Self::AlertChanged => 3,
            Self::Joined => 4,
            Self::Animation(name) => key_of(name) ^ 5,
            Self::Reply(name) => key_of(name) ^ 6,
            Self::Signal(name) => key_of(name) ^ 7,
        }
    }
}

/// How one of the matching rules is picked.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename = "way to pick")]
pub enum Pick {
    /// Picks the first rule in the order written.
    #[default]
    First,
    /// Picks at random by weight. The rule that this agent picked last is avoided if another matches.
    Random,
    /// Picks the rule whose condition has the most terms. The first wins a tie.
    MostSpecific,
}

/// A compiled situation.
#[derive(Clone, Debug)]
pub struct Situation {
    /// The situation's name.
    pub name: Name,
    /// The [key](Trigger::key) of the trigger that raises the situation.
    pub trigger: u64,
    /// How one of the matching rules is picked.
    pub pick: Pick,
    /// The limit and the cooldown that all of the situation's rules share.
    pub quota: Quota,
    /// The range, in metres, within which `ally` and `enemy` are looked for and a reply is given.
    pub near: f32,
    /// The rules, in the order in which they are tried.
    pub rules: Vec<Rule>,
    /// The highest priority of the rules' lines, if every rule speaks.
    pub speaks: Option<i32>,
    /// The agents other than self that the rules' conditions refer to.
    pub parties: Vec<Who>,
}

/// A compiled rule.
#[derive(Clone, Debug)]
pub struct Rule {
    /// The name by which replies refer to the rule.
    pub name: Option<Name>,
    /// Where the rule was written.
    pub span: Span,
    /// The rule's position in the list as it was written, counted from 1.
    pub number: usize,
    /// The rule's condition.
    pub when: Option<Expression>,
    /// The rule's share of a random pick.
    pub weight: f64,
    /// The rule's own limit and cooldown.
    pub quota: Quota,
    /// The actions that the rule runs.
    pub run: Steps,
    /// The animation that is played in place of the one that was asked for.
    pub swap: Option<Name>,
    /// The highest priority of the rule's lines, if the rule is certain to speak or can do nothing else.
    pub speaks: Option<i32>,
    /// Whether the rule also changes the world, and that is lost with a line that cannot be spoken.
    pub drops_effects: bool,
    /// The lines that the rule always speaks.
    pub lines: Vec<Line>,
    /// The trigger keys of the replies to this rule, and the longest range among those replies, in metres.
    pub replies: Option<(SmallVec<[u64; 2]>, f32)>,
}

impl Situation {
    /// Picks one of the rules that match. `last` is the key of the rule that the agent picked last.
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
