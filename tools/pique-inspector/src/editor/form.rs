//! Opens a definition for the page's form, and checks and saves the form's edits.
//!
//! Nothing is kept between requests. The page sends its whole list of edits each time, with the revision that they were made
//! to. If that is out of date, the page opens the definition again, and moves its edits on to it.

use std::path::PathBuf;

use pique::Diagnostic;
use pique::inspect::write_ron;
use pique_edit::{Change, Key, Node, parse, splice};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::disk::File;
use super::files::{Files, Listed, Texts, definitions, offset_of, path_in_file};
use super::inheritance::{Inheritance, excerpt, inheritance};
use crate::protocol::Problem;

const MAX_EDITS: usize = 2000;

/// The kinds of definition that the page can edit.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub enum Kind {
    #[default]
    Interest,
    Archetype,
    Rules,
    Action,
    Scenario,
}

impl Kind {
    pub const ALL: [Self; 5] = [Self::Interest, Self::Archetype, Self::Rules, Self::Action, Self::Scenario];

    /// The word that a definition of this kind starts with.
    pub fn word(self) -> &'static str {
        ["Interest", "Archetype", "Rules", "Action", "Scenario"][self as usize]
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Draft {
    #[serde(default)]
    kind: Kind,
    name: String,
    revision: String,
    /// The text that the edits were made to, if an undo has gone back to before a save.
    base: Option<String>,
    /// The edits in order, each with the path from the definition to its field.
    edits: Vec<(Vec<Key>, Change)>,
}

#[derive(Serialize)]
pub struct Form {
    kind: Kind,
    name: String,
    file: String,
    revision: String,
    /// The file that the definition comes from, if that belongs to a used pack.
    borrowed_from: Option<String>,
    is_new: bool,
    /// The reason that the definition cannot be saved, if there is one.
    locked: Option<String>,
    definition: Node,
    #[serde(flatten)]
    inheritance: Inheritance,
    /// The definition's text for showing, and byte for byte.
    source: String,
    exact_source: String,
}

#[derive(Default, Serialize)]
pub struct Verdict {
    /// Whether the file, or what the definition inherits, has changed since the edits were made.
    is_conflict: bool,
    pub is_saved: bool,
    /// The reason that the world is not running what was saved, if it is not.
    pub not_reloaded: Option<String>,
    problems: Vec<Problem>,
    /// The definition as it would be written.
    source: Option<String>,
    #[serde(flatten)]
    inheritance: Option<Inheritance>,
}

/// The file that a definition's edits go to. `text` holds the definition, at `index` in its list.
struct Target {
    file: File,
    text: String,
    index: usize,
    borrowed_from: Option<PathBuf>,
    is_new: bool,
}

impl Target {
    fn find(files: &Files, listed: &[Listed], kind: Kind, name: &str) -> Result<Self, String> {
        let found = definitions(listed, kind.word(), name)?.into_iter().next();
        // A used pack's scenarios are not taken in, so there is nothing to replace.
        let found = found.filter(|it| it.distance == 0 || kind != Kind::Scenario);
        if let Some(own) = found.as_ref().filter(|it| it.distance == 0) {
            let file = File::read(own.path)?;
            let index =
                parse(&file.text)?.definition(kind.word(), name).ok_or("its file is being changed: try again")?;
            return Ok(Self { text: file.text.clone(), file, index, borrowed_from: None, is_new: false });
        }
        let (file, text) = files.file_for_new()?;
        let (name, index) = (write_ron(name), parse(&text)?.children.len());
        let start = match (&found, kind) {
            (None, _) => format!("{}(\n    name: {name},\n)", kind.word()),
            (Some(_), Kind::Interest | Kind::Archetype) => {
                format!("{}(\n    name: {name},\n    extends: {name},\n    replaces: true,\n)", kind.word())
            }
            // These kinds have no `extends`, so they can only be replaced whole.
            (Some(it), _) => {
                let list = format!("[{}]", excerpt(it.text, &it.node));
                let list =
                    splice(&list, &path_in_file(0, &[Key::Name("replaces".into())]), &Change::Set("true".into()))?;
                list[1..list.len() - 1].to_owned()
            }
        };
        let text = splice(&text, &[Key::Index(index)], &Change::Set(start))?;
        Ok(Self { file, text, index, is_new: found.is_none(), borrowed_from: found.map(|it| it.path.to_owned()) })
    }

    fn definition(&self) -> Result<Node, String> {
        parse(&self.text)?.children.into_iter().nth(self.index).ok_or_else(|| "the definition is not there".to_owned())
    }

    /// Stands for everything that an edit depends on.
    fn revision(&self, definition: &Node, inheritance: &Inheritance) -> String {
        if self.borrowed_from.is_none() && inheritance.fields.is_empty() {
            return self.file.revision.clone();
        }
        format!(
            "{} {:016x}",
            self.file.revision,
            xxh3_64(&serde_json::to_vec(&(definition, inheritance)).unwrap_or_default())
        )
    }
}

/// Returns a definition's form. A name that the pack does not have gives a new definition.
pub fn open(files: &Files, kind: Kind, name: &str) -> Result<Form, String> {
    let listed = files.list();
    let target = Target::find(files, &listed, kind, name)?;
    let definition = target.definition()?;
    let inheritance = inheritance(&listed, &definition, &target.file.path);
    Ok(Form {
        kind,
        name: name.to_owned(),
        file: files.display_path(&target.file.path),
        locked: target.file.target_inside(&files.root).err(),
        revision: target.revision(&definition, &inheritance),
        borrowed_from: target.borrowed_from.map(|path| files.display_path(&path)),
        is_new: target.is_new,
        source: excerpt(&target.text, &definition),
        exact_source: target.text[definition.value.clone()].to_owned(),
        inheritance,
        definition,
    })
}

pub fn check(files: &Files, draft: &Draft) -> Result<Verdict, String> {
    apply(files, draft).map(|(verdict, _)| verdict)
}

pub fn save(files: &Files, draft: &Draft) -> Result<Verdict, String> {
    let (verdict, valid) = apply(files, draft)?;
    let Some(Target { file, text, .. }) = valid else { return Ok(verdict) };
    let is_saved = file.replace(&text, &files.root)?;
    Ok(Verdict { is_saved, is_conflict: !is_saved, ..verdict })
}

/// Applies a draft's edits in memory. It also returns the changed file, if the edits cause no error.
fn apply(files: &Files, draft: &Draft) -> Result<(Verdict, Option<Target>), String> {
    if draft.edits.len() > MAX_EDITS {
        return Err(format!("save at least once in {MAX_EDITS} edits"));
    }
    let listed = files.list();
    let mut target = Target::find(files, &listed, draft.kind, &draft.name)?;
    let written = target.definition()?;
    if target.revision(&written, &inheritance(&listed, &written, &target.file.path)) != draft.revision {
        return Ok((Verdict { is_conflict: true, ..Verdict::default() }, None));
    }
    if let Some(base) = &draft.base {
        let node = parse(base).ok().filter(|it| it.text == written.text && it.text_of("name") == Some(&draft.name));
        target.text.replace_range(written.value, &base[node.ok_or("`base` is not this definition")?.value]);
    }
    for (field, change) in &draft.edits {
        let path = path_in_file(target.index, field);
        match if field.is_empty() { Err("name a field".to_owned()) } else { splice(&target.text, &path, change) } {
            Ok(changed) => target.text = changed,
            Err(cause) => {
                let problems = vec![Problem { field: Some(field.clone()), ..Problem::error(cause) }];
                return Ok((Verdict { problems, ..Verdict::default() }, None));
            }
        }
    }
    let (definition, problems) = (target.definition()?, problems_with(files, &target)?);
    let loads = !problems.iter().any(|problem| problem.is_error);
    let (source, inheritance) =
        (Some(excerpt(&target.text, &definition)), Some(inheritance(&listed, &definition, &target.file.path)));
    Ok((Verdict { problems, source, inheritance, ..Verdict::default() }, loads.then_some(target)))
}

/// Returns the loader's diagnostics for the changed file, each with its field if it is in the definition.
fn problems_with(files: &Files, Target { file, text, index, .. }: &Target) -> Result<Vec<Problem>, String> {
    let (root, changed) = (parse(text)?, Texts::from([(file.path.clone(), text.clone())]));
    let field_of = |diagnostic: &Diagnostic| {
        diagnostic.location.as_ref().filter(|place| place.path == file.path)?;
        let path = root.path_to(offset_of(diagnostic, text)?);
        path.split_first().filter(|it| *it.0 == Key::Index(*index)).map(|it| it.1.to_vec())
    };
    // An error in this definition is shown at its field even if it is on disk already, so that it can be repaired here.
    let diagnostics = files.diagnostics_of_change(&changed, |it| field_of(it).is_some());
    Ok(diagnostics.iter().map(|it| Problem { field: field_of(it), ..it.into() }).collect())
}
