//! An instance: one agent's progress through a tree.

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use crate::run::{self, Runner};
use crate::store::Store;
use crate::tree::Shape;
use crate::{Context, Data, ExitReason, Key, Notice, Refusal, StateId, Tree, Value, Wake};

/// Whether an instance is starting, running or over.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Progress {
    /// No state is active yet. The instance is new, or is waiting until a state can be selected.
    #[default]
    Starting,
    /// States are active.
    Running,
    /// The root succeeded.
    Succeeded,
    /// The root failed, or nothing could be selected at the start.
    Failed,
    /// The host stopped the instance.
    Stopped,
}

impl Progress {
    /// Whether the instance has succeeded, failed or been stopped.
    #[inline]
    pub fn is_over(self) -> bool {
        !matches!(self, Self::Starting | Self::Running)
    }
}

/// The outcome of an active leaf that has completed, when no transition has been taken since.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Completion {
    // This is one enum and not a pair of flags, because a second byte would take an instance past 64 bytes.
    Failed,
    Succeeded,
    FailedNeedsRestart,
    SucceededNeedsRestart,
}

impl Completion {
    #[inline]
    pub fn new(succeeded: bool, needs_restart: bool) -> Self {
        match (succeeded, needs_restart) {
            (false, false) => Self::Failed,
            (true, false) => Self::Succeeded,
            (false, true) => Self::FailedNeedsRestart,
            (true, true) => Self::SucceededNeedsRestart,
        }
    }

    /// Returns the completion of a state that was ended by its own tasks or by a transition.
    #[inline]
    pub fn ended(succeeded: bool) -> Self {
        Self::new(succeeded, true)
    }

    #[inline]
    pub fn succeeded(self) -> bool {
        matches!(self, Self::Succeeded | Self::SucceededNeedsRestart)
    }

    /// Whether the state itself has ended, rather than only run out of children. Staying in such a state means
    /// restarting it.
    #[inline]
    pub fn needs_restart(self) -> bool {
        matches!(self, Self::FailedNeedsRestart | Self::SucceededNeedsRestart)
    }
}

/// One agent's progress through a [`Tree`], as plain data. A new instance starts at its first tick.
///
/// Dropping an instance does not run its tasks' exits, so call [`stop`](Self::stop) first.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Instance {
    pub(crate) core: Core,
    /// The memory of the nodes and tasks. Three inline words hold the node statuses and one task's memory, which keeps
    /// an instance to 64 bytes. A tree that needs more uses the heap.
    pub(crate) words: SmallVec<[u64; 3]>,
}

/// Every field of an instance except its words, which the runner borrows separately as a slice.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Core {
    pub wake: Wake,
    /// The fingerprint of the tree that the instance belongs to, or 0 if it has not run one.
    pub fingerprint: u32,
    pub progress: Progress,
    pub leaf: StateId,
    pub completion: Option<Completion>,
    pub store: Store,
}

impl Default for Core {
    fn default() -> Self {
        Self {
            wake: Wake::EVERY_TICK,
            fingerprint: 0,
            progress: Progress::Starting,
            leaf: StateId::ROOT,
            completion: None,
            store: Store::default(),
        }
    }
}

impl Instance {
    /// The most events that can be queued.
    pub const MAX_EVENTS: usize = 16;

    /// Runs the tree if it is due, given the channels that have `changed` since it was last ticked.
    #[inline]
    pub fn tick<C: Context>(&mut self, tree: &Tree<C::Task, C::Condition>, context: &mut C, changed: u64) -> Progress {
        if self.core.wake.is_due(context.clock().now(), changed) {
            self.poll(tree, context);
        }
        self.core.progress
    }

    /// Runs the tree, whether or not it is due.
    #[inline(never)]
    pub fn poll<C: Context>(&mut self, tree: &Tree<C::Task, C::Condition>, context: &mut C) -> Progress {
        if !self.core.progress.is_over() {
            match self.adopt(&tree.shape) {
                Ok(()) => run::poll(tree, self, context),
                Err(refusal) => context.notice(Notice::Refused(refusal)),
            }
        }
        self.core.progress
    }

    /// Starts from the root now. A running instance is stopped first. The blackboard and the cooldowns are kept, unless
    /// the instance last ran another tree.
    pub fn start<C: Context>(&mut self, tree: &Tree<C::Task, C::Condition>, context: &mut C) -> Progress {
        if self.core.progress == Progress::Running {
            self.stop(tree, context, ExitReason::Stopped);
        }
        self.rewind();
        self.poll(tree, context)
    }

    /// Leaves every active state now, leaf first. Running tasks exit with `reason`.
    pub fn stop<C: Context>(&mut self, tree: &Tree<C::Task, C::Condition>, context: &mut C, reason: ExitReason) {
        if !self.core.progress.is_over() {
            match self.adopt(&tree.shape) {
                Ok(()) => Runner::new(tree, self, context).stop(reason),
                Err(refusal) => context.notice(Notice::Refused(refusal)),
            }
        }
    }

    /// Goes to a state now, ignoring the veto and the conditions of the state and its ancestors. The state restarts if
    /// it is active, and chooses among its children as usual. An instance that is not running starts there.
    pub fn force<C: Context>(
        &mut self,
        tree: &Tree<C::Task, C::Condition>,
        context: &mut C,
        state: StateId,
    ) -> Result<Progress, Refusal> {
        if !tree.shape.has(state) {
            return Err(Refusal::WrongTree);
        }
        self.rewind();
        self.adopt(&tree.shape)?;
        Runner::new(tree, self, context).force(state);
        Ok(self.core.progress)
    }

    /// Queues an event, and makes the instance due. An event that no transition takes is reported to
    /// [`Context::notice`].
    pub fn send<T, C>(&mut self, tree: &Tree<T, C>, event: &str, payload: Option<Value>) -> Result<(), Refusal> {
        if self.core.progress.is_over() {
            return Err(Refusal::NotRunning);
        }
        self.adopt(&tree.shape)?;
        self.core.store.send(&tree.shape, event, payload)?;
        self.core.wake |= Wake::EVERY_TICK;
        Ok(())
    }

    /// Reads a blackboard entry or a parameter.
    pub fn get<T, C, D: Data>(&self, tree: &Tree<T, C>, key: Key<D>) -> D {
        key.read(if self.matches(&tree.shape) { self.core.store.values() } else { &tree.shape.initial })
    }

    /// Writes a blackboard entry or a parameter, also before the start. A change makes the instance due.
    pub fn set<T, C, D: Data>(&mut self, tree: &Tree<T, C>, key: Key<D>, value: D) -> Result<(), Refusal> {
        self.adopt(&tree.shape)?;
        if self.core.store.set(key.slot(), value.into())? && !self.core.progress.is_over() {
            self.core.wake |= Wake::EVERY_TICK;
        }
        Ok(())
    }

    /// Returns when the instance next needs a tick. A host that keeps a copy must read it again after any call that
    /// takes `&mut self`.
    #[inline]
    pub fn wake(&self) -> Wake {
        self.core.wake
    }

    /// Returns whether the instance is starting, running or over.
    #[inline]
    pub fn progress(&self) -> Progress {
        self.core.progress
    }

    /// Returns the deepest active state.
    #[inline]
    pub fn leaf(&self) -> Option<StateId> {
        (self.core.progress == Progress::Running).then_some(self.core.leaf)
    }

    /// Returns the active states, from the root down.
    pub fn active<'a, T, C>(&self, tree: &'a Tree<T, C>) -> &'a [StateId] {
        self.leaf().map_or(&[], |leaf| tree.path(leaf))
    }

    /// Whether the instance can continue with this tree. Check this after loading a save, because a tree whose
    /// structure has changed does not fit.
    pub fn fits<T, C>(&self, tree: &Tree<T, C>) -> bool {
        self.is_free() || self.matches(&tree.shape)
    }

    /// Whether the instance could switch to another tree without losing anything.
    fn is_free(&self) -> bool {
        self.core.progress.is_over()
            || (self.core.progress == Progress::Starting && self.core.store.events().is_empty())
    }

    /// Whether the instance belongs to this tree. Every value that the runner uses as an index is checked, since a save
    /// may hold anything.
    #[inline]
    fn matches(&self, shape: &Shape) -> bool {
        self.core.fingerprint == shape.fingerprint
            && self.words.len() == shape.words as usize
            && shape.has(self.core.leaf)
            && self.core.store.matches(shape)
    }

    #[inline]
    fn adopt(&mut self, shape: &Shape) -> Result<(), Refusal> {
        if self.matches(shape) { Ok(()) } else { self.lay_out(shape) }
    }

    #[cold]
    fn lay_out(&mut self, shape: &Shape) -> Result<(), Refusal> {
        if !self.is_free() {
            return Err(Refusal::WrongTree);
        }
        let Core { wake, progress, .. } = self.core;
        let store = Store::new(shape.initial.clone(), Vec::new(), Vec::new());
        self.core = Core { wake, progress, fingerprint: shape.fingerprint, store, ..Core::default() };
        self.words = SmallVec::from_elem(0, shape.words as usize);
        Ok(())
    }

    /// Makes an instance that is over ready to start again.
    fn rewind(&mut self) {
        if self.core.progress.is_over() {
            self.core.progress = Progress::Starting;
        }
    }
}
