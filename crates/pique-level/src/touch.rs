//! The one test of whether a body can touch something, and the distance that bodies keep from shut doors.

use std::ops::{ControlFlow, Range};

use glam::{Vec2, Vec3};

use crate::geometry::{Rect, distance_to_segment, flat, nearest_on_segment, side};
use crate::nav::{NavMesh, NavPoint};
use crate::parts::{DoorId, DoorState};
use crate::view::LevelView;

const CHEST_HEIGHT: f32 = 1.5;
const MAX_WALL_DEPTH: f32 = 4.0;

/// Floors that differ in height by more than this many metres are different floors.
pub(crate) const HEADROOM: f32 = 1.5;

/// The share of its radius that a body keeps from a shut door. The rest allows for rounding.
const DOOR_CLEARANCE: f32 = 0.98;

impl LevelView<'_> {
    /// Returns whether a body at `stand` could touch `target`, however far apart they are: no wall, window or shut door
    /// is between them, and they are on one floor.
    ///
    /// A target that is embedded in a wall can be touched from the side that it is nearest to, and one that is in a
    /// window from both sides.
    pub fn can_touch(&self, stand: Vec3, target: Vec3) -> bool {
        let surface = || self.level.sound_mesh().nearest(target, MAX_WALL_DEPTH);
        let is_on_this_floor = |spot| (self.level.sound_mesh().height(spot) - stand.y).abs() <= HEADROOM;
        if !(self.level.is_flat() || (target.y - stand.y).abs() <= 0.5 || surface().is_some_and(is_on_this_floor)) {
            return false;
        }
        let from = stand + Vec3::Y * CHEST_HEIGHT;
        let to = if self.level.is_flat() { target.with_y(from.y) } else { target.with_y(target.y.max(from.y)) };
        let clear =
            |slack: f32| self.level.occluders.nothing_solid(&self.ray_scene(), from, to.move_towards(from, slack), to);
        clear(0.02)
            || surface().is_some_and(|surface| {
                let depth = surface.point.distance(flat(target));
                depth > 0.0 && clear(0.05 + 1.5 * depth)
            })
    }

    /// Moves a point of a navmesh away from each shut door that a body there would overlap. A door has no thickness on
    /// the navmesh, so nothing else keeps a body out of it.
    ///
    /// The point may stay as near to a door as any of `allowed` is, so that a body which is already too near can move.
    pub(crate) fn step_back_from_doors(&self, mesh: &NavMesh, spot: NavPoint, allowed: &[Vec2]) -> NavPoint {
        self.step_back(mesh, spot, allowed, |state| state != DoorState::Open)
    }

    /// Does the same for locked doors alone. A walk may be meant to end in a doorway whose door it opens on the way.
    pub(crate) fn step_back_from_locked_doors(&self, mesh: &NavMesh, spot: NavPoint) -> NavPoint {
        self.step_back(mesh, spot, &[], |state| state == DoorState::Locked)
    }

    fn step_back(
        &self,
        mesh: &NavMesh,
        mut spot: NavPoint,
        allowed: &[Vec2],
        is_solid: fn(DoorState) -> bool,
    ) -> NavPoint {
        if self.level.doors().is_empty() {
            return spot;
        }
        for id in self.level.door_cells.near(Rect::around(spot.point, mesh.clearance)).map(DoorId) {
            if !is_solid(self.door(id)) {
                continue;
            }
            let door = self.level.door(id);
            let (start, end) = (flat(door.from), flat(door.to));
            let nearest = nearest_on_segment(start, end, spot.point);
            let distances = allowed.iter().map(|&point| distance_to_segment(start, end, point));
            let keep = distances.fold(DOOR_CLEARANCE * mesh.clearance, f32::min);
            let distance = spot.point.distance(nearest);
            if distance >= keep || !self.level.is_on_floor_of(door, mesh.height(spot)) {
                continue;
            }
            // A point on the door's own line belongs to the side that its polygon is on.
            let away = if distance > 2.0 * mesh.tolerance {
                (spot.point - nearest) / distance
            } else {
                let polygon_side: f32 = mesh.corners(spot.polygon).map(|corner| side(start, end, flat(corner))).sum();
                (end - start).normalize().perp() * polygon_side.signum()
            };
            spot = mesh.slide(spot, nearest + away * keep, |gate| self.is_open(mesh, gate));
        }
        spot
    }

    /// Returns a door that is shut and not locked, and that a body at a point is up against.
    pub(crate) fn shut_door_beside(&self, mesh: &NavMesh, position: Vec3) -> Option<DoorId> {
        let reach = 1.2 * mesh.clearance;
        let mut doors = self.level.door_cells.near(Rect::around(flat(position), reach)).map(DoorId);
        doors.find(|&door| self.door(door) == DoorState::Shut && self.level.in_doorway(door, position, reach))
    }

    /// Returns whether a body that walks a straight leg comes within `radius` of any door, open or not, without
    /// crossing it.
    pub(crate) fn brushes_a_door(&self, from: Vec2, to: Vec2, radius: f32) -> bool {
        let cells = &self.level.door_cells;
        let is_near = |&id: &u32| {
            let door = self.level.door(DoorId(id));
            let (start, end) = (flat(door.from), flat(door.to));
            [from, to].iter().any(|&point| distance_to_segment(start, end, point) < radius)
                || [start, end].iter().any(|&point| distance_to_segment(from, to, point) < radius)
        };
        let visit = |run: Range<usize>| {
            if cells.all_items()[run].iter().any(is_near) { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        };
        cells.along(from, to, radius, visit).is_break()
    }
}
