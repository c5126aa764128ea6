//! One parallel job's range of slots, and the passes that a step makes over it.

use std::ops::Range;

use glam::{Vec2, Vec3};
use pique_core::prefetch;

use super::body::{AvoidanceMode, Body, BodyEvent, Mode, Trip};
use super::coasting::{IDLE, count_down, plan_coast};
use super::context::StepContext;
use super::crowd::{CrowdChunk, SlotLinks};
use super::path_results::PathResults;
use super::report::JobReport;
use super::routes::{Routes, Span};
use super::walker::{Walker, finish_walk};
use super::yielding::YieldState;
use crate::geometry::{at_height, flat, set_bits};

/// The columns of the slots from `first` on.
pub(super) struct Job<'a> {
    pub first: usize,
    pub positions: &'a mut [Vec3],
    pub facings: &'a mut [Vec2],
    pub velocities: &'a mut [Vec2],
    pub coasting: &'a mut [u8],
    pub bodies: &'a mut [Body],
    pub trips: &'a mut [Trip],
    pub yielding: &'a mut [YieldState],
    pub routes: &'a mut Routes,
    pub report: &'a mut JobReport,
}

impl Job<'_> {
    /// Begins the step by giving the job's bodies the paths that were found for them.
    pub fn apply_paths(&mut self, paths: &PathResults) {
        self.report.clear();
        for (slot, plan, corners) in paths.of(self.first..self.first + self.bodies.len()) {
            let index = slot - self.first;
            let (body, trip) = (&mut self.bodies[index], &mut self.trips[index]);
            (trip.corners, self.coasting[index]) = (Span::default(), 0);
            self.report.events.extend(plan.in_the_way.iter().map(|&other| (slot as u32, BodyEvent::WantsRoom(other))));
            match &plan.outcome {
                Ok(route) => {
                    trip.corners = self.routes.add(corners[route.corners.clone()].iter().copied());
                    body.corner = self.routes.pop(&mut trip.corners).unwrap_or(body.goal);
                    (trip.end_height, body.length_after_corner) = (route.end_height, route.length_after_corner);
                    (body.polygon, body.off_mesh, body.needs_mesh_checks) =
                        (route.polygon, route.off_mesh, route.needs_mesh_checks);
                    (body.mode, body.avoidance) = (Mode::Walking, AvoidanceMode::Cautious);
                }
                Err(event) => {
                    if let Some(event) = finish_walk(body, &mut self.yielding[index], &mut self.facings[index], *event)
                    {
                        self.report.events.push((slot as u32, event));
                    }
                }
            }
        }
        self.routes.compact(self.trips.iter_mut().map(|trip| &mut trip.corners));
    }

    /// Lists the job's solid bodies for the crowd's grid.
    pub fn list_entries(&self, chunk: &mut CrowdChunk, context: &StepContext) {
        let (bodies, count) = (&*self.bodies, self.bodies.len());
        let (positions, velocities, yielding) =
            (&self.positions[..count], &self.velocities[..count], &self.yielding[..count]);
        chunk.list_entries((0..count).filter(|&index| bodies[index].solid).map(|index| {
            let slot = (self.first + index) as u32;
            context.entry(slot, &bodies[index], &yielding[index], flat(positions[index]), velocities[index])
        }));
    }

    /// Takes a snapshot of each of the job's bodies that is another body's neighbour.
    pub fn take_snapshots(&self, chunk: &mut CrowdChunk, links: &mut [SlotLinks]) {
        chunk.take_snapshots(links, |index| {
            let slot = (self.first + index) as u32;
            self.yielding[index].snapshot(slot, &self.bodies[index], self.positions[index], self.velocities[index])
        });
    }

    /// Moves the job's bodies.
    pub fn walk(&mut self, context: &StepContext) {
        if !context.new_locks.is_empty() {
            self.check_routes_for_locks(context);
        }
        for first in (0..self.bodies.len()).step_by(64) {
            let run = first..self.bodies.len().min(first + 64);
            if let Some(crowd) = context.crowd {
                let links = &crowd.links()[self.first..][run.clone()];
                for (steps, links) in self.coasting[run.clone()].iter_mut().zip(links) {
                    *steps *= u8::from(!links.has_neighbours());
                }
            }
            let (moved, others) = self.coast(run, context.seconds);
            (self.report.moved[first / 64], self.report.steered[first / 64]) = (moved, others);
            if context.is_large && context.crowd.is_none() {
                set_bits(others).for_each(|bit| self.prefetch_body(first + bit));
            }
        }
        for word in 0..self.bodies.len().div_ceil(64) {
            let indices = set_bits(self.report.steered[word]).map(|bit| 64 * word + bit);
            if context.is_large {
                self.prefetch(indices.clone(), context);
            }
            let steered = indices.fold(0, |bits, index| bits | u64::from(self.step(index, context)) << (index % 64));
            self.report.steered[word] = steered;
            self.report.moved[word] |= steered;
            self.report.is_active |= self.report.moved[word] != 0;
        }
        // The events form two sorted runs. The sort must be stable, so that the events of one slot keep their order.
        self.report.events.sort_by_key(|&(slot, _)| slot);
    }

    /// Sends each walker whose route a door has just been locked across to wait for a new one.
    fn check_routes_for_locks(&mut self, context: &StepContext) {
        for index in 0..self.bodies.len() {
            let (body, point) = (&self.bodies[index], flat(self.positions[index]));
            // No part of a route is further from the body than the route is long.
            let may_pass =
                |&(centre, reach): &(Vec2, f32)| point.distance(centre) <= body.distance_left(point) + reach + 1.0;
            if body.mode == Mode::Walking && body.needs_mesh_checks && context.new_locks.iter().any(may_pass) {
                let mut walker = self.walker(index, context);
                if walker.route_is_locked() {
                    walker.lose_route();
                    self.coasting[index] = 0;
                }
            }
        }
    }

    /// Moves the bodies that are coasting, among up to 64. Returns a bit for each of those, and one for each body that
    /// needs a full step.
    #[inline(always)]
    fn coast(&mut self, run: Range<usize>, seconds: f32) -> (u64, u64) {
        let (moved, others) = count_down(&mut self.coasting[run.clone()]);
        let (positions, velocities) = (&mut self.positions[run.clone()], &self.velocities[run]);
        for index in set_bits(moved) {
            positions[index].x += velocities[index].x * seconds;
            positions[index].z += velocities[index].y * seconds;
        }
        (moved, others)
    }

    /// Takes the step of a body that is not coasting, and returns whether it moved.
    #[inline(always)]
    fn step(&mut self, index: usize, context: &StepContext) -> bool {
        let body = &self.bodies[index];
        let crowd = context.crowd.filter(|_| body.solid);
        let is_alone = crowd.is_none_or(|crowd| !crowd.links()[self.first + index].has_neighbours());
        self.coasting[index] = 0;
        match body.mode {
            Mode::Absent | Mode::Hosted => self.coasting[index] = IDLE,
            Mode::Resting if context.crowd.is_none() => self.coasting[index] = IDLE,
            Mode::Resting if crowd.is_none() || body.anchored => {}
            Mode::Resting if is_alone && self.is_settled(index) => {}
            Mode::Walking if is_alone && (crowd.is_none() || body.avoidance == AvoidanceMode::Cruising) => {
                let Some((direction, steps)) = plan_coast(body, self.positions[index], context) else {
                    return self.walker(index, context).step();
                };
                let velocity = direction * body.speed;
                self.positions[index] += at_height(velocity * context.seconds, 0.0);
                (self.facings[index], self.velocities[index], self.coasting[index]) = (direction, velocity, steps - 1);
                return true;
            }
            _ => return self.walker(index, context).step(),
        }
        false
    }

    /// Returns whether a step would change nothing for a resting body that has no neighbours.
    fn is_settled(&self, index: usize) -> bool {
        let (body, yielding) = (&self.bodies[index], &self.yielding[index]);
        (body.avoidance, body.steering_period) == (AvoidanceMode::Cautious, 1)
            && (yielding.lane, self.velocities[index]) == (Vec2::ZERO, Vec2::ZERO)
            && yielding.home.is_none()
            && yielding.inherited_rank.is_none()
    }

    fn prefetch_body(&self, index: usize) {
        prefetch(&self.bodies[index]);
        prefetch(&self.trips[index]);
        prefetch(&self.facings[index]);
    }

    /// Prefetches some of the data that these bodies' steps will need. Slots are not sorted by position, so most of that
    /// data is scattered in memory.
    fn prefetch(&self, indices: impl Iterator<Item = usize>, context: &StepContext) {
        for index in indices {
            let body = &self.bodies[index];
            self.routes.prefetch(self.trips[index].corners);
            if let Some(crowd) = context.crowd {
                crowd.prefetch(self.first + index);
                prefetch(&self.yielding[index]);
                if let Some(mesh) = context.view.and_then(|view| view.level.built_mesh(body.radius)) {
                    mesh.prefetch(body.polygon);
                }
            }
        }
    }

    fn walker<'a>(&'a mut self, index: usize, context: &'a StepContext) -> Walker<'a> {
        Walker {
            slot: (self.first + index) as u32,
            position: &mut self.positions[index],
            facing: &mut self.facings[index],
            velocity: &mut self.velocities[index],
            body: &mut self.bodies[index],
            trip: &mut self.trips[index],
            yielding: &mut self.yielding[index],
            routes: self.routes,
            report: self.report,
            context,
        }
    }
}

impl Walker<'_> {
    /// Takes a step of a body that is not coasting, and returns whether the body moved.
    #[inline(never)]
    fn step(&mut self) -> bool {
        let before = *self.position;
        let last_velocity = std::mem::take(self.velocity);
        if self.body.mode == Mode::Stopping {
            self.body.mode = Mode::Resting;
        }
        match self.context.crowd.filter(|_| self.body.solid) {
            Some(crowd) => self.step_with_avoidance(crowd, last_velocity),
            None if self.body.mode == Mode::Walking => self.follow_route(),
            None => {}
        }
        self.report.is_active |= self.body.mode != Mode::Resting || self.yielding.inherited_rank.is_some();
        *self.position != before
    }
}
