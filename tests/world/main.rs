//! The integration tests of the `pique` crate, with one module for each guarantee.

mod actions;
// The grid is private, so its file is compiled into these tests with the unit test that it holds.
#[allow(dead_code, reason = "the test calls only part of the grid")]
#[path = "../../crates/pique/src/sim/state/circle_grid.rs"]
mod circle_grid;
mod common;
mod detail;
mod determinism;
mod extensions;
mod files;
mod game_bodies;
mod game_code;
mod game_fixtures;
mod game_questions;
mod growth;
mod host;
mod invariants;
mod level_files;
mod limits;
mod lints;
mod liveness;
mod load_errors;
mod loading;
mod manual_examples;
mod missions;
mod observers;
mod pack_sources;
mod patches;
mod people;
mod people_authoring;
mod places;
mod places_authoring;
mod replays;
mod reuse;
mod ron_errors;
mod rooms;
mod rules;
mod saves;
mod situations;
mod soak;
mod solid;
mod streaming;
mod touch;
mod updates;
mod watching;
mod why;
