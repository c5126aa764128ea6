//! The errors that can happen while a script runs.

use pique_core::source::{Problem, Span};

/// The kinds of [`ScriptError`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ScriptErrorKind {
    /// The script loops without anyone speaking.
    SilentLoop,
    /// Too many `[gosub]`s are waiting for their `[return]`.
    TooDeep,
    /// A text or a menu has grown past its limit.
    TooLong,
    /// A `[return]` was reached with no `[gosub]` before it.
    StrayReturn,
    /// A value has the wrong type for what is done with it.
    WrongType,
    /// A division by zero, an overflow, or a number that is not finite.
    Arithmetic,
    /// The host asked for a choice that is not on offer.
    NoSuchChoice,
    /// The host asked for a label that the script lacks.
    NoSuchLabel,
    /// The conversation belongs to another script, or to another version of this one.
    WrongScript,
}

/// Why a conversation cannot do what was asked.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
#[non_exhaustive]
pub struct ScriptError {
    /// The kind of error.
    pub kind: ScriptErrorKind,
    /// The part of the script that caused the error, or the start of the file if no single part did.
    pub span: Span,
    /// The cause.
    pub message: String,
}

impl ScriptError {
    pub(super) fn new(kind: ScriptErrorKind, span: Span, message: impl Into<String>) -> Self {
        Self { kind, span, message: message.into() }
    }
}

impl From<ScriptError> for Problem {
    fn from(error: ScriptError) -> Self {
        Self::error(error.span, error.message)
    }
}
