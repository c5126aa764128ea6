//! The state that every step of a compilation shares.

use std::collections::{BTreeMap, BTreeSet};

use pique_core::action::{ActionCompiler, ActionSource, Mention, Steps, WrittenLine};
use pique_core::expression::{Expression, NameScope};
use pique_core::source::{Span, Text};
use pique_core::{DefinitionId, Kind, Name, Names, Problems, Value, Vocabulary};
use pique_import::LevelFiles;
use pique_interest::{Definition, InterestSource, Links};

use crate::api::{Level, Sources};
use crate::pack::Extensions;
use crate::pack::scenario::LevelKey;

/// The names that definitions are compiled against, and everything that the compilation collects.
pub(crate) struct CompileContext<'a> {
    pub names: &'a Vocabulary,
    pub extensions: &'a Extensions,
    pub sources: &'a Sources,
    pub problems: Problems,
    /// The uses of names that have no declaration, such as labels. They are checked once everything has been compiled.
    pub mentions: Vec<Mention>,
    /// The texts that a fact or a blackboard entry may come to hold.
    pub texts: BTreeSet<Name>,
    /// The expressions of the trees, and the lines that have braces but no `interpolate`. The lints read these.
    pub tree_expressions: Vec<Expression>,
    pub lines_with_braces: Vec<Text>,
    /// A replay's level, which takes the place of the level that a scenario describes.
    pub level_override: Option<Level>,
    pub level_files: &'a dyn LevelFiles,
    /// The levels that scenarios have built so far.
    pub levels: BTreeMap<LevelKey, Level>,
    /// Every `Say` and `Line` so far.
    pub lines: Vec<WrittenLine>,
}

impl<'a> CompileContext<'a> {
    pub fn new(names: &'a Vocabulary, extensions: &'a Extensions, sources: &'a Sources) -> Self {
        let (problems, mentions, texts, tree_expressions, lines_with_braces, level_override) = Default::default();
        Self {
            names,
            extensions,
            sources,
            problems,
            mentions,
            texts,
            tree_expressions,
            lines_with_braces,
            level_override,
            level_files: &|_: &std::path::Path| Err("no level is read here".to_owned()),
            lines: Vec::new(),
            levels: BTreeMap::new(),
        }
    }

    /// Compiles one interest. `id` is the interest's id if the pack has it, and gives `source` its facts in
    /// expressions.
    pub fn interest(&mut self, source: &InterestSource, id: Option<DefinitionId>, trees: &Names) -> Definition {
        let behaviours = &self.extensions.behaviours;
        let links = Links { trees, behaviours: &|name, raw| behaviours.check("behaviour", name, raw) };
        self.with_fallback_span(source.name.span, |context| {
            context.with_actions(&source.name, id, &[], |actions| pique_interest::compile(source, links, actions))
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
            setting: NameScope { vocabulary: self.names, source, entries },
            owner,
            binder: &|name, raw| self.extensions.actions.check("game action", name, raw),
            problems: &mut self.problems,
            mentions: &mut self.mentions,
            lines: &mut self.lines,
        })
    }

    /// Compiles a list of actions that has no source interest and no blackboard. `owner` names its definition.
    pub fn action_list(&mut self, owner: &str, written: &[ActionSource]) -> Steps {
        self.with_actions(owner, None, &[], |actions| actions.list(written))
    }

    /// Runs `compile`, and gives `span` to each new problem that has no span of its own.
    pub fn with_fallback_span<T>(&mut self, span: Span, compile: impl FnOnce(&mut Self) -> T) -> T {
        let before = self.problems.0.len();
        let compiled = compile(self);
        self.problems.0[before..]
            .iter_mut()
            .filter(|problem| problem.span == Span::NOWHERE)
            .for_each(|problem| problem.span = span);
        compiled
    }

    /// Adds the texts among some values to [`CompileContext::texts`].
    pub fn record_texts(&mut self, values: impl IntoIterator<Item = Value>) {
        self.texts.extend(
            values.into_iter().filter_map(|value| if let Value::Text(text) = value { Some(text) } else { None }),
        );
    }
}
