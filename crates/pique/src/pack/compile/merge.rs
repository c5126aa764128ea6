//! Merges the definitions of a pack and of the packs that it uses.
//!
//! Every table is sorted by name, so that the order of the files does not affect the result.

use std::collections::BTreeSet;

use pique_core::expression::is_word;
use pique_core::source::{Problem, Span, Text};
use pique_core::{FactEntries, Facts, Problems, Value};
use pique_interest::InterestSource;
use pique_voice::rules::RulesSource;

use super::archetype::ArchetypeSource;
use super::conversations::Scripts;
use super::extends::{Extendable, extend_all};
use super::factions::{DisguiseSource, FactionSource};
use super::table::{Entry, Table};
use crate::api::Sources;
use crate::pack::declarations::Declaration;
use crate::pack::load::ParsedDefinition;
use crate::pack::scenario::ScenarioSource;
use crate::pack::schema::{AlertSource, DefinitionSource, NamedActionSource, TreeSource};

/// The definitions that remain after each pack has replaced those of the packs that it uses.
#[derive(Default)]
pub(in crate::pack) struct MergedDefinitions {
    pub tags: BTreeSet<String>,
    pub game_spawns: Vec<Text>,
    pub game_tags: Vec<Text>,
    pub agent_facts: Table<Value>,
    pub world_facts: Table<Value>,
    pub opinions: Table<Value>,
    /// The names of the opinions that `Tell` and `Radio` pass on.
    pub shared_opinions: BTreeSet<String>,
    pub alerts: Option<Entry<Vec<AlertSource>>>,
    pub factions: Table<FactionSource>,
    pub disguises: Table<DisguiseSource>,
    pub actions: Table<NamedActionSource>,
    pub archetypes: Table<Box<ArchetypeSource>>,
    pub interests: Table<Box<InterestSource>>,
    pub rules: Table<RulesSource>,
    pub trees: Table<Box<TreeSource>>,
    pub scenarios: Table<Box<ScenarioSource>>,
    pub scripts: Scripts,
    /// The game's extensions that the packs declare, in order.
    pub extensions: Vec<Declaration>,
}

/// Merges the packs in order. Only the last pack's scenarios are kept, but they may extend the others'.
pub(super) fn merge(
    packs: Vec<Vec<ParsedDefinition>>,
    sources: &Sources,
    problems: &mut Problems,
) -> MergedDefinitions {
    let mut all = MergedDefinitions::default();
    let (count, mut used_scenarios) = (packs.len(), Table::default());
    for (pack, written) in packs.into_iter().enumerate() {
        // A used pack's scenarios are never run, so their errors do not count.
        let (is_own, mut ignored) = (pack + 1 == count, Problems::default());
        for (definition, span) in written {
            let counts = is_own || !matches!(definition, DefinitionSource::Scenario(_));
            let problems = if counts { &mut *problems } else { &mut ignored };
            Merger { pack, span, sources, problems }.add(&mut all, definition);
        }
        extend_all("scenario", &mut all.scenarios, &used_scenarios, if is_own { problems } else { &mut ignored });
        if !is_own {
            all.scenarios.move_into(&mut used_scenarios);
        }
    }
    extend_all("archetype", &mut all.archetypes, &Table::default(), problems);
    all
}

impl MergedDefinitions {
    /// Reports each kind of definition that is over its limit. The limits are needed because some tables grow with the
    /// product of two of these counts.
    pub fn is_within_limits(&self, problems: &mut Problems) -> bool {
        const SMALL_LIMIT: usize = 10_000;
        const LARGE_LIMIT: usize = 200_000;
        let counts = [
            ("tags", self.tags.len(), SMALL_LIMIT),
            ("facts of agents", self.agent_facts.len(), SMALL_LIMIT),
            ("facts of the world", self.world_facts.len(), SMALL_LIMIT),
            ("opinions", self.opinions.len(), SMALL_LIMIT),
            ("alert levels", self.alerts.as_ref().map_or(0, |levels| levels.source.len()), SMALL_LIMIT),
            ("factions", self.factions.len(), SMALL_LIMIT),
            ("disguises", self.disguises.len(), SMALL_LIMIT),
            ("archetypes", self.archetypes.len(), SMALL_LIMIT),
            ("trees", self.trees.len(), SMALL_LIMIT),
            ("scenarios", self.scenarios.len(), SMALL_LIMIT),
            ("interests", self.interests.len(), LARGE_LIMIT),
            ("named actions", self.actions.len(), LARGE_LIMIT),
            ("sets of rules", self.rules.len(), LARGE_LIMIT),
        ];
        let before = problems.0.len();
        for (kind, count, limit) in counts.into_iter().filter(|(_, count, limit)| count > limit) {
            problems.error(Span::NOWHERE, format!("this pack has {count} {kind}, which is over the limit of {limit}"));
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

/// Adds one definition to the merged tables, and reports a clash with an earlier one.
struct Merger<'a> {
    pack: usize,
    span: Span,
    sources: &'a Sources,
    problems: &'a mut Problems,
}

impl Merger<'_> {
    fn add(&mut self, all: &mut MergedDefinitions, definition: DefinitionSource) {
        use DefinitionSource as Source;
        match definition {
            Source::Pack(pack) => {
                all.game_spawns.extend(pack.game_spawns);
                all.game_tags.extend(pack.game_tags);
            }
            Source::Extensions(declared) => all.extensions.extend(declared),
            Source::Tags(tags) => {
                self.problems.distinct("tag", &tags);
                all.tags.extend(tags.into_iter().map(|tag| tag.value));
            }
            Source::Facts(entries) => self.add_facts(&mut all.agent_facts, entries),
            Source::WorldFacts(entries) => self.add_facts(&mut all.world_facts, entries),
            Source::Opinions(entries) => self.add_facts(&mut all.opinions, entries),
            Source::SharedOpinions(entries) => {
                for (name, start) in &entries.0 {
                    if !matches!(start.value, Value::Number(_) | Value::Bool(_)) {
                        self.problems.error(
                            start.span,
                            "a shared opinion is a number or a bool, so that the higher value can win",
                        );
                    }
                    all.shared_opinions.insert(name.value.clone());
                }
                self.add_facts(&mut all.opinions, entries);
            }
            Source::Alerts(levels) => {
                if let Some(earlier) =
                    all.alerts.replace(self.entry(levels)).filter(|earlier| earlier.pack == self.pack)
                {
                    self.report_duplicate(
                        self.span,
                        "duplicate `Alerts`: a pack has one list of them".to_owned(),
                        earlier.span,
                    );
                }
            }
            Source::Faction(it) => self.add_named("faction", &mut all.factions, it.name.clone(), it.replaces, it),
            Source::Disguise(it) => self.add_named("disguise", &mut all.disguises, it.tag.clone(), it.replaces, it),
            Source::Action(it) => self.add_named("action", &mut all.actions, it.name.clone(), it.replaces, it),
            Source::Archetype(mut it) => {
                // An archetype that extends its own name inherits from the definition that it replaces.
                if let Some(replaced) = all.archetypes.get(&it.name).filter(|_| it.extends.as_ref() == Some(&it.name)) {
                    it.inherit(&replaced.source);
                    it.extends = replaced.source.extends.clone();
                }
                self.add_named("archetype", &mut all.archetypes, it.name.clone(), it.replaces, it);
            }
            Source::Rules(it) => self.add_named("rules", &mut all.rules, it.name.clone(), it.replaces, it),
            Source::Tree(it) => self.add_named("tree", &mut all.trees, it.located_name().clone(), it.replaces(), it),
            Source::Scenario(it) => self.add_named("scenario", &mut all.scenarios, it.name.clone(), false, it),
            // A script has no syntax for `replaces`, so it replaces a used pack's script by its name alone.
            Source::Script(name, script) => {
                let replaces = all.scripts.contains(name.as_str());
                self.add_named("conversation", &mut all.scripts, name, replaces, script);
            }
            Source::Interest(mut it) => {
                it.written_at(self.span);
                // An interest that extends its own name inherits from the definition that it replaces.
                if let Some(replaced) =
                    all.interests.get(it.name.as_str()).filter(|_| it.extends.as_ref() == Some(&it.name))
                {
                    it.inherit(&replaced.source);
                    it.extends = replaced.source.extends.clone();
                }
                self.add_named("interest", &mut all.interests, it.name.clone(), it.replaces, it);
            }
        }
    }

    fn entry<T>(&self, source: T) -> Entry<T> {
        Entry { source, span: self.span, pack: self.pack }
    }

    fn add_named<T>(&mut self, kind: &str, table: &mut Table<T>, name: Text, replaces: bool, source: T) {
        let earlier = table.insert(name.value.clone(), self.entry(source));
        self.check_replacement(kind, &name, replaces, earlier.map(|earlier| (earlier.pack, earlier.span)));
    }

    /// Checks a definition's `replaces` against the pack and the span of the earlier definition of its name, if any.
    fn check_replacement(&mut self, kind: &str, name: &Text, replaces: bool, earlier: Option<(usize, Span)>) {
        self.problems.distinct(kind, [name]);
        match earlier {
            Some((pack, span)) if pack == self.pack => {
                self.report_duplicate(name.span, format!("duplicate {kind} `{}`", name.value), span);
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
    fn add_facts(&mut self, table: &mut Table<Value>, entries: FactEntries) {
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
                self.report_duplicate(name.span, message, earlier.span);
            }
        }
    }

    fn report_duplicate(&mut self, span: Span, message: String, earlier: Span) {
        let help = self.sources.locate(earlier).map(|place| format!("the other is at {place}"));
        self.problems.push(Problem { help, ..Problem::error(span, message) });
    }
}
