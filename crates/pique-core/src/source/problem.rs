//! An error or a warning in a user's file, with its position, its cause and a suggested fix.

/// A range of bytes in one of the files being loaded.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Span {
    /// The loader's number for the file.
    pub file: u32,
    /// The offset of the first byte.
    pub start: u32,
    /// The offset just past the last byte.
    pub end: u32,
}

impl Span {
    /// The span of something that was not read from a file.
    pub const NOWHERE: Self = Self { file: u32::MAX, start: 0, end: 0 };

    /// Returns the span of a range of bytes in a file.
    pub fn new(file: u32, range: std::ops::Range<usize>) -> Self {
        Self { file, start: range.start as u32, end: range.end as u32 }
    }

    /// Returns the span of a range of bytes that is counted from the start of this span.
    pub(super) fn within(self, range: std::ops::Range<usize>) -> Self {
        Self::new(self.file, self.start as usize + range.start..self.start as usize + range.end)
    }

    /// Returns the range of bytes, for slicing the file's text.
    pub fn range(self) -> std::ops::Range<usize> {
        self.start as usize..self.end as usize
    }
}

impl Default for Span {
    fn default() -> Self {
        Self::NOWHERE
    }
}

/// Whether a problem stops a load.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Severity {
    /// Nothing is loaded.
    Error,
    /// The content loads, but is probably not what the author meant.
    Warning,
}

/// One error or warning.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Problem {
    /// Where the problem is.
    pub span: Span,
    /// Whether the problem stops the load.
    pub severity: Severity,
    /// The cause.
    pub message: String,
    /// A suggested fix.
    pub help: Option<String>,
}

/// Returns the known name that a name is most likely a misspelling of, if any is near enough.
pub fn likely_meant<'a>(name: &str, known: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    nearest(name, known).filter(|near| similarity(name, near) >= 0.75)
}

impl Problem {
    /// Returns a problem that stops the load.
    pub fn error(span: Span, message: impl Into<String>) -> Self {
        Self { span, severity: Severity::Error, message: message.into(), help: None }
    }

    /// Returns a problem that does not stop the load.
    pub fn warning(span: Span, message: impl Into<String>) -> Self {
        Self { severity: Severity::Warning, ..Self::error(span, message) }
    }

    /// Adds a suggested fix.
    #[must_use]
    pub fn with_help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }

    /// Returns the error that `name` is not among the `known` names of its `kind`, and suggests the most similar one.
    pub fn unknown<'a>(span: Span, kind: &str, name: &str, known: impl IntoIterator<Item = &'a str>) -> Self {
        Self::unknown_among(span, kind, name, &mut known.into_iter())
    }

    /// The body of [`Problem::unknown`]. It is not generic, so that it is compiled once and not for each caller.
    pub(crate) fn unknown_among(span: Span, kind: &str, name: &str, known: &mut dyn Iterator<Item = &str>) -> Self {
        const LISTED: usize = 12;
        let known: Vec<&str> = known.collect();
        let help = match nearest(name, known.iter().copied()) {
            None => format!("no {kind} is defined here"),
            Some(near) if has_combining_accent(near) != has_combining_accent(name) => {
                format!("did you mean `{near}`? One of the two has an accent that is a character of its own")
            }
            Some(near) if kind == "tag" && similarity(name, near) < 0.5 => {
                format!("did you mean `{near}`? A new tag is declared with `Tags([{name:?}])`")
            }
            Some(near) if known.len() > 1 && known.len() <= LISTED && similarity(name, near) < 0.5 => {
                format!("did you mean `{near}`? The choices are `{}`", known.join("`, `"))
            }
            Some(near) => format!("did you mean `{near}`?"),
        };
        Self::error(span, format!("unknown {kind} `{name}`")).with_help(help)
    }
}

/// Returns the known name that is most like `name`. The first wins a tie.
pub fn nearest<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let scored = known.into_iter().map(|other| (similarity(name, other), other));
    scored.reduce(|best, next| if next.0 > best.0 { next } else { best }).map(|(_, other)| other)
}

/// Whether a name has a combining accent. Such a name looks the same as one with the precomposed letter, but is not
/// equal to it.
fn has_combining_accent(name: &str) -> bool {
    name.contains(|next| matches!(next, '\u{300}'..='\u{36F}' | '\u{3099}' | '\u{309A}'))
}

fn similarity(left: &str, right: &str) -> f64 {
    // The comparison takes quadratic time, so only the start of a very long name is compared.
    let fold = |name: &str| name.chars().take(64).collect::<String>().to_lowercase();
    strsim::normalized_damerau_levenshtein(&fold(left), &fold(right))
}

/// Returns the line and column of a byte offset, both counted from 1. Columns count characters.
pub fn line_and_column(text: &str, offset: usize) -> (u32, u32) {
    let before = &text[..text.floor_char_boundary(offset)];
    let line_start = before.rfind('\n').map_or(0, |at| at + 1);
    (before.bytes().filter(|&byte| byte == b'\n').count() as u32 + 1, before[line_start..].chars().count() as u32 + 1)
}
