//! The benchmark workloads, and the code that measures them. They use only the public API, as a game would.
//!
//! This crate is internal: it may change in any release. Use `pique bench`.

mod city;
mod floor;
mod measure;
mod sweep;
pub mod targets;
mod times;

pub use city::{Case, City, Rooms};
pub use floor::Floor;
pub use measure::{Heap, Length, Measurement, Phases, Runner, Variant, Work, measure};
pub use sweep::{Point, Report, Run, Shard, Sweep};
pub use times::Times;
