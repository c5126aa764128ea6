//! Hot reload: loads a pack again when its files change.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use crossbeam::channel::{Receiver, Sender, unbounded};
use notify::event::{AccessKind, AccessMode, ModifyKind, RemoveKind};
use notify::{EventKind, RecommendedWatcher, RecursiveMode, Watcher};

use super::built_in::is_built_in;
use super::paths::{is_level_file, is_pack_file};
use crate::api::{Diagnostic, Error, LoadError};
use crate::pack::{Extensions, Pack};

/// An editor may save by renaming, or in two writes, so nothing is read until the files have been unchanged for this
/// long.
const DEBOUNCE: Duration = Duration::from_millis(200);

/// What tells a folder from another that takes its place: its real path, when it was made, and its inode.
type Identity = (PathBuf, Option<SystemTime>, u64);

/// Watches a pack's folder, the packs that it uses, and its levels' files. Give each pack that it loads to
/// [`World::reload`](crate::World::reload). It goes on if a folder is deleted or replaced.
pub struct PackWatcher {
    path: PathBuf,
    extensions: Extensions,
    /// The system's watches, which last until this is dropped.
    _watcher: Option<RecommendedWatcher>,
    /// The folders to watch, each with what was there when its watch began. A watch stays with that folder when another
    /// takes its path, and a missing folder has no watch, so these are compared with the disk from time to time.
    folders: BTreeMap<PathBuf, Option<Identity>>,
    compared_at: Instant,
    sender: Sender<Instant>,
    changes: Receiver<Instant>,
    changed_at: Option<Instant>,
}

impl PackWatcher {
    /// Starts to watch the pack that was loaded from `path`.
    pub fn new(path: impl AsRef<Path>, pack: &Pack) -> Result<Self, Error> {
        let ((sender, changes), path) = (unbounded(), path.as_ref().to_owned());
        let mut own = Self {
            folders: BTreeMap::from([(path.clone(), None)]),
            path,
            extensions: pack.content.extensions.clone(),
            _watcher: None,
            compared_at: Instant::now(),
            sender,
            changes,
            changed_at: None,
        };
        own.add_folders_of(files_of(pack));
        own.restart_watches().map_err(Error::File)?;
        Ok(own)
    }

    /// Adds the folder of each file, and returns whether any is new. Watching the file itself would miss a save by
    /// renaming, which makes a new file.
    fn add_folders_of<'a>(&mut self, files: impl Iterator<Item = &'a Path>) -> bool {
        let before = self.folders.len();
        for file in files.filter(|file| !is_built_in(file)) {
            // If the file is a link, edits happen in its target's folder.
            let target = file.is_symlink().then(|| file.canonicalize().ok()).flatten();
            for folder in [Some(file), target.as_deref()].into_iter().flatten().filter_map(Path::parent) {
                let folder = if folder.as_os_str().is_empty() { Path::new(".") } else { folder };
                self.folders.entry(folder.to_owned()).or_default();
            }
        }
        self.folders.len() > before
    }

    /// Replaces every watch with one on the folder that now has its path.
    fn restart_watches(&mut self) -> Result<(), String> {
        self.folders.iter_mut().for_each(|(folder, known)| *known = identity(folder));
        let sender = self.sender.clone();
        let watcher = notify::recommended_watcher(move |event: notify::Result<notify::Event>| {
            // After an error, such as a full queue, anything may have changed.
            if event.as_ref().map_or(true, may_change_a_pack) {
                sender.send(Instant::now()).ok();
            }
        });
        let cannot_watch = |path: &Path, error| format!("cannot watch `{}`: {error}", path.display());
        let mut watcher = watcher.map_err(|error| cannot_watch(&self.path, error))?;
        let own = self.folders[&self.path].as_ref().map(|identity| &identity.0);
        for folder in self.folders.values().flatten().map(|identity| &identity.0).collect::<BTreeSet<_>>() {
            let mode = match own {
                Some(own) if folder == own => RecursiveMode::Recursive,
                Some(own) if folder.starts_with(own) => continue,
                _ => RecursiveMode::NonRecursive,
            };
            match watcher.watch(folder, mode) {
                Ok(()) => {}
                // Something was deleted while the watch was being set up, so it is set up again after a pause.
                Err(error) if is_not_found(&error) => _ = self.sender.send(Instant::now()),
                Err(error) => return Err(cannot_watch(folder, error)),
            }
        }
        self._watcher = Some(watcher);
        Ok(())
    }

    /// Counts it as a change if a folder has come, gone or been replaced.
    fn compare_folders(&mut self) {
        self.compared_at = Instant::now();
        for (folder, known) in &mut self.folders {
            let now = identity(folder);
            if *known != now {
                (*known, self.changed_at) = (now, Some(self.compared_at));
            }
        }
    }

    /// Loads the pack if its files have changed, and have then stayed unchanged for a fifth of a second. Otherwise this
    /// returns `None` at once, so call it every frame.
    pub fn poll(&mut self) -> Option<Result<Pack, LoadError>> {
        self.changed_at = self.changes.try_iter().last().max(self.changed_at);
        if self.compared_at.elapsed() >= DEBOUNCE {
            self.compare_folders();
        }
        self.changed_at.take_if(|time| time.elapsed() >= DEBOUNCE)?;
        // The watches are renewed before the load, so that no edit falls between the two.
        let mut watched = self.restart_watches();
        let loaded = Pack::load_with(&self.path, &self.extensions);
        let has_new_folders = match &loaded {
            Ok(pack) => self.add_folders_of(files_of(pack)),
            Err(error) => {
                let places = error.diagnostics.iter().flat_map(|diagnostic| &diagnostic.location);
                self.add_folders_of(places.map(|place| place.path.as_path()))
            }
        };
        if has_new_folders {
            watched = self.restart_watches();
        }
        if let Err(message) = watched {
            let diagnostic = Diagnostic { is_error: true, message, help: None, location: None };
            return Some(Err(LoadError { diagnostics: vec![diagnostic] }));
        }
        // If a file changed during the load, the result may mix old and new text. It is dropped, and a later poll loads
        // again.
        self.changes.is_empty().then_some(loaded)
    }
}

fn files_of(pack: &Pack) -> impl Iterator<Item = &Path> {
    pack.files().chain(pack.content.level_files.iter().map(PathBuf::as_path))
}

/// Returns `None` if there is no folder at the path.
fn identity(folder: &Path) -> Option<Identity> {
    let metadata = folder.metadata().ok().filter(std::fs::Metadata::is_dir)?;
    #[cfg(unix)]
    let inode = std::os::unix::fs::MetadataExt::ino(&metadata);
    #[cfg(not(unix))]
    let inode = 0;
    Some((folder.canonicalize().ok()?, metadata.created().ok(), inode))
}

fn is_not_found(error: &notify::Error) -> bool {
    match &error.kind {
        notify::ErrorKind::Io(error) => error.kind() == std::io::ErrorKind::NotFound,
        kind => matches!(kind, notify::ErrorKind::PathNotFound),
    }
}

fn may_change_a_pack(event: &notify::Event) -> bool {
    // A path with no extension may be a folder that has been moved out.
    let may_be_gone = matches!(event.kind, EventKind::Remove(_) | EventKind::Modify(ModifyKind::Name(_)));
    let is_content = |path: &PathBuf| {
        is_pack_file(path) || is_level_file(path) || path.is_dir() || (may_be_gone && path.extension().is_none())
    };
    let is_change = !matches!(event.kind, EventKind::Access(kind) if kind != AccessKind::Close(AccessMode::Write));
    event.need_rescan()
        || event.kind == EventKind::Remove(RemoveKind::Folder)
        || (is_change && event.paths.iter().any(is_content))
}

impl std::fmt::Debug for PackWatcher {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("PackWatcher").field("path", &self.path).finish_non_exhaustive()
    }
}
