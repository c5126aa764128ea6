//! The Move phase: built-in bodies take a step, and the tasks that wait on them hear how it went.

use pique_level::{Bodies, BodyEvent, DoorState, StepSettings};

use super::doors::set_door_open;
use super::requests::end_ticket;
use crate::sim::ordered::Sim;
use crate::sim::setup::Setup;
use crate::sim::state::{AGENTS_PER_JOB, Agents, Environment, Spatial, TicketResult};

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

/// Answers the tickets of the walks that have ended, and opens the doors that bodies want to pass.
pub(crate) fn handle_body_events(sim: &mut Sim<'_>) {
    for index in 0..sim.state.bodies.events().len() {
        let (slot, event) = sim.state.bodies.events()[index];
        let Some((id, agent)) = sim.state.agents.at_slot(slot) else { continue };
        let result = match event {
            BodyEvent::Arrived => TicketResult::Done,
            BodyEvent::Crowded => TicketResult::Crowded,
            BodyEvent::NoRoute | BodyEvent::Stuck => TicketResult::Failed,
            BodyEvent::WantsDoor(door) => {
                if sim.state.environment.door(door) == Some(DoorState::Shut) {
                    set_door_open(sim, door, Some(id));
                }
                continue;
            }
        };
        if let Some(number) = agent.walk_ticket {
            end_ticket(sim, id, number, result);
        }
    }
}
