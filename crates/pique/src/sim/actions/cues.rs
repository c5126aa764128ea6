//! Runs the cues of a scenario's script.

use glam::Vec3;
use pique_core::{AgentId, key_of};
use pique_level::DEFAULT_RADIUS;

use super::hooks::{flush_hooks, queue_hook};
use crate::pack::{Cue, Plan};
use crate::sim::ordered::Sim;
use crate::sim::state::Context;

/// Sets the timer of each cue's next run, in a world that has just been made or loaded.
pub(crate) fn schedule_scenario_cues(sim: &mut Sim<'_>, plan: &Plan) {
    for (cue, index) in plan.script.iter().zip(0..) {
        if let Some(tick) = cue.next_run(sim.state.tick, sim.setup.rate) {
            sim.state.timers.set_cue(tick, index);
        }
    }
}

/// Runs the cues that are due, in the order in which they were written.
pub(crate) fn run_scenario_cues(sim: &mut Sim<'_>) {
    let (setup, now) = (sim.setup, sim.state.tick);
    let Some(plan) = setup.plan.as_deref() else { return };
    while let Some(index) = sim.state.timers.pop_due_cue(now) {
        let cue = &plan.script[index as usize];
        if let Some(next) = cue.next_run(now + 1, setup.rate) {
            sim.state.timers.set_cue(next, index);
        }
        let mut random = sim.view().random_stream(None, key_of("cue")).keyed(cue.key).keyed(now);
        let agents = cue.agents.iter().filter_map(|&id| setup.scenario_agent(id)).map(Some);
        // A cue that is for no agents runs once, with nobody as `self`.
        for agent in agents.chain((!cue.is_for_agents).then_some(None)) {
            for _ in 0..cue.anywhere.unwrap_or(1) {
                let at = cue.anywhere.map(|_| plan.random_position(&[], DEFAULT_RADIUS, &mut random)).or(cue.at);
                run_cue(sim, cue, agent, at);
            }
        }
    }
}

fn run_cue(sim: &mut Sim<'_>, cue: &Cue, agent: Option<AgentId>, at: Option<Vec3>) {
    // A despawned agent's body keeps its last position until its slot is used again.
    let has_position = |&id: &AgentId| sim.state.agents.get_even_if_gone(id).is_some();
    let position = at.or(agent.filter(has_position).map(|id| sim.view().position(id))).unwrap_or_default();
    let target = cue.target.and_then(|id| sim.setup.scenario_agent(id));
    queue_hook(sim, &cue.steps, Context { agent, cause: agent, target, ..Context::at(position) });
    flush_hooks(sim);
}
