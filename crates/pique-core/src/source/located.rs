//! Values that remember where they were written.
//!
//! serde has no notion of a position, but ron can lend out the slice of source text that a value occupies. The address
//! of the file being parsed is kept in a thread-local, and subtracting it from the slice's address gives the value's
//! offset.

use std::cell::Cell;
use std::ops::Deref;

use serde::de::{DeserializeOwned, Error, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::Span;
use super::parse::{compact_ron, describe, options, skip_trivia};

const RAW_VALUE: &str = "$ron::private::RawValue";

thread_local! {
    /// The number of the file being parsed, and the address of its first byte.
    static CURRENT_FILE: Cell<Option<(u32, usize)>> = const { Cell::new(None) };
    /// The exact span of the last value that could not be parsed.
    static FAILED_AT: Cell<Option<Span>> = const { Cell::new(None) };
}

/// Runs `parse` with `source` registered as that `part` of the current file. Also returns the span of a [`Located`]
/// value that failed to parse, if there was one.
pub(super) fn with_source<T>(part: Span, source: &str, parse: impl FnOnce() -> T) -> (T, Option<Span>) {
    let outer = CURRENT_FILE.replace(Some((part.file, source.as_ptr().addr().wrapping_sub(part.start as usize))));
    let result = parse();
    CURRENT_FILE.set(outer);
    (result, FAILED_AT.take())
}

/// Takes the source text of the next value, without the white space and comments around it.
fn take_source<'de, D: Deserializer<'de>>(deserializer: D) -> Result<(&'de str, Span), D::Error> {
    struct Source;

    impl<'de> Visitor<'de> for Source {
        type Value = &'de str;

        fn expecting(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
            formatter.write_str("a RON value")
        }

        fn visit_borrowed_str<E>(self, source: &'de str) -> Result<&'de str, E> {
            Ok(source)
        }
    }

    // `ron::value::RawValue` gets the source in the same way. It is not used here because it parses the text again,
    // with a lower limit on nesting.
    deserializer.deserialize_newtype_struct(RAW_VALUE, Source).map(locate)
}

/// Trims a value's source text, and returns it with its span in the current file.
fn locate(source: &str) -> (&str, Span) {
    let source = skip_trivia(source).trim_end();
    let span = CURRENT_FILE.get().map_or(Span::NOWHERE, |(file, base)| {
        let start = source.as_ptr().addr().wrapping_sub(base);
        Span::new(file, start..start.wrapping_add(source.len()))
    });
    (source, span)
}

/// Records the span of a value that failed to parse, and returns the error's message.
fn record_failure(error: &ron::Error, source: &str, span: Span) -> String {
    FAILED_AT.set(FAILED_AT.get().or(Some(span)));
    describe(error, source)
}

/// Deserialises a value that a pack may also write as a bare word. ron does not give a visitor such a word, so this reads
/// the source.
pub(crate) fn word_or<'de, D: Deserializer<'de>, T: DeserializeOwned>(
    deserializer: D,
    of_word: fn(&str) -> Option<T>,
) -> Result<T, D::Error> {
    if CURRENT_FILE.get().is_none() {
        return T::deserialize(deserializer);
    }
    let (source, span) = take_source(deserializer)?;
    let parse =
        || options().from_str(source).map_err(|error| D::Error::custom(record_failure(&error.code, source, span)));
    of_word(source).map_or_else(parse, Ok)
}

/// A name or an expression, with its place in the file.
pub type Text = Located<String>;

/// A small value with its place in the file. The value's source is parsed twice, so use this for strings, numbers and
/// points, and not for anything that nests. Outside [`parse_ron`](super::parse_ron) it deserialises as the bare value,
/// with the span [`Span::NOWHERE`].
#[derive(Clone, Debug, Default)]
pub struct Located<T> {
    /// The value.
    pub value: T,
    /// Where the value was written.
    pub span: Span,
}

impl Text {
    /// The place of some bytes of the text. An escape sequence makes a text shorter than its source, so that offsets no
    /// longer match, and the place is then that of the whole text.
    pub fn span_of(&self, start: usize, length: usize) -> Span {
        let first = self.span.range().start + 1 + start;
        let is_verbatim = self.span.range().len() == self.len() + 2;
        if is_verbatim { Span::new(self.span.file, first..first + length) } else { self.span }
    }
}

impl<T> Deref for Located<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

impl<T: PartialEq> PartialEq for Located<T> {
    fn eq(&self, other: &Self) -> bool {
        self.value == other.value
    }
}

impl<T> From<T> for Located<T> {
    fn from(value: T) -> Self {
        Self { value, span: Span::NOWHERE }
    }
}

impl From<&str> for Text {
    fn from(value: &str) -> Self {
        value.to_owned().into()
    }
}

impl<T: Serialize> Serialize for Located<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.value.serialize(serializer)
    }
}

impl<'de, T: DeserializeOwned> Deserialize<'de> for Located<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        if CURRENT_FILE.get().is_none() {
            return T::deserialize(deserializer).map(Self::from);
        }
        let (source, span) = take_source(deserializer)?;
        match options().from_str(source) {
            Ok(value) => Ok(Self { value, span }),
            Err(error) => Err(D::Error::custom(record_failure(&error.code, source, span))),
        }
    }
}

/// A value of any shape, kept as RON until its type is known.
#[derive(Clone, Debug, Default)]
pub struct Raw {
    /// The value as it was written.
    pub ron: String,
    /// Where the value was written.
    pub span: Span,
}

impl Serialize for Raw {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_newtype_struct(RAW_VALUE, &compact_ron(&self.ron))
    }
}

impl<'de> Deserialize<'de> for Raw {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        take_source(deserializer).map(|(source, span)| Self { ron: source.to_owned(), span })
    }
}
