//! Tests of the commands that help to write a pack.

mod cookbook;
mod graph;
#[cfg(unix)]
mod snippets;

use serde_json::{Value, json};

use crate::{on_pack, pique, root};

const UNSPAWNED: &str = r#"[Interest(name: "I"), Scenario(name: "s", seconds: 1, level: Open(size: (9, 9)))]"#;

#[test]
fn no_pack_in_content_has_a_warning_and_each_can_be_drawn() {
    for entry in std::fs::read_dir(root().join("content")).unwrap() {
        let pack = entry.unwrap().path();
        for command in ["check", "graph"] {
            let ran = pique(&[command, pack.to_str().unwrap()]);
            assert_eq!((ran.status, ran.errors.as_str()), (0, ""));
        }
    }
}

#[test]
fn check_writes_every_problem_as_json() {
    let line = r#"  Archetype(name: "A", sped: 2, radius: "wide"),"#;
    let ran = on_pack("check", &[("a.ron", &format!("[\n{line}\n]"))], &["--json"]);
    let mut report: Value = serde_json::from_str(&ran.out).unwrap();
    assert_eq!((ran.status, ran.errors.as_str(), &report["ok"], &report["errors"]), (1, "", &json!(false), &json!(2)));
    let first = &mut report["diagnostics"][0];
    assert!(first["file"].take().as_str().unwrap().ends_with("a.ron"));
    let expected = json!({
        "severity": "error", "message": "unknown field `sped`", "help": "did you mean `speed`?",
        "file": null, "line": 2, "column": 24, "source": line,
    });
    assert_eq!(*first, expected);
}

#[test]
fn lints_come_from_check_alone() {
    let [checked, run] = ["check", "run"].map(|command| on_pack(command, &[("a.ron", UNSPAWNED)], &[]));
    assert!(checked.errors.contains("a.ron:1:17: warning: nothing spawns or places the interest `I`"));
    assert!(checked.status == 0 && checked.out.ends_with("with 1 warning\n"));
    assert_eq!((run.status, run.errors.as_str()), (0, ""));
    let report: Value = serde_json::from_str(&on_pack("check", &[("a.ron", UNSPAWNED)], &["--json"]).out).unwrap();
    assert_eq!([&report["ok"], &report["diagnostics"][0]["severity"]], [&json!(true), &json!("warning")]);
}

#[test]
fn a_new_pack_is_clean_and_overwrites_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let (pack, file) = (folder.path().join("a/b"), folder.path().join("a/b/pack.ron"));
    for command in ["new", "check", "test"] {
        let ran = pique(&[command, pack.to_str().unwrap()]);
        assert_eq!((ran.status, ran.errors.as_str()), (0, ""), "{}", ran.out);
    }
    std::fs::write(&file, "mine").unwrap();
    for taken in [&pack, &file] {
        let ran = pique(&["new", taken.to_str().unwrap()]);
        assert!(ran.status == 2 && ran.errors.contains("already exists"), "{}", ran.errors);
    }
    assert_eq!(std::fs::read_to_string(file).unwrap(), "mine");
}

#[test]
fn completions_know_the_commands_and_their_options() {
    for shell in ["bash", "zsh", "fish", "elvish", "powershell"] {
        let ran = pique(&["completions", shell]);
        assert!(ran.status == 0 && ran.out.contains("graph") && ran.out.contains("threads"), "{shell}");
    }
}

#[test]
fn the_committed_reference_is_what_the_types_give() {
    let ran = pique(&["reference"]);
    assert_eq!(ran.status, 0, "{}", ran.errors);
    let committed = std::fs::read_to_string(root().join("docs/reference.md")).unwrap().replace("\r\n", "\n");
    assert!(ran.out == committed, "run `cargo run -- reference > docs/reference.md`");
    assert!(ran.out.contains("| `run_speed` | number | 4 |") && ran.out.contains("| `gap` | number | required |"));
}
