//! Recipes: a level serialised as bytes, from which it can be rebuilt without its source files.
//!
//! The records here define the format. They use none of the level's own types, so that those types are free to change.

use glam::{Vec2, Vec3};
use serde::{Deserialize, Serialize};

use crate::builder::LevelBuilder;
use crate::bytes::{read, read_last, read_version, require, to_bytes, write};
use crate::error::LevelError;
use crate::geometry::Rect;
use crate::level::Level;
use crate::level_data::LevelData;
use crate::limits::check_obstacle_count;
use crate::parts::{
    Door, DoorId, Light, LightId, Link, NoiseZone, Obstacle, ObstacleKind, Placed, PlacedKind, Property,
};
use crate::validate::{MAX_EXTENT, check_positive};

/// The layout that ends with an [`AccessRecord`], and the one before it.
const WITH_ACCESS: u8 = 2;
const WITHOUT_ACCESS: u8 = 1;

type Point = [f32; 3];

#[derive(Serialize, Deserialize)]
struct RecipeRecord {
    shape: ShapeRecord,
    /// The name, open flag, locked flag and loss of each door in `shape`.
    doors: Vec<(String, bool, bool, f32)>,
    /// The name, position, range, brightness and on flag of each light.
    lights: Vec<(String, Point, f32, f32, bool)>,
    /// The centre, radius and masking of each noise zone.
    noise_zones: Vec<(Point, f32, f32)>,
    placed: Vec<PlacedRecord>,
    ambient: f32,
    wall_loss: Option<f32>,
}

#[derive(Default, Serialize, Deserialize)]
struct AccessRecord {
    /// The key of each door.
    keys: Vec<Option<String>>,
    links: Vec<LinkRecord>,
}

#[derive(Serialize, Deserialize)]
struct LinkRecord {
    name: String,
    ends: [Point; 2],
    seconds: f32,
    animation: Option<String>,
    requires: Vec<String>,
    one_way: bool,
}

/// The part of a level that its navmesh depends on. [`Level::digest`] hashes this record.
#[derive(Serialize, Deserialize)]
struct ShapeRecord {
    floor: FloorRecord,
    obstacles: Vec<ObstacleRecord>,
    door_ends: Vec<[Point; 2]>,
}

#[derive(Serialize, Deserialize)]
enum FloorRecord {
    Flat { min: [f32; 2], max: [f32; 2] },
    Mesh(Vec<[Point; 3]>),
}

#[derive(Serialize, Deserialize)]
struct ObstacleRecord {
    kind: ObstacleKindRecord,
    outline: OutlineRecord,
    base: f32,
}

#[derive(Serialize, Deserialize)]
enum ObstacleKindRecord {
    Wall,
    Cover(f32),
    Window,
    Water,
}

#[derive(Serialize, Deserialize)]
enum OutlineRecord {
    Box { min: [f32; 2], max: [f32; 2] },
    Corners(Vec<[f32; 2]>),
}

#[derive(Serialize, Deserialize)]
struct PlacedRecord {
    kind: PlacedKindRecord,
    id: u32,
    name: String,
    position: Point,
    properties: Vec<(String, PropertyRecord)>,
}

#[derive(Serialize, Deserialize)]
enum PlacedKindRecord {
    Agent { archetype: String, facing: f32, tags: Vec<String>, patrol: Vec<Point> },
    Patrol(Vec<Point>),
    Interest(String),
    Door(u32),
    Light(u32),
    Other(String),
    Region([[f32; 2]; 2]),
}

#[derive(Serialize, Deserialize)]
enum PropertyRecord {
    Bool(bool),
    Number(f64),
    Text(String),
}

fn convert_all<A: Copy, B: From<A>>(items: &[A]) -> Vec<B> {
    items.iter().map(|&item| item.into()).collect()
}

type MeshImporter = fn(Vec<[Vec3; 3]>) -> Result<LevelData, String>;

impl Level {
    /// Returns everything that [`from_recipe`](Self::from_recipe) needs to build this level again.
    pub fn recipe(&self) -> Vec<u8> {
        let LevelData { doors, lights, noise_zones, placed, ambient, wall_loss, .. } = &self.data;
        let light = |it: &Light| (it.name.clone(), it.position.into(), it.range, it.brightness, it.on);
        let recipe = RecipeRecord {
            shape: ShapeRecord::of(self),
            doors: doors.iter().map(|it| (it.name.clone(), it.open, it.locked, it.loss)).collect(),
            lights: lights.iter().map(light).collect(),
            noise_zones: noise_zones.iter().map(|it| (it.centre.into(), it.radius, it.masking)).collect(),
            placed: placed.iter().map(PlacedRecord::of).collect(),
            ambient: *ambient,
            wall_loss: *wall_loss,
        };
        let link = |Link { name, from, to, seconds, animation, requires, one_way }| LinkRecord {
            name,
            ends: [from, to].map(Into::into),
            seconds,
            animation,
            requires,
            one_way,
        };
        let mut bytes = to_bytes(&(WITH_ACCESS, recipe));
        let keys = doors.iter().map(|door| door.key.clone()).collect();
        write(&mut bytes, &AccessRecord { keys, links: self.links().iter().cloned().map(link).collect() });
        bytes
    }

    /// Builds the level of a [`recipe`](Self::recipe), with all the checks of a level that is read from a file.
    /// `mesh_data` is the importer of a mesh's triangles.
    pub fn from_recipe(mut bytes: &[u8], mesh_data: MeshImporter) -> Result<Self, LevelError> {
        let refused = |cause: String| LevelError::in_ground(format!("cannot read the level's recipe: {cause}"));
        let has_access = bytes.first() != Some(&WITHOUT_ACCESS);
        let data = read_version(&mut bytes, if has_access { WITH_ACCESS } else { WITHOUT_ACCESS }).and_then(|()| {
            let record: RecipeRecord = read(&mut bytes)?;
            let access =
                if has_access { read_last(bytes)? } else { read_last(bytes).map(|()| AccessRecord::default())? };
            record.into_data(access, mesh_data)
        });
        LevelBuilder::from_data(data.map_err(refused)?).build().map_err(|error| refused(error.message))
    }

    /// Returns a hash of what the navmesh depends on: the floor, the obstacles and the positions of the doors.
    pub fn digest(&self) -> u64 {
        *self.digest.get_or_init(|| xxhash_rust::xxh3::xxh3_64(&to_bytes(&ShapeRecord::of(self))))
    }
}

impl RecipeRecord {
    fn into_data(self, access: AccessRecord, mesh_data: MeshImporter) -> Result<LevelData, String> {
        let ShapeRecord { floor, obstacles, door_ends } = self.shape;
        let mut data = match floor {
            FloorRecord::Flat { min, max } => LevelData::new(Rect { min: min.into(), max: max.into() }),
            FloorRecord::Mesh(triangles) => mesh_data(triangles.iter().map(|it| it.map(Vec3::from)).collect()),
        }?;
        check_obstacle_count(obstacles.len())?;
        for (number, block) in (1..).zip(obstacles) {
            data.obstacles.push(block.into_obstacle().map_err(|cause| format!("obstacle {number}: {cause}"))?);
        }
        require(door_ends.len() == self.doors.len(), "its two lists of doors differ in length")?;
        for ([from, to], (name, open, locked, loss)) in door_ends.into_iter().zip(self.doors) {
            data.doors.push(Door { name, from: from.into(), to: to.into(), open, locked, loss, key: None });
        }
        data.doors.iter_mut().zip(access.keys).for_each(|(door, key)| door.key = key);
        for LinkRecord { name, ends: [from, to], seconds, animation, requires, one_way } in access.links {
            data.links.push(Link { name, from: from.into(), to: to.into(), seconds, animation, requires, one_way });
        }
        for (name, position, range, brightness, on) in self.lights {
            data.lights.push(Light { name, position: position.into(), range, brightness, on });
        }
        for (centre, radius, masking) in self.noise_zones {
            data.noise_zones.push(NoiseZone { centre: centre.into(), radius, masking });
        }
        for object in self.placed {
            let id = object.id;
            let placed = object.into_placed(&data).map_err(|cause| format!("object {id}: {cause}"))?;
            data.placed.push(placed);
        }
        (data.ambient, data.wall_loss) = (self.ambient, self.wall_loss);
        Ok(data)
    }
}

impl ShapeRecord {
    fn of(level: &Level) -> Self {
        let Rect { min, max } = level.data.area;
        let floor = if level.is_flat() {
            FloorRecord::Flat { min: min.into(), max: max.into() }
        } else {
            FloorRecord::Mesh(level.triangles().iter().map(|triangle| triangle.map(Into::into)).collect())
        };
        Self {
            floor,
            obstacles: level.obstacles().iter().map(ObstacleRecord::of).collect(),
            door_ends: level.doors().iter().map(|door| [door.from.into(), door.to.into()]).collect(),
        }
    }
}

impl ObstacleRecord {
    fn of(obstacle: &Obstacle) -> Self {
        let kind = match obstacle.kind {
            ObstacleKind::Wall => ObstacleKindRecord::Wall,
            ObstacleKind::Cover { height } => ObstacleKindRecord::Cover(height),
            ObstacleKind::Window => ObstacleKindRecord::Window,
            ObstacleKind::Water => ObstacleKindRecord::Water,
        };
        let rect = obstacle.rect();
        let outline = if obstacle.is_box() {
            OutlineRecord::Box { min: rect.min.into(), max: rect.max.into() }
        } else {
            OutlineRecord::Corners(convert_all(&obstacle.outline))
        };
        Self { kind, outline, base: obstacle.base }
    }

    fn into_obstacle(self) -> Result<Obstacle, String> {
        let kind = match self.kind {
            ObstacleKindRecord::Wall => ObstacleKind::Wall,
            ObstacleKindRecord::Cover(height) => {
                check_positive("its height", height).map(|()| ObstacleKind::Cover { height })?
            }
            ObstacleKindRecord::Window => ObstacleKind::Window,
            ObstacleKindRecord::Water => ObstacleKind::Water,
        };
        let outline: Vec<Vec2> = match self.outline {
            OutlineRecord::Box { min, max } => Rect { min: min.into(), max: max.into() }.corners().into(),
            OutlineRecord::Corners(corners) => convert_all(&corners),
        };
        require(outline.len() >= 3, "it has fewer than three corners")?;
        // A line in a map may lie exactly on the limit before it is given a thickness, so one more metre is allowed.
        let mut numbers = outline.iter().flat_map(Vec2::to_array).chain([self.base]);
        require(numbers.all(|it| it.abs() <= MAX_EXTENT + 1.0), "it is too far from the origin")?;
        Ok(Obstacle { kind, outline: outline.into(), base: self.base })
    }
}

impl PlacedRecord {
    fn of(placed: &Placed) -> Self {
        let kind = match placed.kind.clone() {
            PlacedKind::Agent { archetype, facing, tags, patrol } => {
                PlacedKindRecord::Agent { archetype, facing, tags, patrol: convert_all(&patrol) }
            }
            PlacedKind::Patrol(points) => PlacedKindRecord::Patrol(convert_all(&points)),
            PlacedKind::Interest { interest } => PlacedKindRecord::Interest(interest),
            PlacedKind::Door(door) => PlacedKindRecord::Door(door.0),
            PlacedKind::Light(light) => PlacedKindRecord::Light(light.0),
            PlacedKind::Other { class } => PlacedKindRecord::Other(class),
            PlacedKind::Region(area) => PlacedKindRecord::Region([area.min.into(), area.max.into()]),
        };
        let value = |property: &Property| match property {
            Property::Bool(value) => PropertyRecord::Bool(*value),
            Property::Number(value) => PropertyRecord::Number(*value),
            Property::Text(value) => PropertyRecord::Text(value.clone()),
        };
        let properties = placed.properties.iter().map(|(name, property)| (name.clone(), value(property))).collect();
        Self { kind, id: placed.id, name: placed.name.clone(), position: placed.position.into(), properties }
    }

    fn into_placed(self, data: &LevelData) -> Result<Placed, String> {
        let finite = |numbers: &[f32]| require(numbers.iter().all(|it| it.is_finite()), "a number is not finite");
        let among = |id: u32, count: usize| require((id as usize) < count, "the level lacks its door or light");
        finite(&self.position)?;
        let kind = match self.kind {
            PlacedKindRecord::Agent { archetype, facing, tags, patrol } => {
                finite(patrol.as_flattened()).and(finite(&[facing]))?;
                PlacedKind::Agent { archetype, facing, tags, patrol: convert_all(&patrol) }
            }
            PlacedKindRecord::Patrol(points) => {
                finite(points.as_flattened()).map(|()| PlacedKind::Patrol(convert_all(&points)))?
            }
            PlacedKindRecord::Interest(interest) => PlacedKind::Interest { interest },
            PlacedKindRecord::Door(id) => among(id, data.doors.len()).map(|()| PlacedKind::Door(DoorId(id)))?,
            PlacedKindRecord::Light(id) => among(id, data.lights.len()).map(|()| PlacedKind::Light(LightId(id)))?,
            PlacedKindRecord::Other(class) => PlacedKind::Other { class },
            PlacedKindRecord::Region(corners) => {
                finite(corners.as_flattened()).map(|()| PlacedKind::Region(Rect::of(corners.map(Vec2::from))))?
            }
        };
        let property = |value| match value {
            PropertyRecord::Bool(value) => Property::Bool(value),
            PropertyRecord::Number(value) => Property::Number(value),
            PropertyRecord::Text(value) => Property::Text(value),
        };
        let properties = self.properties.into_iter().map(|(name, value)| (name, property(value))).collect();
        Ok(Placed { kind, id: self.id, name: self.name, position: self.position.into(), properties })
    }
}
