//! Puts agents into roles. Nothing here runs an action: hooks are queued, and run once the change is whole.

use pique_core::AgentId;
use pique_voice::rules::Trigger;
use smallvec::SmallVec;

use super::placement::choose_place;
use crate::api::{EventKind, LeaveReason};
use crate::sim::ordered::Sim;
use crate::sim::state::{ActivationHandle, Instance, InstanceHandle, Layer, RoleAssignment};
use crate::sim::{actions, complete, dialogue, lifecycle, perceive};

/// Gives each agent its role in an instance, which is activated if it is dormant, and says whether it did.
///
/// The agents first leave the roles that are in the way, each for the reason that `leave_reason` gives. That can cancel
/// the activation that this instance is bound to, and so remove the instance. Nobody joins then.
pub(super) fn admit_agents(
    sim: &mut Sim<'_>,
    handle: InstanceHandle,
    chosen: &[(usize, AgentId)],
    leave_reason: &dyn Fn(AgentId) -> LeaveReason,
) -> bool {
    let Some(instance) = sim.state.instances.live(handle).filter(|_| !chosen.is_empty()) else { return false };
    let (definition, running) = (instance.played_definition(sim.content), instance.activation);
    let layers = chosen.iter().map(|&(role, id)| (id, Layer::of(&definition.roles[role])));
    free_layers(sim, &layers.collect::<SmallVec<[_; 8]>>(), leave_reason);
    if sim.state.instances.live(handle).is_none() {
        return false;
    }

    let activation = running.unwrap_or_else(|| activate(sim, handle, definition.roles.len()));
    let first_join_hook = sim.pending.hook_count();
    for &(role, id) in chosen {
        join(sim, id, activation, role);
    }
    if running.is_none() {
        // `on_activate` needs a lead, so it is queued after the members have joined, but it runs before their hooks.
        let activate_hook = sim.pending.hook_count();
        actions::queue_interest_hook(sim, activation, &definition.hooks.on_activate);
        sim.pending.move_hooks_forward(activate_hook, first_join_hook);
        dialogue::start_conversation(sim, activation);
    }
    true
}

/// Takes each agent out of whatever role it holds in a layer.
pub(super) fn free_layers(
    sim: &mut Sim<'_>,
    layers: &[(AgentId, Layer)],
    leave_reason: &dyn Fn(AgentId) -> LeaveReason,
) {
    // Everyone leaves before any role is refilled, or one might be refilled with someone who is leaving too.
    let mut left = SmallVec::<[(ActivationHandle, LeaveReason); 4]>::new();
    for &(id, layer) in layers {
        if let Some(activation) = complete::leave(sim, id, layer, leave_reason(id)) {
            left.push((activation, leave_reason(id)));
        }
    }
    left.dedup();
    for (activation, reason) in left {
        complete::refill_or_cancel(sim, activation, reason);
    }
    // Refilling may have promoted one of these agents from an overlay into the layer that it has just freed.
    while let Some(&(id, layer)) = layers.iter().find(|&&(id, layer)| sim.state.agents[id].role(layer).is_some()) {
        complete::leave_and_refill(sim, id, layer, leave_reason(id));
    }
}

fn activate(sim: &mut Sim<'_>, handle: InstanceHandle, role_count: usize) -> ActivationHandle {
    let activation = sim.state.activations.insert(handle, sim.state.serials.next(), role_count);
    lifecycle::attach_activation(sim, handle, activation);
    sim.state.counters.activations += 1;
    sim.emit(None, Some(handle), EventKind::Activated);
    activation
}

/// Gives an agent a role in an activation. This is the only way into a role, and the agent's layer must be free.
pub(crate) fn join(sim: &mut Sim<'_>, id: AgentId, activation: ActivationHandle, role_index: usize) {
    let Some((handle, instance)) = sim.state.instance_of(activation) else { return };
    let (definition, priority) = (instance.played_definition(sim.content), instance.effective_priority(sim.content));
    let role = &definition.roles[role_index];
    perceive::ensure_known(sim, id, handle);
    lifecycle::record_in_family(sim, id, handle);
    let (seat, offset) = choose_place(sim.view(), id, activation, role_index);
    // A player who has only brushed against something, such as a tripwire, is free to walk on.
    let stays =
        sim.state.agents[id].is_player && role.tree.is_none() && (definition.senses.touch.is_none() || seat.is_some());
    let touches_from =
        sim.state.instances.get(handle).filter(|_| stays).map(|it| sim.view().position(id) - it.position);
    let serial = sim.state.serials.next();
    let awaits_on_join = !role.hooks.on_join.is_empty();
    let assignment = RoleAssignment {
        seat,
        offset,
        awaits_on_join,
        touches_from,
        ..RoleAssignment::new(activation, role_index, priority, serial)
    };
    sim.state.agents.set_role(id, Layer::of(role), assignment, sim.state.tick);
    sim.state.activations.add_member(activation, role_index, id);
    sim.state.instances.note_members_changed(handle);
    sim.state.activations.add_unfinished(activation, role.drives);
    sim.minds.force_wake(id);
    sim.emit(Some(id), Some(handle), EventKind::Joined { role: role.name.clone() });

    let context = actions::role_context(sim, id, activation, serial);
    actions::refresh_role_tags(sim, id, role, activation);
    actions::queue_join_hook(sim, &role.hooks.on_join, context);
    dialogue::queue_situation(sim, id, Trigger::Joined, context);
    // The agent may have been eligible only through a tag of the role that it has just left.
    sim.state.claim_queue.queue_eligibility_check(id);
    if definition.retargets_to_newer()
        && let Some(newer) = newest_known_like(sim, id, handle)
    {
        sim.state.claim_queue.offer_retarget(activation, newer);
    }
}

/// The newest dormant instance of the same interest that an agent perceived before it joined, if that is news to it.
fn newest_known_like(sim: &Sim<'_>, id: AgentId, handle: InstanceHandle) -> Option<InstanceHandle> {
    let instances = &sim.state.instances;
    let own = instances.get(handle)?;
    let is_newer = |other: &Instance| {
        other.definition == own.definition && other.spawned_at > own.spawned_at && other.activation.is_none()
    };
    let known = sim.state.percepts[id].interests.noticed().iter();
    let newer = known.filter_map(|&known| Some((instances.get(known).filter(|other| is_newer(other))?.id, known)));
    let (_, newest) = newer.max()?;
    sim.view().candidate(id, newest)?.is_news().then_some(newest)
}
