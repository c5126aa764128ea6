//! The decision cache: the step that the rules take from a leaf, worked out once and shared by every instance.
//!
//! With no event or request waiting, the next step usually depends only on the leaf, its completion and some
//! conditions. The cache holds a decision tree over those conditions. The decision tree is built by running the rules
//! themselves with each combination of answers, so it cannot disagree with them. Where it has no entry, the runner
//! falls back to the rules, which is safe because testing a condition has no side effects.

use std::collections::VecDeque;
use std::sync::OnceLock;

use smallvec::SmallVec;

use super::Runner;
use super::fast_path::FastStep;
use super::states::Move;
use crate::instance::{Completion, Core};
use crate::tree::{Shape, State};
use crate::{Clock, Context, Instance, Notice, Progress, Run, StateId, Status, Trace, Value, View, Wake};

/// The size limit of a decision tree. The tree is built breadth first, so it is the longest chains of conditions that
/// are left to the rules.
const MAX_BRANCHES: usize = 48;
/// An index below this refers to a branch, and an index from this up refers to a decision.
const FIRST_DECISION: u8 = 128;
const NOT_CACHED: u8 = u8::MAX;

/// One leaf's decision trees, one for each kind of completion and one for none. Each is built when it is first needed.
#[derive(Clone, Debug, Default)]
pub(crate) struct DecisionCache([OnceLock<Box<DecisionTree>>; 5]);

/// A binary tree of conditions, whose leaves are the steps that the rules take.
#[derive(Clone, Debug)]
struct DecisionTree {
    start: u8,
    branches: Vec<Branch>,
    decisions: Vec<Decision>,
}

#[derive(Clone, Copy, Debug)]
struct Branch {
    condition: u32,
    state: StateId,
    /// The index to go to if the condition is false, and if it is true.
    next: [u8; 2],
}

/// The step that the rules take for one combination of answers.
#[derive(Clone, Debug)]
pub(super) struct Decision {
    /// The leaf that the host's veto must allow for this decision to be valid.
    vetoable_leaf: Option<StateId>,
    /// The traces that the rules emit on the way to this decision.
    traces: Vec<CachedTrace>,
    pub next: Option<Move>,
    pub fast_step: FastStep,
}

#[derive(Clone, Copy, Debug)]
enum CachedTrace {
    EnterConditionFailed(StateId, u32),
    TransitionConditionFailed(StateId, u32),
    Transition { from: StateId, to: StateId },
}

/// An instance's leaf and completion, and what its conditions can read.
pub(super) struct DecisionInput<'a> {
    pub leaf: StateId,
    pub completion: Option<Completion>,
    pub clock: Clock,
    pub values: &'a [Value],
}

/// Returns what [`Runner::decide`] would decide with no event or request waiting, and what could change that. Returns
/// `None` if the cache has no entry.
#[inline(always)]
pub(super) fn look_up<'a, C: Context>(
    shape: &'a Shape,
    state: &'a State,
    conditions: &[C::Condition],
    context: &mut C,
    DecisionInput { leaf, completion, clock, values }: DecisionInput<'_>,
) -> Option<(&'a Decision, Wake)> {
    let kind = completion.map_or(4, |completion| completion as usize);
    let slot = &state.decisions.0[kind];
    let tree = slot.get().map_or_else(|| build_once(slot, shape, conditions.len(), leaf, completion), Box::as_ref);
    let (mut index, mut wake) = (tree.start, Wake::NEVER);
    while let Some(branch) = tree.branches.get(usize::from(index)) {
        let view = View { state: branch.state, clock, values, payload: None };
        let (holds, read) = context.test(&conditions[branch.condition as usize], &view);
        (index, wake) = (branch.next[usize::from(holds)], wake | read);
    }
    let decision = tree.decisions.get(usize::from(index.wrapping_sub(FIRST_DECISION)))?;
    let (allowed, read) = decision.vetoable_leaf.map_or((true, Wake::NEVER), |leaf| context.allows(leaf));
    allowed.then_some((decision, wake | read))
}

impl Decision {
    /// Emits the traces that the rules would have emitted. This cannot panic, so it compiles to nothing for a host that
    /// does not trace.
    #[inline(always)]
    pub fn trace<C: Context>(&self, conditions: &[C::Condition], context: &mut C) {
        for &cached in &self.traces {
            let condition = |index: u32| conditions.get(index as usize);
            let trace = match cached {
                CachedTrace::EnterConditionFailed(state, it) => {
                    condition(it).map(|it| Trace::EnterConditionFailed(state, it))
                }
                CachedTrace::TransitionConditionFailed(state, it) => {
                    condition(it).map(|it| Trace::TransitionConditionFailed(state, it))
                }
                CachedTrace::Transition { from, to } => Some(Trace::Transition { from, to, event: None }),
            };
            if let Some(trace) = trace {
                context.trace(trace);
            }
        }
    }
}

#[cold]
#[inline(never)]
fn build_once<'a>(
    slot: &'a OnceLock<Box<DecisionTree>>,
    shape: &Shape,
    conditions: usize,
    leaf: StateId,
    completion: Option<Completion>,
) -> &'a DecisionTree {
    slot.get_or_init(|| build(shape, conditions, leaf, completion).into())
}

fn build(shape: &Shape, conditions: usize, leaf: StateId, completion: Option<Completion>) -> DecisionTree {
    let mut tree = DecisionTree { start: NOT_CACHED, branches: Vec::new(), decisions: Vec::new() };
    // A rule with a delay reads and writes the instance at every poll, so its result cannot be cached.
    if shape.state(leaf).ranked.of(&shape.ranked).iter().any(|&rule| shape.rules[rule as usize].timer.is_some()) {
        return tree;
    }
    let core = Core { progress: Progress::Running, leaf, completion, ..Core::default() };
    let mut instance = Instance { core, words: SmallVec::from_elem(0, shape.words as usize) };
    let conditions: Vec<u32> = (0..conditions as u32).collect();
    // Each entry holds the answers that lead to a node that is not built yet, and the branch and side that point to
    // that node.
    let mut open = VecDeque::from([(Vec::new(), None::<(usize, bool)>)]);
    while let Some((answers, from)) = open.pop_front() {
        let mut recorder = RecordingContext { answers, ..RecordingContext::default() };
        let mut runner = Runner::of_parts(shape, &[], &conditions, &mut instance, &mut recorder);
        let (next, has_read_resume_leaf) = (runner.decide(), runner.has_read_resume_leaf);
        drop(runner);
        let RecordingContext { answers, unanswered, vetoable_leaf, traces, is_uncacheable } = recorder;
        let index = match unanswered {
            _ if has_read_resume_leaf => NOT_CACHED,
            Some((condition, state)) if tree.branches.len() < MAX_BRANCHES => {
                let branch = tree.branches.len();
                tree.branches.push(Branch { condition, state, next: [NOT_CACHED; 2] });
                let with = |holds| ([&answers[..], &[(condition, holds)]].concat(), Some((branch, holds)));
                open.extend([false, true].map(with));
                branch as u8
            }
            None if !is_uncacheable => {
                tree.decisions.push(Decision {
                    vetoable_leaf,
                    traces,
                    next,
                    fast_step: FastStep::of(shape, leaf, next),
                });
                FIRST_DECISION + tree.decisions.len() as u8 - 1
            }
            _ => NOT_CACHED,
        };
        *from.map_or(&mut tree.start, |(branch, holds)| &mut tree.branches[branch].next[usize::from(holds)]) = index;
    }
    tree
}

/// A context that gives preset answers, allows every leaf, and records what it is asked. Each condition is its own
/// index.
#[derive(Default)]
struct RecordingContext {
    answers: Vec<(u32, bool)>,
    /// The first condition that had no preset answer. Whatever the rules do after it is discarded.
    unanswered: Option<(u32, StateId)>,
    vetoable_leaf: Option<StateId>,
    traces: Vec<CachedTrace>,
    /// Whether anything happened that a cached decision cannot reproduce.
    is_uncacheable: bool,
}

impl Context for RecordingContext {
    type Task = ();
    type Condition = u32;

    fn clock(&self) -> Clock {
        Clock::default()
    }

    fn enter(&mut self, task: &(), run: &mut Run<'_>) -> Status {
        self.tick(task, run)
    }

    fn tick(&mut self, (): &(), _: &mut Run<'_>) -> Status {
        self.is_uncacheable = true;
        Status::Failed
    }

    fn test(&mut self, &condition: &u32, view: &View<'_>) -> (bool, Wake) {
        let answer = self.answers.iter().find(|answer| answer.0 == condition);
        // The rules might not test this condition if a score or the veto had given another answer.
        self.is_uncacheable |= answer.is_none() && self.vetoable_leaf.is_some();
        if answer.is_none() && !self.is_uncacheable {
            self.unanswered.get_or_insert((condition, view.state()));
        }
        (answer.is_some_and(|answer| answer.1), Wake::NEVER)
    }

    fn score(&mut self, _: &u32, _: &View<'_>) -> (f64, Wake) {
        self.is_uncacheable = true;
        (0.0, Wake::NEVER)
    }

    fn allows(&mut self, leaf: StateId) -> (bool, Wake) {
        self.is_uncacheable |= *self.vetoable_leaf.get_or_insert(leaf) != leaf;
        (true, Wake::NEVER)
    }

    fn notice(&mut self, _: Notice<'_>) {
        self.is_uncacheable = true;
    }

    fn trace(&mut self, trace: Trace<'_, u32>) {
        match trace {
            Trace::EnterConditionFailed(state, &it) => self.traces.push(CachedTrace::EnterConditionFailed(state, it)),
            Trace::TransitionConditionFailed(state, &it) => {
                self.traces.push(CachedTrace::TransitionConditionFailed(state, it))
            }
            Trace::Transition { from, to, event: None } => self.traces.push(CachedTrace::Transition { from, to }),
            _ => self.is_uncacheable = true,
        }
    }
}
