//! Keeping a route good after a body has left its line.

use glam::Vec2;
use smallvec::SmallVec;

use super::steer::Stance;
use super::walk::Walker;
use crate::geometry::{flat, side};
use crate::nav::{Spot, Trace, pull_taut, with_search};
use crate::state::DoorState;

/// Metres from its corner within which a body always looks past it, and the steps between looks further off.
const NEAR_CORNER: f32 = 0.5;
const STEPS_BETWEEN_LOOKS: u32 = 8;

impl Walker<'_> {
    /// Whether it is worth looking for the corner after this one, which comes into view as a body crosses their line.
    fn may_see(&self, next: Vec2, before: Vec2) -> bool {
        let (corner, point) = (self.body.corner, flat(*self.position));
        side(corner, next, before) * side(corner, next, point) <= 1e-4
            || point.distance_squared(corner) < NEAR_CORNER * NEAR_CORNER
            || self.surround.step.wrapping_add(self.slot).is_multiple_of(STEPS_BETWEEN_LOOKS)
    }

    /// Skips a corner that the body can now see past, or adds those that have come between it and its corner.
    pub fn mend_route(&mut self, before: Stance) {
        let point = flat(*self.position);
        if let Some((view, mesh)) = before.ground.filter(|(_, mesh)| mesh.holds(self.body.polygon, point)) {
            // The new line may cross a door that the old one passed by.
            self.body.careful |= !view.level.doors().is_empty();
            let spot = Spot { polygon: self.body.polygon, point };
            let unlocked = |gate| mesh.door_in(gate, view.state, DoorState::Locked).is_none();
            let reach = |from: Spot, to: Vec2| match mesh.trace(from, to, unlocked) {
                Trace::Reached(spot) => Some(spot),
                _ => None,
            };
            let corner = reach(spot, self.body.corner);
            // Where floors lie above one another, a line may get to the next corner on the wrong one.
            let same_floor = |short_cut: Spot| {
                let by_corner = || corner.and_then(|corner| reach(corner, short_cut.point));
                mesh.is_flat() || by_corner().is_some_and(|proper| mesh.same_floor(proper, short_cut))
            };
            let next = self.routes.of(self.trip.corners).next().filter(|&next| self.may_see(next, before.spot.point));
            if next.and_then(|next| reach(spot, next)).is_some_and(same_floor) {
                self.next_corner();
            } else if corner.is_none() {
                // It could see the corner a step ago, so this search is a short one.
                let mended = reach(before.spot, self.body.corner).and_then(|corner| {
                    with_search(|search| {
                        let mut added: SmallVec<[Vec2; 4]> = SmallVec::new();
                        let corridor = search.path(mesh, spot, corner, unlocked)?;
                        pull_taut(mesh, point, corridor, corner.point, |corner| added.push(corner));
                        Some(added)
                    })
                });
                let Some(added) = mended else { return self.lose_route() };
                for corner in added.into_iter().rev() {
                    self.body.beyond += corner.distance(self.body.corner);
                    self.routes.push(&mut self.trip.corners, std::mem::replace(&mut self.body.corner, corner));
                }
            }
        }
        self.check_arrival(self.trip.corners.is_empty() && point.distance(self.body.corner) < 1e-3);
    }
}
