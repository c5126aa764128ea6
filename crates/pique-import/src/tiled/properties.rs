//! Reads the classes and custom properties of a Tiled map.

use std::collections::BTreeMap;

use pique_level::for_importers::check_positive;
use pique_level::{ObstacleKind, Property};

use super::project::Project;
use super::xml::Element;

/// The classes that place something in the level.
pub(super) const PLACING_CLASSES: [&str; 8] =
    ["agent", "patrol", "interest", "door", "light", "noise", "link", "region"];

/// The properties that are read for one class of object.
pub(super) struct ClassProperties {
    pub class: &'static str,
    /// The optional properties that are read as text. A value of another type gets a warning.
    pub texts: &'static [&'static str],
    /// The other properties. A value of the wrong type is an error.
    pub others: &'static [&'static str],
}

pub(super) const CLASS_PROPERTIES: [ClassProperties; 6] = [
    ClassProperties { class: "agent", texts: &["tags"], others: &["archetype", "facing", "patrol"] },
    ClassProperties { class: "door", texts: &["key", "on_open", "on_close"], others: &["locked", "loss", "open"] },
    ClassProperties { class: "interest", texts: &[], others: &["height", "interest"] },
    ClassProperties { class: "light", texts: &[], others: &["brightness", "height", "on", "range"] },
    ClassProperties { class: "link", texts: &["animation", "requires"], others: &["one_way", "seconds"] },
    ClassProperties { class: "noise", texts: &[], others: &["masking", "radius"] },
];

pub(super) type Properties = BTreeMap<String, Value>;

#[derive(Clone, Debug)]
pub(super) enum Value {
    Bool(bool),
    Number(f64),
    /// Text, a file's path, or a list of texts with commas between them.
    Text(String),
    /// The id of an object, or 0 for none.
    Object(u32),
    /// A value of one of the project's enums that is stored as a number, with the names that it stands for.
    Enum(f64, String),
    /// A colour, a class or anything else that a level has no use for.
    Other,
}

impl Value {
    /// Reads a value of one of Tiled's types. A blank one is unset, unless it is text. One that is not of its type is
    /// kept as text, so that it is an error only if the level uses it.
    pub fn parse(kind: &str, written: &str) -> Option<Self> {
        let trimmed = written.trim();
        let parsed = match kind {
            "" | "string" | "file" => None,
            "bool" | "int" | "float" | "object" if trimmed.is_empty() => return None,
            "bool" if matches!(trimmed, "0" | "1") => Some(Self::Bool(trimmed == "1")),
            "bool" => trimmed.parse().ok().map(Self::Bool),
            "int" | "float" => trimmed.parse().ok().filter(|it: &f64| it.is_finite()).map(Self::Number),
            "object" => trimmed.parse().ok().map(Self::Object),
            _ => Some(Self::Other),
        };
        parsed.or_else(|| Some(Self::Text(written.to_owned())))
    }

    /// Joins a list's items, if they are all text.
    pub fn list(items: impl Iterator<Item = Self>) -> Self {
        let texts: Option<Vec<String>> = items.map(|item| item.as_text().map(str::to_owned)).collect();
        texts.map_or(Self::Other, |texts| Self::Text(texts.join(",")))
    }

    pub fn as_text(&self) -> Option<&str> {
        match self {
            Self::Text(text) | Self::Enum(_, text) => Some(text),
            _ => None,
        }
    }
}

fn value_of(property: &Element, project: &Project) -> Option<Value> {
    let kind = property.text("type");
    let written = match property.attribute("value") {
        _ if kind == "list" => {
            return Some(Value::list(property.all("item").filter_map(|item| value_of(item, project))));
        }
        Some(written) => written,
        None if property.content.is_empty() && matches!(kind, "bool" | "int" | "float" | "object") => "0",
        // Text of several lines is the element's content.
        None => &property.content,
    };
    Value::parse(kind, written).map(|value| project.name_enum(property.text("propertytype"), value))
}

/// Reads the properties that are set on an element itself.
pub(super) fn own_properties(element: &Element, project: &Project) -> Properties {
    let listed = element.all("properties").flat_map(|properties| properties.all("property"));
    listed.filter_map(|property| Some((property.text("name").to_owned(), value_of(property, project)?))).collect()
}

/// Returns about how many bytes a copy of these properties takes.
pub(super) fn size_in_bytes(properties: &Properties) -> usize {
    let sizes = properties.iter().map(|(name, value)| name.len() + value.as_text().map_or(0, str::len));
    sizes.sum::<usize>() + properties.len() * size_of::<(String, Value)>()
}

/// Reads an optional property that must be a number. Tiled's default type is text, so a number in text is accepted too.
pub(super) fn number(properties: &Properties, name: &str) -> Result<Option<f32>, String> {
    let read = match properties.get(name) {
        None => return Ok(None),
        Some(Value::Text(text)) if text.trim().is_empty() => return Ok(None),
        Some(Value::Text(text)) => text.trim().parse().ok(),
        Some(&Value::Number(value) | &Value::Enum(value, _)) => Some(value as f32),
        Some(_) => None,
    };
    read.filter(|it| it.is_finite()).map(Some).ok_or_else(|| format!("its property `{name}` must be a number"))
}

/// Reads an optional property that must be true or false.
pub(super) fn flag(properties: &Properties, name: &str) -> Result<Option<bool>, String> {
    let read = match properties.get(name) {
        None => return Ok(None),
        Some(Value::Text(text)) if text.trim().is_empty() => return Ok(None),
        Some(Value::Text(text)) => text.trim().to_ascii_lowercase().parse().ok(),
        Some(&Value::Bool(value)) => Some(value),
        Some(_) => None,
    };
    read.map(Some).ok_or_else(|| format!("its property `{name}` must be a bool"))
}

pub(super) fn text<'a>(properties: &'a Properties, name: &str) -> Option<&'a str> {
    Some(properties.get(name)?.as_text()?.trim()).filter(|text| !text.is_empty())
}

/// Reads an optional property that lists names with commas between them.
pub(super) fn names(properties: &Properties, name: &str) -> Vec<String> {
    let listed = text(properties, name).unwrap_or_default().split(',').map(str::trim);
    listed.filter(|name| !name.is_empty()).map(str::to_owned).collect()
}

/// Converts Tiled's properties to the level's own type, sorted by name.
pub(super) fn convert_properties(properties: &Properties) -> Vec<(String, Property)> {
    let convert = |value: &Value| match *value {
        Value::Bool(value) => Some(Property::Bool(value)),
        Value::Number(value) | Value::Enum(value, _) => Some(Property::Number(value)),
        Value::Object(id) => Some(Property::Number(id.into())),
        Value::Text(ref text) => Some(Property::Text(text.clone())),
        Value::Other => None,
    };
    properties.iter().filter_map(|(name, value)| Some((name.clone(), convert(value)?))).collect()
}

/// Normalises a class or a layer's name, so that it matches in any case and as singular or plural.
pub(super) fn keyword(class: &str) -> String {
    let class = class.trim().to_ascii_lowercase();
    class.strip_suffix('s').unwrap_or(&class).to_owned()
}

/// Returns the kind of obstacle that a class names, if any. Cover takes its height from the first of `properties` that
/// has one.
pub(super) fn obstacle_kind(class: &str, properties: &[&Properties]) -> Result<Option<ObstacleKind>, String> {
    Ok(match keyword(class).as_str() {
        "wall" | "collision" => Some(ObstacleKind::Wall),
        "window" => Some(ObstacleKind::Window),
        "water" => Some(ObstacleKind::Water),
        "cover" => Some(match properties.iter().find_map(|it| number(it, "height").transpose()).transpose()? {
            Some(height) => check_positive("its height", height).map(|()| ObstacleKind::Cover { height })?,
            None => ObstacleKind::LOW_COVER,
        }),
        _ => None,
    })
}

/// Returns whether a class is one that blocks or places something.
pub(super) fn is_known_class(class: &str) -> bool {
    PLACING_CLASSES.contains(&keyword(class).as_str()) || obstacle_kind(class, &[]).is_ok_and(|kind| kind.is_some())
}
