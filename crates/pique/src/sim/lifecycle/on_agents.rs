//! `on_agents`: an instance is attached to each agent for as long as the agent passes a test.

use pique_core::action::Overrides;
use pique_core::{AgentId, DefinitionId};

use super::instances::{NewInstance, remove_instance, spawn_instance};
use crate::api::RemoveReason;
use crate::sim::actions::flush_hooks;
use crate::sim::ordered::Sim;
use crate::sim::output::Warnings;
use crate::sim::query::SimView;
use crate::sim::query::schedule::{due_blocks, slots_of_job};
use crate::sim::state::{AGENTS_PER_JOB, Owner};

/// The output of one job of [`test_carriers`].
#[derive(Default)]
pub(crate) struct CarrierJob {
    /// Each agent that has begun, or ceased, to pass the test of an interest.
    changed: Vec<(AgentId, DefinitionId)>,
    warnings: Warnings,
}

/// Tests each agent once in a look period, in parallel, whatever its level of detail and even if it is knocked out.
pub(crate) fn test_carriers(view: SimView<'_>, jobs: &mut Vec<CarrierJob>) {
    let (state, slot_count) = (view.state, view.state.agents.slot_count());
    jobs.resize_with(slot_count.div_ceil(AGENTS_PER_JOB), CarrierJob::default);
    view.setup.workers.each(jobs.iter_mut().enumerate(), |(index, job)| {
        let due = due_blocks(slots_of_job(index, slot_count), state.tick, view.setup.look_period());
        for (id, _) in due.flat_map(|block| block.slots).filter_map(|slot| state.agents.at_slot(slot as u32)) {
            let passed: smallvec::SmallVec<[_; 8]> = state.on_agents.passed_by(id).collect();
            for &definition in &view.content.on_agents {
                let tests = view.content.interests[definition.index()].on_agents.as_ref();
                let passes = tests.is_some_and(|tests| view.passes_as_carrier(id, tests, &mut job.warnings));
                if passes != passed.contains(&definition) {
                    job.changed.push((id, definition));
                }
            }
        }
    });
}

/// Spawns and removes the instances that [`test_carriers`] has found to be due.
pub(crate) fn update_instances_on_agents(sim: &mut Sim<'_>, jobs: &mut [CarrierJob]) {
    for job in jobs {
        sim.out.warnings.append(&mut job.warnings);
        for (id, definition) in job.changed.drain(..) {
            if sim.state.on_agents.made_for(id, definition).is_some() {
                take_off_agent(sim, id, definition);
            } else {
                put_on_agent(sim, id, definition);
            }
        }
    }
    flush_hooks(sim);
}

fn put_on_agent(sim: &mut Sim<'_>, id: AgentId, definition: DefinitionId) {
    let overrides = Overrides::default();
    let plain = NewInstance::plain(definition, sim.view().position(id), None, &overrides);
    let handle = spawn_instance(sim, NewInstance { cause: Some(id), owner: Some(Owner::Agent(id)), ..plain });
    if let Some(instance) = handle.and_then(|handle| sim.state.instances.get(handle)) {
        sim.state.on_agents.insert(id, definition, instance.id);
    }
}

/// Removes the instance that `on_agents` made for an agent, if it is still there.
pub(crate) fn take_off_agent(sim: &mut Sim<'_>, id: AgentId, definition: DefinitionId) {
    if let Some(handle) =
        sim.state.on_agents.remove(id, definition).and_then(|made| sim.state.instances.handle_of(made))
    {
        remove_instance(sim, handle, RemoveReason::ParentEnded);
    }
}
