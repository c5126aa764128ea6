//! Finds a pack's files and those of the packs that it uses, and reads their definitions.

use std::path::{Path, PathBuf};

use pique_core::Problems;
use pique_core::source::{MAX_NESTING, Problem, Raw, Span, Text, decode_text, parse_ron, parse_ron_part, read_text};
use pique_voice::script::Script;
use walkdir::WalkDir;

use super::source::{DefinitionSource, PackSource};
use crate::diagnostic::Sources;

/// The format version that this program reads.
const FORMAT: u32 = 1;

/// A definition with the place of the whole of it.
pub(super) type Written = (DefinitionSource, Span);

#[derive(Default)]
pub(super) struct Files {
    pub sources: Sources,
    pub problems: Problems,
    /// The definitions of each pack. A used pack comes before its user, so the pack being loaded is last.
    pub packs: Vec<Vec<Written>>,
    /// The level of the scenario, if that is not to be built from what it says.
    pub level: Option<crate::Level>,
    /// The real paths of the packs that are read or being read.
    finished: Vec<PathBuf>,
    open: Vec<PathBuf>,
}

pub(super) fn read_path(path: &Path) -> Files {
    let mut files = Files::default();
    files.read_pack(path, Span::NOWHERE);
    files
}

pub(super) fn read_memory(given: impl IntoIterator<Item = (impl AsRef<Path>, impl AsRef<[u8]>)>) -> Files {
    let mut files = Files::default();
    let mut texts: Vec<_> =
        given.into_iter().map(|(path, bytes)| (path.as_ref().to_owned(), decode_text(bytes.as_ref()))).collect();
    texts.sort();
    let written = texts.into_iter().flat_map(|(path, text)| files.read_file(path, text)).collect::<Vec<_>>();
    files.read_uses(&written, Path::new(""));
    files.packs.push(written);
    files
}

/// Hidden files and folders hold editors' locks and backups, and version control.
fn is_hidden(entry: &walkdir::DirEntry) -> bool {
    entry.depth() > 0 && entry.file_name().as_encoded_bytes().starts_with(b".")
}

fn has_ending(path: &Path, wanted: &str) -> bool {
    path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case(wanted))
}

fn is_pack_file(path: &Path) -> bool {
    has_ending(path, "ron") || has_ending(path, "sud")
}

impl Files {
    fn read_pack(&mut self, path: &Path, named_at: Span) {
        let mut refuse =
            |cause: &str| self.problems.error(named_at, format!("cannot load the pack `{}`: {cause}", path.display()));
        let real = match path.canonicalize() {
            Ok(real) if self.finished.contains(&real) => return,
            Ok(real) if self.open.contains(&real) => return refuse("packs use each other in a cycle"),
            Ok(_) if self.open.len() >= MAX_NESTING => return refuse("packs use each other too deeply"),
            Ok(real) => real,
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => return refuse("there is no such folder"),
            Err(error) => return refuse(&error.to_string()),
        };
        let mut files = Vec::new();
        for entry in WalkDir::new(path)
            .follow_links(true)
            .sort_by_file_name()
            .into_iter()
            .filter_entry(|entry| !is_hidden(entry))
        {
            match entry {
                Ok(entry) if is_pack_file(entry.path()) && !entry.file_type().is_dir() => files.push(entry.into_path()),
                Err(error) if error.loop_ancestor().is_none() && !is_stray_link(&error) => refuse(&error.to_string()),
                _ => {}
            }
        }
        if !files.iter().any(|file| has_ending(file, "ron")) {
            return refuse("it holds no .ron file");
        }
        let by_file: Vec<_> = files
            .into_iter()
            .map(|file| (file.canonicalize().ok(), self.read_file(file.clone(), read_text(&file))))
            .collect();

        self.open.push(real.clone());
        let folder = if real.is_dir() { path } else { path.parent().unwrap_or(path) };
        by_file.iter().for_each(|(_, written)| self.read_uses(written, folder));
        self.open.pop();

        // A used pack may lie inside its user's folder, and its files then belong to it alone.
        let inner_packs: Vec<_> = self.finished.iter().filter(|used| used.starts_with(&real)).collect();
        let is_own = |file: &Option<PathBuf>| {
            !file.as_ref().is_some_and(|file| inner_packs.iter().any(|used| file.starts_with(used)))
        };
        self.packs
            .push(by_file.into_iter().filter(|(file, _)| is_own(file)).flat_map(|(_, written)| written).collect());
        self.finished.push(real);
    }

    fn read_uses(&mut self, written: &[Written], folder: &Path) {
        for (definition, _) in written {
            let DefinitionSource::Pack(PackSource { format, uses }) = definition else { continue };
            if let Some(format) = format.as_ref().filter(|format| format.value != FORMAT) {
                let message =
                    format!("this pack is in format {}, but this version of Pique reads format {FORMAT}", format.value);
                self.problems.error(format.span, message);
            }
            for Text { value, span } in uses {
                let relative = value.replace('\\', "/");
                // A file further down may belong to a pack of its own, and then means the path from its own folder.
                let from_file = self.sources.file(*span).and_then(|file| Some(file.path.parent()?.join(&relative)));
                let from_pack = folder.join(&relative);
                self.read_pack(
                    &from_file.filter(|path| !from_pack.exists() && path.exists()).unwrap_or(from_pack),
                    *span,
                );
            }
        }
    }

    pub fn read_file(&mut self, path: PathBuf, text: Result<String, String>) -> Vec<Written> {
        let script_name =
            path.file_stem().filter(|_| has_ending(&path, "sud")).map(|stem| stem.to_string_lossy().into_owned());
        let file = self.sources.add(path, text.as_deref().unwrap_or_default());
        let text = match text {
            Ok(text) => text,
            Err(cause) => {
                self.problems.error(Span::new(file, 0..0), format!("cannot read this file: {cause}"));
                return Vec::new();
            }
        };
        if let Some(value) = script_name {
            let (script, span) = (Script::compile(file, &value, &text, &mut self.problems.0), Span::new(file, 0..0));
            return vec![(DefinitionSource::Script(Text { value, span }, script.map(Into::into)), span)];
        }
        // Each definition is read by itself, so that a fault in one does not hide a fault in the next.
        let parts = parse_ron::<Vec<Raw>>(file, &text).map_err(|untyped| {
            // Read with its types, the same text often gives a better message.
            let typed = parse_ron::<Vec<DefinitionSource>>(file, &text).err();
            typed.unwrap_or(untyped)
        });
        let parts = self.problems.ok(parts.map_err(|problem| explain_start(problem, &text))).unwrap_or_default();
        parts
            .into_iter()
            .filter_map(|part| Some((self.problems.ok(parse_ron_part(&text, part.span))?, part.span)))
            .collect()
    }
}

/// A link that leads nowhere matters only if it was meant to be one of the pack's files.
fn is_stray_link(error: &walkdir::Error) -> bool {
    let is_hidden = |path: &Path| path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
    error.path().is_some_and(|path| path.is_symlink() && (!is_pack_file(path) || is_hidden(path)))
}

fn explain_start(problem: Problem, text: &str) -> Problem {
    let is_at_start = !text.get(..problem.span.start as usize).unwrap_or_default().contains('[');
    if is_at_start && problem.message.starts_with("expected a list") {
        return problem.with_help("a pack's file is a list of definitions: `[Tags([..]), Archetype(..)]`");
    }
    problem
}
