//! The errors of loading a definition, and the reasons for refusing a call at run time.

use std::fmt;

use pique_core::source::{Problem, Severity, Span, line_and_column};

use crate::Kind;

/// One error or warning about a definition.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Diagnostic {
    /// Whether the problem stops the load.
    pub is_error: bool,
    /// The line and column, both counted from 1. Without source text this is `None`, and the message names the tree and
    /// the state.
    pub position: Option<(u32, u32)>,
    /// The cause.
    pub message: String,
    /// A suggested fix.
    pub help: Option<String>,
}

impl Diagnostic {
    pub(crate) fn new(problem: Problem, text: Option<&str>) -> Self {
        let text = text.filter(|_| problem.span != Span::NOWHERE);
        Self {
            is_error: problem.severity == Severity::Error,
            position: text.map(|text| line_and_column(text, problem.span.start as usize)),
            message: problem.message,
            help: problem.help,
        }
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some((line, column)) = self.position {
            write!(formatter, "{line}:{column}: ")?;
        }
        write!(formatter, "{}: {}", if self.is_error { "error" } else { "warning" }, self.message)?;
        self.help.iter().try_for_each(|help| write!(formatter, " ({help})"))
    }
}

/// Everything that is wrong with a set of definitions. It prints as one line for each diagnostic.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct LoadError {
    /// The errors and warnings, in the order of the text.
    pub diagnostics: Vec<Diagnostic>,
}

impl fmt::Display for LoadError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let lines: Vec<String> = self.diagnostics.iter().map(Diagnostic::to_string).collect();
        formatter.write_str(&lines.join("\n"))
    }
}

impl std::error::Error for LoadError {}

/// Why an event, a write or a transition was refused. Nothing was changed.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Refusal {
    /// No transition of the tree listens for the event with this name.
    UnknownEvent(String),
    /// [`Instance::MAX_EVENTS`](crate::Instance::MAX_EVENTS) events are waiting already, so this one was not queued.
    QueueFull(String),
    /// The instance has finished or was stopped.
    NotRunning,
    /// The value does not have the entry's type.
    WrongKind {
        /// The entry's type.
        expected: Kind,
        /// The value's type, or `None` for an event with no payload.
        found: Option<Kind>,
    },
    /// The value is infinite or NaN.
    NotFinite,
    /// The instance, key or state id belongs to another tree, or comes from a damaged save.
    WrongTree,
}

impl fmt::Display for Refusal {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::UnknownEvent(event) => write!(formatter, "no transition listens for the event `{event}`"),
            Self::QueueFull(event) => write!(formatter, "the queue is too full for the event `{event}`"),
            Self::NotRunning => write!(formatter, "the tree has finished or was stopped"),
            Self::WrongKind { expected, found: Some(found) } => write!(formatter, "expected {expected}, not {found}"),
            Self::WrongKind { expected, found: None } => write!(formatter, "expected {expected} as the payload"),
            Self::NotFinite => write!(formatter, "the value is not finite"),
            Self::WrongTree => write!(formatter, "the instance, key or state does not belong to this tree"),
        }
    }
}

impl std::error::Error for Refusal {}
