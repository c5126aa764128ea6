//! Discovers the pack format from the types that read it. A fake `Deserializer` steers a `Deserialize` implementation
//! down a path of fields and variants, and returns as an error what the type at the end of the path asks for.

use serde::de::value::{BorrowedStrDeserializer, MapDeserializer, SeqDeserializer};
use serde::de::{DeserializeSeed, Deserializer, EnumAccess, IntoDeserializer, VariantAccess, Visitor};

/// One step of a path through the format.
#[derive(Clone, Copy, Debug)]
pub enum Step {
    Field(&'static str),
    Variant(&'static str),
    /// Steps into an option's value, a list's item, a map's value, or the tuple element with this index.
    Part(usize),
    /// Supplies every field except this one, to find out whether it is required.
    Without(&'static str),
}

/// The shape of the data that a type asked the deserializer for.
#[derive(Debug)]
pub enum Shape {
    Simple(&'static str),
    Nothing,
    Optional,
    List,
    Table,
    Tuple(usize),
    /// `Fields` and `Variants` start with the name of the Rust type.
    Fields(&'static str, &'static [&'static str]),
    Variants(&'static str, &'static [&'static str]),
    /// `Required` and `NotRequired` are the answers to [`Step::Without`].
    Required,
    NotRequired,
    Refused(String),
}

pub fn shape_at(path: &[Step]) -> Shape {
    pique::tooling::read_definition(Probe(Some(path))).err().unwrap_or(Shape::Nothing)
}

impl std::fmt::Display for Shape {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Refused(cause) => formatter.write_str(cause),
            other => write!(formatter, "{other:?}"),
        }
    }
}

impl std::error::Error for Shape {}

impl serde::de::Error for Shape {
    fn custom<T: std::fmt::Display>(cause: T) -> Self {
        Self::Refused(cause.to_string())
    }

    fn missing_field(_: &'static str) -> Self {
        Self::Required
    }
}

/// A deserializer that follows a path. A probe with no path supplies the simplest possible value, to fill the fields
/// that are not being examined.
#[derive(Clone, Copy)]
struct Probe<'a>(Option<&'a [Step]>);

const FILLER: Probe<'static> = Probe(None);

impl Probe<'_> {
    /// Returns the next step and the probe for the rest of the path. At the end of the path it returns `shape` as the
    /// error, which stops the deserialization.
    fn next(self, shape: Shape) -> Result<Option<(Step, Self)>, Shape> {
        self.0.map(|path| path.split_first().map(|(&step, rest)| (step, Self(Some(rest)))).ok_or(shape)).transpose()
    }
}

/// Returns a type's name, without its module and its generic parameters.
fn name_of<T>() -> &'static str {
    let path = std::any::type_name::<T>().split('<').next().unwrap_or_default();
    path.rsplit("::").next().unwrap_or(path)
}

macro_rules! simple {
    ($($method:ident: $word:literal, $visit:ident($value:expr);)*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Shape> {
            self.next(Shape::Simple($word))?;
            visitor.$visit($value)
        }
    )*};
}

impl<'de> Deserializer<'de> for Probe<'_> {
    type Error = Shape;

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

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, name: &'static str, visitor: V) -> Result<V::Value, Shape> {
        // A raw RON value asks for its text with a newtype whose name starts with `$ron`.
        if name.starts_with("$ron") {
            self.next(Shape::Simple("any RON"))?;
            return visitor.visit_borrowed_str("");
        }
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Shape> {
        match self.next(Shape::Optional)? {
            Some((_, inner)) => visitor.visit_some(inner),
            None => visitor.visit_none(),
        }
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Shape> {
        visitor.visit_seq(SeqDeserializer::new(self.next(Shape::List)?.into_iter().map(|(_, inner)| inner)))
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Shape> {
        visitor.visit_map(MapDeserializer::new(self.next(Shape::Table)?.into_iter().map(|(_, inner)| ("", inner))))
    }

    fn deserialize_tuple<V: Visitor<'de>>(self, length: usize, visitor: V) -> Result<V::Value, Shape> {
        let mut parts = vec![FILLER; length];
        if let Some((Step::Part(index), inner)) = self.next(Shape::Tuple(length))? {
            parts[index] = inner;
        }
        visitor.visit_seq(SeqDeserializer::new(parts.into_iter()))
    }

    fn deserialize_tuple_struct<V: Visitor<'de>>(self, _: &str, length: usize, visitor: V) -> Result<V::Value, Shape> {
        self.deserialize_tuple(length, visitor)
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Shape> {
        let step = self.next(Shape::Fields(name_of::<V::Value>(), fields))?;
        let entries = fields.iter().filter_map(|&field| match step {
            Some((Step::Field(wanted), inner)) => (field == wanted).then_some((field, inner)),
            Some((Step::Without(left_out), _)) if field == left_out => None,
            _ => Some((field, FILLER)),
        });
        let value = visitor.visit_map(MapDeserializer::new(entries))?;
        if step.is_some() { Err(Shape::NotRequired) } else { Ok(value) }
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &'static str,
        variants: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Shape> {
        visitor.visit_enum(match self.next(Shape::Variants(name_of::<V::Value>(), variants))? {
            Some((Step::Variant(name), inner)) => ChosenVariant(name, inner),
            _ => ChosenVariant(variants.first().copied().unwrap_or_default(), FILLER),
        })
    }
}

impl IntoDeserializer<'_, Shape> for Probe<'_> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

struct ChosenVariant<'a>(&'static str, Probe<'a>);

impl<'de, 'a> EnumAccess<'de> for ChosenVariant<'a> {
    type Error = Shape;
    type Variant = Probe<'a>;

    fn variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<(S::Value, Probe<'a>), Shape> {
        Ok((seed.deserialize(BorrowedStrDeserializer::<Shape>::new(self.0))?, self.1))
    }
}

impl<'de> VariantAccess<'de> for Probe<'_> {
    type Error = Shape;

    fn unit_variant(self) -> Result<(), Shape> {
        self.next(Shape::Nothing).map(drop)
    }

    fn newtype_variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<S::Value, Shape> {
        seed.deserialize(self)
    }

    fn tuple_variant<V: Visitor<'de>>(self, length: usize, visitor: V) -> Result<V::Value, Shape> {
        self.deserialize_tuple(length, visitor)
    }

    fn struct_variant<V: Visitor<'de>>(self, fields: &'static [&'static str], visitor: V) -> Result<V::Value, Shape> {
        self.deserialize_struct("", fields, visitor)
    }
}
