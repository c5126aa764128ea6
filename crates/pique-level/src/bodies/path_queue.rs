//! Serves the queue of path requests, oldest first, under a budget.

use std::sync::OnceLock;

use glam::Vec2;
use pique_core::Workers;

use super::body::Mode;
use super::detour::Blocker;
use super::path_results::{PATHS_PER_JOB, PathBatch, PathResults};
use super::plan::PathRequest;
use super::store::Bodies;
use crate::geometry::at_height;
use crate::view::LevelView;

/// The assumed work of a search, until some searches have been measured in this step.
const INITIAL_WORK_ESTIMATE: u64 = 2000;

impl Bodies {
    /// Serves the oldest requests in waves. Each wave is as large as the remaining budget is expected to cover.
    pub(super) fn find_paths(
        &mut self,
        level: Option<LevelView>,
        workers: &Workers,
        budget: u64,
        paths: &mut PathResults,
    ) {
        let PathResults { batches, index } = paths;
        index.clear();
        let (mut spent, mut batches_used, standing) = (0, 0, OnceLock::new());
        while !self.queue.is_empty() && (index.is_empty() || spent < budget) {
            // The average starts with one costly search, so that a few cheap searches cannot let in a flood of long
            // ones.
            let served = index.len();
            let typical = (spent + INITIAL_WORK_ESTIMATE).div_ceil(served as u64 + 1);
            self.take_requests(((budget - spent) / typical).max(1), batches_used * PATHS_PER_JOB, index);
            let wave = index[served..].chunks(PATHS_PER_JOB);
            let fresh = batches_used..batches_used + wave.len();
            batches_used = fresh.end;
            batches.resize_with(batches.len().max(batches_used), PathBatch::default);
            workers.each(wave.zip(&mut batches[fresh.clone()]), |(requests, PathBatch { plans, corners })| {
                requests.iter().for_each(|&(slot, _)| self.prefetch(slot as usize));
                plans.clear();
                corners.clear();
                plans.reserve(PATHS_PER_JOB);
                corners.reserve(8 * PATHS_PER_JOB);
                plans.extend(requests.iter().map(|&(slot, _)| {
                    let (body, trip) = (&self.bodies[slot as usize], &self.trips[slot as usize]);
                    let (position, goal) = (self.positions[slot as usize], at_height(body.goal, trip.goal_height));
                    let blockers = if trip.makes_detours && !body.returning {
                        self.blockers_of(slot, standing.get_or_init(|| self.standing_bodies()))
                    } else {
                        Vec::new()
                    };
                    PathRequest {
                        view: level.map(|view| view.with_keys(trip.keys)),
                        body,
                        position,
                        goal,
                        blockers: &blockers,
                    }
                    .plan(corners)
                }));
            });
            for plan in batches[fresh].iter().flat_map(|batch| &batch.plans) {
                spent += u64::from(plan.work);
                self.counters.searches += u64::from(plan.searched);
            }
        }
        index.sort_unstable();
        if batches.len() > 16 + 4 * batches_used {
            batches.truncate(8 + 2 * batches_used);
            index.shrink_to(batches.len() * PATHS_PER_JOB);
        }
        self.counters.requests += index.len() as u64;
        self.counters.work += spent;
    }

    fn standing_bodies(&self) -> Vec<Blocker> {
        let bodies = (0..).zip(&self.bodies).zip(self.positions.iter().zip(&self.velocities));
        let standing = bodies.filter_map(|((slot, body), (&position, &velocity))| {
            let stands = body.solid && matches!(body.mode, Mode::Resting | Mode::Hosted) && velocity == Vec2::ZERO;
            let is_fixed = body.anchored || body.mode == Mode::Hosted;
            stands.then_some(Blocker { slot, position, radius: body.radius, is_fixed })
        });
        standing.collect()
    }

    /// Returns the bodies that a wedged walker goes round: all that never make way, and those beside it that have
    /// had time to and could not.
    fn blockers_of(&self, slot: u32, standing: &[Blocker]) -> Vec<Blocker> {
        let (here, has_waited) = (self.positions[slot as usize], self.yielding[slot as usize].has_waited_for_room());
        let is_cornered = |it: &Blocker| has_waited && it.position.distance(here) < it.radius + self.radius(slot) + 1.0;
        standing.iter().copied().filter(|it| it.is_fixed || is_cornered(it)).collect()
    }

    fn take_requests(&mut self, count: u64, first_index: usize, index: &mut Vec<(u32, u32)>) {
        let mut taken = 0;
        while u64::from(taken) < count
            && let Some((slot, asked)) = self.queue.pop_front()
        {
            let trip = &mut self.trips[slot as usize];
            trip.queued = false;
            if std::mem::take(&mut trip.wants_path) {
                self.counters.longest_wait = self.counters.longest_wait.max(self.steps - asked);
                index.push((slot, first_index as u32 + taken));
                taken += 1;
            }
        }
        // The memory that a burst of requests needed is released once the burst is over.
        if self.queue.is_empty() && self.queue.capacity() > 1024 + self.slots() / 8 {
            self.queue.shrink_to(self.slots() / 16);
        }
    }
}
