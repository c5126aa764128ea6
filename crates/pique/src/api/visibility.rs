//! The types that say who observes the world, and what they may see of it.

use pique_core::{AgentId, Name};
use serde::{Deserialize, Serialize};

use super::{DependentId, InterestId};

/// The agents whose senses an observer shares.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Viewpoint {
    /// The observer shares the senses of every member of the faction with this name.
    Faction(Name),
    /// The observer shares the senses of one agent.
    Agent(AgentId),
    /// The observer is told everything.
    Spectator,
}

/// Something that a side may or may not perceive.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Subject {
    /// An agent.
    Agent(AgentId),
    /// An instance of an interest.
    Interest(InterestId),
    /// A dependent.
    Dependent(DependentId),
}

/// What decides whether a side has something in view.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Visibility {
    /// The senses of the side's members decide. This is the default.
    Sensed,
    /// The game has revealed the subject, so it is in view wherever it is.
    Revealed,
    /// The game has hidden the subject, so it is never in view, unless it is one of the side's own members.
    Hidden,
}
