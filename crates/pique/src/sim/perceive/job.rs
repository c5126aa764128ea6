//! What one job of Sense hands from each of its steps to the next.

use pique_core::AgentId;

use super::candidates::Sightings;
use super::news::News;
use crate::api::Sense;
use crate::sim::output::Warnings;
use crate::sim::state::{InstanceHandle, Looks};

/// The work of one job's agents.
#[derive(Default)]
pub(crate) struct SenseJob {
    pub(super) looks: Looks,
    /// The instances that were touched or felt nearby, which takes no ray.
    pub(super) felt: Vec<(AgentId, InstanceHandle, Sense)>,
    /// What the job's agents have been told.
    pub(super) news: Vec<(AgentId, News)>,
    pub(super) sightings: Sightings,
    pub(super) events: Vec<SenseEvent>,
    pub(super) warnings: Warnings,
}

/// Something that a parallel step of Sense has found, and that has to be acted on in order.
pub(super) enum SenseEvent {
    /// An agent has sensed an instance, perhaps for the first time.
    Sensed {
        agent: AgentId,
        instance: InstanceHandle,
        sense: Sense,
        is_first: bool,
    },
    Forgot(AgentId, InstanceHandle),
    /// The first agent has spotted the second.
    SawEnemy(AgentId, AgentId),
    /// The first agent has lost sight of the second, who was last seen at this position.
    LostEnemy(AgentId, AgentId, [f32; 3]),
    /// Someone is touching an instance, and so may be able to claim a role in it.
    Touched(InstanceHandle),
    /// An agent is no longer eligible for a role that it holds, or has lost touch with its instance.
    Ineligible(AgentId),
    /// An agent's level of detail has to change.
    DetailChanged(AgentId),
}
