//! The places from which a load reads the files of levels.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use pique_core::source::read_bytes;
use pique_import::{LevelFiles, projects_on_disk};

use super::PackSource;
use super::paths::normalise;

/// The level files of a [`PackSource`].
pub(super) struct SourceFiles<'a>(pub &'a dyn PackSource);

impl LevelFiles for SourceFiles<'_> {
    fn read(&self, file: &Path) -> Result<Vec<u8>, String> {
        self.0.read_within_limit(&self.0.join(Path::new(""), file))
    }

    fn tiled_projects(&self, map: &Path) -> Vec<PathBuf> {
        self.0.tiled_projects(&self.0.join(Path::new(""), map))
    }
}

/// The level files that a game has given. Any other is read from the disk.
pub(super) struct GivenFiles(pub BTreeMap<PathBuf, Vec<u8>>);

impl LevelFiles for GivenFiles {
    fn read(&self, file: &Path) -> Result<Vec<u8>, String> {
        self.0.get(&normalise(file)).cloned().map_or_else(|| read_bytes(file), Ok)
    }

    fn tiled_projects(&self, map: &Path) -> Vec<PathBuf> {
        let given = self.0.tiled_projects(&normalise(map));
        if given.is_empty() && !self.0.contains_key(&normalise(map)) { projects_on_disk(map) } else { given }
    }
}

/// Notes each file that is read, so that the watcher can follow a map's tilesets and a mesh's buffers.
pub(in crate::pack) struct LoggedFiles<'a> {
    files: &'a dyn LevelFiles,
    paths: RefCell<BTreeSet<PathBuf>>,
}

impl<'a> LoggedFiles<'a> {
    pub fn new(files: &'a dyn LevelFiles) -> Self {
        Self { files, paths: RefCell::default() }
    }

    pub fn into_paths(self) -> Vec<PathBuf> {
        self.paths.into_inner().into_iter().collect()
    }
}

impl LevelFiles for LoggedFiles<'_> {
    fn read(&self, file: &Path) -> Result<Vec<u8>, String> {
        self.paths.borrow_mut().insert(file.to_owned());
        self.files.read(file)
    }

    fn tiled_projects(&self, map: &Path) -> Vec<PathBuf> {
        self.files.tiled_projects(map)
    }
}
