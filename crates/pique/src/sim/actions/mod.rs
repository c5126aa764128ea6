//! Actions: the one vocabulary in which hooks, rules, trees, scenarios and the game all change the world.
//!
//! A change never runs an action in its middle. It calls [`queue_hook`], and [`flush_hooks`] runs the queue once the
//! change is whole.

mod changes;
mod commands;
mod contexts;
mod cues;
mod delayed;
mod effects;
mod fixture_commands;
mod game_calls;
mod hooks;
mod interpreter;
mod mission;
mod relations;
mod timers;

pub(crate) use changes::{
    change_post, give_cue, notify_members, raise_alert, record_agent_change, refresh_role_tags, set_agent_fact,
    set_instance_fact, set_world_fact, store_value,
};
pub(crate) use commands::{
    add_agent, add_dependent, add_interest, add_observer, apply_command, check_facts, check_situation, known_agent,
    known_interest, known_use, passed_facts, raise_for_game, set_pose,
};
pub(crate) use contexts::{activation_context, instance_context, role_context};
pub(crate) use cues::{run_scenario_cues, schedule_scenario_cues};
pub(crate) use delayed::{release_context, retain_context, run_delayed_actions, run_later_actions};
pub(crate) use effects::signal;
pub(crate) use hooks::{flush_hooks, queue_hook, queue_interest_hook, queue_join_hook, queue_rule_actions};
pub(crate) use interpreter::evaluate;
pub(crate) use mission::judge_mission;
pub(crate) use relations::share_opinion;
pub(crate) use relations::treat_as_enemy;
pub(crate) use timers::run_timers;
