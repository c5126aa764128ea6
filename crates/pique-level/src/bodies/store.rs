//! The store of all bodies, as one column for each kind of data, and the commands that change them.

use std::collections::VecDeque;

use glam::{Vec2, Vec3};
use pique_core::prefetch;

use super::body::{AvoidanceMode, Body, BodyEvent, Driver, MAX_SPEED, Mode, SLOTS_PER_JOB, Trip, grow};
use super::crowd::Crowd;
use super::path_results::{PathCounters, PathResults};
use super::report::JobReport;
use super::routes::Routes;
use super::yielding::YieldState;
use crate::blocks::Block;
use crate::geometry::{NONE, at_height, flat};
use crate::level::{Level, RADIUS_RANGE};
use crate::parts::{Door, DoorId};

/// After more locks than this in one step, it is quicker to check every route than to test each against them all.
const MAX_NOTED_LOCKS: usize = 32;

/// The bodies of all agents, by slot. A command for a slot that holds no body does nothing.
///
/// Positions must be finite. Use one level for as long as the bodies live.
#[derive(Clone, Debug, Default)]
pub struct Bodies {
    pub(super) positions: Vec<Vec3>,
    pub(super) facings: Vec<Vec2>,
    pub(super) velocities: Vec<Vec2>,
    /// The steps for which each body has only to add its velocity, or [`IDLE`](super::coasting::IDLE).
    pub(super) coasting: Vec<u8>,
    /// Whether the last step had avoidance off, and so may have marked resting bodies as idle.
    pub(super) may_have_idle_bodies: bool,
    pub(super) bodies: Vec<Body>,
    pub(super) trips: Vec<Trip>,
    pub(super) yielding: Vec<YieldState>,
    /// One route buffer for each job.
    pub(super) routes: Vec<Routes>,
    /// Whether the last step found every body at rest, and nothing has changed since. The flag only saves work.
    pub(super) all_at_rest: bool,
    /// The slots that are waiting for a path, oldest first, each with the step in which it asked.
    pub(super) queue: VecDeque<(u32, u64)>,
    pub(super) steps: u64,
    /// The level state's lock count when routes were last checked against it.
    pub(super) lock_count: u64,
    /// The centre and half the width of each door that [`Bodies::note_lock`] has been told of since then.
    pub(super) new_locks: Vec<(Vec2, f32)>,
    pub(super) counters: PathCounters,
    pub(super) events: Vec<(u32, BodyEvent)>,
    pub(super) scratch: Scratch,
}

/// Buffers that are kept from step to step. Nothing in them affects the next one.
#[derive(Debug, Default)]
pub(super) struct Scratch {
    pub paths: PathResults,
    pub reports: Vec<JobReport>,
    pub crowd: Crowd,
}

/// A clone starts with empty buffers, which keeps snapshots cheap.
impl Clone for Scratch {
    fn clone(&self) -> Self {
        Self::default()
    }
}

fn clamp_radius(radius: f32) -> f32 {
    radius.max(*RADIUS_RANGE.start()).min(*RADIUS_RANGE.end())
}

impl Bodies {
    /// Puts a solid, unanchored body at rest in a slot, in place of any that is there.
    pub fn insert(&mut self, slot: u32, position: Vec3, facing: Vec2, radius: f32, driver: Driver) {
        let slot = slot as usize;
        self.grow_to(self.slots().max(slot + 1));
        self.remove(slot as u32);
        (self.all_at_rest, self.coasting[slot]) = (false, 0);
        self.positions[slot] = position;
        self.facings[slot] = facing.normalize_or(Vec2::X);
        self.bodies[slot] = Body {
            mode: if driver == Driver::Host { Mode::Hosted } else { Mode::Resting },
            solid: true,
            steering_period: 1,
            radius: clamp_radius(radius),
            polygon: NONE,
            ..Body::default()
        };
    }

    pub(super) fn grow_to(&mut self, slots: usize) {
        grow(&mut self.positions, slots, Vec3::ZERO);
        grow(&mut self.facings, slots, Vec2::X);
        grow(&mut self.velocities, slots, Vec2::ZERO);
        grow(&mut self.coasting, slots, 0);
        grow(&mut self.bodies, slots, Body::default());
        grow(&mut self.trips, slots, Trip::default());
        grow(&mut self.yielding, slots, YieldState::default());
        self.routes.resize_with(slots.div_ceil(SLOTS_PER_JOB), Routes::default);
    }

    /// Returns the number of slots, empty ones included.
    pub fn slots(&self) -> usize {
        self.bodies.len()
    }

    /// Empties a slot.
    pub fn remove(&mut self, slot: u32) {
        if let Some((body, trip)) = self.body_mut(slot) {
            *body = Body::default();
            *trip = Trip { queued: trip.queued, ..Trip::default() };
            self.yielding[slot as usize] = YieldState::default();
            self.velocities[slot as usize] = Vec2::ZERO;
        }
    }

    /// Borrows a body in order to change it, which wakes the crowd. Returns `None` for an empty slot.
    fn body_mut(&mut self, slot: u32) -> Option<(&mut Body, &mut Trip)> {
        let body = self.bodies.get_mut(slot as usize).filter(|body| body.mode != Mode::Absent)?;
        (self.all_at_rest, self.coasting[slot as usize]) = (false, 0);
        Some((body, &mut self.trips[slot as usize]))
    }

    pub(super) fn mode(&self, slot: u32) -> Mode {
        self.bodies.get(slot as usize).map_or(Mode::Absent, |body| body.mode)
    }

    /// Returns whether a slot holds a body.
    pub fn contains(&self, slot: u32) -> bool {
        self.mode(slot) != Mode::Absent
    }

    /// Returns the point between the feet of each slot's body. An empty slot keeps its last one.
    pub fn positions(&self) -> &[Vec3] {
        &self.positions
    }

    /// Returns the unit vector (x, z) along which each slot's body looks.
    pub fn facings(&self) -> &[Vec2] {
        &self.facings
    }

    /// Returns the velocity (x, z) of each slot's body in the last step, in metres a second.
    pub fn velocities(&self) -> &[Vec2] {
        &self.velocities
    }

    /// Returns a body's radius in metres, or 0 for an empty slot.
    pub fn radius(&self, slot: u32) -> f32 {
        self.bodies.get(slot as usize).map_or(0.0, |body| body.radius)
    }

    /// Changes a body's radius. If the radius differs from the old one, a walker waits for a new path.
    pub fn set_radius(&mut self, slot: u32, radius: f32) {
        if self.contains(slot) && self.radius(slot) != clamp_radius(radius) {
            self.bodies[slot as usize].radius = clamp_radius(radius);
            self.forget_route(slot);
        }
    }

    /// Returns the system that moves a body, or `None` for an empty slot.
    pub fn driver(&self, slot: u32) -> Option<Driver> {
        self.contains(slot).then(|| if self.mode(slot) == Mode::Hosted { Driver::Host } else { Driver::BuiltIn })
    }

    /// Has another system move a body from now on. The body stops where it is, and keeps all its other settings.
    pub fn set_driver(&mut self, slot: u32, driver: Driver) {
        if self.driver(slot).is_some_and(|old| old != driver) {
            let index = slot as usize;
            let (Body { solid, anchored, steering_period, radius, .. }, keys) = (self.bodies[index], self.keys(slot));
            self.insert(slot, self.positions[index], self.facings[index], radius, driver);
            self.bodies[index] = Body { solid, anchored, steering_period, ..self.bodies[index] };
            self.trips[index].keys = keys;
        }
    }

    /// Makes a body scan its neighbours only once in this many steps. The default is 1, and 0 counts as 1.
    ///
    /// The body still moves in every step. While others hold it up, it scans at least in every second step.
    pub fn set_steering_period(&mut self, slot: u32, ticks: u8) {
        if let Some((body, _)) = self.body_mut(slot) {
            body.steering_period = ticks.max(1);
            body.congested &= ticks > 1;
        }
    }

    /// Returns whether a [`go`](Self::go) is under way.
    pub fn is_going(&self, slot: u32) -> bool {
        matches!(self.mode(slot), Mode::Waiting | Mode::Walking) && !self.bodies[slot as usize].returning
    }

    /// Returns whether a body has a goal and is still waiting for its turn in the queue for paths.
    pub fn awaits_path(&self, slot: u32) -> bool {
        self.is_going(slot) && self.mode(slot) == Mode::Waiting
    }

    /// Returns the seconds for which a walker has made no progress, because of other bodies or a door.
    pub fn seconds_held_up(&self, slot: u32) -> f32 {
        if !self.is_going(slot) {
            return 0.0;
        }
        let yielding = &self.yielding[slot as usize];
        yielding.time_held.max(yielding.time_queued).max(self.trips[slot as usize].stalled)
    }

    /// Makes a body's current position its home, so that it does not walk back to an earlier one.
    fn forget_home(&mut self, slot: u32) {
        if self.contains(slot) && !self.is_going(slot) {
            self.yielding[slot as usize] = YieldState::default();
            if std::mem::take(&mut self.bodies[slot as usize].returning) {
                self.stop(slot);
            }
        }
    }

    /// Queues a request for a path, unless the slot is already in the queue.
    pub(super) fn request_path(&mut self, slot: u32) {
        let trip = &mut self.trips[slot as usize];
        trip.wants_path = true;
        if !std::mem::replace(&mut trip.queued, true) {
            self.queue.push_back((slot, self.steps));
        }
    }

    /// Discards a body's polygon and route. A walker then waits for a new path.
    pub(super) fn forget_route(&mut self, slot: u32) {
        let Some((body, _)) = self.body_mut(slot) else { return };
        (body.polygon, body.avoidance) = (NONE, AvoidanceMode::Cautious);
        if body.mode == Mode::Walking {
            body.mode = Mode::Waiting;
            self.request_path(slot);
        }
    }

    /// Returns the corners that a body has yet to walk to, as (x, z), for drawing.
    pub fn route(&self, slot: u32) -> impl Iterator<Item = Vec2> {
        let walking = (self.mode(slot) == Mode::Walking).then_some(slot as usize);
        let corners = |slot: usize| self.routes[slot / SLOTS_PER_JOB].of(self.trips[slot].corners);
        walking.into_iter().flat_map(move |slot| std::iter::once(self.bodies[slot].corner).chain(corners(slot)))
    }

    /// Sends a built-in body to within `within` metres of `goal`, at `speed` metres a second.
    ///
    /// The walk ends with one [`BodyEvent`], unless it is stopped or replaced first. A body that is already walking
    /// keeps to its old route until the new one is found.
    pub fn go(&mut self, slot: u32, goal: Vec3, within: f32, speed: f32) {
        let going = self.is_going(slot);
        self.forget_home(slot);
        let Some((body, trip)) = self.body_mut(slot).filter(|(body, _)| body.mode != Mode::Hosted) else { return };
        let within = if within > 0.0 { within.min(f32::MAX) } else { 0.0 };
        let goal = if goal.is_finite() { goal } else { Vec3::INFINITY };
        body.speed = if speed > 0.0 { speed.min(MAX_SPEED) } else { 0.0 };
        if going && body.speed > 0.0 && (body.goal, trip.goal_height, body.within) == (flat(goal), goal.y, within) {
            return;
        }
        (body.goal, trip.goal_height, body.within) = (flat(goal), goal.y, within);
        if !going {
            body.mode = Mode::Waiting;
            (trip.stalled, trip.makes_detours, trip.squeezes_past_doors) = (0.0, false, false);
        }
        self.request_path(slot);
    }

    /// Ends a body's [`go`](Self::go) where it is, with no event.
    pub fn stop(&mut self, slot: u32) {
        if self.is_going(slot) {
            let body = &mut self.bodies[slot as usize];
            (body.mode, body.avoidance) = (Mode::Resting, AvoidanceMode::Cautious);
            self.yielding[slot as usize] = YieldState::default();
            let trip = &mut self.trips[slot as usize];
            (trip.wants_path, trip.squeezes_past_doors) = (false, false);
            (self.velocities[slot as usize], self.coasting[slot as usize]) = (Vec2::ZERO, 0);
        }
    }

    /// Turns a body to look along (x, z). A zero direction changes nothing, and a walker turns back at its next step.
    pub fn face(&mut self, slot: u32, direction: Vec2) {
        if let Some(direction) = direction.try_normalize().filter(|_| self.contains(slot)) {
            (self.facings[slot as usize], self.coasting[slot as usize]) = (direction, 0);
            // A host's body has no home, and it is turned in every step, so its state of avoidance is not read.
            if self.mode(slot) != Mode::Hosted
                && let Some(home) = &mut self.yielding[slot as usize].home
            {
                home.facing = direction;
            }
        }
    }

    /// Sets what [`facings`](Self::facings) gives for a slot, and nothing else. A caller that limits how fast a body turns
    /// shows the partial turn with this between steps, and puts the whole turn back before each step.
    pub fn show_facing(&mut self, slot: u32, direction: Vec2) {
        if let Some(facing) = self.facings.get_mut(slot as usize) {
            *facing = direction;
        }
    }

    /// Moves a body instantly. A body with a goal keeps the goal and finds a new path.
    pub fn teleport(&mut self, slot: u32, position: Vec3) {
        let Some((body, _)) = self.body_mut(slot) else { return };
        (body.polygon, body.avoidance) = (NONE, AvoidanceMode::Cautious);
        let is_hosted = body.mode == Mode::Hosted;
        self.positions[slot as usize] = position;
        if is_hosted {
            return;
        }
        self.velocities[slot as usize] = Vec2::ZERO;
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

    /// Records the velocity (x, z) of a host's body, in metres a second. The velocity stays until it is set again.
    pub fn set_velocity(&mut self, slot: u32, velocity: Vec2) {
        if self.mode(slot) == Mode::Hosted {
            self.velocities[slot as usize] = if velocity.is_finite() { velocity } else { Vec2::ZERO };
        }
    }

    /// Sets whether a body refuses to make way for others. An anchored body can still walk on its own [`go`](Self::go).
    pub fn anchor(&mut self, slot: u32, anchored: bool) {
        if let Some((body, _)) = self.body_mut(slot) {
            body.anchored = anchored;
        }
        if anchored {
            self.forget_home(slot);
        }
    }

    /// Sets whether a body takes up room. Others walk through a body that is not solid.
    pub fn set_solid(&mut self, slot: u32, solid: bool) {
        if let Some((body, _)) = self.body_mut(slot) {
            body.solid = solid;
        }
        if !solid {
            self.forget_home(slot);
        }
    }

    /// Returns the goal, the `within` and the speed of a walk that is under way, or has ended in the last step.
    pub fn last_goal(&self, slot: u32) -> (Vec3, f32, f32) {
        let (body, trip) = (&self.bodies[slot as usize], &self.trips[slot as usize]);
        (at_height(body.goal, trip.goal_height), body.within, body.speed)
    }

    /// Returns a body's keys. See [`Level::key_tags`].
    pub fn keys(&self, slot: u32) -> u64 {
        self.trips.get(slot as usize).map_or(0, |trip| trip.keys)
    }

    /// Sets a body's keys. A walker that has lost one waits for a new path. Keys are not saved, so set them after a load.
    pub fn set_keys(&mut self, slot: u32, keys: u64) {
        if self.contains(slot) && std::mem::replace(&mut self.trips[slot as usize].keys, keys) & !keys != 0 {
            self.forget_route(slot);
        }
    }

    /// Sends each walker whose route a new block lies across to wait for a new path.
    pub fn make_room_for(&mut self, block: &Block) {
        let reach = block.size.length();
        for slot in 0..self.slots() as u32 {
            let (body, mut from) = (&self.bodies[slot as usize], flat(self.positions[slot as usize]));
            if body.mode != Mode::Walking
                || from.distance(flat(block.centre)) > body.distance_left(from) + reach + 2.0 * body.radius + 1.0
            {
                continue;
            }
            let is_cut = self.route(slot).any(|to| {
                let [start, end] = [std::mem::replace(&mut from, to), to].map(|point| at_height(point, block.centre.y));
                block.is_crossed_by(start, end, Vec3::splat(body.radius))
            });
            if is_cut {
                self.forget_route(slot);
            }
        }
    }

    /// Says that a door has just been locked, so that the next step checks only the routes that may lead through it.
    /// Without this, it checks them all.
    pub fn note_lock(&mut self, door: &Door) {
        if self.new_locks.len() < MAX_NOTED_LOCKS {
            self.new_locks.push((flat(door.centre()), door.from.distance(door.to) / 2.0));
        }
    }

    /// Prefetches what a command for a slot reads.
    #[inline]
    pub fn prefetch(&self, slot: usize) {
        prefetch(&self.bodies[slot]);
        prefetch(&self.trips[slot]);
        prefetch(&self.yielding[slot]);
        prefetch(&self.positions[slot]);
        prefetch(&self.coasting[slot]);
    }

    /// Returns the bodies, solid or not, that a door would hit if it shut now, in slot order.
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
