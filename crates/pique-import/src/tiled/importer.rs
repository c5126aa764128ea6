//! The state of a map's import, and the conversion of tile layers into obstacles.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::path::Path;

use glam::{IVec2, UVec2, Vec2};
use pique_level::ObstacleKind;
use pique_level::for_importers::{LevelData, Rect, at_height, check_extent, check_obstacle_count};

use super::cells::Block;
use super::files::MapFiles;
use super::placement::Placement;
use super::properties::{PLACING_CLASSES, Properties, Value, keyword};
use super::shapes::Outline;
use super::tileset::{ID_BITS, Tilesets};
use super::xml::Element;

/// The values that an object or a tile inherits from its layer, and a layer from its group.
pub(super) struct LayerContext<'a> {
    /// The layer's offset in pixels.
    pub offset: Vec2,
    pub class: &'a str,
    pub properties: &'a Properties,
}

/// The state of the import of one map.
pub(super) struct MapImporter<'a> {
    pub path: &'a Path,
    pub files: MapFiles<'a>,
    pub tilesets: Tilesets,
    pub data: LevelData,
    /// The map's size in tiles. It does not limit an infinite map.
    pub size: UVec2,
    pub is_infinite: bool,
    /// The size of a tile in pixels.
    pub tile: Vec2,
    /// The size of a tile in metres.
    pub scale: f32,
    /// The part of the map that has tiles, in tiles.
    pub tiled: Rect,
    /// The number of cells in the layers so far.
    pub cell_count: u64,
    /// Each agent's index in `data.placed`, with the patrol that it names.
    pub patrols: Vec<(usize, Value)>,
    /// The index in `data.placed` of each object that has its template's name.
    pub named_by_template: Vec<usize>,
    /// The id of each link's object.
    pub link_ids: Vec<u32>,
}

/// The obstacles of a tile, in pixels from the top left corner of its cell.
type CellObstacles = Vec<(ObstacleKind, Outline)>;

impl MapImporter<'_> {
    pub fn add_tile_layer(&mut self, layer: &Element, context: &LayerContext) -> Result<(), String> {
        let (name, mut known) = (layer.text("name"), HashMap::new());
        for block in Block::all_of(layer, self.size, self.is_infinite)? {
            let ids = (0..).zip(block.global_ids(&mut self.cell_count)?);
            for (index, global_id) in ids.filter(|(_, global_id)| global_id & ID_BITS != 0) {
                let at = block.origin + UVec2::new(index % block.size.x, index / block.size.x).as_ivec2();
                let about = |cause: String| format!("the tile at {}, {} of layer \"{name}\": {cause}", at.x, at.y);
                let obstacles = match known.entry(global_id) {
                    Entry::Occupied(entry) => entry.into_mut(),
                    Entry::Vacant(entry) => {
                        entry.insert(self.cell_obstacles(global_id, context, &about).map_err(about)?)
                    }
                };
                self.add_cell(at, obstacles, context).map_err(about)?;
            }
        }
        Ok(())
    }

    /// Works out how a tile blocks in one layer. `about` adds the tile's place to a warning.
    fn cell_obstacles(
        &mut self,
        global_id: u32,
        context: &LayerContext,
        about: &dyn Fn(String) -> String,
    ) -> Result<CellObstacles, String> {
        let Some(tile) = self.tilesets.find(global_id)? else { return Ok(Vec::new()) };
        tile.check_exists()?;
        let class = tile.data().class.as_str();
        if PLACING_CLASSES.contains(&keyword(class).as_str()) {
            let message = format!("its class `{class}` is ignored, because only an object can be one");
            self.data.warnings.push(about(message));
        }
        let placement = Placement::new(&tile, tile.tileset.fills_cell.then_some(self.tile));
        let obstacles = placement.obstacles(&[class, context.class], &[&tile.data().properties, context.properties])?;
        // A tile of another size than the grid stands on the bottom left corner of its cell.
        let shift = Vec2::Y * (self.tile.y - placement.size.y);
        Ok(obstacles.into_iter().map(|(kind, outline)| (kind, outline.map(|point| point + shift))).collect())
    }

    fn add_cell(&mut self, at: IVec2, obstacles: &CellObstacles, context: &LayerContext) -> Result<(), String> {
        let corner = at.as_vec2() + context.offset / self.tile;
        self.tiled = Rect { min: self.tiled.min.min(corner), max: self.tiled.max.max(corner + 1.0) };
        let origin = at.as_vec2() * self.tile + context.offset;
        for (kind, outline) in obstacles {
            self.block(*kind, &self.in_metres(outline.clone().map(|point| origin + point))?)?;
        }
        Ok(())
    }

    /// Adds the obstacles of an outline that is in metres.
    pub fn block(&mut self, kind: ObstacleKind, outline: &Outline) -> Result<(), String> {
        self.files.budget.spend(size_of_val(&outline.points[..]))?;
        outline.add_obstacles(kind, &mut self.data.obstacles);
        check_obstacle_count(self.data.obstacles.len())
    }

    pub fn in_metres(&self, outline: Outline) -> Result<Outline, String> {
        let outline = outline.map(|point| point / self.tile * self.scale);
        let too_far = |cause| format!("the level is too large: {cause}");
        outline.points.iter().try_for_each(|&point| check_extent(at_height(point, 0.0))).map_err(too_far)?;
        Ok(outline)
    }
}
