//! The queue for paths, which is served oldest first under a budget.

use glam::Vec2;
use pique_core::Workers;

use super::Bodies;
use super::plan::{Plan, plan};
use crate::geometry::lifted;
use crate::level::LevelView;

/// Requests in one job.
const PATHS_PER_JOB: usize = 32;

/// The work that a search is taken to need, until some have been done in this step.
const CAUTIOUS_WORK: u64 = 2000;

/// What one job found.
#[derive(Debug, Default)]
struct Batch {
    plans: Vec<Plan>,
    corners: Vec<Vec2>,
}

/// The plans made in this step.
#[derive(Debug, Default)]
pub(super) struct Answers {
    batches: Vec<Batch>,
    /// Each slot that was served, in order, with its batch times [`PATHS_PER_JOB`] plus its place in that.
    index: Vec<(u32, u32)>,
}

impl Answers {
    /// The plans for some slots, each with the list that its corners are in.
    pub fn of(&self, slots: std::ops::Range<usize>) -> impl Iterator<Item = (usize, &Plan, &[Vec2])> {
        let first = self.index.partition_point(|&(slot, _)| (slot as usize) < slots.start);
        self.index[first..].iter().take_while(move |&&(slot, _)| (slot as usize) < slots.end).map(|&(slot, place)| {
            let batch = &self.batches[place as usize / PATHS_PER_JOB];
            (slot as usize, &batch.plans[place as usize % PATHS_PER_JOB], &batch.corners[..])
        })
    }
}

impl Bodies {
    pub(super) fn request_path(&mut self, slot: u32) {
        let trip = &mut self.trips[slot as usize];
        trip.wants_path = true;
        if !std::mem::replace(&mut trip.queued, true) {
            self.queue.push_back((slot, self.steps));
        }
    }

    /// Serves the oldest requests in waves, each as large as the work left should cover.
    pub(super) fn find_paths(
        &mut self,
        level: Option<LevelView>,
        workers: &Workers,
        budget: u64,
        answers: &mut Answers,
    ) {
        let Answers { batches, index } = answers;
        index.clear();
        let (mut spent, mut batches_used) = (0, 0);
        while !self.queue.is_empty() && (index.is_empty() || spent < budget) {
            // Starting from one costly search keeps a few cheap ones from letting in a flood of long ones.
            let served = index.len();
            let typical = (spent + CAUTIOUS_WORK).div_ceil(served as u64 + 1);
            self.take_requests(((budget - spent) / typical).max(1), batches_used * PATHS_PER_JOB, index);
            let wave = index[served..].chunks(PATHS_PER_JOB);
            let fresh = batches_used..batches_used + wave.len();
            batches_used = fresh.end;
            batches.resize_with(batches.len().max(batches_used), Batch::default);
            workers.each(wave.zip(&mut batches[fresh.clone()]), |(requests, Batch { plans, corners })| {
                plans.clear();
                corners.clear();
                plans.reserve(PATHS_PER_JOB);
                corners.reserve(8 * PATHS_PER_JOB);
                plans.extend(requests.iter().map(|&(slot, _)| {
                    let (body, trip) = (&self.bodies[slot as usize], &self.trips[slot as usize]);
                    plan(level, body, self.positions[slot as usize], lifted(body.goal, trip.goal_height), corners)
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

    fn take_requests(&mut self, count: u64, first_place: usize, index: &mut Vec<(u32, u32)>) {
        let mut taken = 0;
        while u64::from(taken) < count
            && let Some((slot, asked)) = self.queue.pop_front()
        {
            let trip = &mut self.trips[slot as usize];
            trip.queued = false;
            if std::mem::take(&mut trip.wants_path) {
                self.counters.longest_wait = self.counters.longest_wait.max(self.steps - asked);
                index.push((slot, first_place as u32 + taken));
                taken += 1;
            }
        }
        // The room that a rush of requests took is given back once it is over.
        if self.queue.is_empty() && self.queue.capacity() > 1024 + self.slots() / 8 {
            self.queue.shrink_to(self.slots() / 16);
        }
    }
}
