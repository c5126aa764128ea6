//! The calls about doors, lights, links and regions.

use std::ffi::c_char;

use pique::{Command, DoorSpec, DoorState, FixtureKind, LightSpec, LinkSpec};

use crate::handles::{PiqueAgent, PiquePoint, PiqueWorld, agent_id, optional_agent, send, with_view};
use crate::pointers::{optional_text, output, slice, text};
use crate::status::{CallResult, Failure, PIQUE_UNKNOWN_NAME, PiqueStatus, from_constant};

/// A door is shut, and anyone can open it.
pub const PIQUE_SHUT: u32 = 0;
/// It is open.
pub const PIQUE_OPEN: u32 = 1;
/// It is shut and locked.
pub const PIQUE_LOCKED: u32 = 2;

/// A kind of named thing that a game can declare: a door.
pub const PIQUE_DOOR: u32 = 0;
/// A light.
pub const PIQUE_LIGHT: u32 = 1;
/// A link.
pub const PIQUE_LINK: u32 = 2;
/// A region.
pub const PIQUE_REGION: u32 = 3;

const DOOR_STATES: [(u32, DoorState); 3] =
    [(PIQUE_SHUT, DoorState::Shut), (PIQUE_OPEN, DoorState::Open), (PIQUE_LOCKED, DoorState::Locked)];
const KINDS: [(u32, FixtureKind); 4] = [
    (PIQUE_DOOR, FixtureKind::Door),
    (PIQUE_LIGHT, FixtureKind::Light),
    (PIQUE_LINK, FixtureKind::Link),
    (PIQUE_REGION, FixtureKind::Region),
];

fn door_state(constant: u32) -> CallResult<DoorState> {
    from_constant(&DOOR_STATES, constant, "the state of a door")
}

/// Declares one of the game's own doors, with the middle of its sill. Its hooks are the names of the pack's named actions,
/// and may be null. An action on it gives the event "door_requested", and changes nothing until `pique_door_set`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pique_door_add(
    world: PiqueWorld,
    name: *const c_char,
    position: PiquePoint,
    state: u32,
    on_open: *const c_char,
    on_close: *const c_char,
) -> PiqueStatus {
    send(world, || {
        let (name, on_open, on_close) =
            unsafe { (text(name, "name")?, optional_text(on_open, "on_open")?, optional_text(on_close, "on_close")?) };
        let spec = on_open.into_iter().fold(DoorSpec::new(name, position).state(door_state(state)?), DoorSpec::on_open);
        Ok(Command::AddDoor(on_close.into_iter().fold(spec, DoorSpec::on_close)))
    })
}

/// Reports the state of one of the game's own doors, or changes one of the level's. `by` is self in its hooks. With 0,
/// that is whoever asked for this state.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pique_door_set(
    world: PiqueWorld,
    name: *const c_char,
    state: u32,
    by: PiqueAgent,
) -> PiqueStatus {
    send(world, || {
        Ok(Command::SetDoorState(unsafe { text(name, "name") }?.into(), door_state(state)?, optional_agent(by)))
    })
}

/// Gives the state of a door.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pique_door_get(world: PiqueWorld, name: *const c_char, state: *mut u32) -> PiqueStatus {
    with_view(world, |view| {
        let (name, state) = unsafe { (text(name, "name")?, output(state, "state")?) };
        let found = DOOR_STATES.iter().find(|entry| Some(entry.1) == view.door_state(name));
        state.write(found.ok_or_else(|| Failure(PIQUE_UNKNOWN_NAME, format!("unknown door `{name}`")))?.0);
        Ok(())
    })
}

/// Declares one of the game's own lights. An action on it gives the event "light_requested", and changes nothing until
/// `pique_light_set`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pique_light_add(
    world: PiqueWorld,
    name: *const c_char,
    position: PiquePoint,
    is_on: bool,
) -> PiqueStatus {
    send(world, || Ok(Command::AddLight(LightSpec::new(unsafe { text(name, "name") }?, position).on(is_on))))
}

/// Reports whether one of the game's own lights is on, or switches one of the level's. `by` is as for a door.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pique_light_set(
    world: PiqueWorld,
    name: *const c_char,
    is_on: bool,
    by: PiqueAgent,
) -> PiqueStatus {
    send(world, || Ok(Command::SetLight(unsafe { text(name, "name") }?.into(), is_on, optional_agent(by))))
}

/// Gives whether a light is on.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pique_light_get(world: PiqueWorld, name: *const c_char, is_on: *mut bool) -> PiqueStatus {
    with_view(world, |view| {
        let (name, is_on) = unsafe { (text(name, "name")?, output(is_on, "is_on")?) };
        is_on.write(
            view.is_light_on(name).ok_or_else(|| Failure(PIQUE_UNKNOWN_NAME, format!("unknown light `{name}`")))?,
        );
        Ok(())
    })
}

/// Declares one of the game's own ladders, vaults or drops, which only an agent with all of `count` tags may cross.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pique_link_add(
    world: PiqueWorld,
    name: *const c_char,
    from: PiquePoint,
    to: PiquePoint,
    is_one_way: bool,
    tags: *const *const c_char,
    count: usize,
) -> PiqueStatus {
    send(world, || {
        let mut spec = LinkSpec::new(unsafe { text(name, "name") }?, from, to);
        for &tag in unsafe { slice(tags, count, "tags") }? {
            spec = spec.requires(unsafe { text(tag, "a tag") }?);
        }
        Ok(Command::AddLink(if is_one_way { spec.one_way() } else { spec }))
    })
}

/// Keeps a link for one of the game's bodies that is about to cross it. That is `PIQUE_REFUSED` if the agent lacks a tag,
/// is at the wrong end or over 3 m away, or if someone else is crossing.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pique_link_enter(world: PiqueWorld, agent: PiqueAgent, name: *const c_char) -> PiqueStatus {
    send(world, || Ok(Command::EnterLink(agent_id(agent), unsafe { text(name, "name") }?.into())))
}

/// Reports that a body has crossed the link that it entered.
#[unsafe(no_mangle)]
pub extern "C" fn pique_link_leave(world: PiqueWorld, agent: PiqueAgent) -> PiqueStatus {
    send(world, || Ok(Command::LeaveLink(agent_id(agent))))
}

/// Names the box between two corners, for `inside`. If they are level with each other, it takes in every height.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pique_region_set(
    world: PiqueWorld,
    name: *const c_char,
    from: PiquePoint,
    to: PiquePoint,
) -> PiqueStatus {
    send(world, || Ok(Command::SetRegion(unsafe { text(name, "name") }?.into(), from.into(), to.into())))
}

/// Removes a `PIQUE_DOOR`, a `PIQUE_LIGHT`, a `PIQUE_LINK` or a `PIQUE_REGION` that the game has declared.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pique_fixture_remove(world: PiqueWorld, kind: u32, name: *const c_char) -> PiqueStatus {
    send(world, || {
        Ok(Command::RemoveFixture(
            from_constant(&KINDS, kind, "a kind of fixture")?,
            unsafe { text(name, "name") }?.into(),
        ))
    })
}
