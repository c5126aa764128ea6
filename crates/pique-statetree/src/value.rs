//! The values that a blackboard holds and an event carries, and typed keys to them.

use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

/// A blackboard entry, a parameter or an event's payload.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Value {
    /// `true` or `false`.
    Bool(bool),
    /// A finite number.
    Number(f64),
    /// Text.
    Text(Arc<str>),
    /// Three finite coordinates.
    Point([f32; 3]),
    /// A handle to one of the host's objects.
    Id(u64),
}

/// The type of a [`Value`]. A blackboard entry keeps the type that it was declared with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Kind {
    /// `bool`.
    Bool,
    /// `f64`.
    Number,
    /// `Arc<str>`.
    Text,
    /// `[f32; 3]`.
    Point,
    /// `u64`.
    Id,
}

impl Value {
    /// Returns the value's type.
    pub fn kind(&self) -> Kind {
        match self {
            Self::Bool(_) => Kind::Bool,
            Self::Number(_) => Kind::Number,
            Self::Text(_) => Kind::Text,
            Self::Point(_) => Kind::Point,
            Self::Id(_) => Kind::Id,
        }
    }

    pub(crate) fn is_finite(&self) -> bool {
        match self {
            Self::Number(number) => number.is_finite(),
            Self::Point(point) => point.iter().all(|part| part.is_finite()),
            _ => true,
        }
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Bool => "a bool",
            Self::Number => "a number",
            Self::Text => "text",
            Self::Point => "a point",
            Self::Id => "an id",
        })
    }
}

/// A Rust type that a blackboard entry can be read and written as. [`Value`] itself serves for an entry of any type.
pub trait Data: Into<Value> {
    /// The type of entry that this Rust type needs, or `None` if any will do.
    const KIND: Option<Kind>;

    /// Converts from a value. A value of another type gives zero, `false` or empty text.
    fn from_value(value: &Value) -> Self;
}

impl Data for Value {
    const KIND: Option<Kind> = None;

    fn from_value(value: &Value) -> Self {
        value.clone()
    }
}

macro_rules! data {
    ($($variant:ident: $type:ty),*) => {$(
        impl From<$type> for Value {
            fn from(value: $type) -> Self {
                Self::$variant(value)
            }
        }

        impl Data for $type {
            const KIND: Option<Kind> = Some(Kind::$variant);

            #[inline]
            fn from_value(value: &Value) -> Self {
                if let Value::$variant(inner) = value { Clone::clone(inner) } else { Self::default() }
            }
        }
    )*};
}

data!(Bool: bool, Number: f64, Text: Arc<str>, Point: [f32; 3], Id: u64);

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::Text(text.into())
    }
}

/// A blackboard entry or a parameter of one compiled tree, from [`Scope::key`](crate::Scope::key) or
/// [`Tree::key`](crate::Tree::key).
#[derive(Debug, PartialEq, Eq)]
pub struct Key<T = Value> {
    slot: u32,
    kind: Kind,
    data: PhantomData<fn() -> T>,
}

impl<T> Clone for Key<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Key<T> {}

impl<T: Data> Key<T> {
    /// Returns `None` if the entry's `kind` does not match `T`.
    pub(crate) fn new(slot: u32, kind: Kind) -> Option<Self> {
        T::KIND.is_none_or(|wanted| wanted == kind).then_some(Self { slot, kind, data: PhantomData })
    }

    /// Returns the type that the entry was declared with.
    pub fn kind(self) -> Kind {
        self.kind
    }

    pub(crate) fn slot(self) -> u32 {
        self.slot
    }

    /// Reads the entry. A key from another tree may be out of bounds, so that gives a default and does not panic.
    pub(crate) fn read(self, values: &[Value]) -> T {
        T::from_value(values.get(self.slot as usize).unwrap_or(&Value::Bool(false)))
    }
}
