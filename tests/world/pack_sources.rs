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
