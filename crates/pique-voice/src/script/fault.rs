//! What can go wrong while a script runs.

use pique_core::source::{Problem, Span};

/// The kinds of [`Fault`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum FaultKind {
    /// The script goes round without anyone speaking.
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
pub struct Fault {
    /// What kind of fault it is.
    pub kind: FaultKind,
    /// The part of the script at fault, or the start of its file if no one part is.
    pub span: Span,
    /// The cause.
    pub message: String,
}

impl Fault {
    pub(super) fn new(kind: FaultKind, span: Span, message: impl Into<String>) -> Self {
        Self { kind, span, message: message.into() }
    }
}

impl From<Fault> for Problem {
    fn from(fault: Fault) -> Self {
        Self::error(fault.span, fault.message)
    }
}
