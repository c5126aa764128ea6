//! The trait through which the loader lists and reads files, and its implementation for files in memory.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use super::level_files::SourceFiles;
use super::paths::normalise;
use super::resolve::Resolver;
use crate::api::LoadError;
use crate::pack::compile::compile;
use crate::pack::{Extensions, Pack};

/// A place that holds packs' files, such as a game's archive or an engine's assets.
///
/// Implement [`files`](Self::files) and [`read`](Self::read), and then call [`load`](Self::load). The packs that a pack
/// uses come from the same source, by the same rules and within the same limits as for [`Pack::load`]. So do level
/// files, and nothing is read from the disk.
///
/// A map from paths to contents is a source:
///
/// ```
/// use std::collections::BTreeMap;
/// use std::path::PathBuf;
///
/// use pique::{Extensions, PackSource};
///
/// let files = BTreeMap::from([
///     (PathBuf::from("base/people.ron"), br#"[Archetype(name: "Guard")]"#.to_vec()),
///     (PathBuf::from("game/pack.ron"), br#"[Pack(uses: ["../base"])]"#.to_vec()),
/// ]);
/// let pack = files.load("game", &Extensions::default())?;
/// assert!(pack.archetypes().eq(["Guard"]));
/// # Ok::<(), pique::LoadError>(())
/// ```
pub trait PackSource {
    /// Lists the path and the size in bytes of each file under `path`, at any depth and in any order. Each listed path
    /// starts with `path`. If `path` is itself a file, the list holds that file alone.
    ///
    /// The loader ignores hidden files and files of other types. It stops at the first error.
    fn files(&self, path: &Path) -> Box<dyn Iterator<Item = io::Result<(PathBuf, u64)>> + '_>;

    /// Reads one of the listed files, or a level's file.
    fn read(&self, file: &Path) -> io::Result<Vec<u8>>;

    /// Returns whether there is a file or a folder at `path`. By default, this asks whether it lists any file.
    fn exists(&self, path: &Path) -> bool {
        self.files(path).next().is_some_and(|file| file.is_ok())
    }

    /// Appends a path from `uses` to a folder. By default this resolves `.` and `..`, so the other methods never see
    /// them, unless they lead out of the source.
    fn join(&self, folder: &Path, relative: &Path) -> PathBuf {
        normalise(&folder.join(relative))
    }

    /// Returns the one path by which a file or a folder is known, so that a pack is loaded once however it is reached.
    /// By default this is `path` itself. Override it if the source has links.
    fn canonicalize(&self, path: &Path) -> io::Result<PathBuf> {
        Ok(path.to_owned())
    }

    /// Reads a file. The disk overrides this, to refuse a pipe or a huge file before opening it.
    #[doc(hidden)]
    fn read_within_limit(&self, file: &Path) -> Result<Vec<u8>, String> {
        self.read(file).map_err(|error| match error.kind() {
            io::ErrorKind::NotFound => "there is no such file".to_owned(),
            _ => error.to_string(),
        })
    }

    /// Lists the Tiled projects in the nearest folder that has any, of those that hold a map. The disk overrides this,
    /// because it lists only a pack's files.
    #[doc(hidden)]
    fn tiled_projects(&self, map: &Path) -> Vec<PathBuf> {
        pique_import::nearest_projects(map, &|folder| self.files(folder).flatten().map(|(path, _)| path).collect())
    }

    /// Loads the pack in the folder `path`, or the one `.ron` file at `path`, with the packs that it uses.
    fn load(&self, path: impl AsRef<Path>, extensions: &Extensions) -> Result<Pack, LoadError>
    where
        Self: Sized,
    {
        let parsed = Resolver::load(self, &self.join(Path::new(""), path.as_ref()));
        compile(parsed, extensions, &SourceFiles(self), &|_| true)
    }
}

/// The keys are the files' paths, with no `.` or `..` in them.
impl PackSource for BTreeMap<PathBuf, Vec<u8>> {
    fn files(&self, path: &Path) -> Box<dyn Iterator<Item = io::Result<(PathBuf, u64)>> + '_> {
        let path = path.to_owned();
        // Paths sort by component, so the files under a folder are next to each other.
        let files = self.range(path.clone()..).take_while(move |(file, _)| file.starts_with(&path));
        Box::new(files.map(|(file, bytes)| Ok((file.clone(), bytes.len() as u64))))
    }

    fn read(&self, file: &Path) -> io::Result<Vec<u8>> {
        self.get(file).cloned().ok_or_else(|| io::ErrorKind::NotFound.into())
    }
}
