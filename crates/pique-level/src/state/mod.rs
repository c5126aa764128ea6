//! What changes in a level: its doors and lights.

mod saved;

use std::sync::OnceLock;

use crate::level::Level;
use crate::nav::NavMesh;
use crate::parts::{DoorId, LightId};

/// How a door stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DoorState {
    /// Everything passes.
    Open,
    /// It stops sight and muffles sound. A body asks for it to be opened.
    Shut,
    /// Shut, and no path leads through it.
    Locked,
}

/// The state of each door and light of one [`Level`]. An id that the level did not give out panics.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct LevelState {
    doors: Vec<DoorState>,
    lights: Vec<bool>,
    locked: u32,
    /// How many times a door has been locked. Walkers check their routes when it changes.
    lockings: u64,
    regions: RegionCache,
}

impl LevelState {
    /// The state that a level starts in.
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

    /// Whether this state has the doors and lights of `level`. Check a loaded state before using it.
    pub fn fits(&self, level: &Level) -> bool {
        (self.doors.len(), self.lights.len()) == (level.doors().len(), level.lights().len())
    }

    /// How a door stands.
    pub fn door(&self, door: DoorId) -> DoorState {
        self.doors[door.0 as usize]
    }

    /// Opens, shuts, locks or unlocks a door, and returns how it stood before.
    pub fn set_door(&mut self, door: DoorId, state: DoorState) -> DoorState {
        let before = std::mem::replace(&mut self.doors[door.0 as usize], state);
        let (was_locked, is_locked) = (before == DoorState::Locked, state == DoorState::Locked);
        if was_locked != is_locked {
            self.locked = (self.locked + u32::from(is_locked)).saturating_sub(u32::from(was_locked));
            self.lockings = self.lockings.wrapping_add(u64::from(is_locked));
            self.regions = RegionCache::default();
        }
        before
    }

    /// Whether a light is lit.
    pub fn light(&self, light: LightId) -> bool {
        self.lights[light.0 as usize]
    }

    /// Lights a light or puts it out, and returns whether it was lit before.
    pub fn set_light(&mut self, light: LightId, on: bool) -> bool {
        std::mem::replace(&mut self.lights[light.0 as usize], on)
    }

    pub(crate) fn lockings(&self) -> u64 {
        self.lockings
    }

    /// The region of each room of a navmesh. A path joins two rooms exactly when their regions are the same.
    pub(crate) fn regions<'a>(&'a self, mesh: &'a NavMesh) -> &'a [u32] {
        if self.locked == 0 {
            return &mesh.rooms.unlocked_regions;
        }
        let mut cache = &self.regions;
        loop {
            let (clearance, regions, next) = &**cache.0.get_or_init(|| {
                let regions = mesh.rooms.regions(|gate| mesh.door_in(gate, self, DoorState::Locked).is_none());
                Box::new((mesh.clearance, regions, RegionCache::default()))
            });
            if *clearance == mesh.clearance {
                return regions;
            }
            cache = next;
        }
    }
}

/// A list of the regions of each navmesh in use, by its clearance. It only grows, so threads share it with no lock.
#[derive(Clone, Debug, Default)]
struct RegionCache(OnceLock<Box<(f32, Vec<u32>, RegionCache)>>);

/// A cache is no part of the state's value.
impl PartialEq for RegionCache {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}
