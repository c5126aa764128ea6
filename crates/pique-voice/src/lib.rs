//! What characters say.
//!
//! This crate is internal: it may change in any release. Depend on `pique`.

pub mod rules;
pub mod script;
