//! Loads packs as Bevy assets.
//!
//! Bevy reads assets asynchronously, and `pique::PackSource` is synchronous. So the loader first fetches every file,
//! asking Pique's resolver which folders each one uses, and then compiles them with `Pack::from_files`.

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

/// Links between folders may form a cycle, so a walk stops after this many folders.
const MAX_FOLDERS: usize = 10_000;

/// A pack, or the errors that kept it from loading. Load it by the path of any `.ron` file at the top of its folder.
///
/// A pack with errors still loads as an asset, so that Bevy goes on watching its files.
#[derive(Asset, TypePath, Clone, Debug)]
pub struct PackAsset(Result<Pack, LoadError>);

impl PackAsset {
    /// Returns the pack, or its errors.
    pub fn get(&self) -> Result<&Pack, &LoadError> {
        self.0.as_ref()
    }
}

impl From<Pack> for PackAsset {
    fn from(pack: Pack) -> Self {
        Self(Ok(pack))
    }
}

/// The strong reference to the asset server. The loader's reference is weak, because the server owns its loaders.
#[derive(Resource)]
pub(crate) struct ServerHandle(pub Arc<AssetServer>);

#[derive(TypePath)]
pub(crate) struct PackLoader {
    pub server: Weak<AssetServer>,
    pub extensions: Extensions,
    /// The folder on disk of the default asset source. With it, diagnostics point at real files and level files can be
    /// found.
    pub root: PathBuf,
}

impl AssetLoader for PackLoader {
    type Asset = PackAsset;
    type Settings = ();
    type Error = BevyError;

    async fn load(&self, reader: &mut dyn Reader, _: &(), context: &mut LoadContext<'_>) -> Result<PackAsset> {
        let server = self.server.upgrade().ok_or("the app has ended")?;
        let own = context.path().clone();
        let mut files = BTreeMap::from([(own.path().to_owned(), Vec::new())]);
        for bytes in files.values_mut() {
            reader.read_to_end(bytes).await?;
        }

        let mut folders = vec![own.path().parent().unwrap_or(Path::new("")).to_owned()];
        let mut seen = BTreeSet::new();
        while let Some(folder) = folders.pop() {
            // A folder that is missing or outside the asset source is left for `Pack::from_files` to find or to report.
            let is_inside = folder.is_relative() && !folder.starts_with("..");
            let source = server.get_source(own.source())?.reader();
            if !is_inside || !seen.insert(folder.clone()) || !source.is_directory(&folder).await.unwrap_or(false) {
                continue;
            } else if seen.len() > MAX_FOLDERS {
                return Err(format!("the pack has more than {MAX_FOLDERS} folders").into());
            }
            let mut entries = source.read_directory(&folder).await?;
            while let Some(path) = entries.next().await {
                if path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b".")) {
                    continue;
                } else if source.is_directory(&path).await.unwrap_or(false) {
                    folders.push(path);
                } else if is_pack_file(&path) {
                    // Reading a file through the context makes Bevy reload the pack when that file changes. The asset's
                    // own file is watched already.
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
