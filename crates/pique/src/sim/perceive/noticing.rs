//! What follows, in order, when an agent notices something: events, alert, barks, and a chance to claim a role.

use glam::Vec3;
use pique_core::AgentId;
use pique_voice::rules::Trigger;

use super::detail::update_detail;
use super::job::{SenseEvent, SenseJob};
use crate::api::{EventKind, Sense};
use crate::pack::Channels;
use crate::sim::ordered::{MAX_PREFETCHED, Sim};
use crate::sim::state::{Context, Credit, InstanceHandle, LookTarget, State};
use crate::sim::{actions, claim, dialogue};

/// Acts on what the parallel steps of Sense have found, in job order.
pub(crate) fn apply_sense_events(sim: &mut Sim<'_>, jobs: &mut [SenseJob]) {
    for index in 0..jobs.len() {
        for event in jobs.get(index + 1).map_or(&[][..], |next| &next.events).iter().take(MAX_PREFETCHED) {
            prefetch_for(sim.state, event);
        }
        let job = &mut jobs[index];
        sim.out.warnings.append(&mut job.warnings);
        for event in job.events.drain(..) {
            apply(sim, event);
        }
    }
}

fn prefetch_for(state: &State, event: &SenseEvent) {
    match *event {
        SenseEvent::Sensed { agent, instance, .. } => {
            state.agents.prefetch_for_event(agent.index());
            state.percepts[agent].prefetch();
            state.instances.prefetch(instance.slot);
        }
        SenseEvent::Forgot(_, instance) => state.instances.prefetch(instance.slot),
        SenseEvent::SawEnemy(id, enemy) | SenseEvent::LostEnemy(id, enemy, _) => {
            state.agents.prefetch_for_event(id.index());
            state.agents.prefetch_for_event(enemy.index());
        }
        _ => {}
    }
}

fn apply(sim: &mut Sim<'_>, event: SenseEvent) {
    match event {
        SenseEvent::Sensed { agent, instance, sense, is_first } => on_sensed(sim, agent, instance, sense, is_first),
        SenseEvent::Forgot(id, instance) => sim.state.instances.remove_knower(instance, id),
        SenseEvent::SawEnemy(id, enemy) => {
            sim.emit(Some(id), None, EventKind::Saw { target: sim.view().agent_ref(enemy) });
            queue_remark(sim, id, enemy, Trigger::Saw);
        }
        SenseEvent::LostEnemy(id, enemy, at) => {
            sim.emit(Some(id), None, EventKind::Lost { target: Some(sim.view().agent_ref(enemy)), at });
            queue_remark(sim, id, enemy, Trigger::Lost);
        }
        SenseEvent::Touched(instance) => sim.state.claim_queue.add_instance(instance),
        SenseEvent::DetailChanged(id) => update_detail(sim, id),
        SenseEvent::Ineligible(id) => sim.state.claim_queue.queue_eligibility_check(id),
    }
}

fn queue_remark(sim: &mut Sim<'_>, id: AgentId, enemy: AgentId, trigger: Trigger<'_>) {
    if !sim.state.agents[id].archetype(sim.content).situations.is_empty() {
        dialogue::queue_situation(sim, id, trigger, Context { target: Some(enemy), ..sim.view().agent_context(id) });
    }
}

/// Tells an agent of an instance by sound or by word. The news seems to come from `apparent`.
pub(super) fn inform(
    sim: &mut Sim<'_>,
    id: AgentId,
    handle: InstanceHandle,
    sense: Sense,
    position: Vec3,
    apparent: Vec3,
) {
    let is_first =
        sim.state.percepts.memory_mut(id).interests.learn(handle, position, apparent, sim.state.tick).is_none();
    // Each sound is a perception of its own, even from an instance that the agent knows.
    on_sensed(sim, id, handle, sense, is_first || sense == Sense::Sound);
}

/// Makes an instance known to an agent without its senses, if it is one that the agent would take notice of.
pub(crate) fn notify_of(sim: &mut Sim<'_>, id: AgentId, handle: InstanceHandle) {
    let (view, warnings) = sim.view_and_warnings();
    if let Some(position) = view.state.instances.live(handle).map(|instance| instance.position)
        && view.candidate(id, handle).is_some_and(|candidate| candidate.can_perceive(Sense::Notified, warnings))
    {
        inform(sim, id, handle, Sense::Notified, position, position);
    }
}

/// Makes sure that a participant knows where its instance is. It causes no event.
pub(crate) fn ensure_known(sim: &mut Sim<'_>, id: AgentId, handle: InstanceHandle) {
    if let Some(position) = sim.state.instances.get(handle).map(|instance| instance.position)
        && !sim.state.percepts[id].interests.has_noticed(handle)
    {
        sim.state.percepts.memory_mut(id).interests.learn(handle, position, position, sim.state.tick);
        sim.state.instances.add_knower(handle, id);
        sim.state.claim_queue.poll_from(id.slot(), 0);
    }
}

fn on_sensed(sim: &mut Sim<'_>, id: AgentId, handle: InstanceHandle, sense: Sense, is_first: bool) {
    if is_first {
        sim.state.percepts.require_full_check(id);
        sim.state.claim_queue.poll_from(id.slot(), 0);
    }
    let Some(instance) = sim.state.instances.live(handle) else { return };
    let (definition, activation, position) =
        (instance.played_definition(sim.content), instance.activation, instance.position);
    sim.state.instances.add_knower(handle, id);
    let Some(candidate) = sim.view().candidate(id, handle) else { return };
    let (is_news, takes_part) = (is_first && candidate.is_news(), candidate.takes_part());
    if takes_part {
        sim.minds.notify(id, Channels::SOURCE);
    }
    if is_news {
        // What is felt is always where it seems to be, which spares a read of the memory.
        let sensed = (sense != Sense::Nearby).then(|| sim.state.percepts[id].interests.get(handle)).flatten();
        let apparent = sensed.map_or(position, |sensed| sensed.apparent).into();
        sim.emit(Some(id), Some(handle), EventKind::Perceived { sense, apparent });
        sim.state.claim_queue.add_agent(id);
        if activation.is_none() {
            claim::wait_to_gather(sim, handle);
            if definition.retargets_to_newer() {
                offer_as_retarget(sim, id, handle);
            }
        }
    }
    if let Some(level) = definition.alert {
        sim.with_credit(Credit::to(activation), |sim| actions::raise_alert(sim, id, level));
    }
}

/// If the agent is busy with another instance of the same interest, offers that activation this newer one.
fn offer_as_retarget(sim: &mut Sim<'_>, id: AgentId, handle: InstanceHandle) {
    let state = &*sim.state;
    let kind = state.instances.get(handle).map(|instance| instance.definition);
    let is_same_kind =
        |&activation: &_| state.instance_of(activation).is_some_and(|(_, it)| Some(it.definition) == kind);
    let same_kind = state.agents[id].played_roles().map(|(_, assignment)| assignment.activation).find(is_same_kind);
    if let Some(activation) = same_kind {
        sim.state.claim_queue.offer_retarget(activation, handle);
    }
}

/// Makes an agent lose sight of everything, as when it is knocked out or despawns.
pub(crate) fn close_eyes(sim: &mut Sim<'_>, id: AgentId) {
    let (memory, mut lost) = (sim.state.percepts.memory_mut(id), Vec::new());
    memory
        .enemies
        .change(|enemies| enemies.end_look(1.0, |it| lost.push(SenseEvent::LostEnemy(id, it.subject, it.position))));
    memory.interests.end_look(1.0);
    for event in lost {
        apply(sim, event);
    }
}

/// Has an agent see a new enemy at once, if he is in its view. It may well have turned away by its next look.
pub(crate) fn recognise_if_in_view(sim: &mut Sim<'_>, id: AgentId, other: AgentId) {
    let view = sim.view();
    let is_in_view = view.state.agents.awake(other).is_some()
        && view.treats_as_enemy(id, other)
        && (view.can_cast_rays() || view.setup.batches_in_view())
        && view.has_in_view(id, LookTarget::Agent(other));
    if is_in_view {
        let (position, now) = (view.position(other), view.state.tick);
        if sim.state.percepts.memory_mut(id).enemies.change(|enemies| enemies.glimpse(other, 1.0, position, now)) {
            sim.minds.notify(id, Channels::ENEMIES);
            apply(sim, SenseEvent::SawEnemy(id, other));
        }
    }
}

/// Has an agent forget someone who is no longer its enemy. If he was in sight, he is lost from it.
pub(crate) fn forget_enemy(sim: &mut Sim<'_>, id: AgentId, other: AgentId) {
    let enemies = &mut sim.state.percepts.memory_mut(id).enemies;
    let last_seen = enemies.get(other).filter(|enemy| enemy.in_sight).map(|enemy| enemy.position);
    enemies.change(|enemies| enemies.forget(|enemy| enemy.subject == other));
    // No situation is raised, since the agent has not lost track of him.
    if let Some(at) = last_seen {
        sim.emit(Some(id), None, EventKind::Lost { target: Some(sim.view().agent_ref(other)), at });
    }
}

/// Corrects where an agent believes an instance to be, if it knows of it. That causes no event.
pub(crate) fn update_known_position(sim: &mut Sim<'_>, id: AgentId, handle: InstanceHandle, position: Vec3) {
    if sim.state.percepts[id].interests.has_noticed(handle) {
        sim.state.percepts.memory_mut(id).interests.learn(handle, position, position, sim.state.tick);
    }
}

/// Has an agent forget an instance, which it has found to be no longer where it was.
pub(crate) fn forget_instance(sim: &mut Sim<'_>, id: AgentId, handle: InstanceHandle) {
    sim.state.percepts.memory_mut(id).interests.forget(|known, _, _| known == handle);
    sim.state.instances.remove_knower(handle, id);
}

/// Empties the memory of an agent that is despawning.
pub(crate) fn forget_everything(sim: &mut Sim<'_>, id: AgentId) {
    for &handle in std::mem::take(sim.state.percepts.memory_mut(id)).interests.noticed() {
        sim.state.instances.remove_knower(handle, id);
    }
    sim.state.sense_queue.drop_overdue_look(id);
    sim.state.sense_queue.forget_view(id);
}
