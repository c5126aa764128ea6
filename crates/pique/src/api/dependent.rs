//! Dependents: things whose position follows from an owner's, such as a missile in orbit or a carried lamp.

use pique_core::Name;
use serde::{Deserialize, Serialize};

use super::Subject;

/// The position of a dependent relative to its owner.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Orbit {
    /// The horizontal distance from the owner, in metres.
    pub radius: f32,
    /// The seconds that one turn takes. With 0, the dependent stays on the same side of the agent that carries it.
    pub period: f64,
    /// The angle in degrees: at time 0 if the dependent circles, and otherwise from its carrier's facing.
    pub phase: f32,
    /// The height above the dependent's position, in metres, at which sight tests it.
    pub height: f32,
}

impl Default for Orbit {
    fn default() -> Self {
        Self { radius: 0.0, period: 0.0, phase: 0.0, height: 1.2 }
    }
}

/// Something whose position follows from its owner's, and that can be seen while its owner cannot.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Dependent {
    pub name: Name,
    /// The owner, which is an agent or an older dependent.
    pub owner: Subject,
    pub orbit: Orbit,
}
