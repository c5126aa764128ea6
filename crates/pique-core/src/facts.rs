//! Facts: named, typed values that belong to an agent, an interest or the world.
//!
//! Every fact's type is known when the pack loads, so at run time each is a bare `f64`, called its code. A bool is 0 or
//! 1, and a text is its [`text_code`]. `references.rs` has the codes of agents, instances and points.

use std::fmt;

use serde::de::Visitor;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::source::{Located, OrderedMap, word_or};
use crate::{AgentId, FactId, InterestId, Name, Names, agent_code, instance_code, key_of, point_code};

/// The type of a fact, or of an argument of a function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Kind {
    /// A finite `f64`.
    Number,
    /// True or false.
    Bool,
    /// A string.
    Text,
    /// An agent, such as `self` or `target`.
    Agent,
    /// An alert level. No fact has this type.
    Alert,
    /// An instance of an interest, such as `source`. No argument of a game's function has this type.
    Interest,
    /// A point, such as `here`. No argument of a game's function has this type.
    Point,
}

impl Kind {
    /// Whether a fact of this type refers to an agent, an instance or a point.
    #[doc(hidden)]
    pub fn is_reference(self) -> bool {
        matches!(self, Self::Agent | Self::Interest | Self::Point)
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Number => "a number",
            Self::Bool => "true or false",
            Self::Text => "text",
            Self::Agent => "an agent",
            Self::Alert => "an alert level",
            Self::Interest => "an instance",
            Self::Point => "a point",
        })
    }
}

/// The value of a fact.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Value {
    /// A finite number.
    Number(f64),
    /// True or false.
    Bool(bool),
    /// A string.
    Text(Name),
    /// An agent, or `Nobody`.
    Agent(Option<AgentId>),
    /// An instance of an interest, or `Nothing`.
    Interest(Option<InterestId>),
    /// A point, or `Nowhere`.
    Point(Option<[f32; 3]>),
}

/// The values that refer to nothing, each with the word that a pack writes for it.
const EMPTY_REFERENCES: [(&str, Value); 3] =
    [("Nobody", Value::Agent(None)), ("Nothing", Value::Interest(None)), ("Nowhere", Value::Point(None))];

impl Value {
    /// Returns the value's type.
    pub fn kind(&self) -> Kind {
        match self {
            Self::Number(_) => Kind::Number,
            Self::Bool(_) => Kind::Bool,
            Self::Text(_) => Kind::Text,
            Self::Agent(_) => Kind::Agent,
            Self::Interest(_) => Kind::Interest,
            Self::Point(_) => Kind::Point,
        }
    }

    #[doc(hidden)]
    pub fn code(&self) -> f64 {
        match self {
            Self::Number(number) => *number,
            Self::Bool(truth) => f64::from(*truth),
            Self::Text(text) => text_code(text),
            Self::Agent(id) => id.map_or(0.0, agent_code),
            Self::Interest(id) => id.map_or(0.0, instance_code),
            Self::Point(point) => point.map_or(0.0, point_code),
        }
    }

    /// Returns the value that `Nobody`, `Nothing` or `Nowhere` stands for.
    pub(crate) fn of_word(word: &str) -> Option<Self> {
        EMPTY_REFERENCES.into_iter().find(|(known, _)| *known == word).map(|(_, value)| value)
    }

    /// The reverse of [`Value::of_word`].
    fn word(&self) -> &'static str {
        EMPTY_REFERENCES.into_iter().find(|(_, value)| value == self).map_or("", |(word, _)| word)
    }
}

/// Returns the number that represents a text at run time. The number is 53 bits of the text's hash, so it does not
/// depend on what else a pack holds.
pub fn text_code(text: &str) -> f64 {
    (key_of(text) >> 11) as f64
}

impl From<f64> for Value {
    fn from(number: f64) -> Self {
        Self::Number(number)
    }
}

impl From<i32> for Value {
    fn from(number: i32) -> Self {
        Self::Number(number.into())
    }
}

impl From<bool> for Value {
    fn from(truth: bool) -> Self {
        Self::Bool(truth)
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::Text(text.into())
    }
}

impl fmt::Display for Value {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(number) => number.fmt(formatter),
            Self::Bool(truth) => truth.fmt(formatter),
            Self::Text(text) => text.fmt(formatter),
            Self::Agent(Some(id)) => write!(formatter, "agent {}", id.to_bits()),
            Self::Interest(Some(id)) => write!(formatter, "#{}", id.0),
            Self::Point(Some([x, y, z])) => write!(formatter, "({x}, {y}, {z})"),
            _ => self.word().fmt(formatter),
        }
    }
}

/// The form of a [`Value`] in a binary format, which needs a tag because it does not record types.
#[derive(Serialize, Deserialize)]
#[serde(remote = "Value")]
enum Tagged {
    Number(f64),
    Bool(bool),
    Text(Name),
    Agent(Option<AgentId>),
    Interest(Option<InterestId>),
    Point(Option<[f32; 3]>),
}

impl Serialize for Value {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if !serializer.is_human_readable() {
            return Tagged::serialize(self, serializer);
        }
        match self {
            // A count reads better as `3` than as `3.0`.
            Self::Number(number) if number.fract() == 0.0 && number.abs() < 1e15 => {
                serializer.serialize_i64(*number as i64)
            }
            Self::Number(number) => serializer.serialize_f64(*number),
            Self::Bool(truth) => serializer.serialize_bool(*truth),
            Self::Text(text) => serializer.serialize_str(text),
            Self::Agent(Some(id)) => serializer.serialize_newtype_variant("Value", 3, "Agent", &id.to_bits()),
            Self::Interest(Some(id)) => serializer.serialize_newtype_variant("Value", 4, "Interest", id),
            Self::Point(Some(point)) => serializer.serialize_newtype_variant("Value", 5, "Point", point),
            _ => serializer.serialize_unit_variant("Value", 6, self.word()),
        }
    }
}

impl<'de> Deserialize<'de> for Value {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct AnyValue;

        impl Visitor<'_> for AnyValue {
            type Value = Value;

            fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
                formatter.write_str(
                    "a finite number, `true`, `false` or text in double quotes, or `Nobody`, `Nothing` or `Nowhere`",
                )
            }

            fn visit_bool<E>(self, truth: bool) -> Result<Value, E> {
                Ok(truth.into())
            }

            fn visit_i64<E>(self, number: i64) -> Result<Value, E> {
                Ok((number as f64).into())
            }

            fn visit_u64<E>(self, number: u64) -> Result<Value, E> {
                Ok((number as f64).into())
            }

            fn visit_f64<E: serde::de::Error>(self, number: f64) -> Result<Value, E> {
                if number.is_finite() { Ok(number.into()) } else { Err(E::custom("a number must be finite")) }
            }

            fn visit_str<E>(self, text: &str) -> Result<Value, E> {
                Ok(text.into())
            }
        }

        struct Literal(Value);

        impl<'de> Deserialize<'de> for Literal {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                deserializer.deserialize_any(AnyValue).map(Self)
            }
        }

        if deserializer.is_human_readable() {
            word_or(deserializer, |word| Value::of_word(word).map(Literal)).map(|literal| literal.0)
        } else {
            Tagged::deserialize(deserializer)
        }
    }
}

/// A table of facts as it is written, such as `{"score": 0}`.
pub type FactEntries = OrderedMap<Located<Value>>;

/// A declared fact.
#[derive(Clone, Debug)]
pub struct Fact {
    /// The fact's name, without `self.` or `world.`.
    pub name: Name,
    /// The starting value, which also sets the fact's type.
    pub start: Value,
    /// A hash of the fact's name. Unlike the id, the hash stays the same when other facts are declared.
    pub key: u64,
}

/// The facts of one owner, in the order of their ids.
#[derive(Clone, Debug, Default)]
pub struct Facts {
    names: Names,
    facts: Vec<Fact>,
}

impl Facts {
    /// Declares a fact, or replaces the starting value of a fact that is declared already.
    pub fn declare(&mut self, name: &str, start: Value) {
        let id: FactId = self.names.add(name);
        let fact = Fact { name: name.into(), start, key: key_of(name) };
        match self.facts.get_mut(id.index()) {
            Some(declared) => *declared = fact,
            None => self.facts.push(fact),
        }
    }

    /// Returns the fact with that name.
    pub fn find(&self, name: &str) -> Option<(FactId, &Fact)> {
        self.names.find(name).map(|id: FactId| (id, &self.facts[id.index()]))
    }

    /// Returns the names of the facts.
    pub fn names(&self) -> &Names {
        &self.names
    }

    /// Returns the facts, indexed by id.
    pub fn all(&self) -> &[Fact] {
        &self.facts
    }

    /// Returns the codes of the starting values, indexed by id.
    pub fn starting_codes(&self) -> Vec<f64> {
        self.facts.iter().map(|fact| fact.start.code()).collect()
    }
}
