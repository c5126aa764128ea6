//! The calls for a button prompt. They change nothing.

use std::ffi::c_char;

use pique::{Error, InterestId};

use crate::buffers::{Buffer, give_array, lend_text};
use crate::handles::{PiqueAgent, PiqueInterest, PiqueWorld, agent_id, read_world};
use crate::pointers::{optional_text, output};
use crate::sight::PiqueSurroundings;
use crate::status::PiqueStatus;

/// Lends the reason for which `pique_agent_use` would be refused now, such as "out_of_reach", or an empty text if it
/// would not be. The role may be null. With null surroundings, the walls are the level's.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pique_agent_can_use(
    world: PiqueWorld,
    agent: PiqueAgent,
    interest: PiqueInterest,
    role: *const c_char,
    surroundings: *const PiqueSurroundings,
    refusal: *mut *const c_char,
) -> PiqueStatus {
    read_world(world, |world| {
        let (role, refusal) = unsafe { (optional_text(role, "role")?, output(refusal, "refusal")?) };
        let answer = match unsafe { surroundings.as_ref() } {
            Some(game) => world.ask_with(game).can_use(agent_id(agent), InterestId(interest), role),
            None => world.can_use(agent_id(agent), InterestId(interest), role),
        };
        let reason = if let Err(Error::Refused(reason)) = answer { reason.name() } else { answer.map(|()| "")? };
        refusal.write(lend_text(Buffer::Refusal, reason));
        Ok(())
    })
}

/// Lends the instances within an agent's reach that it could use now, nearest first. The surroundings may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pique_agent_usable_nearby(
    world: PiqueWorld,
    agent: PiqueAgent,
    surroundings: *const PiqueSurroundings,
    interests: *mut *const PiqueInterest,
    count: *mut usize,
) -> PiqueStatus {
    read_world(world, |world| {
        let usable = match unsafe { surroundings.as_ref() } {
            Some(game) => world.ask_with(game).usable_nearby(agent_id(agent)),
            None => world.usable_nearby(agent_id(agent)),
        }?;
        unsafe { give_array(Buffer::Usable, interests, count, |_| usable.iter().map(|id| id.0).collect()) }
    })
}
