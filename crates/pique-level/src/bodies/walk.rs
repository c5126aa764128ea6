//! One body's step along its route.

use glam::{Vec2, Vec3};

use super::crowd::Crowd;
use super::job::Report;
use super::manners::Manners;
use super::plan::{is_within, locate};
use super::routes::Routes;
use super::{Body, BodyEvent, Gait, Mode, Trip};
use crate::geometry::{flat, lifted};
use crate::level::LevelView;
use crate::nav::{NavMesh, Spot, Trace};
use crate::state::DoorState;

/// Seconds without progress after which a body gives up.
pub(super) const PATIENCE: f32 = 5.0;

/// The most seconds for which a body that seldom looks plans one move.
const LONGEST_MOVE: f32 = 0.5;

/// What every body reads in a step.
#[derive(Clone, Copy)]
pub(super) struct Surround<'a> {
    pub view: Option<LevelView<'a>>,
    /// `None` with avoidance off.
    pub crowd: Option<&'a Crowd>,
    /// The length of the step.
    pub seconds: f32,
    /// The number of the step.
    pub step: u32,
    /// [`LONGEST_MOVE`] in steps.
    pub longest_move: u8,
    pub locks_changed: bool,
    /// Whether there are too many bodies for the processor's nearer caches.
    pub is_large: bool,
}

impl<'a> Surround<'a> {
    pub fn new(view: Option<LevelView<'a>>, seconds: f32, step: u64, locks_changed: bool, slots: usize) -> Self {
        let longest_move = ((LONGEST_MOVE / seconds).round() as u8).max(1);
        Self { view, crowd: None, seconds, step: step as u32, longest_move, locks_changed, is_large: slots > 4096 }
    }

    /// The steps since a body last had its turn to look. Slots take turns, which keeps the steps even.
    pub fn since_look(&self, slot: u32, body: &Body) -> u8 {
        if body.steering_period == 1 { 0 } else { (self.step.wrapping_add(slot) % u32::from(body.period())) as u8 }
    }

    /// The steps that a move among others is spread over.
    pub fn steps_of_move(&self, body: &Body) -> u8 {
        body.period().min(self.longest_move)
    }

    /// The same in seconds.
    pub fn seconds_of_move(&self, body: &Body) -> f32 {
        f32::from(self.steps_of_move(body)) * self.seconds
    }
}

/// One body's columns, borrowed for a step.
pub(super) struct Walker<'a> {
    pub slot: u32,
    pub position: &'a mut Vec3,
    pub facing: &'a mut Vec2,
    pub velocity: &'a mut Vec2,
    pub body: &'a mut Body,
    pub trip: &'a mut Trip,
    pub manners: &'a mut Manners,
    pub routes: &'a mut Routes,
    pub report: &'a mut Report,
    pub surround: &'a Surround<'a>,
}

impl Walker<'_> {
    /// Takes any step but the usual one, and returns whether the body moved.
    pub fn step(&mut self) -> bool {
        let before = *self.position;
        let last_velocity = std::mem::take(self.velocity);
        if self.body.mode == Mode::Walking && self.surround.locks_changed && self.route_is_locked() {
            self.lose_route();
        }
        if self.body.mode == Mode::Halting {
            self.body.mode = Mode::Resting;
        }
        match self.surround.crowd.filter(|_| self.body.solid) {
            Some(crowd) => self.step_among(crowd, last_velocity),
            None if self.body.mode == Mode::Walking => self.follow_route(),
            None => {}
        }
        self.report.stirring |= self.body.mode != Mode::Resting || self.manners.borrowed.is_some();
        *self.position != before
    }

    pub fn finish(&mut self, event: BodyEvent) {
        self.trip.wants_path = false;
        let event = self.body.finish(self.manners, self.facing, event);
        self.report.events.extend(event.map(|event| (self.slot, event)));
    }

    pub fn lose_route(&mut self) {
        (self.body.mode, self.body.gait) = (Mode::Waiting, Gait::Wary);
        self.report.lost.push(self.slot);
    }

    fn route_is_locked(&self) -> bool {
        let Some(view) = self.surround.view.filter(|_| self.body.careful) else { return false };
        let mesh = view.level.mesh(self.body.radius);
        let unlocked = |gate| mesh.door_in(gate, view.state, DoorState::Locked).is_none();
        let point = if self.body.entering { self.body.corner } else { flat(*self.position) };
        let mut corners = std::iter::once(self.body.corner).chain(self.routes.of(self.trip.corners));
        let leg = |spot, corner| match mesh.trace(spot, corner, unlocked) {
            Trace::Reached(spot) => Some(spot),
            _ => None,
        };
        locate(mesh, self.body, lifted(point, self.position.y)).and_then(|spot| corners.try_fold(spot, leg)).is_none()
    }

    /// Walks a whole step's distance, round as many corners as that takes.
    pub fn follow_route(&mut self) {
        let stride = self.body.speed * self.surround.seconds;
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
            self.body.entering = false;
            if !self.next_corner() {
                break true;
            }
        };
        *self.velocity = *self.facing * ((stride - left) / self.surround.seconds);
        if self.body.mode == Mode::Walking {
            self.check_arrival(at_end);
        }
        // A door that stays shut holds a body still. So does a crawl that is lost in rounding, far from the origin.
        self.trip.stalled = if *self.position == start { self.trip.stalled + self.surround.seconds } else { 0.0 };
        if self.trip.stalled > PATIENCE && self.body.mode != Mode::Halting {
            self.finish(BodyEvent::Stuck);
        }
    }

    /// Heads for the corner after this one, if there is one.
    pub fn next_corner(&mut self) -> bool {
        let Some(corner) = self.routes.pop(&mut self.trip.corners) else { return false };
        let beyond = self.body.beyond - corner.distance(self.body.corner);
        self.body.beyond = if self.trip.corners.is_empty() { 0.0 } else { beyond.max(0.0) };
        self.body.corner = corner;
        true
    }

    pub fn check_arrival(&mut self, at_end: bool) {
        // The trip is read only close to the goal, which keeps it out of the cache for the rest of the walk.
        if !at_end && flat(*self.position).distance_squared(self.body.goal) > self.body.within * self.body.within {
            return;
        }
        let goal = lifted(self.body.goal, self.trip.goal_height);
        if self.trip.wants_path {
            // The route leads to an older goal.
            self.body.mode = if at_end { Mode::Waiting } else { Mode::Walking };
        } else if at_end || is_within(self.surround.view, self.body, *self.position, goal, self.trip.end_height) {
            self.finish(BodyEvent::Arrived);
        }
    }

    /// Moves up to `wanted` metres toward the corner, which is `distance` away, and returns how far it went.
    fn advance(&mut self, direction: Vec2, wanted: f32, distance: f32) -> f32 {
        let (from, corner) = (flat(*self.position), self.body.corner);
        let point_at = |travel: f32| if travel >= distance { corner } else { from + direction * travel };
        let Some(view) = self.surround.view.filter(|_| self.body.careful && !self.body.entering) else {
            let on_flat_level = self.surround.view.is_some_and(|view| view.level.is_flat());
            *self.position = lifted(point_at(wanted), if on_flat_level { 0.0 } else { self.position.y });
            return wanted;
        };
        let mesh = view.level.mesh(self.body.radius);
        let Some(spot) = locate(mesh, self.body, *self.position) else {
            self.lose_route();
            return 0.0;
        };
        let travel = wanted.min(self.room_before_door(view, mesh, spot, direction, distance));
        let spot = mesh.slide(spot, point_at(travel), |gate| mesh.door_in(gate, view.state, DoorState::Shut).is_none());
        self.body.polygon = spot.polygon;
        *self.position = view.level.on_floor(mesh, spot);
        travel
    }

    /// How far the body may go toward its corner before a shut door. It asks for the door a step before it must stop.
    pub fn room_before_door(
        &mut self,
        view: LevelView,
        mesh: &NavMesh,
        spot: Spot,
        direction: Vec2,
        distance: f32,
    ) -> f32 {
        let ahead = self.body.radius + 2.0 * self.body.speed * self.surround.seconds;
        let to = if ahead >= distance { self.body.corner } else { spot.point + direction * ahead };
        // A route round the end of a locked door touches it, so any door that can be opened comes first.
        let wanted = std::cell::Cell::new(None);
        let is_open = |gate| {
            let [shut, locked] =
                [DoorState::Shut, DoorState::Locked].map(|closed| mesh.door_in(gate, view.state, closed));
            wanted.set(wanted.get().or(shut.filter(|_| locked.is_none())));
            shut.is_none()
        };
        let Trace::Gate(distance) = mesh.trace(spot, to, is_open) else {
            return f32::INFINITY;
        };
        if let Some(door) = wanted.get() {
            self.report.events.push((self.slot, BodyEvent::WantsDoor(door)));
        } else {
            self.lose_route();
        }
        (distance - self.body.radius).max(0.0)
    }
}
