//! Carries out the game's commands. Every check comes before any change, so a refused command changes nothing.

use glam::{Vec3, Vec3Swizzles};
use pique_core::action::{DoorChange, OverriddenFact, Steps};
use pique_core::source::Span;
use pique_core::{
    AgentId, ArchetypeId, DefinitionId, FactId, Facts, Kind, MAX_METRES, MAX_SECONDS, TagId, Value, Vocabulary,
};
use pique_level::Driver;

use super::contexts::instance_context;
use super::hooks::queue_hook;
use super::{changes, fixture_commands};
use crate::api::{
    ActionContext, AgentSpec, Body, Command, DependentId, DependentSpec, Error, FactOwner, InterestId, InterestSpec,
    MAX_INSTANCES, ObserverId, Region, RemoveReason, Situation, Subject, Viewpoint, Visibility, facing, find, point,
    within,
};
use crate::sim::lifecycle::{NewAgent, NewInstance};
use crate::sim::ordered::Sim;
use crate::sim::query::SimView;
use crate::sim::state::{
    Agents, CommandOrigin, Context, InstanceHandle, Owner, Route, State, direction, subject_exists,
};
use crate::sim::{claim, complete, dialogue, lifecycle, motion, perceive};

/// Carries out what the game's own code, or another thread, has asked for. A refusal becomes a warning.
pub(super) fn apply_queued_commands(sim: &mut Sim<'_>) {
    for (command, CommandOrigin { credit, source }) in sim.pending.take_commands() {
        if let Err(error) = sim.with_credit(credit, |sim| apply_command_from(sim, command, source)) {
            sim.warn(Span::NOWHERE, format!("a command was refused: {error}"));
        }
    }
}

pub(crate) fn apply_command(sim: &mut Sim<'_>, command: Command) -> Result<(), Error> {
    apply_command_from(sim, command, None)
}

/// `source` is that of the call which gave the command. As in a pack's own actions, it need not be live.
fn apply_command_from(sim: &mut Sim<'_>, command: Command, source: Option<InstanceHandle>) -> Result<(), Error> {
    let (content, state) = (sim.content, &*sim.state);
    match command {
        Command::Run(actions, context) => queue_for_game(sim, &content.steps_of(&actions)?, context, source)?,
        Command::RunNamed(name, context) => {
            let index: u32 = find("named action", &content.names.actions, &name)?;
            queue_for_game(sim, &content.actions[index as usize], context, source)?;
        }
        Command::SpawnAgent(spec) => _ = add_agent(sim, spec)?,
        Command::SpawnInterest(spec) => _ = add_interest(sim, spec)?,
        Command::Despawn(id) => lifecycle::despawn(sim, known_agent(state, id)?),
        Command::RemoveInterest(id) => {
            lifecycle::remove_instance(sim, known_interest(state, id)?, RemoveReason::Removed)
        }
        Command::SetFact(owner, name, value) => set_fact(sim, owner, &name, &value, source)?,
        Command::SetTag(id, tag, present) => {
            let (tag, id) = (find("tag", &content.names.tags, &tag)?, known_agent(state, id)?);
            changes::set_tag(sim, id, tag, present);
        }
        Command::SetPose(id, position, degrees) => {
            set_pose(sim, known_agent(state, id)?, point(position)?, facing(degrees)?)
        }
        Command::Answer(ticket, outcome) => motion::answer_ticket(sim, ticket, outcome),
        Command::MoveInterest(id, to) => motion::move_instance(sim, known_interest(state, id)?, point(to)?),
        Command::SetStance(id, stance) => changes::set_stance(sim, known_agent(state, id)?, stance),
        Command::MoveTo(id, post) => changes::move_post(sim, known_agent(state, id)?, point(post)?, false),
        Command::RunTo(id, post) => changes::move_post(sim, known_agent(state, id)?, point(post)?, true),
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
        Command::SetDoor(name, open, by) => {
            fixture_commands::set_door(sim, &name, &[if open { DoorChange::Open } else { DoorChange::Close }], by)?
        }
        Command::SetDoorState(name, state, by) => {
            fixture_commands::set_door(sim, &name, fixture_commands::changes_to(state), by)?
        }
        Command::SetLight(name, is_on, by) => fixture_commands::set_light(sim, &name, is_on, by)?,
        Command::AddDoor(spec) => fixture_commands::add_door(sim, spec)?,
        Command::AddLight(spec) => fixture_commands::add_light(sim, spec)?,
        Command::AddLink(spec) => fixture_commands::add_link(sim, spec)?,
        Command::RemoveFixture(kind, name) => fixture_commands::remove_fixture(sim, kind, &name)?,
        Command::EnterLink(id, name) => fixture_commands::enter_link(sim, id, name)?,
        Command::LeaveLink(id) => fixture_commands::leave_link(sim, known_agent(state, id)?),
        Command::SetBody(id, body) => {
            check_body_fits(sim, state.agents[known_agent(state, id)?].archetype, body)?;
            motion::hand_over(sim, id, body == Body::Host)
        }
        Command::SetRecordedVoices(is_on) => sim.state.dialogue.set_recorded_voices(is_on),
        Command::Raise(situation, context) => raise_from(sim, &situation, context, source)?,
        Command::SetRegion(name, from, to) => {
            let region = Region::between(point(from)?, point(to)?);
            super::fixture_commands::warn_if_region_is_misspelt(sim, &name);
            sim.state.environment.set_region(name, region)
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

/// [`known_interest`], which also knows the source of the call that gave a command.
fn known_source(state: &State, id: InterestId, source: Option<InstanceHandle>) -> Result<InstanceHandle, Error> {
    let source = source.filter(|&handle| state.instances.get(handle).is_some_and(|instance| instance.id == id));
    source.map_or_else(|| known_interest(state, id), Ok)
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
    let is_out_of_range = match *value {
        Value::Number(number) => !number.is_finite(),
        Value::Point(Some(point)) => !pique_core::is_valid_point(point),
        _ => false,
    };
    if kind != value.kind() || is_out_of_range {
        return Err(Error::BadValue(format!("the fact `{name}` is {kind}, and cannot be {value}")));
    }
    Ok(())
}

fn checked_patrol(points: Vec<[f32; 3]>) -> Result<Route, Error> {
    let points: Box<[_]> = points.into_iter().map(point).collect::<Result<_, _>>()?;
    Ok(if points.is_empty() { Route::None } else { Route::Patrol(points) })
}

fn check_context(state: &State, given: ActionContext, source: Option<InstanceHandle>) -> Result<(), Error> {
    for id in given.agent.into_iter().chain(given.target) {
        known_agent(state, id)?;
    }
    given.source.map(|id| known_source(state, id, source)).transpose()?;
    given.position.map(point).transpose().map(drop)
}

/// Turns the context that the game gives into the simulation's own.
fn resolve_context(sim: &mut Sim<'_>, given: ActionContext, source: Option<InstanceHandle>) -> Result<Context, Error> {
    check_context(sim.state, given, source)?;
    let base = match given.source {
        Some(id) => instance_context(sim, known_source(sim.state, id, source)?),
        None => Context::at(given.agent.map(|id| sim.view().position(id)).unwrap_or_default()),
    };
    let (agent, position) = (given.agent, given.position.map_or(base.position, Vec3::from));
    Ok(Context { agent, cause: agent.or(base.cause), target: given.target.or(base.target), position, ..base })
}

fn queue_for_game(
    sim: &mut Sim<'_>,
    steps: &Steps,
    given: ActionContext,
    source: Option<InstanceHandle>,
) -> Result<(), Error> {
    resolve_context(sim, given, source).map(|context| queue_hook(sim, steps, context))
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
    check_context(view.state, given, None)?;
    let id = given.agent.ok_or_else(|| Error::BadValue("a situation needs an agent to be raised for".to_owned()))?;
    Ok(dialogue::may_answer(view, id, situation.trigger))
}

pub(crate) fn raise_for_game(sim: &mut Sim<'_>, situation: &Situation, given: ActionContext) -> Result<(), Error> {
    raise_from(sim, situation, given, None)
}

fn raise_from(
    sim: &mut Sim<'_>,
    situation: &Situation,
    given: ActionContext,
    source: Option<InstanceHandle>,
) -> Result<(), Error> {
    check_context(sim.state, given, source)?;
    if check_situation(sim.view(), situation, ActionContext { source: None, ..given })? {
        let (context, mut facts) = (resolve_context(sim, given, source)?, passed_facts(situation, &sim.content.names));
        dialogue::raise_situation(sim, situation.trigger, &context, &mut facts, Span::NOWHERE);
    } else if let Some(id) = given.agent {
        dialogue::record_drops(sim.content, sim.state, id, situation.trigger);
    }
    Ok(())
}

/// Refuses a built-in body for which the level cannot be baked, since it would have no routes.
fn check_body_fits(sim: &Sim<'_>, archetype: ArchetypeId, body: Body) -> Result<(), Error> {
    match sim.setup.level().filter(|_| body != Body::Host) {
        Some(level) => level.check_radius(sim.content.archetypes[archetype.index()].radius).map_err(Error::Level),
        None => Ok(()),
    }
}

pub(crate) fn add_agent(sim: &mut Sim<'_>, spec: AgentSpec) -> Result<AgentId, Error> {
    let names = &sim.content.names;
    let facts = spec.facts.iter().map(|(name, value)| checked_fact(&names.agent_facts, name, value));
    let facts: Vec<FactId> = facts.collect::<Result<_, _>>()?;
    let archetype: ArchetypeId = find("archetype", &names.archetypes, &spec.archetype)?;
    let body = spec.body.unwrap_or(sim.setup.settings.bodies);
    check_body_fits(sim, archetype, body)?;
    let new = NewAgent {
        archetype,
        position: point(spec.position)?,
        facing: facing(spec.facing)?,
        tags: spec.tags.iter().map(|tag| find::<TagId>("tag", &names.tags, tag)).collect::<Result<_, _>>()?,
        route: match (checked_patrol(spec.patrol)?, within("`wander`", spec.wander, 0.0..=MAX_METRES)?) {
            (Route::None, metres) if metres > 0.0 => Route::Wander(metres),
            (route, _) => route,
        },
        is_hosted: body == Body::Host,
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
    for (name, value) in &spec.facts {
        overrides.set_fact(checked_fact(&names.interest_facts[definition.index()], name, value)?, value.clone());
    }
    let carrier = spec.rides_on.map(|id| known_agent(sim.state, id)).transpose()?;
    let position = carrier.map_or(point(spec.position)?, |id| sim.view().position(id));
    let cause = spec.cause.map(|id| known_agent(sim.state, id)).transpose()?;
    spec.facts.iter().for_each(|(_, value)| _ = changes::store_value(sim, value));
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

/// Checks the arguments of a use, and gives the instance.
pub(crate) fn known_use(
    view: SimView<'_>,
    id: AgentId,
    interest: InterestId,
    role: Option<&str>,
) -> Result<InstanceHandle, Error> {
    let handle = known_agent(view.state, id).and(known_interest(view.state, interest))?;
    let roles = &view.definition(view.state.instances.live(handle).ok_or(Error::StaleInterest)?).roles;
    match role.filter(|&name| !roles.iter().any(|role| role.name == name)) {
        Some(role) => Err(Error::unknown("role", role, roles.iter().map(|role| role.name.as_str()))),
        None => Ok(handle),
    }
}

fn use_interest(sim: &mut Sim<'_>, id: AgentId, interest: InterestId, role: Option<&str>) -> Result<(), Error> {
    claim::use_instance(sim, id, known_use(sim.view(), id, interest, role)?, role).map_err(Error::Refused)
}

fn set_fact(
    sim: &mut Sim<'_>,
    owner: FactOwner,
    name: &str,
    value: &Value,
    source: Option<InstanceHandle>,
) -> Result<(), Error> {
    let names = &sim.content.names;
    match owner {
        FactOwner::Agent(id) => {
            let (id, fact) = (known_agent(sim.state, id)?, checked_fact(&names.agent_facts, name, value)?);
            let code = changes::store_value(sim, value);
            changes::set_agent_fact(sim, id, fact, code);
        }
        FactOwner::Interest(id) => {
            let handle = known_source(sim.state, id, source)?;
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

/// Writes a pose that has been checked. A body that the game owns gets its speed, which makes it easier to see, from how
/// far it has moved.
pub(crate) fn set_pose(sim: &mut Sim<'_>, id: AgentId, position: Vec3, degrees: f32) {
    if sim.state.bodies.driver(id.slot()) == Some(Driver::Host) {
        sim.state.host_speeds.add_movement(id, (position - sim.view().position(id)).xz());
    }
    motion::place_body(sim, id, position);
    motion::turn_to(sim.state, id, direction(degrees));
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
