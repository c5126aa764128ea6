//! Reading a world.

use pique_core::action::Stance;
use pique_core::{AgentId, Facts, Name, TagId, Value};
use pique_interest::Phase;
use pique_level::DoorState;
use pique_perception::Contact;

use crate::sim::{Agent, Instance, Life, Stage, degrees};
use crate::{DependentId, InterestId};

/// A world, for reading. Get one from [`World::view`](crate::World::view).
#[derive(Clone, Copy)]
pub struct View<'a>(pub(crate) Stage<'a>);

impl<'a> View<'a> {
    /// The tick that is running, or between steps the next to run.
    pub fn tick(self) -> u64 {
        self.0.state.tick
    }

    /// That tick's time, in seconds.
    pub fn time(self) -> f64 {
        self.0.setup.rate.seconds(self.tick())
    }

    /// An agent, unless it has despawned.
    pub fn agent(self, id: AgentId) -> Option<AgentView<'a>> {
        AgentView::new(self.0, id)
    }

    /// Every agent.
    pub fn agents(self) -> impl Iterator<Item = AgentView<'a>> {
        (0..self.0.state.agents.len() as u32).filter_map(move |slot| self.agent(self.0.state.agent_at(slot)?.0))
    }

    /// The first agent with a name. It looks through them all, so keep the handle.
    pub fn agent_named(self, name: &str) -> Option<AgentView<'a>> {
        self.agents().find(|agent| agent.name() == name)
    }

    /// The agents within `metres` of a point.
    pub fn agents_within(self, centre: impl Into<[f32; 3]>, metres: f32) -> impl Iterator<Item = AgentView<'a>> {
        self.0.agents_within(centre.into().into(), metres.max(0.0)).into_iter().filter_map(move |id| self.agent(id))
    }

    /// An instance, unless it has been removed.
    pub fn interest(self, id: InterestId) -> Option<InterestView<'a>> {
        Some(InterestView::new(self.0, self.0.state.live(*self.0.state.by_id.get(&id)?)?))
    }

    /// Every instance, oldest first.
    pub fn interests(self) -> impl Iterator<Item = InterestView<'a>> {
        self.0.state.by_id.keys().filter_map(move |&id| self.interest(id))
    }

    /// The newest instance with a label.
    pub fn interest_labelled(self, label: &str) -> Option<InterestView<'a>> {
        Some(InterestView::new(self.0, self.0.state.live(self.0.labelled(&label.into())?)?))
    }

    /// Each dependent, oldest first, with its name and where it was in the last step.
    pub fn dependents(self) -> impl Iterator<Item = (DependentId, &'a str, [f32; 3])> {
        self.0.state.dependents.iter().filter_map(move |(&id, dependent)| {
            let (_, position) = self.0.locate_dependent(id, self.tick().saturating_sub(1))?;
            Some((id, dependent.name.as_str(), position.into()))
        })
    }

    /// One of the world's facts.
    pub fn fact(self, name: &str) -> Option<Value> {
        fact(self.0, &self.0.content.names.world_facts, &self.0.state.facts, name)
    }

    /// All the world's facts, by name.
    pub fn facts(self) -> impl Iterator<Item = (&'a str, Value)> {
        self.0.content.names.world_facts.names().iter().filter_map(move |name| Some((name, self.fact(name)?)))
    }

    /// Whether a door of the level is open.
    pub fn is_door_open(self, name: &str) -> Option<bool> {
        let view = self.0.level()?;
        Some(view.state.door(view.level.door_named(name)?) == DoorState::Open)
    }
}

fn fact(stage: Stage<'_>, declared: &Facts, codes: &[f64], name: &str) -> Option<Value> {
    let (id, fact) = declared.find(name)?;
    Some(stage.value(fact.start.kind(), codes[id.index()]))
}

/// One agent, for reading.
#[derive(Clone, Copy)]
pub struct AgentView<'a> {
    stage: Stage<'a>,
    id: AgentId,
    agent: &'a Agent,
}

impl<'a> AgentView<'a> {
    pub(crate) fn new(stage: Stage<'a>, id: AgentId) -> Option<Self> {
        Some(Self { stage, id, agent: stage.state.agent(id)? })
    }

    /// Its handle.
    pub fn id(self) -> AgentId {
        self.id
    }

    /// Its name.
    pub fn name(self) -> &'a str {
        &self.agent.name
    }

    /// Its archetype's name.
    pub fn archetype(self) -> &'a str {
        &self.stage.content.names.archetypes[self.agent.archetype.index()]
    }

    /// Its faction's name.
    pub fn faction(self) -> &'a str {
        &self.stage.content.names.factions[self.agent.faction.index()]
    }

    /// The point between its feet.
    pub fn position(self) -> [f32; 3] {
        self.stage.position(self.id).into()
    }

    /// The way it looks, from 0 to 360 degrees.
    pub fn facing(self) -> f32 {
        degrees(self.stage.state.bodies.facings()[self.id.index()])
    }

    /// How it holds itself.
    pub fn stance(self) -> Stance {
        self.agent.stance
    }

    /// Its level of detail.
    pub fn detail(self) -> crate::Detail {
        self.agent.detail
    }

    /// Whether it is knocked out.
    pub fn is_knocked_out(self) -> bool {
        self.agent.life == Life::KnockedOut
    }

    /// The name of its alert level.
    pub fn alert(self) -> &'a str {
        &self.stage.content.names.alerts[self.agent.alert.index()]
    }

    /// Its tags, with those of its roles, by name.
    pub fn tags(self) -> impl Iterator<Item = &'a str> {
        self.agent.tags.iter().map(move |tag| self.stage.content.names.tags[tag.index()].as_str())
    }

    /// Whether it has a tag.
    pub fn has_tag(self, tag: &str) -> bool {
        self.stage.content.names.tags.find(tag).is_some_and(|tag: TagId| self.agent.tags.contains(tag))
    }

    /// One of its facts.
    pub fn fact(self, name: &str) -> Option<Value> {
        fact(self.stage, &self.stage.content.names.agent_facts, &self.agent.facts, name)
    }

    /// All its facts, by name.
    pub fn facts(self) -> impl Iterator<Item = (&'a str, Value)> {
        self.stage.content.names.agent_facts.names().iter().filter_map(move |name| Some((name, self.fact(name)?)))
    }

    /// Each instance that it takes part in, with its role's name and the phase last begun. An overlay comes second.
    pub fn roles(self) -> impl Iterator<Item = (InterestId, &'a str, Option<Phase>)> {
        self.agent.parts().filter_map(move |(_, part)| {
            self.stage.casting(part).map(|casting| (casting.instance.id, casting.role.name.as_str(), part.phase))
        })
    }

    /// What it knows of each enemy: its awareness, for a HUD, and the last known position.
    pub fn enemies(self) -> &'a [Contact<AgentId>] {
        self.stage.state.percepts[self.id.index()].enemies.contacts()
    }

    /// Its awareness of one enemy, from 0 to 1.
    pub fn awareness_of(self, enemy: AgentId) -> f32 {
        self.stage.state.percepts[self.id.index()].enemies.get(enemy).map_or(0.0, |contact| contact.awareness)
    }
}

/// One instance of an interest, for reading.
#[derive(Clone, Copy)]
pub struct InterestView<'a> {
    stage: Stage<'a>,
    instance: &'a Instance,
}

impl<'a> InterestView<'a> {
    pub(crate) fn new(stage: Stage<'a>, instance: &'a Instance) -> Self {
        Self { stage, instance }
    }

    /// Its number.
    pub fn id(self) -> InterestId {
        self.instance.id
    }

    /// Its definition's name.
    pub fn name(self) -> &'a str {
        &self.stage.definition(self.instance).name
    }

    /// Its label.
    pub fn label(self) -> Option<&'a str> {
        self.instance.labels.first().map(Name::as_str)
    }

    /// Where it is.
    pub fn position(self) -> [f32; 3] {
        self.instance.position.into()
    }

    /// One of its facts.
    pub fn fact(self, name: &str) -> Option<Value> {
        fact(
            self.stage,
            &self.stage.content.names.interest_facts[self.instance.definition.index()],
            &self.instance.facts,
            name,
        )
    }

    /// All its facts, by name.
    pub fn facts(self) -> impl Iterator<Item = (&'a str, Value)> {
        let declared = &self.stage.content.names.interest_facts[self.instance.definition.index()];
        declared.names().iter().filter_map(move |name| Some((name, self.fact(name)?)))
    }

    /// Each participant with its role's name, by role. A dormant instance has none.
    pub fn participants(self) -> impl Iterator<Item = (AgentId, &'a str)> {
        let group = self.instance.activation.and_then(|activation| self.stage.state.activations.get(activation));
        let roles = group
            .into_iter()
            .flat_map(move |group| group.members.iter().zip(&self.stage.definition(self.instance).roles));
        roles.flat_map(|(members, role)| members.iter().map(|&id| (id, role.name.as_str())))
    }
}
