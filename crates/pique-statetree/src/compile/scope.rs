//! The interface through which the host compiles its own tasks and conditions.

use std::collections::BTreeMap;

use pique_core::source::{Problem, Span};

use super::{CompileLog, Site};
use crate::{Data, Key, Kind, StateId, Value};

/// Turns tasks and conditions as they are written into the form in which they run.
///
/// A linked tree is compiled again for each link to it, since its keys and state ids differ there. To refuse something,
/// give the reason to [`Scope::error`] and return `None`.
pub trait Compiler<SourceTask, SourceCondition> {
    /// A compiled task.
    type Task;
    /// A compiled condition, score or evaluator.
    type Condition;

    /// Compiles a task.
    fn task(&mut self, source: &SourceTask, scope: &mut Scope<'_>) -> Option<Self::Task>;

    /// Compiles a condition.
    fn condition(&mut self, source: &SourceCondition, scope: &mut Scope<'_>) -> Option<Self::Condition>;

    /// Compiles a utility score. By default, the score is compiled as a condition.
    fn score(&mut self, source: &SourceCondition, scope: &mut Scope<'_>) -> Option<Self::Condition> {
        self.condition(source, scope)
    }

    /// Compiles the evaluator of an entry of the given type. By default, the entry must be a number and the evaluator
    /// is compiled as a score.
    fn evaluator(&mut self, source: &SourceCondition, kind: Kind, scope: &mut Scope<'_>) -> Option<Self::Condition> {
        if kind != Kind::Number {
            scope.error(format!("an evaluator gives a number, but its entry holds {kind}"));
        }
        self.score(source, scope)
    }

    /// Whether a task in a state's `tasks` counts toward the state's completion. A task in `background` never does.
    fn counts(&self, _task: &Self::Task) -> bool {
        true
    }

    /// Whether a task uses [`Run::memory`](crate::Run::memory). If it does not, its memory always reads as zero, and an
    /// instance is 16 bytes smaller.
    fn has_memory(&self, _task: &Self::Task) -> bool {
        true
    }
}

/// The compiler for tasks and conditions that run just as they are written.
#[derive(Clone, Copy, Debug, Default)]
pub struct Verbatim;

impl<Task: Clone, Condition: Clone> Compiler<Task, Condition> for Verbatim {
    type Task = Task;
    type Condition = Condition;

    fn task(&mut self, source: &Task, _: &mut Scope<'_>) -> Option<Task> {
        Some(source.clone())
    }

    fn condition(&mut self, source: &Condition, _: &mut Scope<'_>) -> Option<Condition> {
        Some(source.clone())
    }

    fn evaluator(&mut self, source: &Condition, _: Kind, _: &mut Scope<'_>) -> Option<Condition> {
        Some(source.clone())
    }
}

/// The state names and blackboard keys that are visible in one use of a definition.
#[derive(Debug, Default)]
pub(crate) struct Names<'a> {
    pub root: StateId,
    pub states: BTreeMap<&'a str, StateId>,
    pub keys: BTreeMap<&'a str, u32>,
}

impl Names<'_> {
    pub fn state(&self, name: &str, span: Span) -> Result<StateId, Problem> {
        let unknown = || Problem::unknown(span, "state", name, self.states.keys().copied());
        self.states.get(name).copied().ok_or_else(unknown)
    }

    pub fn slot(&self, name: &str, span: Span) -> Result<u32, Problem> {
        let unknown = || Problem::unknown(span, "blackboard entry", name, self.keys.keys().copied());
        self.keys.get(name).copied().ok_or_else(unknown)
    }
}

/// The place where a task or a condition is written, for looking up names. A lookup that fails records its own error.
pub struct Scope<'a> {
    pub(super) state: StateId,
    pub(super) site: Site<'a>,
    pub(super) names: &'a Names<'a>,
    pub(super) initial: &'a [Value],
    pub(super) log: &'a mut CompileLog,
    /// The states that tasks may request.
    pub(super) named: &'a mut Vec<StateId>,
}

impl<'a> Scope<'a> {
    /// Returns the state that the task or the condition is written in.
    pub fn here(&self) -> StateId {
        self.state
    }

    /// Looks up a blackboard entry or a parameter of this definition, which must have the type `T`.
    pub fn key<T: Data>(&mut self, name: &str) -> Option<Key<T>> {
        let slot = self.log.checked(self.site, self.names, self.names.slot(name, Span::NOWHERE))?;
        let kind = self.initial[slot as usize].kind();
        if let Some(wanted) = T::KIND.filter(|&wanted| wanted != kind) {
            self.error(format!("`{name}` holds {kind}, but {wanted} is needed"));
        }
        Key::new(slot, kind)
    }

    /// Returns every blackboard entry and parameter of this definition, sorted by name.
    pub fn keys(&self) -> impl Iterator<Item = (&'a str, Key)> + use<'a> {
        let initial = self.initial;
        let key = move |slot: u32| Key::new(slot, initial[slot as usize].kind());
        self.names.keys.iter().filter_map(move |(&name, &slot)| Some((name, key(slot)?)))
    }

    /// Looks up a state of this definition, for [`Run::request`](crate::Run::request).
    pub fn state(&mut self, name: &str) -> Option<StateId> {
        let state = self.log.checked(self.site, self.names, self.names.state(name, Span::NOWHERE))?;
        self.named.push(state);
        Some(state)
    }

    /// Says that the host [forces](crate::Instance::force) this state, so that it is not reported as unreachable.
    pub fn mark_forced(&mut self) {
        self.named.push(self.state);
    }

    /// Records an error, at the name of the state. The tree will not load.
    pub fn error(&mut self, message: impl Into<String>) {
        self.problem(Problem::error(Span::NOWHERE, message));
    }

    /// Records a problem. A problem that is the same for every link to the tree is reported once.
    #[doc(hidden)]
    pub fn problem(&mut self, problem: Problem) {
        self.log.add(self.site, problem);
    }
}
