//! Decides from a file's path whether the loader reads or ignores it.

use std::ffi::OsStr;
use std::path::{Component, Path, PathBuf};

use super::built_in::is_built_in;

/// Returns whether a file has one of the extensions that a pack reads, `.ron` and `.sud`.
pub fn is_pack_file(path: &Path) -> bool {
    has_extension(path, "ron") || has_extension(path, "sud")
}

/// Returns whether a file is a level's, or of a kind that a level refers to.
pub(super) fn is_level_file(path: &Path) -> bool {
    pique_import::EXTENSIONS.iter().any(|extension| has_extension(path, extension))
}

pub(super) fn has_extension(path: &Path, wanted: &str) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case(wanted))
}

/// Hidden files and folders are ignored, because they hold editors' locks and backups, and version control's data.
pub(super) fn is_hidden(name: &OsStr) -> bool {
    [".", "~$"].iter().any(|start| name.as_encoded_bytes().starts_with(start.as_bytes()))
}

/// Returns whether a file is an editor's backup of a pack's file, such as `x.ron~`, `x.ron.bak` or `#x.ron#`.
pub(super) fn is_backup(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
    !is_pack_file(path) && (name.contains(".ron") || name.contains(".sud"))
}

/// Resolves each `.` and `..` in a path from its text alone, without following links.
pub(super) fn normalise(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir if normal.file_name().is_some() => _ = normal.pop(),
            component => normal.push(component),
        }
    }
    normal
}

/// Returns the way from a folder to a file, with `/` between its steps on every system. A built-in pack's file keeps
/// its path. An absolute path that has no start in common with the folder is cut down to the file's name.
pub(in crate::pack) fn relative_to(folder: &Path, file: &Path) -> String {
    let (folder, file) = (normalise(folder), normalise(file));
    let shared = folder.iter().zip(&file).take_while(|(one, other)| one == other).count();
    let steps: Vec<&OsStr> = if shared == 0 && file.has_root() {
        file.file_name().into_iter().collect()
    } else if is_built_in(&file) {
        file.iter().collect()
    } else {
        folder.iter().skip(shared).map(|_| OsStr::new("..")).chain(file.iter().skip(shared)).collect()
    };
    steps.join(OsStr::new("/")).to_string_lossy().into_owned()
}
