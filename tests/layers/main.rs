//! Checks that the imports of a crate run one way: a file may import from its own layer and from lower ones.
//!
//! The check reads source text, so it covers every feature and target without compiling them. It sees paths, and not
//! method calls, so it misses a call to a method that a higher layer adds to a lower layer's type.

mod check;
mod checker_tests;
mod modules;
mod tokens;

use check::{Layers, cycles, layer_violations};
use modules::Crate;

/// The layers of each crate, lowest first. The entries of one layer may import each other.
///
/// An entry is a folder or a file under `src`, and the longest entry that matches a file decides its layer. A file that
/// holds only `mod` and `use` declarations needs no layer, because imports are followed through it.
const LAYERS: &[(&str, Layers)] = &[
    (
        "pique",
        &[
            &["api"],
            &["pack"],
            &["sim/state"],
            &["sim/output.rs", "sim/setup.rs", "sim/host/call_log.rs"],
            &["sim/query", "sim/host"],
            &["sim/ordered.rs"],
            // These call each other, because a hook can run any action, and an action can make any change.
            &[
                "sim/perceive",
                "sim/claim",
                "sim/act",
                "sim/complete",
                "sim/lifecycle",
                "sim/actions",
                "sim/dialogue",
                "sim/motion",
            ],
            &["sim/tick.rs"],
            &["observe"],
            &["why"],
            &["save"],
            &["world"],
            &["replay"],
            &["judge"],
            &["unstable"],
        ],
    ),
    (
        "pique-level",
        &[
            &["bytes.rs", "error.rs", "geometry.rs", "limits.rs"],
            &["cell_index.rs", "parts.rs", "validate.rs"],
            &["blocks.rs"],
            &["nav"],
            &["terrain.rs", "level_data.rs"],
            &["access.rs", "grid.rs", "occluders.rs"],
            &["level.rs"],
            &["builder.rs", "recipe.rs", "state"],
            &["view.rs"],
            &["touch.rs"],
            &["route_queries.rs", "senses"],
            &["links.rs"],
            &["place_queries.rs"],
            &["bodies"],
        ],
    ),
];

/// The crates in which files may not import each other in a cycle, even within one layer.
const ACYCLIC: &[&str] = &["pique-level", "pique-perception"];

#[track_caller]
fn assert_none(name: &str, problems: &[String]) {
    assert!(problems.is_empty(), "in crates/{name}/src:\n{}", problems.join("\n"));
}

#[test]
fn no_layer_imports_a_higher_one() {
    for (name, layers) in LAYERS {
        assert_none(name, &layer_violations(&Crate::read(name), layers));
    }
}

#[test]
fn no_files_import_each_other_in_a_cycle() {
    for name in ACYCLIC {
        assert_none(name, &cycles(&Crate::read(name)));
    }
}

/// Cargo would skip such a test without a word.
#[test]
fn a_crate_with_no_test_harness_has_no_unit_tests() {
    let crates = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("../crates");
    let read = |path: &std::path::Path| std::fs::read_to_string(path).unwrap();
    let folders = std::fs::read_dir(crates).unwrap().map(|entry| entry.unwrap().path());
    let files: Vec<_> = folders
        .filter(|folder| read(&folder.join("Cargo.toml")).contains("\ntest = false"))
        .flat_map(|folder| walkdir::WalkDir::new(folder.join("src")))
        .map(|entry| entry.unwrap().into_path())
        .filter(|path| path.is_file() && read(path).contains("#[test]"))
        .collect();
    // `world/main.rs` compiles this one in.
    assert!(matches!(&files[..], [only] if only.ends_with("circle_grid.rs")), "these tests never run: {files:?}");
}
