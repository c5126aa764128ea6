//! Per-observer views: what each side may know, as updates that a client applies to its replica.
//!
//! Observers with one viewpoint share a [`feed`], which looks, compares and encodes once. Its encoding names things by
//! their place in an order that follows from what is in view alone, so it is the same whoever else is watching, and
//! since when. Each observer's own ids travel beside it, and only for what has just come into view.

mod delayed;
mod entity;
mod feed;
mod look;
mod narrate;
mod replica;
mod shown;
mod update;

use std::collections::BTreeMap;

use pique_core::{AgentId, Name, Tick};

pub use delayed::DelayedFeed;
pub use entity::Entity;
pub(crate) use entity::Figure;
pub(crate) use feed::{Cohort, Feed};
pub(crate) use look::{Awaited, Fixtures};
pub use replica::Replica;
pub(crate) use shown::{Picture, Shown};
pub use update::{Update, UpdateError};

use crate::api::{DependentId, EntityId, EntityKind, InterestId, ObserverId, Subject, Viewpoint};
use crate::sim::{Output, Stage};

/// Anything that can be in view.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Thing {
    Subject(Subject),
    Door(u32),
    Light(u32),
}

impl Thing {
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

/// When an observer joined: the tick, and how many of that tick's events had happened.
pub(crate) type Joined = (Tick, u32);

#[derive(Clone, Default)]
pub(crate) struct Observers {
    pub last_id: u64,
    pub members: BTreeMap<ObserverId, (Viewpoint, Joined)>,
    /// Those that a scenario lists.
    pub named: BTreeMap<Name, ObserverId>,
    pub feeds: BTreeMap<Viewpoint, Feed>,
}

impl Observers {
    pub fn is_empty(&self) -> bool {
        self.members.is_empty()
    }

    pub fn add(&mut self, viewpoint: Viewpoint, name: Option<Name>, joined: Joined) -> ObserverId {
        self.last_id += 1;
        let id = ObserverId(self.last_id);
        self.seat(id, viewpoint, joined);
        self.named.extend(name.map(|name| (name, id)));
        id
    }

    pub fn seat(&mut self, id: ObserverId, viewpoint: Viewpoint, joined: Joined) {
        self.feeds.entry(viewpoint.clone()).or_default().cohorts.entry(joined).or_default().size += 1;
        self.members.insert(id, (viewpoint, joined));
    }

    pub fn remove(&mut self, id: ObserverId) -> Option<()> {
        let (viewpoint, joined) = self.members.remove(&id)?;

        let cohorts = &mut self.feeds.get_mut(&viewpoint)?.cohorts;
        let cohort = cohorts.get_mut(&joined)?;
        cohort.size -= 1;
        if cohort.size == 0 && cohorts.remove(&joined).is_some() && cohorts.is_empty() {
            self.feeds.remove(&viewpoint);
        }
        Some(())
    }

    pub fn stream(&self, id: ObserverId) -> Option<(&Feed, &Cohort)> {
        let (viewpoint, joined) = self.members.get(&id)?;
        let feed = self.feeds.get(viewpoint)?;
        Some((feed, feed.cohorts.get(joined)?))
    }

    /// Takes over the last step's updates, which a save does not hold.
    pub fn keep_updates_of(&mut self, earlier: &Self) {
        for (viewpoint, feed) in &mut self.feeds {
            for (joined, cohort) in &mut feed.cohorts {
                let same = earlier.feeds.get(viewpoint).and_then(|feed| feed.cohorts.get(joined));
                cohort.update = same.filter(|same| same.link == cohort.link).and_then(|same| same.update.clone());
            }
        }
    }

    /// The Publish phase. No feed reads another.
    pub fn publish(&mut self, stage: Stage<'_>, out: &Output) {
        const FEEDS_IN_A_JOB: usize = 8;
        if self.is_empty() {
            return;
        }
        let scene = look::Scene::new(stage);
        let mut feeds: Vec<_> = self.feeds.iter_mut().collect();
        // A feed of a large world is a job's worth of work by itself.
        let size = if stage.state.agents.len() > 512 { 1 } else { FEEDS_IN_A_JOB };
        stage.setup.workers.each(feeds.chunks_mut(size), |feeds| {
            feeds.iter_mut().for_each(|(viewpoint, feed)| feed.publish(look::Side::new(&scene, viewpoint), out));
        });
    }
}
