//! Tests of loading and reloading packs as assets.

use std::path::Path;

use bevy_asset::io::AssetSourceBuilder;
use bevy_asset::io::memory::{Dir, MemoryAssetReader};
use bevy_asset::{AssetApp, AssetPlugin};
use bevy_ecs::prelude::*;
use pique_bevy::pique::Pack;
use pique_bevy::{AgentHandle, Interest, InterestHandle, Pique, PiquePlugin};

use crate::common::*;

fn watching(folder: &Path) -> AssetPlugin {
    let file_path = folder.to_string_lossy().into_owned();
    AssetPlugin { file_path, watch_for_changes_override: Some(true), ..AssetPlugin::default() }
}

fn write(folder: &Path, file: &str, text: &str) {
    std::fs::create_dir_all(folder.join(file).parent().unwrap()).unwrap();
    std::fs::write(folder.join(file), text).unwrap();
}

#[test]
fn what_a_scenario_places_gets_entities_and_its_settings_can_be_changed() {
    let plugin = PiquePlugin::new("stealth/pack.ron").scenario("piss_test").settings(|settings| settings.seed = 9);
    let mut app = started(unstarted(content(), plugin));
    run(&mut app, 600);
    let names = events_of(&app, "joined")
        .into_iter()
        .map(|(who, _)| app.world().get::<Name>(who.unwrap()).unwrap().to_string());
    assert_eq!(names.collect::<Vec<_>>(), ["Abe", "Bo", "Ida"]);
    assert_eq!(app.world().resource::<Pique>().settings().seed, 9);
}

#[test]
fn a_saved_file_reloads_the_running_world_and_a_broken_one_changes_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    write(folder, "game/pack.ron", r#"[Pack(uses: ["../base"])]"#);
    write(folder, "base/people/guard.ron", r#"[Archetype(name: "Guard", sped: 2)]"#);
    let mut app = unstarted(watching(folder), PiquePlugin::new("game/pack.ron"));
    let abe = agent(&mut app, "Guard", "Abe", [1.0, 0.0]);
    let bell = app.world_mut().spawn(Interest::new("Bell")).id();
    wait_until(&mut app, |world| load_errors(world).contains("guard.ron:1:27"));
    assert!(!app.world().contains_resource::<Pique>());

    write(folder, "base/people/guard.ron", r#"[Archetype(name: "Guard")]"#);
    wait_until(&mut app, |world| world.entity(abe).contains::<AgentHandle>());
    let handle = *app.world().get::<AgentHandle>(abe).unwrap();

    write(folder, "base/people/guard.ron", "[Archetype(");
    wait_until(&mut app, |world| !load_errors(world).is_empty());
    let tick = app.world().resource::<Pique>().tick();
    run(&mut app, 5);
    assert_eq!(app.world().resource::<Pique>().tick(), tick + 5);

    write(folder, "game/bell.ron", r#"[Interest(name: "Bell", senses: [Nearby(range: 5)], reuse: OncePerAgent)]"#);
    write(folder, "base/people/guard.ron", r#"[Archetype(name: "Guard")]"#);
    wait_until(&mut app, |world| world.entity(bell).contains::<InterestHandle>());
    run(&mut app, 10);
    assert_eq!(events_of(&app, "joined"), [(Some(abe), "Bell".to_owned())]);
    assert_eq!(app.world().get::<AgentHandle>(abe), Some(&handle));
}

#[test]
fn a_scenario_supplies_its_level_and_the_rate_is_the_fixed_timesteps() {
    let text = r####"[Archetype(name: "Guard"), Archetype(name: "Thief", player: true),
        Scenario(name: "hall", seconds: 1, rate: 5, level: Grid(rows: ["...", "###", "..."], cell: 2))]"####;
    let plugin = PiquePlugin::from_pack(Pack::from_ron(text).unwrap());
    for (plugin, sightings) in [(plugin.clone(), 1), (plugin.scenario("hall"), 0)] {
        let folder = tempfile::tempdir().unwrap();
        let mut app = started(unstarted(watching(folder.path()), plugin));
        agent(&mut app, "Guard", "Abe", [3.0, 5.0]);
        agent(&mut app, "Thief", "Wren", [3.0, 1.0]);
        run(&mut app, 40);
        assert_eq!((events_of(&app, "saw").len(), app.world().resource::<Pique>().settings().rate), (sightings, 30.0));
    }
}

#[test]
fn a_new_file_is_found_and_a_changed_level_file_reloads_the_pack() {
    let folder = tempfile::tempdir().unwrap();
    let (folder, map) = (folder.path(), |row: &str| format!("type octile\nheight 3\nwidth 3\nmap\n...\n{row}\n...\n"));
    let text = r#"[Pack(uses: ["pique:stealth"]), Scenario(name: "hall", seconds: 1, level: File(path: "../levels/hall.map", scale: 2))]"#;
    write(folder, "game/pack.ron", text);
    write(folder, "levels/hall.map", &map("@@@"));
    let mut app = started(unstarted(watching(folder), PiquePlugin::new("game/pack.ron").scenario("hall")));
    agent(&mut app, "Guard", "Abe", [3.0, 5.0]);
    agent(&mut app, "Thief", "Wren", [3.0, 1.0]);

    let bell = app.world_mut().spawn(Interest::new("Bell")).id();
    write(folder, "game/deep/bell.ron", r#"[Interest(name: "Bell")]"#);
    wait_until(&mut app, |world| world.entity(bell).contains::<InterestHandle>());
    run(&mut app, 40);
    assert_eq!(events_of(&app, "saw"), []);
    write(folder, "levels/hall.map", &map("..."));
    wait_until(&mut app, |world| world.resource::<ReceivedEvents>().0.iter().any(|it| it.event.kind.name() == "saw"));
}

#[test]
fn a_pack_and_its_level_load_from_a_source_that_is_not_the_disk() {
    let files = Dir::default();
    files.insert_asset_text(
        Path::new("npcs/pack.ron"),
        r#"[Scenario(name: "hall", seconds: 1, level: File(path: "hall.map"))]"#,
    );
    files.insert_asset_text(Path::new("npcs/hall.map"), "type octile\nheight 1\nwidth 2\nmap\n..\n");
    let mut app = bevy_app::App::new();
    app.register_asset_source(
        "memory",
        AssetSourceBuilder::new(move || Box::new(MemoryAssetReader { root: files.clone() })),
    );
    let app = started(with_plugins(app, content(), PiquePlugin::new("memory://npcs/pack.ron").scenario("hall")));
    assert!(app.world().resource::<Pique>().settings().level.is_some());
}
