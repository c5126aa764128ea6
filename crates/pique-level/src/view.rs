//! A level paired with its state, and the movement queries that depend on which doors are open.

use glam::{Vec2, Vec3};
use pique_core::Random;

use crate::level::Level;
use crate::nav::{NavMesh, NavPoint, Trace};
use crate::occluders::RayScene;
use crate::state::LevelState;

/// A level together with the state of its doors and lights. Perception uses it as its `Surroundings`.
#[derive(Clone, Copy, Debug)]
pub struct LevelView<'a> {
    /// The geometry, which never changes.
    pub level: &'a Level,
    /// The current state of the doors and lights.
    pub state: &'a LevelState,
}

impl Level {
    /// Pairs the level with a state made for it.
    pub fn view<'a>(&'a self, state: &'a LevelState) -> LevelView<'a> {
        LevelView { level: self, state }
    }
}

impl LevelView<'_> {
    /// Returns whether a body can walk straight from one point to the other, with no wall or shut door in its way.
    pub fn can_walk_straight(&self, from: Vec3, to: Vec3, radius: f32) -> bool {
        let mesh = self.level.mesh(radius);
        let (Some(start), Some(end)) = (mesh.nearest(from, 0.0), mesh.nearest(to, 0.0)) else { return false };
        let open = |gate| self.state.is_open(mesh, gate);
        matches!(mesh.trace(start, end.point, open), Trace::Reached(spot) if mesh.same_floor(spot, end))
    }

    /// Returns a random point within `reach` metres of `centre` that a body at `centre` can walk to, or `None` if the
    /// body cannot stand at `centre`.
    pub fn random_reachable(&self, centre: Vec3, reach: f32, radius: f32, random: &mut Random) -> Option<Vec3> {
        let mesh = self.level.mesh(radius);
        let start = self.locate_or_nearest(mesh, centre)?;
        let regions = self.state.regions(mesh);
        let region = |polygon: u32| regions[mesh.room_of(polygon)];
        let spot = mesh.random_spot_near(centre, reach, random, |polygon| region(polygon) == region(start.polygon));
        Some(self.level.on_floor(mesh, spot.unwrap_or(start)))
    }

    pub(crate) fn ray_scene(&self) -> RayScene<'_> {
        RayScene { data: &self.level.data, doors: self.state.doors() }
    }

    /// Finds a body's position on the navmesh. For a body that is off the navmesh, finds the nearest point that it can
    /// walk out to.
    pub(crate) fn locate_or_nearest(&self, mesh: &NavMesh, position: Vec3) -> Option<NavPoint> {
        mesh.nearest(position, 0.0).or_else(|| {
            let accept = |spot| self.can_touch(self.level.on_floor(mesh, spot), position);
            mesh.nearest_where(position, 1.0 + 1.5 * mesh.clearance, Vec2::ZERO, accept)
        })
    }
}
