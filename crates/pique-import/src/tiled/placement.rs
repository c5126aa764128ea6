//! Works out where Tiled draws a tile within its box, and so where the tile blocks.

use glam::{BVec2, Vec2, Vec2Swizzles};
use pique_level::ObstacleKind;

use super::properties::{Properties, flag, obstacle_kind};
use super::shapes::Outline;
use super::tileset::TileRef;

/// A tile in the box that it is drawn in. Outlines are in pixels from the box's top left corner.
pub(super) struct Placement<'a> {
    tile: &'a TileRef,
    /// The size of the box.
    pub size: Vec2,
    /// The size at which the tile is drawn, if it is resized to fit the box.
    resized: Option<Vec2>,
}

impl<'a> Placement<'a> {
    /// Fits a tile into a box. With no size, the box is the tile's own.
    pub fn new(tile: &'a TileRef, size: Option<Vec2>) -> Self {
        let own = tile.size();
        let fit = |size: Vec2| if tile.tileset.keeps_proportions { own * (size / own).min_element() } else { size };
        Self { tile, size: size.unwrap_or(own), resized: size.map(fit) }
    }

    /// Moves a point of the resized tile to its place in the box.
    fn in_box(&self, point: Vec2) -> Vec2 {
        let drawn = self.resized.unwrap_or(self.size);
        let centred = point + (self.size - drawn) / 2.0;
        // A tile that is turned on its side still stands on the bottom left corner of its box.
        let turned =
            if self.tile.is_transposed { centred.yx() + Vec2::Y * (self.size.y - self.size.x) } else { centred };
        turned + self.tile.tileset.offset * (drawn / self.tile.size())
    }

    /// Returns the outline of the whole tile.
    pub fn outline(&self) -> Outline {
        Outline::of_box(self.resized.unwrap_or(self.size)).map(|point| self.in_box(point))
    }

    /// Flips and resizes a point of the tile's image, and moves it to its place in the box.
    fn place(&self, point: Vec2) -> Vec2 {
        let (own, flips) = (self.tile.size(), self.tile.flips);
        // A flip that follows the exchange of X and Y is a flip along the other axis before it.
        let flips = if self.tile.is_transposed { BVec2::new(flips.y, flips.x) } else { flips };
        let point = Vec2::select(flips, own - point, point);
        self.in_box(self.resized.map_or(point, |drawn| point * drawn / own))
    }

    /// Returns the tile's collision shapes, or the whole tile if it blocks and has none. The `classes` and the
    /// `properties` are those that a shape falls back on, nearest first.
    pub fn obstacles(
        &self,
        classes: &[&str],
        properties: &[&Properties],
    ) -> Result<Vec<(ObstacleKind, Outline)>, String> {
        let kind_with = |class: &str, own: &Properties| {
            let properties = [&[own], properties].concat();
            [&[class], classes].concat().iter().find_map(|it| obstacle_kind(it, &properties).transpose()).transpose()
        };
        let (TileRef { tileset, id, .. }, shapes) = (self.tile, &self.tile.data().shapes);
        let mut obstacles = Vec::new();
        for shape in shapes {
            let kind = kind_with(&shape.class, &shape.properties)?.unwrap_or(ObstacleKind::Wall);
            obstacles.push((kind, Outline::of_shape(shape).placed_as(shape).map(|point| self.place(point))));
        }
        if shapes.is_empty() {
            let collides = properties.iter().find_map(|it| flag(it, "collides").transpose()).transpose()?;
            let kind = kind_with("", &Properties::new())?.or((collides == Some(true)).then_some(ObstacleKind::Wall));
            obstacles.extend(kind.map(|kind| (kind, self.outline())));
        }
        let cause = if tileset.is_isometric && !shapes.is_empty() {
            "its collision shapes are isometric, but only orthogonal ones can be read"
        } else if self.tile.known_size().is_none() && !obstacles.is_empty() {
            "the file does not give its size, and images are not read: save the tileset again in Tiled"
        } else {
            return Ok(obstacles);
        };
        Err(format!("tile {id} of the tileset \"{}\": {cause}", tileset.name))
    }
}
