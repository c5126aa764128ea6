//! The interface through which a running tree calls its host.

use crate::store::Store;
use crate::tree::Shape;
use crate::{Clock, Data, Key, Notice, Refusal, StateId, Trace, Value, Wake};

/// Runs one agent's tasks and evaluates its conditions. A context may be short-lived, and may hold borrows.
///
/// A tree that wakes polls everything that is active, so any of these methods may be called earlier than its [`Wake`]
/// asked for. A task must then do nothing new. A condition, a score or the veto must have no side effects at all,
/// because how often each is called is not promised.
pub trait Context {
    /// A compiled task.
    type Task;
    /// A compiled condition, score or evaluator.
    type Condition;

    /// Returns the current tick and the tick rate.
    fn clock(&self) -> Clock;

    /// Starts a task. Its memory is zero, unless it [is resumed](Run::is_resumed).
    fn enter(&mut self, task: &Self::Task, run: &mut Run<'_>) -> Status;

    /// Updates a running task.
    fn tick(&mut self, task: &Self::Task, run: &mut Run<'_>) -> Status;

    /// Ends a task. This is called exactly once for each `enter`, as soon as the task finishes or is interrupted.
    fn exit(&mut self, _task: &Self::Task, _run: &mut Run<'_>, _reason: ExitReason) {}

    /// Returns whether a condition holds, and what could change that. The wake need not cover the blackboard, which the
    /// tree watches itself.
    fn test(&mut self, condition: &Self::Condition, view: &View<'_>) -> (bool, Wake);

    /// Returns a utility score, and what could change it. By default, the score is 1 if it holds as a condition and 0
    /// otherwise.
    fn score(&mut self, score: &Self::Condition, view: &View<'_>) -> (f64, Wake) {
        let (holds, wake) = self.test(score, view);
        (f64::from(holds), wake)
    }

    /// Returns an evaluator's value, and what could change it. By default, the value is its score.
    fn evaluate(&mut self, evaluator: &Self::Condition, view: &View<'_>) -> (Value, Wake) {
        let (score, wake) = self.score(evaluator, view);
        (Value::Number(score), wake)
    }

    /// The host's veto, which is the last check before a leaf is selected. A refused leaf is tried again when the wake
    /// is due.
    fn allows(&mut self, _leaf: StateId) -> (bool, Wake) {
        (true, Wake::NEVER)
    }

    /// Returns the seed of this agent's random choices. A roll depends only on the seed, the tick, the state and the
    /// step.
    fn seed(&self) -> u64 {
        0
    }

    /// Receives a problem at run time, such as an event that no transition took.
    fn notice(&mut self, notice: Notice<'_>);

    /// Receives everything that the tree does. The default is empty, and the calls to it compile to nothing.
    #[inline(always)]
    fn trace(&mut self, _trace: Trace<'_, Self::Condition>) {}
}

/// The status of a task.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    /// The task is still running, and needs no tick until this wake is due.
    Running(Wake),
    /// The task is done.
    Succeeded,
    /// The task cannot be done.
    Failed,
}

/// Why a task or a state ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ExitReason {
    /// The task or the state succeeded.
    Succeeded,
    /// The task or the state failed.
    Failed,
    /// The task was still running when its state completed.
    StateCompleted,
    /// A transition left the state, or a node above the task moved on.
    Interrupted,
    /// The task or the state was interrupted inside a state that may resume it.
    Suspended,
    /// A `Timeout` above the task ran out.
    TimedOut,
    /// The host stopped or restarted the tree.
    Stopped,
    /// The host stopped the tree, with a code of its own.
    Host(u32),
}

impl ExitReason {
    #[inline]
    pub(crate) fn of(succeeded: bool) -> Self {
        if succeeded { Self::Succeeded } else { Self::Failed }
    }
}

/// The part of a tree's instance that a condition can read.
#[derive(Clone, Copy, Debug)]
pub struct View<'a> {
    pub(crate) state: StateId,
    pub(crate) clock: Clock,
    pub(crate) values: &'a [Value],
    pub(crate) payload: Option<&'a Value>,
}

impl<'a> View<'a> {
    /// Returns the state that the condition is written in.
    pub fn state(&self) -> StateId {
        self.state
    }

    /// Returns the current tick and the tick rate.
    pub fn clock(&self) -> Clock {
        self.clock
    }

    /// Reads a blackboard entry or a parameter.
    pub fn get<T: Data>(&self, key: Key<T>) -> T {
        key.read(self.values)
    }

    /// Returns the payload of the event whose transition is being tried or taken.
    pub fn payload(&self) -> Option<&'a Value> {
        self.payload
    }
}

/// The side effects that tasks have asked for. The tree acts on them after the tasks have returned.
#[derive(Debug, Default)]
pub(crate) struct Effects {
    pub wrote: bool,
    pub request: Option<StateId>,
    pub dropped: Vec<Dropped>,
}

impl Effects {
    #[inline]
    pub fn is_empty(&self) -> bool {
        !self.wrote && self.request.is_none() && self.dropped.is_empty()
    }
}

#[derive(Debug)]
pub(crate) enum Dropped {
    Request(StateId),
    Refused(Refusal),
}

/// One run of one task: its memory, and its access to the tree. A call that is refused here is reported to
/// [`Context::notice`].
#[derive(Debug)]
pub struct Run<'a> {
    /// The task's own memory, which is kept from `enter` to `exit` and is saved with the instance.
    pub memory: [u64; 2],
    pub(crate) state: StateId,
    pub(crate) clock: Clock,
    pub(crate) resumed: bool,
    pub(crate) shape: &'a Shape,
    pub(crate) store: &'a mut Store,
    pub(crate) payload: Option<&'a Value>,
    pub(crate) effects: &'a mut Effects,
}

impl Run<'_> {
    /// Returns what a condition in the same state would see.
    #[inline]
    pub fn view(&self) -> View<'_> {
        View { state: self.state, clock: self.clock, values: self.store.values(), payload: self.payload }
    }

    /// Returns the state that holds the task.
    pub fn state(&self) -> StateId {
        self.state
    }

    /// Returns the current tick and the tick rate.
    #[inline]
    pub fn clock(&self) -> Clock {
        self.clock
    }

    /// Whether this `enter` follows an exit with [`ExitReason::Suspended`]. If so, the memory is as that exit left it.
    pub fn is_resumed(&self) -> bool {
        self.resumed
    }

    /// Reads a blackboard entry or a parameter.
    pub fn get<T: Data>(&self, key: Key<T>) -> T {
        self.view().get(key)
    }

    /// Returns the payload of the event whose transition is being taken. A transition's `store` keeps the payload for
    /// longer.
    pub fn payload(&self) -> Option<&Value> {
        self.payload
    }

    /// Writes a blackboard entry or a parameter.
    pub fn set<T: Data>(&mut self, key: Key<T>, value: T) {
        match self.store.set(key.slot(), value.into()) {
            Ok(changed) => self.effects.wrote |= changed,
            Err(refusal) => self.effects.dropped.push(Dropped::Refused(refusal)),
        }
    }

    /// Queues an event for this tree.
    pub fn send(&mut self, event: &str, payload: Option<Value>) {
        if let Err(refusal) = self.store.send(self.shape, event, payload) {
            self.effects.dropped.push(Dropped::Refused(refusal));
        }
    }

    /// Asks for a transition, which is tried once the current step is over. Conditions and the veto apply, and the
    /// last request of a step wins. [`Scope::state`](crate::Scope::state) gives the id.
    pub fn request(&mut self, state: StateId) {
        if state.index() >= self.shape.states.len() {
            self.effects.dropped.push(Dropped::Refused(Refusal::WrongTree));
        } else if let Some(earlier) = self.effects.request.replace(state).filter(|&earlier| earlier != state) {
            self.effects.dropped.push(Dropped::Request(earlier));
        }
    }
}
