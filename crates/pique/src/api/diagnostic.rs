//! Errors and warnings about a pack, found when it loads or while it runs.

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use pique_core::source::{Problem, Severity, Span};

/// A place in a file.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct Location {
    /// The file.
    pub path: PathBuf,
    /// The line number, counted from 1.
    pub line: u32,
    /// The column in characters, counted from 1.
    pub column: u32,
    /// The text of the line. A very long line is cut down to the part around the column.
    pub excerpt: String,
    /// The bytes of `excerpt` that the diagnostic is about.
    pub highlight: std::ops::Range<usize>,
}

impl fmt::Display for Location {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}:{}:{}", self.path.display(), self.line, self.column)
    }
}

/// One error or warning. It prints as `file:line:column: error: cause (suggestion)`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Diagnostic {
    /// Whether this is an error, which stops a load. Otherwise it is a warning.
    pub is_error: bool,
    /// The cause.
    pub message: String,
    /// A suggested fix.
    pub help: Option<String>,
    /// The location of the problem, if it is in a file.
    pub location: Option<Location>,
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(location) = &self.location {
            write!(formatter, "{location}: ")?;
        }
        write!(formatter, "{}: {}", if self.is_error { "error" } else { "warning" }, self.message)?;
        if let Some(help) = &self.help {
            write!(formatter, " ({help})")?;
        }
        Ok(())
    }
}

/// The reasons that a pack did not load. It prints one diagnostic on each line.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}", diagnostics.iter().map(ToString::to_string).collect::<Vec<_>>().join("\n"))]
#[non_exhaustive]
pub struct LoadError {
    /// Every error and warning, sorted by location.
    pub diagnostics: Vec<Diagnostic>,
}

#[derive(Clone, Debug)]
pub(crate) struct SourceFile {
    pub path: PathBuf,
    pub text: Arc<str>,
    line_starts: Vec<u32>,
}

/// The text of a pack's files, which is needed to turn a span into a line and a column.
#[derive(Clone, Debug, Default)]
pub(crate) struct Sources(Vec<SourceFile>);

impl Sources {
    /// Adds a file, and returns the number by which spans refer to it.
    pub fn add(&mut self, path: PathBuf, text: &str) -> u32 {
        let line_starts = [0].into_iter().chain(text.match_indices('\n').map(|(at, _)| at as u32 + 1)).collect();
        self.0.push(SourceFile { path, text: text.into(), line_starts });
        self.0.len() as u32 - 1
    }

    pub fn file(&self, span: Span) -> Option<&SourceFile> {
        self.0.get(span.file as usize)
    }

    /// Returns the location of a span, or `None` if the span is in no file.
    pub fn locate(&self, span: Span) -> Option<Location> {
        const MARGIN: usize = 160;
        let SourceFile { path, text, line_starts } = self.file(span)?;
        let start = text.floor_char_boundary(span.start as usize);
        let line = line_starts.partition_point(|&first| first as usize <= start);
        let line_start = line_starts[line - 1] as usize;
        let line_end = line_starts.get(line).map_or(text.len(), |&next| next as usize - 1);
        let from = text.ceil_char_boundary(start.saturating_sub(MARGIN).max(line_start));
        let to = text.floor_char_boundary((start + MARGIN).min(line_end));
        Some(Location {
            path: path.clone(),
            line: line as u32,
            column: text[line_start..start].chars().count() as u32 + 1,
            excerpt: text[from..to].to_owned(),
            highlight: start - from..text.floor_char_boundary((span.end as usize).clamp(start, to)) - from,
        })
    }

    pub fn diagnostic(&self, problem: Problem) -> Diagnostic {
        let Problem { span, severity, message, help } = problem;
        Diagnostic { is_error: severity == Severity::Error, message, help, location: self.locate(span) }
    }

    /// Turns problems into diagnostics that are sorted by location. Duplicates are dropped, because an error in a
    /// definition is reported again for each definition that extends it. If the list is cut short, errors are kept
    /// before warnings.
    pub fn diagnostics(&self, mut problems: Vec<Problem>) -> Vec<Diagnostic> {
        const MAX_LISTED: usize = 1000;
        problems.sort();
        problems.dedup();
        if problems.len() > MAX_LISTED {
            problems.sort_by_key(|problem| problem.severity);
            let message = format!("at least {} more problems are not listed", problems.len() - MAX_LISTED);
            problems.truncate(MAX_LISTED);
            problems.push(Problem::warning(Span::NOWHERE, message));
        }
        problems.into_iter().map(|problem| self.diagnostic(problem)).collect()
    }
}
