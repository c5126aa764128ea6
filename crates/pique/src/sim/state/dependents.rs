//! The store of dependents: things whose place follows from an owner's, such as a missile in orbit or a carried lamp.

use std::collections::{BTreeMap, BTreeSet};

use pique_core::source::MAX_NESTING;

use super::store::store;
use crate::api::{Dependent, DependentId, Error, Subject};

store! {
    pub(crate) struct Dependents, saved as SavedDependents {
        saved {
            by_id: BTreeMap<DependentId, Dependent>,
            last_id: u64,
        }
        derived {
            /// [`Dependents::rebuild_index`] fills this in.
            by_owner: BTreeSet<(Subject, DependentId)>,
        }
    }
}

impl Dependents {
    pub fn get(&self, id: DependentId) -> Option<&Dependent> {
        self.by_id.get(&id)
    }

    /// Every dependent, oldest first.
    pub fn iter(&self) -> impl Iterator<Item = (DependentId, &Dependent)> {
        self.by_id.iter().map(|(&id, dependent)| (id, dependent))
    }

    /// A dependent, and then each dependent that owns it in turn.
    pub fn with_owners(&self, id: DependentId) -> impl Iterator<Item = &Dependent> {
        std::iter::successors(self.get(id), |dependent| match dependent.owner {
            Subject::Dependent(owner) => self.get(owner),
            _ => None,
        })
    }

    /// Adds a dependent whose owner exists.
    pub fn insert(&mut self, dependent: Dependent) -> Result<DependentId, Error> {
        match dependent.owner {
            Subject::Interest(_) => {
                return Err(Error::BadValue("only an agent or a dependent owns a dependent".into()));
            }
            Subject::Dependent(owner) if self.with_owners(owner).count() >= MAX_NESTING => {
                return Err(Error::BadValue(format!("dependents cannot nest deeper than {MAX_NESTING}")));
            }
            _ => {}
        }
        self.last_id += 1;
        let id = DependentId(self.last_id);
        self.by_owner.insert((dependent.owner, id));
        self.by_id.insert(id, dependent);
        Ok(id)
    }

    /// Removes a dependent, and all that it owns.
    pub fn remove(&mut self, id: DependentId) {
        if let Some(dependent) = self.by_id.remove(&id) {
            self.by_owner.remove(&(dependent.owner, id));
            self.remove_owned_by(Subject::Dependent(id));
        }
    }

    pub fn remove_owned_by(&mut self, owner: Subject) {
        self.take_owned_by(owner);
    }

    /// Removes all that something owns, at any depth, and gives it.
    pub fn take_owned_by(&mut self, owner: Subject) -> Vec<(DependentId, Dependent)> {
        // Most agents who despawn own nothing, so the first owner is kept out of the list, which would allocate.
        let (mut first, mut owners, mut taken) = (Some(owner), Vec::new(), Vec::new());
        while let Some(owner) = first.take().or_else(|| owners.pop()) {
            for (_, id) in self.by_owner.extract_if((owner, DependentId(0))..=(owner, DependentId(u64::MAX)), |_| true)
            {
                taken.extend(self.by_id.remove_entry(&id));
                owners.push(Subject::Dependent(id));
            }
        }
        taken
    }

    /// Undoes [`Dependents::take_owned_by`].
    pub fn put_back(&mut self, taken: BTreeMap<DependentId, Dependent>) {
        self.by_owner.extend(taken.iter().map(|(&id, dependent)| (dependent.owner, id)));
        self.by_id.extend(taken);
    }

    pub fn rebuild_index(&mut self) {
        self.by_owner = self.by_id.iter().map(|(&id, dependent)| (dependent.owner, id)).collect();
    }
}
