//! Carries out the game's commands. Every check comes before any change, so a refused command changes nothing.

use glam::{Vec3, Vec3Swizzles};
use pique_core::action::{DoorChange, OverriddenFact, Steps};
use pique_core::source::Span;
use pique_core::{AgentId, DefinitionId, FactId, Facts, Kind, MAX_METRES, MAX_SECONDS, TagId, Value, Vocabulary};

use super::changes;
use super::contexts::instance_context;
use super::hooks::queue_hook;
use crate::api::{
    ActionContext, AgentSpec, Body, Command, DependentId, DependentSpec, Error, FactOwner, InterestId, InterestSpec,
    MAX_INSTANCES, ObserverId, Region, RemoveReason, Situation, Subject, Viewpoint, Visibility, facing, find, point,
    within,
};
use crate::sim::lifecycle::{NewAgent, NewInstance};
use crate::sim::ordered::Sim;
use crate::sim::query::SimView;
use crate::sim::state::{Agents, Context, Credit, InstanceHandle, Owner, Route, State, direction, subject_exists};
use crate::sim::{claim, complete, dialogue, lifecycle, motion, perceive};

/// Carries out what the game's own code, or another thread, has asked for. A refusal becomes a warning.
pub(super) fn apply_queued_commands(sim: &mut Sim<'_>) {
    for command in sim.pending.take_commands() {
        if let Err(error) = apply_command(sim, command) {
            sim.warn(Span::NOWHERE, format!("a command was refused: {error}"));
        }
    }
}

pub(crate) fn apply_command(sim: &mut Sim<'_>, command: Command) -> Result<(), Error> {
    let (content, state) = (sim.content, &*sim.state);
    match command {
        Command::Run(actions, context) => queue_for_game(sim, &content.steps_of(&actions)?, context)?,
        Command::RunNamed(name, context) => {
            let index: u32 = find("named action", &content.names.actions, &name)?;
            queue_for_game(sim, &content.actions[index as usize], context)?;
        }
        Command::SpawnAgent(spec) => _ = add_agent(sim, spec)?,
        Command::SpawnInterest(spec) => _ = add_interest(sim, spec)?,
        Command::Despawn(id) => lifecycle::despawn(sim, known_agent(state, id)?),
        Command::RemoveInterest(id) => {
            lifecycle::remove_instance(sim, known_interest(state, id)?, RemoveReason::Removed)
        }
        // A tag or a fact that the game sets is no activation's own doing, even if a hook's `Call` asked for it.
        Command::SetFact(owner, name, value) => {
            sim.with_credit(Credit::NOBODY, |sim| set_fact(sim, owner, &name, &value))?
        }
        Command::SetTag(id, tag, present) => {
            let (tag, id) = (find("tag", &content.names.tags, &tag)?, known_agent(state, id)?);
            sim.with_credit(Credit::NOBODY, |sim| changes::set_tag(sim, id, tag, present));
        }
        Command::SetPose(id, position, degrees) => {
            set_pose(sim, known_agent(state, id)?, point(position)?, facing(degrees)?)
        }
        Command::Answer(ticket, outcome) => motion::answer_ticket(sim, ticket, outcome),
        Command::MoveInterest(id, to) => motion::move_instance(sim, known_interest(state, id)?, point(to)?),
        Command::SetStance(id, stance) => changes::set_stance(sim, known_agent(state, id)?, stance),
        Command::MoveTo(id, post) => changes::move_post(sim, known_agent(state, id)?, point(post)?, false),
        Command::SetPatrol(id, points) => changes::set_route(sim, known_agent(state, id)?, checked_patrol(points)?),
        Command::Perform(id, animation, at, degrees) => {
            motion::animate(sim, known_agent(state, id)?, animation, None, Some((point(at)?, facing(degrees)?)));
        }
        Command::UseInterest(id, interest, role) => use_interest(sim, id, interest, role.as_deref())?,
        Command::Leave(id) => complete::quit_role(sim, known_agent(state, id)?, None),
        Command::Choose(id, choice) => {
            let refusal = || Error::BadValue(format!("that agent has not been offered a choice {choice}"));
            dialogue::take_choice(sim, known_agent(state, id)?, choice).ok_or_else(refusal)?;
        }
        Command::Notify(id, interest) => {
            perceive::notify_of(sim, known_agent(state, id)?, known_interest(state, interest)?)
        }
        Command::SetDoor(name, open, by) => set_door(sim, &name, open, by)?,
        Command::Raise(situation, context) => raise_for_game(sim, &situation, context)?,
        Command::SetRegion(name, from, to) => {
            sim.state.environment.set_region(name, Region::between(point(from)?, point(to)?))
        }
        Command::SetDetail(id, detail) => {
            known_agent(state, id)?;
            sim.state.agents.set_fixed_detail(id, detail);
            perceive::update_detail(sim, id);
        }
        Command::AddDependent(spec) => _ = add_dependent(sim, spec)?,
        Command::RemoveDependent(id) => {
            check_subject(state, Subject::Dependent(id))?;
            sim.state.dependents.remove(id);
        }
        Command::AddObserver(viewpoint) => _ = add_observer(sim, viewpoint)?,
        Command::RemoveObserver(id) => sim.state.observers.remove(id).then_some(()).ok_or(Error::StaleObserver)?,
        Command::SetVisibility(side, subject, visibility) => set_visibility(sim, side, subject, visibility)?,
    }
    Ok(())
}

pub(crate) fn known_agent(state: &State, id: AgentId) -> Result<AgentId, Error> {
    check_subject(state, Subject::Agent(id)).map(|()| id)
}

pub(crate) fn known_interest(state: &State, id: InterestId) -> Result<InstanceHandle, Error> {
    state.instances.handle_of(id).ok_or(Error::StaleInterest)
}

fn check_subject(state: &State, subject: Subject) -> Result<(), Error> {
    match subject {
        _ if state.contains(subject) => Ok(()),
        Subject::Agent(_) => Err(Error::StaleAgent),
        Subject::Interest(_) => Err(Error::StaleInterest),
        Subject::Dependent(_) => Err(Error::StaleDependent),
    }
}

fn checked_fact(facts: &Facts, name: &str, value: &Value) -> Result<FactId, Error> {
    let id: FactId = find("fact", facts.names(), name)?;
    check_kind(name, facts.all()[id.index()].start.kind(), value).map(|()| id)
}

fn check_kind(name: &str, kind: Kind, value: &Value) -> Result<(), Error> {
    if kind != value.kind() || matches!(value, Value::Number(number) if !number.is_finite()) {
        return Err(Error::BadValue(format!("the fact `{name}` is {kind}, and cannot be {value}")));
    }
    Ok(())
}

fn checked_patrol(points: Vec<[f32; 3]>) -> Result<Route, Error> {
    let points: Box<[_]> = points.into_iter().map(point).collect::<Result<_, _>>()?;
    Ok(if points.is_empty() { Route::None } else { Route::Patrol(points) })
}

fn check_context(state: &State, given: ActionContext) -> Result<(), Error> {
    for id in given.agent.into_iter().chain(given.target) {
        known_agent(state, id)?;
    }
    given.source.map(|id| known_interest(state, id)).transpose()?;
    given.position.map(point).transpose().map(drop)
}

/// Turns the context that the game gives into the simulation's own.
fn resolve_context(sim: &mut Sim<'_>, given: ActionContext) -> Result<Context, Error> {
    check_context(sim.state, given)?;
    let base = match given.source {
        Some(source) => instance_context(sim, known_interest(sim.state, source)?),
        None => Context::at(given.agent.map(|id| sim.view().position(id)).unwrap_or_default()),
    };
    let (agent, position) = (given.agent, given.position.map_or(base.position, Vec3::from));
    Ok(Context { agent, cause: agent.or(base.cause), target: given.target.or(base.target), position, ..base })
}

fn queue_for_game(sim: &mut Sim<'_>, steps: &Steps, given: ActionContext) -> Result<(), Error> {
    resolve_context(sim, given).map(|context| queue_hook(sim, steps, context))
}

/// Checks that each fact that is passed with a situation exists, and has the right type.
pub(crate) fn check_facts(situation: &Situation, names: &Vocabulary) -> Result<(), Error> {
    situation.facts.iter().try_for_each(|(name, value)| {
        let unknown = || Error::unknown("fact", name, names.passable_facts());
        check_kind(name, names.passed_fact(name).ok_or_else(unknown)?.1, value)
    })
}

pub(crate) fn passed_facts(situation: &Situation, names: &Vocabulary) -> impl Iterator<Item = (OverriddenFact, Value)> {
    situation.facts.iter().filter_map(|(name, value)| Some((names.passed_fact(name)?.0, value.clone())))
}

/// Checks a situation that the game raises, and says whether any rule might answer it. It allocates nothing.
pub(crate) fn check_situation(view: SimView<'_>, situation: &Situation, given: ActionContext) -> Result<bool, Error> {
    check_facts(situation, &view.content.names)?;
    check_context(view.state, given)?;
    let id = given.agent.ok_or_else(|| Error::BadValue("a situation needs an agent to be raised for".to_owned()))?;
    Ok(dialogue::may_answer(view, id, situation.trigger))
}

pub(crate) fn raise_for_game(sim: &mut Sim<'_>, situation: &Situation, given: ActionContext) -> Result<(), Error> {
    if check_situation(sim.view(), situation, given)? {
        let (context, mut facts) = (resolve_context(sim, given)?, passed_facts(situation, &sim.content.names));
        dialogue::raise_situation(sim, situation.trigger, &context, &mut facts, Span::NOWHERE);
    }
    Ok(())
}

pub(crate) fn add_agent(sim: &mut Sim<'_>, spec: AgentSpec) -> Result<AgentId, Error> {
    let names = &sim.content.names;
    let facts = spec.facts.iter().map(|(name, value)| checked_fact(&names.agent_facts, name, value));
    let facts: Vec<FactId> = facts.collect::<Result<_, _>>()?;
    let new = NewAgent {
        archetype: find("archetype", &names.archetypes, &spec.archetype)?,
        position: point(spec.position)?,
        facing: facing(spec.facing)?,
        tags: spec.tags.iter().map(|tag| find::<TagId>("tag", &names.tags, tag)).collect::<Result<_, _>>()?,
        route: match (checked_patrol(spec.patrol)?, within("`wander`", spec.wander, 0.0..=MAX_METRES)?) {
            (Route::None, metres) if metres > 0.0 => Route::Wander(metres),
            (route, _) => route,
        },
        is_hosted: spec.body.unwrap_or(sim.setup.settings.bodies) == Body::Host,
        name: spec.name,
        facts: facts
            .into_iter()
            .zip(&spec.facts)
            .map(|(id, (_, value))| (id, changes::store_value(sim, value)))
            .collect(),
    };
    Ok(lifecycle::spawn_agent(sim, new))
}

pub(crate) fn add_interest(sim: &mut Sim<'_>, spec: InterestSpec) -> Result<InterestId, Error> {
    let names = &sim.content.names;
    let definition: DefinitionId = find("interest", &names.interests, &spec.interest)?;
    let mut overrides = spec.overrides;
    overrides.facing.map(facing).transpose()?;
    overrides.range.map(|range| within("a range", range, 0.0..=MAX_METRES)).transpose()?;
    overrides.lifespan.map(|lifespan| within("a lifespan", lifespan, 0.0..=MAX_SECONDS)).transpose()?;
    for (name, value) in spec.facts {
        overrides.set_fact(checked_fact(&names.interest_facts[definition.index()], &name, &value)?, value);
    }
    let carrier = spec.rides_on.map(|id| known_agent(sim.state, id)).transpose()?;
    let position = carrier.map_or(point(spec.position)?, |id| sim.view().position(id));
    let cause = spec.cause.map(|id| known_agent(sim.state, id)).transpose()?;
    let plain = NewInstance::plain(definition, position, spec.label, &overrides);
    let handle = lifecycle::spawn_instance(sim, NewInstance { cause, owner: carrier.map(Owner::Agent), ..plain });
    let id = handle.and_then(|handle| Some(sim.state.instances.get(handle)?.id));
    id.ok_or_else(|| Error::BadValue(format!("there are {MAX_INSTANCES} interests already")))
}

pub(crate) fn add_dependent(sim: &mut Sim<'_>, DependentSpec(dependent): DependentSpec) -> Result<DependentId, Error> {
    within("an orbit", dependent.orbit.radius, 0.0..=MAX_METRES)?;
    within("a period", dependent.orbit.period, 0.0..=MAX_SECONDS)?;
    within("a height", dependent.orbit.height, 0.0..=MAX_METRES)?;
    facing(dependent.orbit.phase)?;
    check_subject(sim.state, dependent.owner)?;
    sim.state.dependents.insert(dependent)
}

fn use_interest(sim: &mut Sim<'_>, id: AgentId, interest: InterestId, role: Option<&str>) -> Result<(), Error> {
    let (id, handle) = (known_agent(sim.state, id)?, known_interest(sim.state, interest)?);
    let roles = &sim.state.instances.live(handle).ok_or(Error::StaleInterest)?.played_definition(sim.content).roles;
    if let Some(role) = role.filter(|&name| !roles.iter().any(|role| role.name == name)) {
        return Err(Error::unknown("role", role, roles.iter().map(|role| role.name.as_str())));
    }
    claim::use_instance(sim, id, handle, role).map_err(Error::Refused)
}

fn set_door(sim: &mut Sim<'_>, name: &str, open: bool, by: Option<AgentId>) -> Result<(), Error> {
    let level = sim.setup.level();
    let known = || level.iter().flat_map(|level| level.doors()).map(|door| door.name.as_str());
    let door = level.and_then(|level| level.door_named(name)).ok_or_else(|| Error::unknown("door", name, known()))?;
    let by = by.map(|id| known_agent(sim.state, id)).transpose()?;
    if open {
        motion::change_door(sim, door, DoorChange::Open, by);
    } else {
        sim.with_credit(Credit::NOBODY, |sim| motion::change_door(sim, door, DoorChange::Close, by));
    }
    Ok(())
}

fn set_fact(sim: &mut Sim<'_>, owner: FactOwner, name: &str, value: &Value) -> Result<(), Error> {
    let names = &sim.content.names;
    match owner {
        FactOwner::Agent(id) => {
            let (id, fact) = (known_agent(sim.state, id)?, checked_fact(&names.agent_facts, name, value)?);
            let code = changes::store_value(sim, value);
            changes::set_agent_fact(sim, id, fact, code);
        }
        FactOwner::Interest(id) => {
            let handle = known_interest(sim.state, id)?;
            let definition = sim.state.instances.get(handle).ok_or(Error::StaleInterest)?.definition;
            let fact = checked_fact(&names.interest_facts[definition.index()], name, value)?;
            let code = changes::store_value(sim, value);
            changes::set_instance_fact(sim, handle, fact, code);
        }
        FactOwner::World => {
            let (fact, code) = (checked_fact(&names.world_facts, name, value)?, changes::store_value(sim, value));
            changes::set_world_fact(sim, fact, code);
        }
    }
    Ok(())
}

/// A body that the game owns gets its speed, which makes it easier to see, from how far it has moved.
/// Writes a pose that has been checked.
pub(crate) fn set_pose(sim: &mut Sim<'_>, id: AgentId, position: Vec3, degrees: f32) {
    let velocity = (position - sim.view().position(id)).xz() * sim.setup.rate.per_second() as f32;
    // This does nothing to a built-in body.
    sim.state.bodies.set_velocity(id.slot(), velocity);
    motion::place_body(sim, id, position);
    sim.state.bodies.face(id.slot(), direction(degrees));
}

fn check_viewpoint(agents: &Agents, names: &Vocabulary, viewpoint: &Viewpoint) -> Result<(), Error> {
    match viewpoint {
        Viewpoint::Faction(name) => find::<u32>("faction", &names.factions, name).map(drop),
        Viewpoint::Agent(id) => agents.get(*id).map(drop).ok_or(Error::StaleAgent),
        Viewpoint::Spectator => Ok(()),
    }
}

pub(crate) fn add_observer(sim: &mut Sim<'_>, viewpoint: Viewpoint) -> Result<ObserverId, Error> {
    check_viewpoint(&sim.state.agents, &sim.content.names, &viewpoint)?;
    Ok(sim.state.observers.add(viewpoint, None, (sim.state.tick, sim.out.events.len() as u32)))
}

fn set_visibility(sim: &mut Sim<'_>, side: Viewpoint, subject: Subject, visibility: Visibility) -> Result<(), Error> {
    let (state, names) = (&mut *sim.state, &sim.content.names);
    check_viewpoint(&state.agents, names, &side)?;
    check_subject(state, subject)?;
    if side == Viewpoint::Spectator {
        return Err(Error::BadValue("a spectator is told everything, so nothing is hidden or revealed".to_owned()));
    }
    let exists = |subject| subject_exists(subject, &state.agents, &state.instances, &state.dependents);
    let side_exists = |side: &Viewpoint| check_viewpoint(&state.agents, names, side).is_ok();
    state.observers.set_visibility(side, subject, visibility, exists, side_exists);
    Ok(())
}
