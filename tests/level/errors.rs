//! A level that cannot be built says why, and where.

use glam::{Vec2, Vec3};
use pique_level::{Door, LevelBuilder, LevelPart, Light, NoiseZone, ObstacleKind};

use crate::scene::{Scene, assert_refused, at, grid, load, open};

const MAP: &str = "type octile\nheight 2\nwidth 4\nmap\n.@W.\nGTS.\n";

#[test]
fn a_moving_ai_map_is_read_however_it_was_saved() {
    let utf16: Vec<u8> = format!("\u{FEFF}{MAP}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [MAP.as_bytes(), MAP.trim().as_bytes(), MAP.replace('\n', " \r\n").as_bytes(), &utf16] {
        let scene = Scene::of(load(&[("Level.MAP", bytes)], 2.0).unwrap());
        let kinds: Vec<_> = scene.level.obstacles().iter().map(|it| (it.kind(), it.outline()[2])).collect();
        assert_eq!(kinds, [(ObstacleKind::Wall, Vec2::new(4.0, 4.0)), (ObstacleKind::Water, Vec2::new(6.0, 2.0))]);
    }
}

#[test]
fn a_bad_map_is_refused_with_its_cause() {
    for (text, cause) in [
        (MAP.replace("GTS.\n", ""), "cut off: the header gives 2 rows, but there are 1"),
        (MAP.replace("S.\n", ""), "cut off: line 6 has 2 cells"),
        (MAP.replace('W', "x"), "line 5, column 3: 'x'"),
        (MAP.replace("height 2", "height -2"), "line 2: the height"),
        (MAP.replace("width 4\n", ""), "lacks a width"),
        (MAP.replace(" 4", " 4000000000"), "too large"),
        (MAP.replace(['.', 'G', 'S'], "@"), "no floor"),
        (format!("{MAP}....\n"), "line 7 is beyond"),
        (String::new(), "empty"),
    ] {
        assert_refused(load(&[("level.map", text.as_bytes())], 1.0), cause);
    }
    assert_refused(load(&[("level.map", MAP.as_bytes())], 0.0), "the scale is 0");
    assert_refused(load(&[("level.png", b"")], 1.0), "must end in .map");
    let missing = pique_import::level_from_file("nowhere.map".as_ref(), 1.0).unwrap_err();
    assert_eq!(missing.to_string(), "cannot load nowhere.map: there is no such file");
}

#[test]
fn a_bad_grid_or_size_is_refused_with_its_place() {
    let unknown = LevelBuilder::grid(&["...", ".é?"], 1.0).unwrap_err();
    assert!(unknown.part == LevelPart::Row(1) && unknown.message.starts_with("row 2, column 2: 'é'"));
    assert_eq!(
        LevelBuilder::grid(&["...", ".."], 1.0).unwrap_err().message,
        "row 2 has 2 cells, but the first row has 3"
    );
    assert!(LevelBuilder::grid(&[""], 1.0).unwrap_err().message.contains("empty"));
    assert!(LevelBuilder::grid(&["."], f32::NAN).unwrap_err().message.contains("size of a cell"));
    assert!(grid(&["##", "~="]).build().unwrap_err().message.contains("no floor"));
    for (x, cause) in [(0.0, "at least"), (-4.0, "at least"), (f32::NAN, "at least"), (1e9, "too large")] {
        assert!(LevelBuilder::open(Vec2::new(x, 5.0)).unwrap_err().message.contains(cause));
    }
}

#[test]
fn a_bad_part_is_named() {
    let door = Door::new("Back", at(1.0, 1.0), at(1.0, 2.0));
    let refuses = |add: &dyn Fn(&mut LevelBuilder) -> &mut LevelBuilder, part, cause: &str| {
        let mut builder = open(10.0, 10.0);
        add(builder.door(Door { name: "Front".into(), ..door.clone() }));
        let error = builder.build().unwrap_err();
        assert!(error.part == part && error.message.contains(cause), "{error:?}");
    };
    for (bad, cause) in [
        (Door { to: Vec3::new(1.0, 2.0, 1.0), ..door.clone() }, "door \"Back\": its two ends"),
        (Door { to: Vec3::NAN, ..door.clone() }, "NaN"),
        (Door { open: true, locked: true, ..door.clone() }, "both open and locked"),
        (Door { loss: -1.0, ..door.clone() }, "its loss is -1"),
        (Door::new("Back", at(20.0, 1.0), at(21.0, 1.0)), "outside the level"),
        (Door { name: "Front".into(), ..door.clone() }, "same name"),
    ] {
        refuses(&|builder| builder.door(bad.clone()), LevelPart::Door(1), cause);
    }
    let light = Light { name: String::new(), position: Vec3::ZERO, range: 0.0, brightness: 1.0, on: true };
    refuses(&|builder| builder.light(light.clone()), LevelPart::Light(0), "light 1: its range is 0");
    let zone = NoiseZone { centre: Vec3::ZERO, radius: 1.0, masking: f32::INFINITY };
    refuses(&|builder| builder.noise_zone(zone), LevelPart::NoiseZone(0), "its masking");
    refuses(&|it| it.obstacle(ObstacleKind::Wall, door.from, door.to), LevelPart::Obstacle(0), "no thickness");
    refuses(&|builder| builder.ambient(1.5), LevelPart::Ambient, "from 0 to 1");
    refuses(&|builder| builder.wall_loss(-1.0), LevelPart::WallLoss, "0 or more");
}
