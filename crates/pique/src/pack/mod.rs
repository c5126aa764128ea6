//! Loads packs: [`files`] reads them, [`gather`] merges their definitions, and [`compile`] checks and compiles those.

mod archetype;
mod bundle;
mod chains;
mod channels;
mod compile;
mod conversations;
mod damage;
mod extensions;
mod factions;
mod files;
mod gather;
mod given;
mod lints;
mod mentions;
mod migrate;
mod outline;
mod rules;
mod scenario;
mod snapshot;
mod source;
mod tasks;
mod trees;
#[cfg(feature = "watch")]
mod watch;

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use pique_core::action::{Listing, Steps};
use pique_core::source::{Span, parse_ron};
use pique_core::{Name, Vocabulary};
use pique_interest::Definition;
use serde::de::DeserializeOwned;

pub(crate) use archetype::Archetype;
pub(crate) use bundle::Bundle;
pub(crate) use channels::{Channels, wake_for};
pub(crate) use compile::Session;
pub(crate) use conversations::{Binding, Effect, Talk};
pub(crate) use extensions::BoundExtension;
pub use extensions::Extensions;
pub(crate) use factions::Factions;
pub use files::is_pack_file;
pub use given::used_folders;
pub(crate) use migrate::PackMigrator;
pub use outline::{Link, Outline, Part, PartKind};
pub use scenario::Scenario;
pub(crate) use scenario::{Crowd, Cue, Expectation, Plan, Rule};
pub(crate) use snapshot::{DefinitionSnapshot, TreeSnapshot};
pub(crate) use tasks::{Condition, Goal, Task, Test};
pub(crate) use trees::{CompiledTree, Tree, expression_kind};
#[cfg(feature = "watch")]
pub use watch::PackWatcher;

use crate::api::{Actions, Diagnostic, Error, LoadError, Sources, find};

/// One level of alert.
#[derive(Clone, Debug)]
pub(crate) struct AlertLevel {
    /// Seconds until it falls to the level below.
    pub decay: Option<f64>,
    pub acuity: f32,
}

/// A pack's compiled definitions. Each list is in the order of its ids. A loaded world may have [amended](migrate) them.
#[derive(Clone)]
pub(crate) struct Content {
    /// The same in every amended copy.
    pub identity: Arc<()>,
    pub names: Vocabulary,
    pub alerts: Vec<AlertLevel>,
    pub factions: Factions,
    pub archetypes: Vec<Archetype>,
    pub interests: Vec<Definition>,
    /// How each interest was written.
    pub definition_snapshots: Vec<Arc<DefinitionSnapshot>>,
    pub behaviours: Vec<Option<BoundExtension>>,
    pub talks: Vec<Option<Talk>>,
    /// Whether spawning an interest is certain to spawn it again at once.
    pub is_endless: Vec<bool>,
    pub actions: Vec<Steps>,
    pub situations: Vec<pique_voice::rules::Situation>,
    pub trees: Vec<Arc<CompiledTree>>,
    pub tree_texts: Arc<snapshot::TreeTexts>,
    /// The action lists of the trees' tasks, which hold an index so that threads do not contend for a count.
    pub tree_actions: Vec<Steps>,
    pub use_interest: Arc<Tree>,
    /// The text behind each code that the pack can put in a fact.
    pub texts: BTreeMap<u64, Name>,
    /// The best hearing of any archetype, the longest sight, the greatest `lose_factor`, and the widest body.
    pub best_hearing: f32,
    pub longest_sight: f32,
    pub loosest_sight: f32,
    pub widest_radius: f32,
    pub extensions: Extensions,
    pub sources: Sources,
    /// The files of each pack, used packs first.
    pub layers: Vec<Vec<u32>>,
}

/// Checked, compiled definitions, which any number of worlds can share. A clone is cheap.
#[derive(Clone)]
pub struct Pack {
    pub(crate) content: Arc<Content>,
    scenarios: Arc<[Scenario]>,
    warnings: Arc<[Diagnostic]>,
    intent: Arc<lints::Intent>,
}

/// Reads one definition and drops it. A deserializer learns the shape of the format from what it is asked for.
pub fn read_definition<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<(), D::Error> {
    <source::DefinitionSource as serde::Deserialize>::deserialize(deserializer).map(drop)
}

impl Pack {
    /// Loads every `.ron` and `.sud` file in a folder, at any depth, or one `.ron` file alone. It is all or nothing.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, LoadError> {
        Self::load_with(path, &Extensions::default())
    }

    /// Loads a pack that may use a game's own actions, functions, tasks and behaviours.
    pub fn load_with(path: impl AsRef<Path>, extensions: &Extensions) -> Result<Self, LoadError> {
        compile::compile(files::read_path(path.as_ref()), extensions)
    }

    /// Loads a pack of one file from its text.
    pub fn from_ron(text: &str) -> Result<Self, LoadError> {
        Self::from_files([("pack.ron", text)], &Extensions::default())
    }

    /// Loads a pack from the paths and contents of its files, such as those in a game's archive. A pack that it
    /// uses is taken from among them if any lies in its folder, and otherwise from the disk, as level files always are.
    pub fn from_files(
        files: impl IntoIterator<Item = (impl AsRef<Path>, impl AsRef<[u8]>)>,
        extensions: &Extensions,
    ) -> Result<Self, LoadError> {
        compile::compile(given::read_memory(files), extensions)
    }

    /// What loaded but is probably not what was meant.
    pub fn warnings(&self) -> &[Diagnostic] {
        &self.warnings
    }

    /// Its own scenarios, in order of name.
    pub fn scenarios(&self) -> &[Scenario] {
        &self.scenarios
    }

    /// The scenario with a name.
    pub fn scenario(&self, name: &str) -> Result<&Scenario, Error> {
        let unknown = || Error::unknown("scenario", name, self.scenarios.iter().map(Scenario::name));
        self.scenarios.iter().find(|scenario| scenario.name() == name).ok_or_else(unknown)
    }

    /// The `.ron` and `.sud` files that it was read from, with those of the packs that it uses.
    pub fn files(&self) -> impl Iterator<Item = &Path> {
        let files = self.content.layers.iter().flatten();
        files.filter_map(|&file| Some(self.content.sources.file(Span::new(file, 0..0))?.path.as_path()))
    }

    /// The names of its archetypes.
    pub fn archetypes(&self) -> impl ExactSizeIterator<Item = &str> {
        self.content.names.archetypes.iter()
    }

    /// The names of its tags.
    pub fn tags(&self) -> impl ExactSizeIterator<Item = &str> {
        self.content.names.tags.iter()
    }

    /// The names of its interests.
    pub fn interests(&self) -> impl ExactSizeIterator<Item = &str> {
        self.content.names.interests.iter()
    }

    /// Reads an interest's `data` as the game's own type. `None` if it has none.
    pub fn data<T: DeserializeOwned>(&self, interest: &str) -> Result<Option<T>, Error> {
        let index: u32 = find("interest", &self.content.names.interests, interest)?;
        let data = self.content.interests[index as usize].data.as_ref().map(|raw| {
            parse_ron(0, &raw.ron).map_err(|mut problem| {
                problem.span = extensions::span_within(raw.span, problem.span);
                Error::BadValue(self.content.sources.diagnostic(problem).to_string())
            })
        });
        data.transpose()
    }

    /// One of its named actions, for [`World::run`](crate::World::run).
    pub fn action(&self, name: &str) -> Result<Actions, Error> {
        let index: u32 = find("named action", &self.content.names.actions, name)?;
        Ok(Actions::new(&self.content.identity, self.content.actions[index as usize].clone()))
    }

    /// Compiles a list of actions, such as `[AddTag("Armed"), Say("Ready.")]`, for [`World::run`](crate::World::run).
    pub fn compile_actions(&self, ron: &str) -> Result<Actions, LoadError> {
        // The text gets a number that no file of the pack has, so that a fault at run time points at no wrong place.
        const FILE: u32 = Span::NOWHERE.file - 1;
        let (steps, mut problems) =
            self.content.compile_list(FILE, &Listing { ron: ron.into(), owner: "".into(), source: None });
        if !problems.has_errors() {
            return Ok(Actions::new(&self.content.identity, steps));
        }
        let mut sources = Sources::default();
        let file = sources.add("actions".into(), ron);
        problems.0.iter_mut().for_each(|problem| problem.span.file = file);
        Err(LoadError { diagnostics: sources.diagnostics(problems.0) })
    }
}

impl std::fmt::Debug for Pack {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Pack").field("scenarios", &self.scenarios).finish_non_exhaustive()
    }
}
