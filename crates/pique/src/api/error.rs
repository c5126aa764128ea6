//! The error that a call on a world returns, and the checks of arguments that produce it.

use pique_core::source::nearest;
use pique_core::{MAX_METRES, Names, is_valid_point};

use super::Refusal;

/// The reason that a call was refused. A refused call changes nothing.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The agent has despawned.
    #[error("that agent no longer exists")]
    StaleAgent,
    /// The instance has been removed.
    #[error("that interest no longer exists")]
    StaleInterest,
    /// The dependent has been removed, or its owner has.
    #[error("that dependent no longer exists")]
    StaleDependent,
    /// The observer has left.
    #[error("that observer no longer exists")]
    StaleObserver,
    /// The pack or the level has nothing of that name.
    #[error("unknown {kind} `{name}`{}", nearest.as_ref().map_or(String::new(), |near| format!(": did you mean `{near}`?")))]
    #[non_exhaustive]
    Unknown {
        /// The kind of thing that was asked for, such as "archetype".
        kind: &'static str,
        /// The name given.
        name: String,
        /// The known name that is closest to the name given.
        nearest: Option<String>,
    },
    /// A value is out of range, not finite, or of the wrong type. The text says which.
    #[error("{0}")]
    BadValue(String),
    /// An agent could not be given a seat.
    #[error("the use was refused: {}", .0.name())]
    Refused(Refusal),
    /// A save or a replay could not be read or written. The text gives the cause.
    #[error("{0}")]
    File(String),
    /// A replay gave a different result from its recording.
    #[error("the replay differs from its recording, first at tick {tick}: {what} are not the same")]
    #[non_exhaustive]
    Diverged {
        /// The first tick that differs.
        tick: u64,
        /// What was found to differ, such as "the events".
        what: &'static str,
    },
    /// A level could not be built. The text gives the cause and the place.
    #[error("{0}")]
    Level(String),
}

impl Error {
    pub(crate) fn unknown<'a>(kind: &'static str, name: &str, known: impl IntoIterator<Item = &'a str>) -> Self {
        Self::Unknown { kind, name: name.to_owned(), nearest: nearest(name, known).map(str::to_owned) }
    }
}

/// Looks up a name, or returns [`Error::Unknown`] with the closest known name.
pub(crate) fn find<Id: From<u32>>(kind: &'static str, names: &Names, name: &str) -> Result<Id, Error> {
    names.find(name).ok_or_else(|| Error::unknown(kind, name, names.iter()))
}

/// Checks that a point is finite and within the world's limits.
pub(crate) fn point(point: [f32; 3]) -> Result<glam::Vec3, Error> {
    let error = || Error::BadValue(format!("the point {point:?} is not finite, or lies past {MAX_METRES} m"));
    is_valid_point(point).then(|| point.into()).ok_or_else(error)
}

/// Checks that a value is in a range. `what` names the value in the message.
pub(crate) fn within<T>(what: &str, value: T, range: std::ops::RangeInclusive<f64>) -> Result<T, Error>
where
    T: Copy + Into<f64> + std::fmt::Display,
{
    let error = || Error::BadValue(format!("{what} must be from {} to {}, not {value}", range.start(), range.end()));
    range.contains(&value.into()).then_some(value).ok_or_else(error)
}

/// Checks a facing in degrees.
pub(crate) fn facing(degrees: f32) -> Result<f32, Error> {
    within("a facing", degrees, -1e6..=1e6)
}
