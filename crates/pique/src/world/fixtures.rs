//! The calls about doors, lights, links and regions: the level's, and those that the game owns.

use pique_core::AgentId;

use super::World;
use crate::api::{Command, DoorSpec, DoorState, Error, FixtureKind, LightSpec, LinkSpec};

impl World {
    /// Declares one of the game's own doors, or replaces the one of that name. An action on it gives the event
    /// `door_requested`, and changes nothing until the game [reports](World::set_door_state) the new state.
    pub fn add_door(&mut self, spec: DoorSpec) -> Result<(), Error> {
        self.call(Command::AddDoor(spec))
    }

    /// Declares one of the game's own lights, or replaces the one of that name. An action on it gives the event
    /// `light_requested`, and changes nothing until the game [reports](World::set_light) the new state.
    pub fn add_light(&mut self, spec: LightSpec) -> Result<(), Error> {
        self.call(Command::AddLight(spec))
    }

    /// Declares one of the game's own links, or replaces the one of that name.
    pub fn add_link(&mut self, spec: LinkSpec) -> Result<(), Error> {
        self.call(Command::AddLink(spec))
    }

    /// Names the box between two corners, for `inside`. If they are level with each other, it takes in every height.
    pub fn set_region(&mut self, name: &str, from: impl Into<[f32; 3]>, to: impl Into<[f32; 3]>) -> Result<(), Error> {
        self.call(Command::SetRegion(name.into(), from.into(), to.into()))
    }

    /// Removes something that the game has declared. The instances that are bound to a door go with it.
    pub fn remove_fixture(&mut self, kind: FixtureKind, name: &str) -> Result<(), Error> {
        self.call(Command::RemoveFixture(kind, name.into()))
    }

    /// Opens or shuts a door, as [`World::set_door_state`] does. A locked door that is told to shut stays locked.
    pub fn set_door(&mut self, name: &str, open: bool, by: Option<AgentId>) -> Result<(), Error> {
        self.call(Command::SetDoor(name.into(), open, by))
    }

    /// Reports the state of one of the game's own doors, or changes one of the level's, which shuts as soon as nobody
    /// stands in it. `by` is self in the door's hooks. With `None`, that is whoever asked for this state.
    pub fn set_door_state(&mut self, name: &str, state: DoorState, by: Option<AgentId>) -> Result<(), Error> {
        self.call(Command::SetDoorState(name.into(), state, by))
    }

    /// Reports whether one of the game's own lights is on, or switches one of the level's. `by` is as for a door.
    pub fn set_light(&mut self, name: &str, is_on: bool, by: Option<AgentId>) -> Result<(), Error> {
        self.call(Command::SetLight(name.into(), is_on, by))
    }

    /// Asks whether one of the game's bodies may start across a link, the game's or the level's, and if so keeps the link
    /// for it. It is refused if it lacks a tag or is at the wrong end, is over 3 m away, or if someone else is crossing.
    pub fn enter_link(&mut self, agent: AgentId, name: &str) -> Result<(), Error> {
        self.call(Command::EnterLink(agent, name.into()))
    }

    /// Reports that a body has crossed the link that it entered, which gives the event `crossed`.
    pub fn leave_link(&mut self, agent: AgentId) -> Result<(), Error> {
        self.call(Command::LeaveLink(agent))
    }
}
