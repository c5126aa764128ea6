//! The spatial index of agents and instances.
//!
//! All of it follows from the other stores, so it is rebuilt after a load. It visits things in an order that depends on
//! its history, so a caller sorts what it finds before the order can show in a result.

use glam::{Vec3, Vec3Swizzles};
use pique_core::{AgentId, FactionId};
use pique_perception::SpatialIndex;

use super::circle_grid::{CircleGrid, Probe, cell_for};
use super::{Instance, InstanceHandle};
use crate::api::Sense;
use crate::pack::{Content, EligibilityGroups, Factions, GroupSet};

/// An agent is indexed again only when it has moved this many metres, so most ticks touch few entries.
pub(crate) const DRIFT: f32 = 3.0;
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

/// A faction's layer becomes rare when it has no more than one agent in this many, and stays so up to twice that.
const RARE_ONE_IN: usize = 16;
const SMALLEST_INSTANCE_CELL: f32 = 4.0;

#[derive(Clone)]
pub(crate) struct Spatial {
    agents: [SpatialIndex; FACTION_GRIDS],
    players: SpatialIndex,
    /// Where each slot's agent was when it was last indexed.
    indexed_at: Vec<Vec3>,
    /// The number of each slot's faction layer, if it holds an agent, and whether that is a player.
    kinds: Vec<Option<(u8, bool)>>,
    agents_by_layer: [usize; 32],
    /// The layers with few agents. Everyone looks for an intruder, so it pays to enter him wherever he can be seen.
    rare_layers: u32,
    /// The circle within which each agent of those layers may be seen, and its radius.
    rare_agents: CircleGrid,
    rare_radius: f32,
    instances: SpatialIndex,
    /// The circles within which each instance can be seen and felt nearby. Their numbers are twice its slot, and the next.
    noticeable: CircleGrid,
    /// The circle within which each instance can be touched.
    touchable: CircleGrid,
}

impl Default for Spatial {
    fn default() -> Self {
        Self {
            agents: [(); FACTION_GRIDS].map(|()| SpatialIndex::new(CELL)),
            players: SpatialIndex::new(PLAYERS_CELL),
            indexed_at: Vec::new(),
            kinds: Vec::new(),
            agents_by_layer: [0; 32],
            rare_layers: 0,
            rare_agents: CircleGrid::new(0.0),
            rare_radius: 0.0,
            instances: SpatialIndex::new(CELL),
            noticeable: CircleGrid::new(SMALLEST_INSTANCE_CELL),
            touchable: CircleGrid::new(SMALLEST_INSTANCE_CELL),
        }
    }
}

impl Spatial {
    pub fn add_agent(&mut self, id: AgentId, position: Vec3, faction: FactionId, is_player: bool) {
        if self.kinds.len() <= id.index() {
            self.indexed_at.resize(id.index() + 1, position);
            self.kinds.resize(id.index() + 1, None);
        }
        let layer = Factions::layer(faction).trailing_zeros();
        self.kinds[id.index()] = Some((layer as u8, is_player));
        self.agents_by_layer[layer as usize] += 1;
        self.move_agent(id.slot(), position);
    }

    /// Indexes the agent in a slot again, if there is one.
    pub fn move_agent(&mut self, slot: u32, position: Vec3) {
        let Some((layer, is_player)) = self.kinds[slot as usize] else { return };
        self.indexed_at[slot as usize] = position;
        self.agents[usize::from(layer) % FACTION_GRIDS].set(slot, position, 1 << layer);
        if is_player {
            self.players.set(slot, position, ANY);
        }
        if self.rare_layers >> layer & 1 != 0 {
            self.rare_agents.set(slot, layer, position.xz(), self.rare_radius);
        }
    }

    /// Decides afresh which layers are rare. That changes only the speed of a search, and not what it finds.
    pub fn choose_rare_layers(&mut self, content: &Content) {
        let total: usize = self.agents_by_layer.iter().sum();
        let rare_layers = (0..32).fold(0, |layers, layer| {
            let one_in = RARE_ONE_IN >> (self.rare_layers >> layer & 1);
            layers | u32::from(self.agents_by_layer[layer] * one_in <= total) << layer
        });
        if std::mem::replace(&mut self.rare_layers, rare_layers) == rare_layers {
            return;
        }
        self.rare_radius = (content.longest_sight + DRIFT) * 1.01;
        self.rare_agents = CircleGrid::new(cell_for(self.rare_radius));
        for ((slot, kind), position) in (0..).zip(&self.kinds).zip(&self.indexed_at) {
            if let Some((layer, _)) = kind.filter(|&(layer, _)| rare_layers >> layer & 1 != 0) {
                self.rare_agents.set(slot, layer, position.xz(), self.rare_radius);
            }
        }
    }

    /// Whether the agent in a slot has moved so far that it must be indexed again.
    pub fn has_drifted(&self, slot: usize, position: Vec3) -> bool {
        self.indexed_at.get(slot).is_some_and(|indexed| indexed.distance_squared(position) > DRIFT * DRIFT)
    }

    pub fn prefetch_drift(&self, slot: usize) {
        pique_core::prefetch_at(&self.indexed_at, slot);
    }

    /// Prefetches what [`Spatial::move_agent`] reads. Each depth from 0 to 1 needs the one before to be in the cache.
    #[inline]
    pub fn prefetch_move(&self, slot: u32, position: Vec3, depth: u8) {
        if let Some((layer, _)) = self.kinds[slot as usize] {
            let grid = &self.agents[usize::from(layer) % FACTION_GRIDS];
            grid.for_lines_of_move(slot, position.into(), depth, &pique_core::prefetch);
        }
    }

    pub fn remove_agent(&mut self, id: AgentId) {
        let Some((layer, _)) = self.kinds[id.index()].take() else { return };
        self.agents_by_layer[usize::from(layer)] -= 1;
        self.agents[usize::from(layer) % FACTION_GRIDS].remove(id.slot());
        self.players.remove(id.slot());
        self.rare_agents.remove(id.slot());
    }

    pub fn set_instance(
        &mut self,
        handle: InstanceHandle,
        instance: &Instance,
        content: &Content,
        groups: &EligibilityGroups,
    ) {
        let (senses, group) = (&instance.played_definition(content).senses, groups.of(instance.version));
        let (slot, centre) = (handle.slot, instance.position.xz());
        self.instances.set(slot, instance.position, ANY);
        if let Some(range) = instance.effective_range(senses.sight) {
            let radius = (range * content.max_lose_factor).min(content.longest_sight) * 1.001;
            self.noticeable.set(2 * slot, group, centre, radius);
        }
        if let Some(radius) = instance.effective_range(senses.nearby) {
            self.noticeable.set(2 * slot + 1, group, centre, radius);
        }
        if let Some(radius) = instance.effective_range(senses.touch) {
            self.touchable.set(slot, group, centre, radius + TOUCH_MARGIN);
        }
    }

    pub fn remove_instance(&mut self, handle: InstanceHandle) {
        self.instances.remove(handle.slot);
        self.noticeable.remove(2 * handle.slot);
        self.noticeable.remove(2 * handle.slot + 1);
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

    /// The layers among these that [`Spatial::rare_agent_slots`] leaves out.
    pub fn common_layers(&self, layers: u32) -> u32 {
        layers & !self.rare_layers
    }

    /// Visits each probe's index with the slot of every agent that may be seen from there, among the rare ones of the
    /// layers that are its labels.
    #[inline(always)]
    pub fn rare_agent_slots(&self, probes: &[Probe], visit: impl FnMut(u32, u32)) {
        self.rare_agents.at(probes, visit);
    }

    /// Visits each probe's index with the slot of every instance that may be seen or be nearby there, among the groups that
    /// are its labels, and with the sense.
    #[inline(always)]
    pub fn noticeable_slots(&self, probes: &[Probe], mut visit: impl FnMut(u32, u32, Sense)) {
        let sense = |number: u32| if number.is_multiple_of(2) { Sense::Sight } else { Sense::Nearby };
        self.noticeable.at(probes, |probe, number| visit(probe, number / 2, sense(number)));
    }

    /// Prefetches the cells that looks from some points read, or once those are in the cache, their `contents`.
    pub fn prefetch_looks(&self, probes: &[Probe], contents: bool) {
        self.noticeable.prefetch(probes, contents);
        self.rare_agents.prefetch(probes, contents);
    }

    /// Does the same for [`Spatial::agent_slots_around`].
    pub fn prefetch_agents_around(&self, centre: Vec3, radius: f32, layers: u32, contents: bool) {
        for (index, grid) in self.agents.iter().enumerate() {
            if layers & FIRST_GRID_LAYERS << index != 0 && !grid.is_empty() {
                grid.for_cells_near(centre.into(), radius + DRIFT, contents, &pique_core::prefetch);
            }
        }
    }

    /// Visits the slot of every instance of some groups that may be touched at a point.
    pub fn touchable_slots(&self, point: Vec3, groups: GroupSet, mut visit: impl FnMut(u32)) {
        self.touchable.at(&[Probe { point: point.xz(), labels: groups }], |_, slot| visit(slot));
    }
}
