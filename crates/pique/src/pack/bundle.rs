//! A pack and a level in the form that a replay stores, so that playing it needs neither the files nor the game.

use std::path::Path;

use pique_core::source::Span;
use pique_import::LevelFiles;
use serde::{Deserialize, Serialize};

use super::compile::compile;
use super::extensions::ExtensionManifest;
use super::load::{ParsedPacks, relative_to};
use super::{Content, Extensions, Pack, Plan};
use crate::api::{Error, Level, LoadError};

#[derive(Serialize, Deserialize)]
pub(crate) struct ReplayBundle {
    /// The path and the text of each file, by pack. The paths are relative to the pack, so they name none of the author's
    /// folders.
    layers: Vec<Vec<(String, String)>>,
    pub extensions: ExtensionManifest,
    scenario: Option<String>,
    /// The recipe from which the level is built again.
    level: Option<Vec<u8>>,
}

impl ReplayBundle {
    pub fn of(content: &Content, plan: Option<&Plan>, level: Option<&Level>) -> Self {
        let folder = content.folder.as_deref().unwrap_or_else(|| folder_of_loose_files(content));
        let file = |&number: &u32| {
            let file = content.sources.file(Span::new(number, 0..0))?;
            Some((relative_to(folder, &file.path), file.text.to_string()))
        };
        Self {
            layers: content.layers.iter().map(|layer| layer.iter().filter_map(file).collect()).collect(),
            extensions: ExtensionManifest::of(&content.extensions),
            scenario: plan.map(|plan| plan.name.to_string()),
            level: level.map(|level| level.0.recipe()),
        }
    }

    pub fn level(&self) -> Result<Option<Level>, Error> {
        self.level.as_deref().map(Level::from_recipe).transpose()
    }

    /// Compiles the pack, with only the scenario that was played.
    pub fn pack(&self, level: Option<Level>) -> Result<Pack, Error> {
        // A recorded scenario always has a level. If the level is missing, the scenario is dropped, so that compiling
        // it cannot read a level file from the disk.
        let scenario = self.scenario.as_deref().filter(|_| level.is_some());
        let layers: Vec<Vec<_>> = self
            .layers
            .iter()
            .map(|layer| layer.iter().map(|(path, text)| (Path::new(path), text.as_str())).collect())
            .collect();
        let read_level = |_: &Path| Err("a replay reads no files".to_owned());
        compile_texts(&layers, &self.extensions.stand_ins(), scenario, level, read_level)
            .map_err(|error| Error::File(format!("the replay's pack does not load: {error}")))
    }
}

/// Returns the folder that stands for the pack's, when a game gave it as a list of files. Relative paths are kept as they
/// are. For absolute ones, it is the deepest folder that holds all of the pack's own files.
fn folder_of_loose_files(content: &Content) -> &Path {
    let own = content.layers.last().into_iter().flatten();
    let paths = own.filter_map(|&number| Some(content.sources.file(Span::new(number, 0..0))?.path.as_path()));
    let absolute: Vec<&Path> = paths.filter(|path| path.has_root()).collect();
    let mut folders = absolute.first().into_iter().flat_map(|first| first.ancestors().skip(1));
    folders.find(|folder| absolute.iter().all(|path| path.starts_with(folder))).unwrap_or(Path::new(""))
}

/// Compiles a pack from the path and the text of each file, by pack, with used packs first. Only one scenario is kept.
/// If `level` is given, it takes the place of the level that the scenario describes.
pub fn compile_texts(
    layers: &[Vec<(&Path, &str)>],
    extensions: &Extensions,
    scenario: Option<&str>,
    level: Option<Level>,
    level_files: impl LevelFiles,
) -> Result<Pack, LoadError> {
    let mut parsed = ParsedPacks { level_override: level, ..ParsedPacks::default() };
    for layer in layers {
        let files = layer.iter().map(|&(path, text)| parsed.parse_file(path.into(), Ok(text.to_owned()))).collect();
        parsed.push_pack(files);
    }
    compile(parsed, extensions, &level_files, &|name| Some(name) == scenario)
}
