//! Step 1, perceive: the Sense phase, in which agents see, hear and touch things, and remember them.
//!
//! | Step | Runs | Writes |
//! | --- | --- | --- |
//! | [`plan_looks`] | in parallel | its job |
//! | [`apply_ray_budget`] | in order | the jobs, the overdue looks, and a counter |
//! | [`cast_rays`] | in parallel, and with no budget as part of the first step | its job |
//! | [`exchange_looks_with_game`], in place of that when the game casts rays in batches | in order | the jobs, and the looks that wait |
//! | [`plan_extra_looks`], if the pack reads `in_view` or `ally` | in order | what each agent has in view |
//! | [`find_floor_in_view`], if the pack reads `unseen` | in parallel | its job |
//! | [`record_floor_in_view`] | in order | what each faction has seen |
//! | [`find_listeners`] | in parallel | its job |
//! | [`pass_on_news`] | in order | the jobs |
//! | [`update_memories`] | in parallel | its job, its agents' percepts, and what wakes their trees |
//! | [`deliver_sounds`], [`apply_sense_events`] | in order | anything, through the stores |

mod candidates;
mod detail;
mod floor_in_view;
mod forgetting;
mod hearing;
mod in_view;
mod job;
mod looks;
mod memory;
mod news;
mod noticing;
mod rays;
mod touching;

pub(crate) use detail::{slow_polling, update_detail};
pub(crate) use floor_in_view::{ViewJob, find_floor_in_view, record_floor_in_view, ticks_between_views};
pub(crate) use hearing::{HearingJob, deliver_sounds, find_listeners, pass_on_news};
pub(crate) use in_view::{needs_extra_looks, plan_extra_looks};
pub(crate) use job::SenseJob;
pub(crate) use looks::plan_looks;
pub(crate) use memory::update_memories;
pub(crate) use noticing::{
    apply_sense_events, close_eyes, ensure_known, forget_enemy, forget_everything, forget_instance, notify_of,
    recognise_if_in_view, update_known_position,
};
pub(crate) use rays::{apply_ray_budget, cast_rays, count_rays, exchange_looks_with_game};
