//! The life of an instance: spawning, lying dormant, riding on its owner, and removal.

use std::collections::{BTreeMap, BTreeSet};

use glam::{Vec2, Vec3};
use pique_core::action::Overrides;
use pique_core::{AgentId, DefinitionId, FactId, Handle, Name};
use pique_interest::Family;

use super::context::Parent;
use super::eligibility::Subject;
use super::hearing::Sounding;
use super::state::Timer;
use super::{Aside, Channels, Context, Instance, MAX_INSTANCES, Owner, Sim, direction};
use crate::{EventKind, InterestId, LeaveReason, RemoveReason};

/// An instance to spawn.
pub(crate) struct NewInstance<'a> {
    pub definition: DefinitionId,
    pub position: Vec3,
    pub label: Option<Name>,
    pub overrides: &'a Overrides,
    pub cause: Option<AgentId>,
    pub owner: Option<Owner>,
    /// The instance whose hook spawned it, and the family that it inherits.
    pub parent: Option<Handle>,
    pub family: Option<Handle>,
}

impl<'a> NewInstance<'a> {
    /// One with no cause, owner or history.
    pub fn plain(definition: DefinitionId, position: Vec3, label: Option<Name>, overrides: &'a Overrides) -> Self {
        Self { definition, position, label, overrides, cause: None, owner: None, parent: None, family: None }
    }
}

impl Sim<'_> {
    /// Gives the new instance, or the one that it was merged into. `None` if there are too many already.
    pub fn spawn_instance(&mut self, new: NewInstance<'_>) -> Option<Handle> {
        let definition = &self.content.interests[new.definition.index()];
        if let Some(like) = definition.merge_within.and_then(|within| self.like_instance(&new, within)) {
            self.merge(like, new);
            return Some(like);
        }
        if self.state.instances.len() >= MAX_INSTANCES {
            self.warn(
                definition.span,
                format!("`{}` was not spawned: there are {MAX_INSTANCES} interests already", definition.name),
            );
            return None;
        }
        let mut facts = self.content.names.interest_facts[new.definition.index()].starting_codes();
        for (fact, code, text) in &new.overrides.facts {
            facts[fact.index()] = *code;
            text.iter().for_each(|text| self.keep_text(text));
        }
        let family = new.family.filter(|&family| self.hold_family(family));
        self.state.last_instance += 1;
        let id = InterestId(self.state.last_instance);
        let instance = Instance {
            id,
            definition: new.definition,
            edition: new.definition,
            labels: new.label.into_iter().collect(),
            position: new.position,
            facing: new.overrides.facing.map_or(Vec2::X, direction),
            priority: new.overrides.priority,
            range: new.overrides.range,
            lifespan: new.overrides.lifespan,
            facts,
            spawned_at: self.state.tick,
            count: 1,
            cause: new.cause,
            owner: new.owner,
            family,
            is_root: family.is_none(),
            was_activated: false,
            children: Vec::new(),
            activation: None,
            expires_at: None,
            next_sound_at: None,
            ready_at: 0,
            gathered_at: None,
            aware: BTreeSet::new(),
            used_by: BTreeSet::new(),
            back_offs: BTreeMap::new(),
            is_removed: false,
            holders: 0,
        };
        let handle = self.state.instances.insert(instance);
        self.file_instance(handle);
        if let Some(trail) = self.state.trails.get_mut(&(new.definition, new.cause)) {
            trail.followed_by.clear();
        }
        self.restart_lifespan(handle);
        self.make_sound(handle);
        let parent = new.parent.and_then(|parent| Some(self.state.instances.get(parent)?.id));
        self.emit(None, Some(handle), EventKind::Spawned { at: new.position.into(), parent });
        if !definition.hooks.on_spawn.is_empty() {
            let context =
                Context { agent: new.cause, parent: Parent::Instance(handle), ..self.instance_context(handle) };
            self.raise(&definition.hooks.on_spawn, context);
        }
        Some(handle)
    }

    /// Enters a live instance in every table by which it is found.
    pub fn file_instance(&mut self, handle: Handle) {
        let Some(instance) = self.state.instances.get(handle) else { return };
        self.index.set_instance(handle, instance, self.content);
        self.state.by_id.insert(instance.id, handle);
        self.state.labels.extend(instance.labels.iter().map(|label| (label.clone(), instance.id)));
        self.state.riders.extend(instance.owning_agent().map(|agent| (agent, handle)));
        self.state.expiries.extend(instance.expires_at.map(|tick| (tick, instance.id)));
        if self.content.interests[instance.definition.index()].trail_gap.is_some() {
            self.state
                .trails
                .entry((instance.definition, instance.cause))
                .or_default()
                .marks
                .insert(instance.id, handle);
        }
    }

    /// Has an instance go by another version of its definition.
    pub(super) fn set_edition(&mut self, handle: Handle, edition: DefinitionId) {
        if let Some(instance) = self.state.instances.get_mut(handle).filter(|instance| instance.edition != edition) {
            instance.edition = edition;
            if !instance.is_removed {
                self.index.remove_instance(handle);
                self.index.set_instance(handle, instance, self.content);
            }
        }
    }

    /// The nearest instance of the same definition, and of equals the oldest.
    fn like_instance(&self, new: &NewInstance<'_>, within: f32) -> Option<Handle> {
        let mut nearest = None;
        self.stage().instances_near(new.position, within, |handle, other| {
            let rank = (other.position.distance_squared(new.position).to_bits(), other.id, handle);
            if other.definition == new.definition && other.owner == new.owner && nearest.is_none_or(|best| rank < best)
            {
                nearest = Some(rank);
            }
        });
        nearest.map(|(.., handle)| handle)
    }

    fn merge(&mut self, handle: Handle, new: NewInstance<'_>) {
        let Some(instance) = self.state.instances.get_mut(handle) else { return };
        instance.count = instance.count.saturating_add(1);
        // A trail's marks are filed by their cause, so theirs must stay.
        if self.content.interests[new.definition.index()].trail_gap.is_none() {
            instance.cause = new.cause;
        }
        instance.labels.extend(new.label.filter(|label| self.state.labels.insert((label.clone(), instance.id))));
        self.restart_lifespan(handle);
        self.make_sound(handle);
        self.emit(None, Some(handle), EventKind::Merged { at: new.position.into() });
    }

    /// Sounds an instance's sound now, and sets the time of the next.
    pub(super) fn make_sound(&mut self, handle: Handle) {
        let Some(sound) = self.state.live(handle).and_then(|instance| self.stage().definition(instance).senses.sound)
        else {
            return;
        };
        self.state.sounds.push(Sounding::Instance(handle));
        self.put_aside(|stage| {
            let instance = stage.state.live(handle)?;
            Some(Aside::Sound(stage.interest_ref(instance), instance.position, instance.reach(Some(sound.range))?))
        });
        let next = sound.every.map(|every| self.after(every));
        let Some(instance) = self.state.instances.get_mut(handle) else { return };
        if let Some(earlier) = std::mem::replace(&mut instance.next_sound_at, next) {
            self.state.timers.remove(&(earlier, Timer::RepeatSound(instance.id)));
        }
        self.state.timers.extend(next.map(|next| (next, Timer::RepeatSound(instance.id))));
    }

    /// Starts the lifespan afresh if the instance is dormant, and otherwise stops it.
    pub fn restart_lifespan(&mut self, handle: Handle) {
        let (rate, now) = (self.setup.rate, self.state.tick);
        let Some(instance) = self.state.instances.get_mut(handle) else { return };
        let is_dormant = instance.activation.is_none() && !instance.is_removed;
        let lifespan = instance.lifespan.or(self.content.interests[instance.definition.index()].lifespan);
        let expires_at = lifespan.filter(|_| is_dormant).map(|seconds| rate.after(now, seconds));
        if let Some(earlier) = std::mem::replace(&mut instance.expires_at, expires_at) {
            self.state.expiries.remove(&(earlier, instance.id));
        }
        self.state.expiries.extend(expires_at.map(|tick| (tick, instance.id)));
    }

    /// Runs after Cast, so that even the briefest instance has had its chance.
    pub(super) fn expire(&mut self) {
        // What falls due because of these removals waits for the next tick.
        let due = self.state.expiries.range(..(self.state.tick + 1, InterestId(0))).map(|&(_, id)| id);
        for id in due.collect::<smallvec::SmallVec<[_; 8]>>() {
            if let Some(&handle) = self.state.by_id.get(&id) {
                self.remove_instance(handle, RemoveReason::Expired);
            }
        }
    }

    /// Removes an instance, and everything bound to it.
    pub fn remove_instance(&mut self, handle: Handle, reason: RemoveReason) {
        // A list and not recursion, since a chain of bound children may be any length.
        let is_outermost = self.scratch.doomed.is_empty();
        self.scratch.doomed.push_back((handle, reason));
        while let Some(&(handle, reason)) = self.scratch.doomed.front().filter(|_| is_outermost) {
            self.remove_one(handle, reason);
            self.scratch.doomed.pop_front();
        }
    }

    fn remove_one(&mut self, handle: Handle, reason: RemoveReason) {
        let Some(instance) = self.state.instances.get_mut(handle).filter(|instance| !instance.is_removed) else {
            return;
        };
        instance.is_removed = true;
        let (id, activation, children) = (instance.id, instance.activation, std::mem::take(&mut instance.children));
        instance.aware.clear();
        self.state.by_id.remove(&id);
        for label in &instance.labels {
            self.state.labels.remove(&(label.clone(), id));
        }
        if let Some(agent) = instance.owning_agent() {
            self.state.riders.remove(&(agent, handle));
        }
        if let Some(tick) = instance.next_sound_at {
            self.state.timers.remove(&(tick, Timer::RepeatSound(instance.id)));
        }
        let key = (instance.definition, instance.cause);
        if self
            .state
            .trails
            .get_mut(&key)
            .is_some_and(|trail| trail.marks.remove(&id).is_some() && trail.marks.is_empty())
        {
            self.state.trails.remove(&key);
        }
        self.index.remove_instance(handle);
        self.restart_lifespan(handle);
        self.state.dead_instances.push(handle);

        if let Some(activation) = activation.filter(|activation| !self.scratch.credited.contains(&Some(*activation))) {
            self.end_activation(activation, Some(LeaveReason::Removed));
        }
        self.emit(None, Some(handle), EventKind::Removed { reason });
        children.into_iter().for_each(|child| self.remove_instance(child, RemoveReason::ParentEnded));
    }

    /// Binds a child to what spawned it. If that has ended already, so does the child.
    pub(super) fn bind(&mut self, child: Handle, parent: Parent) {
        let is_as_it_was = matches!(parent, Parent::Door(door, was_open) if self.is_door_open(door) == was_open);
        let state = &mut *self.state;
        let children = match parent {
            Parent::None => return,
            Parent::Instance(handle) => {
                state.instances.get_mut(handle).filter(|it| !it.is_removed).map(|it| &mut it.children)
            }
            Parent::Activation(handle) => state.activations.get_mut(handle).map(|activation| &mut activation.children),
            Parent::Door(door, _) => is_as_it_was.then(|| state.door_children.entry(door).or_default()),
        };
        match children {
            Some(children) => children.push(child),
            None => self.remove_instance(child, RemoveReason::ParentEnded),
        }
    }

    pub fn move_instance(&mut self, handle: Handle, position: Vec3) {
        if let Some(instance) = self.state.instances.get_mut(handle).filter(|instance| instance.position != position) {
            instance.position = position;
            self.index.set_instance(handle, instance, self.content);
        }
    }

    pub(super) fn carry_riders(&mut self) {
        let riders = std::mem::take(&mut self.state.riders);
        for &(agent, handle) in &riders {
            self.move_instance(handle, self.stage().position(agent));
        }
        self.state.riders = riders;
    }

    pub fn set_instance_fact(&mut self, handle: Handle, fact: FactId, code: f64, by: &Context) {
        let Some(instance) = self.state.instances.get_mut(handle) else { return };
        let (before, activation) = (std::mem::replace(&mut instance.facts[fact.index()], code), instance.activation);
        if before != code {
            self.note_shared_change(&[activation], by, Subject::SourceFact(fact), before, code);
        }
        activation.into_iter().for_each(|activation| self.notify_members(activation, Channels::SOURCE.bits()));
    }

    pub fn set_world_fact(&mut self, fact: FactId, code: f64, by: &Context) {
        let before = std::mem::replace(&mut self.state.facts[fact.index()], code);
        if before != code {
            self.minds.changed_for_all |= Channels::world_fact(fact, &self.content.names).bits();
            let writers = [by.activation, by.origin];
            let earlier = self.state.fact_writers.insert(fact, writers).unwrap_or_default();
            self.note_shared_change([writers, earlier].as_flattened(), by, Subject::WorldFact(fact), before, code);
        }
    }

    /// The context of an instance's hooks, with no self.
    pub fn instance_context(&mut self, handle: Handle) -> Context {
        let family = self.family_of(handle);
        let Some(instance) = self.state.instances.get(handle) else { return Context::at(Vec3::ZERO) };
        Context {
            target: instance.owning_agent(),
            source: Some(handle),
            cause: instance.cause,
            family,
            ..Context::at(instance.position)
        }
    }

    /// An instance's family, which a root is given when it first needs one.
    pub(super) fn family_of(&mut self, handle: Handle) -> Option<Handle> {
        let instance = self.state.instances.get_mut(handle)?;
        Some(
            *instance
                .family
                .get_or_insert_with(|| self.state.families.insert(Family { holders: 1, ..Family::default() })),
        )
    }

    pub fn hold_family(&mut self, family: Handle) -> bool {
        self.state.families.get_mut(family).map(|family| family.holders += 1).is_some()
    }

    pub(super) fn release_family(&mut self, handle: Handle) {
        if let Some(family) = self.state.families.get_mut(handle) {
            family.holders = family.holders.saturating_sub(1);
            self.state.dead_families.extend((family.holders == 0).then_some(handle));
        }
    }

    /// Frees what nothing refers to any more.
    pub(super) fn sweep(&mut self) {
        while let Some(chain) = self.state.dead_chains.pop() {
            if self.state.chains.get(&chain).is_some_and(|chain| chain.waiting == 0) {
                self.state.chains.remove(&chain);
            }
        }
        while let Some(handle) = self.state.dead_instances.pop() {
            let is_free =
                |instance: &Instance| instance.is_removed && instance.holders == 0 && instance.activation.is_none();
            if self.state.instances.get(handle).is_some_and(is_free) {
                let family = self.state.instances.remove(handle).and_then(|instance| instance.family);
                family.into_iter().for_each(|family| self.release_family(family));
            }
        }
        while let Some(handle) = self.state.dead_families.pop() {
            if self.state.families.get(handle).is_some_and(|family| family.holders == 0) {
                self.state.families.remove(handle);
            }
        }
    }
}
