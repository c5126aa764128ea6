//! Finds a pack's files and those of the packs that it uses, and reads their definitions.

use std::path::{Path, PathBuf};

use pique_core::Problems;
use pique_core::source::{
    MAX_FILE_BYTES, MAX_NESTING, Problem, Raw, Span, Text, parse_ron, read_text, salvage_ron, split_list,
};
use pique_voice::script::Script;
use walkdir::WalkDir;

use super::damage::Damage;
use super::source::{DefinitionSource, PackSource};
use crate::api::Sources;

/// The format version that this program reads.
const FORMAT: u32 = 1;
/// The most files, and bytes in them, of a pack with those that it uses.
const MAX_FILES: usize = 50_000;
const MAX_BYTES: u64 = 1 << 30;
/// The most names that are looked at in one pack's folder, whatever their endings.
const MAX_ENTRIES: usize = 1_000_000;
/// Reading stops at this many faults, since no more would be listed.
const MAX_FAULTS: usize = 1000;

/// A definition with the place of the whole of it.
pub(super) type Written = (DefinitionSource, Span);

#[derive(Default)]
pub(super) struct Files {
    pub sources: Sources,
    pub problems: Problems,
    pub damage: Damage,
    /// The definitions of each pack. A used pack comes before its user, so the pack being loaded is last.
    pub packs: Vec<Vec<Written>>,
    /// The level of the scenario, if that is not to be built from what it says.
    pub level: Option<crate::api::Level>,
    /// The real paths of the packs that are read or being read.
    finished: Vec<PathBuf>,
    open: Vec<PathBuf>,
    /// How many files have been found, and their bytes.
    found: (usize, u64),
}

pub(super) fn read_path(path: &Path) -> Files {
    let mut files = Files::default();
    files.read_pack(path, Span::NOWHERE);
    files
}

/// Hidden files and folders hold editors' locks and backups, and version control.
pub(super) fn is_hidden(name: &std::ffi::OsStr) -> bool {
    [".", "~$"].iter().any(|start| name.as_encoded_bytes().starts_with(start.as_bytes()))
}

/// Notepad adds it, and Windows hides it. Beside the real file, it is only a copy.
fn has_gained_txt(path: &Path) -> bool {
    let meant = path.with_extension("");
    has_ending(path, "txt") && is_pack_file(&meant) && !meant.exists()
}

fn has_ending(path: &Path, wanted: &str) -> bool {
    path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case(wanted))
}

/// Whether a file has one of the endings that a pack reads.
pub fn is_pack_file(path: &Path) -> bool {
    has_ending(path, "ron") || has_ending(path, "sud")
}

impl Files {
    /// Counts a file toward the limits. One that is too large by itself is refused when it is read.
    pub(super) fn count(&mut self, bytes: u64) -> Result<(), String> {
        self.found = (self.found.0 + 1, self.found.1 + if bytes > MAX_FILE_BYTES { 0 } else { bytes });
        match self.found {
            (files, _) if files > MAX_FILES => Err(format!("it has more than the limit of {MAX_FILES} files")),
            (_, bytes) if bytes > MAX_BYTES => Err(format!("it is larger than the limit of {} GiB", MAX_BYTES >> 30)),
            _ => Ok(()),
        }
    }

    /// The `.ron` and `.sud` files in a folder, in order. None is read until all are known to be within the limits.
    fn list(&mut self, path: &Path) -> Result<Vec<PathBuf>, String> {
        let mut files = Vec::new();
        let walk = WalkDir::new(path).follow_links(true).sort_by_file_name().into_iter();
        for (seen, entry) in walk.filter_entry(|entry| entry.depth() == 0 || !is_hidden(entry.file_name())).enumerate()
        {
            match entry {
                _ if seen > MAX_ENTRIES => {
                    return Err(format!("its folder holds more than the limit of {MAX_ENTRIES} names"));
                }
                Ok(entry) if entry.depth() > MAX_NESTING => {
                    return Err(format!("its folders nest deeper than the limit of {MAX_NESTING}"));
                }
                Ok(entry) if is_pack_file(entry.path()) && !entry.file_type().is_dir() => {
                    self.count(entry.metadata().map_or(0, |metadata| metadata.len()))?;
                    files.push(entry.into_path());
                }
                Ok(entry) if has_gained_txt(entry.path()) => {
                    let message =
                        format!("`{}` is passed over, because its name ends in `.txt`", entry.path().display());
                    self.problems.push(Problem::warning(Span::NOWHERE, message).with_help("take that ending off"));
                }
                Err(error) if error.loop_ancestor().is_none() && !is_stray_link(&error) => {
                    return Err(error.to_string());
                }
                _ => {}
            }
        }
        let has_ron = files.iter().any(|file| has_ending(file, "ron"));
        if has_ron { Ok(files) } else { Err("it holds no .ron file".to_owned()) }
    }

    pub(super) fn read_pack(&mut self, path: &Path, named_at: Span) {
        let listed = match path.canonicalize() {
            Ok(real) if self.finished.contains(&real) => return,
            Ok(real) if self.open.contains(&real) => Err("packs use each other in a cycle".to_owned()),
            Ok(_) if self.open.len() >= MAX_NESTING => {
                Err(format!("packs use each other deeper than the limit of {MAX_NESTING}"))
            }
            Ok(real) => self.list(path).map(|files| (real, files)),
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => Err("there is no such folder".to_owned()),
            Err(error) => Err(error.to_string()),
        };
        let (real, files) = match listed {
            Ok(listed) => listed,
            Err(cause) => return self.give_up(named_at, format!("cannot load the pack `{}`: {cause}", path.display())),
        };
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

    pub(super) fn check_format(&mut self, written: &[Written]) {
        for (definition, _) in written {
            if let DefinitionSource::Pack(PackSource { format: Some(format), .. }) = definition
                && format.value != FORMAT
            {
                let message =
                    format!("this pack is in format {}, but this version of Pique reads format {FORMAT}", format.value);
                self.problems.error(format.span, message);
            }
        }
    }

    fn read_uses(&mut self, written: &[Written], folder: &Path) {
        self.check_format(written);
        for (definition, _) in written {
            let DefinitionSource::Pack(PackSource { uses, .. }) = definition else { continue };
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
                self.give_up(Span::new(file, 0..0), format!("cannot read this file: {cause}"));
                return Vec::new();
            }
        };
        if let Some(value) = script_name {
            let (script, span) = (Script::compile(file, &value, &text, &mut self.problems.0), Span::new(file, 0..0));
            return vec![(DefinitionSource::Script(Text { value, span }, script.map(Into::into)), span)];
        }
        // Each definition is read by itself, so that a fault in one does not hide a fault in the next.
        let fault = match parse_ron::<Vec<Raw>>(file, &text) {
            Ok(parts) => return self.read_definitions(parts.into_iter().map(|part| part.span).collect(), &text),
            Err(fault) => fault,
        };
        let (before, mut written) = (self.problems.0.len(), Vec::new());
        if let Some((parts, problems)) = split_list(file, &text) {
            self.problems.0.extend(problems);
            written = self.read_definitions(parts, &text);
        }
        if self.problems.0.len() == before {
            // Read with its types, the same text often gives a better message.
            let typed = parse_ron::<Vec<DefinitionSource>>(file, &text).err();
            self.problems.push(explain_start(typed.unwrap_or(fault), &text));
            self.damage.is_boundless = true;
        }
        written
    }

    fn read_definitions(&mut self, parts: Vec<Span>, text: &str) -> Vec<Written> {
        let mut written = Vec::new();
        for part in parts {
            if self.problems.0.len() > MAX_FAULTS && self.problems.has_errors() {
                self.damage.is_boundless = true;
                break;
            }
            let read = salvage_ron(text, part);
            // What is lost of a `Pack` may be its `uses`.
            self.damage.is_boundless |= !read.lost.is_empty() && text[part.range()].starts_with("Pack");
            self.damage.note(part, &read, text);
            self.problems.0.extend(read.problems);
            written.extend(read.value.map(|definition| (definition, part)));
        }
        written
    }

    /// Reports a file or a pack that is lost whole.
    pub(super) fn give_up(&mut self, span: Span, message: String) {
        self.problems.error(span, message);
        self.damage.is_boundless = true;
    }
}

/// A link that leads nowhere matters only if it was meant to be one of the pack's files.
fn is_stray_link(error: &walkdir::Error) -> bool {
    error
        .path()
        .is_some_and(|path| path.is_symlink() && (!is_pack_file(path) || path.file_name().is_some_and(is_hidden)))
}

fn explain_start(problem: Problem, text: &str) -> Problem {
    let is_at_start = !text.get(..problem.span.start as usize).unwrap_or_default().contains('[');
    if is_at_start && problem.message.starts_with("expected a list") {
        return problem.with_help("a pack's file is a list of definitions: `[Tags([..]), Archetype(..)]`");
    }
    problem
}
