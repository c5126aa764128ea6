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

    /// Picks one of some boxes, in proportion to the floor that it covers. A single box takes no random number.
    pub fn pick_by_area(boxes: &[Self], random: &mut pique_core::Random) -> Option<Self> {
        let area = |it: &Self| f64::from(it.high.x - it.low.x) * f64::from(it.high.z - it.low.z);
        let mut left = if boxes.len() > 1 { random.unit() * boxes.iter().map(area).sum::<f64>() } else { 0.0 };
        let picked = boxes.iter().find(|it| {
            left -= area(it);
            left < 0.0
        });
        picked.or(boxes.last()).copied()
    }

    pub fn contains(self, point: Vec3) -> bool {
        point.cmpge(self.low).all() && point.cmple(self.high).all()
    }
}
