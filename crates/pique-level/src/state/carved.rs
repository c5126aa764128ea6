//! The cache of the navmeshes that have the blocks carved out.

use std::sync::{Arc, OnceLock};

use crate::blocks::{Block, Blocks};
use crate::nav::NavMesh;

/// A linked list of the carved navmeshes in use. Queries only add to it, so threads share it without a lock. A clone
/// shares the navmeshes until one of the two changes.
#[derive(Clone, Debug, Default)]
pub(super) struct CarvedMeshes(OnceLock<Box<(Arc<NavMesh>, CarvedMeshes)>>);

impl CarvedMeshes {
    /// Returns the carved copy of a navmesh, and makes it if necessary.
    pub fn of(&self, original: &Arc<NavMesh>, blocks: &Blocks) -> &NavMesh {
        let mut list = self;
        loop {
            let (mesh, next) =
                &**list.0.get_or_init(|| Box::new((NavMesh::carved(original, blocks).into(), Self::default())));
            if mesh.clearance == original.clearance {
                return mesh;
            }
            list = next;
        }
    }

    /// Brings every navmesh up to date, after a block has been added or removed.
    pub fn note_change(&mut self, changed: &Block, blocks: &Blocks) {
        while let Some(entry) = self.0.get_mut().filter(|entry| entry.0.is_mostly_garbage()) {
            *self = std::mem::take(&mut entry.1);
        }
        if let Some((mesh, next)) = self.0.get_mut().map(Box::as_mut) {
            if mesh.clearance > 0.0 || changed.stops_sound() {
                Arc::make_mut(mesh).recarve(changed, blocks);
            }
            next.note_change(changed, blocks);
        }
    }
}

/// The cache is derived data, so it never makes two states unequal.
impl PartialEq for CarvedMeshes {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}
