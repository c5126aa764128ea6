//! The spatial index of agents and instances.
//!
//! All of it follows from the other stores, so it is rebuilt after a load. It visits things in an order that depends on
//! its history, so a caller sorts what it finds before the order can show in a result.

use glam::Vec3;
use pique_core::AgentId;
use pique_perception::SpatialIndex;

use super::sphere_grid::SphereGrid;
use super::{Agent, Instance, InstanceHandle};
use crate::api::Sense;
use crate::pack::{Content, Factions};

/// An agent is indexed again only when it has moved this many metres, so most ticks touch few entries.
const DRIFT: f32 = 3.0;
/// An instance that can be touched is listed this many metres beyond its range, so that one point stands for a step.
pub(crate) const TOUCH_MARGIN: f32 = 0.25;
const CELL: f32 = 16.0;
/// Players are few, and are looked for from afar.
const PLAYERS_CELL: f32 = 128.0;
/// The layer of everything in a grid that needs no layers.
const ANY: u32 = 1;
/// Factions are spread over this many grids, so that a search for a few intruders reads none of the crowd.
const FACTION_GRIDS: usize = 4;
/// The faction layers that the first of those grids holds.
const FIRST_GRID_LAYERS: u32 = 0x1111_1111;

#[derive(Clone)]
pub(crate) struct Spatial {
    agents: [SpatialIndex; FACTION_GRIDS],
    players: SpatialIndex,
    /// Where each slot's agent was when it was last indexed.
    indexed_at: Vec<Vec3>,
    instances: SpatialIndex,
    /// The sphere within which each instance can be seen, or felt nearby.
    noticeable: SphereGrid,
    /// The sphere within which each instance can be touched.
    touchable: SphereGrid,
}

impl Default for Spatial {
    fn default() -> Self {
        Self {
            agents: [(); FACTION_GRIDS].map(|()| SpatialIndex::new(CELL)),
            players: SpatialIndex::new(PLAYERS_CELL),
            indexed_at: Vec::new(),
            instances: SpatialIndex::new(CELL),
            noticeable: SphereGrid::default(),
            touchable: SphereGrid::default(),
        }
    }
}

impl Spatial {
    pub fn set_agent(&mut self, id: AgentId, position: Vec3, agent: &Agent) {
        if self.indexed_at.len() <= id.index() {
            self.indexed_at.resize(id.index() + 1, position);
        }
        self.indexed_at[id.index()] = position;
        let layer = Factions::layer(agent.faction);
        self.agents[layer.trailing_zeros() as usize % FACTION_GRIDS].set(id.slot(), position, layer);
        if agent.is_player {
            self.players.set(id.slot(), position, ANY);
        }
    }

    /// Whether the agent in a slot has moved so far that it must be indexed again.
    pub fn has_drifted(&self, slot: usize, position: Vec3) -> bool {
        self.indexed_at.get(slot).is_some_and(|indexed| indexed.distance_squared(position) > DRIFT * DRIFT)
    }

    pub fn remove_agent(&mut self, id: AgentId) {
        for grid in &mut self.agents {
            grid.remove(id.slot());
        }
        self.players.remove(id.slot());
    }

    pub fn set_instance(&mut self, handle: InstanceHandle, instance: &Instance, content: &Content) {
        let senses = &instance.played_definition(content).senses;
        self.instances.set(handle.slot, instance.position, ANY);
        let seen = instance
            .effective_range(senses.sight)
            .map(|range| (range * content.max_lose_factor).min(content.longest_sight) * 1.001);
        if let Some(radius) = seen.into_iter().chain(instance.effective_range(senses.nearby)).reduce(f32::max) {
            self.noticeable.set(handle.slot, instance.position, radius);
        }
        if let Some(radius) = instance.effective_range(senses.touch) {
            self.touchable.set(handle.slot, instance.position, radius + TOUCH_MARGIN);
        }
    }

    pub fn remove_instance(&mut self, handle: InstanceHandle) {
        self.instances.remove(handle.slot);
        self.noticeable.remove(handle.slot);
        self.touchable.remove(handle.slot);
    }

    pub fn has_touchable_instances(&self) -> bool {
        !self.touchable.is_empty()
    }

    /// Visits the slot of every agent of the factions in `layers` within `radius`, and of some that are a little
    /// further.
    #[inline]
    pub fn agent_slots_around(&self, centre: Vec3, radius: f32, layers: u32, mut visit: impl FnMut(u32)) {
        for (index, grid) in self.agents.iter().enumerate() {
            if layers & FIRST_GRID_LAYERS << index != 0 && !grid.is_empty() {
                grid.within(centre, radius + DRIFT * 1.01, layers, |slot, _| visit(slot));
            }
        }
    }

    /// Visits the slot of every player within `radius`, and of some that are a little further.
    pub fn player_slots_around(&self, centre: Vec3, radius: f32, mut visit: impl FnMut(u32)) {
        self.players.within(centre, radius + DRIFT * 1.01, ANY, |slot, _| visit(slot));
    }

    pub fn instance_slots_within(&self, centre: Vec3, radius: f32, mut visit: impl FnMut(u32)) {
        self.instances.within(centre, radius, ANY, |slot, _| visit(slot));
    }

    /// Visits the slot of every instance that may be sensed at a point: by touch, or else by sight or as nearby.
    #[inline]
    pub fn instance_slots_reaching(&self, point: Vec3, sense: Sense, visit: impl FnMut(u32)) {
        if sense == Sense::Touch { &self.touchable } else { &self.noticeable }.at(point, visit);
    }
}
