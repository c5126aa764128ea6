//! An entity's state as an observer knows it, and the changes between two such states.

use std::sync::Arc;

use pique_core::action::Stance;
use pique_core::{Name, Value};
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use crate::api::{EntityId, EntityKind, EntityRef};

/// The parts of an entity's state that seldom change. A field that its kind does not have is empty.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Attributes {
    pub archetype: Name,
    pub faction: Name,
    pub label: Option<Name>,
    pub state: Name,
    pub role: Option<Name>,
    pub stance: Stance,
    pub is_knocked_out: bool,
    pub tags: Vec<Name>,
    pub facts: Vec<(Name, Value)>,
}

/// Everything that is sent about an entity, except its id and its related entity.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct EntityState {
    pub kind: EntityKind,
    pub name: Name,
    pub position: [f32; 3],
    pub facing: f32,
    /// A placeholder has no attributes.
    pub attributes: Option<Arc<Attributes>>,
}

/// One difference between two states of an entity.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) enum Change {
    /// A move to a new X and Z, at the same height.
    Step([f32; 2]),
    Position([f32; 3]),
    Facing(f32),
    State(Name),
    Role(Option<Name>),
    Posture(Stance, bool),
    Tags(Vec<Name>),
    Fact(u32, Value),
    Attributes(Arc<Attributes>),
}

pub(super) type Changes = SmallVec<[Change; 2]>;

impl EntityState {
    pub(super) fn changes_since(&self, old: &Self) -> Changes {
        let (mut changes, [x, y, z]) = (Changes::new(), self.position);
        if self.position != old.position {
            changes.push(if y == old.position[1] { Change::Step([x, z]) } else { Change::Position(self.position) });
        }
        if self.facing != old.facing {
            changes.push(Change::Facing(self.facing));
        }
        let Some((new, old)) =
            self.attributes.as_ref().zip(old.attributes.as_ref()).filter(|(new, old)| !Arc::ptr_eq(new, old))
        else {
            return changes;
        };
        let has_same_facts = new.facts.iter().map(|fact| &fact.0).eq(old.facts.iter().map(|fact| &fact.0));
        if !has_same_facts || (&new.archetype, &new.faction, &new.label) != (&old.archetype, &old.faction, &old.label) {
            changes.push(Change::Attributes(new.clone()));
            return changes;
        }
        let posture = |attributes: &Attributes| (attributes.stance, attributes.is_knocked_out);
        if new.state != old.state {
            changes.push(Change::State(new.state.clone()));
        }
        if new.role != old.role {
            changes.push(Change::Role(new.role.clone()));
        }
        if posture(new) != posture(old) {
            changes.push(Change::Posture(new.stance, new.is_knocked_out));
        }
        if new.tags != old.tags {
            changes.push(Change::Tags(new.tags.clone()));
        }
        let facts = (0..).zip(new.facts.iter().zip(&old.facts)).filter(|(_, (new, old))| new != old);
        changes.extend(facts.map(|(index, (new, _))| Change::Fact(index, new.1.clone())));
        changes
    }

    /// Returns `None` if the change is to an attribute or a fact that the entity does not have.
    pub(super) fn apply(&mut self, change: Change) -> Option<()> {
        fn attributes(state: &mut EntityState) -> Option<&mut Attributes> {
            state.attributes.as_mut().map(Arc::make_mut)
        }
        match change {
            Change::Step([x, z]) => self.position = [x, self.position[1], z],
            Change::Position(position) => self.position = position,
            Change::Facing(facing) => self.facing = facing,
            Change::State(state) => attributes(self)?.state = state,
            Change::Role(role) => attributes(self)?.role = role,
            Change::Posture(stance, is_knocked_out) => {
                let attributes = attributes(self)?;
                (attributes.stance, attributes.is_knocked_out) = (stance, is_knocked_out);
            }
            Change::Tags(tags) => attributes(self)?.tags = tags,
            Change::Fact(index, value) => attributes(self)?.facts.get_mut(index as usize)?.1 = value,
            Change::Attributes(whole) => *self.attributes.as_mut()? = whole,
        }
        Some(())
    }
}

/// Something in an observer's view, or a placeholder for a hidden owner, which has only a name and a position.
#[derive(Clone, Debug, PartialEq)]
pub struct Entity {
    pub(super) id: EntityId,
    pub(super) state: EntityState,
    /// An agent's interest, or a dependent's owner.
    pub(super) related: Option<EntityId>,
}

impl Entity {
    fn attributes(&self, kind: EntityKind) -> Option<&Attributes> {
        self.state.attributes.as_deref().filter(|_| self.id.kind == kind)
    }

    pub(super) fn reference(&self) -> EntityRef {
        EntityRef { id: self.id, name: self.state.name.clone() }
    }

    /// The observer's id for it.
    pub fn id(&self) -> EntityId {
        self.id
    }

    /// Its name. An interest has its definition's. To a side, an agent that was given no name has its archetype's.
    pub fn name(&self) -> &str {
        &self.state.name
    }

    /// Where it is, in metres.
    pub fn position(&self) -> [f32; 3] {
        self.state.position
    }

    /// The way that an agent or an interest faces, from 0 to 360 degrees. Anything else has 0.
    pub fn facing(&self) -> f32 {
        self.state.facing
    }

    /// Whether it only stands for the hidden owner of a dependent.
    pub fn is_placeholder(&self) -> bool {
        self.state.attributes.is_none()
    }

    /// An agent's archetype.
    pub fn archetype(&self) -> Option<&str> {
        Some(&self.attributes(EntityKind::Agent)?.archetype)
    }

    /// An agent's faction.
    pub fn faction(&self) -> Option<&str> {
        Some(&self.attributes(EntityKind::Agent)?.faction)
    }

    /// An agent's alert level, a door's `open`, `shut` or `locked`, or a light's `on` or `off`.
    pub fn state(&self) -> Option<&str> {
        Some(self.state.attributes.as_ref()?.state.as_str()).filter(|state| !state.is_empty())
    }

    /// How an agent holds itself.
    pub fn stance(&self) -> Option<Stance> {
        Some(self.attributes(EntityKind::Agent)?.stance)
    }

    /// Whether it is an agent that is seen to be knocked out.
    pub fn is_knocked_out(&self) -> bool {
        self.attributes(EntityKind::Agent).is_some_and(|attributes| attributes.is_knocked_out)
    }

    /// An agent's role, if it is one of the side's own or its interest is in view.
    pub fn role(&self) -> Option<&str> {
        self.attributes(EntityKind::Agent)?.role.as_deref()
    }

    /// The interest that an agent takes part in, if that is in view.
    pub fn interest(&self) -> Option<EntityId> {
        self.related.filter(|_| self.id.kind == EntityKind::Agent)
    }

    /// A dependent's owner, which is in view or is a placeholder.
    pub fn owner(&self) -> Option<EntityId> {
        self.related.filter(|_| self.id.kind == EntityKind::Dependent)
    }

    /// An interest's label.
    pub fn label(&self) -> Option<&str> {
        self.attributes(EntityKind::Interest)?.label.as_deref()
    }

    /// An agent's tags, by name.
    pub fn tags(&self) -> impl Iterator<Item = &str> {
        self.state.attributes.iter().flat_map(|attributes| &attributes.tags).map(Name::as_str)
    }

    /// An agent's or an interest's facts.
    pub fn facts(&self) -> impl Iterator<Item = (&str, &Value)> {
        self.state
            .attributes
            .iter()
            .flat_map(|attributes| &attributes.facts)
            .map(|(name, value)| (name.as_str(), value))
    }
}
