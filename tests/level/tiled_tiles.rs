//! A tile blocks where Tiled draws it, in a layer or as an object.

use pique_level::{Level, Obstacle, ObstacleKind};

use crate::scene::{assert_refused, at, load};

/// A collision shape in the left half of the top quarter of a tile of 16 pixels.
const BAR: &str = r#"<objectgroup><object width="8" height="4"/></objectgroup>"#;

/// Reads a map with cells of 16 pixels, in which a pixel is a metre. `tileset` holds the attributes and the content.
fn read(tileset: &str, layer: &str) -> Result<Level, String> {
    let map = format!(
        r#"<map orientation="orthogonal" width="9" height="9" tilewidth="16" tileheight="16">
        <tileset firstgid="1" name="set" {tileset}</tileset>{layer}</map>"#
    );
    load(&[("a.tmx", map.as_bytes())], 16.0)
}

pub fn corners(obstacle: &Obstacle) -> [f32; 4] {
    let [low, high] =
        [glam::Vec2::min, glam::Vec2::max].map(|pick| obstacle.outline().iter().copied().reduce(pick).unwrap());
    [low.x, low.y, high.x, high.y]
}

fn boxes(tileset: &str, layer: &str) -> Vec<[f32; 4]> {
    read(tileset, layer).unwrap().obstacles().iter().map(corners).collect()
}

fn sheet(attributes: &str, content: &str) -> String {
    format!(r#"tilewidth="16" tileheight="16" {attributes}><image source="a.png"/>{content}"#)
}

/// Returns a layer with one tile, in the cell whose bottom left corner is at 64, 64.
fn cell(global_id: u32) -> String {
    format!(r#"<layer x="4" y="3" width="1" height="1"><data encoding="csv">{global_id}</data></layer>"#)
}

/// Returns a layer with one tile object at 64, 64.
fn object(global_id: u32, attributes: &str) -> String {
    format!(r#"<objectgroup><object id="1" gid="{global_id}" x="64" y="64" {attributes}/></objectgroup>"#)
}

#[test]
fn all_four_flip_bits_are_read_in_a_layer_and_on_an_object() {
    let tileset = sheet("", &format!(r#"<tile id="0">{BAR}</tile>"#));
    let expected = [
        [64.0, 48.0, 72.0, 52.0],
        [64.0, 48.0, 68.0, 56.0],
        [64.0, 60.0, 72.0, 64.0],
        [64.0, 56.0, 68.0, 64.0],
        [72.0, 48.0, 80.0, 52.0],
        [76.0, 48.0, 80.0, 56.0],
        [72.0, 60.0, 80.0, 64.0],
        [76.0, 56.0, 80.0, 64.0],
    ];
    for flags in 0..16 {
        for layer in [cell(flags << 28 | 1), object(flags << 28 | 1, "")] {
            assert_eq!(boxes(&tileset, &layer), [expected[flags as usize / 2]], "{layer}");
        }
    }
}

#[test]
fn a_tile_object_follows_its_size_offset_alignment_and_rotation() {
    let tile = format!(r#"<tile id="0">{BAR}</tile>"#);
    let shifted = format!(r#"<tileoffset x="2" y="4"/>{tile}"#);
    for (tileset, attributes, expected) in [
        (sheet("", &tile), r#"width="32""#, [64.0, 48.0, 80.0, 52.0]),
        (sheet("", &shifted), "", [66.0, 52.0, 74.0, 56.0]),
        (sheet("", &shifted), r#"width="32" height="32""#, [68.0, 40.0, 84.0, 48.0]),
        (sheet("", &shifted), r#"rotation="90""#, [72.0, 66.0, 76.0, 74.0]),
        (sheet(r#"objectalignment="center""#, &tile), "", [56.0, 56.0, 64.0, 60.0]),
        (sheet(r#"objectalignment="topright""#, &tile), "", [48.0, 64.0, 56.0, 68.0]),
        (sheet(r#"fillmode="preserve-aspect-fit""#, &tile), r#"width="64" height="32""#, [80.0, 32.0, 96.0, 40.0]),
        (sheet("", r#"<tileoffset y="4"/><tile id="0" class="wall"/>"#), "", [64.0, 52.0, 80.0, 68.0]),
    ] {
        assert_eq!(boxes(&tileset, &object(1, attributes)), [expected], "{tileset} {attributes}");
    }
    let lamp = read(&sheet("", r#"<tileoffset y="4"/><tile id="0" type="light"/>"#), &object(1, "")).unwrap();
    assert_eq!(lamp.lights()[0].position.with_y(0.0), at(72.0, 60.0));
}

#[test]
fn a_tile_of_an_image_collection_has_the_size_of_its_part_of_its_image() {
    let collection = |attributes: &str, part: &str| {
        format!(r#"tilecount="1" {attributes}><tile id="7" type="wall" {part}><image width="64" height="32"/></tile>"#)
    };
    let (to_grid, fitted) = (r#"tilerendersize="grid""#, r#"tilerendersize="grid" fillmode="preserve-aspect-fit""#);
    for (tileset, flags, expected) in [
        (collection("", ""), 0, [64.0, 32.0, 128.0, 64.0]),
        (collection("", ""), 1 << 29, [64.0, 0.0, 96.0, 64.0]),
        (collection("", r#"x="8" y="8" width="8" height="24""#), 0, [64.0, 40.0, 72.0, 64.0]),
        (collection(to_grid, ""), 0, [64.0, 48.0, 80.0, 64.0]),
        (collection(fitted, ""), 0, [64.0, 52.0, 80.0, 60.0]),
        (collection(fitted, ""), 1 << 29, [68.0, 48.0, 76.0, 64.0]),
    ] {
        assert_eq!(boxes(&tileset, &cell(8 | flags)), [expected], "{tileset} {flags}");
    }
    assert_eq!(boxes(&collection(to_grid, ""), &object(8, "")), [[64.0, 32.0, 128.0, 64.0]]);
}

#[test]
fn a_tile_with_no_real_shape_blocks_as_a_whole_by_its_class_or_by_collides() {
    let collides = r#"<properties><property name="collides" type="bool" value="true"/></properties>"#;
    let stray = r#"<objectgroup><object x="3" y="3"/></objectgroup>"#;
    for tile in [format!(r#"<tile id="0">{collides}</tile>"#), format!(r#"<tile id="0" type="wall">{stray}</tile>"#)] {
        for layer in [cell(1), object(1, "")] {
            assert_eq!(boxes(&sheet("", &tile), &layer), [[64.0, 48.0, 80.0, 64.0]], "{tile} {layer}");
        }
    }
    assert_eq!(boxes(&sheet("", ""), &format!("<group>{collides}{}</group>", cell(1))).len(), 1);
}

#[test]
fn an_objects_class_comes_before_its_tiles() {
    let tileset = sheet("", &format!(r#"<tile id="0" type="water">{BAR}</tile>"#));
    let kind = |attributes| read(&tileset, &object(1, attributes)).unwrap().obstacles()[0].kind();
    let expected = [ObstacleKind::Window, ObstacleKind::Water, ObstacleKind::Water];
    assert_eq!([r#"type="window""#, r#"type="pond""#, ""].map(kind), expected);
}

#[test]
fn a_tileset_with_no_count_has_the_tiles_that_fit_in_its_image() {
    let tileset = r#"tilewidth="16" tileheight="16" margin="1" spacing="2"><image width="36" height="18"/>"#;
    assert!(read(tileset, &cell(2)).is_ok() && read(&sheet("", ""), &cell(999)).is_ok());
    assert_refused(read(tileset, &cell(3)), "has no tile 2");
    assert!(read(tileset, &object(3, "")).unwrap().warnings()[0].contains("has no tile 2"));
}

#[test]
fn a_tile_that_cannot_be_placed_is_named() {
    let bar = format!(r#"<tile id="0">{BAR}</tile>"#);
    assert_refused(read(r#"><tile id="0" type="wall"><image source="a.png"/></tile>"#, &cell(1)), "its size");
    assert_refused(read(&sheet("", &format!(r#"<grid orientation="isometric"/>{bar}"#)), &cell(1)), "isometric");
    assert_refused(read(&sheet(r#"fillmode="crop""#, &bar), &cell(1)), "the `fillmode` is `crop`");
    let door = read(&sheet("", r#"<tile id="0" type="door"/>"#), &cell(1)).unwrap();
    assert!(door.warnings()[0].contains("its class `door` is ignored"));
}
