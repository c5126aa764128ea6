//! Bodies and the level: what minds ask of bodies, the Move phase, doors and lights.

mod attachments;
mod doors;
mod requests;
mod step;

pub(crate) use attachments::{move_attached_instances, move_instance};
pub(crate) use doors::{change_door, set_light, shut_waiting_doors};
pub(crate) use requests::{
    animate, animate_for_task, animate_pair, answer_ticket, face, place_body, send_new_request, send_request, teleport,
    time_out_ticket, walk, withdraw,
};
pub(crate) use step::{handle_body_events, point_to_index, reindex_moved_agents, step_bodies};
