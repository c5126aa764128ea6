//! Keeps the snapshots of the moments that were used last. Any other moment is played again from an earlier one.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use pique::Snapshot;

/// The snapshots together hold about this many agents and instances, which is several hundred megabytes.
const TOTAL_POPULATION: usize = 400_000;
/// A snapshot of an empty world is as large as this many more agents would make it.
const FIXED_POPULATION: usize = 20;

pub(super) struct Snapshots {
    capacity: usize,
    /// Each moment's snapshot, with the time on `clock` at which it was last used.
    kept: BTreeMap<usize, (Arc<Snapshot>, u64)>,
    /// The time of last use and the moment, of each snapshot.
    by_age: BTreeSet<(u64, usize)>,
    clock: u64,
}

impl Snapshots {
    pub fn new(population: usize) -> Self {
        let capacity = (TOTAL_POPULATION / (population + FIXED_POPULATION)).max(4);
        Self { capacity, kept: BTreeMap::new(), by_age: BTreeSet::new(), clock: 0 }
    }

    pub fn contains(&self, moment: usize) -> bool {
        self.kept.contains_key(&moment)
    }

    /// Returns a snapshot, and counts it as used.
    pub fn get(&mut self, moment: usize) -> Option<Arc<Snapshot>> {
        let snapshot = self.kept.get(&moment)?.0.clone();
        self.insert(moment, snapshot.clone());
        Some(snapshot)
    }

    pub fn insert(&mut self, moment: usize, snapshot: Arc<Snapshot>) {
        self.clock += 1;
        if let Some((_, used)) = self.kept.insert(moment, (snapshot, self.clock)) {
            self.by_age.remove(&(used, moment));
        }
        self.by_age.insert((self.clock, moment));
        if self.kept.len() > self.capacity
            && let Some((_, oldest)) = self.by_age.pop_first()
        {
            self.kept.remove(&oldest);
        }
    }
}
