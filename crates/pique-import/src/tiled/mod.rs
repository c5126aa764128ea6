//! Imports orthogonal Tiled maps. Tiles and shapes become obstacles, and objects place agents, doors and the like.

mod cells;
mod files;
mod importer;
mod object;
mod objects;
mod placement;
mod project;
mod properties;
mod shapes;
mod sorting;
mod tileset;
mod xml;

use std::path::Path;

use glam::{UVec2, Vec2};
use pique_level::for_importers::{LevelData, Rect, check_positive, flat};

use self::files::MapFiles;
use self::importer::{LayerContext, MapImporter};
use self::object::Object;
use self::objects::about_object;
use self::project::Project;
use self::properties::{Properties, is_known_class, number, own_properties};
use self::tileset::Tilesets;
use self::xml::Element;
use crate::{LevelFiles, level_text};

pub(super) fn read(path: &Path, scale: f32, source: &dyn LevelFiles) -> Result<LevelData, String> {
    let map = Element::parse(&level_text(&source.read(path)?)?, "map")?;
    let orientation = map.attribute("orientation").unwrap_or("missing");
    if orientation != "orthogonal" {
        return Err(format!("its orientation is {orientation}, but only orthogonal maps can be read"));
    }
    let tile = map.pair("tilewidth", "tileheight", Vec2::ZERO)?;
    check_positive("the width or height of a tile", tile.min_element())?;
    let mut data = LevelData::new(Rect { min: Vec2::ZERO, max: Vec2::ONE })?;
    let mut files = MapFiles::new(source, Project::of_map(&map, path, source, &mut data.warnings)?);
    let mut properties = own_properties(&map, &files.project);
    files.add_defaults(&mut properties, map.class(), "map")?;
    data.ambient = number(&properties, "ambient")?.unwrap_or(1.0);
    data.wall_loss = number(&properties, "wall_loss")?;
    let mut importer = MapImporter {
        path,
        tilesets: Tilesets::read(&map, path, &mut files)?,
        files,
        data,
        size: UVec2::new(map.whole("width")?.unwrap_or(0), map.whole("height")?.unwrap_or(0)),
        is_infinite: map.choice("infinite", &[("0", false), ("1", true), ("false", false), ("true", true)])?,
        tile,
        scale,
        tiled: Rect::of([]),
        cell_count: 0,
        patrols: Vec::new(),
        named_by_template: Vec::new(),
        link_ids: Vec::new(),
    };
    importer.add_layers(&map, &LayerContext { offset: Vec2::ZERO, class: "", properties: &Properties::new() })?;
    importer.files.project.names_budget.spend(0)?;
    importer.assign_patrols()?;
    importer.separate_template_names();
    importer.separate_link_names();
    let area = LevelData::new(importer.area())?.area;
    shapes::join_boxes(&mut importer.data.obstacles);
    Ok(LevelData { area, ..importer.data })
}

impl MapImporter<'_> {
    /// Adds the layers of the map or of a group.
    fn add_layers(&mut self, parent: &Element, group: &LayerContext) -> Result<(), String> {
        for layer in parent.children.iter().filter(|it| matches!(it.name.as_str(), "layer" | "objectgroup" | "group")) {
            let classes = [layer.class(), layer.text("name"), group.class];
            let class = classes.into_iter().find(|class| is_known_class(class)).unwrap_or_default();
            let mut properties = own_properties(layer, &self.files.project);
            self.files.add_defaults(&mut properties, layer.class(), "layer")?;
            self.files.inherit(&mut properties, group.properties)?;
            let offset = group.offset + layer.pair("offsetx", "offsety", Vec2::ZERO)?;
            let (context, before) =
                (LayerContext { offset, class, properties: &properties }, self.data.obstacles.len());
            match layer.name.as_str() {
                "layer" => self.add_tile_layer(layer, &context)?,
                "objectgroup" => self.add_object_layer(layer, &context)?,
                _ => self.add_layers(layer, &context)?,
            }
            if layer.pair("parallaxx", "parallaxy", Vec2::ONE)? != Vec2::ONE && self.data.obstacles.len() > before {
                let name = layer.text("name");
                self.data.warnings.push(format!("layer \"{name}\": its obstacles are placed as if it had no parallax"));
            }
        }
        Ok(())
    }

    fn add_object_layer(&mut self, layer: &Element, context: &LayerContext) -> Result<(), String> {
        for element in layer.all("object") {
            let object = Object::read(element, self.path, &self.tilesets, &mut self.files)?;
            self.add_object(&object, context).map_err(|cause| about_object(object.id, &object.name, &cause))?;
        }
        Ok(())
    }

    /// Returns the level's extent in metres. That of an infinite map is its tiles', or with no tiles takes in its objects.
    fn area(&self) -> Rect {
        let stated = Rect { min: Vec2::ZERO, max: self.size.as_vec2() * self.scale };
        if !self.is_infinite {
            return stated;
        }
        if self.tiled.min.is_finite() {
            return Rect { min: self.tiled.min * self.scale, max: self.tiled.max * self.scale };
        }
        let walls = self.data.obstacles.iter().flat_map(|obstacle| obstacle.rect().corners());
        Rect::of(walls.chain(self.data.placed.iter().map(|placed| flat(placed.position))).chain(stated.corners()))
    }
}
