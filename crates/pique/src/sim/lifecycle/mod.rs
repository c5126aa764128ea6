//! How agents and instances come and go, and how an activation moves from one instance to another.

mod agents;
mod echoes;
mod instances;
mod on_agents;
mod populate;
mod retarget;
mod streaming;

pub(crate) use agents::{
    NewAgent, block_claims_until_tree_runs, despawn, knock_out, offer_known_instances_again, spawn_agent, wake_up,
};
pub(crate) use echoes::next_echo;
pub(crate) use instances::{
    NewInstance, attach_activation, bind_to_parent, detach_activation, end_of_lifespan, expire_instances, make_sound,
    record_in_family, remove_instance, restart_lifespan, set_version, spawn_instance,
};
pub(crate) use on_agents::{CarrierJob, take_off_agent, test_carriers, update_instances_on_agents};
pub(crate) use populate::populate;
pub(crate) use retarget::{retarget, retarget_to_newer_instances};
pub(crate) use streaming::{AreaContents, TakenAgent, TakenInstance, put_back, take_area};
