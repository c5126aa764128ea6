//! Finds what one side sees and hears, by range, view cones and line of sight. Detection here takes no time.

use std::collections::BTreeSet;
use std::sync::OnceLock;

use glam::{Vec3, Vec3Swizzles};
use pique_core::{AgentId, FactionId};
use pique_level::Level;
use pique_perception::{Glance, SpatialIndex, Target};

use super::EntityKey;
use crate::api::{DependentId, Subject, Viewpoint};
use crate::pack::Factions;
use crate::sim::query::SimView;

const CELL: f32 = 16.0;
/// A door is looked for this many metres in front of its panel, which would otherwise hide itself.
const DOOR_FACE: f32 = 0.15;

/// A spatial index of a level's doors and lights. The doors have the first ids.
pub(crate) struct Fixtures {
    index: SpatialIndex,
    /// Half the width of the widest door.
    margin: f32,
}

impl Fixtures {
    fn new(level: &Level) -> Self {
        let mut index = SpatialIndex::new(CELL);
        let places = level.doors().iter().map(|door| door.centre()).chain(level.lights().iter().map(|it| it.position));
        places.zip(0..).for_each(|(place, id)| index.set(id, place, 1));
        Self { index, margin: level.doors().iter().map(|door| door.from.distance(door.to) / 2.0).fold(0.0, f32::max) }
    }
}

/// The data that every side's visibility check needs, computed once per tick.
pub(super) struct Scene<'a> {
    pub view: SimView<'a>,
    /// Each dependent with its carrier and its position, by id. The index holds their places in this list.
    dependents: Vec<(DependentId, AgentId, Vec3)>,
    index: SpatialIndex,
    fixtures: &'a OnceLock<Fixtures>,
}

impl<'a> Scene<'a> {
    pub fn new(view: SimView<'a>, fixtures: &'a OnceLock<Fixtures>) -> Self {
        let located = |(id, _)| view.locate_dependent(id, view.state.tick).map(|(carrier, at)| (id, carrier, at));
        let dependents: Vec<_> = view.state.dependents.iter().filter_map(located).collect();
        let mut index = SpatialIndex::new(CELL);
        dependents.iter().zip(0..).for_each(|(dependent, place)| index.set(place, dependent.2, 1));
        Self { view, dependents, index, fixtures }
    }

    pub fn position_of(&self, id: DependentId) -> Option<Vec3> {
        Some(self.dependents[self.dependents.binary_search_by_key(&id, |dependent| dependent.0).ok()?].2)
    }
}

/// The sight checks whose rays the game is to cast before the next step, and the game's answer for each ray.
#[derive(Clone, Default)]
pub(crate) struct BatchedSightChecks {
    pub glances: Vec<(EntityKey, Glance)>,
    pub lights: Vec<Option<f32>>,
}

#[derive(Clone, Copy)]
pub(super) struct Side<'a> {
    pub scene: &'a Scene<'a>,
    pub view: SimView<'a>,
    pub viewpoint: &'a Viewpoint,
    pub faction: Option<FactionId>,
}

impl<'a> Side<'a> {
    pub fn new(scene: &'a Scene<'a>, viewpoint: &'a Viewpoint) -> Self {
        let view = scene.view;
        let faction = match viewpoint {
            Viewpoint::Faction(name) => view.content.names.factions.find(name),
            Viewpoint::Agent(id) => view.state.agents.get_even_if_gone(*id).map(|agent| agent.faction),
            Viewpoint::Spectator => None,
        };
        Self { scene, view, viewpoint, faction }
    }

    pub fn is_spectator(self) -> bool {
        *self.viewpoint == Viewpoint::Spectator
    }

    /// Whether the side sees and hears through this agent, which may just have despawned.
    pub fn has_member(self, id: AgentId) -> bool {
        match self.viewpoint {
            Viewpoint::Agent(own) => *own == id,
            _ => self.view.state.agents.get_even_if_gone(id).is_some_and(|agent| Some(agent.faction) == self.faction),
        }
    }

    fn members(self) -> Vec<AgentId> {
        let state = self.view.state;
        let slots = match self.viewpoint {
            Viewpoint::Agent(id) => id.slot()..id.slot().saturating_add(1),
            _ => 0..state.agents.slot_count() as u32,
        };
        let agents = slots.filter_map(|slot| state.agents.at_slot(slot)).map(|(id, _)| id);
        agents.filter(|&id| self.is_spectator() || self.has_member(id)).collect()
    }

    /// The subjects that the game has revealed or hidden. An agent's own overrides come after its faction's, and win.
    fn visibility_overrides(self) -> impl DoubleEndedIterator<Item = &'a std::collections::BTreeMap<Subject, bool>> {
        let (all, names) = (&self.view.state.observers, &self.view.content.names.factions);
        let faction = self.faction.filter(|_| matches!(self.viewpoint, Viewpoint::Agent(_)));
        let of_faction =
            faction.and_then(|faction| all.overrides_for(&Viewpoint::Faction(names[faction.index()].clone())));
        of_faction.into_iter().chain(all.overrides_for(self.viewpoint))
    }

    pub fn is_hidden_by_game(self, subject: Subject) -> bool {
        self.visibility_overrides().rev().find_map(|overrides| overrides.get(&subject)) == Some(&false)
    }

    /// Returns everything in view, sorted.
    pub fn visible_entities(self, batched: &mut BatchedSightChecks) -> Vec<EntityKey> {
        let (view, members) = (self.view, self.members());
        let mut keys: Vec<EntityKey> = members.iter().copied().map(EntityKey::agent).collect();
        let carried = self.scene.dependents.iter().filter(|it| self.is_spectator() || self.has_member(it.1));
        let mut seen: BTreeSet<EntityKey> = carried.map(|it| EntityKey::Subject(Subject::Dependent(it.0))).collect();
        if self.is_spectator() {
            let (doors, lights) = view.setup.level().map_or((0, 0), |it| (it.doors().len(), it.lights().len()));
            keys.extend(view.state.instances.iter_live().map(|(_, instance)| EntityKey::interest(instance.id)));
            keys.extend((0..doors as u32).map(EntityKey::Door).chain((0..lights as u32).map(EntityKey::Light)));
        } else if view.setup.settings.batch_rays {
            self.look_with_batched_rays(&members, batched, &mut seen);
        } else {
            view.with_rays(|rays| {
                for &member in &members {
                    // One ray that shows the thing is enough, so the rest are not cast.
                    self.glances(member, &mut seen, |key, glance| {
                        rays.cast_glance(&glance).any(|light| shows(key, &glance, light))
                    });
                }
            });
        }
        for (&subject, &is_revealed) in self.visibility_overrides().flatten() {
            let key = EntityKey::Subject(subject);
            if is_revealed {
                seen.insert(key);
            } else {
                seen.remove(&key);
            }
        }
        keys.extend(seen.into_iter().filter(|key| !matches!(key, EntityKey::Subject(it) if !view.state.contains(*it))));
        keys.sort();
        keys.dedup();
        keys
    }

    /// Reads the game's answers to the last step's rays, and plans the next step's rays.
    fn look_with_batched_rays(
        self,
        members: &[AgentId],
        batched: &mut BatchedSightChecks,
        seen: &mut BTreeSet<EntityKey>,
    ) {
        let mut lights = batched.lights.drain(..);
        for (key, glance) in batched.glances.drain(..) {
            let showing = lights.by_ref().take(glance.rays().len()).filter(|&light| shows(key, &glance, light));
            if showing.count() > 0 {
                seen.insert(key);
            }
        }
        for &member in members {
            let first = batched.glances.len();
            self.glances(member, &mut BTreeSet::new(), |key, glance| {
                batched.glances.push((key, glance));
                false
            });
            // A spatial index visits in no fixed order, so the checks are sorted.
            batched.glances[first..].sort_by_key(|(key, _)| *key);
        }
    }

    /// Adds to `seen` each entity in a member's view cones that is not in it yet, and for which `is_clear` holds.
    fn glances(
        self,
        member: AgentId,
        seen: &mut BTreeSet<EntityKey>,
        mut is_clear: impl FnMut(EntityKey, Glance) -> bool,
    ) {
        let (view, agent) = (self.view, &self.view.state.agents[member]);
        if !agent.is_awake() {
            return;
        }
        let (sight, viewer) = (&agent.archetype(view.content).sight, view.viewer(member, agent));
        let (here, reach) = (view.position(member), sight.reach());
        let mut try_to_see = |key: EntityKey, target: Target| {
            if !seen.contains(&key) && sight.glance(&viewer, &target, false).is_some_and(|it| is_clear(key, it)) {
                seen.insert(key);
            }
        };
        let is_whole_layer = matches!(self.viewpoint, Viewpoint::Faction(_)) && view.content.names.factions.len() <= 32;
        view.agents_near(here, reach, if is_whole_layer { !Factions::layer(agent.faction) } else { u32::MAX }, |id| {
            if !self.has_member(id) {
                try_to_see(EntityKey::agent(id), view.agent_target(id));
            }
        });
        view.instances_near(here, reach, |_, instance| {
            let definition = view.definition(instance);
            if definition.tangible || definition.senses.sight.is_some() {
                try_to_see(EntityKey::interest(instance.id), view.instance_target(instance));
            }
        });
        self.scene.index.within(here, reach, 1, |place, position| {
            let (id, mut target) = (self.scene.dependents[place as usize].0, Target::thing(position));
            target.height = view.state.dependents.get(id).map_or(0.0, |dependent| dependent.orbit.height);
            try_to_see(EntityKey::Subject(Subject::Dependent(id)), target);
        });
        let Some(level) = view.setup.level() else { return };
        let fixtures = self.scene.fixtures.get_or_init(|| Fixtures::new(level));
        fixtures.index.within(here, reach + fixtures.margin, 1, |id, position| {
            let Some(door) = level.doors().get(id as usize) else {
                let mut target = Target::thing(position);
                target.height = 0.0;
                return try_to_see(EntityKey::Light(id - level.doors().len() as u32), target);
            };
            let across = (door.to - door.from).xz().perp().normalize_or_zero();
            let face = across * DOOR_FACE.copysign(across.dot((here - door.from).xz()));
            for share in [0.5, 0.2, 0.8] {
                try_to_see(
                    EntityKey::Door(id),
                    Target::person(door.from.lerp(door.to, share) + Vec3::new(face.x, 0.0, face.y)),
                );
            }
        });
    }

    /// Whether any member hears a sound.
    pub fn hears(self, source: Vec3, range: f32) -> bool {
        let (view, reach, mut listeners) = (self.view, range * self.view.content.best_hearing * 1.0001, Vec::new());
        match (self.viewpoint, self.faction) {
            (Viewpoint::Agent(id), _) => {
                listeners.extend(
                    view.state.agents.get(*id).filter(|_| view.position(*id).distance(source) <= reach).map(|_| *id),
                );
            }
            (_, Some(faction)) => view.agents_near(source, reach, Factions::layer(faction), |id| listeners.push(id)),
            (_, None) => return self.is_spectator(),
        }
        listeners.retain(|&id| self.has_member(id) && view.state.agents[id].is_awake());
        listeners.sort_unstable();
        !listeners.is_empty() && view.hearers(source, range, listeners.into()).next().is_some()
    }
}

/// Whether one ray, with the light at its end, shows an entity. A lamp that is off is visible however dark it is.
fn shows(key: EntityKey, glance: &Glance, light: Option<f32>) -> bool {
    glance.rate([light.map(|light| if matches!(key, EntityKey::Light(_)) { 1.0 } else { light })]) > 0.0
}
