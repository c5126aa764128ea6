//! The plain data that an importer produces, and that a level is built from.

use crate::geometry::Rect;
use crate::parts::{Door, Light, NoiseZone, Obstacle, Placed};
use crate::terrain::Terrain;
use crate::validate::MAX_EXTENT;

/// Everything that a level is made from.
#[derive(Debug)]
pub(crate) struct LevelData {
    pub area: Rect,
    /// The triangle mesh, or `None` in a flat level, whose floor is the whole area at height 0.
    pub terrain: Option<Box<dyn Terrain>>,
    pub obstacles: Vec<Obstacle>,
    pub doors: Vec<Door>,
    pub lights: Vec<Light>,
    pub noise_zones: Vec<NoiseZone>,
    pub placed: Vec<Placed>,
    pub ambient: f32,
    pub wall_loss: Option<f32>,
}

impl LevelData {
    /// Creates a bare, fully lit floor.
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
