//! Descriptions of what a game adds to a world.

use pique_core::action::Overrides;
use pique_core::{AgentId, Name, Value};
use pique_voice::rules::Trigger;
use serde::{Deserialize, Serialize};

use super::{Body, Dependent, Orbit, Subject};

/// The most instances that may exist at once. The limit stops a chain of spawns that keeps doubling from using all
/// memory.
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
    /// Describes an agent of an archetype, whose post is `position`.
    pub fn new(archetype: &str, position: impl Into<[f32; 3]>) -> Self {
        let (name, facing, tags, facts, patrol, wander, body) = Default::default();
        Self { archetype: archetype.into(), position: position.into(), name, facing, tags, facts, patrol, wander, body }
    }

    /// Changes the agent's position and its post.
    pub fn at(self, position: impl Into<[f32; 3]>) -> Self {
        Self { position: position.into(), ..self }
    }

    /// Names the agent. The name also keys the agent's random streams, though two of one name do not share them.
    /// The default name is `Archetype#number`.
    pub fn name(self, name: &str) -> Self {
        Self { name: Some(name.into()), ..self }
    }

    /// Sets the agent's facing, in degrees.
    pub fn facing(self, facing: f32) -> Self {
        Self { facing, ..self }
    }

    /// Adds a tag to those of the agent's archetype.
    pub fn tag(mut self, tag: &str) -> Self {
        self.tags.push(tag.into());
        self
    }

    /// Sets the starting value of one of the agent's facts.
    pub fn fact(mut self, name: &str, value: impl Into<Value>) -> Self {
        self.facts.push((name.into(), value.into()));
        self
    }

    /// Makes the agent patrol these points when it is free.
    pub fn patrol(self, points: impl IntoIterator<Item = impl Into<[f32; 3]>>) -> Self {
        Self { patrol: points.into_iter().map(Into::into).collect(), ..self }
    }

    /// Makes the agent wander within that many metres of its post when it is free and has no patrol.
    pub fn wander(self, metres: f32) -> Self {
        Self { wander: metres, ..self }
    }

    /// Sets who moves the agent's body.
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
    /// Describes an instance of the interest with this name.
    pub fn new(interest: &str, position: impl Into<[f32; 3]>) -> Self {
        let (label, cause, rides_on, overrides, facts) = Default::default();
        Self { interest: interest.into(), position: position.into(), label, cause, rides_on, overrides, facts }
    }

    /// Changes the instance's position.
    pub fn at(self, position: impl Into<[f32; 3]>) -> Self {
        Self { position: position.into(), ..self }
    }

    /// Labels the instance, so that actions can refer to it.
    pub fn label(self, label: &str) -> Self {
        Self { label: Some(label.into()), ..self }
    }

    /// Sets the agent that caused the instance. That agent does not perceive it.
    pub fn cause(self, agent: AgentId) -> Self {
        Self { cause: Some(agent), ..self }
    }

    /// Attaches the instance to an agent, so that it follows the agent and ignores its own position.
    pub fn attach(self, agent: AgentId) -> Self {
        Self { rides_on: Some(agent), ..self }
    }

    /// Sets the facing of the instance and of its seats, in degrees.
    pub fn facing(mut self, facing: f32) -> Self {
        self.overrides.facing = Some(facing);
        self
    }

    /// Overrides the definition's priority.
    pub fn priority(mut self, priority: i32) -> Self {
        self.overrides.priority = Some(priority);
        self
    }

    /// Overrides the range of each of the definition's senses, in metres.
    pub fn range(mut self, metres: f32) -> Self {
        self.overrides.range = Some(metres);
        self
    }

    /// Overrides the definition's lifespan.
    pub fn lifespan(mut self, seconds: f64) -> Self {
        self.overrides.lifespan = Some(seconds);
        self
    }

    /// Sets the starting value of one of the instance's facts.
    pub fn fact(mut self, name: &str, value: impl Into<Value>) -> Self {
        self.facts.push((name.into(), value.into()));
        self
    }
}

/// A dependent to add: something whose position follows from its owner's, and that can be seen while its owner cannot.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[must_use]
pub struct DependentSpec(pub(crate) Dependent);

impl DependentSpec {
    /// Describes a dependent at its owner's position. The owner is an agent or another dependent.
    pub fn new(name: &str, owner: Subject) -> Self {
        Self(Dependent { name: name.into(), owner, orbit: Orbit::default() })
    }

    /// Makes the dependent circle its owner at that many metres, once in `period` seconds. With a period of 0 it does
    /// not circle, and turns with the agent that carries it.
    pub fn orbit(mut self, metres: f32, period: f64) -> Self {
        (self.0.orbit.radius, self.0.orbit.period) = (metres, period);
        self
    }

    /// Sets the dependent's angle in degrees: at time 0 if it circles, and otherwise from its carrier's facing.
    pub fn phase(mut self, degrees: f32) -> Self {
        self.0.orbit.phase = degrees;
        self
    }

    /// Sets the dependent's height, in metres. The default is 1.2.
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
    /// Describes the situation with this name. Raising it does nothing to an agent that has no rules for it.
    pub fn new(name: &str) -> Self {
        Self { trigger: Trigger::Named(name).key(), facts: Vec::new() }
    }

    /// Overrides one of the agent's facts, or else one of the world's, only while the situation is being raised.
    pub fn fact(mut self, name: &str, value: impl Into<Value>) -> Self {
        match self.facts.iter_mut().find(|fact| fact.0 == name) {
            Some(fact) => fact.1 = value.into(),
            None => self.facts.push((name.into(), value.into())),
        }
        self
    }
}
