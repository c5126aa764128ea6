//! Where an experiment reads a level's files: from the disk, or from a copy that was sent with it from another machine.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use pique::tooling::{LevelFiles, projects_on_disk};
use pique_core::source::read_bytes;
use serde::{Deserialize, Serialize};

/// Every answer that the disk gave while a level was read.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct CopiedFiles {
    contents: BTreeMap<PathBuf, Vec<u8>>,
    /// The Tiled projects of each map.
    projects: BTreeMap<PathBuf, Vec<PathBuf>>,
}

#[derive(Clone, Copy)]
pub(crate) enum LevelSource<'a> {
    Disk,
    /// The disk, with a copy kept of all that is read.
    Copying(&'a RefCell<CopiedFiles>),
    Copied(&'a CopiedFiles),
}

impl LevelFiles for LevelSource<'_> {
    fn read(&self, file: &Path) -> Result<Vec<u8>, String> {
        match self {
            Self::Disk => read_bytes(file),
            Self::Copying(copy) => {
                read_bytes(file).inspect(|it| _ = copy.borrow_mut().contents.insert(file.into(), it.clone()))
            }
            Self::Copied(copy) => copy.contents.get(file).cloned().ok_or_else(|| "there is no such file".to_owned()),
        }
    }

    fn tiled_projects(&self, map: &Path) -> Vec<PathBuf> {
        match self {
            Self::Disk => projects_on_disk(map),
            Self::Copying(copy) => {
                copy.borrow_mut().projects.entry(map.into()).or_insert(projects_on_disk(map)).clone()
            }
            Self::Copied(copy) => copy.projects.get(map).cloned().unwrap_or_default(),
        }
    }
}

impl CopiedFiles {
    /// The bytes of each file, in the order of their paths.
    pub fn contents(&self) -> Vec<&Vec<u8>> {
        self.contents.values().collect()
    }
}
