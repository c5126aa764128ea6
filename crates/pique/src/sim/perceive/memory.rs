//! Writes what each agent has seen and felt into its own memory.

use glam::Vec3;
use pique_core::{AgentId, prefetch_list};
use smallvec::SmallVec;

use super::forgetting::{forget, may_forget};
use super::job::{SenseEvent, SenseJob};
use super::news::News;
use crate::api::Sense;
use crate::pack::Channels;
use crate::sim::query::ViewWithoutPercepts;
use crate::sim::query::schedule::{due_blocks, slots_of_job};
use crate::sim::state::{
    AgentMemory, AgentSummary, InstanceSummary, LARGE_CROWD, LookTarget, Minds, Percepts, PerceptsChunk, Sleepers,
};

/// A look that the ray budget has delayed counts for no more than this many seconds of watching.
const LONGEST_LOOK: f64 = 0.5;

/// Updates the memories in parallel. A job writes only its own agents' memories, wakes only them, and lists its events.
pub(crate) fn update_memories(
    view: ViewWithoutPercepts<'_>,
    percepts: &mut Percepts,
    minds: &mut Minds,
    jobs: &mut [SenseJob],
) {
    let jobs = jobs.iter_mut().zip(percepts.chunks_mut().zip(minds.sleepers_mut())).enumerate();
    view.setup.workers.each(jobs, |(index, (job, (mut percepts, mut sleepers)))| {
        if view.agents.slot_count() > LARGE_CROWD {
            prefetch_memories(view, &mut percepts, &sleepers, job);
        }
        forget_when_due(view, index, &mut percepts, &mut sleepers, &mut job.events);
        learn_news(view, &mut percepts, &mut sleepers, job);
        learn_felt(view, &mut percepts, job);
        resolve_looks(view, &mut percepts, &mut sleepers, job);
    });
}

fn prefetch_memories(
    view: ViewWithoutPercepts<'_>,
    percepts: &mut PerceptsChunk<'_>,
    sleepers: &Sleepers<'_>,
    job: &SenseJob,
) {
    let agents = || {
        let told = job.news.chunk_by(|first, second| first.0 == second.0).map(|news| news[0].0);
        job.felt.iter().map(|felt| felt.0).chain(job.looks.lookers.iter().map(|looker| looker.0)).chain(told)
    };
    job.felt.iter().for_each(|&(_, handle, _)| view.instances.prefetch_summary(handle.slot));
    agents().for_each(|id| {
        percepts.memory_mut(id).prefetch();
        sleepers.prefetch(id);
    });
    agents().for_each(|id| {
        let memory = percepts.memory_mut(id);
        memory.interests.prefetch_lists();
        prefetch_list(memory.enemies.contacts());
    });
}

fn forget_when_due(
    view: ViewWithoutPercepts<'_>,
    job: usize,
    percepts: &mut PerceptsChunk<'_>,
    sleepers: &mut Sleepers<'_>,
    events: &mut Vec<SenseEvent>,
) {
    let summaries = view.agents.summaries();
    let mut due = SmallVec::<[(AgentId, bool); 128]>::new();
    for block in due_blocks(slots_of_job(job, summaries.len()), view.tick, view.setup.look_period()) {
        let is_full_check = block.is_full_check();
        for (slot, agent) in block.slots.clone().zip(&summaries[block.slots.clone()]) {
            let id = agent.id(slot);
            if may_forget(view, (id, agent), is_full_check, percepts)
                && agent.is_awake()
                && block.looks_at(agent.detail)
            {
                percepts.memory_mut(id).prefetch();
                due.push((id, is_full_check));
            }
        }
    }
    if summaries.len() > LARGE_CROWD {
        for &(id, _) in due.iter().filter(|&&(_, is_full_check)| is_full_check) {
            let memory = percepts.memory_mut(id);
            memory.interests.prefetch_lists();
            memory.interests.noticed().iter().take(4).for_each(|handle| view.instances.prefetch_summary(handle.slot));
            prefetch_list(memory.enemies.contacts());
        }
    }
    for (id, is_full_check) in due {
        if forget(view, (id, &summaries[id.index()]), is_full_check, percepts, events) {
            sleepers.notify(id, Channels::ENEMIES);
        }
    }
}

fn learn_news(
    view: ViewWithoutPercepts<'_>,
    percepts: &mut PerceptsChunk<'_>,
    sleepers: &mut Sleepers<'_>,
    job: &mut SenseJob,
) {
    for news in job.news.chunk_by(|first, second| first.0 == second.0) {
        let (id, mut enemies) = (news[0].0, news.iter().filter_map(|(_, news)| news.of_enemy()).peekable());
        percepts.set_oldest_sensing(id, 0);
        let memory = percepts.memory_mut(id);
        if enemies.peek().is_some() {
            memory.enemies.change(|known| enemies.for_each(|(enemy, at, tick)| _ = known.learn(enemy, at, at, tick)));
            sleepers.notify(id, Channels::ENEMIES);
        }
        for &(_, news) in news {
            // Someone else may have said the same in this tick.
            if let News::Instance(instance, position) = news
                && !memory.interests.has_noticed(instance)
            {
                memory.interests.learn(instance, position, position, view.tick);
                job.events.push(SenseEvent::Sensed { agent: id, instance, sense: Sense::Notified, is_first: true });
            }
        }
    }
    job.news.clear();
}

fn learn_felt(view: ViewWithoutPercepts<'_>, percepts: &mut PerceptsChunk<'_>, job: &mut SenseJob) {
    let SenseJob { felt, events, .. } = job;
    let first_felt = events.len();
    for (id, handle, sense) in felt.drain(..) {
        let Some(instance) = view.instances.summary(handle) else { continue };
        let before = percepts.memory_mut(id).interests.learn(handle, instance.position, instance.position, view.tick);
        report_sensing(id, instance, instance.position, before, sense, events);
    }
    // The spatial index finds instances in an order of its own, which must not show in the events.
    if events.len() > first_felt + 1 {
        events[first_felt..].sort_unstable_by_key(|event| match *event {
            SenseEvent::Sensed { agent, instance, sense, .. } => {
                Some((agent, sense != Sense::Touch, view.instances.get(instance).map(|it| it.id)))
            }
            _ => None,
        });
    }
}

fn resolve_looks(
    view: ViewWithoutPercepts<'_>,
    percepts: &mut PerceptsChunk<'_>,
    sleepers: &mut Sleepers<'_>,
    job: &mut SenseJob,
) {
    let (SenseJob { looks, events, .. }, mut first_ray) = (job, 0);
    for (id, glances) in looks.by_looker() {
        // Rays that the game never answered count as blocked.
        let mut rates = glances.iter().map(|(target, glance)| {
            let lights = looks.ray_results.get(first_ray..).unwrap_or_default();
            first_ray += glance.rays().len();
            (*target, glance.rate(lights.iter().copied()), glance.position())
        });
        if let Some(agent) = view.agents.summary(id).filter(|agent| agent.is_awake()) {
            if resolve_look(view, id, agent, &mut rates, percepts.memory_mut(id), events) {
                sleepers.notify(id, Channels::ENEMIES);
            }
            percepts.note_whether_watching(id);
        }
        rates.for_each(drop);
    }
    looks.clear();
}

/// Sensing an instance again is an event only if it has moved or raises the alert. So an agent who stands and stares
/// costs the ordered phases nothing. `before` is where the agent thought it to be.
#[inline]
fn report_sensing(
    id: AgentId,
    instance: &InstanceSummary,
    position: Vec3,
    before: Option<Vec3>,
    sense: Sense,
    events: &mut Vec<SenseEvent>,
) {
    if before != Some(position) || instance.raises_alert {
        events.push(SenseEvent::Sensed { agent: id, instance: instance.handle, sense, is_first: before.is_none() });
    }
}

/// `rates` gives each target of the look, the awareness of it that is gained in a second, and its position. This says
/// whether what the agent knows of its enemies has changed.
fn resolve_look(
    view: ViewWithoutPercepts<'_>,
    id: AgentId,
    agent: &AgentSummary,
    rates: impl Iterator<Item = (LookTarget, f32, [f32; 3])>,
    AgentMemory { interests, enemies, looked_at }: &mut AgentMemory,
    events: &mut Vec<SenseEvent>,
) -> bool {
    let (now, rate, was_aware) = (view.tick, view.setup.rate, enemies.is_watching());
    // Idle looks are skipped, so `looked_at` may be stale. It is trusted only while the agent is watching an enemy.
    let may_be_late = was_aware && view.setup.settings.ray_budget.is_some();
    let waited = if may_be_late { rate.seconds(now - *looked_at).min(LONGEST_LOOK) } else { 0.0 };
    let seconds = waited.max(rate.seconds(view.setup.look_period_at(agent.detail))) as f32;
    let drain = view.content.archetypes[agent.archetype.index()].sight.drain() * seconds;
    *looked_at = now;

    // The enemies come first among the targets.
    let mut seen = rates.filter(|&(_, gain, _)| gain > 0.0).peekable();
    let is_enemy = |seen: &(LookTarget, f32, [f32; 3])| matches!(seen.0, LookTarget::Agent(_));
    let enemies_changed = was_aware || seen.peek().is_some_and(is_enemy);
    if enemies_changed {
        enemies.change(|enemies| {
            while let Some((LookTarget::Agent(enemy), gain, position)) = seen.next_if(is_enemy) {
                let Some(target) = view.agents.summary(enemy) else { continue };
                if !target.is_awake() && view.agents[id].ignores(view.content, &view.agents[enemy]) {
                    if enemies.sees(enemy) {
                        events.push(SenseEvent::LostEnemy(id, enemy, position));
                    }
                    enemies.forget(|contact| contact.subject == enemy);
                } else if enemies.glimpse(enemy, gain * seconds, position, now) {
                    events.push(SenseEvent::SawEnemy(id, enemy));
                }
            }
            enemies.end_look(drain, |enemy| events.push(SenseEvent::LostEnemy(id, enemy.subject, enemy.position)));
        });
    }
    for (target, gain, position) in seen {
        if let LookTarget::Interest(_, handle) = target
            && let Some(instance) = view.instances.summary(handle)
            && let Some(before) = interests.glimpse(handle, gain * seconds, position.into(), now)
        {
            report_sensing(id, instance, position.into(), before, Sense::Sight, events);
        }
    }
    interests.end_look(drain);
    enemies_changed
}
