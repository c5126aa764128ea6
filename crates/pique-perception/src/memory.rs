//! What one character knows of the things that it has sensed.

use serde::{Deserialize, Serialize};

/// What is known of one subject.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Contact<K> {
    /// Who or what it is.
    pub subject: K,
    /// From 0 to 1. The subject is seen when it reaches 1.
    pub awareness: f32,
    /// Whether it is seen now.
    pub in_sight: bool,
    /// Whether it has ever been seen or learnt of, and not merely glimpsed.
    pub noticed: bool,
    /// Where it was last sensed.
    pub position: [f32; 3],
    /// Where it then seemed to be, which for a sound may be a doorway.
    pub apparent: [f32; 3],
    /// The tick at which it was last sensed.
    pub sensed_at: u64,
    /// Whether the look in progress has taken it in.
    glimpsed: bool,
}

/// One character's contacts, in the order of their subjects.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Memory<K> {
    contacts: Vec<Contact<K>>,
}

impl<K> Default for Memory<K> {
    fn default() -> Self {
        Self { contacts: Vec::new() }
    }
}

impl<K: Copy + Ord> Memory<K> {
    /// Every contact.
    pub fn contacts(&self) -> &[Contact<K>] {
        &self.contacts
    }

    /// What is known of one subject.
    pub fn get(&self, subject: K) -> Option<&Contact<K>> {
        self.find(subject).ok().map(|index| &self.contacts[index])
    }

    /// Whether a subject is seen now.
    pub fn sees(&self, subject: K) -> bool {
        self.get(subject).is_some_and(|contact| contact.in_sight)
    }

    /// Adds `gain` to the awareness of a subject in view. Returns whether it has just come to be seen. A gain that is
    /// not above 0 means that it is not in view.
    pub fn glimpse(&mut self, subject: K, gain: f32, position: impl Into<[f32; 3]>, now: u64) -> bool {
        if gain.is_nan() || gain <= 0.0 {
            return false;
        }
        let position = position.into();
        let contact = self.touch(subject, position, position, now);
        contact.glimpsed = true;
        contact.awareness = (contact.awareness + gain).min(1.0);
        let is_new = contact.awareness == 1.0 && !contact.in_sight;
        contact.in_sight |= is_new;
        contact.noticed |= is_new;
        is_new
    }

    /// Ends a look. Whatever it did not glimpse loses `drain` of its awareness, and is lost if it was in sight.
    pub fn end_look(&mut self, drain: f32, mut lost: impl FnMut(&Contact<K>)) {
        self.contacts.retain_mut(|contact| {
            if !std::mem::take(&mut contact.glimpsed) {
                contact.awareness = (contact.awareness - drain.max(0.0)).max(0.0);
                if std::mem::take(&mut contact.in_sight) {
                    lost(contact);
                }
            }
            contact.noticed || contact.awareness > 0.0
        });
    }

    /// Learns where a subject is, or was at the tick `when`, by some way other than sight: hearing, touch, or being
    /// told. Older news than is held already is ignored. Returns whether the subject had not been noticed before.
    pub fn learn(
        &mut self,
        subject: K,
        position: impl Into<[f32; 3]>,
        apparent: impl Into<[f32; 3]>,
        when: u64,
    ) -> bool {
        let contact = self.touch(subject, position.into(), apparent.into(), when);
        !std::mem::replace(&mut contact.noticed, true)
    }

    /// Forgets each contact for which `is_forgotten` holds, such as those last sensed too long ago.
    pub fn forget(&mut self, mut is_forgotten: impl FnMut(&Contact<K>) -> bool) {
        self.contacts.retain(|contact| !is_forgotten(contact));
    }

    /// Puts back a contact that was saved: its awareness, whether it was in sight and noticed, and its two positions.
    #[doc(hidden)]
    pub fn restore(
        &mut self,
        subject: K,
        state: (f32, bool, bool),
        [position, apparent]: [[f32; 3]; 2],
        sensed_at: u64,
    ) {
        let contact = self.touch(subject, position, apparent, sensed_at);
        (contact.awareness, contact.in_sight, contact.noticed) = state;
    }

    fn find(&self, subject: K) -> Result<usize, usize> {
        self.contacts.binary_search_by_key(&subject, |contact| contact.subject)
    }

    fn touch(&mut self, subject: K, position: [f32; 3], apparent: [f32; 3], sensed_at: u64) -> &mut Contact<K> {
        let index = self.find(subject).unwrap_or_else(|index| {
            let (awareness, in_sight, noticed, glimpsed) = (0.0, false, false, false);
            let contact = Contact { subject, awareness, in_sight, noticed, position, apparent, sensed_at, glimpsed };
            // Most characters know of a few things, and doubling would leave much of a crowd's memory unused.
            if self.contacts.len() == self.contacts.capacity() {
                self.contacts.reserve_exact(1 + self.contacts.len() / 4);
            }
            self.contacts.insert(index, contact);
            index
        });
        let contact = &mut self.contacts[index];
        if sensed_at >= contact.sensed_at {
            (contact.position, contact.apparent, contact.sensed_at) = (position, apparent, sensed_at);
        }
        contact
    }
}
