//! A save changes what was edited and nothing else, and only ever inside the pack.

use std::fs;

use serde_json::{Value, json};

use crate::common::{Page, YARD, folder, yard};

fn priority(value: &str) -> Value {
    json!([[["priority"], { "set": value }]])
}

const USER: &str = r#"[Pack(uses: ["../library"]), Interest(name: "Bang", extends: "Noise"),
    Scenario(name: "own", seconds: 1, level: Open(size: (5, 5)))]"#;

#[test]
fn a_file_keeps_its_comments_its_line_endings_and_its_encoding() {
    let encodings: [fn(&str) -> Vec<u8>; 6] = [
        |text| text.into(),
        |text| text.replace('\n', "\r").into(),
        |text| format!("\u{FEFF}{}", text.replace('\n', "\r\n")).into(),
        |text| text.replace("yard.", "cour, 庭 🐈").replace("Comfortable", "Très").into(),
        |text| format!("\u{FEFF}{}", text.replace('\n', "\r\n")).encode_utf16().flat_map(u16::to_le_bytes).collect(),
        |text| format!("\u{FEFF}{text}").encode_utf16().flat_map(u16::to_be_bytes).collect(),
    ];
    let wanted = YARD.replace("priority: 20", "priority: 5").replace("60))],\n", "60))],\n        retry: 2,\n");
    for encode in encodings {
        let folder = folder(&[("yard.ron", &encode(YARD))]);
        let edits = json!([[["priority"], { "set": "5" }], [["retry"], { "set": "2" }]]);
        assert_eq!(Page::of_scenario(folder.path()).edit("save", "Chair", edits)["is_saved"], true);
        assert_eq!(fs::read(folder.path().join("yard.ron")).unwrap(), encode(&wanted));
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    }
}

#[test]
fn the_past_is_kept_as_it_was_until_it_is_played_again_with_the_new_data() {
    let (_folder, _, page) = yard();
    page.seek(200);
    page.edit("save", "Noise", priority("30"));
    assert_eq!(page.seek(100).0["status"]["is_outdated"], true);
    assert_eq!(page.events("Looker"), [""; 0]);
    page.world(json!("step"));
    assert_eq!(page.seek(200).0["status"]["is_outdated"], false);
    assert_eq!(page.events("Looker"), ["Abe joins Noise #2 as Looker"]);
}

#[test]
fn the_loader_judges_each_edit_and_nothing_that_fails_is_written() {
    let (_folder, file, page) = yard();
    let bad_edits = [
        (json!(["priority"]), "high", "expected a whole number", json!(["priority"])),
        (json!(["priority"]), "1, 2", "is not one value", json!(["priority"])),
        (json!(["senses", 0, "range"]), "-1", "range", json!(["senses", 0, "range"])),
        (json!(["roles", 0, "on_join"]), "[AddTag(\"Seated\")]", "unknown tag", json!(["roles", 0, "on_join", 0, 0])),
        // The scenario expects this role, so the error is reported in the scenario.
        (json!(["roles", 0, "name"]), "\"Lounger\"", "Sitter", Value::Null),
    ];
    for (path, ron, message, field) in bad_edits {
        let verdict = page.edit("save", "Chair", json!([[path, { "set": ron }]]));
        let problem = &verdict["problems"][0];
        assert!(problem["message"].as_str().unwrap().contains(message), "{verdict}");
        assert_eq!((&problem["field"], &verdict["is_saved"]), (&field, &json!(false)), "{verdict}");
    }
    assert_eq!(page.edit("check", "Chair", priority("1"))["problems"], json!([]));
    assert_eq!(fs::read_to_string(file).unwrap(), YARD);
}

#[test]
fn a_file_that_has_changed_on_disk_is_not_overwritten() {
    let (_folder, file, page) = yard();
    let revision = page.editor(json!({ "open": "Chair" }))["revision"].take();
    let theirs = YARD.replace("dull", "loud");
    fs::write(&file, &theirs).unwrap();
    let verdict = page.editor(json!({ "save": { "name": "Chair", "revision": revision, "edits": priority("1") } }));
    assert_eq!((&verdict["is_conflict"], &verdict["is_saved"]), (&json!(true), &json!(false)));
    assert_eq!(fs::read_to_string(file).unwrap(), theirs);
}

#[test]
fn a_change_on_disk_reloads_the_world_and_a_broken_one_is_reported() {
    let (_folder, file, page) = yard();
    let problems = || page.world(json!({ "panels": {} }))["problems"].take();
    fs::write(&file, YARD.replace("priority: 20", "priorty: 20")).unwrap();
    page.frame_where(|_| problems()[0]["help"].as_str().is_some_and(|help| help.contains("priority")));
    fs::write(&file, YARD.replace("priority: 20", "priority: 3")).unwrap();
    page.frame_where(|_| problems() == json!([]));
    assert_eq!(page.world(json!("scene"))["world"]["interests"][0]["priority"], 3);
}

#[test]
fn what_is_inherited_or_borrowed_is_changed_in_the_users_own_pack() {
    let folder = folder(&[("library/yard.ron", YARD.as_bytes()), ("game/deep/game.ron", USER.as_bytes())]);
    let (page, read) =
        (Page::of_scenario(folder.path().join("game")), |name| fs::read_to_string(folder.path().join(name)).unwrap());
    let inherited = |name| page.editor(json!({ "open": name }))["inherited"][0].take();
    assert_eq!((&inherited("Bang")["from"], &inherited("Bang")["ron"]), (&json!("Noise"), &json!("10")));
    for (name, value) in [("Noise", "11"), ("Chair", "12"), ("Noise", "13")] {
        assert_eq!(page.edit("save", name, priority(value))["is_saved"], true);
    }
    assert_eq!([&inherited("Bang")["ron"], &inherited("Noise")["ron"]], ["13", "10"]);
    let retuned = "    Interest(\n        name: \"Noise\",\n        extends: \"Noise\",\n        replaces: true,\n        priority: 13,\n    ),\n";
    assert!(read("game/inspector.ron").contains(retuned), "{}", read("game/inspector.ron"));

    page.edit("save", "Bang", priority("14"));
    page.edit("save", "../New \"one\"", priority("15"));
    assert_eq!(read("game/deep/game.ron"), USER.replace("\"Noise\")", "\"Noise\", priority: 14)"));
    assert_eq!(read("library/yard.ron"), YARD);
    let interests = page.world(json!("scene"))["world"]["interests"].take();
    assert_eq!(interests.as_array().unwrap().iter().map(|it| &it["priority"]).collect::<Vec<_>>(), [15, 14, 12, 13]);
}

#[test]
fn a_pack_of_one_file_has_nothing_written_beside_it() {
    let folder = folder(&[("library/yard.ron", YARD.as_bytes()), ("game/game.ron", USER.as_bytes())]);
    let file = folder.path().join("game/game.ron");
    assert_eq!(Page::of_scenario(&file).edit("save", "Noise", priority("11"))["is_saved"], true);
    assert!(fs::read_to_string(file).unwrap().contains("priority: 11"));
    assert_eq!(fs::read_dir(folder.path().join("game")).unwrap().count(), 1);
}

#[cfg(unix)]
#[test]
fn links_are_followed_only_inside_the_pack() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let lamp = r#"[Interest(name: "Lamp")]"#;
    let folder = folder(&[("outside/yard.ron", YARD.as_bytes()), ("pack/.store/lamp", lamp.as_bytes())]);
    let at = |name| folder.path().join(name);
    symlink(at("outside"), at("pack/linked")).unwrap();
    symlink(at("pack/.store/lamp"), at("pack/lamp.ron")).unwrap();
    fs::set_permissions(at("pack/.store/lamp"), fs::Permissions::from_mode(0o640)).unwrap();
    let page = Page::of_scenario(at("pack"));
    assert_eq!(page.edit("save", "Lamp", priority("1"))["is_saved"], true);
    assert!(at("pack/lamp.ron").is_symlink());
    assert_eq!(fs::metadata(at("pack/lamp.ron")).unwrap().permissions().mode() & 0o777, 0o640);

    let form = page.editor(json!({ "open": "Chair" }));
    assert!(form["locked"].as_str().unwrap().contains("outside the pack"));
    let save =
        |name, revision| json!({ "save": { "name": name, "revision": revision, "edits": priority("1") } }).to_string();
    assert_eq!(page.post("/editor", &save("Chair", form["revision"].as_str().unwrap())).status, 422);
    symlink(at("outside/new.ron"), at("pack/inspector.ron")).unwrap();
    assert_eq!(page.post("/editor", &save("New", "")).status, 422);
    assert_eq!(fs::read_to_string(at("outside/yard.ron")).unwrap(), YARD);
    assert_eq!(fs::read_dir(at("outside")).unwrap().count(), 1);
}

#[test]
fn numbers_with_a_bare_point_can_be_read_and_typed() {
    let text = r#"[Interest(name: "No. 1.", lifespan: .5, retry: 3.), Scenario(name: "s", seconds: 1, level: Open(size: (5, 5)))]"#;
    let folder = folder(&[("a.ron", text.as_bytes())]);
    let edits = json!([[["retry"], { "set": ".25" }]]);
    assert_eq!(Page::of_scenario(folder.path()).edit("save", "No. 1.", edits)["is_saved"], true);
    assert_eq!(fs::read_to_string(folder.path().join("a.ron")).unwrap(), text.replace("3.", ".25"));
}

#[test]
fn an_inherited_levels_path_starts_from_the_folder_that_it_would_be_copied_to() {
    let folder = folder(&[
        ("levels/yard.map", b"type octile\nheight 2\nwidth 4\nmap\n....\n....\n"),
        ("levels/base.ron", br#"[Scenario(name: "base", seconds: 1, level: File(path: "yard.map"))]"#),
        ("tests/night.ron", br#"[Scenario(name: "night", extends: "base")]"#),
    ]);
    let form = Page::of_scenario(folder.path()).editor(json!({ "open_definition": ["Scenario", "night"] }));
    let level = form["inherited"].as_array().unwrap().iter().find(|it| it["value"]["key"] == "level").unwrap();
    assert_eq!(level["ron"], r#"File(path: "../levels/yard.map")"#);
}
