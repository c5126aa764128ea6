//! The vocabulary that Pique's crates share.
//!
//! This crate is internal: it may change in any release. Depend on `pique`, `pique-statetree` or `pique-perception`.

mod random;
pub mod source;
mod time;
mod workers;

pub use random::{Random, key_of};
pub use time::{NEVER, Rate, Tick};
pub use workers::Workers;
