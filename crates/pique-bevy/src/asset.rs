//! Packs as assets.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Weak};

use bevy_asset::io::Reader;
use bevy_asset::{Asset, AssetLoader, AssetPath, AssetServer, LoadContext};
use bevy_ecs::prelude::*;
use bevy_reflect::TypePath;
use futures_lite::StreamExt;
use pique::tooling::{is_pack_file, used_folders};
use pique::{Extensions, LoadError, Pack};

/// Folders may link to each other in a ring, so a walk stops at this many.
const MOST_FOLDERS: usize = 10_000;

/// A pack, or the faults that kept it from loading. Load it by the path of any `.ron` file at the top of its folder.
///
/// A pack with faults still loads as an asset, so that Bevy goes on watching its files.
#[derive(Asset, TypePath, Clone, Debug)]
pub struct PackAsset(Result<Pack, LoadError>);

impl PackAsset {
    /// The pack, or its faults.
    pub fn get(&self) -> Result<&Pack, &LoadError> {
        self.0.as_ref()
    }
}

impl From<Pack> for PackAsset {
    fn from(pack: Pack) -> Self {
        Self(Ok(pack))
    }
}

/// The server owns its loaders, so the loader's hold on it is weak, and this is the strong one.
#[derive(Resource)]
pub(crate) struct LentServer(pub Arc<AssetServer>);

#[derive(TypePath)]
pub(crate) struct PackLoader {
    pub server: Weak<AssetServer>,
    pub extensions: Extensions,
    /// Where the default source lies on the disk. Faults are then placed in real files, and levels' files are found.
    pub root: PathBuf,
}

impl AssetLoader for PackLoader {
    type Asset = PackAsset;
    type Settings = ();
    type Error = BevyError;

    async fn load(&self, named: &mut dyn Reader, _: &(), context: &mut LoadContext<'_>) -> Result<PackAsset> {
        let server = self.server.upgrade().ok_or("the app has ended")?;
        let own = context.path().clone();
        let mut files = BTreeMap::from([(own.path().to_owned(), Vec::new())]);
        for bytes in files.values_mut() {
            named.read_to_end(bytes).await?;
        }

        let mut folders = vec![own.path().parent().unwrap_or(Path::new("")).to_owned()];
        let mut seen = BTreeSet::new();
        while let Some(folder) = folders.pop() {
            // What lies outside the source, or is missing, is left for the pack's own loader to find or to report.
            let is_inside = folder.is_relative() && !folder.starts_with("..");
            let source = server.get_source(own.source())?.reader();
            if !is_inside || !seen.insert(folder.clone()) || !source.is_directory(&folder).await.unwrap_or(false) {
                continue;
            } else if seen.len() > MOST_FOLDERS {
                return Err(format!("the pack has more than {MOST_FOLDERS} folders").into());
            }
            let mut entries = source.read_directory(&folder).await?;
            while let Some(path) = entries.next().await {
                if path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b".")) {
                    continue;
                } else if source.is_directory(&path).await.unwrap_or(false) {
                    folders.push(path);
                } else if is_pack_file(&path) {
                    // Reading a file through the context has a change to it reload the pack. The named one does anyway.
                    if !files.contains_key(&path) {
                        let asset = AssetPath::from(path.clone()).with_source(own.source().clone_owned());
                        files.insert(path.clone(), context.read_asset_bytes(asset).await?);
                    }
                    folders.extend(used_folders(&path, &files[&path]));
                }
            }
        }
        let root = if own.source().as_str().is_none() { self.root.as_path() } else { Path::new("") };
        let files = files.into_iter().map(|(path, bytes)| (root.join(path), bytes));
        Ok(PackAsset(Pack::from_files(files, &self.extensions)))
    }
}
