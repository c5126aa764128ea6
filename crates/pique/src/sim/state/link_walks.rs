//! The store of the walks that lead over links.

use std::collections::BTreeMap;

use glam::Vec3;
use pique_core::{AgentId, Tick};
use pique_level::Crossing;

use super::store::store;

/// Where a walk is to end, and how fast it goes.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Destination {
    pub to: Vec3,
    pub within: f32,
    pub speed: f32,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum LinkStage {
    /// The agent is walking to the link.
    Approaching,
    /// The agent stands at the link. The lowest serial goes first.
    Waiting {
        serial: u64,
    },
    Crossing {
        from: Vec3,
        to: Vec3,
        began_at: Tick,
        ends_at: Tick,
    },
}

/// The next link on an agent's way.
#[derive(Clone, Copy, Debug)]
pub(crate) struct LinkWalk {
    pub crossing: Crossing,
    pub stage: LinkStage,
    /// It is `None` if the walk has been called off in the middle of a crossing.
    pub destination: Option<Destination>,
    /// How often others have kept the agent from getting to the link when its turn had come.
    pub tries: u32,
}

impl LinkWalk {
    pub fn is_crossing(&self) -> bool {
        matches!(self.stage, LinkStage::Crossing { .. })
    }
}

store! {
    pub(crate) struct LinkWalks, saved as SavedLinkWalks {
        saved {
            by_agent: BTreeMap<AgentId, LinkWalk>,
        }
    }
}

impl LinkWalks {
    #[inline]
    pub fn get(&self, id: AgentId) -> Option<LinkWalk> {
        self.by_agent.get(&id).copied()
    }

    pub fn iter(&self) -> impl Iterator<Item = (AgentId, LinkWalk)> + '_ {
        self.by_agent.iter().map(|(&id, &walk)| (id, walk))
    }

    pub fn set(&mut self, id: AgentId, walk: LinkWalk) {
        self.by_agent.insert(id, walk);
    }

    pub fn remove(&mut self, id: AgentId) -> Option<LinkWalk> {
        self.by_agent.remove(&id)
    }
}
