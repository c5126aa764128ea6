//! What a level needs from ground that is a triangle mesh. The `mesh` feature supplies it.

use std::ops::ControlFlow;

use glam::Vec3;

use crate::nav::Draft;
use crate::parts::Obstacle;

pub(crate) trait Terrain: std::fmt::Debug + Send + Sync {
    fn triangles(&self) -> &[[Vec3; 3]];

    /// The lowest and the highest point.
    fn heights(&self) -> (f32, f32);

    /// The floor that is left at `clearance` metres from every wall, ledge and obstacle.
    fn bake(&self, obstacles: &[&Obstacle], clearance: f32) -> Result<Draft, String>;

    /// Visits each place where a segment meets a triangle, as a share of its length, until told to stop.
    fn hits(&self, from: Vec3, to: Vec3, visit: &mut dyn FnMut(f32) -> ControlFlow<()>) -> ControlFlow<()>;
}
