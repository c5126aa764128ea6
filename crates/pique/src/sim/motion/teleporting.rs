//! Puts bodies somewhere at once: for a teleport, or to get them out of an obstacle.

use glam::Vec3;
use pique_core::AgentId;
use pique_core::source::Span;

use super::carrying::stop_being_dragged;
use super::links::{get_off_link, start_route};
use super::requests::send_new_request;
use crate::api::RequestKind;
use crate::sim::ordered::Sim;
use crate::sim::state::{Layer, RoleAssignment};
use crate::sim::{actions, complete};

/// A teleport of more than this many metres takes a participant off its seat.
const OFF_THE_SEAT: f32 = 0.5;

/// Puts a body somewhere at once.
pub(crate) fn place_body(sim: &mut Sim<'_>, id: AgentId, position: Vec3) {
    let state = &mut *sim.state;
    state.bodies.set_position(id.slot(), position);
    if state.spatial.has_drifted(id.index(), position) {
        state.spatial.move_agent(id.slot(), position);
    }
}

/// Puts a body, and its agent's post, somewhere at once. The agent loses its seat, unless this is that activation's
/// own doing.
pub(crate) fn teleport(sim: &mut Sim<'_>, id: AgentId, position: Vec3) {
    let (agent, credit) = (&sim.state.agents[id], sim.pending.credit());
    let is_seated =
        |held: &RoleAssignment| (agent.is_player || held.touches_from.is_some()) && !credit.includes(held.activation);
    if agent.role(Layer::Body).is_some_and(is_seated) && sim.view().position(id).distance(position) > OFF_THE_SEAT {
        complete::leave_as_parted(sim, id, Layer::Body);
    }
    stop_being_dragged(sim, id);
    sim.state.places.release(id);
    let destination = get_off_link(sim, id);
    place_body(sim, id, position);
    step_out_of_obstacles(sim, id);
    let position = sim.view().position(id);
    destination.into_iter().for_each(|destination| start_route(sim, id, destination));
    send_new_request(sim, id, RequestKind::Teleport { to: position.into() });
    actions::change_post(sim, id, |post| (post.position, post.is_ordered) = (position, false));
}

/// Moves a built-in body that overlaps an instance's obstacle to the nearest free point, and says whether it did.
pub(crate) fn step_out_of_obstacles(sim: &mut Sim<'_>, id: AgentId) -> bool {
    let (view, here) = (sim.view(), sim.view().position(id));
    let is_exempt =
        || view.state.agents[id].is_hosted || view.state.link_walks.get(id).is_some_and(|walk| walk.is_crossing());
    let Some(level) =
        view.level_for(id).filter(|level| level.block_at(here, view.radius(id)).is_some() && !is_exempt())
    else {
        return false;
    };
    let free = level.way_out_of_blocks(here, view.radius(id));
    match free {
        Some(free) => place_body(sim, id, free),
        None => {
            let name = &view.state.agents[id].name;
            sim.warn(
                Span::NOWHERE,
                format!("`{name}` is shut in with an instance's obstacle at {here}, and has no room to step out of it"),
            );
        }
    }
    free.is_some()
}
