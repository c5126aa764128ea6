//! A Tiled object inherits from its template, its tile and its class, in that order.

use pique_level::{Level, ObstacleKind, PlacedKind};

use crate::scene::{assert_refused, load};
use crate::tiled_tiles::corners;

fn read(content: &str, others: &[(&str, &str)]) -> Result<Level, String> {
    let map = format!(
        r#"<map orientation="orthogonal" class="Night" width="64" height="64" tilewidth="1" tileheight="1">{content}</map>"#
    );
    let files = [&[("a.tmx", map.as_str())], others].concat();
    load(&files.iter().map(|(name, text)| (*name, text.as_bytes())).collect::<Vec<_>>(), 1.0)
}

fn layer(objects: &str) -> String {
    format!("<objectgroup>{objects}</objectgroup>")
}

fn property(name: &str, kind: &str, value: &str) -> String {
    format!(r#"<properties><property name="{name}" type="{kind}" value="{value}"/></properties>"#)
}

const PROJECT: (&str, &str) = (
    "game.tiled-project",
    r#"{"propertyTypes": [
        {"name": "Keys", "type": "enum", "storageType": "int", "values": ["Brass", "Iron"]},
        {"name": "Moods", "type": "enum", "storageType": "int", "valuesAsFlags": true, "values": ["Calm", "Sly", "Tired"]},
        {"name": "light", "type": "class", "useAs": ["object", "tile"], "members": [{"name": "range", "type": "float", "value": 1}]},
        {"name": "door", "type": "class", "useAs": ["object"], "members": [
            {"name": "locked", "type": "bool", "value": true}, {"name": "tint", "type": "color", "value": ""},
            {"name": "key", "type": "int", "propertyType": "Keys", "value": 1}]},
        {"name": "agent", "type": "class", "useAs": ["object"], "members": [
            {"name": "archetype", "type": "string", "value": "Guard"}, {"name": "patrol", "type": "object", "value": 0}]},
        {"name": "Rock", "type": "class", "useAs": ["tile"], "members": [{"name": "collides", "type": "bool", "value": true}]},
        {"name": "cover", "type": "class", "useAs": ["layer"], "members": [{"name": "height", "type": "float", "value": 0.5}]},
        {"name": "Night", "type": "class", "useAs": ["map"], "members": [{"name": "ambient", "type": "float", "value": 0.25}]}
    ]}"#,
);
const DOOR: &str = r#"<objectgroup><object id="1" type="door" x="4" width="1" height="8"/></objectgroup>"#;

#[test]
fn an_instance_overrides_only_what_it_writes() {
    let template =
        [("a.tx", r#"<template><object type="water" x="9" width="4" height="2" rotation="90"/></template>"#)];
    for (instance, kind, expected) in [
        ("/>", ObstacleKind::Water, [18.0, 20.0, 20.0, 24.0]),
        (r#"class="wall"/>"#, ObstacleKind::Wall, [18.0, 20.0, 20.0, 24.0]),
        (r#"type="" rotation="0"/>"#, ObstacleKind::Water, [20.0, 20.0, 24.0, 22.0]),
        (r#"type="window" width="6" height="1"/>"#, ObstacleKind::Window, [19.0, 20.0, 20.0, 26.0]),
        (r#"><polygon points="0,0 8,0 0,8"/></object>"#, ObstacleKind::Water, [12.0, 20.0, 20.0, 28.0]),
    ] {
        let level = read(&layer(&format!(r#"<object template="a.tx" x="20" y="20" {instance}"#)), &template).unwrap();
        assert_eq!(level.obstacles().iter().map(|it| (it.kind(), corners(it))).collect::<Vec<_>>(), [(kind, expected)]);
    }
}

#[test]
fn a_templates_tile_is_from_its_own_tileset_and_an_instances_from_the_maps() {
    let tileset =
        |class: &str| format!(r#"tilewidth="2" tileheight="2"><image/><tile id="0" type="{class}"/></tileset>"#);
    let template = r#"<template><tileset firstgid="1" source="pond.tsx"/><object gid="1"/></template>"#;
    let objects = layer(r#"<object template="a.tx" y="9"/><object template="a.tx" gid="1" y="19"/>"#);
    let others = [("a.tx", template), ("pond.tsx", &format!("<tileset {}", tileset("water")))];
    let level = read(&format!(r#"<tileset firstgid="1" {}{objects}"#, tileset("wall")), &others).unwrap();
    let mut found: Vec<_> = level.obstacles().iter().map(|it| (corners(it)[3] as u8, it.kind())).collect();
    found.sort_by_key(|it| it.0);
    assert_eq!(found, [(9, ObstacleKind::Water), (19, ObstacleKind::Wall)]);
}

#[test]
fn instances_that_share_a_templates_name_are_told_apart_by_id() {
    let template = format!(
        r#"<template><object name="one" width="4" height="1">{}</object></template>"#,
        property("archetype", "string", "Guard")
    );
    let names = |class: &str, own: &[&str]| {
        let instance =
            |(id, name)| format!(r#"<object id="{id}" name="{name}" type="{class}" template="a.tx" y="{id}"/>"#);
        let level = read(&layer(&(1..).zip(own).map(instance).collect::<String>()), &[("a.tx", &template)]).unwrap();
        let names: Vec<String> = level.placed().iter().map(|it| it.name.clone()).collect();
        assert!(
            level
                .doors()
                .iter()
                .map(|it| &it.name)
                .chain(level.lights().iter().map(|it| &it.name))
                .all(|it| names.contains(it))
        );
        names
    };
    for class in ["agent", "door", "light"] {
        assert_eq!(names(class, &["", "two"]), ["one", "two"]);
        assert_eq!(names(class, &["", "", "one"]), ["one@1", "one@2", "one"]);
    }
    assert_eq!(names("region", &["", ""]), ["one", "one"]);
}

#[test]
fn a_property_is_the_objects_or_else_its_templates_its_tiles_or_its_classs() {
    let range = |from: usize| {
        let [own, of_template, of_tile] = [4, 3, 2]
            .map(|metres| if metres <= from { property("range", "int", &metres.to_string()) } else { String::new() });
        let content = format!(
            r#"<tileset firstgid="1" tilewidth="1" tileheight="1"><image/><tile id="0" type="light">{of_tile}</tile></tileset>
            <objectgroup><object template="a.tx" gid="1" y="4">{own}</object></objectgroup>"#
        );
        let template = format!("<template><object>{of_template}</object></template>");
        read(&content, &[PROJECT, ("a.tx", &template)]).unwrap().lights()[0].range
    };
    assert_eq!([1, 2, 3, 4].map(range), [1.0, 2.0, 3.0, 4.0]);
}

#[test]
fn classes_give_defaults_to_objects_tiles_layers_and_the_map() {
    let content = format!(
        r#"<tileset firstgid="1" tilewidth="1" tileheight="1"><image/><tile id="0" type="Rock"/></tileset>{DOOR}
        <layer width="1" height="1"><data encoding="csv">1</data></layer>
        <objectgroup class="cover"><object x="9" width="1" height="1"/></objectgroup>
        <objectgroup><object id="2" type="agent"><properties>
          <property name="tags" type="int" propertytype="Moods" value="5"/></properties></object></objectgroup>"#
    );
    let level = read(&content, &[PROJECT]).unwrap();
    assert_eq!((level.doors()[0].locked, level.doors()[0].key.as_deref(), level.ambient()), (true, Some("Iron"), 0.25));
    let kinds: Vec<_> = level.obstacles().iter().map(|it| it.kind()).collect();
    assert!(kinds.contains(&ObstacleKind::Wall) && kinds.contains(&ObstacleKind::Cover { height: 0.5 }));
    let tags = vec!["Calm".into(), "Tired".into()];
    assert_eq!(
        level.placed()[1].kind,
        PlacedKind::Agent { archetype: "Guard".into(), facing: 0.0, tags, patrol: vec![] }
    );
}

#[test]
fn an_older_projects_object_types_give_defaults_too() {
    let xml = r#"<objecttypes><objecttype name="door"><property name="locked" type="bool" default="true"/></objecttype></objecttypes>"#;
    let json = r#"[{"name": "door", "properties": [{"name": "locked", "type": "bool", "value": true}]}]"#;
    let project = ("old.tiled-project", r#"{"objectTypesFile": "types"}"#);
    for types in [xml, json] {
        assert!(read(DOOR, &[project, ("types", types)]).unwrap().doors()[0].locked);
    }
    assert!(read(DOOR, &[project]).unwrap().warnings()[0].contains("no such file"));
}

#[test]
fn a_map_among_projects_that_differ_must_name_its_own() {
    let projects = [PROJECT, ("other.tiled-project", "{}")];
    assert_refused(read(DOOR, &projects), "other.tiled-project have different classes");
    assert_refused(read(DOOR, &[("cut.tiled-project", "{")]), "cut.tiled-project: it is not valid");
    let is_locked =
        |name| read(&(property("tiled_project", "file", name) + DOOR), &projects).unwrap().doors()[0].locked;
    assert_eq!(projects.map(|project| is_locked(project.0)), [true, false]);
}

#[test]
fn unset_and_unknown_properties_do_no_harm() {
    let door = |properties: &str| {
        let door = DOOR.replace("/>", &format!("><properties>{properties}</properties></object>"));
        read(&door, &[]).unwrap()
    };
    for kind in ["string", "color", "file", "object", "int", "float", "bool"] {
        let unset =
            format!(r#"<property name="mine" type="{kind}"/><property name="mine too" type="{kind}" value=""/>"#);
        assert!(door(&unset).warnings().is_empty());
    }
    let level = door(
        r#"<property name="loss" type="float" value=""/><property name="open" value=""/>
        <property name="hinge" type="class" propertytype="Hinge"><properties><property name="locked" value="true"/></properties></property>
        <property name="new" type="vector" value="1 2"/><property name="key" type="list"><item value="Iron"/></property>"#,
    );
    let gate = &level.doors()[0];
    assert_eq!((gate.loss, gate.open, gate.locked, gate.key.as_deref()), (8.0, false, false, Some("Iron")));
    assert!(door(r#"<property name="key" type="int" value="3"/>"#).warnings()[0].contains("`key` is ignored"));
    assert!(door(r#"<property name="Locked" value="true"/>"#).warnings()[0].contains("did you mean `locked`?"));
}
