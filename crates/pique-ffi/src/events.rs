//! The calls that read the events of the last step.

use std::ffi::c_char;

use pique::{EntityKind, Event, EventKind};

use crate::buffers::{Buffer, CStrings, LentArray, lend_text};
use crate::handles::{PiqueAgent, PiqueInterest, PiquePoint, PiqueWorld, agent_handle, read_world, with_session};
use crate::observers::entity_handle;
use crate::pointers::output;
use crate::status::{Failure, PIQUE_BAD_VALUE, PiqueStatus};

/// One thing that happened. A text that it lacks is empty, and a handle is 0. `pique_event_json` gives every field.
#[repr(C)]
pub struct PiqueEvent {
    pub tick: u64,
    /// That tick's time, in seconds.
    pub time: f64,
    pub agent: PiqueAgent,
    /// The enemy that was seen or lost.
    pub target: PiqueAgent,
    pub interest: PiqueInterest,
    /// Its name in the event stream, such as "joined".
    pub kind: *const c_char,
    /// The name of the instance's definition.
    pub interest_name: *const c_char,
    /// Its `role`, `tag`, `level`, `text`, `animation`, `sense` or `name`.
    pub text: *const c_char,
    /// Its `reason` or `state`.
    pub reason: *const c_char,
    /// Its `at` or `apparent`, if `has_place`.
    pub at: PiquePoint,
    pub has_place: bool,
}

/// Returns an event's text, reason and position.
fn text_reason_and_position(kind: &EventKind) -> (&str, &str, Option<[f32; 3]>) {
    use EventKind as Kind;
    match kind {
        Kind::Spawned { at, .. }
        | Kind::Merged { at, .. }
        | Kind::Lost { at, .. }
        | Kind::Arrived { at, .. }
        | Kind::PickedUp { at, .. }
        | Kind::PutDown { at, .. } => ("", "", Some(*at)),
        Kind::Perceived { sense, apparent, .. } => (sense.name(), "", Some(*apparent)),
        Kind::Cancelled { reason, .. } => ("", reason.name(), None),
        Kind::Removed { reason, .. } => ("", reason.name(), None),
        Kind::Refused { reason, .. } => ("", reason.name(), None),
        Kind::Left { role, reason, .. } => (role, reason.name(), None),
        Kind::Interacted { role: text, at, .. }
        | Kind::Signal { name: text, at, .. }
        | Kind::Pinged { name: text, at, .. } => (text, "", Some(*at)),
        Kind::Joined { role: text, .. }
        | Kind::TagAdded { tag: text, .. }
        | Kind::TagRemoved { tag: text, .. }
        | Kind::Alert { level: text, .. }
        | Kind::Said { text, .. }
        | Kind::Queued { role: text, .. }
        | Kind::ObjectiveDone { name: text, .. }
        | Kind::MissionWon { text, .. }
        | Kind::MissionLost { text, .. }
        | Kind::Crossed { name: text, .. }
        | Kind::Animated { animation: text, .. } => (text, "", None),
        Kind::Door { name, state, .. }
        | Kind::Light { name, state, .. }
        | Kind::DoorRequested { name, state, .. }
        | Kind::LightRequested { name, state, .. } => (name, state, None),
        Kind::Heard { at, .. } => ("", "", Some(*at)),
        Kind::Appeared { entity, at, .. } | Kind::Moved { entity, at, .. } => (&entity.name, "", Some(*at)),
        Kind::Vanished { entity, .. } | Kind::Placeholder { entity, .. } => (&entity.name, "", None),
        _ => ("", "", None),
    }
}

impl PiqueEvent {
    pub(crate) fn new(event: &Event, strings: &mut CStrings) -> Self {
        let entity = match &event.kind {
            EventKind::Appeared { entity, .. }
            | EventKind::Moved { entity, .. }
            | EventKind::Vanished { entity, .. }
            | EventKind::Placeholder { entity, .. } => Some(entity.id).filter(|id| id.kind == EntityKind::Agent),
            _ => None,
        };
        let (text, reason, at) = text_reason_and_position(&event.kind);
        Self {
            tick: event.tick,
            time: event.time,
            agent: event.agent.as_ref().map_or(0, |agent| agent_handle(agent.id)).max(entity.map_or(0, entity_handle)),
            target: event.target().map_or(0, |target| agent_handle(target.id)),
            interest: event.interest.as_ref().map_or(0, |interest| interest.id.0),
            kind: strings.add(event.kind.name()),
            interest_name: strings.add(event.interest.as_ref().map_or("", |interest| &interest.name)),
            text: strings.add(text),
            reason: strings.add(reason),
            at: at.unwrap_or_default().into(),
            has_place: at.is_some(),
        }
    }
}

/// Lends what happened in the last step, in order, until the world's next step.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pique_world_events(
    world: PiqueWorld,
    events: *mut *const PiqueEvent,
    count: *mut usize,
) -> PiqueStatus {
    with_session(world, |session| {
        let (events, count) = unsafe { (output(events, "events")?, output(count, "count")?) };
        let all = session.running.world().events().iter();
        let fill = || LentArray::new(|strings| all.map(|event| PiqueEvent::new(event, strings)).collect());
        let lent = &session.lent.events.get_or_insert_with(fill).items;
        events.write(lent.as_ptr());
        count.write(lent.len());
        Ok(())
    })
}

unsafe fn write_event(
    world: PiqueWorld,
    index: usize,
    text: *mut *const c_char,
    buffer: Buffer,
    write: fn(&Event) -> String,
) -> PiqueStatus {
    read_world(world, |world| {
        let past_the_end = || {
            Failure(
                PIQUE_BAD_VALUE,
                format!("the last step had {} events, so there is no event {index}", world.events().len()),
            )
        };
        unsafe { output(text, "text") }?
            .write(lend_text(buffer, &write(world.events().get(index).ok_or_else(past_the_end)?)));
        Ok(())
    })
}

/// Lends one of the last step's events, counted from 0, as a sentence for a log.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pique_event_sentence(
    world: PiqueWorld,
    index: usize,
    text: *mut *const c_char,
) -> PiqueStatus {
    unsafe { write_event(world, index, text, Buffer::Sentence, Event::to_string) }
}

/// Lends one of the last step's events, counted from 0, as a line of the JSON event stream.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pique_event_json(world: PiqueWorld, index: usize, text: *mut *const c_char) -> PiqueStatus {
    unsafe { write_event(world, index, text, Buffer::Json, |event| serde_json::to_string(event).unwrap_or_default()) }
}
