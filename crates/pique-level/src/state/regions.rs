//! The cache of which rooms are joined, while some doors are locked.

use std::sync::{Arc, OnceLock};

use crate::nav::NavMesh;
use crate::parts::DoorId;

/// After more changes than this with no question between them, the regions are worked out afresh.
const MAX_CHANGES: usize = 32;

/// Regions are only ever compared with each other, so it does not matter which numbers a history has given them.
#[derive(Clone, Debug, Default)]
pub(super) struct RegionCache {
    current: List,
    /// The regions that navmeshes last had, each with the doors that have been locked or unlocked since.
    outdated: Vec<(CacheKey, Regions, Vec<DoorId>)>,
}

/// A linked list of the regions of each navmesh in use. It only grows, so threads share it without a lock.
#[derive(Clone, Debug, Default)]
struct List(OnceLock<Box<(CacheKey, Regions, List)>>);

/// Whom a set of regions is for: the navmesh's clearance, and the bodies' keys.
type CacheKey = (f32, u64);

/// The region of each room.
type Regions = Arc<[u32]>;

impl RegionCache {
    /// Records that a door has been locked or unlocked.
    pub fn note_change(&mut self, door: DoorId) {
        while let Some((key, regions, next)) = self.current.0.take().map(|entry| *entry) {
            self.outdated.retain(|(other, ..)| *other != key);
            self.outdated.push((key, regions, Vec::new()));
            self.current = next;
        }
        self.outdated.retain(|(.., doors)| doors.len() < MAX_CHANGES);
        self.outdated.iter_mut().for_each(|(.., doors)| doors.push(door));
    }

    /// Returns the region of each room of a navmesh.
    pub fn of(&self, mesh: &NavMesh, keys: u64, passable: &impl Fn(u32) -> bool) -> &[u32] {
        let mut list = &self.current;
        loop {
            let (key, regions, next) = &**list.0.get_or_init(|| {
                Box::new(((mesh.clearance, keys), self.work_out(mesh, keys, passable), List::default()))
            });
            if *key == (mesh.clearance, keys) {
                return regions;
            }
            list = next;
        }
    }

    fn work_out(&self, mesh: &NavMesh, keys: u64, passable: &impl Fn(u32) -> bool) -> Regions {
        let earlier = self.outdated.iter().find(|(key, regions, doors)| {
            *key == (mesh.clearance, keys)
                && doors.iter().all(|&door| mesh.rooms.are_unchanged_by(door, regions, passable))
        });
        earlier.map_or_else(|| mesh.rooms.regions(passable).into(), |(_, regions, _)| regions.clone())
    }
}

/// The cache is derived data, so it never makes two states unequal.
impl PartialEq for RegionCache {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}
