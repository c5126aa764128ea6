//! Per-observer views: what each side may know, as updates that a client applies to its replica.
//!
//! Observers with one viewpoint share a [`feed`], which finds what is visible, compares it with the last tick and
//! encodes the difference once. The encoding refers to entities by their index in an order that depends only on what is
//! in view, so it is the same whoever else is watching, and whenever they joined.
//! Each observer's own ids are sent beside it, and only for entities that have just come into view.

mod delayed;
mod entity;
mod event_filter;
mod feed;
mod replica;
mod snapshot;
mod update;
mod visibility;

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use pique_core::AgentId;
use pique_perception::Ray;

pub use delayed::DelayedFeed;
pub use entity::Entity;
pub(crate) use entity::EntityState;
pub(crate) use feed::{Cohort, Feed};
pub use replica::Replica;
pub(crate) use snapshot::{SnapshotEntry, ViewSnapshot};
pub use update::{Update, UpdateError};
pub(crate) use visibility::BatchedSightChecks;

use crate::api::{EntityKind, InterestId, Subject, Viewpoint};
use crate::sim::output::Output;
use crate::sim::query::SimView;
use crate::sim::state::{JoinedAt, ObserverChange};

/// The world's own identifier for anything that can be in view. Clients get an `EntityId` instead.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum EntityKey {
    Subject(Subject),
    Door(u32),
    Light(u32),
}

impl EntityKey {
    fn agent(id: AgentId) -> Self {
        Self::Subject(Subject::Agent(id))
    }

    fn interest(id: InterestId) -> Self {
        Self::Subject(Subject::Interest(id))
    }

    fn kind(self) -> EntityKind {
        match self {
            Self::Subject(Subject::Agent(_)) => EntityKind::Agent,
            Self::Subject(Subject::Interest(_)) => EntityKind::Interest,
            Self::Subject(Subject::Dependent(_)) => EntityKind::Dependent,
            Self::Door(_) => EntityKind::Door,
            Self::Light(_) => EntityKind::Light,
        }
    }
}

/// What every observer has been sent. Who the observers are is part of the simulation's state.
#[derive(Clone, Default)]
pub(crate) struct Feeds {
    pub by_viewpoint: BTreeMap<Viewpoint, Feed>,
    /// Where the level's doors and lights are. It is built when an observer first needs it.
    pub fixtures: Arc<OnceLock<visibility::Fixtures>>,
}

impl Feeds {
    /// Applies the joins and leaves of observers. A feed lasts for as long as it has an observer.
    pub fn follow(&mut self, changes: Vec<ObserverChange>) {
        for change in changes {
            match change {
                ObserverChange::Joined(viewpoint, joined) => {
                    self.by_viewpoint.entry(viewpoint).or_default().cohorts.entry(joined).or_default().size += 1;
                }
                ObserverChange::Left(viewpoint, joined) => self.remove_member(&viewpoint, joined),
            }
        }
    }

    fn remove_member(&mut self, viewpoint: &Viewpoint, joined: JoinedAt) {
        let Some(cohorts) = self.by_viewpoint.get_mut(viewpoint).map(|feed| &mut feed.cohorts) else { return };
        let Some(cohort) = cohorts.get_mut(&joined) else { return };
        cohort.size -= 1;
        if cohort.size == 0 && cohorts.remove(&joined).is_some() && cohorts.is_empty() {
            self.by_viewpoint.remove(viewpoint);
        }
    }

    /// Counts each observer in its cohort after a load, and says whether they all have one.
    pub fn count_members<'a>(&mut self, mut members: impl Iterator<Item = &'a (Viewpoint, JoinedAt)>) -> bool {
        members.all(|(viewpoint, joined)| {
            let cohort = self.by_viewpoint.get_mut(viewpoint).and_then(|feed| feed.cohorts.get_mut(joined));
            cohort.map(|cohort| cohort.size += 1).is_some()
        })
    }

    pub fn stream(&self, viewpoint: &Viewpoint, joined: JoinedAt) -> Option<(&Feed, &Cohort)> {
        let feed = self.by_viewpoint.get(viewpoint)?;
        Some((feed, feed.cohorts.get(&joined)?))
    }

    /// Copies the last step's updates from the feeds as they were before a reload, because a save does not hold them.
    pub fn keep_updates_of(&mut self, earlier: &Self) {
        for (viewpoint, feed) in &mut self.by_viewpoint {
            for (&joined, cohort) in &mut feed.cohorts {
                let same = earlier.stream(viewpoint, joined).filter(|(_, same)| same.sync_token == cohort.sync_token);
                cohort.update = same.and_then(|(_, same)| same.update.clone());
            }
        }
    }

    /// With `batch_rays`, the rays that the game is to cast for the observers.
    pub fn batched_rays(&self) -> impl Iterator<Item = Ray> + '_ {
        self.by_viewpoint.values().flat_map(|feed| &feed.batched.glances).flat_map(|(_, glance)| glance.rays())
    }

    /// Takes one answer for each of [`Feeds::batched_rays`].
    pub fn answer_batched_rays(&mut self, answers: &mut impl Iterator<Item = Option<f32>>) {
        for Feed { batched, .. } in self.by_viewpoint.values_mut() {
            let count = batched.glances.iter().map(|(_, glance)| glance.rays().len()).sum();
            batched.lights = answers.take(count).collect();
        }
    }

    pub fn drop_batched_glances(&mut self) {
        for feed in self.by_viewpoint.values_mut() {
            feed.batched = BatchedSightChecks::default();
        }
    }

    /// The Publish phase. It runs in parallel, and each job writes only its own feeds.
    pub fn publish(&mut self, view: SimView<'_>, out: &Output) {
        const FEEDS_IN_A_JOB: usize = 8;
        if view.state.observers.is_empty() {
            return;
        }
        let scene = visibility::Scene::new(view, &self.fixtures);
        let mut feeds: Vec<_> = self.by_viewpoint.iter_mut().collect();
        // A feed of a large world is a job's worth of work by itself.
        let size = if view.state.agents.slot_count() > 512 { 1 } else { FEEDS_IN_A_JOB };
        view.setup.workers.each(feeds.chunks_mut(size), |feeds| {
            for (viewpoint, feed) in feeds {
                feed.publish(visibility::Side::new(&scene, viewpoint), out);
            }
        });
    }
}
