//! The files of an asset source, as a source of packs.
//!
//! Bevy reads assets asynchronously, and `pique::PackSource` is synchronous. So a load notes each folder and file that it
//! lacks, those are fetched, and it is tried again.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::{Path, PathBuf};

use bevy_asset::io::ErasedAssetReader;
use bevy_ecs::error::Result;
use futures_lite::StreamExt;
use pique::PackSource;
use pique::tooling::{Disk, is_pack_file};

/// Links between folders may form a cycle, so a walk stops after this many folders.
const MAX_FOLDERS: usize = 10_000;

/// Something that a load has asked for, by its path in the asset source.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Wanted {
    Folder(PathBuf),
    File(PathBuf),
}

/// What has been fetched so far. A load's paths start with `root`, and one that does not is outside the assets, and is
/// read from the disk.
#[derive(Default)]
pub(crate) struct AssetFiles {
    pub root: PathBuf,
    /// The pack files under each folder.
    pub folders: BTreeMap<PathBuf, BTreeSet<PathBuf>>,
    /// The content of each file, or the reason that it could not be read.
    pub files: BTreeMap<PathBuf, std::result::Result<Vec<u8>, String>>,
    pub wanted: RefCell<BTreeSet<Wanted>>,
}

impl AssetFiles {
    fn inside<'a>(&self, path: &'a Path) -> Option<&'a Path> {
        path.strip_prefix(&self.root).ok().filter(|inside| inside.is_relative() && !inside.starts_with(".."))
    }
}

impl PackSource for AssetFiles {
    fn files(&self, path: &Path) -> Box<dyn Iterator<Item = io::Result<(PathBuf, u64)>> + '_> {
        let Some(folder) = self.inside(path) else { return Disk.files(path) };
        let Some(listed) = self.folders.get(folder) else {
            self.wanted.borrow_mut().insert(Wanted::Folder(folder.to_owned()));
            return Box::new(std::iter::empty());
        };
        let size =
            |file: &PathBuf| self.files.get(file).and_then(|bytes| bytes.as_ref().ok()).map_or(0, Vec::len) as u64;
        Box::new(listed.iter().map(move |file| Ok((self.root.join(file), size(file)))))
    }

    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        let Some(file) = self.inside(path) else { return Disk.read_within_limit(path).map_err(io::Error::other) };
        let Some(fetched) = self.files.get(file) else {
            self.wanted.borrow_mut().insert(Wanted::File(file.to_owned()));
            return Err(io::ErrorKind::NotFound.into());
        };
        fetched.clone().map_err(io::Error::other)
    }

    /// A project is usually above the assets, so it is searched for on the disk. A source with no root is not on the disk.
    fn tiled_projects(&self, map: &Path) -> Vec<PathBuf> {
        let is_on_disk = !self.root.as_os_str().is_empty() || self.inside(map).is_none();
        if is_on_disk { Disk.tiled_projects(map) } else { Vec::new() }
    }
}

/// Lists the pack files under a folder, at any depth. A path that is itself a pack's file lists that file.
pub(crate) async fn list(source: &dyn ErasedAssetReader, path: &Path) -> Result<BTreeSet<PathBuf>> {
    let (mut open, mut files, mut folders) = (vec![path.to_owned()], BTreeSet::new(), 0);
    while let Some(next) = open.pop() {
        match source.is_directory(&next).await {
            Ok(true) if folders == MAX_FOLDERS => {
                return Err(format!("the pack has more than {MAX_FOLDERS} folders").into());
            }
            Ok(true) => {
                let is_shown =
                    |it: &PathBuf| !it.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
                open.extend(source.read_directory(&next).await?.filter(is_shown).collect::<Vec<_>>().await);
                folders += 1;
            }
            Ok(false) if is_pack_file(&next) => _ = files.insert(next),
            _ => {}
        }
    }
    Ok(files)
}
