//! The compiled definitions that a world runs.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use pique_core::action::{ActionSource, Listing, Steps};
use pique_core::source::{Severity, Span, parse_ron};
use pique_core::{DefinitionId, Name, Problems, TagSet, Vocabulary};
use pique_interest::Definition;

use super::compile::CompileContext;
use super::snapshot::TreeTexts;
use super::{
    Archetype, BoundConversation, BoundExtension, CompiledTree, DefinitionSnapshot, Extensions, Factions, Tree,
};
use crate::api::{Actions, Error, Sources};

/// One level of alert.
#[derive(Clone, Debug)]
pub(crate) struct AlertLevel {
    /// The seconds until an agent falls to the level below.
    pub decay: Option<f64>,
    pub acuity: f32,
}

/// A pack's compiled definitions. Each list is indexed by the id of its kind of definition.
///
/// A world that was loaded from a save may hold a copy to which [`PackMigrator`](super::PackMigrator) has appended
/// definitions.
#[derive(Clone)]
pub(crate) struct Content {
    /// The address of this value identifies one load of the pack. Migrated copies share it.
    pub identity: Arc<()>,
    pub names: Vocabulary,
    pub alerts: Vec<AlertLevel>,
    pub factions: Factions,
    pub archetypes: Vec<Archetype>,
    pub interests: Vec<Definition>,
    /// The source text of each interest, for saves.
    pub definition_snapshots: Vec<Arc<DefinitionSnapshot>>,
    /// The game's behaviour for each interest that names one.
    pub behaviours: Vec<Option<BoundExtension>>,
    /// The conversation of each interest that has one.
    pub conversations: Vec<Option<BoundConversation>>,
    /// For each interest, whether spawning it is certain to spawn it again in the same tick.
    pub respawns_forever: Vec<bool>,
    /// The interests that have `on_agents`.
    pub on_agents: Vec<DefinitionId>,
    /// Whether any role has a queue.
    pub has_queues: bool,
    /// The regions that any expression reads.
    pub regions_read: std::collections::BTreeSet<Name>,
    /// The opinions that `Tell` and `Radio` pass on.
    pub shared_opinions: Vec<pique_core::FactId>,
    /// Whether any expression outside the scenarios reads `in_view`.
    pub reads_in_view: bool,
    /// Whether anything reads `ally`, or a rule asks about anyone but its speaker.
    pub asks_about_allies: bool,
    /// For each faction, whether its members can read `unseen` outside the scenarios and the trees of roles.
    pub reads_unseen: Vec<bool>,
    /// For each role whose tree reads `unseen`, the tags of archetypes that it requires.
    pub tags_to_read_unseen: Vec<TagSet>,
    /// The named actions.
    pub actions: Vec<Steps>,
    pub situations: Vec<pique_voice::rules::Situation>,
    pub trees: Vec<Arc<CompiledTree>>,
    pub tree_texts: Arc<TreeTexts>,
    /// The action lists of the trees' tasks. A task holds an index into this list, so that threads do not contend for a
    /// reference count.
    pub tree_actions: Vec<Steps>,
    /// The built-in tree that takes an agent through a role.
    pub use_interest: Arc<Tree>,
    /// The text behind each code that the pack can put in a fact.
    pub texts: BTreeMap<u64, Name>,
    /// The best hearing of any archetype.
    pub best_hearing: f32,
    /// The longest range of sight of any archetype.
    pub longest_sight: f32,
    /// The greatest `lose_factor` of any archetype.
    pub max_lose_factor: f32,
    /// The greatest body radius of any archetype.
    pub widest_radius: f32,
    pub extensions: Extensions,
    pub sources: Sources,
    /// The file numbers of each pack, in order. Used packs come first.
    pub layers: Vec<Vec<u32>>,
    /// The folder that the pack was loaded from, if it was loaded from one.
    pub folder: Option<PathBuf>,
    /// Every file that its levels were read from.
    #[cfg_attr(not(feature = "watch"), expect(dead_code, reason = "only the watcher needs these"))]
    pub level_files: Vec<PathBuf>,
}

impl Content {
    /// Returns whether a span lies in one of the pack's own files, and not in a used pack's.
    pub(super) fn is_own(&self, span: Span) -> bool {
        self.layers.last().is_some_and(|files| files.binary_search(&span.file).is_ok())
    }

    /// Returns a context for compiling more definitions or actions against this content.
    pub(super) fn compile_context(&self) -> CompileContext<'_> {
        CompileContext::new(&self.names, &self.extensions, &self.sources)
    }

    /// Compiles a list of actions, and leaves out each action that has an error.
    pub fn compile_list(&self, file: u32, listing: &Listing) -> (Steps, Problems) {
        let mut context = self.compile_context();
        let written: Vec<ActionSource> = context.problems.ok(parse_ron(file, &listing.ron)).unwrap_or_default();
        let source = listing.source.as_ref().and_then(|name| self.names.interests.find(name));
        (context.with_actions(&listing.owner, source, &[], |actions| actions.list(&written)), context.problems)
    }

    /// Returns the steps of a game's action list. A list that was compiled for another pack is compiled again.
    pub fn steps_of(&self, actions: &Actions) -> Result<Steps, Error> {
        if let Some(steps) = actions.compiled_for(&self.identity) {
            return Ok(steps.clone());
        }
        let (steps, problems) = self.compile_list(Span::NOWHERE.file, &Listing::from(actions.clone()));
        match problems.0.into_iter().find(|problem| problem.severity == Severity::Error) {
            None => Ok(steps),
            Some(error) => Err(Error::BadValue(format!(
                "those actions have an error, or were compiled for another pack: {}",
                error.message
            ))),
        }
    }
}
