//! Regions: named boxes that expressions can test a position against.

use glam::Vec3;

/// An axis-aligned box.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Region {
    pub low: Vec3,
    pub high: Vec3,
}

impl Region {
    /// Returns the box between two opposite corners. If the corners are at the same height, the box covers every
    /// height.
    pub fn between(from: Vec3, to: Vec3) -> Self {
        let stretch = Vec3::Y * if from.y == to.y { 2.0 * pique_core::MAX_METRES as f32 } else { 0.0 };
        Self { low: from.min(to) - stretch, high: from.max(to) + stretch }
    }
}
