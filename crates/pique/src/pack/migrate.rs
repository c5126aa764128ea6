//! Adds to a pack's content the definitions that a save still needs and the pack no longer has.
//!
//! The additions are compiled against the current pack. Any part of them that names something which has been removed is
//! left out and reported.

use std::sync::Arc;

use pique_core::action::{Listing, Steps};
use pique_core::source::{Problem, Severity, Span, parse_ron};
use pique_core::{ArchetypeId, DefinitionId, Name, Problems};
use pique_interest::InterestSource;
use pique_voice::script::Script;

use super::compile::{ArchetypeSource, Entry, Rulebook, Table, bind_conversation, compile_trees};
use super::schema::DefinitionSource;
use super::{CompiledTree, Content, DefinitionSnapshot, TreeSnapshot};

/// A file number that no file has, for text that comes from a save.
const NO_FILE: u32 = Span::NOWHERE.file;
/// The archetype and the faction of agents whose archetype has been removed, until those agents have despawned.
const REMOVED_NAME: &str = "(removed)";
/// Sets of roles are stored as the bits of a `u64`.
const MAX_ROLES: usize = u64::BITS as usize;

/// Builds the content for a world that is being loaded from a save.
pub(crate) struct PackMigrator<'a> {
    /// The content as the pack has it.
    pub pack: &'a Content,
    /// The content with the additions. It shares the pack's allocation until the first addition.
    pub content: Arc<Content>,
    warnings: std::collections::BTreeSet<String>,
}

impl<'a> PackMigrator<'a> {
    pub fn new(pack: &'a Arc<Content>) -> Self {
        Self { pack, content: pack.clone(), warnings: Default::default() }
    }

    /// Returns whether an archetype's name is that of the one which stands in for those that have been removed.
    pub fn is_placeholder(archetype: &str) -> bool {
        archetype.trim_end() == REMOVED_NAME
    }

    pub fn report(&mut self, warning: String) {
        self.warnings.insert(warning);
    }

    pub fn finish(self) -> (Arc<Content>, Vec<Problem>) {
        (self.content, self.warnings.into_iter().map(|warning| Problem::warning(Span::NOWHERE, warning)).collect())
    }

    fn report_errors(&mut self, what: &str, problems: Problems) {
        let errors = problems.0.into_iter().filter(|problem| problem.severity == Severity::Error);
        self.warnings.extend(errors.map(|problem| format!("part of {what} was left out: {}", problem.message)));
    }

    /// Compiles the actions that a save had queued.
    pub fn actions(&mut self, listing: &Listing) -> Steps {
        let (steps, problems) = self.pack.compile_list(NO_FILE, listing);
        self.report_errors("a waiting action", problems);
        steps
    }

    /// Adds an older version of the interest `kind`, for a running activation to finish with. Returns `None` if the
    /// snapshot's text is invalid.
    pub fn old_interest(&mut self, kind: DefinitionId, snapshot: DefinitionSnapshot) -> Option<DefinitionId> {
        let name = self.content.interests[kind.index()].name.clone();
        let mut chain = snapshot.texts.iter().map(|text| match parse_ron(NO_FILE, text) {
            Ok(DefinitionSource::Interest(source)) => Some(*source),
            _ => None,
        });
        let mut source = chain.next()??;
        for base in chain {
            source.inherit(&base?);
        }
        self.add_interest(name, source, Some(kind), snapshot)
    }

    /// Adds an interest that does nothing, in place of one that has been removed from the pack.
    pub fn removed_interest(&mut self, name: &Name) -> Option<DefinitionId> {
        self.add_interest(name.clone(), parse_ron(NO_FILE, r#"(name: "")"#).ok()?, None, DefinitionSnapshot::default())
    }

    fn add_interest(
        &mut self,
        name: Name,
        mut source: InterestSource,
        kind: Option<DefinitionId>,
        snapshot: DefinitionSnapshot,
    ) -> Option<DefinitionId> {
        source.name = name.as_str().into();
        let (pack, mut context) = (self.pack, self.pack.compile_context());
        let kind = kind.filter(|kind| kind.index() < pack.interests.len());
        let facts = kind.map(|kind| pack.names.interest_facts[kind.index()].clone()).unwrap_or_default();
        let definition = context.interest(&source, kind, &pack.tree_texts.names);
        let problems_before = context.problems.0.len();
        let talk = definition.conversation.as_ref().zip(snapshot.script.as_ref()).and_then(|(name, text)| {
            let script = Script::compile(NO_FILE, name, text, &mut Vec::new()).map(Arc::new);
            let mut scripts = Table::default();
            scripts.insert(name.value.clone(), Entry { source: script, span: Span::NOWHERE, pack: 0 });
            bind_conversation(&definition, &facts, &scripts, &mut context)
        });
        // A conversation cannot continue with a part missing, so any error drops all of it.
        let talk = talk.filter(|_| context.problems.0.len() == problems_before);
        self.report_errors(&format!("a running `{name}`"), context.problems);
        if !(1..=MAX_ROLES).contains(&definition.roles.len()) {
            return None;
        }
        let content = Arc::make_mut(&mut self.content);
        content.behaviours.push(definition.behaviour.as_ref().and_then(|call| pack.extensions.behaviours.bind(call)));
        content.has_queues |= definition.has_queue();
        content.interests.push(definition);
        content.definition_snapshots.push(snapshot.into());
        content.conversations.push(talk);
        content.respawns_forever.push(false);
        content.names.interest_facts.push(facts);
        Some(DefinitionId(content.interests.len() as u32 - 1))
    }

    /// Returns the one archetype that stands in for all removed archetypes, and adds it on first use.
    pub fn removed_archetype(&mut self) -> Option<ArchetypeId> {
        if self.content.archetypes.len() == self.pack.archetypes.len() {
            let content = Arc::make_mut(&mut self.content);
            let source: ArchetypeSource = parse_ron(NO_FILE, &format!("(name: {REMOVED_NAME:?})")).ok()?;
            let unused = (0..)
                .map(|extra| REMOVED_NAME.to_owned() + &" ".repeat(extra))
                .find(|name| !content.names.archetypes.contains(name))?;
            content.names.archetypes.add::<u32>(&unused);
            content.names.factions.add::<u32>(REMOVED_NAME);
            content.factions.grow(content.names.factions.len());
            let trees = &content.tree_texts.names;
            content.archetypes.push(source.compile(
                &content.names,
                trees,
                &Rulebook::default(),
                &mut Problems::default(),
            )?);
        }
        Some(ArchetypeId(self.pack.archetypes.len() as u32))
    }

    /// Compiles an older version of a tree, so that an agent can exit its states properly.
    pub fn old_tree(&mut self, snapshot: &TreeSnapshot) -> Option<Arc<CompiledTree>> {
        let sources = snapshot.iter().map(|text| match parse_ron(NO_FILE, text) {
            Ok(DefinitionSource::Tree(source)) => Some(*source),
            _ => None,
        });
        let sources: Vec<_> = sources.collect::<Option<_>>()?;
        let actions = &mut Arc::make_mut(&mut self.content).tree_actions;
        compile_trees(&sources.iter().collect::<Vec<_>>(), actions, &mut self.pack.compile_context())?
            .into_iter()
            .next()
    }
}
