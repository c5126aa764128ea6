//! Bodies and the level: what minds ask of bodies, the Move phase, turning, carrying, links, doors, obstacles
//! and lights.

mod animation;
mod attachments;
mod carrying;
mod doors;
mod game_fixtures;
mod handover;
mod host_speeds;
mod lights;
mod links;
mod obstacles_and_lights;
mod requests;
mod step;
mod teleporting;
mod turning;

pub(crate) use animation::{animate, animate_for_task, animate_pair};
pub(crate) use attachments::{move_attached_instances, move_instance};
pub(crate) use carrying::{drop_everything, move_carried, pick_up, put_down, stop_being_dragged};
pub(crate) use doors::{change_door, remove_door_children, shut_waiting_doors};
pub(crate) use game_fixtures::{
    repeat_fixture_requests, report_door, report_light, request_light, state_after, time_out_fixture_requests,
};
pub(crate) use handover::hand_over;
pub(crate) use host_speeds::measure_host_speeds;
pub(crate) use lights::set_light;
pub(crate) use links::{advance_crossings, get_off_link, update_keys};
pub(crate) use obstacles_and_lights::update_obstacles_and_lights;
pub(crate) use requests::{
    answer_ticket, face, send_new_request, send_speech_withdrawal, time_out_ticket, walk, withdraw,
};
pub(crate) use step::{handle_body_events, point_to_index, reindex_moved_agents, step_bodies};
pub(crate) use teleporting::{place_body, step_out_of_obstacles, teleport};
pub(crate) use turning::{advance_turns, swap_turns, ticks_to_turn, turn_to};
