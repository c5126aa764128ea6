//! The importers, which turn each kind of level description into a `LevelData`.

mod grid;
mod limits;
#[cfg(feature = "mesh")]
mod mesh;
#[cfg(feature = "tiled")]
mod tiled;

use std::path::Path;

pub(crate) use grid::grid;
pub(crate) use limits::check_obstacle_count;
#[cfg(feature = "mesh")]
pub(crate) use mesh::triangles;
use pique_core::source::read_text;

use crate::level_data::LevelData;
use crate::validate::check_positive;

#[cfg(not(feature = "mesh"))]
pub(crate) fn triangles(_: Vec<[glam::Vec3; 3]>) -> Result<LevelData, String> {
    Err("this build reads no meshes: turn on the `mesh` feature".to_owned())
}

/// Reads a file in the format that its extension names. The error gives the cause without the path.
pub(crate) fn file(path: &Path, scale: f32) -> Result<LevelData, String> {
    check_positive("the scale", scale)?;
    let extension = path.extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
    match extension.as_str() {
        "map" => grid::moving_ai(&read_text(path)?, scale),
        #[cfg(feature = "tiled")]
        "tmx" => tiled::read(path, scale),
        #[cfg(not(feature = "tiled"))]
        "tmx" => Err("this build reads no Tiled maps: turn on the `tiled` feature".to_owned()),
        #[cfg(feature = "mesh")]
        "obj" | "gltf" | "glb" => mesh::read(path, &extension, scale),
        #[cfg(not(feature = "mesh"))]
        "obj" | "gltf" | "glb" => triangles(Vec::new()),
        _ => Err("a level's file name must end in .map, .tmx, .obj, .gltf or .glb".to_owned()),
    }
}
