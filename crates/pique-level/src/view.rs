//! A level paired with its state, and the movement queries that depend on which doors are open.

use glam::{Vec2, Vec3};
use pique_core::Random;

use crate::blocks::Block;
use crate::geometry::{Rect, flat};
use crate::level::Level;
use crate::nav::{NavMesh, NavPoint, Reach, Trace};
use crate::occluders::RayScene;
use crate::parts::{DoorId, DoorState};
use crate::state::LevelState;

/// A level together with the state of its doors and lights. Perception uses it as its `Surroundings`.
#[derive(Clone, Copy, Debug)]
pub struct LevelView<'a> {
    /// The geometry, which never changes.
    pub level: &'a Level,
    /// The current state of the doors and lights.
    pub state: &'a LevelState,
    /// The keys of the body that the questions are about. See [`Level::key_tags`].
    pub(crate) keys: u64,
}

impl Level {
    /// Pairs the level with a state made for it.
    pub fn view<'a>(&'a self, state: &'a LevelState) -> LevelView<'a> {
        LevelView { level: self, state, keys: 0 }
    }
}

impl<'a> LevelView<'a> {
    /// Returns the level as it is to a body with these keys. Sight and sound take no notice of them.
    #[must_use]
    pub fn with_keys(self, keys: u64) -> Self {
        Self { keys, ..self }
    }

    /// Returns the navmesh for bodies of this radius, with the blocks carved out.
    #[inline]
    pub(crate) fn mesh(&self, radius: f32) -> &'a NavMesh {
        self.state.with_blocks(self.level.mesh(radius))
    }

    /// Returns whether the body has a door's key.
    pub fn has_key(&self, door: DoorId) -> bool {
        self.level.access.of_doors.get(door.0 as usize).is_some_and(|key| key & self.keys != 0)
    }

    /// Returns a door's state as the body finds it. A locked door is merely shut to one that has its key.
    #[inline]
    pub fn door(&self, door: DoorId) -> DoorState {
        match self.state.door(door) {
            state if self.level.access.of_doors.is_empty() => state,
            DoorState::Locked if self.has_key(door) => DoorState::Shut,
            DoorState::Open if self.state.is_opened_with_key(door) && !self.has_key(door) => DoorState::Locked,
            state => state,
        }
    }

    /// Returns a door of a gate that is at least as closed as `closed`. A locked door also counts as shut.
    pub(crate) fn door_in(&self, mesh: &NavMesh, gate: u32, closed: DoorState) -> Option<DoorId> {
        mesh.doors_in(gate).iter().copied().find(|&door| [closed, DoorState::Locked].contains(&self.door(door)))
    }

    /// Returns whether every door of a gate is open, so that the body can pass now.
    #[inline]
    pub(crate) fn is_open(&self, mesh: &NavMesh, gate: u32) -> bool {
        self.door_in(mesh, gate, DoorState::Shut).is_none()
    }

    /// Returns whether no door of a gate is locked, so that a path may lead through it.
    #[inline]
    pub(crate) fn is_unlocked(&self, mesh: &NavMesh, gate: u32) -> bool {
        self.door_in(mesh, gate, DoorState::Locked).is_none()
    }

    /// Returns the region of each room. No walk joins two rooms whose regions differ.
    pub(crate) fn regions(&self, mesh: &'a NavMesh) -> &'a [u32] {
        self.state.regions(mesh, self.keys, &|gate| self.is_unlocked(mesh, gate))
    }

    /// Returns a test of whether a walk leads from `start` to a point, through doors that are not locked.
    pub(crate) fn walks_from(&self, mesh: &'a NavMesh, start: NavPoint) -> impl FnMut(NavPoint) -> bool {
        let (regions, mut reach) = (self.regions(mesh), Reach::new(start));
        move |spot| {
            regions[mesh.room_of(start.polygon)] == regions[mesh.room_of(spot.polygon)]
                && (!mesh.may_have_split_rooms() || reach.includes(mesh, spot, |gate| self.is_unlocked(mesh, gate)))
        }
    }

    /// Does what [`Level::nearest_standable`] does, and keeps out of the blocks.
    pub fn nearest_standable(&self, point: Vec3, radius: f32, within: f32) -> Option<Vec3> {
        let mesh = self.mesh(radius);
        mesh.nearest(point, within).map(|spot| self.level.on_floor(mesh, spot))
    }

    /// Returns the point of the floor that a body which was put at a position would walk from.
    pub(crate) fn nearest_foothold(&self, position: Vec3, radius: f32) -> Option<Vec3> {
        let mesh = self.mesh(radius);
        self.locate_or_nearest(mesh, position).map(|spot| self.level.on_floor(mesh, spot))
    }

    /// Returns a block that a body at a position overlaps.
    pub fn block_at(&self, position: Vec3, radius: f32) -> Option<&'a Block> {
        let (blocks, area) = (self.state.blocks(), Rect::around(flat(position), 1.5 * radius));
        let mut near = blocks.may_overlap(area).then(|| blocks.near(area))?.map(|(_, block)| block);
        near.find(|block| {
            block.covers(flat(position), radius - 0.011) && (self.level.is_flat() || block.is_in_the_way_on(position.y))
        })
    }

    /// If a body at a position overlaps a block, returns the nearest free point that it could have walked to without the
    /// blocks. One that is shut in with the block has none.
    pub fn way_out_of_blocks(&self, position: Vec3, radius: f32) -> Option<Vec3> {
        let block = self.block_at(position, radius)?;
        let (mesh, original) = (self.mesh(radius), self.level.mesh(radius));
        let start = original.nearest(position, 1.0 + 1.5 * radius)?;
        let (outward, regions) = (flat(position - block.centre).normalize_or(Vec2::X), self.regions(mesh));
        let is_straight_ahead = |spot: NavPoint| {
            let walk = original.trace(start, spot.point, |gate| self.is_open(original, gate));
            matches!(walk, Trace::Reached(end) if (original.height(end) - mesh.height(spot)).abs() < 1.0)
        };
        let is_in_region =
            |spot: NavPoint| regions[mesh.room_of(spot.polygon)] == regions[original.room_of(start.polygon)];
        let spot = mesh
            .nearest_where(position, block.size.length() + 4.0 * radius, outward, is_straight_ahead)
            .or_else(|| mesh.nearest_where(position, f32::INFINITY, outward, is_in_region))?;
        Some(self.level.on_floor(mesh, self.step_back_from_doors(mesh, spot, &[])))
    }

    /// Returns whether a body can walk straight from one point to the other, with no wall or shut door in its way.
    pub fn can_walk_straight(&self, from: Vec3, to: Vec3, radius: f32) -> bool {
        let mesh = self.mesh(radius);
        let (Some(start), Some(end)) = (mesh.nearest(from, 0.0), mesh.nearest(to, 0.0)) else { return false };
        let open = |gate| self.is_open(mesh, gate);
        matches!(mesh.trace(start, end.point, open), Trace::Reached(spot) if mesh.same_floor(spot, end))
    }

    /// Returns a random point within `reach` metres of `centre` that a body at `centre` can walk to, or `None` if the
    /// body cannot stand at `centre`.
    pub fn random_reachable(&self, centre: Vec3, reach: f32, radius: f32, random: &mut Random) -> Option<Vec3> {
        let mesh = self.mesh(radius);
        let start = self.locate_or_nearest(mesh, centre)?;
        let mut is_reachable = self.walks_from(mesh, start);
        let spot =
            mesh.random_spot_near(centre, reach, random, |polygon| is_reachable(mesh.nearest_in(polygon, start.point)));
        Some(self.level.on_floor(mesh, spot.unwrap_or(start)))
    }

    pub(crate) fn ray_scene(&self) -> RayScene<'_> {
        RayScene { data: &self.level.data, doors: self.state.doors(), blocks: self.state.blocks() }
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
