//! The one tree that plays every role, and the words that it is written in.

use pique_core::source::{Problem, parse_ron};
use pique_statetree::TreeDef;
use serde::{Deserialize, Serialize};

/// The event that a role's own tree gets when its activation moves to a newer instance.
pub const RETARGETED: &str = "Retargeted";

/// A stretch of a role, in the order played.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename = "phase")]
#[non_exhaustive]
pub enum Phase {
    /// Turning toward the interest.
    React,
    /// Waiting for a cue from another role.
    Converse,
    /// Going to it.
    Approach,
    /// Using it.
    Interact,
    /// Winding up.
    Conclude,
}

/// A task of the `UseInterest` tree.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum PhaseTask {
    /// Plays one phase with the role's data.
    Play(Phase),
    /// Asks for the activation to move on to the trail's next mark.
    FollowTrail,
}

/// A condition of the `UseInterest` tree.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum PhaseCondition {
    /// The role has data for the phase, and this participant is to play it.
    Wants(Phase),
    /// The instance is a mark of a trail, with a newer one near enough.
    TrailGoesOn,
}

/// The `UseInterest` tree, as it is written.
pub fn use_interest_tree() -> Result<TreeDef<PhaseTask, PhaseCondition>, Problem> {
    parse_ron(u32::MAX, include_str!("use_interest.ron"))
}
