//! The promises of the `pique` crate, one to a module.

mod actions;
mod common;
mod determinism;
mod extensions;
mod host;
mod invariants;
mod loading;
mod observers;
mod rules;
mod situations;
mod soak;
mod updates;
