//! Step 1, perceive: the Sense phase, in which agents see, hear and touch things, and remember them.
//!
//! | Step | Runs | Writes |
//! | --- | --- | --- |
//! | [`plan_looks`] | in parallel | its job |
//! | [`apply_ray_budget`] | in order | the jobs, the overdue looks, and a counter |
//! | [`cast_rays`] | in parallel | its job |
//! | [`update_memories`] | in parallel | its job, and its agents' percepts |
//! | [`find_listeners`] | in parallel | its job |
//! | [`deliver_sounds`], [`apply_sense_events`] | in order | anything, through the stores |

mod detail;
mod forgetting;
mod hearing;
mod job;
mod looks;
mod memory;
mod noticing;
mod rays;

pub(crate) use detail::{slow_polling, update_detail};
pub(crate) use hearing::{HearingJob, deliver_sounds, find_listeners};
pub(crate) use job::SenseJob;
pub(crate) use looks::plan_looks;
pub(crate) use memory::update_memories;
pub(crate) use noticing::{
    apply_sense_events, close_eyes, ensure_known, forget_everything, forget_instance, notify_of,
};
pub(crate) use rays::{apply_ray_budget, cast_rays, count_rays, exchange_looks_with_game};
