//! What a side is shown of each thing in its view, in an order that gives nothing else away.

use std::sync::Arc;

use pique_core::{AgentId, Name, Random, key_of};
use pique_level::{DoorId, LightId};

use super::Thing;
use super::entity::{Figure, Traits};
use super::look::Side;
use crate::api::Subject;
use crate::sim::host::{AgentView, InterestView};
use crate::sim::state::{Agent, Life, degrees, door_state_name, light_state_name};

#[derive(Clone)]
pub(crate) struct Shown {
    pub thing: Thing,
    pub figure: Figure,
    /// An agent's interest, or a dependent's owner, if that is shown too.
    pub link: Option<Thing>,
    /// A hash of what its traits were made from, so that they are made again only when that changes. 0 is none.
    pub stamp: u64,
}

/// A side's view at one tick.
#[derive(Clone, Default)]
pub(crate) struct Picture {
    /// In the order in which updates count them.
    pub shown: Vec<Shown>,
    /// Each thing with its place in that order, by thing.
    ranks: Vec<(Thing, u32)>,
}

impl Picture {
    pub fn new(shown: Vec<Shown>) -> Self {
        let mut ranks: Vec<_> = shown.iter().map(|shown| shown.thing).zip(0..).collect();
        ranks.sort_unstable();
        Self { shown, ranks }
    }

    pub fn rank(&self, thing: Thing) -> Option<u32> {
        self.ranks.binary_search_by_key(&thing, |entry| entry.0).ok().map(|index| self.ranks[index].1)
    }

    pub fn get(&self, thing: Thing) -> Option<&Shown> {
        Some(&self.shown[self.rank(thing)? as usize])
    }

    /// The rank of a thing that is in view, and no mere placeholder.
    pub fn in_view(&self, thing: Thing) -> Option<u32> {
        self.rank(thing).filter(|&rank| self.shown[rank as usize].figure.traits.is_some())
    }
}

impl Side<'_> {
    /// The picture of `things`, which are in order, with a placeholder for each hidden owner.
    pub fn picture(self, things: &[Thing], before: &Picture) -> Picture {
        let is_in_view = |thing: Thing| things.binary_search(&thing).is_ok();
        let mut shown: Vec<Shown> =
            things.iter().filter_map(|&thing| self.show(thing, before.get(thing), is_in_view)).collect();
        let mut owners: Vec<Thing> = shown.iter().filter_map(|it| it.link).filter(|&link| !is_in_view(link)).collect();
        owners.sort_unstable();
        owners.dedup();
        shown.extend(owners.into_iter().filter_map(|owner| self.show(owner, None, is_in_view)).map(|owner| Shown {
            figure: Figure { facing: 0.0, traits: None, ..owner.figure },
            link: None,
            stamp: 0,
            thing: owner.thing,
        }));
        // Slots and numbers depend on what is hidden, so they only part things that look alike and stand in one place.
        shown.sort_by_cached_key(|Shown { thing, figure, .. }| {
            let age = match thing {
                Thing::Subject(Subject::Agent(id)) => self.view.state.agents[*id].number,
                _ => 0,
            };
            (figure.kind, key_of(figure.name.as_str()), figure.position.map(f32::to_bits), age, *thing)
        });
        Picture::new(shown)
    }

    /// A name that was made from the count of agents would tell a side how many there are.
    pub fn name_of(self, agent: &Agent) -> Name {
        match agent.is_anonymous && !self.is_spectator() {
            true => self.view.content.names.archetypes[agent.archetype.index()].clone(),
            false => agent.name.clone(),
        }
    }

    fn show(self, thing: Thing, before: Option<&Shown>, is_in_view: impl Fn(Thing) -> bool) -> Option<Shown> {
        let (view, state) = (self.view, self.view.state);
        let shown = |name: &dyn Fn() -> Name, at: glam::Vec3, facing, link, stamp: u64, traits: &dyn Fn() -> Traits| {
            let kept = before.filter(|before| before.stamp == stamp | 1).map(|before| &before.figure);
            let traits = kept.and_then(|kept| kept.traits.clone()).unwrap_or_else(|| Arc::new(traits()));
            let name = kept.map_or_else(name, |kept| kept.name.clone());
            // Adding zero makes the two zeros one, which would otherwise sort apart and yet never be told apart.
            let position = (at + glam::Vec3::ZERO).into();
            let figure = Figure { kind: thing.kind(), name, position, facing, traits: Some(traits) };
            Some(Shown { thing, figure, link, stamp: stamp | 1 })
        };
        let in_state = |name: &str, at, word: &str| {
            shown(&|| name.into(), at, 0.0, None, key_of(word), &|| Traits { state: word.into(), ..Traits::default() })
        };
        match thing {
            Thing::Subject(Subject::Agent(id)) => {
                let agent = state.agents.get(id)?;
                let held = agent.main_role().and_then(|assignment| view.role_view(assignment));
                let link = held.map(|it| Thing::interest(it.instance.id)).filter(|&link| is_in_view(link));
                let is_known = link.is_some() || self.is_spectator() || self.has_member(id);
                let role = held.filter(|_| is_known).map(|held| &held.role.name);
                let bearing = [agent.alert.0.into(), agent.stance as u64, agent.life as u64];
                let marks = agent.tags.iter().map(|tag| tag.0.into()).chain(role.map(|role| key_of(role.as_str())));
                let stamp = stamp_of(&agent.facts, bearing.into_iter().chain(marks));
                let facing = degrees(state.bodies.facings()[id.index()]);
                shown(&|| self.name_of(agent), view.position(id), facing, link, stamp, &|| self.traits(id, role))
            }
            Thing::Subject(Subject::Interest(id)) => {
                let instance = state.instances.with_id(id)?;
                let stamp = stamp_of(&instance.facts, [instance.labels.len().min(1) as u64]);
                let traits = || Traits {
                    label: instance.labels.first().cloned(),
                    facts: InterestView::new(view, instance).facts().map(|(name, it)| (name.into(), it)).collect(),
                    ..Traits::default()
                };
                let name = || view.definition(instance).name.clone();
                shown(&name, instance.position, degrees(instance.facing), None, stamp, &traits)
            }
            Thing::Subject(Subject::Dependent(id)) => {
                let (dependent, at) = (state.dependents.get(id)?, self.scene.position_of(id)?);
                shown(&|| dependent.name.clone(), at, 0.0, Some(Thing::Subject(dependent.owner)), 0, &Traits::default)
            }
            Thing::Door(index) => {
                let (level, door) = (view.level()?, view.setup.level()?.doors().get(index as usize)?);
                in_state(&door.name, door.centre(), door_state_name(level.state.door(DoorId(index))))
            }
            Thing::Light(index) => {
                let (level, light) = (view.level()?, view.setup.level()?.lights().get(index as usize)?);
                in_state(&light.name, light.position, light_state_name(level.state.light(LightId(index))))
            }
        }
    }

    fn traits(self, id: AgentId, role: Option<&Name>) -> Traits {
        let (agent, names) = (&self.view.state.agents[id], &self.view.content.names);
        let facts = AgentView::new(self.view, id).into_iter().flat_map(AgentView::facts);
        Traits {
            archetype: names.archetypes[agent.archetype.index()].clone(),
            faction: names.factions[agent.faction.index()].clone(),
            label: None,
            state: names.alerts[agent.alert.index()].clone(),
            role: role.cloned(),
            stance: agent.stance,
            is_knocked_out: agent.life == Life::KnockedOut,
            tags: agent.tags.iter().map(|tag| names.tags[tag.index()].clone()).collect(),
            facts: facts.map(|(name, value)| (name.into(), value)).collect(),
        }
    }
}

fn stamp_of(facts: &[f64], rest: impl IntoIterator<Item = u64>) -> u64 {
    facts.iter().map(|code| code.to_bits()).chain(rest).fold(Random::default(), Random::keyed).bits()
}
