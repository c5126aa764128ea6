//! The error for a level that cannot be built.

/// A level that cannot be built. It prints as a sentence that names the cause and the place.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct LevelError {
    /// The input that caused the error, so that a caller can point at where it was written.
    pub part: LevelPart,
    /// A description of the cause and of where it is.
    pub message: String,
}

/// One input of a [`LevelBuilder`](crate::LevelBuilder). An index counts the calls of that kind, from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LevelPart {
    /// The size, the scale, the file or anything in the file.
    Ground,
    /// A row of a grid.
    Row(usize),
    /// An added door.
    Door(usize),
    /// An added link.
    Link(usize),
    /// An added obstacle.
    Obstacle(usize),
    /// An added light.
    Light(usize),
    /// An added noise zone.
    NoiseZone(usize),
    /// The ambient light.
    Ambient,
    /// The sound loss through walls.
    WallLoss,
}

impl LevelError {
    pub(crate) fn new(part: LevelPart, message: impl Into<String>) -> Self {
        Self { part, message: message.into() }
    }

    /// Creates an error in the level's floor or its file.
    pub fn in_ground(message: impl Into<String>) -> Self {
        Self::new(LevelPart::Ground, message)
    }
}
