//! Tests of what a game owns: its doors and lights, the bodies that it takes over, and the areas that it streams.

use bevy_ecs::prelude::*;
use bevy_transform::prelude::*;
use pique_bevy::pique::{DoorState, EventKind, RequestKind};
use pique_bevy::{AgentHandle, BodyRequest, Interest, Involved, OwnBody, OwnDoor, OwnLight, Pique};

use crate::common::*;

#[test]
fn a_guard_shuts_a_door_and_lights_a_torch_that_are_components() {
    let mut app = stealth();
    agent(&mut app, "Guard", "Abe", [4.0, 4.0]);
    let wren = agent(&mut app, "Thief", "Wren", [90.0, 90.0]);
    let world = app.world_mut();
    let door = world
        .spawn((OwnDoor::default().on_open("DoorOpened"), Name::new("cellar"), Transform::from_xyz(4.0, 0.0, 0.0)))
        .id();
    let torch = world.spawn((OwnLight::new(false), Name::new("torch"), Transform::from_xyz(6.0, 0.0, 4.0))).id();
    app.add_observer(|on: On<Involved>, mut doors: Query<&mut OwnDoor>, mut lights: Query<&mut OwnLight>| {
        match (&on.event.kind, doors.get_mut(on.entity), lights.get_mut(on.entity)) {
            (EventKind::DoorRequested { .. }, Ok(mut door), _) => door.set(DoorState::Shut, None),
            (EventKind::LightRequested { .. }, _, Ok(mut light)) => light.set(true, None),
            _ => {}
        }
    });
    run(&mut app, 3);
    app.world_mut().get_mut::<OwnDoor>(door).unwrap().set(DoorState::Open, Some(wren));
    run(&mut app, 300);
    app.world_mut().spawn((Interest::new("DousedTorch"), Transform::from_xyz(6.0, 0.0, 4.0)));
    run(&mut app, 300);
    assert_eq!(app.world().get::<OwnDoor>(door).unwrap().state(), DoorState::Shut);
    assert!(app.world().get::<OwnLight>(torch).unwrap().is_on());
    assert_eq!((events_of(&app, "door").len(), events_of(&app, "light").len()), (2, 1));
    app.world_mut().despawn(door);
    assert_eq!(app.world().resource::<Pique>().view().door_state("cellar"), None);
}

#[test]
fn a_door_changes_even_if_the_agent_who_changed_it_has_gone() {
    let mut app = stealth();
    let wren = agent(&mut app, "Thief", "Wren", [9.0, 9.0]);
    let door = app.world_mut().spawn((OwnDoor::default(), Name::new("cellar"))).id();
    run(&mut app, 3);
    app.world_mut().get_mut::<OwnDoor>(door).unwrap().set(DoorState::Open, Some(wren));
    let id = app.world().get::<AgentHandle>(wren).unwrap().0;
    app.world_mut().resource_mut::<Pique>().despawn(id).unwrap();
    run(&mut app, 3);
    assert_eq!(app.world().resource::<Pique>().view().door_state("cellar"), Some(DoorState::Open));
}

#[derive(Resource, Default)]
struct Moves(u32);

#[test]
fn adding_and_removing_own_body_hands_a_walker_over() {
    let mut app = stealth();
    let abe = agent(&mut app, "Guard", "Abe", [0.0, 0.0]);
    app.init_resource::<Moves>().add_observer(|on: On<BodyRequest>, mut moves: ResMut<Moves>| {
        moves.0 += u32::from(matches!(on.request.kind, RequestKind::Move { .. }));
    });
    run(&mut app, 2);
    let id = app.world().get::<AgentHandle>(abe).unwrap().0;
    app.world_mut().resource_mut::<Pique>().move_to(id, [30.0, 0.0, 0.0]).unwrap();
    run(&mut app, 30);
    let x = app.world_mut().entity_mut(abe).insert(OwnBody).get::<Transform>().unwrap().translation.x;
    run(&mut app, 30);
    assert_eq!((app.world().resource::<Moves>().0, transform(&app, abe).translation.x), (1, x));
    app.world_mut().entity_mut(abe).remove::<OwnBody>().insert(Transform::from_xyz(20.0, 0.0, 0.0));
    run(&mut app, 30);
    assert!(transform(&app, abe).translation.x > 21.0);
}

#[test]
fn an_area_that_is_put_back_is_linked_to_the_games_entities_or_to_new_ones() {
    let mut app = stealth();
    let [abe, bo] = [("Abe", 1.0), ("Bo", 3.0)].map(|(name, x)| agent(&mut app, "Guard", name, [x, 0.0]));
    run(&mut app, 2);
    let [first, second] = [abe, bo].map(|entity| *app.world().get::<AgentHandle>(entity).unwrap());
    let area = app.world_mut().resource_mut::<Pique>().take_area([0.0, 0.0, -1.0], [9.0, 0.0, 1.0]).unwrap();
    app.world_mut().despawn(bo);
    run(&mut app, 3);
    assert_eq!(app.world().get::<AgentHandle>(abe), None);
    app.world_mut().resource_mut::<Pique>().put_back(&area).unwrap();
    app.world_mut().entity_mut(abe).insert(first);
    run(&mut app, 2);
    let pique = app.world().resource::<Pique>();
    assert_eq!(pique.agent_entity(first.0), Some(abe));
    assert_eq!(transform(&app, pique.agent_entity(second.0).unwrap()).translation.x, 3.0);
}
