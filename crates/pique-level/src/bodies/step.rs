//! One tick of all bodies: paths under a budget, then movement.

use pique_core::{Rate, Workers};

use super::crowd::{Crowd, Mark};
use super::job::{Report, bits_of};
use super::requests::Answers;
use super::walk::Surround;
use super::{Bodies, BodyEvent, Mode};
use crate::level::LevelView;

/// Up to this many slots, a step is over before another thread could help with it.
const FEW_SLOTS: usize = 256;

/// How one step is run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct StepSettings {
    /// Whether bodies keep out of each other. The default is true.
    pub avoidance: bool,
    /// The work of path searches in one step, in nodes. The default is 200,000.
    ///
    /// A search is never cut short, so the last few may run over. The oldest request is served even at 0.
    pub path_budget: u32,
}

impl Default for StepSettings {
    fn default() -> Self {
        Self { avoidance: true, path_budget: 200_000 }
    }
}

/// Totals since the bodies were made.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct PathCounters {
    /// Requests answered, with or without a search.
    pub requests: u64,
    /// Searches of the navmesh.
    pub searches: u64,
    /// Work done, in the unit of [`StepSettings::path_budget`].
    pub work: u64,
    /// The most steps that a request has waited. One that is served in the first step after its `go` has waited 0.
    pub longest_wait: u64,
}

/// Buffers that are kept from step to step. Nothing in them affects the next one.
#[derive(Debug, Default)]
pub(super) struct Scratch {
    answers: Answers,
    reports: Vec<Report>,
    crowd: Crowd,
}

/// A snapshot need not pay for buffers.
impl Clone for Scratch {
    fn clone(&self) -> Self {
        Self::default()
    }
}

impl Bodies {
    /// Advances every built-in body by one tick. With no level, the world is an endless flat plane.
    pub fn step(&mut self, level: Option<LevelView>, rate: Rate, workers: &Workers, settings: StepSettings) {
        self.events.clear();
        let lockings = level.map_or(0, |view| view.state.lockings());
        let locks_changed = std::mem::replace(&mut self.lockings, lockings) != lockings;
        if !(self.still && self.queue.is_empty()) {
            let workers = if self.slots() <= FEW_SLOTS { &Workers::Inline } else { workers };
            let surround = Surround::new(level, rate.seconds(1) as f32, self.steps, locks_changed, self.slots());
            let mut scratch = std::mem::take(&mut self.scratch);
            scratch.reports.resize_with(self.routes.len(), Report::default);
            self.find_paths(level, workers, settings.path_budget.into(), &mut scratch.answers);
            if settings.avoidance {
                self.move_as_crowd(surround, workers, &mut scratch);
            } else {
                workers.each(self.jobs(&mut scratch.reports), |mut job| {
                    job.adopt(&scratch.answers);
                    job.walk(&surround);
                });
            }
            // With avoidance off nobody has checked for overlaps, which a later step may have to part.
            self.still = settings.avoidance && scratch.reports.iter().all(|report| !report.stirring);
            self.scratch = scratch;
        }
        self.steps += 1;
        self.read_reports();
    }

    fn move_as_crowd(&mut self, surround: Surround, workers: &Workers, scratch: &mut Scratch) {
        let Scratch { answers, reports, crowd } = scratch;
        crowd.begin(self.slots());
        workers.each(self.jobs(reports).zip(crowd.shares()), |(mut job, (batch, marks))| {
            marks.fill_with(Mark::default);
            job.adopt(answers);
            job.list(batch, &surround);
        });
        crowd.sweep(&self.positions, workers);
        workers.each(self.jobs(reports).zip(crowd.shares()), |(job, (batch, marks))| job.portray(batch, marks));
        let surround = Surround { crowd: Some(crowd), ..surround };
        workers.each(self.jobs(reports), |mut job| job.walk(&surround));
    }

    fn read_reports(&mut self) {
        let mut reports = std::mem::take(&mut self.scratch.reports);
        for report in &mut reports {
            self.events.append(&mut report.events);
            for slot in report.lost.drain(..) {
                if self.mode(slot) == Mode::Waiting {
                    self.request_path(slot);
                }
            }
        }
        self.scratch.reports = reports;
    }

    /// What happened in the last step, in slot order. This is not saved.
    pub fn events(&self) -> &[(u32, BodyEvent)] {
        &self.events
    }

    /// The slots whose bodies the last step moved, in order. It is empty after a load, and in a clone.
    pub fn moved(&self) -> impl Iterator<Item = u32> {
        let words = (0..).step_by(64).zip(self.scratch.reports.iter().flat_map(|report| report.moved));
        words.flat_map(|(first, word)| bits_of(word).map(move |bit| first + bit as u32))
    }

    /// How much path searching has been done.
    pub fn path_counters(&self) -> PathCounters {
        self.counters
    }
}
