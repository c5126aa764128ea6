//! Loads packs as Bevy assets, and loads them again when a file is added to one of their folders.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Weak};
use std::time::Duration;

use bevy_asset::io::Reader;
use bevy_asset::{Asset, AssetLoader, AssetPath, AssetServer, Assets, LoadContext};
use bevy_ecs::prelude::*;
use bevy_reflect::TypePath;
use bevy_tasks::{IoTaskPool, Task, futures::check_ready};
use bevy_time::{Real, Time};
use pique::{Extensions, LoadError, Pack, PackSource};

use crate::asset_files::{AssetFiles, Wanted, list};

/// Bevy watches only the files that it has read, so the folders are listed again this often.
const LISTING_PERIOD: Duration = Duration::from_millis(500);

/// The pack files that each of a pack's folders held when it was loaded.
type Listings = BTreeMap<PathBuf, BTreeSet<PathBuf>>;

/// A pack, or the errors that kept it from loading. Load it by the path of any `.ron` file at the top of its folder.
///
/// A pack with errors still loads as an asset, so that Bevy goes on watching its files.
#[derive(Asset, TypePath, Clone, Debug)]
pub struct PackAsset(Result<Pack, LoadError>, Arc<Listings>);

impl PackAsset {
    /// Returns the pack, or its errors.
    pub fn get(&self) -> Result<&Pack, &LoadError> {
        self.0.as_ref()
    }
}

impl From<Pack> for PackAsset {
    fn from(pack: Pack) -> Self {
        Self(Ok(pack), Arc::default())
    }
}

/// The strong reference to the asset server. The loader's reference is weak, because the server owns its loaders.
#[derive(Resource)]
pub(crate) struct ServerHandle(pub Arc<AssetServer>);

#[derive(TypePath)]
pub(crate) struct PackLoader {
    pub server: Weak<AssetServer>,
    pub extensions: Extensions,
    /// The folder on disk of the default asset source. With it, diagnostics point at real files.
    pub root: PathBuf,
}

impl AssetLoader for PackLoader {
    type Asset = PackAsset;
    type Settings = ();
    type Error = BevyError;

    async fn load(&self, reader: &mut dyn Reader, _: &(), context: &mut LoadContext<'_>) -> Result<PackAsset> {
        let server = self.server.upgrade().ok_or("the app has ended")?;
        let (own, mut own_bytes) = (context.path().clone(), Vec::new());
        reader.read_to_end(&mut own_bytes).await?;
        let root = if own.source().as_str().is_none() { self.root.as_path() } else { Path::new("") };
        // This resolves any `..` in the root, as the load does in its own paths.
        let root = AssetFiles::default().join(Path::new(""), root);
        let folder = root.join(own.path().parent().unwrap_or(Path::new("")));
        let mut fetched =
            AssetFiles { root, files: [(own.path().to_owned(), Ok(own_bytes))].into(), ..AssetFiles::default() };
        loop {
            let loaded = fetched.load(&folder, &self.extensions);
            let mut wanted = fetched.wanted.take();
            if wanted.is_empty() {
                return Ok(PackAsset(loaded, fetched.folders.into()));
            }
            while let Some(next) = wanted.pop_first() {
                match next {
                    Wanted::Folder(path) => {
                        let mut files = list(server.get_source(own.source())?.reader(), &path).await?;
                        // A source that cannot list its folders still has the asset's own file.
                        files.extend(own.path().starts_with(&path).then(|| own.path().to_owned()));
                        wanted.extend(files.iter().cloned().map(Wanted::File));
                        fetched.folders.insert(path, files);
                    }
                    // Reading a file through the context makes Bevy reload the pack when that file changes.
                    Wanted::File(path) if !fetched.files.contains_key(&path) => {
                        let asset = AssetPath::from(path.clone()).with_source(own.source().clone_owned());
                        let bytes = context.read_asset_bytes(asset).await;
                        fetched.files.insert(path, bytes.map_err(|error| error.to_string()));
                    }
                    Wanted::File(_) => {}
                }
            }
        }
    }
}

/// While Bevy watches its assets, reloads each pack whose folders have gained or lost a file.
pub(crate) fn find_new_files(
    (server, packs, time): (Res<AssetServer>, Res<Assets<PackAsset>>, Res<Time<Real>>),
    mut listing: Local<Option<Task<()>>>,
    mut due: Local<Duration>,
) {
    listing.take_if(|task| check_ready(task).is_some());
    if !server.watching_for_changes() || listing.is_some() || time.elapsed() < *due {
        return;
    }
    *due = time.elapsed() + LISTING_PERIOD;
    let loaded = packs.iter().filter_map(|(id, pack)| Some((server.get_path(id)?.into_owned(), pack.1.clone())));
    let (loaded, server): (Vec<_>, _) = (loaded.collect(), server.clone());
    *listing = Some(IoTaskPool::get().spawn(async move {
        for (path, listings) in loaded {
            let Ok(source) = server.get_source(path.source()) else { continue };
            for (folder, files) in listings.iter() {
                if list(source.reader(), folder).await.is_ok_and(|now| !now.is_empty() && now != *files) {
                    server.reload(path.clone());
                    break;
                }
            }
        }
    }));
}
