//! Built-in levels and bodies.
//!
//! This crate is internal: it may change in any release. Depend on `pique`.
//!
//! A [`LevelBuilder`] makes a [`Level`], which never changes. A [`LevelState`] holds what does: its doors, its lights,
//! and the [`Block`]s that stand in it for a while.
//! A [`LevelView`] of the two answers the senses, and [`Bodies`] walk about in it.
//!
//! ```
//! use glam::Vec3;
//! use pique_core::{Rate, Workers};
//! use pique_level::{Bodies, BodyEvent, Driver, LevelBuilder, LevelState, StepSettings};
//!
//! let level = LevelBuilder::grid(&["..#..", "..#..", "....."], 1.0)?.build()?;
//! let state = LevelState::new(&level);
//! let mut bodies = Bodies::default();
//! bodies.insert(0, Vec3::new(0.5, 0.0, 0.5), glam::Vec2::X, 0.3, Driver::BuiltIn);
//! bodies.go(0, Vec3::new(4.5, 0.0, 0.5), 0.0, 1.4);
//! while bodies.is_going(0) {
//!     bodies.step(Some(level.view(&state)), Rate::default(), &Workers::Inline, StepSettings::default());
//! }
//! assert_eq!(bodies.events(), [(0, BodyEvent::Arrived)]);
//! # Ok::<(), pique_level::LevelError>(())
//! ```

mod access;
mod blocks;
mod bodies;
mod builder;
mod bytes;
mod cell_index;
mod error;
mod geometry;
mod grid;
mod level;
mod level_data;
mod limits;
mod links;
mod nav;
mod occluders;
mod parts;
mod place_queries;
mod recipe;
mod route_queries;
mod senses;
mod state;
mod terrain;
mod touch;
mod validate;
mod view;

pub use blocks::Block;
pub use bodies::{Bodies, BodyEvent, Driver, LONGEST_COAST, PathCounters, StepSettings};
pub use builder::LevelBuilder;
pub use error::{LevelError, LevelPart};
pub use level::{DEFAULT_RADIUS, Level, RADIUS_RANGE};
pub use links::Crossing;
pub use parts::{
    Door, DoorId, DoorState, Light, LightId, Link, LinkId, NoiseZone, Obstacle, ObstacleKind, Placed, PlacedKind,
    Property,
};
pub use route_queries::Journey;
pub use state::LevelState;
pub use validate::MAX_EXTENT;
pub use view::LevelView;

/// What `pique-import` needs in order to make the data of a level.
#[doc(hidden)]
pub mod for_importers {
    pub use crate::geometry::{NONE, Rect, at_height, flat, side, sides};
    pub use crate::grid::moving_ai;
    pub use crate::level_data::LevelData;
    pub use crate::limits::{check_cell_count, check_obstacle_count};
    pub use crate::nav::{Corner, Draft, Heightfield, convex_pieces};
    pub use crate::parts::STOREY_HEIGHT;
    pub use crate::terrain::Terrain;
    pub use crate::validate::{check_door, check_extent, check_light, check_link, check_positive, check_zone};
}
