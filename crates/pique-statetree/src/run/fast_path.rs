//! The fast path for the most common poll, which needs no runner: one task ticks, and the decision cache leads from one
//! fast-path state to the next.
//!
//! A state has a fast path if it is the only state on its path with a task, and there is nothing else to start or end.
//! The instance is valid after each step, so a [`Runner`] can take over as soon as anything else happens.

use super::decision_cache::{DecisionInput, look_up};
use super::nodes::NodeStatus;
use super::states::{Cause, Move};
use super::{Runner, WAKE_SLOTS};
use crate::context::Effects;
use crate::instance::{Completion, Core};
use crate::tree::{PlacedTask, Shape, State};
use crate::{Clock, Context, Instance, Progress, Run, Select, StateId, Status, Trace, Tree, Wake};

/// The most steps that the fast path takes. This is less than half of any tree's step limit, so that detecting a cycle
/// is always left to the runner.
const MAX_STEPS: u32 = 32;
/// The bits of the first status slot. A fast-path state's task always has that slot, because no state above it has a
/// node.
const FIRST_STATUS: u64 = 15;

/// A cached step, in the form that the fast path can take.
#[derive(Clone, Copy, Debug)]
pub(super) enum FastStep {
    /// There is no step to take.
    Stay,
    /// The leaf's task is ended, all but the first `kept` states are left, and then `to` is entered or completed.
    Leave { kept: u8, cause: Cause, to: StateId, completion: Option<Completion> },
    /// The step needs a runner.
    Other,
}

impl FastStep {
    pub fn of(shape: &Shape, leaf: StateId, next: Option<Move>) -> Self {
        let (kept, cause, to, completion) = match next {
            None => return Self::Stay,
            Some(Move::Go { leaf: to, kept, cause })
                if kept <= shape.state(to).depth && shape.state(to).select != Select::Sequence =>
            {
                (kept, cause, to, None)
            }
            Some(Move::Complete(to, completion, cause)) => (shape.state(to).depth + 1, cause, to, Some(completion)),
            Some(_) => return Self::Other,
        };
        let from = shape.state(leaf);
        let keeps_task = kept > from.depth && from.single_task.is_some();
        if shape.state(to).has_fast_path && !keeps_task {
            Self::Leave { kept, cause, to, completion }
        } else {
            Self::Other
        }
    }
}

/// Polls an instance that belongs to the tree and is not over.
#[inline(always)]
pub(crate) fn poll<C: Context>(tree: &Tree<C::Task, C::Condition>, instance: &mut Instance, context: &mut C) {
    let (shape, Instance { core, words }) = (&tree.shape, &mut *instance);
    let (state, words) = (shape.state(core.leaf), &mut words[..]);
    let is_in_progress =
        state.single_task.is_none() || words.first().is_some_and(|it| it & FIRST_STATUS == NodeStatus::Running as u64);
    let is_ordinary = core.progress == Progress::Running && core.completion.is_none() && shape.evaluators.is_empty();
    if !(state.has_fast_path && is_in_progress && is_ordinary) {
        return poll_with_runner(tree, instance, context);
    }
    let (clock, effects) = (context.clock(), Effects::default());
    let mut call = FastRunner { tree, state, core, words, context, clock, effects, task_wake: Wake::NEVER, steps: 0 };
    call.run_task(C::tick);
    if let Some(wake) = call.run_steps() {
        call.core.wake = wake;
    } else {
        let FastRunner { effects, task_wake, steps, .. } = call;
        run_steps_with_runner(tree, instance, context, effects, task_wake, steps);
    }
}

#[inline(never)]
fn poll_with_runner<C: Context>(tree: &Tree<C::Task, C::Condition>, instance: &mut Instance, context: &mut C) {
    Runner::new(tree, instance, context).poll();
}

#[inline(never)]
fn run_steps_with_runner<C: Context>(
    tree: &Tree<C::Task, C::Condition>,
    instance: &mut Instance,
    context: &mut C,
    effects: Effects,
    task_wake: Wake,
    steps: u32,
) {
    let mut runner = Runner { effects, steps, ..Runner::new(tree, instance, context) };
    runner.task_wakes[runner.depth(runner.instance.leaf).min(WAKE_SLOTS - 1)] = task_wake;
    runner.run_steps();
}

/// The state of one poll on the fast path. Every method is inlined, so that the fields can stay in registers.
struct FastRunner<'a, C: Context> {
    tree: &'a Tree<C::Task, C::Condition>,
    /// The active leaf.
    state: &'a State,
    core: &'a mut Core,
    words: &'a mut [u64],
    context: &'a mut C,
    clock: Clock,
    effects: Effects,
    /// The wake that the leaf's task asked for.
    task_wake: Wake,
    steps: u32,
}

impl<'a, C: Context> FastRunner<'a, C> {
    /// Takes steps until there is none to take, and returns the wake. Returns `None` if a runner must do the rest.
    #[inline(always)]
    fn run_steps(&mut self) -> Option<Wake> {
        let Tree { shape, conditions, .. } = self.tree;
        while self.steps < MAX_STEPS && self.effects.is_empty() && self.core.store.events().is_empty() {
            let Core { leaf, completion, ref store, .. } = *self.core;
            let from = DecisionInput { leaf, completion, clock: self.clock, values: store.values() };
            let (decision, wake) = look_up(shape, self.state, conditions, self.context, from)?;
            if matches!(decision.fast_step, FastStep::Other) {
                break;
            }
            decision.trace(conditions, self.context);
            let FastStep::Leave { kept, cause, to, completion } = decision.fast_step else {
                return Some(wake | self.task_wake);
            };
            self.leave(kept.into(), cause);
            (self.core.leaf, self.state) = (to, shape.state(to));
            match completion {
                Some(completion) => self.complete(completion),
                None => {
                    for &id in self.path().iter().skip(kept.into()) {
                        self.context.trace(Trace::Entered(id));
                    }
                    self.run_task(C::enter);
                }
            }
            self.steps += 1;
        }
        None
    }

    /// Returns the active states. This cannot panic, so a loop over them that only traces compiles to nothing for a
    /// host that does not trace.
    #[inline(always)]
    fn path(&self) -> &'a [StateId] {
        self.tree.shape.paths.get(self.state.path.range()).unwrap_or_default()
    }

    #[inline(always)]
    fn leave(&mut self, kept: usize, cause: Cause) {
        let (leaf, completion) = (self.core.leaf, self.core.completion.take());
        if let Some(placed) = &self.state.single_task {
            if self.words[0] & FIRST_STATUS == NodeStatus::Running as u64 {
                self.with_run(placed, |context, task, run| {
                    context.exit(task, run, cause.reasons(completion, true).0);
                    run.memory = [0; 2];
                });
            }
            self.words[0] &= !FIRST_STATUS;
        }
        self.task_wake = Wake::NEVER;
        for &id in self.path().get(kept..).unwrap_or_default().iter().rev() {
            self.context.trace(Trace::Exited(id, cause.reasons(completion, id == leaf).1));
        }
    }

    /// Enters or ticks the leaf's task, if it has one.
    #[inline(always)]
    fn run_task(&mut self, call: impl FnOnce(&mut C, &C::Task, &mut Run<'_>) -> Status) {
        let Some(placed) = &self.state.single_task else { return };
        let status = self.with_run(placed, |context, task, run| {
            let status = call(context, task, run);
            run.exit_if_over(status, task, context);
            status
        });
        let outcome = status.outcome(&mut self.task_wake);
        self.words[0] = self.words[0] & !FIRST_STATUS | NodeStatus::of(outcome) as u64;
        if let Some(succeeded) = outcome {
            self.complete(Completion::ended(succeeded));
        }
    }

    #[inline(always)]
    fn complete(&mut self, completion: Completion) {
        self.core.completion = Some(completion);
        self.context.trace(Trace::Completed { state: self.core.leaf, succeeded: completion.succeeded() });
    }

    #[inline(always)]
    fn with_run<T>(&mut self, placed: &PlacedTask, call: impl FnOnce(&mut C, &C::Task, &mut Run<'_>) -> T) -> T {
        let run = Run {
            memory: [0; 2],
            state: self.core.leaf,
            clock: self.clock,
            resumed: false,
            shape: &self.tree.shape,
            store: &mut self.core.store,
            payload: None,
            effects: &mut self.effects,
        };
        placed.with_memory(self.words, run, |run| call(self.context, &self.tree.tasks[placed.task as usize], run))
    }
}
