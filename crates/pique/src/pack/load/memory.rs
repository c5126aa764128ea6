//! Loads the flat list of files that a game gives to `Pack::from_files`.
//!
//! The list names no pack folder, and may hold the files of used packs too. So every file is parsed first, and the
//! files' `uses` then show which pack each file belongs to.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use pique_core::source::{Span, decode_text};

use super::Disk;
use super::parse::{ParsedFile, ParsedPacks};
use super::paths::{is_backup, is_hidden, normalise};
use super::resolve::{FileBudget, Resolver, resolve_use};

/// The files that a game has given, decoded and not yet parsed.
#[derive(Default)]
pub(in crate::pack) struct LooseFiles {
    /// Each file's path, with its text or the reason that it could not be decoded.
    texts: Vec<(PathBuf, Result<String, String>)>,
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
            Ok(()) => self.texts.push((path.to_owned(), decode_text(bytes))),
            Err(cause) => self.over_limit = Some(cause),
        }
        self.over_limit.is_none()
    }

    /// Parses the files and sorts them into packs. A file belongs to the deepest used folder that holds it, or else to
    /// the pack that is being loaded.
    pub fn into_packs(mut self) -> ParsedPacks {
        let mut parsed = ParsedPacks::default();
        if let Some(cause) = self.over_limit {
            parsed.problems.error(Span::NOWHERE, format!("cannot load the pack: {cause}"));
            return parsed;
        }
        self.texts.sort();
        let (mut files, mut used_packs) = (Vec::new(), BTreeMap::new());
        for (path, text) in self.texts {
            let file = ParsedFile { path: normalise(&path), ..parsed.parse_file(path, text) };
            for folder in folders_used_by(&file) {
                used_packs.insert(folder, Vec::new());
            }
            files.push(file);
        }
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
        Resolver::load_preloaded(&Disk, parsed, self.budget, own_files, used_packs)
    }
}

fn folders_used_by(file: &ParsedFile) -> Vec<PathBuf> {
    file.uses().map(|entry| resolve_use(&Disk, None, &file.path, entry)).collect()
}

/// Returns the folders of the packs that one file uses, as [`Pack::from_files`](crate::Pack::from_files) resolves them.
/// An engine whose assets load asynchronously calls this to learn which files to fetch next.
pub fn used_folders(file: &Path, bytes: &[u8]) -> Vec<PathBuf> {
    match decode_text(bytes) {
        Ok(text) if text.contains("uses") => folders_used_by(&ParsedPacks::default().parse_file(file.into(), Ok(text))),
        _ => Vec::new(),
    }
}
