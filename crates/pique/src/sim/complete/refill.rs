//! Decides what becomes of an activation after a member has left: it goes on, with promotions, or it is cancelled.

use pique_core::AgentId;
use pique_interest::Opening;

use super::end::{ActivationResult, complete_if_finished, end_activation};
use super::leave::leave;
use crate::api::LeaveReason;
use crate::sim::claim::{Applicant, ChosenRoles, RouteBudget, choose_agents, join, seat_from_queue};
use crate::sim::ordered::Sim;
use crate::sim::output::Warnings;
use crate::sim::query::SimView;
use crate::sim::state::{ActivationHandle, Layer};

/// Refills the roles that are below their `min_to_continue` from the other members. If that cannot be done, the
/// activation is cancelled, for the `reason` that the member left. If it was waiting only for that member, it
/// completes.
pub(crate) fn refill_or_cancel(sim: &mut Sim<'_>, activation: ActivationHandle, reason: LeaveReason) {
    if sim.state.activations.get(activation).is_none_or(|running| running.must_complete) {
        return end_activation(sim, activation, ActivationResult::Completed);
    }
    if let Some((handle, _)) = sim.state.instance_of(activation) {
        seat_from_queue(sim, handle);
    }
    let (view, warnings) = sim.view_and_warnings();
    let Some(promotions) = find_promotions(view, activation, warnings) else {
        return end_activation(sim, activation, ActivationResult::Cancelled(reason));
    };
    for (role, id) in promotions {
        promote(sim, id, activation, role);
    }
    sim.state.activations.choose_lead(activation);
    complete_if_finished(sim, activation);
}

/// The promotions that bring every role back to `min_to_continue`. It is `None` if none can, or if nobody is left.
fn find_promotions(view: SimView<'_>, activation: ActivationHandle, warnings: &mut Warnings) -> Option<ChosenRoles> {
    let running = view.state.activations.get(activation).filter(|running| running.everyone().next().is_some())?;
    let instance = view.state.instances.get(running.instance)?;
    let roles = &view.definition(instance).roles;
    let count = |role: usize| running.members[role].len() as u32;
    let is_short = |role: usize| count(role) < roles[role].min_to_continue;
    if !(0..roles.len()).any(is_short) {
        return Some(ChosenRoles::new());
    }
    // A role with members to spare needs some of them to stay, and that is filled as a need like any other.
    let must_keep = |role: usize| roles[role].min.max(roles[role].min_to_continue);
    let has_spare = |role: usize| count(role) > must_keep(role);
    let needed =
        |role| if has_spare(role) { must_keep(role) } else { roles[role].min_to_continue.saturating_sub(count(role)) };
    let openings: Vec<_> = (0..roles.len()).map(|role| Opening { needed: needed(role), seats: needed(role) }).collect();

    let mut applicants = Vec::new();
    for own in (0..roles.len()).filter(|&role| has_spare(role)) {
        for member in running.members[own].iter().filter_map(|&id| view.candidate(id, running.instance)) {
            let own_layer = Layer::of(&roles[own]);
            let held = member.agent.role(own_layer)?;
            let can_take = |&role: &usize| {
                let layer = Layer::of(&roles[role]);
                let can_change_layer = || {
                    member.check_tree(Layer::Body).is_ok()
                        && member.agent.priority_to_beat(layer, view.state.tick).is_none()
                };
                is_short(role)
                    && (layer == own_layer || can_change_layer())
                    && view.participant_fits(member.id, held, role, warnings)
            };
            let roles = (0..roles.len()).filter(can_take).fold(1 << own, |set, role| set | 1 << role);
            applicants.push(Applicant::new(view, member.id, running.instance, roles));
        }
    }
    let mut chosen =
        choose_agents(view, running.instance, &openings, &mut applicants, &mut RouteBudget::default(), warnings)?;
    chosen.retain(|&mut (role, _)| is_short(role));
    Some(chosen)
}

/// Moves a member to another role. What the activation did to it in the old role still counts as the activation's
/// doing.
fn promote(sim: &mut Sim<'_>, id: AgentId, activation: ActivationHandle, role: usize) {
    let Some((old_layer, held)) = sim.state.agents[id].role_in(activation) else { return };
    let earlier_changes = held.own_changes.clone();
    leave(sim, id, old_layer, LeaveReason::Promoted);
    join(sim, id, activation, role);
    if let Some(held) = sim.state.agents.role_in_mut(id, activation) {
        held.own_changes.0.extend(earlier_changes.0);
    }
}
