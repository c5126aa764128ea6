//! The read-only view of the world, and the questions that the phases ask of it.

mod eligibility;
mod expressions;
mod fixtures;
mod lamps;
mod nearby;
mod place_expressions;
mod places;
mod relations;
mod roles;
pub(crate) mod schedule;
mod sound;
mod summaries;
mod templates;
mod touch;
mod visibility;

use glam::Vec3;
use pique_core::{AgentId, Kind, Name, Random, Tick, Value, agent_of, instance_of, prefetch};
use pique_interest::Definition;
use pique_level::{Bodies, LevelView};
use pique_perception::{OpenAir, Surroundings};

pub(crate) use eligibility::{Blocker, Candidate, Check, RoleSet};
pub(crate) use expressions::{Bindings, Evaluator};
pub(crate) use fixtures::AnyLight;
pub(crate) use place_expressions::{PointColumns, RESERVATIONS_REACH};
pub(crate) use roles::RoleView;
pub(crate) use summaries::refresh_summaries;

use super::setup::Setup;
use super::state::{Agent, Agents, Context, HostSpeeds, Instance, Instances, Spatial, State};
use crate::api::{AgentRef, InterestRef};
use crate::pack::Content;

/// A list of what is near a point, which is seldom too long for the stack.
pub(crate) type ShortList<T> = smallvec::SmallVec<[T; 64]>;

/// The whole world but the minds, for reading. Threads share it in the parallel phases.
#[derive(Clone, Copy)]
pub(crate) struct SimView<'a> {
    pub setup: &'a Setup,
    pub content: &'a Content,
    pub state: &'a State,
    /// The game's own line of sight, light and sound routes, while it lends them for a step.
    pub host: Option<&'a dyn Surroundings>,
}

/// All that Sense can read while it writes the percepts.
#[derive(Clone, Copy)]
pub(crate) struct ViewWithoutPercepts<'a> {
    pub setup: &'a Setup,
    pub content: &'a Content,
    pub tick: Tick,
    pub agents: &'a Agents,
    pub bodies: &'a Bodies,
    pub host_speeds: &'a HostSpeeds,
    pub instances: &'a Instances,
    pub spatial: &'a Spatial,
}

impl<'a> SimView<'a> {
    pub fn new(setup: &'a Setup, state: &'a State, host: Option<&'a dyn Surroundings>) -> Self {
        Self { setup, content: &setup.content, state, host }
    }

    pub fn without_percepts(self) -> ViewWithoutPercepts<'a> {
        let Self { setup, content, state: State { tick, agents, bodies, host_speeds, instances, spatial, .. }, .. } =
            self;
        ViewWithoutPercepts { setup, content, tick: *tick, agents, bodies, host_speeds, instances, spatial }
    }

    pub fn level(self) -> Option<LevelView<'a>> {
        self.state.environment.level_view(self.setup.level())
    }

    /// Asks about walls, light or sound: of the game if it has lent its surroundings, and otherwise of the level.
    pub fn with_surroundings<T>(self, ask: impl FnOnce(&dyn Surroundings) -> T) -> T {
        let (logged, level);
        let surroundings: &dyn Surroundings = match self.host {
            Some(host) if self.setup.host_log.is_running() => {
                logged = self.setup.host_log.logged(host);
                &logged
            }
            Some(host) => host,
            None => {
                level = self.level();
                level.as_ref().map_or(&OpenAir, |level| level)
            }
        };
        let with_lamps = lamps::WithLamps(surroundings, &self.state.obstacles_and_lights);
        ask(if self.state.obstacles_and_lights.lamps().is_empty() { surroundings } else { &with_lamps })
    }

    /// The tick that comes this many seconds from now.
    pub fn after(self, seconds: f64) -> Tick {
        self.setup.rate.after(self.state.tick, seconds)
    }

    pub fn position(self, id: AgentId) -> Vec3 {
        self.state.bodies.positions()[id.index()]
    }

    /// Prefetches what thinking for the agent in a slot reads first.
    #[inline]
    pub fn prefetch_agent(self, slot: usize) {
        self.state.agents.prefetch(slot);
        prefetch(&self.state.percepts.at_slot(slot).enemies);
        prefetch(&self.state.bodies.positions()[slot]);
    }

    pub fn facing(self, id: AgentId) -> glam::Vec2 {
        self.state.bodies.facings()[id.index()]
    }

    /// The version of its definition that an instance is played by.
    pub fn definition(self, instance: &Instance) -> &'a Definition {
        instance.played_definition(self.content)
    }

    pub fn agent_ref(self, id: AgentId) -> AgentRef {
        AgentRef { id, name: self.state.agents[id].name.clone() }
    }

    pub fn interest_ref(self, instance: &Instance) -> InterestRef {
        let (name, label) = (self.definition(instance).name.clone(), instance.labels.first().cloned());
        InterestRef { id: instance.id, name, label }
    }

    /// The context of something that an agent does by itself, outside any role.
    pub fn agent_context(self, id: AgentId) -> Context {
        Context { agent: Some(id), cause: Some(id), ..Context::at(self.position(id)) }
    }

    /// The random stream for one purpose, which belongs to an agent or else to the world.
    pub fn random_stream(self, agent: Option<&Agent>, purpose: u64) -> Random {
        Random::new(self.setup.settings.seed).keyed(agent.map_or(0, |agent| agent.random_key)).keyed(purpose)
    }

    /// The text behind a fact's code.
    pub fn text(self, code: f64) -> Option<&'a Name> {
        self.state.facts.text(code, self.content)
    }

    /// The value that a fact's code stands for. A reference to what has gone refers to nothing.
    pub fn value(self, kind: Kind, code: f64) -> Value {
        match self.stored_value(kind, code) {
            Value::Agent(id) => Value::Agent(id.filter(|&id| self.state.agents.exists(id))),
            Value::Interest(id) => Value::Interest(id.filter(|&id| self.state.instances.handle_of(id).is_some())),
            other => other,
        }
    }

    /// A fact's value as words, with the name of any agent or instance that it refers to.
    pub fn value_in_words(self, value: &Value) -> String {
        let round = |number: f64| (number * 100.0).round() / 100.0 + 0.0;
        let words = match *value {
            Value::Agent(Some(id)) => self.state.agents.get(id).map(|agent| agent.name.to_string()),
            Value::Interest(Some(id)) => self.state.instances.with_id(id).map(|it| self.interest_ref(it).to_string()),
            Value::Point(Some(point)) => Some(Value::Point(Some(point.map(|it| round(it.into()) as f32))).to_string()),
            Value::Number(number) if number.abs() < 1e12 => Some(round(number).to_string()),
            _ => None,
        };
        words.unwrap_or_else(|| value.to_string())
    }

    /// The value that has exactly this code, for a save.
    pub fn stored_value(self, kind: Kind, code: f64) -> Value {
        match kind {
            Kind::Agent => Value::Agent(agent_of(code)),
            Kind::Interest => Value::Interest(instance_of(code)),
            Kind::Point => Value::Point(self.state.facts.point(code).map(Into::into)),
            Kind::Bool => (code != 0.0).into(),
            Kind::Text => Value::Text(self.text(code).cloned().unwrap_or_default()),
            _ => code.into(),
        }
    }
}
#[cfg(feature = "unstable")]
pub(crate) use visibility::silhouette;
