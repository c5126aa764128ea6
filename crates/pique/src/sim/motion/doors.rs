//! Opens, shuts and locks the doors of the built-in level, and runs the hooks of any door.

use glam::Vec3;
use pique_core::AgentId;
use pique_core::action::{DoorChange, Steps};
use pique_level::{DoorId, DoorState, Level};

use super::game_fixtures::request_door;
use crate::api::{EventKind, RemoveReason};
use crate::sim::ordered::Sim;
use crate::sim::query::SimView;
use crate::sim::state::{ClosingDoor, Context, Credit, Parent, door_state_name, is_games_door};
use crate::sim::{actions, lifecycle};

/// A walker who is this many metres short of a doorway holds it open too, or a door that shuts itself could never be
/// passed.
const WALKERS_MARGIN: f32 = 0.2;
/// Someone who has opened a door with his key holds it open from this many metres away, and two steps more, since he asks
/// for it that long before he gets there.
const KEY_HOLDERS_MARGIN: f32 = 0.5;
/// A key holder is looked for as far away as two steps at this many metres a second.
const FAST_RUN: f32 = 6.0;

/// Changes a door. `by` is `self` in its hooks. An open door shuts only when nobody stands in it.
pub(crate) fn change_door(sim: &mut Sim<'_>, door: DoorId, change: DoorChange, by: Option<AgentId>) {
    if is_games_door(door) {
        return request_door(sim, door, change, by);
    }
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
                // A door that was open only to those who have its key is now open to all.
                environment.replace_door(door, now);
            }
        }
        _ => {}
    }
}

/// Opens a door that a walker has come to, if he can. One that takes his key locks again behind him.
pub(super) fn open_for_walker(sim: &mut Sim<'_>, door: DoorId, id: AgentId) {
    match sim.state.environment.door(door) {
        Some(DoorState::Shut) => set_door_open(sim, door, Some(id)),
        Some(DoorState::Locked) if sim.view().level_for(id).is_some_and(|level| level.has_key(door)) => {
            sim.state.environment.open_with_key(door);
            sim.state.environment.start_closing(door, ClosingDoor { locks: true, by: Some(id), origin: None });
            report_change(sim, door, [DoorState::Locked, DoorState::Open], Some(id));
        }
        _ => {}
    }
}

fn set_door_open(sim: &mut Sim<'_>, door: DoorId, by: Option<AgentId>) {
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
    let (is_opened_with_key, two_ticks) =
        (view.state.environment.is_opened_with_key(door), view.setup.rate.seconds(2) as f32);
    let reach = if is_opened_with_key { reach + FAST_RUN * two_ticks } else { reach };
    view.agents_near(panel.centre(), reach, u32::MAX, |id| {
        let uses_key = is_opened_with_key && view.level_for(id).is_some_and(|it| it.has_key(door));
        let margin = match (bodies.is_going(id.slot()), uses_key) {
            (false, _) => 0.0,
            (true, false) => WALKERS_MARGIN,
            (true, true) => KEY_HOLDERS_MARGIN + bodies.last_goal(id.slot()).2 * two_ticks,
        };
        is_blocked |= level.in_doorway(door, view.position(id), bodies.radius(id.slot()) + margin);
    });
    is_blocked
}

fn set_door(sim: &mut Sim<'_>, door: DoorId, to: DoorState, by: Option<AgentId>) {
    let Some(panel) = sim.setup.level().map(|level| level.door(door)) else { return };
    let kept_its_lock = sim.state.environment.is_opened_with_key(door);
    let Some(before) = sim.state.environment.replace_door(door, to).filter(|&before| before != to) else { return };
    if to == DoorState::Locked && !kept_its_lock {
        sim.state.bodies.note_lock(panel);
    }
    report_change(sim, door, [before, to], by);
}

/// Gives the event of a door's change, and runs its hook.
fn report_change(sim: &mut Sim<'_>, door: DoorId, [before, to]: [DoorState; 2], by: Option<AgentId>) {
    let Some(panel) = sim.setup.level().map(|level| level.door(door)) else { return };
    let by = by.filter(|&id| sim.state.agents.exists(id));
    sim.emit(by, None, EventKind::Door { name: panel.name.as_str().into(), state: door_state_name(to).into() });
    let Some(hook) = hook_of_change(before, to) else { return };
    let hooks = sim.setup.plan.as_ref().and_then(|plan| plan.door_hooks.get(door.0 as usize));
    run_door_hook(sim, door, panel.centre(), hooks.map(|hooks| &hooks[hook]), by);
}

/// The index of the hook that a change sets off: 0 for `on_open`, and 1 for `on_close`. Locking a shut door sets off neither.
pub(super) fn hook_of_change(before: DoorState, after: DoorState) -> Option<usize> {
    let is_open = after == DoorState::Open;
    (is_open != (before == DoorState::Open)).then_some(usize::from(!is_open))
}

/// Removes what was bound to a door that has just opened or shut, and queues its hook.
pub(super) fn run_door_hook(sim: &mut Sim<'_>, door: DoorId, centre: Vec3, hook: Option<&Steps>, by: Option<AgentId>) {
    remove_door_children(sim, door);
    if let Some(hook) = hook {
        let parent = Parent::Door(door, sim.state.door(door) == Some(DoorState::Open));
        actions::queue_hook(sim, hook, Context { agent: by, cause: by, parent, ..Context::at(centre) });
    }
}

pub(crate) fn remove_door_children(sim: &mut Sim<'_>, door: DoorId) {
    for child in sim.state.environment.take_door_children(door) {
        lifecycle::remove_instance(sim, child, RemoveReason::ParentEnded);
    }
}
