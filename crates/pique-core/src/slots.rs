//! Storage with handles that go stale.
//!
//! The order in which slots are reused is part of the saved state, since ids break ties. The slot-map crates rebuild
//! their free lists when they are deserialised, so a loaded world would go on differently.

use std::cmp::Ordering;
use std::marker::PhantomData;

use serde::{Deserialize, Serialize};

/// The handle of a value in a [`Slots<T>`]. The type parameter keeps it from being used on other storage.
#[derive(Serialize, Deserialize)]
#[serde(bound = "")]
pub struct Handle<T> {
    /// The slot, which is reused.
    pub slot: u32,
    generation: u32,
    #[serde(skip)]
    of: PhantomData<fn() -> T>,
}

impl<T> Handle<T> {
    /// The handle that sorts before every other.
    pub const FIRST: Self = Self::new(0, 0);

    const fn new(slot: u32, generation: u32) -> Self {
        Self { slot, generation, of: PhantomData }
    }

    /// The handle as one number, which is quicker to compare than its two parts.
    fn key(self) -> u64 {
        u64::from(self.slot) << 32 | u64::from(self.generation)
    }
}

// The standard traits are written out, because deriving them would require them of `T` too.
impl<T> Clone for Handle<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Handle<T> {}

impl<T> PartialEq for Handle<T> {
    fn eq(&self, other: &Self) -> bool {
        self.key() == other.key()
    }
}

impl<T> Eq for Handle<T> {}

impl<T> PartialOrd for Handle<T> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl<T> Ord for Handle<T> {
    fn cmp(&self, other: &Self) -> Ordering {
        self.key().cmp(&other.key())
    }
}

impl<T> std::fmt::Debug for Handle<T> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "Handle({}v{})", self.slot, self.generation)
    }
}

/// Values that come and go, each at a fixed slot.
#[derive(Clone, Debug)]
pub struct Slots<T> {
    entries: Vec<(u32, Option<T>)>,
    free: Vec<u32>,
}

impl<T> Default for Slots<T> {
    fn default() -> Self {
        Self { entries: Vec::new(), free: Vec::new() }
    }
}

impl<T> Slots<T> {
    /// Each slot's generation and value, and the vacant slots, of which the last is used first.
    pub fn parts(&self) -> (&[(u32, Option<T>)], &[u32]) {
        (&self.entries, &self.free)
    }

    /// The reverse of [`Slots::parts`]. `None` unless `free` lists only vacant slots, and each of them once.
    pub fn from_parts(entries: Vec<(u32, Option<T>)>, free: Vec<u32>) -> Option<Self> {
        let mut listed = free.clone();
        listed.sort_unstable();
        let is_vacant = |&slot: &u32| entries.get(slot as usize).is_some_and(|entry| entry.1.is_none());
        (listed.iter().all(is_vacant) && listed.is_sorted_by(|left, right| left < right))
            .then_some(Self { entries, free })
    }

    /// How many slots there are, vacant ones included.
    pub fn slot_count(&self) -> usize {
        self.entries.len()
    }

    /// Stores a value.
    pub fn insert(&mut self, value: T) -> Handle<T> {
        let slot = self.free.pop().unwrap_or_else(|| {
            // Values may be large, and doubling would leave up to half of the memory idle.
            if self.entries.len() == self.entries.capacity() {
                self.entries.reserve_exact(4 + self.entries.len() / 8);
            }
            self.entries.push((0, None));
            self.entries.len() as u32 - 1
        });
        let entry = &mut self.entries[slot as usize];
        entry.1 = Some(value);
        Handle::new(slot, entry.0)
    }

    /// Takes a value out. Its handle is stale from then on.
    pub fn remove(&mut self, handle: Handle<T>) -> Option<T> {
        let entry = self.entries.get_mut(handle.slot as usize).filter(|entry| entry.0 == handle.generation)?;
        let value = entry.1.take()?;
        entry.0 = entry.0.wrapping_add(1);
        self.free.push(handle.slot);
        Some(value)
    }

    /// The value, unless the handle is stale.
    pub fn get(&self, handle: Handle<T>) -> Option<&T> {
        self.entries.get(handle.slot as usize).filter(|entry| entry.0 == handle.generation)?.1.as_ref()
    }

    /// Takes a value out, and reserves its slot, so that [`Slots::put_back`] makes its handle good again.
    pub fn take_out(&mut self, handle: Handle<T>) -> Option<T> {
        self.entries.get_mut(handle.slot as usize).filter(|entry| entry.0 == handle.generation)?.1.take()
    }

    /// Returns whether a handle's slot is vacant and has not been used again. It may still be on the free list.
    pub fn is_vacant(&self, handle: Handle<T>) -> bool {
        self.entries.get(handle.slot as usize).is_some_and(|entry| entry.0 == handle.generation && entry.1.is_none())
    }

    /// Undoes [`Slots::take_out`].
    pub fn put_back(&mut self, handle: Handle<T>, value: T) {
        if self.is_vacant(handle) {
            self.entries[handle.slot as usize].1 = Some(value);
        }
    }

    /// Frees the slot that [`Slots::take_out`] reserved, unless its value has been put back.
    pub fn free_if_taken_out(&mut self, handle: Handle<T>) {
        if self.is_vacant(handle) {
            self.entries[handle.slot as usize].0 = handle.generation.wrapping_add(1);
            self.free.push(handle.slot);
        }
    }

    /// The value, unless the handle is stale.
    pub fn get_mut(&mut self, handle: Handle<T>) -> Option<&mut T> {
        self.entries.get_mut(handle.slot as usize).filter(|entry| entry.0 == handle.generation)?.1.as_mut()
    }

    /// Prefetches the start of a slot.
    #[inline]
    pub fn prefetch(&self, slot: u32) {
        if let Some((generation, value)) = self.entries.get(slot as usize) {
            crate::prefetch(generation);
            crate::prefetch(value);
        }
    }

    /// The value that is in a slot now, with its handle.
    pub fn at(&self, slot: u32) -> Option<(Handle<T>, &T)> {
        let (generation, value) = self.entries.get(slot as usize)?;
        Some((Handle::new(slot, *generation), value.as_ref()?))
    }

    /// Every value, by slot.
    pub fn iter(&self) -> impl Iterator<Item = (Handle<T>, &T)> {
        (0..self.entries.len() as u32).filter_map(|slot| self.at(slot))
    }

    /// How many values there are, counting those that have been taken out.
    pub fn len(&self) -> usize {
        self.entries.len() - self.free.len()
    }

    /// Whether there are no values.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stale_handle_never_reaches_the_slots_next_value() {
        let mut slots = Slots::default();
        let first = slots.insert('a');
        assert_eq!(slots.remove(first), Some('a'));
        let second = slots.insert('b');
        assert_eq!(first.slot, second.slot);
        assert_eq!((slots.remove(first), slots.get(second), slots.len()), (None, Some(&'b'), 1));
    }
}
