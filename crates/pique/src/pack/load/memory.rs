//! Loads the flat list of files that a game gives to `Pack::from_files`.
//!
//! The list names no pack folder, and may hold the files of used packs too. So every file is parsed first, and the
//! files' `uses` then show which pack each file belongs to.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use pique_core::source::{Span, Text, decode_text};

use super::Disk;
use super::level_files::GivenFiles;
use super::parse::{ParsedFile, ParsedPacks};
use super::paths::{is_backup, is_hidden, is_level_file, normalise};
use super::resolve::{FileBudget, Resolver, resolve_use};
use crate::api::LoadError;
use crate::pack::compile::compile;
use crate::pack::{Extensions, Pack};

/// The files that a game has given, decoded and not yet parsed.
#[derive(Default)]
pub(in crate::pack) struct LooseFiles {
    /// Each file's path, with its text or the reason that it could not be decoded.
    texts: Vec<(PathBuf, Result<String, String>)>,
    level_files: BTreeMap<PathBuf, Vec<u8>>,
    budget: FileBudget,
    /// The limit that the files have exceeded, if any.
    over_limit: Option<String>,
}

impl LooseFiles {
    /// Adds a file, unless it is hidden or a backup. Returns false once there are too many files or bytes.
    pub fn add(&mut self, path: &Path, bytes: &[u8]) -> bool {
        if path.file_name().is_some_and(is_hidden) || is_backup(path) {
            return true;
        }
        match self.budget.count(bytes.len() as u64) {
            Ok(()) if is_level_file(path) => _ = self.level_files.insert(normalise(path), bytes.to_vec()),
            Ok(()) => self.texts.push((path.to_owned(), decode_text(bytes))),
            Err(cause) => self.over_limit = Some(cause),
        }
        self.over_limit.is_none()
    }

    /// Compiles the files. A level file that is not among them is read from the disk.
    pub fn load(mut self, extensions: &Extensions) -> Result<Pack, LoadError> {
        let given = GivenFiles(std::mem::take(&mut self.level_files));
        compile(self.into_packs(), extensions, &given, &|_| true)
    }

    /// Parses the files and sorts them into packs. A file belongs to the deepest used folder that holds it, or else to
    /// the pack that is being loaded.
    fn into_packs(mut self) -> ParsedPacks {
        let mut parsed = ParsedPacks::default();
        if let Some(cause) = self.over_limit {
            parsed.problems.error(Span::NOWHERE, format!("cannot load the pack: {cause}"));
            return parsed;
        }
        self.texts.sort();
        let parse = |(path, text): (PathBuf, _)| ParsedFile { path: normalise(&path), ..parsed.parse_file(path, text) };
        let files: Vec<_> = self.texts.into_iter().map(parse).collect();
        let folders: BTreeSet<&Path> = files.iter().flat_map(|file| file.path.ancestors()).collect();
        let entries = files.iter().flat_map(|file| file.uses().map(move |entry| (&file.path, entry)));
        let uses: BTreeMap<_, _> =
            entries.map(|(file, entry)| (entry.span, used_folder(file, entry, &folders))).collect();
        let mut used_packs: BTreeMap<_, _> = uses.values().map(|folder| (folder.clone(), Vec::new())).collect();
        let (mut own_files, has_files) = (Vec::new(), !files.is_empty());
        for file in files {
            let owner = file.path.ancestors().find(|folder| used_packs.contains_key(*folder));
            owner.and_then(|folder| used_packs.get_mut(folder)).unwrap_or(&mut own_files).push(file);
        }
        // A used folder that holds none of the files is read from the disk.
        used_packs.retain(|_, files| !files.is_empty());
        if own_files.is_empty() && has_files {
            parsed.report_unreadable(Span::NOWHERE, "cannot load the pack: packs use each other in a cycle".to_owned());
            return parsed;
        }
        Resolver::load_preloaded(&Disk, parsed, self.budget, own_files, used_packs, uses)
    }
}

/// Returns the folder that an entry of `uses` means. That is relative to its file's folder, if anything is there. A file
/// in a subfolder may mean it from its pack's folder, which is not known, so each folder above the file is tried next.
fn used_folder(file: &Path, entry: &Text, given: &BTreeSet<&Path>) -> PathBuf {
    let from = |inside: &Path| resolve_use(&Disk, None, inside, entry);
    let (nearest, exists) = (from(file), |folder: &PathBuf| given.contains(folder.as_path()) || folder.exists());
    let above = file.ancestors().skip(1).map(from).filter(|folder| !file.starts_with(folder));
    let mut candidates = [nearest.clone()].into_iter().chain(above);
    candidates.find(exists).unwrap_or(nearest)
}
