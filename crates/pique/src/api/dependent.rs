//! Dependents: things whose position follows from an owner's, such as a missile in orbit or a carried lamp.

use pique_core::Name;
use serde::{Deserialize, Serialize};

use super::Subject;

/// Where a dependent is from its owner.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Orbit {
    /// Metres, over X and Z.
    pub radius: f32,
    /// Seconds for one turn. With 0, it keeps its side of whoever carries it.
    pub period: f64,
    /// Degrees, at time 0 or from the carrier's facing.
    pub phase: f32,
    /// Metres above its position at which it is looked for.
    pub height: f32,
}

impl Default for Orbit {
    fn default() -> Self {
        Self { radius: 0.0, period: 0.0, phase: 0.0, height: 1.2 }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Dependent {
    pub name: Name,
    /// An agent, or an older dependent.
    pub owner: Subject,
    pub orbit: Orbit,
}
