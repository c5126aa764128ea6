//! The store of the turns of agents that have a `turn_rate`.

use std::collections::BTreeMap;

use glam::Vec2;
use pique_core::{AgentId, Tick};

use super::store::store;

#[derive(Clone, Copy, Debug)]
pub(crate) struct BodyTurn {
    /// The direction that the agent is turning to. The bodies hold the direction that it has reached.
    pub toward: Vec2,
    /// The tick at which the last turn that the agent was asked for is over.
    pub ends_at: Tick,
}

store! {
    pub(crate) struct Turns, saved as SavedTurns {
        saved {
            /// There is an entry for every agent that has a `turn_rate`.
            by_agent: BTreeMap<AgentId, BodyTurn>,
        }
    }
}

impl Turns {
    pub fn get(&self, id: AgentId) -> Option<&BodyTurn> {
        self.by_agent.get(&id)
    }

    pub fn get_mut(&mut self, id: AgentId) -> Option<&mut BodyTurn> {
        self.by_agent.get_mut(&id)
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = (AgentId, &mut BodyTurn)> {
        self.by_agent.iter_mut().map(|(&id, turn)| (id, turn))
    }

    /// Adds an agent that faces this way, unless it is there already.
    pub fn add(&mut self, id: AgentId, facing: Vec2) {
        self.by_agent.entry(id).or_insert(BodyTurn { toward: facing, ends_at: 0 });
    }

    pub fn remove(&mut self, id: AgentId) -> Option<BodyTurn> {
        self.by_agent.remove(&id)
    }
}
