//! One tick of all bodies: paths under a budget, then movement.

use glam::Vec2;
use pique_core::{Rate, Workers};
use serde::{Deserialize, Serialize};

use super::neighbours::{Crowd, Neighbour};
use super::plan::{Plan, plan};
use super::walk::{Report, Surround, Walker};
use super::{Bodies, BodyEvent, Mode};
use crate::geometry::lifted;
use crate::level::LevelView;

/// Bodies in one job of the movement phase.
const BODIES_PER_JOB: usize = 1024;

/// Requests in one job of the path phase.
const PATHS_PER_JOB: usize = 16;

/// The work that a search is taken to need, until some have been done in this step.
const CAUTIOUS_WORK: u64 = 2000;

/// How one step is run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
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
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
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
#[derive(Clone, Debug, Default)]
pub(super) struct Scratch {
    wave: Vec<u32>,
    plans: Vec<(Vec<Plan>, Vec<Vec2>)>,
    reports: Vec<(Report, Vec<Neighbour>)>,
    crowd: Crowd,
}

impl Bodies {
    /// Advances every built-in body by one tick. With no level, the world is an endless flat plane.
    pub fn step(&mut self, level: Option<LevelView>, rate: Rate, workers: &Workers, settings: StepSettings) {
        self.events.clear();
        let lockings = level.map_or(0, |view| view.state.lockings());
        let locks_changed = std::mem::replace(&mut self.lockings, lockings) != lockings;
        if self.still && self.queue.is_empty() {
            self.steps += 1;
            self.scratch.reports.iter_mut().for_each(|(report, _)| report.clear());
            return;
        }
        self.find_paths(level, workers, settings.path_budget.into());
        let mut crowd = std::mem::take(&mut self.scratch.crowd);
        if settings.avoidance {
            crowd.rebuild(self.bodies.len(), workers, |slot| {
                let body = &self.bodies[slot];
                body.solid
                    .then(|| self.manners[slot].figure(slot as u32, body, self.positions[slot], self.velocities[slot]))
            });
        }
        let surround = Surround {
            view: level,
            crowd: settings.avoidance.then_some(&crowd),
            seconds: rate.seconds(1) as f32,
            locks_changed,
        };
        self.steps += 1;
        self.move_all(&surround, workers);
        self.scratch.crowd = crowd;
        // The sort is stable, and the events are two runs that are each in order already or nearly so.
        self.events.sort_by_key(|&(slot, _)| slot);
    }

    /// What happened in the last step, in slot order. This is not saved.
    pub fn events(&self) -> &[(u32, BodyEvent)] {
        &self.events
    }

    /// The slots whose bodies the last step moved, in order. This is not saved, so it is empty after a load.
    pub fn moved(&self) -> impl Iterator<Item = u32> {
        self.scratch.reports.iter().flat_map(|(report, _)| &report.moved).copied()
    }

    /// How much path searching has been done.
    pub fn path_counters(&self) -> PathCounters {
        self.counters
    }

    /// Serves the oldest requests in waves, each as large as the work left should cover.
    fn find_paths(&mut self, level: Option<LevelView>, workers: &Workers, budget: u64) {
        let (mut wave, mut plans) = (std::mem::take(&mut self.scratch.wave), std::mem::take(&mut self.scratch.plans));
        let (mut spent, mut served) = (0, 0);
        while !self.queue.is_empty() && (served == 0 || spent < budget) {
            // Starting from one costly search keeps a few cheap ones from letting in a flood of long ones.
            let typical = (spent + CAUTIOUS_WORK).div_ceil(served + 1);
            self.take_requests(((budget - spent) / typical).max(1), &mut wave);
            plans.resize_with(plans.len().max(wave.len().div_ceil(PATHS_PER_JOB)), Default::default);
            workers.each(wave.chunks(PATHS_PER_JOB).zip(&mut plans), |(slots, (plans, corners))| {
                corners.clear();
                plans.extend(slots.iter().map(|&slot| {
                    let (body, trip) = (&self.bodies[slot as usize], &self.trips[slot as usize]);
                    plan(level, body, self.positions[slot as usize], lifted(body.goal, trip.goal_height), corners)
                }));
            });
            for (slots, (plans, corners)) in wave.chunks(PATHS_PER_JOB).zip(&mut plans) {
                for (&slot, plan) in slots.iter().zip(plans.drain(..)) {
                    spent += u64::from(plan.work);
                    self.counters.searches += u64::from(plan.searched);
                    self.adopt(slot, plan, corners);
                }
            }
            served += wave.len() as u64;
        }
        self.counters.requests += served;
        self.counters.work += spent;
        (self.scratch.wave, self.scratch.plans) = (wave, plans);
    }

    fn take_requests(&mut self, count: u64, wave: &mut Vec<u32>) {
        wave.clear();
        while (wave.len() as u64) < count
            && let Some((slot, asked)) = self.queue.pop_front()
        {
            let trip = &mut self.trips[slot as usize];
            trip.queued = false;
            if std::mem::take(&mut trip.wants_path) {
                self.counters.longest_wait = self.counters.longest_wait.max(self.steps - asked);
                wave.push(slot);
            }
        }
    }

    fn adopt(&mut self, slot: u32, plan: Plan, corners: &[Vec2]) {
        let (body, trip) = (&mut self.bodies[slot as usize], &mut self.trips[slot as usize]);
        match plan.outcome {
            Ok(route) => {
                trip.corners.clear();
                trip.corners.extend(corners[route.corners].iter().rev().copied());
                (trip.end_height, body.beyond) = (route.end_height, route.beyond);
                body.corner = trip.corners.pop().unwrap_or(body.goal);
                (body.polygon, body.entering, body.careful) = (route.polygon, route.entering, route.careful);
                body.mode = Mode::Walking;
            }
            Err(event) => {
                let event = body.finish(&mut self.manners[slot as usize], &mut self.facings[slot as usize], event);
                self.events.extend(event.map(|event| (slot, event)));
            }
        }
    }

    fn move_all(&mut self, surround: &Surround, workers: &Workers) {
        let mut reports = std::mem::take(&mut self.scratch.reports);
        reports.resize_with(self.bodies.len().div_ceil(BODIES_PER_JOB), Default::default);
        let poses = self.positions.chunks_mut(BODIES_PER_JOB).zip(self.facings.chunks_mut(BODIES_PER_JOB));
        let walks = self.bodies.chunks_mut(BODIES_PER_JOB).zip(self.trips.chunks_mut(BODIES_PER_JOB));
        let motions = self.velocities.chunks_mut(BODIES_PER_JOB).zip(self.manners.chunks_mut(BODIES_PER_JOB));
        let jobs = poses.zip(motions).zip(walks).zip(&mut reports).enumerate();
        workers.each(
            jobs,
            |(job, ((((positions, facings), (velocities, manners)), (bodies, trips)), (report, neighbours)))| {
                report.clear();
                for (index, body) in bodies.iter_mut().enumerate() {
                    let can_be_pushed = surround.crowd.is_some() && body.solid && !body.anchored;
                    if matches!(body.mode, Mode::Absent | Mode::Hosted)
                        || (body.mode == Mode::Resting && !can_be_pushed)
                    {
                        continue;
                    }

                    let mut walker = Walker {
                        slot: (job * BODIES_PER_JOB + index) as u32,
                        position: &mut positions[index],
                        manners: &mut manners[index],
                        facing: &mut facings[index],
                        velocity: &mut velocities[index],
                        body,
                        trip: &mut trips[index],
                        report,
                        surround,
                    };
                    walker.step(neighbours);
                }
            },
        );
        // With avoidance off nobody has checked for overlaps, which a later step may have to part.
        self.still = surround.crowd.is_some();
        for (report, _) in &reports {
            self.still &= !report.stirring;
            self.events.extend(&report.events);
            for &slot in &report.lost {
                if self.mode(slot) == Mode::Waiting {
                    self.request_path(slot);
                }
            }
        }
        self.scratch.reports = reports;
    }
}
