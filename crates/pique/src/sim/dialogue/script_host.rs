//! Connects a running `.sud` script to the world: its variables are facts, and its events are cues and actions.

use std::cell::RefCell;

use pique_core::{AgentId, Kind, Name, Random, Value};
use pique_voice::script::{self, Event, Globals, Host, Variable};
use smallvec::SmallVec;

use super::conversation::speakers;
use crate::pack::{BoundConversation, ScriptEvent, ScriptVariable};
use crate::sim::actions;
use crate::sim::host::{InterestView, View};
use crate::sim::ordered::Sim;
use crate::sim::query::ShortList;
use crate::sim::state::{ActivationHandle, Context};

/// The world as one script sees it, while it runs on to its next line.
pub(super) struct ScriptHost<'a, 'b> {
    pub sim: &'a mut Sim<'b>,
    pub talk: &'a BoundConversation,
    pub activation: ActivationHandle,
    pub context: Context,
    pub random: &'a mut Random,
    /// The cues that the next line has to wait for.
    pub awaited_cues: Vec<Name>,
    /// The participants that the script has asked about, whom the next line could give away.
    pub depends_on: RefCell<SmallVec<[AgentId; 2]>>,
}

impl ScriptHost<'_, '_> {
    fn members(&self, role: usize) -> ShortList<AgentId> {
        speakers(self.sim.view(), self.activation, role)
    }

    fn value(&self, binding: ScriptVariable) -> Option<Value> {
        let (world, names) = (View::new(self.sim.view()), &self.sim.content.names);
        let first = |role: usize| world.agent(*self.members(role).first()?);
        if let ScriptVariable::Name(role)
        | ScriptVariable::Present(role)
        | ScriptVariable::Count(role)
        | ScriptVariable::AgentFact(role, _) = binding
            && let Some(&member) = self.members(role).first()
            && !self.depends_on.borrow().contains(&member)
        {
            self.depends_on.borrow_mut().push(member);
        }
        match binding {
            ScriptVariable::Name(role) => Some(first(role)?.name().into()),
            ScriptVariable::Present(role) => Some(first(role).is_some().into()),
            ScriptVariable::Count(role) => Some((self.members(role).len() as f64).into()),
            ScriptVariable::AgentFact(role, fact) => first(role)?.fact(&names.agent_facts.names()[fact.index()]),
            ScriptVariable::WorldFact(fact) => world.fact(&names.world_facts.names()[fact.index()]),
            ScriptVariable::SourceFact(fact) => {
                let instance = self.sim.state.instances.get(self.context.source?)?;
                let name = &names.interest_facts[instance.definition.index()].names()[fact.index()];
                InterestView::new(world.sim, instance).fact(name)
            }
        }
    }

    /// Writes a fact, as the activation's own doing. A name, a presence or a count cannot be written.
    fn store(&mut self, binding: ScriptVariable, value: &Value) {
        let member =
            if let ScriptVariable::AgentFact(role, _) = binding { self.members(role).first().copied() } else { None };
        let (code, source) = (actions::store_value(self.sim, value), self.context.source);
        self.sim.with_credit(self.context.credit, |sim| match (binding, member, source) {
            (ScriptVariable::AgentFact(_, fact), Some(id), _) => actions::set_agent_fact(sim, id, fact, code),
            (ScriptVariable::WorldFact(fact), ..) => actions::set_world_fact(sim, fact, code),
            (ScriptVariable::SourceFact(fact), _, Some(source)) => actions::set_instance_fact(sim, source, fact, code),
            _ => {}
        });
    }
}

impl Host for ScriptHost<'_, '_> {
    fn read(&self, variable: &Variable) -> Option<script::Value> {
        Some(match self.value(self.talk.variables[variable.index as usize]?) {
            Some(Value::Number(number)) if number.fract() == 0.0 && number.abs() < 1e15 => {
                script::Value::Int(number as i64)
            }
            Some(Value::Number(number)) => script::Value::Float(number),
            Some(Value::Bool(truth)) => script::Value::Bool(truth),
            Some(Value::Text(text)) => script::Value::Text(text.as_str().into()),
            Some(value @ (Value::Agent(Some(_)) | Value::Interest(Some(_)) | Value::Point(Some(_)))) => {
                if let Value::Agent(Some(id)) = value {
                    self.depends_on.borrow_mut().push(id);
                }
                script::Value::Text(self.sim.view().value_for_players(&value).as_str().into())
            }
            _ => script::Value::Unset,
        })
    }

    fn write(&mut self, variable: &Variable, written: &script::Value) -> bool {
        let Some(binding) = self.talk.variables[variable.index as usize] else { return false };
        let Some(kind) = self.value(binding).map(|value| value.kind()) else { return true };
        let value = match (kind, written) {
            (Kind::Number, &script::Value::Int(number)) => Value::Number(number as f64),
            (Kind::Number, &script::Value::Float(number)) if number.is_finite() => Value::Number(number),
            (Kind::Bool, &script::Value::Bool(truth)) => Value::Bool(truth),
            (Kind::Text, script::Value::Text(text) | script::Value::Name(text)) => Value::from(&**text),
            _ => {
                let message = format!("`{}` is {kind}, so it was not set to {written}", variable.name);
                self.sim.warn(variable.written.unwrap_or_default(), message);
                return true;
            }
        };
        self.store(binding, &value);
        true
    }

    fn event(&mut self, event: &Event, _: &[script::Value]) {
        match &self.talk.events[event.index as usize] {
            ScriptEvent::Cue(cue) => actions::give_cue(self.sim, self.activation, cue),
            ScriptEvent::Await(cue) => self.awaited_cues.push(cue.clone()),
            ScriptEvent::Run(action) => {
                actions::queue_hook(self.sim, &self.sim.content.actions[action.index()], self.context);
                // The rest of the script must see what the action did.
                actions::flush_hooks(self.sim);
            }
            ScriptEvent::Signal(name) => actions::signal(self.sim, name, &self.context),
        }
    }

    fn globals(&mut self) -> &mut Globals {
        self.sim.state.dialogue.script_globals_mut()
    }

    fn random(&mut self) -> &mut Random {
        self.random
    }
}
