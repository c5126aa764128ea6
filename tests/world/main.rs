//! The integration tests of the `pique` crate, with one module for each guarantee.

mod actions;
mod common;
mod detail;
mod determinism;
mod extensions;
mod files;
mod host;
mod invariants;
mod limits;
mod lints;
mod liveness;
mod load_errors;
mod loading;
mod observers;
mod pack_sources;
mod patches;
mod replays;
mod rooms;
mod rules;
mod saves;
mod situations;
mod soak;
mod solid;
// The grid is private, so its file is compiled into these tests with the unit test that it holds.
#[allow(dead_code)]
#[path = "../../crates/pique/src/sim/state/sphere_grid.rs"]
mod sphere_grid;
mod touch;
mod updates;
mod why;
