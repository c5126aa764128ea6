//! Path following: one body's step along its route.

use glam::{Vec2, Vec3};

use super::body::{AvoidanceMode, Body, BodyEvent, Mode, STUCK_TIMEOUT, Trip};
use super::context::StepContext;
use super::plan::{is_within, locate};
use super::report::JobReport;
use super::routes::Routes;
use super::yielding::YieldState;
use crate::geometry::{at_height, flat};
use crate::nav::{NavMesh, NavPoint, Trace};
use crate::parts::DoorState;
use crate::view::LevelView;

/// Ends a walk. Returns the event to report, or `None` if the body was only returning home, which the caller did
/// not ask for.
pub(super) fn finish_walk(
    body: &mut Body,
    yielding: &mut YieldState,
    facing: &mut Vec2,
    event: BodyEvent,
) -> Option<BodyEvent> {
    (body.mode, body.avoidance) = (Mode::Stopping, AvoidanceMode::Cautious);
    if let Some(home) = yielding.home {
        *facing = home.facing;
    }
    *yielding = YieldState::default();
    yielding.stopped_in_crowd = event == BodyEvent::Crowded;
    (!std::mem::take(&mut body.returning)).then_some(event)
}

/// One body's columns, borrowed for a step.
pub(super) struct Walker<'a> {
    pub slot: u32,
    pub position: &'a mut Vec3,
    pub facing: &'a mut Vec2,
    pub velocity: &'a mut Vec2,
    pub body: &'a mut Body,
    pub trip: &'a mut Trip,
    pub yielding: &'a mut YieldState,
    pub routes: &'a mut Routes,
    pub report: &'a mut JobReport,
    pub context: &'a StepContext<'a>,
}

impl<'a> Walker<'a> {
    /// Returns the level as it is to this body.
    #[inline]
    pub fn view(&self) -> Option<LevelView<'a>> {
        let view = self.context.view?;
        Some(if view.level.access.of_doors.is_empty() { view } else { view.with_keys(self.trip.keys) })
    }

    pub fn finish(&mut self, event: BodyEvent) {
        (self.trip.wants_path, self.trip.squeezes_past_doors) = (false, false);
        if let Some(event) = finish_walk(self.body, self.yielding, self.facing, event) {
            self.report.events.push((self.slot, event));
        }
    }

    pub fn lose_route(&mut self) {
        (self.body.mode, self.body.avoidance) = (Mode::Waiting, AvoidanceMode::Cautious);
        self.report.needs_path.push(self.slot);
    }

    pub fn route_is_locked(&self) -> bool {
        let Some(view) = self.view().filter(|_| self.body.needs_mesh_checks) else { return false };
        let mesh = view.mesh(self.body.radius);
        let unlocked = |gate| view.is_unlocked(mesh, gate);
        let point = if self.body.off_mesh { self.body.corner } else { flat(*self.position) };
        let mut corners = std::iter::once(self.body.corner).chain(self.routes.of(self.trip.corners));
        let leg = |spot, corner| match mesh.trace(spot, corner, unlocked) {
            Trace::Reached(spot) => Some(spot),
            _ => None,
        };
        locate(mesh, self.body, at_height(point, self.position.y))
            .and_then(|spot| corners.try_fold(spot, leg))
            .is_none()
    }

    /// Walks a whole step's distance, round as many corners as that takes.
    pub fn follow_route(&mut self) {
        let stride = self.body.speed * self.context.seconds;
        let (mut left, start) = (stride, *self.position);
        let at_end = loop {
            let (direction, distance) = (self.body.corner - flat(*self.position)).normalize_and_length();
            let wanted = left.min(distance);
            let travel = self.advance(direction, wanted, distance);
            if travel > 1e-4 {
                *self.facing = direction;
            }
            left -= travel;
            if travel < distance {
                break false;
            }
            self.body.off_mesh = false;
            if !self.next_corner() {
                break true;
            }
        };
        *self.velocity = *self.facing * ((stride - left) / self.context.seconds);
        if self.body.mode == Mode::Walking {
            self.check_arrival(at_end);
        }
        // A door that stays shut can stall a body. So can a very slow move that is lost in rounding, far from the
        // origin.
        self.trip.stalled = if *self.position == start { self.trip.stalled + self.context.seconds } else { 0.0 };
        if self.trip.stalled > STUCK_TIMEOUT && self.body.mode != Mode::Stopping {
            self.finish(BodyEvent::Stuck);
        }
    }

    /// Advances to the route's next corner, and returns false if there is none.
    pub fn next_corner(&mut self) -> bool {
        let Some(corner) = self.routes.pop(&mut self.trip.corners) else { return false };
        let length_after_corner = self.body.length_after_corner - corner.distance(self.body.corner);
        self.body.length_after_corner = if self.trip.corners.is_empty() { 0.0 } else { length_after_corner.max(0.0) };
        self.body.corner = corner;
        true
    }

    pub fn check_arrival(&mut self, at_end: bool) {
        // The trip is read only close to the goal, which keeps it out of the cache for the rest of the walk.
        if !at_end && flat(*self.position).distance_squared(self.body.goal) > self.body.within * self.body.within {
            return;
        }
        let goal = at_height(self.body.goal, self.trip.goal_height);
        if self.trip.wants_path {
            // The route leads to an older goal.
            self.body.mode = if at_end { Mode::Waiting } else { Mode::Walking };
        } else if at_end || is_within(self.context.view, self.body, *self.position, goal, self.trip.end_height) {
            self.finish(BodyEvent::Arrived);
        }
    }

    /// Moves up to `wanted` metres toward the corner, which is `distance` away, and returns how far the body went.
    fn advance(&mut self, direction: Vec2, wanted: f32, distance: f32) -> f32 {
        let (from, corner) = (flat(*self.position), self.body.corner);
        let point_at = |travel: f32| if travel >= distance { corner } else { from + direction * travel };
        let Some(view) = self.view().filter(|_| self.body.needs_mesh_checks && !self.body.off_mesh) else {
            let on_flat_level = self.context.view.is_some_and(|view| view.level.is_flat());
            *self.position = at_height(point_at(wanted), if on_flat_level { 0.0 } else { self.position.y });
            return wanted;
        };
        let mesh = view.mesh(self.body.radius);
        let Some(spot) = locate(mesh, self.body, *self.position) else {
            self.lose_route();
            return 0.0;
        };
        let travel = wanted.min(self.room_before_door(view, mesh, spot, direction, distance));
        let moved = mesh.slide(spot, point_at(travel), |gate| view.is_open(mesh, gate));
        let spot = self.keep_clear_of_doors(view, mesh, spot, moved);
        self.body.polygon = mesh.lasting_id(spot.polygon);
        *self.position = view.level.on_floor(mesh, spot);
        // A body that a door has turned aside is not at its corner.
        if spot == moved { travel } else { travel.min(0.999 * distance) }
    }

    /// Returns where a step along the route ends if the body is not to overlap a shut door.
    fn keep_clear_of_doors(&mut self, view: LevelView, mesh: &NavMesh, from: NavPoint, to: NavPoint) -> NavPoint {
        let step_back = |spot, allowed: &[Vec2]| view.step_back_from_doors(mesh, spot, allowed);
        let clear = step_back(to, &[from.point]);
        if clear == to || self.trip.squeezes_past_doors {
            return to;
        }
        // The route may go through the door at a slant, or turn into it at a corner that is right at the door.
        let is_open = |gate| view.is_open(mesh, gate);
        let Trace::Reached(corner) = mesh.trace(from, self.body.corner, is_open) else {
            self.find_way_past_door(view, mesh);
            return clear;
        };
        let (clear_corner, next) = (step_back(corner, &[]), self.routes.of(self.trip.corners).next());
        let leads_on = |next| matches!(mesh.trace(clear_corner, next, is_open), Trace::Reached(_));
        if clear_corner != corner && !next.is_none_or(leads_on) {
            self.find_way_past_door(view, mesh);
            return clear;
        }
        self.body.corner = clear_corner.point;
        // The body goes round the end of a door at full speed, even where that brings it no nearer to its corner.
        let (allowed, stride) = ([from.point, self.body.corner], from.point.distance(to.point));
        let along = (step_back(to, &allowed).point - from.point).normalize_or_zero();
        let clear = step_back(mesh.slide(from, from.point + along * stride, is_open), &allowed);
        if clear.point.distance(from.point) < 0.3 * stride {
            self.find_way_past_door(view, mesh);
        }
        clear
    }

    /// Gets a body past a door that leaves less room beside a wall than the navmesh knows of. It asks for the door to be
    /// opened, or else squeezes past.
    fn find_way_past_door(&mut self, view: LevelView, mesh: &NavMesh) {
        if let Some(door) = view.shut_door_beside(mesh, *self.position) {
            self.report.events.push((self.slot, BodyEvent::WantsDoor(door)));
        } else {
            self.trip.squeezes_past_doors = true;
            self.lose_route();
        }
    }

    /// Returns how far the body may go toward its corner before a shut door. The body asks for the door one step before
    /// it must stop.
    pub fn room_before_door(
        &mut self,
        view: LevelView,
        mesh: &NavMesh,
        spot: NavPoint,
        direction: Vec2,
        distance: f32,
    ) -> f32 {
        let ahead = self.body.radius + 2.0 * self.body.speed * self.context.seconds;
        let to = if ahead >= distance { self.body.corner } else { spot.point + direction * ahead };
        self.ask_for_door(view, mesh, spot, to).map_or(f32::INFINITY, |distance| (distance - self.body.radius).max(0.0))
    }

    /// If a shut door is on a line, asks for it to be opened, and returns the distance to it. A locked one needs a new
    /// route.
    fn ask_for_door(&mut self, view: LevelView, mesh: &NavMesh, spot: NavPoint, to: Vec2) -> Option<f32> {
        // A route round the end of a locked door touches that door, so a door that can be opened takes priority.
        let wanted = std::cell::Cell::new(None);
        let is_open = |gate| {
            let [shut, locked] = [DoorState::Shut, DoorState::Locked].map(|closed| view.door_in(mesh, gate, closed));
            wanted.set(wanted.get().or(shut.filter(|_| locked.is_none())));
            shut.is_none()
        };
        let Trace::Gate(distance) = mesh.trace(spot, to, is_open) else { return None };
        if let Some(door) = wanted.get() {
            self.report.events.push((self.slot, BodyEvent::WantsDoor(door)));
        } else {
            self.lose_route();
        }
        Some(distance)
    }
}
