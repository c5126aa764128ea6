//! Adds to a pack's content what a save still needs and the pack no longer has.
//!
//! All of it is compiled against the pack as it is now. Whatever in it names something that has gone is left out, and
//! reported.

use std::sync::Arc;

use pique_core::action::{ActionSource, Listing, Steps};
use pique_core::source::{Problem, Severity, Span, parse_ron};
use pique_core::{ArchetypeId, DefinitionId, Name, Problems};
use pique_interest::InterestSource;
use pique_voice::script::Script;

use super::archetype::ArchetypeSource;
use super::rules::Rulebook;
use super::source::DefinitionSource;
use super::trees::compile_trees;
use super::{CompiledTree, Content, DefinitionSnapshot, Session, TreeSnapshot, conversations};
use crate::api::{Actions, Error};

/// A number that no file has.
const NO_FILE: u32 = Span::NOWHERE.file;
/// What the agents of an archetype that has gone belong to, for as long as it takes them to leave.
const REMOVED: &str = "(removed)";
/// Each role has a bit in a word.
const MOST_ROLES: usize = u64::BITS as usize;

impl Content {
    fn session(&self) -> Session<'_> {
        Session::new(&self.names, &self.extensions, &self.sources)
    }

    /// Compiles a list of actions, and leaves out those that have a fault.
    pub fn compile_list(&self, file: u32, listing: &Listing) -> (Steps, Problems) {
        let mut session = self.session();
        let written: Vec<ActionSource> = session.problems.ok(parse_ron(file, &listing.ron)).unwrap_or_default();
        let source = listing.source.as_ref().and_then(|name| self.names.interests.find(name));
        (session.with_actions(&listing.owner, source, &[], |actions| actions.list(&written)), session.problems)
    }

    /// Returns the steps of a game's action list. A list that was compiled for another pack is compiled again.
    pub fn steps_of(&self, actions: &Actions) -> Result<Steps, Error> {
        if let Some(steps) = actions.compiled_for(&self.identity) {
            return Ok(steps.clone());
        }
        let (steps, problems) = self.compile_list(NO_FILE, &Listing::from(actions.clone()));
        match problems.0.into_iter().find(|problem| problem.severity == Severity::Error) {
            None => Ok(steps),
            Some(error) => {
                Err(Error::BadValue(format!("those actions were compiled for another pack: {}", error.message)))
            }
        }
    }
}

pub(crate) struct PackMigrator<'a> {
    pub pack: &'a Content,
    /// The pack's own, until something is added.
    pub content: Arc<Content>,
    notes: std::collections::BTreeSet<String>,
}

impl<'a> PackMigrator<'a> {
    pub fn new(pack: &'a Arc<Content>) -> Self {
        Self { pack, content: pack.clone(), notes: Default::default() }
    }

    pub fn report(&mut self, note: String) {
        self.notes.insert(note);
    }

    pub fn finish(self) -> (Arc<Content>, Vec<Problem>) {
        (self.content, self.notes.into_iter().map(|note| Problem::warning(Span::NOWHERE, note)).collect())
    }

    fn report_faults(&mut self, what: &str, problems: Problems) {
        let errors = problems.0.into_iter().filter(|problem| problem.severity == Severity::Error);
        self.notes.extend(errors.map(|problem| format!("part of {what} was left out: {}", problem.message)));
    }

    pub fn actions(&mut self, listing: &Listing) -> Steps {
        let (steps, problems) = self.pack.compile_list(NO_FILE, listing);
        self.report_faults("a waiting action", problems);
        steps
    }

    /// Adds a version of the interest `kind` for an activation to finish on. `None` if its text makes no sense.
    pub fn edition(&mut self, kind: DefinitionId, edition: DefinitionSnapshot) -> Option<DefinitionId> {
        let name = self.content.interests[kind.index()].name.clone();
        let mut parts = edition.texts.iter().map(|text| match parse_ron(NO_FILE, text) {
            Ok(DefinitionSource::Interest(source)) => Some(*source),
            _ => None,
        });
        let mut source = parts.next()??;
        for base in parts {
            source.inherit(&base?);
        }
        self.add_interest(name, source, Some(kind), edition)
    }

    /// Adds an interest that does nothing, in place of one that has gone.
    pub fn removed_interest(&mut self, name: &Name) -> Option<DefinitionId> {
        self.add_interest(name.clone(), parse_ron(NO_FILE, r#"(name: "")"#).ok()?, None, DefinitionSnapshot::default())
    }

    fn add_interest(
        &mut self,
        name: Name,
        mut source: InterestSource,
        kind: Option<DefinitionId>,
        edition: DefinitionSnapshot,
    ) -> Option<DefinitionId> {
        source.name = name.as_str().into();
        let (pack, mut session) = (self.pack, self.pack.session());
        let kind = kind.filter(|kind| kind.index() < pack.interests.len());
        let facts = kind.map(|kind| pack.names.interest_facts[kind.index()].clone()).unwrap_or_default();
        let definition = session.interest(&source, kind, &pack.tree_texts.names);
        let faults_before = session.problems.0.len();
        let talk = definition.conversation.as_ref().zip(edition.script.as_ref()).and_then(|(name, text)| {
            let script = Script::compile(NO_FILE, name, text, &mut Vec::new()).map(Arc::new);
            conversations::bind(&definition, &facts, &[(name.value.clone(), script)].into(), &mut session)
        });
        // A script cannot go on with a part missing.
        let talk = talk.filter(|_| session.problems.0.len() == faults_before);
        self.report_faults(&format!("a running `{name}`"), session.problems);
        if !(1..=MOST_ROLES).contains(&definition.roles.len()) {
            return None;
        }
        let content = Arc::make_mut(&mut self.content);
        content.behaviours.push(definition.behaviour.as_ref().and_then(|call| pack.extensions.behaviours.bind(call)));
        content.interests.push(definition);
        content.definition_snapshots.push(edition.into());
        content.talks.push(talk);
        content.is_endless.push(false);
        content.names.interest_facts.push(facts);
        Some(DefinitionId(content.interests.len() as u32 - 1))
    }

    /// The archetype that stands for all those that have gone.
    pub fn removed_archetype(&mut self) -> Option<ArchetypeId> {
        if self.content.archetypes.len() == self.pack.archetypes.len() {
            let content = Arc::make_mut(&mut self.content);
            let source: ArchetypeSource = parse_ron(NO_FILE, &format!("(name: {REMOVED:?})")).ok()?;
            let unused = (0..)
                .map(|extra| REMOVED.to_owned() + &" ".repeat(extra))
                .find(|name| !content.names.archetypes.contains(name))?;
            content.names.archetypes.add::<u32>(&unused);
            content.names.factions.add::<u32>(REMOVED);
            content.factions.admit(content.names.factions.len());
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

    /// An earlier version of a tree, so that its states can be left properly.
    pub fn old_tree(&mut self, edition: &TreeSnapshot) -> Option<Arc<CompiledTree>> {
        let sources = edition.iter().map(|text| match parse_ron(NO_FILE, text) {
            Ok(DefinitionSource::Tree(source)) => Some(*source),
            _ => None,
        });
        let sources: Vec<_> = sources.collect::<Option<_>>()?;
        let actions = &mut Arc::make_mut(&mut self.content).tree_actions;
        compile_trees(&sources.iter().collect::<Vec<_>>(), actions, &mut self.pack.session())?.into_iter().next()
    }
}
