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
            /// The agents who have noticed something, or may now be free for something that they remember.
            agents_to_offer_roles: Vec<AgentId>,
            /// The participants who may no longer be eligible for their roles.
            eligibility_checks: Vec<AgentId>,
        }
        derived {
            /// For each agent's slot, the tick before which the summaries rule out every instance that it knows of. A
            /// slot that is missing, as after a load, counts as 0.
            next_polls: Vec<u32>,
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

    /// Has the next Claim phase look for a role for an agent, among all that it knows of.
    pub fn add_agent(&mut self, id: AgentId) {
        self.agents_to_offer_roles.push(id);
    }

    /// Has the agent in a slot polled from a tick on, or sooner, since something that it knows of may be open to it then.
    pub fn poll_from(&mut self, slot: u32, tick: u32) {
        if let Some(next) = self.next_polls.get_mut(slot as usize) {
            *next = tick.min(*next);
        }
    }

    /// Lends the tick of each slot's next poll to the search for vacancies, which swaps it back afterwards.
    pub fn swap_next_polls(&mut self, other: &mut Vec<u32>) {
        std::mem::swap(&mut self.next_polls, other);
    }

    /// Takes the queued agents out, each once and in order.
    pub fn drain_agents(&mut self) -> impl Iterator<Item = AgentId> {
        self.agents_to_offer_roles.sort_unstable();
        self.agents_to_offer_roles.dedup();
        self.agents_to_offer_roles.drain(..)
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
