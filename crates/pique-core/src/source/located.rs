//! Values that remember where they were written.
//!
//! serde has no notion of a position, but ron can lend out the slice of source that a value occupies. The file being
//! read is noted for the thread, and the slice's address within it is the value's place.

use std::cell::Cell;
use std::ops::Deref;

use serde::de::{DeserializeOwned, Error, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::Span;
use super::parse::{compact_ron, describe, options, skip_blank};

const RAW_VALUE: &str = "$ron::private::RawValue";

thread_local! {
    /// The number of the file being read, and the address of its first byte.
    static READING: Cell<Option<(u32, usize)>> = const { Cell::new(None) };
    /// The exact place of the last value that could not be read.
    static FAILED_AT: Cell<Option<Span>> = const { Cell::new(None) };
}

/// Runs `read` with `source` as that part of the current file. Also returns the place of a [`Located`] value that
/// failed, if any.
pub(super) fn reading<T>(part: Span, source: &str, read: impl FnOnce() -> T) -> (T, Option<Span>) {
    let outer = READING.replace(Some((part.file, source.as_ptr().addr().wrapping_sub(part.start as usize))));
    let result = read();
    READING.set(outer);
    (result, FAILED_AT.take())
}

/// Takes the source of the next value, less the blanks and comments around it.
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

    // This is how `ron::value::RawValue` asks. That type then parses the text again, with a lower limit on nesting.
    let source = deserializer.deserialize_newtype_struct(RAW_VALUE, Source)?;
    let source = skip_blank(source).trim_end();
    let span = READING.get().map_or(Span::NOWHERE, |(file, base)| {
        let start = source.as_ptr().addr().wrapping_sub(base);
        Span::new(file, start..start.wrapping_add(source.len()))
    });
    Ok((source, span))
}

/// A name or an expression, with its place.
pub type Text = Located<String>;

/// A small value with its place. The value's source is read twice, so wrap strings, numbers and points, and nothing
/// that nests. Outside [`parse_ron`](super::parse_ron) it is the plain value, at [`Span::NOWHERE`].
#[derive(Clone, Debug, Default)]
pub struct Located<T> {
    /// The value.
    pub value: T,
    /// Where it was written.
    pub span: Span,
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
        if READING.get().is_none() {
            return T::deserialize(deserializer).map(Self::from);
        }
        let (source, span) = take_source(deserializer)?;
        match options().from_str(source) {
            Ok(value) => Ok(Self { value, span }),
            Err(error) => {
                FAILED_AT.set(FAILED_AT.get().or(Some(span)));
                Err(D::Error::custom(describe(&error.code, source)))
            }
        }
    }
}

/// A value of any shape, kept as RON until its type is known.
#[derive(Clone, Debug, Default)]
pub struct Raw {
    /// The value as it was written.
    pub ron: String,
    /// Where it was written.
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
