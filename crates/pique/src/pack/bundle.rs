//! A pack and a level as a replay carries them, so that it needs no file and no game.

use pique_core::source::Span;
use serde::{Deserialize, Serialize};

use super::compile::compile;
use super::extensions::ExtensionManifest;
use super::files::Files;
use super::source::DefinitionSource;
use super::{Content, Pack, Plan};
use crate::api::{Error, Level};

#[derive(Serialize, Deserialize)]
pub(crate) struct Bundle {
    /// The path and the text of each file, by pack.
    layers: Vec<Vec<(String, String)>>,
    pub extensions: ExtensionManifest,
    scenario: Option<String>,
    level: Option<Vec<u8>>,
}

impl Bundle {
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
        let level = self.level.as_deref().map(pique_level::Level::from_recipe).transpose();
        Ok(level.map_err(|error| Error::Level(error.message))?.map(|level| Level(level.into())))
    }

    /// The pack, with no scenario but the one that was played.
    pub fn pack(&self, level: Option<Level>) -> Result<Pack, Error> {
        let mut files = Files::default();
        // A scenario always has a level, so with none there is no scenario to look for a level's file.
        let scenario = self.scenario.as_deref().filter(|_| level.is_some());
        files.level = level;
        for layer in &self.layers {
            let written = layer.iter().flat_map(|(path, text)| files.read_file(path.into(), Ok(text.clone())));
            let is_wanted = |definition: &DefinitionSource| !matches!(definition, DefinitionSource::Scenario(it) if Some(it.name.as_str()) != scenario);
            let written = written.filter(|(definition, _)| is_wanted(definition)).collect();
            files.packs.push(written);
        }
        compile(files, &self.extensions.stand_ins())
            .map_err(|error| Error::File(format!("the replay's pack does not load: {error}")))
    }
}
