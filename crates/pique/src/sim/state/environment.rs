//! The store of what can change about the level: its doors, its lights, and the regions that the game has named.

use std::collections::BTreeMap;

use pique_core::{AgentId, Name};
use pique_level::{DoorId, DoorState, Level, LevelState, LevelView, LightId};

use super::store::store;
use super::{ActivationHandle, InstanceHandle};
use crate::api::Region;

/// A door that has been told to shut while someone stands in it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ClosingDoor {
    pub locks: bool,
    pub by: Option<AgentId>,
    /// The activation whose action told it to shut.
    pub origin: Option<ActivationHandle>,
}

store! {
    /// The maps are keyed by the door's index in the level.
    pub(crate) struct Environment, saved as SavedEnvironment {
        saved {
            /// The state of each door and light. It is `None` in a world with no level.
            level: Option<LevelState>,
            closing_doors: BTreeMap<u32, ClosingDoor>,
            /// The instances that last for as long as a door stays open, or stays shut.
            door_children: BTreeMap<u32, Vec<InstanceHandle>>,
            regions: BTreeMap<Name, Region>,
        }
    }
}

impl Environment {
    /// Every door and light as the level has it at the start.
    pub fn new(level: Option<&Level>) -> Self {
        Self { level: level.map(LevelState::new), ..Self::default() }
    }

    /// The level, with its doors and lights as they are now.
    pub fn level_view<'a>(&'a self, level: Option<&'a Level>) -> Option<LevelView<'a>> {
        Some(level?.view(self.level.as_ref()?))
    }

    pub fn door(&self, door: DoorId) -> Option<DoorState> {
        Some(self.level.as_ref()?.door(door))
    }

    /// Sets a door's state, and gives the old one.
    pub fn replace_door(&mut self, door: DoorId, state: DoorState) -> Option<DoorState> {
        Some(self.level.as_mut()?.set_door(door, state))
    }

    /// Opens a locked door for those who have its key.
    pub fn open_with_key(&mut self, door: DoorId) {
        self.level.iter_mut().for_each(|level| level.open_with_key(door));
    }

    pub fn is_opened_with_key(&self, door: DoorId) -> bool {
        self.level.as_ref().is_some_and(|level| level.is_opened_with_key(door))
    }

    /// Puts an instance's obstacle in the level, or takes it out.
    pub fn set_block(&mut self, id: crate::api::InterestId, block: Option<pique_level::Block>) {
        self.level.iter_mut().for_each(|level| level.set_block(id.0, block));
    }

    /// Turns a light on or off, and gives whether it was on.
    pub fn replace_light(&mut self, light: LightId, is_on: bool) -> Option<bool> {
        Some(self.level.as_mut()?.set_light(light, is_on))
    }

    pub fn closing_doors(&self) -> impl Iterator<Item = DoorId> + '_ {
        self.closing_doors.keys().copied().map(DoorId)
    }

    pub fn start_closing(&mut self, door: DoorId, closing: ClosingDoor) {
        self.closing_doors.insert(door.0, closing);
    }

    pub fn stop_closing(&mut self, door: DoorId) -> Option<ClosingDoor> {
        self.closing_doors.remove(&door.0)
    }

    pub fn bind_to_door(&mut self, door: DoorId, child: InstanceHandle) {
        self.door_children.entry(door.0).or_default().push(child);
    }

    pub fn take_door_children(&mut self, door: DoorId) -> Vec<InstanceHandle> {
        self.door_children.remove(&door.0).unwrap_or_default()
    }

    /// Each instance that is bound to a door, with that door.
    pub fn door_children(&self) -> impl Iterator<Item = (InstanceHandle, DoorId)> + '_ {
        self.door_children.iter().flat_map(|(&door, children)| children.iter().map(move |&child| (child, DoorId(door))))
    }

    pub fn unbind_from_door(&mut self, door: DoorId, child: InstanceHandle) {
        self.door_children.entry(door.0).and_modify(|children| children.retain(|&other| other != child));
    }

    pub fn is_light_on(&self, light: LightId) -> Option<bool> {
        Some(self.level.as_ref()?.light(light))
    }

    pub fn region_names(&self) -> impl Iterator<Item = &str> {
        self.regions.keys().map(Name::as_str)
    }

    pub fn remove_region(&mut self, name: &str) -> bool {
        self.regions.remove(name).is_some()
    }

    pub fn region(&self, name: &str) -> Option<&Region> {
        self.regions.get(name)
    }

    pub fn set_region(&mut self, name: Name, region: Region) {
        self.regions.insert(name, region);
    }
}

/// A door's state as events and observers name it.
pub(crate) fn door_state_name(state: DoorState) -> &'static str {
    match state {
        DoorState::Open => "open",
        DoorState::Shut => "shut",
        DoorState::Locked => "locked",
    }
}

/// A light's state as events and observers name it.
pub(crate) fn light_state_name(is_on: bool) -> &'static str {
    if is_on { "on" } else { "off" }
}
