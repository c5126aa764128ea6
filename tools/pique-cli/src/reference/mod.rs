//! `pique reference`. Names, types and what is required come from the types that read a pack, and the defaults and
//! meanings from `meanings.txt`. Whatever is in one and not in the other is an error.

mod probe;

use std::collections::BTreeMap;
use std::io::Write;

use probe::{Asked, Step, ask};

use crate::Failure;

const MEANINGS: &str = include_str!("meanings.txt");

const OPENING: &str = "# Reference

Every definition and field of a [pack](packs.md). `pique reference` prints this page from the types that read them.

| Type | Written as |
| --- | --- |
| text, number, bool | `\"Guard\"`; `1.5` or `2`; `true` or `false`. Units are metres, seconds and degrees |
| integer, count | A whole number; one that is not negative |
| point | `(x, y, z)`, with Y up |
| value | A number, a bool or text. Where a number is wanted, text is an [expression](actions.md#expressions) |
| list of T, table of T | `[a, b]`; `{\"name\": a}` |
| A type with fields | `(field: a, other: b)` |
| A type with forms | One of its forms, without quotes: `Nearest`, `After(20)`, `Sight(range: 8)` |
";

pub fn reference() -> Result<(), Failure> {
    let page = page(MEANINGS)
        .map_err(|gaps| Failure::Content(format!("meanings.txt does not match the format: {}", gaps.join("; "))))?;
    Ok(std::io::stdout().write_all(page.as_bytes())?)
}

/// What is said of one Rust type, or of one variant that has fields.
struct Section<'a> {
    title: &'a str,
    /// The default and the meaning of each field or form that has not been met yet.
    rows: BTreeMap<&'a str, (&'a str, &'a str)>,
    /// Its place in the page.
    place: usize,
    table: Option<String>,
}

#[derive(Default)]
struct Tracer<'a> {
    sections: BTreeMap<&'a str, Section<'a>>,
    path: Vec<Step>,
    gaps: Vec<String>,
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
    tracer.here();
    let Tracer { sections, mut gaps, .. } = tracer;
    let mut tables = BTreeMap::new();
    for (key, Section { title, rows, place, table }) in sections {
        gaps.extend(rows.keys().map(|name| format!("`{key}.{name}` is not in the format")));
        tables.insert(place, format!("\n## {title}\n\n{}", table.unwrap_or_default()));
    }
    if gaps.is_empty() { Ok(tables.into_values().fold(OPENING.to_owned(), |page, it| page + &it)) } else { Err(gaps) }
}

impl Tracer<'_> {
    fn inside<T>(&mut self, step: Step, look: impl FnOnce(&mut Self) -> T) -> T {
        self.path.push(step);
        let seen = look(self);
        self.path.pop();
        seen
    }

    /// Words for the type at the end of the path. A type that has a section gets its table.
    fn here(&mut self) -> String {
        match ask(&self.path) {
            Asked::Simple(word) => word.to_owned(),
            Asked::Nothing => String::new(),
            Asked::Optional => self.inside(Step::Part(0), Self::here),
            Asked::List => format!("list of {}", self.inside(Step::Part(0), Self::here)),
            Asked::Table => format!("table of {}", self.inside(Step::Part(0), Self::here)),
            Asked::Tuple(length) => {
                let parts: Vec<_> = (0..length).map(|index| self.inside(Step::Part(index), Self::here)).collect();
                if parts == ["number"; 3] { "point".to_owned() } else { format!("({})", parts.join(", ")) }
            }
            Asked::Fields(name, fields) => {
                // A variant's own fields have the name of its enum.
                let key = match self.path.split_last() {
                    Some((Step::Variant(variant), outer)) if matches!(ask(outer), Asked::Variants(it, _) if it == name) =>
                    {
                        format!("{name}::{variant}")
                    }
                    _ => name.to_owned(),
                };
                self.section(&key, &["Field", "Type", "Default", "Meaning"], fields, Self::field)
            }
            Asked::Variants(name, forms) => self.section(name, &["Form", "Holds", "Meaning"], forms, Self::form),
            other => {
                self.gaps.push(format!("{:?} cannot be traced: {other}", self.path));
                String::new()
            }
        }
    }

    /// Gives a link to the section, and fills it in if this is its first mention.
    fn section(&mut self, key: &str, heads: &[&str], names: &[&'static str], cells: Cells<Self>) -> String {
        let Some(section) = self.sections.get_mut(key) else {
            self.gaps.push(format!("`{key}` has no section"));
            return String::new();
        };
        let link = format!("[{}](#{})", section.title, section.title.to_lowercase().replace(' ', "-"));
        if section.table.is_some() {
            return link;
        }
        section.table = Some(String::new());
        let said: Vec<_> = names.iter().map(|name| section.rows.remove(name).unwrap_or_default()).collect();
        let mut table = format!("| {} |\n|{}\n", heads.join(" | "), " --- |".repeat(heads.len()));
        for (&name, (default, meaning)) in names.iter().zip(said) {
            match cells(self, name, default)
                .and_then(|cells| (!meaning.is_empty()).then_some(cells).ok_or("has no meaning"))
            {
                Ok(cells) => table += &format!("| `{name}` | {cells} | {meaning} |\n"),
                Err(gap) => self.gaps.push(format!("`{key}.{name}` {gap}")),
            }
        }
        self.sections.get_mut(key).into_iter().for_each(|section| section.table = Some(table.clone()));
        link
    }

    fn field(&mut self, name: &'static str, default: &str) -> Result<String, &'static str> {
        let kind = self.inside(Step::Field(name), Self::here);
        match (self.inside(Step::Without(name), |tracer| ask(&tracer.path)), default) {
            (Asked::Required, "") => Ok(format!("{kind} | required")),
            (Asked::Required, _) => Err("is required, so it has no default"),
            (Asked::NotRequired, "") => Err("needs a default and a meaning"),
            (Asked::NotRequired, _) => Ok(format!("{kind} | {default}")),
            _ => Err("cannot be traced"),
        }
    }

    fn form(&mut self, name: &'static str, _: &str) -> Result<String, &'static str> {
        let holds = self.inside(Step::Variant(name), Self::here);
        Ok(holds.strip_prefix('(').and_then(|parts| parts.strip_suffix(')')).unwrap_or(&holds).to_owned())
    }
}

/// Gives the cells between a row's name and its meaning, from its name and its default.
type Cells<T> = fn(&mut T, &'static str, &str) -> Result<String, &'static str>;

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_field_with_no_description_and_a_description_with_no_field_are_errors() {
        let gaps = page(&MEANINGS.replacen("\nrun_speed | ", "\nsprint | ", 1)).unwrap_err();
        let expected = [
            "`ArchetypeSource.run_speed` needs a default and a meaning",
            "`ArchetypeSource.sprint` is not in the format",
        ];
        assert_eq!(gaps, expected);
    }
}
