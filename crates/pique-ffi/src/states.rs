//! The calls that list agents and instances, and read what a HUD or an animation graph needs of them.

use std::ffi::c_char;

use pique::{AgentView, Body, Error, InterestId, InterestView};

use crate::agents::{PIQUE_STANDING, STANCES};
use crate::buffers::{Buffer, CStrings, give_array, keep};
use crate::handles::{PiqueAgent, PiqueInterest, PiquePoint, PiqueWorld, agent_handle, agent_in, with_view};
use crate::pointers::output;
use crate::status::PiqueStatus;

/// One agent. A text that it lacks is empty, and a handle is 0.
#[repr(C)]
pub struct PiqueAgentState {
    pub agent: PiqueAgent,
    /// The instance that it has a role in. That is the role which takes its body, if it has two.
    pub interest: PiqueInterest,
    pub name: *const c_char,
    pub archetype: *const c_char,
    pub alert: *const c_char,
    pub role: *const c_char,
    /// The phase of that role that it last began, such as "approach".
    pub phase: *const c_char,
    pub position: PiquePoint,
    pub facing: f32,
    /// Metres a second.
    pub velocity: PiquePoint,
    /// Where it is walking to, if `has_goal`.
    pub goal: PiquePoint,
    /// `PIQUE_STANDING`, `PIQUE_CROUCHING` or `PIQUE_PRONE`.
    pub stance: u32,
    pub has_goal: bool,
    pub is_knocked_out: bool,
    /// Whether the game moves its body.
    pub is_own_body: bool,
}

impl PiqueAgentState {
    fn new(agent: AgentView<'_>, strings: &mut CStrings) -> Self {
        let (interest, role, phase) = agent.roles().next().unwrap_or((InterestId(0), "", None));
        Self {
            agent: agent_handle(agent.id()),
            interest: interest.0,
            name: strings.add(agent.name()),
            archetype: strings.add(agent.archetype()),
            alert: strings.add(agent.alert()),
            role: strings.add(role),
            phase: strings.add(&phase.map(|phase| format!("{phase:?}").to_lowercase()).unwrap_or_default()),
            position: agent.position().into(),
            facing: agent.facing(),
            velocity: agent.velocity().into(),
            goal: agent.goal().unwrap_or_default().into(),
            stance: STANCES.iter().find(|it| it.1 == agent.stance()).map_or(PIQUE_STANDING, |it| it.0),
            has_goal: agent.goal().is_some(),
            is_knocked_out: agent.is_knocked_out(),
            is_own_body: agent.body() == Body::Host,
        }
    }
}

/// One instance of an interest.
#[repr(C)]
pub struct PiqueInterestState {
    pub interest: PiqueInterest,
    /// The agent who carries it, or 0.
    pub carrier: PiqueAgent,
    /// The name of its definition.
    pub name: *const c_char,
    /// Its label, or empty.
    pub label: *const c_char,
    /// The words of a player's button prompt, or empty.
    pub prompt: *const c_char,
    pub position: PiquePoint,
    /// How many agents have a role in it.
    pub participants: u32,
}

impl PiqueInterestState {
    fn new(instance: InterestView<'_>, strings: &mut CStrings) -> Self {
        Self {
            interest: instance.id().0,
            carrier: instance.carrier().map_or(0, agent_handle),
            name: strings.add(instance.name()),
            prompt: strings.add(instance.prompt().unwrap_or_default()),
            label: strings.add(instance.label().unwrap_or_default()),
            position: instance.position().into(),
            participants: instance.participants().count() as u32,
        }
    }
}

/// Lends every agent.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pique_world_agents(
    world: PiqueWorld,
    agents: *mut *const PiqueAgentState,
    count: *mut usize,
) -> PiqueStatus {
    with_view(world, |view| unsafe {
        give_array(Buffer::Agents, agents, count, |strings| {
            view.agents().map(|it| PiqueAgentState::new(it, strings)).collect()
        })
    })
}

/// Reads one agent. Its texts are lent.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pique_agent_state(
    world: PiqueWorld,
    agent: PiqueAgent,
    state: *mut PiqueAgentState,
) -> PiqueStatus {
    with_view(world, |view| {
        let mut strings = CStrings::default();
        unsafe { output(state, "state") }?.write(PiqueAgentState::new(agent_in(view, agent)?, &mut strings));
        keep(Buffer::AgentState, strings);
        Ok(())
    })
}

/// Lends every instance, oldest first.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pique_world_interests(
    world: PiqueWorld,
    interests: *mut *const PiqueInterestState,
    count: *mut usize,
) -> PiqueStatus {
    with_view(world, |view| unsafe {
        give_array(Buffer::Interests, interests, count, |strings| {
            view.interests().map(|it| PiqueInterestState::new(it, strings)).collect()
        })
    })
}

/// Reads one instance. Its texts are lent.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pique_interest_state(
    world: PiqueWorld,
    interest: PiqueInterest,
    state: *mut PiqueInterestState,
) -> PiqueStatus {
    with_view(world, |view| {
        let (instance, mut strings) =
            (view.interest(InterestId(interest)).ok_or(Error::StaleInterest)?, CStrings::default());
        unsafe { output(state, "state") }?.write(PiqueInterestState::new(instance, &mut strings));
        keep(Buffer::InterestState, strings);
        Ok(())
    })
}
