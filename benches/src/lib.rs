//! The benchmark workloads, and the code that measures them. They use only the public API, as a game would.
//!
//! This crate is internal: it may change in any release. Use `pique bench`.

mod case;
mod city;
mod floor;
mod game;
mod measure;
pub mod search;
mod sweep;
pub mod targets;
mod times;
mod town;

pub use case::Case;
pub use city::{City, Rooms};
pub use floor::Floor;
pub use measure::{Heap, Length, Measurement, Phases, Runner, Variant, Work, measure};
pub use sweep::{Point, Report, Run, Shard, Sweep};
pub use times::Times;
