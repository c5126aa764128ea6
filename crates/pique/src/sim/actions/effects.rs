//! What each plain action does. An action that does not apply gives `None` and does nothing, which is no error.

use pique_core::action::{SelfStep, Spawn, SpawnAt, WorldStep};
use pique_core::expression::{Expression, Variable, Who};
use pique_core::source::Span;
use pique_core::{AgentId, FactId, Kind, MAX_METRES, MAX_SECONDS, Name};
use pique_level::DoorId;

use super::interpreter::{evaluate, evaluate_amount};
use super::{changes, relations};
use crate::api::{EventKind, FixtureKind, RemoveReason};

use crate::sim::lifecycle::NewInstance;
use crate::sim::ordered::Sim;
use crate::sim::query::{AnyLight, Bindings};
use crate::sim::state::{Context, InstanceHandle, Owner, Pair, Parent, Route, SoundSource, State};
use crate::sim::{act, claim, complete, dialogue, lifecycle, motion, perceive};

const MAX_ACUITY: f64 = 1000.0;

/// Runs an action on `self`, who is the agent `id` and has not despawned.
pub(super) fn run_on_agent(sim: &mut Sim<'_>, step: &SelfStep, id: AgentId, context: &Context) -> Option<()> {
    match step {
        SelfStep::SetTag(tag, present) => changes::set_tag(sim, id, *tag, *present),
        SelfStep::SetAlert(level) => changes::set_alert(sim, id, *level),
        SelfStep::RaiseAlert(level) => changes::raise_alert(sim, id, *level),
        SelfStep::Say(line) => dialogue::say(sim, id, line),
        SelfStep::SayTemplate(line) => dialogue::say_template(sim, id, &line.0, &line.1, context),
        SelfStep::TreatAsEnemy(seconds) => {
            let seconds = evaluate_amount(sim, seconds, MAX_SECONDS, context)?;
            relations::treat_as_enemy(sim, id, context.target?, sim.after(seconds).max(sim.state.tick + 1));
            perceive::recognise_if_in_view(sim, id, context.target?);
        }
        SelfStep::Forgive => relations::forgive(sim, id, context.target?),
        SelfStep::Radio(tag) => {
            sim.state.agents.awake(id)?;
            sim.state.sense_queue.add_sound(SoundSource::Radio(id, Some(*tag)));
        }
        SelfStep::PickUp => motion::pick_up(sim, id, context.source?)?,
        SelfStep::PutDown => motion::put_down(sim, id, context.source),
        SelfStep::SetRoutine(routine) if routine.stops.is_empty() => changes::set_route(sim, id, Route::None),
        SelfStep::SetRoutine(routine) => changes::set_route(sim, id, Route::Routine(routine.clone())),
        SelfStep::Animate(animation) => motion::animate(sim, id, animation.clone(), context.target, None),
        SelfStep::Duet(own, other) => motion::animate_pair(sim, [(id, own), (context.target?, other)]),
        SelfStep::Raise(raise) => {
            dialogue::raise_situation(sim, raise.key, context, &mut raise.facts.iter().cloned(), raise.span);
        }
        SelfStep::Ping(name) => {
            sim.state.agents.awake(id)?;
            sim.emit(Some(id), None, EventKind::Pinged { name: name.clone(), at: context.position.into() });
        }
        SelfStep::KnockOut => lifecycle::knock_out(sim, id),
        SelfStep::WakeUp => lifecycle::wake_up(sim, id),
        SelfStep::Despawn => lifecycle::despawn(sim, id),
        SelfStep::Teleport(to) => motion::teleport(sim, id, (*to).into()),
        SelfStep::MoveTo { to, run } => changes::move_post(sim, id, (*to).into(), *run),
        // A refusal is reported as an event.
        SelfStep::Use(label, role) => {
            _ = claim::use_instance(
                sim,
                id,
                sim.view().find_instance(label, Bindings::of_action(context))?,
                role.as_deref(),
            )
        }
        SelfStep::Choose(choice) => dialogue::take_choice(sim, id, *choice)?,
        SelfStep::Leave => {
            let own_assignment = context.assignment.filter(|&(holder, _)| holder == id);
            complete::quit_role(sim, id, own_assignment.map(|(_, serial)| serial));
        }
        SelfStep::Notify(label) => {
            perceive::notify_of(sim, id, sim.view().find_instance(label, Bindings::of_action(context))?)
        }
        SelfStep::Tell(metres) => {
            let range = evaluate_amount(sim, metres, MAX_METRES, context)? as f32;
            sim.state.agents.awake(id)?;
            sim.state.sense_queue.add_sound(SoundSource::Tell(id, range));
        }
        SelfStep::SetStance(stance) => changes::set_stance(sim, id, *stance),
        SelfStep::SetAcuity(factor) => {
            let acuity = evaluate_amount(sim, factor, MAX_ACUITY, context)? as f32;
            sim.state.agents.set_acuity(id, acuity);
        }
        SelfStep::Send(event) => act::send_to_trees(sim, id, event),
    }
    Some(())
}

/// Runs an action that needs no `self`.
pub(super) fn run_on_world(sim: &mut Sim<'_>, step: &WorldStep, context: &Context) -> Option<()> {
    match step {
        WorldStep::Spawn(spawn) => run_spawn(sim, spawn, context)?,
        WorldStep::RemoveInterest(label) => {
            lifecycle::remove_instance(
                sim,
                sim.view().find_instance(label, Bindings::of_action(context))?,
                RemoveReason::Removed,
            );
        }
        WorldStep::Door(name, change, span) => {
            let own = || own_door(sim.state, context).filter(|&door| sim.state.door(door).is_some());
            match name.as_ref().map_or_else(own, |name| sim.view().door_named(name)) {
                Some(door) => motion::change_door(sim, door, *change, context.agent),
                None => warn_of_missing(sim, FixtureKind::Door, name.as_ref(), *span),
            }
        }
        WorldStep::Light(name, is_on, span) => {
            let view = sim.view();
            match name.as_ref().map_or_else(|| view.nearest_light(context.position), |name| view.light_named(name)) {
                Some(AnyLight::OfLevel(light)) => motion::set_light(sim, light, *is_on, context.agent),
                Some(AnyLight::OfGame(name)) => motion::request_light(sim, name, *is_on, context.agent),
                None => warn_of_missing(sim, FixtureKind::Light, name.as_ref(), *span),
            }
        }
        WorldStep::Signal(name) => signal(sim, name, context),
        WorldStep::Cue(cue) => {
            let of_source = || sim.state.instances.get(context.source?)?.activation;
            let of_self = || Some(sim.state.agents.get(context.agent?)?.main_role()?.activation);
            let activation = context.credit.activation.or_else(of_source).or_else(of_self)?;
            changes::give_cue(sim, activation, cue);
        }
    }
    Some(())
}

/// Reports an action on a door or a light that is not there. With no name, it is on `$owner` or `$nearest`.
fn warn_of_missing(sim: &mut Sim<'_>, kind: FixtureKind, name: Option<&Name>, span: Span) {
    let cause = match (name, kind) {
        (Some(name), _) => sim.view().unknown_fixture(kind, name).to_string(),
        (None, FixtureKind::Door) => "it runs for no door, so `$owner` is none".to_owned(),
        (None, _) => "neither the level nor the game has any light".to_owned(),
    };
    sim.warn(span, format!("this action did nothing: {cause}"));
}

pub(crate) fn signal(sim: &mut Sim<'_>, name: &Name, context: &Context) {
    let agent = context.agent.filter(|&id| sim.state.agents.exists(id));
    sim.emit(agent, context.source, EventKind::Signal { name: name.clone(), at: context.position.into() });
    if let Some(id) = agent {
        dialogue::queue_situation(sim, id, pique_voice::rules::Trigger::Signal(name), *context);
    }
}

/// The door that an action's source is attached to, or else the one whose hook the action is.
fn own_door(state: &State, context: &Context) -> Option<DoorId> {
    match (context.parent, context.source.and_then(|source| state.instances.get(source)?.owner)) {
        (_, Some(Owner::Door(door))) | (Parent::Door(door, _), _) => Some(door),
        _ => None,
    }
}

fn run_spawn(sim: &mut Sim<'_>, spawn: &Spawn, context: &Context) -> Option<()> {
    let at_agent = match spawn.at {
        SpawnAt::Here => context.agent.filter(|_| spawn.attach),
        SpawnAt::Agent => Some(context.agent?),
        SpawnAt::Target => Some(context.target?),
    };
    // If that agent has despawned meanwhile, the context's position is used, and there is nothing to attach to.
    let at_agent = at_agent.filter(|&id| sim.state.agents.exists(id));
    let owner = match context.parent {
        _ if spawn.attach => Some(Owner::Agent(at_agent?)),
        Parent::Door(door, _) => Some(Owner::Door(door)),
        _ => None,
    };
    let echo = match (context.parent, context.source) {
        (Parent::Activation(_), Some(parent)) => {
            lifecycle::next_echo(sim, parent, spawn.definition, spawn.span).ok()?
        }
        _ => None,
    };
    let new = NewInstance {
        definition: spawn.definition,
        position: at_agent.map_or(context.position, |id| sim.view().position(id)),
        label: spawn.label.clone(),
        overrides: &spawn.overrides,
        cause: if spawn.at == SpawnAt::Agent { context.agent } else { context.cause },
        owner,
        parent: context.source,
        family: context.family.filter(|_| spawn.inherit_history),
    };
    let next_id = sim.state.instances.next_id();
    let child = lifecycle::spawn_instance(sim, new)?;
    let was_merged = sim.state.instances.next_id() == next_id;
    if let Some(echo) = echo.filter(|_| !was_merged) {
        sim.state.instances.set_echo(child, echo);
    }
    if spawn.bound && !was_merged {
        lifecycle::bind_to_parent(sim, child, context.parent);
    }
    Some(())
}

/// The fact that a `Set` writes.
enum FactPlace {
    Agent(AgentId, FactId),
    World(FactId),
    Instance(InstanceHandle, FactId),
    Opinion(Pair, FactId),
}

/// The `Set` action.
pub(super) fn set_variable(
    sim: &mut Sim<'_>,
    variable: &Variable,
    kind: Kind,
    value: &Expression,
    context: &Context,
) -> Option<()> {
    let (code, kept, place) = evaluate(sim, context, |evaluator, warnings| {
        let code = evaluator.value(value, warnings)?;
        let kept = matches!(kind, Kind::Text | Kind::Point).then(|| evaluator.decode(value, kind, code));
        let place = match variable {
            Variable::Agent(who, fact) => FactPlace::Agent(evaluator.id_of(who)?, *fact),
            Variable::World(fact) => FactPlace::World(*fact),
            Variable::Instance(which, name, kind) => {
                let (handle, instance) = evaluator.instance(which)?;
                FactPlace::Instance(handle, evaluator.fact_id(instance, name, *kind)?)
            }
            Variable::Opinion(fact) => {
                FactPlace::Opinion((evaluator.id_of(&Who::Own)?, evaluator.id_of(&Who::Target)?), *fact)
            }
        };
        Some((code, kept, place))
    })?;
    if let Some(kept) = &kept {
        changes::store_value(sim, kept);
    }
    match place {
        FactPlace::Agent(id, fact) => changes::set_agent_fact(sim, id, fact, code),
        FactPlace::World(fact) => changes::set_world_fact(sim, fact, code),
        FactPlace::Instance(handle, fact) => changes::set_instance_fact(sim, handle, fact, code),
        FactPlace::Opinion(pair, fact) => relations::set_opinion(sim, pair, fact, code),
    }
    Some(())
}
