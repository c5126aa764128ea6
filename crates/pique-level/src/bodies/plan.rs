//! Finds one body's route.

use glam::{Vec2, Vec3};
use smallvec::SmallVec;

use super::body::{Body, BodyEvent};
use super::detour::{Blocker, Detour};
use super::steer::Steering;
use crate::geometry::{NONE, distance_to_segment, flat};
use crate::nav::{Edge, NavMesh, NavPoint, Search, string_pull, with_search};
use crate::route_queries::Journey;
use crate::touch::HEADROOM;
use crate::view::LevelView;

/// The work charged for finding the two ends of a route, whether or not a search follows.
const BASE_WORK: u32 = 8;

/// The speed in metres a second below which a walk would never end.
const MIN_SPEED: f32 = 1e-3;

/// The most passages that one request finds blocked by bodies before it gives up looking for another.
const MAX_BLOCKED_PASSAGES: usize = 6;

/// The result of one path request.
#[derive(Clone, Debug)]
pub(super) struct Plan {
    pub work: u32,
    pub searched: bool,
    /// The route, or the event that ends the walk immediately.
    pub outcome: Result<Route, BodyEvent>,
    /// The slots of the bodies that block the route, if there is no way round them.
    pub in_the_way: SmallVec<[u32; 2]>,
}

#[derive(Clone, Debug)]
pub(super) struct Route {
    /// The range of the route's corners in the job's list. The last corner is the route's end.
    pub corners: std::ops::Range<usize>,
    pub end_height: f32,
    /// The length of the route after its first corner.
    pub length_after_corner: f32,
    pub polygon: u32,
    pub off_mesh: bool,
    pub needs_mesh_checks: bool,
}

/// Returns whether a body at `position` is close enough to its goal, and can touch it.
pub(super) fn is_within(view: Option<LevelView>, body: &Body, position: Vec3, goal: Vec3, floor: f32) -> bool {
    let distance = flat(position).distance(body.goal);
    distance <= body.within
        && view.is_none_or(|view| {
            // The ground may rise between the body and its goal, but not by a storey.
            let same_floor = view.level.is_flat() || (position.y - floor).abs() <= (0.5 + distance).min(HEADROOM);
            same_floor && view.can_touch(position, goal)
        })
}

/// Returns a body's point on its navmesh, or `None` if the body is off the navmesh.
pub(super) fn locate(mesh: &NavMesh, body: &Body, position: Vec3) -> Option<NavPoint> {
    let known = NavPoint { polygon: body.polygon, point: flat(position) };
    if mesh.contains(known.polygon, known.point) { Some(known) } else { mesh.nearest(position, 0.0) }
}

/// One body's request for a route.
pub(super) struct PathRequest<'a> {
    pub view: Option<LevelView<'a>>,
    pub body: &'a Body,
    pub position: Vec3,
    pub goal: Vec3,
    /// The bodies to go round. There are none unless the walker has been wedged.
    pub blockers: &'a [Blocker],
}

impl<'a> PathRequest<'a> {
    /// Plans the route, and adds its corners to `corners`.
    pub fn plan(&self, corners: &mut Vec<Vec2>) -> Plan {
        let mut plan =
            Plan { work: BASE_WORK, searched: false, outcome: Err(BodyEvent::NoRoute), in_the_way: SmallVec::new() };
        plan.outcome = self.find_route(corners, &mut plan);
        plan
    }

    fn find_route(&self, corners: &mut Vec<Vec2>, plan: &mut Plan) -> Result<Route, BodyEvent> {
        let &Self { view, body, position, goal, .. } = self;
        if !flat(goal - position).length().is_finite() || !goal.is_finite() {
            return Err(BodyEvent::NoRoute);
        }
        let ends = view.and_then(|view| self.find_ends(view));
        let floor = view.zip(ends).map_or(goal.y, |(view, (_, end))| view.mesh(body.radius).height(end));
        if is_within(view, body, position, goal, floor) {
            return Err(BodyEvent::Arrived);
        }
        if body.speed < MIN_SPEED {
            return Err(BodyEvent::Stuck);
        }
        let mut route = Route {
            corners: corners.len()..corners.len(),
            end_height: position.y,
            length_after_corner: 0.0,
            polygon: NONE,
            off_mesh: false,
            needs_mesh_checks: false,
        };
        match view {
            None => self.cross_open_ground(corners, plan),
            Some(view) => {
                let ((start, end), mesh) = (ends.ok_or(BodyEvent::NoRoute)?, view.mesh(body.radius));
                (route.end_height, route.polygon, plan.searched) = (floor, mesh.lasting_id(start.polygon), true);
                route.off_mesh = start.point.distance(flat(position)) > 2.0 * mesh.tolerance;
                if route.off_mesh {
                    corners.push(start.point);
                }
                let search = |search: &mut Search| self.search(search, view, [start, end], corners, plan);
                route.needs_mesh_checks = with_search(search).ok_or(BodyEvent::NoRoute)?;
            }
        }
        route.corners.end = corners.len();
        route.length_after_corner = corners[route.corners.clone()].windows(2).map(|leg| leg[0].distance(leg[1])).sum();
        Ok(route)
    }

    fn find_ends(&self, view: LevelView) -> Option<(NavPoint, NavPoint)> {
        let &Self { body, position, goal, .. } = self;
        let mesh = view.mesh(body.radius);
        let start = locate(mesh, body, position).or_else(|| view.locate_or_nearest(mesh, position))?;
        let journey = Journey { from: position, to: goal, within: body.within, radius: body.radius, speed: body.speed };
        Some((start, view.route_end(mesh, start, journey)?))
    }

    fn detour(&self, spot: NavPoint) -> Detour<'a> {
        let &Self { view, body, position, blockers, .. } = self;
        let walker = Steering { spot, radius: body.radius, nav: view.map(|view| (view, view.mesh(body.radius))) };
        Detour { walker, height: position.y, within: body.within, blockers, work: 0 }
    }

    /// Adds the corners of a route in a world with no level.
    fn cross_open_ground(&self, corners: &mut Vec<Vec2>, plan: &mut Plan) {
        plan.work = 1;
        if self.blockers.is_empty() {
            return corners.push(self.body.goal);
        }
        let (mut detour, mut route) =
            (self.detour(NavPoint { polygon: NONE, point: flat(self.position) }), vec![self.body.goal]);
        plan.in_the_way = detour.bend(&mut route).err().map(|blockage| blockage.fixed).unwrap_or_default();
        plan.work += detour.work;
        corners.extend(route);
    }

    /// Adds the corners of a route over the navmesh, and returns whether each step on it must be checked against that.
    fn search(
        &self,
        search: &mut Search,
        view: LevelView,
        [start, end]: [NavPoint; 2],
        corners: &mut Vec<Vec2>,
        plan: &mut Plan,
    ) -> Option<bool> {
        let mesh = view.mesh(self.body.radius);
        if !self.blockers.is_empty()
            && let Some(route) = self.search_round_bodies(search, view, [start, end], plan)
        {
            plan.in_the_way.clear();
            corners.extend(route);
            return Some(true);
        }
        let first = corners.len();
        let crosses_a_door = search.path(mesh, start, end, |gate| view.is_unlocked(mesh, gate)).map(|corridor| {
            string_pull(mesh, start.point, corridor, end.point, |corner| corners.push(corner));
            corners.push(end.point);
            corridor.iter().any(|&edge| mesh.edge(edge).gate != NONE)
        });
        plan.work += search.work();
        let brushes_a_door = || {
            let mut legs = [&start.point].into_iter().chain(&corners[first..]).zip(&corners[first..]);
            !view.level.doors().is_empty() && legs.any(|(&from, &to)| view.brushes_a_door(from, to, self.body.radius))
        };
        Some(crosses_a_door? || !mesh.is_flat() || brushes_a_door())
    }

    /// Finds a route that passes no blocker. Each passage that turns out to be blocked is closed to the next search.
    fn search_round_bodies(
        &self,
        search: &mut Search,
        view: LevelView,
        [start, end]: [NavPoint; 2],
        plan: &mut Plan,
    ) -> Option<Vec<Vec2>> {
        let mesh = view.mesh(self.body.radius);
        let mut closed: SmallVec<[u32; MAX_BLOCKED_PASSAGES]> = SmallVec::new();
        while closed.len() < MAX_BLOCKED_PASSAGES {
            let is_passable = |edge: &Edge| {
                view.is_unlocked(mesh, edge.gate) && !closed.iter().any(|&id| std::ptr::eq(mesh.edge(id), edge))
            };
            let corridor = search.path_where(mesh, start, end, is_passable).map(<[u32]>::to_vec);
            plan.work += search.work();
            let (corridor, mut route, mut detour) = (corridor?, Vec::new(), self.detour(start));
            string_pull(mesh, start.point, &corridor, end.point, |corner| route.push(corner));
            route.push(end.point);
            let bent = detour.bend(&mut route);
            plan.work += detour.work;
            let Err(blockage) = bent else { return Some(route) };
            plan.in_the_way.extend(blockage.fixed);
            let distance = |&id: &u32| distance_to_segment(mesh.edge(id).start, mesh.edge(id).end, blockage.point);
            closed.push(corridor.into_iter().min_by_key(|id| distance(id).to_bits())?);
        }
        None
    }
}
