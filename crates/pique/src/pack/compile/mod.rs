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
mod unseen;
mod vocabulary;

use std::collections::BTreeMap;
use std::sync::Arc;

use pique_core::action::{Mention, MentionKind};
use pique_core::{DefinitionId, Name, Names, Problems, text_code};
use pique_import::LevelFiles;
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
pub(crate) use tasks::{Condition, Goal, PlaceQuery, Task, Test};
pub(crate) use trees::{CompiledTree, Tree, expression_kind};
pub(super) use trees::{DEFAULT_TREE_TEXT, compile_trees};
use undeclared_names::ScenarioMentions;

use super::content::AlertLevel;
use super::declarations::add_stand_ins;
use super::lines::list_lines;
use super::lint::LintHints;
use super::load::{LoggedFiles, ParsedDefinition, ParsedPacks};
use super::snapshot::{DefinitionSnapshot, TreeTexts};
use super::{Content, Extensions, Pack, Plan, Scenario};
use crate::api::LoadError;
use trees::{DEFAULT_TREE, compile_use_interest, default_tree};

/// Compiles the last of the parsed packs, together with the packs that it uses. A scenario that is not wanted is left out,
/// once any others have inherited from it.
pub(super) fn compile(
    parsed: ParsedPacks,
    extensions: &Extensions,
    level_files: &dyn LevelFiles,
    wants_scenario: &dyn Fn(&str) -> bool,
) -> Result<Pack, LoadError> {
    let ParsedPacks { sources, mut problems, packs, level_override, losses, folder } = parsed;
    let layers = packs.iter().map(|pack| file_numbers(pack)).collect();
    let own_pack = packs.len().saturating_sub(1);
    // These are kept apart from the parser's problems, because some may only be consequences of a parse error.
    let mut compile_problems = Problems::default();
    let mut all = merge::merge(packs, &sources, &mut compile_problems);
    all.scenarios.retain(wants_scenario);
    if !all.is_within_limits(&mut problems) {
        return Err(LoadError { diagnostics: sources.diagnostics(problems.0) });
    }
    let extensions = &add_stand_ins(extensions, &all.extensions, &mut compile_problems);
    let mut interests: Vec<InterestSource> = all.interests.values().map(|entry| (*entry.source).clone()).collect();
    let levels = all.alerts.take().map(|entry| (entry.source, entry.span));
    let (names, alerts) = vocabulary::build(&all, &mut interests, levels, extensions, &mut compile_problems);
    let mut lint_hints = LintHints::new(&all, &names, own_pack, &mut compile_problems);
    let level_files = LoggedFiles::new(level_files);
    let mut context = CompileContext {
        problems: compile_problems,
        level_override,
        level_files: &level_files,
        ..CompileContext::new(&names, extensions, &sources)
    };
    let compiled = compile_definitions(&all, &interests, alerts, layers, &mut context);
    let lines = list_lines(&all, std::mem::take(&mut context.lines), &mut context.problems).into();
    (lint_hints.tree_expressions, lint_hints.lines_with_braces) = (context.tree_expressions, context.lines_with_braces);
    problems.0.extend(context.problems.0.into_iter().filter(|problem| losses.should_report(problem)));
    let has_errors = problems.has_errors();
    let diagnostics = sources.diagnostics(problems.0);
    match compiled {
        Some((content, plans)) if !has_errors => {
            let content = Arc::new(Content { folder, level_files: level_files.into_paths(), ..content });
            let scenarios = plans.into_iter().map(|plan| Scenario::new(&content, plan)).collect();
            Ok(Pack { content, scenarios, lines, lint_hints: lint_hints.into(), warnings: diagnostics.into() })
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
        let (mentions, mut plan) = (std::mem::take(&mut context.mentions), plan?);
        plan.reads_in_view = mentions_any(&mentions, MentionKind::InView);
        plan.reads_unseen = mentions_any(&mentions, MentionKind::Unseen);
        let (in_level_file, mentions) = mentions.into_iter().partition(|it| it.1.span == entry.source.level_span());
        Some(ScenarioMentions { plan, mentions, in_level_file })
    });
    let scenarios: Vec<_> = scenarios.collect();
    let situations = all.rules.values().flat_map(|entry| entry.source.raised_by_name()).collect();
    // A library reads regions that a level need not have.
    let is_optional =
        |it: &Mention| it.0 == MentionKind::Region && !layers.last().is_some_and(|own| own.contains(&it.1.span.file));
    let to_check: Vec<Mention> = shared_mentions.iter().filter(|it| !is_optional(it)).cloned().collect();
    undeclared_names::check_all(&to_check, &scenarios, &interests, &situations, &mut context.problems);

    let mentions = || shared_mentions.iter().chain(scenarios.iter().flat_map(ScenarioMentions::all));
    context.lines_with_braces.extend(mentions().filter(|it| it.0 == MentionKind::Braces).map(|it| it.1.clone()));
    let archetypes: Vec<_> = archetypes.into_iter().collect::<Option<_>>()?;
    let trees = trees?;
    let content = Content {
        identity: Arc::new(()),
        definition_snapshots,
        tree_texts,
        layers,
        folder: None,
        level_files: Vec::new(),
        names: names.clone(),
        behaviours: interests.iter().map(|interest| extensions.behaviours.bind(interest.behaviour.as_ref()?)).collect(),
        use_interest: compile_use_interest(&mut context.problems)?.into(),
        texts: known_texts(context),
        best_hearing: archetypes.iter().map(|archetype| archetype.hearing).fold(0.0, f32::max),
        widest_radius: archetypes.iter().map(|archetype| archetype.radius).fold(0.0, f32::max),
        max_lose_factor: archetypes.iter().map(|archetype| archetype.sight.settings().lose_factor).fold(1.0, f32::max),
        longest_sight: archetypes.iter().map(|archetype| archetype.sight.reach()).fold(0.0, f32::max),
        asks_about_allies: mentions().any(|mention| mention.0 == MentionKind::Ally)
            || rules.situations.iter().any(|situation| !situation.parties.is_empty()),
        situations: rules.situations,
        on_agents: (0..)
            .zip(&interests)
            .filter(|(_, it)| it.on_agents.is_some())
            .map(|(id, _)| DefinitionId(id))
            .collect(),
        shared_opinions: all.shared_opinions.iter().filter_map(|name| names.opinions.names().find(name)).collect(),
        regions_read: mentions().filter(|it| it.0 == MentionKind::Region).map(|it| Name::from(&it.1)).collect(),
        has_queues: interests.iter().any(pique_interest::Definition::has_queue),
        reads_in_view: mentions_any(&shared_mentions, MentionKind::InView),
        reads_unseen: match mentions_any(&shared_mentions, MentionKind::Unseen) {
            true => vec![true; names.factions.len()],
            false => unseen::factions_that_query_unseen(names.factions.len(), &archetypes, &trees),
        },
        tags_to_read_unseen: unseen::tags_to_read_unseen(&archetypes, &interests, &trees),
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
    Some((content, scenarios.into_iter().map(|it| it.plan).collect()))
}

fn mentions_any(mentions: &[Mention], kind: MentionKind) -> bool {
    mentions.iter().any(|mention| mention.0 == kind)
}

/// Returns every text that a fact can come to hold, by its code.
fn known_texts(context: &mut CompileContext<'_>) -> BTreeMap<u64, Name> {
    let names = context.names;
    for facts in [&names.agent_facts, &names.world_facts, &names.opinions].into_iter().chain(&names.interest_facts) {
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
