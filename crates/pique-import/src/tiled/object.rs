//! Reads an object, together with what it inherits from its template, its tile and its class.

use std::path::Path;

use glam::Vec2;

use super::files::{MapFiles, beside};
use super::properties::{Properties, own_properties};
use super::tileset::{TileRef, Tilesets};
use super::xml::Element;

#[derive(Clone, Default, PartialEq)]
pub(super) enum Shape {
    #[default]
    Rectangle,
    Ellipse,
    Capsule,
    Point,
    Text,
    Polygon(Vec<Vec2>),
    Polyline(Vec<Vec2>),
}

/// An object of a layer, or one of a tile's collision shapes. Lengths are in pixels.
#[derive(Default)]
pub(super) struct Object {
    pub id: u32,
    pub name: String,
    pub has_templates_name: bool,
    pub class: String,
    pub position: Vec2,
    pub size: Vec2,
    /// The degrees by which it is turned clockwise about its position.
    pub rotation: f32,
    pub shape: Shape,
    pub tile: Option<TileRef>,
    pub properties: Properties,
}

impl Object {
    /// Reads an object of the file at `path`. Its own properties come first, then its template's, then its tile's, and
    /// then its class's.
    pub fn read(element: &Element, path: &Path, tilesets: &Tilesets, files: &mut MapFiles) -> Result<Self, String> {
        let mut object = Self::read_template(element, path, tilesets, files)?;
        if let Some(tile) = &object.tile {
            let inherited = if object.class.is_empty() { &tile.data().properties } else { &tile.data().own_properties };
            files.inherit(&mut object.properties, inherited)?;
        }
        let class = object.effective_class().to_owned();
        files.add_defaults(&mut object.properties, &class, "object")?;
        Ok(object)
    }

    /// Reads an object without the properties of its tile and its class, since an instance may have others.
    pub fn read_template(
        element: &Element,
        path: &Path,
        tilesets: &Tilesets,
        files: &mut MapFiles,
    ) -> Result<Self, String> {
        let base = match element.text("template") {
            "" => Default::default(),
            reference => files.template(beside(path, reference))?,
        };
        let mut properties = own_properties(element, &files.project);
        files.inherit(&mut properties, &base.properties)?;
        let or_inherited = |own: &str, inherited: &str| if own.is_empty() { inherited } else { own }.to_owned();
        let tile = tilesets.find(element.whole("gid")?.unwrap_or(0)).map_err(|cause| element.error(cause))?;
        let object = Self {
            id: element.whole("id")?.unwrap_or(0),
            name: or_inherited(element.text("name"), &base.name),
            has_templates_name: element.text("name").is_empty() && !base.name.is_empty(),
            class: or_inherited(element.class(), &base.class),
            position: element.pair("x", "y", Vec2::ZERO)?,
            size: element.pair("width", "height", base.size)?,
            rotation: element.number("rotation")?.unwrap_or(base.rotation),
            shape: own_shape(element)?.unwrap_or_else(|| base.shape.clone()),
            tile: tile.or_else(|| base.tile.clone()),
            properties,
        };
        let point_bytes = match &object.shape {
            Shape::Polygon(points) | Shape::Polyline(points) => size_of_val(&points[..]),
            _ => 0,
        };
        files.budget.spend(point_bytes + object.name.len() + object.effective_class().len())?;
        Ok(object)
    }

    /// Returns the object's class, or else its tile's.
    pub fn effective_class(&self) -> &str {
        self.tile.as_ref().filter(|_| self.class.is_empty()).map_or(&self.class, |tile| &tile.data().class)
    }

    /// Returns whether nothing has been said about the object: it has no name, class or properties.
    pub fn is_bare(&self) -> bool {
        self.name.is_empty() && self.effective_class().is_empty() && self.properties.is_empty()
    }
}

fn own_shape(object: &Element) -> Result<Option<Shape>, String> {
    for child in &object.children {
        return Ok(Some(match child.name.as_str() {
            "ellipse" => Shape::Ellipse,
            "capsule" => Shape::Capsule,
            "point" => Shape::Point,
            "text" => Shape::Text,
            "polygon" => Shape::Polygon(points(child)?),
            "polyline" => Shape::Polyline(points(child)?),
            _ => continue,
        }));
    }
    Ok(None)
}

fn points(shape: &Element) -> Result<Vec<Vec2>, String> {
    let point = |written: &str| {
        let point = written.split_once(',').and_then(|(x, y)| Some(Vec2::new(x.parse().ok()?, y.parse().ok()?)));
        point.filter(|point| point.is_finite()).ok_or_else(|| shape.error(format!("`{written}` is not a point `x,y`")))
    };
    shape.text("points").split_whitespace().map(point).collect()
}
