//! Rays that the game casts between two steps, when `batch_rays` is on.

use glam::Vec3;
use pique_perception::Ray;

#[derive(Clone, Debug, Default)]
pub(crate) struct RayBatch {
    /// The start and the end of each ray.
    pub lines: Vec<[Vec3; 2]>,
    /// The light at the end of each ray, or `None` if it is blocked. The list is empty until the game answers.
    pub answers: Vec<Option<f32>>,
}

impl RayBatch {
    pub fn rays(&self) -> impl Iterator<Item = Ray> + '_ {
        self.lines.iter().map(|&[from, to]| Ray::between(from.into(), to.into()))
    }

    pub fn answer(&mut self, answers: &mut impl Iterator<Item = Option<f32>>) {
        self.answers = answers.take(self.lines.len()).collect();
    }
}
