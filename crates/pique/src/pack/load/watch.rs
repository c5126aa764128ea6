//! Hot reload: loads a pack again when its files change.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use crossbeam::channel::{Receiver, unbounded};
use notify::event::{AccessKind, AccessMode};
use notify::{EventKind, RecommendedWatcher, RecursiveMode, Watcher};

use crate::api::{Error, LoadError};
use crate::pack::{Extensions, Pack};

/// An editor may save by renaming, or in two writes, so nothing is read until the files have been unchanged for this
/// long.
const DEBOUNCE: Duration = Duration::from_millis(200);
/// The extensions of packs' and levels' files.
const EXTENSIONS: [&str; 10] = ["ron", "sud", "map", "tmx", "tsx", "tx", "obj", "gltf", "glb", "bin"];

/// Watches a pack's folder, the packs that it uses, and its levels' files. Give each pack that it loads to
/// [`World::reload`](crate::World::reload).
pub struct PackWatcher {
    path: PathBuf,
    extensions: Extensions,
    watcher: RecommendedWatcher,
    watched: BTreeSet<PathBuf>,
    changes: Receiver<Instant>,
    changed_at: Option<Instant>,
}

impl PackWatcher {
    /// Starts to watch the pack that was loaded from `path`.
    pub fn new(path: impl AsRef<Path>, pack: &Pack) -> Result<Self, Error> {
        let path = path.as_ref().to_owned();
        let watch_error = |error: notify::Error| Error::File(format!("cannot watch `{}`: {error}", path.display()));
        let (sender, changes) = unbounded();
        let watcher = notify::recommended_watcher(move |event: notify::Result<notify::Event>| {
            // After an error, such as a full queue, anything may have changed.
            if event.as_ref().map_or(true, may_change_a_pack) {
                sender.send(Instant::now()).ok();
            }
        });
        let mut watcher = watcher.map_err(watch_error)?;
        let mut watched = BTreeSet::new();
        if path.is_dir() {
            watcher.watch(&path, RecursiveMode::Recursive).map_err(watch_error)?;
            watched.extend(path.canonicalize());
        }
        let mut own =
            Self { path, extensions: pack.content.extensions.clone(), watcher, watched, changes, changed_at: None };
        own.watch_folders_of(pack);
        Ok(own)
    }

    /// Watches the folder of each file that the pack was read from. Watching the file itself would miss a save by
    /// renaming, which makes a new file.
    fn watch_folders_of(&mut self, pack: &Pack) {
        let own = self.path.canonicalize().ok().filter(|own| own.is_dir());
        for file in pack.files().chain(pack.scenarios().iter().filter_map(|scenario| scenario.level_file())) {
            let Some(folder) = file.canonicalize().ok().and_then(|file| Some(file.parent()?.to_owned())) else {
                continue;
            };
            let is_covered = self.watched.contains(&folder) || own.as_ref().is_some_and(|own| folder.starts_with(own));
            if !is_covered && self.watcher.watch(&folder, RecursiveMode::NonRecursive).is_ok() {
                self.watched.insert(folder);
            }
        }
    }

    /// Loads the pack if its files have changed, and have then stayed unchanged for a fifth of a second. Otherwise this
    /// returns `None` at once, so call it every frame.
    pub fn poll(&mut self) -> Option<Result<Pack, LoadError>> {
        self.changed_at = self.changes.try_iter().last().or(self.changed_at);
        self.changed_at.take_if(|time| time.elapsed() >= DEBOUNCE)?;
        let loaded = Pack::load_with(&self.path, &self.extensions);
        if let Ok(pack) = &loaded {
            self.watch_folders_of(pack);
        }
        // If a file changed during the load, the result may mix old and new text. It is dropped, and a later poll loads
        // again.
        self.changes.is_empty().then_some(loaded)
    }
}

fn may_change_a_pack(event: &notify::Event) -> bool {
    let is_content = |path: &PathBuf| match path.extension() {
        Some(extension) => EXTENSIONS.iter().any(|known| extension.eq_ignore_ascii_case(known)),
        // A path with no extension may be a folder that has been moved in or out.
        None => {
            matches!(event.kind, EventKind::Remove(_) | EventKind::Modify(notify::event::ModifyKind::Name(_)))
                || path.is_dir()
        }
    };
    let is_change = !matches!(event.kind, EventKind::Access(kind) if kind != AccessKind::Close(AccessMode::Write));
    event.need_rescan() || (is_change && event.paths.iter().any(is_content))
}

impl std::fmt::Debug for PackWatcher {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("PackWatcher").field("path", &self.path).finish_non_exhaustive()
    }
}
