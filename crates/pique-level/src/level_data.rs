//! The plain data that an importer produces, and that a level is built from.

use crate::geometry::Rect;
use crate::parts::{Door, Light, Link, NoiseZone, Obstacle, Placed};
use crate::terrain::Terrain;
use crate::validate::MAX_EXTENT;

/// Everything that a level is made from.
#[derive(Debug)]
pub struct LevelData {
    /// The extent of the level, seen from above.
    pub area: Rect,
    /// The triangle mesh, or `None` in a flat level, whose floor is the whole area at height 0.
    pub terrain: Option<Box<dyn Terrain>>,
    /// The walls, cover, windows and water.
    pub obstacles: Vec<Obstacle>,
    /// The doors, in order of id.
    pub doors: Vec<Door>,
    /// The lights, in order of id.
    pub lights: Vec<Light>,
    /// The links, in order of id.
    pub links: Vec<Link>,
    /// The zones of background noise.
    pub noise_zones: Vec<NoiseZone>,
    /// The objects that the level's file places.
    pub placed: Vec<Placed>,
    /// The light that is everywhere, from 0 to 1.
    pub ambient: f32,
    /// The metres that a wall adds to a sound's route, or `None` if walls stop sound.
    pub wall_loss: Option<f32>,
    /// What the importer ignored, or read otherwise than the file's author may expect.
    pub warnings: Vec<String>,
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
            links: Vec::new(),
            noise_zones: Vec::new(),
            placed: Vec::new(),
            ambient: 1.0,
            wall_loss: None,
            warnings: Vec::new(),
        })
    }
}
