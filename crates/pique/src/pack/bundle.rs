//! A pack and a level in the form that a replay stores, so that playing it needs neither the files nor the game.

use pique_core::source::Span;
use serde::{Deserialize, Serialize};

use super::compile::compile;
use super::extensions::ExtensionManifest;
use super::load::ParsedPacks;
use super::schema::DefinitionSource;
use super::{Content, Pack, Plan};
use crate::api::{Error, Level};

#[derive(Serialize, Deserialize)]
pub(crate) struct ReplayBundle {
    /// The path and the text of each file, by pack.
    layers: Vec<Vec<(String, String)>>,
    pub extensions: ExtensionManifest,
    scenario: Option<String>,
    /// The recipe from which the level is built again.
    level: Option<Vec<u8>>,
}

impl ReplayBundle {
    pub fn of(content: &Content, plan: Option<&Plan>, level: Option<&Level>) -> Self {
        let file = |&number: &u32| {
            let file = content.sources.file(Span::new(number, 0..0))?;
            Some((file.path.to_string_lossy().into_owned(), file.text.to_string()))
        };
        Self {
            layers: content.layers.iter().map(|layer| layer.iter().filter_map(file).collect()).collect(),
            extensions: ExtensionManifest::of(&content.extensions),
            scenario: plan.map(|plan| plan.name.to_string()),
            level: level.map(|level| level.0.recipe()),
        }
    }

    pub fn level(&self) -> Result<Option<Level>, Error> {
        let level = self.level.as_deref().map(pique_import::level_from_recipe).transpose();
        Ok(level.map_err(|error| Error::Level(error.message))?.map(|level| Level(level.into())))
    }

    /// Compiles the pack, with only the scenario that was played.
    pub fn pack(&self, level: Option<Level>) -> Result<Pack, Error> {
        let mut parsed = ParsedPacks::default();
        // A recorded scenario always has a level. If the level is missing, the scenario is dropped, so that compiling
        // it cannot read a level file from the disk.
        let scenario = self.scenario.as_deref().filter(|_| level.is_some());
        parsed.level_override = level;
        for layer in &self.layers {
            let mut definitions = Vec::new();
            for (path, text) in layer {
                definitions.append(&mut parsed.parse_file(path.into(), Ok(text.clone())).definitions);
            }
            definitions.retain(|(definition, _)| match definition {
                DefinitionSource::Scenario(other) => Some(other.name.as_str()) == scenario,
                _ => true,
            });
            parsed.packs.push(definitions);
        }
        compile(parsed, &self.extensions.stand_ins())
            .map_err(|error| Error::File(format!("the replay's pack does not load: {error}")))
    }
}
