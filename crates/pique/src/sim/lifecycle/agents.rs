//! Agents spawn, are knocked out, wake up and despawn.

use glam::{Vec2, Vec3};
use pique_core::action::{Stance, Steps};
use pique_core::{AgentId, AlertId, ArchetypeId, FactId, NEVER, Name, TagSet};
use pique_level::Driver;
use smallvec::SmallVec;

use super::instances::remove_instance;
use crate::api::{Detail, EventKind, LeaveReason, RemoveReason, Subject};
use crate::sim::ordered::Sim;
use crate::sim::state::{Agent, Changed, Layer, Life, OwnChange, Post, Route, Speech, Timer, UNDECIDED, direction};
use crate::sim::{act, actions, complete, dialogue, motion, perceive};

/// An agent to spawn, with its names resolved and its values checked.
pub(crate) struct NewAgent {
    pub name: Option<Name>,
    pub archetype: ArchetypeId,
    pub position: Vec3,
    pub facing: f32,
    pub tags: TagSet,
    pub facts: Vec<(FactId, f64)>,
    pub route: Route,
    pub is_hosted: bool,
}

pub(crate) fn spawn_agent(sim: &mut Sim<'_>, new: NewAgent) -> AgentId {
    let NewAgent { name, position, mut tags, route, is_hosted, .. } = new;
    let (state, archetype) = (&mut *sim.state, &sim.content.archetypes[new.archetype.index()]);
    let (number, is_anonymous, facing) = (state.counters.agents_spawned, name.is_none(), direction(new.facing));
    let name =
        name.unwrap_or_else(|| format!("{}#{number}", &sim.content.names.archetypes[new.archetype.index()]).into());
    tags.extend(archetype.tags.iter());
    let mut facts = SmallVec::from_slice(&archetype.facts);
    for (fact, code) in new.facts {
        facts[fact.index()] = code;
    }
    let id = state.agents.insert(Agent {
        generation: 0,
        life: Life::Awake,
        number,
        is_anonymous,
        namesake: 0,
        random_key: Agent::random_key_of(&name, 0),
        name,
        archetype: new.archetype,
        faction: archetype.faction,
        is_player: archetype.is_player,
        is_hosted,
        own_tags: tags.clone(),
        tags,
        facts,
        alert: AlertId(0),
        alert_decays_at: NEVER,
        stance: Stance::Standing,
        acuity: 1.0,
        detail: Detail::Full,
        fixed_detail: None,
        post: Post { position, facing: Some(facing), route, is_ordered: false, run: false, version: 0 },
        roles: [None, None],
        tree_priority: None,
        walk_ticket: None,
        speech: Speech::default(),
        rule_uses: Default::default(),
        claimable_from: [0; 2],
        freed_at: 0,
    });
    state.counters.agents_spawned += 1;
    state.percepts.insert(id, state.tick);
    sim.minds.insert(id);
    enter_world(sim, id, position, facing);
    id
}

/// Gives an agent whose record is in its slot a body, and a place in the indices.
pub(super) fn enter_world(sim: &mut Sim<'_>, id: AgentId, position: Vec3, facing: Vec2) {
    let state = &mut *sim.state;
    state.agents.register_name(id);
    let (agent, archetype) = (&state.agents[id], state.agents[id].archetype(sim.content));
    if archetype.turn_rate.is_some() {
        state.turns.add(id, facing);
    }
    let driver = if agent.is_hosted { Driver::Host } else { Driver::BuiltIn };
    state.bodies.insert(id.slot(), position, facing, archetype.radius, driver);
    state.bodies.anchor(id.slot(), archetype.is_player);
    state.bodies.set_keys(id.slot(), sim.setup.keys_for(&agent.tags));
    state.spatial.add_agent(id, position, archetype.faction, archetype.is_player);
    motion::step_out_of_obstacles(sim, id);
    block_claims_until_tree_runs(sim, id);
}

/// Undoes [`enter_world`], and has the agent forget everything.
pub(super) fn leave_world(sim: &mut Sim<'_>, id: AgentId) {
    perceive::forget_everything(sim, id);
    let state = &mut *sim.state;
    state.timers.cancel(state.agents[id].alert_decays_at, Timer::AlertDecay(id));
    state.bodies.remove(id.slot());
    state.host_speeds.remove(id);
    state.open_requests.remove_agent(id);
    state.spatial.remove_agent(id);
    state.agents.unregister_name(id);
    state.turns.remove(id);
    state.places.remove_agent(id);
    state.dialogue.forget_drops(id);
}

/// Keeps an agent from claiming a role until its tree has chosen a state, which may be one that no interest outranks.
pub(crate) fn block_claims_until_tree_runs(sim: &mut Sim<'_>, id: AgentId) {
    if sim.state.agents[id].own_tree(sim.content).has_priorities {
        sim.state.agents.set_tree_priority(id, Some(UNDECIDED));
    }
}

/// Has the Claim phase offer an agent everything that it remembers again.
pub(crate) fn offer_known_instances_again(sim: &mut Sim<'_>, id: AgentId) {
    sim.state.agents.set_freed_at(id, sim.state.tick);
    sim.state.claim_queue.add_agent(id);
}

pub(crate) fn knock_out(sim: &mut Sim<'_>, id: AgentId) {
    if sim.state.agents[id].is_awake() {
        sim.emit(Some(id), None, EventKind::KnockedOut);
        stop_everything(sim, id, LeaveReason::KnockedOut);
        set_knocked_out(sim, id, true);
        perceive::close_eyes(sim, id);
    }
}

pub(crate) fn wake_up(sim: &mut Sim<'_>, id: AgentId) {
    if sim.state.agents[id].life == Life::KnockedOut {
        motion::stop_being_dragged(sim, id);
        set_knocked_out(sim, id, false);
        sim.minds.force_wake(id);
        block_claims_until_tree_runs(sim, id);
        sim.emit(Some(id), None, EventKind::WokeUp);
    }
}

fn set_knocked_out(sim: &mut Sim<'_>, id: AgentId, is_out: bool) {
    sim.state.agents.set_life(id, if is_out { Life::KnockedOut } else { Life::Awake });
    let change = OwnChange { what: Changed::KnockedOut, before: (!is_out).into(), after: is_out.into() };
    actions::record_agent_change(sim, id, change);
    sim.state.bodies.set_solid(id.slot(), !is_out);
}

pub(crate) fn despawn(sim: &mut Sim<'_>, id: AgentId) {
    let hooks_before = sim.pending.hook_count();
    stop_everything(sim, id, LeaveReason::Despawned);
    if sim.pending.hook_count() > hooks_before {
        // The hooks of the agent's leaving need it as `self`, so it despawns after them. It cannot act meanwhile.
        sim.state.agents.set_life(id, Life::KnockedOut);
        return actions::queue_hook(sim, &Steps::despawn(), sim.view().agent_context(id));
    }
    motion::stop_being_dragged(sim, id);
    perceive::close_eyes(sim, id);
    let mut attached: Vec<_> = sim.state.instances.attached_to(id).collect();
    attached.sort_by_key(|&handle| sim.state.instances.get(handle).map(|instance| instance.id));
    for handle in attached {
        remove_instance(sim, handle, RemoveReason::ParentEnded);
    }
    sim.state.dependents.remove_owned_by(Subject::Agent(id));
    sim.emit(Some(id), None, EventKind::Despawned);
    leave_world(sim, id);
    sim.state.agents.set_life(id, Life::Gone);
    forget_for_good(sim, id);
}

/// Drops what the world keeps for an agent who has left it and will not come back, and frees the agent's slot.
pub(super) fn forget_for_good(sim: &mut Sim<'_>, id: AgentId) {
    let state = &mut *sim.state;
    state.on_agents.remove_agent(id);
    state
        .relations
        .remove_agent(id, |(holder, subject), until| state.timers.cancel(until, Timer::HostilityEnds(holder, subject)));
    // The slot is kept for a while, because the `lost` events of those who were watching still need the agent's name.
    state.timers.set(state.tick + sim.setup.look_period_at(Detail::Low) + 2, Timer::FreeSlot(id.slot()));
}

/// Stops an agent's roles, its own tree and its line, at once. Unless it is only interrupted, it also drops what it has
/// picked up.
pub(super) fn stop_everything(sim: &mut Sim<'_>, id: AgentId, reason: LeaveReason) {
    for layer in Layer::ALL {
        complete::leave_and_refill(sim, id, layer, reason);
    }
    act::stop_own_tree(sim, id);
    if reason != LeaveReason::Interrupted {
        motion::drop_everything(sim, id);
    }
    motion::get_off_link(sim, id);
    sim.state.places.release(id);
    dialogue::stop_speaking(sim, id);
    sim.state.agents.set_tree_priority(id, None);
    sim.minds.suspend(id);
}
