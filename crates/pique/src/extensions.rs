//! A game's own actions, functions, tasks and interest behaviours.

use std::any::Any;
use std::collections::BTreeMap;
use std::sync::Arc;

use pique_core::action::Call;
use pique_core::source::{Problem, Raw, Span, Text, parse_ron};
use pique_core::{Kind, Name, Signature};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::{ActionContext, AgentView, Command, Event, InterestView, View};

pub(crate) type Parameters = Arc<dyn Any + Send + Sync>;

/// One run of a game's action.
#[derive(Debug)]
#[non_exhaustive]
pub struct Invocation<'a, P> {
    /// What the pack wrote.
    pub parameters: &'a P,
    /// Self, the target, the position and the source.
    pub context: ActionContext,
}

/// An argument of a game's function, of the type that it was registered with.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub enum Argument<'a> {
    /// A number.
    Number(f64),
    /// True or false.
    Bool(bool),
    /// Text, or the name of an alert level.
    Text(&'a str),
    /// An agent. If it were absent, the function would not have been called.
    Agent(AgentView<'a>),
}

/// How a game's task stands.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum TaskStatus {
    /// It goes on, and wants every tick.
    Running,
    /// It goes on, and needs no tick for that many seconds. It may still get one sooner.
    Sleeping(f64),
    /// It is done.
    Succeeded,
    /// It cannot be done.
    Failed,
}

/// What a game's task has to work with.
#[non_exhaustive]
pub struct TaskRun<'a> {
    /// The world, as it was when thinking began.
    pub world: View<'a>,
    /// The agent whose tree this is.
    pub agent: AgentView<'a>,
    /// The task's own, from `enter` to `exit`. It starts as zero, and is part of the world's state.
    pub memory: &'a mut [u64; 2],
    /// Carried out later in the tick, in order.
    pub commands: &'a mut Vec<Command>,
}

/// A task that trees run as `Call("name", parameters)`. Agents think in parallel, so keep its state in its memory.
pub trait Task: Send + Sync + 'static {
    /// What a pack writes for it.
    type Parameters: DeserializeOwned + Send + Sync + 'static;

    /// Starts it. By default, the same as a tick.
    fn enter(&self, parameters: &Self::Parameters, run: &mut TaskRun<'_>) -> TaskStatus {
        self.tick(parameters, run)
    }

    /// Goes on with it.
    fn tick(&self, parameters: &Self::Parameters, run: &mut TaskRun<'_>) -> TaskStatus;

    /// Ends it: exactly once for each `enter`, on every way out.
    fn exit(&self, _parameters: &Self::Parameters, _run: &mut TaskRun<'_>) {}
}

/// Code for the interests that name it as `behaviour: ("name", parameters)`.
pub trait Behaviour: Send + Sync + 'static {
    /// What a pack writes for it.
    type Parameters: DeserializeOwned + Send + Sync + 'static;

    /// A further test of eligibility, which holds throughout as `when` does. It is called from several threads.
    fn admits(&self, _parameters: &Self::Parameters, _agent: AgentView<'_>, _interest: InterestView<'_>) -> bool {
        true
    }

    /// Hears of each event about an instance, in the tick in which it happens.
    fn on_event(&self, _parameters: &Self::Parameters, _event: &Event, _world: View<'_>, _commands: &mut Vec<Command>) {
    }
}

/// A [`Task`] or a [`Behaviour`] whose parameters are of any type.
struct Erased<T>(T);

impl<T: Task> Task for Erased<T> {
    type Parameters = AnyParameters;

    fn enter(&self, parameters: &AnyParameters, run: &mut TaskRun<'_>) -> TaskStatus {
        parameters.get().map_or(TaskStatus::Failed, |parameters| self.0.enter(parameters, run))
    }

    fn tick(&self, parameters: &AnyParameters, run: &mut TaskRun<'_>) -> TaskStatus {
        parameters.get().map_or(TaskStatus::Failed, |parameters| self.0.tick(parameters, run))
    }

    fn exit(&self, parameters: &AnyParameters, run: &mut TaskRun<'_>) {
        parameters.get().into_iter().for_each(|parameters| self.0.exit(parameters, run));
    }
}

impl<T: Behaviour> Behaviour for Erased<T> {
    type Parameters = AnyParameters;

    fn admits(&self, parameters: &AnyParameters, agent: AgentView<'_>, interest: InterestView<'_>) -> bool {
        parameters.get().is_some_and(|parameters| self.0.admits(parameters, agent, interest))
    }

    fn on_event(&self, parameters: &AnyParameters, event: &Event, world: View<'_>, commands: &mut Vec<Command>) {
        parameters.get().into_iter().for_each(|parameters| self.0.on_event(parameters, event, world, commands));
    }
}

#[derive(Clone, Deserialize)]
pub(crate) struct AnyParameters {
    #[serde(skip)]
    value: Option<Parameters>,
}

impl AnyParameters {
    fn get<P: 'static>(&self) -> Option<&P> {
        self.value.as_deref()?.downcast_ref()
    }
}

/// A registered thing together with the parameters of one use of it.
pub(crate) struct Bound<T: ?Sized> {
    pub code: Arc<T>,
    pub parameters: AnyParameters,
}

type Reader = fn(&str) -> Result<Parameters, Problem>;

/// Things of one kind by name, each with the reader of its parameters.
pub(crate) struct Registry<T: ?Sized>(BTreeMap<Name, (Reader, Arc<T>)>);

impl<T: ?Sized> Default for Registry<T> {
    fn default() -> Self {
        Self(BTreeMap::new())
    }
}

impl<T: ?Sized> Clone for Registry<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T: ?Sized> Registry<T> {
    fn add<P: DeserializeOwned + Send + Sync + 'static>(&mut self, name: &str, code: Arc<T>) {
        let reader: Reader = |ron| parse_ron::<P>(0, ron).map(|parameters| Arc::new(parameters) as Parameters);
        self.0.insert(name.into(), (reader, code));
    }

    /// Checks one use, and reads its parameters.
    pub fn check(&self, kind: &str, name: &Text, raw: &Raw) -> Result<Parameters, Problem> {
        let unknown = || match Problem::unknown(name.span, kind, name, self.0.keys().map(Name::as_str)) {
            problem if self.0.is_empty() => problem.with_help("only a program that registers it can load this pack"),
            problem => problem,
        };
        let (reader, _) = self.0.get(name.as_str()).ok_or_else(unknown)?;
        reader(&raw.ron).map_err(|problem| Problem { span: within(raw.span, problem.span), ..problem })
    }

    pub fn bind(&self, call: &Call) -> Option<Bound<T>> {
        let code = self.0.get(&call.name)?.1.clone();
        Some(Bound { code, parameters: AnyParameters { value: Some(call.parameters.clone()) } })
    }

    fn names(&self) -> Vec<Name> {
        self.0.keys().cloned().collect()
    }

    /// One that takes any parameters for each of the names.
    fn of_stand_ins(names: &[Name], code: Arc<T>) -> Self {
        let reader: Reader = |_| Ok(Arc::new(()));
        Self(names.iter().map(|name| (name.clone(), (reader, code.clone()))).collect())
    }
}

impl<T: ?Sized> Clone for Bound<T> {
    fn clone(&self) -> Self {
        Self { code: self.code.clone(), parameters: self.parameters.clone() }
    }
}

/// The place in a file of `inner`, which counts from the start of `outer`.
pub(crate) fn within(outer: Span, inner: Span) -> Span {
    Span {
        file: outer.file,
        start: outer.start.saturating_add(inner.start),
        end: outer.start.saturating_add(inner.end),
    }
}

pub(crate) type DynAction = dyn Fn(&[(AnyParameters, ActionContext)], View<'_>, &mut Vec<Command>) + Send + Sync;
pub(crate) type DynTask = dyn Task<Parameters = AnyParameters>;
pub(crate) type DynBehaviour = dyn Behaviour<Parameters = AnyParameters>;
type DynFunction = dyn Fn(&[Argument<'_>]) -> f64 + Send + Sync;

/// What a game adds to the language of its packs. Give it to [`Pack::load_with`](crate::Pack::load_with).
///
/// A second registration of a name replaces the first. For a run to be repeatable, the code must depend on nothing
/// but what it is given.
#[derive(Clone, Default)]
pub struct Extensions {
    pub(crate) actions: Registry<DynAction>,
    pub(crate) tasks: Registry<DynTask>,
    pub(crate) behaviours: Registry<DynBehaviour>,
    pub(crate) functions: Vec<(Signature, Arc<DynFunction>)>,
}

impl Extensions {
    /// Registers an action, which packs write as `Call("name", parameters)`.
    pub fn action<P: DeserializeOwned + Send + Sync + 'static>(
        &mut self,
        name: &str,
        run: impl Fn(&Invocation<'_, P>, View<'_>, &mut Vec<Command>) + Send + Sync + 'static,
    ) -> &mut Self {
        self.batch_action(name, move |batch: &[Invocation<'_, P>], world, commands| {
            batch.iter().for_each(|invocation| run(invocation, world, commands));
        })
    }

    /// Registers an action that takes all of a tick's `Later` calls at once, in order. Any other call comes alone.
    pub fn batch_action<P: DeserializeOwned + Send + Sync + 'static>(
        &mut self,
        name: &str,
        run: impl Fn(&[Invocation<'_, P>], View<'_>, &mut Vec<Command>) + Send + Sync + 'static,
    ) -> &mut Self {
        let erased = move |calls: &[(AnyParameters, ActionContext)], world: View<'_>, commands: &mut Vec<Command>| {
            let typed = calls
                .iter()
                .filter_map(|(any, context)| Some(Invocation { parameters: any.get()?, context: *context }));
            run(&typed.collect::<Vec<_>>(), world, commands);
        };
        self.actions.add::<P>(name, Arc::new(erased));
        self
    }

    /// Registers a function of at most 8 arguments that gives a number. It is called from several threads.
    pub fn function(
        &mut self,
        name: &str,
        parameters: &[Kind],
        run: impl Fn(&[Argument<'_>]) -> f64 + Send + Sync + 'static,
    ) -> &mut Self {
        self.add_function(
            Signature { name: name.into(), parameters: parameters.to_vec(), result: Kind::Number },
            Arc::new(run),
        )
    }

    /// Registers a function that gives true or false. A tree that waits on one is polled every tick.
    pub fn condition(
        &mut self,
        name: &str,
        parameters: &[Kind],
        run: impl Fn(&[Argument<'_>]) -> bool + Send + Sync + 'static,
    ) -> &mut Self {
        let signature = Signature { name: name.into(), parameters: parameters.to_vec(), result: Kind::Bool };
        self.add_function(signature, Arc::new(move |arguments: &[Argument<'_>]| run(arguments).into()))
    }

    /// Registers a task for trees.
    pub fn task<T: Task>(&mut self, name: &str, task: T) -> &mut Self {
        self.tasks.add::<T::Parameters>(name, Arc::new(Erased(task)));
        self
    }

    /// Registers an interest behaviour.
    pub fn behaviour<T: Behaviour>(&mut self, name: &str, behaviour: T) -> &mut Self {
        self.behaviours.add::<T::Parameters>(name, Arc::new(Erased(behaviour)));
        self
    }

    fn add_function(&mut self, signature: Signature, run: Arc<DynFunction>) -> &mut Self {
        self.functions.retain(|(other, _)| other.name != signature.name);
        self.functions.push((signature, run));
        self
    }
}

/// The names and types of a game's extensions, without their code.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Outline {
    actions: Vec<Name>,
    tasks: Vec<Name>,
    behaviours: Vec<Name>,
    functions: Vec<(Name, Vec<Kind>, Kind)>,
}

/// Stands for code whose answers come from a recording, and so is never called.
struct Absent;

impl Task for Absent {
    type Parameters = AnyParameters;

    fn tick(&self, _: &AnyParameters, _: &mut TaskRun<'_>) -> TaskStatus {
        TaskStatus::Failed
    }
}

impl Behaviour for Absent {
    type Parameters = AnyParameters;
}

impl Outline {
    pub fn of(extensions: &Extensions) -> Self {
        let signatures = extensions.functions.iter().map(|(signature, _)| signature.clone());
        Self {
            actions: extensions.actions.names(),
            tasks: extensions.tasks.names(),
            behaviours: extensions.behaviours.names(),
            functions: signatures.map(|it| (it.name, it.parameters, it.result)).collect(),
        }
    }

    /// Extensions with which the game's packs load.
    pub fn stand_ins(&self) -> Extensions {
        let function = |(name, parameters, result)| -> (_, Arc<DynFunction>) {
            (Signature { name, parameters, result }, Arc::new(|_| 0.0))
        };
        Extensions {
            actions: Registry::<DynAction>::of_stand_ins(&self.actions, Arc::new(|_, _, _| {})),
            tasks: Registry::<DynTask>::of_stand_ins(&self.tasks, Arc::new(Absent)),
            behaviours: Registry::<DynBehaviour>::of_stand_ins(&self.behaviours, Arc::new(Absent)),
            functions: self.functions.iter().cloned().map(function).collect(),
        }
    }
}
