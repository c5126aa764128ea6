//! Access to the pack loader and to a pack's action graph, for the tools.

use std::path::{Path, PathBuf};

pub use crate::pack::{ActionGraph, GraphNode, GraphNodeKind, Link};
use crate::pack::{DefinitionSource, Disk, Pack, resolve_use};

impl Pack {
    /// Returns the pack's definitions and what each one triggers. This serves `pique graph`, and may change in any
    /// version.
    #[doc(hidden)]
    pub fn outline(&self) -> ActionGraph {
        ActionGraph::of(self)
    }
}

/// Returns the source text of one of a pack's trees, for `pique graph` to draw.
pub fn tree_source(pack: &Pack, name: &str) -> Option<String> {
    let texts = &pack.content.tree_texts;
    texts.snapshot(texts.names.find(name)?).first().map(ToString::to_string)
}

/// Deserialises one definition and drops it. The generator of the reference passes a deserialiser that learns the
/// format's shape from what it is asked for.
pub fn read_definition<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<(), D::Error> {
    <DefinitionSource as serde::Deserialize>::deserialize(deserializer).map(drop)
}

/// Returns the path on disk that [`Pack::load`] takes one entry of `uses` to mean. `file` is the file that holds the
/// entry. The path may not exist.
pub fn used_path(pack_folder: &Path, file: &Path, entry: &str) -> PathBuf {
    resolve_use(&Disk, Some(pack_folder), file, entry)
}
