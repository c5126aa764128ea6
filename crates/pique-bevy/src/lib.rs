//! [Pique](pique)'s NPC behaviour in Bevy 0.19, with or without a renderer.
//!
//! Add [`PiquePlugin`], and spawn entities with an [`Agent`] or an [`Interest`]. The world steps once in each
//! `FixedUpdate`, and the [`Pique`] resource gives every call of [`pique::World`].
//! `docs/bevy.md` is the manual, and `examples/headless.rs` a whole app.

mod asset;
mod asset_files;
mod components;
mod events;
mod fixtures;
mod lifecycle;
mod plugin;
mod poses;
mod resource;

pub use asset::PackAsset;
pub use components::{Agent, AgentHandle, Interest, InterestHandle, OwnBody, Player, SpawnFailed};
pub use events::{BodyRequest, Involved, PiqueEvent};
pub use fixtures::{OwnDoor, OwnLight};
pub use pique;
pub use plugin::{PiquePlugin, PiqueSystems};
pub use poses::{facing_of, rotation_of};
pub use resource::Pique;

/// Runs the manual's example as a test.
#[cfg(doctest)]
#[doc = include_str!("../../../docs/bevy.md")]
struct Manual;
