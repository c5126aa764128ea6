//! The traits and functions through which a game adds its own actions, functions, tasks and interest behaviours.
//!
//! `pack` stores the game's code as `dyn Any`, because it cannot name the views that the code takes. This file wraps
//! the code when it is registered, and downcasts it for each call. A stand-in has no code, so its downcast fails. The
//! call then has the result that the pack declares, or in a replay the one that was recorded.

use std::any::Any;
use std::sync::Arc;

use pique_core::action::Call;
use pique_core::{Kind, Signature};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::views::{AgentView, InterestView, View};
use crate::api::{ActionContext, Command, Event};
use crate::pack::{BoundExtension, Extensions, StandIn};

/// One call of a game's action.
#[derive(Debug)]
#[non_exhaustive]
pub struct Invocation<'a, P> {
    /// The parameters that the pack wrote.
    pub parameters: &'a P,
    /// The call's self, target, position and source.
    pub context: ActionContext,
}

/// An argument of a game's function, of the type that the function was registered with.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub enum Argument<'a> {
    /// A number.
    Number(f64),
    /// True or false.
    Bool(bool),
    /// Text, or the name of an alert level.
    Text(&'a str),
    /// An agent. The function is not called at all if the agent is absent.
    Agent(AgentView<'a>),
}

/// The status that a game's task returns.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum TaskStatus {
    /// The task is still running, and needs every tick.
    Running,
    /// The task is still running, and needs no tick for that many seconds. It may still be ticked sooner.
    Sleeping(f64),
    /// The task has finished.
    Succeeded,
    /// The task cannot be done.
    Failed,
}

/// Everything that a game's task may read and write during one call.
#[non_exhaustive]
pub struct TaskRun<'a> {
    /// The world, as it was when the Think phase began.
    pub world: View<'a>,
    /// The agent whose tree runs the task.
    pub agent: AgentView<'a>,
    /// The task's own storage, kept from `enter` to `exit`. It starts as zero, and is part of the world's state.
    pub memory: &'a mut [u64; 2],
    /// Commands that are pushed here are applied later in the tick, in order.
    pub commands: &'a mut Vec<Command>,
}

/// A task that trees run as `Call("name", parameters)`. Agents think in parallel, so keep the task's state in
/// [`TaskRun::memory`].
pub trait Task: Send + Sync + 'static {
    /// The parameters that a pack writes for the task.
    type Parameters: DeserializeOwned + Send + Sync + 'static;

    /// Starts the task. By default this is the same as a tick.
    fn enter(&self, parameters: &Self::Parameters, run: &mut TaskRun<'_>) -> TaskStatus {
        self.tick(parameters, run)
    }

    /// Continues the task.
    fn tick(&self, parameters: &Self::Parameters, run: &mut TaskRun<'_>) -> TaskStatus;

    /// Ends the task. This is called exactly once for each `enter`, however the task ends.
    fn exit(&self, _parameters: &Self::Parameters, _run: &mut TaskRun<'_>) {}
}

/// Code for the interests that name it as `behaviour: ("name", parameters)`.
pub trait Behaviour: Send + Sync + 'static {
    /// The parameters that a pack writes for the behaviour.
    type Parameters: DeserializeOwned + Send + Sync + 'static;

    /// Adds a test of eligibility, which must hold for as long as the agent takes part, as `when` must. It is called
    /// from several threads.
    fn admits(&self, _parameters: &Self::Parameters, _agent: AgentView<'_>, _interest: InterestView<'_>) -> bool {
        true
    }

    /// Receives each event about an instance, in the tick in which the event happens.
    fn on_event(&self, _parameters: &Self::Parameters, _event: &Event, _world: View<'_>, _commands: &mut Vec<Command>) {
    }
}

/// A [`Task`] with the type of its parameters erased.
trait AnyTask: Send + Sync {
    fn enter(&self, parameters: &dyn Any, run: &mut TaskRun<'_>) -> TaskStatus;
    fn tick(&self, parameters: &dyn Any, run: &mut TaskRun<'_>) -> TaskStatus;
    fn exit(&self, parameters: &dyn Any, run: &mut TaskRun<'_>);
}

impl<T: Task> AnyTask for T {
    fn enter(&self, parameters: &dyn Any, run: &mut TaskRun<'_>) -> TaskStatus {
        parameters.downcast_ref().map_or(TaskStatus::Failed, |parameters| Task::enter(self, parameters, run))
    }

    fn tick(&self, parameters: &dyn Any, run: &mut TaskRun<'_>) -> TaskStatus {
        parameters.downcast_ref().map_or(TaskStatus::Failed, |parameters| Task::tick(self, parameters, run))
    }

    fn exit(&self, parameters: &dyn Any, run: &mut TaskRun<'_>) {
        if let Some(parameters) = parameters.downcast_ref() {
            Task::exit(self, parameters, run);
        }
    }
}

/// A [`Behaviour`] with the type of its parameters erased.
trait AnyBehaviour: Send + Sync {
    fn admits(&self, parameters: &dyn Any, agent: AgentView<'_>, interest: InterestView<'_>) -> bool;
    fn on_event(&self, parameters: &dyn Any, event: &Event, world: View<'_>, commands: &mut Vec<Command>);
}

impl<T: Behaviour> AnyBehaviour for T {
    fn admits(&self, parameters: &dyn Any, agent: AgentView<'_>, interest: InterestView<'_>) -> bool {
        parameters.downcast_ref().is_some_and(|parameters| Behaviour::admits(self, parameters, agent, interest))
    }

    fn on_event(&self, parameters: &dyn Any, event: &Event, world: View<'_>, commands: &mut Vec<Command>) {
        if let Some(parameters) = parameters.downcast_ref() {
            Behaviour::on_event(self, parameters, event, world, commands);
        }
    }
}

// These are the types that the registries hold as `dyn Any`.
type ActionCode = Box<dyn Fn(&[(&Call, ActionContext)], View<'_>, &mut Vec<Command>) + Send + Sync>;
type FunctionCode = Box<dyn Fn(&[Argument<'_>]) -> f64 + Send + Sync>;
type TaskCode = Box<dyn AnyTask>;
type BehaviourCode = Box<dyn AnyBehaviour>;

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

    /// Registers an action that receives all of a tick's `Later` calls as one batch, in order. Any other call arrives
    /// as a batch of one.
    pub fn batch_action<P: DeserializeOwned + Send + Sync + 'static>(
        &mut self,
        name: &str,
        run: impl Fn(&[Invocation<'_, P>], View<'_>, &mut Vec<Command>) + Send + Sync + 'static,
    ) -> &mut Self {
        let code: ActionCode = Box::new(move |calls, world, commands| {
            let typed = calls.iter().filter_map(|(call, context)| {
                Some(Invocation { parameters: call.parameters.downcast_ref()?, context: *context })
            });
            run(&typed.collect::<Vec<_>>(), world, commands);
        });
        self.actions.add::<P>(name, Arc::new(code));
        self
    }

    /// Registers a function of at most 8 arguments that returns a number. It is called from several threads.
    pub fn function(
        &mut self,
        name: &str,
        parameters: &[Kind],
        run: impl Fn(&[Argument<'_>]) -> f64 + Send + Sync + 'static,
    ) -> &mut Self {
        let signature = Signature { name: name.into(), parameters: parameters.to_vec(), result: Kind::Number };
        self.add_function(signature, Box::new(run))
    }

    /// Registers a function that returns true or false. A tree that waits on such a function is polled every tick.
    pub fn condition(
        &mut self,
        name: &str,
        parameters: &[Kind],
        run: impl Fn(&[Argument<'_>]) -> bool + Send + Sync + 'static,
    ) -> &mut Self {
        let signature = Signature { name: name.into(), parameters: parameters.to_vec(), result: Kind::Bool };
        self.add_function(signature, Box::new(move |arguments| run(arguments).into()))
    }

    /// Registers a task for trees.
    pub fn task<T: Task>(&mut self, name: &str, task: T) -> &mut Self {
        let code: TaskCode = Box::new(task);
        self.tasks.add::<T::Parameters>(name, Arc::new(code));
        self
    }

    /// Registers an interest behaviour.
    pub fn behaviour<T: Behaviour>(&mut self, name: &str, behaviour: T) -> &mut Self {
        let code: BehaviourCode = Box::new(behaviour);
        self.behaviours.add::<T::Parameters>(name, Arc::new(code));
        self
    }

    fn add_function(&mut self, signature: Signature, code: FunctionCode) -> &mut Self {
        self.functions.retain(|(other, _)| other.name != signature.name);
        self.functions.push((signature, Arc::new(code)));
        self
    }

    /// Returns whether the action that a call names is registered, with code or as a stand-in.
    pub(crate) fn has_action(&self, call: &Call) -> bool {
        self.actions.code(&call.name).is_some()
    }

    /// Runs a batch of calls, which must all name the same action. A stand-in does nothing.
    pub(crate) fn run_action(&self, calls: &[(&Call, ActionContext)], world: View<'_>, commands: &mut Vec<Command>) {
        let code = calls.first().and_then(|(call, _)| self.actions.code(&call.name));
        if let Some(code) = code.and_then(|code| code.downcast_ref::<ActionCode>()) {
            code(calls, world, commands);
        }
    }

    /// Returns the signature of the function that a compiled expression refers to by this index.
    pub(crate) fn signature(&self, index: u32) -> Option<&Signature> {
        self.functions.get(index as usize).map(|(signature, _)| signature)
    }

    /// Calls the function with this index.
    pub(crate) fn call_function(&self, index: u32, arguments: &[Argument<'_>]) -> f64 {
        let Some((_, code)) = self.functions.get(index as usize) else { return 0.0 };
        let stand_in = || code.downcast_ref().map_or(0.0, |&StandIn(result)| result);
        code.downcast_ref::<FunctionCode>().map_or_else(stand_in, |code| code(arguments))
    }
}

impl BoundExtension {
    /// Calls [`Task::enter`].
    pub fn enter_task(&self, run: &mut TaskRun<'_>) -> TaskStatus {
        match (self.code.downcast_ref::<TaskCode>(), self.code.downcast_ref()) {
            (Some(task), _) => task.enter(&*self.parameters, run),
            (None, Some(&StandIn(seconds))) => {
                run.memory[0] = run.world.sim.after(seconds);
                self.tick_task(run)
            }
            (None, None) => TaskStatus::Failed,
        }
    }

    /// Calls [`Task::tick`]. A stand-in waits for the tick that is in its memory.
    pub fn tick_task(&self, run: &mut TaskRun<'_>) -> TaskStatus {
        match (self.code.downcast_ref::<TaskCode>(), run.memory[0].saturating_sub(run.world.tick())) {
            (Some(task), _) => task.tick(&*self.parameters, run),
            (None, 0) => TaskStatus::Succeeded,
            (None, ticks) => TaskStatus::Sleeping(run.world.sim.setup.rate.seconds(ticks)),
        }
    }

    /// Calls [`Task::exit`]. A stand-in does nothing.
    pub fn exit_task(&self, run: &mut TaskRun<'_>) {
        if let Some(task) = self.code.downcast_ref::<TaskCode>() {
            task.exit(&*self.parameters, run);
        }
    }

    /// Calls [`Behaviour::admits`]. A stand-in admits every agent.
    pub fn admits(&self, agent: AgentView<'_>, interest: InterestView<'_>) -> bool {
        let behaviour = self.code.downcast_ref::<BehaviourCode>();
        behaviour.is_none_or(|behaviour| behaviour.admits(&*self.parameters, agent, interest))
    }

    /// Calls [`Behaviour::on_event`]. A stand-in does nothing.
    pub fn on_event(&self, event: &Event, world: View<'_>, commands: &mut Vec<Command>) {
        if let Some(behaviour) = self.code.downcast_ref::<BehaviourCode>() {
            behaviour.on_event(&*self.parameters, event, world, commands);
        }
    }
}
