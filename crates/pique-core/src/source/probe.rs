//! Discovers the written form of a type, for the reference of the pack format and for a game's parameters.
//!
//! A fake `Deserializer` steers a `Deserialize` implementation down a path of fields and variants, and returns as an
//! error what the type at the end of the path asks for.

use serde::de::value::{BorrowedStrDeserializer, MapDeserializer, SeqDeserializer};
use serde::de::{
    DeserializeOwned, DeserializeSeed, Deserializer, EnumAccess, IntoDeserializer, MapAccess, VariantAccess, Visitor,
};

/// One step of a path through the format.
#[derive(Clone, Copy, Debug)]
pub enum Step {
    /// Steps into a struct's field.
    Field(&'static str),
    /// Steps into what an enum's variant holds.
    Variant(&'static str),
    /// Steps into an option's value, a list's item, a map's value, or the tuple element with this index.
    Part(usize),
    /// Supplies every field except this one, to find out whether it is required.
    Without(&'static str),
    /// Finds out whether the type is a newtype, which other steps pass through. It must come last.
    IsNewtype,
}

/// The shape of the data that a type asked the deserializer for.
#[derive(Debug)]
pub enum Shape {
    /// A value with no parts, by the word that the reference has for it.
    Simple(&'static str),
    /// No value at all, as in a variant that holds nothing.
    Nothing,
    /// An option.
    Optional,
    /// A list of any length.
    List,
    /// A map.
    Table,
    /// A tuple of this length.
    Tuple(usize),
    /// A struct, with the name of the Rust type.
    Fields(&'static str, &'static [&'static str]),
    /// An enum, with the name of the Rust type.
    Variants(&'static str, &'static [&'static str]),
    /// The field that [`Step::Without`] left out is required.
    Required,
    /// The field that [`Step::Without`] left out has a default.
    NotRequired,
    /// The type that [`Step::IsNewtype`] asked about is one.
    Newtype,
    /// The type refused a value that was made up for it.
    Refused(String),
}

/// Returns the shape of the part of a type that a path leads to.
pub fn shape_at<T: DeserializeOwned>(path: &[Step]) -> Shape {
    T::deserialize(Probe { path: Some(path), depth: 0 }).err().unwrap_or(Shape::Nothing)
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
struct Probe<'a> {
    /// With `None`, the probe only makes up some value of the type.
    path: Option<&'a [Step]>,
    /// How many made-up values this one is inside.
    depth: u8,
}

/// A made-up value is given up at this depth, because a type that contains itself might never end.
const MAX_FILLER_DEPTH: u8 = 64;

impl Probe<'_> {
    fn filler(self) -> Probe<'static> {
        Probe { path: None, depth: self.depth + 1 }
    }
    /// Returns the next step and the probe for the rest of the path. At the end of the path it returns `shape` as the
    /// error, which stops the deserialization.
    fn next(self, shape: Shape) -> Result<Option<(Step, Self)>, Shape> {
        if self.depth >= MAX_FILLER_DEPTH {
            return Err(Shape::Refused("the type contains itself".to_owned()));
        }
        let step_into = |(&step, rest)| (step, Self { path: Some(rest), ..self });
        self.path.map(|path| path.split_first().map(step_into).ok_or(shape)).transpose()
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
        deserialize_i8: "integer", visit_u8(1);
        deserialize_i16: "integer", visit_u8(1);
        deserialize_i32: "integer", visit_u8(1);
        deserialize_u8: "count", visit_u8(1);
        deserialize_u16: "count", visit_u8(1);
        deserialize_i64: "integer", visit_u8(1);
        deserialize_u32: "count", visit_u8(1);
        deserialize_u64: "count", visit_u8(1);
        deserialize_f32: "number", visit_f32(0.0);
        deserialize_f64: "number", visit_f64(0.0);
        deserialize_str: "text", visit_str("");
        deserialize_string: "text", visit_str("");
    }

    serde::forward_to_deserialize_any! { char bytes byte_buf unit_struct identifier ignored_any }

    fn deserialize_unit<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Shape> {
        self.next(Shape::Nothing)?;
        visitor.visit_unit()
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, name: &'static str, visitor: V) -> Result<V::Value, Shape> {
        // A raw RON value asks for its text with a newtype whose name starts with `$ron`.
        if name.starts_with("$ron") {
            self.next(Shape::Simple("any RON"))?;
            return visitor.visit_borrowed_str("");
        }
        if let Some([Step::IsNewtype]) = self.path {
            return Err(Shape::Newtype);
        }
        visitor.visit_newtype_struct(if self.path.is_some() { self } else { self.filler() })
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
        let mut parts = vec![self.filler(); length];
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
            _ => Some((field, self.filler())),
        });
        let value = visitor.visit_map(NotInlined(MapDeserializer::new(entries)))?;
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
            _ => ChosenVariant(variants.first().copied().unwrap_or_default(), self.filler()),
        })
    }
}

impl IntoDeserializer<'_, Shape> for Probe<'_> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

/// Keeps the reading of each field out of the struct's visitor. If it is inlined for a struct of many optional fields, such
/// as an event pattern, LLVM's vectoriser spends minutes on that one function in a release build.
struct NotInlined<A>(A);

impl<'de, A: MapAccess<'de>> MapAccess<'de> for NotInlined<A> {
    type Error = A::Error;

    #[inline(never)]
    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>, A::Error> {
        self.0.next_key_seed(seed)
    }

    #[inline(never)]
    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, A::Error> {
        self.0.next_value_seed(seed)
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
