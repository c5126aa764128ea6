//! Sound propagation: the routes from one sound to all its listeners.

use glam::{Vec2, Vec3};
use pique_perception::SoundRoute;

use crate::geometry::{at_height, distance_to_segment, flat, side};
use crate::nav::{FloodRoute, NavMesh, NavPoint, Search, with_search};
use crate::parts::DoorState;
use crate::view::LevelView;

/// The depth in metres to which a source or a listener can be inside a wall and still count as beside it.
const MAX_WALL_DEPTH: f32 = 1.5;

pub(super) fn find_routes(
    view: &LevelView,
    source: Vec3,
    reach: f32,
    listeners: &[[f32; 3]],
    routes: &mut [Option<SoundRoute>],
) {
    let (occluders, scene) = (&view.level.occluders, view.ray_scene());
    with_search(|search| {
        // The flood runs only when the first listener without a clear line needs it.
        let mut flood: Option<Option<Flood>> = None;
        for (listener, route) in listeners.iter().map(|&listener| Vec3::from(listener)).zip(routes) {
            let distance = source.distance(listener);
            if distance > reach || !distance.is_finite() {
                continue;
            }
            if occluders.no_wall(&scene, source, listener) {
                *route = Some(SoundRoute::new(distance, source));
                continue;
            }
            let flood = flood.get_or_insert_with(|| Flood::new(view, search, source, reach));
            let around = flood.as_ref().and_then(|flood| flood.route_to(search, listener));
            let through = view.level.data.wall_loss.map(|loss| {
                let barriers = occluders.barriers(&scene, source, listener);
                SoundRoute::new(distance + barriers.walls as f32 * loss + barriers.door_loss, source)
            });
            *route = around.into_iter().chain(through).min_by(|a, b| a.length.total_cmp(&b.length));
        }
    });
}

/// A finished flood from a sound's source, whose nodes are in the thread's [`Search`].
struct Flood<'a> {
    view: LevelView<'a>,
    sound_mesh: &'a NavMesh,
    source: Vec3,
    start: NavPoint,
}

impl<'a> Flood<'a> {
    fn new(view: &LevelView<'a>, search: &mut Search, source: Vec3, reach: f32) -> Option<Self> {
        let sound_mesh = view.state.with_blocks(view.level.sound_mesh());
        let flood = Self { view: *view, sound_mesh, source, start: sound_mesh.nearest(source, MAX_WALL_DEPTH)? };
        search.flood(sound_mesh, flood.start, reach, |gate| flood.loss(gate).unwrap_or(0.0));
        Some(flood)
    }

    /// Returns the loss at a gate, or `None` if all its doors are open.
    fn loss(&self, gate: u32) -> Option<f32> {
        let shut = self.sound_mesh.doors_in(gate).iter().filter(|&&door| self.view.state.door(door) != DoorState::Open);
        shut.map(|&door| self.view.level.door(door).loss).reduce(f32::max)
    }

    fn route_to(&self, search: &Search, listener: Vec3) -> Option<SoundRoute> {
        let (sound_mesh, start) = (self.sound_mesh, self.start);
        let end = sound_mesh.nearest(listener, MAX_WALL_DEPTH)?;
        let FloodRoute { length, loss, corner, mut edges } = search.flooded_route(sound_mesh, end)?;
        // With no corner the line is straight, and runs between the true ends even if they are inside a wall.
        let length = length.max(flat(self.source - listener).length());

        let is_straight = corner.distance(start.point) <= sound_mesh.tolerance;
        let last_passed = edges.find_map(|edge| {
            if !is_straight && distance_to_segment(edge.start, edge.end, corner) <= sound_mesh.tolerance {
                return Some(NavPoint { polygon: edge.neighbour, point: corner });
            }
            self.loss(edge.gate)?;
            let [right, left] = [edge.start, edge.end].map(|point| side(corner, end.point, point));
            let fraction = if right == left { 0.5 } else { (right / (right - left)).clamp(0.0, 1.0) };
            Some(NavPoint { polygon: edge.neighbour, point: edge.start.lerp(edge.end, fraction) })
        });
        let apparent_source = last_passed.map_or(self.source, |spot| {
            at_height(spot.point, sound_mesh.height(spot) + self.source.y - sound_mesh.height(start))
        });
        Some(SoundRoute::new(Vec2::new(length, self.source.y - listener.y).length() + loss, apparent_source))
    }
}
