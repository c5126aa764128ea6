//! What a game asks of a world, as data, and the checks that come before any change.

use std::sync::Arc;

use crossbeam::channel::Sender;
use pique_core::action::{Overrides, Steps};
use pique_core::source::Span;
use pique_core::{AgentId, DefinitionId, FactId, Facts, Handle, MAX_METRES, MAX_SECONDS, Name, TagId, Value};

use crate::error::{facing, find, point, within};
use crate::pack::Content;
use crate::sim::{self, Context, NewAgent, NewInstance, Route, Sim, direction};
use crate::{Body, Error, InterestId, Outcome, Ticket};

/// An agent to spawn.
#[derive(Clone, Debug)]
#[must_use]
pub struct AgentSpec {
    archetype: Name,
    position: [f32; 3],
    name: Option<Name>,
    facing: f32,
    tags: Vec<Name>,
    facts: Vec<(Name, Value)>,
    patrol: Vec<[f32; 3]>,
    wander: f32,
    body: Option<Body>,
}

impl AgentSpec {
    /// An agent of an archetype, whose post is `position`.
    pub fn new(archetype: &str, position: impl Into<[f32; 3]>) -> Self {
        let (name, facing, tags, facts, patrol, wander, body) = Default::default();
        Self { archetype: archetype.into(), position: position.into(), name, facing, tags, facts, patrol, wander, body }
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
#[derive(Clone, Debug)]
#[must_use]
pub struct InterestSpec {
    interest: Name,
    position: [f32; 3],
    label: Option<Name>,
    cause: Option<AgentId>,
    rides_on: Option<AgentId>,
    overrides: Overrides,
    facts: Vec<(Name, Value)>,
}

impl InterestSpec {
    /// An instance of a definition.
    pub fn new(interest: &str, position: impl Into<[f32; 3]>) -> Self {
        let (label, cause, rides_on, overrides, facts) = Default::default();
        Self { interest: interest.into(), position: position.into(), label, cause, rides_on, overrides, facts }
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

/// A compiled list of actions, from [`Pack::action`](crate::Pack::action) or
/// [`Pack::compile_actions`](crate::Pack::compile_actions). It runs only in worlds of that pack.
#[derive(Clone, Debug)]
pub struct Actions {
    pack: std::sync::Weak<Content>,
    steps: Steps,
}

impl Actions {
    pub(crate) fn new(content: &Arc<Content>, steps: Steps) -> Self {
        Self { pack: Arc::downgrade(content), steps }
    }
}

/// What an action runs with. The default has nobody in it, and is at the origin.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct ActionContext {
    /// Self.
    pub agent: Option<AgentId>,
    /// The target.
    pub target: Option<AgentId>,
    /// The position. With none it is the source's, or else self's.
    pub position: Option<[f32; 3]>,
    /// The source.
    pub source: Option<InterestId>,
}

impl ActionContext {
    /// With that agent as self.
    pub fn agent(agent: AgentId) -> Self {
        Self { agent: Some(agent), ..Self::default() }
    }

    /// At a position, with nobody as self.
    pub fn at(position: impl Into<[f32; 3]>) -> Self {
        Self { position: Some(position.into()), ..Self::default() }
    }

    /// The same, with a target.
    #[must_use]
    pub fn with_target(self, target: AgentId) -> Self {
        Self { target: Some(target), ..self }
    }
}

/// Whose fact it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Owner {
    /// An agent's.
    Agent(AgentId),
    /// An instance's.
    Interest(InterestId),
    /// The world's.
    World,
}

/// A call on a world, for code that cannot make it directly: another thread, or a game's action, task or behaviour.
///
/// Each does what the [`World`](crate::World) method of that name does. One that is refused becomes a diagnostic.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Command {
    /// Runs compiled actions.
    Run(Actions, ActionContext),
    /// Runs one of the pack's named actions.
    RunNamed(Name, ActionContext),
    /// Spawns an agent.
    SpawnAgent(AgentSpec),
    /// Spawns an interest.
    SpawnInterest(InterestSpec),
    /// Despawns an agent.
    Despawn(AgentId),
    /// Removes an interest.
    RemoveInterest(InterestId),
    /// Sets a fact.
    SetFact(Owner, Name, Value),
    /// Writes a body's position and facing.
    SetPose(AgentId, [f32; 3], f32),
    /// Answers a ticket.
    Answer(Ticket, Outcome),
}

/// Sends commands to a world from any thread. They are carried out at the start of its next step, in the order sent.
#[derive(Clone, Debug)]
pub struct Remote(pub(super) Sender<Command>);

impl Remote {
    /// Returns false if the world has been dropped.
    pub fn send(&self, command: Command) -> bool {
        self.0.send(command).is_ok()
    }
}

fn checked_fact(facts: &Facts, name: &str, value: &Value) -> Result<FactId, Error> {
    let id: FactId = find("fact", facts.names(), name)?;
    let kind = facts.all()[id.index()].start.kind();
    if kind != value.kind() || !value.code().is_finite() {
        return Err(Error::BadValue(format!("the fact `{name}` is {kind}, and cannot be {value}")));
    }
    Ok(id)
}

pub(super) fn checked_patrol(points: impl IntoIterator<Item = [f32; 3]>) -> Result<Route, Error> {
    let points: Box<[_]> = points.into_iter().map(point).collect::<Result<_, _>>()?;
    Ok(if points.is_empty() { Route::None } else { Route::Patrol(points) })
}

impl Sim<'_> {
    pub(crate) fn obey_commands(&mut self) {
        for command in std::mem::take(&mut self.scratch.commands) {
            let result = match command {
                Command::Run(actions, context) => self.run(&actions, context),
                Command::RunNamed(name, context) => find("named action", &self.content.names.actions, &name)
                    .and_then(|index: u32| self.run_steps(&self.content.actions[index as usize], context)),
                Command::SpawnAgent(spec) => self.add_agent(spec).map(drop),
                Command::SpawnInterest(spec) => self.add_interest(spec).map(drop),
                Command::Despawn(id) => self.known_agent(id).map(|id| self.despawn(id)),
                Command::RemoveInterest(id) => {
                    self.known_interest(id).map(|it| self.remove_instance(it, crate::RemoveReason::Removed))
                }
                Command::SetFact(owner, name, value) => self.set_fact(owner, &name, &value),
                Command::SetPose(id, position, facing) => self.set_pose(id, position, facing),
                Command::Answer(ticket, outcome) => {
                    self.known_agent(ticket.agent).map(|_| self.answer(ticket, outcome)).or(Ok(()))
                }
            };
            result.unwrap_or_else(|error| self.warn(Span::NOWHERE, format!("a command was refused: {error}")));
        }
    }

    pub(super) fn known_agent(&self, id: AgentId) -> Result<AgentId, Error> {
        self.state.agent(id).map(|_| id).ok_or(Error::StaleAgent)
    }

    pub(super) fn known_interest(&self, id: InterestId) -> Result<Handle, Error> {
        self.state.by_id.get(&id).copied().ok_or(Error::StaleInterest)
    }

    fn keep(&mut self, value: &Value) -> f64 {
        if let Value::Text(text) = value {
            self.keep_text(text);
        }
        value.code()
    }

    pub(super) fn add_agent(&mut self, spec: AgentSpec) -> Result<AgentId, Error> {
        let names = &self.content.names;
        let facts: Vec<FactId> = spec
            .facts
            .iter()
            .map(|(name, value)| checked_fact(&names.agent_facts, name, value))
            .collect::<Result<_, _>>()?;
        let new = NewAgent {
            archetype: find("archetype", &names.archetypes, &spec.archetype)?,
            position: point(spec.position)?,
            facing: facing(spec.facing)?,
            tags: spec.tags.iter().map(|tag| find::<TagId>("tag", &names.tags, tag)).collect::<Result<_, _>>()?,
            route: match (checked_patrol(spec.patrol)?, within("`wander`", spec.wander, 0.0..=MAX_METRES)?) {
                (Route::None, metres) if metres > 0.0 => Route::Wander(metres),
                (route, _) => route,
            },
            is_hosted: spec.body.unwrap_or(self.setup.settings.bodies) == Body::Host,
            name: spec.name,
            facts: facts.into_iter().zip(&spec.facts).map(|(fact, (_, value))| (fact, self.keep(value))).collect(),
        };
        Ok(self.spawn_agent(new))
    }

    pub(super) fn add_interest(&mut self, spec: InterestSpec) -> Result<InterestId, Error> {
        let definition: DefinitionId = find("interest", &self.content.names.interests, &spec.interest)?;
        let mut overrides = spec.overrides;
        overrides.facing.map(facing).transpose()?;
        overrides.range.map(|range| within("a range", range, 0.0..=MAX_METRES)).transpose()?;
        overrides.lifespan.map(|lifespan| within("a lifespan", lifespan, 0.0..=MAX_SECONDS)).transpose()?;
        for (name, value) in spec.facts {
            overrides
                .set_fact(checked_fact(&self.content.names.interest_facts[definition.index()], &name, &value)?, value);
        }
        let rides_on = spec.rides_on.map(|id| self.known_agent(id)).transpose()?;
        let position = rides_on.map_or(point(spec.position)?, |id| self.stage().position(id));
        let cause = spec.cause.map(|id| self.known_agent(id)).transpose()?;
        let new = NewInstance {
            cause,
            owner: rides_on.map(sim::Owner::Agent),
            ..NewInstance::plain(definition, position, spec.label, &overrides)
        };
        let instance = self.spawn_instance(new).and_then(|handle| self.state.instances.get(handle));
        instance
            .map(|instance| instance.id)
            .ok_or_else(|| Error::BadValue(format!("there are {} interests already", sim::MAX_INSTANCES)))
    }

    pub(super) fn run(&mut self, actions: &Actions, context: ActionContext) -> Result<(), Error> {
        if !std::ptr::eq(actions.pack.as_ptr(), self.content) {
            return Err(Error::BadValue("those actions were compiled for another pack".to_owned()));
        }
        self.run_steps(&actions.steps, context)
    }

    fn run_steps(&mut self, steps: &Steps, given: ActionContext) -> Result<(), Error> {
        let [agent, target] = [given.agent, given.target].map(|id| id.map(|id| self.known_agent(id)).transpose());
        let (agent, target, position) = (agent?, target?, given.position.map(point).transpose()?);
        let mut context = match given.source.map(|id| self.known_interest(id)).transpose()? {
            Some(source) => self.instance_context(source),
            None => Context::at(agent.map(|id| self.stage().position(id)).unwrap_or_default()),
        };
        (context.agent, context.cause) = (agent, agent.or(context.cause));
        (context.target, context.position) = (target.or(context.target), position.unwrap_or(context.position));
        self.raise(steps, context);
        Ok(())
    }

    pub(super) fn set_fact(&mut self, owner: Owner, name: &str, value: &Value) -> Result<(), Error> {
        let (names, by) = (&self.content.names, &Context::at(glam::Vec3::ZERO));
        match owner {
            Owner::Agent(id) => {
                let (id, fact, code) =
                    (self.known_agent(id)?, checked_fact(&names.agent_facts, name, value)?, self.keep(value));
                self.set_agent_fact(id, fact, code, by);
            }
            Owner::Interest(id) => {
                let handle = self.known_interest(id)?;
                let definition = self.state.instances.get(handle).ok_or(Error::StaleInterest)?.definition;
                let (fact, code) =
                    (checked_fact(&names.interest_facts[definition.index()], name, value)?, self.keep(value));
                self.set_instance_fact(handle, fact, code, by);
            }
            Owner::World => {
                let (fact, code) = (checked_fact(&names.world_facts, name, value)?, self.keep(value));
                self.set_world_fact(fact, code, by);
            }
        }
        Ok(())
    }

    pub(super) fn set_pose(&mut self, id: AgentId, position: [f32; 3], degrees: f32) -> Result<(), Error> {
        let (id, position, degrees) = (self.known_agent(id)?, point(position)?, facing(degrees)?);
        if self.state.agents[id.index()].is_hosted {
            let moved = position - self.stage().position(id);
            self.state
                .bodies
                .set_velocity(id.slot(), glam::Vec2::new(moved.x, moved.z) * self.setup.rate.per_second() as f32);
        }
        self.place_body(id, position);
        self.state.bodies.face(id.slot(), direction(degrees));
        Ok(())
    }
}
