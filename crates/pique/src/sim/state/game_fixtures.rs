//! The store of the doors, lights and links that the game owns. The world holds only what the game has reported.

use std::collections::BTreeMap;

use glam::Vec3;
use pique_core::{AgentId, Name, Tick, key_of};
use pique_level::{DoorId, DoorState};

use super::ActivationHandle;
use super::store::store;
use crate::api::FixtureKind;

/// The ids of the game's doors start here, above those of any level's.
const FIRST_DOOR: u32 = 1 << 31;

pub(crate) fn is_games_door(door: DoorId) -> bool {
    door.0 >= FIRST_DOOR
}

#[derive(Clone, Debug)]
pub(crate) struct GameDoor {
    pub name: Name,
    pub position: Vec3,
    pub state: DoorState,
    /// The names of the actions that run when the door opens, and when it shuts.
    pub hooks: [Option<Name>; 2],
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct GameLight {
    pub position: Vec3,
    pub is_on: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct GameLink {
    pub ends: [Vec3; 2],
    pub requires: Vec<Name>,
    pub is_one_way: bool,
}

/// A change that an action has asked of the game, and that the game has not reported yet.
#[derive(Clone, Debug)]
pub(crate) struct FixtureRequest {
    /// The state that was asked for, as events name it.
    pub state: Name,
    pub by: Option<AgentId>,
    /// The activation whose action asked.
    pub origin: Option<ActivationHandle>,
    pub times_out_at: Tick,
}

store! {
    pub(crate) struct GameFixtures, saved as SavedGameFixtures {
        saved {
            doors: BTreeMap<u32, GameDoor>,
            lights: BTreeMap<Name, GameLight>,
            links: BTreeMap<Name, GameLink>,
            requests: BTreeMap<(FixtureKind, Name), FixtureRequest>,
            /// The agent whose body the game is taking over each link, which may be one of the level's.
            crossings: BTreeMap<Name, AgentId>,
        }
        derived {
            /// [`GameFixtures::rebuild_index`] fills this in.
            door_ids: BTreeMap<Name, u32>,
        }
    }
}

impl GameFixtures {
    pub fn requests(&self) -> impl Iterator<Item = (&(FixtureKind, Name), &FixtureRequest)> {
        self.requests.iter()
    }
    pub fn rebuild_index(&mut self) {
        self.door_ids = self.doors.iter().map(|(&id, door)| (door.name.clone(), id)).collect();
    }

    /// The names of one kind of fixture. Regions are in the environment.
    pub fn names(&self, kind: FixtureKind) -> Vec<&str> {
        match kind {
            FixtureKind::Door => self.door_ids.keys().map(Name::as_str).collect(),
            FixtureKind::Light => self.lights.keys().map(Name::as_str).collect(),
            FixtureKind::Link => self.links.keys().map(Name::as_str).collect(),
            FixtureKind::Region => Vec::new(),
        }
    }

    pub fn door_named(&self, name: &str) -> Option<DoorId> {
        self.door_ids.get(name).copied().map(DoorId)
    }

    pub fn door(&self, door: DoorId) -> Option<&GameDoor> {
        self.doors.get(&door.0)
    }

    /// Adds a door, or replaces the one of its name. The id follows from the name, so that an instance which was
    /// streamed out with its door finds that door again.
    pub fn set_door(&mut self, door: GameDoor) -> DoorId {
        let mut id = self.door_ids.get(&door.name).copied().unwrap_or(key_of(door.name.as_str()) as u32 | FIRST_DOOR);
        while self.doors.get(&id).is_some_and(|other| other.name != door.name) {
            id = id.wrapping_add(1) | FIRST_DOOR;
        }
        self.door_ids.insert(door.name.clone(), id);
        self.doors.insert(id, door);
        DoorId(id)
    }

    /// Sets a door's state, and gives the old one.
    pub fn replace_door_state(&mut self, door: DoorId, state: DoorState) -> Option<DoorState> {
        Some(std::mem::replace(&mut self.doors.get_mut(&door.0)?.state, state))
    }

    pub fn light(&self, name: &str) -> Option<GameLight> {
        self.lights.get(name).copied()
    }

    pub fn nearest_light(&self, to: Vec3) -> Option<(&Name, &GameLight)> {
        self.lights.iter().min_by_key(|(_, light)| light.position.distance_squared(to).to_bits())
    }

    pub fn set_light(&mut self, name: Name, light: GameLight) {
        self.lights.insert(name, light);
    }

    pub fn link(&self, name: &str) -> Option<&GameLink> {
        self.links.get(name)
    }

    pub fn set_link(&mut self, name: Name, link: GameLink) {
        self.links.insert(name, link);
    }

    /// Removes a door, a light or a link, and says whether there was one.
    pub fn remove(&mut self, kind: FixtureKind, name: &Name) -> bool {
        self.requests.remove(&(kind, name.clone()));
        match kind {
            FixtureKind::Door => self.door_ids.remove(name).and_then(|id| self.doors.remove(&id)).is_some(),
            FixtureKind::Light => self.lights.remove(name).is_some(),
            FixtureKind::Link => self.links.remove(name).inspect(|_| _ = self.crossings.remove(name)).is_some(),
            FixtureKind::Region => false,
        }
    }

    pub fn add_request(&mut self, kind: FixtureKind, name: Name, request: FixtureRequest) {
        self.requests.insert((kind, name), request);
    }

    pub fn request(&self, kind: FixtureKind, name: &Name) -> Option<&FixtureRequest> {
        self.requests.get(&(kind, name.clone()))
    }

    pub fn take_request(&mut self, kind: FixtureKind, name: &Name) -> Option<FixtureRequest> {
        self.requests.remove(&(kind, name.clone()))
    }

    pub fn take_timed_out_requests(&mut self, now: Tick) -> Vec<((FixtureKind, Name), FixtureRequest)> {
        self.requests.extract_if(.., |_, request| request.times_out_at <= now).collect()
    }

    pub fn crosser(&self, link: &str) -> Option<AgentId> {
        self.crossings.get(link).copied()
    }

    pub fn start_crossing(&mut self, link: Name, id: AgentId) {
        self.crossings.insert(link, id);
    }

    /// Ends an agent's crossing, and gives the name of its link.
    pub fn end_crossing(&mut self, id: AgentId) -> Option<Name> {
        self.crossings.extract_if(.., |_, crosser| *crosser == id).next().map(|(link, _)| link)
    }
}
