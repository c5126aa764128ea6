//! Doors and lights.

use glam::Vec3;
use pique_core::AgentId;
use pique_core::action::DoorChange;
use pique_level::{DoorId, DoorState, LightId};

use super::context::Parent;
use super::{Context, Sim};
use crate::{EventKind, RemoveReason};

/// A walker this many metres short of a doorway holds it too, or a door that shuts itself could never be passed.
const WALKERS_MARGIN: f32 = 0.2;

/// A door that has been told to shut while someone stands in it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Closing {
    pub locks: bool,
    pub by: Option<AgentId>,
    pub origin: Option<pique_core::Handle>,
}

impl Sim<'_> {
    fn door_state(&self, door: DoorId) -> Option<DoorState> {
        Some(self.state.level.as_ref()?.door(door))
    }

    pub(super) fn is_door_open(&self, door: u32) -> bool {
        self.door_state(DoorId(door)) == Some(DoorState::Open)
    }

    pub(super) fn open_to_pass(&mut self, door: DoorId, by: &Context) {
        if self.door_state(door) == Some(DoorState::Shut) {
            self.change_door(door, DoorChange::Open, by);
        }
    }

    pub fn change_door(&mut self, door: DoorId, change: DoorChange, by: &Context) {
        let Some(now) = self.door_state(door) else { return };
        match (change, now) {
            (DoorChange::Close | DoorChange::Lock, DoorState::Open) => {
                let locks =
                    change == DoorChange::Lock || self.state.closing.get(&door.0).is_some_and(|closing| closing.locks);
                self.state.closing.insert(door.0, Closing { locks, by: by.agent, origin: by.credited().next() });
                self.try_to_shut(door);
            }
            (DoorChange::Open, _) => {
                self.state.closing.remove(&door.0);
                self.set_door(door, DoorState::Open, by.agent);
            }
            (DoorChange::Lock, _) => self.set_door(door, DoorState::Locked, by.agent),
            (DoorChange::Unlock, DoorState::Locked) => self.set_door(door, DoorState::Shut, by.agent),
            (DoorChange::Unlock, _) => {
                self.state.closing.get_mut(&door.0).into_iter().for_each(|closing| closing.locks = false)
            }
            _ => {}
        }
    }

    /// Shuts the waiting doors whose way is now clear.
    pub(super) fn shut_waiting_doors(&mut self) {
        for door in self.state.closing.keys().copied().collect::<Vec<_>>() {
            self.try_to_shut(DoorId(door));
        }
    }

    fn try_to_shut(&mut self, door: DoorId) {
        let Some(level) = self.setup.level() else { return };
        let (stage, panel) = (self.stage(), level.door(door));
        let mut is_blocked = false;
        // The extra metres take in someone on a step above or below the sill.
        stage.agents_near(
            panel.centre(),
            panel.from.distance(panel.to) / 2.0 + self.content.widest_radius + 2.0,
            u32::MAX,
            |id| {
                let margin = if stage.state.bodies.is_going(id.slot()) { WALKERS_MARGIN } else { 0.0 };
                is_blocked |= level.in_doorway(door, stage.position(id), stage.state.bodies.radius(id.slot()) + margin);
            },
        );
        if let Some(Closing { locks, by, origin }) = (!is_blocked).then(|| self.state.closing.remove(&door.0)).flatten()
        {
            let outer = std::mem::replace(&mut self.scratch.credited, [origin, None]);
            self.set_door(door, if locks { DoorState::Locked } else { DoorState::Shut }, by);
            self.scratch.credited = outer;
        }
    }

    fn set_door(&mut self, door: DoorId, to: DoorState, by: Option<AgentId>) {
        let Some((level, doors)) = self.setup.level().zip(self.state.level.as_mut()) else { return };
        let before = doors.set_door(door, to);
        if before == to {
            return;
        }
        let by = by.filter(|&id| self.state.agent(id).is_some());
        self.emit(
            by,
            None,
            EventKind::Door { name: level.door(door).name.as_str().into(), state: state_name(to).into() },
        );
        let is_open = to == DoorState::Open;
        if is_open == (before == DoorState::Open) {
            return;
        }
        for child in self.state.door_children.remove(&door.0).unwrap_or_default() {
            self.remove_instance(child, RemoveReason::ParentEnded);
        }
        if let Some(hooks) = self.setup.plan.as_ref().and_then(|plan| plan.door_hooks.get(door.0 as usize)) {
            let context = Context {
                agent: by,
                cause: by,
                parent: Parent::Door(door.0, is_open),
                ..Context::at(level.door(door).centre())
            };
            self.raise(&hooks[usize::from(!is_open)], context);
        }
    }

    pub(super) fn nearest_light(&self, to: Vec3) -> Option<LightId> {
        let lights = self.setup.level()?.lights().iter().zip(0..);
        lights.min_by_key(|(light, _)| light.position.distance_squared(to).to_bits()).map(|(_, index)| LightId(index))
    }

    pub fn set_light(&mut self, light: LightId, on: bool, by: Option<AgentId>) {
        let Some((level, lights)) = self.setup.level().zip(self.state.level.as_mut()) else { return };
        if lights.set_light(light, on) != on {
            let name = level.lights()[light.0 as usize].name.as_str().into();
            self.emit(
                by.filter(|&id| self.state.agent(id).is_some()),
                None,
                EventKind::Light { name, state: light_name(on).into() },
            );
        }
    }
}

pub(crate) fn light_name(is_on: bool) -> &'static str {
    if is_on { "on" } else { "off" }
}

pub(crate) fn state_name(state: DoorState) -> &'static str {
    match state {
        DoorState::Open => "open",
        DoorState::Shut => "shut",
        DoorState::Locked => "locked",
    }
}
