//! Reads the classes and custom properties of a Tiled map.

use pique_level::for_importers::check_positive;
use pique_level::{ObstacleKind, Property};
use tiled::{Properties, PropertyValue};

use super::sorting::sorted;

/// The classes that place something in the level.
pub(super) const PLACING_CLASSES: [&str; 6] = ["agent", "patrol", "interest", "door", "light", "noise"];

/// Reads an optional property that must be a number. Tiled's default type is text, so a number in text is accepted too.
pub(super) fn number(properties: &Properties, name: &str) -> Result<Option<f32>, String> {
    let read = |value: &PropertyValue| match value {
        PropertyValue::FloatValue(value) => Some(*value),
        PropertyValue::IntValue(value) => Some(*value as f32),
        PropertyValue::StringValue(text) => text.trim().parse().ok(),
        _ => None,
    };
    let finite = |value| read(value).filter(|it| it.is_finite());
    properties
        .get(name)
        .map(|it| finite(it).ok_or_else(|| format!("its property `{name}` must be a number")))
        .transpose()
}

/// Reads an optional property that must be true or false.
pub(super) fn flag(properties: &Properties, name: &str) -> Result<Option<bool>, String> {
    let read = |value: &PropertyValue| match value {
        PropertyValue::BoolValue(value) => Some(*value),
        PropertyValue::StringValue(text) => text.trim().to_ascii_lowercase().parse().ok(),
        _ => None,
    };
    properties.get(name).map(|it| read(it).ok_or_else(|| format!("its property `{name}` must be a bool"))).transpose()
}

pub(super) fn text<'a>(properties: &'a Properties, name: &str) -> Option<&'a str> {
    match properties.get(name)? {
        PropertyValue::StringValue(text) => Some(text.trim()).filter(|text| !text.is_empty()),
        _ => None,
    }
}

/// Converts Tiled's properties to the level's own type, sorted by name.
pub(super) fn convert_properties(properties: &Properties) -> Vec<(String, Property)> {
    let convert = |value: &PropertyValue| match value {
        PropertyValue::BoolValue(value) => Some(Property::Bool(*value)),
        // The float is converted through its shortest decimal form, so that 0.1 stays 0.1 as an `f64`.
        PropertyValue::FloatValue(value) => value.to_string().parse().ok().map(Property::Number),
        PropertyValue::IntValue(value) => Some(Property::Number((*value).into())),
        PropertyValue::ObjectValue(id) => Some(Property::Number((*id).into())),
        PropertyValue::StringValue(text) | PropertyValue::FileValue(text) => Some(Property::Text(text.clone())),
        _ => None,
    };
    let by_name = sorted(&properties.iter().collect::<Vec<_>>(), |a, b| a.0.cmp(b.0));
    by_name.into_iter().filter_map(|(name, value)| Some((name.clone(), convert(value)?))).collect()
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
