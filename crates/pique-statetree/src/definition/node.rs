//! Behaviour-tree nodes as they are written.

use pique_core::source::Located;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename = "node")]
pub(crate) enum NodeDef<Task, Condition> {
    Task(Task),
    Check(Condition),
    Wait(Located<f64>),
    Sequence(Vec<Self>),
    ReactiveSequence(Vec<Self>),
    Fallback(Vec<Self>),
    ReactiveFallback(Vec<Self>),
    Parallel(Vec<Self>),
    Race(Vec<Self>),
    Invert(Box<Self>),
    Optional(Box<Self>),
    Forever(Box<Self>),
    Repeat(Located<u32>, Box<Self>),
    Retry(Located<u32>, Box<Self>),
    Timeout(Located<f64>, Box<Self>),
    Cooldown(Located<f64>, Box<Self>),
    ResettingCooldown(Located<f64>, Box<Self>),
}

/// A behaviour tree inside a state. Times are in seconds and at least 0, counts are at least 1, and a list needs at
/// least one child.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
#[must_use]
pub struct Node<Task, Condition>(pub(crate) NodeDef<Task, Condition>);

impl<Task, Condition> Node<Task, Condition> {
    fn list(children: impl IntoIterator<Item = Self>) -> Vec<NodeDef<Task, Condition>> {
        children.into_iter().map(|child| child.0).collect()
    }

    /// Runs a task.
    pub fn task(task: Task) -> Self {
        Self(NodeDef::Task(task))
    }

    /// Succeeds at once if the condition holds, and otherwise fails.
    pub fn check(condition: Condition) -> Self {
        Self(NodeDef::Check(condition))
    }

    /// Succeeds after a time.
    pub fn wait(seconds: f64) -> Self {
        Self(NodeDef::Wait(seconds.into()))
    }

    /// Runs each child in turn, until one fails.
    pub fn sequence(children: impl IntoIterator<Item = Self>) -> Self {
        Self(NodeDef::Sequence(Self::list(children)))
    }

    /// Runs as a sequence, and also fails when a check that has passed stops holding.
    pub fn reactive_sequence(children: impl IntoIterator<Item = Self>) -> Self {
        Self(NodeDef::ReactiveSequence(Self::list(children)))
    }

    /// Runs each child in turn, until one succeeds.
    pub fn fallback(children: impl IntoIterator<Item = Self>) -> Self {
        Self(NodeDef::Fallback(Self::list(children)))
    }

    /// Runs as a fallback, and goes back to an earlier child when the checks and cooldowns that the child starts with
    /// begin to pass.
    pub fn reactive_fallback(children: impl IntoIterator<Item = Self>) -> Self {
        Self(NodeDef::ReactiveFallback(Self::list(children)))
    }

    /// Runs the children together, until all succeed or one fails.
    pub fn parallel(children: impl IntoIterator<Item = Self>) -> Self {
        Self(NodeDef::Parallel(Self::list(children)))
    }

    /// Runs the children together, and ends with the outcome of the first to finish.
    pub fn race(children: impl IntoIterator<Item = Self>) -> Self {
        Self(NodeDef::Race(Self::list(children)))
    }

    /// Swaps this node's success and failure.
    pub fn invert(self) -> Self {
        Self(NodeDef::Invert(self.0.into()))
    }

    /// Succeeds however this node ends.
    pub fn optional(self) -> Self {
        Self(NodeDef::Optional(self.0.into()))
    }

    /// Runs this node again and again, until it fails.
    pub fn forever(self) -> Self {
        Self(NodeDef::Forever(self.0.into()))
    }

    /// Runs this node until it has succeeded that many times, or fails.
    pub fn repeat(self, times: u32) -> Self {
        Self(NodeDef::Repeat(times.into(), self.0.into()))
    }

    /// Runs this node until it succeeds, or has failed that many times.
    pub fn retry(self, tries: u32) -> Self {
        Self(NodeDef::Retry(tries.into(), self.0.into()))
    }

    /// Halts this node and fails, if it is still running after a time.
    pub fn timeout(self, seconds: f64) -> Self {
        Self(NodeDef::Timeout(seconds.into(), self.0.into()))
    }

    /// Fails without running this node, for a time after each run of it ends.
    pub fn cooldown(self, seconds: f64) -> Self {
        Self(NodeDef::Cooldown(seconds.into(), self.0.into()))
    }

    /// A [`cooldown`](Self::cooldown) that is forgotten when its state is left.
    pub fn resetting_cooldown(self, seconds: f64) -> Self {
        Self(NodeDef::ResettingCooldown(seconds.into(), self.0.into()))
    }
}
