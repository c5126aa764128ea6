//! Helpers that build an app, run it and collect its events.

use std::time::{Duration, Instant};

use bevy_app::prelude::*;
use bevy_asset::{AssetPlugin, Assets};
use bevy_ecs::prelude::*;
use bevy_time::{Fixed, Time, TimePlugin, TimeUpdateStrategy};
use bevy_transform::prelude::*;
use pique_bevy::{Agent, PackAsset, Pique, PiqueEvent, PiquePlugin};

#[derive(Resource, Default)]
pub struct ReceivedEvents(pub Vec<PiqueEvent>);

/// Builds an app in which each update is one tick.
pub fn unstarted(assets: AssetPlugin, plugin: PiquePlugin) -> App {
    with_plugins(App::new(), assets, plugin)
}

pub fn with_plugins(mut app: App, assets: AssetPlugin, plugin: PiquePlugin) -> App {
    let time = Time::<Fixed>::from_hz(30.0);
    app.add_plugins((TaskPoolPlugin::default(), TimePlugin, TransformPlugin, assets, plugin))
        .insert_resource(TimeUpdateStrategy::ManualDuration(time.timestep()))
        .insert_resource(time)
        .init_resource::<ReceivedEvents>()
        .add_systems(Update, |mut events: MessageReader<PiqueEvent>, mut received: ResMut<ReceivedEvents>| {
            received.0.extend(events.read().cloned())
        });
    app
}

pub fn started(mut app: App) -> App {
    wait_until(&mut app, |world| world.contains_resource::<Pique>() || !load_errors(world).is_empty());
    assert_eq!(load_errors(app.world()), "");
    app
}

pub fn content() -> AssetPlugin {
    let file_path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../content").to_owned();
    AssetPlugin { file_path, watch_for_changes_override: Some(false), ..AssetPlugin::default() }
}

pub fn stealth() -> App {
    started(unstarted(content(), PiquePlugin::new("stealth/pack.ron")))
}

pub fn load_errors(world: &World) -> String {
    let packs = world.resource::<Assets<PackAsset>>().iter();
    packs.filter_map(|(_, pack)| Some(pack.get().err()?.to_string())).collect()
}

/// Updates the app until a condition holds. Assets load on other threads, and a watcher waits for the files to stop
/// changing.
pub fn wait_until(app: &mut App, holds: impl Fn(&World) -> bool) {
    let start = Instant::now();
    while !holds(app.world()) {
        assert!(start.elapsed() < Duration::from_secs(60), "it never came to hold");
        std::thread::sleep(Duration::from_millis(2));
        app.update();
    }
}

pub fn run(app: &mut App, ticks: u32) {
    (0..ticks).for_each(|_| app.update());
}

pub fn agent(app: &mut App, archetype: &str, name: &'static str, [x, z]: [f32; 2]) -> Entity {
    app.world_mut().spawn((Agent::new(archetype), Name::new(name), Transform::from_xyz(x, 0.0, z))).id()
}

/// Returns the events of one kind, as their agents' entities and their interests' names.
pub fn events_of(app: &App, kind: &str) -> Vec<(Option<Entity>, String)> {
    let events = app.world().resource::<ReceivedEvents>().0.iter().filter(|it| it.event.kind.name() == kind);
    events.map(|it| (it.agent, it.event.interest.as_ref().map_or(String::new(), |it| it.name.to_string()))).collect()
}

pub fn transform(app: &App, entity: Entity) -> Transform {
    *app.world().get::<Transform>(entity).unwrap()
}
