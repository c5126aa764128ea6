//! Tests of `pique sweep`, `pique heatmap`, `pique solve` and `--trace`.

use std::process::{Command, Stdio};

use serde_json::Value;

use super::{RunResult, on_pack, pique, root};

const PACK: &str = "content/experiments";
const SEEN: &str = r#"seen=(event: "saw", target: "Wren")"#;
const LOOT: &str = r#"(event: "completed", interest: "Loot")"#;

fn succeeded(ran: RunResult) -> String {
    assert_eq!(ran.status, 0, "{}{}", ran.out, ran.errors);
    ran.out
}

fn events(out: &str) -> Vec<Value> {
    out.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn is_wren_seen(event: &&Value) -> bool {
    event["event"] == "saw" && event["target"] == "Wren"
}

fn rows(csv: &str) -> Vec<Vec<&str>> {
    csv.lines().map(|line| line.split(',').collect()).collect()
}

#[test]
fn each_row_of_a_sweep_is_what_a_run_of_the_edited_pack_gives() {
    let sweep = |threads| {
        let set = "Archetype.Guard.speed=1.4,3";
        let options = ["--seeds", "2..5", "--set", set, "--measure", SEEN, "--csv", "-", "--threads", threads];
        succeeded(pique(&[&["sweep", PACK, "yard"], &options[..]].concat()))
    };
    let csv = sweep("1");
    assert_eq!(csv, sweep("3"));
    let mut expected = "seed,Archetype.Guard.speed,seen_count,seen_first\n".to_owned();
    let pack = std::fs::read_to_string(root().join(PACK).join("pack.ron")).unwrap();
    for speed in ["1.4", "3"] {
        let guard = format!(r#"[Archetype(name: "Guard", replaces: true, extends: "Guard", speed: {speed})]"#);
        for seed in ["2", "3", "4"] {
            let files = [("pack.ron", pack.as_str()), ("guard.ron", &guard)];
            let events = events(&succeeded(on_pack("run", &files, &["yard", "--seed", seed, "--events", "-"])));
            let seen: Vec<_> = events.iter().filter(is_wren_seen).collect();
            let first = seen.first().map(|event| event["time"].to_string()).unwrap_or_default();
            expected += &format!("{seed},{speed},{},{first}\n", seen.len());
        }
    }
    assert_eq!(csv, expected);
    let firsts: Vec<&str> = rows(&csv)[1..].iter().map(|row| row[3]).collect();
    assert_ne!(firsts[..3], firsts[3..], "the speed must matter, or this test would prove nothing");
}

#[test]
fn a_sweep_sets_fields_of_every_kind_whether_or_not_they_are_written() {
    let pack = r#"[
        Archetype(name: "Thief", player: true),
        Interest(name: "Coin", users: Players, senses: [Touch(range: 0.5)], roles: [(name: "Taker", interact: (seconds: 1))]),
        Scenario(name: "s", seconds: 4, level: Open(size: (9, 9)), interests: [(interest: "Coin", at: (1, 0, 1))],
            agents: [(name: "Wren", archetype: "Thief", at: (1, 0, 1))]),
    ]"#;
    for set in [
        "Interest.Coin.roles.Taker.interact.seconds=1,2",
        "Interest.Coin.users=Players,Npcs",
        "Scenario.s.agents.Wren.at=(1,0,1),(5,0,5)",
        "Scenario.s.seconds=4,0.5",
    ] {
        let options = ["--set", set, "--measure", r#"done=(event: "completed")"#, "--csv", "-"];
        let csv = succeeded(on_pack("sweep", &[("a.ron", pack)], &options));
        let firsts: Vec<&str> = rows(&csv)[1..].iter().map(|row| row[row.len() - 1]).collect();
        assert!(firsts.len() == 2 && !firsts[0].is_empty() && firsts[0] != firsts[1], "{csv}");
    }
}

#[test]
fn a_sweep_refuses_a_mistake_before_it_runs() {
    let folder = tempfile::tempdir().unwrap();
    let csv = folder.path().join("rows.csv");
    for (option, value, expected) in [
        ("--set", "Archtype.Guard.speed=1", "`Archetype`"),
        ("--set", "Archetype.Gaurd.speed=1", "did you mean `Guard`"),
        ("--set", "Archetype.Guard.sped=1", "did you mean `speed`"),
        ("--set", "Archetype.Guard.speed=1,fast", "speed=fast"),
        ("--set", "Archetype.Guard.speed=1,-2", "speed=-2"),
        ("--set", "Archetype.Guard.speed", "written like"),
        ("--measure", r#"seen=(event: "sw")"#, "`saw`"),
        ("--measure", r#"seen=(event: "saw", target: "Wern")"#, "`Wren`"),
        ("--seeds", "5..5", "no seed"),
    ] {
        let ran = pique(&["sweep", PACK, "yard", option, value, "--csv", csv.to_str().unwrap()]);
        assert!(ran.status == 2 && ran.errors.contains(expected), "{value}: {} {}", ran.status, ran.errors);
        assert_eq!(folder.path().read_dir().unwrap().count(), 0);
    }
}

#[test]
fn a_sweep_that_was_killed_goes_on_where_it_stopped() {
    let folder = tempfile::tempdir().unwrap();
    let [csv, journal, svg] = ["rows.csv", "rows.csv.partial", "plot.svg"].map(|name| folder.path().join(name));
    let sweep =
        ["sweep", PACK, "yard", "--seeds", "0..40", "--until", "15", "--measure", SEEN, "--threads", "1", "--csv"];
    let to_file = [&sweep[..], &[csv.to_str().unwrap(), "--svg", svg.to_str().unwrap()]].concat();
    let mut command = Command::new(env!("CARGO_BIN_EXE_pique"));
    let mut child = command.current_dir(root()).args(&to_file).stderr(Stdio::null()).spawn().unwrap();
    while std::fs::read_to_string(&journal).unwrap_or_default().lines().count() < 3 {
        assert!(child.try_wait().unwrap().is_none(), "it ended before it could be killed");
        std::thread::sleep(std::time::Duration::from_millis(2));
    }
    child.kill().unwrap();
    child.wait().unwrap();
    assert!(!csv.exists());

    let ran = pique(&to_file);
    assert!(ran.errors.contains("Going on from") && !ran.errors.contains("has 0 runs"), "{}", ran.errors);
    assert!(ran.out.contains("seen: % of runs") && std::fs::read_to_string(svg).unwrap().contains("seen"));
    assert_eq!(std::fs::read_to_string(csv).unwrap(), succeeded(pique(&[&sweep[..], &["-"]].concat())));
    assert!(!journal.exists());
}

/// Returns the value of the heat map's cell at a point, for each point.
fn heat_at<const N: usize>(scenario: &str, options: &[&str], points: [[f64; 2]; N]) -> [f64; N] {
    let folder = tempfile::tempdir().unwrap();
    let [csv, svg] = ["map.csv", "map.svg"].map(|name| folder.path().join(name).to_str().unwrap().to_owned());
    succeeded(pique(&[&["heatmap", PACK, scenario, "--cell", "1", "--csv", &csv, "--svg", &svg], options].concat()));
    assert!(std::fs::read_to_string(svg).unwrap().contains(scenario));
    let csv = std::fs::read_to_string(csv).unwrap();
    let cells: Vec<Vec<f64>> =
        rows(&csv)[1..].iter().map(|row| row.iter().map(|it| it.parse().unwrap()).collect()).collect();
    points.map(|[x, z]| {
        cells.iter().find(|cell| (cell[0] - x).abs() < 0.5 && (cell[2] - z).abs() < 0.5).map_or(0.0, |cell| cell[4])
    })
}

#[test]
fn a_heat_map_shows_what_is_watched_what_is_walked_and_where_events_happen() {
    let [ahead, behind_a_wall] = heat_at("sentry", &["--until", "3"], [[15.5, 2.5], [20.5, 6.5]]);
    assert!(ahead > 0.9 && behind_a_wall == 0.0, "{ahead} {behind_a_wall}");
    let [on_her_route, elsewhere] =
        heat_at("yard", &["--walked", "--by", "Wren", "--until", "5"], [[5.5, 13.5], [5.5, 4.5]]);
    assert!(on_her_route > 0.0 && elsewhere == 0.0, "{on_her_route} {elsewhere}");
    let spawned = ["--event", r#"(event: "spawned", interest: "Key")"#, "--seeds", "0..3", "--until", "1"];
    assert_eq!(heat_at("strongroom", &spawned, [[1.5, 1.5], [18.5, 3.5]]), [1.0, 0.0]);
}

fn solve(scenario: &str, options: &[&str]) -> RunResult {
    pique(&[&["solve", PACK, scenario, "--agent", "Wren", "--goal", LOOT], options].concat())
}

/// Returns the plan, once its replay has been seen to take the loot unseen.
fn solved_plan(scenario: &str) -> String {
    let folder = tempfile::tempdir().unwrap();
    let replay = folder.path().join("plan").to_str().unwrap().to_owned();
    let plan = succeeded(solve(scenario, &["--record", &replay, "--budget", "5"]));
    let events = events(&succeeded(pique(&["replay", &replay, "--events", "-"])));
    assert!(events.iter().any(|event| event["event"] == "completed" && event["interest"] == "Loot"), "{plan}");
    assert_eq!(events.iter().filter(is_wren_seen).count(), 0, "{plan}");
    plan
}

#[test]
fn the_solver_waits_for_a_patrol() {
    assert!(solved_plan("patrol").to_lowercase().contains("wait"));
    // Abe turns away after 15 s.
    assert_eq!(solve("patrol", &["--until", "15", "--budget", "0.3"]).status, 1);
}

#[test]
fn the_solver_distracts_a_sentry() {
    assert!(solved_plan("sentry").contains("Throw"));
}

#[test]
fn the_solver_fetches_a_key_and_finds_the_same_plan_on_any_number_of_threads() {
    let plan = solved_plan("strongroom");
    assert!(plan.contains("Use Key"), "{plan}");
    for threads in ["1", "3"] {
        assert_eq!(succeeded(solve("strongroom", &["--budget", "5", "--threads", threads])), plan);
    }
}

#[test]
fn the_solver_says_how_far_it_got_in_a_level_that_cannot_be_beaten() {
    let folder = tempfile::tempdir().unwrap();
    let replay = folder.path().join("plan");
    let ran = solve("booth", &["--budget", "0.3", "--record", replay.to_str().unwrap()]);
    assert_eq!((ran.status, replay.exists()), (1, false));
    for expected in ["There may still be one", "m from Loot", "Abe spots Wren"] {
        assert!(ran.out.contains(expected), "{}", ran.out);
    }
    succeeded(solve("booth", &["--budget", "0.3", "--avoid", r#"(event: "knocked_out")"#]));
}

#[test]
fn a_sweep_stops_at_a_missing_observer_and_starts_again_if_a_swept_level_has_changed() {
    let folder = tempfile::tempdir().unwrap();
    let write = |name: &str, text: &str| std::fs::write(folder.path().join(name), text).unwrap();
    let floor = |side: u32| format!("v 0 0 0\nv 0 0 {side}\nv {side} 0 {side}\nv {side} 0 0\nf 1 2 3 4\n");
    write(
        "pack.ron",
        r#"[Scenario(name: "s", seconds: 1, level: File(path: "a.obj"), observers: [(name: "o", spectator: true)])]"#,
    );
    write("a.obj", &floor(4));
    let sweep = |side| {
        write("b.obj", &floor(side));
        let fields = ["--set", "Scenario.s.level.path=a.obj,b.obj", "--set", "Scenario.s.observers.0.name=o,renamed"];
        let rest = ["--measure", r#"m=(event: "saw", observer: "o")"#, "--csv", "rows.csv"];
        let ran = super::pique_in(folder.path(), &[&["sweep", "."][..], &fields, &rest].concat());
        assert!(ran.status != 0 && ran.errors.contains("`o`"), "{}", ran.errors);
        ran.errors
    };
    sweep(4);
    assert!(sweep(4).contains("Going on"));
    assert!(sweep(5).contains("Starting again"));
}

#[test]
fn heat_maps_and_the_solver_pass_on_a_warning_and_refuse_standard_output() {
    let pack = r#"[Archetype(name: "A"), Archetype(name: "P", faction: "A", player: true),
        Scenario(name: "s", seconds: 9, level: Open(size: (9, 9)), obstacles: [Wall(from: (4, 0, 0), to: (5, 0, 9))],
            agents: [(name: "Al", archetype: "A", at: (1, 0, 1), patrol: [(8, 0, 1)]), (name: "Wren", archetype: "P", at: (1, 0, 8))])]"#;
    let folder = tempfile::tempdir().unwrap();
    let csv = folder.path().join("out.csv");
    let solve = ["--agent", "Wren", "--goal", r#"(event: "knocked_out")"#, "--budget", "0.05"];
    for (command, options) in [("heatmap", &[][..]), ("solve", &solve)] {
        let errors = |csv| on_pack(command, &[("pack.ron", pack)], &[options, &["--csv", csv]].concat()).errors;
        assert!(errors(csv.to_str().unwrap()).contains("keeps failing"), "{command}");
        assert!(errors("-").contains("cannot go to standard output"), "{command}");
    }
}
