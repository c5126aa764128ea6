//! Loads a pack again when its files change.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use crossbeam::channel::{Receiver, unbounded};
use notify::event::{AccessKind, AccessMode};
use notify::{EventKind, RecommendedWatcher, RecursiveMode, Watcher};

use super::{Extensions, Pack};
use crate::api::{Error, LoadError};

/// An editor may save by renaming, or in two writes. Nothing is read until the files have been still for this long.
const QUIET: Duration = Duration::from_millis(200);
/// The endings of packs' and levels' files.
const ENDINGS: [&str; 10] = ["ron", "sud", "map", "tmx", "tsx", "tx", "obj", "gltf", "glb", "bin"];

/// Watches a pack's folder, the packs that it uses, and its levels' files. Give what it loads to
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
        let refusal = |error: notify::Error| Error::File(format!("cannot watch `{}`: {error}", path.display()));
        let (sender, changes) = unbounded();
        let watcher = notify::recommended_watcher(move |event: notify::Result<notify::Event>| {
            // After an error, such as a full queue, anything may have changed.
            if event.as_ref().map_or(true, concerns_a_pack) {
                sender.send(Instant::now()).ok();
            }
        });
        let mut watcher = watcher.map_err(refusal)?;
        let mut watched = BTreeSet::new();
        if path.is_dir() {
            watcher.watch(&path, RecursiveMode::Recursive).map_err(refusal)?;
            watched.extend(path.canonicalize());
        }
        let mut own =
            Self { path, extensions: pack.content.extensions.clone(), watcher, watched, changes, changed_at: None };
        own.follow(pack);
        Ok(own)
    }

    /// Folders are watched and not files, since a file that is saved by renaming is a new one.
    fn follow(&mut self, pack: &Pack) {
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

    /// Loads the pack if its files have changed, and have then been still for a fifth of a second. Otherwise it
    /// returns at once, so call it every frame.
    pub fn poll(&mut self) -> Option<Result<Pack, LoadError>> {
        self.changed_at = self.changes.try_iter().last().or(self.changed_at);
        self.changed_at.take_if(|time| time.elapsed() >= QUIET)?;
        let loaded = Pack::load_with(&self.path, &self.extensions);
        loaded.iter().for_each(|pack| self.follow(pack));
        // A change while it was read may have torn it. It is read again once that one has settled.
        self.changes.is_empty().then_some(loaded)
    }
}

fn concerns_a_pack(event: &notify::Event) -> bool {
    let is_content = |path: &PathBuf| match path.extension() {
        Some(ending) => ENDINGS.iter().any(|known| ending.eq_ignore_ascii_case(known)),
        // It may be a folder that has been moved in or out.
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
