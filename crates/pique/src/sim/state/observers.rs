//! The store of who is observing the world, and of what the game has revealed to each side or hidden from it.
//!
//! What observers are sent is no part of the simulation. That lives in `observe`, which follows the changes listed
//! here.

use std::collections::BTreeMap;

use pique_core::{Name, Tick};

use super::store::store;
use crate::api::{ObserverId, Subject, Viewpoint, Visibility};

/// When an observer joined: the tick, and how many of that tick's events had happened.
pub(crate) type JoinedAt = (Tick, u32);

/// An observer with this viewpoint and time of joining has come or gone.
#[derive(Clone)]
pub(crate) enum ObserverChange {
    Joined(Viewpoint, JoinedAt),
    Left(Viewpoint, JoinedAt),
}

store! {
    pub(crate) struct Observers, saved as SavedObservers {
        saved {
            last_id: u64,
            members: BTreeMap<ObserverId, (Viewpoint, JoinedAt)>,
            /// The observers that a scenario lists.
            named: BTreeMap<Name, ObserverId>,
            /// For each side, what the game has revealed (true) or hidden (false). Rules read this, so it is hashed.
            overrides: BTreeMap<Viewpoint, BTreeMap<Subject, bool>>,
        }
        derived {
            /// The changes that the feeds have yet to follow. The world takes them after every call.
            changes: Vec<ObserverChange>,
        }
    }
}

impl Observers {
    pub fn is_empty(&self) -> bool {
        self.members.is_empty()
    }

    pub fn get(&self, id: ObserverId) -> Option<&(Viewpoint, JoinedAt)> {
        self.members.get(&id)
    }

    pub fn named(&self) -> &BTreeMap<Name, ObserverId> {
        &self.named
    }

    pub fn add(&mut self, viewpoint: Viewpoint, name: Option<Name>, joined: JoinedAt) -> ObserverId {
        self.last_id += 1;
        let id = ObserverId(self.last_id);
        self.set_viewpoint(id, viewpoint, joined);
        if let Some(name) = name {
            self.named.insert(name, id);
        }
        id
    }

    /// Starts an observer's stream afresh, from a viewpoint.
    pub fn set_viewpoint(&mut self, id: ObserverId, viewpoint: Viewpoint, joined: JoinedAt) {
        self.remove(id);
        self.changes.push(ObserverChange::Joined(viewpoint.clone(), joined));
        self.members.insert(id, (viewpoint, joined));
    }

    /// Removes an observer, and says whether it was there.
    pub fn remove(&mut self, id: ObserverId) -> bool {
        let Some((viewpoint, joined)) = self.members.remove(&id) else { return false };
        self.changes.push(ObserverChange::Left(viewpoint, joined));
        true
    }

    pub fn remove_name(&mut self, name: &Name) {
        self.named.remove(name);
    }

    pub fn take_changes(&mut self) -> Vec<ObserverChange> {
        std::mem::take(&mut self.changes)
    }

    /// What the game has revealed to a side (true), or hidden from it (false).
    pub fn overrides_for(&self, side: &Viewpoint) -> Option<&BTreeMap<Subject, bool>> {
        self.overrides.get(side)
    }

    /// Reveals or hides something. Each time that a list has doubled, it drops the subjects or sides that have gone.
    pub fn set_visibility(
        &mut self,
        side: Viewpoint,
        subject: Subject,
        visibility: Visibility,
        exists: impl Fn(Subject) -> bool,
        side_exists: impl Fn(&Viewpoint) -> bool,
    ) {
        let own = self.overrides.entry(side).or_default();
        match visibility {
            Visibility::Sensed => own.remove(&subject),
            _ => own.insert(subject, visibility == Visibility::Revealed),
        };
        if own.len().is_power_of_two() {
            own.retain(|&subject, _| exists(subject));
        }
        if self.overrides.len().is_power_of_two() {
            self.overrides.retain(|side, own| !own.is_empty() && side_exists(side));
        }
    }
}
