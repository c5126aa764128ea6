//! The store of what has changed since roles were last given out or checked.

use pique_core::AgentId;

use super::store::store;
use super::{ActivationHandle, InstanceHandle};

store! {
    pub(crate) struct ClaimQueue, saved as SavedClaimQueue {
        saved {
            /// The instances that may have a role to fill. The list may hold repeats.
            instances: Vec<InstanceHandle>,
            /// Activations whose members have perceived a newer instance of the same interest, each with that instance.
            retarget_offers: Vec<(ActivationHandle, InstanceHandle)>,
            /// The agents who may now be free for something that they remember.
            freed_agents: Vec<AgentId>,
            /// The participants who may no longer be eligible for their roles.
            eligibility_checks: Vec<AgentId>,
        }
    }
}

impl ClaimQueue {
    /// Has the next Claim phase look for agents to fill an instance's roles.
    pub fn add_instance(&mut self, handle: InstanceHandle) {
        self.instances.push(handle);
    }

    pub fn drain_instances(&mut self) -> impl Iterator<Item = InstanceHandle> {
        self.instances.drain(..)
    }

    pub fn offer_retarget(&mut self, activation: ActivationHandle, to: InstanceHandle) {
        self.retarget_offers.push((activation, to));
    }

    pub fn take_retarget_offers(&mut self) -> Vec<(ActivationHandle, InstanceHandle)> {
        std::mem::take(&mut self.retarget_offers)
    }

    pub fn add_freed_agent(&mut self, id: AgentId) {
        self.freed_agents.push(id);
    }

    /// Takes the freed agents out, each once.
    pub fn drain_freed_agents(&mut self) -> impl Iterator<Item = AgentId> {
        self.freed_agents.sort_unstable();
        self.freed_agents.dedup();
        self.freed_agents.drain(..)
    }

    /// Has a participant's eligibility checked the next time that hooks are flushed.
    pub fn queue_eligibility_check(&mut self, id: AgentId) {
        self.eligibility_checks.push(id);
    }

    pub fn eligibility_checks(&self) -> &[AgentId] {
        &self.eligibility_checks
    }

    /// Drops the first `count` eligibility_checks, which have been made.
    pub fn finish_eligibility_checks(&mut self, count: usize) {
        self.eligibility_checks.drain(..count);
    }
}
