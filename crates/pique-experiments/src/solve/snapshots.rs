//! Keeps the snapshots of the moments that were used last. Any other moment is played again from an earlier one.

use std::num::NonZeroUsize;
use std::sync::Arc;

use lru::LruCache;
use pique::Snapshot;

/// The snapshots together hold about this many agents and instances, which is several hundred megabytes.
const TOTAL_POPULATION: usize = 400_000;
/// A snapshot of an empty world is as large as this many more agents would make it.
const FIXED_POPULATION: usize = 20;

/// The snapshots, by moment.
pub(super) type Snapshots = LruCache<usize, Arc<Snapshot>>;

pub(super) fn cache_for(population: usize) -> Snapshots {
    let capacity = (TOTAL_POPULATION / (population + FIXED_POPULATION)).max(4);
    LruCache::new(capacity.try_into().unwrap_or(NonZeroUsize::MIN))
}
