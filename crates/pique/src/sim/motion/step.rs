//! The Move phase: built-in bodies take a step, and the tasks that wait on them hear how it went.

use glam::Vec3;
use pique_level::{Bodies, BodyEvent, LONGEST_COAST, StepSettings};

use super::doors::open_for_walker;
use super::links::{find_another_way, wait_at_link};
use super::requests::{end_ticket, fail_ticket};
use crate::sim::ordered::Sim;
use crate::sim::setup::Setup;
use crate::sim::state::{AGENTS_PER_JOB, DRIFT, Environment, Spatial, TicketResult, WalkFailure};

/// Finds paths and moves the built-in bodies, in parallel.
pub(crate) fn step_bodies(setup: &Setup, environment: &Environment, bodies: &mut Bodies) {
    let settings = StepSettings { avoidance: setup.settings.avoidance, path_budget: setup.settings.path_budget };
    bodies.step(environment.level_view(setup.level()), setup.rate, &setup.workers, settings);
}

/// Finds the agents that have moved far, in parallel, and then indexes them again. `moved` is each job's list of them.
pub(crate) fn reindex_moved_agents(
    setup: &Setup,
    bodies: &Bodies,
    spatial: &mut Spatial,
    moved: &mut Vec<Vec<(u32, Vec3)>>,
) {
    // The test is so cheap that a job has to be larger than usual to be worth sharing.
    const SLOTS_PER_JOB: usize = AGENTS_PER_JOB * 16;
    let (positions, seconds) = (bodies.positions(), setup.rate.seconds(1) as f32);
    moved.resize_with(positions.len().div_ceil(SLOTS_PER_JOB), Vec::new);
    setup.workers.each(moved.iter_mut().enumerate(), |(job, moved)| {
        let steered = || bodies.steered(job * SLOTS_PER_JOB..positions.len().min((job + 1) * SLOTS_PER_JOB));
        steered().for_each(|slot| spatial.prefetch_drift(slot));
        // A body that coasts stays between the two points that were tested when it set off.
        for slot in steered() {
            if spatial.has_drifted(slot, positions[slot]) || spatial.has_drifted(slot, bodies.coast_end(slot, seconds))
            {
                moved.push((slot as u32, point_to_index(bodies, slot)));
            }
        }
    });
    for moved in moved {
        for depth in 0..2 {
            moved.iter().for_each(|&(slot, point)| spatial.prefetch_move(slot, point, depth));
        }
        moved.drain(..).for_each(|(slot, point)| spatial.move_agent(slot, point));
    }
}

/// A walker is indexed a little ahead of where it is, so that it goes twice as far before it has to be indexed again.
pub(crate) fn point_to_index(bodies: &Bodies, slot: usize) -> Vec3 {
    const AHEAD: f32 = 0.6 * LONGEST_COAST;
    const _: () = assert!(AHEAD < 0.9 * DRIFT);
    let heading = bodies.velocities()[slot].normalize_or_zero();
    bodies.positions()[slot] + Vec3::new(heading.x, 0.0, heading.y) * AHEAD
}

/// Answers the tickets of the walks that have ended, opens the doors that bodies want to pass, and has those
/// who block the only way make room.
pub(crate) fn handle_body_events(sim: &mut Sim<'_>) {
    for index in 0..sim.state.bodies.events().len() {
        if let Some(&(coming, _)) = sim.state.bodies.events().get(index + 6) {
            sim.prefetch_for_request(coming as usize);
        }
        let (slot, event) = sim.state.bodies.events()[index];
        let Some((id, ticket)) = sim.state.agents.at_slot(slot).map(|(id, agent)| (id, agent.walk_ticket)) else {
            continue;
        };
        match (event, ticket) {
            (BodyEvent::Arrived | BodyEvent::Crowded, Some(_)) if wait_at_link(sim, id) => {}
            (BodyEvent::NoRoute, Some(_)) if find_another_way(sim, id) => {}
            (BodyEvent::Arrived, Some(number)) => end_ticket(sim, id, number, TicketResult::Done),
            (BodyEvent::Crowded, Some(number)) => end_ticket(sim, id, number, TicketResult::Crowded),
            (BodyEvent::NoRoute, Some(number)) => fail_ticket(sim, id, number, WalkFailure::NoRoute),
            (BodyEvent::Stuck, Some(number)) => fail_ticket(sim, id, number, WalkFailure::Stuck),
            (BodyEvent::WantsDoor(door), _) => open_for_walker(sim, door, id),
            // An NPC who is interacting then steps aside and comes back, as anyone who is standing does.
            (BodyEvent::WantsRoom(other), _) if sim.state.agents.at_slot(other).is_some_and(|it| !it.1.is_player) => {
                sim.state.bodies.anchor(other, false);
            }
            _ => {}
        }
    }
}
