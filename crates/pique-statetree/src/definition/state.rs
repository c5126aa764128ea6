//! A state as it is written.

use pique_core::source::{Located, Text};
use serde::{Deserialize, Serialize};

use super::{Binding, Consideration, Literal, Node, Table, Transition};

/// How a state chooses among its children. A child that cannot be selected is passed over.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename = "selection")]
#[non_exhaustive]
pub enum Select {
    /// The first.
    #[default]
    InOrder,
    /// The first, and after each success the next. The state succeeds when none is left, or at once if there is none.
    Sequence,
    /// None: the state itself is the leaf, and only a transition enters a child.
    Itself,
    /// One at random, in proportion to its weight.
    Random,
    /// The one with the highest utility. Of equals, the active one, and then the first.
    HighestUtility,
    /// One at random, in proportion to its utility.
    RandomByUtility,
}

/// How many of the tasks that count must succeed for their state to succeed.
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
    #[serde(default = "Table::new")]
    pub(crate) bind: Table<Literal>,
    #[serde(default = "Vec::new")]
    pub(crate) transitions: Vec<Transition<Condition>>,
    #[serde(default = "Vec::new")]
    pub(crate) states: Vec<Self>,
}

impl<Task, Condition> StateDef<Task, Condition> {
    /// A state that can always be entered, does nothing and never completes. Its name is unique in its tree.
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
            bind: Table::new(),
            transitions: Vec::new(),
            states: Vec::new(),
        }
    }

    /// Adds a condition that must hold for it to be selected.
    pub fn when(mut self, condition: Condition) -> Self {
        match self.when {
            None => self.when = Some(condition),
            Some(_) => self.all.push(condition),
        }
        self
    }

    /// Sets the condition that must not hold for it to be selected.
    pub fn unless(self, condition: Condition) -> Self {
        Self { unless: Some(condition), ..self }
    }

    /// Sets its share of a random choice, which also multiplies its utility. From 0, which is never; 1 by default.
    pub fn weight(self, weight: f64) -> Self {
        Self { weight: Some(weight.into()), ..self }
    }

    /// Adds a factor of its utility.
    pub fn utility(mut self, consideration: Consideration<Condition>) -> Self {
        self.utility.push(consideration);
        self
    }

    /// Adds a task that counts toward its completion, unless [`Compiler::counts`](crate::Compiler::counts) says not.
    pub fn task(mut self, task: Task) -> Self {
        self.tasks.push(task);
        self
    }

    /// Adds a task that does not count toward its completion.
    pub fn background(mut self, task: Task) -> Self {
        self.background.push(task);
        self
    }

    /// Sets a behaviour tree, which runs beside its tasks and counts as one.
    pub fn run(self, node: Node<Task, Condition>) -> Self {
        Self { run: Some(node), ..self }
    }

    /// Makes it succeed when any task that counts has, rather than all of them.
    pub fn until_any(self) -> Self {
        Self { until: Until::Any, ..self }
    }

    /// Sets how it chooses a child.
    pub fn select(self, select: Select) -> Self {
        Self { select, ..self }
    }

    /// Makes it choose again whenever something that its choice read has changed.
    pub fn reactive(self) -> Self {
        Self { reactive: true, ..self }
    }

    /// Makes it start over when it completes and no transition applies, for as long as it can be selected.
    pub fn repeat(self) -> Self {
        Self { repeat: true, ..self }
    }

    /// Makes it go on from where it was interrupted, when it is next entered.
    pub fn resume(self) -> Self {
        Self { resume: true, ..self }
    }

    /// Says that the host [forces](crate::Instance::force) it, so that it is not reported as unreachable.
    pub fn forced(self) -> Self {
        Self { forced: true, ..self }
    }

    /// Makes the root of another tree its only child.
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
