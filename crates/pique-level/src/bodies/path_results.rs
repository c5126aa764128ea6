//! The paths that were found in one step, and the running totals of pathfinding.

use glam::Vec2;

use super::plan::Plan;

/// The number of requests in one job.
pub(super) const PATHS_PER_JOB: usize = 32;

/// The paths that one job found.
#[derive(Debug, Default)]
pub(super) struct PathBatch {
    pub plans: Vec<Plan>,
    pub corners: Vec<Vec2>,
}

/// The plans made in this step.
#[derive(Debug, Default)]
pub(super) struct PathResults {
    pub batches: Vec<PathBatch>,
    /// Each slot that was served, in order, with the index of its plan: the batch times [`PATHS_PER_JOB`], plus the
    /// index in the batch.
    pub index: Vec<(u32, u32)>,
}

impl PathResults {
    /// Returns the plans for a range of slots, each with the list that holds its corners.
    pub fn of(&self, slots: std::ops::Range<usize>) -> impl Iterator<Item = (usize, &Plan, &[Vec2])> {
        let first = self.index.partition_point(|&(slot, _)| (slot as usize) < slots.start);
        self.index[first..].iter().take_while(move |&&(slot, _)| (slot as usize) < slots.end).map(|&(slot, place)| {
            let batch = &self.batches[place as usize / PATHS_PER_JOB];
            (slot as usize, &batch.plans[place as usize % PATHS_PER_JOB], &batch.corners[..])
        })
    }
}

/// The totals of pathfinding since the bodies were created.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct PathCounters {
    /// The number of requests answered, with or without a search.
    pub requests: u64,
    /// The number of navmesh searches.
    pub searches: u64,
    /// The work done, in the unit of [`StepSettings::path_budget`](crate::StepSettings::path_budget).
    pub work: u64,
    /// The most steps that a request has waited. A request that is served in the first step after its `go` has waited
    /// 0.
    pub longest_wait: u64,
}
