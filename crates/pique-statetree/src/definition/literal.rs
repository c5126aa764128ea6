//! Literal values as they are written in a blackboard, in parameters and in a link's bindings.

use std::fmt;

use serde::de::{Error, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::Value;

/// The value or the entry that a link binds to a parameter.
#[derive(Clone, Debug, PartialEq)]
pub struct Binding(pub(crate) Literal);

impl Binding {
    /// Binds a fixed value.
    pub fn value(value: impl Into<Value>) -> Self {
        Self(Literal(match value.into() {
            Value::Text(text) if text.starts_with('$') => format!("${text}").as_str().into(),
            other => other,
        }))
    }

    /// Binds an entry or a parameter of the linking tree, which is written `"$name"`. Both trees then read and write
    /// that one entry.
    pub fn entry(name: &str) -> Self {
        Self(Literal(format!("${name}").as_str().into()))
    }
}

/// A value whose type is inferred from how it is written.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Literal(pub Value);

impl Serialize for Literal {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match &self.0 {
            Value::Bool(flag) => flag.serialize(serializer),
            Value::Number(number) => number.serialize(serializer),
            Value::Text(text) => text.serialize(serializer),
            Value::Point(point) => point.serialize(serializer),
            Value::Id(id) => [id].serialize(serializer),
        }
    }
}

impl<'de> Deserialize<'de> for Literal {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(LiteralVisitor { nested: false }).map(Self)
    }
}

const EXPECTED: &str = "a number, `true`, `false`, text, a point such as `(0, 0, 0)` or an id such as `Id(0)`";

/// Deserialises a [`Literal`]. Inside brackets, a whole number is read as an id, so that it keeps all of its 64 bits.
#[derive(Clone, Copy)]
struct LiteralVisitor {
    nested: bool,
}

impl<'de> serde::de::DeserializeSeed<'de> for LiteralVisitor {
    type Value = Value;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Value, D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for LiteralVisitor {
    type Value = Value;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(EXPECTED)
    }

    fn visit_bool<E>(self, flag: bool) -> Result<Value, E> {
        Ok(flag.into())
    }

    fn visit_i64<E>(self, number: i64) -> Result<Value, E> {
        Ok(Value::Number(number as f64))
    }

    fn visit_u64<E>(self, number: u64) -> Result<Value, E> {
        Ok(if self.nested { Value::Id(number) } else { Value::Number(number as f64) })
    }

    fn visit_f64<E>(self, number: f64) -> Result<Value, E> {
        Ok(number.into())
    }

    fn visit_str<E>(self, text: &str) -> Result<Value, E> {
        Ok(text.into())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut sequence: A) -> Result<Value, A::Error> {
        let wrong = || A::Error::custom(format!("expected {EXPECTED}"));
        if self.nested {
            return Err(wrong());
        }
        let next = || sequence.next_element_seed(Self { nested: true }).transpose();
        let parts: Vec<Value> = std::iter::from_fn(next).collect::<Result<_, _>>()?;
        let coordinate = |part: &Value| match *part {
            Value::Number(number) => Ok(number as f32),
            Value::Id(whole) => Ok(whole as f32),
            _ => Err(wrong()),
        };
        match &parts[..] {
            [Value::Id(id)] => Ok(Value::Id(*id)),
            [x, y, z] => Ok(Value::Point([coordinate(x)?, coordinate(y)?, coordinate(z)?])),
            _ => Err(wrong()),
        }
    }
}
