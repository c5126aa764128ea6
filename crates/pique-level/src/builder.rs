//! Gathers a level's ground and parts, and checks them.

use std::collections::BTreeMap;
use std::path::Path;

use glam::{Vec2, Vec3};

use crate::error::{LevelError, LevelPart};
use crate::geometry::{Rect, flat};
use crate::import::{self, Ground};
use crate::level::Level;
use crate::parts::{Door, Light, NoiseZone, Obstacle, ObstacleKind, PlacedKind};

/// The farthest that any point of a level may be from the origin along an axis, in metres.
pub const MAX_EXTENT: f32 = 32_768.0;

/// The shortest door and the thinnest obstacle, in metres.
const MIN_SIZE: f32 = 0.01;

/// A level in the making: start with its ground, add parts, then [`build`](Self::build).
#[derive(Debug)]
pub struct LevelBuilder {
    ground: Ground,
    doors: Vec<Door>,
    blocks: Vec<(ObstacleKind, Vec3, Vec3)>,
    lights: Vec<Light>,
    noise_zones: Vec<NoiseZone>,
    ambient: Option<f32>,
    wall_loss: Option<f32>,
}

impl LevelBuilder {
    /// An empty floor from the origin to `size`, in metres along X and Z.
    pub fn open(size: Vec2) -> Result<Self, LevelError> {
        Ground::new(Rect { min: Vec2::ZERO, max: size }).map(Self::on).map_err(LevelError::ground)
    }

    /// Square cells of `cell` metres, with columns along X and rows along Z.
    ///
    /// `.` and a space are floor, `#` is a wall, `=` low cover, `+` a window and `~` water.
    pub fn grid(rows: &[impl AsRef<str>], cell: f32) -> Result<Self, LevelError> {
        import::grid(rows, cell).map(Self::on)
    }

    /// A `.map`, `.tmx`, `.obj`, `.gltf` or `.glb` file, in which a cell, a tile or a unit is `scale` metres.
    pub fn file(path: &Path, scale: f32) -> Result<Self, LevelError> {
        let ground = import::file(path, scale);
        ground.map(Self::on).map_err(|cause| LevelError::ground(format!("cannot load {}: {cause}", path.display())))
    }

    pub(crate) fn on(ground: Ground) -> Self {
        Self {
            ground,
            doors: Vec::new(),
            blocks: Vec::new(),
            lights: Vec::new(),
            noise_zones: Vec::new(),
            ambient: None,
            wall_loss: None,
        }
    }

    /// Adds a door. The first one added is `DoorId(0)`.
    pub fn door(&mut self, door: Door) -> &mut Self {
        self.doors.push(door);
        self
    }

    /// Adds a box between two opposite corners on the floor.
    pub fn obstacle(&mut self, kind: ObstacleKind, from: Vec3, to: Vec3) -> &mut Self {
        self.blocks.push((kind, from, to));
        self
    }

    /// Adds a light. The first one added is `LightId(0)`.
    pub fn light(&mut self, light: Light) -> &mut Self {
        self.lights.push(light);
        self
    }

    /// Adds a zone of background noise.
    pub fn noise_zone(&mut self, zone: NoiseZone) -> &mut Self {
        self.noise_zones.push(zone);
        self
    }

    /// Sets the light that is everywhere, from 0 to 1. The default is what the level's file says, or else 1.
    pub fn ambient(&mut self, light: f32) -> &mut Self {
        self.ambient = Some(light);
        self
    }

    /// Lets sound through walls, each of which adds `metres` (0 or more) to its route. By default none passes.
    pub fn wall_loss(&mut self, metres: f32) -> &mut Self {
        self.wall_loss = Some(metres);
        self
    }

    /// Checks every part and makes the level.
    pub fn build(self) -> Result<Level, LevelError> {
        let Self { mut ground, doors, blocks, lights, noise_zones, ambient, wall_loss } = self;
        let (added_doors, added_lights) = (doors.len(), lights.len());
        let added_zones = noise_zones.len();
        ground.doors.splice(..0, doors);
        ground.lights.splice(..0, lights);
        ground.noise_zones.splice(..0, noise_zones);
        for placed in &mut ground.placed {
            match &mut placed.kind {
                PlacedKind::Door(door) => door.0 += added_doors as u32,
                PlacedKind::Light(light) => light.0 += added_lights as u32,
                _ => {}
            }
        }
        let area = ground.area;
        let doors = Kind { noun: "door", part: LevelPart::Door, added: added_doors };
        let door_names = doors.check(&ground.doors, |door| &door.name, |door| check_door(door, area))?;
        let lights = Kind { noun: "light", part: LevelPart::Light, added: added_lights };
        let light_names = lights.check(&ground.lights, |light| &light.name, check_light)?;
        let zones = Kind { noun: "noise zone", part: LevelPart::NoiseZone, added: added_zones };
        zones.check(&ground.noise_zones, |_| "", check_zone)?;
        let obstacles = Kind { noun: "obstacle", part: LevelPart::Obstacle, added: blocks.len() };
        obstacles.check(&blocks, |_| "", |&(kind, from, to)| check_block(kind, from, to, area))?;
        ground.obstacles.extend(blocks.into_iter().map(|(kind, from, to)| Obstacle::block(kind, from, to)));
        ground.obstacles.shrink_to_fit();

        ground.ambient = ambient.unwrap_or(ground.ambient);
        if !(0.0..=1.0).contains(&ground.ambient) {
            let message = format!("the ambient light is {}, but must be from 0 to 1", ground.ambient);
            return Err(LevelError::new(LevelPart::Ambient, message));
        }
        ground.wall_loss = wall_loss.or(ground.wall_loss);
        not_negative("the loss through walls", ground.wall_loss.unwrap_or(0.0))
            .map_err(|message| LevelError::new(LevelPart::WallLoss, message))?;
        let level = Level::new(ground, door_names, light_names);
        level.check_floor().map_err(LevelError::ground)?;
        Ok(level)
    }
}

/// One kind of part, of which the first `added` came from the caller and the rest from a file.
struct Kind {
    noun: &'static str,
    part: fn(usize) -> LevelPart,
    added: usize,
}

impl Kind {
    /// Checks each part, and returns the index of each name.
    fn check<T>(
        &self,
        parts: &[T],
        name_of: impl Fn(&T) -> &str,
        check: impl Fn(&T) -> Result<(), String>,
    ) -> Result<BTreeMap<String, u32>, LevelError> {
        let mut names = BTreeMap::new();
        for (index, part) in parts.iter().enumerate() {
            let name = name_of(part);
            let fault = |index: usize, cause: &str| {
                let label = if name.is_empty() { (index + 1).to_string() } else { format!("\"{name}\"") };
                let part = if index < self.added { (self.part)(index) } else { LevelPart::Ground };
                LevelError::new(part, format!("{} {label}: {cause}", self.noun))
            };
            check(part).map_err(|cause| fault(index, &cause))?;
            if !name.is_empty()
                && let Some(earlier) = names.insert(name.to_owned(), index as u32)
            {
                let blamed = if index < self.added { index } else { earlier as usize };
                return Err(fault(blamed, &format!("another {} has the same name", self.noun)));
            }
        }
        Ok(names)
    }
}

pub(crate) fn positive(what: &str, value: f32) -> Result<(), String> {
    if value > 0.0 && value.is_finite() { Ok(()) } else { Err(format!("{what} is {value}, but must be above 0")) }
}

fn not_negative(what: &str, value: f32) -> Result<(), String> {
    if value >= 0.0 && value.is_finite() { Ok(()) } else { Err(format!("{what} is {value}, but must be 0 or more")) }
}

pub(crate) fn in_reach(point: Vec3) -> Result<(), String> {
    if point.abs().cmple(Vec3::splat(MAX_EXTENT)).all() {
        return Ok(());
    }
    Err(format!("the point ({}, {}, {}) is not within {MAX_EXTENT} m of the origin", point.x, point.y, point.z))
}

fn in_level(from: Vec3, to: Vec3, area: Rect) -> Result<(), String> {
    in_reach(from).and(in_reach(to))?;
    if Rect::of([flat(from), flat(to)]).meets(area) {
        return Ok(());
    }
    let Rect { min, max } = area;
    Err(format!("it is outside the level, which spans x {} to {} and z {} to {}", min.x, max.x, min.y, max.y))
}

pub(crate) fn check_door(door: &Door, area: Rect) -> Result<(), String> {
    in_level(door.from, door.to, area)?;
    if flat(door.from).distance(flat(door.to)) < MIN_SIZE {
        return Err("its two ends are at the same place on the floor".to_owned());
    }
    if door.open && door.locked {
        return Err("it cannot be both open and locked".to_owned());
    }
    not_negative("its loss", door.loss)
}

pub(crate) fn check_light(light: &Light) -> Result<(), String> {
    in_reach(light.position).and(positive("its range", light.range))?;
    not_negative("its brightness", light.brightness)
}

pub(crate) fn check_zone(zone: &NoiseZone) -> Result<(), String> {
    in_reach(zone.centre).and(positive("its radius", zone.radius))?;
    not_negative("its masking", zone.masking)
}

fn check_block(kind: ObstacleKind, from: Vec3, to: Vec3, area: Rect) -> Result<(), String> {
    in_level(from, to, area)?;
    if flat(from - to).abs().min_element() < MIN_SIZE * 0.9 {
        return Err(format!("it has no thickness: its corners must differ by {MIN_SIZE} m or more in both x and z"));
    }
    match kind {
        ObstacleKind::Cover { height } => positive("its height", height),
        _ => Ok(()),
    }
}
