//! Questions about the route that a body could take: where it would end, and how long it is.

use glam::{Vec2, Vec3};

use crate::geometry::flat;
use crate::nav::{NavMesh, NavPoint, Trace, string_pull, with_search};
use crate::parts::{DoorId, DoorState};
use crate::view::LevelView;

/// A walk that a body might make.
#[derive(Clone, Copy, Debug)]
pub struct Journey {
    /// Where the body is.
    pub from: Vec3,
    /// The goal.
    pub to: Vec3,
    /// The distance from the goal that counts as arriving.
    pub within: f32,
    /// The body's radius.
    pub radius: f32,
    /// The body's speed in metres a second, by which the time of a link is weighed against a walk.
    pub speed: f32,
}

impl LevelView<'_> {
    /// Returns the length of a journey's route, or `None` if there is none, and calls `leg` with the two ends of each
    /// straight part. The length is never less than the straight line. The search's work is added to `work`.
    pub fn route_length(&self, journey: Journey, work: &mut u32, leg: &mut dyn FnMut(Vec2, Vec2)) -> Option<f32> {
        if self.level.links().is_empty() {
            return self.walk_length(journey, work, leg);
        }
        let (mut length, mut from) = (0.0, journey.from);
        for crossing in self.crossings_on(journey, work)? {
            let [entry, exit] = self.ends_of(crossing, journey.radius)?;
            length += self.walk_length(Journey { from, to: entry, within: 0.0, ..journey }, work, leg)?
                + entry.distance(exit);
            leg(flat(entry), flat(exit));
            from = exit;
        }
        Some(length + self.walk_length(Journey { from, ..journey }, work, leg)?)
    }

    /// Does the same for a route that uses no link.
    pub(crate) fn walk_length(&self, journey: Journey, work: &mut u32, leg: &mut dyn FnMut(Vec2, Vec2)) -> Option<f32> {
        let mesh = self.mesh(journey.radius);
        let start = self.locate_or_nearest(mesh, journey.from)?;
        let end = self.route_end(mesh, start, journey)?;
        let unlocked = |gate| self.is_unlocked(mesh, gate);
        let (mut length, mut last) = (0.0, flat(journey.from));
        let mut add_corner = |corner: Vec2| {
            leg(last, corner);
            length += std::mem::replace(&mut last, corner).distance(corner);
        };
        if !matches!(mesh.trace(start, end.point, unlocked), Trace::Reached(spot) if mesh.same_floor(spot, end)) {
            with_search(|search| {
                let corridor = search.path(mesh, start, end, unlocked);
                let found = corridor.map(|it| string_pull(mesh, start.point, it, end.point, &mut add_corner));
                *work += search.work();
                found
            })?;
        }
        add_corner(end.point);
        Some(journey.from.distance(journey.to).max(length + end.point.distance(flat(journey.to))))
    }

    /// If a journey has no route, returns the point nearest to its goal that the body can get to.
    pub fn nearest_if_unreachable(&self, journey: Journey) -> Option<Vec3> {
        let mesh = self.mesh(journey.radius);
        let start = self.locate_or_nearest(mesh, journey.from)?;
        let has_links = !self.level.links().is_empty();
        if self.route_end(mesh, start, journey).is_some() || has_links && self.crossings_on(journey, &mut 0).is_some() {
            return None;
        }
        let (toward, reach) = (flat(journey.from - journey.to).normalize_or_zero(), journey.from.distance(journey.to));
        let nearest = mesh.nearest_where(journey.to, reach, toward, self.walks_from(mesh, start));
        Some(self.level.on_floor(mesh, self.step_back_from_doors(mesh, nearest.unwrap_or(start), &[])))
    }

    /// Returns the first locked door on the route that a journey would take if no door were locked.
    pub fn locked_door_on(&self, journey: Journey) -> Option<DoorId> {
        let mesh = self.mesh(journey.radius);
        let start = self.locate_or_nearest(mesh, journey.from)?;
        let end = mesh.nearest(journey.to, journey.within + 2.0 * journey.radius)?;
        with_search(|search| {
            let corridor = search.path(mesh, start, end, |_| true)?;
            corridor.iter().find_map(|&edge| self.door_in(mesh, mesh.edge(edge).gate, DoorState::Locked))
        })
    }

    /// Returns where a route from `start` ends: the reachable point nearest to the goal, if that is near enough and the
    /// goal can be touched from it.
    pub(crate) fn route_end(&self, mesh: &NavMesh, start: NavPoint, journey: Journey) -> Option<NavPoint> {
        let Journey { from, to: goal, within, radius, .. } = journey;
        let mut reachable = self.walks_from(mesh, start);
        let stand = |spot| self.step_back_from_locked_doors(mesh, spot);
        let end = mesh.nearest(goal, 0.0).filter(|&spot| reachable(spot)).or_else(|| {
            // A goal in the corner of a room is sqrt(2) radii from the nearest point where the body can stand.
            let slack = 1.5 * radius + if mesh.is_flat() { 0.05 } else { 0.35 };
            mesh.nearest_where(goal, within + slack, flat(from - goal).normalize_or_zero(), |spot| {
                reachable(spot)
                    && mesh.off_floor(spot, goal).0 <= 0.5
                    && self.can_touch(self.level.on_floor(mesh, stand(spot)), goal)
            })
        });
        let end = stand(end?);
        let on_the_spot = end.point.distance(flat(goal)) <= mesh.tolerance / 2.0;
        Some(if on_the_spot { NavPoint { point: flat(goal), ..end } } else { end })
    }
}
