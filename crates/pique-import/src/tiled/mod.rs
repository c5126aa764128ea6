//! Imports orthogonal Tiled maps. Tiles and shapes become obstacles, and objects place agents, doors and the like.

mod files;
mod importer;
mod objects;
mod properties;
mod shapes;
mod sorting;

use pique_level::for_importers::{LevelData, Rect, check_positive};
use std::path::Path;

use glam::{IVec2, Vec2};
use tiled::{Layer, LayerTile, LayerType, Orientation, TileLayer};

use self::importer::{LayerContext, MapImporter};
use self::properties::{is_known_class, number};
use self::sorting::sorted;

pub(super) fn read(path: &Path, scale: f32) -> Result<LevelData, String> {
    let map = files::load(path)?;
    if map.orientation != Orientation::Orthogonal {
        return Err(format!("its orientation is {}, but only orthogonal maps can be read", map.orientation));
    }
    let tile = Vec2::new(map.tile_width as f32, map.tile_height as f32);
    check_positive("the width or height of a tile", tile.min_element())?;
    let placeholder = Rect { min: Vec2::ZERO, max: Vec2::ONE };
    let mut importer =
        MapImporter { data: LevelData::new(placeholder)?, tile, scale, tiled: Rect::of([]), patrols: Vec::new() };
    map.layers().try_for_each(|layer| importer.add_layer(layer, Vec2::ZERO, ""))?;
    importer.assign_patrols()?;

    let MapImporter { mut data, mut tiled, .. } = importer;
    if !map.infinite() || !tiled.min.is_finite() {
        tiled = Rect { min: Vec2::ZERO, max: Vec2::new(map.width as f32, map.height as f32) };
    }
    data.area = LevelData::new(Rect { min: tiled.min * scale, max: tiled.max * scale })?.area;
    shapes::join_boxes(&mut data.obstacles);
    data.ambient = number(&map.properties, "ambient")?.unwrap_or(1.0);
    data.wall_loss = number(&map.properties, "wall_loss")?;
    Ok(data)
}

impl MapImporter {
    fn add_layer(&mut self, layer: Layer, offset: Vec2, group_class: &str) -> Result<(), String> {
        let classes = [layer.user_type.as_str(), layer.name.as_str(), group_class];
        let class = classes.into_iter().find(|class| is_known_class(class)).unwrap_or_default();
        let offset = offset + Vec2::new(layer.offset_x, layer.offset_y);
        let context = LayerContext { offset, class, properties: &layer.properties };
        let mut add_tile = |at: IVec2, tile: Option<LayerTile>| {
            let outcome = tile.map_or(Ok(()), |tile| self.add_tile(at, tile, &context));
            outcome.map_err(|cause| format!("the tile at {}, {} of layer \"{}\": {cause}", at.x, at.y, layer.name))
        };
        let cells =
            |columns: u32, rows: u32| (0..rows as i32).flat_map(move |y| (0..columns as i32).map(move |x| (x, y)));
        match layer.layer_type() {
            LayerType::Tiles(TileLayer::Finite(tiles)) => cells(tiles.width(), tiles.height())
                .try_for_each(|(x, y)| add_tile((x, y).into(), tiles.get_tile(x, y))),
            LayerType::Tiles(TileLayer::Infinite(tiles)) => {
                // The chunks come from a hash map, so they are sorted to make the result deterministic.
                let chunks = sorted(&tiles.chunks().collect::<Vec<_>>(), |a, b| a.0.cmp(&b.0));
                let (columns, rows) = (tiled::ChunkData::WIDTH, tiled::ChunkData::HEIGHT);
                chunks.into_iter().try_for_each(|(place, chunk)| {
                    let origin = IVec2::from(place) * IVec2::new(columns as i32, rows as i32);
                    cells(columns, rows)
                        .try_for_each(|(x, y)| add_tile(origin + IVec2::new(x, y), chunk.get_tile(x, y)))
                })
            }
            LayerType::Objects(objects) => objects.objects().try_for_each(|object| {
                self.add_object(object, &context)
                    .map_err(|cause| objects::object_error(object.id(), &object.name, &cause))
            }),
            LayerType::Group(group) => group.layers().try_for_each(|inner| self.add_layer(inner, offset, class)),
            LayerType::Image(_) => Ok(()),
        }
    }
}
