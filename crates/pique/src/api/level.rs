//! Built-in geometry, for a world that is not made from a scenario.

use std::path::Path;
use std::sync::Arc;

use pique_level::{LevelBuilder, LevelError};

use super::{Error, within};

/// Walls, doors and lights for built-in bodies and senses. A clone shares the geometry.
///
/// For more than the base geometry, such as doors and lights, write a scenario and take its
/// [`settings`](crate::Scenario::settings).
#[derive(Clone)]
pub struct Level(pub(crate) Arc<pique_level::Level>);

impl Level {
    /// Makes an empty floor that starts at the origin and extends that many metres along X and Z.
    pub fn open(x: f32, z: f32) -> Result<Self, Error> {
        Self::build(LevelBuilder::open(glam::Vec2::new(x, z)))
    }

    /// Makes a level of square cells of `cell` metres, with columns along X and rows along Z. `#` is a wall.
    pub fn grid(rows: &[impl AsRef<str>], cell: f32) -> Result<Self, Error> {
        Self::build(LevelBuilder::grid(rows, cell))
    }

    /// Reads a level file, in which a cell, a tile or a unit is `scale` metres.
    pub fn file(path: impl AsRef<Path>, scale: f32) -> Result<Self, Error> {
        Self::build(pique_import::level_from_file(path.as_ref(), scale))
    }

    /// Builds the navmesh for bodies of this radius in metres, and the navmesh that carries sound. Without this call,
    /// the first step that needs a navmesh builds it. A world that is made from a scenario makes this call for the
    /// scenario's agents. It is an error if a mesh level cannot be baked for this radius.
    pub fn prepare(&self, radius: f32) -> Result<(), Error> {
        let radii = pique_level::RADIUS_RANGE;
        let radius = within("a radius", radius, f64::from(*radii.start())..=f64::from(*radii.end()))?;
        self.0.prepare(radius).map_err(Error::Level)
    }

    /// Builds a level again from the recipe that a save or a replay holds.
    pub(crate) fn from_recipe(recipe: &[u8]) -> Result<Self, Error> {
        pique_import::level_from_recipe(recipe)
            .map(|level| Self(level.into()))
            .map_err(|error| Error::Level(error.message))
    }

    fn build(builder: Result<LevelBuilder, LevelError>) -> Result<Self, Error> {
        builder
            .and_then(LevelBuilder::build)
            .map(|level| Self(level.into()))
            .map_err(|error| Error::Level(error.message))
    }
}

impl std::fmt::Debug for Level {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Level").field("bounds", &self.0.bounds()).finish_non_exhaustive()
    }
}
