//! The routes of one sound to all its listeners.

use glam::{Vec2, Vec3};
use pique_perception::SoundRoute;

use crate::geometry::{distance_to_segment, flat, lifted, side};
use crate::level::LevelView;
use crate::nav::{Arrival, NavMesh, Search, Spot, with_search};
use crate::state::DoorState;

/// How deep in a wall, in metres, a source or a listener still counts as beside it.
const DEEPEST: f32 = 1.5;

pub(super) fn find_routes(
    view: &LevelView,
    source: Vec3,
    reach: f32,
    listeners: &[[f32; 3]],
    routes: &mut [Option<SoundRoute>],
) {
    let occluders = &view.level.occluders;
    with_search(|search| {
        // Made for the first listener who is not in plain earshot, if there is one.
        let mut flood: Option<Option<Flood>> = None;
        for (listener, route) in listeners.iter().map(|&listener| Vec3::from(listener)).zip(routes) {
            let distance = source.distance(listener);
            if distance > reach || !distance.is_finite() {
                continue;
            }
            if occluders.no_wall(view, source, listener) {
                *route = Some(SoundRoute::new(distance, source));
                continue;
            }
            let flood = flood.get_or_insert_with(|| Flood::new(view, search, source, reach));
            let around = flood.as_ref().and_then(|flood| flood.route_to(search, listener));
            let through = view.level.ground.wall_loss.map(|loss| {
                let barriers = occluders.barriers(view, source, listener);
                SoundRoute::new(distance + barriers.walls as f32 * loss + barriers.door_loss, source)
            });
            *route = around.into_iter().chain(through).min_by(|a, b| a.length.total_cmp(&b.length));
        }
    });
}

struct Flood<'a> {
    view: LevelView<'a>,
    air: &'a NavMesh,
    source: Vec3,
    start: Spot,
}

impl<'a> Flood<'a> {
    fn new(view: &LevelView<'a>, search: &mut Search, source: Vec3, reach: f32) -> Option<Self> {
        let air = view.level.air();
        let flood = Self { view: *view, air, source, start: air.nearest(source, DEEPEST)? };
        search.flood(air, flood.start, reach, |gate| flood.loss(gate).unwrap_or(0.0));
        Some(flood)
    }

    /// The loss at a gate, if it is shut.
    fn loss(&self, gate: u32) -> Option<f32> {
        let shut = self.air.doors_in(gate).iter().filter(|&&door| self.view.state.door(door) != DoorState::Open);
        shut.map(|&door| self.view.level.door(door).loss).reduce(f32::max)
    }

    fn route_to(&self, search: &Search, listener: Vec3) -> Option<SoundRoute> {
        let (air, start) = (self.air, self.start);
        let end = air.nearest(listener, DEEPEST)?;
        let Arrival { length, loss, corner, mut edges } = search.flooded_route(air, end)?;
        // With no corner the line is straight, and runs between the true ends even if they are sunk in a wall.
        let length = length.max(flat(self.source - listener).length());

        let is_straight = corner.distance(start.point) <= air.tolerance;
        let last_passed = edges.find_map(|edge| {
            if !is_straight && distance_to_segment(edge.start, edge.end, corner) <= air.tolerance {
                return Some(Spot { polygon: edge.neighbour, point: corner });
            }
            self.loss(edge.gate)?;
            let [right, left] = [edge.start, edge.end].map(|point| side(corner, end.point, point));
            let fraction = if right == left { 0.5 } else { (right / (right - left)).clamp(0.0, 1.0) };
            Some(Spot { polygon: edge.neighbour, point: edge.start.lerp(edge.end, fraction) })
        });
        let apparent_source = last_passed
            .map_or(self.source, |spot| lifted(spot.point, air.height(spot) + self.source.y - air.height(start)));
        Some(SoundRoute::new(Vec2::new(length, self.source.y - listener.y).length() + loss, apparent_source))
    }
}
