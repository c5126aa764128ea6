//! A compiled tree: flat arrays that every instance shares.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::run::Charts;
use crate::{Consideration, Data, Key, Select, Value};

/// A state of one compiled tree. States are numbered from the root down, each before its children.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct StateId(pub(crate) u16);

impl StateId {
    /// The root of any tree.
    pub const ROOT: Self = Self(0);

    /// Its place in [`Tree::states`], for tables of the host's own.
    #[inline]
    pub fn index(self) -> usize {
        self.0.into()
    }
}

/// A compiled tree, with the trees that it links written out in it. Any number of instances and threads share one.
///
/// Asked about a state that it does not have, it answers with nothing.
#[derive(Clone, Debug)]
pub struct Tree<Task, Condition> {
    pub(crate) shape: Shape,
    pub(crate) tasks: Vec<Task>,
    pub(crate) conditions: Vec<Condition>,
}

impl<Task, Condition> Tree<Task, Condition> {
    /// Its name, which is also its root's.
    pub fn name(&self) -> &str {
        self.state_name(StateId::ROOT)
    }

    /// Every state, each before its children.
    pub fn states(&self) -> impl ExactSizeIterator<Item = StateId> + use<Task, Condition> {
        (0..self.shape.states.len() as u16).map(StateId)
    }

    /// The state with a name: the tree's own if it has one, and otherwise the first in a linked tree.
    pub fn find(&self, name: &str) -> Option<StateId> {
        let named = self.states().filter(|&state| self.state_name(state) == name);
        named.min_by_key(|&state| (self.shape.state(state).linked, state == StateId::ROOT))
    }

    /// A state's name.
    pub fn state_name(&self, state: StateId) -> &str {
        self.shape.name(state)
    }

    /// A state's parent.
    pub fn parent(&self, state: StateId) -> Option<StateId> {
        self.path(state).iter().rev().nth(1).copied()
    }

    /// The states from the root down to this one.
    pub fn path(&self, state: StateId) -> &[StateId] {
        if self.shape.has(state) { self.shape.path(state) } else { &[] }
    }

    /// A state's children, in order.
    pub fn children(&self, state: StateId) -> impl Iterator<Item = StateId> {
        self.shape.has(state).then(|| self.shape.children(state)).into_iter().flatten()
    }

    /// A state's own tasks, with those in its behaviour tree.
    pub fn tasks(&self, state: StateId) -> &[Task] {
        self.shape.states.get(state.index()).map_or(&[], |state| state.tasks.of(&self.tasks))
    }

    /// The states that a state's own transitions name or complete, in the order written. `"$next"` gives the sibling
    /// that follows.
    pub fn targets(&self, state: StateId) -> impl Iterator<Item = StateId> {
        let rules = self.shape.states.get(state.index()).map_or(&[][..], |state| state.rules.of(&self.shape.rules));
        rules.iter().filter_map(|rule| match rule.goal {
            Goal::State(target) | Goal::Complete(target, _) => Some(target),
            Goal::Next => self.shape.later_siblings(rule.owner).next(),
            Goal::Reconsider => None,
        })
    }

    /// The names of the events that its transitions listen for.
    pub fn events(&self) -> impl Iterator<Item = &str> {
        self.shape.events.iter().map(String::as_str)
    }

    /// The tree's own entry or parameter with that name, if it has the type `T`.
    pub fn key<T: Data>(&self, name: &str) -> Option<Key<T>> {
        let &(_, slot) = self.shape.keys.iter().find(|(key, _)| key == name)?;
        Key::new(slot, self.shape.initial[slot as usize].kind())
    }
}

/// A stretch of one of the flat arrays.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Stretch {
    pub start: u32,
    pub end: u32,
}

impl Stretch {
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

/// A part of an instance's memory. It is wiped when what uses it ends, so memory that is not in use is all zero.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Area {
    pub words: Stretch,
    pub marks: Stretch,
}

/// All of a tree that does not depend on the host's types.
#[derive(Clone, Debug, Default)]
pub(crate) struct Shape {
    pub states: Vec<State>,
    pub names: Vec<String>,
    pub paths: Vec<StateId>,
    pub rules: Vec<Rule>,
    /// For each state, the rules on its path in the order that they are visited.
    pub ranked: Vec<u32>,
    pub nodes: Vec<FlatNode>,
    /// Each holds the index of its score.
    pub considerations: Vec<Consideration<u32>>,
    pub evaluators: Vec<Evaluator>,
    pub events: Vec<String>,
    pub keys: Vec<(String, u32)>,
    pub initial: Vec<Value>,
    /// The words of an instance's memory. Marks come first, and cooldowns last.
    pub words: u32,
    pub first_cooldown: u32,
    /// Tells an instance of this tree from an instance of another. Never 0.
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

    /// The outermost nodes in a stretch.
    #[inline]
    pub fn outer_nodes(&self, nodes: Stretch) -> OuterNodes<'_> {
        OuterNodes { nodes: &self.nodes, left: nodes }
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
pub(crate) struct OuterNodes<'a> {
    nodes: &'a [FlatNode],
    left: Stretch,
}

impl<'a> Iterator for OuterNodes<'a> {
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

#[derive(Clone, Debug, Default)]
pub(crate) struct State {
    /// The root is its own parent.
    pub parent: StateId,
    /// One past its last descendant.
    pub end: StateId,
    pub depth: u8,
    /// `Itself` if it has no children.
    pub select: Select,
    pub until_any: bool,
    pub repeat: bool,
    pub linked: bool,
    /// Whether it, or a state above it, resumes.
    pub may_suspend: bool,
    /// If it resumes, the word that holds the leaf at which it was interrupted, plus one.
    pub resume: Option<u32>,
    /// The highest state that its failure, and its success, passes up to.
    pub reach: [StateId; 2],
    pub weight: f64,
    pub path: Stretch,
    /// The states on its path that have tasks or nodes.
    pub working: Stretch,
    pub tests: Tests,
    pub utility: Stretch,
    pub tasks: Stretch,
    pub nodes: Stretch,
    pub rules: Stretch,
    pub ranked: Stretch,
    /// The words that hold the deadlines of its delayed rules.
    pub timers: Stretch,
    /// Its memory and its descendants', less those that resume.
    pub area: Area,
    /// Its task, if it has just one, which counts, and no nodes. That is most states, and they skip the nodes' machinery.
    pub lone_task: Option<PlacedTask>,
    /// Whether there is nothing to end when it is left but a lone task: no other node, no delay, and no resuming.
    pub is_simple: bool,
    /// Whether it is simple, and so is each state above it, and none of those has a task.
    pub is_plain: bool,
    pub charts: Charts,
}

/// The conditions of a state or a rule.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Tests {
    pub conditions: Stretch,
    /// Those before this one must hold, and the rest must not.
    pub first_negated: u32,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Evaluator {
    pub root: StateId,
    pub source: u32,
    pub slot: u32,
}

/// A compiled transition, or a reactive state's standing order to choose again.
#[derive(Clone, Debug)]
pub(crate) struct Rule {
    pub owner: StateId,
    pub trigger: Trigger,
    pub goal: Goal,
    pub tests: Tests,
    pub priority: i32,
    pub restart: bool,
    pub delay: f64,
    /// If it has a delay, the word that holds its deadline, or 0 while it is not counting.
    pub timer: Option<u32>,
    pub store: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Trigger {
    Condition,
    /// With the outcome that it needs, if it needs one.
    Completion(Option<bool>),
    Event(u32),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Goal {
    State(StateId),
    Next,
    Complete(StateId, bool),
    Reconsider,
}

pub(crate) const MARKS_IN_A_WORD: u32 = 16;

/// A task or a behaviour-tree node. Its descendants follow it.
#[derive(Clone, Debug)]
pub(crate) struct FlatNode {
    pub kind: NodeKind,
    pub below: Stretch,
    /// The sibling before it.
    pub previous: Option<u32>,
    /// The place of its four bits of status.
    pub mark: u32,
    /// Its first word of memory.
    pub word: u32,
    /// Its memory and its descendants', less its own mark and any cooldown.
    pub area: Area,
    /// Whether its state's completion waits for it.
    pub counts: bool,
    /// Whether it is made of checks alone, so that it can be tested again with no effect.
    pub pure: bool,
}

impl FlatNode {
    #[inline]
    pub fn task(&self) -> Option<PlacedTask> {
        let NodeKind::Task { task, has_memory } = self.kind else { return None };
        Some(PlacedTask { task, mark: self.mark, memory: if has_memory { self.word } else { u32::MAX } })
    }
}

/// A task, and its places in an instance.
#[derive(Clone, Copy, Debug)]
pub(crate) struct PlacedTask {
    pub task: u32,
    pub mark: u32,
    /// The first of its two words. It lies past the end if the task has no memory.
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
    /// Runs its child again while that ends with `again_on`.
    Loop {
        again_on: bool,
        times: u64,
    },
    Timeout(f64),
    Cooldown(f64),
}
