//! The handles of packs, worlds, agents and interests. A handle is a number that is never reused, so a stale one can be
//! detected.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, PoisonError, TryLockError};

use pique::{AgentId, AgentView, Error, InterestId, Pack, World};

use crate::bodies::PiqueRequest;
use crate::buffers::LentArray;
use crate::events::PiqueEvent;
use crate::sight::PiqueRay;
use crate::status::{CallResult, Failure, PIQUE_BUSY, PIQUE_PANICKED, PIQUE_STALE_HANDLE, PiqueStatus, guard};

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

pub(crate) fn agent_in(world: &World, agent: PiqueAgent) -> CallResult<AgentView<'_>> {
    Ok(world.view().agent(agent_id(agent)).ok_or(Error::StaleAgent)?)
}

/// A world with its pack, and with the arrays from its last step that C has borrowed.
pub(crate) struct Session {
    pub world: World,
    pub pack: Pack,
    pub lent: LentArrays,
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

pub(crate) static PACKS: Registry<Pack> = Registry { kind: "pack", entries: Mutex::new(BTreeMap::new()) };
pub(crate) static WORLDS: Registry<Arc<Mutex<Session>>> =
    Registry { kind: "world", entries: Mutex::new(BTreeMap::new()) };

impl<T: Clone> Registry<T> {
    fn with<R>(&self, work: impl FnOnce(&mut BTreeMap<u64, T>) -> R) -> R {
        work(&mut self.entries.lock().unwrap_or_else(PoisonError::into_inner))
    }

    fn stale(&self, handle: u64) -> Failure {
        Failure(PIQUE_STALE_HANDLE, format!("{handle} is not the handle of a {}, or that has been freed", self.kind))
    }

    pub fn add(&self, value: T) -> u64 {
        // Packs and worlds share one counter, so that a pack is never mistaken for a world.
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

pub(crate) fn add_world(world: World, pack: Pack) -> PiqueWorld {
    WORLDS.add(Arc::new(Mutex::new(Session { world, pack, lent: LentArrays::default() })))
}

fn busy() -> Failure {
    Failure(PIQUE_BUSY, "that world is in another call".to_owned())
}

pub(crate) fn free_world(world: PiqueWorld) -> CallResult {
    match WORLDS.get(world)?.try_lock() {
        Err(TryLockError::WouldBlock) => Err(busy()),
        _held => WORLDS.remove(world),
    }
}

/// Runs a call on a world. This never waits for the lock, because a callback that called its own world would deadlock.
pub(crate) fn with_session(world: PiqueWorld, body: impl FnOnce(&mut Session) -> CallResult) -> PiqueStatus {
    guard(|| match WORLDS.get(world)?.try_lock() {
        Ok(mut session) => body(&mut session),
        Err(TryLockError::WouldBlock) => Err(busy()),
        Err(TryLockError::Poisoned(_)) => {
            Err(Failure(PIQUE_PANICKED, "that world met a bug of Pique's, and can only be freed".to_owned()))
        }
    })
}

pub(crate) fn with_world(world: PiqueWorld, body: impl FnOnce(&mut World) -> CallResult) -> PiqueStatus {
    with_session(world, |session| body(&mut session.world))
}
