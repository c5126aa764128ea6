//! The values that a script's variables hold.

use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

/// A grammatical gender, in the order of the forms in `|gender(…)`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Gender {
    /// The first form.
    Masculine,
    /// The second form.
    Feminine,
    /// The third form.
    Neuter,
}

impl Gender {
    /// Returns the gender that a word names, ignoring case.
    pub fn named(word: &str) -> Option<Self> {
        [Self::Masculine, Self::Feminine, Self::Neuter].into_iter().find(|it| it.word().eq_ignore_ascii_case(word))
    }

    /// Returns the word for this gender in a script.
    pub fn word(self) -> &'static str {
        match self {
            Self::Masculine => "masculine",
            Self::Feminine => "feminine",
            Self::Neuter => "neuter",
        }
    }
}

/// The value of a variable, an expression or an event's argument.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Value {
    /// Nothing has been set. The value acts as false, zero, empty or neuter, whichever is needed.
    #[default]
    Unset,
    /// `true` or `false`.
    Bool(bool),
    /// A whole number.
    Int(i64),
    /// A finite number with a decimal point.
    Float(f64),
    /// `"Words for a player to read"`.
    Text(Arc<str>),
    /// `` `AnIdentifier` ``, compared without regard to case.
    Name(Arc<str>),
    /// `masculine`, `feminine` or `neuter`.
    Gender(Gender),
}

impl Value {
    /// Reads a value from a command line: a literal as a script would write it, or else the text itself.
    pub fn from_argument(argument: &str) -> Self {
        super::compile::literal(argument).unwrap_or_else(|| Self::Text(argument.into()))
    }

    /// Whether the value is true when it is used as a condition.
    pub fn is_true(&self) -> bool {
        match self {
            Self::Text(words) | Self::Name(words) => !words.is_empty(),
            Self::Gender(_) => true,
            _ => self.number() != Some(0.0),
        }
    }

    /// Returns the string of a text or a name.
    pub fn as_str(&self) -> Option<&str> {
        match self {
            Self::Text(words) | Self::Name(words) => Some(words),
            _ => None,
        }
    }

    pub(super) fn whole(&self) -> Option<i64> {
        match *self {
            Self::Unset => Some(0),
            Self::Bool(truth) => Some(truth.into()),
            Self::Int(number) => Some(number),
            _ => None,
        }
    }

    pub(super) fn number(&self) -> Option<f64> {
        match *self {
            Self::Float(number) => Some(number),
            _ => self.whole().map(|number| number as f64),
        }
    }

    pub(super) fn words(&self) -> Option<&str> {
        if *self == Self::Unset { Some("") } else { self.as_str() }
    }

    /// Converts the value to a gender. A host's facts have no type for gender, so a text or a name may spell one.
    pub(super) fn gender(&self) -> Option<Gender> {
        match *self {
            Self::Unset => Some(Gender::Neuter),
            Self::Gender(gender) => Some(gender),
            _ => self.as_str().and_then(Gender::named),
        }
    }

    /// Returns the name of the value's type, for error messages.
    pub(super) fn kind(&self) -> &'static str {
        match self {
            Self::Unset => "an unset variable",
            Self::Bool(_) => "a boolean",
            Self::Int(_) | Self::Float(_) => "a number",
            Self::Text(_) => "a text",
            Self::Name(_) => "a name",
            Self::Gender(_) => "a gender",
        }
    }
}

/// Formats the value as it appears in a line.
impl fmt::Display for Value {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unset => Ok(()),
            Self::Bool(truth) => write!(out, "{}", u8::from(*truth)),
            Self::Int(number) => write!(out, "{number}"),
            Self::Float(number) => {
                let rounded = format!("{number:.3}");
                let digits = rounded.trim_end_matches('0').trim_end_matches('.');
                out.write_str(if digits == "-0" { "0" } else { digits })
            }
            Self::Text(words) | Self::Name(words) => out.write_str(words),
            Self::Gender(gender) => out.write_str(gender.word()),
        }
    }
}
