//! The calls for a server's observers, and for the replicas that its clients keep.

use std::ffi::c_char;

use pique::{
    AgentId, Command, Entity, EntityId, EntityKind, InterestId, ObserverId, Replica, Subject, Update, UpdateError,
    Viewpoint, Visibility,
};

use crate::buffers::{Buffer, CStrings, give_array, give_bytes};
use crate::events::PiqueEvent;
use crate::handles::{
    PiqueAgent, PiqueInterest, PiquePoint, PiqueWorld, Registry, Shared, agent_handle, agent_id, read_world, send,
    with_world,
};
use crate::pointers::{optional_text, output, slice};
use crate::status::{CallResult, Failure, PIQUE_BAD_VALUE, PiqueStatus, from_constant, guard};

/// An observer of one world. It stays the same across a save and a load.
pub type PiqueObserver = u64;
/// A client's copy of what one observer can see.
pub type PiqueReplica = u64;

static REPLICAS: Registry<Shared<Replica>> = Registry::new("replica");

/// A side's senses decide whether it has something in view.
pub const PIQUE_SENSED: u32 = 0;
/// It is in view wherever it is.
pub const PIQUE_REVEALED: u32 = 1;
/// It is never in view.
pub const PIQUE_HIDDEN: u32 = 2;

/// Something that a replica holds. A text that it lacks is empty.
#[repr(C)]
pub struct PiqueEntity {
    /// The observer's own number for it. For an agent or an instance, that is the handle in the replica's events.
    pub id: u64,
    /// "agent", "interest", "dependent", "door" or "light".
    pub kind: *const c_char,
    pub name: *const c_char,
    pub archetype: *const c_char,
    /// An agent's alert level, or the state of a door or a light.
    pub state: *const c_char,
    pub role: *const c_char,
    pub position: PiquePoint,
    pub facing: f32,
    pub is_knocked_out: bool,
    /// Whether it is hidden, and is here only because something that it owns is in view.
    pub is_placeholder: bool,
}

pub(crate) fn entity_handle(id: EntityId) -> u64 {
    if id.kind == EntityKind::Agent { agent_handle(AgentId::from_bits(id.number)) } else { id.number }
}

impl PiqueEntity {
    fn new(entity: &Entity, strings: &mut CStrings) -> Self {
        Self {
            id: entity_handle(entity.id()),
            kind: strings.add(&format!("{:?}", entity.id().kind).to_lowercase()),
            name: strings.add(entity.name()),
            archetype: strings.add(entity.archetype().unwrap_or_default()),
            state: strings.add(entity.state().unwrap_or_default()),
            role: strings.add(entity.role().unwrap_or_default()),
            position: entity.position().into(),
            facing: entity.facing(),
            is_knocked_out: entity.is_knocked_out(),
            is_placeholder: entity.is_placeholder(),
        }
    }
}

unsafe fn viewpoint(faction: *const c_char, agent: PiqueAgent) -> CallResult<Viewpoint> {
    match (unsafe { optional_text(faction, "faction") }?, agent) {
        (None, 0) => Ok(Viewpoint::Spectator),
        (None, _) => Ok(Viewpoint::Agent(agent_id(agent))),
        (Some(faction), 0) => Ok(Viewpoint::Faction(faction.into())),
        _ => Err(Failure(PIQUE_BAD_VALUE, "a viewpoint is a faction's or an agent's, and not both".to_owned())),
    }
}

/// Adds an observer who shares the senses of a faction or of an agent. With null and 0, it is told everything.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pique_observer_add(
    world: PiqueWorld,
    faction: *const c_char,
    agent: PiqueAgent,
    observer: *mut PiqueObserver,
) -> PiqueStatus {
    with_world(world, |world| {
        let (viewpoint, observer) = unsafe { (viewpoint(faction, agent)?, output(observer, "observer")?) };
        observer.write(world.add_observer(viewpoint)?.0);
        Ok(())
    })
}

/// Removes an observer.
#[unsafe(no_mangle)]
pub extern "C" fn pique_observer_remove(world: PiqueWorld, observer: PiqueObserver) -> PiqueStatus {
    send(world, || Ok(Command::RemoveObserver(ObserverId(observer))))
}

/// Lends what the last step changed in an observer's view, to send to its client. The length is 0 if there is nothing to
/// send. With `is_whole` it is the whole view, for a client that has lost its place.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pique_observer_update(
    world: PiqueWorld,
    observer: PiqueObserver,
    is_whole: bool,
    bytes: *mut *const u8,
    length: *mut usize,
) -> PiqueStatus {
    read_world(world, |world| {
        let observer = ObserverId(observer);
        let update = if is_whole { world.catch_up(observer)? } else { world.update_for(observer)?.cloned() };
        unsafe { give_bytes(Buffer::Update, bytes, length, || Ok(update.map(|it| it.to_bytes()).unwrap_or_default())) }
    })
}

/// Makes an agent or else an instance `PIQUE_REVEALED`, `PIQUE_HIDDEN` or `PIQUE_SENSED` for a faction, or for one viewer.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pique_world_set_visibility(
    world: PiqueWorld,
    faction: *const c_char,
    viewer: PiqueAgent,
    agent: PiqueAgent,
    interest: PiqueInterest,
    visibility: u32,
) -> PiqueStatus {
    let table = [
        (PIQUE_SENSED, Visibility::Sensed),
        (PIQUE_REVEALED, Visibility::Revealed),
        (PIQUE_HIDDEN, Visibility::Hidden),
    ];
    send(world, || {
        let subject =
            if agent == 0 { Subject::Interest(InterestId(interest)) } else { Subject::Agent(agent_id(agent)) };
        Ok(Command::SetVisibility(
            unsafe { viewpoint(faction, viewer) }?,
            subject,
            from_constant(&table, visibility, "a visibility")?,
        ))
    })
}

/// Makes an empty replica. It needs no pack and no world.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pique_replica_new(replica: *mut PiqueReplica) -> PiqueStatus {
    guard(|| unsafe { output(replica, "replica") }.map(|replica| _ = replica.write(REPLICAS.add(Shared::default()))))
}

/// Ends a replica.
#[unsafe(no_mangle)]
pub extern "C" fn pique_replica_free(replica: PiqueReplica) -> PiqueStatus {
    REPLICAS.free(replica)
}

/// Applies an update. One that is damaged or out of order is `PIQUE_BAD_VALUE`, and the client then needs a whole view.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pique_replica_apply(replica: PiqueReplica, bytes: *const u8, length: usize) -> PiqueStatus {
    let refusal = |error: UpdateError| Failure(PIQUE_BAD_VALUE, error.to_string());
    REPLICAS.call(replica, |replica| {
        replica.apply(&Update::from_bytes(unsafe { slice(bytes, length, "bytes") }?).map_err(refusal)?).map_err(refusal)
    })
}

/// Lends everything that a replica has in view.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pique_replica_entities(
    replica: PiqueReplica,
    entities: *mut *const PiqueEntity,
    count: *mut usize,
) -> PiqueStatus {
    REPLICAS.call(replica, |replica| unsafe {
        give_array(Buffer::Entities, entities, count, |strings| {
            replica.entities().iter().map(|it| PiqueEntity::new(it, strings)).collect()
        })
    })
}

/// Lends the events of the update that a replica last applied.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pique_replica_events(
    replica: PiqueReplica,
    events: *mut *const PiqueEvent,
    count: *mut usize,
) -> PiqueStatus {
    REPLICAS.call(replica, |replica| unsafe {
        give_array(Buffer::ReplicaEvents, events, count, |strings| {
            replica.events().iter().map(|it| PiqueEvent::new(it, strings)).collect()
        })
    })
}
