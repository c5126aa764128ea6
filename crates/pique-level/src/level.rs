//! The immutable level, with its navmeshes and the queries that do not depend on the state of doors or lights.

use std::collections::BTreeMap;
use std::ops::{ControlFlow, RangeInclusive};
use std::sync::{Arc, OnceLock};

use glam::Vec3;
use pique_core::Random;

use crate::access::Access;
use crate::cell_index::CellIndex;
use crate::geometry::{Rect, at_height, distance_to_segment, fast_max, fast_min, flat};
use crate::level_data::LevelData;
use crate::nav::{self, Draft, NavMesh, NavPoint};
use crate::occluders::Occluders;
use crate::parts::{Door, DoorId, Light, LightId, Link, Obstacle, ObstacleKind, Placed, STOREY_HEIGHT};
use crate::validate::MAX_EXTENT;

/// The radius of the default body, for which a mesh level is always baked.
pub const DEFAULT_RADIUS: f32 = 0.3;

/// The smallest and the largest radius of a body, in metres. A radius outside this range is clamped to it.
pub const RADIUS_RANGE: RangeInclusive<f32> = 0.01..=20.0;

/// Geometry, doors and lights as they were built. Share it between worlds with an `Arc`.
#[derive(Debug)]
pub struct Level {
    pub(crate) data: LevelData,
    pub(crate) occluders: Occluders,
    pub(crate) access: Access,
    pub(crate) door_cells: CellIndex,
    pub(crate) light_cells: CellIndex,
    pub(crate) noise_cells: CellIndex,
    door_names: BTreeMap<String, u32>,
    light_names: BTreeMap<String, u32>,
    /// A navmesh for each whole centimetre of radius, built when it is first needed. Sound uses the navmesh for radius
    /// 0.
    meshes: Vec<OnceLock<Baked>>,
    pub(crate) digest: OnceLock<u64>,
}

/// A navmesh. If it could not be baked, it is empty and the reason is kept.
#[derive(Debug)]
struct Baked {
    mesh: Arc<NavMesh>,
    error: Option<Box<str>>,
}

fn centimetres(radius: f32) -> usize {
    // The small addition keeps 0.29, which is stored as a little less, from counting as 0.28.
    (fast_min(fast_max(radius, *RADIUS_RANGE.start()), *RADIUS_RANGE.end()) * 100.0 + 1e-3) as u16 as usize
}

impl Level {
    pub(crate) fn new(
        data: LevelData,
        access: Access,
        door_names: BTreeMap<String, u32>,
        light_names: BTreeMap<String, u32>,
    ) -> Self {
        let reach = |centre: Vec3, range: f32| Rect::around(flat(centre), range.min(4.0 * MAX_EXTENT));
        let lights: Vec<Rect> = data.lights.iter().map(|light| reach(light.position, light.range)).collect();
        let doors: Vec<Rect> = data.doors.iter().map(|door| Rect::of([flat(door.from), flat(door.to)])).collect();
        let zones: Vec<Rect> = data.noise_zones.iter().map(|zone| reach(zone.centre, zone.radius)).collect();
        Self {
            occluders: Occluders::new(&data),
            door_cells: CellIndex::new(&doors),
            light_cells: CellIndex::new(&lights),
            noise_cells: CellIndex::new(&zones),
            data,
            access,
            door_names,
            light_names,
            meshes: (0..=centimetres(f32::MAX)).map(|_| OnceLock::new()).collect(),
            digest: OnceLock::new(),
        }
    }

    /// Returns the lowest and the highest corner of the box that holds the level.
    pub fn bounds(&self) -> (Vec3, Vec3) {
        let (low, high) = self.data.terrain.as_ref().map_or((0.0, 0.0), |terrain| terrain.heights());
        (at_height(self.data.area.min, low), at_height(self.data.area.max, high))
    }

    /// Returns every door, in order of id.
    pub fn doors(&self) -> &[Door] {
        &self.data.doors
    }

    /// Returns one door. This panics if the id is not from this level.
    pub fn door(&self, door: DoorId) -> &Door {
        &self.data.doors[door.0 as usize]
    }

    /// Returns the door with a name.
    pub fn door_named(&self, name: &str) -> Option<DoorId> {
        self.door_names.get(name).copied().map(DoorId)
    }

    /// Returns the light that is everywhere, from 0 to 1.
    pub fn ambient(&self) -> f32 {
        self.data.ambient
    }

    /// Returns every link, in order of id.
    pub fn links(&self) -> &[Link] {
        &self.data.links
    }

    /// Returns the tags that the doors' keys and the links name. Bit `n` of a body's keys stands for the tag at index `n`.
    pub fn key_tags(&self) -> &[String] {
        &self.access.tags
    }

    /// Returns every light, in order of id.
    pub fn lights(&self) -> &[Light] {
        &self.data.lights
    }

    /// Returns the light with a name.
    pub fn light_named(&self, name: &str) -> Option<LightId> {
        self.light_names.get(name).copied().map(LightId)
    }

    /// Returns the light that is nearest to a point, on or off. A tie goes to the lower id.
    pub fn nearest_light(&self, to: Vec3) -> Option<LightId> {
        let rank = |id: u32| (self.lights()[id as usize].position.distance_squared(to).to_bits(), id);
        // Every light is listed in the cell that it stands in, so a window misses only those that are further than its edge.
        let reaches = std::iter::successors(Some(4.0_f32), |reach| Some(reach * 4.0).filter(|&next| next < MAX_EXTENT));
        let mut nearest_within = reaches.filter_map(|reach| {
            let nearest = self.light_cells.near(Rect::around(flat(to), reach)).map(rank).min()?;
            (f32::from_bits(nearest.0) < 0.9 * reach * reach).then_some(nearest)
        });
        let (_, id) = nearest_within.next().or_else(|| (0..self.lights().len() as u32).map(rank).min())?;
        Some(LightId(id))
    }

    /// Returns the walls, cover, windows and water, for drawing.
    pub fn obstacles(&self) -> &[Obstacle] {
        &self.data.obstacles
    }

    /// Returns the faces of a mesh level, for drawing. A flat level has none.
    pub fn triangles(&self) -> &[[Vec3; 3]] {
        self.data.terrain.as_ref().map_or(&[], |terrain| terrain.triangles())
    }

    /// Returns the objects that the level's file places, in the file's order.
    pub fn placed(&self) -> &[Placed] {
        &self.data.placed
    }

    /// Returns what the importer ignored in the level's file, or read otherwise than its author may expect.
    pub fn warnings(&self) -> &[String] {
        &self.data.warnings
    }

    /// Builds the navmeshes for this radius and for sound ahead of time, so that no tick has to wait for them. Only a
    /// mesh level can fail.
    pub fn prepare(&self, radius: f32) -> Result<(), String> {
        self.check_bake(centimetres(radius))
            .map_err(|cause| format!("the level has no routes for a body of radius {radius} m: {cause}"))?;
        self.check_bake(0).map_err(|cause| format!("the level has no routes for sound: {cause}"))
    }

    /// Checks that bodies of this radius will have routes. That bakes a mesh level, and costs nothing in a flat one.
    pub fn check_radius(&self, radius: f32) -> Result<(), String> {
        if self.is_flat() { Ok(()) } else { self.prepare(radius) }
    }

    fn check_bake(&self, centimetres: usize) -> Result<(), String> {
        self.baked(centimetres).error.as_deref().map_or(Ok(()), |cause| Err(cause.to_owned()))
    }

    /// Returns the convex polygons in which the centre of a body can be, for drawing.
    pub fn polygons(&self, radius: f32) -> impl Iterator<Item = Vec<Vec3>> {
        let mesh = self.mesh(radius);
        (0..mesh.polygon_count()).map(|polygon| mesh.corners(polygon).collect())
    }

    /// Returns the nearest point at which a body can stand, no more than `within` metres away.
    ///
    /// A point up to 2 m above a floor counts as on it. In a flat level, height is ignored.
    pub fn nearest_standable(&self, point: Vec3, radius: f32, within: f32) -> Option<Vec3> {
        let mesh = self.mesh(radius);
        mesh.nearest(point, within).map(|spot| self.on_floor(mesh, spot))
    }

    /// Returns a random point at which a body can stand, uniform by area, or `None` if the body fits nowhere.
    pub fn random_standable(&self, radius: f32, random: &mut Random) -> Option<Vec3> {
        let mesh = self.mesh(radius);
        mesh.random_spot(random).map(|spot| self.on_floor(mesh, spot))
    }

    /// Does the same within the box between a lowest and a highest corner. It may miss a mere sliver of floor.
    pub fn random_standable_in(&self, low: Vec3, high: Vec3, radius: f32, random: &mut Random) -> Option<Vec3> {
        let mesh = self.mesh(radius);
        mesh.random_spot_in_box(low, high, random).map(|spot| self.on_floor(mesh, spot))
    }

    /// Returns whether closing a door would hit a body at `position`. A body that only touches the door does not count.
    pub fn in_doorway(&self, door: DoorId, position: Vec3, radius: f32) -> bool {
        let door = self.door(door);
        distance_to_segment(flat(door.from), flat(door.to), flat(position)) < radius * 0.95
            && self.is_on_floor_of(door, position.y)
    }

    pub(crate) fn is_on_floor_of(&self, door: &Door, height: f32) -> bool {
        self.is_flat() || (height - door.centre().y).abs() < STOREY_HEIGHT / 2.0
    }

    /// Returns whether the whole floor is at height 0, as it is in any level but a mesh.
    pub fn is_flat(&self) -> bool {
        self.data.terrain.is_none()
    }

    /// Checks that there is somewhere to stand. A mesh level is baked here, so that a failure to bake can be reported.
    pub(crate) fn check_floor(&self) -> Result<(), String> {
        const DEFAULT_CENTIMETRES: usize = (DEFAULT_RADIUS * 100.0).round() as usize;
        let covered: f64 = self.obstacles().iter().map(|it| f64::from(it.rect().size().element_product())).sum();
        if self.is_flat() && covered < 0.99 * f64::from(self.data.area.size().element_product()) {
            return Ok(());
        }
        self.check_bake(DEFAULT_CENTIMETRES)?;
        if self.mesh_at(DEFAULT_CENTIMETRES).polygon_count() == 0 && self.mesh_at(1).polygon_count() == 0 {
            self.check_bake(1)?;
            let hint = if self.is_flat() { "" } else { ": a body needs 1.8 m of headroom, so check the scale" };
            return Err(format!("the level has no floor to stand on{hint}"));
        }
        Ok(())
    }

    /// Returns the navmesh for bodies of this radius, and builds it if necessary.
    pub(crate) fn mesh(&self, radius: f32) -> &Arc<NavMesh> {
        self.mesh_at(centimetres(radius))
    }

    /// Returns the navmesh for bodies of this radius only if it has already been built.
    pub(crate) fn built_mesh(&self, radius: f32) -> Option<&NavMesh> {
        self.meshes[centimetres(radius)].get().map(|baked| &*baked.mesh)
    }

    /// Returns the navmesh that sound travels over. Only walls block it.
    pub(crate) fn sound_mesh(&self) -> &Arc<NavMesh> {
        self.mesh_at(0)
    }

    fn mesh_at(&self, centimetres: usize) -> &Arc<NavMesh> {
        &self.baked(centimetres).mesh
    }

    fn baked(&self, centimetres: usize) -> &Baked {
        self.meshes[centimetres].get_or_init(|| {
            let draft = self.draft(centimetres);
            let error = draft.as_ref().err().map(|cause| cause.as_str().into());
            let mesh = NavMesh::new(draft.unwrap_or_default(), self.doors(), centimetres as f32 / 100.0);
            Baked { mesh: mesh.into(), error }
        })
    }

    fn draft(&self, centimetres: usize) -> Result<Draft, String> {
        let clearance = centimetres as f32 / 100.0;
        let blocks = |obstacle: &&Obstacle| centimetres > 0 || obstacle.kind == ObstacleKind::Wall;
        let obstacles: Vec<&Obstacle> = self.obstacles().iter().filter(blocks).collect();
        match &self.data.terrain {
            Some(terrain) => terrain.bake(&obstacles, clearance),
            None => Ok(nav::build_flat_floor(self.data.area, &obstacles, clearance)),
        }
    }

    /// Returns the 3D point on the floor at a point of a navmesh.
    pub(crate) fn on_floor(&self, mesh: &NavMesh, spot: NavPoint) -> Vec3 {
        let rough = at_height(spot.point, mesh.height(spot));
        let Some(terrain) = &self.data.terrain else { return rough };
        // The navmesh's height comes from voxels and is only accurate to a step, so a ray finds the exact height of the
        // face.
        let (above, below) = (rough + Vec3::Y * 0.6, rough - Vec3::Y * 0.6);
        let mut first = f32::INFINITY;
        let _ = terrain.hits(above, below, &mut |fraction| {
            first = first.min(fraction);
            ControlFlow::Continue(())
        });
        if first.is_finite() { rough.with_y(above.y + (below.y - above.y) * first) } else { rough }
    }
}
