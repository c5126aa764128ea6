//! Checks that the stores of a loaded state agree with each other, as the simulation takes them to. A checksum shows
//! only that a save is as it was written, and not that Pique wrote it.

use std::collections::{HashMap, HashSet};

use pique_core::source::MAX_NESTING;
use pique_level::DoorId;

use super::codec::LARGEST_COUNT;
use crate::api::Subject;
use crate::pack::Content;
use crate::sim::state::{Layer, State, Timer, Turn, is_games_door};

pub(super) fn is_consistent(state: &State, content: &Content) -> bool {
    let (last_instance, last_dependent) = (*state.instances.to_saved().last_id, *state.dependents.to_saved().last_id);
    [state.tick, *state.serials.to_saved().last, last_instance, last_dependent].iter().all(|&it| it < LARGEST_COUNT)
        && state.sense_queue.to_saved().overdue_looks.values().all(|&due| due <= state.tick)
        && slots_agree(state)
        && instances_agree(state, last_instance)
        && roles_agree(state, content)
        && state.turns.to_saved().by_agent.keys().all(|&id| state.agents.exists(id))
        && state
            .relations
            .to_saved()
            .hostility
            .keys()
            .all(|&(id, other)| [id, other].iter().all(|&id| state.agents.get_even_if_gone(id).is_some()))
        && game_agrees(state)
        && dependents_agree(state, last_dependent)
        && state.link_walks.iter().all(|(id, _)| state.agents.exists(id))
        && state.places.to_saved().reservations.keys().all(|&id| state.agents.exists(id))
}

/// Each agent has a body, and each slot that is free, soon will be or is reserved, is vacant and is listed once.
fn slots_agree(state: &State) -> bool {
    let (timers, agents, count) = (state.timers.to_saved(), state.agents.to_saved(), state.agents.slot_count());
    let soon_free = timers.queue.iter().filter_map(|(_, timer)| match timer {
        Timer::FreeSlot(slot) => Some(slot),
        _ => None,
    });
    let mut listed = HashSet::new();
    let is_vacant = |slot: u32| (slot as usize) < count && state.agents.at_slot(slot).is_none();
    let reserved = state.absent_areas.iter().flat_map(|area| &area.agents);
    state.bodies.slots() == count
        && reserved
            .into_iter()
            .all(|&id| state.agents.get_even_if_gone(id).is_some() && is_vacant(id.slot()) && listed.insert(id.slot()))
        && (0..count as u32).all(|slot| state.bodies.contains(slot) != is_vacant(slot))
        && agents.free_slots.iter().chain(soon_free).all(|&slot| is_vacant(slot) && listed.insert(slot))
}

/// The game's doors have ids of their own, each measured speed is of another of its bodies, and each slot that is reserved for an
/// instance is vacant.
fn game_agrees(state: &State) -> bool {
    let (instances, mut moving) = (state.instances.to_saved(), HashSet::new());
    let mut listed: HashSet<u32> = instances.slots.parts().1.iter().copied().collect();
    let mut reserved = state.absent_areas.iter().flat_map(|area| &area.instances);
    state.game_fixtures.to_saved().doors.keys().all(|&id| is_games_door(DoorId(id)))
        && state.host_speeds.to_saved().moving.iter().all(|entry| {
            state.agents.get(entry.agent).is_some_and(|agent| agent.is_hosted) && moving.insert(entry.agent)
        })
        && reserved.all(|&handle| instances.slots.is_vacant(handle) && listed.insert(handle.slot))
}

/// Each instance has an id of its own, and its activation points back at it.
fn instances_agree(state: &State, last_id: u64) -> bool {
    let mut ids = HashSet::new();
    state.instances.iter_stored().all(|(handle, instance)| {
        let points_back = |activation| state.activations.get(activation).is_some_and(|it| it.instance == handle);
        instance.id.0 <= last_id
            && ids.insert(instance.id)
            && instance.activation.is_none_or(points_back)
            && instance.queue.is_none_or(points_back)
            && instance.queue.is_none_or(|queue| !instance.is_removed && instance.activation != Some(queue))
            && instance.held_by.is_none_or(|id| {
                state.agents.exists(id) && instance.carrier().is_some_and(|it| state.agents.exists(it))
            })
    })
}

/// Each member holds the role that its activation says, and nobody holds any other.
fn roles_agree(state: &State, content: &Content) -> bool {
    let mut memberships = HashSet::new();
    let all_agree = state.activations.iter().all(|(handle, activation)| {
        let Some(instance) =
            state.instances.get(activation.instance).filter(|it| [it.activation, it.queue].contains(&Some(handle)))
        else {
            return false;
        };
        let roles = &instance.played_definition(content).roles;
        let speaker_exists = |turn: &Turn| !matches!(turn, Turn::LineDue { role, .. } if *role as usize >= roles.len());
        let holds_role = |id, index: usize| {
            let held = state.agents.get(id).and_then(|agent| agent.role(Layer::of(&roles[index])));
            held.is_some_and(|held| {
                (held.activation, held.role as usize) == (handle, index)
                    && held.is_queued == (instance.queue == Some(handle))
                    && (!held.is_queued || roles[index].queue.is_some())
                    && held.seat.is_none_or(|seat| (seat as usize) < roles[index].seats.len())
            })
        };
        activation.members.len() == roles.len()
            && state.dialogue.conversation(handle).is_none_or(|conversation| speaker_exists(&conversation.turn))
            && activation.members.iter().enumerate().all(|(index, members)| {
                members.iter().all(|&id| holds_role(id, index) && memberships.insert((id, handle.slot)))
            })
    });
    let roles_held: usize = state.agents.to_saved().records.iter().map(|agent| agent.held_roles().count()).sum();
    all_agree
        && roles_held == memberships.len()
        && state.dialogue.talking_activations().all(|handle| state.activations.get(handle).is_some())
}

/// Each dependent's owner exists and is older, and they do not nest too deep.
fn dependents_agree(state: &State, last_id: u64) -> bool {
    let mut depths = HashMap::new();
    state.dependents.iter().all(|(id, dependent)| {
        let depth = match dependent.owner {
            Subject::Agent(owner) => state.agents.get(owner).map(|_| 1),
            Subject::Dependent(owner) => depths.get(&owner).map(|depth| depth + 1),
            Subject::Interest(_) => None,
        };
        id.0 <= last_id && depth.is_some_and(|depth| depth <= MAX_NESTING && depths.insert(id, depth).is_none())
    })
}
