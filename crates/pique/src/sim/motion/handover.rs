//! Hands a body over between the world and the game. Its agent's tasks go on waiting for the same tickets.

use pique_core::{AgentId, NEVER};
use pique_level::Driver;

use super::animation::deadline_of_animation;
use super::links::{get_off_link, start_route};
use super::requests::{deadline_of_walk, send_request, start_ticket};
use super::teleporting::step_out_of_obstacles;
use crate::api::RequestKind;
use crate::sim::ordered::Sim;
use crate::sim::state::{Destination, OpenTicket, Timer};

pub(crate) fn hand_over(sim: &mut Sim<'_>, id: AgentId, to_game: bool) {
    if sim.state.agents[id].is_hosted == to_game {
        return;
    }
    let destination = sim.view().destination(id);
    let open: Vec<OpenTicket> = sim.minds[id].tickets.open.iter().filter(|it| it.result.is_none()).copied().collect();
    for ticket in &open {
        send_request(sim, id, ticket.number, RequestKind::Withdraw);
        sim.state.timers.cancel(ticket.deadline, Timer::Ticket(id, ticket.number));
    }
    get_off_link(sim, id);
    sim.state.agents.set_hosted(id, to_game);
    sim.state.host_speeds.remove(id);
    sim.state.bodies.set_driver(id.slot(), if to_game { Driver::Host } else { Driver::BuiltIn });
    step_out_of_obstacles(sim, id);
    for OpenTicket { number, deadline, is_walk, .. } in open {
        match (destination.filter(|_| is_walk), sim.state.open_requests.get(id, number).cloned()) {
            (Some(destination), _) => resume_walk(sim, id, number, destination),
            (None, Some(animation @ RequestKind::Animate { .. })) => {
                start_ticket(sim, id, number, if deadline == NEVER { NEVER } else { deadline_of_animation(sim, id) });
                sim.state.open_requests.remove(id, number);
                send_request(sim, id, number, animation);
            }
            _ => _ = start_ticket(sim, id, number, deadline),
        }
    }
}

fn resume_walk(sim: &mut Sim<'_>, id: AgentId, number: u32, destination: Destination) {
    let Destination { to, within, speed } = destination;
    start_ticket(sim, id, number, deadline_of_walk(sim, id, to, speed));
    sim.state.open_requests.remove(id, number);
    send_request(sim, id, number, RequestKind::Move { to: to.into(), within, speed });
    if !sim.state.agents[id].is_hosted {
        start_route(sim, id, destination);
    }
}
