//! Each feature of glTF that moves a face is read, and the others are ignored.

use std::f32::consts::FRAC_1_SQRT_2;

use pique_level::Level;
use serde_json::{Value, json};

use crate::scene::{assert_refused, load};

/// A file with a floor of 2 by 2 m at the origin. It is one fan, whose positions are accessor 0.
struct File {
    json: Value,
    buffer: Vec<u8>,
}

impl File {
    fn new() -> Self {
        let json = json!({
            "asset": {"version": "2.0"}, "scenes": [{"nodes": [0]}], "nodes": [{"mesh": 0}],
            "meshes": [{"primitives": [{"attributes": {"POSITION": 0}, "mode": 6}]}], "accessors": [], "bufferViews": [],
        });
        let mut file = Self { json, buffer: Vec::new() };
        file.floats("VEC3", &[[0.0, 0.0, 0.0], [0.0, 0.0, 2.0], [2.0, 0.0, 2.0], [2.0, 0.0, 0.0]]);
        file
    }

    fn push(&mut self, list: &str, item: Value) -> usize {
        let list = self.json[list].as_array_mut().unwrap();
        list.push(item);
        list.len() - 1
    }

    fn view(&mut self, bytes: &[u8]) -> usize {
        self.buffer.extend(bytes);
        let start = self.buffer.len() - bytes.len();
        self.push("bufferViews", json!({"buffer": 0, "byteOffset": start, "byteLength": bytes.len()}))
    }

    fn accessor(&mut self, shape: &str, component: u32, count: usize, bytes: &[u8]) -> usize {
        let view = self.view(bytes);
        self.push("accessors", json!({"bufferView": view, "componentType": component, "count": count, "type": shape}))
    }

    fn floats<const N: usize>(&mut self, shape: &str, items: &[[f32; N]]) -> usize {
        let bytes: Vec<u8> = items.as_flattened().iter().flat_map(|it| it.to_le_bytes()).collect();
        self.accessor(shape, 5126, items.len(), &bytes)
    }

    fn primitive(&mut self) -> &mut Value {
        &mut self.json["meshes"][0]["primitives"][0]
    }

    fn read(&mut self) -> Result<Level, String> {
        self.json["buffers"] =
            json!([{"uri": "a.bin", "byteLength": self.buffer.len()}, {"uri": "gone.bin", "byteLength": 4}]);
        load(&[("a.gltf", self.json.to_string().as_bytes()), ("a.bin", &self.buffer)], 1.0)
    }

    /// Returns the lowest X and Z of the level and then the highest, to the nearest centimetre.
    fn extent(&mut self) -> [f32; 4] {
        let (low, high) = self.read().unwrap().bounds();
        [low.x, low.z, high.x, high.z].map(|metres| (metres * 100.0).round() / 100.0)
    }
}

const PLAIN: [f32; 4] = [0.0, 0.0, 2.0, 2.0];

#[test]
fn instances_are_scaled_turned_and_moved_inside_their_node() {
    let mut file = File::new();
    let shifts = file.floats("VEC3", &[[0.0; 3], [5.0, 0.0, 0.0]]);
    let scales = file.floats("VEC3", &[[-1.0, 1.0, 1.0], [2.0, 1.0, 1.0]]);
    let turns = file.accessor("VEC4", 5120, 2, &[0, 0, 0, 127, 0, 90, 0, 90]);
    file.json["accessors"][turns]["normalized"] = json!(true);
    let attributes = json!({"TRANSLATION": shifts, "ROTATION": turns, "SCALE": scales, "_ID": 0});
    file.json["nodes"][0] = json!({"mesh": 0, "translation": [10, 0, 0], "extensions": {"EXT_mesh_gpu_instancing": {"attributes": attributes}}});
    file.json["extensionsRequired"] = json!(["EXT_mesh_gpu_instancing"]);
    assert_eq!(file.extent(), [8.0, -4.0, 17.0, 2.0]);
    assert!(file.read().unwrap().nearest_standable(glam::vec3(9.0, 0.0, 1.0), 0.3, 0.0).is_some());
    file.json["accessors"][scales]["count"] = json!(1);
    assert_refused(file.read(), "no instance 1");
}

#[test]
fn morph_targets_are_weighed_by_the_node_or_else_by_the_mesh() {
    let mut file = File::new();
    let along_x = file.floats("VEC3", &[[4.0, 0.0, 0.0]; 4]);
    let (indices, values) = (file.view(&[2]), file.view([0.0, 0.0, 1.0].map(f32::to_le_bytes).as_flattened()));
    let sparse = json!({"count": 1, "indices": {"bufferView": indices, "componentType": 5121}, "values": {"bufferView": values}});
    let one_corner =
        file.push("accessors", json!({"componentType": 5126, "count": 4, "type": "VEC3", "sparse": sparse}));
    file.primitive()["targets"] = json!([{"NORMAL": along_x}, {"POSITION": along_x}, {"POSITION": one_corner}]);
    assert_eq!(file.extent(), PLAIN);
    file.json["meshes"][0]["weights"] = json!([1, 0.5, 0]);
    assert_eq!(file.extent(), [2.0, 0.0, 4.0, 2.0]);
    file.json["nodes"][0]["weights"] = json!([0, 0, 3]);
    assert_eq!(file.extent(), [0.0, 0.0, 2.0, 5.0]);
}

#[test]
fn a_skin_places_its_mesh_by_its_joints_and_not_by_its_node() {
    let mut file = File::new();
    let inverses = [glam::Vec3::ZERO, glam::Vec3::X].map(|shift| glam::Mat4::from_translation(shift).to_cols_array());
    let inverses = file.floats("MAT4", &inverses);
    file.json["skins"] = json!([{"joints": [1, 2], "inverseBindMatrices": inverses}]);
    file.json["nodes"] = json!([
        {"mesh": 0, "skin": 0, "translation": [99, 0, 0]},
        {"translation": [0, 0, 10], "children": [2]},
        {"translation": [3, 0, 0]},
    ]);
    for set in 0..2 {
        let (joints, weights) = (file.accessor("VEC4", 5121, 4, &[set; 16]), file.floats("VEC4", &[[0.125; 4]; 4]));
        file.primitive()["attributes"][format!("JOINTS_{set}")] = json!(joints);
        file.primitive()["attributes"][format!("WEIGHTS_{set}")] = json!(weights);
    }
    assert_eq!(file.extent(), [2.0, 10.0, 4.0, 12.0]);
    file.json["skins"][0] = json!({"joints": [1, 1]});
    file.json["nodes"][1]["rotation"] = json!([0, FRAC_1_SQRT_2, 0, FRAC_1_SQRT_2]);
    assert_eq!(file.extent(), [0.0, 8.0, 2.0, 10.0]);
    file.json["skins"][0] = json!({"joints": [1]});
    assert_refused(file.read(), "its skin has no joint 1");
}

#[test]
fn quantised_and_interleaved_positions_are_read_as_a_strip() {
    let mut file = File::new();
    let corners: [[i16; 4]; 4] = [[-3, 0, 0, 9], [-3, 0, 2, 9], [1, 0, 0, 9], [1, 0, 2, 9]];
    let bytes: Vec<u8> = corners.as_flattened().iter().flat_map(|it| it.to_le_bytes()).collect();
    let positions = file.accessor("VEC3", 5122, 4, &bytes);
    file.json["bufferViews"][1]["byteStride"] = json!(8.0);
    file.json["extensionsRequired"] = json!(["KHR_mesh_quantization"]);
    *file.primitive() = json!({"attributes": {"POSITION": positions}, "mode": 5});
    assert_eq!(file.extent(), [-3.0, 0.0, 1.0, 2.0]);
    assert!(file.read().unwrap().triangles().iter().all(|&[a, b, c]| (b - a).cross(c - a).y > 0.0));
}

#[test]
fn what_has_no_faces_is_ignored() {
    let mut file = File::new();
    let far = file.floats("VEC3", &[[9.0, 0.0, 0.0], [9.0, 0.0, 9.0], [19.0, 0.0, 0.0]]);
    let no_points = file.push("accessors", json!({"componentType": 5126, "count": 3, "type": "VEC3"}));
    let no_indices = file.push("accessors", json!({"componentType": 5123, "count": 3, "type": "SCALAR"}));
    file.primitive()["attributes"]["_WETNESS"] = json!(far);
    file.json["meshes"][0]["primitives"].as_array_mut().unwrap().extend([
        json!({"attributes": {"NORMAL": far}}),
        json!({"attributes": {"POSITION": far}, "mode": 3}),
        json!({"attributes": {"POSITION": no_points}}),
        json!({"attributes": {"POSITION": far}, "indices": no_indices}),
    ]);
    file.json["scenes"] = json!([{"name": "Spare"}, {"nodes": [0]}]);
    file.json["animations"] = json!([{"channels": [{"target": {"path": "pointer"}}]}]);
    file.json["materials"] = json!([{"alphaMode": 7, "extensions": {"ACME_sparkle": {}}}]);
    file.json["nodes"][0]["extensions"] = json!({"KHR_lights_punctual": {"light": 0}, "ACME_optional": {}});
    file.json["extensionsRequired"] = json!(["ACME_sparkle", "KHR_lights_punctual", "KHR_texture_basisu"]);
    assert_eq!(file.extent(), PLAIN);
}

#[test]
fn compressed_geometry_is_read_only_from_a_plain_copy() {
    let mut file = File::new();
    file.primitive()["extensions"] = json!({"KHR_draco_mesh_compression": {}});
    file.json["bufferViews"][0]["extensions"] = json!({"EXT_meshopt_compression": {}});
    assert_eq!(file.extent(), PLAIN);
    file.json["bufferViews"][0]["buffer"] = json!(1);
    assert_refused(file.read(), "compressed with EXT_meshopt_compression");
    file.json["accessors"][0]["bufferView"].take();
    assert_refused(file.read(), "compressed with KHR_draco_mesh_compression");
}

#[test]
fn what_cannot_be_read_is_named() {
    for (change, cause) in [
        (json!({"extensionsRequired": ["ACME_bend"], "extensions": {"ACME_bend": {}}}), "the extension ACME_bend"),
        (json!({"asset": {"version": "1.0"}, "nodes": {}}), "version 1.0"),
        (json!({"scene": 0, "scenes": [{}, {"nodes": [0]}]}), "its default scene is empty"),
        (json!({"nodes": [{"mesh": 3, "name": "Wall"}]}), "node 0 (\"Wall\"): it uses mesh 3"),
        (json!({"accessors": [{"componentType": 5126, "count": 4e9, "type": "VEC3"}]}), "too large"),
    ] {
        let mut file = File::new();
        file.json.as_object_mut().unwrap().extend(change.as_object().unwrap().clone());
        assert_refused(file.read(), cause);
    }
    let mut file = File::new();
    file.json["nodes"][0]["extensions"] = json!({"KHR_node_visibility": {"visible": false}});
    assert!(file.read().unwrap().warnings()[0].contains("node 0 is hidden"));
}
