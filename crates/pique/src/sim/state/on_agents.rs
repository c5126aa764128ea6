//! The store of which agents pass which interests' `on_agents`.

use std::collections::BTreeMap;

use pique_core::{AgentId, DefinitionId};

use super::store::store;
use crate::api::InterestId;

store! {
    pub(crate) struct OnAgents, saved as SavedOnAgents {
        saved {
            /// The instance that was made when the agent began to pass. The entry stays if that is removed, so that no
            /// other is made until the agent has failed the test.
            made: BTreeMap<(AgentId, DefinitionId), InterestId>,
        }
    }
}

impl OnAgents {
    pub fn made_for(&self, id: AgentId, definition: DefinitionId) -> Option<InterestId> {
        self.made.get(&(id, definition)).copied()
    }

    /// The interests whose tests an agent passed when it was last tested.
    pub fn passed_by(&self, id: AgentId) -> impl Iterator<Item = DefinitionId> + '_ {
        self.made.range((id, DefinitionId(0))..=(id, DefinitionId(u32::MAX))).map(|(key, _)| key.1)
    }

    pub fn iter(&self) -> impl Iterator<Item = (AgentId, DefinitionId)> + '_ {
        self.made.keys().copied()
    }

    pub fn insert(&mut self, id: AgentId, definition: DefinitionId, instance: InterestId) {
        self.made.insert((id, definition), instance);
    }

    pub fn remove(&mut self, id: AgentId, definition: DefinitionId) -> Option<InterestId> {
        self.made.remove(&(id, definition))
    }

    pub fn remove_agent(&mut self, id: AgentId) {
        self.made.extract_if((id, DefinitionId(0))..=(id, DefinitionId(u32::MAX)), |_, _| true).for_each(drop);
    }
}
