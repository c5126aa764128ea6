//! `PickUp` and `PutDown`. What is attached to someone who is knocked out stays attached to him, and he is dragged.

use pique_core::{AgentId, agent_code};
use smallvec::SmallVec;

use super::attachments::move_instance;
use super::requests::send_new_request;
use super::teleporting::place_body;
use crate::api::{EventKind, RequestKind};
use crate::pack::Channels;
use crate::sim::ordered::Sim;
use crate::sim::state::{Changed, Instance, InstanceHandle, Life, OwnChange};
use crate::sim::{actions, perceive};

/// Someone who is dragged trails this many metres behind.
const DRAG_DISTANCE: f32 = 0.7;

type Handles = SmallVec<[InstanceHandle; 4]>;

/// The agent that an instance's holder drags along with it.
fn dragged_with(instance: &Instance) -> Option<AgentId> {
    instance.held_by.and_then(|holder| instance.carrier().filter(|&carrier| carrier != holder))
}

/// Whether `on_agents` made an instance, which then cannot leave its agent.
fn is_on_agent(sim: &Sim<'_>, instance: &Instance) -> bool {
    instance.carrier().is_some_and(|id| sim.state.on_agents.made_for(id, instance.definition) == Some(instance.id))
}

/// Has an agent pick up a live instance, which anyone else who holds it lets go of.
pub(crate) fn pick_up(sim: &mut Sim<'_>, id: AgentId, handle: InstanceHandle) -> Option<()> {
    sim.state.agents.awake(id)?;
    let instance = sim.state.instances.live(handle).filter(|instance| instance.held_by != Some(id))?;
    let dragged = instance.carrier().filter(|&carrier| sim.state.agents[carrier].life == Life::KnockedOut);
    if dragged.is_none() && is_on_agent(sim, instance) {
        let definition = instance.played_definition(sim.content);
        let message = format!("`{}` was not picked up: it has `on_agents`, and its agent is awake", definition.name);
        sim.warn(definition.span, message);
        return None;
    }
    match dragged {
        Some(dragged) => stop_being_dragged(sim, dragged),
        None => let_go(sim, handle),
    }
    let at = sim.state.instances.get(handle)?.position.into();
    set_carrier(sim, id, handle, dragged.or(Some(id)), Some(id));
    sim.emit(Some(id), Some(handle), EventKind::PickedUp { at });
    Some(())
}

/// Has an agent leave the source at its feet. If it does not carry the source, it leaves all that it has picked up.
pub(crate) fn put_down(sim: &mut Sim<'_>, id: AgentId, source: Option<InstanceHandle>) {
    let carries = |instance: &Instance| {
        instance.held_by == Some(id) || instance.carrier() == Some(id) && !is_on_agent(sim, instance)
    };
    match source.filter(|&handle| sim.state.instances.live(handle).is_some_and(carries)) {
        Some(handle) => leave_at_feet(sim, id, handle),
        None => drop_everything(sim, id),
    }
}

pub(crate) fn drop_everything(sim: &mut Sim<'_>, id: AgentId) {
    for handle in sim.state.instances.held_by(id).collect::<Handles>() {
        leave_at_feet(sim, id, handle);
    }
}

/// Has whoever drags an agent let go of him, where he lies.
pub(crate) fn stop_being_dragged(sim: &mut Sim<'_>, id: AgentId) {
    for handle in sim.state.instances.attached_to(id).collect::<Handles>() {
        if sim.state.instances.get(handle).and_then(dragged_with).is_some() {
            let_go(sim, handle);
        }
    }
}

fn leave_at_feet(sim: &mut Sim<'_>, id: AgentId, handle: InstanceHandle) {
    if let Some(dragged) = sim.state.instances.get(handle).and_then(dragged_with) {
        move_dragged(sim, dragged, sim.view().position(id));
    }
    release(sim, id, handle);
}

/// Takes an instance from whoever has picked it up, if anyone has.
fn let_go(sim: &mut Sim<'_>, handle: InstanceHandle) {
    if let Some(holder) = sim.state.instances.get(handle).and_then(|instance| instance.held_by) {
        release(sim, holder, handle);
    }
}

fn release(sim: &mut Sim<'_>, id: AgentId, handle: InstanceHandle) {
    let dragged = sim.state.instances.get(handle).and_then(dragged_with);
    let at = sim.view().position(dragged.unwrap_or(id));
    set_carrier(sim, id, handle, dragged, None);
    move_instance(sim, handle, at);
    perceive::update_known_position(sim, id, handle, at);
    sim.emit(Some(id), Some(handle), EventKind::PutDown { at: at.into() });
}

/// Changes who has an instance, as the doing of the agent `id`, and records that for the activations that caused it.
fn set_carrier(
    sim: &mut Sim<'_>,
    id: AgentId,
    handle: InstanceHandle,
    carrier: Option<AgentId>,
    holder: Option<AgentId>,
) {
    let Some(instance) = sim.state.instances.get(handle) else { return };
    let (definition, activation, old_carrier) = (instance.definition, instance.activation, instance.carrier());
    sim.state.obstacles_and_lights.note_change(instance.id, &sim.content.interests[definition.index()]);
    let before = sim.state.instances.is_carrying(id, definition).into();
    sim.state.instances.set_carrier(handle, carrier, holder);
    let after = sim.state.instances.is_carrying(id, definition).into();
    actions::record_agent_change(sim, id, OwnChange { what: Changed::Carrying(definition), before, after });
    if let Some(activation) = activation {
        let [before, after] = [old_carrier, carrier].map(|carrier| carrier.map_or(0.0, agent_code));
        let change = OwnChange { what: Changed::Carrier, before, after };
        sim.state.activations.record_change(activation, change, sim.pending.credit().includes(activation));
        actions::notify_members(sim, activation);
    }
    sim.minds.notify(id, Channels::SOURCE);
}

fn move_dragged(sim: &mut Sim<'_>, id: AgentId, to: glam::Vec3) {
    if to != sim.view().position(id) {
        place_body(sim, id, to);
        send_new_request(sim, id, RequestKind::Teleport { to: to.into() });
    }
}

/// Pulls those who are dragged after those who drag them, and keeps each holder aware of where its load is.
pub(crate) fn move_carried(sim: &mut Sim<'_>) {
    for (id, handle) in sim.state.instances.all_held().collect::<SmallVec<[_; 8]>>() {
        let (view, mut at) = (sim.view(), sim.view().position(id));
        if let Some(dragged) = view.state.instances.get(handle).and_then(dragged_with) {
            let lies_at = view.position(dragged);
            let is_slack = at.distance(lies_at) <= DRAG_DISTANCE + 0.01;
            let trailing = if is_slack { lies_at } else { at.move_towards(lies_at, DRAG_DISTANCE) };
            // The straight line may cut through a corner, which the one who drags has gone round.
            let radius = view.state.bodies.radius(dragged.slot());
            let is_free = view.level().is_none_or(|level| level.block_at(trailing, radius).is_none());
            at = if is_free && view.can_touch(at, trailing) { trailing } else { at };
            move_dragged(sim, dragged, at);
        }
        perceive::update_known_position(sim, id, handle, at);
    }
}
