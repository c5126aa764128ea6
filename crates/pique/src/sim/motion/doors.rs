//! Doors open, shut and lock, and lights go on and off.

use pique_core::AgentId;
use pique_core::action::DoorChange;
use pique_level::{DoorId, DoorState, Level, LightId};

use crate::api::{EventKind, RemoveReason};
use crate::sim::ordered::Sim;
use crate::sim::query::SimView;
use crate::sim::state::{ClosingDoor, Context, Credit, Parent, door_state_name, light_state_name};
use crate::sim::{actions, lifecycle};

/// A walker who is this many metres short of a doorway holds it open too, or a door that shuts itself could never be
/// passed.
const WALKERS_MARGIN: f32 = 0.2;

/// Changes a door. `by` is `self` in its hooks. An open door shuts only when nobody stands in it.
pub(crate) fn change_door(sim: &mut Sim<'_>, door: DoorId, change: DoorChange, by: Option<AgentId>) {
    let environment = &mut sim.state.environment;
    let Some(now) = environment.door(door) else { return };
    match (change, now) {
        (DoorChange::Close | DoorChange::Lock, DoorState::Open) => {
            let was_to_lock = environment.stop_closing(door).is_some_and(|closing| closing.locks);
            let (locks, origin) = (change == DoorChange::Lock || was_to_lock, sim.pending.credit().iter().next());
            environment.start_closing(door, ClosingDoor { locks, by, origin });
            shut_if_clear(sim, door);
        }
        (DoorChange::Open, _) => set_door_open(sim, door, by),
        (DoorChange::Lock, _) => set_door(sim, door, DoorState::Locked, by),
        (DoorChange::Unlock, DoorState::Locked) => set_door(sim, door, DoorState::Shut, by),
        (DoorChange::Unlock, _) => {
            if let Some(closing) = environment.stop_closing(door) {
                environment.start_closing(door, ClosingDoor { locks: false, ..closing });
            }
        }
        _ => {}
    }
}

pub(super) fn set_door_open(sim: &mut Sim<'_>, door: DoorId, by: Option<AgentId>) {
    sim.state.environment.stop_closing(door);
    set_door(sim, door, DoorState::Open, by);
}

/// Shuts the doors that were waiting for their doorways to clear, and now can.
pub(crate) fn shut_waiting_doors(sim: &mut Sim<'_>) {
    for door in sim.state.environment.closing_doors().collect::<Vec<_>>() {
        shut_if_clear(sim, door);
    }
}

fn shut_if_clear(sim: &mut Sim<'_>, door: DoorId) {
    if sim.setup.level().is_some_and(|level| !is_doorway_blocked(sim.view(), level, door))
        && let Some(ClosingDoor { locks, by, origin }) = sim.state.environment.stop_closing(door)
    {
        let state = if locks { DoorState::Locked } else { DoorState::Shut };
        sim.with_credit(Credit::to(origin), |sim| set_door(sim, door, state, by));
    }
}

fn is_doorway_blocked(view: SimView<'_>, level: &Level, door: DoorId) -> bool {
    let (panel, bodies, mut is_blocked) = (level.door(door), &view.state.bodies, false);
    // The extra two metres take in someone on a step above or below the sill.
    let reach = panel.from.distance(panel.to) / 2.0 + view.content.widest_radius + 2.0;
    view.agents_near(panel.centre(), reach, u32::MAX, |id| {
        let margin = if bodies.is_going(id.slot()) { WALKERS_MARGIN } else { 0.0 };
        is_blocked |= level.in_doorway(door, view.position(id), bodies.radius(id.slot()) + margin);
    });
    is_blocked
}

fn set_door(sim: &mut Sim<'_>, door: DoorId, to: DoorState, by: Option<AgentId>) {
    let Some(panel) = sim.setup.level().map(|level| level.door(door)) else { return };
    let Some(before) = sim.state.environment.replace_door(door, to).filter(|&before| before != to) else { return };
    if to == DoorState::Locked {
        sim.state.bodies.note_lock(panel);
    }
    let by = by.filter(|&id| sim.state.agents.exists(id));
    sim.emit(by, None, EventKind::Door { name: panel.name.as_str().into(), state: door_state_name(to).into() });
    let is_open = to == DoorState::Open;
    if is_open == (before == DoorState::Open) {
        return;
    }
    for child in sim.state.environment.take_door_children(door) {
        lifecycle::remove_instance(sim, child, RemoveReason::ParentEnded);
    }
    if let Some([on_open, on_close]) = sim.setup.plan.as_ref().and_then(|plan| plan.door_hooks.get(door.0 as usize)) {
        let context =
            Context { agent: by, cause: by, parent: Parent::Door(door, is_open), ..Context::at(panel.centre()) };
        actions::queue_hook(sim, if is_open { on_open } else { on_close }, context);
    }
}

pub(crate) fn set_light(sim: &mut Sim<'_>, light: LightId, is_on: bool, by: Option<AgentId>) {
    if let Some(level) = sim.setup.level()
        && sim.state.environment.replace_light(light, is_on) == Some(!is_on)
    {
        let (name, state) = (level.lights()[light.0 as usize].name.as_str().into(), light_state_name(is_on).into());
        sim.emit(by.filter(|&id| sim.state.agents.exists(id)), None, EventKind::Light { name, state });
    }
}
