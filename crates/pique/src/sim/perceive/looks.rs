//! Plans each agent's look: which enemies and instances are within its cones, and which it feels without a ray.

use pique_core::{AgentId, Tick};

use super::detail::wanted_detail;
use super::forgetting::has_something_to_forget;
use super::job::{SenseEvent, SenseJob};
use crate::api::{Detail, Sense};
use crate::sim::query::{ShortList, SimView};
use crate::sim::state::{AGENTS_PER_JOB, Agent, Instance, InstanceHandle, LookTarget, TOUCH_MARGIN};

/// This many neighbouring slots look in the same tick. Larger blocks would put all of a small crowd into one tick.
const LOOK_BLOCK: usize = 32;
/// An agent's distance from the players, and what has faded from its memory, are checked once in this many look
/// periods, which is about a second.
const PERIODS_BETWEEN_FULL_CHECKS: Tick = 5;

/// A step is tested for touch at no more than this many points, which cover 32 m.
const MOST_TOUCH_SAMPLES: u32 = 64;

/// The instances that may be in range of an agent.
type Around<'a> = [(InstanceHandle, &'a Instance)];

/// Plans the looks that are due in this tick, in parallel.
pub(crate) fn plan_looks(view: SimView<'_>, jobs: &mut Vec<SenseJob>) {
    jobs.resize_with(view.state.agents.slot_count().div_ceil(AGENTS_PER_JOB), SenseJob::default);
    view.setup.workers.each(jobs.iter_mut().enumerate(), |(index, job)| plan_job(view, index * AGENTS_PER_JOB, job));
}

fn plan_job(view: SimView<'_>, first_slot: usize, job: &mut SenseJob) {
    let (state, period) = (view.state, view.setup.look_period());
    let end = state.agents.slot_count().min(first_slot + AGENTS_PER_JOB);
    let (has_touchable, has_overdue) = (state.spatial.has_touchable_instances(), state.sense_queue.has_overdue_looks());
    let mut around = ShortList::new();
    for block in (first_slot..end).step_by(LOOK_BLOCK) {
        let is_block_due = (block / LOOK_BLOCK) as Tick % period == state.tick % period;
        // Adding the block's number spreads the rarer looks of a lower detail evenly over the ticks.
        let turn = state.tick / period + (block / LOOK_BLOCK) as Tick;
        let is_full_check = turn.is_multiple_of(PERIODS_BETWEEN_FULL_CHECKS);
        if !(is_block_due || has_touchable || has_overdue) {
            continue;
        }
        let agents = (block..end.min(block + LOOK_BLOCK)).filter_map(|slot| state.agents.at_slot(slot as u32));
        for (id, agent) in agents.filter(|(_, agent)| agent.is_awake()) {
            if has_touchable {
                instances_along_last_step(view, id, &mut around);
                feel(view, id, Sense::Touch, &around, job);
            }
            if is_block_due && is_full_check && wanted_detail(view, id, agent) != agent.detail {
                job.events.push(SenseEvent::DetailChanged(id));
            }
            let is_due =
                is_block_due && (agent.detail == Detail::Full || turn.is_multiple_of(agent.detail.factor().into()));
            if !(is_due || has_overdue && state.sense_queue.look_overdue_since(id).is_some()) {
                continue;
            }
            view.instances_reaching(view.position(id), Sense::Nearby, &mut around);
            if is_due {
                feel(view, id, Sense::Nearby, &around, job);
                check_memory_and_roles(view, id, agent, is_full_check, job);
            }
            plan_look(view, id, agent, &around, job);
        }
    }
}

/// Lists the instances that an agent may have touched in its last step, oldest first.
fn instances_along_last_step<'a>(
    view: SimView<'a>,
    id: AgentId,
    found: &mut ShortList<(InstanceHandle, &'a Instance)>,
) {
    let [from, to] = view.without_percepts().last_step(id);
    let samples = ((from.distance(to) / (2.0 * TOUCH_MARGIN)).ceil() as u32).clamp(1, MOST_TOUCH_SAMPLES);
    // The samples go backward, so that a step which is too long for them all is tested at its end.
    let sample = |index: u32| to.move_towards(from, ((2 * index + 1) as f32 * TOUCH_MARGIN).min(from.distance(to)));
    view.instances_reaching(sample(0), Sense::Touch, found);
    for index in 1..samples {
        let mut more = ShortList::new();
        view.instances_reaching(sample(index), Sense::Touch, &mut more);
        for entry in more {
            if let Err(place) = found.binary_search_by_key(&entry.1.id, |(_, instance)| instance.id) {
                found.insert(place, entry);
            }
        }
    }
}

/// Finds the instances that an agent touches, or has nearby.
fn feel(view: SimView<'_>, id: AgentId, sense: Sense, around: &Around<'_>, job: &mut SenseJob) {
    for &(handle, instance) in around {
        let is_felt = match sense {
            Sense::Touch => view.is_touching(id, instance),
            _ => instance.is_nearby(view.content, view.position(id)),
        };
        if is_felt
            && view.candidate(id, handle).is_some_and(|candidate| candidate.can_perceive(sense, &mut job.warnings))
        {
            job.felt.push((id, handle, sense));
            if sense == Sense::Touch {
                job.events.push(SenseEvent::Touched(handle));
            }
        }
    }
}

/// Runs once in each of an agent's look periods, whatever the ray budget.
fn check_memory_and_roles(view: SimView<'_>, id: AgentId, agent: &Agent, is_full_check: bool, job: &mut SenseJob) {
    if has_something_to_forget(view, id, agent, is_full_check) {
        job.to_forget.push((id, is_full_check));
    }
    if agent
        .held_roles()
        .any(|(_, held)| !view.still_fits(id, held, &mut job.warnings) || view.has_lost_touch(id, held))
    {
        job.events.push(SenseEvent::Ineligible(id));
    }
}

fn plan_look(view: SimView<'_>, id: AgentId, agent: &Agent, around: &Around<'_>, job: &mut SenseJob) {
    let (memory, here) = (&view.state.percepts[id], view.position(id));
    let (sight, viewer) = (&agent.archetype(view.content).sight, view.viewer(id, agent));
    let glances = &mut job.looks.glances;
    let first = glances.len();

    let enemy_layers = view.content.factions.enemy_layers(agent.faction);
    if enemy_layers != 0 {
        let glance_at = |other| {
            // Someone who is down is looked at only until the agent has seen that, and forgotten him.
            let is_ignored =
                || agent.ignores(view.content, &view.state.agents[other]) && memory.enemies.get(other).is_none();
            if other != id && view.recognises_enemy(agent, here, other) && !is_ignored() {
                let is_in_sight = memory.may_be_watching && memory.enemies.sees(other);
                if let Some(glance) = sight.glance(&viewer, &view.agent_target(other), is_in_sight) {
                    glances.push((LookTarget::Enemy(other), glance));
                }
            }
        };
        view.agents_where(here, sight.reach(), enemy_layers, |there| sight.may_see(&viewer, there), glance_at);
    }
    // The spatial index visits in an order of its own, which must not show in the events.
    if glances.len() > first + 1 {
        glances[first..].sort_unstable_by_key(|(target, _)| *target);
    }

    for &(handle, instance) in around {
        if !(view.definition(instance).senses.sight.is_some() & sight.may_see(&viewer, instance.position)) {
            continue;
        }
        let is_in_sight = memory.may_be_watching && memory.interests.sees(handle);
        if let Some(glance) = sight.glance(&viewer, &view.instance_target(instance), is_in_sight)
            && view.candidate(id, handle).is_some_and(|it| it.can_perceive(Sense::Sight, &mut job.warnings))
        {
            glances.push((LookTarget::Interest(instance.id, handle), glance));
        }
    }
    // A look with nothing in it still matters to an agent who has something to lose sight of.
    if glances.len() > first || memory.may_be_watching && memory.is_watching() {
        job.looks.lookers.push((id, glances.len() as u32));
    }
}
