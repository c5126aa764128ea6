//! The pack's files as they are on disk now, with any changes that have yet to be written.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use pique::tooling::Disk;
use pique::{Diagnostic, LoadError, Pack, PackSource, inspect};
use pique_edit::{Key, Node, normalise_line_breaks, parse};

use super::disk::File;

/// The file that receives new definitions, and changes to those of a used pack.
const OWN_FILE: &str = "inspector.ron";
const OWN_FILE_START: &str =
    "// Definitions made in the inspector, and its changes to those of the packs that this one uses.\n[\n]\n";

/// The new text of each file that is changed.
pub type Texts = BTreeMap<PathBuf, String>;

pub struct Files {
    path: PathBuf,
    /// The canonical path of the pack's folder, or of its one file.
    pub root: PathBuf,
    /// The last version of the pack that loaded.
    pub pack: Pack,
}

/// One of the pack's RON files, or one of a used pack's.
pub struct Listed {
    /// How far the file's pack is from this one, which is 0.
    pub distance: usize,
    pub path: PathBuf,
    /// The text as it is on disk, or the reason that it cannot be read.
    text: Result<String, String>,
    /// The text in the last version of the pack that loaded.
    last_good: String,
}

/// One definition in a file.
pub struct Found<'a> {
    pub distance: usize,
    pub path: &'a Path,
    pub text: &'a str,
    pub index: usize,
    pub node: Node,
}

fn is_ron(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("ron"))
}

/// The disk, with other contents for some files.
struct Overlay<'a>(&'a Texts);

impl PackSource for Overlay<'_> {
    fn files(&self, path: &Path) -> Box<dyn Iterator<Item = io::Result<(PathBuf, u64)>> + '_> {
        let new = self.0.iter().filter(|(file, _)| file.parent() == Some(path) && !file.exists());
        let new: Vec<_> = new.map(|(file, text)| Ok((file.clone(), text.len() as u64))).collect();
        Box::new(Disk.files(path).chain(new))
    }

    fn read(&self, file: &Path) -> io::Result<Vec<u8>> {
        self.read_within_limit(file).map_err(io::Error::other)
    }

    fn exists(&self, path: &Path) -> bool {
        Disk.exists(path)
    }

    fn join(&self, folder: &Path, relative: &Path) -> PathBuf {
        Disk.join(folder, relative)
    }

    fn canonicalize(&self, path: &Path) -> io::Result<PathBuf> {
        Disk.canonicalize(path).or_else(|error| self.0.contains_key(path).then(|| path.to_owned()).ok_or(error))
    }

    fn tiled_projects(&self, map: &Path) -> Vec<PathBuf> {
        Disk.tiled_projects(map)
    }

    fn read_within_limit(&self, file: &Path) -> Result<Vec<u8>, String> {
        self.0.get(file).map_or_else(|| Disk.read_within_limit(file), |text| Ok(text.clone().into_bytes()))
    }
}

impl Files {
    pub fn new(path: &Path, pack: Pack) -> Result<Self, String> {
        let root = path.canonicalize().map_err(|error| format!("cannot edit `{}`: {error}", path.display()))?;
        Ok(Self { path: path.to_owned(), root, pack })
    }

    pub fn load(&self, changed: &Texts) -> Result<Pack, LoadError> {
        Overlay(changed).load(&self.path, inspect::extensions(&self.pack))
    }

    pub fn diagnostics(&self, changed: &Texts) -> Vec<Diagnostic> {
        self.load(changed).map_or_else(|error| error.diagnostics, |pack| pack.warnings().to_vec())
    }

    /// Returns the diagnostics of the pack with some files changed. Those that it has without the change are left out,
    /// unless `is_wanted`.
    pub fn diagnostics_of_change(&self, changed: &Texts, is_wanted: impl Fn(&Diagnostic) -> bool) -> Vec<Diagnostic> {
        let diagnostics = self.diagnostics(changed);
        let Some(Err(already)) = diagnostics.iter().any(|it| it.is_error).then(|| self.load(&Texts::new())) else {
            return diagnostics;
        };
        // An error in another file may stop the loader early, so such a file is put back as it was when it last loaded.
        let (mut repaired, layers) = (changed.clone(), inspect::layers(&self.pack).concat());
        for place in already.diagnostics.iter().filter(|it| it.is_error).filter_map(|it| it.location.as_ref()) {
            let last_good = layers.iter().find(|it| it.0 == place.path).map(|it| it.1);
            if let Some(text) = last_good.or(is_ron(&place.path).then_some("[]")) {
                repaired.entry(place.path.clone()).or_insert_with(|| text.to_owned());
            }
        }
        let mut diagnostics = self.diagnostics(&repaired);
        diagnostics.retain(|it| is_wanted(it) || !already.diagnostics.iter().any(|old| is_same_problem(it, old)));
        diagnostics
    }

    /// Reads the RON files, starting with this pack's own.
    pub fn list(&self) -> Vec<Listed> {
        let (layers, mut listed) = (inspect::layers(&self.pack), Vec::new());
        let read = |path: &Path| File::read(path).map(|file| file.text);
        for (path, _) in Disk.files(&self.path).flatten().filter(|it| is_ron(&it.0)) {
            let last_good =
                layers.last().into_iter().flatten().find(|it| it.0 == path).map_or("", |it| it.1).to_owned();
            listed.push(Listed { distance: 0, text: read(&path), path, last_good });
        }
        for (distance, layer) in layers.iter().rev().enumerate().skip(1) {
            for &(path, last_good) in layer.iter().filter(|it| is_ron(it.0)) {
                // A built-in library has no files on the disk.
                let text = if path.is_file() { read(path) } else { Ok(last_good.to_owned()) };
                listed.retain(|it| it.path != path);
                listed.push(Listed { distance, path: path.to_owned(), text, last_good: last_good.to_owned() });
            }
        }
        listed
    }

    /// Returns the file for new definitions, with its text, or with the text that it starts with.
    pub fn file_for_new(&self) -> Result<(File, String), String> {
        let file = File::read(&if self.root.is_dir() { self.path.join(OWN_FILE) } else { self.path.clone() })?;
        let text = if file.exists() { file.text.clone() } else { OWN_FILE_START.to_owned() };
        parse(&text).map_err(|cause| needs_repair(&file.path, &cause))?;
        Ok((file, text))
    }

    pub fn display_path(&self, path: &Path) -> String {
        let inside = path.strip_prefix(&self.path).ok().filter(|inside| !inside.as_os_str().is_empty());
        inside.unwrap_or(path).display().to_string()
    }
}

/// Compares two diagnostics without their lines, since an edit moves what comes after it.
pub fn is_same_problem(first: &Diagnostic, second: &Diagnostic) -> bool {
    first.message == second.message
        && first.location.as_ref().map(|it| &it.path) == second.location.as_ref().map(|it| &it.path)
}

fn needs_repair(path: &Path, cause: &str) -> String {
    format!("`{}` must be repaired first: {cause}", path.display())
}

impl Listed {
    /// Returns the definitions of a kind. If the file is broken, they are those that it had when it last loaded.
    pub fn names(&self, kind: &str) -> Vec<String> {
        let parsed =
            |text: &String| if text.contains(kind) { parse(text).map(|root| root.children) } else { Ok(Vec::new()) };
        let nodes = self.text.as_ref().map_err(Clone::clone).and_then(parsed).or_else(|_| parsed(&self.last_good));
        nodes
            .iter()
            .flatten()
            .filter(|it| it.text == kind)
            .filter_map(|it| it.text_of("name").map(str::to_owned))
            .collect()
    }

    pub fn text(&self) -> Option<&str> {
        self.text.as_deref().ok()
    }
}

/// Returns the definitions of a name, starting with the one in effect and followed by those that it replaces. It fails
/// if a file that had one is broken now.
pub fn definitions<'a>(files: &'a [Listed], kind: &str, name: &str) -> Result<Vec<Found<'a>>, String> {
    // A name with an escape in it cannot be found without parsing.
    let is_likely = |text: &str| text.contains(kind) && (text.contains(name) || text.contains('\\'));
    let mut found = Vec::new();
    for file in files.iter().filter(|it| is_likely(&it.last_good) || it.text().is_some_and(is_likely)) {
        match file.text.as_ref().map_err(Clone::clone).and_then(|text| Ok((text, parse(text)?))) {
            Ok((text, mut root)) => found.extend(root.definition(kind, name).map(|index| Found {
                distance: file.distance,
                path: &file.path,
                text,
                index,
                node: root.children.swap_remove(index),
            })),
            Err(cause) if file.names(kind).iter().any(|it| it == name) => return Err(needs_repair(&file.path, &cause)),
            Err(_) => {}
        }
    }
    Ok(found)
}

/// Returns the byte offset in a file's text at which a diagnostic points.
pub fn offset_of(diagnostic: &Diagnostic, text: &str) -> Option<usize> {
    let (place, lines) = (diagnostic.location.as_ref()?, normalise_line_breaks(text));
    let start: usize = lines.split_inclusive('\n').take((place.line as usize).checked_sub(1)?).map(str::len).sum();
    Some(start + lines[start..].char_indices().nth((place.column as usize).checked_sub(1)?)?.0)
}

/// Joins a definition's index in its file to the path of one of its fields.
pub fn path_in_file(index: usize, field: &[Key]) -> Vec<Key> {
    [&[Key::Index(index)], field].concat()
}
