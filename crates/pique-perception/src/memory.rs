//! One character's memory of the things that it has sensed.

use serde::{Deserialize, Serialize};

/// A character's knowledge of one subject.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Contact<K> {
    /// The character or object that was sensed.
    pub subject: K,
    /// The awareness of the subject, from 0 to 1. The subject is seen when this reaches 1.
    pub awareness: f32,
    /// Whether the subject is seen now.
    pub in_sight: bool,
    /// Whether the subject has ever been seen or learnt of, and not merely glimpsed.
    pub noticed: bool,
    /// The position at which the subject was last sensed.
    pub position: [f32; 3],
    /// The position at which the subject then seemed to be, which for a sound may be a doorway.
    pub apparent: [f32; 3],
    /// The tick at which the subject was last sensed.
    pub sensed_at: u64,
    /// Whether the current look has glimpsed the subject.
    glimpsed: bool,
}

/// One character's contacts, sorted by subject.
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
    /// Returns every contact.
    pub fn contacts(&self) -> &[Contact<K>] {
        &self.contacts
    }

    /// Returns the contact for one subject.
    pub fn get(&self, subject: K) -> Option<&Contact<K>> {
        self.find(subject).ok().map(|index| &self.contacts[index])
    }

    /// Returns whether a subject is seen now.
    pub fn sees(&self, subject: K) -> bool {
        self.get(subject).is_some_and(|contact| contact.in_sight)
    }

    /// Adds `gain` to the awareness of a subject in view, and returns whether the subject has just become seen. A gain
    /// that is not above 0 means that the subject is not in view.
    pub fn glimpse(&mut self, subject: K, gain: f32, position: impl Into<[f32; 3]>, now: u64) -> bool {
        if gain.is_nan() || gain <= 0.0 {
            return false;
        }
        let position = position.into();
        let contact = self.find_or_insert(subject, position, position, now);
        contact.glimpsed = true;
        contact.awareness = (contact.awareness + gain).min(1.0);
        let is_new = contact.awareness == 1.0 && !contact.in_sight;
        contact.in_sight |= is_new;
        contact.noticed |= is_new;
        is_new
    }

    /// Ends a look. Each contact that the look did not glimpse loses `drain` of its awareness, and is passed to `lost`
    /// if it was in sight.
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

    /// Records where a subject is, or was at the tick `when`, from a source other than sight: hearing, touch or being
    /// told. A position that is older than the stored one is ignored. Returns whether the subject had not been noticed
    /// before.
    pub fn learn(
        &mut self,
        subject: K,
        position: impl Into<[f32; 3]>,
        apparent: impl Into<[f32; 3]>,
        when: u64,
    ) -> bool {
        let contact = self.find_or_insert(subject, position.into(), apparent.into(), when);
        !std::mem::replace(&mut contact.noticed, true)
    }

    /// Forgets each contact for which `is_forgotten` returns true, such as those last sensed too long ago.
    pub fn forget(&mut self, mut is_forgotten: impl FnMut(&Contact<K>) -> bool) {
        self.contacts.retain(|contact| !is_forgotten(contact));
    }

    /// Returns each contact as the arguments of `restore`, for saving. The patterns name every field, so that a new
    /// field does not compile until it is saved or marked as derived.
    #[doc(hidden)]
    pub fn saved_contacts(&self) -> impl Clone + Iterator<Item = (K, (f32, bool, bool), [[f32; 3]; 2], u64)> {
        let Self { contacts } = self;
        contacts.iter().map(|contact| {
            let Contact {
                subject,
                awareness,
                in_sight,
                noticed,
                position,
                apparent,
                sensed_at,
                // `end_look` clears this flag, and no save is made during a look.
                glimpsed: _,
            } = *contact;
            (subject, (awareness, in_sight, noticed), [position, apparent], sensed_at)
        })
    }

    /// Restores a saved contact: its awareness, whether it was in sight and noticed, and its two positions.
    #[doc(hidden)]
    pub fn restore(
        &mut self,
        subject: K,
        state: (f32, bool, bool),
        [position, apparent]: [[f32; 3]; 2],
        sensed_at: u64,
    ) {
        let contact = self.find_or_insert(subject, position, apparent, sensed_at);
        (contact.awareness, contact.in_sight, contact.noticed) = state;
    }

    fn find(&self, subject: K) -> Result<usize, usize> {
        self.contacts.binary_search_by_key(&subject, |contact| contact.subject)
    }

    /// Finds or adds the contact for a subject, and updates its positions unless it has newer ones.
    fn find_or_insert(
        &mut self,
        subject: K,
        position: [f32; 3],
        apparent: [f32; 3],
        sensed_at: u64,
    ) -> &mut Contact<K> {
        let index = self.find(subject).unwrap_or_else(|index| {
            let (awareness, in_sight, noticed, glimpsed) = (0.0, false, false, false);
            let contact = Contact { subject, awareness, in_sight, noticed, position, apparent, sensed_at, glimpsed };
            // Most characters know of only a few things, so doubling the capacity would waste much of a crowd's memory.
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
