//! Tiled maps block where their shapes are, and place what their objects name.

use std::io::Write;

use base64::Engine;
use glam::Vec3;
use pique_level::{DoorId, DoorState, Level, LightId, ObstacleKind, PlacedKind, Property};
use pique_perception::Surroundings;

use crate::scene::{Scene, assert_refused, at, load};

/// Tile 1 is floor, 2 has a wall in the left half of its top, by a template, and 3 is all water.
const TILESET: &str = r#"<tileset name="stone" tilewidth="16" tileheight="16" tilecount="3" columns="3">
 <image source="missing.png" width="48" height="16"/>
 <tile id="1"><objectgroup><object id="1" template="bar.tx" x="0" y="4" rotation="270"/></objectgroup></tile>
 <tile id="2" type="water"/>
</tileset>"#;
const BAR: &str = r#"<template><object width="4" height="8"/></template>"#;

fn map(layers: &str) -> String {
    format!(
        r#"<map version="1.10" orientation="orthogonal" width="8" height="8" tilewidth="16" tileheight="16" infinite="0">
 <properties><property name="ambient" type="float" value="0.25"/></properties>
 <tileset firstgid="1" source="stone.tsx"/>
 {layers}
</map>"#
    )
}

fn tiles(csv: &str) -> String {
    format!(r#"<layer id="1" name="ground" width="2" height="2"><data encoding="csv">{csv}</data></layer>"#)
}

fn objects(objects: &str) -> String {
    map(&format!(r#"<objectgroup id="2" name="things">{objects}</objectgroup>"#))
}

fn read(map: &str) -> Result<Level, String> {
    load(&[("a.TMX", map.as_bytes()), ("stone.tsx", TILESET.as_bytes()), ("bar.tx", BAR.as_bytes())], 1.0)
}

fn boxes(map: &str) -> Vec<[f32; 4]> {
    let corners =
        |it: &pique_level::Obstacle| [it.outline()[0].x, it.outline()[0].y, it.outline()[2].x, it.outline()[2].y];
    read(map).unwrap().obstacles().iter().map(corners).collect()
}

#[test]
fn collision_shapes_follow_their_tile_through_flips_and_offsets() {
    let (across, down, diagonal) = (1_u32 << 31, 1 << 30, 1 << 29);
    for (flips, expected) in [
        (0, [1.0, 0.0, 1.5, 0.25]),
        (across, [1.5, 0.0, 2.0, 0.25]),
        (down, [1.0, 0.75, 1.5, 1.0]),
        (diagonal | across, [1.75, 0.0, 2.0, 0.5]),
    ] {
        assert_eq!(boxes(&map(&tiles(&format!("1,{},0,1", 2 | flips)))), [expected]);
    }
    let shifted = format!(r#"<group id="3" offsetx="32" offsety="8">{}</group>"#, tiles("2,1,1,1"));
    assert_eq!(boxes(&map(&shifted)), [[2.0, 0.5, 2.5, 0.75]]);
    assert_eq!(
        boxes(&objects(r#"<object id="1" gid="2" x="16" y="48" width="32" height="32"/>"#)),
        [[1.0, 1.0, 2.0, 1.5]]
    );
}

#[test]
fn whole_tiles_block_by_their_class_or_their_layer_and_are_joined() {
    assert_eq!(boxes(&map(&tiles("3,3,3,3"))), [[0.0, 0.0, 2.0, 2.0]]);
    let level = read(&map(&tiles("0,1,0,1").replace("ground", "Walls"))).unwrap();
    assert_eq!(level.obstacles().iter().map(|it| it.kind()).collect::<Vec<_>>(), [ObstacleKind::Wall]);
}

#[test]
fn compressed_and_infinite_layers_are_read() {
    let mut packer = flate2::write::ZlibEncoder::new(Vec::new(), flate2::Compression::fast());
    packer.write_all([1_u32, 1, 1, 3].map(u32::to_le_bytes).as_flattened()).unwrap();
    let data = base64::engine::general_purpose::STANDARD.encode(packer.finish().unwrap());
    assert_eq!(boxes(&map(&tiles(&data).replace("csv\"", "base64\" compression=\"zlib\""))), [[1.0, 1.0, 2.0, 2.0]]);
    let chunk = tiles(r#"<chunk x="-16" y="0" width="2" height="2">1,1,1,3</chunk>"#);
    let infinite = map(&chunk).replace("infinite=\"0\"", "infinite=\"1\"");
    assert_eq!(boxes(&infinite), [[-15.0, 1.0, -14.0, 2.0]]);
    assert_eq!(read(&infinite).unwrap().bounds(), (at(-16.0, 0.0), at(-14.0, 2.0)));
}

#[test]
fn every_layer_format_gives_the_same_cells() {
    let formats = [
        r#"<data><tile gid="1"/><tile/><tile gid="1"/><tile gid="3"/></data>"#,
        "<data encoding=\"base64\">\n AQAAAAEAAAAB\n AAAAAwAAAA==\n</data>",
        r#"<data encoding="base64" compression="zstd">KLUv/QRYgQAAAQAAAAEAAAABAAAAAwAAAJxpxQo=</data>"#,
        "<data encoding=\"csv\"><!-- A note. --><![CDATA[1,1,\n1,3]]></data>",
    ];
    for data in formats {
        assert_eq!(boxes(&map(&format!(r#"<layer width="2" height="2">{data}</layer>"#))), [[1.0, 1.0, 2.0, 2.0]]);
    }
}

#[test]
fn an_infinite_map_reaches_as_far_as_its_layers_are_drawn() {
    let infinite = |map: String| map.replace("infinite=\"0\"", "infinite=\"1\"");
    let row = format!(r#"<chunk x="-3" y="5" width="20" height="1">{}3</chunk>"#, "1,".repeat(19));
    let shifted = infinite(map(&format!(r#"<group offsety="160">{}</group>{}"#, tiles(&row), tiles(""))));
    assert_eq!(boxes(&shifted), [[16.0, 15.0, 17.0, 16.0]]);
    assert_eq!(read(&shifted).unwrap().bounds(), (at(-3.0, 15.0), at(17.0, 16.0)));
    let no_tiles = infinite(objects(r#"<object id="1" type="wall" x="-32" y="160" width="16" height="16"/>"#));
    assert_eq!(read(&no_tiles).unwrap().bounds(), (at(-2.0, 0.0), at(8.0, 11.0)));
}

#[test]
fn empty_shapes_are_ignored_with_a_warning_and_flat_ones_are_lines() {
    let strays = r#"<object id="1" x="8" y="8"/><object id="2"><ellipse/></object>
        <object id="3" width="64" height="16"><text>A note</text></object>"#;
    for layer in ["Collision", "Doors", "Agents"] {
        let level = read(&objects(strays).replace("things", layer)).unwrap();
        assert!(level.obstacles().is_empty() && level.doors().is_empty());
        assert_eq!(level.warnings().iter().map(|it| &it[..9]).collect::<Vec<_>>(), ["object 1:", "object 2:"]);
    }
    assert_eq!(boxes(&objects(r#"<object type="wall" x="16" y="16" width="32"/>"#)), [[0.95, 0.95, 3.05, 1.05]]);
}

#[test]
fn a_layer_with_parallax_is_warned_of_only_if_it_blocks() {
    let warnings =
        |cells| read(&map(&tiles(cells).replace("id=", "parallaxx=\"0.5\" id="))).unwrap().warnings().concat();
    assert!(warnings("1,1,1,1").is_empty() && warnings("1,1,1,3").contains("parallax"));
}

#[test]
fn polygons_ellipses_and_lines_block_their_own_shape() {
    let level = read(&objects(
        r#"<object id="1" type="wall" x="0" y="0"><polygon points="0,0 64,0 64,16 16,16 16,64 0,64"/></object>
        <object id="2" type="Cover" x="80" y="0" width="48" height="48"><ellipse/></object>
        <object id="3" type="wall" x="16" y="96"><polyline points="0,0 64,24"/></object>"#,
    ));
    let scene = Scene::of(level.unwrap());
    let free = |point| scene.level.nearest_standable(point, 0.1, 0.0).is_some();
    assert_eq!([at(0.5, 3.0), at(3.0, 0.5), at(6.5, 1.5), at(3.0, 6.75)].map(free), [false; 4]);
    assert_eq!([at(1.5, 1.5), at(5.15, 2.85), at(4.5, 6.2)].map(free), [true; 3]);
    assert!(!scene.sees(at(3.0, 6.0), at(3.0, 7.5)) && scene.sees(at(3.0, 6.0), at(4.9, 7.0)));
    assert!(scene.sees(at(1.5, 3.0), at(3.0, 1.5)));
}

#[test]
fn objects_place_agents_patrols_doors_lights_interests_and_noise() {
    let level = read(&objects(
        r#"<object id="1" name="Abe" type="agent" x="16" y="32" rotation="90"><properties>
          <property name="archetype" value="Guard"/><property name="tags" value="Armed, Tired"/>
          <property name="patrol" type="object" value="2"/></properties><point/></object>
        <object id="2" name="Round" type="patrol" x="16" y="16"><polyline points="0,0 32,0"/></object>
        <object id="3" name="Gate" type="door" x="60" y="0" width="8" height="32"><properties>
          <property name="locked" type="bool" value="true"/></properties></object>
        <object id="4" name="Lamp" type="light" x="96" y="96"><point/></object>
        <object id="5" type="interest" x="0" y="0" width="16" height="16"><properties>
          <property name="interest" value="Chair"/></properties></object>
        <object id="6" type="noise" x="0" y="64" width="64" height="64"><properties>
          <property name="masking" type="int" value="5"/></properties><ellipse/></object>
        <object id="7" type="chest" x="0" y="0"><properties><property name="gold" type="float" value="0.1"/></properties></object>"#,
    ));
    let scene = Scene::of(level.unwrap());
    let (patrol, tags) = (vec![at(1.0, 1.0), at(3.0, 1.0)], vec!["Armed".into(), "Tired".into()]);
    let expected = [
        (PlacedKind::Agent { archetype: "Guard".into(), facing: 90.0, tags, patrol: patrol.clone() }, at(1.0, 2.0)),
        (PlacedKind::Patrol(patrol), at(1.0, 1.0)),
        (PlacedKind::Door(DoorId(0)), at(4.0, 1.0)),
        (PlacedKind::Light(LightId(0)), Vec3::new(6.0, 2.0, 6.0)),
        (PlacedKind::Interest { interest: "Chair".into() }, at(0.5, 0.5)),
        (PlacedKind::Other { class: "chest".into() }, Vec3::ZERO),
    ];
    assert_eq!(scene.level.placed().iter().map(|it| (it.kind.clone(), it.position)).collect::<Vec<_>>(), expected);
    assert_eq!(scene.level.placed()[5].properties, [("gold".into(), Property::Number(0.1))]);
    let gate = scene.level.door_named("Gate").unwrap();
    assert_eq!((scene.state.door(gate), scene.level.door(gate).to), (DoorState::Locked, at(4.0, 2.0)));
    let view = scene.view();
    assert_eq!([view.light([6.0, 1.0, 6.0]), view.light([0.0; 3]), view.masking([2.0, 0.0, 6.0])], [1.0, 0.25, 5.0]);
}

#[test]
fn a_bad_map_is_refused_with_its_cause() {
    let good = map(&tiles("1,1,1,1"));
    for (text, cause) in [
        (good[..good.len() - 30].to_owned(), "cut off"),
        (good.replace("stone.tsx", "gone.tsx"), "gone.tsx: there is no such file"),
        (good.replace("<tileset", "<other"), "names no tileset"),
        (good.replace("1,1,1,1", "1,1,1"), "line 4: a layer is cut off"),
        (
            good.replace("1,1,1,1", "1,1,1,9"),
            "the tile at 1, 1 of layer \"ground\": the tileset \"stone\" has no tile 8",
        ),
        (good.replace("orthogonal", "isometric"), "only orthogonal"),
        (good.replace("\"2\"", "\"2000000000\""), "too large"),
        (good.replace("\"8\"", "\"90000\""), "too large"),
        (good.replace("\"8\"", "\"0\""), "at least"),
        (good.replace("\"16\"", "\"0\""), "of a tile"),
        (map(&format!("{}{}", "<group>".repeat(5000), "</group>".repeat(5000))), "nested"),
        (
            objects(r#"<object id="4" name="Bo" type="agent"/>"#),
            "object 4 (\"Bo\"): it needs a text property `archetype`",
        ),
        (objects(r#"<object id="4" type="door"><point/></object>"#), "object 4: a door must be"),
        (objects(r#"<object id="4" x="1,5"/>"#), "line 4: the `x` of a `<object>` must be a number, not `1,5`"),
        (objects(r#"<object id="4"><polygon points="0,0 4"/></object>"#), "`4` is not a point"),
        (good.replace("1,1,1,1", "1,1,x,1"), "`x` in a layer's data"),
        (good.replace("\"csv\"", "\"hex\""), "the encoding `hex`"),
        (good.replace("stone.tsx", "bar.tx"), "it holds a `<template>`, and not a `<tileset>`"),
        (good.replace(" <tileset", "<<<<<<< HEAD\n <tileset"), "line 3: `<<<<<<<` is a merge-conflict marker"),
        ("{}".to_owned(), "it is JSON"),
        (objects(r#"<object id="4" template="gone.tx"/>"#), "its template"),
    ] {
        assert_refused(read(&text), cause);
    }
    let (map, ring) =
        (objects(r#"<object template="ring.tx"/>"#), r#"<template><object template="ring.tx"/></template>"#);
    let files = [("a.tmx", map.as_bytes()), ("stone.tsx", TILESET.as_bytes()), ("bar.tx", BAR.as_bytes())];
    assert_refused(load(&[&files[..], &[("ring.tx", ring.as_bytes())]].concat(), 1.0), "refers back to itself");
}
