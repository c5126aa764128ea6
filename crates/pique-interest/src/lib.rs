//! Interests: their definitions, eligibility, role assignment, families, and the state tree that runs a role.
//!
//! This crate is internal: it may change in any release. Depend on `pique`.

mod assignment;
mod compile;
mod definition;
mod eligibility;
mod family;
mod source;
mod use_interest;

pub use assignment::{EligibleRoles, Opening, match_roles};
pub use compile::{Links, compile};
pub use definition::{
    Approach, Definition, Hooks, Light, Obstacle, ObstacleKind, Prefer, Protection, Queue, Reuse, Role, RoleHooks,
    Seat, Senses, Sound, TimedPhase, Users,
};
pub use eligibility::Eligibility;
pub use family::Family;
pub use source::InterestSource;
pub use use_interest::{Phase, PhaseCondition, PhaseTask, RETARGETED, use_interest_tree};

/// The most roles that an interest can have.
pub const MAX_ROLES: usize = 64;
