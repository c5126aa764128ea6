//! The Move phase: built-in bodies take a step, and the tasks that wait on them hear how it went.

use pique_level::{Bodies, BodyEvent, DoorState, StepSettings};

use super::doors::set_door_open;
use super::requests::{end_ticket, fail_ticket};
use crate::sim::ordered::Sim;
use crate::sim::setup::Setup;
use crate::sim::state::{AGENTS_PER_JOB, Agents, Environment, Spatial, TicketResult, WalkFailure};

/// Finds paths and moves the built-in bodies, in parallel.
pub(crate) fn step_bodies(setup: &Setup, environment: &Environment, bodies: &mut Bodies) {
    let settings = StepSettings { avoidance: setup.settings.avoidance, path_budget: setup.settings.path_budget };
    bodies.step(environment.level_view(setup.level()), setup.rate, &setup.workers, settings);
}

/// Finds the agents that have moved far, in parallel, and then indexes them again. `moved` is each job's list of slots.
pub(crate) fn reindex_moved_agents(
    setup: &Setup,
    agents: &Agents,
    bodies: &Bodies,
    spatial: &mut Spatial,
    moved: &mut Vec<Vec<u32>>,
) {
    // The test is so cheap that a job has to be larger than usual to be worth sharing.
    const SLOTS_PER_JOB: usize = AGENTS_PER_JOB * 16;
    let positions = bodies.positions();
    moved.resize_with(positions.len().div_ceil(SLOTS_PER_JOB), Vec::new);
    setup.workers.each(
        moved.iter_mut().zip(positions.chunks(SLOTS_PER_JOB)).enumerate(),
        |(job, (moved, positions))| {
            let slots = (job * SLOTS_PER_JOB..).zip(positions);
            moved.extend(
                slots.filter(|&(slot, &position)| spatial.has_drifted(slot, position)).map(|(slot, _)| slot as u32),
            );
        },
    );
    for slot in moved.iter_mut().flat_map(|moved| moved.drain(..)) {
        if let Some((id, agent)) = agents.at_slot(slot) {
            spatial.set_agent(id, positions[id.index()], agent);
        }
    }
}

/// Answers the tickets of the walks that have ended, opens the doors that bodies want to pass, and has those
/// who block the only way make room.
pub(crate) fn handle_body_events(sim: &mut Sim<'_>) {
    for index in 0..sim.state.bodies.events().len() {
        let (slot, event) = sim.state.bodies.events()[index];
        let Some((id, agent)) = sim.state.agents.at_slot(slot) else { continue };
        match (event, agent.walk_ticket) {
            (BodyEvent::Arrived, Some(number)) => end_ticket(sim, id, number, TicketResult::Done),
            (BodyEvent::Crowded, Some(number)) => end_ticket(sim, id, number, TicketResult::Crowded),
            (BodyEvent::NoRoute, Some(number)) => fail_ticket(sim, id, number, WalkFailure::NoRoute),
            (BodyEvent::Stuck, Some(number)) => fail_ticket(sim, id, number, WalkFailure::Stuck),
            (BodyEvent::WantsDoor(door), _) if sim.state.environment.door(door) == Some(DoorState::Shut) => {
                set_door_open(sim, door, Some(id));
            }
            // An NPC who is interacting then steps aside and comes back, as anyone who is standing does.
            (BodyEvent::WantsRoom(other), _) if sim.state.agents.at_slot(other).is_some_and(|it| !it.1.is_player) => {
                sim.state.bodies.anchor(other, false);
            }
            _ => {}
        }
    }
}
