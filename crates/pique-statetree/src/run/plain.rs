//! The commonest wake, with no runner: one task ticks, and the charts lead from one plain state to the next.
//!
//! On a plain state's path only the leaf has a task, and there is nothing else to start or end. The instance is in order
//! after each step, so at anything out of the ordinary a [`Runner`] takes over from there.

use super::chart::{Standpoint, look_up};
use super::nodes::Mark;
use super::states::{Cause, Move};
use super::{Runner, WAKE_SLOTS};
use crate::context::Effects;
use crate::instance::{Completion, Core};
use crate::tree::{PlacedTask, Shape, State};
use crate::{Clock, Context, Instance, Progress, Run, Select, StateId, Status, Trace, Tree, Wake};

/// Fewer than half of any tree's cap, so that it is the runner that watches for a cycle.
const MOST_STEPS: u32 = 32;
/// A plain state's task has the first mark, since nothing above it has one.
const FIRST_MARK: u64 = 15;

/// A step as it can be taken from a plain state.
#[derive(Clone, Copy, Debug)]
pub(super) enum Hop {
    /// There is none to take.
    Stay,
    /// All but `kept` states are left, the leaf's task with them, and then `to` is entered or completed.
    Leave { kept: u8, cause: Cause, to: StateId, completion: Option<Completion> },
    /// It needs a runner.
    Other,
}

impl Hop {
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
        let keeps_task = kept > from.depth && from.lone_task.is_some();
        if shape.state(to).is_plain && !keeps_task { Self::Leave { kept, cause, to, completion } } else { Self::Other }
    }
}

/// Runs an instance that belongs to the tree, and is not over.
#[inline(always)]
pub(crate) fn poll<C: Context>(tree: &Tree<C::Task, C::Condition>, instance: &mut Instance, context: &mut C) {
    let (shape, Instance { core, words }) = (&tree.shape, &mut *instance);
    let (state, words) = (shape.state(core.leaf), &mut words[..]);
    let is_under_way =
        state.lone_task.is_none() || words.first().is_some_and(|it| it & FIRST_MARK == Mark::Running as u64);
    let is_ordinary = core.progress == Progress::Running && core.completion.is_none() && shape.evaluators.is_empty();
    if !(state.is_plain && is_under_way && is_ordinary) {
        return poll_with_runner(tree, instance, context);
    }
    let (clock, effects) = (context.clock(), Effects::default());
    let mut call = Call { tree, state, core, words, context, clock, effects, task_wake: Wake::NEVER, steps: 0 };
    call.run_task(C::tick);
    if let Some(wake) = call.settle() {
        call.core.wake = wake;
    } else {
        let Call { effects, task_wake, steps, .. } = call;
        settle_with_runner(tree, instance, context, effects, task_wake, steps);
    }
}

#[inline(never)]
fn poll_with_runner<C: Context>(tree: &Tree<C::Task, C::Condition>, instance: &mut Instance, context: &mut C) {
    Runner::new(tree, instance, context).poll();
}

#[inline(never)]
fn settle_with_runner<C: Context>(
    tree: &Tree<C::Task, C::Condition>,
    instance: &mut Instance,
    context: &mut C,
    effects: Effects,
    task_wake: Wake,
    steps: u32,
) {
    let mut runner = Runner { effects, steps, ..Runner::new(tree, instance, context) };
    runner.task_wakes[runner.depth(runner.instance.leaf).min(WAKE_SLOTS - 1)] = task_wake;
    runner.settle();
}

/// All of its methods are inlined, so that it lives in registers.
struct Call<'a, C: Context> {
    tree: &'a Tree<C::Task, C::Condition>,
    /// The leaf's.
    state: &'a State,
    core: &'a mut Core,
    words: &'a mut [u64],
    context: &'a mut C,
    clock: Clock,
    effects: Effects,
    /// What the leaf's task asked for.
    task_wake: Wake,
    steps: u32,
}

impl<'a, C: Context> Call<'a, C> {
    /// Takes steps until there is none to take, and gives the wake. `None` leaves the rest to a runner.
    #[inline(always)]
    fn settle(&mut self) -> Option<Wake> {
        let Tree { shape, conditions, .. } = self.tree;
        while self.steps < MOST_STEPS && self.effects.is_empty() && self.core.store.events().is_empty() {
            let Core { leaf, completion, ref store, .. } = *self.core;
            let from = Standpoint { leaf, completion, clock: self.clock, values: store.values() };
            let (ending, wake) = look_up(shape, self.state, conditions, self.context, from)?;
            if matches!(ending.hop, Hop::Other) {
                break;
            }
            ending.trace(conditions, self.context);
            let Hop::Leave { kept, cause, to, completion } = ending.hop else { return Some(wake | self.task_wake) };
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

    /// It cannot panic, so a loop over it that only traces compiles to nothing for a host that does not.
    #[inline(always)]
    fn path(&self) -> &'a [StateId] {
        self.tree.shape.paths.get(self.state.path.range()).unwrap_or_default()
    }

    #[inline(always)]
    fn leave(&mut self, kept: usize, cause: Cause) {
        let (leaf, completion) = (self.core.leaf, self.core.completion.take());
        if let Some(placed) = &self.state.lone_task {
            if self.words[0] & FIRST_MARK == Mark::Running as u64 {
                self.with_run(placed, |context, task, run| {
                    context.exit(task, run, cause.reasons(completion, true).0);
                    run.memory = [0; 2];
                });
            }
            self.words[0] &= !FIRST_MARK;
        }
        self.task_wake = Wake::NEVER;
        for &id in self.path().get(kept..).unwrap_or_default().iter().rev() {
            self.context.trace(Trace::Exited(id, cause.reasons(completion, id == leaf).1));
        }
    }

    /// Enters or ticks the leaf's task, if it has one.
    #[inline(always)]
    fn run_task(&mut self, call: impl FnOnce(&mut C, &C::Task, &mut Run<'_>) -> Status) {
        let Some(placed) = &self.state.lone_task else { return };
        let status = self.with_run(placed, |context, task, run| {
            let status = call(context, task, run);
            run.exit_if_over(status, task, context);
            status
        });
        let outcome = status.outcome(&mut self.task_wake);
        self.words[0] = self.words[0] & !FIRST_MARK | Mark::of(outcome) as u64;
        if let Some(succeeded) = outcome {
            self.complete(Completion::spent(succeeded));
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
        placed.lend_memory(self.words, run, |run| call(self.context, &self.tree.tasks[placed.task as usize], run))
    }
}
