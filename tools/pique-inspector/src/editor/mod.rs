//! The editor of interests. It keeps nothing between requests: the page sends its whole list of edits each time, with
//! the revision of the file that they were made to.

mod disk;
mod splice;
mod syntax;

use std::path::{Path, PathBuf};

use pique::inspect::{self, write_ron};
use pique::{Diagnostic, LoadError, Pack};
use serde::{Deserialize, Serialize};

use crate::protocol::Problem;
use disk::File;
use splice::{Change, splice};
pub use syntax::Key;
use syntax::{Node, parse, with_plain_breaks};

/// Where new interests go, and changes to those of a used pack.
const OWN_FILE: &str = "inspector.ron";
const OWN_FILE_START: &str =
    "// Interests made in the inspector, and its changes to those of the packs that this one uses.\n[\n]\n";
/// These say which definition it is, so they are never inherited.
const IDENTITY: [&str; 3] = ["name", "extends", "replaces"];
const MOST_EDITS: usize = 2000;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Draft {
    name: String,
    revision: String,
    /// In order, each with its path from the definition.
    edits: Vec<(Vec<Key>, Change)>,
}

#[derive(Serialize)]
pub struct Form {
    name: String,
    file: String,
    revision: String,
    /// The file that it comes from, if that is a used pack's.
    borrowed_from: Option<String>,
    is_new: bool,
    /// Why it cannot be saved, if it cannot.
    locked: Option<String>,
    definition: Node,
    inherited: Vec<Inherited>,
    source: String,
}

#[derive(Serialize)]
struct Inherited {
    from: String,
    value: Node,
    /// To be copied into the definition when a part of it is changed.
    ron: String,
}

#[derive(Default, Serialize)]
pub struct Verdict {
    /// The file is no longer the one that the edits were made to.
    is_conflict: bool,
    pub is_saved: bool,
    problems: Vec<Problem>,
    /// The definition as it would be written.
    source: Option<String>,
    inherited: Option<Vec<Inherited>>,
}

/// The file that an interest's edits go to, with a definition of it in its text.
struct Home {
    file: File,
    text: String,
    index: usize,
    borrowed_from: Option<PathBuf>,
    is_new: bool,
}

pub struct Editor {
    path: PathBuf,
    /// The real path of the pack's folder, or of its one file.
    root: PathBuf,
    /// The last version that loaded.
    pack: Pack,
}

/// A value's text, with its later lines as if it began in the first column.
fn excerpt(text: &str, node: &Node) -> String {
    let text = with_plain_breaks(text);
    let line = text[..node.entry.start].rsplit('\n').next().unwrap_or_default();
    let indent = &line[..line.len() - line.trim_start().len()];
    let value = &text[node.value.clone()];
    let indent = if splice::has_long_text(value) { "" } else { indent };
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

    /// Each definition of an interest, from the one that counts back through those that it replaces, with its pack's
    /// distance from this one, its file, and that file's text.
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

    /// The fields that a definition would take by `extends` if it wrote none itself, as the loader finds them.
    fn inherited(&self, name: &str, definition: &Node) -> Vec<Inherited> {
        let (mut inherited, mut met) = (Vec::<Inherited>::new(), vec![(name.to_owned(), 0)]);
        let mut base = definition.text_of("extends").map(str::to_owned);
        while let Some(name) = base.take() {
            // One that extends its own name means the definition that it replaces.
            let nearest = met.last().filter(|last| last.0 == name).map_or(0, |last| last.1 + 1);
            let found = self.definitions(&name).into_iter().find(|it| it.0 >= nearest);
            let Some((distance, _, text, node)) = found.filter(|it| !met.contains(&(name.clone(), it.0))) else {
                break;
            };
            for field in node.children.iter().filter(|it| !IDENTITY.contains(&it.key.as_deref().unwrap_or_default())) {
                if !inherited.iter().any(|nearer| nearer.value.key == field.key) {
                    inherited.push(Inherited { from: name.clone(), value: field.clone(), ron: excerpt(text, field) });
                }
            }
            base = node.text_of("extends").map(str::to_owned);
            met.push((name, distance));
        }
        inherited
    }

    fn home(&self, name: &str) -> Result<Home, String> {
        let known = self.definitions(name).into_iter().next().map(|(distance, path, ..)| (distance, path.to_owned()));
        let file = File::read(&match &known {
            Some((0, path)) => path.clone(),
            _ if self.root.is_dir() => self.path.join(OWN_FILE),
            _ => self.path.clone(),
        })?;
        let text = if file.exists() { file.text.clone() } else { OWN_FILE_START.to_owned() };
        let root = parse(&text).map_err(|cause| format!("`{}` must be mended first: {cause}", file.path.display()))?;
        if let Some(index) = root.interest(name) {
            return Ok(Home { file, text, index, borrowed_from: None, is_new: false });
        }
        let borrowed_from = known.filter(|(distance, _)| *distance > 0).map(|(_, path)| path);
        if borrowed_from.is_none() && self.pack.interests().any(|known| known == name) {
            return Err(format!(
                "the definition of `{name}` has moved, or its file has a fault that must be mended first"
            ));
        }
        let (name, index) = (write_ron(name), root.children.len());
        let retunes = borrowed_from.as_ref().map(|_| format!("    extends: {name},\n    replaces: true,\n"));
        let start = format!("Interest(\n    name: {name},\n{})", retunes.unwrap_or_default());
        let text = splice(&text, &[Key::Index(index)], &Change::Set(start))?;
        Ok(Home { file, text, index, is_new: borrowed_from.is_none(), borrowed_from })
    }

    fn shown(&self, path: &Path) -> String {
        let inside = path.strip_prefix(&self.path).ok().filter(|inside| !inside.as_os_str().is_empty());
        inside.unwrap_or(path).display().to_string()
    }

    /// An interest's form. A name that the pack does not have gives a new interest.
    pub fn open(&self, name: &str) -> Result<Form, String> {
        let Home { file, text, index, borrowed_from, is_new } = self.home(name)?;
        let definition = parse(&text)?.children.swap_remove(index);
        Ok(Form {
            name: name.to_owned(),
            file: self.shown(&file.path),
            locked: file.target_inside(&self.root).err(),
            revision: file.revision,
            borrowed_from: borrowed_from.map(|path| self.shown(&path)),
            is_new,
            inherited: self.inherited(name, &definition),
            source: excerpt(&text, &definition),
            definition,
        })
    }

    pub fn check(&self, draft: &Draft) -> Result<Verdict, String> {
        self.try_out(draft).map(|(verdict, _)| verdict)
    }

    pub fn save(&self, draft: &Draft) -> Result<Verdict, String> {
        let (verdict, sound) = self.try_out(draft)?;
        let Some((file, text)) = sound else { return Ok(verdict) };
        let is_saved = file.replace(&text, &self.root)?;
        Ok(Verdict { is_saved, is_conflict: !is_saved, ..verdict })
    }

    /// With the file and its new text, if the pack would load with it.
    fn try_out(&self, draft: &Draft) -> Result<(Verdict, Option<(File, String)>), String> {
        if draft.edits.len() > MOST_EDITS {
            return Err(format!("save at least once in {MOST_EDITS} edits"));
        }
        let Home { file, mut text, index, .. } = self.home(&draft.name)?;
        if file.revision != draft.revision {
            return Ok((Verdict { is_conflict: true, ..Verdict::default() }, None));
        }
        for (field, change) in &draft.edits {
            let path: Vec<Key> = [Key::Index(index)].into_iter().chain(field.iter().cloned()).collect();
            let changed = if field.is_empty() { Err("name a field".to_owned()) } else { splice(&text, &path, change) };
            match changed {
                Ok(changed) => text = changed,
                Err(cause) => {
                    let problems = vec![Problem { field: Some(field.clone()), ..Problem::error(cause) }];
                    return Ok((Verdict { problems, ..Verdict::default() }, None));
                }
            }
        }
        let definition = parse(&text)?.children.swap_remove(index);
        let problems = self.problems_with(&file.path, &text, index)?;
        let loads = !problems.iter().any(|problem| problem.is_error);
        let (source, inherited) = (excerpt(&text, &definition), self.inherited(&draft.name, &definition));
        let verdict = Verdict { problems, source: Some(source), inherited: Some(inherited), ..Verdict::default() };
        Ok((verdict, loads.then_some((file, text))))
    }

    /// What the loader says of the pack as it is on the disk, but for one file's text.
    fn problems_with(&self, path: &Path, text: &str, index: usize) -> Result<Vec<Problem>, String> {
        let text = self.with_full_uses(path, text);
        let mut files = vec![(path.to_owned(), text.clone().into_bytes())];
        for (other, _) in inspect::layers(&self.pack).pop().unwrap_or_default().into_iter().filter(|it| it.0 != path) {
            let file = File::read(other)?;
            files
                .extend(file.exists().then(|| (other.to_owned(), self.with_full_uses(other, &file.text).into_bytes())));
        }
        let diagnostics = match Pack::from_files(files, inspect::extensions(&self.pack)) {
            Ok(pack) => pack.warnings().to_vec(),
            Err(error) => error.diagnostics,
        };
        let (lines, root) = (with_plain_breaks(&text), parse(&text)?);
        let field_of = |diagnostic: &Diagnostic| {
            let place = diagnostic.location.as_ref().filter(|place| place.path == path)?;
            let start: usize = lines.split_inclusive('\n').take(place.line as usize - 1).map(str::len).sum();
            let path = root.path_to(start + lines[start..].char_indices().nth(place.column as usize - 1)?.0);
            path.split_first().filter(|it| *it.0 == Key::Index(index)).map(|it| it.1.to_vec())
        };
        Ok(diagnostics.iter().map(|it| Problem { field: field_of(it), ..it.into() }).collect())
    }

    /// A pack that is loaded from memory has no folder for its `uses` to start from, so they are spelt out in full.
    fn with_full_uses(&self, path: &Path, text: &str) -> String {
        let mut text = text.to_owned();
        let folder = if self.root.is_dir() { &self.path } else { self.path.parent().unwrap_or(&self.path) };
        let root = text.contains("uses").then(|| parse(&text).ok()).flatten();
        let headers = root.iter().flat_map(|root| &root.children).filter(|it| it.text == "Pack");
        for used in headers.filter_map(|it| it.field("uses")).flat_map(|uses| &uses.children).rev() {
            let relative = used.text.replace('\\', "/");
            let places = [folder, path.parent().unwrap_or(folder)].map(|from| from.join(&relative));
            let full = places.iter().find(|place| place.exists()).and_then(|place| std::path::absolute(place).ok());
            if let Some(full) = full.as_deref().and_then(Path::to_str) {
                text.replace_range(used.value.clone(), &write_ron(full));
            }
        }
        text
    }
}
