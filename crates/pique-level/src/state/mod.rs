//! The mutable state of a level: its doors, its lights and its blocks.

mod carved;
mod regions;
mod saved;

use std::collections::BTreeSet;
use std::sync::Arc;

use carved::CarvedMeshes;
use regions::RegionCache;

use crate::blocks::{Block, Blocks};
use crate::level::Level;
use crate::nav::NavMesh;
use crate::parts::{DoorId, DoorState, LightId};

/// The state of each door and light of one [`Level`]. The methods panic on an id that is not from that level.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct LevelState {
    doors: Vec<DoorState>,
    lights: Vec<bool>,
    /// The doors that have been opened with a key. To a body without it, they are still locked.
    opened_with_key: BTreeSet<DoorId>,
    /// The number of doors that are locked now, with those.
    locked: u32,
    /// The number of times that any door has been locked. Walkers check their routes when this changes.
    lock_count: u64,
    regions: RegionCache,
    blocks: Blocks,
    carved: CarvedMeshes,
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
        let was_locked = self.opened_with_key.remove(&door) || before == DoorState::Locked;
        let is_locked = state == DoorState::Locked;
        if was_locked != is_locked {
            self.locked = (self.locked + u32::from(is_locked)).saturating_sub(u32::from(was_locked));
            self.lock_count = self.lock_count.wrapping_add(u64::from(is_locked));
            self.regions.note_change(door);
        }
        before
    }

    /// Opens a locked door for the bodies that have its key. That lasts until the door is next set.
    pub fn open_with_key(&mut self, door: DoorId) {
        if self.door(door) == DoorState::Locked {
            self.doors[door.0 as usize] = DoorState::Open;
            self.opened_with_key.insert(door);
        }
    }

    /// Returns whether a door is open only to the bodies that have its key.
    pub fn is_opened_with_key(&self, door: DoorId) -> bool {
        self.opened_with_key.contains(&door)
    }

    /// Puts a block in the level under an id of the caller's, or with `None` takes it out. Blocks are not saved.
    ///
    /// Tell the bodies of a new one with [`Bodies::make_room_for`](crate::Bodies::make_room_for).
    pub fn set_block(&mut self, id: u64, block: Option<Block>) {
        if let Some(old) = self.blocks.remove(id) {
            self.carved.note_change(&old, &self.blocks);
        }
        if let Some(new) = block {
            self.blocks.insert(id, new);
            self.carved.note_change(&new, &self.blocks);
        }
    }

    pub(crate) fn blocks(&self) -> &Blocks {
        &self.blocks
    }

    /// Returns a navmesh of the level with the blocks carved out.
    #[inline]
    pub(crate) fn with_blocks<'a>(&'a self, mesh: &'a Arc<NavMesh>) -> &'a NavMesh {
        if self.blocks.is_empty() { mesh } else { self.carved.of(mesh, &self.blocks) }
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

    pub(crate) fn lock_count(&self) -> u64 {
        self.lock_count
    }

    /// Returns the region of each room of a navmesh. With no blocks, a path joins two rooms exactly when their regions
    /// are the same. `passable` must depend on nothing but the locks and `keys`.
    pub(crate) fn regions<'a>(&'a self, mesh: &'a NavMesh, keys: u64, passable: &impl Fn(u32) -> bool) -> &'a [u32] {
        // The cache is used from the first lock on, so that it always has recent regions to start from.
        if self.locked == 0 && self.lock_count == 0 {
            return &mesh.rooms.unlocked_regions;
        }
        self.regions.of(mesh, keys, passable)
    }
}
