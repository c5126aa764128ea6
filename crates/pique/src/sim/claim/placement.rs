//! Gives each participant its own place to stand.

use glam::{Vec2, Vec3, Vec3Swizzles};
use pique_core::AgentId;

use crate::sim::query::SimView;
use crate::sim::state::{ActivationHandle, direction};

/// A body counts as being at its own place within this many metres.
pub(crate) const PLACE_TOLERANCE: f32 = 0.02;
/// Beyond this many members there are too many to lay out, and each simply goes as near as it can.
const MAX_PLACED: u32 = 64;

/// The laid-out seat that an agent has or gets, and where it is to stand relative to the instance.
pub(crate) fn choose_place(
    view: SimView<'_>,
    id: AgentId,
    activation: ActivationHandle,
    role_index: usize,
) -> (Option<u32>, Option<Vec3>) {
    let Some((running, (_, instance))) = view.state.activations.get(activation).zip(view.state.instance_of(activation))
    else {
        return (None, None);
    };
    let (roles, here) = (&view.definition(instance).roles, view.position(id) - instance.position);
    let role = &roles[role_index];
    let assignment_of = |member: AgentId| view.state.agents[member].role_in(activation).map(|(_, held)| held);

    if !role.seats.is_empty() {
        let seat_of = |member: AgentId| assignment_of(member)?.seat;
        let is_free = |&seat: &u32| !running.members[role_index].iter().any(|&member| seat_of(member) == Some(seat));
        let offset = |seat: u32| view.seat_offset(instance, role, seat);
        let is_walled_off = |seat| !view.can_touch(instance.position + offset(seat), instance.position);
        let rank =
            |&seat: &u32| (role.seats.len() > 1 && is_walled_off(seat), offset(seat).distance_squared(here).to_bits());
        let seat = seat_of(id).or_else(|| (0..role.seats.len() as u32).filter(is_free).min_by_key(rank));
        return (seat, seat.map(offset));
    }

    let walking_roles = roles.iter().filter(|role| role.approach.is_some());
    let most_walkers = walking_roles.fold(0u32, |count, role| count.saturating_add(role.max));
    let Some(approach) = role.approach.filter(|_| most_walkers > 1 && running.unfinished_members < MAX_PLACED) else {
        return (None, None);
    };
    let radius = |agent: AgentId| view.state.bodies.radius(agent.slot());
    let is_free = |&place: &Vec3| {
        let is_clear_of = |other: AgentId| {
            let taken = assignment_of(other).and_then(|held| held.offset);
            taken.is_none_or(|taken| taken.distance(place) >= radius(id) + radius(other) + 2.0 * PLACE_TOLERANCE)
        };
        running.everyone().all(is_clear_of) && can_stand_beside(view, instance.position, place, radius(id))
    };
    (None, places_around(here.xz(), approach.within - 2.0 * PLACE_TOLERANCE, radius(id)).find(is_free))
}

/// Whether a body can stand at `offset` from a point, on the same side of every wall.
pub(crate) fn can_stand_beside(view: SimView<'_>, point: Vec3, offset: Vec3, radius: f32) -> bool {
    view.level().is_none_or(|level| {
        let start = level
            .nearest_standable(point, radius, 2.0 * radius + 0.1)
            .or_else(|| level.way_out_of_blocks(point + offset.normalize_or_zero() * 0.1, radius));
        start.is_some_and(|start| level.can_walk_straight(start, (point + offset).with_y(start.y), radius))
    }) && view.can_touch(point + offset, point)
}

/// Offsets within `reach`. They start on the side that the agent comes from, and fan out round and then inward.
fn places_around(from: Vec2, reach: f32, radius: f32) -> impl Iterator<Item = Vec3> {
    const TURNS: i32 = 36;
    let (outer, side) = (reach.min(from.length().max(2.0 * radius + 0.1)), from.normalize_or(Vec2::X));
    let rings = (0..4).map(move |ring| outer - ring as f32 * (2.0 * radius + 0.1)).take_while(|&ring| ring > 0.0);
    rings.flat_map(move |ring| {
        (0..TURNS).map(move |step| {
            let turn = (step + 1) / 2 * if step % 2 == 0 { -1 } else { 1 };
            let flat = direction((turn * 360 / TURNS) as f32).rotate(side) * ring;
            Vec3::new(flat.x, 0.0, flat.y)
        })
    })
}
