//! A pack as text, so that an experiment can change a value and compile it again, or send it to another machine.

use std::path::{Path, PathBuf};

use pique::{Diagnostic, Error, Extensions, Level, Pack, Scenario};
use serde::{Deserialize, Serialize};

use crate::level_source::LevelSource;

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct PackTexts {
    /// The path and the text of each file, by pack. Used packs come first.
    pub layers: Vec<Vec<(PathBuf, String)>>,
    /// The name of the scenario that the experiment runs.
    pub scenario: String,
}

impl PackTexts {
    pub fn new(pack: &Pack, scenario: &Scenario) -> Self {
        let owned =
            |layer: Vec<(&Path, &str)>| layer.into_iter().map(|(path, text)| (path.into(), text.into())).collect();
        Self { layers: pique::inspect::layers(pack).into_iter().map(owned).collect(), scenario: scenario.name().into() }
    }

    /// Compiles the pack with its one scenario. A `level` that is given saves building the scenario's own again.
    pub fn compile(&self, level: Option<Level>, source: LevelSource<'_>) -> Result<Pack, Error> {
        let layers: Vec<Vec<_>> = (self.layers.iter())
            .map(|layer| layer.iter().map(|(path, text)| (path.as_path(), text.as_str())).collect())
            .collect();
        let pack = pique::tooling::compile_texts(&layers, &Extensions::default(), Some(&self.scenario), level, source);
        pack.map_err(|failure| {
            let errors = failure.diagnostics.iter().filter(|it| it.is_error).take(3).map(without_location);
            Error::BadValue(errors.collect::<Vec<_>>().join("; "))
        })
    }
}

/// Gives a diagnostic's cause and help. Its location would be in a changed text that the user cannot see.
pub(crate) fn without_location(diagnostic: &Diagnostic) -> String {
    let help = diagnostic.help.as_ref().map(|help| format!(" ({help})"));
    format!("{}{}", diagnostic.message, help.unwrap_or_default())
}
