//! What goes wrong in a level's file reaches whoever loads the pack, and a map finds its project through any source.

use std::collections::BTreeMap;
use std::path::PathBuf;

use pique::{AgentSpec, DoorState, Extensions, Pack, PackSource};

use crate::common::world_of;

const MAP: &str = r#"<map orientation="orthogonal" width="8" height="8" tilewidth="8" tileheight="8"><objectgroup>
    <object id="1" type="door" name="gate" x="30" width="2" height="64"/><object id="2" type="wall"/></objectgroup></map>"#;

fn scenario(level: &str, fields: &str) -> String {
    format!(
        r#"[Archetype(name: "Rat", radius: 0.1), Archetype(name: "Whale", radius: 7),
        Scenario(name: "s", seconds: 1, level: File(path: "{level}"), {fields})]"#
    )
}

#[test]
fn a_project_above_the_pack_is_found_on_the_disk_in_a_source_and_among_loose_files() {
    let project =
        r#"{"propertyTypes": [{"name": "door", "members": [{"name": "locked", "type": "bool", "value": true}]}]}"#;
    let pack = scenario("../maps/a.tmx", "");
    let files = [("game/all.tiled-project", project), ("game/maps/a.tmx", MAP), ("game/pack/a.ron", &pack)];
    let folder = tempfile::tempdir().unwrap();
    for (path, text) in files.map(|(name, text)| (folder.path().join(name), text)) {
        std::fs::create_dir_all(path.parent().unwrap()).and_then(|()| std::fs::write(path, text)).unwrap();
    }
    let source: BTreeMap<PathBuf, Vec<u8>> = files.map(|(path, text)| (path.into(), text.into())).into();
    let none = Extensions::default();
    let on_disk = Pack::load(folder.path().join("game/pack"));
    for pack in [on_disk, source.load("game/pack", &none), Pack::from_files(files, &none)] {
        assert_eq!(world_of(&pack.unwrap().scenarios()[0]).view().door_state("gate"), Some(DoorState::Locked));
    }
}

#[test]
fn an_importers_warning_is_one_of_the_packs() {
    let pack = Pack::from_files([("a.ron", scenario("a.tmx", "").as_str()), ("a.tmx", MAP)], &Extensions::default());
    let warnings: Vec<String> = pack.unwrap().warnings().iter().map(ToString::to_string).collect();
    assert_eq!(warnings.len(), 1);
    assert!(warnings[0].starts_with("a.ron:2:") && warnings[0].contains("object 2: it is ignored"), "{warnings:?}");
}

#[test]
fn a_radius_for_which_a_mesh_cannot_be_baked_is_an_error() {
    let load = |fields| {
        let floor = "v 0 0 0\nv 0 0 4\nv 4 0 4\nv 4 0 0\nf 1 2 3 4\n";
        Pack::from_files([("a.ron", scenario("a.obj", fields).as_str()), ("a.obj", floor)], &Extensions::default())
    };
    let cause = "no routes for a body of radius 7 m";
    for fields in
        [r#"agents: [(name: "W", archetype: "Whale", at: (2, 0, 2))]"#, r#"crowds: [(archetype: "Whale", count: 1)]"#]
    {
        let error = load(fields).unwrap_err();
        assert!(error.diagnostics.len() == 1 && error.to_string().contains(cause), "{error}");
    }
    let pack = load("").unwrap();
    let mut world = world_of(&pack.scenarios()[0]);
    world.spawn_agent(AgentSpec::new("Rat", [2.0, 0.0, 2.0])).unwrap();
    assert!(world.spawn_agent(AgentSpec::new("Whale", [2.0, 0.0, 2.0])).unwrap_err().to_string().contains(cause));
    assert!(world.settings().level.as_ref().unwrap().prepare(7.0).unwrap_err().to_string().contains(cause));

    let whale = world.spawn_agent(AgentSpec::new("Whale", [2.0, 0.0, 2.0]).body(pique::Body::Host)).unwrap();
    assert!(world.set_body(whale, pique::Body::BuiltIn).unwrap_err().to_string().contains(cause));

    let (before, grown) = (world.state_hash(), Pack::from_ron(r#"[Archetype(name: "Rat", radius: 7)]"#).unwrap());
    assert!(world.reload(&grown).unwrap_err().to_string().contains(cause));
    assert_eq!(world.state_hash(), before);
}
