//! A level as bytes, from which it can be built again with no files.
//!
//! The records here are the layout. They name no type of the level's own, so that those are free to change.

use glam::{Vec2, Vec3};
use serde::{Deserialize, Serialize};

use crate::builder::{LevelBuilder, MAX_EXTENT, positive};
use crate::bytes::{read_last, read_layout, require, written};
use crate::error::LevelError;
use crate::geometry::Rect;
use crate::import::{self, Ground};
use crate::level::Level;
use crate::parts::{Door, DoorId, Light, LightId, NoiseZone, Obstacle, ObstacleKind, Placed, PlacedKind, Property};

const LAYOUT: u8 = 1;

type Point = [f32; 3];

#[derive(Serialize, Deserialize)]
struct Recipe {
    shape: Shape,
    /// The name, open, locked and loss of each door in the shape.
    doors: Vec<(String, bool, bool, f32)>,
    /// Name, position, range, brightness and on.
    lights: Vec<(String, Point, f32, f32, bool)>,
    /// Centre, radius and masking.
    noise_zones: Vec<(Point, f32, f32)>,
    placed: Vec<Object>,
    ambient: f32,
    wall_loss: Option<f32>,
}

/// What routes depend on.
#[derive(Serialize, Deserialize)]
struct Shape {
    floor: Floor,
    obstacles: Vec<Block>,
    door_ends: Vec<[Point; 2]>,
}

#[derive(Serialize, Deserialize)]
enum Floor {
    Flat { min: [f32; 2], max: [f32; 2] },
    Mesh(Vec<[Point; 3]>),
}

#[derive(Serialize, Deserialize)]
struct Block {
    kind: BlockKind,
    outline: Outline,
    base: f32,
}

#[derive(Serialize, Deserialize)]
enum BlockKind {
    Wall,
    Cover(f32),
    Window,
    Water,
}

#[derive(Serialize, Deserialize)]
enum Outline {
    Box { min: [f32; 2], max: [f32; 2] },
    Corners(Vec<[f32; 2]>),
}

#[derive(Serialize, Deserialize)]
struct Object {
    kind: ObjectKind,
    id: u32,
    name: String,
    position: Point,
    properties: Vec<(String, Value)>,
}

#[derive(Serialize, Deserialize)]
enum ObjectKind {
    Agent { archetype: String, facing: f32, tags: Vec<String>, patrol: Vec<Point> },
    Patrol(Vec<Point>),
    Interest(String),
    Door(u32),
    Light(u32),
    Other(String),
}

#[derive(Serialize, Deserialize)]
enum Value {
    Bool(bool),
    Number(f64),
    Text(String),
}

fn each<A: Copy, B: From<A>>(items: &[A]) -> Vec<B> {
    items.iter().map(|&item| item.into()).collect()
}

impl Level {
    /// Everything that [`from_recipe`](Self::from_recipe) needs to build this level again.
    pub fn recipe(&self) -> Vec<u8> {
        let Ground { doors, lights, noise_zones, placed, ambient, wall_loss, .. } = &self.ground;
        let light = |it: &Light| (it.name.clone(), it.position.into(), it.range, it.brightness, it.on);
        let recipe = Recipe {
            shape: Shape::of(self),
            doors: doors.iter().map(|it| (it.name.clone(), it.open, it.locked, it.loss)).collect(),
            lights: lights.iter().map(light).collect(),
            noise_zones: noise_zones.iter().map(|it| (it.centre.into(), it.radius, it.masking)).collect(),
            placed: placed.iter().map(Object::of).collect(),
            ambient: *ambient,
            wall_loss: *wall_loss,
        };
        written(&(LAYOUT, recipe))
    }

    /// Builds the level of a [`recipe`](Self::recipe), with all the checks of a level that is read from a file.
    pub fn from_recipe(mut bytes: &[u8]) -> Result<Self, LevelError> {
        let refused = |cause: String| LevelError::ground(format!("cannot read the level's recipe: {cause}"));
        let ground = read_layout(&mut bytes, LAYOUT).and_then(|()| read_last(bytes)).and_then(Recipe::ground);
        LevelBuilder::on(ground.map_err(refused)?).build().map_err(|error| refused(error.message))
    }

    /// A hash of what routes depend on: the floor, the obstacles, and where the doors are.
    pub fn digest(&self) -> u64 {
        *self.digest.get_or_init(|| xxhash_rust::xxh3::xxh3_64(&written(&Shape::of(self))))
    }
}

impl Recipe {
    fn ground(self) -> Result<Ground, String> {
        let Shape { floor, obstacles, door_ends } = self.shape;
        let mut ground = match floor {
            Floor::Flat { min, max } => Ground::new(Rect { min: min.into(), max: max.into() }),
            Floor::Mesh(triangles) => import::triangles(triangles.iter().map(|it| it.map(Vec3::from)).collect()),
        }?;
        import::check_obstacle_count(obstacles.len())?;
        for (number, block) in (1..).zip(obstacles) {
            ground.obstacles.push(block.obstacle().map_err(|cause| format!("obstacle {number}: {cause}"))?);
        }
        require(door_ends.len() == self.doors.len(), "its two lists of doors differ in length")?;
        for ([from, to], (name, open, locked, loss)) in door_ends.into_iter().zip(self.doors) {
            ground.doors.push(Door { name, from: from.into(), to: to.into(), open, locked, loss });
        }
        for (name, position, range, brightness, on) in self.lights {
            ground.lights.push(Light { name, position: position.into(), range, brightness, on });
        }
        for (centre, radius, masking) in self.noise_zones {
            ground.noise_zones.push(NoiseZone { centre: centre.into(), radius, masking });
        }
        for object in self.placed {
            let id = object.id;
            let placed = object.placed(&ground).map_err(|cause| format!("object {id}: {cause}"))?;
            ground.placed.push(placed);
        }
        (ground.ambient, ground.wall_loss) = (self.ambient, self.wall_loss);
        Ok(ground)
    }
}

impl Shape {
    fn of(level: &Level) -> Self {
        let Rect { min, max } = level.ground.area;
        let floor = if level.is_flat() {
            Floor::Flat { min: min.into(), max: max.into() }
        } else {
            Floor::Mesh(level.triangles().iter().map(|triangle| triangle.map(Into::into)).collect())
        };
        Self {
            floor,
            obstacles: level.obstacles().iter().map(Block::of).collect(),
            door_ends: level.doors().iter().map(|door| [door.from.into(), door.to.into()]).collect(),
        }
    }
}

impl Block {
    fn of(obstacle: &Obstacle) -> Self {
        let kind = match obstacle.kind {
            ObstacleKind::Wall => BlockKind::Wall,
            ObstacleKind::Cover { height } => BlockKind::Cover(height),
            ObstacleKind::Window => BlockKind::Window,
            ObstacleKind::Water => BlockKind::Water,
        };
        let rect = obstacle.rect();
        let outline = if obstacle.is_box() {
            Outline::Box { min: rect.min.into(), max: rect.max.into() }
        } else {
            Outline::Corners(each(&obstacle.outline))
        };
        Self { kind, outline, base: obstacle.base }
    }

    fn obstacle(self) -> Result<Obstacle, String> {
        let kind = match self.kind {
            BlockKind::Wall => ObstacleKind::Wall,
            BlockKind::Cover(height) => positive("its height", height).map(|()| ObstacleKind::Cover { height })?,
            BlockKind::Window => ObstacleKind::Window,
            BlockKind::Water => ObstacleKind::Water,
        };
        let outline: Vec<Vec2> = match self.outline {
            Outline::Box { min, max } => Rect { min: min.into(), max: max.into() }.corners().into(),
            Outline::Corners(corners) => each(&corners),
        };
        require(outline.len() >= 3, "it has fewer than three corners")?;
        // A map's line may lie on the limit, and is then given a thickness.
        let mut numbers = outline.iter().flat_map(Vec2::to_array).chain([self.base]);
        require(numbers.all(|it| it.abs() <= MAX_EXTENT + 1.0), "it is too far from the origin")?;
        Ok(Obstacle { kind, outline: outline.into(), base: self.base })
    }
}

impl Object {
    fn of(placed: &Placed) -> Self {
        let kind = match placed.kind.clone() {
            PlacedKind::Agent { archetype, facing, tags, patrol } => {
                ObjectKind::Agent { archetype, facing, tags, patrol: each(&patrol) }
            }
            PlacedKind::Patrol(points) => ObjectKind::Patrol(each(&points)),
            PlacedKind::Interest { interest } => ObjectKind::Interest(interest),
            PlacedKind::Door(door) => ObjectKind::Door(door.0),
            PlacedKind::Light(light) => ObjectKind::Light(light.0),
            PlacedKind::Other { class } => ObjectKind::Other(class),
        };
        let value = |property: &Property| match property {
            Property::Bool(value) => Value::Bool(*value),
            Property::Number(value) => Value::Number(*value),
            Property::Text(value) => Value::Text(value.clone()),
        };
        let properties = placed.properties.iter().map(|(name, property)| (name.clone(), value(property))).collect();
        Self { kind, id: placed.id, name: placed.name.clone(), position: placed.position.into(), properties }
    }

    fn placed(self, ground: &Ground) -> Result<Placed, String> {
        let finite = |numbers: &[f32]| require(numbers.iter().all(|it| it.is_finite()), "a number is not finite");
        let among = |id: u32, count: usize| require((id as usize) < count, "the level lacks its door or light");
        finite(&self.position)?;
        let kind = match self.kind {
            ObjectKind::Agent { archetype, facing, tags, patrol } => {
                finite(patrol.as_flattened()).and(finite(&[facing]))?;
                PlacedKind::Agent { archetype, facing, tags, patrol: each(&patrol) }
            }
            ObjectKind::Patrol(points) => finite(points.as_flattened()).map(|()| PlacedKind::Patrol(each(&points)))?,
            ObjectKind::Interest(interest) => PlacedKind::Interest { interest },
            ObjectKind::Door(id) => among(id, ground.doors.len()).map(|()| PlacedKind::Door(DoorId(id)))?,
            ObjectKind::Light(id) => among(id, ground.lights.len()).map(|()| PlacedKind::Light(LightId(id)))?,
            ObjectKind::Other(class) => PlacedKind::Other { class },
        };
        let property = |value| match value {
            Value::Bool(value) => Property::Bool(value),
            Value::Number(value) => Property::Number(value),
            Value::Text(value) => Property::Text(value),
        };
        let properties = self.properties.into_iter().map(|(name, value)| (name, property(value))).collect();
        Ok(Placed { kind, id: self.id, name: self.name, position: self.position.into(), properties })
    }
}
