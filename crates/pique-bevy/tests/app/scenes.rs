//! Tests that play whole scenes from the stealth library.

use bevy_ecs::prelude::*;
use bevy_math::Vec3;
use bevy_transform::prelude::*;
use pique_bevy::pique::{EventKind, Outcome, Refusal, RequestKind};
use pique_bevy::{AgentHandle, BodyRequest, Interest, InterestHandle, Involved, OwnBody, Pique, PiqueEvent, Player};

use crate::common::*;

#[test]
fn the_piss_test_plays_out() {
    let mut app = stealth();
    let abe = agent(&mut app, "Guard", "Abe", [3.0, 2.0]);
    let bo = agent(&mut app, "Guard", "Bo", [6.0, 7.5]);
    let ida = agent(&mut app, "Civilian", "Ida", [16.0, 2.0]);
    app.world_mut().spawn((Interest::new("Urinate"), Transform::from_xyz(6.0, 0.0, 2.0)));

    run(&mut app, 90);
    assert!(transform(&app, abe).translation.distance(Vec3::new(6.0, 0.0, 2.0)) < 0.65);
    assert!(transform(&app, abe).forward().dot(Vec3::X) > 0.99);
    run(&mut app, 180);
    let id = app.world().get::<AgentHandle>(ida).unwrap().0;
    app.world_mut().resource_mut::<Pique>().move_to(id, [10.0, 0.0, 2.0]).unwrap();
    run(&mut app, 360);

    let joined = [(abe, "Urinate"), (bo, "UrinationInProgress"), (ida, "Puddle")];
    assert_eq!(events_of(&app, "joined"), joined.map(|(who, what)| (Some(who), what.to_owned())));
    // The entity of the `Urinate` instance despawned with it, and the puddle's entity is where the act happened.
    let mut mirrors = app.world_mut().query_filtered::<(&Name, &Transform), With<InterestHandle>>();
    let mirrors: Vec<_> = mirrors.iter(app.world()).map(|(name, place)| (name.as_str(), place.translation)).collect();
    assert_eq!(mirrors, [("Puddle", Vec3::new(6.0, 0.0, 2.0))]);
}

#[derive(Resource, Default)]
struct Observed(Vec<String>);

#[test]
fn a_player_uses_the_pump_and_an_npc_uses_it_after_her() {
    let mut app = stealth();
    app.init_resource::<Observed>();
    let wren = agent(&mut app, "Thief", "Wren", [30.0, 5.0]);
    let pump = app.world_mut().spawn((Interest::new("HandPump"), Transform::from_xyz(7.0, 0.0, 5.0))).id();
    app.world_mut().entity_mut(wren).insert(Player::default()).observe(
        |on: On<BodyRequest>, mut observed: ResMut<Observed>| {
            if let RequestKind::Animate { animation, .. } = &on.request.kind {
                observed.0.push(format!("play {animation}"));
            }
        },
    );
    app.world_mut()
        .entity_mut(pump)
        .observe(|on: On<Involved>, mut observed: ResMut<Observed>| observed.0.push(on.event.kind.name().to_owned()));
    let use_pump = |app: &mut bevy_app::App| app.world_mut().get_mut::<Player>(wren).unwrap().use_interest(pump);

    use_pump(&mut app);
    run(&mut app, 1);
    let is_refusal = |it: &PiqueEvent| matches!(it.event.kind, EventKind::Refused { reason: Refusal::OutOfReach, .. });
    assert!(app.world().resource::<ReceivedEvents>().0.iter().any(is_refusal));

    app.world_mut().get_mut::<Transform>(wren).unwrap().translation.x = 8.5;
    use_pump(&mut app);
    run(&mut app, 100);
    let expected = ["spawned", "refused", "activated", "joined", "interacted", "play pump", "left", "completed"];
    assert_eq!(app.world().resource::<Observed>().0, expected);
    assert_eq!(transform(&app, wren), Transform::from_xyz(8.5, 0.0, 5.0));

    app.world_mut().despawn(wren);
    let ida = agent(&mut app, "Civilian", "Ida", [2.0, 5.0]);
    run(&mut app, 240);
    assert_eq!(events_of(&app, "signal"), [wren, ida].map(|who| (Some(who), "HandPump".to_owned())));
}

#[test]
fn an_own_body_is_asked_to_walk_and_is_not_moved() {
    let mut app = stealth();
    let abe = agent(&mut app, "Guard", "Abe", [3.0, 2.0]);
    app.world_mut().entity_mut(abe).insert(OwnBody);
    app.world_mut().spawn((Interest::new("Urinate"), Transform::from_xyz(6.0, 0.0, 2.0)));
    #[derive(Resource, Default)]
    struct Asked(Vec<BodyRequest>);
    app.init_resource::<Asked>().add_systems(
        bevy_app::Update,
        |mut new: MessageReader<BodyRequest>, mut all: ResMut<Asked>| {
            all.0.extend(new.read().filter(|it| matches!(it.request.kind, RequestKind::Move { .. })).cloned())
        },
    );

    run(&mut app, 120);
    assert_eq!((transform(&app, abe).translation.x, events_of(&app, "interacted")), (3.0, vec![]));
    let [walk] = &app.world().resource::<Asked>().0.clone()[..] else { panic!("not one walk") };
    assert_eq!(walk.entity, abe);
    app.world_mut().get_mut::<Transform>(abe).unwrap().translation.x = 5.5;
    app.world_mut().resource_mut::<Pique>().answer(walk.request.ticket, Outcome::Done);
    run(&mut app, 1);
    assert_eq!(events_of(&app, "interacted"), [(Some(abe), "Urinate".to_owned())]);
}
