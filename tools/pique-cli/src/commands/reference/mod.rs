//! `pique reference` prints the reference page of the pack format. Field names, types and required fields come from the
//! `Deserialize` types that read a pack. Defaults and meanings come from `meanings.txt`. A field that appears in only
//! one of the two is an error.

use std::collections::BTreeMap;
use std::io::Write;

use pique::tooling::definition_shape_at as shape_at;
use pique_core::source::probe::{Shape, Step};

use crate::failure::Failure;

const MEANINGS: &str = include_str!("meanings.txt");

const PAGE_HEADER: &str = "# Reference

Every definition and field of a [pack](packs.md). `pique reference` prints this page from the types that read them.

| Type | Written as |
| --- | --- |
| text, number, bool | `\"Guard\"`; `1.5` or `2`; `true` or `false`. Units are metres, seconds and degrees |
| integer, count | A whole number; one that is not negative |
| point | `(x, y, z)`, with Y up |
| value | A number, a bool or text; or `Nobody`, `Nothing` or `Nowhere`. Where a number is wanted, text is an [expression](actions.md#expressions) |
| list of T, table of T | `[a, b]`; `{\"name\": a}` |
| A type with fields | `(field: a, other: b)` |
| A type with forms | One of its forms, without quotes: `Nearest`, `After(20)`, `Sight(range: 8)` |
";

pub fn reference() -> Result<(), Failure> {
    let page = page(MEANINGS)
        .map_err(|errors| Failure::Content(format!("meanings.txt does not match the format: {}", errors.join("; "))))?;
    Ok(std::io::stdout().write_all(page.as_bytes())?)
}

/// The page's section for one Rust type, or for one enum variant that has fields.
struct Section<'a> {
    title: &'a str,
    /// The default and the meaning of each field or variant that the tracer has not visited yet.
    rows: BTreeMap<&'a str, (&'a str, &'a str)>,
    /// The section's position in the page.
    place: usize,
    table: Option<String>,
}

/// Walks the pack format depth first, and fills in the section of each type that it finds.
#[derive(Default)]
struct Tracer<'a> {
    sections: BTreeMap<&'a str, Section<'a>>,
    path: Vec<Step>,
    errors: Vec<String>,
}

fn page(meanings: &str) -> Result<String, Vec<String>> {
    let mut tracer = Tracer::default();
    for (place, block) in meanings.split("\n\n").enumerate().skip(1) {
        let mut lines = block.lines();
        let (key, title) = lines.next().and_then(|line| line.split_once(" = ")).unwrap_or_default();
        let rows = lines.map(|line| {
            let (name, rest) = line.split_once(" | ").unwrap_or((line, ""));
            (name, rest.split_once(" | ").unwrap_or(("", rest)))
        });
        tracer.sections.insert(key, Section { title, rows: rows.collect(), place, table: None });
    }
    tracer.describe_type();
    let Tracer { sections, mut errors, .. } = tracer;
    let mut tables = BTreeMap::new();
    for (key, Section { title, rows, place, table }) in sections {
        errors.extend(rows.keys().map(|name| format!("`{key}.{name}` is not in the format")));
        tables.insert(place, format!("\n## {title}\n\n{}", table.unwrap_or_default()));
    }
    if errors.is_empty() {
        Ok(tables.into_values().fold(PAGE_HEADER.to_owned(), |page, it| page + &it))
    } else {
        Err(errors)
    }
}

impl Tracer<'_> {
    fn inside<T>(&mut self, step: Step, visit: impl FnOnce(&mut Self) -> T) -> T {
        self.path.push(step);
        let seen = visit(self);
        self.path.pop();
        seen
    }

    /// Returns the description of the type at the end of the path. If the type has a section, this also fills in the
    /// section's table.
    fn describe_type(&mut self) -> String {
        match shape_at(&self.path) {
            Shape::Simple(word) => word.to_owned(),
            Shape::Nothing => String::new(),
            Shape::Optional => self.inside(Step::Part(0), Self::describe_type),
            Shape::List => format!("list of {}", self.inside(Step::Part(0), Self::describe_type)),
            Shape::Table => format!("table of {}", self.inside(Step::Part(0), Self::describe_type)),
            Shape::Tuple(length) => {
                let parts: Vec<_> =
                    (0..length).map(|index| self.inside(Step::Part(index), Self::describe_type)).collect();
                if parts == ["number"; 3] { "point".to_owned() } else { format!("({})", parts.join(", ")) }
            }
            Shape::Fields(name, fields) => {
                // The probe reports a struct variant under the name of its enum, so the variant's name is added.
                let key = match self.path.split_last() {
                    Some((Step::Variant(variant), outer)) if matches!(shape_at(outer), Shape::Variants(it, _) if it == name) =>
                    {
                        format!("{name}::{variant}")
                    }
                    _ => name.to_owned(),
                };
                self.section(&key, &["Field", "Type", "Default", "Meaning"], fields, Self::field)
            }
            Shape::Variants(name, forms) => self.section(name, &["Form", "Holds", "Meaning"], forms, Self::form),
            other => {
                self.errors.push(format!("{:?} cannot be traced: {other}", self.path));
                String::new()
            }
        }
    }

    /// Returns a link to the section, and fills in the section the first time that it is mentioned.
    fn section(&mut self, key: &str, heads: &[&str], names: &[&'static str], cells: Cells<Self>) -> String {
        let Some(section) = self.sections.get_mut(key) else {
            self.errors.push(format!("`{key}` has no section"));
            return String::new();
        };
        let link = format!("[{}](#{})", section.title, section.title.to_lowercase().replace(' ', "-"));
        if section.table.is_some() {
            return link;
        }
        section.table = Some(String::new());
        let rows: Vec<_> = names.iter().map(|name| section.rows.remove(name).unwrap_or_default()).collect();
        let mut table = format!("| {} |\n|{}\n", heads.join(" | "), " --- |".repeat(heads.len()));
        for (&name, (default, meaning)) in names.iter().zip(rows) {
            match cells(self, name, default)
                .and_then(|cells| (!meaning.is_empty()).then_some(cells).ok_or("has no meaning"))
            {
                Ok(cells) => table += &format!("| `{name}` | {cells} | {meaning} |\n"),
                Err(error) => self.errors.push(format!("`{key}.{name}` {error}")),
            }
        }
        if let Some(section) = self.sections.get_mut(key) {
            section.table = Some(table);
        }
        link
    }

    fn field(&mut self, name: &'static str, default: &str) -> Result<String, &'static str> {
        let kind = self.inside(Step::Field(name), Self::describe_type);
        match (self.inside(Step::Without(name), |tracer| shape_at(&tracer.path)), default) {
            (Shape::Required, "") => Ok(format!("{kind} | required")),
            (Shape::Required, _) => Err("is required, so it has no default"),
            (Shape::NotRequired, "") => Err("needs a default and a meaning"),
            (Shape::NotRequired, _) => Ok(format!("{kind} | {default}")),
            _ => Err("cannot be traced"),
        }
    }

    fn form(&mut self, name: &'static str, _: &str) -> Result<String, &'static str> {
        let holds = self.inside(Step::Variant(name), Self::describe_type);
        Ok(holds.strip_prefix('(').and_then(|parts| parts.strip_suffix(')')).unwrap_or(&holds).to_owned())
    }
}

/// A function that takes a row's name and default, and returns the table cells between the name and the meaning.
type Cells<T> = fn(&mut T, &'static str, &str) -> Result<String, &'static str>;

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_field_with_no_description_and_a_description_with_no_field_are_errors() {
        let errors = page(&MEANINGS.replacen("\nrun_speed | ", "\nsprint | ", 1)).unwrap_err();
        let expected = [
            "`ArchetypeSource.run_speed` needs a default and a meaning",
            "`ArchetypeSource.sprint` is not in the format",
        ];
        assert_eq!(errors, expected);
    }
}
