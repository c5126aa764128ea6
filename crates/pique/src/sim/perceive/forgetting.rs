//! Decides what an agent forgets.
//!
//! Reading a whole memory is slow, so what has merely faded or been removed waits for a full check, about once a
//! second.

use pique_core::AgentId;
use pique_perception::Contact;

use super::job::SenseEvent;
use crate::sim::query::{SimView, ViewWithoutPercepts};
use crate::sim::state::{Agent, AgentMemory, InstanceHandle, Layer};

/// The most instances that an agent remembers, beyond those that it still senses.
const MEMORY_CAPACITY: usize = 256;

pub(super) fn has_something_to_forget(view: SimView<'_>, id: AgentId, agent: &Agent, is_full_check: bool) -> bool {
    let memory = &view.state.percepts[id];
    let (enemies, interests) = (memory.enemies.contacts(), memory.interests.contacts());
    let may_stop_touching = agent.is_player || view.state.spatial.has_touchable_instances();
    let view = view.without_percepts();
    (is_full_check || memory.may_be_watching) && enemies.iter().any(|it| forgets_enemy(view, agent, it, is_full_check))
        || (is_full_check || may_stop_touching)
            && interests.iter().any(|it| forgets_interest(view, id, it, is_full_check))
        || is_full_check && interests.len() > MEMORY_CAPACITY
}

pub(super) fn forget(
    view: ViewWithoutPercepts<'_>,
    id: AgentId,
    is_full_check: bool,
    memory: &mut AgentMemory,
    events: &mut Vec<SenseEvent>,
) {
    let Some(agent) = view.agents.get(id) else { return };
    let excess = if is_full_check { over_capacity(view, agent, memory.interests.contacts()) } else { Vec::new() };
    memory.interests.forget(|contact| {
        let is_forgotten =
            forgets_interest(view, id, contact, is_full_check) || excess.binary_search(&contact.subject).is_ok();
        if is_forgotten && view.instances.live(contact.subject).is_some() {
            events.push(SenseEvent::Forgot(id, contact.subject));
        }
        is_forgotten
    });
    memory.enemies.forget(|enemy| {
        let is_forgotten = forgets_enemy(view, agent, enemy, is_full_check);
        if is_forgotten {
            if enemy.in_sight {
                events.push(SenseEvent::LostEnemy(id, enemy.subject, enemy.position));
            }
            events.push(SenseEvent::EnemiesChanged(id));
        }
        is_forgotten
    });
}

fn has_faded<K>(view: ViewWithoutPercepts<'_>, agent: &Agent, contact: &Contact<K>) -> bool {
    // Something that the agent senses at every look must not fade between two of them.
    let span = view.setup.rate.ticks(agent.archetype(view.content).memory).max(view.setup.look_period_at(agent.detail));
    !contact.in_sight && contact.sensed_at.saturating_add(span) < view.tick
}

fn forgets_enemy(view: ViewWithoutPercepts<'_>, agent: &Agent, enemy: &Contact<AgentId>, is_full_check: bool) -> bool {
    // An enemy who despawned out of sight is remembered like any other, since the agent cannot know that he has gone.
    is_full_check && has_faded(view, agent, enemy) || (enemy.in_sight && !view.agents.exists(enemy.subject))
}

fn forgets_interest(
    view: ViewWithoutPercepts<'_>,
    id: AgentId,
    contact: &Contact<InstanceHandle>,
    is_full_check: bool,
) -> bool {
    let Some((agent, instance)) = view.agents.awake(id).zip(view.instances.get(contact.subject)) else {
        return is_full_check;
    };
    let has_stopped_touching = !instance.is_removed
        && instance.needs_touch(view.content, agent)
        && instance.touched_from(view.content, view.last_step(id)).is_none();
    // An instance that the agent left unfinished is remembered until it has been offered again.
    let awaits_retry = || {
        instance.back_offs.get(&id).is_some_and(|back_off| {
            let offered_by = back_off.until.max(agent.freed_at).saturating_add(view.setup.look_period_at(agent.detail));
            agent.priority_to_beat(Layer::Body, view.tick).is_some() || offered_by >= view.tick
        })
    };
    let is_stale = || instance.is_removed || has_faded(view, agent, contact) && !awaits_retry();
    (has_stopped_touching || is_full_check && is_stale()) && !agent.takes_part_in(instance)
}

/// The instances that do not fit in a memory, sorted by handle. Of those that the agent no longer senses, the ones with
/// the lowest priority go first, and then the ones that it sensed longest ago.
fn over_capacity(
    view: ViewWithoutPercepts<'_>,
    agent: &Agent,
    contacts: &[Contact<InstanceHandle>],
) -> Vec<InstanceHandle> {
    if contacts.len() <= MEMORY_CAPACITY || !agent.is_awake() {
        return Vec::new();
    }
    let period = view.setup.look_period_at(agent.detail);
    let past = contacts.iter().filter(|contact| contact.sensed_at.saturating_add(period) < view.tick);
    let ranked = past.filter_map(|contact| {
        let instance = view.instances.live(contact.subject).filter(|instance| !agent.takes_part_in(instance))?;
        Some((instance.effective_priority(view.content), contact.sensed_at, instance.id, contact.subject))
    });
    let mut ranked: Vec<_> = ranked.collect();
    ranked.sort_unstable();
    ranked.truncate(ranked.len().saturating_sub(MEMORY_CAPACITY));
    let mut excess: Vec<_> = ranked.into_iter().map(|(.., handle)| handle).collect();
    excess.sort_unstable();
    excess
}
