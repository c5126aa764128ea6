//! The host's side of a running tree.

use crate::store::Store;
use crate::tree::Shape;
use crate::{Clock, Data, Key, Notice, Refusal, StateId, Trace, Value, Wake};

/// Runs one agent's tasks and answers its conditions. It may be short-lived, and hold borrows.
///
/// A tree that wakes looks at everything that is active, so any of these may be called earlier than its [`Wake`]
/// asked for. A task must then do nothing new, and a condition, a score or the veto must have no effects at all: how
/// often each is asked is not promised.
pub trait Context {
    /// A compiled task.
    type Task;
    /// A compiled condition, score or evaluator.
    type Condition;

    /// The current tick and the tick rate.
    fn clock(&self) -> Clock;

    /// Starts a task. Its memory is zero, unless it [is resumed](Run::is_resumed).
    fn enter(&mut self, task: &Self::Task, run: &mut Run<'_>) -> Status;

    /// Goes on with a running task.
    fn tick(&mut self, task: &Self::Task, run: &mut Run<'_>) -> Status;

    /// Ends a task: exactly once for each `enter`, as soon as it finishes or is cut short.
    fn exit(&mut self, _task: &Self::Task, _run: &mut Run<'_>, _reason: ExitReason) {}

    /// Whether a condition holds, and what could change that. The blackboard need not be mentioned.
    fn test(&mut self, condition: &Self::Condition, view: &View<'_>) -> (bool, Wake);

    /// A utility score, and what could change it. By default 1 if it holds as a condition, and otherwise 0.
    fn score(&mut self, score: &Self::Condition, view: &View<'_>) -> (f64, Wake) {
        let (holds, wake) = self.test(score, view);
        (f64::from(holds), wake)
    }

    /// An evaluator's value, and what could change it. By default its score.
    fn evaluate(&mut self, evaluator: &Self::Condition, view: &View<'_>) -> (Value, Wake) {
        let (score, wake) = self.score(evaluator, view);
        (Value::Number(score), wake)
    }

    /// The host's veto, asked last before a leaf is selected. What it refuses is tried again when the wake is due.
    fn allows(&mut self, _leaf: StateId) -> (bool, Wake) {
        (true, Wake::NEVER)
    }

    /// The seed of this agent's random choices. A roll depends on this, the tick, the state and the step alone.
    fn seed(&self) -> u64 {
        0
    }

    /// Hears of a fault, such as an event that nothing took.
    fn notice(&mut self, notice: Notice<'_>);

    /// Hears of everything that the tree does. Left as it is, it compiles to nothing.
    #[inline(always)]
    fn trace(&mut self, _trace: Trace<'_, Self::Condition>) {}
}

/// How a task stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    /// It goes on, and needs no tick until this is due.
    Running(Wake),
    /// It is done.
    Succeeded,
    /// It cannot be done.
    Failed,
}

/// Why a task or a state ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ExitReason {
    /// It succeeded.
    Succeeded,
    /// It failed.
    Failed,
    /// The task was still running when its state completed.
    StateCompleted,
    /// A transition left its state, or a node above it moved on.
    Interrupted,
    /// It was interrupted within a state that may resume it.
    Suspended,
    /// A `Timeout` above it ran out.
    TimedOut,
    /// The host stopped the tree, or started it afresh.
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

/// What a condition can read of its tree.
#[derive(Clone, Copy, Debug)]
pub struct View<'a> {
    pub(crate) state: StateId,
    pub(crate) clock: Clock,
    pub(crate) values: &'a [Value],
    pub(crate) payload: Option<&'a Value>,
}

impl<'a> View<'a> {
    /// The state that it is written in.
    pub fn state(&self) -> StateId {
        self.state
    }

    /// The current tick and the tick rate.
    pub fn clock(&self) -> Clock {
        self.clock
    }

    /// A blackboard entry or a parameter.
    pub fn get<T: Data>(&self, key: Key<T>) -> T {
        key.read(self.values)
    }

    /// The payload of the event whose transition is being tried or taken.
    pub fn payload(&self) -> Option<&'a Value> {
        self.payload
    }
}

/// What tasks have asked for. The tree acts on it once they have returned.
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

/// One run of one task: its memory, and its access to the tree. What is refused here goes to [`Context::notice`].
#[derive(Debug)]
pub struct Run<'a> {
    /// The task's own, from `enter` to `exit`. It is saved with the instance.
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
    /// What a condition in this place would see.
    #[inline]
    pub fn view(&self) -> View<'_> {
        View { state: self.state, clock: self.clock, values: self.store.values(), payload: self.payload }
    }

    /// The state that holds the task.
    pub fn state(&self) -> StateId {
        self.state
    }

    /// The current tick and the tick rate.
    #[inline]
    pub fn clock(&self) -> Clock {
        self.clock
    }

    /// Whether this `enter` follows an exit as [`ExitReason::Suspended`], with the memory as that left it.
    pub fn is_resumed(&self) -> bool {
        self.resumed
    }

    /// A blackboard entry or a parameter.
    pub fn get<T: Data>(&self, key: Key<T>) -> T {
        self.view().get(key)
    }

    /// The payload of the event whose transition is being taken. A transition's `store` keeps it for longer.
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
