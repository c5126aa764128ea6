//! Orthogonal Tiled maps: tiles and shapes that block, and objects that place things.

mod files;
mod objects;
mod shapes;

use std::path::Path;

use glam::{IVec2, Vec2};
use tiled::{Layer, LayerTile, LayerType, Orientation, Properties, PropertyValue, TileData, TileLayer};

use self::shapes::Outline;
use super::Ground;
use super::cells::check_obstacle_count;
use crate::builder::{in_reach, positive};
use crate::geometry::{Rect, lifted};
use crate::parts::ObstacleKind;

pub(super) fn read(path: &Path, scale: f32) -> Result<Ground, String> {
    let map = files::load(path)?;
    if map.orientation != Orientation::Orthogonal {
        return Err(format!("its orientation is {}, but only orthogonal maps can be read", map.orientation));
    }
    let tile = Vec2::new(map.tile_width as f32, map.tile_height as f32);
    positive("the width or height of a tile", tile.min_element())?;
    let placeholder = Rect { min: Vec2::ZERO, max: Vec2::ONE };
    let mut reader =
        Reader { ground: Ground::new(placeholder)?, tile, scale, tiled: Rect::of([]), patrols: Vec::new() };
    map.layers().try_for_each(|layer| reader.add_layer(layer, Vec2::ZERO, ""))?;
    reader.hand_out_patrols()?;

    let Reader { mut ground, mut tiled, .. } = reader;
    if !map.infinite() || !tiled.min.is_finite() {
        tiled = Rect { min: Vec2::ZERO, max: Vec2::new(map.width as f32, map.height as f32) };
    }
    ground.area = Ground::new(Rect { min: tiled.min * scale, max: tiled.max * scale })?.area;
    shapes::join_boxes(&mut ground.obstacles);
    ground.ambient = number(&map.properties, "ambient")?.unwrap_or(1.0);
    ground.wall_loss = number(&map.properties, "wall_loss")?;
    Ok(ground)
}

/// A property that must be a number, if it is there. Tiled's default type is text, so that is read too.
fn number(properties: &Properties, name: &str) -> Result<Option<f32>, String> {
    let read = |value: &PropertyValue| match value {
        PropertyValue::FloatValue(value) => Some(*value),
        PropertyValue::IntValue(value) => Some(*value as f32),
        PropertyValue::StringValue(text) => text.trim().parse().ok(),
        _ => None,
    };
    let finite = |value| read(value).filter(|it| it.is_finite());
    properties
        .get(name)
        .map(|it| finite(it).ok_or_else(|| format!("its property `{name}` must be a number")))
        .transpose()
}

/// A property that must be true or false, if it is there.
fn flag(properties: &Properties, name: &str) -> Result<Option<bool>, String> {
    let read = |value: &PropertyValue| match value {
        PropertyValue::BoolValue(value) => Some(*value),
        PropertyValue::StringValue(text) => text.trim().to_ascii_lowercase().parse().ok(),
        _ => None,
    };
    properties.get(name).map(|it| read(it).ok_or_else(|| format!("its property `{name}` must be a bool"))).transpose()
}

/// A class or a layer's name as it is matched: in any case, and singular or plural.
fn keyword(class: &str) -> String {
    let class = class.trim().to_ascii_lowercase();
    class.strip_suffix('s').unwrap_or(&class).to_owned()
}

/// The obstacle that a class names, if it names one. The first of `properties` with a height gives that of cover.
fn obstacle_kind(class: &str, properties: &[&Properties]) -> Result<Option<ObstacleKind>, String> {
    Ok(match keyword(class).as_str() {
        "wall" | "collision" => Some(ObstacleKind::Wall),
        "window" => Some(ObstacleKind::Window),
        "water" => Some(ObstacleKind::Water),
        "cover" => Some(match properties.iter().find_map(|it| number(it, "height").transpose()).transpose()? {
            Some(height) => positive("its height", height).map(|()| ObstacleKind::Cover { height })?,
            None => ObstacleKind::LOW_COVER,
        }),
        _ => None,
    })
}

/// What an object or a tile takes from its layer.
struct Setting<'a> {
    /// In pixels.
    offset: Vec2,
    class: &'a str,
    properties: &'a Properties,
}

struct Reader {
    ground: Ground,
    /// The size of a tile in pixels, and in metres.
    tile: Vec2,
    scale: f32,
    /// The part of the map that has tiles, in tiles.
    tiled: Rect,
    /// Each agent's place in `ground.placed`, with the patrol that it names.
    patrols: Vec<(usize, PropertyValue)>,
}

impl Reader {
    fn add_layer(&mut self, layer: Layer, offset: Vec2, group_class: &str) -> Result<(), String> {
        let classes = [layer.user_type.as_str(), layer.name.as_str(), group_class];
        let class = classes.into_iter().find(|class| objects::has_meaning(class)).unwrap_or_default();
        let offset = offset + Vec2::new(layer.offset_x, layer.offset_y);
        let setting = Setting { offset, class, properties: &layer.properties };
        let mut add_tile = |at: IVec2, tile: Option<LayerTile>| {
            let outcome = tile.map_or(Ok(()), |tile| self.add_tile(at, tile, &setting));
            outcome.map_err(|cause| format!("the tile at {}, {} of layer \"{}\": {cause}", at.x, at.y, layer.name))
        };
        let cells =
            |columns: u32, rows: u32| (0..rows as i32).flat_map(move |y| (0..columns as i32).map(move |x| (x, y)));
        match layer.layer_type() {
            LayerType::Tiles(TileLayer::Finite(tiles)) => cells(tiles.width(), tiles.height())
                .try_for_each(|(x, y)| add_tile((x, y).into(), tiles.get_tile(x, y))),
            LayerType::Tiles(TileLayer::Infinite(tiles)) => {
                // They come in the order of a hash map.
                let mut chunks: Vec<_> = tiles.chunks().collect();
                chunks.sort_unstable_by_key(|&(place, _)| place);
                let (columns, rows) = (tiled::ChunkData::WIDTH, tiled::ChunkData::HEIGHT);
                chunks.into_iter().try_for_each(|(place, chunk)| {
                    let origin = IVec2::from(place) * IVec2::new(columns as i32, rows as i32);
                    cells(columns, rows)
                        .try_for_each(|(x, y)| add_tile(origin + IVec2::new(x, y), chunk.get_tile(x, y)))
                })
            }
            LayerType::Objects(objects) => objects.objects().try_for_each(|object| {
                self.add_object(object, &setting).map_err(|cause| objects::blame(object.id(), &object.name, &cause))
            }),
            LayerType::Group(group) => group.layers().try_for_each(|inner| self.add_layer(inner, offset, class)),
            LayerType::Image(_) => Ok(()),
        }
    }

    fn add_tile(&mut self, at: IVec2, tile: LayerTile, setting: &Setting) -> Result<(), String> {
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
        let origin = at.as_vec2() * self.tile + setting.offset + shift;
        self.add_tile_obstacles(data, size, setting, |point| {
            let point = if tile.flip_d { Vec2::new(point.y, point.x) } else { point };
            origin + Vec2::select(glam::BVec2::new(tile.flip_h, tile.flip_v), drawn - point, point)
        })
    }

    /// Adds a tile's collision shapes, or the whole of it if it blocks and has none. `place` maps it to map pixels.
    fn add_tile_obstacles(
        &mut self,
        data: &TileData,
        size: Vec2,
        setting: &Setting,
        place: impl Fn(Vec2) -> Vec2,
    ) -> Result<(), String> {
        let kind_with = |own: &Properties, class: &str| {
            let properties = [own, &data.properties, setting.properties];
            let classes = [class, data.user_type.as_str(), setting.class];
            classes.into_iter().find_map(|class| obstacle_kind(class, &properties).transpose()).transpose()
        };
        let shapes = data.collision.as_ref().map_or(&[][..], |layer| layer.object_data());
        for shape in shapes {
            let kind = kind_with(&shape.properties, &shape.user_type)?.unwrap_or(ObstacleKind::Wall);
            let outline = self.in_metres(Outline::of_shape(&shape.shape).placed_as(shape).map(&place))?;
            outline.add_obstacles(kind, &mut self.ground.obstacles);
        }
        let collides = flag(&data.properties, "collides")?.or(flag(setting.properties, "collides")?) == Some(true);
        let kind = kind_with(&data.properties, "")?.or(collides.then_some(ObstacleKind::Wall));
        if let Some(kind) = kind.filter(|_| shapes.is_empty()) {
            self.in_metres(Outline::of_box(size).map(&place))?.add_obstacles(kind, &mut self.ground.obstacles);
        }
        check_obstacle_count(self.ground.obstacles.len())
    }

    fn in_metres(&self, outline: Outline) -> Result<Outline, String> {
        let outline = outline.map(|point| point / self.tile * self.scale);
        let too_far = |cause| format!("the level is too large: {cause}");
        outline.points.iter().try_for_each(|&point| in_reach(lifted(point, 0.0))).map_err(too_far)?;
        Ok(outline)
    }
}

/// In pixels.
fn tile_size(data: &TileData, tileset: &tiled::Tileset) -> Vec2 {
    let own = data.image.as_ref().map(|image| Vec2::new(image.width as f32, image.height as f32));
    own.unwrap_or(Vec2::new(tileset.tile_width as f32, tileset.tile_height as f32))
}
