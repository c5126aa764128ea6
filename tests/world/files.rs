//! Files with any usual encoding, line ending or editor leftovers load the same as clean ones.

use std::path::Path;

use pique::{Extensions, Pack, World};

const PACK: &str = r#"[
    // Un café, 一杯.
    Archetype(name: "Garçon"),
    Interest(name: "Café", conversation: "café", senses: [Nearby(range: 9)], roles: [
        (name: "Hôte", approach: (), interact: (seconds: 4)),
    ]),
    Scenario(name: "s", seconds: 6, level: File(path: "карта.MAP"), interests: [(interest: "Café", at: (0.5, 0, 2.5))],
        agents: [(name: "Zoë", archetype: "Garçon", at: (0.5, 0, 0.5))]),
]
"#;
const SCRIPT: &str = "Hôte: Bonjour, 猫.\n[if true]\n    Hôte: Ça va?\n[endif]\n";
const MAP: &str = "type octile\nheight 3\nwidth 3\nmap\n...\n@@.\n...\n";
const CLEAN: [(&str, &str); 3] = [("a.ron", PACK), ("café.sud", SCRIPT), ("карта.MAP", MAP)];
const CLUTTER: [&str; 13] = [
    "a.ron~",
    "a.ron.bak",
    "a.RON.orig",
    "#a.ron#",
    ".#a.ron",
    "._a.ron",
    ".a.ron.swp",
    "a.ron.swo",
    "~$a.ron",
    "café.sud~",
    "._café.sud",
    "__MACOSX/._a.ron",
    ".DS_Store",
];

fn story(files: &[(&str, &str)], save: impl Fn(&str) -> Vec<u8>, alter_folder: impl Fn(&Path)) -> Vec<String> {
    let outer = tempfile::tempdir().unwrap();
    let folder = outer.path().join("mes données 猫");
    std::fs::create_dir_all(folder.join("__MACOSX")).unwrap();
    files.iter().for_each(|(name, text)| std::fs::write(folder.join(name), save(text)).unwrap());
    alter_folder(&folder);
    let pack = Pack::load(&folder).unwrap();
    let scenario = &pack.scenarios()[0];
    let (mut world, mut told) = (World::from_scenario(scenario, scenario.settings()).unwrap(), Vec::new());
    while world.tick() < 180 {
        world.step();
        told.extend(world.events().iter().map(|event| format!("{} {event}", event.tick)));
    }
    told
}

fn utf8(text: &str) -> Vec<u8> {
    text.into()
}

fn clean() -> Vec<String> {
    let told = story(&CLEAN, utf8, |_| {});
    assert!(told.iter().any(|line| line.ends_with(r#"Zoë says, "Ça va?""#)), "{told:?}");
    told
}

#[test]
fn encodings_line_endings_and_tabs_change_nothing() {
    fn utf16(text: &str, bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
        format!("\u{FEFF}{}", text.replace('\n', "\r\n")).encode_utf16().flat_map(bytes).collect()
    }
    let ways: [fn(&str) -> Vec<u8>; 8] = [
        |text| format!("\u{FEFF}{text}").into(),
        |text| utf16(text, u16::to_le_bytes),
        |text| utf16(text, u16::to_be_bytes),
        |text| text.replace('\n', "\r\n").into(),
        |text| text.replace('\n', "\r").into(),
        |text| text.replace("    ", "\t").into(),
        |text| text.trim_end().into(),
        |text| format!("{text}\n\n").into(),
    ];
    let clean = clean();
    for (index, save) in ways.into_iter().enumerate() {
        assert_eq!(story(&CLEAN, save, |_| {}), clean, "way {index}");
    }
}

#[test]
fn extensions_match_in_any_case_and_a_scripts_accents_in_either_form() {
    assert_eq!(story(&[("A.RON", PACK), ("cafe\u{301}.Sud", SCRIPT), CLEAN[2]], utf8, |_| {}), clean());
}

#[test]
fn editor_backup_and_lock_files_are_ignored() {
    let litter = |folder: &Path| {
        CLUTTER.iter().for_each(|name| std::fs::write(folder.join(name), b"\0\x05\x16\x07\xFF").unwrap());
        // An Emacs lock is a link to nowhere.
        #[cfg(unix)]
        std::os::unix::fs::symlink("zoe@desk.1234", folder.join(".#café.sud")).unwrap();
    };
    assert_eq!(story(&CLEAN, utf8, litter), clean());
    let in_memory = CLUTTER.map(|name| (name, "\0")).into_iter().chain([("a.ron", r#"[Archetype(name: "A")]"#)]);
    assert_eq!(Pack::from_files(in_memory, &Extensions::default()).unwrap().archetypes().len(), 1);
}

#[test]
fn packs_in_memory_use_each_other() {
    let load = |files: &[(&str, &str)]| pique::Pack::from_files(files.iter().copied(), &Default::default());
    let game = ("game/pack.ron", r#"[Pack(uses: ["../base", "extra"]), Archetype(name: "Guard", replaces: true)]"#);
    let extra = ("game/extra/pack.ron", r#"[Pack(uses: ["../../base/."]), Archetype(name: "Cook")]"#);
    let base = (
        "./base/deep/a.ron",
        r#"[Archetype(name: "Guard"), Scenario(name: "s", seconds: 1, level: Open(size: (1, 1)))]"#,
    );
    let pack = load(&[game, extra, base]).unwrap();
    assert_eq!((pack.archetypes().len(), pack.scenarios().len()), (2, 0));

    assert!(
        load(&[game, extra])
            .unwrap_err()
            .to_string()
            .contains("game/pack.ron:1:14: error: cannot load the pack `base`")
    );
    for ring in [r#"[Pack(uses: ["../game/extra"])]"#, r#"[Pack(uses: ["../game"])]"#, r#"[Pack(uses: ["."])]"#] {
        assert!(load(&[game, extra, ("base/pack.ron", ring)]).unwrap_err().to_string().contains("cycle"), "{ring}");
    }
}
