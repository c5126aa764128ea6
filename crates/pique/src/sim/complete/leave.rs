//! Takes an agent out of a role. Nothing here runs an action: hooks are queued, and run once the change is whole.

use pique_core::AgentId;
use pique_interest::Reuse;

use super::refill::refill_or_cancel;
use crate::api::{EventKind, LeaveReason};
use crate::sim::ordered::Sim;
use crate::sim::state::{ActivationHandle, BackOff, InstanceHandle, Layer, WalkFailure};
use crate::sim::{act, actions, claim, dialogue, lifecycle, perceive};

/// The least time between two tries at something that turns out to be unreachable.
const PAUSE_SECONDS: f64 = 0.7;

/// Takes an agent out of its role in a layer, if it has one. This is the only way out of a role.
///
/// It gives the activation, which may now be short of members. The caller has to fill the role again, end the
/// activation, or pass it to `refill_or_cancel`. An agent who leaves a queue leaves nothing more to do, so that gives `None`.
pub(crate) fn leave(sim: &mut Sim<'_>, id: AgentId, layer: Layer, reason: LeaveReason) -> Option<ActivationHandle> {
    let held = sim.state.agents[id].role(layer)?;
    let (activation, (handle, instance)) = (held.activation, sim.state.instance_of(held.activation)?);
    let role = &instance.played_definition(sim.content).roles[held.role as usize];

    // The tree's states exit while the agent still holds the role, so that their actions run in its context.
    act::stop_role_tree(sim, id, layer);
    let held = sim.state.agents.remove_role(id, layer)?;
    sim.state.activations.remove_member(activation, held.role, id);
    if held.is_queued {
        claim::update_queue_positions(sim, activation, held.role as usize);
    } else {
        sim.state.instances.note_members_changed(handle);
        if !held.is_finished {
            sim.state.activations.remove_unfinished(activation, role.drives);
        }
        dialogue::cut_conversation_line(sim, id, activation);
        sim.emit(Some(id), Some(handle), EventKind::Left { role: role.name.clone(), reason });

        let context = actions::role_context(sim, id, activation, held.serial);
        actions::refresh_role_tags(sim, id, role, activation);
        if !held.awaits_on_join {
            actions::queue_hook(sim, &role.hooks.on_leave, context);
        }
    }
    if layer == Layer::Body {
        sim.state.bodies.anchor(id.slot(), sim.state.agents[id].is_player);
        lifecycle::block_claims_until_tree_runs(sim, id);
    }
    sim.state.counters.interrupts += u64::from(reason == LeaveReason::Interrupted);
    // Someone who is sent away from a queue gets no retry delay, so he may join the next one at once.
    if !(held.is_queued && reason == LeaveReason::Cancelled) {
        record_leaving(sim, id, handle, reason);
    }
    let was_stop = layer == Layer::Body && act::end_routine_stop(sim, id, reason);
    if reason == LeaveReason::Completed && (role.independent || was_stop) {
        pause_before_next_turn(sim, id, handle);
    }
    // The routine decides when the agent comes back, unless it senses the instance for itself.
    if was_stop {
        perceive::forget_instance(sim, id, handle);
    }
    sim.minds.force_wake(id);
    lifecycle::offer_known_instances_again(sim, id);
    (!held.is_queued).then_some(activation)
}

/// Takes an agent out of its role in a layer, and then refills the role, or ends the activation.
pub(crate) fn leave_and_refill(sim: &mut Sim<'_>, id: AgentId, layer: Layer, reason: LeaveReason) {
    if let Some(activation) = leave(sim, id, layer, reason) {
        refill_or_cancel(sim, activation, reason);
    }
}

/// The `Leave` action. With the serial of a role assignment, the agent leaves that role, and never one that it has
/// taken since. With none, it leaves whatever it holds.
pub(crate) fn quit_role(sim: &mut Sim<'_>, id: AgentId, serial: Option<u64>) {
    let held = sim.state.agents[id].held_roles().find(|(_, held)| serial.is_none_or(|serial| held.serial == serial));
    if let Some((layer, _)) = held {
        leave_and_refill(sim, id, layer, LeaveReason::Quit);
    }
}

/// Takes an agent out of each role that it is no longer eligible for, or whose instance it has been parted from.
pub(crate) fn eject_if_ineligible(sim: &mut Sim<'_>, id: AgentId) {
    for layer in Layer::ALL {
        let (view, warnings) = sim.view_and_warnings();
        let held = view.state.agents.get(id).and_then(|agent| agent.role(layer));
        if held.is_some_and(|held| !view.still_fits(id, held, warnings)) {
            leave_and_refill(sim, id, layer, LeaveReason::Ineligible);
        } else {
            leave_if_out_of_touch(sim, id, layer);
        }
    }
}

/// Takes an agent out of its role in a layer if it has been parted from the instance, and says whether it did.
pub(crate) fn leave_if_out_of_touch(sim: &mut Sim<'_>, id: AgentId, layer: Layer) -> bool {
    let held = sim.state.agents.get(id).and_then(|agent| agent.role(layer));
    let has_lost_touch = held.is_some_and(|held| sim.view().has_lost_touch(id, held));
    if has_lost_touch {
        leave_as_parted(sim, id, layer);
    }
    has_lost_touch
}

/// Takes an agent out of a role because it, or the instance, has been moved away.
pub(crate) fn leave_as_parted(sim: &mut Sim<'_>, id: AgentId, layer: Layer) {
    if let Some(held) = sim.state.agents[id].role(layer).and_then(|held| sim.view().role_view(held)) {
        let goal = sim.view().last_known_position(id, held.handle);
        sim.minds.tickets_mut(id).record_failure(WalkFailure::NotThere, goal, sim.state.tick);
        leave_and_refill(sim, id, layer, LeaveReason::Unreachable);
    }
}

/// Has the instance remember that an agent is done with it, or else how long to wait before offering it again.
fn record_leaving(sim: &mut Sim<'_>, id: AgentId, handle: InstanceHandle, reason: LeaveReason) {
    let state = &mut *sim.state;
    let Some(definition) = state.instances.live(handle).map(|it| it.played_definition(sim.content)) else { return };
    state.instances.prune_past_users(handle, &state.agents);
    match reason {
        LeaveReason::Promoted => {}
        LeaveReason::Completed => state.instances.record_past_user(handle, id, definition.reuse == Reuse::OncePerAgent),
        LeaveReason::Despawned => state.instances.record_past_user(handle, id, false),
        _ => {
            let earlier = state.instances.get(handle).and_then(|instance| instance.back_offs.get(&id));
            let mut back_off = earlier.copied().unwrap_or_default();
            let mut wait = sim.setup.rate.ticks(definition.retry).max(1);
            // The wait doubles each time that the agent finds no way there.
            if reason == LeaveReason::Unreachable {
                wait = wait.saturating_mul(1 << back_off.times_unreachable.min(40));
                back_off.times_unreachable += 1;
                back_off.cause = sim.minds[id].tickets.latest_failure();
            } else if back_off.times_unreachable == 0 {
                back_off.cause = None;
            }
            back_off.until = state.tick.saturating_add(wait);
            state.instances.set_back_off(handle, id, back_off);
            claim::reconsider_at(sim, back_off.until, handle);
            match back_off.cause.filter(|_| reason == LeaveReason::Unreachable) {
                // Otherwise the agent would keep going back to the empty place.
                Some(WalkFailure::NotThere) => perceive::forget_instance(sim, id, handle),
                Some(cause) => pause_before_next_try(sim, id, definition.priority, cause),
                None => {}
            }
        }
    }
}

/// Keeps an agent who has finished an independent role, or a stop of its routine, from taking the seat that he has just freed.
fn pause_before_next_turn(sim: &mut Sim<'_>, id: AgentId, handle: InstanceHandle) {
    let Some(definition) = sim.state.instances.live(handle).map(|it| it.played_definition(sim.content)) else { return };
    let seconds =
        if let Reuse::After(seconds) = definition.reuse { seconds.max(definition.retry) } else { definition.retry };
    let until = sim.after(seconds).max(sim.state.tick + 1);
    sim.state.instances.set_back_off(handle, id, BackOff { until, ..BackOff::default() });
    claim::reconsider_at(sim, until, handle);
}

/// Keeps an agent who has failed at once from trying everything else of no higher priority in the next few ticks. Behind
/// a locked door there may be many such things, and he would flicker between them and his own tree.
fn pause_before_next_try(sim: &mut Sim<'_>, id: AgentId, priority: i32, cause: WalkFailure) {
    let until = sim.state.agents[id].claimable_from[Layer::Body].saturating_add(sim.setup.rate.ticks(PAUSE_SECONDS));
    if until <= sim.state.tick {
        return;
    }
    for index in 0..sim.state.percepts[id].interests.noticed().len() {
        let handle = sim.state.percepts[id].interests.noticed()[index];
        let Some(instance) = sim.state.instances.live(handle) else { continue };
        let earlier = instance.back_offs.get(&id).copied().unwrap_or_default();
        let walks = instance.played_definition(sim.content).furthest_approach().is_some();
        if walks && instance.effective_priority(sim.content) <= priority && earlier.until < until {
            sim.state.instances.set_back_off(
                handle,
                id,
                BackOff { until, cause: earlier.cause.or(Some(cause)), ..earlier },
            );
            claim::reconsider_at(sim, until, handle);
        }
    }
}
