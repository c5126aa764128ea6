//! Builds the snapshot of a side's view, in an order that reveals nothing about hidden entities.

use std::sync::Arc;

use pique_core::{AgentId, Name, Random, Value, key_of};
use pique_level::{DoorId, LightId};

use super::EntityKey;
use super::entity::{Attributes, EntityState};
use super::visibility::Side;
use crate::api::Subject;
use crate::sim::host::{AgentView, InterestView};
use crate::sim::state::{Agent, Life, degrees, door_state_name, light_state_name};

/// One entity in a snapshot.
#[derive(Clone)]
pub(crate) struct SnapshotEntry {
    pub key: EntityKey,
    pub state: EntityState,
    /// An agent's interest, or a dependent's owner, if that is shown too.
    pub related: Option<EntityKey>,
    /// A hash of the inputs to the attributes, so that they are rebuilt only when it changes. 0 means no hash.
    pub attributes_hash: u64,
}

/// A side's view at one tick.
#[derive(Clone, Default)]
pub(crate) struct ViewSnapshot {
    /// The entries, in the order that updates index them.
    pub entries: Vec<SnapshotEntry>,
    /// Each key with the index of its entry, sorted by key.
    indices: Vec<(EntityKey, u32)>,
}

impl ViewSnapshot {
    pub fn new(entries: Vec<SnapshotEntry>) -> Self {
        let mut indices: Vec<_> = entries.iter().map(|entry| entry.key).zip(0..).collect();
        indices.sort_unstable();
        Self { entries, indices }
    }

    pub fn index_of(&self, key: EntityKey) -> Option<u32> {
        self.indices.binary_search_by_key(&key, |entry| entry.0).ok().map(|index| self.indices[index].1)
    }

    pub fn get(&self, key: EntityKey) -> Option<&SnapshotEntry> {
        Some(&self.entries[self.index_of(key)? as usize])
    }

    /// The index of an entity that is in view. A placeholder does not count.
    pub fn in_view(&self, key: EntityKey) -> Option<u32> {
        self.index_of(key).filter(|&index| self.entries[index as usize].state.attributes.is_some())
    }
}

impl Side<'_> {
    /// Builds the snapshot of `keys`, which must be sorted, and adds a placeholder for each hidden owner.
    pub fn snapshot(self, keys: &[EntityKey], before: &ViewSnapshot) -> ViewSnapshot {
        let is_in_view = |key: EntityKey| keys.binary_search(&key).is_ok();
        let mut entries: Vec<SnapshotEntry> =
            keys.iter().filter_map(|&key| self.entry_for(key, before.get(key), is_in_view)).collect();
        let mut owners: Vec<EntityKey> =
            entries.iter().filter_map(|it| it.related).filter(|&related| !is_in_view(related)).collect();
        owners.sort_unstable();
        owners.dedup();
        entries.extend(owners.into_iter().filter_map(|owner| self.entry_for(owner, None, is_in_view)).map(|owner| {
            SnapshotEntry {
                state: EntityState { facing: 0.0, attributes: None, ..owner.state },
                related: None,
                attributes_hash: 0,
                key: owner.key,
            }
        }));
        // Slots and numbers depend on hidden entities, so they only break ties between equal kinds, names and
        // positions.
        entries.sort_by_cached_key(|SnapshotEntry { key, state, .. }| {
            let age = match key {
                EntityKey::Subject(Subject::Agent(id)) => self.view.state.agents[*id].number,
                _ => 0,
            };
            (state.kind, key_of(state.name.as_str()), state.position.map(f32::to_bits), age, *key)
        });
        ViewSnapshot::new(entries)
    }

    /// The name that the side sees. A generated name would reveal how many agents exist, so the archetype's is used.
    pub fn name_of(self, agent: &Agent) -> Name {
        match agent.is_anonymous && !self.is_spectator() {
            true => self.view.content.names.archetypes[agent.archetype.index()].clone(),
            false => agent.name.clone(),
        }
    }

    fn entry_for(
        self,
        key: EntityKey,
        before: Option<&SnapshotEntry>,
        is_in_view: impl Fn(EntityKey) -> bool,
    ) -> Option<SnapshotEntry> {
        let (view, state) = (self.view, self.view.state);
        let make_entry = |name: &dyn Fn() -> Name,
                          at: glam::Vec3,
                          facing,
                          related,
                          attributes_hash: u64,
                          attributes: &dyn Fn() -> Attributes| {
            let kept =
                before.filter(|before| before.attributes_hash == attributes_hash | 1).map(|before| &before.state);
            let attributes = kept.and_then(|kept| kept.attributes.clone()).unwrap_or_else(|| Arc::new(attributes()));
            let name = kept.map_or_else(name, |kept| kept.name.clone());
            // Adding 0.0 turns -0.0 into 0.0. The two compare as equal, but would sort differently by their bits.
            let position = (at + glam::Vec3::ZERO).into();
            let state = EntityState { kind: key.kind(), name, position, facing, attributes: Some(attributes) };
            Some(SnapshotEntry { key, state, related, attributes_hash: attributes_hash | 1 })
        };
        let in_state = |name: &str, at, word: &str| {
            make_entry(&|| name.into(), at, 0.0, None, key_of(word), &|| Attributes {
                state: word.into(),
                ..Attributes::default()
            })
        };
        match key {
            EntityKey::Subject(Subject::Agent(id)) => {
                let agent = state.agents.get(id)?;
                let held = agent.played_role().and_then(|assignment| view.role_view(assignment));
                let related = held.map(|it| EntityKey::interest(it.instance.id)).filter(|&related| is_in_view(related));
                let is_known = related.is_some() || self.is_spectator() || self.has_member(id);
                let role = held.filter(|_| is_known).map(|held| &held.role.name);
                let posture = [agent.alert.0.into(), agent.stance as u64, agent.life as u64];
                let marks = agent.tags.iter().map(|tag| tag.0.into()).chain(role.map(|role| key_of(role.as_str())));
                let attributes_hash = hash_attributes(&agent.facts, posture.into_iter().chain(marks));
                let facing = degrees(view.facing(id));
                make_entry(&|| self.name_of(agent), view.position(id), facing, related, attributes_hash, &|| {
                    self.attributes(id, role)
                })
            }
            EntityKey::Subject(Subject::Interest(id)) => {
                let instance = state.instances.with_id(id)?;
                let attributes_hash = hash_attributes(&instance.facts, [instance.labels.len().min(1) as u64]);
                let attributes = || Attributes {
                    label: instance.labels.first().cloned(),
                    facts: shown_facts(InterestView::new(view, instance).facts()),
                    ..Attributes::default()
                };
                let name = || view.definition(instance).name.clone();
                make_entry(&name, instance.position, degrees(instance.facing), None, attributes_hash, &attributes)
            }
            EntityKey::Subject(Subject::Dependent(id)) => {
                let (dependent, at) = (state.dependents.get(id)?, self.scene.position_of(id)?);
                make_entry(
                    &|| dependent.name.clone(),
                    at,
                    0.0,
                    Some(EntityKey::Subject(dependent.owner)),
                    0,
                    &Attributes::default,
                )
            }
            EntityKey::Door(index) => {
                let (level, door) = (view.level()?, view.setup.level()?.doors().get(index as usize)?);
                in_state(&door.name, door.centre(), door_state_name(level.state.door(DoorId(index))))
            }
            EntityKey::Light(index) => {
                let (level, light) = (view.level()?, view.setup.level()?.lights().get(index as usize)?);
                in_state(&light.name, light.position, light_state_name(level.state.light(LightId(index))))
            }
        }
    }

    fn attributes(self, id: AgentId, role: Option<&Name>) -> Attributes {
        let (agent, names) = (&self.view.state.agents[id], &self.view.content.names);
        let facts = AgentView::new(self.view, id).into_iter().flat_map(AgentView::facts);
        Attributes {
            archetype: names.archetypes[agent.archetype.index()].clone(),
            faction: names.factions[agent.faction.index()].clone(),
            label: None,
            state: names.alerts[agent.alert.index()].clone(),
            role: role.cloned(),
            stance: agent.stance,
            is_knocked_out: agent.life == Life::KnockedOut,
            tags: agent.tags.iter().map(|tag| names.tags[tag.index()].clone()).collect(),
            facts: shown_facts(facts),
        }
    }
}

/// A fact that refers to an agent, an instance or a point is not sent, since that may be out of view.
fn shown_facts<'a>(facts: impl Iterator<Item = (&'a str, Value)>) -> Vec<(Name, Value)> {
    facts.filter(|(_, value)| !value.kind().is_reference()).map(|(name, value)| (name.into(), value)).collect()
}

fn hash_attributes(facts: &[f64], rest: impl IntoIterator<Item = u64>) -> u64 {
    facts.iter().map(|code| code.to_bits()).chain(rest).fold(Random::default(), Random::keyed).bits()
}
