//! Tests that each output is written whole or not at all.

use std::process::{Command, Stdio};

use super::{pique, root};

#[test]
fn a_closed_pipe_stops_only_the_narration() {
    let folder = tempfile::tempdir().unwrap();
    let [save, events] = ["save", "events"].map(|name| folder.path().join(name).to_str().unwrap().to_owned());
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let run = ["run", "content/demo", "night_watch", "--events"];
    let mut command = Command::new(env!("CARGO_BIN_EXE_pique"));
    command.current_dir(root()).args(run).args([&events, "--save", &save]).stdout(writer).stderr(Stdio::null());
    assert!(command.status().unwrap().success());
    assert_eq!(std::fs::read_to_string(events).unwrap(), pique(&[&run[..], &["-"]].concat()).out);
    assert_eq!(pique(&["run", "content/demo", "--load", &save]).status, 0);
}

/// A limit on the size of files stands for a full disk.
#[cfg(target_os = "linux")]
#[test]
fn a_failed_write_keeps_the_old_file_and_names_it() {
    for option in ["--events", "--summary", "--save", "--record", "--trace", "--html"] {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("precious");
        std::fs::write(&path, "A day's work").unwrap();
        let limited = ["-c", r#"trap '' XFSZ; ulimit -f 0; exec "$@""#, "sh", env!("CARGO_BIN_EXE_pique")];
        let run = ["run", "content/demo", "night_watch", "--until", "7", option, path.to_str().unwrap()];
        let ran = Command::new("sh").current_dir(root()).args(limited).args(run).output().unwrap();
        let errors = String::from_utf8_lossy(&ran.stderr);
        assert!(ran.status.code() == Some(1) && errors.contains("precious"), "{option}: {errors}");
        assert_eq!(std::fs::read_to_string(&path).unwrap(), "A day's work", "{option}");
        assert_eq!(folder.path().read_dir().unwrap().count(), 1, "{option}");
    }
}

#[test]
fn check_draws_the_level_of_the_chosen_scenario() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("level.svg");
    let pack = r##"[Scenario(name: "bare", seconds: 1, level: Grid(rows: ["...", "..."])),
        Scenario(name: "walled", seconds: 1, level: Grid(rows: ["#.#", "..."]))]"##;
    let check = |rest: &[&str]| {
        super::on_pack("check", &[("a.ron", pack)], &[&["--svg", path.to_str().unwrap()], rest].concat())
    };
    let unnamed = check(&[]);
    assert!(unnamed.status != 0 && unnamed.errors.contains("bare, walled") && !path.exists(), "{}", unnamed.errors);
    let [bare, walled] = ["bare", "walled"].map(|name| {
        assert_eq!(check(&["--scenario", name]).status, 0);
        std::fs::read_to_string(&path).unwrap().matches("<path").count()
    });
    assert_eq!(walled, bare + 2);
}
