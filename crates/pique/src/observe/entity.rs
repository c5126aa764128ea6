//! One thing as an observer knows it.

use std::sync::Arc;

use pique_core::action::Stance;
use pique_core::{Name, Value};
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use crate::api::{EntityId, EntityKind, EntityRef};

/// What seldom changes. A field that a kind does not have is empty.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Traits {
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

/// All that is told of a thing, but for its id and its link.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Figure {
    pub kind: EntityKind,
    pub name: Name,
    pub position: [f32; 3],
    pub facing: f32,
    /// A placeholder has none.
    pub traits: Option<Arc<Traits>>,
}

/// One difference between two figures of a thing.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) enum Change {
    /// To a new X and Z, at the same height.
    Step([f32; 2]),
    Position([f32; 3]),
    Facing(f32),
    State(Name),
    Role(Option<Name>),
    Bearing(Stance, bool),
    Tags(Vec<Name>),
    Fact(u32, Value),
    Traits(Arc<Traits>),
}

pub(super) type Changes = SmallVec<[Change; 2]>;

impl Figure {
    pub(super) fn changes_since(&self, old: &Self) -> Changes {
        let (mut changes, [x, y, z]) = (Changes::new(), self.position);
        if self.position != old.position {
            changes.push(if y == old.position[1] { Change::Step([x, z]) } else { Change::Position(self.position) });
        }
        changes.extend((self.facing != old.facing).then_some(Change::Facing(self.facing)));
        let Some((new, old)) =
            self.traits.as_ref().zip(old.traits.as_ref()).filter(|(new, old)| !Arc::ptr_eq(new, old))
        else {
            return changes;
        };
        let has_same_facts = new.facts.iter().map(|fact| &fact.0).eq(old.facts.iter().map(|fact| &fact.0));
        if !has_same_facts || (&new.archetype, &new.faction, &new.label) != (&old.archetype, &old.faction, &old.label) {
            changes.push(Change::Traits(new.clone()));
            return changes;
        }
        let bearing = |traits: &Traits| (traits.stance, traits.is_knocked_out);
        changes.extend((new.state != old.state).then(|| Change::State(new.state.clone())));
        changes.extend((new.role != old.role).then(|| Change::Role(new.role.clone())));
        changes.extend((bearing(new) != bearing(old)).then_some(Change::Bearing(new.stance, new.is_knocked_out)));
        changes.extend((new.tags != old.tags).then(|| Change::Tags(new.tags.clone())));
        let facts = (0..).zip(new.facts.iter().zip(&old.facts)).filter(|(_, (new, old))| new != old);
        changes.extend(facts.map(|(index, (new, _))| Change::Fact(index, new.1.clone())));
        changes
    }

    /// `None` if the change is to something that it does not have.
    pub(super) fn apply(&mut self, change: Change) -> Option<()> {
        fn traits(figure: &mut Figure) -> Option<&mut Traits> {
            figure.traits.as_mut().map(Arc::make_mut)
        }
        match change {
            Change::Step([x, z]) => self.position = [x, self.position[1], z],
            Change::Position(position) => self.position = position,
            Change::Facing(facing) => self.facing = facing,
            Change::State(state) => traits(self)?.state = state,
            Change::Role(role) => traits(self)?.role = role,
            Change::Bearing(stance, is_knocked_out) => {
                let traits = traits(self)?;
                (traits.stance, traits.is_knocked_out) = (stance, is_knocked_out);
            }
            Change::Tags(tags) => traits(self)?.tags = tags,
            Change::Fact(index, value) => traits(self)?.facts.get_mut(index as usize)?.1 = value,
            Change::Traits(whole) => *self.traits.as_mut()? = whole,
        }
        Some(())
    }
}

/// Something in an observer's view, or a placeholder for a hidden owner, which has only a name and a position.
#[derive(Clone, Debug, PartialEq)]
pub struct Entity {
    pub(super) id: EntityId,
    pub(super) figure: Figure,
    /// An agent's interest, or a dependent's owner.
    pub(super) link: Option<EntityId>,
}

impl Entity {
    fn traits(&self, kind: EntityKind) -> Option<&Traits> {
        self.figure.traits.as_deref().filter(|_| self.id.kind == kind)
    }

    pub(super) fn reference(&self) -> EntityRef {
        EntityRef { id: self.id, name: self.figure.name.clone() }
    }

    /// The observer's id for it.
    pub fn id(&self) -> EntityId {
        self.id
    }

    /// Its name. An interest has its definition's. To a side, an agent that was given no name has its archetype's.
    pub fn name(&self) -> &str {
        &self.figure.name
    }

    /// Where it is, in metres.
    pub fn position(&self) -> [f32; 3] {
        self.figure.position
    }

    /// The way that an agent or an interest faces, from 0 to 360 degrees. Anything else has 0.
    pub fn facing(&self) -> f32 {
        self.figure.facing
    }

    /// Whether it only stands for the hidden owner of a dependent.
    pub fn is_placeholder(&self) -> bool {
        self.figure.traits.is_none()
    }

    /// An agent's archetype.
    pub fn archetype(&self) -> Option<&str> {
        Some(&self.traits(EntityKind::Agent)?.archetype)
    }

    /// An agent's faction.
    pub fn faction(&self) -> Option<&str> {
        Some(&self.traits(EntityKind::Agent)?.faction)
    }

    /// An agent's alert level, a door's `open`, `shut` or `locked`, or a light's `on` or `off`.
    pub fn state(&self) -> Option<&str> {
        Some(self.figure.traits.as_ref()?.state.as_str()).filter(|state| !state.is_empty())
    }

    /// How an agent holds itself.
    pub fn stance(&self) -> Option<Stance> {
        Some(self.traits(EntityKind::Agent)?.stance)
    }

    /// Whether it is an agent that is seen to be knocked out.
    pub fn is_knocked_out(&self) -> bool {
        self.traits(EntityKind::Agent).is_some_and(|traits| traits.is_knocked_out)
    }

    /// An agent's role, if it is one of the side's own or its interest is in view.
    pub fn role(&self) -> Option<&str> {
        self.traits(EntityKind::Agent)?.role.as_deref()
    }

    /// The interest that an agent takes part in, if that is in view.
    pub fn interest(&self) -> Option<EntityId> {
        self.link.filter(|_| self.id.kind == EntityKind::Agent)
    }

    /// A dependent's owner, which is in view or is a placeholder.
    pub fn owner(&self) -> Option<EntityId> {
        self.link.filter(|_| self.id.kind == EntityKind::Dependent)
    }

    /// An interest's label.
    pub fn label(&self) -> Option<&str> {
        self.traits(EntityKind::Interest)?.label.as_deref()
    }

    /// An agent's tags, by name.
    pub fn tags(&self) -> impl Iterator<Item = &str> {
        self.figure.traits.iter().flat_map(|traits| &traits.tags).map(Name::as_str)
    }

    /// An agent's or an interest's facts.
    pub fn facts(&self) -> impl Iterator<Item = (&str, &Value)> {
        self.figure.traits.iter().flat_map(|traits| &traits.facts).map(|(name, value)| (name.as_str(), value))
    }
}
