//! A state as it is written.

use pique_core::source::{Located, OrderedMap, Text};
use serde::{Deserialize, Serialize};

use super::{Binding, Consideration, Literal, Node, Transition};

/// How a state chooses among its children. A child that cannot be selected is skipped.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename = "selection")]
#[non_exhaustive]
pub enum Select {
    /// Selects the first child.
    #[default]
    InOrder,
    /// Selects the first child, and the next after each success. The state succeeds when no child is left, or at once
    /// if it has none.
    Sequence,
    /// Selects no child. The state itself is the leaf, and only a transition enters a child.
    Itself,
    /// Selects a child at random, in proportion to its weight.
    Random,
    /// Selects the child with the highest utility. A tie goes to the active child, and then to the first.
    HighestUtility,
    /// Selects a child at random, in proportion to its utility.
    RandomByUtility,
}

/// Whether all of a state's counted tasks, or any one of them, must succeed for the state to succeed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Until {
    #[default]
    All,
    Any,
}

/// A state as it is written.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename = "State", deny_unknown_fields)]
#[must_use]
pub struct StateDef<Task, Condition> {
    pub(crate) name: Text,
    #[serde(default = "Option::default")]
    pub(crate) when: Option<Condition>,
    #[serde(default = "Vec::new")]
    pub(crate) all: Vec<Condition>,
    #[serde(default = "Option::default")]
    pub(crate) unless: Option<Condition>,
    #[serde(default)]
    pub(crate) weight: Option<Located<f64>>,
    #[serde(default = "Vec::new")]
    pub(crate) utility: Vec<Consideration<Condition>>,
    #[serde(default = "Vec::new")]
    pub(crate) tasks: Vec<Task>,
    #[serde(default = "Vec::new")]
    pub(crate) background: Vec<Task>,
    #[serde(default = "Option::default")]
    pub(crate) run: Option<Node<Task, Condition>>,
    #[serde(default)]
    pub(crate) until: Until,
    #[serde(default)]
    pub(crate) select: Select,
    #[serde(default)]
    pub(crate) reactive: bool,
    #[serde(default)]
    pub(crate) repeat: bool,
    #[serde(default)]
    pub(crate) resume: bool,
    #[serde(default)]
    pub(crate) forced: bool,
    #[serde(default)]
    pub(crate) link: Option<Text>,
    #[serde(default = "OrderedMap::default")]
    pub(crate) bind: OrderedMap<Literal>,
    #[serde(default = "Vec::new")]
    pub(crate) transitions: Vec<Transition<Condition>>,
    #[serde(default = "Vec::new")]
    pub(crate) states: Vec<Self>,
}

impl<Task, Condition> StateDef<Task, Condition> {
    /// Returns a state that can always be entered, does nothing and never completes. The name must be unique in its
    /// tree.
    pub fn new(name: &str) -> Self {
        Self {
            name: name.into(),
            when: None,
            all: Vec::new(),
            unless: None,
            weight: None,
            utility: Vec::new(),
            tasks: Vec::new(),
            background: Vec::new(),
            run: None,
            until: Until::All,
            select: Select::InOrder,
            reactive: false,
            repeat: false,
            resume: false,
            forced: false,
            link: None,
            bind: OrderedMap::default(),
            transitions: Vec::new(),
            states: Vec::new(),
        }
    }

    /// Adds a condition that must hold for the state to be selected.
    pub fn when(mut self, condition: Condition) -> Self {
        match self.when {
            None => self.when = Some(condition),
            Some(_) => self.all.push(condition),
        }
        self
    }

    /// Sets the condition that must not hold for the state to be selected.
    pub fn unless(self, condition: Condition) -> Self {
        Self { unless: Some(condition), ..self }
    }

    /// Sets the state's share of a random choice, which also multiplies its utility. The default is 1, and a state with
    /// a weight of 0 is never chosen.
    pub fn weight(self, weight: f64) -> Self {
        Self { weight: Some(weight.into()), ..self }
    }

    /// Adds a factor of the state's utility.
    pub fn utility(mut self, consideration: Consideration<Condition>) -> Self {
        self.utility.push(consideration);
        self
    }

    /// Adds a task that counts toward the state's completion, unless [`Compiler::counts`](crate::Compiler::counts)
    /// returns false for it.
    pub fn task(mut self, task: Task) -> Self {
        self.tasks.push(task);
        self
    }

    /// Adds a task that does not count toward the state's completion.
    pub fn background(mut self, task: Task) -> Self {
        self.background.push(task);
        self
    }

    /// Sets a behaviour tree, which runs alongside the state's tasks and counts as one of them.
    pub fn run(self, node: Node<Task, Condition>) -> Self {
        Self { run: Some(node), ..self }
    }

    /// Makes the state succeed when any one of its counted tasks has succeeded, rather than all of them.
    pub fn until_any(self) -> Self {
        Self { until: Until::Any, ..self }
    }

    /// Sets how the state chooses a child.
    pub fn select(self, select: Select) -> Self {
        Self { select, ..self }
    }

    /// Makes the state choose its child again whenever something that the choice read has changed.
    pub fn reactive(self) -> Self {
        Self { reactive: true, ..self }
    }

    /// Makes the state start over when it completes and no transition applies, for as long as it can be selected.
    pub fn repeat(self) -> Self {
        Self { repeat: true, ..self }
    }

    /// Makes the state continue from where it was interrupted, when it is next entered.
    pub fn resume(self) -> Self {
        Self { resume: true, ..self }
    }

    /// Declares that the host [forces](crate::Instance::force) the state, so that it is not reported as unreachable.
    pub fn forced(self) -> Self {
        Self { forced: true, ..self }
    }

    /// Makes the root of another tree this state's only child.
    pub fn link(self, tree: &str) -> Self {
        Self { link: Some(tree.into()), ..self }
    }

    /// Binds a parameter of the linked tree.
    pub fn bind(mut self, parameter: &str, binding: Binding) -> Self {
        self.bind.push(parameter, binding.0);
        self
    }

    /// Adds a transition.
    pub fn transition(mut self, transition: Transition<Condition>) -> Self {
        self.transitions.push(transition);
        self
    }

    /// Adds a child.
    pub fn state(mut self, child: Self) -> Self {
        self.states.push(child);
        self
    }
}
