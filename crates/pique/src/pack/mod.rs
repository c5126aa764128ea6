//! Packs: the game's content, from its files to the compiled definitions that a world runs.
//!
//! [`load`] finds and parses the files, whose format [`schema`] gives. [`compile`] merges and checks the definitions,
//! and produces the [`Content`]. [`scenario`] compiles the scenarios, and [`lint`] holds the optional warnings.
//! [`migrate`] adds to the content what an older save still needs. This layer imports only `api`.

mod bundle;
mod channels;
mod compile;
mod content;
mod declarations;
mod extensions;
mod groups;
mod inherited;
mod lines;
mod lint;
mod load;
mod migrate;
mod parameter_types;
mod scenario;
mod schema;
mod snapshot;

use std::path::Path;
use std::sync::Arc;

use pique_core::action::Listing;
use pique_core::source::{Span, parse_ron};
use serde::de::DeserializeOwned;

pub(crate) use bundle::ReplayBundle;
#[cfg(feature = "unstable")]
pub use bundle::compile_texts;
pub(crate) use channels::{Channels, is_polled, needs_target, wake_for};
pub(crate) use compile::{
    Archetype, BoundConversation, CompiledTree, Condition, Factions, Goal, PlaceQuery, ScriptEvent, ScriptVariable,
    Task, Test, Tree, expression_kind,
};
pub(crate) use content::Content;
pub(crate) use declarations::StandIn;
pub(crate) use extensions::BoundExtension;
pub use extensions::Extensions;
pub(crate) use groups::{EligibilityGroups, GroupSet, MIXED_GROUP};
#[cfg(feature = "unstable")]
pub use lines::LineEntry;
#[cfg(feature = "unstable")]
pub use lint::{ActionGraph, GraphNode, GraphNodeKind, Link};
#[cfg(feature = "watch")]
pub use load::PackWatcher;
pub use load::{Disk, PackSource, is_pack_file};
pub(crate) use migrate::PackMigrator;
pub use scenario::Scenario;
pub(crate) use scenario::{Crowd, Cue, Expectation, Message, Plan, Rule};
#[cfg(feature = "unstable")]
pub(crate) use schema::DefinitionSource;
pub(crate) use snapshot::{DefinitionSnapshot, TreeSnapshot};

use crate::api::{Actions, Diagnostic, Error, LoadError, Sources, find};

/// Checked, compiled definitions, which any number of worlds can share. A clone is cheap.
#[derive(Clone)]
pub struct Pack {
    pub(crate) content: Arc<Content>,
    scenarios: Arc<[Scenario]>,
    warnings: Arc<[Diagnostic]>,
    lint_hints: Arc<lint::LintHints>,
    #[cfg_attr(not(feature = "unstable"), expect(dead_code, reason = "only the tools list a pack's lines"))]
    lines: Arc<[lines::ListedLine]>,
}

impl Pack {
    /// Loads every `.ron` and `.sud` file in a folder, at any depth, or one `.ron` file alone. If any file has an
    /// error, nothing is loaded. The path `pique:stealth` gives the built-in stealth library, here and in `uses`.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, LoadError> {
        Self::load_with(path, &Extensions::default())
    }

    /// Loads a pack that may use a game's own actions, functions, tasks and behaviours.
    pub fn load_with(path: impl AsRef<Path>, extensions: &Extensions) -> Result<Self, LoadError> {
        Disk.load(path.as_ref(), extensions)
    }

    /// Loads a pack of one file from its text.
    pub fn from_ron(text: &str) -> Result<Self, LoadError> {
        Self::from_files([("pack.ron", text)], &Extensions::default())
    }

    /// Loads a pack from the paths and contents of its files, such as those in a game's archive.
    ///
    /// Paths in `uses` are relative to the file that holds them, or failing that to a folder above it. A used pack or a
    /// level file that is not among the given files is read from the disk. A [`PackSource`] never touches the disk.
    pub fn from_files(
        files: impl IntoIterator<Item = (impl AsRef<Path>, impl AsRef<[u8]>)>,
        extensions: &Extensions,
    ) -> Result<Self, LoadError> {
        let mut loose = load::LooseFiles::default();
        for (path, bytes) in files {
            if !loose.add(path.as_ref(), bytes.as_ref()) {
                break;
            }
        }
        loose.load(extensions)
    }

    /// Returns warnings about things that loaded but are probably mistakes.
    pub fn warnings(&self) -> &[Diagnostic] {
        &self.warnings
    }

    /// Returns the pack's own scenarios, in order of name.
    pub fn scenarios(&self) -> &[Scenario] {
        &self.scenarios
    }

    /// Returns the scenario with this name.
    pub fn scenario(&self, name: &str) -> Result<&Scenario, Error> {
        let unknown = || Error::unknown("scenario", name, self.scenarios.iter().map(Scenario::name));
        self.scenarios.iter().find(|scenario| scenario.name() == name).ok_or_else(unknown)
    }

    /// Returns the `.ron` and `.sud` files that the pack was read from, including those of the packs that it uses.
    pub fn files(&self) -> impl Iterator<Item = &Path> {
        let files = self.content.layers.iter().flatten();
        files.filter_map(|&file| Some(self.content.sources.file(Span::new(file, 0..0))?.path.as_path()))
    }

    /// Returns the names of the pack's archetypes.
    pub fn archetypes(&self) -> impl ExactSizeIterator<Item = &str> {
        self.content.names.archetypes.iter()
    }

    /// Returns the names of the pack's tags.
    pub fn tags(&self) -> impl ExactSizeIterator<Item = &str> {
        self.content.names.tags.iter()
    }

    /// Returns the names of the pack's interests.
    pub fn interests(&self) -> impl ExactSizeIterator<Item = &str> {
        self.content.names.interests.iter()
    }

    /// Parses an interest's `data` as the game's own type. Returns `None` if the interest has no `data`.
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

    /// Returns one of the pack's named actions, for [`World::run`](crate::World::run).
    pub fn action(&self, name: &str) -> Result<Actions, Error> {
        let index: u32 = find("named action", &self.content.names.actions, name)?;
        Ok(Actions::new(&self.content.identity, self.content.actions[index as usize].clone()))
    }

    /// Compiles a list of actions, such as `[AddTag("Armed"), Say("Ready.")]`, for [`World::run`](crate::World::run).
    pub fn compile_actions(&self, ron: &str) -> Result<Actions, LoadError> {
        self.content.compile_actions(ron)
    }
}

impl Content {
    pub(crate) fn compile_actions(&self, ron: &str) -> Result<Actions, LoadError> {
        // The text gets a file number that the pack does not use, so that a run-time warning cannot point into the
        // wrong file.
        const FILE: u32 = Span::NOWHERE.file - 1;
        let (steps, mut problems) =
            self.compile_list(FILE, &Listing { ron: ron.into(), owner: "".into(), source: None });
        if !problems.has_errors() {
            return Ok(Actions::new(&self.identity, steps));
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
