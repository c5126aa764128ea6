//! Finds one body's route.

use glam::{Vec2, Vec3};

use super::{Body, BodyEvent};
use crate::geometry::{NONE, flat};
use crate::level::LevelView;
use crate::nav::{NavMesh, Spot, pull_taut, with_search};
use crate::state::DoorState;

/// The work charged for finding the two ends of a route, whether or not a search follows.
const BASE_WORK: u32 = 8;

/// Metres a second below which a walk would never end.
const SLOWEST: f32 = 1e-3;

/// The answer to one request for a path.
#[derive(Clone, Debug)]
pub(super) struct Plan {
    pub work: u32,
    pub searched: bool,
    /// The route, or the event that ends the trip here and now.
    pub outcome: Result<Route, BodyEvent>,
}

#[derive(Clone, Debug)]
pub(super) struct Route {
    /// Where its corners are in the job's list. The last is its end.
    pub corners: std::ops::Range<usize>,
    pub end_height: f32,
    /// Its length after the first corner.
    pub beyond: f32,
    pub polygon: u32,
    pub entering: bool,
    pub careful: bool,
}

/// Whether a body at `position` is close enough to its goal, with no wall between them.
pub(super) fn is_within(view: Option<LevelView>, body: &Body, position: Vec3, goal: Vec3, floor: f32) -> bool {
    let distance = flat(position).distance(body.goal);
    distance <= body.within
        && view.is_none_or(|view| {
            // The ground may rise between the two, but not by a storey.
            let same_floor = view.level.is_flat() || (position.y - floor).abs() <= (0.5 + distance).min(1.5);
            same_floor && view.touches(position, goal)
        })
}

/// Where a body is on its navmesh, if it is on it.
pub(super) fn locate(mesh: &NavMesh, body: &Body, position: Vec3) -> Option<Spot> {
    let known = Spot { polygon: body.polygon, point: flat(position) };
    if mesh.holds(known.polygon, known.point) { Some(known) } else { mesh.nearest(position, 0.0) }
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
    if body.speed < SLOWEST {
        return ended(BodyEvent::Stuck);
    }
    let Some(view) = view else {
        corners.push(body.goal);
        let end_height = position.y;
        let route = Route {
            corners: first..first + 1,
            end_height,
            beyond: 0.0,
            polygon: NONE,
            entering: false,
            careful: false,
        };
        return Plan { work: 1, searched: false, outcome: Ok(route) };
    };
    let Some((start, end)) = ends.flatten() else { return ended(BodyEvent::NoRoute) };
    let mesh = view.level.mesh(body.radius);
    let entering = start.point.distance(flat(position)) > 2.0 * mesh.tolerance;
    with_search(|search| {
        let unlocked = |gate| mesh.door_in(gate, view.state, DoorState::Locked).is_none();
        let outcome = search.path(mesh, start, end, unlocked).ok_or(BodyEvent::NoRoute).map(|corridor| {
            corners.extend(entering.then_some(start.point));
            pull_taut(mesh, start.point, corridor, end.point, |corner| corners.push(corner));
            corners.push(end.point);
            Route {
                corners: first..corners.len(),
                end_height: floor,
                beyond: corners[first..].windows(2).map(|leg| leg[0].distance(leg[1])).sum(),
                polygon: start.polygon,
                entering,
                careful: !mesh.is_flat() || corridor.iter().any(|&edge| mesh.edge(edge).gate != NONE),
            }
        });
        Plan { work: BASE_WORK + search.work(), searched: true, outcome }
    })
}

/// Where the route starts, and the reachable spot nearest to the goal, if that is near enough.
fn find_ends(view: LevelView, body: &Body, position: Vec3, goal: Vec3) -> Option<(Spot, Spot)> {
    let mesh = view.level.mesh(body.radius);
    let start = locate(mesh, body, position).or_else(|| view.footing(mesh, position))?;
    let regions = view.state.regions(mesh);
    let reachable = |spot: Spot| regions[mesh.room_of(spot.polygon)] == regions[mesh.room_of(start.polygon)];
    let end = mesh.nearest(goal, 0.0).filter(|&spot| reachable(spot)).or_else(|| {
        // A goal in the corner of a room is the radius times the root of two from the nearest place to stand.
        let slack = 1.5 * body.radius + if mesh.is_flat() { 0.05 } else { 0.35 };
        let toward = flat(position - goal).normalize_or_zero();
        mesh.nearest_where(goal, body.within + slack, toward, |spot| {
            reachable(spot)
                && mesh.off_floor(spot, goal).0 <= 0.5
                && view.touches(view.level.on_floor(mesh, spot), goal)
        })
    })?;
    let on_the_spot = end.point.distance(body.goal) <= mesh.tolerance / 2.0;
    Some((start, if on_the_spot { Spot { point: body.goal, ..end } } else { end }))
}
