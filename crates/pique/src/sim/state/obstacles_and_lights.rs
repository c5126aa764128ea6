//! The store of what instances add to the level: their obstacles and their lights.

use std::collections::{BTreeMap, BTreeSet};

use glam::{Vec2, Vec3, Vec3Swizzles};
use pique_level::Block;

use super::rows::{in_square, row_key};
use super::store::store;
use crate::api::InterestId;

/// A beam also lights what is within this many metres of its source, seen from above, such as whoever holds it.
const GLOW: f32 = 0.3;

/// An instance's light, as it was when Sense last began.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Lamp {
    pub position: Vec3,
    pub range: f32,
    pub brightness: f32,
    pub direction: Vec2,
    /// The cosine of half the beam's angle.
    pub cosine: f32,
}

impl Lamp {
    /// The light that the lamp adds at a point, if nothing is in the way.
    pub fn light_at(&self, point: Vec3) -> f32 {
        let offset = point - self.position;
        let across = offset.xz().length();
        let is_in_beam = across <= GLOW || offset.xz().dot(self.direction) >= (self.cosine - 1e-4) * across;
        if is_in_beam {
            self.brightness * (1.0 - offset.length_squared() / (self.range * self.range)).max(0.0)
        } else {
            0.0
        }
    }
}

store! {
    pub(crate) struct ObstaclesAndLights, saved as SavedObstaclesAndLights {
        saved {
            /// The obstacles that stand in the level now. An instance's change shows here at the next tick.
            blocks: BTreeMap<InterestId, Block>,
            /// The lamps are sorted by row, and then along X.
            lamps: Vec<Lamp>,
        }
        derived {
            /// The instances whose obstacle or light may have changed. A load lists them all.
            changed: BTreeSet<InterestId>,
            /// The instances that give light, which follows from `changed`.
            lit: BTreeSet<InterestId>,
            /// The longest range of any lamp. `set_lamps` works it out.
            longest_range: f32,
        }
    }
}

impl ObstaclesAndLights {
    /// Makes the derived fields what a load needs them to be.
    pub fn rebuild(&mut self) {
        self.changed.extend(self.blocks.keys());
        let lamps = std::mem::take(&mut self.lamps);
        self.set_lamps(lamps);
    }

    /// Notes that an instance has been spawned, moved, picked up or removed, if it may have an obstacle or a light.
    #[inline]
    pub fn note_change(&mut self, id: InterestId, definition: &pique_interest::Definition) {
        if definition.obstacle.is_some() || definition.light.is_some() {
            self.changed.insert(id);
        }
    }

    pub fn take_changed(&mut self) -> Option<InterestId> {
        self.changed.pop_first()
    }

    pub fn blocks(&self) -> &BTreeMap<InterestId, Block> {
        &self.blocks
    }

    /// Sets an instance's obstacle, and says whether that is a change.
    pub fn set_block(&mut self, id: InterestId, block: Option<Block>) -> bool {
        block != if let Some(block) = block { self.blocks.insert(id, block) } else { self.blocks.remove(&id) }
    }

    pub fn set_lit(&mut self, id: InterestId, is_lit: bool) {
        _ = if is_lit { self.lit.insert(id) } else { self.lit.remove(&id) };
    }

    pub fn lit(&self) -> impl Iterator<Item = InterestId> + '_ {
        self.lit.iter().copied()
    }

    #[inline]
    pub fn lamps(&self) -> &[Lamp] {
        &self.lamps
    }

    pub fn set_lamps(&mut self, mut lamps: Vec<Lamp>) {
        lamps.sort_by_key(|lamp| row_key(lamp.position));
        (self.longest_range, self.lamps) = (lamps.iter().map(|lamp| lamp.range).fold(0.0, f32::max), lamps);
    }

    /// Adds the light of the lamps to what a point has from elsewhere. `is_clear` tests the line from a lamp.
    pub fn add_light(&self, mut light: f32, point: Vec3, is_clear: impl Fn(Vec3) -> bool) -> f32 {
        let from = |key| {
            let first = self.lamps.partition_point(|lamp| row_key(lamp.position) < key);
            self.lamps[first..].iter().map(|lamp| (row_key(lamp.position), lamp))
        };
        for lamp in in_square(point, self.longest_range, from) {
            if light >= 1.0 {
                break;
            }
            let added = lamp.light_at(point);
            light += if added > 0.0 && is_clear(lamp.position) { added } else { 0.0 };
        }
        if light > 1.0 { 1.0 } else { light }
    }
}
