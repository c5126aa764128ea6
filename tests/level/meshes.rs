//! OBJ and glTF levels have floors above floors, and block rays with their faces.

use base64::Engine;
use glam::{Vec3, vec3};
use pique_core::Random;
use pique_level::BodyEvent::{Arrived, NoRoute, WantsDoor};
use pique_level::{Door, DoorId, DoorState, LevelBuilder, ObstacleKind};
use proptest::prelude::*;

use crate::scene::{Scene, assert_near, assert_refused, at, load, seeded};
use crate::sight::check_rays;

pub fn face(corners: &[Vec3]) -> String {
    let vertices: String = corners.iter().map(|it| format!("v {} {} {}\n", it.x, it.y, it.z)).collect();
    let indices: String = (1..=corners.len()).rev().map(|back| format!(" -{back}")).collect();
    format!("{vertices}f{indices}\n")
}

/// Returns the OBJ text of a floor that may slope along X.
pub fn floor(low: Vec3, high: Vec3) -> String {
    face(&[low, low.with_z(high.z), high, high.with_z(low.z)])
}

fn block((low, high): (Vec3, Vec3)) -> String {
    let side = |index: usize| {
        let (axis, far) = (index % 3, index < 3);
        let mut corners = [(false, false), (true, false), (true, true), (false, true)].map(|(first, second)| {
            let mut picks = [far, first, second];
            picks.rotate_right(axis);
            Vec3::select(picks.into(), high, low)
        });
        if !far {
            corners.reverse();
        }
        face(&corners)
    };
    (0..6).map(side).collect()
}

/// Builds a ground floor, a ramp along its far side, and a deck 3 m up that the ramp leads to.
pub fn house(add: impl Fn(&mut LevelBuilder)) -> Scene {
    let ground = floor(Vec3::ZERO, vec3(14.0, 0.0, 8.0));
    let ramp = floor(vec3(2.0, 0.0, 6.0), vec3(10.0, 3.0, 8.0));
    let deck = floor(vec3(10.0, 3.0, 6.0), vec3(14.0, 3.0, 8.0)) + &floor(vec3(0.0, 3.0, 0.0), vec3(14.0, 3.0, 6.0));
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("house.OBJ");
    std::fs::write(&path, format!("mtllib missing.mtl\nusemtl stone\n{ground}{ramp}{deck}")).unwrap();
    let mut builder = pique_import::level_from_file(&path, 1.0).unwrap();
    add(&mut builder);
    Scene::new(builder)
}

const BELOW: Vec3 = vec3(3.0, 0.0, 2.0);
const ABOVE: Vec3 = vec3(3.0, 3.0, 2.0);

#[test]
fn a_goal_overhead_is_reached_by_the_ramp() {
    let mut scene = house(|_| {});
    let body = scene.add(BELOW);
    scene.bodies.go(body, ABOVE + Vec3::Y * 1.4, 1.0, 2.0);
    while scene.is_busy() {
        scene.step();
        let position = scene.position(body);
        if position.z > 6.1 && position.x > 3.5 {
            assert_near(position.y, ((position.x - 2.0) * 3.0 / 8.0).min(3.0), 0.01);
        }
    }
    assert_eq!(scene.count(Arrived), 1);
    assert!(scene.position(body).distance(ABOVE) < 1.01 && scene.walked[0] > 15.0);
}

#[test]
fn one_floor_is_not_seen_heard_or_bumped_into_from_another() {
    let mut scene = house(|_| {});
    assert!(!scene.sees(ABOVE + Vec3::Y * 1.6, BELOW + Vec3::X) && scene.sees(ABOVE + Vec3::Y * 1.6, ABOVE + Vec3::X));
    assert!(scene.hears(BELOW, ABOVE + Vec3::Y * 1.5).unwrap().length > 15.0);
    assert!(!scene.view().can_walk_straight(BELOW, ABOVE + Vec3::X, 0.3));
    for floor in [BELOW, ABOVE] {
        assert!(scene.level.nearest_standable(floor + Vec3::Y * 1.5, 0.3, 0.5).unwrap().abs_diff_eq(floor, 1e-4));
        scene.send(floor, floor + Vec3::X * 7.0);
    }
    scene.finish();
    assert_eq!((scene.count(Arrived), scene.steps / 2), (2, 75));
}

#[test]
fn doors_and_obstacles_belong_to_one_floor() {
    let mut scene = house(|builder| {
        builder.door(Door { locked: true, ..Door::new("Deck", vec3(5.0, 3.0, 0.0), vec3(5.0, 3.0, 6.0)) });
        builder.obstacle(ObstacleKind::Wall, at(11.0, 0.0), at(11.02, 8.0));
    });
    let mut reaches = |from: Vec3, x: f32| {
        let to = from.with_x(x);
        (scene.trip(from, to, 0.3, 0.0).0, scene.sees(from + Vec3::Y, to + Vec3::Y))
    };
    assert_eq!([reaches(BELOW, 8.0), reaches(ABOVE.with_x(8.0), 13.0)], [(Arrived, true); 2]);
    assert_eq!([reaches(ABOVE, 8.0), reaches(BELOW, 13.0)], [(NoRoute, false); 2]);
    scene.state.set_door(DoorId(0), DoorState::Shut);
    assert_eq!(scene.trip(ABOVE, ABOVE.with_x(8.0), 0.3, 0.0).0, Arrived);
    assert_eq!(scene.count(WantsDoor(DoorId(0))), 1);
}

#[test]
fn a_doorway_of_one_metre_passes_a_body_and_no_one_is_put_inside_a_wall() {
    let walls = [(at(4.0, 0.0), vec3(5.5, 3.0, 2.0)), (at(4.0, 3.0), vec3(5.5, 3.0, 5.0))];
    let text = floor(Vec3::ZERO, at(10.0, 5.0)) + &walls.map(block).concat();
    let (mut scene, mut random) = (Scene::of(load(&[("rooms.obj", text.as_bytes())], 1.0).unwrap()), Random::new(1));
    assert_eq!([0.3, 0.6].map(|radius| scene.trip(at(1.0, 1.0), at(9.0, 1.0), radius, 0.0).0), [Arrived, NoRoute]);
    for _ in 0..300 {
        let place = scene.level.random_standable(0.3, &mut random).unwrap();
        assert!(place.y.abs() < 1e-4 && !((4.0..5.5).contains(&place.x) && (place.z - 2.5).abs() > 0.5), "{place}");
    }
}

#[test]
fn copies_of_a_face_count_once() {
    let text = floor(Vec3::ZERO, at(4.0, 4.0)).repeat(5000);
    assert_eq!(load(&[("copies.obj", text.as_bytes())], 1.0).unwrap().triangles().len(), 2);
}

#[test]
fn the_notch_of_an_l_shaped_face_is_not_floor() {
    let text = face(&[at(6.0, 2.0), at(6.0, 0.0), at(0.0, 0.0), at(0.0, 6.0), at(2.0, 6.0), at(2.0, 2.0)]);
    let level = load(&[("l.obj", text.as_bytes())], 1.0).unwrap();
    let standable =
        [at(5.0, 1.0), at(1.0, 5.0), at(3.0, 3.0)].map(|it| level.nearest_standable(it, 0.3, 0.0).is_some());
    assert_eq!(standable, [true, true, false]);
}

proptest! {
    #![proptest_config(seeded(6))]

    #[test]
    fn rays_agree_with_brute_force(seed: u64) {
        let mut random = Random::new(seed);
        let mut point = |most: f32| Vec3::from([(); 3].map(|()| 0.2 + most * random.unit() as f32));
        let mut boxes: Vec<(Vec3, Vec3)> = (0..30).map(|_| point(1.0) * 8.0).collect::<Vec<_>>().into_iter()
            .map(|low| (low, low + point(2.0))).collect();
        boxes.push((Vec3::NEG_Y, at(10.0, 10.0)));
        let text: String = boxes.iter().copied().map(block).collect();
        let scene = Scene::of(load(&[("boxes.obj", text.as_bytes())], 1.0).unwrap());
        check_rays(&scene, &boxes, Vec3::splat(10.0), &mut random);
    }
}

#[test]
fn a_bad_obj_is_refused_with_its_cause() {
    let good = floor(Vec3::ZERO, at(4.0, 4.0));
    for (text, cause) in [
        (String::new(), "no faces"),
        (format!("<<<<<<< ours\n{good}=======\n{good}>>>>>>> theirs\n"), "line 1: `<<<<<<<` is a merge-conflict"),
        (format!("{good}surf 0 1 0 1 1 2 3 4\n"), "line 6: `surf` is a curved surface"),
        (good.replace("v 4 0 4", "v 4 0"), "line 3: a vertex needs three numbers"),
        (good.replace(" -2 -1", ""), "line 5: a face needs three corners"),
        (good.replace("-1", "9"), "line 5: a face uses vertex 9"),
        (good.replace("v 4 0 4", "v 4 nan 4"), "not a finite number"),
        (face(&[Vec3::ZERO, Vec3::ONE, Vec3::ONE * 2.0]), "degenerate"),
        (face(&[Vec3::ZERO, at(4.0, 0.0), at(4.0, 4.0)]), "no face looks upward"),
        (floor(Vec3::ZERO, at(4000.0, 4000.0)), "too large"),
        (floor(Vec3::ZERO, at(0.2, 0.2)), "no floor"),
    ] {
        assert_refused(load(&[("level.obj", text.as_bytes())], 1.0), cause);
    }
}

/// Returns a glTF file with a unit square, which a child node mirrors and its parent stretches and lifts.
fn gltf(uri: &str) -> (String, Vec<u8>) {
    let corners = [at(0.0, 0.0), at(0.0, 1.0), at(1.0, 1.0), at(1.0, 0.0)];
    let mut buffer: Vec<u8> = corners.iter().flat_map(|it| it.to_array()).flat_map(f32::to_le_bytes).collect();
    buffer.extend([0_u16, 1, 2, 0, 2, 3].into_iter().flat_map(u16::to_le_bytes));
    let json = r#"{"asset": {"version": "2.0"}, "scenes": [{"nodes": [0]}],
        "nodes": [{"children": [1], "scale": [4, 1, 3], "translation": [0, 1, 0]}, {"mesh": 0, "scale": [-1, 1, 1]}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}, "indices": 1}]}],
        "accessors": [
            {"bufferView": 0, "componentType": 5126, "count": 4, "type": "VEC3", "min": [0, 0, 0], "max": [1, 0, 1]},
            {"bufferView": 0, "byteOffset": 48, "componentType": 5123, "count": 6, "type": "SCALAR"}],
        "bufferViews": [{"buffer": 0, "byteLength": 60}], "buffers": [{URI"byteLength": 60}]}"#;
    (json.replace("URI", &if uri.is_empty() { String::new() } else { format!("\"uri\": \"{uri}\", ") }), buffer)
}

fn glb() -> Vec<u8> {
    let (json, buffer) = gltf("");
    let json = format!("{json:width$}", width = json.len().next_multiple_of(4));
    let word = |value: usize| (value as u32).to_le_bytes();
    let header = [*b"glTF", word(2), word(28 + json.len() + buffer.len()), word(json.len()), *b"JSON"];
    [header.as_flattened(), json.as_bytes(), &word(buffer.len()), b"BIN\0", &buffer].concat()
}

#[test]
fn gltf_is_read_from_a_side_file_from_base64_and_from_glb() {
    let (beside, buffer) = gltf("my%20floor.bin");
    let data = base64::engine::general_purpose::STANDARD.encode(&buffer);
    let (embedded, _) = gltf(&format!("data:application/octet-stream;base64,{data}"));
    for first in [("a.gltf", beside.as_bytes()), ("a.glTF", embedded.as_bytes()), ("a.glb", &glb())] {
        let level = load(&[first, ("my floor.bin", &buffer)], 2.0).unwrap();
        assert_eq!((level.bounds(), level.triangles().len()), ((vec3(-8.0, 2.0, 0.0), vec3(0.0, 2.0, 6.0)), 2));
        assert_near(level.nearest_standable(vec3(-4.0, 2.5, 3.0), 0.3, 0.0).unwrap().y, 2.0, 1e-4);
    }
}

#[test]
fn a_bad_gltf_is_refused_with_its_cause() {
    let (json, buffer) = gltf("floor.bin");
    for (text, cause) in [
        (json[..200].to_owned(), "cut off"),
        (json.replace("floor.bin", "gone.bin"), "gone.bin: there is no such file"),
        (json.replace(": 60}]}", ": 90}]}"), "cut off at 60 of 90 bytes"),
        (json.replace("\"count\": 6", "\"count\": 9"), "accessor 1 reaches beyond"),
        (json.replace("\"count\": 4", "\"count\": 3"), "no vertex 3"),
        (json.replace("\"count\": 4", "\"count\": 0"), "accessor 0 is empty"),
        (json.replace("5123", "5126"), "wrong kind"),
        (json.replace("\"POSITION\": 0", "\"POSITION\": 7"), "accessor 7"),
        (json.replace("[1], ", "[1, 0], "), "its own ancestor"),
        (
            json.replace("\"scenes\"", "\"extensionsRequired\": [\"KHR_draco_mesh_compression\"], \"scenes\""),
            "compress",
        ),
    ] {
        assert_refused(load(&[("a.gltf", text.as_bytes()), ("floor.bin", &buffer)], 1.0), cause);
    }
    for length in [4, 11, 30, glb().len() - 1] {
        assert_refused(load(&[("a.glb", &glb()[..length])], 1.0), "cut off");
    }
}
