//! Ends an activation: it completes when its members have finished, or it is cancelled.

use pique_core::AgentId;
use pique_interest::Reuse;

use super::leave::leave;
use crate::api::{EventKind, LeaveReason, RemoveReason};
use crate::sim::ordered::Sim;
use crate::sim::state::{ActivationHandle, Layer};
use crate::sim::{actions, claim, lifecycle};

/// How an activation ends.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum ActivationResult {
    Completed,
    Cancelled(LeaveReason),
}

/// Records that an agent has played its role to the end, and completes the activation if it waits for nobody else.
/// The agent keeps the role until then, unless that is independent.
pub(crate) fn finish_role(sim: &mut Sim<'_>, id: AgentId, layer: Layer) {
    let Some(held) = sim.state.agents[id].role(layer).filter(|held| !held.is_finished) else { return };
    let Some((handle, instance)) = sim.state.instance_of(held.activation) else { return };
    let (activation, serial, definition) = (held.activation, held.serial, instance.played_definition(sim.content));
    let (role, is_player) = (&definition.roles[held.role as usize], sim.state.agents[id].is_player);

    let hands_over = role.independent && !sim.view().queue_for(instance, held.role as usize).is_empty();
    if let Some(held) = sim.state.agents.role_mut(id, layer) {
        (held.is_finished, held.protected_until) = (true, 0);
        held.touches_from.take_if(|_| !is_player);
    }
    sim.state.activations.remove_unfinished(activation, role.drives);
    if !hands_over {
        sim.state.activations.mark_if_it_can_complete(activation, definition);
    }
    let context = actions::role_context(sim, id, activation, serial);
    actions::queue_hook(sim, &role.hooks.on_complete, context);
    // `on_complete` runs while the activation still exists. `must_complete` keeps that hook from cancelling it.
    actions::flush_hooks(sim);
    if role.independent
        && sim.state.agents[id].role(layer).is_some_and(|held| held.serial == serial)
        && sim.state.activations.get(activation).is_some_and(|running| !running.must_complete)
    {
        leave(sim, id, layer, LeaveReason::Completed);
        claim::seat_from_queue(sim, handle);
        sim.state.activations.choose_lead(activation);
        sim.state.claim_queue.add_instance(handle);
    }
    complete_if_finished(sim, activation);
}

pub(super) fn complete_if_finished(sim: &mut Sim<'_>, activation: ActivationHandle) {
    if let Some((running, (_, instance))) = sim.state.activations.get(activation).zip(sim.state.instance_of(activation))
        && running.can_complete(instance.played_definition(sim.content))
    {
        end_activation(sim, activation, ActivationResult::Completed);
    }
}

/// Completes or cancels an activation. Its members leave, its hooks are queued, and its instance falls dormant or goes.
pub(crate) fn end_activation(sim: &mut Sim<'_>, activation: ActivationHandle, result: ActivationResult) {
    let Some((handle, instance)) = sim.state.instance_of(activation) else { return };
    let definition = instance.played_definition(sim.content);
    let (leave_reason, event, hook) = match result {
        ActivationResult::Completed => (LeaveReason::Completed, EventKind::Completed, &definition.hooks.on_complete),
        ActivationResult::Cancelled(reason) => {
            (LeaveReason::Cancelled, EventKind::Cancelled { reason }, &definition.hooks.on_cancel)
        }
    };
    for id in sim.state.activations.take_members(activation) {
        if let Some((layer, _)) = sim.state.agents[id].role_in(activation) {
            leave(sim, id, layer, leave_reason);
        }
    }
    if result != ActivationResult::Completed {
        claim::disband_queue(sim, handle);
    }
    sim.emit(None, Some(handle), event);
    sim.state.counters.completions += u64::from(result == ActivationResult::Completed);
    actions::queue_interest_hook(sim, activation, hook);
    if sim.state.activations.get(activation).is_some_and(|running| running.has_interacted) {
        actions::queue_interest_hook(sim, activation, &definition.hooks.after_use);
    }

    let children = sim.state.activations.remove(activation).map(|ended| ended.children).unwrap_or_default();
    sim.state.dialogue.remove_conversation(activation);
    lifecycle::detach_activation(sim, handle);
    for child in children {
        lifecycle::remove_instance(sim, child, RemoveReason::ParentEnded);
    }
    match (result, definition.reuse) {
        (ActivationResult::Completed, Reuse::Never) => lifecycle::remove_instance(sim, handle, RemoveReason::Consumed),
        (ActivationResult::Completed, Reuse::After(seconds)) => {
            let ready_at = sim.after(seconds);
            sim.state.instances.set_ready_at(handle, ready_at);
            claim::reconsider_at(sim, ready_at, handle);
        }
        // An instance that `on_agents` has made stays for as long as its agent passes the test.
        (ActivationResult::Cancelled(_), _) if !definition.tangible && definition.on_agents.is_none() => {
            lifecycle::remove_instance(sim, handle, RemoveReason::Cancelled);
        }
        _ => {}
    }
}
