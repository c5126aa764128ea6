//! A compiled tree: flat arrays that every instance shares.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::run::DecisionCache;
use crate::{Consideration, Data, Key, Select, Value};

/// A state of one compiled tree. States are numbered from the root down, each before its children.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct StateId(pub(crate) u16);

impl StateId {
    /// The root of any tree.
    pub const ROOT: Self = Self(0);

    /// Returns the state's index in [`Tree::states`], for indexing the host's own tables.
    #[inline]
    pub fn index(self) -> usize {
        self.0.into()
    }
}

/// A compiled tree, with the trees that it links expanded in it. Any number of instances and threads can share one.
///
/// Given a state that the tree does not have, its methods return an empty result.
#[derive(Clone, Debug)]
pub struct Tree<Task, Condition> {
    pub(crate) shape: Shape,
    pub(crate) tasks: Vec<Task>,
    pub(crate) conditions: Vec<Condition>,
}

impl<Task, Condition> Tree<Task, Condition> {
    /// Returns the tree's name, which is also the name of its root.
    pub fn name(&self) -> &str {
        self.state_name(StateId::ROOT)
    }

    /// Returns every state, each before its children.
    pub fn states(&self) -> impl ExactSizeIterator<Item = StateId> + use<Task, Condition> {
        (0..self.shape.states.len() as u16).map(StateId)
    }

    /// Finds a state by name. The tree's own states are searched first, and then those of linked trees.
    pub fn find(&self, name: &str) -> Option<StateId> {
        let named = self.states().filter(|&state| self.state_name(state) == name);
        named.min_by_key(|&state| (self.shape.state(state).linked, state == StateId::ROOT))
    }

    /// Returns a state's name.
    pub fn state_name(&self, state: StateId) -> &str {
        self.shape.name(state)
    }

    /// Returns a state's parent.
    pub fn parent(&self, state: StateId) -> Option<StateId> {
        self.path(state).iter().rev().nth(1).copied()
    }

    /// Returns the states from the root down to this one.
    pub fn path(&self, state: StateId) -> &[StateId] {
        if self.shape.has(state) { self.shape.path(state) } else { &[] }
    }

    /// Returns a state's children, in order.
    pub fn children(&self, state: StateId) -> impl Iterator<Item = StateId> {
        self.shape.has(state).then(|| self.shape.children(state)).into_iter().flatten()
    }

    /// Returns a state's own tasks, including those in its behaviour tree.
    pub fn tasks(&self, state: StateId) -> &[Task] {
        self.shape.states.get(state.index()).map_or(&[], |state| state.tasks.of(&self.tasks))
    }

    /// Returns the states that a state's own transitions go to or complete, in the order written. `"$next"` gives the
    /// next sibling.
    pub fn targets(&self, state: StateId) -> impl Iterator<Item = StateId> {
        let rules = self.shape.states.get(state.index()).map_or(&[][..], |state| state.rules.of(&self.shape.rules));
        rules.iter().filter_map(|rule| match rule.goal {
            Goal::State(target) | Goal::Complete(target, _) => Some(target),
            Goal::Next => self.shape.later_siblings(rule.owner).next(),
            Goal::Reconsider => None,
        })
    }

    /// Returns the names of the events that the tree's transitions listen for.
    pub fn events(&self) -> impl Iterator<Item = &str> {
        self.shape.events.iter().map(String::as_str)
    }

    /// Returns the tree's own entry or parameter with that name, if it has the type `T`.
    pub fn key<T: Data>(&self, name: &str) -> Option<Key<T>> {
        let &(_, slot) = self.shape.keys.iter().find(|(key, _)| key == name)?;
        Key::new(slot, self.shape.initial[slot as usize].kind())
    }
}

/// A range of indices into one of the flat arrays. Unlike `Range<u32>`, it is `Copy`.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct IndexRange {
    pub start: u32,
    pub end: u32,
}

impl IndexRange {
    pub fn new(start: usize, end: usize) -> Self {
        Self { start: start as u32, end: end as u32 }
    }

    #[inline]
    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    #[inline]
    pub fn of<T>(self, items: &[T]) -> &[T] {
        &items[self.range()]
    }

    #[inline]
    pub fn is_empty(self) -> bool {
        self.start == self.end
    }
}

/// A part of an instance's memory. It is cleared when its state or node ends, so memory that is not in use is all zero.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct MemoryArea {
    pub words: IndexRange,
    pub status_slots: IndexRange,
}

/// The structure of a tree: everything that does not depend on the host's task and condition types.
#[derive(Clone, Debug, Default)]
pub(crate) struct Shape {
    pub states: Vec<State>,
    pub names: Vec<String>,
    pub paths: Vec<StateId>,
    pub rules: Vec<Rule>,
    /// For each state, the indices of the rules on its path, in the order in which they are tried.
    pub ranked: Vec<u32>,
    pub nodes: Vec<FlatNode>,
    /// The utility factors. Each holds the index of its score in the tree's conditions.
    pub considerations: Vec<Consideration<u32>>,
    pub evaluators: Vec<Evaluator>,
    pub events: Vec<String>,
    pub keys: Vec<(String, u32)>,
    pub initial: Vec<Value>,
    /// The size of an instance's memory, in words. Node statuses come first, and cooldowns last.
    pub words: u32,
    pub first_cooldown: u32,
    /// A hash that tells an instance of this tree from an instance of another. It is never 0.
    pub fingerprint: u32,
}

impl Shape {
    #[inline]
    pub fn has(&self, state: StateId) -> bool {
        state.index() < self.states.len()
    }

    #[inline]
    pub fn state(&self, state: StateId) -> &State {
        &self.states[state.index()]
    }

    #[inline]
    pub fn path(&self, state: StateId) -> &[StateId] {
        self.state(state).path.of(&self.paths)
    }

    pub fn name(&self, state: StateId) -> &str {
        self.names.get(state.index()).map_or("", String::as_str)
    }

    /// Whether `inner` is `outer` or lies below it.
    #[inline]
    pub fn contains(&self, outer: StateId, inner: StateId) -> bool {
        outer <= inner && inner < self.state(outer).end
    }

    #[inline]
    pub fn children(&self, parent: StateId) -> Siblings<'_> {
        Siblings { shape: self, next: StateId(parent.0 + 1), end: self.state(parent).end }
    }

    #[inline]
    pub fn later_siblings(&self, state: StateId) -> Siblings<'_> {
        let state = self.state(state);
        Siblings { shape: self, next: state.end, end: self.state(state.parent).end }
    }

    /// Returns the top-level nodes in a range, skipping their descendants.
    #[inline]
    pub fn top_level_nodes(&self, nodes: IndexRange) -> TopLevelNodes<'_> {
        TopLevelNodes { nodes: &self.nodes, left: nodes }
    }
}

#[derive(Clone)]
pub(crate) struct Siblings<'a> {
    shape: &'a Shape,
    next: StateId,
    end: StateId,
}

impl Iterator for Siblings<'_> {
    type Item = StateId;

    #[inline]
    fn next(&mut self) -> Option<StateId> {
        let state = self.next;
        (state < self.end).then(|| {
            self.next = self.shape.state(state).end;
            state
        })
    }
}

#[derive(Clone)]
pub(crate) struct TopLevelNodes<'a> {
    nodes: &'a [FlatNode],
    left: IndexRange,
}

impl<'a> Iterator for TopLevelNodes<'a> {
    type Item = &'a FlatNode;

    #[inline]
    fn next(&mut self) -> Option<&'a FlatNode> {
        (!self.left.is_empty()).then(|| {
            let node = &self.nodes[self.left.start as usize];
            self.left.start = node.below.end;
            node
        })
    }
}

/// A compiled state.
#[derive(Clone, Debug, Default)]
pub(crate) struct State {
    /// The root is its own parent.
    pub parent: StateId,
    /// The id just past the state's last descendant.
    pub end: StateId,
    pub depth: u8,
    /// How the state chooses a child. A state with no children has `Itself`, unless it is a `Sequence`.
    pub select: Select,
    pub until_any: bool,
    pub repeat: bool,
    pub linked: bool,
    /// Whether this state or one of its ancestors has `resume`.
    pub may_suspend: bool,
    /// For a state with `resume`, the index of the word that holds the leaf at which it was interrupted, plus one.
    pub resume: Option<u32>,
    /// The highest state that this state's failure propagates to, and the same for its success.
    pub propagates_to: [StateId; 2],
    pub weight: f64,
    pub path: IndexRange,
    /// The states on this state's path that have tasks or nodes.
    pub states_with_tasks: IndexRange,
    pub conditions: Conditions,
    pub utility: IndexRange,
    pub tasks: IndexRange,
    pub nodes: IndexRange,
    pub rules: IndexRange,
    pub ranked: IndexRange,
    /// The words that hold the deadlines of the state's delayed rules.
    pub timers: IndexRange,
    /// The memory of the state and its descendants, except for descendants that have `resume`.
    pub area: MemoryArea,
    /// The state's task, if it has exactly one, that task counts, and there is no other node. Most states are like
    /// this, and they skip the code that runs nodes.
    pub single_task: Option<PlacedTask>,
    /// Whether leaving the state needs nothing but ending its single task: it has no other node and no delay, and
    /// cannot be suspended.
    pub is_simple: bool,
    /// Whether this state and all of its ancestors are simple, and no ancestor has a task.
    pub has_fast_path: bool,
    pub decisions: DecisionCache,
}

/// The conditions of a state or a rule.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Conditions {
    pub range: IndexRange,
    /// The conditions before this index must hold, and the rest must not.
    pub first_negated: u32,
}

/// Keeps the blackboard entry at `slot` equal to the value of the condition at `source`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Evaluator {
    pub root: StateId,
    pub source: u32,
    pub slot: u32,
}

/// A compiled transition. A reactive state also has one rule, which makes it choose its child again.
#[derive(Clone, Debug)]
pub(crate) struct Rule {
    pub owner: StateId,
    pub trigger: Trigger,
    pub goal: Goal,
    pub conditions: Conditions,
    pub priority: i32,
    pub restart: bool,
    pub delay: f64,
    /// For a rule with a delay, the index of the word that holds its deadline. The word is 0 while the delay is not
    /// running.
    pub timer: Option<u32>,
    pub store: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Trigger {
    Condition,
    /// The state has completed. `Some` requires that outcome, where `true` is success.
    Completion(Option<bool>),
    Event(u32),
}

/// Where a rule leads. `Reconsider` makes a reactive state choose its child again.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Goal {
    State(StateId),
    Next,
    Complete(StateId, bool),
    Reconsider,
}

pub(crate) const STATUSES_PER_WORD: u32 = 16;

/// A task or a behaviour-tree node. Its descendants follow it in the array.
#[derive(Clone, Debug)]
pub(crate) struct FlatNode {
    pub kind: NodeKind,
    pub below: IndexRange,
    /// The index of the previous sibling.
    pub previous: Option<u32>,
    /// The index of the node's four-bit status in an instance's memory.
    pub status_slot: u32,
    /// The index of the node's first word of memory.
    pub word: u32,
    /// The memory of the node and its descendants, except for its own status and any cooldown.
    pub area: MemoryArea,
    /// Whether the state's completion waits for this node.
    pub counts: bool,
    /// Whether the node is made only of checks, so that it can be tested again with no side effects.
    pub pure: bool,
}

impl FlatNode {
    #[inline]
    pub fn task(&self) -> Option<PlacedTask> {
        let NodeKind::Task { task, has_memory } = self.kind else { return None };
        Some(PlacedTask { task, status_slot: self.status_slot, memory: if has_memory { self.word } else { u32::MAX } })
    }
}

/// A task, with the offsets of its status and its memory in an instance.
#[derive(Clone, Copy, Debug)]
pub(crate) struct PlacedTask {
    pub task: u32,
    pub status_slot: u32,
    /// The index of the first of the task's two words. It is out of bounds if the task has no memory.
    pub memory: u32,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum NodeKind {
    Task {
        task: u32,
        has_memory: bool,
    },
    Check(u32),
    Wait(f64),
    Sequence {
        reactive: bool,
    },
    Fallback {
        reactive: bool,
    },
    Parallel,
    Race,
    Invert,
    Optional,
    /// Runs its child again while the child's outcome is `again_on`, at most `times` times in all.
    Loop {
        again_on: bool,
        times: u64,
    },
    Timeout(f64),
    Cooldown(f64),
    /// A cooldown whose deadline is part of its state's memory, and is cleared with that.
    ResettingCooldown(f64),
}
