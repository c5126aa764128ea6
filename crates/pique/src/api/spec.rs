//! Descriptions of what a game adds to a world.

use pique_core::action::Overrides;
use pique_core::{AgentId, Name, Value};
use pique_voice::rules::Trigger;
use serde::{Deserialize, Serialize};

use super::{Body, Dependent, Orbit, Subject};

/// The most instances that may exist at once, which stops a chain that doubles from using up the memory.
pub(crate) const MAX_INSTANCES: usize = 2_000_000;

/// An agent to spawn.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[must_use]
pub struct AgentSpec {
    pub(crate) archetype: Name,
    pub(crate) position: [f32; 3],
    pub(crate) name: Option<Name>,
    pub(crate) facing: f32,
    pub(crate) tags: Vec<Name>,
    pub(crate) facts: Vec<(Name, Value)>,
    pub(crate) patrol: Vec<[f32; 3]>,
    pub(crate) wander: f32,
    pub(crate) body: Option<Body>,
}

impl AgentSpec {
    /// An agent of an archetype, whose post is `position`.
    pub fn new(archetype: &str, position: impl Into<[f32; 3]>) -> Self {
        let (name, facing, tags, facts, patrol, wander, body) = Default::default();
        Self { archetype: archetype.into(), position: position.into(), name, facing, tags, facts, patrol, wander, body }
    }

    /// Puts it, and its post, somewhere else.
    pub fn at(self, position: impl Into<[f32; 3]>) -> Self {
        Self { position: position.into(), ..self }
    }

    /// Names it. The name also keys its random streams. By default it is `Archetype#number`.
    pub fn name(self, name: &str) -> Self {
        Self { name: Some(name.into()), ..self }
    }

    /// Turns it, in degrees.
    pub fn facing(self, facing: f32) -> Self {
        Self { facing, ..self }
    }

    /// Gives it a tag beyond its archetype's.
    pub fn tag(mut self, tag: &str) -> Self {
        self.tags.push(tag.into());
        self
    }

    /// Gives one of its facts another starting value.
    pub fn fact(mut self, name: &str, value: impl Into<Value>) -> Self {
        self.facts.push((name.into(), value.into()));
        self
    }

    /// Has it walk round these points when it is free.
    pub fn patrol(self, points: impl IntoIterator<Item = impl Into<[f32; 3]>>) -> Self {
        Self { patrol: points.into_iter().map(Into::into).collect(), ..self }
    }

    /// Has it stroll within that many metres of its post when it is free, and has no patrol.
    pub fn wander(self, metres: f32) -> Self {
        Self { wander: metres, ..self }
    }

    /// Says who moves its body.
    pub fn body(self, body: Body) -> Self {
        Self { body: Some(body), ..self }
    }
}

/// An instance of an interest to spawn.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[must_use]
pub struct InterestSpec {
    pub(crate) interest: Name,
    pub(crate) position: [f32; 3],
    pub(crate) label: Option<Name>,
    pub(crate) cause: Option<AgentId>,
    pub(crate) rides_on: Option<AgentId>,
    pub(crate) overrides: Overrides,
    pub(crate) facts: Vec<(Name, Value)>,
}

impl InterestSpec {
    /// An instance of a definition.
    pub fn new(interest: &str, position: impl Into<[f32; 3]>) -> Self {
        let (label, cause, rides_on, overrides, facts) = Default::default();
        Self { interest: interest.into(), position: position.into(), label, cause, rides_on, overrides, facts }
    }

    /// Puts it somewhere else.
    pub fn at(self, position: impl Into<[f32; 3]>) -> Self {
        Self { position: position.into(), ..self }
    }

    /// Labels it, so that actions can name it.
    pub fn label(self, label: &str) -> Self {
        Self { label: Some(label.into()), ..self }
    }

    /// Says who caused it. That agent does not perceive it.
    pub fn cause(self, agent: AgentId) -> Self {
        Self { cause: Some(agent), ..self }
    }

    /// Has it ride on an agent, in place of lying at its position.
    pub fn attach(self, agent: AgentId) -> Self {
        Self { rides_on: Some(agent), ..self }
    }

    /// Turns it, and with it its seats, in degrees.
    pub fn facing(mut self, facing: f32) -> Self {
        self.overrides.facing = Some(facing);
        self
    }

    /// Gives it a priority of its own.
    pub fn priority(mut self, priority: i32) -> Self {
        self.overrides.priority = Some(priority);
        self
    }

    /// Gives each of its senses this range, in metres.
    pub fn range(mut self, metres: f32) -> Self {
        self.overrides.range = Some(metres);
        self
    }

    /// Gives it a lifespan of its own.
    pub fn lifespan(mut self, seconds: f64) -> Self {
        self.overrides.lifespan = Some(seconds);
        self
    }

    /// Gives one of its facts another starting value.
    pub fn fact(mut self, name: &str, value: impl Into<Value>) -> Self {
        self.facts.push((name.into(), value.into()));
        self
    }
}

/// A dependent to add: something whose place follows from its owner's, and that can be seen while its owner cannot.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[must_use]
pub struct DependentSpec(pub(crate) Dependent);

impl DependentSpec {
    /// A dependent at its owner's position. The owner is an agent or another dependent.
    pub fn new(name: &str, owner: Subject) -> Self {
        Self(Dependent { name: name.into(), owner, orbit: Orbit::default() })
    }

    /// Has it circle its owner at that many metres, once in `period` seconds. With a period of 0 it does not circle,
    /// and turns with the agent that carries it.
    pub fn orbit(mut self, metres: f32, period: f64) -> Self {
        (self.0.orbit.radius, self.0.orbit.period) = (metres, period);
        self
    }

    /// Its angle in degrees: at time 0 if it circles, and otherwise from its carrier's facing.
    pub fn phase(mut self, degrees: f32) -> Self {
        self.0.orbit.phase = degrees;
        self
    }

    /// How tall it is, in metres. The default is 1.2.
    pub fn height(mut self, metres: f32) -> Self {
        self.0.orbit.height = metres;
        self
    }
}

/// A situation to [raise](crate::World::raise). Make it once, and raise it as often as you like.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[must_use]
pub struct Situation {
    pub(crate) trigger: u64,
    pub(crate) facts: Vec<(Name, Value)>,
}

impl Situation {
    /// The situation with this name. If an agent has no rules for it, raising it does nothing.
    pub fn new(name: &str) -> Self {
        Self { trigger: Trigger::Named(name).key(), facts: Vec::new() }
    }

    /// Gives one of the agent's facts, or else one of the world's, another value for the call alone.
    pub fn fact(mut self, name: &str, value: impl Into<Value>) -> Self {
        match self.facts.iter_mut().find(|fact| fact.0 == name) {
            Some(fact) => fact.1 = value.into(),
            None => self.facts.push((name.into(), value.into())),
        }
        self
    }
}
