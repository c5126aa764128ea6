//! Learns the format from the types that read it. A probe leads a `Deserialize` down a path, and notes what is asked
//! for at the end.

use serde::de::value::{BorrowedStrDeserializer, MapDeserializer, SeqDeserializer};
use serde::de::{DeserializeSeed, Deserializer, EnumAccess, IntoDeserializer, VariantAccess, Visitor};

#[derive(Clone, Copy, Debug)]
pub enum Step {
    Field(&'static str),
    Variant(&'static str),
    /// Into an option, a list's item, a table's value, or that part of a tuple.
    Part(usize),
    /// Gives every field but this one.
    Without(&'static str),
}

/// What a type asked for.
#[derive(Debug)]
pub enum Asked {
    Simple(&'static str),
    Nothing,
    Optional,
    List,
    Table,
    Tuple(usize),
    /// These two have the name of the Rust type.
    Fields(&'static str, &'static [&'static str]),
    Variants(&'static str, &'static [&'static str]),
    /// The answers to [`Step::Without`].
    Required,
    NotRequired,
    Refused(String),
}

pub fn ask(path: &[Step]) -> Asked {
    pique::tooling::read_definition(Probe(Some(path))).err().unwrap_or(Asked::Nothing)
}

impl std::fmt::Display for Asked {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Refused(cause) => formatter.write_str(cause),
            other => write!(formatter, "{other:?}"),
        }
    }
}

impl std::error::Error for Asked {}

impl serde::de::Error for Asked {
    fn custom<T: std::fmt::Display>(cause: T) -> Self {
        Self::Refused(cause.to_string())
    }

    fn missing_field(_: &'static str) -> Self {
        Self::Required
    }
}

/// With no path it gives the simplest value that there is, to fill the places that are not being asked about.
#[derive(Clone, Copy)]
struct Probe<'a>(Option<&'a [Step]>);

const FILLER: Probe<'static> = Probe(None);

impl Probe<'_> {
    /// The next step and the probe that follows it. At the end of the path, `asked` is the answer.
    fn next(self, asked: Asked) -> Result<Option<(Step, Self)>, Asked> {
        self.0.map(|path| path.split_first().map(|(&step, rest)| (step, Self(Some(rest)))).ok_or(asked)).transpose()
    }
}

/// A type's name, without its module and its parameters.
fn name_of<T>() -> &'static str {
    let path = std::any::type_name::<T>().split('<').next().unwrap_or_default();
    path.rsplit("::").next().unwrap_or(path)
}

macro_rules! simple {
    ($($method:ident: $word:literal, $visit:ident($value:expr);)*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Asked> {
            self.next(Asked::Simple($word))?;
            visitor.$visit($value)
        }
    )*};
}

impl<'de> Deserializer<'de> for Probe<'_> {
    type Error = Asked;

    simple! {
        deserialize_any: "value", visit_bool(false);
        deserialize_bool: "bool", visit_bool(false);
        deserialize_i32: "integer", visit_u8(0);
        deserialize_i64: "integer", visit_u8(0);
        deserialize_u32: "count", visit_u8(0);
        deserialize_u64: "count", visit_u8(0);
        deserialize_f32: "number", visit_f32(0.0);
        deserialize_f64: "number", visit_f64(0.0);
        deserialize_str: "text", visit_str("");
        deserialize_string: "text", visit_str("");
    }

    serde::forward_to_deserialize_any! { i8 i16 u8 u16 char bytes byte_buf unit unit_struct identifier ignored_any }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, name: &'static str, visitor: V) -> Result<V::Value, Asked> {
        // This is how a value that is kept as RON asks for its text.
        if name.starts_with("$ron") {
            self.next(Asked::Simple("any RON"))?;
            return visitor.visit_borrowed_str("");
        }
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Asked> {
        match self.next(Asked::Optional)? {
            Some((_, inner)) => visitor.visit_some(inner),
            None => visitor.visit_none(),
        }
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Asked> {
        visitor.visit_seq(SeqDeserializer::new(self.next(Asked::List)?.into_iter().map(|(_, inner)| inner)))
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Asked> {
        visitor.visit_map(MapDeserializer::new(self.next(Asked::Table)?.into_iter().map(|(_, inner)| ("", inner))))
    }

    fn deserialize_tuple<V: Visitor<'de>>(self, length: usize, visitor: V) -> Result<V::Value, Asked> {
        let mut parts = vec![FILLER; length];
        if let Some((Step::Part(index), inner)) = self.next(Asked::Tuple(length))? {
            parts[index] = inner;
        }
        visitor.visit_seq(SeqDeserializer::new(parts.into_iter()))
    }

    fn deserialize_tuple_struct<V: Visitor<'de>>(self, _: &str, length: usize, visitor: V) -> Result<V::Value, Asked> {
        self.deserialize_tuple(length, visitor)
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Asked> {
        let step = self.next(Asked::Fields(name_of::<V::Value>(), fields))?;
        let entries = fields.iter().filter_map(|&field| match step {
            Some((Step::Field(wanted), inner)) => (field == wanted).then_some((field, inner)),
            Some((Step::Without(left_out), _)) if field == left_out => None,
            _ => Some((field, FILLER)),
        });
        let value = visitor.visit_map(MapDeserializer::new(entries))?;
        if step.is_some() { Err(Asked::NotRequired) } else { Ok(value) }
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &'static str,
        variants: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Asked> {
        visitor.visit_enum(match self.next(Asked::Variants(name_of::<V::Value>(), variants))? {
            Some((Step::Variant(name), inner)) => Chosen(name, inner),
            _ => Chosen(variants.first().copied().unwrap_or_default(), FILLER),
        })
    }
}

impl IntoDeserializer<'_, Asked> for Probe<'_> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

struct Chosen<'a>(&'static str, Probe<'a>);

impl<'de, 'a> EnumAccess<'de> for Chosen<'a> {
    type Error = Asked;
    type Variant = Probe<'a>;

    fn variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<(S::Value, Probe<'a>), Asked> {
        Ok((seed.deserialize(BorrowedStrDeserializer::<Asked>::new(self.0))?, self.1))
    }
}

impl<'de> VariantAccess<'de> for Probe<'_> {
    type Error = Asked;

    fn unit_variant(self) -> Result<(), Asked> {
        self.next(Asked::Nothing).map(drop)
    }

    fn newtype_variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<S::Value, Asked> {
        seed.deserialize(self)
    }

    fn tuple_variant<V: Visitor<'de>>(self, length: usize, visitor: V) -> Result<V::Value, Asked> {
        self.deserialize_tuple(length, visitor)
    }

    fn struct_variant<V: Visitor<'de>>(self, fields: &'static [&'static str], visitor: V) -> Result<V::Value, Asked> {
        self.deserialize_struct("", fields, visitor)
    }
}
