//! The calls that spawn, despawn, query and command agents.

use std::ffi::c_char;

use pique::{AgentSpec, Command, Error, InterestId, Stance};

use crate::buffers::{Buffer, lend_text};
use crate::handles::{
    PiqueAgent, PiqueInterest, PiquePoint, PiqueWorld, agent_handle, agent_id, agent_in, send, with_view, with_world,
};
use crate::pointers::{optional_text, output, slice, text};
use crate::status::{Failure, PIQUE_UNKNOWN_NAME, PiqueStatus, from_constant};

/// How an agent holds itself: upright.
pub const PIQUE_STANDING: u32 = 0;
/// Low enough to hide behind cover.
pub const PIQUE_CROUCHING: u32 = 1;
/// Flat on the floor.
pub const PIQUE_PRONE: u32 = 2;

/// Adds an agent, whose post is where it starts. Its name may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pique_agent_spawn(
    world: PiqueWorld,
    archetype: *const c_char,
    name: *const c_char,
    position: PiquePoint,
    facing: f32,
    agent: *mut PiqueAgent,
) -> PiqueStatus {
    with_world(world, |world| {
        let (archetype, name, agent) =
            unsafe { (text(archetype, "archetype")?, optional_text(name, "name")?, output(agent, "agent")?) };
        let mut spec = AgentSpec::new(archetype, position).facing(facing);
        if let Some(name) = name {
            spec = spec.name(name);
        }
        agent.write(agent_handle(world.spawn_agent(spec)?));
        Ok(())
    })
}

/// Takes an agent out of the world. It leaves its roles first.
#[unsafe(no_mangle)]
pub extern "C" fn pique_agent_despawn(world: PiqueWorld, agent: PiqueAgent) -> PiqueStatus {
    send(world, || Ok(Command::Despawn(agent_id(agent))))
}

/// Gives the first agent with a name, or 0. It looks through them all, so keep the handle.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pique_agent_find(
    world: PiqueWorld,
    name: *const c_char,
    agent: *mut PiqueAgent,
) -> PiqueStatus {
    with_view(world, |world| {
        let (name, agent) = unsafe { (text(name, "name")?, output(agent, "agent")?) };
        agent.write(world.agent_named(name).map_or(0, |found| agent_handle(found.id())));
        Ok(())
    })
}

/// Moves an agent's post, and ends its patrol. It walks there whenever no interest holds it.
#[unsafe(no_mangle)]
pub extern "C" fn pique_agent_move_to(world: PiqueWorld, agent: PiqueAgent, post: PiquePoint) -> PiqueStatus {
    send(world, || Ok(Command::MoveTo(agent_id(agent), post.into())))
}

/// Gives an agent a patrol. With no points, it holds its post.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pique_agent_set_patrol(
    world: PiqueWorld,
    agent: PiqueAgent,
    points: *const PiquePoint,
    count: usize,
) -> PiqueStatus {
    send(world, || {
        Ok(Command::SetPatrol(
            agent_id(agent),
            unsafe { slice(points, count, "points") }?.iter().map(|&it| it.into()).collect(),
        ))
    })
}

pub(crate) const STANCES: [(u32, Stance); 3] =
    [(PIQUE_STANDING, Stance::Standing), (PIQUE_CROUCHING, Stance::Crouching), (PIQUE_PRONE, Stance::Prone)];

/// Has an agent stand, crouch or lie down.
#[unsafe(no_mangle)]
pub extern "C" fn pique_agent_set_stance(world: PiqueWorld, agent: PiqueAgent, stance: u32) -> PiqueStatus {
    send(world, || Ok(Command::SetStance(agent_id(agent), from_constant(&STANCES, stance, "a stance")?)))
}

/// Gives an agent a tag, or takes it away.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pique_agent_set_tag(
    world: PiqueWorld,
    agent: PiqueAgent,
    tag: *const c_char,
    present: bool,
) -> PiqueStatus {
    send(world, || Ok(Command::SetTag(agent_id(agent), unsafe { text(tag, "tag") }?.into(), present)))
}

/// Gives whether an agent has a tag, of its own or through a role.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pique_agent_has_tag(
    world: PiqueWorld,
    agent: PiqueAgent,
    tag: *const c_char,
    present: *mut bool,
) -> PiqueStatus {
    with_view(world, |view| {
        let agent = agent_in(view, agent)?;
        let (tag, present) = unsafe { (text(tag, "tag")?, output(present, "present")?) };
        if view.tags().all(|it| it != tag) {
            return Err(Failure(PIQUE_UNKNOWN_NAME, format!("unknown tag `{tag}`")));
        }
        present.write(agent.has_tag(tag));
        Ok(())
    })
}

/// Lends the name of an agent's alert level.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pique_agent_alert(
    world: PiqueWorld,
    agent: PiqueAgent,
    level: *mut *const c_char,
) -> PiqueStatus {
    with_view(world, |world| {
        unsafe { output(level, "level") }?.write(lend_text(Buffer::Alert, agent_in(world, agent)?.alert()));
        Ok(())
    })
}

/// Gives an agent's awareness of an enemy, from 0 to 1, for a HUD.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pique_agent_awareness(
    world: PiqueWorld,
    agent: PiqueAgent,
    enemy: PiqueAgent,
    awareness: *mut f32,
) -> PiqueStatus {
    with_view(world, |world| {
        let enemy = world.agent(agent_id(enemy)).ok_or(Error::StaleAgent)?.id();
        unsafe { output(awareness, "awareness") }?.write(agent_in(world, agent)?.awareness_of(enemy));
        Ok(())
    })
}

/// Gives an agent a seat in an instance. A player must be within reach. With a null role, it takes the first that will
/// have it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pique_agent_use(
    world: PiqueWorld,
    agent: PiqueAgent,
    interest: PiqueInterest,
    role: *const c_char,
) -> PiqueStatus {
    send(world, || {
        Ok(Command::UseInterest(
            agent_id(agent),
            InterestId(interest),
            unsafe { optional_text(role, "role") }?.map(Into::into),
        ))
    })
}

/// Has an agent leave its role, if it has one.
#[unsafe(no_mangle)]
pub extern "C" fn pique_agent_leave(world: PiqueWorld, agent: PiqueAgent) -> PiqueStatus {
    send(world, || Ok(Command::Leave(agent_id(agent))))
}

/// Takes one of the choices that a conversation has offered a player, counted from 0.
#[unsafe(no_mangle)]
pub extern "C" fn pique_agent_choose(world: PiqueWorld, player: PiqueAgent, choice: u32) -> PiqueStatus {
    send(world, || Ok(Command::Choose(agent_id(player), choice)))
}
