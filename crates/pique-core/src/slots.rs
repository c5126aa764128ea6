//! Storage with handles that go stale.
//!
//! The order in which slots are reused is part of the saved state, since ids break ties. The slot-map crates rebuild
//! their free lists when they are deserialised, so a loaded world would go on differently.

use serde::{Deserialize, Serialize};

/// The handle of a value in [`Slots`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Handle {
    /// The slot, which is reused.
    pub slot: u32,
    generation: u32,
}

impl Handle {
    /// Sorts before every other handle.
    pub const FIRST: Self = Self { slot: 0, generation: 0 };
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

    /// The reverse of [`Slots::parts`]. `None` unless `free` lists each vacant slot once.
    pub fn from_parts(entries: Vec<(u32, Option<T>)>, free: Vec<u32>) -> Option<Self> {
        let mut listed = free.clone();
        listed.sort_unstable();
        let vacant = (0..).zip(&entries).filter(|(_, entry)| entry.1.is_none()).map(|(slot, _)| slot);
        vacant.eq(listed).then_some(Self { entries, free })
    }

    /// Every value, by slot, for changing.
    pub fn values_mut(&mut self) -> impl Iterator<Item = &mut T> {
        self.entries.iter_mut().filter_map(|entry| entry.1.as_mut())
    }

    /// Stores a value.
    pub fn insert(&mut self, value: T) -> Handle {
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
        Handle { slot, generation: entry.0 }
    }

    /// Takes a value out. Its handle is stale from then on.
    pub fn remove(&mut self, handle: Handle) -> Option<T> {
        let entry = self.entries.get_mut(handle.slot as usize).filter(|entry| entry.0 == handle.generation)?;
        let value = entry.1.take()?;
        entry.0 = entry.0.wrapping_add(1);
        self.free.push(handle.slot);
        Some(value)
    }

    /// The value, unless the handle is stale.
    pub fn get(&self, handle: Handle) -> Option<&T> {
        self.entries.get(handle.slot as usize).filter(|entry| entry.0 == handle.generation)?.1.as_ref()
    }

    /// The value, unless the handle is stale.
    pub fn get_mut(&mut self, handle: Handle) -> Option<&mut T> {
        self.entries.get_mut(handle.slot as usize).filter(|entry| entry.0 == handle.generation)?.1.as_mut()
    }

    /// Whatever is in a slot now.
    pub fn at(&self, slot: u32) -> Option<(Handle, &T)> {
        let (generation, value) = self.entries.get(slot as usize)?;
        Some((Handle { slot, generation: *generation }, value.as_ref()?))
    }

    /// Every value, by slot.
    pub fn iter(&self) -> impl Iterator<Item = (Handle, &T)> {
        (0..self.entries.len() as u32).filter_map(|slot| self.at(slot))
    }

    /// How many values there are.
    pub fn len(&self) -> usize {
        self.entries.len() - self.free.len()
    }

    /// Whether there are none.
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
