//! Merges the definitions of a pack and of the packs that it uses.
//!
//! Everything is kept in order of name, so that the order of the files changes nothing.

use std::collections::{BTreeMap, BTreeSet};

use pique_core::expression::is_word;
use pique_core::source::{Problem, Span, Text};
use pique_core::{FactEntries, Facts, Problems, Value};
use pique_interest::InterestSource;
use pique_voice::rules::RulesSource;

use super::archetype::ArchetypeSource;
use super::factions::{DisguiseSource, FactionSource};
use super::files::Written;
use super::scenario::ScenarioSource;
use super::source::{AlertSource, DefinitionSource, NamedActionSource, TreeSource};
use crate::api::Sources;

pub(super) struct Entry<T> {
    pub source: T,
    /// The whole definition.
    pub span: Span,
    /// Which pack it is from. Used packs come first.
    pub pack: usize,
}

pub(super) type Table<T> = BTreeMap<String, Entry<T>>;

#[derive(Default)]
pub(super) struct Gathered {
    pub tags: BTreeSet<String>,
    pub game_spawns: Vec<Text>,
    pub game_tags: Vec<Text>,
    pub agent_facts: Table<Value>,
    pub world_facts: Table<Value>,
    pub alerts: Option<Entry<Vec<AlertSource>>>,
    pub factions: Table<FactionSource>,
    pub disguises: Table<DisguiseSource>,
    pub actions: Table<NamedActionSource>,
    pub archetypes: Table<Box<ArchetypeSource>>,
    pub interests: Table<Box<InterestSource>>,
    pub rules: Table<RulesSource>,
    pub trees: Table<Box<TreeSource>>,
    pub scenarios: Table<Box<ScenarioSource>>,
    pub scripts: Table<Option<std::sync::Arc<pique_voice::script::Script>>>,
}

pub(super) fn gather(packs: Vec<Vec<Written>>, sources: &Sources, problems: &mut Problems) -> Gathered {
    let mut all = Gathered::default();
    let count = packs.len();
    for (pack, written) in packs.into_iter().enumerate() {
        for (definition, span) in written {
            if pack + 1 == count || !matches!(definition, DefinitionSource::Scenario(_)) {
                Merge { pack, span, sources, problems }.add(&mut all, definition);
            }
        }
    }
    all
}

impl Gathered {
    /// Reports each kind of which there are too many. Some tables grow with the product of two of these counts.
    pub fn is_within_limits(&self, problems: &mut Problems) -> bool {
        const FEW: usize = 10_000;
        const MANY: usize = 200_000;
        let counts = [
            ("tags", self.tags.len(), FEW),
            ("facts of agents", self.agent_facts.len(), FEW),
            ("facts of the world", self.world_facts.len(), FEW),
            ("alert levels", self.alerts.as_ref().map_or(0, |levels| levels.source.len()), FEW),
            ("factions", self.factions.len(), FEW),
            ("disguises", self.disguises.len(), FEW),
            ("archetypes", self.archetypes.len(), FEW),
            ("trees", self.trees.len(), FEW),
            ("scenarios", self.scenarios.len(), FEW),
            ("interests", self.interests.len(), MANY),
            ("named actions", self.actions.len(), MANY),
            ("sets of rules", self.rules.len(), MANY),
        ];
        let before = problems.0.len();
        for (kind, count, most) in counts.into_iter().filter(|(_, count, most)| count > most) {
            problems.error(Span::NOWHERE, format!("this pack has {count} {kind}, which is over the limit of {most}"));
        }
        problems.0.len() == before
    }
}

pub(super) fn facts_of(table: &Table<Value>) -> Facts {
    let mut facts = Facts::default();
    table.iter().for_each(|(name, entry)| facts.declare(name, entry.source.clone()));
    facts
}

pub(super) fn check_fact_names(entries: &FactEntries, problems: &mut Problems) {
    problems.distinct("fact", entries.0.iter().map(|(name, _)| name));
    for (name, _) in entries.0.iter().filter(|(name, _)| !is_word(name)) {
        let problem = Problem::error(name.span, format!("no expression could name the fact `{}`", name.value));
        problems.push(problem.with_help("use letters, digits and `_`, and do not start with a digit"));
    }
}

/// Adds one definition.
struct Merge<'a> {
    pack: usize,
    span: Span,
    sources: &'a Sources,
    problems: &'a mut Problems,
}

impl Merge<'_> {
    fn add(&mut self, all: &mut Gathered, definition: DefinitionSource) {
        use DefinitionSource as Source;
        match definition {
            Source::Pack(pack) => {
                all.game_spawns.extend(pack.game_spawns);
                all.game_tags.extend(pack.game_tags);
            }
            Source::Tags(tags) => {
                self.problems.distinct("tag", &tags);
                all.tags.extend(tags.into_iter().map(|tag| tag.value));
            }
            Source::Facts(entries) => self.facts(&mut all.agent_facts, entries),
            Source::WorldFacts(entries) => self.facts(&mut all.world_facts, entries),
            Source::Alerts(levels) => {
                if let Some(earlier) =
                    all.alerts.replace(self.entry(levels)).filter(|earlier| earlier.pack == self.pack)
                {
                    self.duplicate(
                        self.span,
                        "duplicate `Alerts`: a pack has one list of them".to_owned(),
                        earlier.span,
                    );
                }
            }
            Source::Faction(it) => self.named("faction", &mut all.factions, it.name.clone(), it.replaces, it),
            Source::Disguise(it) => self.named("disguise", &mut all.disguises, it.tag.clone(), it.replaces, it),
            Source::Action(it) => self.named("action", &mut all.actions, it.name.clone(), it.replaces, it),
            Source::Archetype(it) => self.named("archetype", &mut all.archetypes, it.name.clone(), it.replaces, it),
            Source::Rules(it) => self.named("rules", &mut all.rules, it.name.clone(), it.replaces, it),
            Source::Tree(it) => self.named("tree", &mut all.trees, it.located_name().clone(), it.replaces(), it),
            Source::Scenario(it) => self.named("scenario", &mut all.scenarios, it.name.clone(), false, it),
            // A script has nowhere to say `replaces`, so it takes the place of a used pack's by its name alone.
            Source::Script(name, script) => {
                let replaces = all.scripts.contains_key(name.as_str());
                self.named("conversation", &mut all.scripts, name, replaces, script);
            }
            Source::Interest(mut it) => {
                it.written_at(self.span);
                // One that extends its own name retunes the definition that it replaces.
                if let Some(replaced) =
                    all.interests.get(it.name.as_str()).filter(|_| it.extends.as_ref() == Some(&it.name))
                {
                    it.inherit(&replaced.source);
                    it.extends = replaced.source.extends.clone();
                }
                self.named("interest", &mut all.interests, it.name.clone(), it.replaces, it);
            }
        }
    }

    fn entry<T>(&self, source: T) -> Entry<T> {
        Entry { source, span: self.span, pack: self.pack }
    }

    fn named<T>(&mut self, kind: &str, table: &mut Table<T>, name: Text, replaces: bool, source: T) {
        self.problems.distinct(kind, [&name]);
        match table.insert(name.value.clone(), self.entry(source)) {
            Some(earlier) if earlier.pack == self.pack => {
                self.duplicate(name.span, format!("duplicate {kind} `{}`", name.value), earlier.span);
            }
            Some(_) if !replaces => {
                let problem = Problem::error(
                    name.span,
                    format!("duplicate {kind} `{}`: a used pack has one already", name.value),
                );
                self.problems.push(problem.with_help("add `replaces: true` to take its place"));
            }
            None if replaces => {
                let message = format!("this says `replaces: true`, but no used pack has the {kind} `{}`", name.value);
                self.problems.push(Problem::warning(name.span, message));
            }
            _ => {}
        }
    }

    /// A pack may give a used pack's fact another starting value, but not another type.
    fn facts(&mut self, table: &mut Table<Value>, entries: FactEntries) {
        check_fact_names(&entries, self.problems);
        for (name, value) in entries.0 {
            let entry = Entry { span: name.span, ..self.entry(value.value.clone()) };
            let clashes = |earlier: &Entry<Value>| {
                earlier.source.kind() != value.kind() || (earlier.pack == self.pack && earlier.source != value.value)
            };
            if let Some(earlier) = table.insert(name.value.clone(), entry).filter(clashes) {
                let message = format!(
                    "duplicate fact `{}`: it starts as {} here, and as {} before",
                    name.value, value.value, earlier.source
                );
                self.duplicate(name.span, message, earlier.span);
            }
        }
    }

    fn duplicate(&mut self, span: Span, message: String, earlier: Span) {
        let help = self.sources.locate(earlier).map(|place| format!("the other is at {place}"));
        self.problems.push(Problem { help, ..Problem::error(span, message) });
    }
}
