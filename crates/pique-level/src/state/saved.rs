//! The saved form of doors and lights, which goes by name so that it outlives a change to the level.

use std::collections::{BTreeMap, VecDeque};

use glam::Vec3;
use serde::{Deserialize, Serialize};

use super::{DoorState, LevelState};
use crate::bytes::{read_last, read_layout, written};
use crate::level::Level;

const LAYOUT: u8 = 1;

#[derive(Serialize, Deserialize)]
struct Saved {
    doors: Vec<(Key, Stands)>,
    lights: Vec<(Key, bool)>,
    lockings: u64,
}

/// A part with no name goes by the bits of its middle. Those that share one are matched in order.
#[derive(PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
enum Key {
    Name(String),
    Place([[u8; 4]; 3]),
}

#[derive(Clone, Copy, Serialize, Deserialize)]
enum Stands {
    Open,
    Shut,
    Locked,
}

impl Key {
    fn of(name: &str, place: Vec3) -> Self {
        if name.is_empty() { Self::Place(place.to_array().map(f32::to_le_bytes)) } else { Self::Name(name.to_owned()) }
    }

    fn lost(&self, noun: &str) -> String {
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

/// The saved value for each key, if there is one. Tells of those that are left over.
fn matched<T>(
    saved: Vec<(Key, T)>,
    keys: impl Iterator<Item = Key>,
    noun: &str,
    lost: &mut Vec<String>,
) -> Vec<Option<T>> {
    let mut by_key: BTreeMap<Key, VecDeque<T>> = BTreeMap::new();
    for (key, value) in saved {
        by_key.entry(key).or_default().push_back(value);
    }
    let values = keys.map(|key| by_key.get_mut(&key)?.pop_front()).collect();
    lost.extend(by_key.iter().filter(|(_, left)| !left.is_empty()).map(|(key, _)| key.lost(noun)));
    values
}

impl LevelState {
    /// The state as bytes. `level` is the one that it was made for.
    pub fn to_saved(&self, level: &Level) -> Vec<u8> {
        let doors = self.doors.iter().map(|state| match state {
            DoorState::Open => Stands::Open,
            DoorState::Shut => Stands::Shut,
            DoorState::Locked => Stands::Locked,
        });
        let lights = light_keys(level).zip(self.lights.iter().copied()).collect();
        written(&(LAYOUT, Saved { doors: door_keys(level).zip(doors).collect(), lights, lockings: self.lockings }))
    }

    /// Reads what [`to_saved`](Self::to_saved) wrote, for a level that may have changed since.
    ///
    /// New doors and lights start as the level says. Each string tells of one that the level no longer has.
    pub fn from_saved(mut bytes: &[u8], level: &Level) -> Result<(Self, Vec<String>), String> {
        let saved: Saved = read_layout(&mut bytes, LAYOUT)
            .and_then(|()| read_last(bytes))
            .map_err(|cause| format!("cannot read the state of the doors and lights: {cause}"))?;
        let (mut state, mut lost) = (Self { lockings: saved.lockings, ..Self::new(level) }, Vec::new());
        for (door, saved) in state.doors.iter_mut().zip(matched(saved.doors, door_keys(level), "door", &mut lost)) {
            match saved {
                Some(Stands::Open) => *door = DoorState::Open,
                Some(Stands::Shut) => *door = DoorState::Shut,
                Some(Stands::Locked) => *door = DoorState::Locked,
                None => state.lockings = state.lockings.wrapping_add(u64::from(*door == DoorState::Locked)),
            }
        }
        for (on, saved) in state.lights.iter_mut().zip(matched(saved.lights, light_keys(level), "light", &mut lost)) {
            *on = saved.unwrap_or(*on);
        }
        state.locked = state.doors.iter().filter(|&&door| door == DoorState::Locked).count() as u32;
        Ok((state, lost))
    }
}
