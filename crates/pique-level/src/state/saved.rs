//! The save format of doors and lights. They are matched by name, so that a save still loads after the level changes.
//!
//! The patterns here name every field, so that a new field does not compile until it is saved or marked as derived.

use std::collections::{BTreeMap, VecDeque};

use glam::Vec3;
use serde::{Deserialize, Serialize};

use super::LevelState;
use crate::bytes::{read_last, read_version, to_bytes};
use crate::level::Level;
use crate::parts::{DoorId, DoorState};

const FORMAT_VERSION: u8 = 1;

#[derive(Serialize, Deserialize)]
struct StateRecord {
    doors: Vec<(Key, DoorRecord)>,
    lights: Vec<(Key, bool)>,
    lock_count: u64,
}

/// Identifies a door or a light in a save. An unnamed one is identified by the bits of its position, and those with
/// equal keys are matched in order.
#[derive(PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
enum Key {
    Name(String),
    Place([[u8; 4]; 3]),
}

#[derive(Clone, Copy, Serialize, Deserialize)]
enum DoorRecord {
    Open,
    Shut,
    Locked,
    OpenedWithKey,
}

impl Key {
    fn of(name: &str, place: Vec3) -> Self {
        if name.is_empty() { Self::Place(place.to_array().map(f32::to_le_bytes)) } else { Self::Name(name.to_owned()) }
    }

    fn missing_warning(&self, noun: &str) -> String {
        match self {
            Self::Name(name) => format!("the level no longer has the {noun} {name:?}"),
            Self::Place(place) => {
                let [x, y, z] = place.map(f32::from_le_bytes);
                format!("the level no longer has a {noun} at ({x}, {y}, {z})")
            }
        }
    }
}

fn door_keys(level: &Level) -> impl Iterator<Item = Key> {
    level.doors().iter().map(|door| Key::of(&door.name, door.centre()))
}

fn light_keys(level: &Level) -> impl Iterator<Item = Key> {
    level.lights().iter().map(|light| Key::of(&light.name, light.position))
}

/// Returns the index in `saved` of each of `keys`, if it is there. Adds a warning for each saved key that is left over.
///
/// This works on indices so that doors and lights share one compiled copy of the map.
fn match_saved(saved: Vec<Key>, keys: Vec<Key>, noun: &str, warnings: &mut Vec<String>) -> Vec<Option<usize>> {
    let mut by_key: BTreeMap<Key, VecDeque<usize>> = BTreeMap::new();
    for (index, key) in saved.into_iter().enumerate() {
        by_key.entry(key).or_default().push_back(index);
    }
    let indices = keys.iter().map(|key| by_key.get_mut(key)?.pop_front()).collect();
    for (key, left) in &by_key {
        if !left.is_empty() {
            warnings.push(key.missing_warning(noun));
        }
    }
    indices
}

impl LevelState {
    /// Serialises the state. `level` must be the level that the state was made for.
    pub fn to_saved(&self, level: &Level) -> Vec<u8> {
        let Self {
            ref doors,
            ref lights,
            ref opened_with_key,
            lock_count,
            // Loading counts the locked doors again.
            locked: _,
            // The cache is rebuilt from the doors when it is next needed.
            regions: _,
            // The caller saves the blocks, and sets them again.
            blocks: _,
            carved: _,
        } = *self;
        let doors = doors.iter().zip(0..).map(|(state, id)| match state {
            DoorState::Open if opened_with_key.contains(&DoorId(id)) => DoorRecord::OpenedWithKey,
            DoorState::Open => DoorRecord::Open,
            DoorState::Shut => DoorRecord::Shut,
            DoorState::Locked => DoorRecord::Locked,
        });
        let lights = light_keys(level).zip(lights.iter().copied()).collect();
        to_bytes(&(FORMAT_VERSION, StateRecord { doors: door_keys(level).zip(doors).collect(), lights, lock_count }))
    }

    /// Reads what [`to_saved`](Self::to_saved) wrote, for a level that may have changed since.
    ///
    /// New doors and lights start as the level defines them. Each returned string is a warning about a door or a light
    /// that the level no longer has.
    pub fn from_saved(mut bytes: &[u8], level: &Level) -> Result<(Self, Vec<String>), String> {
        let saved: StateRecord = read_version(&mut bytes, FORMAT_VERSION)
            .and_then(|()| read_last(bytes))
            .map_err(|cause| format!("cannot read the state of the doors and lights: {cause}"))?;
        let mut state = Self { lock_count: saved.lock_count, ..Self::new(level) };
        let mut warnings = Vec::new();
        let (keys, doors): (_, Vec<_>) = saved.doors.into_iter().unzip();
        let indices = match_saved(keys, door_keys(level).collect(), "door", &mut warnings);
        for ((door, index), id) in state.doors.iter_mut().zip(indices).zip(0..) {
            match index.map(|index| doors[index]) {
                Some(DoorRecord::OpenedWithKey) => {
                    *door = DoorState::Open;
                    state.opened_with_key.insert(DoorId(id));
                }
                Some(DoorRecord::Open) => *door = DoorState::Open,
                Some(DoorRecord::Shut) => *door = DoorState::Shut,
                Some(DoorRecord::Locked) => *door = DoorState::Locked,
                None => state.lock_count = state.lock_count.wrapping_add(u64::from(*door == DoorState::Locked)),
            }
        }
        let (keys, lights): (_, Vec<_>) = saved.lights.into_iter().unzip();
        let indices = match_saved(keys, light_keys(level).collect(), "light", &mut warnings);
        for (on, index) in state.lights.iter_mut().zip(indices) {
            *on = index.map_or(*on, |index| lights[index]);
        }
        state.locked = state.doors.iter().filter(|&&door| door == DoorState::Locked).count() as u32;
        state.locked += state.opened_with_key.len() as u32;
        Ok((state, warnings))
    }
}
