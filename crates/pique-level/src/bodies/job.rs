//! One job's run of slots, and the passes that a step makes over it.

use glam::{Vec2, Vec3};

use super::crowd::{Batch, Mark};
use super::manners::Manners;
use super::requests::Answers;
use super::routes::{Routes, Span};
use super::walk::{Surround, Walker};
use super::{Bodies, Body, BodyEvent, Gait, Mode, SLOTS_PER_JOB, Trip};
use crate::geometry::{flat, lifted};

/// What one job has to tell.
#[derive(Debug, Default)]
pub(super) struct Report {
    /// In slot order.
    pub events: Vec<(u32, BodyEvent)>,
    /// A bit for each slot.
    pub moved: [u64; SLOTS_PER_JOB / 64],
    /// Bodies that need a new path.
    pub lost: Vec<u32>,
    /// Whether any body is other than at rest.
    pub stirring: bool,
}

impl Report {
    pub fn clear(&mut self) {
        self.events.clear();
        self.moved.fill(0);
        self.lost.clear();
        // With room for a busy step from the start, a large world does not keep finding a job that needs more.
        self.events.reserve(32);
        self.lost.reserve(16);
        self.stirring = false;
    }
}

/// The columns of the slots from `first` on.
pub(super) struct Job<'a> {
    first: usize,
    positions: &'a mut [Vec3],
    facings: &'a mut [Vec2],
    velocities: &'a mut [Vec2],
    bodies: &'a mut [Body],
    trips: &'a mut [Trip],
    manners: &'a mut [Manners],
    routes: &'a mut Routes,
    report: &'a mut Report,
}

impl Bodies {
    pub(super) fn jobs<'a>(&'a mut self, reports: &'a mut [Report]) -> impl Iterator<Item = Job<'a>> {
        let poses = self.positions.chunks_mut(SLOTS_PER_JOB).zip(self.facings.chunks_mut(SLOTS_PER_JOB));
        let motions = self.velocities.chunks_mut(SLOTS_PER_JOB).zip(self.manners.chunks_mut(SLOTS_PER_JOB));
        let walks = self.bodies.chunks_mut(SLOTS_PER_JOB).zip(self.trips.chunks_mut(SLOTS_PER_JOB));
        let jobs = poses.zip(motions).zip(walks).zip(self.routes.iter_mut().zip(reports)).enumerate();
        jobs.map(|(job, ((((positions, facings), (velocities, manners)), (bodies, trips)), (routes, report)))| Job {
            first: job * SLOTS_PER_JOB,
            positions,
            facings,
            velocities,
            bodies,
            trips,
            manners,
            routes,
            report,
        })
    }
}

impl Job<'_> {
    /// Begins the step: gives its bodies the plans that were made for them.
    pub fn adopt(&mut self, answers: &Answers) {
        self.report.clear();
        for (slot, plan, corners) in answers.of(self.first..self.first + self.bodies.len()) {
            let index = slot - self.first;
            let (body, trip) = (&mut self.bodies[index], &mut self.trips[index]);
            trip.corners = Span::default();
            match &plan.outcome {
                Ok(route) => {
                    trip.corners = self.routes.add(corners[route.corners.clone()].iter().copied());
                    body.corner = self.routes.pop(&mut trip.corners).unwrap_or(body.goal);
                    (trip.end_height, body.beyond) = (route.end_height, route.beyond);
                    (body.polygon, body.entering, body.careful) = (route.polygon, route.entering, route.careful);
                    (body.mode, body.gait) = (Mode::Walking, Gait::Wary);
                }
                Err(event) => {
                    let event = body.finish(&mut self.manners[index], &mut self.facings[index], *event);
                    self.report.events.extend(event.map(|event| (slot as u32, event)));
                }
            }
        }
        self.routes.tidy(self.trips.iter_mut().map(|trip| &mut trip.corners));
    }

    /// Lists its solid bodies for the crowd's grid.
    pub fn list(&self, batch: &mut Batch, surround: &Surround) {
        let (bodies, count) = (&*self.bodies, self.bodies.len());
        let (positions, velocities, manners) =
            (&self.positions[..count], &self.velocities[..count], &self.manners[..count]);
        batch.list((0..count).filter(|&index| bodies[index].solid).map(|index| {
            let slot = (self.first + index) as u32;
            surround.entry(slot, &bodies[index], &manners[index], flat(positions[index]), velocities[index])
        }));
    }

    /// Takes down what others can tell of those of its bodies that someone heeds.
    pub fn portray(&self, batch: &mut Batch, marks: &mut [Mark]) {
        batch.portray(marks, |index| {
            let slot = (self.first + index) as u32;
            self.manners[index].figure(slot, &self.bodies[index], self.positions[index], self.velocities[index])
        });
    }

    /// Moves its bodies.
    pub fn walk(&mut self, surround: &Surround) {
        match surround.crowd {
            None => self.walk_each(surround, |_, _| true),
            Some(crowd) => {
                let marks = &crowd.marks()[self.first..][..self.bodies.len()];
                self.walk_each(surround, |index, body| {
                    !body.solid | ((body.gait == Gait::Steady) & !marks[index].heeds())
                });
            }
        }
        // The events are two runs, each in order, and those of one slot must stay as they came.
        self.report.events.sort_by_key(|&(slot, _)| slot);
    }

    fn walk_each(&mut self, surround: &Surround, is_alone: impl Fn(usize, &Body) -> bool) {
        for first in (0..self.bodies.len()).step_by(64) {
            let run = first..self.bodies.len().min(first + 64);
            let (mut moved, mut unusual) = (0, 0_u64);
            let poses = self.positions[run.clone()].iter_mut().zip(&mut self.facings[run.clone()]);
            let columns = self.bodies[run.clone()].iter().zip(poses).zip(&mut self.velocities[run]);
            for (bit, ((body, (position, facing)), velocity)) in columns.enumerate() {
                if body.mode != Mode::Walking {
                    let can_be_pushed = surround.crowd.is_some() & body.solid & !body.anchored;
                    let is_idle = matches!(body.mode, Mode::Absent | Mode::Hosted)
                        | ((body.mode == Mode::Resting) & !can_be_pushed);
                    unusual |= u64::from(!is_idle) << bit;
                } else if is_alone(first + bit, body)
                    && let Some((to, direction)) = glide(body, *position, surround.seconds)
                {
                    (*position, *facing, *velocity) = (lifted(to, 0.0), direction, direction * body.speed);
                    moved |= 1 << bit;
                } else {
                    unusual |= 1 << bit;
                }
            }
            if surround.is_large {
                self.warm(bits_of(unusual).map(|bit| first + bit), surround);
            }
            for bit in bits_of(unusual) {
                moved |= u64::from(self.walker(first + bit, surround).step()) << bit;
            }
            self.report.moved[first / 64] = moved;
            self.report.stirring |= moved != 0;
        }
    }

    /// Reads some of what the steps of these bodies will read. Slots are in no order of place, so most of that is
    /// far away in memory. Here the waits for it overlap, where in the steps they would come one after another.
    fn warm(&self, indices: impl Iterator<Item = usize>, surround: &Surround) {
        let mut sum = 0;
        for index in indices {
            let body = &self.bodies[index];
            sum ^= self.routes.of(self.trips[index].corners).next().map_or(0, |corner| corner.x.to_bits());
            if let Some(crowd) = surround.crowd {
                sum ^= crowd.warm(self.first + index) ^ self.manners[index].credit.to_bits();
                sum ^= surround
                    .view
                    .and_then(|view| view.level.built_mesh(body.radius))
                    .map_or(0, |mesh| mesh.warm(body.polygon));
            }
        }
        std::hint::black_box(sum);
    }

    fn walker<'a>(&'a mut self, index: usize, surround: &'a Surround) -> Walker<'a> {
        Walker {
            slot: (self.first + index) as u32,
            position: &mut self.positions[index],
            facing: &mut self.facings[index],
            velocity: &mut self.velocities[index],
            body: &mut self.bodies[index],
            trip: &mut self.trips[index],
            manners: &mut self.manners[index],
            routes: self.routes,
            report: self.report,
            surround,
        }
    }
}

/// The place of each bit that is set, lowest first.
pub(super) fn bits_of(mut word: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let bit = (word != 0).then_some(word.trailing_zeros() as usize)?;
        word &= word - 1;
        Some(bit)
    })
}

/// The end and the direction of a walker's step, if it is the usual one: along a flat leg with no door, and not to
/// its end.
#[inline(always)]
fn glide(body: &Body, position: Vec3, seconds: f32) -> Option<(Vec2, Vec2)> {
    let from = flat(position);
    let (distance, stride) = (from.distance(body.corner), body.speed * seconds);
    let direction = (body.corner - from) * (1.0 / distance);
    let to = from + direction * stride;
    let usual = !body.careful
        & (position.y == 0.0)
        & (distance > stride)
        & ((to.x != from.x) | (to.y != from.y))
        & (to.distance_squared(body.goal) > body.within * body.within);
    usual.then_some((to, direction))
}
