//! The game's commands about doors, lights, links and regions. Every check comes before any change.

use pique_core::action::DoorChange;
use pique_core::{AgentId, Name};

use super::commands::known_agent;
use crate::api::{DoorSpec, DoorState, Error, EventKind, FixtureKind, LightSpec, LinkSpec, Refusal, find, point};
use crate::sim::motion::{self, state_after};
use crate::sim::ordered::Sim;
use crate::sim::query::{AnyLight, SimView};
use crate::sim::state::{GameDoor, GameLight, GameLink};

/// An agent can enter a link from this many metres away.
const LINK_REACH: f32 = 3.0;

fn of_level(state: DoorState) -> pique_level::DoorState {
    match state {
        DoorState::Open => pique_level::DoorState::Open,
        DoorState::Shut => pique_level::DoorState::Shut,
        DoorState::Locked => pique_level::DoorState::Locked,
    }
}

/// Checks that a name is the game's to give.
fn check_name(view: SimView<'_>, kind: FixtureKind, name: &str) -> Result<(), Error> {
    let noun = kind.name();
    if name.is_empty() || name.starts_with('$') {
        Err(Error::BadValue(format!("the name of a {noun} cannot be empty or start with `$`")))
    } else if view.names_in_level(kind).contains(&name) {
        Err(Error::BadValue(format!("the {noun} `{name}` is the level's, and not the game's own")))
    } else {
        Ok(())
    }
}

pub(super) fn add_door(
    sim: &mut Sim<'_>,
    DoorSpec { name, position, state, on_open, on_close }: DoorSpec,
) -> Result<(), Error> {
    check_name(sim.view(), FixtureKind::Door, &name)?;
    let (hooks, position, state) = ([on_open, on_close], point(position)?, of_level(state));
    for hook in hooks.iter().flatten() {
        find::<u32>("named action", &sim.content.names.actions, hook)?;
    }
    let before = sim.view().door_named(&name).and_then(|door| sim.state.door(door)).unwrap_or(state);
    let door = sim.state.game_fixtures.set_door(GameDoor { name, position, state: before, hooks });
    motion::report_door(sim, door, state, None);
    Ok(())
}

pub(super) fn add_light(sim: &mut Sim<'_>, LightSpec { name, position, is_on }: LightSpec) -> Result<(), Error> {
    check_name(sim.view(), FixtureKind::Light, &name)?;
    let was_on = sim.state.game_fixtures.light(&name).map_or(is_on, |light| light.is_on);
    sim.state.game_fixtures.set_light(name.clone(), GameLight { position: point(position)?, is_on: was_on });
    motion::report_light(sim, name, is_on, None);
    Ok(())
}

pub(super) fn add_link(
    sim: &mut Sim<'_>,
    LinkSpec { name, ends, requires, is_one_way }: LinkSpec,
) -> Result<(), Error> {
    check_name(sim.view(), FixtureKind::Link, &name)?;
    requires.iter().try_for_each(|tag| find::<u32>("tag", &sim.content.names.tags, tag).map(drop))?;
    sim.state.game_fixtures.set_link(name, GameLink { ends: [point(ends[0])?, point(ends[1])?], requires, is_one_way });
    Ok(())
}

pub(super) fn remove_fixture(sim: &mut Sim<'_>, kind: FixtureKind, name: &Name) -> Result<(), Error> {
    let door = sim.state.game_fixtures.door_named(name).filter(|_| kind == FixtureKind::Door);
    if !(sim.state.game_fixtures.remove(kind, name)
        || kind == FixtureKind::Region && sim.state.environment.remove_region(name))
    {
        return check_name(sim.view(), kind, name).and(Err(sim.view().unknown_fixture(kind, name)));
    }
    door.into_iter().for_each(|door| motion::remove_door_children(sim, door));
    Ok(())
}

/// Makes changes to one of the level's doors, or reports the state that they have left one of the game's in.
pub(super) fn set_door(
    sim: &mut Sim<'_>,
    name: &str,
    changes: &[DoorChange],
    by: Option<AgentId>,
) -> Result<(), Error> {
    let door = sim.view().door_named(name).ok_or_else(|| sim.view().unknown_fixture(FixtureKind::Door, name))?;
    let by = by.map(|id| known_agent(sim.state, id)).transpose()?;
    match sim.state.game_fixtures.door(door) {
        Some(own) => motion::report_door(sim, door, changes.iter().copied().fold(own.state, state_after), by),
        None => changes.iter().for_each(|&change| motion::change_door(sim, door, change, by)),
    }
    Ok(())
}

/// The changes that leave a door in a state, whatever state it is in now.
pub(super) fn changes_to(state: DoorState) -> &'static [DoorChange] {
    match state {
        DoorState::Open => &[DoorChange::Open],
        DoorState::Shut => &[DoorChange::Unlock, DoorChange::Close],
        DoorState::Locked => &[DoorChange::Lock],
    }
}

pub(super) fn set_light(sim: &mut Sim<'_>, name: &str, is_on: bool, by: Option<AgentId>) -> Result<(), Error> {
    let light = sim.view().light_named(name).ok_or_else(|| sim.view().unknown_fixture(FixtureKind::Light, name))?;
    let by = by.map(|id| known_agent(sim.state, id)).transpose()?;
    match light {
        AnyLight::OfLevel(light) => motion::set_light(sim, light, is_on, by),
        AnyLight::OfGame(name) => motion::report_light(sim, name, is_on, by),
    }
    Ok(())
}

pub(super) fn enter_link(sim: &mut Sim<'_>, id: AgentId, name: Name) -> Result<(), Error> {
    let (view, id) = (sim.view(), known_agent(sim.state, id)?);
    let (link, has_built_in_body) =
        view.link_named(&name).ok_or_else(|| view.unknown_fixture(FixtureKind::Link, &name))?;
    let (agent, [to_start, to_end]) = (&view.state.agents[id], link.ends.map(|end| end.distance(view.position(id))));
    let has_tag = |tag: &Name| view.content.names.tags.find(tag).is_some_and(|tag| agent.tags.contains(tag));
    if !agent.is_hosted {
        return Err(Error::BadValue("the world moves that body, and takes it over links itself".to_owned()));
    } else if !agent.is_awake() || !link.requires.iter().all(has_tag) || link.is_one_way && to_end < to_start {
        return Err(Error::Refused(Refusal::Ineligible));
    } else if to_start.min(to_end) > LINK_REACH {
        return Err(Error::Refused(Refusal::OutOfReach));
    } else if has_built_in_body || view.state.game_fixtures.crosser(&name).is_some_and(|other| other != id) {
        return Err(Error::Refused(Refusal::Occupied));
    }
    sim.state.game_fixtures.end_crossing(id);
    sim.state.game_fixtures.start_crossing(name, id);
    Ok(())
}

pub(super) fn leave_link(sim: &mut Sim<'_>, id: AgentId) {
    if let Some(name) = sim.state.game_fixtures.end_crossing(id) {
        sim.emit(Some(id), None, EventKind::Crossed { name });
    }
}

/// Warns of a region that the pack never reads, if it reads one of nearly that name. A region that the pack reads and
/// the game has not set is no mistake, since it may be optional or streamed out.
pub(super) fn warn_if_region_is_misspelt(sim: &mut Sim<'_>, name: &str) {
    let read = sim.content.regions_read.iter().map(|it| it.as_str());
    if let Some(meant) =
        pique_core::source::likely_meant(name, read).filter(|_| !sim.content.regions_read.contains(name))
    {
        let message = format!("the pack never reads the region `{name}`, but it does read `{meant}`");
        sim.warn(pique_core::source::Span::NOWHERE, message);
    }
}
