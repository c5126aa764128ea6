//! Repairs a body's route after avoidance has moved the body off it.

use glam::Vec2;
use smallvec::SmallVec;

use super::steer::Steering;
use super::walker::Walker;
use crate::geometry::{flat, side};
use crate::nav::{NavPoint, Trace, string_pull, with_search};

/// A body checks for a shortcut in every step within this many metres of its corner, and otherwise once in this many
/// steps.
const NEAR_CORNER: f32 = 0.5;
const SHORTCUT_PERIOD: u32 = 8;

impl Walker<'_> {
    /// Returns whether to test for a shortcut to the `next` corner. That corner comes into view when the body crosses
    /// the line through both corners.
    fn should_try_shortcut(&self, next: Vec2, before: Vec2) -> bool {
        let (corner, point) = (self.body.corner, flat(*self.position));
        if self.trip.makes_detours {
            // The test of a shortcut knows nothing of the bodies that the corners lead round.
            return point.distance(corner) < 0.5 * NEAR_CORNER;
        }
        side(corner, next, before) * side(corner, next, point) <= 1e-4
            || point.distance_squared(corner) < NEAR_CORNER * NEAR_CORNER
            || self.context.step.wrapping_add(self.slot).is_multiple_of(SHORTCUT_PERIOD)
    }

    /// Skips a corner that the body can now see past, or adds the corners that have come between the body and its
    /// current corner.
    pub fn repair_route(&mut self, before: Steering) {
        let point = flat(*self.position);
        let spot = before.nav.and_then(|(_, mesh)| match mesh.contains(self.body.polygon, point) {
            true => Some(NavPoint { polygon: self.body.polygon, point }),
            // A body keeps no id of a piece that blocks have cut.
            false => mesh.is_carved().then(|| mesh.nearest(*self.position, 0.0)).flatten(),
        });
        if let Some(((view, mesh), spot)) = before.nav.zip(spot) {
            // The new line may cross a door that the old line missed.
            self.body.needs_mesh_checks |= !view.level.doors().is_empty();
            let unlocked = |gate| view.is_unlocked(mesh, gate);
            let reach = |from: NavPoint, to: Vec2| match mesh.trace(from, to, unlocked) {
                Trace::Reached(spot) => Some(spot),
                _ => None,
            };
            let corner = reach(spot, self.body.corner);
            // Where floors lie above one another, a line may get to the next corner on the wrong one.
            let same_floor = |short_cut: NavPoint| {
                let by_corner = || corner.and_then(|corner| reach(corner, short_cut.point));
                mesh.is_flat() || by_corner().is_some_and(|proper| mesh.same_floor(proper, short_cut))
            };
            let next = self
                .routes
                .of(self.trip.corners)
                .next()
                .filter(|&next| self.should_try_shortcut(next, before.spot.point));
            if next.and_then(|next| reach(spot, next)).is_some_and(same_floor) {
                self.next_corner();
            } else if corner.is_none() {
                // The body could see the corner a step ago, so this search is short.
                let repaired = reach(before.spot, self.body.corner).and_then(|corner| {
                    with_search(|search| {
                        let mut added: SmallVec<[Vec2; 4]> = SmallVec::new();
                        let corridor = search.path(mesh, spot, corner, unlocked)?;
                        string_pull(mesh, point, corridor, corner.point, |corner| added.push(corner));
                        Some(added)
                    })
                });
                let Some(added) = repaired else { return self.lose_route() };
                for corner in added.into_iter().rev() {
                    self.body.length_after_corner += corner.distance(self.body.corner);
                    self.routes.push(&mut self.trip.corners, std::mem::replace(&mut self.body.corner, corner));
                }
            }
        } else if before.nav.is_none() && self.trip.makes_detours && self.should_try_shortcut(point, point) {
            self.next_corner();
        }
        self.check_arrival(self.trip.corners.is_empty() && point.distance(self.body.corner) < 1e-3);
    }
}
