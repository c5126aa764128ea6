//! Tests of the `pique` command, run as a user would run it.

mod authoring;
mod bench;
mod experiments;
mod games;
mod outputs;
mod released;

use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

struct RunResult {
    status: i32,
    out: String,
    errors: String,
}

fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

/// Runs the command from the root of the repository.
fn pique(arguments: &[&str]) -> RunResult {
    pique_in(&root(), arguments)
}

fn pique_in(folder: &Path, arguments: &[&str]) -> RunResult {
    let output = Command::new(env!("CARGO_BIN_EXE_pique")).current_dir(folder).args(arguments).output().unwrap();
    let text = |bytes: Vec<u8>| String::from_utf8(bytes).unwrap();
    let errors = text(output.stderr).split_inclusive('\n').filter(|line| !is_progress(line)).collect();
    RunResult { status: output.status.code().unwrap(), out: text(output.stdout), errors }
}

/// Recognises a line such as "footprints: tick 981 of 1050 (93%)". The command prints these when a run takes over a
/// second, which depends on the machine's load, so the tests ignore them.
fn is_progress(line: &str) -> bool {
    [": tick ", ": run ", ": work "].iter().any(|unit| line.contains(unit)) && line.ends_with("%)\n")
}

/// Writes the files to a temporary folder, and runs a command on that folder.
fn on_pack(command: &str, files: &[(&str, &str)], rest: &[&str]) -> RunResult {
    let folder = tempfile::tempdir().unwrap();
    files.iter().for_each(|(name, text)| std::fs::write(folder.path().join(name), text).unwrap());
    pique(&[&[command, folder.path().to_str().unwrap()], rest].concat())
}

fn scenario(rest: &str) -> String {
    format!(
        r#"[Archetype(name: "A"), Facts({{"n": 0}}), Scenario(name: "s", seconds: 2, level: Open(size: (9, 9)),
            agents: [(name: "Al", archetype: "A", at: (1, 0, 1))], {rest})]"#
    )
}

#[test]
fn every_pack_in_content_checks_clean_and_passes() {
    let entries = std::fs::read_dir(root().join("content")).unwrap();
    for pack in entries.map(|entry| entry.unwrap().path()) {
        // The rest of the party needs an optimised build, so `.ci/party` plays it.
        let only = pack.ends_with("party").then_some("party_lost_taken");
        let ran = pique(&["test", pack.to_str().unwrap()].into_iter().chain(only).collect::<Vec<_>>());
        assert_eq!(ran.status, 0, "{}{}", ran.out, ran.errors);
        assert!(ran.out.starts_with("ok ") && !ran.errors.contains("warning"), "{}{}", ran.out, ran.errors);
    }
}

#[test]
fn the_demo_prints_timed_events() {
    let ran = pique(&["demo"]);
    assert_eq!((ran.status, ran.errors.as_str()), (0, ""));
    assert!(
        ran.out.contains("5.00 s  Wren plays the animation throw")
            && ran.out.contains("Wil joins Smash #2 as Investigator")
    );
}

#[test]
fn the_standalone_demo_prints_what_the_command_does() {
    let mut out = Vec::new();
    pique_demo::play(&mut out).unwrap();
    assert_eq!(String::from_utf8(out).unwrap(), pique(&["demo"]).out);
}

#[test]
fn a_typo_gives_its_place_its_cause_and_a_suggestion() {
    for command in ["check", "run", "test"] {
        let ran = on_pack(
            command,
            &[("a.ron", "[\n\tTags([\"Guard\"]),\n\tArchetype(name: \"A\", tags: [\"Gaurd\"]),\n]")],
            &[],
        );
        assert_eq!(ran.status, 1);
        assert!(ran.errors.contains("a.ron:3:30: error: unknown tag `Gaurd`"), "{}", ran.errors);
        assert!(
            ran.errors.contains("3 │     Archetype(name:") && ran.errors.contains("did you mean `Guard`?"),
            "{}",
            ran.errors
        );
    }
}

#[test]
fn a_missing_or_cut_off_level_is_named() {
    let pack = ("a.ron", r#"[Scenario(name: "s", seconds: 1, level: File(path: "cave.map"))]"#);
    let missing = on_pack("check", &[pack], &[]);
    assert!(
        missing.status == 1 && missing.errors.contains("a.ron:1:52") && missing.errors.contains("no such file"),
        "{}",
        missing.errors
    );
    let cut = on_pack("run", &[pack, ("cave.map", "type octile\nheight 3\nwidth 3\nmap\n...\n")], &[]);
    assert!(cut.status == 1 && cut.errors.contains("cave.map") && cut.errors.contains("cut off"), "{}", cut.errors);
}

#[test]
fn a_tiled_map_places_agents_interests_and_doors() {
    let object = |id: u32, class: &str, name: &str, x: u32, property: &str, value: &str| {
        format!(
            r#"<object id="{id}" type="{class}" name="{name}" x="{x}" y="20"><properties>
               <property name="{property}" value="{value}"/></properties><point/></object>"#
        )
    };
    let map = format!(
        r#"<map version="1.10" orientation="orthogonal" width="9" height="4" tilewidth="10" tileheight="10"><objectgroup id="1">{}{}
           <object id="3" type="door" name="gate" x="45" y="0"><polyline points="0,0 0,40"/></object></objectgroup></map>"#,
        object(1, "agent", "Al", 10, "archetype", "A"),
        object(2, "interest", "well", 80, "interest", "Well"),
    );
    let pack = r#"[Archetype(name: "A"), Interest(name: "Well", senses: [Nearby(range: 9)], roles: [(name: "R", approach: ())]),
        Scenario(name: "s", seconds: 6, level: File(path: "yard.tmx"),
            expect: [InOrder([(event: "door", name: "gate", agent: "Al"), (event: "completed", label: "well")])])]"#;
    let ran = on_pack("test", &[("a.ron", pack), ("yard.tmx", &map)], &[]);
    assert_eq!(ran.status, 0, "{}{}", ran.out, ran.errors);
}

#[test]
fn a_failed_expectation_fails_test_but_not_run() {
    let pack = scenario(r#"expect: [Happens(event: "said")]"#);
    let tested = on_pack("test", &[("a.ron", &pack)], &[]);
    assert_eq!(tested.status, 1);
    assert!(
        tested.out.contains(r#"Happens(event: "said") failed: it never happened"#)
            && tested.out.ends_with("0 passed, 1 failed\n")
    );
    assert_eq!(on_pack("run", &[("a.ron", &pack)], &[]).status, 0);
}

#[test]
fn a_script_is_played_with_the_choices_and_values_given() {
    let script = "tests/packs/rules/haggle.sud";
    let ran = pique(&["talk", script, "--choose", "1", "--set", "Buyer=Ida"]);
    assert_eq!(ran.out, "Seller: Fresh figs, Ida?\nOnlooker: They never are.\nBuyer: No.\nSeller: Come again.\n");
    assert_eq!(
        [ran.status, pique(&["talk", script]).status, pique(&["talk", script, "--choose", "2"]).status],
        [0, 2, 2]
    );
}

#[test]
fn a_speaker_must_be_a_role() {
    let ran = on_pack(
        "check",
        &[("a.ron", r#"[Interest(name: "I", conversation: "chat")]"#), ("chat.SUD", "User: Hi.\nUsr: Ho.")],
        &[],
    );
    assert!(
        ran.status == 1 && ran.errors.contains("chat.SUD:2:1: error") && ran.errors.contains("did you mean `User`?"),
        "{}",
        ran.errors
    );
}

#[test]
fn a_wrong_call_exits_with_two() {
    for arguments in
        [&["run", "content/demo", "nigt_watch"][..], &["run", "content/demo", "--threads", "0"], &["run"], &["fly"]]
    {
        assert_eq!(pique(arguments).status, 2, "{arguments:?}");
    }
}

#[test]
fn events_and_the_summary_are_json() {
    let pack = scenario(r#"script: [(time: 1, agent: "Al", run: [Set("self.n", "3"), Signal("hi")])]"#);
    let ran = on_pack("run", &[("a.ron", &pack)], &["--events", "-", "--summary", "-", "--until", "1.5"]);
    let lines: Vec<Value> = ran.out.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let signal = serde_json::json!({"tick": 30, "time": 1.0, "event": "signal", "agent": "Al", "name": "hi", "at": [1.0, 0.0, 1.0]});
    assert_eq!((lines.len(), &lines[0]), (2, &signal));
    let summary = &lines[1];
    assert_eq!([&summary["ticks"], &summary["counts"]["signal"], &summary["agents"]["Al"]["facts"]["n"]], [45, 1, 3]);
}

#[test]
fn control_characters_in_a_pack_are_escaped() {
    let pack = scenario(r#"script: [(time: 0, agent: "Al", run: [Say("\u{1b}[2J\nfake")])]"#);
    let ran = on_pack("run", &[("a.ron", &pack)], &[]);
    assert!(ran.out.contains(r#"Al says, "\u{1b}[2J\nfake""#), "{}", ran.out);
}

#[test]
fn the_benchmark_does_the_same_work_on_any_number_of_threads() {
    let [one, three] = ["1", "3"].map(|threads| {
        let ran = pique(&["bench", "--agents", "600", "--ticks", "5", "--json", "--threads", threads]);
        serde_json::from_str::<Value>(&ran.out).unwrap()["runs"][1].clone()
    });
    assert_eq!((&one["state_hash"], &one["counters"]), (&three["state_hash"], &three["counters"]));
    assert!(one["counters"]["activations"].as_u64().unwrap() > 0 && one["counters"]["rays"].as_u64().unwrap() > 0);
}

#[test]
fn a_run_cut_by_a_save_gives_the_rest_of_an_observers_stream_and_the_same_hash() {
    let folder = tempfile::tempdir().unwrap();
    let save = folder.path().join("slot").to_str().unwrap().to_owned();
    let run = |rest: &[&str]| {
        let ran = pique(
            &[&["run", "content/arena", "missiles", "--observer", "tide", "--events", "-", "--summary", "-"], rest]
                .concat(),
        );
        assert_eq!(ran.status, 0, "{}", ran.errors);
        let mut lines: Vec<Value> = ran.out.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
        (lines.pop().unwrap()["state_hash"].clone(), lines)
    };
    let (whole, first, second) = (run(&[]), run(&["--until", "6.5", "--save", &save]), run(&["--load", &save]));
    assert!(first.1.iter().any(|event| event["event"] == "placeholder" && event["entity"] == "Vesper"));
    assert_eq!((second.0, [first.1, second.1].concat()), whole);

    assert_eq!(pique(&["run", "content/arena", "missiles", "--observer", "tied"]).status, 2);
    assert_eq!(pique(&["run", "content/arena", "--load", &save, "--events", &save]).status, 2);
    assert!(pique(&["run", "content/arena", "taunt", "--load", &save]).errors.contains("of the scenario `missiles`"));
    let bytes = std::fs::read(&save).unwrap();
    std::fs::write(&save, &bytes[..bytes.len() / 2]).unwrap();
    let ran = pique(&["run", "content/arena", "--load", &save]);
    assert!(ran.status == 1 && ran.errors.contains("cut short"), "{}", ran.errors);
}

#[test]
fn a_recorded_run_replays_alone_and_a_patch_is_caught_at_its_tick() {
    let folder = tempfile::tempdir().unwrap();
    let replay = folder.path().join("run").to_str().unwrap().to_owned();
    let saying = |text: &str| scenario(&format!(r#"script: [(time: 1, agent: "Al", run: [Say("{text}")])]"#));
    let recorded = on_pack("run", &[("a.ron", &saying("Hi."))], &["--record", &replay, "--events", "-"]);
    let played = pique(&["replay", &replay, "--events", "-"]);
    assert_eq!((played.status, played.out.contains("Hi."), played.out), (0, true, recorded.out));
    let patched = folder.path().join("patched.ron");
    std::fs::write(&patched, saying("Ho.")).unwrap();
    let played = pique(&["replay", &replay, "--pack", patched.to_str().unwrap()]);
    assert!(played.status == 1 && played.errors.contains("first at tick 30"), "{}", played.errors);
}

#[test]
fn why_answers_for_a_sound_that_is_long_over() {
    let pack = scenario(r#"script: [(time: 1, at: (8, 0, 1), run: [Spawn(interest: "Creak")])]"#).replacen(
        '[',
        r#"[Interest(name: "Creak", lifespan: 0.2, senses: [Sound(range: 5)]),"#,
        1,
    );
    let why = |agent: &str, interest: &str, time: &str| {
        on_pack("why", &[("a.ron", &pack)], &["--agent", agent, "--interest", interest, "--time", time])
    };
    let late = why("Al", "Creak", "2").out;
    assert!(late.contains("no longer exists") && late.contains("it is 7.0 m away, and carries 5 m"), "{late}");
    assert!(why("Al", "Creak", "0.5").out.contains("none has been spawned yet"));
    assert_eq!([why("Ali", "Creak", "1").status, why("Al", "Croak", "1").status], [2, 2]);
}

#[test]
fn no_output_is_written_over_a_packs_file() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("Pack.RON");
    std::fs::write(&file, scenario("")).unwrap();
    let path = file.to_str().unwrap();
    for option in ["--html", "--events", "--summary", "--save", "--record"] {
        assert_eq!(pique(&["run", path, option, path]).status, 2, "{option}");
    }
    assert_eq!(pique(&["bench", "--agents", "5", "--svg", path]).status, 2);
    assert_eq!(std::fs::read_to_string(&file).unwrap(), scenario(""));
}

#[test]
fn common_mistakes_are_reported_with_their_location() {
    let outside =
        scenario(r#"interests: [(interest: "I", at: (40, 0, 2))]"#).replacen('[', r#"[Interest(name: "I"),"#, 1);
    for (file, text, expected) in [
        ("b.ron", "[Archetype(name: \"B),\nArchetype(name: \"C\"),\nArchetype(name: \"D\")]", "b.ron:1:18"),
        ("b.ron", r#"[Archetype(name: "B", speed: 2,5)]"#, "not a comma"),
        ("b.ron", "# mine\n[]", "`//`"),
        ("b.ron", "[\n# mine\nTags([])]", "`//`"),
        ("b.ron", r#"[Tags(["Guard"]), Archetype(name: "B", tags: ["Muddy"])]"#, r#"Tags(["Muddy"])"#),
        ("b.ron.txt", "[]", "ends in `.txt`"),
        ("b.ron", &outside, "`I` is outside the level"),
    ] {
        let ran = on_pack("check", &[("a.ron", "[]"), (file, text)], &[]);
        assert!(ran.errors.contains(expected), "{text}\n{}", ran.errors);
    }
}
