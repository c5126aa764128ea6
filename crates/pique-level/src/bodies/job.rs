//! One parallel job's range of slots, and the passes that a step makes over it.

use glam::{Vec2, Vec3};

use super::body::{AvoidanceMode, Body, BodyEvent, Mode, Trip};
use super::context::StepContext;
use super::crowd::{CrowdChunk, SlotLinks};
use super::path_results::PathResults;
use super::report::{JobReport, set_bits};
use super::routes::{Routes, Span};
use super::walker::{Walker, finish_walk};
use super::yielding::YieldState;
use crate::geometry::{at_height, flat};

/// The columns of the slots from `first` on.
pub(super) struct Job<'a> {
    pub first: usize,
    pub positions: &'a mut [Vec3],
    pub facings: &'a mut [Vec2],
    pub velocities: &'a mut [Vec2],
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
            trip.corners = Span::default();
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
        match context.crowd {
            None => self.walk_each(context, |_, _| true),
            Some(crowd) => {
                let links = &crowd.links()[self.first..][..self.bodies.len()];
                self.walk_each(context, |index, body| {
                    !body.solid | ((body.avoidance == AvoidanceMode::Cruising) & !links[index].has_neighbours())
                });
            }
        }
        // The events form two sorted runs. The sort must be stable, so that the events of one slot keep their order.
        self.report.events.sort_by_key(|&(slot, _)| slot);
    }

    /// Moves the bodies in groups of 64: first those that can take the fast path, and then the rest.
    fn walk_each(&mut self, context: &StepContext, is_alone: impl Fn(usize, &Body) -> bool) {
        for first in (0..self.bodies.len()).step_by(64) {
            let run = first..self.bodies.len().min(first + 64);
            let (mut moved, mut slow) = (0, 0_u64);
            let poses = self.positions[run.clone()].iter_mut().zip(&mut self.facings[run.clone()]);
            let columns = self.bodies[run.clone()].iter().zip(poses).zip(&mut self.velocities[run]);
            for (bit, ((body, (position, facing)), velocity)) in columns.enumerate() {
                if body.mode != Mode::Walking {
                    let can_be_pushed = context.crowd.is_some() & body.solid & !body.anchored;
                    let is_idle = matches!(body.mode, Mode::Absent | Mode::Hosted)
                        | ((body.mode == Mode::Resting) & !can_be_pushed);
                    slow |= u64::from(!is_idle) << bit;
                } else if is_alone(first + bit, body)
                    && let Some((to, direction)) = fast_step(body, *position, context.seconds)
                {
                    (*position, *facing, *velocity) = (at_height(to, 0.0), direction, direction * body.speed);
                    moved |= 1 << bit;
                } else {
                    slow |= 1 << bit;
                }
            }
            if context.is_large {
                self.prefetch(set_bits(slow).map(|bit| first + bit), context);
            }
            for bit in set_bits(slow) {
                moved |= u64::from(self.walker(first + bit, context).step()) << bit;
            }
            self.report.moved[first / 64] = moved;
            self.report.is_active |= moved != 0;
        }
    }

    /// Reads some of the data that these bodies' steps will need. Slots are not sorted by position, so most of that
    /// data is scattered in memory. The cache misses overlap here, whereas in the steps they would come one after
    /// another.
    fn prefetch(&self, indices: impl Iterator<Item = usize>, context: &StepContext) {
        let mut sum = 0;
        for index in indices {
            let body = &self.bodies[index];
            sum ^= self.routes.of(self.trips[index].corners).next().map_or(0, |corner| corner.x.to_bits());
            if let Some(crowd) = context.crowd {
                sum ^= crowd.prefetch(self.first + index) ^ self.yielding[index].credit.to_bits();
                sum ^= context
                    .view
                    .and_then(|view| view.level.built_mesh(body.radius))
                    .map_or(0, |mesh| mesh.prefetch(body.polygon));
            }
        }
        std::hint::black_box(sum);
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
    /// Takes a step that the fast path could not handle, and returns whether the body moved.
    fn step(&mut self) -> bool {
        let before = *self.position;
        let last_velocity = std::mem::take(self.velocity);
        if self.body.mode == Mode::Walking && self.context.locks_changed && self.route_is_locked() {
            self.lose_route();
        }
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

/// The fast path of a step. Returns the walker's new point and direction if the step is along a flat leg with no door,
/// and does not reach the end of the leg.
#[inline(always)]
fn fast_step(body: &Body, position: Vec3, seconds: f32) -> Option<(Vec2, Vec2)> {
    let from = flat(position);
    let (distance, stride) = (from.distance(body.corner), body.speed * seconds);
    let direction = (body.corner - from) * (1.0 / distance);
    let to = from + direction * stride;
    let is_simple = !body.needs_mesh_checks
        & (position.y == 0.0)
        & (distance > stride)
        & ((to.x != from.x) | (to.y != from.y))
        & (to.distance_squared(body.goal) > body.within * body.within);
    is_simple.then_some((to, direction))
}
