//! The doors, lights, obstacles and other objects of a level, as plain data.

use glam::{Vec2, Vec3};
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use crate::geometry::{Rect, flat};

/// The height of a door or an added wall in a level with several floors. In a flat level they have no top.
pub const STOREY_HEIGHT: f32 = 2.5;

/// A door's index in [`Level::doors`](crate::Level::doors). Added doors come first, then those of the level's file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct DoorId(pub u32);

/// A light's index in [`Level::lights`](crate::Level::lights). Added lights come first, then those of the level's file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct LightId(pub u32);

/// A link's index in [`Level::links`](crate::Level::links). Added links come first, then those of the level's file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct LinkId(pub u32);

/// A way between two points of the floor that is not a walk, such as a ladder, a vault or a drop.
#[derive(Clone, Debug, PartialEq)]
pub struct Link {
    /// The link's name, which may be empty.
    pub name: String,
    /// One end.
    pub from: Vec3,
    /// The other end, at least a centimetre away.
    pub to: Vec3,
    /// The time that a crossing takes. The minimum is 0.
    pub seconds: f32,
    /// The animation that is played during a crossing.
    pub animation: Option<String>,
    /// The tags that a body needs in order to cross.
    pub requires: Vec<String>,
    /// Whether the link leads only from `from` to `to`.
    pub one_way: bool,
}

impl Link {
    /// Creates a link that anyone can cross either way in a second.
    pub fn new(name: impl Into<String>, from: Vec3, to: Vec3) -> Self {
        Self { name: name.into(), from, to, seconds: 1.0, animation: None, requires: Vec::new(), one_way: false }
    }
}

/// A thin upright panel between two points of the floor.
#[derive(Clone, Debug, PartialEq)]
pub struct Door {
    /// The door's name, which is unique among doors or else empty.
    pub name: String,
    /// One end of the door. The end may be inside a wall.
    pub from: Vec3,
    /// The other end, at least a centimetre away.
    pub to: Vec3,
    /// Whether the door starts open.
    pub open: bool,
    /// Whether the door starts locked. A locked door cannot also be open.
    pub locked: bool,
    /// The metres added to a sound's route while the door is shut. The minimum is 0.
    pub loss: f32,
    /// The tag that lets a body through while the door is locked.
    pub key: Option<String>,
}

impl Door {
    /// Creates a shut, unlocked door with a loss of 8 m.
    pub fn new(name: impl Into<String>, from: Vec3, to: Vec3) -> Self {
        Self { name: name.into(), from, to, open: false, locked: false, loss: 8.0, key: None }
    }

    /// Returns the point halfway between the door's ends.
    pub fn centre(&self) -> Vec3 {
        self.from.midpoint(self.to)
    }
}

/// Whether a door is open, shut or locked.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DoorState {
    /// An open door lets everything through.
    Open,
    /// A shut door blocks sight and muffles sound. A body that reaches it asks for it to be opened.
    Shut,
    /// A locked door is shut, and no path leads through it for a body without its key.
    Locked,
}

/// A point of light that casts shadows.
#[derive(Clone, Debug, PartialEq)]
pub struct Light {
    /// The light's name, which is unique among lights or else empty.
    pub name: String,
    /// The point that the light shines from.
    pub position: Vec3,
    /// The distance in metres at which the light has faded to nothing. The range must be above 0.
    pub range: f32,
    /// The amount that the light adds at its own position. The minimum is 0, and 1 is full light.
    pub brightness: f32,
    /// Whether the light starts switched on.
    pub on: bool,
}

/// A sphere of background noise.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct NoiseZone {
    /// The centre of the sphere.
    pub centre: Vec3,
    /// The radius in metres, which must be above 0.
    pub radius: f32,
    /// The metres of range taken from every sound heard inside the zone. The minimum is 0. Where zones overlap, the
    /// loudest counts.
    pub masking: f32,
}

/// The kind of an obstacle, which decides what it blocks. Every kind blocks walking.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ObstacleKind {
    /// A wall blocks sight and sound.
    Wall,
    /// Cover blocks sight up to its height. Sound passes over it.
    Cover {
        /// The height in metres above the obstacle's base, which must be above 0.
        height: f32,
    },
    /// A window lets sight and sound through.
    Window,
    /// Water lets sight and sound pass over it.
    Water,
}

impl ObstacleKind {
    /// The cover of a grid's `=`, and of a map that gives no height.
    pub const LOW_COVER: Self = Self::Cover { height: 1.1 };
}

/// An upright block with a convex outline.
#[derive(Clone, Debug, PartialEq)]
pub struct Obstacle {
    /// What the obstacle blocks.
    pub kind: ObstacleKind,
    /// The corners, seen from above.
    pub outline: SmallVec<[Vec2; 4]>,
    /// The height of the floor that it stands on.
    pub base: f32,
}

impl Obstacle {
    /// Creates a box between two opposite corners, standing at the height of the lower corner.
    pub fn block(kind: ObstacleKind, from: Vec3, to: Vec3) -> Self {
        Self { kind, outline: Rect::of([flat(from), flat(to)]).corners().into(), base: from.y.min(to.y) }
    }

    /// Returns the smallest box that holds the outline.
    pub fn rect(&self) -> Rect {
        Rect::of(self.outline.iter().copied())
    }

    /// Returns whether the obstacle fills its bounding rectangle.
    pub fn is_box(&self) -> bool {
        self.outline[..] == self.rect().corners()
    }

    /// Returns the obstacle's kind.
    pub fn kind(&self) -> ObstacleKind {
        self.kind
    }

    /// Returns the obstacle's corners as (x, z).
    pub fn outline(&self) -> &[Vec2] {
        &self.outline
    }

    /// Returns the height of the floor that the obstacle stands on.
    pub fn base(&self) -> f32 {
        self.base
    }
}

/// An object that a map places, for the caller to resolve against its own definitions.
#[derive(Clone, Debug, PartialEq)]
pub struct Placed {
    /// The kind of object, with the data of that kind.
    pub kind: PlacedKind,
    /// The object's id in the map, for error messages.
    pub id: u32,
    /// The object's name, which may be empty.
    pub name: String,
    /// The object's centre, or the first point of a patrol.
    pub position: Vec3,
    /// The object's custom properties, sorted by name.
    pub properties: Vec<(String, Property)>,
}

/// The kinds of [`Placed`] object.
#[derive(Clone, Debug, PartialEq)]
pub enum PlacedKind {
    /// An agent, whose name may be empty.
    Agent {
        /// The name of the agent's archetype.
        archetype: String,
        /// The agent's facing in degrees: 0 looks along +X, and 90 along +Z.
        facing: f32,
        /// The tags that the agent has in addition to its archetype's.
        tags: Vec<String>,
        /// The points of the agent's patrol, if it has one.
        patrol: Vec<Vec3>,
    },
    /// A patrol route. The agents that name it already hold its points.
    Patrol(Vec<Vec3>),
    /// An instance of an interest, whose label is the object's name.
    Interest {
        /// The name of the interest's definition.
        interest: String,
    },
    /// A door, which is already in the level.
    Door(DoorId),
    /// A light, which is already in the level.
    Light(LightId),
    /// A named area, which has no limit in height.
    Region(Rect),
    /// An object of a class that levels give no meaning to.
    Other {
        /// The object's class, which may be empty.
        class: String,
    },
}

/// The value of a custom property.
#[derive(Clone, Debug, PartialEq)]
pub enum Property {
    /// True or false.
    Bool(bool),
    /// A number, or the id of another object.
    Number(f64),
    /// Text, or a file's path.
    Text(String),
}
