//! Finds one body's route.

use glam::{Vec2, Vec3};

use super::body::{Body, BodyEvent};
use crate::geometry::{NONE, flat};
use crate::nav::{NavMesh, NavPoint, string_pull, with_search};
use crate::view::LevelView;

/// The work charged for finding the two ends of a route, whether or not a search follows.
const BASE_WORK: u32 = 8;

/// The speed in metres a second below which a walk would never end.
const MIN_SPEED: f32 = 1e-3;

/// The result of one path request.
#[derive(Clone, Debug)]
pub(super) struct Plan {
    pub work: u32,
    pub searched: bool,
    /// The route, or the event that ends the walk immediately.
    pub outcome: Result<Route, BodyEvent>,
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

/// Returns whether a body at `position` is close enough to its goal, with no wall between them.
pub(super) fn is_within(view: Option<LevelView>, body: &Body, position: Vec3, goal: Vec3, floor: f32) -> bool {
    let distance = flat(position).distance(body.goal);
    distance <= body.within
        && view.is_none_or(|view| {
            // The ground may rise between the body and its goal, but not by a storey.
            let same_floor = view.level.is_flat() || (position.y - floor).abs() <= (0.5 + distance).min(1.5);
            same_floor && view.can_touch(position, goal)
        })
}

/// Returns a body's point on its navmesh, or `None` if the body is off the navmesh.
pub(super) fn locate(mesh: &NavMesh, body: &Body, position: Vec3) -> Option<NavPoint> {
    let known = NavPoint { polygon: body.polygon, point: flat(position) };
    if mesh.contains(known.polygon, known.point) { Some(known) } else { mesh.nearest(position, 0.0) }
}

/// Plans a route, and adds its corners to `corners`.
pub(super) fn plan(view: Option<LevelView>, body: &Body, position: Vec3, goal: Vec3, corners: &mut Vec<Vec2>) -> Plan {
    let ended = |event| Plan { work: BASE_WORK, searched: false, outcome: Err(event) };
    if !flat(goal - position).length().is_finite() || !goal.is_finite() {
        return ended(BodyEvent::NoRoute);
    }
    let first = corners.len();
    let ends = view.map(|view| find_ends(view, body, position, goal));
    let floor = view.zip(ends.flatten()).map_or(goal.y, |(view, (_, end))| view.level.mesh(body.radius).height(end));
    if is_within(view, body, position, goal, floor) {
        return ended(BodyEvent::Arrived);
    }
    if body.speed < MIN_SPEED {
        return ended(BodyEvent::Stuck);
    }
    let Some(view) = view else {
        corners.push(body.goal);
        let end_height = position.y;
        let route = Route {
            corners: first..first + 1,
            end_height,
            length_after_corner: 0.0,
            polygon: NONE,
            off_mesh: false,
            needs_mesh_checks: false,
        };
        return Plan { work: 1, searched: false, outcome: Ok(route) };
    };
    let Some((start, end)) = ends.flatten() else { return ended(BodyEvent::NoRoute) };
    let mesh = view.level.mesh(body.radius);
    let off_mesh = start.point.distance(flat(position)) > 2.0 * mesh.tolerance;
    with_search(|search| {
        let unlocked = |gate| view.state.is_unlocked(mesh, gate);
        let outcome = search.path(mesh, start, end, unlocked).ok_or(BodyEvent::NoRoute).map(|corridor| {
            if off_mesh {
                corners.push(start.point);
            }
            string_pull(mesh, start.point, corridor, end.point, |corner| corners.push(corner));
            corners.push(end.point);
            Route {
                corners: first..corners.len(),
                end_height: floor,
                length_after_corner: corners[first..].windows(2).map(|leg| leg[0].distance(leg[1])).sum(),
                polygon: start.polygon,
                off_mesh,
                needs_mesh_checks: !mesh.is_flat() || corridor.iter().any(|&edge| mesh.edge(edge).gate != NONE),
            }
        });
        Plan { work: BASE_WORK + search.work(), searched: true, outcome }
    })
}

/// Returns the start of the route and the reachable point nearest to the goal, if that point is near enough.
fn find_ends(view: LevelView, body: &Body, position: Vec3, goal: Vec3) -> Option<(NavPoint, NavPoint)> {
    let mesh = view.level.mesh(body.radius);
    let start = locate(mesh, body, position).or_else(|| view.locate_or_nearest(mesh, position))?;
    let regions = view.state.regions(mesh);
    let reachable = |spot: NavPoint| regions[mesh.room_of(spot.polygon)] == regions[mesh.room_of(start.polygon)];
    let end = mesh.nearest(goal, 0.0).filter(|&spot| reachable(spot)).or_else(|| {
        // A goal in the corner of a room is sqrt(2) radii from the nearest point where the body can stand.
        let slack = 1.5 * body.radius + if mesh.is_flat() { 0.05 } else { 0.35 };
        let toward = flat(position - goal).normalize_or_zero();
        mesh.nearest_where(goal, body.within + slack, toward, |spot| {
            reachable(spot)
                && mesh.off_floor(spot, goal).0 <= 0.5
                && view.can_touch(view.level.on_floor(mesh, spot), goal)
        })
    })?;
    let on_the_spot = end.point.distance(body.goal) <= mesh.tolerance / 2.0;
    Some((start, if on_the_spot { NavPoint { point: body.goal, ..end } } else { end }))
}
