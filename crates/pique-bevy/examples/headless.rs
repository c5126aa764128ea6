//! The piss test, and a player at the pump, in a Bevy app with no window: `cargo run -p pique-bevy --example headless`.

use std::time::Duration;

use bevy_app::prelude::*;
use bevy_asset::AssetPlugin;
use bevy_ecs::prelude::*;
use bevy_math::Vec3;
use bevy_time::{Fixed, Time, TimePlugin, TimeUpdateStrategy};
use bevy_transform::prelude::*;
use pique_bevy::pique::EventKind;
use pique_bevy::{Agent, Interest, Involved, Pique, PiqueEvent, PiquePlugin, PiqueSystems, Player};

#[derive(Component)]
struct Pump;

fn main() -> AppExit {
    let file_path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../content").to_owned();
    App::new()
        .add_plugins((TaskPoolPlugin::default(), TimePlugin, AssetPlugin { file_path, ..AssetPlugin::default() }))
        .add_plugins(bevy_app::ScheduleRunnerPlugin::default())
        .insert_resource(Time::<Fixed>::from_hz(30.0))
        // With nothing to draw, the app need not wait for the real clock.
        .insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_millis(100)))
        .add_plugins(PiquePlugin::new("stealth/pack.ron"))
        .add_systems(Startup, set_the_scene)
        .add_systems(FixedUpdate, walk_to_the_pump.before(PiqueSystems::Read).run_if(resource_exists::<Pique>))
        .add_systems(Update, print_events)
        .run()
}

fn set_the_scene(mut commands: Commands) {
    commands.spawn((Agent::new("Guard"), Name::new("Abe"), Transform::from_xyz(3.0, 0.0, 2.0)));
    // Like any Bevy entity, Bo looks along -Z, which is straight at the wall that Abe is about to use.
    commands.spawn((Agent::new("Guard"), Name::new("Bo"), Transform::from_xyz(6.0, 0.0, 7.5)));
    commands.spawn((Interest::new("Urinate"), Transform::from_xyz(6.0, 0.0, 2.0)));

    commands.spawn((Interest::new("HandPump"), Pump, Transform::from_xyz(60.0, 0.0, 5.0)));
    commands
        .spawn((Agent::new("Thief"), Player::default(), Name::new("Wren"), Transform::from_xyz(75.0, 0.0, 5.0)))
        .observe(|on: On<Involved>, mut exit: MessageWriter<AppExit>| {
            if matches!(&on.event.kind, EventKind::Signal { name, .. } if *name == "water_drawn") {
                exit.write(AppExit::Success);
            }
        });
}

fn walk_to_the_pump(
    player: Single<(&mut Transform, &mut Player), Without<Pump>>,
    pump: Single<(Entity, &Transform), With<Pump>>,
    time: Res<Time>,
) {
    let ((mut body, mut player), (pump, place)) = (player.into_inner(), pump.into_inner());
    let is_near = |body: &Transform| body.translation.distance(place.translation) < 1.0;
    if !is_near(&body) {
        body.look_at(place.translation, Vec3::Y);
        body.translation = body.translation.move_towards(place.translation, 1.4 * time.delta_secs());
        if is_near(&body) {
            player.use_interest(pump);
        }
    }
}

fn print_events(mut events: MessageReader<PiqueEvent>) {
    events.read().for_each(|PiqueEvent { event, .. }| println!("{:5.2} s  {event}", event.time));
}
