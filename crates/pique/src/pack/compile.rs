//! Turns gathered definitions into a pack, reporting every problem in one pass.

use std::collections::BTreeSet;
use std::sync::Arc;

use pique_core::action::{ActionCompiler, Mention};
use pique_core::expression::{MAX_ARGUMENTS, Setting};
use pique_core::source::{Span, Text};
use pique_core::{DefinitionId, Facts, Kind, MAX_SECONDS, Name, Names, Problems, Value, Vocabulary, text_code};
use pique_interest::{Definition, InterestSource, Links};

use super::files::{Files, Written};
use super::gather::{Gathered, check_fact_names, facts_of, gather};
use super::lints::Intent;
use super::rules::Rulebook;
use super::snapshot::{DefinitionSnapshot, TreeTexts};
use super::source::AlertSource;
use super::trees::{DEFAULT_TREE, compile_trees, compile_use_interest, default_tree};
use super::{AlertLevel, Content, Extensions, Factions, Pack, Scenario, chains, conversations, mentions};
use crate::api::{LoadError, Sources};

/// What every part of a compilation shares.
pub(crate) struct Session<'a> {
    pub names: &'a Vocabulary,
    pub extensions: &'a Extensions,
    pub sources: &'a Sources,
    pub problems: Problems,
    pub mentions: Vec<Mention>,
    /// Text that a fact or a blackboard entry may come to hold.
    pub texts: BTreeSet<Name>,
    /// The level of every scenario, if that is not to be built from what it says.
    pub level: Option<crate::api::Level>,
}

impl<'a> Session<'a> {
    pub fn new(names: &'a Vocabulary, extensions: &'a Extensions, sources: &'a Sources) -> Self {
        let (problems, mentions, texts, level) = Default::default();
        Self { names, extensions, sources, problems, mentions, texts, level }
    }

    /// Compiles one interest, whose `source` is `id` if the pack has it.
    pub(super) fn interest(&mut self, source: &InterestSource, id: Option<DefinitionId>, trees: &Names) -> Definition {
        let behaviours = &self.extensions.behaviours;
        let links = Links { trees, behaviours: &|name, raw| behaviours.check("behaviour", name, raw) };
        self.within(source.name.span, |session| {
            session.with_actions(&source.name, id, &[], |actions| pique_interest::compile(source, links, actions))
        })
    }

    /// Runs `compile` with a compiler for the actions and expressions of the definition called `owner`.
    pub fn with_actions<T>(
        &mut self,
        owner: &str,
        source: Option<DefinitionId>,
        entries: &[(&str, Kind)],
        compile: impl FnOnce(&mut ActionCompiler<'_>) -> T,
    ) -> T {
        compile(&mut ActionCompiler {
            setting: Setting { vocabulary: self.names, source, entries },
            owner,
            binder: &|name, raw| self.extensions.actions.check("game action", name, raw),
            problems: &mut self.problems,
            mentions: &mut self.mentions,
        })
    }

    /// Runs `compile`, and places at `span` each new problem that has no nearer place.
    pub fn within<T>(&mut self, span: Span, compile: impl FnOnce(&mut Self) -> T) -> T {
        let before = self.problems.0.len();
        let compiled = compile(self);
        self.problems.0[before..]
            .iter_mut()
            .filter(|problem| problem.span == Span::NOWHERE)
            .for_each(|problem| problem.span = span);
        compiled
    }

    pub fn note_texts(&mut self, values: impl IntoIterator<Item = Value>) {
        self.texts.extend(
            values.into_iter().filter_map(|value| if let Value::Text(text) = value { Some(text) } else { None }),
        );
    }
}

pub(super) fn compile(files: Files, extensions: &Extensions) -> Result<Pack, LoadError> {
    let Files { sources, mut problems, packs, level, damage, .. } = files;
    let files_of =
        |pack: &Vec<Written>| pack.iter().map(|(_, span)| span.file).collect::<BTreeSet<_>>().into_iter().collect();
    let layers = packs.iter().map(files_of).collect();
    let (own_pack, mut later) = (packs.len().saturating_sub(1), Problems::default());
    let mut all = gather(packs, &sources, &mut later);
    if !all.is_within_limits(&mut problems) {
        return Err(LoadError { diagnostics: sources.diagnostics(problems.0) });
    }
    let mut interests: Vec<InterestSource> = all.interests.values().map(|entry| (*entry.source).clone()).collect();
    let levels = all.alerts.take().map(|entry| (entry.source, entry.span));
    let (names, alerts) = vocabulary(&all, &mut interests, levels, extensions, &mut later);
    let intent = Intent::new(&all, &names, own_pack, &mut later).into();
    let mut session = Session { problems: later, level, ..Session::new(&names, extensions, &sources) };
    let compiled = definitions(&all, &interests, alerts, layers, &mut session);
    problems.0.extend(session.problems.0.into_iter().filter(|problem| damage.leaves_real(problem)));
    let has_errors = problems.has_errors();
    let diagnostics = sources.diagnostics(problems.0);
    match compiled {
        Some((content, plans)) if !has_errors => {
            let content = Arc::new(content);
            let scenarios = plans.into_iter().map(|plan| Scenario::new(&content, plan)).collect();
            Ok(Pack { content, scenarios, intent, warnings: diagnostics.into() })
        }
        _ => Err(LoadError { diagnostics }),
    }
}

fn vocabulary(
    all: &Gathered,
    interests: &mut [InterestSource],
    levels: Option<(Vec<AlertSource>, Span)>,
    extensions: &Extensions,
    problems: &mut Problems,
) -> (Vocabulary, Vec<AlertLevel>) {
    let interest_names: Names = all.interests.keys().map(String::as_str).collect();
    chains::apply_extends(interests, &interest_names, problems);
    let interest_facts = interests.iter().map(|interest| {
        let (entries, mut facts) = (interest.facts().cloned().unwrap_or_default(), Facts::default());
        check_fact_names(&entries, problems);
        entries.0.into_iter().for_each(|(name, value)| facts.declare(&name, value.value));
        facts
    });
    let interest_facts = interest_facts.collect();
    for (signature, _) in
        extensions.functions.iter().filter(|(signature, _)| signature.parameters.len() > MAX_ARGUMENTS)
    {
        problems.error(
            Span::NOWHERE,
            format!("the game's function `{}` takes more than {MAX_ARGUMENTS} arguments", signature.name),
        );
    }
    let of_archetypes = all.archetypes.values().map(|entry| entry.source.faction_name().as_str());
    let factions: BTreeSet<&str> = of_archetypes.chain(all.factions.keys().map(String::as_str)).collect();
    let (alert_names, alerts) = alert_levels(levels, problems);
    let names = Vocabulary {
        tags: all.tags.iter().map(String::as_str).collect(),
        alerts: alert_names,
        archetypes: all.archetypes.keys().map(String::as_str).collect(),
        factions: factions.into_iter().collect(),
        interests: interest_names,
        roles: interests.iter().flat_map(InterestSource::role_names).collect(),
        actions: all.actions.keys().map(String::as_str).collect(),
        agent_facts: facts_of(&all.agent_facts),
        world_facts: facts_of(&all.world_facts),
        interest_facts,
        functions: extensions.functions.iter().map(|(signature, _)| signature.clone()).collect(),
    };
    (names, alerts)
}

fn alert_levels(written: Option<(Vec<AlertSource>, Span)>, problems: &mut Problems) -> (Names, Vec<AlertLevel>) {
    let usual = [("Idle", None), ("Suspicious", Some(15.0)), ("Searching", Some(30.0)), ("Combat", Some(60.0))];
    let usual = usual.map(|(name, decay): (&str, Option<f64>)| AlertSource {
        name: Text::from(name),
        decay: decay.map(Into::into),
        acuity: None,
    });
    let (levels, span) = written.unwrap_or((usual.into(), Span::NOWHERE));
    if levels.is_empty() {
        problems.error(span, "`Alerts` needs at least one level");
    }
    problems.distinct("alert level", levels.iter().map(|level| &level.name));
    let compiled = levels.iter().map(|level| AlertLevel {
        decay: level.decay.as_ref().map(|decay| problems.within("`decay`", decay, 0.0..=MAX_SECONDS)),
        acuity: problems.within_or("`acuity`", &level.acuity, 0.0..=1000.0, 1.0) as f32,
    });
    let compiled = compiled.collect();
    (levels.iter().map(|level| level.name.as_str()).collect(), compiled)
}

fn definitions(
    all: &Gathered,
    interests: &[InterestSource],
    alerts: Vec<AlertLevel>,
    layers: Vec<Vec<u32>>,
    session: &mut Session<'_>,
) -> Option<(Content, Vec<crate::pack::Plan>)> {
    let (names, extensions) = (session.names, session.extensions);
    let built_in = session.problems.ok(default_tree()).filter(|_| !all.trees.contains_key(DEFAULT_TREE));
    let tree_sources: Vec<_> = all.trees.values().map(|entry| &*entry.source).chain(&built_in).collect();
    let tree_names: Names = tree_sources.iter().map(|tree| tree.name()).collect();
    let mut tree_actions = Vec::new();
    let trees = compile_trees(&tree_sources, &mut tree_actions, session);
    let tree_texts = TreeTexts::new(tree_names.clone(), &tree_sources, all, session.sources).into();

    let actions = all.actions.iter().map(|(name, entry)| {
        session.within(entry.span, |session| {
            session.with_actions(name, None, &[], |actions| actions.list(&entry.source.run))
        })
    });
    let actions: Vec<_> = actions.collect();

    let written = interests;
    let interests: Vec<_> = (written.iter().zip(0..))
        .map(|(source, id)| session.interest(source, Some(DefinitionId(id)), &tree_names))
        .collect();
    let is_endless = chains::check_cycles(&actions, &interests, names, &mut session.problems);

    let scripts = all.scripts.iter().map(|(name, entry)| (name.clone(), entry.source.clone())).collect();
    let talks = interests
        .iter()
        .zip(&names.interest_facts)
        .map(|(it, facts)| conversations::bind(it, facts, &scripts, session));
    let talks: Vec<_> = talks.collect();
    let definition_snapshots = written
        .iter()
        .zip(&talks)
        .map(|(source, talk)| DefinitionSnapshot::new(source, talk.as_ref(), session.sources).into());
    let definition_snapshots = definition_snapshots.collect();

    let rules = Rulebook::compile(all, &actions, session);
    let factions = Factions::compile(all, names, &mut session.problems);
    let archetypes = all.archetypes.values().map(|entry| {
        session.note_texts(entry.source.facts.0.iter().map(|(_, value)| value.value.clone()));
        entry.source.compile(names, &tree_names, &rules, &mut session.problems)
    });
    let archetypes: Vec<_> = archetypes.collect();

    let shared_mentions = std::mem::take(&mut session.mentions);
    let scenarios = all.scenarios.values().filter_map(|entry| {
        let plan = session.within(entry.span, |session| entry.source.compile(&archetypes, session));
        let mentions = std::mem::take(&mut session.mentions);
        Some((plan?, mentions))
    });
    let scenarios: Vec<_> = scenarios.collect();
    let situations = all.rules.values().flat_map(|entry| entry.source.raised_by_name()).collect();
    mentions::check_all(&shared_mentions, &scenarios, &interests, &situations, &mut session.problems);

    let archetypes: Vec<_> = archetypes.into_iter().collect::<Option<_>>()?;
    let trees = trees?;
    let content = Content {
        identity: Arc::new(()),
        definition_snapshots,
        tree_texts,
        layers,
        names: names.clone(),
        behaviours: interests.iter().map(|interest| extensions.behaviours.bind(interest.behaviour.as_ref()?)).collect(),
        use_interest: compile_use_interest(&mut session.problems)?.into(),
        texts: known_texts(session).map(|text| (text_code(&text).to_bits(), text)).collect(),
        best_hearing: archetypes.iter().map(|archetype| archetype.hearing).fold(0.0, f32::max),
        widest_radius: archetypes.iter().map(|archetype| archetype.radius).fold(0.0, f32::max),
        loosest_sight: archetypes.iter().map(|archetype| archetype.sight.settings().lose_factor).fold(1.0, f32::max),
        longest_sight: archetypes.iter().map(|archetype| archetype.sight.reach()).fold(0.0, f32::max),
        situations: rules.situations,
        extensions: extensions.clone(),
        sources: session.sources.clone(),
        alerts,
        factions,
        archetypes,
        interests,
        is_endless,
        talks,
        actions,
        trees,
        tree_actions,
    };
    Some((content, scenarios.into_iter().map(|(plan, _)| plan).collect()))
}

fn known_texts<'a>(session: &'a mut Session<'_>) -> impl Iterator<Item = Name> + 'a {
    let names = session.names;
    let tables = [&names.agent_facts, &names.world_facts].into_iter().chain(&names.interest_facts);
    session.note_texts(tables.flat_map(Facts::all).map(|fact| fact.start.clone()));
    let lists = [&names.archetypes, &names.factions, &names.interests, &names.roles];
    lists.into_iter().flat_map(Names::iter).chain([""]).map(Name::from).chain(session.texts.iter().cloned())
}
