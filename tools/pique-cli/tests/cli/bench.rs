//! Tests of `pique bench`. No test depends on how long anything takes.

use std::path::Path;

use serde_json::{Value, json};

use crate::{RunResult, pique, pique_in, root};

/// Runs `pique bench` in a folder. The arguments are split at spaces.
fn bench_in(folder: &Path, arguments: &str) -> RunResult {
    pique_in(folder, &["bench"].into_iter().chain(arguments.split_whitespace()).collect::<Vec<_>>())
}

fn bench(arguments: &str) -> RunResult {
    bench_in(&root(), arguments)
}

impl RunResult {
    fn json(self) -> Value {
        assert_eq!(self.status, 0, "{}", self.errors);
        serde_json::from_str(&self.out).unwrap()
    }

    #[track_caller]
    fn fails(self, status: i32, cause: &str) {
        assert!(self.status == status && self.errors.contains(cause), "status {}: {}", self.status, self.errors);
    }
}

fn column(report: &Value, field: &str) -> Vec<Value> {
    report["runs"].as_array().unwrap().iter().map(|run| run[field].clone()).collect()
}

const SWEEP: &str = "--agents 30,60 --seeds 1,2 --threads 1,2 --avoidance on --warm-up 2 --ticks 3";

#[test]
fn a_report_gives_the_times_the_memory_and_the_work() {
    let report = bench("--agents 300 --threads 1 --warm-up 15 --ticks 30 --json").json();
    assert_eq!((&report["agents"], &report["ticks"], &report["threads"]), (&json!(300), &json!(30), &json!(1)));
    assert_eq!(column(&report, "avoidance"), [false, true]);
    let run = &report["runs"][0];
    let number = |field: &str| run[field].as_f64().unwrap();
    assert!(number("median_ms") <= number("p99_ms") && number("p99_ms") <= number("worst_ms"));
    assert!((number("times_floor") * number("floor_ms") / number("median_ms") - 1.0).abs() < 1e-9);
    let phases: f64 = run["phases_ms"].as_object().unwrap().values().map(|time| time.as_f64().unwrap()).sum();
    assert!((phases / number("mean_ms") - 1.0).abs() < 1e-9);
    assert!((100.0..100_000.0).contains(&number("bytes_per_agent")) && run["allocations_per_tick"].is_u64());
    // Three intruders step twice in the timed second. The warm-up adds a step each, and the first crash.
    assert_eq!((&run["work"]["sounds"], &run["counters"]["sounds"]), (&json!(6), &json!(10)));

    let table = bench("--agents 300 --threads 1 --warm-up 15 --ticks 30").out;
    let hashes = table.lines().find_map(|line| line.strip_prefix("state hash")).unwrap();
    assert_eq!(column(&report, "state_hash"), hashes.split_whitespace().collect::<Vec<_>>());
}

#[test]
fn a_sweep_runs_every_combination_and_only_threads_leave_the_state_alone() {
    let report = bench(&format!("{SWEEP} --json")).json();
    assert_eq!(column(&report, "population"), [30, 30, 30, 30, 60, 60, 60, 60]);
    assert_eq!(column(&report, "seed"), [1, 1, 2, 2, 1, 1, 2, 2]);
    assert_eq!(column(&report, "threads"), [1, 2, 1, 2, 1, 2, 1, 2]);
    let mut hashes = column(&report, "state_hash");
    hashes.dedup();
    assert_eq!(hashes.len(), 4);
    let table = bench(SWEEP).out;
    assert_eq!(table.lines().filter(|line| line.ends_with(hashes[3].as_str().unwrap())).count(), 2, "{table}");
}

#[test]
fn shards_merge_into_the_whole_sweep_and_into_nothing_less() {
    let folder = tempfile::tempdir().unwrap();
    let save = |name: &str, report: &Value| std::fs::write(folder.path().join(name), report.to_string()).unwrap();
    let shard = |arguments: &str| bench(&format!("{arguments} --json")).json();
    let shards = [1, 2, 3].map(|number| shard(&format!("{SWEEP} --shard {number}/3")));
    assert_eq!(column(&shards[1], "index"), [1, 4, 7]);
    ["1", "2", "3"].iter().zip(&shards).for_each(|(name, shard)| save(name, shard));
    let merge = |files: &str| bench_in(folder.path(), &format!("--json --merge {files}"));
    let (merged, whole) = (merge("3 1 2").json(), shard(SWEEP));
    assert_eq!((&merged["sweep"], &merged["shard"]), (&whole["sweep"], &whole["shard"]));
    for field in ["index", "state_hash", "work"] {
        assert_eq!(column(&merged, field), column(&whole, field));
    }

    merge("1 3").fails(1, "shard 2/3 is missing");
    merge("1 2 3 2").fails(1, "shard 2/3 is given twice");
    merge("1 2 absent").fails(1, "cannot read `absent`");
    let with_third = |third: &Value| {
        save("odd", third);
        merge("1 2 odd")
    };
    with_third(&shard(&format!("{SWEEP}0 --shard 3/3"))).fails(1, "the number of ticks differs");
    with_third(&shard(&format!("{SWEEP} --shard 3/4"))).fails(1, "the number of shards differs");
    with_third(&shard(&format!("{SWEEP} --shard 3/3 --case watched"))).fails(1, "the workload differs");
    with_third(&json!({"runs": []})).fails(1, "`odd` is not the output of `pique bench --json`");
    let altered = |place: &str, value: Value| {
        let mut third = shards[2].clone();
        *third.pointer_mut(place).unwrap() = value;
        with_third(&third)
    };
    altered("/runs", json!([shards[2]["runs"][0]])).fails(1, "`odd` does not hold the runs of shard 3/3");
    altered("/shard", json!("0/0")).fails(1, "a shard is I/N");
    altered("/runs/0/state_hash", json!("0")).fails(1, "on 1 and 2 threads ended in different states");
}

#[test]
fn a_shard_may_be_empty() {
    assert!(bench("--agents 5 --shard 3/3").out.contains("This shard has no runs."));
}

#[test]
fn a_scenario_runs_for_its_own_time_and_ends_as_pique_run_does() {
    let report = bench("content/city --json").json();
    assert_eq!((&report["sweep"]["workload"], &report["ticks"]), (&json!("village"), &json!(901)));
    let summary = pique(&["run", "content/city", "--summary", "-"]).json();
    assert_eq!(column(&report, "state_hash"), [summary["state_hash"].clone()]);
}

#[test]
fn shards_of_a_pack_that_has_changed_do_not_merge() {
    let folder = tempfile::tempdir().unwrap();
    for (number, speed) in [(1, 1), (2, 2)] {
        let scenario = r#"Scenario(name: "s", seconds: 0, level: Open(size: (9, 9)))"#;
        let pack = format!(r#"[Archetype(name: "A", speed: {speed}), {scenario}]"#);
        std::fs::write(folder.path().join("pack.ron"), pack).unwrap();
        let report = bench_in(folder.path(), &format!(". --seeds 1,2 --shard {number}/2 --json")).json();
        std::fs::write(folder.path().join(number.to_string()), report.to_string()).unwrap();
    }
    bench_in(folder.path(), "--merge 1 2").fails(1, "the content or map differs");
}

#[test]
fn the_plot_has_a_line_for_each_setting_and_names_stay_text() {
    let folder = tempfile::tempdir().unwrap();
    let plot = |arguments: &str| {
        let ran = bench_in(folder.path(), &format!("{arguments} --svg plot.svg"));
        assert_eq!(ran.status, 0, "{}", ran.errors);
        (ran.out, std::fs::read_to_string(folder.path().join("plot.svg")).unwrap())
    };
    let (_, svg) = plot(SWEEP);
    for text in ["agents", "30", "60", "avoidance on, 1 thread", "avoidance on, 2 threads", "median tick, ms"] {
        assert!(svg.lines().any(|line| line == text), "no {text} in {svg}");
    }
    let pack = r#"[Scenario(name: "<script>&\u{1b}[2J", seconds: 0, level: Open(size: (9, 9)))]"#;
    std::fs::write(folder.path().join("pack.ron"), pack).unwrap();
    let (table, svg) = plot(". --threads 1,2");
    assert!(svg.contains("&lt;script&gt;&amp;") && svg.lines().any(|line| line == "threads"), "{svg}");
    assert!(!svg.contains("<script") && !svg.contains('\u{1b}') && !table.contains('\u{1b}'));
}

#[test]
fn the_small_world_is_run_on_one_thread_and_on_many() {
    let report = bench("--case few --avoidance on --warm-up 0 --ticks 2 --json").json();
    assert_eq!(
        (column(&report, "population"), column(&report, "threads")),
        (vec![json!(50); 2], vec![json!(1), json!(8)])
    );
}

#[test]
fn a_map_takes_the_place_of_the_rooms() {
    let folder = tempfile::tempdir().unwrap();
    let map = format!("type octile\nheight 20\nwidth 20\nmap\n{}", format!("{}\n", ".".repeat(20)).repeat(20));
    std::fs::write(folder.path().join("yard.map"), map).unwrap();
    let run =
        |map: &str| bench_in(folder.path(), &format!("--case trips --agents 20 --warm-up 0 --ticks 2 --json {map}"));
    let (on_map, in_rooms) = (run("--map yard.map").json(), run("").json());
    assert_eq!(on_map["sweep"]["workload"], "trips on yard.map");
    assert_ne!(column(&on_map, "state_hash"), column(&in_rooms, "state_hash"));
    run("--map absent.map").fails(1, "absent.map");
}

#[test]
fn each_of_the_citys_targets_has_a_row() {
    let report = bench("--targets --agents 60 --warm-up 1 --ticks 2 --json").json();
    let targets: Vec<_> = report["targets"].as_array().unwrap().iter().map(|row| row["target"].clone()).collect();
    let most = |most: f64| json!({"at_most": most});
    assert_eq!(
        targets,
        [most(5.0), json!({"at_least": 1.7}), most(5.0), most(14.0), most(2.0), most(1024.0), most(1.0)]
    );
    assert!(report["targets"][5]["value"].as_f64().unwrap() > 100.0);
}

#[test]
fn a_wrong_call_says_what_is_wrong() {
    bench("--shard 0/2").fails(2, "with I from 1 to N");
    bench("--shard 3/2").fails(2, "with I from 1 to N");
    bench("--agents 10,0").fails(2, "0 is not in 1..=10000000");
    bench("--threads 2,2").fails(2, "`--threads` lists a value twice");
    bench("--case riot").fails(2, "explosion");
    bench("--case packed --map a.map").fails(2, "takes no `--map`");
    bench("--targets --agents 5,6").fails(2, "one number of `--agents`");
    bench("content/city --agents 5").fails(2, "cannot be used with");
    bench("content/city vilage").fails(2, "village");
    bench("content/stealth").fails(2, "several scenarios");
    bench("--svg no/such/folder/plot.svg").fails(1, "cannot write `no/such/folder/plot.svg`");
    let list = (1..=400).map(|number| number.to_string()).collect::<Vec<_>>().join(",");
    bench(&format!("--agents {list} --seeds {list}")).fails(2, "from 1 to 100000 runs");
}
