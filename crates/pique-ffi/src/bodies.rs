//! The calls for bodies: poses in batches, and the requests that the game's own bodies must answer.

use std::ffi::c_char;

use pique::{Body, Command, Outcome as Answer, Request, RequestKind, Ticket};

use crate::buffers::{CStrings, LentArray};
use crate::handles::{
    FIRST_AGENT, PiqueAgent, PiquePoint, PiqueWorld, agent_handle, agent_id, agent_in, send, with_session, with_view,
    with_world,
};
use crate::pointers::{output, output_slice, slice};
use crate::status::{CallResult, PiqueStatus};

/// Where a body is, and the way it looks.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct PiquePose {
    /// The point between its feet.
    pub position: PiquePoint,
    /// Degrees.
    pub facing: f32,
}

/// Stands for one request, until it is answered.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct PiqueTicket {
    /// Whose body is asked.
    pub agent: PiqueAgent,
    pub number: u32,
}

/// A kind of request that this header does not know. Answer it as done.
pub const PIQUE_OTHER: u32 = 0;
/// Walk to `within` metres of `to`, at `speed`. Answer on arrival, or as failed when there is no way.
pub const PIQUE_MOVE: u32 = 1;
/// Turn on the spot to `facing`. It needs no answer.
pub const PIQUE_FACE: u32 = 2;
/// Play the animation `text`, for `seconds` unless that is below 0. If `aligns`, line up with `to` and `facing` first.
pub const PIQUE_ANIMATE: u32 = 3;
/// Speak `text`, which the world takes to last `seconds`. An answer ends the line early.
pub const PIQUE_SPEAK: u32 = 4;
/// Be at `to` at once. It needs no answer.
pub const PIQUE_TELEPORT: u32 = 5;
/// Stop doing what this ticket asked. It needs no answer.
pub const PIQUE_WITHDRAW: u32 = 6;

/// Something for one of the game's bodies to do. Its kind says which fields count.
#[repr(C)]
pub struct PiqueRequest {
    pub ticket: PiqueTicket,
    /// An animation's name or a line's words, or empty.
    pub text: *const c_char,
    /// What stands for the line in audio and translation, as `pique lines` lists it.
    pub line: *const c_char,
    pub seconds: f64,
    /// One of the constants from `PIQUE_OTHER` on.
    pub kind: u32,
    pub to: PiquePoint,
    /// Metres.
    pub within: f32,
    /// Metres a second.
    pub speed: f32,
    /// Degrees.
    pub facing: f32,
    pub aligns: bool,
}

impl PiqueRequest {
    fn new(request: &Request, strings: &mut CStrings) -> Self {
        let plain = Self {
            ticket: PiqueTicket { agent: agent_handle(request.ticket.agent()), number: request.ticket.number() },
            text: strings.add(""),
            line: strings.add(""),
            seconds: -1.0,
            kind: PIQUE_OTHER,
            to: PiquePoint::default(),
            within: 0.0,
            speed: 0.0,
            facing: 0.0,
            aligns: false,
        };
        match request.kind {
            RequestKind::Move { to, within, speed, .. } => {
                Self { kind: PIQUE_MOVE, to: to.into(), within, speed, ..plain }
            }
            RequestKind::Face { facing, .. } => Self { kind: PIQUE_FACE, facing, ..plain },
            RequestKind::Animate { ref animation, seconds, align, .. } => {
                let ((to, facing), text) = (align.unwrap_or_default(), strings.add(animation));
                let seconds = seconds.unwrap_or(plain.seconds);
                Self { kind: PIQUE_ANIMATE, text, seconds, to: to.into(), facing, aligns: align.is_some(), ..plain }
            }
            RequestKind::Speak { ref text, ref line, seconds, .. } => {
                let (text, line) = (strings.add(text), strings.add(line.as_deref().unwrap_or_default()));
                Self { kind: PIQUE_SPEAK, text, line, seconds, ..plain }
            }
            RequestKind::Teleport { to, .. } => Self { kind: PIQUE_TELEPORT, to: to.into(), ..plain },
            RequestKind::Withdraw => Self { kind: PIQUE_WITHDRAW, ..plain },
            _ => plain,
        }
    }
}

/// Writes the pose of each of `count` agents, or if any is refused, of none. Write the game's bodies in every frame or
/// before every step: their speed, which makes them easier to see, is taken from how far they have moved.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pique_world_set_poses(
    world: PiqueWorld,
    agents: *const PiqueAgent,
    poses: *const PiquePose,
    count: usize,
) -> PiqueStatus {
    with_world(world, |world| {
        let (agents, poses) = unsafe { (slice(agents, count, "agents")?, slice(poses, count, "poses")?) };
        Ok(world
            .set_poses(agents.iter().zip(poses).map(|(&agent, pose)| (agent_id(agent), pose.position, pose.facing)))?)
    })
}

/// Reads the pose of each of `count` agents.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pique_world_get_poses(
    world: PiqueWorld,
    agents: *const PiqueAgent,
    poses: *mut PiquePose,
    count: usize,
) -> PiqueStatus {
    with_view(world, |world| {
        let (agents, poses) = unsafe { (slice(agents, count, "agents")?, output_slice(poses, count, "poses")?) };
        let found: Vec<_> = agents.iter().map(|&agent| agent_in(world, agent)).collect::<CallResult<_>>()?;
        for (agent, pose) in found.into_iter().zip(poses) {
            pose.write(PiquePose { position: agent.position().into(), facing: agent.facing() });
        }
        Ok(())
    })
}

/// Lends what the last step asked of the game's bodies, in order, until the world's next step.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pique_world_requests(
    world: PiqueWorld,
    requests: *mut *const PiqueRequest,
    count: *mut usize,
) -> PiqueStatus {
    with_session(world, |session| {
        let (requests, count) = unsafe { (output(requests, "requests")?, output(count, "count")?) };
        let all = session.running.world().requests().iter();
        let fill = || LentArray::new(|strings| all.map(|request| PiqueRequest::new(request, strings)).collect());
        let lent = &session.lent.requests.get_or_insert_with(fill).items;
        requests.write(lent.as_ptr());
        count.write(lent.len());
        Ok(())
    })
}

/// Answers a request as done or as failed. An answer that comes late, twice, or after a withdrawal or a despawn is ignored.
#[unsafe(no_mangle)]
pub extern "C" fn pique_world_answer(world: PiqueWorld, ticket: PiqueTicket, done: bool) -> PiqueStatus {
    with_world(world, |world| {
        if ticket.agent < FIRST_AGENT {
            return Err(pique::Error::StaleAgent.into());
        }
        world.answer(
            Ticket::new(agent_id(ticket.agent), ticket.number),
            if done { Answer::Done } else { Answer::Failed },
        );
        Ok(())
    })
}

/// Has the game move an agent's body from now on, or else the world, in the middle of whatever it is doing. When the game
/// takes a body, the walk and the animation that are under way come as requests with the next step.
#[unsafe(no_mangle)]
pub extern "C" fn pique_agent_set_own_body(world: PiqueWorld, agent: PiqueAgent, is_own: bool) -> PiqueStatus {
    send(world, || Ok(Command::SetBody(agent_id(agent), if is_own { Body::Host } else { Body::BuiltIn })))
}
