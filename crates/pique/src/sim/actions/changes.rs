//! Changes to tags, facts, alert, stance, posts and cues. Each wakes the trees that wait for it, and is recorded for
//! the activation whose doing it is, which is the one that `Pending::credit` names.

use glam::Vec3;
use pique_core::action::Stance;
use pique_core::{AgentId, AlertId, FactId, NEVER, Name, TagId, Value};
use pique_interest::Role;
use pique_voice::rules::Trigger;
use smallvec::SmallVec;

use crate::api::EventKind;
use crate::pack::Channels;
use crate::sim::dialogue;
use crate::sim::ordered::Sim;
use crate::sim::state::{ActivationHandle, Changed, Credit, InstanceHandle, OwnChange, Post, Route, Timer};

/// Records a change to an agent in each role that it holds, and has its eligibility checked before the tick ends.
pub(crate) fn record_agent_change(sim: &mut Sim<'_>, id: AgentId, change: OwnChange) {
    let (state, credit) = (&mut *sim.state, sim.pending.credit());
    for held in state.agents.held_roles_mut(id) {
        held.own_changes.record(change, credit.includes(held.activation));
    }
    if state.agents[id].main_role().is_some() {
        state.claim_queue.queue_eligibility_check(id);
    }
    // The agent is also the `target` of every instance that is attached to it.
    for activation in state.instances.attached_to(id).filter_map(|handle| state.instances.get(handle)?.activation) {
        state.activations.record_change(activation, change, credit.includes(activation));
    }
}

/// Gives an agent a tag of its own, or takes it away.
pub(super) fn set_tag(sim: &mut Sim<'_>, id: AgentId, tag: TagId, present: bool) {
    sim.state.agents.set_own_tag(id, tag, present);
    refresh_tag(sim, id, tag);
}

/// Gives or takes the tags of a role that an agent has just joined or left. That counts as the activation's doing.
pub(crate) fn refresh_role_tags(sim: &mut Sim<'_>, id: AgentId, role: &Role, activation: ActivationHandle) {
    for tag in role.tags.iter() {
        sim.with_credit(Credit::to(Some(activation)), |sim| refresh_tag(sim, id, tag));
    }
}

/// Works out again whether an agent has a tag, of its own or through a role.
fn refresh_tag(sim: &mut Sim<'_>, id: AgentId, tag: TagId) {
    let (view, agent) = (sim.view(), &sim.state.agents[id]);
    let mut roles = agent.played_roles().filter_map(|(_, assignment)| view.role_view(assignment));
    let present = agent.own_tags.contains(tag) || roles.any(|held| held.role.tags.contains(tag));
    drop(roles);
    if present == agent.tags.contains(tag) {
        return;
    }
    sim.state.agents.set_combined_tag(id, tag, present);
    sim.minds.notify(id, Channels::TAGS);
    crate::sim::motion::update_keys(sim, id);
    record_agent_change(
        sim,
        id,
        OwnChange { what: Changed::Tag(tag), before: (!present).into(), after: present.into() },
    );
    let tag = sim.content.names.tags[tag.index()].clone();
    sim.emit(Some(id), None, if present { EventKind::TagAdded { tag } } else { EventKind::TagRemoved { tag } });
}

/// The code of a value that is about to be put in a fact. A text or a point is kept, so that it can be read back.
pub(crate) fn store_value(sim: &mut Sim<'_>, value: &Value) -> f64 {
    match value {
        Value::Text(text) => sim.state.facts.intern(text, sim.content),
        Value::Point(Some(point)) => sim.state.facts.intern_point((*point).into()),
        _ => {}
    }
    value.code()
}

pub(crate) fn set_agent_fact(sim: &mut Sim<'_>, id: AgentId, fact: FactId, after: f64) {
    let before = sim.state.agents.replace_fact(id, fact, after);
    if before != after {
        sim.minds.notify(id, Channels::own_fact(fact, &sim.content.names));
        record_agent_change(sim, id, OwnChange { what: Changed::AgentFact(fact), before, after });
    }
}

pub(crate) fn set_instance_fact(sim: &mut Sim<'_>, handle: InstanceHandle, fact: FactId, after: f64) {
    let Some(before) = sim.state.instances.replace_fact(handle, fact, after) else { return };
    let Some(activation) = sim.state.instances.get(handle).and_then(|instance| instance.activation) else { return };
    if before != after {
        let change = OwnChange { what: Changed::SourceFact(fact), before, after };
        sim.state.activations.record_change(activation, change, sim.pending.credit().includes(activation));
    }
    notify_members(sim, activation);
}

pub(crate) fn set_world_fact(sim: &mut Sim<'_>, fact: FactId, after: f64) {
    let before = sim.state.facts.replace(fact, after);
    if before == after {
        return;
    }
    sim.minds.notify_all(Channels::world_fact(fact, &sim.content.names));
    // Only the activations that write the fact now, and those that wrote it last, can hold a record of it.
    let (change, writer) = (OwnChange { what: Changed::WorldFact(fact), before, after }, sim.pending.credit());
    let earlier = sim.state.facts.replace_writer(fact, writer);
    let concerned = [writer.activation, writer.origin, earlier.activation, earlier.origin];
    for (index, &activation) in concerned.iter().enumerate() {
        if let Some(activation) = activation.filter(|_| !concerned[..index].contains(&activation)) {
            sim.state.activations.record_change(activation, change, writer.includes(activation));
        }
    }
}

/// Raises an agent's alert. Raising it to the level that it is at starts its decay afresh.
pub(crate) fn raise_alert(sim: &mut Sim<'_>, id: AgentId, level: AlertId) {
    if level >= sim.state.agents[id].alert {
        set_alert(sim, id, level);
    }
}

pub(super) fn set_alert(sim: &mut Sim<'_>, id: AgentId, level: AlertId) {
    let before = replace_alert(sim, id, level);
    if before != level {
        record_agent_change(
            sim,
            id,
            OwnChange { what: Changed::Alert, before: before.0.into(), after: level.0.into() },
        );
        announce_alert(sim, id, level);
    }
}

/// Lets an agent's alert fall by one level. A decay is nobody's doing, so it leaves the records of own changes alone.
pub(super) fn decay_alert(sim: &mut Sim<'_>, id: AgentId) {
    let level = AlertId(sim.state.agents[id].alert.0.saturating_sub(1));
    if replace_alert(sim, id, level) != level {
        sim.state.claim_queue.queue_eligibility_check(id);
        announce_alert(sim, id, level);
    }
}

/// Sets an agent's alert and the timer of its decay, and gives the old level.
fn replace_alert(sim: &mut Sim<'_>, id: AgentId, level: AlertId) -> AlertId {
    let decay = sim.content.alerts[level.index()].decay.filter(|_| level.0 > 0);
    let decays_at = decay.map_or(NEVER, |seconds| sim.after(seconds).max(sim.state.tick + 1));
    let (before, old_timer) = (sim.state.agents[id].alert, sim.state.agents[id].alert_decays_at);
    sim.state.timers.cancel(old_timer, Timer::AlertDecay(id));
    if decays_at != NEVER {
        sim.state.timers.set(decays_at, Timer::AlertDecay(id));
    }
    sim.state.agents.set_alert(id, level, decays_at);
    before
}

fn announce_alert(sim: &mut Sim<'_>, id: AgentId, level: AlertId) {
    sim.minds.notify(id, Channels::ALERT);
    sim.emit(Some(id), None, EventKind::Alert { level: sim.content.names.alerts[level.index()].clone() });
    dialogue::queue_situation(sim, id, Trigger::AlertChanged, sim.view().agent_context(id));
}

pub(super) fn set_stance(sim: &mut Sim<'_>, id: AgentId, stance: Stance) {
    sim.state.agents.set_stance(id, stance);
    sim.minds.notify(id, Channels::STANCE);
}

/// An activation that sends one of its members away, or the agent who carries its instance, goes on all the same.
fn allow_parting(sim: &mut Sim<'_>, moved: AgentId) {
    for activation in sim.pending.credit().iter() {
        let carries_it =
            sim.state.instance_of(activation).is_some_and(|(_, instance)| instance.carrier() == Some(moved));
        let members =
            sim.state.activations.get(activation).filter(|_| carries_it).into_iter().flat_map(|it| it.everyone());
        for id in members.chain([moved]).collect::<SmallVec<[AgentId; 8]>>() {
            if let Some(held) = sim.state.agents.role_in_mut(id, activation) {
                held.touches_from = None;
            }
        }
    }
}

pub(crate) fn change_post(sim: &mut Sim<'_>, id: AgentId, change: impl FnOnce(&mut Post)) {
    allow_parting(sim, id);
    let post = sim.state.agents.post_mut(id);
    change(post);
    post.version = post.version.wrapping_add(1);
    sim.minds.notify(id, Channels::POST);
}

/// The `MoveTo` action: moves an agent's post, and ends its patrol.
pub(super) fn move_post(sim: &mut Sim<'_>, id: AgentId, position: Vec3, run: bool) {
    change_post(sim, id, |post| {
        *post = Post { position, facing: None, route: Route::None, is_ordered: true, run, ..*post }
    });
}

pub(super) fn set_route(sim: &mut Sim<'_>, id: AgentId, route: Route) {
    let tickets = sim.minds.tickets_mut(id);
    (tickets.legs_walked, tickets.is_using_stop) = (0, false);
    change_post(sim, id, |post| (post.route, post.is_ordered) = (route, false));
}

pub(crate) fn give_cue(sim: &mut Sim<'_>, activation: ActivationHandle, cue: &Name) {
    if sim.state.activations.add_cue(activation, cue) {
        notify_members(sim, activation);
    }
}

/// Wakes the members whose trees wait for a change to their instance.
pub(crate) fn notify_members(sim: &mut Sim<'_>, activation: ActivationHandle) {
    for id in sim.state.activations.get(activation).into_iter().flat_map(|running| running.everyone()) {
        sim.minds.notify(id, Channels::SOURCE);
    }
}
