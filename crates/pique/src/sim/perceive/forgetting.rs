//! Decides what an agent forgets.
//!
//! Reading a whole memory is slow, so what has merely faded or been removed waits for a full check, about once a
//! second.

use pique_core::{AgentId, Tick};
use pique_perception::Contact;

use super::job::SenseEvent;
use crate::sim::query::ViewWithoutPercepts;
use crate::sim::state::{AgentMemory, AgentSummary, InstanceHandle, Layer, PerceptsChunk};

/// Whether an agent's look needs [`forget`].
#[inline(always)]
pub(super) fn may_forget(
    view: ViewWithoutPercepts<'_>,
    (id, agent): (AgentId, &AgentSummary),
    is_full_check: bool,
    percepts: &PerceptsChunk<'_>,
) -> bool {
    percepts.may_be_watching(id)
        | may_stop_touching(view, agent)
        | (is_full_check && percepts.needs_full_check(id, faded_before(view, agent, true)))
}

#[inline(always)]
fn may_stop_touching(view: ViewWithoutPercepts<'_>, agent: &AgentSummary) -> bool {
    agent.is_player || agent.may_fit & view.setup.groups.touchable != 0 && view.spatial.has_touchable_instances()
}

/// Runs in an agent's look, whatever the ray budget. It says whether the agent has forgotten an enemy.
#[inline]
pub(super) fn forget(
    view: ViewWithoutPercepts<'_>,
    (id, agent): (AgentId, &AgentSummary),
    is_full_check: bool,
    percepts: &mut PerceptsChunk<'_>,
    events: &mut Vec<SenseEvent>,
) -> bool {
    let (may_be_watching, memory, mut oldest) = (percepts.may_be_watching(id), percepts.memory_mut(id), view.tick);
    if (is_full_check || may_stop_touching(view, agent)) && !memory.interests.is_empty() {
        oldest = forget_instances(view, (id, agent), is_full_check, memory, events);
    }
    let has_forgotten = (is_full_check && !memory.enemies.contacts().is_empty()
        || may_be_watching && memory.enemies.sees_any())
        && forget_enemies(view, (id, agent), is_full_check, memory, events);
    if is_full_check {
        let oldest = memory.enemies.contacts().iter().fold(oldest, |oldest, enemy| oldest.min(enemy.sensed_at));
        percepts.set_oldest_sensing(id, oldest);
        percepts.note_whether_watching(id);
    }
    has_forgotten
}

/// Whatever was last sensed before this tick has faded. Nothing fades between two full checks.
fn faded_before(view: ViewWithoutPercepts<'_>, agent: &AgentSummary, is_full_check: bool) -> Tick {
    // Something that the agent senses at every look must not fade between two of them.
    let span = view.setup.memory_ticks[agent.archetype.index()].max(view.setup.look_period_at(agent.detail));
    if is_full_check { view.tick.saturating_sub(span) } else { 0 }
}

fn forget_enemies(
    view: ViewWithoutPercepts<'_>,
    (id, agent): (AgentId, &AgentSummary),
    is_full_check: bool,
    memory: &mut AgentMemory,
    events: &mut Vec<SenseEvent>,
) -> bool {
    let faded_before = faded_before(view, agent, is_full_check);
    // An enemy who despawned out of sight is remembered like any other, since the agent cannot know that he has gone.
    let is_forgotten = |enemy: &Contact<AgentId>| {
        if enemy.in_sight { view.agents.summary(enemy.subject).is_none() } else { enemy.sensed_at < faded_before }
    };
    if !memory.enemies.contacts().iter().any(is_forgotten) {
        return false;
    }
    let lost = memory.enemies.contacts().iter().filter(|enemy| enemy.in_sight && is_forgotten(enemy));
    events.extend(lost.map(|enemy| SenseEvent::LostEnemy(id, enemy.subject, enemy.position)));
    memory.enemies.change(|enemies| enemies.forget(is_forgotten));
    true
}

/// Gives the earliest tick at which anything that is left was last sensed, or 0 if something may go for another reason.
fn forget_instances(
    view: ViewWithoutPercepts<'_>,
    (id, agent): (AgentId, &AgentSummary),
    is_full_check: bool,
    memory: &mut AgentMemory,
    events: &mut Vec<SenseEvent>,
) -> Tick {
    let (faded_before, mut oldest) = (faded_before(view, agent, is_full_check), view.tick);
    memory.interests.forget(|handle, sensed_at, is_in_sight| {
        let takes_part = || view.instances.get(handle).is_some_and(|instance| view.agents[id].takes_part_in(instance));
        let Some(instance) = view.instances.summary(handle) else {
            let is_forgotten = is_full_check && !takes_part();
            if !is_forgotten {
                oldest = 0;
            }
            return is_forgotten;
        };
        let is_forgotten = ((instance.needs_touch || agent.is_player) && !is_in_touch_range(view, id, handle)
            || sensed_at < faded_before && !is_in_sight() && !awaits_retry(view, id, handle))
            && !takes_part();
        if is_forgotten {
            events.push(SenseEvent::Forgot(id, handle));
        } else {
            oldest = oldest.min(if instance.needs_touch { 0 } else { sensed_at });
        }
        is_forgotten
    });
    oldest
}

fn is_in_touch_range(view: ViewWithoutPercepts<'_>, id: AgentId, handle: InstanceHandle) -> bool {
    view.instances.get(handle).is_some_and(|instance| instance.touched_from(view.content, view.last_step(id)).is_some())
}

/// An instance that an agent left unfinished is remembered until it has been offered again.
fn awaits_retry(view: ViewWithoutPercepts<'_>, id: AgentId, handle: InstanceHandle) -> bool {
    view.instances.get(handle).and_then(|instance| instance.back_offs.get(&id)).is_some_and(|back_off| {
        let agent = &view.agents[id];
        let offered_by = back_off.until.max(agent.freed_at).saturating_add(view.setup.look_period_at(agent.detail));
        agent.priority_to_beat(Layer::Body, view.tick).is_some() || offered_by >= view.tick
    })
}
