//! The handles of packs, worlds, agents and interests. A handle is a number that is never reused, so a stale one can be
//! detected.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, TryLockError};

use pique::{AgentId, AgentView, Command, Error, InterestId, Pack, Playback, View, World};

use crate::bodies::PiqueRequest;
use crate::buffers::LentArray;
use crate::callbacks::{CALLING_WORLD, with_calling_world};
use crate::events::PiqueEvent;
use crate::sight::PiqueRay;
use crate::status::{
    CallResult, Failure, PIQUE_BAD_VALUE, PIQUE_BUSY, PIQUE_PANICKED, PIQUE_STALE_HANDLE, PiqueStatus, guard,
};

/// A pack: checked definitions, which any number of worlds can share.
pub type PiquePack = u64;
/// A world. Any thread may call it, one at a time.
pub type PiqueWorld = u64;
/// An agent of one world. It stays the same across a save and a load.
pub type PiqueAgent = u64;
/// An instance of an interest in one world. It is the `id` of the event stream.
pub type PiqueInterest = u64;

/// Each kind of handle has its own range, so that one kind is not mistaken for another. Instances are counted from 1.
pub(crate) const FIRST_AGENT: u64 = 1 << 52;
const FIRST_REGISTERED: u64 = 1 << 48;

/// A point, in metres.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct PiquePoint {
    pub x: f32,
    /// Up.
    pub y: f32,
    pub z: f32,
}

impl From<[f32; 3]> for PiquePoint {
    fn from([x, y, z]: [f32; 3]) -> Self {
        Self { x, y, z }
    }
}

impl From<PiquePoint> for [f32; 3] {
    fn from(point: PiquePoint) -> Self {
        [point.x, point.y, point.z]
    }
}

pub(crate) fn agent_id(agent: PiqueAgent) -> AgentId {
    AgentId::from_bits(agent.wrapping_sub(FIRST_AGENT))
}

pub(crate) fn agent_handle(id: AgentId) -> PiqueAgent {
    id.to_bits().wrapping_add(FIRST_AGENT)
}

pub(crate) fn optional_agent(agent: PiqueAgent) -> Option<AgentId> {
    (agent != 0).then(|| agent_id(agent))
}

pub(crate) fn optional_interest(interest: PiqueInterest) -> Option<InterestId> {
    (interest != 0).then_some(InterestId(interest))
}

pub(crate) fn agent_in(world: View<'_>, agent: PiqueAgent) -> CallResult<AgentView<'_>> {
    Ok(world.agent(agent_id(agent)).ok_or(Error::StaleAgent)?)
}

/// What a world's handle stands for, with the arrays from its last step that C has borrowed.
pub(crate) struct Session {
    pub running: Running,
    pub lent: LentArrays,
}

pub(crate) enum Running {
    Live(Box<World>),
    Replay(Box<Playback>),
}

impl Running {
    pub fn world(&self) -> &World {
        match self {
            Self::Live(world) => world,
            Self::Replay(playback) => playback.world(),
        }
    }

    /// The world, for a call that changes it.
    pub fn live(&mut self) -> CallResult<&mut World> {
        match self {
            Self::Live(world) => Ok(world),
            Self::Replay(_) => {
                Err(Failure(PIQUE_BAD_VALUE, "that world is a replay, which can only be played and read".to_owned()))
            }
        }
    }
}

#[derive(Default)]
pub(crate) struct LentArrays {
    pub events: Option<LentArray<PiqueEvent>>,
    pub requests: Option<LentArray<PiqueRequest>>,
    pub rays: Option<Vec<PiqueRay>>,
}

pub(crate) struct Registry<T> {
    kind: &'static str,
    entries: Mutex<BTreeMap<u64, T>>,
}

/// Something that one call at a time can use.
pub(crate) type Shared<T> = Arc<Mutex<T>>;

pub(crate) static PACKS: Registry<Pack> = Registry::new("pack");
pub(crate) static WORLDS: Registry<Shared<Session>> = Registry::new("world");

impl<T: Clone> Registry<T> {
    pub const fn new(kind: &'static str) -> Self {
        Self { kind, entries: Mutex::new(BTreeMap::new()) }
    }
    fn with<R>(&self, work: impl FnOnce(&mut BTreeMap<u64, T>) -> R) -> R {
        work(&mut self.entries.lock().unwrap_or_else(PoisonError::into_inner))
    }

    fn stale(&self, handle: u64) -> Failure {
        Failure(PIQUE_STALE_HANDLE, format!("{handle} is not the handle of any {}, or that has been freed", self.kind))
    }

    pub fn add(&self, value: T) -> u64 {
        // All kinds share one counter, so that a pack is never mistaken for a world.
        static NEXT: AtomicU64 = AtomicU64::new(FIRST_REGISTERED);
        let handle = NEXT.fetch_add(1, Ordering::Relaxed);
        self.with(|entries| entries.insert(handle, value));
        handle
    }

    pub fn get(&self, handle: u64) -> CallResult<T> {
        self.with(|entries| entries.get(&handle).cloned()).ok_or_else(|| self.stale(handle))
    }

    pub fn remove(&self, handle: u64) -> CallResult {
        self.with(|entries| entries.remove(&handle)).map(drop).ok_or_else(|| self.stale(handle))
    }
}

impl<T> Registry<Shared<T>> {
    /// Locks an entry. This never waits, because a callback that called its own world would deadlock.
    pub fn lock<'a>(&self, entry: &'a Mutex<T>) -> CallResult<MutexGuard<'a, T>> {
        entry.try_lock().map_err(|error| match error {
            TryLockError::WouldBlock => Failure(PIQUE_BUSY, format!("that {} is in another call", self.kind)),
            TryLockError::Poisoned(_) => {
                Failure(PIQUE_PANICKED, format!("that {} met a bug of Pique's, and can only be freed", self.kind))
            }
        })
    }

    /// Runs a call on an entry.
    pub fn call(&self, handle: u64, body: impl FnOnce(&mut T) -> CallResult) -> PiqueStatus {
        guard(|| body(&mut *self.lock(&*self.get(handle)?)?))
    }

    pub fn free(&self, handle: u64) -> PiqueStatus {
        guard(|| match self.lock(&*self.get(handle)?) {
            Err(busy @ Failure(PIQUE_BUSY, _)) => Err(busy),
            _held => self.remove(handle),
        })
    }
}

pub(crate) fn add_world(running: Running) -> PiqueWorld {
    WORLDS.add(Arc::new(Mutex::new(Session { running, lent: LentArrays::default() })))
}

pub(crate) fn with_session(world: PiqueWorld, body: impl FnOnce(&mut Session) -> CallResult) -> PiqueStatus {
    if world == CALLING_WORLD {
        return guard(|| Err(Failure(PIQUE_BUSY, "this call cannot be made from a game's action or task".to_owned())));
    }
    WORLDS.call(world, body)
}

/// Runs a call that changes a world.
pub(crate) fn with_world(world: PiqueWorld, body: impl FnOnce(&mut World) -> CallResult) -> PiqueStatus {
    with_session(world, |session| body(session.running.live()?))
}

/// Runs a call that only reads a world, which may be a replay.
pub(crate) fn read_world(world: PiqueWorld, body: impl FnOnce(&World) -> CallResult) -> PiqueStatus {
    with_session(world, |session| body(session.running.world()))
}

/// Runs a call that needs only a view, which a game's action or task has too.
pub(crate) fn with_view(world: PiqueWorld, body: impl FnOnce(View<'_>) -> CallResult) -> PiqueStatus {
    match world {
        CALLING_WORLD => with_calling_world(|view, _| body(view)),
        _ => read_world(world, |world| body(world.view())),
    }
}

/// Carries a command out, or from a game's action or task queues it.
pub(crate) fn send(world: PiqueWorld, command: impl FnOnce() -> CallResult<Command>) -> PiqueStatus {
    match world {
        CALLING_WORLD => with_calling_world(|_, commands| command().map(|command| commands.push(command))),
        _ => with_world(world, |world| Ok(world.call(command()?)?)),
    }
}
