//! Where agents and instances are. All of it follows from the state, and no result depends on its order.

use glam::Vec3;
use pique_core::{AgentId, Handle};
use pique_interest::Definition;
use pique_perception::SpatialIndex;

use super::coverage::Coverage;
use super::{Agent, Few, Instance, Stage};
use crate::Sense;
use crate::pack::{Content, Factions};

/// An agent is indexed again only when it has moved this many metres, so most ticks touch few entries.
pub(super) const DRIFT: f32 = 3.0;
const CELL: f32 = 16.0;
/// Players are few, and are looked for from afar.
const PLAYERS_CELL: f32 = 128.0;
const ANY: u32 = 1;
/// Factions are spread over this many indices, so that a search for a few intruders reads none of the crowd.
const SHELVES: usize = 4;
/// The layers of the first of them.
const FIRST_SHELF: u32 = 0x1111_1111;

#[derive(Clone)]
pub(crate) struct Indices {
    agents: [SpatialIndex; SHELVES],
    players: SpatialIndex,
    /// Where each slot's agent was when it was last indexed.
    pub(super) indexed_at: Vec<Vec3>,
    instances: SpatialIndex,
    /// How far each instance can be seen or felt nearby, and how far it can be touched.
    noticeable: Coverage,
    touchable: Coverage,
}

impl Default for Indices {
    fn default() -> Self {
        Self {
            agents: [(); SHELVES].map(|()| SpatialIndex::new(CELL)),
            players: SpatialIndex::new(PLAYERS_CELL),
            indexed_at: Vec::new(),
            instances: SpatialIndex::new(CELL),
            noticeable: Coverage::default(),
            touchable: Coverage::default(),
        }
    }
}

impl Indices {
    pub fn set_agent(&mut self, slot: u32, position: Vec3, agent: &Agent) {
        if self.indexed_at.len() <= slot as usize {
            self.indexed_at.resize(slot as usize + 1, position);
        }
        self.indexed_at[slot as usize] = position;
        let layer = Factions::layer(agent.faction);
        self.agents[layer.trailing_zeros() as usize % SHELVES].set(slot, position, layer);
        if agent.is_player {
            self.players.set(slot, position, ANY);
        }
    }

    pub fn has_drifted(&self, slot: usize, position: Vec3) -> bool {
        self.indexed_at.get(slot).is_some_and(|indexed| indexed.distance_squared(position) > DRIFT * DRIFT)
    }

    pub fn remove_agent(&mut self, slot: u32) {
        self.agents.iter_mut().for_each(|shelf| shelf.remove(slot));
        self.players.remove(slot);
    }

    pub fn set_instance(&mut self, handle: Handle, instance: &Instance, content: &Content) {
        let senses = &content.interests[instance.edition.index()].senses;
        self.instances.set(handle.slot, instance.position, ANY);
        let seen = instance
            .reach(senses.sight)
            .map(|range| (range * content.loosest_sight).min(content.longest_sight) * 1.001);
        if let Some(radius) = seen.into_iter().chain(instance.reach(senses.nearby)).reduce(f32::max) {
            self.noticeable.set(handle.slot, instance.position, radius);
        }
        if let Some(radius) = instance.reach(senses.touch) {
            self.touchable.set(handle.slot, instance.position, radius);
        }
    }

    pub fn remove_instance(&mut self, handle: Handle) {
        self.instances.remove(handle.slot);
        self.noticeable.remove(handle.slot);
        self.touchable.remove(handle.slot);
    }

    pub fn has_touchables(&self) -> bool {
        !self.touchable.is_empty()
    }
}

impl<'a> Stage<'a> {
    /// Visits the agents of the factions in `layers` that are within `radius`, in no set order.
    pub fn agents_near(self, centre: Vec3, radius: f32, layers: u32, visit: impl FnMut(AgentId)) {
        self.agents_where(centre, radius, layers, |there| there.distance_squared(centre) <= radius * radius, visit);
    }

    /// The same for those whose positions pass a test, which none further than `radius` may.
    #[inline]
    pub fn agents_where(
        self,
        centre: Vec3,
        radius: f32,
        layers: u32,
        passes: impl Fn(Vec3) -> bool,
        mut visit: impl FnMut(AgentId),
    ) {
        for (place, shelf) in self.index.agents.iter().enumerate() {
            if layers & FIRST_SHELF << place == 0 || shelf.is_empty() {
                continue;
            }
            shelf.within(centre, radius + DRIFT * 1.01, layers, |slot, _| {
                if passes(self.state.bodies.positions()[slot as usize]) {
                    self.state.agent_at(slot).into_iter().for_each(|(id, _)| visit(id));
                }
            });
        }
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
    pub fn agents_within(self, centre: Vec3, radius: f32) -> Few<AgentId> {
        let mut found = Few::new();
        self.agents_near(centre, radius, u32::MAX, |id| found.push(id));
        found.sort_unstable();
        found
    }

    /// Visits the live instances within `radius`, in no set order.
    pub fn instances_near(self, centre: Vec3, radius: f32, mut visit: impl FnMut(Handle, &'a Instance)) {
        self.index.instances.within(centre, radius, ANY, |slot, _| {
            self.state.instances.at(slot).into_iter().for_each(|(handle, instance)| visit(handle, instance));
        });
    }

    /// Lists the instances that may be in range of a point, oldest first: for touch, or else for sight and proximity.
    #[inline]
    pub fn instances_reaching(self, at: Vec3, sense: Sense, found: &mut Few<(Handle, &'a Instance)>) {
        found.clear();
        let coverage = if sense == Sense::Touch { &self.index.touchable } else { &self.index.noticeable };
        coverage.at(at, |slot| self.state.instances.at(slot).into_iter().for_each(|instance| found.push(instance)));
        if found.len() > 1 {
            found.sort_unstable_by_key(|(_, instance)| instance.id);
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
