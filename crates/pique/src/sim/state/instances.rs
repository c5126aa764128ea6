//! The store of instances, with its indices by id, label, carrier, expiry and trail.

use std::collections::{BTreeMap, BTreeSet};

use glam::Vec3;
use pique_core::{AgentId, DefinitionId, FactId, Name, Slots, Tick, prefetch, prefetch_at};

use super::store::store;
use super::summary::Summaries;
use super::{
    ActivationHandle, Agents, BackOff, Echo, Families, FamilyHandle, Instance, InstanceHandle, InstanceSummary, Owner,
};
use crate::api::InterestId;
use crate::pack::Content;

/// The live marks of one definition with one cause, such as one agent's footprints.
#[derive(Clone, Debug, Default)]
pub(crate) struct Trail {
    pub marks: BTreeMap<InterestId, InstanceHandle>,
    /// The agents who have followed the trail to its end since it last grew.
    pub followed_by: BTreeSet<AgentId>,
}

store! {
    pub(crate) struct Instances, saved as SavedInstances {
        saved {
            slots: Slots<Instance>,
            last_id: u64,
            trails: BTreeMap<(DefinitionId, Option<AgentId>), Trail>,
            /// Removed instances, which are kept to the end of the tick for the hooks that still read them.
            removed: Vec<InstanceHandle>,
        }
        derived {
            /// [`Instances::rebuild_indices`] fills in these six, and the marks of the trails. They list live
            /// instances.
            by_id: BTreeMap<InterestId, InstanceHandle>,
            by_label: BTreeSet<(Name, InterestId)>,
            by_carrier: BTreeSet<(AgentId, InstanceHandle)>,
            by_expiry: BTreeSet<(Tick, InterestId)>,
            by_holder: BTreeSet<(AgentId, InterestId)>,
            with_queue: BTreeSet<InterestId>,
            /// [`Instances::refresh_summaries`] fills this in. Only a live instance has one.
            summaries: Summaries<Option<InstanceSummary>>,
        }
    }
}

// Reading.
impl Instances {
    /// An instance that may have been removed, for as long as it is still in its slot.
    pub fn get(&self, handle: InstanceHandle) -> Option<&Instance> {
        self.slots.get(handle)
    }

    /// An instance that has not been removed.
    pub fn live(&self, handle: InstanceHandle) -> Option<&Instance> {
        self.get(handle).filter(|instance| !instance.is_removed)
    }

    pub fn at_slot(&self, slot: u32) -> Option<(InstanceHandle, &Instance)> {
        self.slots.at(slot)
    }

    /// The summary of a live instance, as it was at the last [`Instances::refresh_summaries`].
    #[inline]
    pub fn summary(&self, handle: InstanceHandle) -> Option<&InstanceSummary> {
        self.summary_at(handle.slot).filter(|summary| summary.handle == handle)
    }

    #[inline]
    pub fn summary_at(&self, slot: u32) -> Option<&InstanceSummary> {
        self.summaries.values().get(slot as usize)?.as_ref()
    }

    #[inline]
    pub fn prefetch_summary(&self, slot: u32) {
        prefetch_at(self.summaries.values(), slot as usize);
    }

    /// Prefetches the start of an instance's record.
    #[inline]
    pub fn prefetch(&self, slot: u32) {
        self.slots.prefetch(slot);
    }

    /// Prefetches the lists and the times in an instance's record too.
    #[inline]
    pub fn prefetch_whole(&self, slot: u32) {
        self.prefetch(slot);
        if let Some((_, instance)) = self.slots.at(slot) {
            let Instance { known_by, labels, facts, ready_at, .. } = instance;
            _ = (prefetch(known_by), prefetch(labels), prefetch(facts), prefetch(ready_at));
        }
    }

    /// The handle of a live instance.
    pub fn handle_of(&self, id: InterestId) -> Option<InstanceHandle> {
        self.by_id.get(&id).copied()
    }

    /// The live instance with an id.
    pub fn with_id(&self, id: InterestId) -> Option<&Instance> {
        self.live(self.handle_of(id)?)
    }

    /// The newest live instance with a label.
    pub fn with_label(&self, label: &Name) -> Option<InstanceHandle> {
        let all = (label.clone(), InterestId(0))..=(label.clone(), InterestId(u64::MAX));
        self.handle_of(self.by_label.range(all).next_back()?.1)
    }

    /// The live instances, oldest first.
    pub fn iter_live(&self) -> impl Iterator<Item = (InstanceHandle, &Instance)> {
        self.by_id.values().filter_map(|&handle| Some((handle, self.live(handle)?)))
    }

    /// The instances by slot, with the removed ones that are still stored.
    pub fn iter_stored(&self) -> impl Iterator<Item = (InstanceHandle, &Instance)> {
        self.slots.iter()
    }

    pub fn live_count(&self) -> usize {
        self.by_id.len()
    }

    pub fn stored_count(&self) -> usize {
        self.slots.len()
    }

    /// The id that the next new instance gets.
    pub fn next_id(&self) -> InterestId {
        InterestId(self.last_id + 1)
    }

    pub fn attached_to(&self, id: AgentId) -> impl Iterator<Item = InstanceHandle> + '_ {
        let from_first = self.by_carrier.range((id, InstanceHandle::FIRST)..);
        from_first.take_while(move |(carrier, _)| *carrier == id).map(|&(_, handle)| handle)
    }

    /// The instances that an agent has picked up, oldest first.
    pub fn held_by(&self, id: AgentId) -> impl Iterator<Item = InstanceHandle> + '_ {
        self.by_holder
            .range((id, InterestId(0))..=(id, InterestId(u64::MAX)))
            .filter_map(|&(_, held)| self.handle_of(held))
    }

    /// Each instance that has been picked up, with the agent who has it.
    pub fn all_held(&self) -> impl Iterator<Item = (AgentId, InstanceHandle)> + '_ {
        self.by_holder.iter().filter_map(|&(id, held)| Some((id, self.handle_of(held)?)))
    }

    /// Whether an instance of an interest is attached to an agent, or dragged by it.
    pub fn is_carrying(&self, id: AgentId, definition: DefinitionId) -> bool {
        self.attached_to(id)
            .chain(self.held_by(id))
            .any(|handle| self.get(handle).is_some_and(|it| it.definition == definition))
    }

    /// The instances at which someone waits in line, oldest first.
    pub fn with_queue(&self) -> impl Iterator<Item = InstanceHandle> + '_ {
        self.with_queue.iter().filter_map(|&id| self.handle_of(id))
    }

    /// The instances whose lifespans have run out, in the order in which they did.
    pub fn expired(&self, now: Tick) -> impl Iterator<Item = InterestId> + '_ {
        self.by_expiry.range(..(now + 1, InterestId(0))).map(|&(_, id)| id)
    }

    /// The trail that an instance is a mark of.
    pub fn trail_of(&self, instance: &Instance) -> Option<&Trail> {
        self.trails.get(&(instance.definition, instance.cause))
    }
}

// Adding and removing.
impl Instances {
    /// Stores a new instance, whose id must be [`Instances::next_id`].
    pub fn insert(&mut self, instance: Instance, content: &Content) -> InstanceHandle {
        let trail = (instance.definition, instance.cause);
        self.last_id = instance.id.0;
        let handle = self.slots.insert(instance);
        self.add_to_indices(handle, content);
        self.summaries.mark_stale(handle.slot);
        if let Some(trail) = self.trails.get_mut(&trail) {
            trail.followed_by.clear();
        }
        handle
    }

    fn add_to_indices(&mut self, handle: InstanceHandle, content: &Content) {
        let Some(instance) = self.slots.get(handle).filter(|instance| !instance.is_removed) else { return };
        self.by_id.insert(instance.id, handle);
        for label in &instance.labels {
            self.by_label.insert((label.clone(), instance.id));
        }
        if let Some(carrier) = instance.carrier() {
            self.by_carrier.insert((carrier, handle));
        }
        if let Some(tick) = instance.expires_at {
            self.by_expiry.insert((tick, instance.id));
        }
        self.by_holder.extend(instance.held_by.map(|holder| (holder, instance.id)));
        self.with_queue.extend(instance.queue.map(|_| instance.id));
        if content.interests[instance.definition.index()].trail_gap.is_some() {
            self.trails.entry((instance.definition, instance.cause)).or_default().marks.insert(instance.id, handle);
        }
    }

    /// Fills in the indices after a load.
    pub fn rebuild_indices(&mut self, content: &Content) {
        for handle in self.slots.iter().map(|(handle, _)| handle).collect::<Vec<_>>() {
            self.add_to_indices(handle, content);
        }
        self.trails.retain(|_, trail| !trail.marks.is_empty());
    }

    /// `summarise` is also given the summary that the instance's slot had.
    pub fn refresh_summaries(
        &mut self,
        mut summarise: impl FnMut(InstanceHandle, &Instance, Option<&InstanceSummary>) -> InstanceSummary,
    ) {
        self.summaries.refresh(self.slots.slot_count(), |slot, old| {
            let (handle, instance) = self.slots.at(slot).filter(|(_, instance)| !instance.is_removed)?;
            Some(summarise(handle, instance, old.and_then(Option::as_ref)))
        });
    }

    /// Counts one more spawn in an existing instance, which takes over its cause and its label.
    pub fn merge(&mut self, handle: InstanceHandle, cause: Option<AgentId>, label: Option<Name>, content: &Content) {
        let Some(instance) = self.slots.get_mut(handle) else { return };
        self.summaries.mark_stale(handle.slot);
        instance.count = instance.count.saturating_add(1);
        // A trail's marks are indexed by their cause, so a mark keeps the cause that it has.
        if content.interests[instance.definition.index()].trail_gap.is_none() {
            instance.cause = cause;
        }
        if let Some(label) = label
            && self.by_label.insert((label.clone(), instance.id))
        {
            instance.labels.push(label);
        }
    }

    /// Marks a live instance as removed, takes it out of the indices, and gives the children that were bound to it.
    pub fn mark_removed(&mut self, handle: InstanceHandle) -> Vec<InstanceHandle> {
        self.remove_from_indices(handle);
        let Some(instance) = self.slots.get_mut(handle) else { return Vec::new() };
        (instance.is_removed, instance.expires_at, instance.held_by) = (true, None, None);
        instance.known_by.clear();
        self.removed.push(handle);
        std::mem::take(&mut instance.children)
    }

    fn remove_from_indices(&mut self, handle: InstanceHandle) {
        let Some(instance) = self.slots.get(handle) else { return };
        self.summaries.mark_stale(handle.slot);
        self.by_id.remove(&instance.id);
        for label in &instance.labels {
            self.by_label.remove(&(label.clone(), instance.id));
        }
        if let Some(carrier) = instance.carrier() {
            self.by_carrier.remove(&(carrier, handle));
        }
        if let Some(holder) = instance.held_by {
            self.by_holder.remove(&(holder, instance.id));
        }
        if let Some(tick) = instance.expires_at {
            self.by_expiry.remove(&(tick, instance.id));
        }
        let key = (instance.definition, instance.cause);
        if let Some(trail) = self.trails.get_mut(&key)
            && trail.marks.remove(&instance.id).is_some()
            && trail.marks.is_empty()
        {
            self.trails.remove(&key);
        }
    }

    /// Takes a dormant instance out for streaming, and keeps its slot for it.
    pub fn take_out(&mut self, handle: InstanceHandle) -> Option<Instance> {
        self.remove_from_indices(handle);
        self.slots.take_out(handle)
    }

    /// Undoes [`Instances::take_out`].
    pub fn put_back(&mut self, handle: InstanceHandle, instance: Instance, content: &Content) {
        self.slots.put_back(handle, instance);
        self.add_to_indices(handle, content);
        self.summaries.mark_stale(handle.slot);
    }

    /// Frees the slot of an instance that was taken out, unless it has been put back.
    pub fn free_if_taken_out(&mut self, handle: InstanceHandle) {
        self.slots.free_if_taken_out(handle);
    }

    pub fn add_followers(&mut self, trail: (DefinitionId, Option<AgentId>), followers: BTreeSet<AgentId>) {
        self.trails.entry(trail).and_modify(|trail| trail.followed_by.extend(followers));
    }

    /// Keeps an instance in its slot for a waiting action, even if it is removed meanwhile.
    pub fn retain(&mut self, handle: InstanceHandle) {
        if let Some(instance) = self.slots.get_mut(handle) {
            instance.ref_count += 1;
        }
    }

    /// Undoes [`Instances::retain`].
    pub fn release(&mut self, handle: InstanceHandle) {
        if let Some(instance) = self.slots.get_mut(handle) {
            instance.ref_count = instance.ref_count.saturating_sub(1);
            if instance.is_removed && instance.ref_count == 0 {
                self.removed.push(handle);
            }
        }
    }

    /// Frees the slots of the removed instances that nothing refers to any more.
    pub fn free_unreferenced(&mut self, families: &mut Families) {
        let is_free = |it: &Instance| it.is_removed && it.ref_count == 0 && it.activation.is_none();
        while let Some(handle) = self.removed.pop() {
            if self.slots.get(handle).is_some_and(is_free)
                && let Some(family) = self.slots.remove(handle).and_then(|instance| instance.family)
            {
                families.release(family);
            }
        }
    }
}

// Changing one instance. Each of these does nothing if the handle is stale.
impl Instances {
    fn change(&mut self, handle: InstanceHandle, change: impl FnOnce(&mut Instance)) {
        if let Some(instance) = self.slots.get_mut(handle) {
            change(instance);
        }
    }

    /// Moves an instance, and gives it if it was anywhere else, so that the caller can update the spatial index.
    pub fn set_position(&mut self, handle: InstanceHandle, position: Vec3) -> Option<&Instance> {
        let instance = self.slots.get_mut(handle).filter(|instance| instance.position != position)?;
        self.summaries.mark_stale(handle.slot);
        instance.position = position;
        Some(instance)
    }

    /// Moves each attached instance to where its carrier is, and calls `moved` for those that were anywhere else.
    pub fn move_attached(
        &mut self,
        position_of: impl Fn(AgentId) -> Vec3,
        mut moved: impl FnMut(InstanceHandle, &Instance),
    ) {
        for &(carrier, handle) in &self.by_carrier {
            let position = position_of(carrier);
            if let Some(instance) = self.slots.get_mut(handle).filter(|instance| instance.position != position) {
                self.summaries.mark_stale(handle.slot);
                instance.position = position;
                moved(handle, instance);
            }
        }
    }

    /// Attaches a live instance to an agent, or to nobody, and records who has picked it up.
    pub fn set_carrier(&mut self, handle: InstanceHandle, carrier: Option<AgentId>, holder: Option<AgentId>) {
        let Some(instance) = self.slots.get_mut(handle) else { return };
        self.summaries.mark_stale(handle.slot);
        if let Some(old) = instance.carrier() {
            self.by_carrier.remove(&(old, handle));
        }
        if let Some(old) = instance.held_by {
            self.by_holder.remove(&(old, instance.id));
        }
        (instance.owner, instance.held_by) = (carrier.map(Owner::Agent), holder);
        self.by_carrier.extend(carrier.map(|carrier| (carrier, handle)));
        self.by_holder.extend(holder.map(|holder| (holder, instance.id)));
    }

    pub fn set_queue(&mut self, handle: InstanceHandle, queue: Option<ActivationHandle>) {
        let Some(instance) = self.slots.get_mut(handle) else { return };
        instance.queue = queue;
        if queue.is_some() {
            self.with_queue.insert(instance.id);
        } else {
            self.with_queue.remove(&instance.id);
        }
    }

    pub fn set_version(&mut self, handle: InstanceHandle, version: DefinitionId) {
        self.summaries.mark_stale(handle.slot);
        self.change(handle, |instance| instance.version = version);
    }

    /// Sets a fact, and gives its old value.
    pub fn replace_fact(&mut self, handle: InstanceHandle, fact: FactId, code: f64) -> Option<f64> {
        Some(std::mem::replace(&mut self.slots.get_mut(handle)?.facts[fact.index()], code))
    }

    pub fn set_expiry(&mut self, handle: InstanceHandle, expires_at: Option<Tick>) {
        let Some(instance) = self.slots.get_mut(handle) else { return };
        if let Some(earlier) = std::mem::replace(&mut instance.expires_at, expires_at) {
            self.by_expiry.remove(&(earlier, instance.id));
        }
        if let Some(tick) = expires_at {
            self.by_expiry.insert((tick, instance.id));
        }
    }

    pub fn set_next_sound(&mut self, handle: InstanceHandle, tick: Option<Tick>) {
        self.change(handle, |instance| instance.next_sound_at = tick);
    }

    pub fn set_echo(&mut self, handle: InstanceHandle, echo: Echo) {
        self.change(handle, |instance| instance.echo = Some(echo.into()));
    }

    pub fn set_ready_at(&mut self, handle: InstanceHandle, tick: Tick) {
        self.summaries.mark_stale(handle.slot);
        self.change(handle, |instance| instance.ready_at = tick);
    }

    pub fn start_gathering(&mut self, handle: InstanceHandle, ends_at: Tick) {
        self.change(handle, |instance| instance.gather_ends_at = Some(ends_at));
    }

    pub fn bind_child(&mut self, handle: InstanceHandle, child: InstanceHandle) {
        self.change(handle, |instance| instance.children.push(child));
    }

    /// An instance's family. A root is given one when it first needs it.
    pub fn family_or_new(&mut self, handle: InstanceHandle, families: &mut Families) -> Option<FamilyHandle> {
        Some(*self.slots.get_mut(handle)?.family.get_or_insert_with(|| families.start()))
    }

    /// Ties an activation to a dormant instance. A root that has been used before leaves its family, to start a new
    /// one.
    pub fn attach_activation(&mut self, handle: InstanceHandle, activation: ActivationHandle, families: &mut Families) {
        self.summaries.mark_stale(handle.slot);
        self.change(handle, |instance| {
            (instance.activation, instance.gather_ends_at) = (Some(activation), None);
            let is_reused = std::mem::replace(&mut instance.was_activated, true);
            if let Some(old) = instance.family.take_if(|_| instance.is_root && is_reused) {
                families.release(old);
            }
        });
    }

    /// Makes an instance dormant. If it has been removed, its slot can now be freed.
    pub fn detach_activation(&mut self, handle: InstanceHandle) {
        let Some(instance) = self.slots.get_mut(handle) else { return };
        self.summaries.mark_stale(handle.slot);
        instance.activation = None;
        if instance.is_removed {
            self.removed.push(handle);
        }
    }

    /// Records that one of the roles of an instance's activation has gained or lost a member.
    pub fn note_members_changed(&mut self, handle: InstanceHandle) {
        self.summaries.mark_stale(handle.slot);
    }

    pub fn add_knower(&mut self, handle: InstanceHandle, id: AgentId) {
        self.change(handle, |instance| _ = instance.known_by.insert(id));
    }

    /// Records that an agent has forgotten an instance. When the last one does, the wait of `gather` is called off.
    pub fn remove_knower(&mut self, handle: InstanceHandle, id: AgentId) {
        self.change(handle, |instance| {
            instance.known_by.remove(&id);
            if instance.known_by.is_empty() {
                instance.gather_ends_at = None;
            }
        });
    }

    /// An instance may outlast any number of agents, so its lists drop the dead ones each time that they have doubled.
    pub fn prune_past_users(&mut self, handle: InstanceHandle, agents: &Agents) {
        self.change(handle, |instance| {
            if (instance.used_by.len() + instance.back_offs.len() + 1).is_power_of_two() {
                instance.used_by.retain(|&id| agents.get_even_if_gone(id).is_some());
                instance.back_offs.retain(|&id, _| agents.get_even_if_gone(id).is_some());
            }
        });
    }

    /// Records that an agent is done with an instance and its trail. With `is_used_up`, it can never use it again.
    pub fn record_past_user(&mut self, handle: InstanceHandle, id: AgentId, is_used_up: bool) {
        let Some(instance) = self.slots.get_mut(handle) else { return };
        instance.back_offs.remove(&id);
        if is_used_up {
            self.summaries.mark_stale(handle.slot);
            instance.used_by.insert(id);
        }
        if let Some(trail) = self.trails.get_mut(&(instance.definition, instance.cause)) {
            trail.followed_by.insert(id);
        }
    }

    pub fn set_back_off(&mut self, handle: InstanceHandle, id: AgentId, back_off: BackOff) {
        self.change(handle, |instance| _ = instance.back_offs.insert(id, back_off));
    }
}
