//! One tick of all bodies: path searches under a budget, then the neighbour search, and then movement.

use glam::{Vec2, Vec3};
use pique_core::{Rate, Workers};

use super::body::{BodyEvent, Mode, SLOTS_PER_JOB};
use super::coasting::IDLE;
use super::context::StepContext;
use super::crowd::SlotLinks;
use super::job::Job;
use super::path_results::PathCounters;
use super::report::JobReport;
use super::store::{Bodies, Scratch};
use crate::geometry::{at_height, set_bits};
use crate::view::LevelView;

/// Up to this many slots, a step is over before another thread could help with it.
const MAX_INLINE_SLOTS: usize = 256;

/// The settings for one step.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct StepSettings {
    /// Whether bodies keep out of each other. The default is true.
    pub avoidance: bool,
    /// The work of path searches in one step, in nodes. The default is 200,000.
    ///
    /// A search is never cut short, so the last few may exceed the budget. The oldest request is served even with a
    /// budget of 0.
    pub path_budget: u32,
}

impl Default for StepSettings {
    fn default() -> Self {
        Self { avoidance: true, path_budget: 200_000 }
    }
}

impl Bodies {
    /// Advances every built-in body by one tick. With no level, the world is an endless flat plane.
    pub fn step(&mut self, level: Option<LevelView>, rate: Rate, workers: &Workers, settings: StepSettings) {
        self.events.clear();
        let lock_count = level.map_or(0, |view| view.state.lock_count());
        let mut new_locks = std::mem::take(&mut self.new_locks);
        if lock_count.wrapping_sub(std::mem::replace(&mut self.lock_count, lock_count)) != new_locks.len() as u64 {
            // Some lock has not been noted, so it may be anywhere.
            new_locks = vec![(Vec2::ZERO, f32::INFINITY)];
        }
        // With avoidance on, a resting body has to be checked for overlaps, so it stops counting as idle.
        if settings.avoidance && std::mem::replace(&mut self.may_have_idle_bodies, false) {
            self.coasting.iter_mut().filter(|steps| **steps == IDLE).for_each(|steps| *steps = 0);
        }
        self.may_have_idle_bodies |= !settings.avoidance;
        if !(self.all_at_rest && self.queue.is_empty()) {
            let workers = if self.slots() <= MAX_INLINE_SLOTS { &Workers::Inline } else { workers };
            let context = StepContext::new(level, rate.seconds(1) as f32, self.steps, &new_locks, self.slots());
            let mut scratch = std::mem::take(&mut self.scratch);
            scratch.reports.resize_with(self.routes.len(), JobReport::default);
            self.find_paths(level, workers, settings.path_budget.into(), &mut scratch.paths);
            if settings.avoidance {
                self.move_as_crowd(context, workers, &mut scratch);
            } else {
                workers.each(self.jobs(&mut scratch.reports), |mut job| {
                    job.apply_paths(&scratch.paths);
                    job.walk(&context);
                });
            }
            // With avoidance off, overlaps were not checked for, and a later step may have to separate them.
            self.all_at_rest = settings.avoidance && scratch.reports.iter().all(|report| !report.is_active);
            self.scratch = scratch;
        }
        self.steps += 1;
        self.read_reports();
    }

    /// Splits the columns into one range of slots for each job.
    fn jobs<'a>(&'a mut self, reports: &'a mut [JobReport]) -> impl Iterator<Item = Job<'a>> {
        let poses = self.positions.chunks_mut(SLOTS_PER_JOB).zip(self.facings.chunks_mut(SLOTS_PER_JOB));
        let motions = self.velocities.chunks_mut(SLOTS_PER_JOB).zip(self.yielding.chunks_mut(SLOTS_PER_JOB));
        let walks = self.bodies.chunks_mut(SLOTS_PER_JOB).zip(self.trips.chunks_mut(SLOTS_PER_JOB));
        let walks = walks.zip(self.coasting.chunks_mut(SLOTS_PER_JOB));
        let jobs = poses.zip(motions).zip(walks).zip(self.routes.iter_mut().zip(reports)).enumerate();
        jobs.map(
            |(
                job,
                ((((positions, facings), (velocities, yielding)), ((bodies, trips), coasting)), (routes, report)),
            )| Job {
                first: job * SLOTS_PER_JOB,
                positions,
                facings,
                velocities,
                coasting,
                bodies,
                trips,
                yielding,
                routes,
                report,
            },
        )
    }

    fn move_as_crowd(&mut self, context: StepContext, workers: &Workers, scratch: &mut Scratch) {
        let Scratch { paths, reports, crowd } = scratch;
        crowd.begin(self.slots());
        workers.each(self.jobs(reports).zip(crowd.chunks_mut()), |(mut job, (chunk, links))| {
            links.fill_with(SlotLinks::default);
            job.apply_paths(paths);
            job.list_entries(chunk, &context);
        });
        crowd.sweep(&self.positions, workers);
        workers
            .each(self.jobs(reports).zip(crowd.chunks_mut()), |(job, (chunk, links))| job.take_snapshots(chunk, links));
        let context = StepContext { crowd: Some(crowd), ..context };
        workers.each(self.jobs(reports), |mut job| job.walk(&context));
    }

    fn read_reports(&mut self) {
        let mut reports = std::mem::take(&mut self.scratch.reports);
        for report in &mut reports {
            self.events.append(&mut report.events);
            for slot in report.needs_path.drain(..) {
                if self.mode(slot) == Mode::Waiting {
                    self.request_path(slot);
                }
            }
        }
        self.scratch.reports = reports;
    }

    /// Returns the events of the last step, in slot order. Events are not saved.
    pub fn events(&self) -> &[(u32, BodyEvent)] {
        &self.events
    }

    /// Returns the slots whose bodies the last step moved, in order. There are none after a load, or in a clone.
    pub fn moved(&self) -> impl Iterator<Item = u32> {
        let words = (0..).step_by(64).zip(self.scratch.reports.iter().flat_map(|report| report.moved));
        words.flat_map(|(first, word)| set_bits(word).map(move |bit| first + bit as u32))
    }

    /// Returns those of the [`moved`](Self::moved) slots in a range that did not merely coast on. The range must start at
    /// a multiple of 64. Any other body is still on its way to the [`coast_end`](Self::coast_end) that it last had.
    pub fn steered(&self, slots: std::ops::Range<usize>) -> impl Iterator<Item = usize> {
        slots.step_by(64).flat_map(|first| {
            let word =
                self.scratch.reports.get(first / SLOTS_PER_JOB).map_or(0, |it| it.steered[first % SLOTS_PER_JOB / 64]);
            set_bits(word).map(move |bit| first + bit)
        })
    }

    /// Returns the point, at most [`LONGEST_COAST`](super::LONGEST_COAST) away, that a body may coast to with steps of
    /// this many seconds. That is its own position if it is not coasting.
    #[inline]
    pub fn coast_end(&self, slot: usize, seconds: f32) -> Vec3 {
        let steps = if self.coasting[slot] == IDLE { 0 } else { self.coasting[slot] };
        self.positions[slot] + at_height(self.velocities[slot] * (seconds * f32::from(steps)), 0.0)
    }

    /// Returns the totals of pathfinding so far.
    pub fn path_counters(&self) -> PathCounters {
        self.counters
    }
}
