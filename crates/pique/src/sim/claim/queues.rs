//! Queues: agents wait in line for a role that is full, and are seated in the order in which they came.
//!
//! A queue is an activation that is never played, and a place in it is a role assignment with `is_queued`. So waiting
//! has a priority, takes the body and needs eligibility as a role does. It has no hooks, no tags and no `left` event.

use glam::{Vec2, Vec3, Vec3Swizzles};
use pique_core::AgentId;
use pique_interest::{Queue, Role};
use pique_level::DEFAULT_RADIUS;
use smallvec::SmallVec;

use super::choosing::{ChosenRoles, applicants, choose_agents, openings};
use super::join::{admit_agents, free_layers};
use super::placement::can_stand_beside;
use super::routes::RouteBudget;
use super::vacancies::Offer;
use crate::api::{EventKind, LeaveReason};
use crate::pack::Channels;
use crate::sim::ordered::Sim;
use crate::sim::query::SimView;
use crate::sim::state::{ActivationHandle, Instance, InstanceHandle, Layer, RoleAssignment, direction};
use crate::sim::{actions, complete, perceive};

/// Has the agents who got no seat from one priority's offers join queues, the nearest first.
pub(super) fn queue_the_rest(sim: &mut Sim<'_>, offers: &mut [Offer], budget: &mut RouteBudget) {
    let (view, mut waiting) = (sim.view(), Vec::new());
    for offer in offers {
        if view.state.instances.live(offer.handle).is_some_and(|instance| view.definition(instance).has_queue()) {
            offer.applicant.measure(view, offer.handle, budget);
            waiting.push((
                offer.score_rank,
                offer.applicant.distance.to_bits(),
                offer.applicant.id,
                offer.instance,
                offer.handle,
            ));
        }
    }
    waiting.sort_unstable();
    for (_, _, id, _, handle) in waiting {
        let (view, warnings) = sim.view_and_warnings();
        let Some(candidate) = view.candidate(id, handle).filter(|it| !it.instance.is_removed) else { continue };
        let claimable = candidate.claimable_roles(warnings);
        let is_full = |&role: &usize| claimable >> role & 1 == 1 && !view.has_free_seat(candidate.instance, role);
        if let Some(role) = (0..candidate.definition.roles.len()).find(is_full) {
            join_queue(sim, id, handle, role);
            actions::flush_hooks(sim);
        }
    }
}

/// Puts an agent at the end of the line for a role. It first leaves any role that takes its body.
pub(super) fn join_queue(sim: &mut Sim<'_>, id: AgentId, handle: InstanceHandle, role: usize) {
    free_layers(sim, &[(id, Layer::Body)], &|_| LeaveReason::Interrupted);
    let Some(instance) = sim.state.instances.live(handle) else { return };
    let (roles, priority) = (&instance.played_definition(sim.content).roles, instance.effective_priority(sim.content));
    let serial = sim.state.serials.next();
    let queue = instance.queue.unwrap_or_else(|| sim.state.activations.insert(handle, serial, roles.len()));
    sim.state.instances.set_queue(handle, Some(queue));
    perceive::ensure_known(sim, id, handle);
    let assignment = RoleAssignment { is_queued: true, ..RoleAssignment::new(queue, role, priority, serial) };
    sim.state.agents.set_role(id, Layer::Body, assignment, sim.state.tick);
    sim.state.activations.add_member(queue, role, id);
    sim.minds.force_wake(id);
    sim.emit(Some(id), Some(handle), EventKind::Queued { role: roles[role].name.clone() });
    update_queue_positions(sim, queue, role);
}

/// Gives each agent in a line its place, after one has joined or left. A queue with nobody in it is removed.
pub(crate) fn update_queue_positions(sim: &mut Sim<'_>, queue: ActivationHandle, role: usize) {
    let view = sim.view();
    let Some((waiting, (handle, instance))) = view.state.activations.get(queue).zip(view.state.instance_of(queue))
    else {
        return;
    };
    if waiting.everyone().next().is_none() {
        sim.state.activations.remove(queue);
        return sim.state.instances.set_queue(handle, None);
    }
    let line = waiting.members[role].clone();
    let places = places_in_line(view, instance, role, line.len());
    for (id, place) in line.into_iter().zip(places) {
        if let Some(held) = sim.state.agents.role_mut(id, Layer::Body).filter(|held| held.offset != Some(place)) {
            held.offset = Some(place);
            sim.minds.notify(id, Channels::SOURCE);
        }
    }
}

/// The first places of a role's line, relative to the instance. The line leads away from the instance, through its seats
/// or else the way that it faces, and bends where it meets a wall.
fn places_in_line(view: SimView<'_>, instance: &Instance, role_index: usize, count: usize) -> Vec<Vec3> {
    const TURNS: [f32; 8] = [0.0, 90.0, -90.0, 45.0, -45.0, 135.0, -135.0, 180.0];
    let roles = &view.definition(instance).roles;
    let (role, seats_of) = (&roles[role_index], |role: &Role| {
        (0..role.seats.len() as u32).map(|seat| view.seat_offset(instance, role, seat)).collect::<Vec<_>>()
    });
    let Some(Queue { spacing, .. }) = role.queue else { return Vec::new() };
    let seats = seats_of(role);
    let middle = seats.iter().sum::<Vec3>() / seats.len().max(1) as f32;
    // Lines that have no seats to lead from each start on a side of their own.
    let earlier_lines = roles[..role_index].iter().filter(|role| role.queue.is_some()).count();
    let mut heading: Vec2 = middle.xz().normalize_or(direction(90.0 * earlier_lines as f32).rotate(instance.facing));
    let clearance = match role.approach.filter(|_| seats.is_empty()) {
        Some(approach) => approach.within,
        None => seats.iter().map(|&seat| (seat - middle).xz().dot(heading)).fold(0.0, f32::max),
    };
    let mut taken: Vec<Vec3> = roles.iter().flat_map(seats_of).chain([Vec3::ZERO]).collect();
    let (first, mut last) = (taken.len(), middle);
    for place in 0..count {
        let stride = spacing + if place == 0 { clearance } else { 0.0 };
        let step = |way: Vec2| Vec3::new(way.x, 0.0, way.y) * stride;
        let is_free = |&way: &Vec2| {
            taken.iter().all(|other| other.distance(last + step(way)) >= 0.9 * spacing)
                && can_stand_beside(view, instance.position + last, step(way), DEFAULT_RADIUS)
        };
        // With no room anywhere, the rest of the line waits round its last place.
        if let Some(way) = TURNS.into_iter().map(|turn| direction(turn).rotate(heading)).find(is_free) {
            (heading, last) = (way, last + step(way));
        }
        taken.push(last);
    }
    taken.split_off(first)
}

/// Seats those at the front of every queue for whom there is room.
pub(crate) fn serve_queues(sim: &mut Sim<'_>) {
    for handle in sim.state.instances.with_queue().collect::<SmallVec<[_; 8]>>() {
        seat_from_queue(sim, handle);
        actions::flush_hooks(sim);
    }
}

/// Gives an instance's free seats to those at the front of its queue. A dormant instance is activated if it can be.
pub(crate) fn seat_from_queue(sim: &mut Sim<'_>, handle: InstanceHandle) {
    let (view, warnings) = sim.view_and_warnings();
    let Some(instance) = view.state.instances.live(handle).filter(|instance| instance.queue.is_some()) else { return };
    let running = view.state.activation_of(instance);
    if instance.is_cooling_down(view.state.tick) || running.is_some_and(|running| running.must_complete) {
        return;
    }
    let (mut openings, mut chosen) = (openings(view, instance), ChosenRoles::new());
    for (role, opening) in openings.iter_mut().enumerate() {
        for &id in view.queue_for(instance, role).iter().take(opening.seats as usize) {
            chosen.push((role, id));
            (opening.needed, opening.seats) = (opening.needed.saturating_sub(1), opening.seats - 1);
        }
    }
    let from_queue = chosen.clone();
    if running.is_none() {
        let mut others: Vec<_> = applicants(view, handle, warnings).collect();
        let Some(others) = choose_agents(view, handle, &openings, &mut others, &mut RouteBudget::default(), warnings)
        else {
            return;
        };
        chosen.extend(others);
        chosen.sort_by_key(|&(role, _)| role);
    }
    for (_, id) in from_queue {
        complete::leave(sim, id, Layer::Body, LeaveReason::Promoted);
    }
    admit_agents(sim, handle, &chosen, &|_| LeaveReason::Interrupted);
}

/// Sends away everyone who waits in line for an instance.
pub(crate) fn disband_queue(sim: &mut Sim<'_>, handle: InstanceHandle) {
    let Some(queue) = sim.state.instances.get(handle).and_then(|instance| instance.queue) else { return };
    let waiting: Vec<AgentId> = sim.state.activations.get(queue).into_iter().flat_map(|it| it.everyone()).collect();
    // The last goes first, so that nobody moves up.
    for id in waiting.into_iter().rev() {
        complete::leave(sim, id, Layer::Body, LeaveReason::Cancelled);
    }
}
