//! The state that every step of a compilation shares.

use std::collections::BTreeSet;

use pique_core::action::{ActionCompiler, ActionSource, Mention, Steps};
use pique_core::expression::NameScope;
use pique_core::source::Span;
use pique_core::{DefinitionId, Kind, Name, Names, Problems, Value, Vocabulary};
use pique_interest::{Definition, InterestSource, Links};

use crate::api::{Level, Sources};
use crate::pack::Extensions;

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
    /// A replay's level, which takes the place of the level that a scenario describes.
    pub level_override: Option<Level>,
}

impl<'a> CompileContext<'a> {
    pub fn new(names: &'a Vocabulary, extensions: &'a Extensions, sources: &'a Sources) -> Self {
        let (problems, mentions, texts, level_override) = Default::default();
        Self { names, extensions, sources, problems, mentions, texts, level_override }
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
