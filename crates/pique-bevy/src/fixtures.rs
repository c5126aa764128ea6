//! The game's own doors and lights, as components.

use std::collections::BTreeMap;

use bevy_ecs::lifecycle::Remove;
use bevy_ecs::prelude::*;
use bevy_transform::components::Transform;
use bevy_transform::helper::TransformHelper;
use pique::{DoorSpec, DoorState, Error, Event, EventKind, FixtureKind, LightSpec};

use crate::poses::pose_of;
use crate::{AgentHandle, Pique};

/// Makes an entity one of the game's own doors, named by its `Name`, with the middle of its sill at its `Transform`.
///
/// An action on the door triggers [`Involved`](crate::Involved) on the entity, with the event `door_requested`. The door
/// changes only when the game calls [`OwnDoor::set`].
#[derive(Component, Clone, Debug, Default)]
#[require(Transform, Name)]
pub struct OwnDoor {
    state: DoorState,
    by: Option<Entity>,
    hooks: [Option<String>; 2],
}

impl OwnDoor {
    /// Makes a door that starts in this state.
    pub fn new(state: DoorState) -> Self {
        Self { state, ..Self::default() }
    }

    /// Runs one of the pack's named actions whenever the door opens.
    #[must_use]
    pub fn on_open(mut self, action: &str) -> Self {
        self.hooks[0] = Some(action.to_owned());
        self
    }

    /// Runs one of the pack's named actions whenever the door shuts.
    #[must_use]
    pub fn on_close(mut self, action: &str) -> Self {
        self.hooks[1] = Some(action.to_owned());
        self
    }

    /// Returns the state that was last set.
    pub fn state(&self) -> DoorState {
        self.state
    }

    /// Reports a state at the next step, as the act of an agent's entity. With `None`, that is whoever asked for it.
    pub fn set(&mut self, state: DoorState, by: Option<Entity>) {
        (self.state, self.by) = (state, by);
    }
}

/// Makes an entity one of the game's own lights, named by its `Name`. It works as an [`OwnDoor`] does, with the event
/// `light_requested`.
#[derive(Component, Clone, Debug)]
#[require(Transform, Name)]
pub struct OwnLight {
    is_on: bool,
    by: Option<Entity>,
}

impl OwnLight {
    /// Makes a light that starts on or off.
    pub fn new(is_on: bool) -> Self {
        Self { is_on, by: None }
    }

    /// Returns whether the light was last set on.
    pub fn is_on(&self) -> bool {
        self.is_on
    }

    /// Reports whether the light is on at the next step, as the act of an agent's entity or else of whoever asked.
    pub fn set(&mut self, is_on: bool, by: Option<Entity>) {
        (self.is_on, self.by) = (is_on, by);
    }
}

/// The entity of each door and light that has been declared to the running world.
#[derive(Debug, Default)]
pub(crate) struct FixtureEntities(BTreeMap<(FixtureKind, String), Entity>);

impl FixtureEntities {
    /// Returns the entity that an event asks something of.
    pub fn asked_by(&self, event: &Event) -> Option<Entity> {
        let key = match &event.kind {
            EventKind::DoorRequested { name, .. } => (FixtureKind::Door, name.to_string()),
            EventKind::LightRequested { name, .. } => (FixtureKind::Light, name.to_string()),
            _ => return None,
        };
        self.0.get(&key).copied()
    }
}

type Placed<'a, Fixture> = (Entity, Ref<'a, Fixture>, &'a Name);

/// Declares the doors and lights that are new, or that a load or a restore may have lost, and reports those that changed.
pub(crate) fn report(
    pique: ResMut<Pique>,
    (doors, lights): (Query<Placed<OwnDoor>>, Query<Placed<OwnLight>>),
    agents: Query<&AgentHandle>,
    transforms: TransformHelper,
) {
    let Pique { world, fixtures, needs_fixtures, .. } = pique.into_inner();
    let wants_all = std::mem::take(needs_fixtures);
    // A change is reported again after a load or a restore, when the agent who made it may have gone.
    let agent_of = |world: &pique::World, entity: Option<Entity>| {
        Some(agents.get(entity?).ok()?.0).filter(|&id| world.view().agent(id).is_some())
    };
    let mut note = |kind, name: &Name, entity, outcome: Result<(), Error>| match outcome {
        Ok(()) => _ = fixtures.0.insert((kind, name.to_string()), entity),
        Err(error) => tracing::error!("{entity} was not declared to Pique: {error}"),
    };
    // The order of the hooks must not depend on how Bevy stores its entities.
    let mut changed: Vec<_> = doors.iter().filter(|(_, door, _)| wants_all || door.is_changed()).collect();
    changed.sort_by_key(|(_, _, name)| name.as_str());
    for (entity, door, name) in changed {
        let before = world.view().door_state(name).unwrap_or(door.state);
        let mut spec = DoorSpec::new(name, pose_of(&transforms, entity).0).state(before);
        spec = door.hooks[0].as_deref().into_iter().fold(spec, DoorSpec::on_open);
        spec = door.hooks[1].as_deref().into_iter().fold(spec, DoorSpec::on_close);
        let by = agent_of(world, door.by);
        let outcome = world.add_door(spec).and_then(|()| world.set_door_state(name, door.state, by));
        note(FixtureKind::Door, name, entity, outcome);
    }
    let mut changed: Vec<_> = lights.iter().filter(|(_, light, _)| wants_all || light.is_changed()).collect();
    changed.sort_by_key(|(_, _, name)| name.as_str());
    for (entity, light, name) in changed {
        let spec = LightSpec::new(name, pose_of(&transforms, entity).0)
            .on(world.view().is_light_on(name).unwrap_or(light.is_on));
        let by = agent_of(world, light.by);
        let outcome = world.add_light(spec).and_then(|()| world.set_light(name, light.is_on, by));
        note(FixtureKind::Light, name, entity, outcome);
    }
}

fn remove(pique: Option<ResMut<Pique>>, kind: FixtureKind, entity: Entity) {
    let Some(Pique { world, fixtures, .. }) = pique.map(ResMut::into_inner) else { return };
    for ((_, name), _) in fixtures.0.extract_if(.., |key, other| key.0 == kind && *other == entity) {
        // This fails only if the game has removed it already.
        world.remove_fixture(kind, &name).ok();
    }
}

pub(crate) fn remove_door(on: On<Remove, OwnDoor>, pique: Option<ResMut<Pique>>) {
    remove(pique, FixtureKind::Door, on.entity);
}

pub(crate) fn remove_light(on: On<Remove, OwnLight>, pique: Option<ResMut<Pique>>) {
    remove(pique, FixtureKind::Light, on.entity);
}
