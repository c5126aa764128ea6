//! Trees as they are written. RON and the builders give the same values.

mod literal;
mod node;
mod state;
mod transition;
mod utility;

use pique_core::source::{OrderedMap, Text};
use serde::{Deserialize, Serialize};

pub use literal::Binding;
pub(crate) use literal::Literal;
pub use node::Node;
pub(crate) use node::NodeDef;
pub(crate) use state::Until;
pub use state::{Select, StateDef};
pub(crate) use transition::On;
pub use transition::{Target, Transition};
pub use utility::{Consideration, Curve};

use crate::Value;

/// A tree as it is written: its data, and the contents of its root state.
///
/// `Condition` is also the type of utility scores and evaluators.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(from = "Written<Task, Condition>", into = "Written<Task, Condition>")]
#[serde(bound(serialize = "Task: Clone + Serialize, Condition: Clone + Serialize"))]
#[must_use]
pub struct TreeDef<Task, Condition> {
    pub(crate) replaces: bool,
    pub(crate) parameters: OrderedMap<Literal>,
    pub(crate) blackboard: OrderedMap<Literal>,
    pub(crate) evaluators: OrderedMap<Condition>,
    pub(crate) root: StateDef<Task, Condition>,
}

impl<Task, Condition> TreeDef<Task, Condition> {
    /// Returns a tree with the name and the contents of `root`. The root's tasks are the tree's global tasks.
    pub fn new(root: StateDef<Task, Condition>) -> Self {
        Self {
            replaces: false,
            parameters: OrderedMap::default(),
            blackboard: OrderedMap::default(),
            evaluators: OrderedMap::default(),
            root,
        }
    }

    /// Declares an entry that a link may bind, with its default.
    pub fn parameter(mut self, name: &str, default: impl Into<Value>) -> Self {
        self.parameters.push(name, Literal(default.into()));
        self
    }

    /// Declares a blackboard entry, with its initial value.
    pub fn entry(mut self, name: &str, initial: impl Into<Value>) -> Self {
        self.blackboard.push(name, Literal(initial.into()));
        self
    }

    /// Keeps a declared entry equal to what [`Context::evaluate`](crate::Context::evaluate) gives for `source`.
    pub fn evaluator(mut self, entry: &str, source: Condition) -> Self {
        self.evaluators.push(entry, source);
        self
    }

    /// Returns the tree's name.
    pub fn name(&self) -> &str {
        &self.root.name
    }

    #[doc(hidden)]
    pub fn located_name(&self) -> &Text {
        &self.root.name
    }

    /// Whether the tree replaces one of the same name in a pack that its pack uses. This crate only stores the flag.
    #[doc(hidden)]
    pub fn replaces(&self) -> bool {
        self.replaces
    }

    /// Returns the names of the trees that this tree links directly, sorted and without duplicates.
    #[doc(hidden)]
    pub fn links(&self) -> Vec<&str> {
        let (mut links, mut states) = (Vec::new(), vec![&self.root]);
        while let Some(state) = states.pop() {
            links.extend(state.link.as_ref().map(|link| link.as_str()));
            states.extend(&state.states);
        }
        links.sort_unstable();
        links.dedup();
        links
    }
}

/// A tree in its file format, where the root's fields sit beside the tree's own. ron does not support
/// `#[serde(flatten)]` here, so the root's fields are listed again.
#[derive(Serialize, Deserialize)]
#[serde(rename = "Tree", deny_unknown_fields)]
struct Written<Task, Condition> {
    name: Text,
    #[serde(default)]
    replaces: bool,
    #[serde(default = "OrderedMap::default")]
    parameters: OrderedMap<Literal>,
    #[serde(default = "OrderedMap::default")]
    blackboard: OrderedMap<Literal>,
    #[serde(default = "OrderedMap::default")]
    evaluators: OrderedMap<Condition>,
    #[serde(default = "Vec::new")]
    tasks: Vec<Task>,
    #[serde(default = "Vec::new")]
    background: Vec<Task>,
    #[serde(default = "Option::default")]
    run: Option<Node<Task, Condition>>,
    #[serde(default)]
    until: Until,
    #[serde(default)]
    select: Select,
    #[serde(default)]
    reactive: bool,
    #[serde(default)]
    repeat: bool,
    #[serde(default)]
    resume: bool,
    #[serde(default = "Vec::new")]
    transitions: Vec<Transition<Condition>>,
    #[serde(default = "Vec::new")]
    states: Vec<StateDef<Task, Condition>>,
}

macro_rules! convert {
    (tree: $($own:ident),*; root: $($root:ident),*) => {
        impl<Task, Condition> From<Written<Task, Condition>> for TreeDef<Task, Condition> {
            fn from(written: Written<Task, Condition>) -> Self {
                Self { $($own: written.$own,)* root: StateDef { $($root: written.$root,)* ..StateDef::new("") } }
            }
        }

        impl<Task, Condition> From<TreeDef<Task, Condition>> for Written<Task, Condition> {
            fn from(tree: TreeDef<Task, Condition>) -> Self {
                Self { $($own: tree.$own,)* $($root: tree.root.$root,)* }
            }
        }
    };
}

convert! {
    tree: replaces, parameters, blackboard, evaluators;
    root: name, tasks, background, run, until, select, reactive, repeat, resume, transitions, states
}
