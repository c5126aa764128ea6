//! Bodies and the level: what minds ask of bodies, the Move phase, turning, carrying, links, doors, obstacles
//! and lights.

mod attachments;
mod carrying;
mod doors;
mod fittings;
mod game_fixtures;
mod handover;
mod links;
mod pace;
mod requests;
mod step;
mod turning;

pub(crate) use attachments::{move_attached_instances, move_instance};
pub(crate) use carrying::{drop_everything, move_carried, pick_up, put_down, stop_being_dragged};
pub(crate) use doors::{change_door, remove_door_children, set_light, shut_waiting_doors};
pub(crate) use fittings::{step_out_of_obstacles, update_fittings};
pub(crate) use game_fixtures::repeat_fixture_requests;
pub(crate) use game_fixtures::{report_door, report_light, request_light, state_after, time_out_fixture_requests};
pub(crate) use handover::hand_over;
pub(crate) use links::{advance_crossings, get_off_link, update_keys};
pub(crate) use pace::measure_paces;
pub(crate) use requests::{
    animate, animate_for_task, animate_pair, answer_ticket, face, place_body, send_new_request, send_speech_withdrawal,
    teleport, time_out_ticket, walk, withdraw,
};
pub(crate) use step::{handle_body_events, point_to_index, reindex_moved_agents, step_bodies};
pub(crate) use turning::{advance_turns, swap_turns, ticks_to_turn, turn_to};
