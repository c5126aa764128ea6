//! The store of actions that wait: for the end of the tick, for a later tick, or for more budget.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use pique_core::Tick;
use pique_core::action::Steps;
use pique_core::source::Span;

use super::store::store;
use super::{Context, RuleContext};

/// A list of actions, and how far it has been run.
#[derive(Clone, Debug)]
pub(crate) struct Frame {
    pub steps: Steps,
    pub next: u32,
    pub context: Context,
    pub precondition: Precondition,
    /// The context of the rule whose actions these are.
    pub rule: Option<Arc<RuleContext>>,
}

impl Frame {
    pub fn new(steps: &Steps, context: Context) -> Self {
        Self { steps: steps.clone(), next: 0, context, precondition: Precondition::None, rule: None }
    }
}

/// What must still be so when a frame starts. If it is not, the frame is dropped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Precondition {
    None,
    SourceIsLive,
    RoleIsHeld,
    /// The role is still held, and the frame is its `on_join`, whose start is recorded in the role assignment.
    IsJoining,
}

/// Everything that one trigger sets off at once. Its stack is data, so one that is over budget can wait a tick.
#[derive(Clone, Debug, Default)]
pub(crate) struct ActionRun {
    pub stack: Vec<Frame>,
    /// How many steps have been run, and how many instances spawned.
    pub steps: u64,
    pub spawns: u64,
    /// The latest `Spawn` or `Run`, which a warning points at.
    pub span: Span,
}

/// The waiting actions that stem from one trigger.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Chain {
    pub waiting: u32,
    /// Whether the chain was found to loop. Its waiting actions are then dropped.
    pub is_stopped: bool,
}

store! {
    pub(crate) struct ActionQueue, saved as SavedActionQueue {
        saved {
            /// The `After` actions, by the tick at which they are due and then by serial.
            delayed: BTreeMap<(Tick, u64), Frame>,
            /// The `Later` actions.
            later: VecDeque<Frame>,
            /// The runs that went past their budget.
            carried_over: VecDeque<ActionRun>,
            /// A save holds only which chains are stopped. The waiting actions are counted again after a load.
            chains: BTreeMap<u64, Chain>,
            /// How often each `Random` action has been run in this tick, by the agent's key and the action's.
            rolls: BTreeMap<(u64, u64), u64>,
        }
        derived {
            /// The chains whose last waiting action has started in this tick. It is empty between ticks.
            idle_chains: Vec<u64>,
        }
    }
}

impl ActionQueue {
    /// How many `After` and `Later` actions wait.
    pub fn waiting_count(&self) -> usize {
        self.delayed.len() + self.later.len()
    }

    /// Every frame that waits.
    pub fn frames(&self) -> impl Iterator<Item = &Frame> {
        self.delayed.values().chain(&self.later).chain(self.carried_over.iter().flat_map(|run| &run.stack))
    }

    pub fn push_delayed(&mut self, due: Tick, serial: u64, frame: Frame) {
        self.delayed.insert((due, serial), frame);
    }

    pub fn has_delayed_due(&self, now: Tick) -> bool {
        self.delayed.first_key_value().is_some_and(|(&(due, _), _)| due <= now)
    }

    pub fn pop_delayed(&mut self) -> Option<Frame> {
        self.delayed.pop_first().map(|(_, frame)| frame)
    }

    /// Takes out the `After` actions that pass a test, each with its tick and its serial.
    pub fn take_delayed(&mut self, is_taken: impl Fn(&Frame) -> bool) -> Vec<((Tick, u64), Frame)> {
        self.delayed.extract_if(.., |_, frame| is_taken(frame)).collect()
    }

    pub fn push_later(&mut self, frame: Frame) {
        self.later.push_back(frame);
    }

    pub fn pop_later(&mut self) -> Option<Frame> {
        self.later.pop_front()
    }

    pub fn later_count(&self) -> usize {
        self.later.len()
    }

    pub fn push_carried_over(&mut self, run: ActionRun) {
        self.carried_over.push_back(run);
    }

    /// Puts back a run that has still not finished, so that it goes on first in the next tick.
    pub fn return_carried_over(&mut self, run: ActionRun) {
        self.carried_over.push_front(run);
    }

    pub fn pop_carried_over(&mut self) -> Option<ActionRun> {
        self.carried_over.pop_front()
    }

    pub fn chain(&self, serial: u64) -> Chain {
        self.chains.get(&serial).copied().unwrap_or_default()
    }

    pub fn stop_chain(&mut self, serial: u64) {
        self.chains.entry(serial).and_modify(|chain| chain.is_stopped = true);
    }

    /// Counts one more waiting action in a chain.
    pub fn retain_chain(&mut self, serial: u64) {
        self.chains.entry(serial).or_default().waiting += 1;
    }

    /// Undoes [`ActionQueue::retain_chain`].
    pub fn release_chain(&mut self, serial: u64) {
        if let Some(chain) = self.chains.get_mut(&serial) {
            chain.waiting = chain.waiting.saturating_sub(1);
            if chain.waiting == 0 {
                self.idle_chains.push(serial);
            }
        }
    }

    /// Counts a run of a `Random` action, so that two runs in one tick roll differently, and gives the count.
    pub fn count_roll(&mut self, agent_key: u64, action_key: u64) -> u64 {
        let count = self.rolls.entry((agent_key, action_key)).or_default();
        *count = count.wrapping_add(1);
        *count
    }

    /// Drops the counts of this tick's rolls, and the chains that have no waiting action.
    pub fn end_tick(&mut self) {
        self.rolls.clear();
        while let Some(serial) = self.idle_chains.pop() {
            if self.chains.get(&serial).is_some_and(|chain| chain.waiting == 0) {
                self.chains.remove(&serial);
            }
        }
    }
}
