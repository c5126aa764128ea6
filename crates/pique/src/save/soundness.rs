//! Checks that the parts of a loaded state agree, as the simulation takes them to. A checksum shows only that a save is
//! as it was written, and not that Pique wrote it.

use std::collections::{BTreeMap, BTreeSet};

use pique_core::source::MAX_NESTING;

use super::codec::LARGEST_COUNT;
use crate::Subject;
use crate::pack::Content;
use crate::sim::eligibility::layer_of;
use crate::sim::state::Timer;
use crate::sim::talking::Turn;
use crate::sim::{Life, State};

pub(super) fn is_sound(state: &State, content: &Content) -> bool {
    [state.tick, state.serial, state.last_instance, state.last_dependent].iter().all(|&count| count < LARGEST_COUNT)
        && state.overdue_looks.values().all(|&due| due <= state.tick)
        && slots_agree(state)
        && instances_agree(state)
        && seats_agree(state, content)
        && dependents_nest(state)
}

fn slots_agree(state: &State) -> bool {
    let soon_free =
        state.timers.iter().filter_map(|(_, timer)| if let Timer::FreeSlot(slot) = timer { Some(slot) } else { None });
    let mut listed = BTreeSet::new();
    let is_vacant = |slot: u32| state.agents.get(slot as usize).is_some_and(|agent| agent.life == Life::Gone);
    state.bodies.slots() == state.agents.len()
        && (0..state.agents.len() as u32).all(|slot| state.bodies.contains(slot) != is_vacant(slot))
        && state.free_slots.iter().chain(soon_free).all(|&slot| is_vacant(slot) && listed.insert(slot))
}

fn instances_agree(state: &State) -> bool {
    let mut ids = BTreeSet::new();
    state.instances.iter().all(|(handle, instance)| {
        let is_its_own = |activation| state.activations.get(activation).is_some_and(|it| it.instance == handle);
        instance.id.0 <= state.last_instance && ids.insert(instance.id) && instance.activation.is_none_or(is_its_own)
    })
}

/// Each member has the part that its activation says, and nobody has any other.
fn seats_agree(state: &State, content: &Content) -> bool {
    let mut seated = BTreeSet::new();
    let all_agree = state.activations.iter().all(|(handle, activation)| {
        let Some(instance) = state.instances.get(activation.instance).filter(|it| it.activation == Some(handle)) else {
            return false;
        };
        let roles = &content.interests[instance.edition.index()].roles;
        let is_said_by_a_role = |turn: &Turn| !matches!(turn, Turn::Due { role, .. } if *role as usize >= roles.len());
        let mut members = activation
            .members
            .iter()
            .zip(roles)
            .zip(0..)
            .flat_map(|((members, role), index)| members.iter().map(move |&id| (id, role, index)));
        activation.members.len() == roles.len()
            && state.talking.get(&handle).is_none_or(|talking| is_said_by_a_role(&talking.turn))
            && members.all(|(id, role, index)| {
                let part = state.agent(id).and_then(|agent| agent.parts[layer_of(role)].as_deref());
                let has_seat = |seat: Option<u32>| seat.is_none_or(|seat| (seat as usize) < role.seats.len());
                part.is_some_and(|part| (part.activation, part.role) == (handle, index) && has_seat(part.seat))
                    && seated.insert((id, handle))
            })
    });
    all_agree
        && state.agents.iter().map(|agent| agent.parts().count()).sum::<usize>() == seated.len()
        && state.talking.keys().all(|&handle| state.activations.get(handle).is_some())
}

fn dependents_nest(state: &State) -> bool {
    let mut depths = BTreeMap::new();
    state.dependents.iter().all(|(&id, dependent)| {
        let depth = match dependent.owner {
            Subject::Agent(owner) => state.agent(owner).map(|_| 1),
            Subject::Dependent(owner) => depths.get(&owner).map(|depth| depth + 1),
            Subject::Interest(_) => None,
        };
        id.0 <= state.last_dependent
            && depth.is_some_and(|depth| depth <= MAX_NESTING && depths.insert(id, depth).is_none())
    })
}
