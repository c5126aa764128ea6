//! The interface to level geometry that is a triangle mesh. `pique-import` implements it.

use std::ops::ControlFlow;

use glam::Vec3;

use crate::nav::Draft;
use crate::parts::Obstacle;

/// A triangle mesh, which can be baked into a navmesh and hit by rays.
pub trait Terrain: std::fmt::Debug + Send + Sync {
    /// Returns the faces of the mesh.
    fn triangles(&self) -> &[[Vec3; 3]];

    /// Returns the lowest and the highest Y of the mesh.
    fn heights(&self) -> (f32, f32);

    /// Bakes the polygons of the floor that is at least `clearance` metres from every wall, ledge and obstacle.
    fn bake(&self, obstacles: &[&Obstacle], clearance: f32) -> Result<Draft, String>;

    /// Visits each hit of a segment on a triangle, as a fraction of the segment's length, until `visit` breaks.
    fn hits(&self, from: Vec3, to: Vec3, visit: &mut dyn FnMut(f32) -> ControlFlow<()>) -> ControlFlow<()>;
}
