//! Where every agent is, and the walking of those whose bodies are built in.

mod avoid;
mod crowd;
mod grid;
mod job;
mod manners;
mod mend;
mod neighbours;
mod plan;
mod requests;
mod routes;
mod saved;
mod steer;
mod step;
mod walk;

use std::collections::VecDeque;

use glam::{Vec2, Vec3};
use serde::{Deserialize, Serialize};

use manners::Manners;
use routes::{Routes, Span};
pub use step::{PathCounters, StepSettings};

use crate::geometry::{NONE, flat};
use crate::level::{Level, RADIUS_RANGE};
use crate::parts::DoorId;

/// Slots in one job of a step.
const SLOTS_PER_JOB: usize = 1024;

/// The highest speed, in metres a second.
const FASTEST: f32 = 1e6;

/// Who moves a body.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Driver {
    /// [`Bodies::step`] does.
    BuiltIn,
    /// The game does, through [`Bodies::set_position`]. Others walk round it.
    Host,
}

/// What a step has to tell of one body. All but `WantsDoor` end its [`go`](Bodies::go).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum BodyEvent {
    /// It is within the asked distance of its goal.
    Arrived,
    /// Standing bodies fill the place that it was going to, and it has stopped beside them.
    Crowded,
    /// No path leads to its goal.
    NoRoute,
    /// It has made no progress for some seconds.
    Stuck,
    /// It has come to a shut door that is not locked. This repeats in each step until the door is open.
    WantsDoor(DoorId),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Mode {
    /// The slot holds no body.
    #[default]
    Absent,
    Hosted,
    Resting,
    /// At rest since the last step, with its velocity still to be cleared.
    Halting,
    /// It has a goal and no route yet.
    Waiting,
    Walking,
}

/// How a body last moved among others.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Gait {
    /// It stood, or kept to its route. It heeds everyone in sight.
    #[default]
    Wary,
    /// It is getting on along its route, and heeds no one until someone is in its way.
    Steady,
    /// It dodged, gave way or was held up.
    Aside,
}

/// What is read in every step of a walk.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct Body {
    mode: Mode,
    gait: Gait,
    anchored: bool,
    solid: bool,
    /// Whether each move must be checked against the navmesh, because of doors or slopes on the route.
    careful: bool,
    /// Whether it is off the navmesh, and `corner` is the way back on.
    entering: bool,
    /// Whether it is walking back, unbidden, to where it stood before it stepped aside.
    returning: bool,
    /// Steps from one look at its neighbours to the next.
    steering_period: u8,
    /// Whether it is held up by others, and so must look more often than its period says.
    pressed: bool,
    radius: f32,
    speed: f32,
    /// The point that it is walking to now.
    corner: Vec2,
    /// The length of the route after that corner.
    beyond: f32,
    goal: Vec2,
    within: f32,
    /// The polygon that it was last known to be in.
    polygon: u32,
}

impl Body {
    /// The steering period that it keeps now. A jam does not clear if those in it are slow to see each other.
    fn period(&self) -> u8 {
        if self.pressed { self.steering_period.min(2) } else { self.steering_period }
    }

    fn way_left(&self, point: Vec2) -> f32 {
        if self.mode == Mode::Walking { point.distance(self.corner) + self.beyond } else { 0.0 }
    }

    /// Ends a walk, and returns the event to report, if it was one that the caller asked for.
    fn finish(&mut self, manners: &mut Manners, facing: &mut Vec2, event: BodyEvent) -> Option<BodyEvent> {
        (self.mode, self.gait) = (Mode::Halting, Gait::Wary);
        if let Some(home) = manners.home {
            *facing = home.facing;
        }
        *manners = Manners::default();
        manners.gathered = event == BodyEvent::Crowded;
        (!std::mem::take(&mut self.returning)).then_some(event)
    }
}

/// What is read only now and then.
#[derive(Clone, Debug, Default, PartialEq)]
struct Trip {
    goal_height: f32,
    /// The height of the floor where the route ends.
    end_height: f32,
    /// The corners after the present one.
    corners: Span,
    /// Whether the route is missing or out of date.
    wants_path: bool,
    /// Whether the slot is in the queue for a path. It keeps its place there whatever happens to the body.
    queued: bool,
    /// Seconds for which it has tried to walk and not moved.
    stalled: f32,
}

/// The bodies of all agents, by slot. A command for a slot that holds no body does nothing.
///
/// Positions must be finite. Use one level for as long as the bodies live.
#[derive(Clone, Debug, Default)]
pub struct Bodies {
    positions: Vec<Vec3>,
    facings: Vec<Vec2>,
    velocities: Vec<Vec2>,
    bodies: Vec<Body>,
    trips: Vec<Trip>,
    manners: Vec<Manners>,
    /// One for each job.
    routes: Vec<Routes>,
    /// Whether the last step found everyone at rest, and nothing has been changed since. It only saves work.
    still: bool,
    /// Slots that wait for a path, oldest first, each with the step at which it asked.
    queue: VecDeque<(u32, u64)>,
    steps: u64,
    /// The level state's count of lockings when routes were last checked against it.
    lockings: u64,
    counters: PathCounters,
    events: Vec<(u32, BodyEvent)>,
    scratch: step::Scratch,
}

/// Lengthens a column. Growing by an eighth, where a `Vec` would double, keeps little memory idle.
fn grow<T: Clone>(column: &mut Vec<T>, length: usize, value: T) {
    if length > column.capacity() {
        column.reserve_exact(length + length / 8 - column.len());
    }
    column.resize(length, value);
}

fn allowed_radius(radius: f32) -> f32 {
    radius.max(*RADIUS_RANGE.start()).min(*RADIUS_RANGE.end())
}

impl Bodies {
    /// Puts a solid, unanchored body at rest in a slot, in place of any that is there.
    pub fn insert(&mut self, slot: u32, position: Vec3, facing: Vec2, radius: f32, driver: Driver) {
        let slot = slot as usize;
        self.grow_to(self.slots().max(slot + 1));
        self.remove(slot as u32);
        self.still = false;
        self.positions[slot] = position;
        self.facings[slot] = facing.normalize_or(Vec2::X);
        self.bodies[slot] = Body {
            mode: if driver == Driver::Host { Mode::Hosted } else { Mode::Resting },
            solid: true,
            steering_period: 1,
            radius: allowed_radius(radius),
            polygon: NONE,
            ..Body::default()
        };
    }

    fn grow_to(&mut self, slots: usize) {
        grow(&mut self.positions, slots, Vec3::ZERO);
        grow(&mut self.facings, slots, Vec2::X);
        grow(&mut self.velocities, slots, Vec2::ZERO);
        grow(&mut self.bodies, slots, Body::default());
        grow(&mut self.trips, slots, Trip::default());
        grow(&mut self.manners, slots, Manners::default());
        self.routes.resize_with(slots.div_ceil(SLOTS_PER_JOB), Routes::default);
    }

    /// The number of slots, empty ones included.
    pub fn slots(&self) -> usize {
        self.bodies.len()
    }

    /// Empties a slot.
    pub fn remove(&mut self, slot: u32) {
        if let Some((body, trip)) = self.parts(slot) {
            *body = Body::default();
            *trip = Trip { queued: trip.queued, ..Trip::default() };
            self.manners[slot as usize] = Manners::default();
            self.velocities[slot as usize] = Vec2::ZERO;
        }
    }

    fn parts(&mut self, slot: u32) -> Option<(&mut Body, &mut Trip)> {
        let body = self.bodies.get_mut(slot as usize).filter(|body| body.mode != Mode::Absent)?;
        self.still = false;
        Some((body, &mut self.trips[slot as usize]))
    }

    fn mode(&self, slot: u32) -> Mode {
        self.bodies.get(slot as usize).map_or(Mode::Absent, |body| body.mode)
    }

    /// Whether a slot holds a body.
    pub fn contains(&self, slot: u32) -> bool {
        self.mode(slot) != Mode::Absent
    }

    /// The point between the feet of each slot's body. An empty slot keeps its last one.
    pub fn positions(&self) -> &[Vec3] {
        &self.positions
    }

    /// The unit vector (x, z) along which each slot's body looks.
    pub fn facings(&self) -> &[Vec2] {
        &self.facings
    }

    /// The velocity (x, z) of each slot's body in the last step, in metres a second.
    pub fn velocities(&self) -> &[Vec2] {
        &self.velocities
    }

    /// A body's radius in metres, or 0 for an empty slot.
    pub fn radius(&self, slot: u32) -> f32 {
        self.bodies.get(slot as usize).map_or(0.0, |body| body.radius)
    }

    /// Changes a body's radius. A walker waits for a new path, unless the radius is the one that it has.
    pub fn set_radius(&mut self, slot: u32, radius: f32) {
        if self.contains(slot) && self.radius(slot) != allowed_radius(radius) {
            self.bodies[slot as usize].radius = allowed_radius(radius);
            self.forget_route(slot);
        }
    }

    /// Who moves a body, or `None` for an empty slot.
    pub fn driver(&self, slot: u32) -> Option<Driver> {
        self.contains(slot).then(|| if self.mode(slot) == Mode::Hosted { Driver::Host } else { Driver::BuiltIn })
    }

    /// Sets a body to look out for others only once in so many steps. The default is 1, and 0 counts as 1.
    ///
    /// It still moves in every step. While others hold it up, it looks in every second step at least.
    pub fn set_steering_period(&mut self, slot: u32, ticks: u8) {
        if let Some((body, _)) = self.parts(slot) {
            body.steering_period = ticks.max(1);
            body.pressed &= ticks > 1;
        }
    }

    /// Whether a [`go`](Self::go) is under way.
    pub fn is_going(&self, slot: u32) -> bool {
        matches!(self.mode(slot), Mode::Waiting | Mode::Walking) && !self.bodies[slot as usize].returning
    }

    /// Makes the place where a body is now the one that it stands at.
    fn forget_home(&mut self, slot: u32) {
        if self.contains(slot) && !self.is_going(slot) {
            self.manners[slot as usize] = Manners::default();
            if std::mem::take(&mut self.bodies[slot as usize].returning) {
                self.stop(slot);
            }
        }
    }

    /// The corners that a body has yet to walk to, as (x, z), for drawing.
    pub fn route(&self, slot: u32) -> impl Iterator<Item = Vec2> {
        let walking = (self.mode(slot) == Mode::Walking).then_some(slot as usize);
        let corners = |slot: usize| self.routes[slot / SLOTS_PER_JOB].of(self.trips[slot].corners);
        walking.into_iter().flat_map(move |slot| std::iter::once(self.bodies[slot].corner).chain(corners(slot)))
    }

    /// Sends a built-in body to within `within` metres of `goal`, at `speed` metres a second.
    ///
    /// It ends with one [`BodyEvent`], unless it is stopped or replaced first. A body that is already walking keeps to
    /// its old route until the new one is found.
    pub fn go(&mut self, slot: u32, goal: Vec3, within: f32, speed: f32) {
        let going = self.is_going(slot);
        self.forget_home(slot);
        let Some((body, trip)) = self.parts(slot).filter(|(body, _)| body.mode != Mode::Hosted) else { return };
        let within = if within > 0.0 { within.min(f32::MAX) } else { 0.0 };
        let goal = if goal.is_finite() { goal } else { Vec3::INFINITY };
        body.speed = if speed > 0.0 { speed.min(FASTEST) } else { 0.0 };
        if going && body.speed > 0.0 && (body.goal, trip.goal_height, body.within) == (flat(goal), goal.y, within) {
            return;
        }
        (body.goal, trip.goal_height, body.within) = (flat(goal), goal.y, within);
        if !going {
            body.mode = Mode::Waiting;
            trip.stalled = 0.0;
        }
        self.request_path(slot);
    }

    /// Ends a body's [`go`](Self::go) where it is, with no event.
    pub fn stop(&mut self, slot: u32) {
        if self.is_going(slot) {
            let body = &mut self.bodies[slot as usize];
            (body.mode, body.gait) = (Mode::Resting, Gait::Wary);
            self.manners[slot as usize] = Manners::default();
            self.trips[slot as usize].wants_path = false;
            self.velocities[slot as usize] = Vec2::ZERO;
        }
    }

    /// Turns a body to look along (x, z). A zero direction changes nothing, and a walker turns back at its next step.
    pub fn face(&mut self, slot: u32, direction: Vec2) {
        if let Some(direction) = direction.try_normalize().filter(|_| self.contains(slot)) {
            self.facings[slot as usize] = direction;
            if let Some(home) = &mut self.manners[slot as usize].home {
                home.facing = direction;
            }
        }
    }

    /// Puts a body somewhere else. If it has a goal it keeps it, and finds a new path.
    pub fn teleport(&mut self, slot: u32, position: Vec3) {
        let Some((body, _)) = self.parts(slot) else { return };
        (body.polygon, body.gait) = (NONE, Gait::Wary);
        self.positions[slot as usize] = position;
        self.forget_home(slot);
        if self.is_going(slot) {
            self.bodies[slot as usize].mode = Mode::Waiting;
            self.request_path(slot);
        }
    }

    /// Records where the host has moved its body. For a built-in body this is a [`teleport`](Self::teleport).
    pub fn set_position(&mut self, slot: u32, position: Vec3) {
        self.teleport(slot, position);
    }

    /// Records the velocity (x, z) of a host's body, in metres a second. It holds until it is set again.
    pub fn set_velocity(&mut self, slot: u32, velocity: Vec2) {
        if self.mode(slot) == Mode::Hosted {
            self.velocities[slot as usize] = if velocity.is_finite() { velocity } else { Vec2::ZERO };
        }
    }

    /// Sets whether a body refuses to make way for others. It can still walk on its own [`go`](Self::go).
    pub fn anchor(&mut self, slot: u32, anchored: bool) {
        if let Some((body, _)) = self.parts(slot) {
            body.anchored = anchored;
        }
        if anchored {
            self.forget_home(slot);
        }
    }

    /// Sets whether a body takes up room. Others walk over one that does not.
    pub fn set_solid(&mut self, slot: u32, solid: bool) {
        if let Some((body, _)) = self.parts(slot) {
            body.solid = solid;
        }
        if !solid {
            self.forget_home(slot);
        }
    }

    /// The bodies, solid or not, that a door would hit if it shut now, in slot order.
    ///
    /// This reads every position. With a spatial index at hand, ask [`Level::in_doorway`] of the bodies nearby.
    pub fn in_doorway<'a>(&'a self, level: &'a Level, door: DoorId) -> impl Iterator<Item = u32> + 'a {
        let panel = level.door(door);
        let reach = panel.from.distance(panel.to) / 2.0 + RADIUS_RANGE.end();
        let centre = flat(panel.centre());
        let near =
            (0..).zip(&self.positions).filter(move |(_, at)| flat(**at).distance_squared(centre) < reach * reach);
        near.filter(move |&(slot, &at)| level.in_doorway(door, at, self.radius(slot))).map(|(slot, _)| slot)
    }
}
