//! Turns each kind of level description into a [`Ground`].

mod cells;
#[cfg(feature = "mesh")]
mod mesh;
#[cfg(feature = "tiled")]
mod tiled;

use std::path::Path;

pub(crate) use cells::{check_obstacle_count, grid};
#[cfg(feature = "mesh")]
pub(crate) use mesh::triangles;
use pique_core::source::read_text;

use crate::builder::{MAX_EXTENT, positive};
use crate::geometry::Rect;
use crate::parts::{Door, Light, NoiseZone, Obstacle, Placed};
use crate::terrain::Terrain;

/// Everything that a level is made from.
#[derive(Debug)]
pub(crate) struct Ground {
    pub area: Rect,
    /// `None` in a flat level, whose floor is the whole area at height 0.
    pub terrain: Option<Box<dyn Terrain>>,
    pub obstacles: Vec<Obstacle>,
    pub doors: Vec<Door>,
    pub lights: Vec<Light>,
    pub noise_zones: Vec<NoiseZone>,
    pub placed: Vec<Placed>,
    pub ambient: f32,
    pub wall_loss: Option<f32>,
}

impl Ground {
    /// A bare, fully lit floor.
    pub fn new(area: Rect) -> Result<Self, String> {
        let size = area.size();
        if size.is_nan() || size.min_element() < 0.1 {
            return Err(format!("the level is {} by {} m, but must be at least 0.1 m each way", size.x, size.y));
        }
        if area.min.abs().max(area.max.abs()).max_element() > MAX_EXTENT {
            let (x, z) = size.into();
            return Err(format!(
                "the level is too large: at {x} by {z} m it reaches over {MAX_EXTENT} m from the origin"
            ));
        }
        Ok(Self {
            area,
            terrain: None,
            obstacles: Vec::new(),
            doors: Vec::new(),
            lights: Vec::new(),
            noise_zones: Vec::new(),
            placed: Vec::new(),
            ambient: 1.0,
            wall_loss: None,
        })
    }
}

#[cfg(not(feature = "mesh"))]
pub(crate) fn triangles(_: Vec<[glam::Vec3; 3]>) -> Result<Ground, String> {
    Err("this build reads no meshes: turn on the `mesh` feature".to_owned())
}

/// Reads a file by its ending. The error is the cause alone.
pub(crate) fn file(path: &Path, scale: f32) -> Result<Ground, String> {
    positive("the scale", scale)?;
    let ending = path.extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
    match ending.as_str() {
        "map" => cells::moving_ai(&read_text(path)?, scale),
        #[cfg(feature = "tiled")]
        "tmx" => tiled::read(path, scale),
        #[cfg(not(feature = "tiled"))]
        "tmx" => Err("this build reads no Tiled maps: turn on the `tiled` feature".to_owned()),
        #[cfg(feature = "mesh")]
        "obj" | "gltf" | "glb" => mesh::read(path, &ending, scale),
        #[cfg(not(feature = "mesh"))]
        "obj" | "gltf" | "glb" => triangles(Vec::new()),
        _ => Err("a level's file name must end in .map, .tmx, .obj, .gltf or .glb".to_owned()),
    }
}
