//! The mutable state of a level: its doors and lights.

mod regions;
mod saved;

use regions::RegionCache;

use crate::level::Level;
use crate::nav::NavMesh;
use crate::parts::{DoorId, DoorState, LightId};

/// The state of each door and light of one [`Level`]. The methods panic on an id that is not from that level.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct LevelState {
    doors: Vec<DoorState>,
    lights: Vec<bool>,
    /// The number of doors that are locked now.
    locked: u32,
    /// The number of times that any door has been locked. Walkers check their routes when this changes.
    lock_count: u64,
    regions: RegionCache,
}

impl LevelState {
    /// Creates the state that a level starts in.
    pub fn new(level: &Level) -> Self {
        let start = |open, locked| match (open, locked) {
            (true, _) => DoorState::Open,
            (_, true) => DoorState::Locked,
            _ => DoorState::Shut,
        };
        Self {
            doors: level.doors().iter().map(|door| start(door.open, door.locked)).collect(),
            lights: level.lights().iter().map(|light| light.on).collect(),
            locked: level.doors().iter().filter(|door| door.locked).count() as u32,
            ..Self::default()
        }
    }

    /// Returns whether this state has the doors and lights of `level`. Check a loaded state before using it.
    pub fn fits(&self, level: &Level) -> bool {
        (self.doors.len(), self.lights.len()) == (level.doors().len(), level.lights().len())
    }

    /// Returns a door's state.
    pub fn door(&self, door: DoorId) -> DoorState {
        self.doors[door.0 as usize]
    }

    /// Opens, shuts, locks or unlocks a door, and returns its previous state.
    pub fn set_door(&mut self, door: DoorId, state: DoorState) -> DoorState {
        let before = std::mem::replace(&mut self.doors[door.0 as usize], state);
        let (was_locked, is_locked) = (before == DoorState::Locked, state == DoorState::Locked);
        if was_locked != is_locked {
            self.locked = (self.locked + u32::from(is_locked)).saturating_sub(u32::from(was_locked));
            self.lock_count = self.lock_count.wrapping_add(u64::from(is_locked));
            self.regions.note_change(door);
        }
        before
    }

    /// Returns whether a light is lit.
    pub fn light(&self, light: LightId) -> bool {
        self.lights[light.0 as usize]
    }

    /// Switches a light on or off, and returns whether it was on before.
    pub fn set_light(&mut self, light: LightId, on: bool) -> bool {
        std::mem::replace(&mut self.lights[light.0 as usize], on)
    }

    pub(crate) fn doors(&self) -> &[DoorState] {
        &self.doors
    }

    /// Returns a door of a gate that is at least as closed as `closed`. A locked door also counts as shut.
    pub(crate) fn door_in(&self, mesh: &NavMesh, gate: u32, closed: DoorState) -> Option<DoorId> {
        mesh.doors_in(gate).iter().copied().find(|&door| [closed, DoorState::Locked].contains(&self.door(door)))
    }

    /// Returns whether every door of a gate is open, so that a body can pass now.
    #[inline]
    pub(crate) fn is_open(&self, mesh: &NavMesh, gate: u32) -> bool {
        self.door_in(mesh, gate, DoorState::Shut).is_none()
    }

    /// Returns whether no door of a gate is locked, so that a path may lead through it.
    #[inline]
    pub(crate) fn is_unlocked(&self, mesh: &NavMesh, gate: u32) -> bool {
        self.door_in(mesh, gate, DoorState::Locked).is_none()
    }

    pub(crate) fn lock_count(&self) -> u64 {
        self.lock_count
    }

    /// Returns the region of each room of a navmesh. A path joins two rooms exactly when their regions are the same.
    pub(crate) fn regions<'a>(&'a self, mesh: &'a NavMesh) -> &'a [u32] {
        // The cache is used from the first lock on, so that it always has recent regions to start from.
        if self.locked == 0 && self.lock_count == 0 {
            return &mesh.rooms.unlocked_regions;
        }
        self.regions.of(mesh, &|gate| self.is_unlocked(mesh, gate))
    }
}
