//! The game's own doors and lights. An action only asks for a change, and the game's report then makes it.

use pique_core::action::DoorChange;
use pique_core::source::Span;
use pique_core::{AgentId, Name};
use pique_level::{DoorId, DoorState};

use super::doors::{hook_of_change, run_door_hook};
use crate::api::{EventKind, FixtureKind};
use crate::sim::ordered::Sim;
use crate::sim::state::{Credit, FixtureRequest, GameDoor, GameLight, door_state_name, light_state_name};

/// Asks the game for a change to one of its doors, unless that would change nothing.
pub(crate) fn request_door(sim: &mut Sim<'_>, door: DoorId, change: DoorChange, by: Option<AgentId>) {
    let Some(GameDoor { name, state, .. }) = sim.state.game_fixtures.door(door).cloned() else { return };
    let asked = sim.state.game_fixtures.request(FixtureKind::Door, &name).map(|request| request.state.as_str());
    let states = [DoorState::Open, DoorState::Shut, DoorState::Locked];
    let coming = states.into_iter().find(|&it| Some(door_state_name(it)) == asked).unwrap_or(state);
    request(sim, FixtureKind::Door, name, [state, state_after(coming, change)].map(door_state_name), by);
}

pub(crate) fn state_after(state: DoorState, change: DoorChange) -> DoorState {
    match (change, state) {
        (DoorChange::Open, _) => DoorState::Open,
        (DoorChange::Lock, _) => DoorState::Locked,
        (DoorChange::Close, DoorState::Open) | (DoorChange::Unlock, DoorState::Locked) => DoorState::Shut,
        _ => state,
    }
}

pub(crate) fn request_light(sim: &mut Sim<'_>, name: Name, is_on: bool, by: Option<AgentId>) {
    if let Some(light) = sim.state.game_fixtures.light(&name) {
        request(sim, FixtureKind::Light, name, [light.is_on, is_on].map(light_state_name), by);
    }
}

fn request(sim: &mut Sim<'_>, kind: FixtureKind, name: Name, [now, wanted]: [&str; 2], by: Option<AgentId>) {
    if sim.state.game_fixtures.request(kind, &name).map_or(now, |earlier| &earlier.state) == wanted {
        return;
    }
    let (by, state) = (by.filter(|&id| sim.state.agents.exists(id)), Name::from(wanted));
    let (origin, times_out_at) = (sim.pending.credit().iter().next(), sim.after(sim.setup.settings.ticket_timeout));
    // A request that only calls an earlier one off needs no report.
    if wanted == now {
        sim.state.game_fixtures.take_request(kind, &name);
    } else {
        sim.state.game_fixtures.add_request(
            kind,
            name.clone(),
            FixtureRequest { state: state.clone(), by, origin, times_out_at },
        );
    }
    emit_request(sim, kind, name, state, by);
}

fn emit_request(sim: &mut Sim<'_>, kind: FixtureKind, name: Name, state: Name, by: Option<AgentId>) {
    sim.emit(by.filter(|&id| sim.state.agents.exists(id)), None, request_event(kind, name, state));
}

fn request_event(kind: FixtureKind, name: Name, state: Name) -> EventKind {
    match kind {
        FixtureKind::Door => EventKind::DoorRequested { name, state },
        _ => EventKind::LightRequested { name, state },
    }
}

/// After a load, asks again for each change that the game had not reported, unless its event is still to be reported.
pub(crate) fn repeat_fixture_requests(sim: &mut Sim<'_>) {
    let open: Vec<_> =
        sim.state.game_fixtures.requests().map(|(key, it)| (key.clone(), it.state.clone(), it.by)).collect();
    for ((kind, name), state, by) in open {
        let event = request_event(kind, name.clone(), state.clone());
        if sim.out.events.iter().all(|it| it.kind != event) {
            emit_request(sim, kind, name, state, by);
        }
    }
}

/// Ends the request that a report answers, and gives the agent and the activation whose doing the change is.
fn close_request(
    sim: &mut Sim<'_>,
    kind: FixtureKind,
    name: &Name,
    state: &str,
    by: Option<AgentId>,
) -> (Option<AgentId>, Credit) {
    let request = sim.state.game_fixtures.take_request(kind, name);
    match request.filter(|request| request.state == state && by.is_none_or(|by| request.by == Some(by))) {
        Some(request) => (request.by.filter(|&id| sim.state.agents.exists(id)), Credit::to(request.origin)),
        None => (by, sim.pending.credit()),
    }
}

/// Takes the game's word for the state of one of its doors, and runs the door's hook.
pub(crate) fn report_door(sim: &mut Sim<'_>, door: DoorId, state: DoorState, by: Option<AgentId>) {
    let Some(before) = sim.state.game_fixtures.replace_door_state(door, state).filter(|&it| it != state) else {
        return;
    };
    let Some(GameDoor { name, position, hooks, .. }) = sim.state.game_fixtures.door(door).cloned() else { return };
    let (by, credit) = close_request(sim, FixtureKind::Door, &name, door_state_name(state), by);
    sim.emit(by, None, EventKind::Door { name: name.clone(), state: door_state_name(state).into() });
    let Some(hook) = hook_of_change(before, state) else { return };
    let (content, hook) = (sim.content, &hooks[hook]);
    let steps =
        hook.as_ref().and_then(|hook| Some(&content.actions[content.names.actions.find::<u32>(hook)? as usize]));
    if let (Some(hook), None) = (hook, steps) {
        sim.warn(Span::NOWHERE, format!("the door `{name}` has the hook `{hook}`, which is no longer in the pack"));
    }
    sim.with_credit(credit, |sim| run_door_hook(sim, door, position, steps, by));
}

pub(crate) fn report_light(sim: &mut Sim<'_>, name: Name, is_on: bool, by: Option<AgentId>) {
    if let Some(light) = sim.state.game_fixtures.light(&name).filter(|light| light.is_on != is_on) {
        sim.state.game_fixtures.set_light(name.clone(), GameLight { is_on, ..light });
        let (by, _) = close_request(sim, FixtureKind::Light, &name, light_state_name(is_on), by);
        sim.emit(by, None, EventKind::Light { name, state: light_state_name(is_on).into() });
    }
}

/// Gives up the requests that the game has not carried out in time, with a warning.
pub(crate) fn time_out_fixture_requests(sim: &mut Sim<'_>) {
    for ((kind, name), FixtureRequest { state, .. }) in sim.state.game_fixtures.take_timed_out_requests(sim.state.tick)
    {
        let kind = kind.name();
        sim.warn(
            Span::NOWHERE,
            format!("the game was asked for the {kind} `{name}` to be {state}, and has not reported that it is"),
        );
    }
}
