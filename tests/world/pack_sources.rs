//! A pack loads through a `PackSource` as it does from the disk.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use pique::{Extensions, Pack, PackSource};

fn load(files: &[(&str, &str)], path: &str) -> Result<Pack, String> {
    let files: BTreeMap<PathBuf, Vec<u8>> = files.iter().map(|&(path, text)| (path.into(), text.into())).collect();
    files.load(path, &Extensions::default()).map_err(|error| error.to_string())
}

const BASE: (&str, &str) = ("base/a.ron", r#"[Archetype(name: "Guard")]"#);

#[test]
fn uses_starts_from_the_packs_folder_and_then_from_the_files() {
    let header = ("game/deep/pack.ron", r#"[Pack(uses: ["../base"])]"#);
    let inner = ("game/base/a.ron", r#"[Archetype(name: "Cook")]"#);
    assert!(load(&[header, BASE], "./game").unwrap().archetypes().eq(["Guard"]));
    assert!(load(&[header, inner], "game").unwrap().archetypes().eq(["Cook"]));
    assert!(load(&[header], "game").unwrap_err().contains("cannot load the pack `base`: there is no such folder"));
}

#[test]
fn hidden_files_other_types_and_other_folders_are_ignored() {
    let files = [BASE, ("base/.git/b.ron", "?"), ("base/._a.ron", "?"), ("base/a.png", "?"), ("base2/a.ron", "?")];
    assert_eq!(load(&files, "base").unwrap().files().collect::<Vec<_>>(), [Path::new(BASE.0)]);
}

#[test]
fn one_file_is_a_pack_and_a_cycle_is_an_error() {
    let files = [BASE, ("one.ron", r#"[Pack(uses: ["base"])]"#), ("loop/a.ron", r#"[Pack(uses: ["."])]"#)];
    assert!(load(&files, "one.ron").unwrap().archetypes().eq(["Guard"]));
    assert!(load(&files, "loop").unwrap_err().contains("cycle"));
}

#[test]
fn uses_in_a_subfolder_means_the_same_from_memory_as_from_a_folder() {
    let files = [
        ("game/meta/pack.ron", r#"[Pack(uses: ["../base"])]"#),
        ("game/a.ron", r#"[Archetype(name: "Guard", replaces: true)]"#),
        BASE,
    ];
    let loose = Pack::from_files(files, &Extensions::default()).unwrap();
    assert!(loose.warnings().is_empty() && loose.files().eq(load(&files, "game").unwrap().files()));
}

#[test]
fn a_source_gives_level_files_too_and_never_reads_the_disk() {
    let on_disk = format!("{}/packs/places", env!("CARGO_MANIFEST_DIR"));
    let scenario = |path: &str| format!(r#"[Scenario(name: "s", seconds: 1, level: File(path: "{path}"))]"#);
    let uses = format!(r#"[Pack(uses: ["{on_disk}"])]"#);
    for (text, cause) in [(uses, "no such folder"), (scenario(&format!("{on_disk}/two_floors.obj")), "no such file")] {
        assert!(load(&[("game/a.ron", &text)], "game").unwrap_err().contains(cause));
        assert!(Pack::from_files([("game/a.ron", text)], &Extensions::default()).is_ok());
    }
    let text = scenario("../levels/yard.map");
    let files = [("game/a.ron", text.as_str()), ("levels/yard.map", "type octile\nheight 1\nwidth 2\nmap\n..\n")];
    assert!(load(&files, "game").is_ok() && Pack::from_files(files, &Extensions::default()).is_ok());
}

#[test]
fn the_built_in_library_is_the_one_in_the_repository_and_is_loaded_once() {
    for name in ["stealth", "social"] {
        let ends = |pack: Pack| pack.files().map(|file| file.file_name().map(ToOwned::to_owned)).collect::<Vec<_>>();
        assert_eq!(ends(Pack::load(format!("pique:{name}")).unwrap()), ends(crate::common::content(name)));
    }
    let folder = crate::common::content("stealth");
    let uses = r#"[Pack(uses: ["pique:stealth"])]"#;
    let files = [("base/a.ron", uses), ("game/a.ron", r#"[Pack(uses: ["../base", "pique:stealth"])]"#)];
    assert!(load(&files, "game").unwrap().interests().eq(folder.interests()));
    assert!(Pack::from_files(files, &Extensions::default()).unwrap().interests().eq(folder.interests()));
    assert!(
        Pack::from_ron(&uses.replace("stealth", "steal"))
            .unwrap_err()
            .to_string()
            .contains("packs are `pique:stealth`")
    );
}
