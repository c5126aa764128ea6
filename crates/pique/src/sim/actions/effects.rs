//! What each plain action does. An action that does not apply gives `None` and does nothing, which is no error.

use pique_core::action::{Call, Label, SelfStep, Spawn, SpawnAt, WorldStep};
use pique_core::expression::{Expression, Variable};
use pique_core::{AgentId, Kind, MAX_METRES, Name};
use pique_level::DoorId;

use super::changes;
use super::interpreter::{evaluate, evaluate_amount};
use crate::api::{ActionContext, EventKind, RemoveReason};
use crate::sim::host::View;
use crate::sim::lifecycle::NewInstance;
use crate::sim::ordered::Sim;
use crate::sim::state::{Context, InstanceHandle, Owner, Parent, SoundSource, State};
use crate::sim::{act, claim, complete, dialogue, lifecycle, motion, perceive};

const MOST_ACUITY: f64 = 1000.0;

/// Runs an action on `self`, who is the agent `id` and has not despawned.
pub(super) fn run_on_agent(sim: &mut Sim<'_>, step: &SelfStep, id: AgentId, context: &Context) -> Option<()> {
    match step {
        SelfStep::SetTag(tag, present) => changes::set_tag(sim, id, *tag, *present),
        SelfStep::SetAlert(level) => changes::set_alert(sim, id, *level),
        SelfStep::RaiseAlert(level) => changes::raise_alert(sim, id, *level),
        SelfStep::Say(line) => dialogue::say(sim, id, line),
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
            _ = claim::use_instance(sim, id, find(sim.state, label, context)?, role.as_deref())
        }
        SelfStep::Choose(choice) => dialogue::take_choice(sim, id, *choice)?,
        SelfStep::Leave => {
            let own_assignment = context.assignment.filter(|&(holder, _)| holder == id);
            complete::quit_role(sim, id, own_assignment.map(|(_, serial)| serial));
        }
        SelfStep::Notify(label) => perceive::notify_of(sim, id, find(sim.state, label, context)?),
        SelfStep::Tell(metres) => {
            let range = evaluate_amount(sim, metres, MAX_METRES, context)? as f32;
            sim.state.agents.awake(id)?;
            sim.state.sense_queue.add_sound(SoundSource::Tell(id, range));
        }
        SelfStep::SetStance(stance) => changes::set_stance(sim, id, *stance),
        SelfStep::SetAcuity(factor) => {
            let acuity = evaluate_amount(sim, factor, MOST_ACUITY, context)? as f32;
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
            lifecycle::remove_instance(sim, find(sim.state, label, context)?, RemoveReason::Removed);
        }
        WorldStep::Door(name, change) => {
            let door = match name {
                Some(name) => sim.setup.level()?.door_named(name)?,
                None => own_door(sim.state, context)?,
            };
            motion::change_door(sim, door, *change, context.agent);
        }
        WorldStep::Light(name, is_on) => {
            let light = match name {
                Some(name) => sim.setup.level()?.light_named(name)?,
                None => sim.setup.level()?.nearest_light(context.position)?,
            };
            motion::set_light(sim, light, *is_on, context.agent);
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

pub(crate) fn signal(sim: &mut Sim<'_>, name: &Name, context: &Context) {
    let agent = context.agent.filter(|&id| sim.state.agents.exists(id));
    sim.emit(agent, None, EventKind::Signal { name: name.clone(), at: context.position.into() });
}

/// The live instance that an action names.
fn find(state: &State, label: &Label, context: &Context) -> Option<InstanceHandle> {
    match label {
        Label::This => context.source.filter(|&source| state.instances.live(source).is_some()),
        Label::Named(label) => state.instances.with_label(label),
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

/// The `Set` action.
pub(super) fn set_variable(
    sim: &mut Sim<'_>,
    variable: &Variable,
    kind: Kind,
    value: &Expression,
    context: &Context,
) -> Option<()> {
    let (code, text, owner, source_fact) = evaluate(sim, context, |evaluator, warnings| {
        let code = evaluator.value(value, warnings)?;
        let text = if kind == Kind::Text { value.literal().or(evaluator.text(code)).cloned() } else { None };
        Some(match variable {
            Variable::Agent(who, _) => (code, text, evaluator.id_of(*who), None),
            Variable::World(_) => (code, text, None, None),
            Variable::Source(name, kind) => (code, text, None, evaluator.source_fact(name, *kind)),
        })
    })?;
    if let Some(text) = &text {
        sim.state.facts.intern(text, sim.content);
    }
    match variable {
        Variable::Agent(_, fact) => changes::set_agent_fact(sim, owner?, *fact, code),
        Variable::World(fact) => changes::set_world_fact(sim, *fact, code),
        Variable::Source(..) => changes::set_instance_fact(sim, context.source?, source_fact?, code),
    }
    Some(())
}

/// Hands calls of one of the game's actions to its code, and queues the commands that come back.
pub(super) fn call_game(sim: &mut Sim<'_>, calls: &[(&Call, Context)]) {
    let (view, extensions) = (sim.view(), &sim.content.extensions);
    let present = |id: Option<AgentId>| id.filter(|&id| view.state.agents.exists(id));
    let for_game = |context: &Context| ActionContext {
        agent: present(context.agent),
        target: present(context.target),
        position: Some(context.position.into()),
        source: context.source.and_then(|source| Some(view.state.instances.get(source)?.id)),
    };
    let known = calls.iter().filter(|(call, _)| extensions.has_action(call));
    let calls: Vec<_> = known.map(|(call, context)| (*call, for_game(context))).collect();
    if !calls.is_empty() {
        let commands =
            sim.setup.host_log.ask_for_commands(|commands| extensions.run_action(&calls, View(view), commands));
        sim.pending.queue_commands(commands);
    }
}
