//! One tick, as the list of its phases.
//!
//! This is the only place where the stores are lent to a parallel step. So the call to a parallel step shows all that
//! it reads, as a view, and all that it writes, as `&mut`. A step that takes the whole [`Sim`] runs in order.

use std::time::{Duration, Instant};

use pique_core::Workers;

use super::ordered::Sim;
use super::output::Output;
use super::query::{SimView, ViewWithoutPercepts, refresh_summaries};
use super::state::ObserverChange;
use super::{act, actions, claim, dialogue, lifecycle, motion, perceive};
use crate::api::Profile;

/// The outputs of the parallel jobs. They are empty between ticks, and are kept so that they are not allocated again.
#[derive(Default)]
pub(crate) struct JobBuffers {
    sense: Vec<perceive::SenseJob>,
    hearing: Vec<perceive::HearingJob>,
    carriers: Vec<lifecycle::CarrierJob>,
    claim: claim::VacancySearch,
    think: Vec<act::ThinkJob>,
    moved: Vec<Vec<(u32, glam::Vec3)>>,
    views: Vec<perceive::ViewJob>,
}

/// The Publish phase. The world supplies it, because the simulation knows nothing of what observers are sent.
pub(crate) type Publish<'a> = &'a mut (dyn FnMut(SimView<'_>, &Output, Vec<ObserverChange>) + Send);

/// Runs one tick, and times its phases if the settings ask for that.
pub(crate) fn run(sim: &mut Sim<'_>, buffers: &mut JobBuffers, publish: Publish<'_>) -> Profile {
    if !sim.setup.settings.profile {
        return run_phases(sim, buffers, publish, &mut Duration::default);
    }
    let start = Instant::now();
    let mut last = start;
    let mut lap = || std::mem::replace(&mut last, Instant::now()).elapsed();
    let (profile, shared) = Workers::time_shared(|| run_phases(sim, buffers, publish, &mut lap));
    Profile { ordered: start.elapsed().saturating_sub(shared), ..profile }
}

/// `lap` gives the time since it was last called.
fn run_phases(
    sim: &mut Sim<'_>,
    buffers: &mut JobBuffers,
    publish: Publish<'_>,
    lap: &mut dyn FnMut() -> Duration,
) -> Profile {
    commands_phase(sim);
    let commands = lap();

    sense_phase(sim, buffers);
    let sense = lap();

    claim_phase(sim, buffers);
    let cast = lap();

    think_phase(sim, buffers);
    let think = lap();

    commit_phase(sim, buffers);
    let commit = lap();

    move_phase(sim, buffers);
    let movement = lap();

    late_phase(sim);
    let commit = commit + lap();

    let joined_or_left = sim.state.observers.take_changes();
    publish(sim.view(), sim.out, joined_or_left);
    sim.out.hints.clear();
    sim.state.tick += 1;
    Profile { commands, sense, cast, think, commit, movement, publish: lap(), ordered: Duration::ZERO }
}

/// Commands: runs what the game has sent, and whatever has fallen due.
fn commands_phase(sim: &mut Sim<'_>) {
    sim.state.sense_queue.set_host_lent_surroundings(sim.host.is_some());
    actions::flush_hooks(sim);
    motion::measure_host_speeds(sim.setup, &mut sim.state.host_speeds, &mut sim.state.bodies);
    motion::time_out_fixture_requests(sim);
    actions::run_timers(sim);
    actions::run_delayed_actions(sim);
    actions::run_scenario_cues(sim);
}

/// Sense: agents see, hear and touch things, and remember them.
fn sense_phase(sim: &mut Sim<'_>, buffers: &mut JobBuffers) {
    if !sim.content.on_agents.is_empty() {
        lifecycle::test_carriers(sim.view(), &mut buffers.carriers);
        lifecycle::update_instances_on_agents(sim, &mut buffers.carriers);
    }
    let jobs = &mut buffers.sense;
    motion::move_attached_instances(&mut sim.state.instances, &mut sim.state.spatial, &sim.state.bodies, sim.setup);
    motion::update_obstacles_and_lights(sim);
    sim.state.spatial.choose_rare_layers(sim.content);
    refresh_summaries(sim.setup, sim.state);
    perceive::plan_looks(sim.view(), jobs);

    let state = &mut *sim.state;
    if let Some(budget) = sim.setup.settings.ray_budget {
        perceive::apply_ray_budget(budget, state.tick, &mut state.sense_queue, &mut state.counters, jobs);
    }
    if sim.setup.settings.batch_rays {
        perceive::exchange_looks_with_game(&mut state.sense_queue, jobs);
    } else if sim.setup.settings.ray_budget.is_some() {
        perceive::cast_rays(sim.view(), jobs);
    }
    sim.state.counters.rays += perceive::count_rays(jobs);
    if perceive::needs_extra_looks(sim.view()) {
        let looks = perceive::plan_extra_looks(sim.view());
        sim.state.sense_queue.exchange_batched_views(looks);
        // With no batch to wait for, these looks have their answers already, so a second exchange takes them in at once.
        if !sim.setup.settings.batch_rays {
            sim.state.sense_queue.exchange_batched_views(Default::default());
        }
    }
    if sim.setup.records_any_views() {
        perceive::find_floor_in_view(sim.view(), &mut buffers.views);
        perceive::record_floor_in_view(sim, &mut buffers.views);
    }
    perceive::find_listeners(sim.view(), &mut buffers.hearing);
    perceive::pass_on_news(&mut buffers.hearing, jobs);

    // The view that this step reads has no percepts in it, since they are being written.
    let state = &mut *sim.state;
    let view = ViewWithoutPercepts {
        setup: sim.setup,
        content: sim.content,
        tick: state.tick,
        agents: &state.agents,
        bodies: &state.bodies,
        host_speeds: &state.host_speeds,
        instances: &state.instances,
        spatial: &state.spatial,
    };
    perceive::update_memories(view, &mut state.percepts, sim.minds, jobs);

    perceive::deliver_sounds(sim, &mut buffers.hearing);
    perceive::apply_sense_events(sim, jobs);
    actions::flush_hooks(sim);
}

/// Claim: agents take roles in the interests that they know of. The profile calls this phase `cast`.
fn claim_phase(sim: &mut Sim<'_>, buffers: &mut JobBuffers) {
    lifecycle::retarget_to_newer_instances(sim);
    claim::serve_queues(sim);
    refresh_summaries(sim.setup, sim.state);
    buffers.claim.take_queued(&mut sim.state.claim_queue);
    claim::find_vacancies(sim.view(), &mut buffers.claim);
    buffers.claim.return_next_polls(&mut sim.state.claim_queue);
    claim::fill_vacancies(sim, &mut buffers.claim);
    // Lifespans end after the roles are given out, so that even the briefest instance has had its chance.
    lifecycle::expire_instances(sim);
    actions::flush_hooks(sim);
}

/// Think: each agent's state trees run, and leave intents.
fn think_phase(sim: &mut Sim<'_>, buffers: &mut JobBuffers) {
    let (view, minds) = sim.view_and_minds();
    act::think(view, minds, &mut buffers.think);
}

/// Commit: the intents are carried out, which is where most roles finish, and conversations move on.
fn commit_phase(sim: &mut Sim<'_>, buffers: &mut JobBuffers) {
    act::commit_intents(sim, &mut buffers.think);
    act::grant_place_queries(sim);
    dialogue::advance_conversations(sim);
}

/// Move: built-in bodies walk.
fn move_phase(sim: &mut Sim<'_>, buffers: &mut JobBuffers) {
    let state = &mut *sim.state;
    motion::swap_turns(&mut state.turns, &mut state.bodies);
    motion::step_bodies(sim.setup, &state.environment, &mut state.bodies);
    motion::advance_turns(sim.setup, &state.agents, &mut state.turns, &mut state.bodies);
    motion::reindex_moved_agents(sim.setup, &state.bodies, &mut state.spatial, &mut buffers.moved);
    motion::handle_body_events(sim);
    motion::advance_crossings(sim);
    motion::move_carried(sim);
    motion::shut_waiting_doors(sim);
    actions::flush_hooks(sim);
}

/// The end of the tick: `Later` actions and replies run, the mission is judged, and what nothing refers to any more is freed.
fn late_phase(sim: &mut Sim<'_>) {
    actions::run_later_actions(sim);
    dialogue::offer_replies(sim);
    actions::judge_mission(sim);
    sim.state.actions.end_tick();
    sim.state.instances.free_unreferenced(&mut sim.state.families);
    sim.state.families.free_unreferenced();
    sim.state.free_unused_texts();
}
