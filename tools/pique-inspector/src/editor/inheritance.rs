//! Works out what a definition inherits through `extends`, by the loader's rules.

use std::path::{MAIN_SEPARATOR, Path};

use pique::inspect::write_ron;
use pique_edit::{Change, Key, Node, has_multiline_string, normalise_line_breaks, parse, splice};
use serde::Serialize;

use super::files::{Listed, definitions};

/// These fields identify a definition, so they are never inherited.
const IDENTITY: [&str; 3] = ["name", "extends", "replaces"];

#[derive(Serialize)]
pub struct Inherited {
    from: String,
    value: Node,
    /// The value's text, which is copied into the definition when a part of the value is changed.
    ron: String,
}

/// What a definition would have if it wrote no field itself.
#[derive(Default, Serialize)]
pub struct Inheritance {
    #[serde(rename = "inherited")]
    pub fields: Vec<Inherited>,
    /// The name and the fields of each inherited role, after every `role_changes` on the way.
    #[serde(rename = "inherited_roles")]
    roles: Vec<(String, Vec<Inherited>)>,
}

/// Returns a value's text, with the indentation of its first line removed from the later lines.
pub fn excerpt(text: &str, node: &Node) -> String {
    let text = normalise_line_breaks(text);
    let line = text[..node.entry.start].rsplit('\n').next().unwrap_or_default();
    let indent = &line[..line.len() - line.trim_start().len()];
    let value = &text[node.value.clone()];
    let indent = if has_multiline_string(value) { "" } else { indent };
    value.lines().map(|line| line.strip_prefix(indent).unwrap_or(line)).collect::<Vec<_>>().join("\n")
}

/// Adds the fields of a group that a nearer definition has not given already.
fn add_fields(inherited: &mut Vec<Inherited>, from: &str, text: &str, group: &Node) {
    for field in &group.children {
        let key = field.key.as_deref().unwrap_or_default();
        if !IDENTITY.contains(&key) && key != "role_changes" && !inherited.iter().any(|it| it.value.key == field.key) {
            inherited.push(Inherited { from: from.to_owned(), value: field.clone(), ron: excerpt(text, field) });
        }
    }
}

/// A level's path starts from the folder of the file that holds it. This makes an inherited one start from `own_file`'s,
/// so that it still leads to the same level when it is copied there.
fn rebase_level(level: &mut Inherited, base_file: &Path, own_file: &Path) -> Option<()> {
    let [base_folder, own_folder] = [base_file, own_file].map(Path::parent);
    let between = pathdiff::diff_paths(base_folder?, own_folder?).filter(|it| !it.as_os_str().is_empty())?;
    let path = between.join(level.value.text_of("path")?).to_str()?.replace(MAIN_SEPARATOR, "/");
    level.ron = splice(&level.ron, &[Key::Name("path".to_owned())], &Change::Set(write_ron(&path))).ok()?;
    level.value = Node { key: level.value.key.clone(), ..parse(&level.ron).ok()? };
    Some(())
}

/// `own_file` is the file that holds the definition.
pub fn inheritance(files: &[Listed], definition: &Node, own_file: &Path) -> Inheritance {
    let mut seen = vec![(definition.text_of("name").unwrap_or_default().to_owned(), 0)];
    let (mut result, mut changes) = (Inheritance::default(), Vec::<(String, &str, Node)>::new());
    let mut base = definition.text_of("extends").map(str::to_owned);
    while let Some(name) = base.take() {
        // A definition that extends its own name inherits from the one that it replaces.
        let nearest = seen.last().filter(|last| last.0 == name).map_or(0, |last| last.1 + 1);
        let found = definitions(files, &definition.text, &name)
            .unwrap_or_default()
            .into_iter()
            .find(|it| it.distance >= nearest);
        let Some(found) = found.filter(|it| !seen.contains(&(name.clone(), it.distance))) else { break };
        if result.fields.iter().all(|it| it.value.key.as_deref() != Some("roles")) {
            let entries = |field| found.node.field(field).into_iter().flat_map(|list| &list.children);
            changes.extend(entries("role_changes").rev().map(|change| (name.clone(), found.text, change.clone())));
            for role in entries("roles") {
                let mut fields = Vec::new();
                for (from, text, change) in changes.iter().filter(|it| it.2.text_of("name") == role.text_of("name")) {
                    add_fields(&mut fields, from, text, change);
                }
                add_fields(&mut fields, &name, found.text, role);
                result.roles.push((role.text_of("name").unwrap_or_default().to_owned(), fields));
            }
        }
        let nearer = result.fields.len();
        add_fields(&mut result.fields, &name, found.text, &found.node);
        if let Some(level) = result.fields[nearer..].iter_mut().find(|it| it.value.key.as_deref() == Some("level")) {
            rebase_level(level, found.path, own_file);
        }
        base = found.node.text_of("extends").map(str::to_owned);
        seen.push((name, found.distance));
    }
    result
}
