//! Moves a running activation to another instance of the same interest: a newer noise, or the next mark of a trail.

use pique_core::AgentId;
use pique_interest::{Definition, Phase, RETARGETED};
use smallvec::SmallVec;

use super::instances::{attach_activation, detach_activation, record_in_family, remove_instance, set_version};
use crate::api::{EventKind, RemoveReason};
use crate::pack::Channels;
use crate::sim::ordered::Sim;
use crate::sim::state::{ActivationHandle, InstanceHandle};
use crate::sim::{act, actions, claim, perceive};

/// Moves each activation whose members have perceived a newer instance over to that one, and removes the old one.
pub(crate) fn retarget_to_newer_instances(sim: &mut Sim<'_>) {
    let mut offers = sim.state.claim_queue.take_retarget_offers();
    offers.sort_by_key(|&(activation, to)| {
        (sim.state.instances.live(to).map(|to| to.id), sim.state.activations.get(activation).map(|it| it.serial))
    });
    for (activation, to) in offers {
        if let Some((from, old)) = sim.state.instance_of(activation).filter(|(_, old)| !old.is_removed)
            && sim.state.instances.live(to).is_some_and(|new| new.activation.is_none() && new.id > old.id)
        {
            retarget(sim, activation, to);
            remove_instance(sim, from, RemoveReason::Superseded);
        }
    }
    actions::flush_hooks(sim);
}

/// Moves an activation to a dormant instance of the same definition. The one that it leaves falls dormant.
pub(crate) fn retarget(sim: &mut Sim<'_>, activation: ActivationHandle, to: InstanceHandle) {
    let state = &*sim.state;
    let (Some(running), Some((from, old)), Some(new)) =
        (state.activations.get(activation), state.instance_of(activation), state.instances.get(to))
    else {
        return;
    };
    let (old_id, version, definition) = (old.id, old.version, old.played_definition(sim.content));
    let priority = new.priority.unwrap_or(definition.priority);
    let members: SmallVec<[AgentId; 8]> = running.everyone().collect();

    attach_activation(sim, to, activation);
    set_version(sim, to, version);
    detach_activation(sim, from);
    sim.state.activations.set_instance(activation, to);
    sim.emit(None, Some(to), EventKind::Retargeted { from: old_id });
    sim.state.claim_queue.add_instance(to);
    // All the old places are given up first, so that none of them is in the way of a new one.
    for &id in &members {
        if let Some(held) = sim.state.agents.role_in_mut(id, activation) {
            held.offset = None;
        }
    }
    for id in members {
        perceive::ensure_known(sim, id, to);
        record_in_family(sim, id, to);
        redirect_member(sim, id, activation, definition, priority);
    }
}

/// Turns one participant toward its activation's new instance. One who had set out for the old one sets out again.
fn redirect_member(
    sim: &mut Sim<'_>,
    id: AgentId,
    activation: ActivationHandle,
    definition: &Definition,
    priority: i32,
) {
    let agent = &sim.state.agents[id];
    let Some((layer, held)) = agent.role_in(activation) else { return };
    let (role, was_finished) = (&definition.roles[held.role as usize], held.is_finished);
    let walks_again =
        role.tree.is_none() && role.approach.is_some() && !agent.is_player && held.phase > Some(Phase::Converse);
    let (_, offset) = claim::choose_place(sim.view(), id, activation, held.role as usize);
    if walks_again {
        act::stop_role_tree(sim, id, layer);
        sim.state.bodies.anchor(id.slot(), false);
        if was_finished {
            sim.state.activations.add_unfinished(activation, role.drives);
        }
    }
    let run_serial = sim.state.serials.next();
    let Some(held) = sim.state.agents.role_mut(id, layer) else { return };
    (held.offset, held.priority, held.trail_ended) = (offset, priority, false);
    held.touches_from = None;
    if walks_again {
        (held.run_serial, held.phase, held.protected_until) = (run_serial, None, 0);
        (held.skips_intro, held.has_interacted, held.is_finished) = (true, false, false);
    } else {
        act::face_interest(sim, id, layer);
        act::send_to_role_tree(sim, id, layer, RETARGETED);
    }
    sim.minds.force_wake(id);
    sim.minds.notify(id, Channels::SOURCE);
}
