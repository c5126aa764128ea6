//! Compiles parsed definitions into a pack, and reports every problem in one pass.
//!
//! [`merge`] combines the definitions of all the packs, and [`vocabulary`] gives every name an id. Each kind of
//! definition is then compiled against those ids.

mod archetype;
mod context;
mod conversations;
mod cycles;
mod extends;
mod factions;
mod merge;
mod rules;
mod table;
mod tasks;
mod trees;
mod undeclared_names;
mod vocabulary;

use std::collections::BTreeMap;
use std::sync::Arc;

use pique_core::{DefinitionId, Name, Names, Problems, text_code};
use pique_interest::InterestSource;

pub(crate) use archetype::Archetype;
pub(super) use archetype::ArchetypeSource;
pub(super) use context::CompileContext;
pub(super) use conversations::bind_conversation;
pub(crate) use conversations::{BoundConversation, ScriptEvent, ScriptVariable};
pub(super) use cycles::format_cycle;
pub(super) use extends::Extendable;
pub(crate) use factions::Factions;
pub(super) use factions::{DisguiseSource, FactionSource};
pub(super) use merge::MergedDefinitions;
pub(super) use rules::Rulebook;
pub(super) use table::{Entry, Table};
pub(super) use tasks::TaskSource;
pub(crate) use tasks::{Condition, Goal, Task, Test};
pub(crate) use trees::{CompiledTree, Tree, expression_kind};
pub(super) use trees::{DEFAULT_TREE_TEXT, compile_trees};

use super::content::AlertLevel;
use super::lint::LintHints;
use super::load::{ParsedDefinition, ParsedPacks};
use super::snapshot::{DefinitionSnapshot, TreeTexts};
use super::{Content, Extensions, Pack, Plan, Scenario};
use crate::api::LoadError;
use trees::{DEFAULT_TREE, compile_use_interest, default_tree};

/// Compiles the last of the parsed packs, together with the packs that it uses.
pub(super) fn compile(parsed: ParsedPacks, extensions: &Extensions) -> Result<Pack, LoadError> {
    let ParsedPacks { sources, mut problems, packs, level_override, losses } = parsed;
    let layers = packs.iter().map(|pack| file_numbers(pack)).collect();
    let own_pack = packs.len().saturating_sub(1);
    // These are kept apart from the parser's problems, because some may only be consequences of a parse error.
    let mut compile_problems = Problems::default();
    let mut all = merge::merge(packs, &sources, &mut compile_problems);
    if !all.is_within_limits(&mut problems) {
        return Err(LoadError { diagnostics: sources.diagnostics(problems.0) });
    }
    let mut interests: Vec<InterestSource> = all.interests.values().map(|entry| (*entry.source).clone()).collect();
    let levels = all.alerts.take().map(|entry| (entry.source, entry.span));
    let (names, alerts) = vocabulary::build(&all, &mut interests, levels, extensions, &mut compile_problems);
    let lint_hints = LintHints::new(&all, &names, own_pack, &mut compile_problems).into();
    let mut context = CompileContext {
        problems: compile_problems,
        level_override,
        ..CompileContext::new(&names, extensions, &sources)
    };
    let compiled = compile_definitions(&all, &interests, alerts, layers, &mut context);
    problems.0.extend(context.problems.0.into_iter().filter(|problem| losses.should_report(problem)));
    let has_errors = problems.has_errors();
    let diagnostics = sources.diagnostics(problems.0);
    match compiled {
        Some((content, plans)) if !has_errors => {
            let content = Arc::new(content);
            let scenarios = plans.into_iter().map(|plan| Scenario::new(&content, plan)).collect();
            Ok(Pack { content, scenarios, lint_hints, warnings: diagnostics.into() })
        }
        _ => Err(LoadError { diagnostics }),
    }
}

/// Returns the numbers of the files that hold a pack's definitions. They are in order, because the definitions are.
fn file_numbers(pack: &[ParsedDefinition]) -> Vec<u32> {
    let mut files: Vec<u32> = pack.iter().map(|(_, span)| span.file).collect();
    files.dedup();
    files
}

/// Compiles every definition. Returns `None` if an error leaves a part missing that the content needs.
fn compile_definitions(
    all: &MergedDefinitions,
    interests: &[InterestSource],
    alerts: Vec<AlertLevel>,
    layers: Vec<Vec<u32>>,
    context: &mut CompileContext<'_>,
) -> Option<(Content, Vec<Plan>)> {
    let (names, extensions) = (context.names, context.extensions);
    let built_in = context.problems.ok(default_tree()).filter(|_| !all.trees.contains(DEFAULT_TREE));
    let tree_sources: Vec<_> = all.trees.values().map(|entry| &*entry.source).chain(&built_in).collect();
    let tree_names: Names = tree_sources.iter().map(|tree| tree.name()).collect();
    let mut tree_actions = Vec::new();
    let trees = compile_trees(&tree_sources, &mut tree_actions, context);
    let tree_texts = TreeTexts::new(tree_names.clone(), &tree_sources, all, context.sources).into();

    let actions = all.actions.iter().map(|(name, entry)| {
        context.with_fallback_span(entry.span, |context| context.action_list(name, &entry.source.run))
    });
    let actions: Vec<_> = actions.collect();

    let written = interests;
    let interests: Vec<_> = (written.iter().zip(0..))
        .map(|(source, id)| context.interest(source, Some(DefinitionId(id)), &tree_names))
        .collect();
    let respawns_forever = cycles::check_cycles(&actions, &interests, names, &mut context.problems);

    let conversations = interests
        .iter()
        .zip(&names.interest_facts)
        .map(|(it, facts)| bind_conversation(it, facts, &all.scripts, context));
    let conversations: Vec<_> = conversations.collect();
    let definition_snapshots = written
        .iter()
        .zip(&conversations)
        .map(|(source, talk)| DefinitionSnapshot::new(source, talk.as_ref(), context.sources).into());
    let definition_snapshots = definition_snapshots.collect();

    let rules = Rulebook::compile(all, &actions, context);
    let factions = Factions::compile(all, names, &mut context.problems);
    let archetypes = all.archetypes.values().map(|entry| {
        context.record_texts(
            entry.source.facts.value().iter().flat_map(|facts| &facts.0).map(|(_, value)| value.value.clone()),
        );
        entry.source.compile(names, &tree_names, &rules, &mut context.problems)
    });
    let archetypes: Vec<_> = archetypes.collect();

    let shared_mentions = std::mem::take(&mut context.mentions);
    let scenarios = all.scenarios.values().filter_map(|entry| {
        let plan = context.with_fallback_span(entry.span, |context| entry.source.compile(&archetypes, context));
        let mentions = std::mem::take(&mut context.mentions);
        Some((plan?, mentions))
    });
    let scenarios: Vec<_> = scenarios.collect();
    let situations = all.rules.values().flat_map(|entry| entry.source.raised_by_name()).collect();
    undeclared_names::check_all(&shared_mentions, &scenarios, &interests, &situations, &mut context.problems);

    let archetypes: Vec<_> = archetypes.into_iter().collect::<Option<_>>()?;
    let trees = trees?;
    let content = Content {
        identity: Arc::new(()),
        definition_snapshots,
        tree_texts,
        layers,
        names: names.clone(),
        behaviours: interests.iter().map(|interest| extensions.behaviours.bind(interest.behaviour.as_ref()?)).collect(),
        use_interest: compile_use_interest(&mut context.problems)?.into(),
        texts: known_texts(context),
        best_hearing: archetypes.iter().map(|archetype| archetype.hearing).fold(0.0, f32::max),
        widest_radius: archetypes.iter().map(|archetype| archetype.radius).fold(0.0, f32::max),
        max_lose_factor: archetypes.iter().map(|archetype| archetype.sight.settings().lose_factor).fold(1.0, f32::max),
        longest_sight: archetypes.iter().map(|archetype| archetype.sight.reach()).fold(0.0, f32::max),
        situations: rules.situations,
        extensions: extensions.clone(),
        sources: context.sources.clone(),
        alerts,
        factions,
        archetypes,
        interests,
        respawns_forever,
        conversations,
        actions,
        trees,
        tree_actions,
    };
    Some((content, scenarios.into_iter().map(|(plan, _)| plan).collect()))
}

/// Returns every text that a fact can come to hold, by its code.
fn known_texts(context: &mut CompileContext<'_>) -> BTreeMap<u64, Name> {
    let names = context.names;
    for facts in [&names.agent_facts, &names.world_facts].into_iter().chain(&names.interest_facts) {
        context.record_texts(facts.all().iter().map(|fact| fact.start.clone()));
    }
    let mut texts = BTreeMap::new();
    let mut add = |text: Name| texts.insert(text_code(&text).to_bits(), text);
    for list in [&names.archetypes, &names.factions, &names.interests, &names.roles] {
        for name in list.iter() {
            add(name.into());
        }
    }
    add("".into());
    for text in &context.texts {
        add(text.clone());
    }
    texts
}
