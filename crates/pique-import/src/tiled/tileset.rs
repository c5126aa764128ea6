//! Reads tilesets, and finds the tile that a global id stands for.

use std::collections::BTreeMap;
use std::path::Path;
use std::rc::Rc;

use glam::{BVec2, Vec2};

use super::files::{MapFiles, beside};
use super::object::Object;
use super::properties::{Properties, own_properties};
use super::shapes::Outline;
use super::xml::Element;

/// The top four bits of a global id are flags. The lowest of them turns a hexagonal tile, and means nothing here.
pub(super) const ID_BITS: u32 = (1 << 28) - 1;
const FLIPS_ACROSS: u32 = 1 << 31;
const FLIPS_DOWN: u32 = 1 << 30;
const FLIPS_DIAGONALLY: u32 = 1 << 29;

/// The point of a tile object that its position refers to, as fractions of its size.
const ANCHORS: [(&str, Vec2); 10] = [
    ("unspecified", Vec2::new(0.0, 1.0)),
    ("topleft", Vec2::new(0.0, 0.0)),
    ("top", Vec2::new(0.5, 0.0)),
    ("topright", Vec2::new(1.0, 0.0)),
    ("left", Vec2::new(0.0, 0.5)),
    ("center", Vec2::new(0.5, 0.5)),
    ("right", Vec2::new(1.0, 0.5)),
    ("bottomleft", Vec2::new(0.0, 1.0)),
    ("bottom", Vec2::new(0.5, 1.0)),
    ("bottomright", Vec2::new(1.0, 1.0)),
];

#[derive(Default)]
pub(super) struct Tile {
    pub class: String,
    pub own_properties: Properties,
    /// Its own properties, and its class's defaults.
    pub properties: Properties,
    /// The size of its own image, or of its part of that. A side that the file does not give is 0.
    image_size: Option<Vec2>,
    /// Its collision shapes, apart from those that have no area or length.
    pub shapes: Vec<Object>,
}

impl Tile {
    fn read(element: &Element, path: &Path, files: &mut MapFiles) -> Result<Self, String> {
        let mut shapes = Vec::new();
        for shape in element.all("objectgroup").flat_map(|group| group.all("object")) {
            let object = Object::read(shape, path, &Tilesets::default(), files)?;
            if object.tile.is_some() {
                return Err(shape.error("a tile's collision shape cannot be a tile itself"));
            }
            if !Outline::of_shape(&object).is_empty() {
                shapes.push(object);
            }
        }
        let size_of_part = |image: &Element| {
            let part = element.pair("width", "height", Vec2::ZERO)?;
            Ok::<_, String>(Vec2::select(part.cmpgt(Vec2::ZERO), part, image.pair("width", "height", Vec2::ZERO)?))
        };
        let (class, own_properties) = (element.class().to_owned(), own_properties(element, &files.project));
        let mut properties = own_properties.clone();
        files.add_defaults(&mut properties, &class, "tile")?;
        let image_size = element.child("image").map(size_of_part).transpose()?;
        Ok(Self { class, own_properties, properties, image_size, shapes })
    }
}

pub(super) struct Tileset {
    pub name: String,
    tile_size: Vec2,
    /// The number of tiles, if the file says it or gives the size of the image.
    count: Option<u32>,
    /// The tiles about which the file says something, and what stands for the others.
    tiles: BTreeMap<u32, Tile>,
    plain_tile: Tile,
    /// The pixels by which every tile is moved when it is drawn.
    pub offset: Vec2,
    pub anchor: Vec2,
    /// Whether a tile layer draws each tile at the size of the map's cells.
    pub fills_cell: bool,
    /// Whether a tile that is drawn at another size keeps its proportions.
    pub keeps_proportions: bool,
    pub is_isometric: bool,
}

impl Tileset {
    /// Reads a tileset of the file at `path`.
    pub fn read(element: &Element, path: &Path, files: &mut MapFiles) -> Result<Self, String> {
        let mut tiles = BTreeMap::new();
        for tile in element.all("tile") {
            tiles.insert(tile.whole("id")?.unwrap_or(0), Tile::read(tile, path, files)?);
        }
        let tile_size = element.pair("tilewidth", "tileheight", Vec2::ZERO)?;
        let count = match element.child("image") {
            // The stated count is out of date if the image has grown since.
            Some(image) => element.whole("tilecount")?.max(tiles_in_image(element, image, tile_size)?),
            None => element.whole("tilecount")?.or(Some(0)),
        };
        Ok(Self {
            name: element.text("name").to_owned(),
            tile_size,
            count,
            tiles,
            plain_tile: Tile::default(),
            offset: element.child("tileoffset").map_or(Ok(Vec2::ZERO), |offset| offset.pair("x", "y", Vec2::ZERO))?,
            anchor: element.choice("objectalignment", &ANCHORS)?,
            fills_cell: element.choice("tilerendersize", &[("tile", false), ("grid", true)])?,
            keeps_proportions: element.choice("fillmode", &[("stretch", false), ("preserve-aspect-fit", true)])?,
            is_isometric: element.child("grid").is_some_and(|grid| grid.text("orientation") == "isometric"),
        })
    }
}

fn tiles_in_image(tileset: &Element, image: &Element, tile_size: Vec2) -> Result<Option<u32>, String> {
    let size = image.pair("width", "height", Vec2::ZERO)?;
    let (margin, spacing) = (tileset.number("margin")?.unwrap_or(0.0), tileset.number("spacing")?.unwrap_or(0.0));
    let count = ((size - margin + spacing) / (tile_size + spacing)).as_uvec2();
    Ok((size.min_element() > 0.0).then(|| count.x.saturating_mul(count.y)))
}

/// One use of a tile, in a layer or by an object.
#[derive(Clone)]
pub(super) struct TileRef {
    pub tileset: Rc<Tileset>,
    pub id: u32,
    /// Whether X and Y change places. That comes before the other flips.
    pub is_transposed: bool,
    pub flips: BVec2,
}

impl TileRef {
    pub fn data(&self) -> &Tile {
        self.tileset.tiles.get(&self.id).unwrap_or(&self.tileset.plain_tile)
    }

    pub fn check_exists(&self) -> Result<(), String> {
        let Tileset { name, count, tiles, .. } = &*self.tileset;
        if tiles.contains_key(&self.id) || count.is_none_or(|count| self.id < count) {
            return Ok(());
        }
        Err(format!("the tileset \"{name}\" has no tile {}", self.id))
    }

    /// Returns the tile's size in pixels, if the file gives it.
    pub fn known_size(&self) -> Option<Vec2> {
        Some(self.data().image_size.unwrap_or(self.tileset.tile_size)).filter(|size| size.min_element() > 0.0)
    }

    /// Returns the tile's size in pixels, or a guess that is good enough for a tile that does not block.
    pub fn size(&self) -> Vec2 {
        self.known_size().unwrap_or(self.tileset.tile_size.max(Vec2::ONE))
    }
}

/// The tilesets of a map or a template, by the global id of the first tile of each.
#[derive(Default)]
pub(super) struct Tilesets(BTreeMap<u32, Rc<Tileset>>);

impl Tilesets {
    /// Reads the tilesets that the root of the file at `path` holds or refers to.
    pub fn read(root: &Element, path: &Path, files: &mut MapFiles) -> Result<Self, String> {
        let mut tilesets = BTreeMap::new();
        for element in root.all("tileset") {
            let tileset = match element.text("source") {
                "" => Tileset::read(element, path, files)?.into(),
                reference => files.tileset(beside(path, reference))?,
            };
            // An empty tileset has the same first id as the next, which therefore takes its place.
            tilesets.insert(element.whole("firstgid")?.unwrap_or(1), tileset);
        }
        Ok(Self(tilesets))
    }

    /// Returns the tile that a global id stands for, or `None` if it stands for an empty cell.
    pub fn find(&self, global_id: u32) -> Result<Option<TileRef>, String> {
        let (id, has) = (global_id & ID_BITS, |flag: u32| global_id & flag != 0);
        if id == 0 {
            return Ok(None);
        }
        let found = self.0.range(..=id).next_back();
        let (first, tileset) = found.ok_or_else(|| format!("the file names no tileset that has the tile {id}"))?;
        let flips = BVec2::new(has(FLIPS_ACROSS), has(FLIPS_DOWN));
        Ok(Some(TileRef { tileset: tileset.clone(), id: id - first, is_transposed: has(FLIPS_DIAGONALLY), flips }))
    }
}
