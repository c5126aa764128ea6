//! The builder that collects a level's floor and parts, and validates them.

use std::collections::BTreeMap;

use glam::{Vec2, Vec3};

use crate::access::Access;
use crate::error::{LevelError, LevelPart};
use crate::geometry::Rect;
use crate::grid::grid;
use crate::level::Level;
use crate::level_data::LevelData;
use crate::parts::{Door, Light, Link, NoiseZone, Obstacle, ObstacleKind, PlacedKind};
use crate::validate::{check_block, check_door, check_light, check_link, check_not_negative, check_zone};

/// A level under construction. Start with its floor, add parts, and then call [`build`](Self::build).
#[derive(Debug)]
pub struct LevelBuilder {
    data: LevelData,
    doors: Vec<Door>,
    blocks: Vec<(ObstacleKind, Vec3, Vec3)>,
    lights: Vec<Light>,
    links: Vec<Link>,
    noise_zones: Vec<NoiseZone>,
    ambient: Option<f32>,
    wall_loss: Option<f32>,
}

impl LevelBuilder {
    /// Starts with an empty floor from the origin to `size`, in metres along X and Z.
    pub fn open(size: Vec2) -> Result<Self, LevelError> {
        LevelData::new(Rect { min: Vec2::ZERO, max: size }).map(Self::from_data).map_err(LevelError::in_ground)
    }

    /// Starts with a grid of square cells of `cell` metres, with columns along X and rows along Z.
    ///
    /// `.` and a space are floor, `#` is a wall, `=` low cover, `+` a window and `~` water.
    pub fn grid(rows: &[impl AsRef<str>], cell: f32) -> Result<Self, LevelError> {
        let rows: Vec<&str> = rows.iter().map(AsRef::as_ref).collect();
        grid(&rows, cell).map(Self::from_data)
    }

    /// Starts with what an importer has read.
    pub fn from_data(data: LevelData) -> Self {
        Self {
            data,
            doors: Vec::new(),
            blocks: Vec::new(),
            lights: Vec::new(),
            links: Vec::new(),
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

    /// Adds a link. The first one added is `LinkId(0)`.
    pub fn link(&mut self, link: Link) -> &mut Self {
        self.links.push(link);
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
        let Self { mut data, doors, blocks, lights, links, noise_zones, ambient, wall_loss } = self;
        let (added_doors, added_lights) = (doors.len(), lights.len());
        let (added_zones, added_links) = (noise_zones.len(), links.len());
        data.links.splice(..0, links);
        data.doors.splice(..0, doors);
        data.lights.splice(..0, lights);
        data.noise_zones.splice(..0, noise_zones);
        for placed in &mut data.placed {
            match &mut placed.kind {
                PlacedKind::Door(door) => door.0 += added_doors as u32,
                PlacedKind::Light(light) => light.0 += added_lights as u32,
                _ => {}
            }
        }
        let area = data.area;
        let doors = PartChecker { noun: "door", part: LevelPart::Door, added: added_doors };
        let door_names = doors.check(&data.doors, |door| &door.name, |door| check_door(door, area))?;
        let lights = PartChecker { noun: "light", part: LevelPart::Light, added: added_lights };
        let light_names = lights.check(&data.lights, |light| &light.name, check_light)?;
        let links = PartChecker { noun: "link", part: LevelPart::Link, added: added_links };
        links.check(&data.links, |_| "", check_link)?;
        let zones = PartChecker { noun: "noise zone", part: LevelPart::NoiseZone, added: added_zones };
        zones.check(&data.noise_zones, |_| "", check_zone)?;
        let obstacles = PartChecker { noun: "obstacle", part: LevelPart::Obstacle, added: blocks.len() };
        obstacles.check(&blocks, |_| "", |&(kind, from, to)| check_block(kind, from, to, area))?;
        data.obstacles.extend(blocks.into_iter().map(|(kind, from, to)| Obstacle::block(kind, from, to)));
        data.obstacles.shrink_to_fit();

        data.ambient = ambient.unwrap_or(data.ambient);
        if !(0.0..=1.0).contains(&data.ambient) {
            let message = format!("the ambient light is {}, but must be from 0 to 1", data.ambient);
            return Err(LevelError::new(LevelPart::Ambient, message));
        }
        data.wall_loss = wall_loss.or(data.wall_loss);
        check_not_negative("the loss through walls", data.wall_loss.unwrap_or(0.0))
            .map_err(|message| LevelError::new(LevelPart::WallLoss, message))?;
        let access = Access::new(&data).map_err(LevelError::in_ground)?;
        let level = Level::new(data, access, door_names, light_names);
        level.check_floor().map_err(LevelError::in_ground)?;
        Ok(level)
    }
}

/// Validates one kind of part. The first `added` parts came from the caller, and the rest from the level's file.
struct PartChecker {
    noun: &'static str,
    part: fn(usize) -> LevelPart,
    added: usize,
}

impl PartChecker {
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
            let error = |index: usize, cause: &str| {
                let label = if name.is_empty() { (index + 1).to_string() } else { format!("\"{name}\"") };
                let part = if index < self.added { (self.part)(index) } else { LevelPart::Ground };
                LevelError::new(part, format!("{} {label}: {cause}", self.noun))
            };
            check(part).map_err(|cause| error(index, &cause))?;
            if !name.is_empty()
                && let Some(earlier) = names.insert(name.to_owned(), index as u32)
            {
                let culprit = if index < self.added { index } else { earlier as usize };
                return Err(error(culprit, &format!("another {} has the same name", self.noun)));
            }
        }
        Ok(names)
    }
}
