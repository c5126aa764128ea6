//! Compiles definitions to trees in four passes: [`expand`] inlines linked trees, [`lower`] flattens each state,
//! [`layout`] lays out an instance's memory, and [`reachability`] finds the states that nothing enters.

mod expand;
mod layout;
mod lower;
mod reachability;
mod scope;

use std::collections::BTreeMap;
use std::sync::Arc;

use pique_core::source::{Problem, Severity, Span, Text, parse_ron};
use serde::de::DeserializeOwned;

use scope::Names;
pub use scope::{Compiler, Scope, Verbatim};

use crate::{Diagnostic, LoadError, Tree, TreeDef};

const MAX_STATES: usize = 4096;
const MAX_DEPTH: usize = 32;
/// The work budget of one compilation. A part is a state, a node, a condition, an entry or a visited transition,
/// counted over all the trees with their links expanded.
const MAX_PARTS: usize = 2_000_000;
/// The cost, in parts, of comparing an unknown name with one known name.
const SUGGESTION_COST: usize = 8;

/// The errors and warnings of one compilation, and what is left of its work budget.
pub(crate) struct CompileLog {
    problems: Vec<Problem>,
    /// Whether the tree that is being compiled has an error.
    failed: bool,
    parts_left: Option<usize>,
}

/// The names of a state and its tree, which locate a problem that has no span of its own.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Site<'a> {
    tree: &'a str,
    state: &'a Text,
}

impl CompileLog {
    /// Returns the problems, sorted and without duplicates.
    fn into_problems(mut self) -> Vec<Problem> {
        self.problems.sort();
        self.problems.dedup();
        self.problems
    }

    fn add(&mut self, site: Site<'_>, mut problem: Problem) {
        if problem.span == Span::NOWHERE {
            problem.span = site.state.span;
        }
        if problem.span == Span::NOWHERE {
            problem.message += &format!(", in the state `{}` of the tree `{}`", site.state.value, site.tree);
        }
        self.failed |= problem.severity == Severity::Error;
        self.problems.push(problem);
    }

    fn error(&mut self, site: Site<'_>, span: Span, message: impl Into<String>) {
        self.add(site, Problem::error(span, message));
    }

    /// Returns a lookup's result, or records its error. Finding the error's suggestion compared every name, so that is
    /// charged to the budget.
    fn checked<T>(&mut self, site: Site<'_>, names: &Names<'_>, result: Result<T, Problem>) -> Option<T> {
        let record = |problem| {
            self.add(site, problem);
            self.spend(site, SUGGESTION_COST * (names.states.len() + names.keys.len()));
        };
        result.map_err(record).ok()
    }

    /// Takes `parts` from the work budget, and returns whether there were enough. The budget exists because links
    /// multiply a tree's size, so a small file could ask for any amount of work.
    fn spend(&mut self, site: Site<'_>, parts: usize) -> bool {
        let before = self.parts_left;
        self.parts_left = before.and_then(|left| left.checked_sub(parts));
        if self.parts_left.is_none() {
            self.failed = true;
            if before.is_some() {
                let message = match self.problems.iter().any(|problem| problem.severity == Severity::Error) {
                    true => "there is too much wrong to check the rest".to_owned(),
                    false => format!("with links written out, the trees have more than {MAX_PARTS} parts"),
                };
                self.error(site, Span::NOWHERE, message);
            }
        }
        self.parts_left.is_some()
    }
}

type Compiled<K, Task, Condition> =
    Tree<<K as Compiler<Task, Condition>>::Task, <K as Compiler<Task, Condition>>::Condition>;

/// Compiles each definition in order, and gives `None` for one that fails. The problems are sorted and have no
/// duplicates.
#[doc(hidden)]
#[expect(clippy::type_complexity)]
pub fn compile_located<'a, Task: 'a, Condition: 'a, K: Compiler<Task, Condition>>(
    definitions: impl IntoIterator<Item = &'a TreeDef<Task, Condition>>,
    compiler: &mut K,
) -> (Vec<Option<Compiled<K, Task, Condition>>>, Vec<Problem>) {
    let definitions: Vec<_> = definitions.into_iter().collect();
    let mut log = CompileLog { problems: Vec::new(), failed: false, parts_left: Some(MAX_PARTS) };
    let names: Vec<&Text> = definitions.iter().map(|definition| &definition.root.name).collect();
    let by_name = index_by_name(&names, &mut log);
    let compile = |definition| {
        log.failed = false;
        let outline = expand::outline(definition, &definitions, &by_name, &mut log)?;
        let (mut tree, named) = lower::lower(&outline, compiler, &mut log);
        (!log.failed).then(|| {
            layout::place(&mut tree.shape);
            reachability::warn(&tree.shape, &outline, &named, &mut log);
            tree
        })
    };
    let trees = definitions.iter().copied().map(compile).collect();
    (trees, log.into_problems())
}

/// Maps each tree's name to the index of the first tree with that name, and reports duplicates.
fn index_by_name<'a>(names: &[&'a Text], log: &mut CompileLog) -> BTreeMap<&'a str, u32> {
    let mut by_name = BTreeMap::new();
    for (index, &name) in (0..).zip(names) {
        if *by_name.entry(name.as_str()).or_insert(index) != index {
            log.error(Site { tree: name, state: name }, Span::NOWHERE, format!("two trees are named `{}`", name.value));
        }
    }
    by_name
}

/// Compiled trees that may link to each other.
#[derive(Clone, Debug)]
pub struct Library<Task, Condition> {
    trees: Vec<Arc<Tree<Task, Condition>>>,
    warnings: Vec<Diagnostic>,
}

impl<Task, Condition> Library<Task, Condition> {
    /// Compiles definitions. The error lists every problem that was found.
    pub fn compile<SourceTask, SourceCondition>(
        definitions: &[TreeDef<SourceTask, SourceCondition>],
        compiler: &mut impl Compiler<SourceTask, SourceCondition, Task = Task, Condition = Condition>,
    ) -> Result<Self, LoadError> {
        Self::collect(compile_located(definitions, compiler), None)
    }

    /// Reads and compiles a RON list of trees: `[Tree(name: "..", ..), ..]`.
    pub fn from_ron<SourceTask: DeserializeOwned, SourceCondition: DeserializeOwned>(
        text: &str,
        compiler: &mut impl Compiler<SourceTask, SourceCondition, Task = Task, Condition = Condition>,
    ) -> Result<Self, LoadError> {
        match parse_ron::<Vec<TreeDef<SourceTask, SourceCondition>>>(0, text) {
            Ok(definitions) => Self::collect(compile_located(&definitions, compiler), Some(text)),
            Err(problem) => Err(LoadError { diagnostics: vec![Diagnostic::new(problem, Some(text))] }),
        }
    }

    fn collect(
        (trees, problems): (Vec<Option<Tree<Task, Condition>>>, Vec<Problem>),
        text: Option<&str>,
    ) -> Result<Self, LoadError> {
        let mut diagnostics: Vec<_> = problems.into_iter().map(|problem| Diagnostic::new(problem, text)).collect();
        let has_error = diagnostics.iter().any(|diagnostic| diagnostic.is_error);
        match trees.into_iter().map(|tree| tree.map(Arc::new)).collect() {
            Some(trees) if !has_error => return Ok(Self { trees, warnings: diagnostics }),
            None if !has_error => {
                let message = "the compiler refused a task or a condition, and gave no reason";
                diagnostics.push(Diagnostic::new(Problem::error(Span::NOWHERE, message), None));
            }
            _ => {}
        }
        Err(LoadError { diagnostics })
    }

    /// Returns the tree with that name.
    pub fn get(&self, name: &str) -> Option<&Arc<Tree<Task, Condition>>> {
        self.trees.iter().find(|tree| tree.name() == name)
    }

    /// Returns the trees, in the order of their definitions.
    pub fn trees(&self) -> &[Arc<Tree<Task, Condition>>] {
        &self.trees
    }

    /// Returns the warnings about things that loaded but are probably mistakes, such as a state that nothing enters.
    pub fn warnings(&self) -> &[Diagnostic] {
        &self.warnings
    }
}
