//! The types of a game's parameters as data, so that a pack can be checked without the game's code.

use std::fmt;

use pique_core::source::probe::{Shape, Step};
use pique_core::source::{MAX_NESTING, OrderedMap, Problem, Raw, Text, parse_ron};
use serde::de::{DeserializeOwned, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};

use super::extensions::span_within;

/// What a pack may write as the parameters of one of a game's extensions.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename(deserialize = "type of parameters"))]
pub(crate) enum ParameterType {
    #[default]
    Any,
    Bool,
    Integer,
    Count,
    Number,
    Text,
    OneOf(Vec<Text>),
    Optional(Box<Self>),
    List(Box<Self>),
    Tuple(Vec<Self>),
    Fields(OrderedMap<Self>),
}

/// A function that gives the form of the part of a Rust type that a path leads to.
pub(super) type ShapeOfType = fn(&[Step]) -> Shape;

/// A Rust type is described to this depth. That ends the description of one that contains itself.
const MAX_DEPTH: usize = 6;

impl ParameterType {
    /// Describes a Rust type. A part that cannot be described, such as a map, a newtype or an untagged enum, becomes `Any`.
    pub(super) fn of(shape_at: ShapeOfType, path: &[Step]) -> Self {
        let inside = |step| Self::of(shape_at, &[path, &[step]].concat());
        match shape_at(path) {
            _ if path.len() > MAX_DEPTH => Self::Any,
            _ if matches!(shape_at(&[path, &[Step::IsNewtype]].concat()), Shape::Newtype) => Self::Any,
            Shape::Simple("bool") => Self::Bool,
            Shape::Simple("integer") => Self::Integer,
            Shape::Simple("count") => Self::Count,
            Shape::Simple("number") => Self::Number,
            Shape::Simple("text") => Self::Text,
            Shape::Optional => Self::Optional(inside(Step::Part(0)).into()),
            Shape::List => Self::List(inside(Step::Part(0)).into()),
            Shape::Tuple(length) => Self::Tuple((0..length).map(|index| inside(Step::Part(index))).collect()),
            Shape::Variants(_, names) => Self::OneOf(names.iter().map(|&name| name.into()).collect()),
            Shape::Fields(_, names) => {
                let field = |&name: &&'static str| {
                    let is_required = matches!(shape_at(&[path, &[Step::Without(name)]].concat()), Shape::Required);
                    match inside(Step::Field(name)) {
                        kind if is_required || matches!(kind, Self::Optional(_)) => (name.into(), kind),
                        kind => (name.into(), Self::Optional(kind.into())),
                    }
                };
                Self::Fields(OrderedMap(names.iter().map(field).collect()))
            }
            _ => Self::Any,
        }
    }

    /// Checks what a pack wrote against this type. The problem's span is in the pack's file.
    pub(super) fn check(&self, written: &Raw) -> Result<(), Problem> {
        self.check_at(written, 0)
    }

    fn check_at(&self, written: &Raw, depth: usize) -> Result<(), Problem> {
        let check = |kind: &Self, part: &Raw| {
            kind.check_at(&Raw { ron: part.ron.clone(), span: span_within(written.span, part.span) }, depth + 1)
        };
        match self {
            _ if depth > MAX_NESTING => Ok(()),
            Self::Any => Ok(()),
            Self::Bool => parse::<bool>(written).map(drop),
            Self::Integer => parse::<i64>(written).map(drop),
            Self::Count => parse::<u64>(written).map(drop),
            Self::Number => parse::<f64>(written).map(drop),
            Self::Text => parse::<String>(written).map(drop),
            Self::Optional(kind) => parse::<Option<Raw>>(written)?.map_or(Ok(()), |value| check(kind, &value)),
            Self::List(kind) => parse::<Vec<Raw>>(written)?.iter().try_for_each(|item| check(kind, item)),
            Self::OneOf(names) => {
                let name =
                    written.ron.split(|next: char| !next.is_alphanumeric() && next != '_').next().unwrap_or_default();
                let known = names.iter().map(|name| name.as_str());
                let shown = if name.is_empty() { &written.ron } else { name };
                known
                    .clone()
                    .find(|it| *it == name)
                    .map(drop)
                    .ok_or_else(|| Problem::unknown(written.span, "form", shown, known))
            }
            Self::Tuple(kinds) => match parse::<Parts>(written)?.0 {
                parts if parts.len() == kinds.len() && parts.iter().all(|(name, _)| name.is_none()) => {
                    kinds.iter().zip(&parts).try_for_each(|(kind, (_, part))| check(kind, part))
                }
                _ => Err(Problem::error(written.span, format!("expected {} values in round brackets", kinds.len()))),
            },
            Self::Fields(OrderedMap(fields)) => {
                let parts = parse::<Parts>(written)?.0;
                for (name, part) in &parts {
                    let span = span_within(written.span, part.span);
                    let name =
                        name.as_deref().ok_or_else(|| Problem::error(span, "expected a field, as in `name: value`"))?;
                    let unknown = || Problem::unknown(span, "field", name, fields.iter().map(|it| it.0.as_str()));
                    check(&fields.iter().find(|it| it.0.value == name).ok_or_else(unknown)?.1, part)?;
                }
                let is_written = |name: &Text| parts.iter().any(|part| part.0.as_ref() == Some(&name.value));
                let missing =
                    fields.iter().find(|(name, kind)| !matches!(kind, Self::Optional(_)) && !is_written(name));
                missing.map_or(Ok(()), |(name, _)| {
                    Err(Problem::error(written.span, format!("missing field `{}`", name.value)))
                })
            }
        }
    }
}

fn parse<T: DeserializeOwned>(written: &Raw) -> Result<T, Problem> {
    parse_ron(0, &written.ron).map_err(|problem| Problem { span: span_within(written.span, problem.span), ..problem })
}

/// The values between a pair of round brackets, each with its field's name if it has one.
struct Parts(Vec<(Option<String>, Raw)>);

impl<'de> Deserialize<'de> for Parts {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Self(Vec::new()))
    }
}

impl<'de> Visitor<'de> for Parts {
    type Value = Self;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("values in round brackets")
    }

    fn visit_unit<E>(self) -> Result<Self, E> {
        Ok(self)
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut parts: A) -> Result<Self, A::Error> {
        while let Some(part) = parts.next_element()? {
            self.0.push((None, part));
        }
        Ok(self)
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut fields: A) -> Result<Self, A::Error> {
        while let Some((name, part)) = fields.next_entry()? {
            self.0.push((Some(name), part));
        }
        Ok(self)
    }
}
