//! The instances that one agent knows of.
//!
//! An agent may know of hundreds, and most questions ask only which. So their handles are a list of their own, and the
//! few that the agent is watching are kept apart.

use glam::Vec3;
use pique_core::{Tick, prefetch_list};
use pique_perception::Memory;
use smallvec::SmallVec;

use super::InstanceHandle;

/// Where and when an instance was last sensed.
#[derive(Clone, Copy, Debug)]
pub(crate) struct LastSensed {
    pub position: Vec3,
    /// Where the instance seemed to be, which for a sound may be a doorway.
    pub apparent: Vec3,
    pub tick: Tick,
}

/// A subject, its awareness, whether it is in sight and noticed, its two positions, and when it was last sensed.
pub(crate) type SavedContact<K> = (K, (f32, bool, bool), [[f32; 3]; 2], Tick);

#[derive(Clone, Default)]
pub(crate) struct KnownInstances {
    /// The instances that the agent has noticed, sorted.
    noticed: SmallVec<[InstanceHandle; 3]>,
    /// One entry for each of `noticed`.
    last_sensed: Vec<LastSensed>,
    /// The instances that the agent has in sight or some awareness of, whether or not it has noticed them yet.
    watched: Memory<InstanceHandle>,
}

impl KnownInstances {
    /// The instances that the agent has noticed, and not merely glimpsed, sorted.
    #[inline]
    pub fn noticed(&self) -> &[InstanceHandle] {
        &self.noticed
    }

    /// Prefetches the lists, once the memory itself is in the cache.
    #[inline]
    pub fn prefetch_lists(&self) {
        if self.noticed.spilled() {
            prefetch_list(&self.noticed);
        }
        // Most steps read one entry of this, so a long list is not worth fetching.
        prefetch_list(&self.last_sensed[..self.last_sensed.len().min(6)]);
        self.prefetch_watched();
    }

    #[inline]
    pub fn prefetch_watched(&self) {
        prefetch_list(self.watched.contacts());
    }

    pub fn has_noticed(&self, handle: InstanceHandle) -> bool {
        self.noticed.binary_search(&handle).is_ok()
    }

    /// Gives `None` unless the agent has noticed the instance.
    pub fn get(&self, handle: InstanceHandle) -> Option<&LastSensed> {
        Some(&self.last_sensed[self.noticed.binary_search(&handle).ok()?])
    }

    pub fn sees(&self, handle: InstanceHandle) -> bool {
        self.watched.sees(handle)
    }

    /// The agent's awareness of an instance, from 0 to 1.
    pub fn awareness(&self, handle: InstanceHandle) -> f32 {
        self.watched.get(handle).map_or(0.0, |contact| contact.awareness)
    }

    pub fn is_empty(&self) -> bool {
        self.last_sensed.is_empty() && !self.is_watching()
    }

    pub fn is_watching(&self) -> bool {
        !self.watched.contacts().is_empty()
    }

    /// Records that an instance has been sensed now, and gives where it was thought to be if it was known already.
    #[inline]
    pub fn learn(&mut self, handle: InstanceHandle, position: Vec3, apparent: Vec3, now: Tick) -> Option<Vec3> {
        let sensed = LastSensed { position, apparent, tick: now };
        match self.noticed.binary_search(&handle) {
            Ok(index) => Some(std::mem::replace(&mut self.last_sensed[index], sensed).position),
            Err(index) => {
                self.insert(index, handle, sensed);
                None
            }
        }
    }

    fn insert(&mut self, index: usize, handle: InstanceHandle, sensed: LastSensed) {
        // Doubling the capacity would waste much of a crowd's memory.
        if self.last_sensed.len() == self.last_sensed.capacity() {
            let more = 3 + self.noticed.len() / 4;
            self.noticed.reserve_exact(more);
            self.last_sensed.reserve_exact(more);
        }
        self.noticed.insert(index, handle);
        self.last_sensed.insert(index, sensed);
    }

    /// Adds to the awareness of an instance in view. If the instance has been noticed by now, this gives the result of
    /// [`KnownInstances::learn`].
    pub fn glimpse(&mut self, handle: InstanceHandle, gain: f32, position: Vec3, now: Tick) -> Option<Option<Vec3>> {
        let is_noticed = self.watched.glimpse(handle, gain, position, now) || self.has_noticed(handle);
        is_noticed.then(|| self.learn(handle, position, position, now))
    }

    /// Ends a look. Each instance that it did not glimpse loses `drain` of its awareness.
    #[inline]
    pub fn end_look(&mut self, drain: f32) {
        if self.is_watching() {
            self.watched.end_look(drain, |_| {});
            self.watched.forget(|contact| contact.awareness <= 0.0 && !contact.in_sight);
        }
    }

    /// Forgets each instance that passes a test, which is also given when it was last sensed and whether it is in sight.
    #[inline]
    pub fn forget(&mut self, mut is_forgotten: impl FnMut(InstanceHandle, Tick, &dyn Fn() -> bool) -> bool) {
        let (noticed, watched) = (&mut self.noticed[..], &mut self.watched);
        if !watched.contacts().is_empty() {
            watched.forget(|it| {
                noticed.binary_search(&it.subject).is_err() && is_forgotten(it.subject, it.sensed_at, &|| false)
            });
        }
        let mut kept = 0;
        for index in 0..noticed.len() {
            let handle = noticed[index];
            if is_forgotten(handle, self.last_sensed[index].tick, &|| watched.sees(handle)) {
                watched.forget(|contact| contact.subject == handle);
                continue;
            }
            if kept < index {
                (noticed[kept], self.last_sensed[kept]) = (handle, self.last_sensed[index]);
            }
            kept += 1;
        }
        self.noticed.truncate(kept);
        self.last_sensed.truncate(kept);
    }

    /// Everything that the agent has noticed or glimpsed, sorted.
    pub fn contacts(&self) -> SmallVec<[SavedContact<InstanceHandle>; 8]> {
        let Self { noticed, last_sensed, watched } = self;
        let known = noticed.iter().zip(last_sensed).map(|(&handle, &LastSensed { position, apparent, tick })| {
            let (awareness, in_sight) = watched.get(handle).map_or((0.0, false), |it| (it.awareness, it.in_sight));
            (handle, (awareness, in_sight, true), [position.into(), apparent.into()], tick)
        });
        let mut all: SmallVec<_> = known.collect();
        for contact in watched.saved_contacts().filter(|contact| !self.has_noticed(contact.0)) {
            all.insert(all.partition_point(|other: &SavedContact<_>| other.0 < contact.0), contact);
        }
        all
    }

    /// Adds one of [`KnownInstances::contacts`] again.
    pub fn restore(&mut self, (handle, state, positions, tick): SavedContact<InstanceHandle>) {
        let (awareness, in_sight, is_noticed) = state;
        if is_noticed {
            self.learn(handle, positions[0].into(), positions[1].into(), tick);
        }
        if awareness > 0.0 || in_sight {
            self.watched.restore(handle, state, positions, tick);
        }
    }
}
