//! Dialogue: contextual rules that pick barks and reactions, and `.sud` conversation scripts.
//!
//! This crate is internal: it may change in any release. Depend on `pique`.

pub mod rules;
pub mod script;
