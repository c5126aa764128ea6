//! Reads the classes and enums of a map's Tiled project. A map stores only the values that differ from their defaults.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::Value as Json;

use super::files::beside;
use super::properties::{Properties, Value, own_properties, text};
use super::xml::Element;
use crate::budget::Budget;
use crate::{LevelFiles, level_text};

/// The map's property that names its project, for a project that a search would not find.
const PROJECT_PROPERTY: &str = "tiled_project";

#[derive(Default, Deserialize, PartialEq)]
#[serde(default, rename_all = "camelCase")]
struct ProjectFile {
    property_types: Vec<TypeRecord>,
    /// Up to Tiled 1.8, the classes of objects and tiles are in a file of their own.
    object_types_file: String,
}

#[derive(Default, Deserialize, PartialEq)]
#[serde(default, rename_all = "camelCase")]
struct TypeRecord {
    name: String,
    use_as: Option<Vec<String>>,
    #[serde(alias = "properties")]
    members: Vec<Json>,
    values: Vec<String>,
    values_as_flags: bool,
}

#[derive(Default)]
pub(super) struct Project {
    /// The defaults of each class, with the kinds of thing that may have it. `None` allows every kind.
    classes: BTreeMap<String, (Option<Vec<String>>, Properties)>,
    /// The names in each enum, and whether its values are sets of flags.
    enums: BTreeMap<String, (Vec<String>, bool)>,
    /// Counts the names that are copied out of the enums. Once it is used up no more are, and the import fails at its end.
    pub names_budget: Budget,
}

impl Project {
    /// Reads the project of the map at `path`. With no project, there are no classes.
    pub fn of_map(
        map: &Element,
        path: &Path,
        files: &dyn LevelFiles,
        warnings: &mut Vec<String>,
    ) -> Result<Self, String> {
        let mut project = Self::default();
        let paths = match text(&own_properties(map, &project), PROJECT_PROPERTY) {
            Some(named) => vec![beside(path, named)],
            None => files.tiled_projects(path),
        };
        let Some((path, file)) = read_agreeing(paths, files)? else { return Ok(project) };
        for record in file.property_types.iter().filter(|record| !record.values.is_empty()) {
            project.enums.insert(record.name.clone(), (record.values.clone(), record.values_as_flags));
        }
        if !file.object_types_file.is_empty() {
            let types = beside(&path, &file.object_types_file);
            let about = |cause| format!("the object types {} of its project: {cause}", types.display());
            match files.read(&types) {
                Ok(bytes) => level_text(&bytes).and_then(|text| project.add_object_types(&text)).map_err(about)?,
                // Tiled opens such a project too, and its later versions have no more use for the file.
                Err(cause) => warnings.push(about(cause)),
            }
        }
        file.property_types.into_iter().for_each(|record| project.add_class(record));
        Ok(project)
    }

    fn add_class(&mut self, record: TypeRecord) {
        let member = |member: &Json| Some((member["name"].as_str()?.to_owned(), self.value_of(member)?));
        let defaults: Properties = record.members.iter().filter_map(member).collect();
        if !defaults.is_empty() {
            self.classes.insert(record.name, (record.use_as, defaults));
        }
    }

    fn value_of(&self, member: &Json) -> Option<Value> {
        let value = match (&member["value"], member["type"].as_str().unwrap_or_default()) {
            (Json::Null, _) => return None,
            (Json::Array(items), _) => Value::list(items.iter().filter_map(|item| self.value_of(item))),
            (Json::String(text), kind) => Value::parse(kind, text)?,
            (other, kind) => Value::parse(kind, &other.to_string())?,
        };
        Some(self.name_enum(member["propertyType"].as_str().unwrap_or_default(), value))
    }

    fn add_object_types(&mut self, text: &str) -> Result<(), String> {
        if text.trim_start().starts_with('[') {
            let records: Vec<TypeRecord> = serde_json::from_str(text).map_err(|error| error.to_string())?;
            records.into_iter().for_each(|record| self.add_class(record));
            return Ok(());
        }
        for class in Element::parse(text, "objecttypes")?.all("objecttype") {
            let defaults = class.all("property").filter_map(|property| {
                let value = Value::parse(property.text("type"), property.attribute("default")?)?;
                Some((property.text("name").to_owned(), self.name_enum(property.text("propertytype"), value)))
            });
            let defaults = defaults.collect();
            self.classes.insert(class.text("name").to_owned(), (None, defaults));
        }
        Ok(())
    }

    /// Returns the defaults of a class, if a `kind` of thing, such as a tile or a layer, may have that class.
    pub fn defaults(&self, class: &str, kind: &str) -> Option<&Properties> {
        let (kinds, defaults) = self.classes.get(class).filter(|_| !class.is_empty())?;
        kinds.as_ref().is_none_or(|kinds| kinds.iter().any(|allowed| allowed == kind)).then_some(defaults)
    }

    /// Gives a number the names that it stands for, if `type_name` is one of the enums.
    pub fn name_enum(&self, type_name: &str, value: Value) -> Value {
        let (&Value::Number(number), Some((names, are_flags))) = (&value, self.enums.get(type_name)) else {
            return value;
        };
        let chosen: Vec<&str> = if *are_flags {
            (0..32).zip(names).filter(|(bit, _)| number as i64 >> bit & 1 != 0).map(|(_, name)| &name[..]).collect()
        } else {
            let Some(name) = names.get(number as usize) else { return value };
            vec![name]
        };
        let spent = self.names_budget.spend(chosen.iter().map(|name| name.len()).sum());
        spent.map_or(value, |()| Value::Enum(number, chosen.join(",")))
    }
}

/// Reads the projects of one folder, and returns the first. If they differ, the map must say which is its own.
fn read_agreeing(paths: Vec<PathBuf>, files: &dyn LevelFiles) -> Result<Option<(PathBuf, ProjectFile)>, String> {
    let mut first: Option<(PathBuf, ProjectFile)> = None;
    for path in paths {
        let parse = |text: String| serde_json::from_str(&text).map_err(|error| format!("it is not valid: {error}"));
        let file = files.read(&path).and_then(|bytes| level_text(&bytes)).and_then(parse);
        let file = file.map_err(|cause| format!("its project {}: {cause}", path.display()))?;
        if let Some((other, _)) = first.as_ref().filter(|(_, earlier)| *earlier != file) {
            return Err(format!(
                "the projects {} and {} have different classes: name one in the map's property `{PROJECT_PROPERTY}`",
                other.display(),
                path.display()
            ));
        }
        first.get_or_insert((path, file));
    }
    Ok(first)
}
