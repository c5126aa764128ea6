//! Instances spawn, merge, make their sounds, lie dormant, expire and are removed.

use std::collections::{BTreeMap, BTreeSet};

use glam::{Vec2, Vec3};
use pique_core::action::Overrides;
use pique_core::{AgentId, DefinitionId, Name, Tick};
use pique_level::DoorState;
use smallvec::SmallVec;

use crate::api::{EventKind, LeaveReason, MAX_INSTANCES, RemoveReason};
use crate::sim::complete::{ActivationResult, end_activation};
use crate::sim::ordered::Sim;
use crate::sim::output::ObserverHint;
use crate::sim::query::SimView;
use crate::sim::state::{
    ActivationHandle, Context, FamilyHandle, Instance, InstanceHandle, Owner, Parent, SoundSource, Timer, direction,
};
use crate::sim::{actions, claim};

/// An instance to spawn.
pub(crate) struct NewInstance<'a> {
    pub definition: DefinitionId,
    pub position: Vec3,
    pub label: Option<Name>,
    pub overrides: &'a Overrides,
    pub cause: Option<AgentId>,
    pub owner: Option<Owner>,
    /// The instance whose hook spawns this one.
    pub parent: Option<InstanceHandle>,
    /// The family whose history it inherits.
    pub family: Option<FamilyHandle>,
}

impl<'a> NewInstance<'a> {
    /// An instance with no cause, owner or history.
    pub fn plain(definition: DefinitionId, position: Vec3, label: Option<Name>, overrides: &'a Overrides) -> Self {
        Self { definition, position, label, overrides, cause: None, owner: None, parent: None, family: None }
    }
}

/// Gives the new instance, or the one that it was merged into. It gives `None`, with a warning, if there are too many.
pub(crate) fn spawn_instance(sim: &mut Sim<'_>, new: NewInstance<'_>) -> Option<InstanceHandle> {
    let definition = &sim.content.interests[new.definition.index()];
    if let Some(existing) = definition.merge_within.and_then(|within| merge_target(sim, &new, within)) {
        sim.state.instances.merge(existing, new.cause, new.label, sim.content);
        restart_lifespan(sim, existing);
        make_sound(sim, existing);
        sim.emit(None, Some(existing), EventKind::Merged { at: new.position.into() });
        return Some(existing);
    }
    if sim.state.instances.stored_count() >= MAX_INSTANCES {
        let message = format!("`{}` was not spawned: there are {MAX_INSTANCES} interests already", definition.name);
        sim.warn(definition.span, message);
        return None;
    }
    let state = &mut *sim.state;
    let mut facts = sim.content.names.interest_facts[new.definition.index()].starting_codes();
    for (fact, code, text) in &new.overrides.facts {
        facts[fact.index()] = *code;
        if let Some(text) = text {
            state.facts.intern(text, sim.content);
        }
    }
    let family = new.family.filter(|&family| state.families.retain(family));
    let instance = Instance {
        id: state.instances.next_id(),
        definition: new.definition,
        version: new.definition,
        labels: new.label.into_iter().collect(),
        position: new.position,
        facing: new.overrides.facing.map_or(Vec2::X, direction),
        priority: new.overrides.priority,
        range: new.overrides.range,
        lifespan: new.overrides.lifespan,
        facts,
        spawned_at: state.tick,
        count: 1,
        cause: new.cause,
        owner: new.owner,
        family,
        is_root: family.is_none(),
        was_activated: false,
        children: Vec::new(),
        activation: None,
        queue: None,
        held_by: None,
        expires_at: None,
        next_sound_at: None,
        ready_at: 0,
        gather_ends_at: None,
        known_by: BTreeSet::new(),
        used_by: BTreeSet::new(),
        back_offs: BTreeMap::new(),
        echo: None,
        is_removed: false,
        ref_count: 0,
    };
    let handle = state.instances.insert(instance, sim.content);
    let instance = state.instances.get(handle)?;
    state.spatial.set_instance(handle, instance, sim.content, &sim.setup.groups);
    state.obstacles_and_lights.note_change(instance.id, &sim.content.interests[instance.definition.index()]);
    restart_lifespan(sim, handle);
    make_sound(sim, handle);
    let parent = new.parent.and_then(|parent| Some(sim.state.instances.get(parent)?.id));
    sim.emit(None, Some(handle), EventKind::Spawned { at: new.position.into(), parent });
    if !definition.hooks.on_spawn.is_empty() {
        let context = actions::instance_context(sim, handle);
        let context = Context { agent: new.cause, parent: Parent::Instance(handle), ..context };
        actions::queue_hook(sim, &definition.hooks.on_spawn, context);
    }
    Some(handle)
}

/// The nearest instance of the same definition and owner. A tie goes to the oldest.
fn merge_target(sim: &Sim<'_>, new: &NewInstance<'_>, within: f32) -> Option<InstanceHandle> {
    let mut nearest = None;
    sim.view().instances_near(new.position, within, |handle, other| {
        let rank = (other.position.distance_squared(new.position).to_bits(), other.id, handle);
        if other.definition == new.definition && other.owner == new.owner && nearest.is_none_or(|best| rank < best) {
            nearest = Some(rank);
        }
    });
    nearest.map(|(.., handle)| handle)
}

/// Makes an instance's sound now, if it has one, and sets the timer for the next.
pub(crate) fn make_sound(sim: &mut Sim<'_>, handle: InstanceHandle) {
    let Some(instance) = sim.state.instances.live(handle) else { return };
    let Some(sound) = instance.played_definition(sim.content).senses.sound else { return };
    let timer = Timer::RepeatSound(instance.id);
    if let Some(earlier) = instance.next_sound_at {
        sim.state.timers.cancel(earlier, timer);
    }
    sim.state.sense_queue.add_sound(SoundSource::Instance(handle));
    sim.hint_observers(|sim| {
        let instance = sim.state.instances.live(handle)?;
        let range = instance.sound_range(sim.content)?;
        Some(ObserverHint::Sound(sim.view().interest_ref(instance), instance.position, range))
    });
    let next = sound.every.map(|every| sim.after(every));
    sim.state.instances.set_next_sound(handle, next);
    if let Some(next) = next {
        sim.state.timers.set(next, timer);
    }
}

/// Starts an instance's lifespan afresh if it is dormant, and otherwise stops it.
pub(crate) fn restart_lifespan(sim: &mut Sim<'_>, handle: InstanceHandle) {
    let Some(instance) = sim.state.instances.get(handle) else { return };
    let is_dormant = instance.activation.is_none() && !instance.is_removed;
    let expires_at = end_of_lifespan(sim.view(), instance).filter(|_| is_dormant).map(|tick| tick.max(sim.state.tick));
    sim.state.instances.set_expiry(handle, expires_at);
}

/// When an instance would expire if it fell dormant now. A mark of a trail ages from its spawning, or followers who
/// take turns on it would keep it for ever.
pub(crate) fn end_of_lifespan(view: SimView<'_>, instance: &Instance) -> Option<Tick> {
    let definition = &view.content.interests[instance.definition.index()];
    // A merge renews a lifespan, and the time of the last one is not kept.
    let start =
        if definition.trail_gap.is_some() && instance.count == 1 { instance.spawned_at } else { view.state.tick };
    Some(view.setup.rate.after(start, instance.lifespan.or(definition.lifespan)?))
}

/// Removes the instances whose lifespans have run out. Any that fall due because of this wait for the next tick.
pub(crate) fn expire_instances(sim: &mut Sim<'_>) {
    for id in sim.state.instances.expired(sim.state.tick).collect::<SmallVec<[_; 8]>>() {
        if let Some(handle) = sim.state.instances.handle_of(id) {
            remove_instance(sim, handle, RemoveReason::Expired);
        }
    }
}

/// Removes an instance and everything that is bound to it. Its activation is cancelled, unless the removal is
/// that activation's own doing.
pub(crate) fn remove_instance(sim: &mut Sim<'_>, handle: InstanceHandle, reason: RemoveReason) {
    // This uses a queue and not recursion, since a chain of bound children may be of any length.
    if sim.pending.queue_removal(handle, reason) {
        while let Some((handle, reason)) = sim.pending.current_removal() {
            remove_one(sim, handle, reason);
            sim.pending.finish_removal();
        }
    }
}

fn remove_one(sim: &mut Sim<'_>, handle: InstanceHandle, reason: RemoveReason) {
    claim::disband_queue(sim, handle);
    let Some(instance) = sim.state.instances.live(handle) else { return };
    let activation = instance.activation;
    if let Some(tick) = instance.next_sound_at {
        sim.state.timers.cancel(tick, Timer::RepeatSound(instance.id));
    }
    instance.known_by.iter().for_each(|&id| sim.state.percepts.require_full_check(id));
    sim.state.obstacles_and_lights.note_change(instance.id, &sim.content.interests[instance.definition.index()]);
    let children = sim.state.instances.mark_removed(handle);
    sim.state.spatial.remove_instance(handle);
    // An activation that removes its own instance plays on to its end.
    if let Some(activation) = activation.filter(|&activation| !sim.pending.credit().includes(activation)) {
        end_activation(sim, activation, ActivationResult::Cancelled(LeaveReason::Removed));
    }
    sim.emit(None, Some(handle), EventKind::Removed { reason });
    for child in children {
        remove_instance(sim, child, RemoveReason::ParentEnded);
    }
}

/// Binds a child to what spawned it. If that has ended already, the child is removed at once.
pub(crate) fn bind_to_parent(sim: &mut Sim<'_>, child: InstanceHandle, parent: Parent) {
    let state = &mut *sim.state;
    match parent {
        Parent::None => {}
        Parent::Instance(handle) if state.instances.live(handle).is_some() => state.instances.bind_child(handle, child),
        Parent::Activation(handle) if state.activations.get(handle).is_some() => {
            state.activations.bind_child(handle, child);
        }
        Parent::Door(door, was_open) if (state.door(door) == Some(DoorState::Open)) == was_open => {
            state.environment.bind_to_door(door, child);
        }
        _ => remove_instance(sim, child, RemoveReason::ParentEnded),
    }
}

/// Ties an activation to a dormant instance, whose lifespan then stops.
pub(crate) fn attach_activation(sim: &mut Sim<'_>, handle: InstanceHandle, activation: ActivationHandle) {
    sim.state.instances.attach_activation(handle, activation, &mut sim.state.families);
    restart_lifespan(sim, handle);
}

/// Lets an instance fall dormant. From now on it is played by the pack's present version of its definition.
pub(crate) fn detach_activation(sim: &mut Sim<'_>, handle: InstanceHandle) {
    let Some(instance) = sim.state.instances.get(handle) else { return };
    let latest = instance.definition;
    if !instance.is_removed {
        sim.state.claim_queue.add_instance(handle);
    }
    sim.state.instances.detach_activation(handle);
    set_version(sim, handle, latest);
    restart_lifespan(sim, handle);
}

/// Has an instance be played by another version of its definition, whose senses may have other ranges.
pub(crate) fn set_version(sim: &mut Sim<'_>, handle: InstanceHandle, version: DefinitionId) {
    if sim.state.instances.get(handle).is_some_and(|instance| instance.version != version) {
        // The new version may have other roles. Those who were waiting can queue again at once.
        claim::disband_queue(sim, handle);
        let state = &mut *sim.state;
        state.instances.set_version(handle, version);
        if let Some(instance) = state.instances.live(handle) {
            instance.known_by.iter().for_each(|&id| state.percepts.require_full_check(id));
            state.spatial.remove_instance(handle);
            state.spatial.set_instance(handle, instance, sim.content, &sim.setup.groups);
        }
    }
}

/// Records in an instance's family that an agent has taken part in it.
pub(crate) fn record_in_family(sim: &mut Sim<'_>, id: AgentId, handle: InstanceHandle) {
    let state = &mut *sim.state;
    if let Some(family) = state.instances.family_or_new(handle, &mut state.families)
        && let Some(instance) = state.instances.get(handle)
    {
        state.families.record_participant(family, id, instance.id);
    }
}
