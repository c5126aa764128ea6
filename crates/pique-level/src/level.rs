//! The level that never changes, and the questions that it answers.

use std::collections::BTreeMap;
use std::ops::{ControlFlow, RangeInclusive};
use std::sync::OnceLock;

use glam::{Vec2, Vec3};
use pique_core::Random;

use crate::cells::CellIndex;
use crate::geometry::{Rect, distance_to_segment, flat, greatest, least, lifted};
use crate::import::Ground;
use crate::nav::{self, Draft, NavMesh, Spot, Trace};
use crate::parts::{Door, DoorId, Light, LightId, Obstacle, ObstacleKind, Placed};
use crate::senses::Occluders;
use crate::state::{DoorState, LevelState};

/// The smallest and the largest radius of a body, in metres. One outside this range counts as the nearer end.
pub const RADIUS_RANGE: RangeInclusive<f32> = 0.01..=20.0;

/// The height of a door or an added wall in a level with several floors. In a flat level they have no top.
pub(crate) const STOREY: f32 = 2.5;

/// Geometry, doors and lights as they were built. Share it between worlds with an `Arc`.
#[derive(Debug)]
pub struct Level {
    pub(crate) ground: Ground,
    pub(crate) occluders: Occluders,
    pub(crate) light_cells: CellIndex,
    pub(crate) noise_cells: CellIndex,
    door_names: BTreeMap<String, u32>,
    light_names: BTreeMap<String, u32>,
    /// A navmesh for each whole centimetre of radius, made when it is first needed. The one at 0 carries sound.
    meshes: Vec<OnceLock<Box<NavMesh>>>,
    pub(crate) digest: OnceLock<u64>,
}

/// A level together with the state of its doors and lights. It is the senses' `Surroundings`.
#[derive(Clone, Copy, Debug)]
pub struct LevelView<'a> {
    /// What never changes.
    pub level: &'a Level,
    /// What does.
    pub state: &'a LevelState,
}

fn centimetres(radius: f32) -> usize {
    // The small addition keeps 0.29, which is stored as a little less, from counting as 0.28.
    (least(greatest(radius, *RADIUS_RANGE.start()), *RADIUS_RANGE.end()) * 100.0 + 1e-3) as u16 as usize
}

impl Level {
    pub(crate) fn new(ground: Ground, door_names: BTreeMap<String, u32>, light_names: BTreeMap<String, u32>) -> Self {
        let reach = |centre: Vec3, range: f32| Rect::around(flat(centre), range.min(4.0 * crate::MAX_EXTENT));
        let lights: Vec<Rect> = ground.lights.iter().map(|light| reach(light.position, light.range)).collect();
        let zones: Vec<Rect> = ground.noise_zones.iter().map(|zone| reach(zone.centre, zone.radius)).collect();
        Self {
            occluders: Occluders::new(&ground),
            light_cells: CellIndex::new(&lights),
            noise_cells: CellIndex::new(&zones),
            ground,
            door_names,
            light_names,
            meshes: (0..=centimetres(f32::MAX)).map(|_| OnceLock::new()).collect(),
            digest: OnceLock::new(),
        }
    }

    /// Pairs the level with a state made for it.
    pub fn view<'a>(&'a self, state: &'a LevelState) -> LevelView<'a> {
        LevelView { level: self, state }
    }

    /// The lowest and the highest corner of the box that holds the level.
    pub fn bounds(&self) -> (Vec3, Vec3) {
        let (low, high) = self.ground.terrain.as_ref().map_or((0.0, 0.0), |terrain| terrain.heights());
        (lifted(self.ground.area.min, low), lifted(self.ground.area.max, high))
    }

    /// Every door, in order of id.
    pub fn doors(&self) -> &[Door] {
        &self.ground.doors
    }

    /// One door. An id that this level did not give out panics.
    pub fn door(&self, door: DoorId) -> &Door {
        &self.ground.doors[door.0 as usize]
    }

    /// The door with a name.
    pub fn door_named(&self, name: &str) -> Option<DoorId> {
        self.door_names.get(name).copied().map(DoorId)
    }

    /// Every light, in order of id.
    pub fn lights(&self) -> &[Light] {
        &self.ground.lights
    }

    /// The light with a name.
    pub fn light_named(&self, name: &str) -> Option<LightId> {
        self.light_names.get(name).copied().map(LightId)
    }

    /// Walls, cover, windows and water, for drawing.
    pub fn obstacles(&self) -> &[Obstacle] {
        &self.ground.obstacles
    }

    /// The faces of a level that is a mesh, for drawing.
    pub fn triangles(&self) -> &[[Vec3; 3]] {
        self.ground.terrain.as_ref().map_or(&[], |terrain| terrain.triangles())
    }

    /// The objects that the level's file places, in the file's order.
    pub fn placed(&self) -> &[Placed] {
        &self.ground.placed
    }

    /// Builds now what bodies of this radius and sounds need, so that no tick has to wait for it.
    pub fn prepare(&self, radius: f32) {
        self.mesh(radius);
        self.air();
    }

    /// The convex polygons in which the centre of a body can be, for drawing.
    pub fn polygons(&self, radius: f32) -> impl Iterator<Item = Vec<Vec3>> {
        let mesh = self.mesh(radius);
        (0..mesh.polygon_count()).map(|polygon| mesh.corners(polygon).collect())
    }

    /// The nearest point at which a body can stand, no more than `within` metres away.
    ///
    /// A point up to 2 m above a floor counts as on it. In a flat level, height is ignored.
    pub fn nearest_standable(&self, point: Vec3, radius: f32, within: f32) -> Option<Vec3> {
        let mesh = self.mesh(radius);
        mesh.nearest(point, within).map(|spot| self.on_floor(mesh, spot))
    }

    /// A point at which a body can stand, uniform by area. `None` if it fits nowhere.
    pub fn random_standable(&self, radius: f32, random: &mut Random) -> Option<Vec3> {
        let mesh = self.mesh(radius);
        mesh.random_spot(random).map(|spot| self.on_floor(mesh, spot))
    }

    /// Whether a body at `position` would be hit by a door's shutting. One that only touches the door is not.
    pub fn in_doorway(&self, door: DoorId, position: Vec3, radius: f32) -> bool {
        let door = self.door(door);
        distance_to_segment(flat(door.from), flat(door.to), flat(position)) < radius * 0.95
            && (self.is_flat() || (position.y - door.centre().y).abs() < STOREY / 2.0)
    }

    pub(crate) fn is_flat(&self) -> bool {
        self.ground.terrain.is_none()
    }

    /// Checks that there is somewhere to stand. A mesh is baked now, so that a failure can be told.
    pub(crate) fn check_floor(&self) -> Result<(), String> {
        const USUAL: usize = 30;
        let covered: f64 = self.obstacles().iter().map(|it| f64::from(it.rect().size().element_product())).sum();
        if self.is_flat() && covered < 0.99 * f64::from(self.ground.area.size().element_product()) {
            return Ok(());
        }
        let usual = NavMesh::new(self.draft(USUAL)?, self.doors(), USUAL as f32 / 100.0);
        if self.meshes[USUAL].get_or_init(|| Box::new(usual)).polygon_count() == 0
            && self.mesh_at(1).polygon_count() == 0
        {
            let hint = if self.is_flat() { "" } else { ": a body needs 1.8 m of headroom, so check the scale" };
            return Err(format!("the level has no floor to stand on{hint}"));
        }
        Ok(())
    }

    /// Where the centre of a body can go.
    pub(crate) fn mesh(&self, radius: f32) -> &NavMesh {
        self.mesh_at(centimetres(radius))
    }

    /// The same, if it has been needed before.
    pub(crate) fn built_mesh(&self, radius: f32) -> Option<&NavMesh> {
        self.meshes[centimetres(radius)].get().map(Box::as_ref)
    }

    /// Where sound can go.
    pub(crate) fn air(&self) -> &NavMesh {
        self.mesh_at(0)
    }

    fn mesh_at(&self, centimetres: usize) -> &NavMesh {
        self.meshes[centimetres].get_or_init(|| {
            Box::new(NavMesh::new(
                self.draft(centimetres).unwrap_or_default(),
                self.doors(),
                centimetres as f32 / 100.0,
            ))
        })
    }

    fn draft(&self, centimetres: usize) -> Result<Draft, String> {
        let clearance = centimetres as f32 / 100.0;
        let blocks = |obstacle: &&Obstacle| centimetres > 0 || obstacle.kind == ObstacleKind::Wall;
        let obstacles: Vec<&Obstacle> = self.obstacles().iter().filter(blocks).collect();
        match &self.ground.terrain {
            Some(terrain) => terrain.bake(&obstacles, clearance),
            None => Ok(nav::flat_draft(self.ground.area, &obstacles, clearance)),
        }
    }

    /// The point of the floor at a spot.
    pub(crate) fn on_floor(&self, mesh: &NavMesh, spot: Spot) -> Vec3 {
        let rough = lifted(spot.point, mesh.height(spot));
        let Some(terrain) = &self.ground.terrain else { return rough };
        // The voxels give the height to within a step. The face beneath gives it exactly.
        let (above, below) = (rough + Vec3::Y * 0.6, rough - Vec3::Y * 0.6);
        let mut first = f32::INFINITY;
        let _ = terrain.hits(above, below, &mut |share| {
            first = first.min(share);
            ControlFlow::Continue(())
        });
        if first.is_finite() { rough.with_y(above.y + (below.y - above.y) * first) } else { rough }
    }
}

impl LevelView<'_> {
    /// Whether a body can walk straight from one point to the other, with no wall or shut door in its way.
    pub fn can_walk_straight(&self, from: Vec3, to: Vec3, radius: f32) -> bool {
        let mesh = self.level.mesh(radius);
        let (Some(start), Some(end)) = (mesh.nearest(from, 0.0), mesh.nearest(to, 0.0)) else { return false };
        let open = |gate| mesh.door_in(gate, self.state, DoorState::Shut).is_none();
        matches!(mesh.trace(start, end.point, open), Trace::Reached(spot) if mesh.same_floor(spot, end))
    }

    /// A point within `reach` metres of `centre` to which a body there can walk. `None` if it cannot stand there.
    pub fn random_reachable(&self, centre: Vec3, reach: f32, radius: f32, random: &mut Random) -> Option<Vec3> {
        let mesh = self.level.mesh(radius);
        let start = self.footing(mesh, centre)?;
        let regions = self.state.regions(mesh);
        let region = |polygon: u32| regions[mesh.room_of(polygon)];
        let spot = mesh.random_spot_near(centre, reach, random, |polygon| region(polygon) == region(start.polygon));
        Some(self.level.on_floor(mesh, spot.unwrap_or(start)))
    }

    /// Where a body stands, or else the nearest place that it can walk out to.
    pub(crate) fn footing(&self, mesh: &NavMesh, position: Vec3) -> Option<Spot> {
        mesh.nearest(position, 0.0).or_else(|| {
            let accept = |spot| self.touches(self.level.on_floor(mesh, spot), position);
            mesh.nearest_where(position, 1.0 + 1.5 * mesh.clearance, Vec2::ZERO, accept)
        })
    }

    /// Whether no wall or shut door parts a body standing at `stand` from `target`.
    ///
    /// A target that is sunk in a wall can be touched from the side that it is nearest to.
    pub(crate) fn touches(&self, stand: Vec3, target: Vec3) -> bool {
        const CHEST: f32 = 1.5;
        const DEEPEST: f32 = 4.0;
        let from = stand + Vec3::Y * CHEST;
        let to = if self.level.is_flat() { target.with_y(from.y) } else { target.with_y(target.y.max(from.y)) };
        let clear = |slack: f32| self.level.occluders.no_wall(self, from, to.move_towards(from, slack));
        clear(0.02)
            || self.level.air().nearest(target, DEEPEST).is_some_and(|surface| {
                let depth = surface.point.distance(flat(target));
                depth > 0.0 && clear(0.05 + 1.5 * depth)
            })
    }
}
