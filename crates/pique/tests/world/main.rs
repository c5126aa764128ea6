//! The promises of the `pique` crate, one to a module.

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
mod load_errors;
mod loading;
mod observers;
mod patches;
mod replays;
mod rules;
mod saves;
mod situations;
mod soak;
mod updates;
mod why;
