//! Where a level's files come from.

use std::path::{Path, PathBuf};

use pique_core::source::{decode_text, line_and_column, merge_conflict};

const PROJECT_EXTENSION: &str = "tiled-project";

/// The extensions of level files, and of the files that they refer to.
pub const EXTENSIONS: [&str; 10] = ["map", "tmx", "tsx", "tx", PROJECT_EXTENSION, "xml", "obj", "gltf", "glb", "bin"];

/// A source of a level's file, and of those that it refers to.
pub trait LevelFiles {
    /// Reads a file. The error gives the cause without the path.
    fn read(&self, file: &Path) -> Result<Vec<u8>, String>;

    /// Lists the Tiled projects in the nearest folder that has any, of those that hold `map`. A map does not name its
    /// project, so the project has to be searched for.
    fn tiled_projects(&self, map: &Path) -> Vec<PathBuf>;
}

/// A function that reads files is a source, whose Tiled projects are those on the disk.
impl<F: Fn(&Path) -> Result<Vec<u8>, String>> LevelFiles for F {
    fn read(&self, file: &Path) -> Result<Vec<u8>, String> {
        self(file)
    }

    fn tiled_projects(&self, map: &Path) -> Vec<PathBuf> {
        projects_on_disk(map)
    }
}

/// Does the work of [`LevelFiles::tiled_projects`], given a function that lists a folder. The list may also have files
/// from deeper folders.
pub fn nearest_projects(map: &Path, list: &dyn Fn(&Path) -> Vec<PathBuf>) -> Vec<PathBuf> {
    for folder in map.ancestors().skip(1) {
        let mut projects = list(folder);
        projects.retain(|file| {
            file.parent() == Some(folder)
                && file.extension().is_some_and(|extension| extension.eq_ignore_ascii_case(PROJECT_EXTENSION))
                && !file.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
        });
        if !projects.is_empty() {
            projects.sort();
            return projects;
        }
    }
    Vec::new()
}

/// Does the work of [`LevelFiles::tiled_projects`] on the disk. The result does not depend on the working folder.
pub fn projects_on_disk(map: &Path) -> Vec<PathBuf> {
    let list = |folder: &Path| std::fs::read_dir(folder).into_iter().flatten().flatten().map(|it| it.path()).collect();
    map.canonicalize().map(|map| nearest_projects(&map, &list)).unwrap_or_default()
}

/// Decodes a level's text. A merge that is not finished is refused, because a reader that ignores unknown lines would
/// take in both of its sides.
pub(crate) fn level_text(bytes: &[u8]) -> Result<String, String> {
    let text = decode_text(bytes)?;
    match merge_conflict(0, &text, false) {
        Some(conflict) => {
            let (line, _) = line_and_column(&text, conflict.span.start as usize);
            Err(format!("line {line}: {}: finish the merge", conflict.message))
        }
        None => Ok(text),
    }
}
