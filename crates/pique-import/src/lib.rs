//! Reads levels from files.
//!
//! This crate is internal: it may change in any release. Depend on `pique`.
//!
//! The importers and their features are kept out of `pique-level`, so that every build shares one copy of that crate.

#[cfg(any(feature = "mesh", feature = "tiled"))]
mod budget;
mod files;
#[cfg(feature = "mesh")]
mod mesh;
#[cfg(feature = "tiled")]
mod tiled;

use std::path::Path;

use files::level_text;
pub use files::{EXTENSIONS, LevelFiles, nearest_projects, projects_on_disk};
#[cfg(feature = "mesh")]
use mesh::triangles;
use pique_core::source::read_bytes;
use pique_level::for_importers::{LevelData, check_positive, moving_ai};
use pique_level::{Level, LevelBuilder, LevelError};

/// Starts a level with a `.map`, `.tmx`, `.obj`, `.gltf` or `.glb` file, in which a cell, a tile or a unit is `scale`
/// metres.
pub fn level_from_file(path: &Path, scale: f32) -> Result<LevelBuilder, LevelError> {
    level_from_source(path, scale, &read_bytes)
}

/// Does what [`level_from_file`] does, with files that need not be on the disk.
pub fn level_from_source(path: &Path, scale: f32, files: &dyn LevelFiles) -> Result<LevelBuilder, LevelError> {
    let refusal = |cause| LevelError::in_ground(format!("cannot load {}: {cause}", path.display()));
    read(path, scale, files).map(LevelBuilder::from_data).map_err(refusal)
}

/// Builds a level again from its [`Level::recipe`], which may hold a mesh.
pub fn level_from_recipe(bytes: &[u8]) -> Result<Level, LevelError> {
    Level::from_recipe(bytes, triangles)
}

#[cfg(not(feature = "mesh"))]
fn triangles(_: Vec<[glam::Vec3; 3]>) -> Result<LevelData, String> {
    Err("this build reads no meshes: turn on the `mesh` feature".to_owned())
}

/// Reads a file in the format that its extension names. The error gives the cause without the path.
fn read(path: &Path, scale: f32, files: &dyn LevelFiles) -> Result<LevelData, String> {
    check_positive("the scale", scale)?;
    let extension = path.extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
    match extension.as_str() {
        "map" => moving_ai(&level_text(&files.read(path)?)?, scale),
        #[cfg(feature = "tiled")]
        "tmx" => tiled::read(path, scale, files),
        #[cfg(not(feature = "tiled"))]
        "tmx" => Err("this build reads no Tiled maps: turn on the `tiled` feature".to_owned()),
        #[cfg(feature = "mesh")]
        "obj" | "gltf" | "glb" => mesh::read(path, &extension, scale, files),
        #[cfg(not(feature = "mesh"))]
        "obj" | "gltf" | "glb" => triangles(Vec::new()),
        _ => Err("a level's file name must end in .map, .tmx, .obj, .gltf or .glb".to_owned()),
    }
}
