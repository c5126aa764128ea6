//! The calls that change a world: interests, facts, actions and situations.

use std::ffi::c_char;

use pique::{ActionContext, Command, Error, FactOwner, InterestId, InterestSpec, Situation, Value};
use pique_core::action::Listing;

use crate::buffers::{Buffer, lend_text};
use crate::callbacks::CALLING_WORLD;
use crate::handles::{
    PiqueAgent, PiqueInterest, PiquePoint, PiqueWorld, agent_handle, agent_id, agent_in, optional_agent,
    optional_interest, send, with_view, with_world,
};
use crate::pointers::{optional_text, output, reference, slice, text};
use crate::status::{CallResult, Failure, PIQUE_BAD_VALUE, PIQUE_UNKNOWN_NAME, PiqueStatus};

/// A fact's value is `number`.
pub const PIQUE_NUMBER: u32 = 0;
/// It is true unless `number` is 0.
pub const PIQUE_BOOL: u32 = 1;
/// It is `text`.
pub const PIQUE_TEXT: u32 = 2;

/// A fact's name with a value, which has the type that the fact was declared with.
#[repr(C)]
pub struct PiqueFact {
    pub name: *const c_char,
    pub text: *const c_char,
    pub number: f64,
    /// `PIQUE_NUMBER`, `PIQUE_BOOL` or `PIQUE_TEXT`.
    pub kind: u32,
}

/// What an action or a situation runs with. All zero is nobody, at the origin.
#[repr(C)]
pub struct PiqueContext {
    /// Self.
    pub agent: PiqueAgent,
    pub target: PiqueAgent,
    pub source: PiqueInterest,
    /// It counts if `has_position`. Otherwise the position is the source's, or else self's.
    pub position: PiquePoint,
    pub has_position: bool,
}

impl PiqueFact {
    unsafe fn read(&self) -> CallResult<(&str, Value)> {
        let value = match self.kind {
            PIQUE_NUMBER => Value::Number(self.number),
            PIQUE_BOOL => Value::Bool(self.number != 0.0),
            PIQUE_TEXT => Value::Text(unsafe { text(self.text, "text") }?.into()),
            kind => return Err(Failure(PIQUE_BAD_VALUE, format!("{kind} is not a kind of fact"))),
        };
        Ok((unsafe { text(self.name, "name") }?, value))
    }
}

impl From<&PiqueContext> for ActionContext {
    fn from(given: &PiqueContext) -> Self {
        let mut context = Self::default();
        (context.agent, context.target) = (optional_agent(given.agent), optional_agent(given.target));
        (context.source, context.position) =
            (optional_interest(given.source), given.has_position.then(|| given.position.into()));
        context
    }
}

impl From<ActionContext> for PiqueContext {
    fn from(context: ActionContext) -> Self {
        Self {
            agent: context.agent.map_or(0, agent_handle),
            target: context.target.map_or(0, agent_handle),
            source: context.source.map_or(0, |source| source.0),
            position: context.position.unwrap_or_default().into(),
            has_position: context.position.is_some(),
        }
    }
}

pub(crate) unsafe fn situation(name: *const c_char, facts: *const PiqueFact, count: usize) -> CallResult<Situation> {
    let (name, facts) = unsafe { (text(name, "name")?, slice(facts, count, "facts")?) };
    facts.iter().try_fold(Situation::new(name), |situation, fact| {
        unsafe { fact.read() }.map(|(name, value)| situation.fact(name, value))
    })
}

fn owner(agent: PiqueAgent, interest: PiqueInterest) -> CallResult<FactOwner> {
    match (agent, interest) {
        (0, 0) => Ok(FactOwner::World),
        (_, 0) => Ok(FactOwner::Agent(agent_id(agent))),
        (0, _) => Ok(FactOwner::Interest(InterestId(interest))),
        _ => Err(Failure(PIQUE_BAD_VALUE, "a fact is an agent's or an instance's, and not both".to_owned())),
    }
}

/// Adds an instance of an interest. Its label may be null. Its cause, who does not perceive it, may be 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pique_interest_spawn(
    world: PiqueWorld,
    name: *const c_char,
    label: *const c_char,
    position: PiquePoint,
    facing: f32,
    cause: PiqueAgent,
    interest: *mut PiqueInterest,
) -> PiqueStatus {
    with_world(world, |world| {
        let (name, label, interest) =
            unsafe { (text(name, "name")?, optional_text(label, "label")?, output(interest, "interest")?) };
        let mut spec = InterestSpec::new(name, position).facing(facing);
        if let Some(label) = label {
            spec = spec.label(label);
        }
        if let Some(cause) = optional_agent(cause) {
            spec = spec.cause(cause);
        }
        interest.write(world.spawn_interest(spec)?.0);
        Ok(())
    })
}

/// Removes an instance, and cancels its activation.
#[unsafe(no_mangle)]
pub extern "C" fn pique_interest_remove(world: PiqueWorld, interest: PiqueInterest) -> PiqueStatus {
    send(world, || Ok(Command::RemoveInterest(InterestId(interest))))
}

/// Moves an instance.
#[unsafe(no_mangle)]
pub extern "C" fn pique_interest_move(world: PiqueWorld, interest: PiqueInterest, to: PiquePoint) -> PiqueStatus {
    send(world, || Ok(Command::MoveInterest(InterestId(interest), to.into())))
}

/// Gives the newest instance with a label, or 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pique_interest_find(
    world: PiqueWorld,
    label: *const c_char,
    interest: *mut PiqueInterest,
) -> PiqueStatus {
    with_view(world, |world| {
        let (label, interest) = unsafe { (text(label, "label")?, output(interest, "interest")?) };
        interest.write(world.interest_labelled(label).map_or(0, |found| found.id().0));
        Ok(())
    })
}

/// Sets a fact: an agent's, an instance's, or if both are 0, the world's.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pique_world_set_fact(
    world: PiqueWorld,
    agent: PiqueAgent,
    interest: PiqueInterest,
    fact: *const PiqueFact,
) -> PiqueStatus {
    send(world, || {
        let (name, value) = unsafe { reference(fact, "fact")?.read() }?;
        Ok(Command::SetFact(owner(agent, interest)?, name.into(), value))
    })
}

/// Reads a fact: an agent's, an instance's, or if both are 0, the world's. Its text is lent.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pique_world_get_fact(
    world: PiqueWorld,
    agent: PiqueAgent,
    interest: PiqueInterest,
    name: *const c_char,
    fact: *mut PiqueFact,
) -> PiqueStatus {
    with_view(world, |world| {
        let (wanted, fact) = unsafe { (text(name, "name")?, output(fact, "fact")?) };
        let value = match owner(agent, interest)? {
            FactOwner::Agent(_) => agent_in(world, agent)?.fact(wanted),
            FactOwner::Interest(id) => world.interest(id).ok_or(Error::StaleInterest)?.fact(wanted),
            _ => world.fact(wanted),
        };
        let (kind, number, text) = match value {
            Some(Value::Number(number)) => (PIQUE_NUMBER, number, c"".as_ptr()),
            Some(Value::Bool(holds)) => (PIQUE_BOOL, holds.into(), c"".as_ptr()),
            Some(Value::Text(text)) => (PIQUE_TEXT, 0.0, lend_text(Buffer::Fact, &text)),
            Some(_) => {
                let message =
                    format!("`{wanted}` refers to an agent, an instance or a point, which a `PiqueFact` cannot hold");
                return Err(Failure(crate::status::PIQUE_REFUSED, message));
            }
            None => return Err(Failure(PIQUE_UNKNOWN_NAME, format!("unknown fact `{wanted}`"))),
        };
        fact.write(PiqueFact { name, text, number, kind });
        Ok(())
    })
}

/// Runs one of the pack's named actions.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pique_world_run_named(
    world: PiqueWorld,
    name: *const c_char,
    context: *const PiqueContext,
) -> PiqueStatus {
    send(world, || {
        let (name, context) = unsafe { (text(name, "name")?, reference(context, "context")?) };
        Ok(Command::RunNamed(name.into(), context.into()))
    })
}

/// Compiles and runs a list of actions, such as `[KnockOut, OpenDoor("cellar")]`. So a game can do whatever a pack can.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pique_world_run(
    world: PiqueWorld,
    actions: *const c_char,
    context: *const PiqueContext,
) -> PiqueStatus {
    let read =
        || unsafe { CallResult::Ok((text(actions, "actions")?, ActionContext::from(reference(context, "context")?))) };
    if world == CALLING_WORLD {
        // A callback has no pack at hand, so the world compiles the text when it carries the command out.
        let as_written = |ron: &str| Listing { ron: ron.into(), owner: "".into(), source: None };
        return send(world, || read().map(|(actions, context)| Command::Run(as_written(actions).into(), context)));
    }
    with_world(world, |world| {
        let (actions, context) = read()?;
        Ok(world.run(&world.compile_actions(actions)?, context)?)
    })
}

/// Raises a situation for the context's agent, with facts that last for this call alone. If the agent has no
/// rules for that name, nothing happens.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pique_world_raise(
    world: PiqueWorld,
    name: *const c_char,
    context: *const PiqueContext,
    facts: *const PiqueFact,
    count: usize,
) -> PiqueStatus {
    send(world, || {
        let (situation, context) = unsafe { (situation(name, facts, count)?, reference(context, "context")?) };
        Ok(Command::Raise(situation, context.into()))
    })
}
