//! Writes what each agent has seen and felt into its own memory.

use pique_core::AgentId;

use super::forgetting::forget;
use super::job::{SenseEvent, SenseJob};
use crate::api::Sense;
use crate::sim::query::ViewWithoutPercepts;
use crate::sim::state::{Agent, AgentMemory, Instance, LookTarget, Percepts, PerceptsChunk};

/// A look that the ray budget has delayed counts for no more than this many seconds of watching.
const LONGEST_LOOK: f64 = 0.5;

/// Updates the memories in parallel. A job writes only its own agents' memories, and its own events.
pub(crate) fn update_memories(view: ViewWithoutPercepts<'_>, percepts: &mut Percepts, jobs: &mut [SenseJob]) {
    view.setup.workers.each(jobs.iter_mut().zip(percepts.chunks_mut()), |(job, chunk)| update_job(view, chunk, job));
}

fn update_job(view: ViewWithoutPercepts<'_>, mut percepts: PerceptsChunk<'_>, job: &mut SenseJob) {
    let SenseJob { looks, felt, to_forget, events, .. } = job;
    for (id, is_full_check) in to_forget.drain(..) {
        forget(view, id, is_full_check, percepts.memory_mut(id), events);
    }
    for (id, handle, sense) in felt.drain(..) {
        let Some(instance) = view.instances.live(handle) else { continue };
        let interests = &mut percepts.memory_mut(id).interests;
        let has_moved = interests.get(handle).map(|contact| contact.position) != Some(instance.position.into());
        let is_first = interests.learn(handle, instance.position, instance.position, view.tick);
        if is_first || has_moved || raises_alert(view, instance) {
            events.push(SenseEvent::Sensed { agent: id, instance: handle, sense, is_first });
        }
    }
    // Rays that the game never answered count as blocked.
    let mut lights = looks.ray_results.iter().copied().chain(std::iter::repeat(None));
    for (id, glances) in looks.by_looker() {
        let rates = glances.iter().map(|(target, glance)| (*target, glance.rate(lights.by_ref()), glance.position()));
        match view.agents.awake(id) {
            Some(agent) => resolve_look(view, id, agent, rates, percepts.memory_mut(id), events),
            None => rates.for_each(drop),
        }
    }
    looks.clear();
}

/// Sensing an instance again is an event only if it has moved or raises the alert. So an agent who stands and stares
/// costs the ordered phases nothing.
fn raises_alert(view: ViewWithoutPercepts<'_>, instance: &Instance) -> bool {
    instance.played_definition(view.content).alert.is_some()
}

/// `rates` gives each target of the look, the awareness of it that is gained in a second, and its position.
fn resolve_look(
    view: ViewWithoutPercepts<'_>,
    id: AgentId,
    agent: &Agent,
    rates: impl Iterator<Item = (LookTarget, f32, [f32; 3])>,
    memory: &mut AgentMemory,
    events: &mut Vec<SenseEvent>,
) {
    let (now, rate) = (view.tick, view.setup.rate);
    let mut enemies_changed = memory.enemies.contacts().iter().any(|enemy| enemy.awareness > 0.0);
    // Idle looks are skipped, so `looked_at` may be stale. It is trusted only while the agent is watching an enemy.
    let may_be_late = enemies_changed && view.setup.settings.ray_budget.is_some();
    let waited = if may_be_late { rate.seconds(now - memory.looked_at).min(LONGEST_LOOK) } else { 0.0 };
    let seconds = waited.max(rate.seconds(view.setup.look_period_at(agent.detail))) as f32;
    memory.looked_at = now;

    for (target, gain, position) in rates.filter(|&(_, gain, _)| gain > 0.0) {
        match target {
            LookTarget::Enemy(enemy) if view.agents.get(enemy).is_some_and(|it| agent.ignores(view.content, it)) => {
                enemies_changed = true;
                if memory.enemies.sees(enemy) {
                    events.push(SenseEvent::LostEnemy(id, enemy, position));
                }
                memory.enemies.forget(|contact| contact.subject == enemy);
            }
            LookTarget::Enemy(enemy) if view.agents.exists(enemy) => {
                enemies_changed = true;
                if memory.enemies.glimpse(enemy, gain * seconds, position, now) {
                    events.push(SenseEvent::SawEnemy(id, enemy));
                }
            }
            LookTarget::Enemy(_) => {}
            LookTarget::Interest(_, handle) => {
                let Some(instance) = view.instances.live(handle) else { continue };
                let before = memory.interests.get(handle).filter(|it| it.noticed).map(|it| it.position);
                let is_noticed = memory.interests.glimpse(handle, gain * seconds, position, now) || before.is_some();
                if is_noticed && (before != Some(position) || raises_alert(view, instance)) {
                    let is_first = before.is_none();
                    events.push(SenseEvent::Sensed { agent: id, instance: handle, sense: Sense::Sight, is_first });
                }
            }
        }
    }
    let drain = agent.archetype(view.content).sight.drain() * seconds;
    memory.enemies.end_look(drain, |enemy| events.push(SenseEvent::LostEnemy(id, enemy.subject, enemy.position)));
    memory.interests.end_look(drain, |_| {});
    memory.may_be_watching = memory.is_watching();
    if enemies_changed {
        events.push(SenseEvent::EnemiesChanged(id));
    }
}
