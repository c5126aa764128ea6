//! The files that commands write. Each is written whole or not at all, and an error names it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use pique::tooling::AtomicFile;

use crate::failure::Failure;

/// The name of a command-line option, and the path that was given for it.
pub type FileOption<'a> = (&'static str, Option<&'a PathBuf>);

pub fn cannot_write(path: &Path, cause: impl std::fmt::Display) -> Failure {
    Failure::Content(format!("cannot write `{}`: {cause}", path.display()))
}

/// Checks the outputs before a command starts, so that a bad path does not waste a long run. It refuses a file that two
/// options name, one that a pack would read, and one that cannot be written. `--save` may overwrite what `--load` read.
pub fn check_paths(read: FileOption<'_>, written: &[FileOption<'_>]) -> Result<(), Failure> {
    let paths = || written.iter().filter_map(|(_, path)| *path);
    if let Some(path) = paths().find(|path| pique::tooling::is_pack_file(path)) {
        return Err(Failure::Usage(format!(
            "`{}` is named like one of a pack's files, so it is not written",
            path.display()
        )));
    }
    let mut taken = BTreeMap::new();
    for &(option, path) in [&read].into_iter().chain(written) {
        let Some(path) = path.filter(|path| !path.exists() || path.is_file()) else { continue };
        let real = path.canonicalize().or_else(|_| std::path::absolute(path)).unwrap_or_else(|_| path.clone());
        if let Some(other) = taken.insert(real, option).filter(|&other| (other, option) != ("--load", "--save")) {
            return Err(Failure::Usage(format!("`{other}` and `{option}` name the same file")));
        }
    }
    paths().try_for_each(|path| match path.metadata() {
        Ok(existing) if existing.is_dir() => Err(cannot_write(path, "it is a folder")),
        Ok(existing) if !existing.is_file() => Ok(()),
        _ if path.parent().is_none_or(|folder| !folder.as_os_str().is_empty() && !folder.is_dir()) => {
            Err(cannot_write(path, "its folder does not exist"))
        }
        _ => AtomicFile::create(path).map(drop).map_err(|error| cannot_write(path, error)),
    })
}

#[cfg(feature = "full")]
pub fn write_file(path: &Path, bytes: impl AsRef<[u8]>) -> Result<(), Failure> {
    AtomicFile::replace(path, bytes.as_ref()).map_err(|error| cannot_write(path, error))
}
