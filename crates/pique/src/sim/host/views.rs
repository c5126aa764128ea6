//! The public views through which a game reads a world, between steps or from its own code during one.

use pique_core::action::Stance;
use pique_core::{AgentId, Facts, Name, TagId, Value};
use pique_interest::Phase;

use pique_perception::Contact;

use crate::api::{Body, DependentId, Detail, DoorState, InterestId};
use crate::sim::query::{AnyLight, SimView};
use crate::sim::state::{Agent, Instance, InstanceHandle, Life, degrees};

/// A world, for reading. Get one from [`World::view`](crate::World::view).
#[derive(Clone, Copy)]
pub struct View<'a> {
    pub(crate) sim: SimView<'a>,
    /// The sources of the call that has been given this view, which it can read even if they have been removed.
    pub(crate) sources: &'a [InstanceHandle],
}

impl<'a> View<'a> {
    pub(crate) fn new(sim: SimView<'a>) -> Self {
        Self { sim, sources: &[] }
    }
    /// The tick that is running, or between steps the next to run.
    pub fn tick(self) -> u64 {
        self.sim.state.tick
    }

    /// That tick's time, in seconds.
    pub fn time(self) -> f64 {
        self.sim.setup.rate.seconds(self.tick())
    }

    /// An agent, unless it has despawned.
    pub fn agent(self, id: AgentId) -> Option<AgentView<'a>> {
        AgentView::new(self.sim, id)
    }

    /// Every agent.
    pub fn agents(self) -> impl Iterator<Item = AgentView<'a>> {
        self.sim.state.agents.iter().map(move |(id, agent)| AgentView { view: self.sim, id, agent })
    }

    /// The first agent with a name. It looks through them all, so keep the handle.
    pub fn agent_named(self, name: &str) -> Option<AgentView<'a>> {
        self.agents().find(|agent| agent.name() == name)
    }

    /// The agents within `metres` of a point.
    pub fn agents_within(self, centre: impl Into<[f32; 3]>, metres: f32) -> impl Iterator<Item = AgentView<'a>> {
        self.sim.agents_within(centre.into().into(), metres.max(0.0)).into_iter().filter_map(move |id| self.agent(id))
    }

    /// An instance, unless it has been removed. The game's own code can still read the source that it was called for.
    pub fn interest(self, id: InterestId) -> Option<InterestView<'a>> {
        let instances = &self.sim.state.instances;
        let source = || self.sources.iter().filter_map(|&handle| instances.get(handle)).find(|it| it.id == id);
        Some(InterestView::new(self.sim, instances.with_id(id).or_else(source)?))
    }

    /// Every instance, oldest first.
    pub fn interests(self) -> impl Iterator<Item = InterestView<'a>> {
        self.sim.state.instances.iter_live().map(move |(_, instance)| InterestView::new(self.sim, instance))
    }

    /// The newest instance with a label.
    pub fn interest_labelled(self, label: &str) -> Option<InterestView<'a>> {
        Some(InterestView::new(
            self.sim,
            self.sim.state.instances.live(self.sim.state.instances.with_label(&label.into())?)?,
        ))
    }

    /// Each dependent, oldest first, with its name and where it was in the last step.
    pub fn dependents(self) -> impl Iterator<Item = (DependentId, &'a str, [f32; 3])> {
        self.sim.state.dependents.iter().filter_map(move |(id, dependent)| {
            let (_, position) = self.sim.locate_dependent(id, self.tick().saturating_sub(1))?;
            Some((id, dependent.name.as_str(), position.into()))
        })
    }

    /// One of the world's facts.
    pub fn fact(self, name: &str) -> Option<Value> {
        fact(self.sim, &self.sim.content.names.world_facts, self.sim.state.facts.codes(), name)
    }

    /// All the world's facts, by name.
    pub fn facts(self) -> impl Iterator<Item = (&'a str, Value)> {
        self.sim.content.names.world_facts.names().iter().filter_map(move |name| Some((name, self.fact(name)?)))
    }

    /// The names of the tags that the world's pack declares.
    pub fn tags(self) -> impl Iterator<Item = &'a str> {
        self.sim.content.names.tags.iter()
    }

    /// Whether a door is open.
    pub fn is_door_open(self, name: &str) -> Option<bool> {
        self.door_state(name).map(|state| state == DoorState::Open)
    }

    /// The state of one of the level's doors, or the state that the game last reported of one of its own.
    pub fn door_state(self, name: &str) -> Option<DoorState> {
        Some(match self.sim.state.door(self.sim.door_named(name)?)? {
            pique_level::DoorState::Open => DoorState::Open,
            pique_level::DoorState::Shut => DoorState::Shut,
            pique_level::DoorState::Locked => DoorState::Locked,
        })
    }

    /// Whether one of the level's lights is on, or whether the game last reported one of its own as on.
    pub fn is_light_on(self, name: &str) -> Option<bool> {
        match self.sim.light_named(name)? {
            AnyLight::OfLevel(light) => self.sim.state.environment.is_light_on(light),
            AnyLight::OfGame(name) => Some(self.sim.state.game_fixtures.light(&name)?.is_on),
        }
    }
}

fn fact(view: SimView<'_>, declared: &Facts, codes: &[f64], name: &str) -> Option<Value> {
    let (id, fact) = declared.find(name)?;
    Some(view.value(fact.start.kind(), codes[id.index()]))
}

/// One agent, for reading.
#[derive(Clone, Copy)]
pub struct AgentView<'a> {
    view: SimView<'a>,
    id: AgentId,
    agent: &'a Agent,
}

impl<'a> AgentView<'a> {
    pub(crate) fn new(view: SimView<'a>, id: AgentId) -> Option<Self> {
        Some(Self { view, id, agent: view.state.agents.get(id)? })
    }

    /// The agent's handle.
    pub fn id(self) -> AgentId {
        self.id
    }

    /// The agent's name.
    pub fn name(self) -> &'a str {
        &self.agent.name
    }

    /// The name of the agent's archetype.
    pub fn archetype(self) -> &'a str {
        &self.view.content.names.archetypes[self.agent.archetype.index()]
    }

    /// The name of the agent's faction.
    pub fn faction(self) -> &'a str {
        &self.view.content.names.factions[self.agent.faction.index()]
    }

    /// The point between the agent's feet.
    pub fn position(self) -> [f32; 3] {
        self.view.position(self.id).into()
    }

    /// The way that the agent faces, from 0 to 360 degrees.
    pub fn facing(self) -> f32 {
        degrees(self.view.facing(self.id))
    }

    /// The agent's velocity over the floor, in metres a second. That of a body of the game's is measured from its poses.
    pub fn velocity(self) -> [f32; 3] {
        let flat = self.view.state.bodies.velocities()[self.id.index()];
        [flat.x, 0.0, flat.y]
    }

    /// The point that the agent is walking to, if it is on its way anywhere.
    pub fn goal(self) -> Option<[f32; 3]> {
        self.view.destination(self.id).map(|destination| destination.to.into())
    }

    /// Who moves the agent's body.
    pub fn body(self) -> Body {
        if self.agent.is_hosted { Body::Host } else { Body::BuiltIn }
    }

    /// Whether the agent stands, crouches or lies.
    pub fn stance(self) -> Stance {
        self.agent.stance
    }

    /// The agent's level of detail.
    pub fn detail(self) -> Detail {
        self.agent.detail
    }

    /// Whether the agent is knocked out.
    pub fn is_knocked_out(self) -> bool {
        self.agent.life == Life::KnockedOut
    }

    /// The name of the agent's alert level.
    pub fn alert(self) -> &'a str {
        &self.view.content.names.alerts[self.agent.alert.index()]
    }

    /// The agent's tags, with those of its roles, by name.
    pub fn tags(self) -> impl Iterator<Item = &'a str> {
        self.agent.tags.iter().map(move |tag| self.view.content.names.tags[tag.index()].as_str())
    }

    /// Whether the agent has a tag.
    pub fn has_tag(self, tag: &str) -> bool {
        self.view.content.names.tags.find(tag).is_some_and(|tag: TagId| self.agent.tags.contains(tag))
    }

    /// One of the agent's facts.
    pub fn fact(self, name: &str) -> Option<Value> {
        fact(self.view, &self.view.content.names.agent_facts, &self.agent.facts, name)
    }

    /// All the agent's facts, by name.
    pub fn facts(self) -> impl Iterator<Item = (&'a str, Value)> {
        self.view.content.names.agent_facts.names().iter().filter_map(move |name| Some((name, self.fact(name)?)))
    }

    /// Each instance that the agent takes part in, with its role's name and the phase last begun. An overlay comes
    /// second.
    pub fn roles(self) -> impl Iterator<Item = (InterestId, &'a str, Option<Phase>)> {
        self.agent.played_roles().filter_map(move |(_, assignment)| {
            self.view.role_view(assignment).map(|held| (held.instance.id, held.role.name.as_str(), assignment.phase))
        })
    }

    /// The instance that the agent waits in line for, and how many are ahead of it.
    pub fn place_in_queue(self) -> Option<(InterestId, usize)> {
        let held = self.agent.main_role().filter(|held| held.is_queued)?;
        let instance = self.view.role_view(held)?.instance;
        let ahead = self.view.queue_for(instance, held.role as usize).iter().position(|&id| id == self.id)?;
        Some((instance.id, ahead))
    }

    /// One of the agent's opinions of another.
    pub fn opinion_of(self, other: AgentId, name: &str) -> Option<Value> {
        let (id, fact) = self.view.content.names.opinions.find(name)?;
        Some(self.view.value(fact.start.kind(), self.view.opinion(self.id, other, id)))
    }

    /// Whether the agent treats another as an enemy because of `TreatAsEnemy`, its own or one that it was told of.
    pub fn treats_as_enemy(self, other: AgentId) -> bool {
        self.view.treats_as_enemy(self.id, other)
    }

    /// What the agent knows of each enemy: its awareness, for a HUD, and the last known position.
    pub fn enemies(self) -> &'a [Contact<AgentId>] {
        self.view.state.percepts[self.id].enemies.contacts()
    }

    /// The agent's awareness of one enemy, from 0 to 1.
    pub fn awareness_of(self, enemy: AgentId) -> f32 {
        self.view.state.percepts[self.id].enemies.get(enemy).map_or(0.0, |contact| contact.awareness)
    }
}

/// One instance of an interest, for reading.
#[derive(Clone, Copy)]
pub struct InterestView<'a> {
    view: SimView<'a>,
    instance: &'a Instance,
}

impl<'a> InterestView<'a> {
    pub(crate) fn new(view: SimView<'a>, instance: &'a Instance) -> Self {
        Self { view, instance }
    }

    /// The instance's id.
    pub fn id(self) -> InterestId {
        self.instance.id
    }

    /// The name of the instance's definition.
    pub fn name(self) -> &'a str {
        &self.view.definition(self.instance).name
    }

    /// The instance's label.
    pub fn label(self) -> Option<&'a str> {
        self.instance.labels.first().map(Name::as_str)
    }

    /// The words that its definition gives for a player's button prompt.
    pub fn prompt(self) -> Option<&'a str> {
        self.view.definition(self.instance).prompt.as_deref()
    }

    /// Where the instance is.
    pub fn position(self) -> [f32; 3] {
        self.instance.position.into()
    }

    /// The agent who has picked the instance up, or else the one that it is attached to.
    pub fn carrier(self) -> Option<AgentId> {
        self.instance.held_by.or(self.instance.carrier())
    }

    /// One of the instance's facts.
    pub fn fact(self, name: &str) -> Option<Value> {
        fact(
            self.view,
            &self.view.content.names.interest_facts[self.instance.definition.index()],
            &self.instance.facts,
            name,
        )
    }

    /// All the instance's facts, by name.
    pub fn facts(self) -> impl Iterator<Item = (&'a str, Value)> {
        let declared = &self.view.content.names.interest_facts[self.instance.definition.index()];
        declared.names().iter().filter_map(move |name| Some((name, self.fact(name)?)))
    }

    /// Each participant with its role's name, by role. A dormant instance has none.
    pub fn participants(self) -> impl Iterator<Item = (AgentId, &'a str)> {
        let activation = self.view.state.activation_of(self.instance);
        let roles = activation
            .into_iter()
            .flat_map(move |activation| activation.members.iter().zip(&self.view.definition(self.instance).roles));
        roles.flat_map(|(members, role)| members.iter().map(|&id| (id, role.name.as_str())))
    }
}
