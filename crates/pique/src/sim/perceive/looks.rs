//! Plans each agent's look: which enemies and instances are within its cones, and which it feels without a ray.

use pique_core::AgentId;
use pique_perception::{Sight, Viewer};

use super::candidates::Kind;
use super::job::SenseJob;
use super::rays::cast_rays_of_job;
use super::touching::find_touches;
use crate::api::Sense;
use crate::sim::query::SimView;
use crate::sim::query::schedule::slots_of_job;
use crate::sim::state::{AGENTS_PER_JOB, AgentMemory, AgentSummary, Life, LookTarget};

/// Plans the looks that are due in this tick, in parallel. Unless their rays have to wait, it casts those too.
pub(crate) fn plan_looks(view: SimView<'_>, jobs: &mut Vec<SenseJob>) {
    let settings = &view.setup.settings;
    jobs.resize_with(view.state.agents.slot_count().div_ceil(AGENTS_PER_JOB), SenseJob::default);
    view.setup.workers.each(jobs.iter_mut().enumerate(), |(index, job)| {
        plan_job(view, index, job);
        if settings.ray_budget.is_none() && !settings.batch_rays {
            cast_rays_of_job(view, job);
        }
    });
}

fn plan_job(view: SimView<'_>, index: usize, job: &mut SenseJob) {
    let slots = slots_of_job(index, view.state.agents.slot_count());
    if view.state.spatial.has_touchable_instances() {
        find_touches(view, slots.clone(), job);
    }
    let mut sightings = std::mem::take(&mut job.sightings);
    sightings.gather(view, slots, job);
    for (slot, candidates) in sightings.by_looker() {
        Look::new(view, slot).plan(candidates, job);
    }
    job.sightings = sightings;
}

/// One agent's look.
struct Look<'a> {
    view: SimView<'a>,
    id: AgentId,
    agent: &'a AgentSummary,
    memory: &'a AgentMemory,
    may_be_watching: bool,
    sight: &'a Sight,
    viewer: Viewer,
}

impl<'a> Look<'a> {
    #[inline(always)]
    fn new(view: SimView<'a>, slot: usize) -> Self {
        let agent = &view.state.agents.summaries()[slot];
        let (id, archetype) = (agent.id(slot), &view.content.archetypes[agent.archetype.index()]);
        let viewer = view.viewer_with(id, archetype, agent.posture, agent.acuity);
        Self {
            view,
            id,
            agent,
            memory: &view.state.percepts[id],
            may_be_watching: view.state.percepts.may_be_watching(slot),
            sight: &archetype.sight,
            viewer,
        }
    }

    #[inline(always)]
    fn plan(&self, candidates: &[(u32, Kind)], job: &mut SenseJob) {
        let first = job.looks.glances.len();
        for &(slot, kind) in candidates {
            match kind {
                Kind::Agent => self.glance_at_agent(slot as usize, job),
                _ => self.glance_at_instance(slot, job),
            }
        }
        let glances = &mut job.looks.glances;
        // The spatial index visits in an order of its own, which must not show in the events.
        if glances.len() > first + 1 {
            glances[first..].sort_unstable_by_key(|(target, _)| *target);
        }
        // A look with nothing in it still matters to an agent who has something to lose sight of.
        if glances.len() > first || self.may_be_watching && self.memory.is_watching() {
            job.looks.lookers.push((self.id, glances.len() as u32));
        }
    }

    fn glance_at_agent(&self, slot: usize, job: &mut SenseJob) {
        let Self { view, id, agent, memory, .. } = *self;
        let agents = &view.state.agents;
        let target = &agents.summaries()[slot];
        let other = target.id(slot);
        let is_enemy = match target.wears_disguise {
            true => view.recognises_enemy(id, other),
            false => {
                view.content.factions.are_enemies(agent.faction, target.faction) || view.treats_as_enemy(id, other)
            }
        };
        // Someone who is down is looked at only until the agent has seen that, and forgotten him.
        let is_ignored = target.life == Life::KnockedOut
            && agents[id].ignores(view.content, &agents[other])
            && memory.enemies.get(other).is_none();
        if other != id && is_enemy && !is_ignored {
            let target =
                view.agent_target_with(other, &view.content.archetypes[target.archetype.index()], target.posture);
            if let Some(glance) =
                self.sight.glance(&self.viewer, &target, self.may_be_watching && memory.enemies.sees(other))
            {
                job.looks.glances.push((LookTarget::Agent(other), glance));
            }
        }
    }

    fn glance_at_instance(&self, slot: u32, job: &mut SenseJob) {
        let Self { view, id, agent, memory, .. } = *self;
        let Some(summary) = view.state.instances.summary_at(slot) else { return };
        let Some(instance) = view.state.instances.get(summary.handle) else { return };
        let is_in_sight = self.may_be_watching && memory.interests.sees(summary.handle);
        if let Some(glance) = self.sight.glance(&self.viewer, &view.instance_target(instance), is_in_sight)
            && view.can_perceive((id, agent), summary, Sense::Sight, &mut job.warnings)
        {
            job.looks.glances.push((LookTarget::Interest(instance.id, summary.handle), glance));
        }
    }
}
