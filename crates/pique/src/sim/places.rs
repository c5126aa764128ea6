//! Gives each participant its own place to stand.

use glam::{Vec2, Vec3, Vec3Swizzles};
use pique_core::{AgentId, Handle};
use pique_interest::Seat;

use super::eligibility::Casting;
use super::{Instance, Stage, direction};

/// A body counts as at a place of its own within this many metres.
pub(super) const PLACE_TOLERANCE: f32 = 0.02;
/// Beyond this many members there are too many to lay out, and each simply goes as near as it can.
const MOST_PLACED: u32 = 64;

fn turned(seat: &Seat, instance: &Instance) -> Vec3 {
    let flat = instance.facing.rotate(Vec3::from(seat.offset).xz());
    Vec3::new(flat.x, seat.offset[1], flat.y)
}

impl Stage<'_> {
    /// The laid-out seat that an agent gets or has, and where it stands from the instance.
    pub(super) fn choose_place(
        self,
        id: AgentId,
        activation: Handle,
        role_index: usize,
    ) -> (Option<u32>, Option<Vec3>) {
        let found = self
            .state
            .activations
            .get(activation)
            .and_then(|group| Some((group, self.state.instances.get(group.instance)?)));
        let Some((group, instance)) = found else { return (None, None) };
        let (roles, here) = (&self.definition(instance).roles, self.position(id) - instance.position);
        let part_of = |member: AgentId| {
            let agent = &self.state.agents[member.index()];
            agent.parts[agent.layer_in(activation)?].as_deref()
        };
        let role = &roles[role_index];
        if !role.seats.is_empty() {
            let is_free = |seat: &u32| {
                !group.members[role_index]
                    .iter()
                    .any(|&member| part_of(member).and_then(|part| part.seat) == Some(*seat))
            };
            let offset = |seat: u32| turned(&role.seats[seat as usize], instance);
            let nearest = || {
                (0..role.seats.len() as u32)
                    .filter(is_free)
                    .min_by_key(|&seat| offset(seat).distance_squared(here).to_bits())
            };
            let seat = part_of(id).and_then(|part| part.seat).or_else(nearest);
            return (seat, seat.map(offset));
        }
        let walkers = roles
            .iter()
            .filter(|role| role.approach.is_some())
            .fold(0u32, |seats, role| seats.saturating_add(role.max));
        let within =
            role.approach.filter(|_| walkers > 1 && group.members_left < MOST_PLACED).map(|approach| approach.within);
        let radius = |agent: AgentId| self.state.bodies.radius(agent.slot());
        let is_free = |place: Vec3| {
            let is_clear_of = |other: AgentId| {
                part_of(other)
                    .and_then(|part| part.place)
                    .is_none_or(|taken| taken.distance(place) >= radius(id) + radius(other) + 2.0 * PLACE_TOLERANCE)
            };
            group.everyone().all(is_clear_of) && self.is_beside(instance.position, place, radius(id))
        };
        (
            None,
            within.and_then(|within| {
                places_round(here.xz(), within - 2.0 * PLACE_TOLERANCE, radius(id)).find(|&place| is_free(place))
            }),
        )
    }

    /// Whether a body can stand at `offset` from a point, on the same side of every wall.
    fn is_beside(self, point: Vec3, offset: Vec3, radius: f32) -> bool {
        self.level().is_none_or(|view| {
            let start = view.level.nearest_standable(point, radius, 2.0 * radius + 0.1);
            start.is_some_and(|start| view.can_walk_straight(start, (point + offset).with_y(start.y), radius))
        })
    }
}

/// Offsets within `reach`, starting on the side that the agent comes from, and fanning out round and then inward.
fn places_round(from: Vec2, reach: f32, radius: f32) -> impl Iterator<Item = Vec3> {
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

impl Casting<'_> {
    /// The way that a laid-out seat faces, if it says.
    pub(super) fn seat_facing(&self, seat: Option<u32>) -> Option<Vec2> {
        Some(self.instance.facing.rotate(direction(self.role.seats.get(seat? as usize)?.facing?)))
    }
}
