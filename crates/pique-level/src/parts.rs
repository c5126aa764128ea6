//! The things that stand in a level, as plain data.

use glam::{Vec2, Vec3};
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use crate::geometry::{Rect, flat};

/// A door's place in [`Level::doors`](crate::Level::doors). Added doors come first, then those of the level's file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct DoorId(pub u32);

/// A light's place in [`Level::lights`](crate::Level::lights). Added lights come first, then those of the level's file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct LightId(pub u32);

/// A thin upright panel between two points of the floor.
#[derive(Clone, Debug, PartialEq)]
pub struct Door {
    /// Unique among doors, or empty.
    pub name: String,
    /// One end. It may be inside a wall.
    pub from: Vec3,
    /// The other end, at least a centimetre away.
    pub to: Vec3,
    /// Whether it starts open.
    pub open: bool,
    /// Whether it starts locked. It cannot be open too.
    pub locked: bool,
    /// Metres added to the route of a sound while it is shut; 0 or more.
    pub loss: f32,
}

impl Door {
    /// A shut, unlocked door with a loss of 8 m.
    pub fn new(name: impl Into<String>, from: Vec3, to: Vec3) -> Self {
        Self { name: name.into(), from, to, open: false, locked: false, loss: 8.0 }
    }

    /// The point halfway between its ends.
    pub fn centre(&self) -> Vec3 {
        self.from.midpoint(self.to)
    }
}

/// A point of light that casts shadows.
#[derive(Clone, Debug, PartialEq)]
pub struct Light {
    /// Unique among lights, or empty.
    pub name: String,
    /// Where it shines from.
    pub position: Vec3,
    /// Metres at which it has faded to nothing; above 0.
    pub range: f32,
    /// What it adds to the light at its own position; 0 or more, where 1 is full light.
    pub brightness: f32,
    /// Whether it starts lit.
    pub on: bool,
}

/// A ball of background noise.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct NoiseZone {
    /// Its middle.
    pub centre: Vec3,
    /// Metres; above 0.
    pub radius: f32,
    /// Metres of range taken from every sound heard inside; 0 or more. Where zones overlap, the loudest counts.
    pub masking: f32,
}

/// What an obstacle stops. Every kind stops walking.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ObstacleKind {
    /// Stops sight and sound.
    Wall,
    /// Stops sight up to its height. Sound passes over it.
    Cover {
        /// Metres above its base; above 0.
        height: f32,
    },
    /// Lets sight and sound through.
    Window,
    /// Lets sight and sound over.
    Water,
}

impl ObstacleKind {
    /// The cover of a grid's `=`, and of a map that gives no height.
    pub const LOW_COVER: Self = Self::Cover { height: 1.1 };
}

/// An upright block with a convex outline.
#[derive(Clone, Debug, PartialEq)]
pub struct Obstacle {
    pub(crate) kind: ObstacleKind,
    pub(crate) outline: SmallVec<[Vec2; 4]>,
    pub(crate) base: f32,
}

impl Obstacle {
    /// A box between two opposite corners, standing at the height of the lower one.
    pub(crate) fn block(kind: ObstacleKind, from: Vec3, to: Vec3) -> Self {
        Self { kind, outline: Rect::of([flat(from), flat(to)]).corners().into(), base: from.y.min(to.y) }
    }

    pub(crate) fn rect(&self) -> Rect {
        Rect::of(self.outline.iter().copied())
    }

    /// Whether it fills its bounding rectangle.
    pub(crate) fn is_box(&self) -> bool {
        self.outline[..] == self.rect().corners()
    }

    /// What it stops.
    pub fn kind(&self) -> ObstacleKind {
        self.kind
    }

    /// Its corners as (x, z).
    pub fn outline(&self) -> &[Vec2] {
        &self.outline
    }

    /// The height of the floor that it stands on.
    pub fn base(&self) -> f32 {
        self.base
    }
}

/// An object that a map places, for the caller to resolve against its own definitions.
#[derive(Clone, Debug, PartialEq)]
pub struct Placed {
    /// What it is.
    pub kind: PlacedKind,
    /// Its number in the map, for error messages.
    pub id: u32,
    /// Its name, which may be empty.
    pub name: String,
    /// Its middle, or the first point of a patrol.
    pub position: Vec3,
    /// Its custom properties, in order of name.
    pub properties: Vec<(String, Property)>,
}

/// The kinds of [`Placed`] object.
#[derive(Clone, Debug, PartialEq)]
pub enum PlacedKind {
    /// An agent. Its name may be empty.
    Agent {
        /// The name of its archetype.
        archetype: String,
        /// Degrees: 0 looks along +X, and 90 along +Z.
        facing: f32,
        /// Tags beyond those of its archetype.
        tags: Vec<String>,
        /// The points of its patrol, if it has one.
        patrol: Vec<Vec3>,
    },
    /// A patrol route. The agents that name it already hold its points.
    Patrol(Vec<Vec3>),
    /// An instance of an interest, whose label is the object's name.
    Interest {
        /// The name of its definition.
        interest: String,
    },
    /// A door, which is already in the level.
    Door(DoorId),
    /// A light, which is already in the level.
    Light(LightId),
    /// An object of a class that levels give no meaning to.
    Other {
        /// Its class, which may be empty.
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
