//! Where agents and instances are. All of it follows from the state, and no result depends on its order.

use glam::Vec3;
use pique_core::{AgentId, Handle};
use pique_interest::Definition;
use pique_perception::SpatialIndex;

use super::{Agent, Instance, Stage};
use crate::Sense;
use crate::pack::Factions;

/// An agent is indexed again only when it has moved this many metres, so most ticks touch few entries.
pub(super) const DRIFT: f32 = 2.0;
const CELL: f32 = 16.0;
/// Players are few, and are looked for from afar.
const PLAYERS_CELL: f32 = 128.0;
const ANY: u32 = 1;
const VISIBLE: u32 = 2;

/// The instances that are felt at about one range. One with a huge range then slows no search for the rest.
#[derive(Clone)]
struct Band {
    sense: Sense,
    reach: f32,
    index: SpatialIndex,
}

#[derive(Clone)]
pub(crate) struct Indices {
    agents: SpatialIndex,
    players: SpatialIndex,
    /// Where each slot's agent was when it was last indexed.
    pub(super) indexed_at: Vec<Vec3>,
    instances: SpatialIndex,
    bands: Vec<Band>,
}

impl Default for Indices {
    fn default() -> Self {
        Self {
            agents: SpatialIndex::new(CELL),
            players: SpatialIndex::new(PLAYERS_CELL),
            indexed_at: Vec::new(),
            instances: SpatialIndex::new(CELL),
            bands: Vec::new(),
        }
    }
}

impl Indices {
    pub fn set_agent(&mut self, slot: u32, position: Vec3, agent: &Agent) {
        if self.indexed_at.len() <= slot as usize {
            self.indexed_at.resize(slot as usize + 1, position);
        }
        self.indexed_at[slot as usize] = position;
        self.agents.set(slot, position, Factions::layer(agent.faction));
        if agent.is_player {
            self.players.set(slot, position, ANY);
        }
    }

    pub fn has_drifted(&self, slot: usize, position: Vec3) -> bool {
        self.indexed_at.get(slot).is_some_and(|indexed| indexed.distance_squared(position) > DRIFT * DRIFT)
    }

    pub fn remove_agent(&mut self, slot: u32) {
        self.agents.remove(slot);
        self.players.remove(slot);
    }

    pub fn set_instance(&mut self, handle: Handle, instance: &Instance, definition: &Definition) {
        let senses = &definition.senses;
        self.instances.set(handle.slot, instance.position, if senses.sight.is_some() { ANY | VISIBLE } else { ANY });
        for (sense, range) in [(Sense::Nearby, senses.nearby), (Sense::Touch, senses.touch)] {
            let Some(range) = instance.reach(range) else { continue };
            let reach = (range.ceil() as u32).max(2).next_power_of_two() as f32;
            let place =
                self.bands.iter().position(|band| band.sense == sense && band.reach == reach).unwrap_or_else(|| {
                    self.bands.push(Band { sense, reach, index: SpatialIndex::new(reach * 2.0) });
                    self.bands.len() - 1
                });
            self.bands[place].index.set(handle.slot, instance.position, ANY);
        }
    }

    pub fn remove_instance(&mut self, handle: Handle) {
        self.instances.remove(handle.slot);
        self.bands.iter_mut().for_each(|band| band.index.remove(handle.slot));
    }

    pub fn has_touchables(&self) -> bool {
        self.bands.iter().any(|band| band.sense == Sense::Touch && !band.index.is_empty())
    }
}

impl<'a> Stage<'a> {
    /// Visits the agents of the factions in `layers` that are within `radius`, in no set order.
    pub fn agents_near(self, centre: Vec3, radius: f32, layers: u32, mut visit: impl FnMut(AgentId)) {
        self.index.agents.within(centre, radius + DRIFT * 1.01, layers, |slot, _| {
            if self.state.bodies.positions()[slot as usize].distance_squared(centre) <= radius * radius {
                self.state.agent_at(slot).into_iter().for_each(|(id, _)| visit(id));
            }
        });
    }

    /// The distance to the nearest player, if there is one within `radius`.
    pub fn nearest_player(self, centre: Vec3, radius: f32) -> Option<f32> {
        let mut nearest = f32::INFINITY;
        self.index.players.within(centre, radius + DRIFT * 1.01, ANY, |slot, _| {
            nearest = nearest.min(self.state.bodies.positions()[slot as usize].distance(centre));
        });
        Some(nearest).filter(|&nearest| nearest <= radius)
    }

    /// The agents within `radius`, by id.
    pub fn agents_within(self, centre: Vec3, radius: f32) -> Vec<AgentId> {
        let mut found = Vec::new();
        self.agents_near(centre, radius, u32::MAX, |id| found.push(id));
        found.sort_unstable();
        found
    }

    /// Visits the live instances within `radius`, or only those that can be seen, in no set order.
    pub fn instances_near(
        self,
        centre: Vec3,
        radius: f32,
        only_visible: bool,
        mut visit: impl FnMut(Handle, &'a Instance),
    ) {
        self.index.instances.within(centre, radius, if only_visible { VISIBLE } else { ANY }, |slot, _| {
            self.state.instances.at(slot).into_iter().for_each(|(handle, instance)| visit(handle, instance));
        });
    }

    /// Visits the instances whose `Nearby` or `Touch` reaches a point, in no set order.
    pub fn instances_felt(self, at: Vec3, sense: Sense, mut visit: impl FnMut(Handle, &'a Instance)) {
        for band in self.index.bands.iter().filter(|band| band.sense == sense && !band.index.is_empty()) {
            band.index.within(at, band.reach, ANY, |slot, _| {
                let found = self.state.instances.at(slot).filter(|(_, instance)| self.is_felt(instance, sense, at));
                found.into_iter().for_each(|(handle, instance)| visit(handle, instance));
            });
        }
    }

    pub fn is_felt(self, instance: &Instance, sense: Sense, at: Vec3) -> bool {
        let senses = &self.definition(instance).senses;
        let range = instance.reach(if sense == Sense::Touch { senses.touch } else { senses.nearby });
        range.is_some_and(|range| instance.position.distance_squared(at) <= range * range)
    }

    pub fn priority(self, instance: &Instance) -> i32 {
        instance.priority.unwrap_or(self.definition(instance).priority)
    }

    pub fn definition(self, instance: &Instance) -> &'a Definition {
        &self.content.interests[instance.edition.index()]
    }
}
