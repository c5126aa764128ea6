//! Takes the agents and the instances of an area out of the world, and puts them back later.
//!
//! Whatever they are doing is interrupted first, so only dormant instances and free agents ever leave. Time then stands
//! still for them: every deadline is moved on by as long as they were away.

use std::collections::{BTreeMap, BTreeSet};

use glam::{Vec2, Vec3};
use pique_core::{AgentId, DefinitionId, NEVER, Tick};
use pique_level::{DoorId, DoorState};

use super::agents::{enter_world, forget_for_good, leave_world, offer_known_instances_again, stop_everything};
use super::instances::bind_to_parent;
use crate::api::{Dependent, DependentId, LeaveReason, Region, Subject};
use crate::sim::complete::{ActivationResult, end_activation};
use crate::sim::ordered::Sim;
use crate::sim::state::{AbsentArea, Agent, AgentMemory, Frame, Instance, InstanceHandle, Parent, State, Timer};
use crate::sim::{actions, claim, motion, perceive};

/// The hooks of an interruption may start something new in the area, which is then interrupted too, this many times.
const ROUNDS: usize = 4;

/// Everything that has left the world with an area.
pub(crate) struct AreaContents {
    pub serial: u64,
    pub taken_at: Tick,
    pub agents: Vec<TakenAgent>,
    pub instances: Vec<TakenInstance>,
    /// Who has followed each trail that had marks in the area.
    pub trails: BTreeMap<(DefinitionId, Option<AgentId>), BTreeSet<AgentId>>,
    pub dependents: BTreeMap<DependentId, Dependent>,
    /// The `After` actions, by the tick at which they were due and by serial.
    pub delayed: Vec<((Tick, u64), Frame)>,
}

pub(crate) struct TakenAgent {
    pub id: AgentId,
    pub record: Agent,
    pub memory: AgentMemory,
    pub position: Vec3,
    pub facing: Vec2,
}

pub(crate) struct TakenInstance {
    pub handle: InstanceHandle,
    pub record: Instance,
    /// The door that the instance is bound to, if any.
    pub parent: Parent,
}

/// The agents and the instances that belong to an area. Players stay. An instance goes with the agent that it is attached
/// to, or else with what it is bound to, or else by where it is.
fn select(state: &State, region: Region) -> (BTreeSet<AgentId>, BTreeSet<InstanceHandle>) {
    let is_inside =
        |&(id, agent): &(AgentId, &Agent)| !agent.is_player && region.contains(state.bodies.positions()[id.index()]);
    let agents: BTreeSet<AgentId> = state.agents.iter().filter(is_inside).map(|(id, _)| id).collect();
    let of_instances = state.instances.iter_live().flat_map(|(_, instance)| &instance.children);
    let bound: BTreeSet<_> = of_instances.chain(state.activations.iter().flat_map(|(_, it)| &it.children)).collect();
    let is_first = |(handle, instance): &(InstanceHandle, &Instance)| match instance.carrier() {
        Some(carrier) => agents.contains(&carrier),
        None => region.contains(instance.position) && !bound.contains(handle),
    };
    let mut open: Vec<_> = state.instances.iter_live().filter(is_first).collect();
    let mut instances = BTreeSet::new();
    while let Some((handle, instance)) = open.pop() {
        if instances.insert(handle) {
            let children = instance.children.iter().filter_map(|&child| Some((child, state.instances.live(child)?)));
            open.extend(children.filter(|(_, child)| child.carrier().is_none()));
        }
    }
    (agents, instances)
}

fn interrupt(sim: &mut Sim<'_>, region: Region) {
    let (agents, instances) = select(sim.state, region);
    for id in agents {
        let held = sim.state.instances.held_by(id).filter_map(|handle| sim.state.instances.get(handle)?.carrier());
        for dragged in held.chain([id]).collect::<Vec<_>>() {
            motion::stop_being_dragged(sim, dragged);
        }
        stop_everything(sim, id, LeaveReason::Interrupted);
        perceive::close_eyes(sim, id);
    }
    for handle in instances {
        claim::disband_queue(sim, handle);
        if let Some(activation) = sim.state.instances.get(handle).and_then(|instance| instance.activation) {
            end_activation(sim, activation, ActivationResult::Cancelled(LeaveReason::Interrupted));
        }
    }
}

pub(crate) fn take_area(sim: &mut Sim<'_>, region: Region) -> AreaContents {
    let mut interrupted = BTreeSet::new();
    for round in 1..=ROUNDS {
        interrupted.extend(select(sim.state, region).0);
        interrupt(sim, region);
        // The last round's hooks wait until the area has gone. Ending an activation also frees its children to be taken.
        if round < ROUNDS {
            actions::flush_hooks(sim);
        }
    }
    let (agents, mut instances) = select(sim.state, region);
    instances.retain(|&handle| {
        sim.state.instances.get(handle).is_some_and(|it| it.activation.is_none() && it.queue.is_none())
    });
    // A hook may have moved someone out of the area, who then has to go on.
    for &id in interrupted.difference(&agents).filter(|&&id| sim.state.agents.awake(id).is_some()) {
        sim.minds.force_wake(id);
    }

    let is_taken = |frame: &Frame| {
        frame.context.agent.is_some_and(|id| agents.contains(&id))
            || frame.context.source.is_some_and(|it| instances.contains(&it))
    };
    let delayed = sim.state.actions.take_delayed(is_taken);
    delayed.iter().for_each(|(_, frame)| actions::release_context(sim.state, &frame.context));
    let mut contents = AreaContents {
        serial: sim.state.serials.next(),
        taken_at: sim.state.tick,
        agents: agents.iter().map(|&id| take_agent(sim, id)).collect(),
        dependents: agents.iter().flat_map(|&id| sim.state.dependents.take_owned_by(Subject::Agent(id))).collect(),
        instances: Vec::new(),
        trails: BTreeMap::new(),
        delayed,
    };
    let doors: BTreeMap<_, _> = sim.state.environment.door_children().collect();
    for handle in instances {
        take_instance(sim, handle, doors.get(&handle).copied(), &mut contents);
    }
    if !contents.is_empty() {
        sim.state.absent_areas.insert(contents.serial, contents.as_absent());
    }
    contents
}

impl AreaContents {
    pub fn is_empty(&self) -> bool {
        self.agents.is_empty() && self.instances.is_empty()
    }

    /// The record that the world keeps while these contents are away.
    pub fn as_absent(&self) -> AbsentArea {
        AbsentArea {
            taken_at: self.taken_at,
            agents: self.agents.iter().map(|agent| agent.id).collect(),
            instances: self.instances.iter().map(|instance| instance.handle).collect(),
            families: self.instances.iter().filter_map(|instance| instance.record.family).collect(),
        }
    }
}

fn take_agent(sim: &mut Sim<'_>, id: AgentId) -> TakenAgent {
    let (memory, position, facing) = (sim.state.percepts[id].clone(), sim.view().position(id), sim.view().facing(id));
    leave_world(sim, id);
    let State { relations, timers, .. } = &mut *sim.state;
    relations.personal_enemies(id).for_each(|(other, until)| timers.cancel(until, Timer::HostilityEnds(id, other)));
    TakenAgent { id, record: sim.state.agents.take_out(id), memory, position, facing }
}

fn take_instance(sim: &mut Sim<'_>, handle: InstanceHandle, door: Option<DoorId>, contents: &mut AreaContents) {
    let state = &mut *sim.state;
    let Some(instance) = state.instances.get(handle) else { return };
    if let Some(trail) = state.instances.trail_of(instance) {
        contents.trails.insert((instance.definition, instance.cause), trail.followed_by.clone());
    }
    let Some(record) = state.instances.take_out(handle) else { return };
    record.next_sound_at.into_iter().for_each(|tick| state.timers.cancel(tick, Timer::RepeatSound(record.id)));
    record.known_by.iter().for_each(|&id| state.percepts.require_full_check(id));
    state.obstacles_and_lights.note_change(record.id, &sim.content.interests[record.definition.index()]);
    state.spatial.remove_instance(handle);
    door.into_iter().for_each(|door| state.environment.unbind_from_door(door, handle));
    let parent = door.map_or(Parent::None, |door| Parent::Door(door, state.door(door) == Some(DoorState::Open)));
    contents.instances.push(TakenInstance { handle, record, parent });
}

/// Puts back an area that is out. What the pack no longer defines must have been left out of the contents.
pub(crate) fn put_back(sim: &mut Sim<'_>, contents: AreaContents) {
    let AreaContents { serial, taken_at, agents, instances, trails, dependents, delayed } = contents;
    let away = sim.state.tick - taken_at;
    let absent = sim.state.absent_areas.remove(serial);
    let parents: Vec<_> = instances.iter().map(|instance| (instance.handle, instance.parent)).collect();
    for TakenInstance { handle, record, .. } in instances {
        return_instance(sim, handle, record, away);
    }
    // Each instance that has come back now holds its family itself.
    absent.iter().flat_map(|absent| &absent.families).for_each(|&family| sim.state.families.release(family));
    trails.into_iter().for_each(|(trail, followers)| sim.state.instances.add_followers(trail, followers));
    agents.into_iter().for_each(|agent| return_agent(sim, agent, away));
    sim.state.dependents.put_back(dependents);
    if let Some(absent) = &absent {
        free_slots_left_empty(sim, absent);
    }

    let state = &mut *sim.state;
    let returned: BTreeSet<_> = parents.iter().map(|&(handle, _)| handle).collect();
    for source in state.actions.frames().filter_map(|frame| frame.context.source).filter(|it| returned.contains(it)) {
        state.instances.retain(source);
    }
    for ((due, serial), frame) in delayed {
        actions::retain_context(state, &frame.context);
        state.actions.push_delayed(due.saturating_add(away), serial, frame);
    }
    parents.into_iter().for_each(|(handle, parent)| bind_to_parent(sim, handle, parent));
}

/// Frees the slots that were reserved for agents and instances which a patch has kept from coming back.
fn free_slots_left_empty(sim: &mut Sim<'_>, absent: &AbsentArea) {
    for &id in &absent.agents {
        if !sim.state.agents.exists(id) {
            forget_for_good(sim, id);
        }
    }
    absent.instances.iter().for_each(|&handle| sim.state.instances.free_if_taken_out(handle));
}

fn return_instance(sim: &mut Sim<'_>, handle: InstanceHandle, mut record: Instance, away: Tick) {
    let state = &mut *sim.state;
    let back_offs = record.back_offs.values_mut().map(|back_off| &mut back_off.until);
    let deadlines = [&mut record.spawned_at, &mut record.ready_at].into_iter().chain(back_offs);
    for tick in deadlines.chain(&mut record.expires_at).chain(&mut record.next_sound_at) {
        *tick = tick.saturating_add(away);
    }
    record.gather_ends_at = None;
    record.known_by.retain(|&id| state.agents.exists(id) && state.percepts[id].interests.has_noticed(handle));
    record.family = record.family.filter(|&family| state.families.retain(family));
    record.next_sound_at.into_iter().for_each(|tick| state.timers.set(tick, Timer::RepeatSound(record.id)));
    state.obstacles_and_lights.note_change(record.id, &sim.content.interests[record.definition.index()]);
    state.spatial.set_instance(handle, &record, sim.content, &sim.setup.groups);
    let waits: Vec<Tick> = record.back_offs.values().map(|back_off| back_off.until).chain([record.ready_at]).collect();
    state.instances.put_back(handle, record, sim.content);
    state.claim_queue.add_instance(handle);
    let now = state.tick;
    waits.into_iter().filter(|&tick| tick > now).for_each(|tick| claim::reconsider_at(sim, tick, handle));
}

fn return_agent(sim: &mut Sim<'_>, TakenAgent { id, mut record, memory, position, facing }: TakenAgent, away: Tick) {
    let (state, is_awake, detail) = (&mut *sim.state, record.is_awake(), record.detail);
    record.rule_uses.0.iter_mut().for_each(|(_, used)| used.ready_at = used.ready_at.saturating_add(away));
    if record.alert_decays_at != NEVER {
        record.alert_decays_at = record.alert_decays_at.saturating_add(away);
        state.timers.set(record.alert_decays_at, Timer::AlertDecay(id));
    }
    for (other, until) in state.relations.personal_enemies(id).collect::<Vec<_>>() {
        let until = until.saturating_add(away);
        state.relations.set_hostility((id, other), Some(until));
        state.timers.set(until, Timer::HostilityEnds(id, other));
    }
    state.agents.put_back(id, record);
    state.percepts.insert(id, state.tick);
    for (handle, seen, positions, tick) in memory.interests.contacts() {
        if state.instances.live(handle).is_some() {
            state.percepts.memory_mut(id).interests.restore((handle, seen, positions, tick.saturating_add(away)));
            state.instances.add_knower(handle, id);
        }
    }
    state.percepts.memory_mut(id).enemies.change(|known| {
        for (enemy, seen, positions, tick) in memory.enemies.saved_contacts() {
            known.restore(enemy, seen, positions, tick.saturating_add(away));
        }
    });
    enter_world(sim, id, position, facing);
    sim.state.bodies.set_solid(id.slot(), is_awake);
    sim.state.bodies.set_steering_period(id.slot(), detail.factor());
    if is_awake {
        sim.minds.force_wake(id);
        offer_known_instances_again(sim, id);
    }
}
