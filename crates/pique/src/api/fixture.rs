//! The doors, lights and links that a game owns, and declares to a world by name.

use pique_core::Name;
use serde::{Deserialize, Serialize};

/// Whether a door is open, shut or locked.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum DoorState {
    /// The door is open.
    Open,
    /// The door is shut, and anyone can open it.
    #[default]
    Shut,
    /// The door is shut and locked.
    Locked,
}

impl DoorState {
    /// Returns the state that an event names.
    pub fn from_name(name: &str) -> Option<Self> {
        [Self::Open, Self::Shut, Self::Locked].into_iter().find(|state| state.name() == name)
    }

    /// Returns the name that events use for this state.
    pub fn name(self) -> &'static str {
        match self {
            Self::Open => "open",
            Self::Shut => "shut",
            Self::Locked => "locked",
        }
    }
}

/// The kinds of named thing that a game can declare. Each kind has names of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[non_exhaustive]
pub enum FixtureKind {
    /// A door, from [`World::add_door`](crate::World::add_door).
    Door,
    /// A light, from [`World::add_light`](crate::World::add_light).
    Light,
    /// A link, from [`World::add_link`](crate::World::add_link).
    Link,
    /// A region, from [`World::set_region`](crate::World::set_region).
    Region,
}

impl FixtureKind {
    pub(crate) fn name(self) -> &'static str {
        ["door", "light", "link", "region"][self as usize]
    }
}

/// One of the game's own doors. The game moves it, and makes it block bodies, sight and sound.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[must_use]
pub struct DoorSpec {
    pub(crate) name: Name,
    pub(crate) position: [f32; 3],
    pub(crate) state: DoorState,
    pub(crate) on_open: Option<Name>,
    pub(crate) on_close: Option<Name>,
}

impl DoorSpec {
    /// Describes a shut door, with the middle of its sill at `position`.
    pub fn new(name: &str, position: impl Into<[f32; 3]>) -> Self {
        Self { name: name.into(), position: position.into(), state: DoorState::Shut, on_open: None, on_close: None }
    }

    /// Sets the state that the door starts in.
    pub fn state(self, state: DoorState) -> Self {
        Self { state, ..self }
    }

    /// Runs one of the pack's named actions whenever the door opens, as a scenario's door runs its `on_open`.
    pub fn on_open(self, action: &str) -> Self {
        Self { on_open: Some(action.into()), ..self }
    }

    /// Runs one of the pack's named actions whenever the door shuts.
    pub fn on_close(self, action: &str) -> Self {
        Self { on_close: Some(action.into()), ..self }
    }
}

/// One of the game's own lights. The game's surroundings, or its answers to rays, say what it lights.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[must_use]
pub struct LightSpec {
    pub(crate) name: Name,
    pub(crate) position: [f32; 3],
    pub(crate) is_on: bool,
}

impl LightSpec {
    /// Describes a light that is on.
    pub fn new(name: &str, position: impl Into<[f32; 3]>) -> Self {
        Self { name: name.into(), position: position.into(), is_on: true }
    }

    /// Sets whether the light starts switched on.
    pub fn on(self, is_on: bool) -> Self {
        Self { is_on, ..self }
    }
}

/// One of the game's own ladders, vaults or drops. The game's paths use it, and the world says who may cross and when.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[must_use]
pub struct LinkSpec {
    pub(crate) name: Name,
    pub(crate) ends: [[f32; 3]; 2],
    pub(crate) requires: Vec<Name>,
    pub(crate) is_one_way: bool,
}

impl LinkSpec {
    /// Describes a link that anyone can cross either way.
    pub fn new(name: &str, from: impl Into<[f32; 3]>, to: impl Into<[f32; 3]>) -> Self {
        Self { name: name.into(), ends: [from.into(), to.into()], requires: Vec::new(), is_one_way: false }
    }

    /// Adds a tag that an agent needs in order to cross.
    pub fn requires(mut self, tag: &str) -> Self {
        self.requires.push(tag.into());
        self
    }

    /// Makes the link lead only from its first end to its second.
    pub fn one_way(self) -> Self {
        Self { is_one_way: true, ..self }
    }
}
