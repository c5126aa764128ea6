//! [Pique](pique)'s NPC behaviour in Bevy 0.19, with or without a renderer.
//!
//! Add [`PiquePlugin`], and spawn entities with an [`Agent`] or an [`Interest`]. The world steps once in each
//! `FixedUpdate`, and the [`Pique`] resource gives every call of [`pique::World`].
//!
//! ```no_run
//! # use bevy_app::prelude::*;
//! # use bevy_ecs::prelude::*;
//! # use bevy_transform::prelude::*;
//! use pique_bevy::{Agent, Interest, PiqueEvent, PiquePlugin};
//!
//! # let mut app = App::new();
//! app.add_plugins(PiquePlugin::new("stealth/pack.ron"))
//!     .add_systems(Startup, |mut commands: Commands| {
//!         commands.spawn((Agent::new("Guard"), Name::new("Abe"), Transform::from_xyz(3.0, 0.0, 2.0)));
//!         commands.spawn((Interest::new("HandPump"), Transform::from_xyz(7.0, 0.0, 5.0)));
//!     })
//!     .add_observer(|on: On<PiqueEvent>| println!("{}", on.event));
//! ```

mod asset;
mod components;
mod events;
mod lifecycle;
mod plugin;
mod poses;
mod resource;

pub use asset::PackAsset;
pub use components::{Agent, AgentHandle, Interest, InterestHandle, OwnBody, Player, SpawnFailed};
pub use events::{BodyRequest, Involved, PiqueEvent};
pub use pique;
pub use plugin::{PiquePlugin, PiqueSystems};
pub use poses::{facing_of, rotation_of};
pub use resource::Pique;
