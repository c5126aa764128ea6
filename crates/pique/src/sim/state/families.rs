//! The store of families. A family is a chain of interests, with its memory of who has taken part in which.
//!
//! A guard who investigated the smash ignores the glass that it left, because they are one family. He can still use
//! the interest that started the chain, which is the family's root.

use pique_core::{AgentId, Slots};
use pique_interest::Family;

use super::FamilyHandle;
use super::store::store;
use crate::api::InterestId;

store! {
    pub(crate) struct Families, saved as SavedFamilies {
        saved {
            slots: Slots<Family>,
            /// The families that lost their last reference in this tick. Hooks may still read them until it ends.
            unreferenced: Vec<FamilyHandle>,
        }
    }
}

impl Families {
    pub fn get(&self, handle: FamilyHandle) -> Option<&Family> {
        self.slots.get(handle)
    }

    /// Starts a family, which its root refers to.
    pub fn start(&mut self) -> FamilyHandle {
        self.slots.insert(Family { ref_count: 1, ..Family::default() })
    }

    pub fn record_participant(&mut self, handle: FamilyHandle, id: AgentId, member: InterestId) {
        if let Some(family) = self.slots.get_mut(handle) {
            family.record(id, member.0);
        }
    }

    /// Counts a reference from an instance or a waiting action, and says whether the family still exists.
    pub fn retain(&mut self, handle: FamilyHandle) -> bool {
        self.slots.get_mut(handle).map(|family| family.ref_count += 1).is_some()
    }

    /// Undoes [`Families::retain`].
    pub fn release(&mut self, handle: FamilyHandle) {
        if let Some(family) = self.slots.get_mut(handle) {
            family.ref_count = family.ref_count.saturating_sub(1);
            if family.ref_count == 0 {
                self.unreferenced.push(handle);
            }
        }
    }

    pub fn free_unreferenced(&mut self) {
        while let Some(handle) = self.unreferenced.pop() {
            if self.slots.get(handle).is_some_and(|family| family.ref_count == 0) {
                self.slots.remove(handle);
            }
        }
    }
}
