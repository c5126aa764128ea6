//! The `UseInterest` state tree, which runs every role that has no tree of its own, with its tasks and conditions.

use pique_core::source::{Problem, parse_ron};
use pique_statetree::TreeDef;
use serde::{Deserialize, Serialize};

/// The event that a role's own tree gets when its activation moves to a newer instance.
pub const RETARGETED: &str = "Retargeted";

/// A phase of a role. The variants are in the order in which they run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename = "phase")]
#[non_exhaustive]
pub enum Phase {
    /// The agent turns toward the interest.
    React,
    /// The agent waits for a cue from another role.
    Converse,
    /// The agent goes to the interest.
    Approach,
    /// The agent uses the interest.
    Interact,
    /// The agent finishes off after using the interest.
    Conclude,
}

/// A task of the `UseInterest` tree.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum PhaseTask {
    /// Runs one phase with the role's data.
    Play(Phase),
    /// Asks for the activation to move on to the trail's next mark.
    FollowTrail,
}

/// A condition of the `UseInterest` tree.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum PhaseCondition {
    /// The role has data for the phase, and this participant should run it.
    Wants(Phase),
    /// The instance is a mark of a trail, and a newer mark is near enough to follow.
    TrailGoesOn,
}

/// Parses the definition of the `UseInterest` tree.
pub fn use_interest_tree() -> Result<TreeDef<PhaseTask, PhaseCondition>, Problem> {
    parse_ron(u32::MAX, include_str!("use_interest.ron"))
}
