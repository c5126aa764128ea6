//! The file system as a source of packs.

use std::io;
use std::path::{Path, PathBuf};

use pique_core::source::{MAX_NESTING, read_bytes};
use walkdir::WalkDir;

use super::PackSource;
use super::paths::{has_extension, is_hidden, is_pack_file};

/// The most directory entries that are visited in one pack's folder, whatever their extensions.
const MAX_ENTRIES: usize = 1_000_000;

/// The file system.
#[derive(Debug)]
pub struct Disk;

impl PackSource for Disk {
    /// Lists only the files that the loader reads or warns about, which saves asking for the size of every other.
    fn files(&self, path: &Path) -> Box<dyn Iterator<Item = io::Result<(PathBuf, u64)>> + '_> {
        let fail = |message: String| Some(Err(io::Error::other(message)));
        let walk = WalkDir::new(path).follow_links(true).sort_by_file_name().into_iter();
        let entries = walk.filter_entry(|entry| entry.depth() == 0 || !is_hidden(entry.file_name()));
        Box::new(entries.enumerate().filter_map(move |(visited, entry)| match entry {
            _ if visited > MAX_ENTRIES => fail(format!("its folder holds more than the limit of {MAX_ENTRIES} names")),
            Ok(entry) if entry.depth() > MAX_NESTING => {
                fail(format!("its folders nest deeper than the limit of {MAX_NESTING}"))
            }
            Ok(entry) if is_pack_file(entry.path()) && !entry.file_type().is_dir() => {
                let size = entry.metadata().map_or(0, |metadata| metadata.len());
                Some(Ok((entry.into_path(), size)))
            }
            // The loader warns about these and never reads them, so their size does not matter.
            Ok(entry) if has_extension(entry.path(), "txt") => Some(Ok((entry.into_path(), 0))),
            Err(error) if error.loop_ancestor().is_none() && !is_harmless_link(&error) => fail(error.to_string()),
            _ => None,
        }))
    }

    fn read(&self, file: &Path) -> io::Result<Vec<u8>> {
        std::fs::read(file)
    }

    fn exists(&self, path: &Path) -> bool {
        path.exists()
    }

    /// Leaves `..` for the operating system to resolve, because the folder may be a link.
    fn join(&self, folder: &Path, relative: &Path) -> PathBuf {
        folder.join(relative)
    }

    fn canonicalize(&self, path: &Path) -> io::Result<PathBuf> {
        path.canonicalize()
    }

    fn read_within_limit(&self, file: &Path) -> Result<Vec<u8>, String> {
        read_bytes(file)
    }

    fn tiled_projects(&self, map: &Path) -> Vec<PathBuf> {
        pique_import::projects_on_disk(map)
    }
}

/// A broken link is an error only if it was meant to be one of the pack's files.
fn is_harmless_link(error: &walkdir::Error) -> bool {
    error
        .path()
        .is_some_and(|path| path.is_symlink() && (!is_pack_file(path) || path.file_name().is_some_and(is_hidden)))
}
