//! The editor of interests. It keeps nothing between requests: the page sends its whole list of edits each time, with
//! the revision of the file that they were made to.

mod disk;
mod splice;
mod syntax;
mod thread;

use std::path::{Path, PathBuf};

use pique::inspect::{self, write_ron};
use pique::tooling::used_path;
use pique::{Diagnostic, LoadError, Pack};
use serde::{Deserialize, Serialize};

use crate::protocol::Problem;
use disk::File;
use splice::{Change, splice};
pub use syntax::Key;
use syntax::{Node, normalise_line_breaks, parse};
pub use thread::{Job, start_thread};

/// The file that receives new interests, and changes to the interests of a used pack.
const OWN_FILE: &str = "inspector.ron";
const OWN_FILE_START: &str =
    "// Interests made in the inspector, and its changes to those of the packs that this one uses.\n[\n]\n";
/// These fields identify a definition, so they are never inherited.
const IDENTITY: [&str; 3] = ["name", "extends", "replaces"];
const MAX_EDITS: usize = 2000;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Draft {
    name: String,
    revision: String,
    /// The edits in order, each with the path from the definition to its field.
    edits: Vec<(Vec<Key>, Change)>,
}

#[derive(Serialize)]
pub struct Form {
    name: String,
    file: String,
    revision: String,
    /// The file that the interest comes from, if that belongs to a used pack.
    borrowed_from: Option<String>,
    is_new: bool,
    /// The reason that the interest cannot be saved, if there is one.
    locked: Option<String>,
    definition: Node,
    inherited: Vec<Inherited>,
    source: String,
}

#[derive(Serialize)]
struct Inherited {
    from: String,
    value: Node,
    /// The value's text, which is copied into the definition when a part of the value is changed.
    ron: String,
}

#[derive(Default, Serialize)]
pub struct EditResult {
    /// Whether the file has changed since the edits were made.
    is_conflict: bool,
    pub is_saved: bool,
    problems: Vec<Problem>,
    /// The definition as it would be written.
    source: Option<String>,
    inherited: Option<Vec<Inherited>>,
}

/// The file that an interest's edits go to. `text` holds a definition of the interest, at `index` in its list.
struct EditTarget {
    file: File,
    text: String,
    index: usize,
    borrowed_from: Option<PathBuf>,
    is_new: bool,
}

pub struct Editor {
    path: PathBuf,
    /// The canonical path of the pack's folder, or of its one file.
    root: PathBuf,
    /// The last version of the pack that loaded.
    pack: Pack,
}

/// Returns a value's text, with the indentation of its first line removed from the later lines.
fn excerpt(text: &str, node: &Node) -> String {
    let text = normalise_line_breaks(text);
    let line = text[..node.entry.start].rsplit('\n').next().unwrap_or_default();
    let indent = &line[..line.len() - line.trim_start().len()];
    let value = &text[node.value.clone()];
    let indent = if splice::has_multiline_string(value) { "" } else { indent };
    value.lines().map(|line| line.strip_prefix(indent).unwrap_or(line)).collect::<Vec<_>>().join("\n")
}

impl Editor {
    pub fn new(path: &Path, pack: Pack) -> Result<Self, String> {
        let root = path.canonicalize().map_err(|error| format!("cannot edit `{}`: {error}", path.display()))?;
        Ok(Self { path: path.to_owned(), root, pack })
    }

    pub fn pack(&self) -> &Pack {
        &self.pack
    }

    pub fn set_pack(&mut self, pack: Pack) {
        self.pack = pack;
    }

    pub fn load(&mut self) -> Result<Pack, LoadError> {
        Pack::load_with(&self.path, inspect::extensions(&self.pack)).inspect(|pack| self.pack = pack.clone())
    }

    /// Returns each definition of an interest, starting with the one in effect and followed by those that it replaces.
    /// Each comes with its pack's distance from this pack, its file, and that file's text.
    fn definitions(&self, name: &str) -> Vec<(usize, &Path, &str, Node)> {
        let layers = inspect::layers(&self.pack).into_iter().rev().enumerate();
        let files =
            layers.flat_map(|(distance, files)| files.into_iter().map(move |(path, text)| (distance, path, text)));
        // A name with an escape in it cannot be found without parsing.
        let likely =
            files.filter(|(.., text)| text.contains("Interest") && (text.contains(name) || text.contains('\\')));
        let found = likely.filter_map(|(distance, path, text)| {
            let mut file = parse(text).ok()?;
            Some((distance, path, text, file.children.swap_remove(file.interest(name)?)))
        });
        found.collect()
    }

    /// Returns the fields that a definition would inherit through `extends` if it wrote none itself, by the loader's
    /// rules.
    fn inherited(&self, name: &str, definition: &Node) -> Vec<Inherited> {
        let (mut inherited, mut seen) = (Vec::<Inherited>::new(), vec![(name.to_owned(), 0)]);
        let mut base = definition.text_of("extends").map(str::to_owned);
        while let Some(name) = base.take() {
            // An interest that extends its own name inherits from the definition that it replaces.
            let nearest = seen.last().filter(|last| last.0 == name).map_or(0, |last| last.1 + 1);
            let found = self.definitions(&name).into_iter().find(|it| it.0 >= nearest);
            let Some((distance, _, text, node)) = found.filter(|it| !seen.contains(&(name.clone(), it.0))) else {
                break;
            };
            for field in node.children.iter().filter(|it| !IDENTITY.contains(&it.key.as_deref().unwrap_or_default())) {
                if !inherited.iter().any(|nearer| nearer.value.key == field.key) {
                    inherited.push(Inherited { from: name.clone(), value: field.clone(), ron: excerpt(text, field) });
                }
            }
            base = node.text_of("extends").map(str::to_owned);
            seen.push((name, distance));
        }
        inherited
    }

    fn edit_target(&self, name: &str) -> Result<EditTarget, String> {
        let known = self.definitions(name).into_iter().next().map(|(distance, path, ..)| (distance, path.to_owned()));
        let file = File::read(&match &known {
            Some((0, path)) => path.clone(),
            _ if self.root.is_dir() => self.path.join(OWN_FILE),
            _ => self.path.clone(),
        })?;
        let text = if file.exists() { file.text.clone() } else { OWN_FILE_START.to_owned() };
        let root = parse(&text).map_err(|cause| format!("`{}` must be mended first: {cause}", file.path.display()))?;
        if let Some(index) = root.interest(name) {
            return Ok(EditTarget { file, text, index, borrowed_from: None, is_new: false });
        }
        let borrowed_from = known.filter(|(distance, _)| *distance > 0).map(|(_, path)| path);
        if borrowed_from.is_none() && self.pack.interests().any(|known| known == name) {
            return Err(format!(
                "the definition of `{name}` has moved, or its file has a fault that must be mended first"
            ));
        }
        let (name, index) = (write_ron(name), root.children.len());
        let replaces = borrowed_from.as_ref().map(|_| format!("    extends: {name},\n    replaces: true,\n"));
        let start = format!("Interest(\n    name: {name},\n{})", replaces.unwrap_or_default());
        let text = splice(&text, &[Key::Index(index)], &Change::Set(start))?;
        Ok(EditTarget { file, text, index, is_new: borrowed_from.is_none(), borrowed_from })
    }

    fn display_path(&self, path: &Path) -> String {
        let inside = path.strip_prefix(&self.path).ok().filter(|inside| !inside.as_os_str().is_empty());
        inside.unwrap_or(path).display().to_string()
    }

    /// Returns an interest's form. A name that the pack does not have gives a new interest.
    pub fn open(&self, name: &str) -> Result<Form, String> {
        let EditTarget { file, text, index, borrowed_from, is_new } = self.edit_target(name)?;
        let definition = parse(&text)?.children.swap_remove(index);
        Ok(Form {
            name: name.to_owned(),
            file: self.display_path(&file.path),
            locked: file.target_inside(&self.root).err(),
            revision: file.revision,
            borrowed_from: borrowed_from.map(|path| self.display_path(&path)),
            is_new,
            inherited: self.inherited(name, &definition),
            source: excerpt(&text, &definition),
            definition,
        })
    }

    pub fn check(&self, draft: &Draft) -> Result<EditResult, String> {
        self.apply_draft(draft).map(|(result, _)| result)
    }

    pub fn save(&self, draft: &Draft) -> Result<EditResult, String> {
        let (result, valid) = self.apply_draft(draft)?;
        let Some((file, text)) = valid else { return Ok(result) };
        let is_saved = file.replace(&text, &self.root)?;
        Ok(EditResult { is_saved, is_conflict: !is_saved, ..result })
    }

    /// Applies a draft's edits in memory. Also returns the file and its new text, if the pack would load with that
    /// text.
    fn apply_draft(&self, draft: &Draft) -> Result<(EditResult, Option<(File, String)>), String> {
        if draft.edits.len() > MAX_EDITS {
            return Err(format!("save at least once in {MAX_EDITS} edits"));
        }
        let EditTarget { file, mut text, index, .. } = self.edit_target(&draft.name)?;
        if file.revision != draft.revision {
            return Ok((EditResult { is_conflict: true, ..EditResult::default() }, None));
        }
        for (field, change) in &draft.edits {
            let path: Vec<Key> = [Key::Index(index)].into_iter().chain(field.iter().cloned()).collect();
            let changed = if field.is_empty() { Err("name a field".to_owned()) } else { splice(&text, &path, change) };
            match changed {
                Ok(changed) => text = changed,
                Err(cause) => {
                    let problems = vec![Problem { field: Some(field.clone()), ..Problem::error(cause) }];
                    return Ok((EditResult { problems, ..EditResult::default() }, None));
                }
            }
        }
        let definition = parse(&text)?.children.swap_remove(index);
        let problems = self.problems_with(&file.path, &text, index)?;
        let loads = !problems.iter().any(|problem| problem.is_error);
        let (source, inherited) = (excerpt(&text, &definition), self.inherited(&draft.name, &definition));
        let result = EditResult { problems, source: Some(source), inherited: Some(inherited), ..EditResult::default() };
        Ok((result, loads.then_some((file, text))))
    }

    /// Returns the loader's diagnostics for the pack as it is on disk, with one file's text replaced.
    fn problems_with(&self, path: &Path, text: &str, index: usize) -> Result<Vec<Problem>, String> {
        let text = self.with_absolute_uses(path, text);
        let mut files = vec![(path.to_owned(), text.clone().into_bytes())];
        for (other, _) in inspect::layers(&self.pack).pop().unwrap_or_default().into_iter().filter(|it| it.0 != path) {
            let file = File::read(other)?;
            if file.exists() {
                files.push((other.to_owned(), self.with_absolute_uses(other, &file.text).into_bytes()));
            }
        }
        let diagnostics = match Pack::from_files(files, inspect::extensions(&self.pack)) {
            Ok(pack) => pack.warnings().to_vec(),
            Err(error) => error.diagnostics,
        };
        let (lines, root) = (normalise_line_breaks(&text), parse(&text)?);
        let field_of = |diagnostic: &Diagnostic| {
            let place = diagnostic.location.as_ref().filter(|place| place.path == path)?;
            let start: usize = lines.split_inclusive('\n').take(place.line as usize - 1).map(str::len).sum();
            let path = root.path_to(start + lines[start..].char_indices().nth(place.column as usize - 1)?.0);
            path.split_first().filter(|it| *it.0 == Key::Index(index)).map(|it| it.1.to_vec())
        };
        Ok(diagnostics.iter().map(|it| Problem { field: field_of(it), ..it.into() }).collect())
    }

    /// Rewrites each entry of `uses` as an absolute path, because `Pack::from_files` has no pack folder to resolve it
    /// from.
    fn with_absolute_uses(&self, path: &Path, text: &str) -> String {
        let mut text = text.to_owned();
        let folder = if self.root.is_dir() { &self.path } else { self.path.parent().unwrap_or(&self.path) };
        let root = text.contains("uses").then(|| parse(&text).ok()).flatten();
        let headers = root.iter().flat_map(|root| &root.children).filter(|it| it.text == "Pack");
        for used in headers.filter_map(|it| it.field("uses")).flat_map(|uses| &uses.children).rev() {
            let resolved = used_path(folder, path, &used.text);
            if resolved.exists()
                && let Ok(absolute) = std::path::absolute(resolved)
                && let Some(absolute) = absolute.to_str()
            {
                text.replace_range(used.value.clone(), &write_ron(absolute));
            }
        }
        text
    }
}
