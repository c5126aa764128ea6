//! Tests of the link between entities and the agents and instances of the world.

use bevy_ecs::prelude::*;
use bevy_math::{Quat, Vec3};
use bevy_transform::prelude::*;
use pique_bevy::pique::ActionContext;
use pique_bevy::{Agent, AgentHandle, Interest, InterestHandle, Pique, Player, SpawnFailed, facing_of, rotation_of};

use crate::common::*;

fn pique(app: &bevy_app::App) -> &Pique {
    app.world().resource::<Pique>()
}

#[test]
fn facings_match_bevys_forward() {
    for (facing, forward) in [(0.0, Vec3::X), (90.0, Vec3::Z), (180.0, Vec3::NEG_X), (270.0, Vec3::NEG_Z)] {
        assert!((rotation_of(facing) * Vec3::NEG_Z).distance(forward) < 1e-5);
        let found = facing_of(Transform::IDENTITY.looking_to(forward, Vec3::Y).rotation);
        assert!(((found - facing + 180.0).rem_euclid(360.0) - 180.0).abs() < 1e-3, "{found} for {facing}");
    }
    let mut app = stealth();
    let abe = agent(&mut app, "Guard", "Abe", [0.0, 0.0]);
    let [ahead, _behind] = [-6.0, 6.0].map(|z| agent(&mut app, "Thief", "Wren", [0.0, z]));
    run(&mut app, 25);
    let seen: Vec<_> = app
        .world()
        .resource::<ReceivedEvents>()
        .0
        .iter()
        .filter(|it| it.agent == Some(abe))
        .filter_map(|it| it.target)
        .collect();
    assert_eq!(seen, [ahead]);
}

#[test]
fn a_despawned_entity_gives_up_its_seat_and_takes_its_interest_away() {
    let mut app = stealth();
    let ida = agent(&mut app, "Civilian", "Ida", [2.0, 5.0]);
    let pump = app.world_mut().spawn((Interest::new("HandPump"), Transform::from_xyz(7.0, 0.0, 5.0))).id();
    run(&mut app, 30);
    let id = app.world().get::<AgentHandle>(ida).unwrap().0;
    app.world_mut().despawn(ida);
    let jo = agent(&mut app, "Civilian", "Jo", [2.0, 6.0]);
    run(&mut app, 30);
    assert_eq!(events_of(&app, "joined"), [ida, jo].map(|who| (Some(who), "HandPump".to_owned())));
    assert_eq!(events_of(&app, "despawned"), [(Some(ida), String::new())]);
    assert_eq!(pique(&app).agent_entity(id), None);

    app.world_mut().despawn(pump);
    app.world_mut().entity_mut(jo).remove::<Agent>();
    run(&mut app, 2);
    assert_eq!(events_of(&app, "left").len(), 2);
    assert_eq!((pique(&app).view().agents().count(), pique(&app).view().interests().count()), (0, 0));
    assert!(!app.world().entity(jo).contains::<AgentHandle>());
}

#[test]
fn an_entity_outlives_an_agent_that_the_pack_despawns_and_is_not_spawned_again() {
    let mut app = stealth();
    let abe = agent(&mut app, "Guard", "Abe", [0.0, 0.0]);
    run(&mut app, 1);
    let (id, despawn) =
        (app.world().get::<AgentHandle>(abe).unwrap().0, pique(&app).pack().compile_actions("[Despawn]"));
    app.world_mut().resource_mut::<Pique>().run(&despawn.unwrap(), ActionContext::agent(id)).unwrap();
    run(&mut app, 3);
    let entity = app.world().entity(abe);
    assert!(entity.contains::<Name>() && !entity.contains::<Agent>() && !entity.contains::<AgentHandle>());
    assert_eq!(pique(&app).view().agents().count(), 0);
}

#[test]
fn children_are_placed_in_the_world_and_written_back_in_their_parents_space() {
    let mut app = stealth();
    let turned = Transform::from_xyz(100.0, 0.0, 0.0).with_rotation(Quat::from_rotation_y(std::f32::consts::PI));
    let room = app.world_mut().spawn(turned).id();
    let abe = agent(&mut app, "Guard", "Abe", [3.0, 2.0]);
    let wall = app.world_mut().spawn((Interest::new("Urinate"), Transform::from_xyz(6.0, 0.0, 2.0))).id();
    app.world_mut().entity_mut(room).add_children(&[abe, wall]);
    run(&mut app, 90);
    let position = Vec3::from(pique(&app).view().agent_named("Abe").unwrap().position());
    assert!(position.distance(Vec3::new(94.0, 0.0, -2.0)) < 0.65, "{position}");
    assert!(app.world().get::<GlobalTransform>(abe).unwrap().translation().distance(position) < 1e-3);
    assert!(transform(&app, abe).forward().dot(Vec3::X) > 0.99);
}

#[test]
fn the_game_can_move_a_built_in_body_and_an_interest_and_a_bad_pose_changes_nothing() {
    let mut app = stealth();
    let wren = agent(&mut app, "Thief", "Wren", [0.0, 0.0]);
    let pump = app.world_mut().spawn(Interest::new("HandPump")).id();
    run(&mut app, 1);
    let id = app.world().get::<InterestHandle>(pump).unwrap().0;
    for x in [40.0, f32::NAN] {
        for entity in [wren, pump] {
            app.world_mut().get_mut::<Transform>(entity).unwrap().translation.x = x;
        }
        run(&mut app, 1);
        assert_eq!(pique(&app).view().agent_named("Wren").unwrap().position(), [40.0, 0.0, 0.0]);
        assert_eq!(pique(&app).view().interest(id).unwrap().position(), [40.0, 0.0, 0.0]);
    }
}

#[test]
fn an_unknown_name_is_reported_on_its_entity() {
    let mut app = stealth();
    let typo = agent(&mut app, "Gaurd", "Abe", [0.0, 0.0]);
    run(&mut app, 2);
    let error = app.world().get::<SpawnFailed>(typo).unwrap().error.to_string();
    assert_eq!(error, "unknown archetype `Gaurd`: did you mean `Guard`?");
}

#[test]
fn a_load_unlinks_the_old_entities_and_links_those_that_are_given_handles() {
    let mut app = stealth();
    let abe = agent(&mut app, "Guard", "Abe", [3.0, 2.0]);
    let wren = agent(&mut app, "Thief", "Wren", [90.0, 2.0]);
    app.world_mut().entity_mut(wren).insert(Player::default());
    let wall = app.world_mut().spawn((Interest::new("Urinate"), Transform::from_xyz(6.0, 0.0, 2.0))).id();
    run(&mut app, 90);
    let (save, handles) = (pique(&app).save(), [abe, wren].map(|it| *app.world().get::<AgentHandle>(it).unwrap()));
    run(&mut app, 200);
    let later = transform(&app, abe);

    // Commands come after the load, whichever was written first.
    app.world_mut().resource_mut::<Pique>().load(&save).unwrap();
    app.world_mut().despawn(wren);
    app.world_mut().entity_mut(abe).insert(handles[0]);
    let wren = app.world_mut().spawn((handles[1], Player::default())).id();
    run(&mut app, 1);
    let mut instances = app.world_mut().query_filtered::<&Name, With<InterestHandle>>();
    assert_eq!(instances.iter(app.world()).map(Name::as_str).collect::<Vec<_>>(), ["Urinate", "UrinationInProgress"]);
    assert!(!app.world().entity(wall).contains::<Interest>());
    run(&mut app, 199);
    assert_eq!((transform(&app, abe), transform(&app, wren).translation.x), (later, 90.0));
    assert_eq!(pique(&app).view().agent_named("Wren").unwrap().position()[0], 90.0);
}

#[test]
fn a_restore_keeps_the_links_and_an_instance_follows_the_agent_on_its_entity() {
    let mut app = stealth();
    let abe = agent(&mut app, "Guard", "Abe", [3.0, 2.0]);
    app.world_mut().entity_mut(abe).insert(Interest::new("HandPump"));
    run(&mut app, 1);
    let (snapshot, id) = (pique(&app).snapshot(), app.world().get::<AgentHandle>(abe).unwrap().0);
    let pump = app.world().get::<InterestHandle>(abe).unwrap().0;
    app.world_mut().resource_mut::<Pique>().move_to(id, [9.0, 0.0, 2.0]).unwrap();
    run(&mut app, 300);
    assert_eq!(pique(&app).view().interest(pump).unwrap().position(), [9.0, 0.0, 2.0]);
    app.world_mut().resource_mut::<Pique>().restore(&snapshot).unwrap();
    run(&mut app, 1);
    assert_eq!((transform(&app, abe).translation.x, pique(&app).agent_entity(id)), (3.0, Some(abe)));
}
