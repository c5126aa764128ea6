//! The state of a map's import, and the conversion of tiles into obstacles.

use glam::{IVec2, Vec2};
use pique_level::ObstacleKind;
use pique_level::for_importers::{LevelData, Rect, at_height, check_extent, check_obstacle_count};
use tiled::{LayerTile, Properties, PropertyValue, TileData};

use super::properties::{flag, obstacle_kind};
use super::shapes::Outline;

/// The values that an object or a tile inherits from its layer.
pub(super) struct LayerContext<'a> {
    /// The layer's offset in pixels.
    pub offset: Vec2,
    pub class: &'a str,
    pub properties: &'a Properties,
}

/// The state of the import of one map.
pub(super) struct MapImporter {
    pub data: LevelData,
    /// The size of a tile in pixels.
    pub tile: Vec2,
    /// The size of a tile in metres.
    pub scale: f32,
    /// The part of the map that has tiles, in tiles.
    pub tiled: Rect,
    /// Each agent's index in `data.placed`, with the patrol that it names.
    pub patrols: Vec<(usize, PropertyValue)>,
}

impl MapImporter {
    pub fn add_tile(&mut self, at: IVec2, tile: LayerTile, context: &LayerContext) -> Result<(), String> {
        let tileset = tile.get_tileset();
        let data = tile.get_tile();
        if data.is_none() && tile.id() >= tileset.tilecount {
            return Err(format!("the tileset \"{}\" has no tile {}", tileset.name, tile.id()));
        }
        self.tiled = Rect { min: self.tiled.min.min(at.as_vec2()), max: self.tiled.max.max(at.as_vec2() + 1.0) };
        let blank = TileData::default();
        let data = data.as_deref().unwrap_or(&blank);
        let size = tile_size(data, tileset);
        let drawn = if tile.flip_d { Vec2::new(size.y, size.x) } else { size };
        // A tile larger than the grid stands on the bottom left corner of its cell.
        let shift = Vec2::new(tileset.offset_x as f32, tileset.offset_y as f32 + self.tile.y - drawn.y);
        let origin = at.as_vec2() * self.tile + context.offset + shift;
        self.add_tile_obstacles(data, size, context, |point| {
            let point = if tile.flip_d { Vec2::new(point.y, point.x) } else { point };
            origin + Vec2::select(glam::BVec2::new(tile.flip_h, tile.flip_v), drawn - point, point)
        })
    }

    /// Adds a tile's collision shapes, or the whole tile if it blocks and has none. `place` converts a point of the
    /// tile to the map's pixels.
    pub fn add_tile_obstacles(
        &mut self,
        data: &TileData,
        size: Vec2,
        context: &LayerContext,
        place: impl Fn(Vec2) -> Vec2,
    ) -> Result<(), String> {
        let kind_with = |own: &Properties, class: &str| {
            let properties = [own, &data.properties, context.properties];
            let classes = [class, data.user_type.as_str(), context.class];
            classes.into_iter().find_map(|class| obstacle_kind(class, &properties).transpose()).transpose()
        };
        let shapes = data.collision.as_ref().map_or(&[][..], |layer| layer.object_data());
        for shape in shapes {
            let kind = kind_with(&shape.properties, &shape.user_type)?.unwrap_or(ObstacleKind::Wall);
            let outline = self.in_metres(Outline::of_shape(&shape.shape).placed_as(shape).map(&place))?;
            outline.add_obstacles(kind, &mut self.data.obstacles);
        }
        let collides = flag(&data.properties, "collides")?.or(flag(context.properties, "collides")?) == Some(true);
        let kind = kind_with(&data.properties, "")?.or(collides.then_some(ObstacleKind::Wall));
        if let Some(kind) = kind.filter(|_| shapes.is_empty()) {
            self.in_metres(Outline::of_box(size).map(&place))?.add_obstacles(kind, &mut self.data.obstacles);
        }
        check_obstacle_count(self.data.obstacles.len())
    }

    pub fn in_metres(&self, outline: Outline) -> Result<Outline, String> {
        let outline = outline.map(|point| point / self.tile * self.scale);
        let too_far = |cause| format!("the level is too large: {cause}");
        outline.points.iter().try_for_each(|&point| check_extent(at_height(point, 0.0))).map_err(too_far)?;
        Ok(outline)
    }
}

/// Returns the size of a tile in pixels.
pub(super) fn tile_size(data: &TileData, tileset: &tiled::Tileset) -> Vec2 {
    let own = data.image.as_ref().map(|image| Vec2::new(image.width as f32, image.height as f32));
    own.unwrap_or(Vec2::new(tileset.tile_width as f32, tileset.tile_height as f32))
}
