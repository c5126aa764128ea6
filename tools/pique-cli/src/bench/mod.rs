//! `pique bench` plans a sweep of benchmark runs, runs it and prints the report.

mod options;
#[cfg(feature = "full")]
mod plot;
mod table;

use std::alloc::System;
use std::io::Write;
use std::path::{Path, PathBuf};

use pique::{Scenario, World};
use pique_bench::{Case, City, Heap, Length, Report, Run, Runner, Shard, Sweep, Variant, measure, targets};
use stats_alloc::{INSTRUMENTED_SYSTEM, StatsAlloc};

pub use options::Options;

use crate::failure::Failure;
use crate::packs::load;
use crate::progress::Progress;
use crate::threads::ThreadCount;

/// The counting allocator adds two atomic additions to each allocation, so it costs nothing in a tick that does not
/// allocate.
#[global_allocator]
static ALLOCATOR: &StatsAlloc<System> = &INSTRUMENTED_SYSTEM;
const HEAP: Heap = Heap(Some(&INSTRUMENTED_SYSTEM));
const CITY_LENGTH: Length = Length { warm_up: City::WARM_UP_TICKS, ticks: 300 };
/// The town is timed from two seconds after its alarm has begun to ring.
const TOWN_LENGTH: Length = Length { warm_up: 300, ticks: 200 };
/// `--case few` runs on one thread and on this many.
const MANY_THREADS: u32 = 8;

pub fn bench(options: &Options) -> Result<(), Failure> {
    if options.svg.is_some() && !cfg!(feature = "full") {
        return Err(Failure::Usage(
            "this build has no `--svg`: use `--json`, and give that to `pique bench --merge`".into(),
        ));
    }
    if options.targets {
        return check_targets(options);
    }
    crate::output::check_paths(("", None), &[("--svg", options.svg.as_ref())])?;
    let report = if options.merge.is_empty() {
        let (workload, sweep) = plan(options)?;

        run(&workload, sweep, options.shard.unwrap_or(Shard::WHOLE))?
    } else {
        let shards = options.merge.iter().map(|path| read_shard(path)).collect::<Result<_, _>>()?;
        Report::merge(shards).map_err(Failure::Content)?
    };
    #[cfg(feature = "full")]
    if let Some(path) = &options.svg {
        crate::output::write_file(path, plot::draw(&report)?)?;
    }
    let text = if options.json { json(&report) } else { table::write(&report) };
    let printed = std::io::stdout().write_all(text.as_bytes());
    report.check_hashes().map_err(Failure::Content)?;
    Ok(printed?)
}

enum Workload {
    City(City),
    Own(Scenario),
}

fn city_length(options: &Options) -> Length {
    let usual = if options.case.is_some_and(Case::is_town) { TOWN_LENGTH } else { CITY_LENGTH };
    Length { warm_up: options.warm_up.unwrap_or(usual.warm_up), ticks: options.ticks.unwrap_or(usual.ticks) }
}

/// Decides what to run. The workload's own settings apply wherever the options give none.
fn plan(options: &Options) -> Result<(Workload, Sweep), Failure> {
    let (version, cores) = (env!("CARGO_PKG_VERSION").to_owned(), ThreadCount::default().count());
    let variants = |default: &[bool]| {
        let avoidance = list_or_default("avoidance", &options.avoidance, default)?;
        let details = [false].into_iter().chain(options.detail.then_some(true));
        Ok::<_, Failure>(
            details.flat_map(|detail| avoidance.iter().map(move |&avoidance| Variant { avoidance, detail })).collect(),
        )
    };
    let Some(folder) = &options.pack else {
        let case = options.case.unwrap_or_default();
        if !case.takes_a_map() && options.map.is_some() {
            let name = case.name();
            return Err(Failure::Usage(format!("`--case {name}` has a level of its own, so it takes no `--map`")));
        }
        let city = City { agents: 0, map: options.map.clone(), case };
        let threads = if case == Case::Few { vec![1, MANY_THREADS] } else { vec![cores] };
        let map_name = options.map.as_deref().and_then(Path::file_name).map(|name| format!(" on {}", name.display()));
        let sweep = Sweep {
            version,
            workload: format!("{}{}", case.name(), map_name.unwrap_or_default()),
            content: format!("{:016x}", city.fingerprint()),
            length: city_length(options),
            agents: list_or_default("agents", &options.agents, &[case.agents()])?,
            seeds: list_or_default("seeds", &options.seeds, &[0])?,
            threads: list_or_default("threads", &options.threads, &threads)?,
            variants: variants(match case {
                Case::Hosted => &[false],
                _ if case.is_town() => &[true],
                _ => &[false, true],
            })?,
        };
        return Ok((Workload::City(city), sweep));
    };
    let scenario = choose_scenario(folder, options.scenario.as_deref())?;
    let (settings, warm_up) = (scenario.settings(), options.warm_up.unwrap_or(0));
    let world = World::from_scenario(&scenario, scenario.settings())?;
    let own_ticks = u32::try_from(world.tick_at(scenario.seconds()) + 1).unwrap_or(u32::MAX);
    let sweep = Sweep {
        version,
        workload: scenario.name().to_owned(),
        content: format!("{:016x}", fingerprint(folder, world.state_hash())),
        length: Length { warm_up, ticks: options.ticks.unwrap_or(own_ticks.saturating_sub(warm_up).max(1)) },
        agents: Vec::new(),
        seeds: list_or_default("seeds", &options.seeds, &[settings.seed])?,
        threads: list_or_default("threads", &options.threads, &[cores])?,
        variants: variants(&[settings.avoidance])?,
    };
    Ok((Workload::Own(scenario), sweep))
}

fn list_or_default<T: Copy + Ord>(option: &str, given: &[T], default: &[T]) -> Result<Vec<T>, Failure> {
    if given.iter().collect::<std::collections::BTreeSet<_>>().len() < given.len() {
        return Err(Failure::Usage(format!("`--{option}` lists a value twice")));
    }
    Ok(if given.is_empty() { default } else { given }.to_vec())
}

fn choose_scenario(folder: &Path, name: Option<&str>) -> Result<Scenario, Failure> {
    let pack = load(folder)?;
    match (name, pack.scenarios()) {
        (Some(name), _) => Ok(pack.scenario(name)?.clone()),
        (None, [only]) => Ok(only.clone()),
        (None, []) => Err(Failure::Content("this pack has no scenario to time".to_owned())),
        (None, several) => {
            let names: Vec<&str> = several.iter().map(Scenario::name).collect();
            Err(Failure::Usage(format!("this pack has several scenarios, so name one: {}", names.join(", "))))
        }
    }
}

/// Hashes a pack's own source files and the state that its scenario starts in.
fn fingerprint(folder: &Path, start: u64) -> u64 {
    let is_text = |path: &PathBuf| path.extension().is_some_and(|extension| extension == "ron" || extension == "sud");
    let files = walkdir::WalkDir::new(folder).sort_by_file_name().into_iter().flatten().map(|entry| entry.into_path());
    let texts = files.filter(|path| is_text(path) && path.is_file()).flat_map(std::fs::read).flatten();
    pique_core::key_of(texts.chain(start.to_le_bytes()).collect::<Vec<_>>())
}

fn run(workload: &Workload, sweep: Sweep, shard: Shard) -> Result<Report, Failure> {
    let mut points = sweep.points().map_err(Failure::Usage)?;
    points.retain(|point| shard.contains(point));
    let mut progress = Progress::new("bench", points.len() as u64 * sweep.length.total(), true);
    let mut runs = Vec::new();
    let case = if let Workload::City(city) = workload { city.case } else { Case::default() };
    for points in points.chunk_by(|one, next| one.agents == next.agents) {
        let scenario = match workload {
            Workload::Own(scenario) => scenario.clone(),
            Workload::City(city) => {
                City { agents: points[0].agents.unwrap_or(0), ..city.clone() }.scenario().map_err(Failure::Content)?
            }
        };
        for &point in points {
            let runner = Runner::new(&scenario, case, point.variant, point.seed, point.threads, HEAP)?;
            runs.push(Run { point, measured: measure(runner, sweep.length, || progress.advance()) });
        }
    }
    Ok(Report { sweep, shard, runs })
}

fn check_targets(options: &Options) -> Result<(), Failure> {
    let agents = match options.agents[..] {
        [] => targets::AGENTS,
        [agents @ ..=1_000_000] => agents,
        _ => return Err(Failure::Usage("`--targets` takes one number of `--agents`, up to 1000000".to_owned())),
    };
    let length = city_length(options);
    let mut progress = Progress::new("bench", (targets::SPEED_RUNS + targets::MEMORY_RUNS) * length.total(), true);
    let mut rows = targets::speed(agents, length, || progress.advance()).map_err(Failure::Content)?;
    rows.extend(targets::memory(agents, length, HEAP, || progress.advance()).map_err(Failure::Content)?);
    drop(progress);
    let text =
        if options.json { format!("{:#}\n", serde_json::json!({ "targets": rows })) } else { targets::table(&rows) };
    Ok(std::io::stdout().write_all(text.as_bytes())?)
}

/// Returns the report as JSON. The agent and thread counts are repeated at the top level if all the runs share them.
fn json(report: &Report) -> String {
    #[derive(serde::Serialize)]
    struct JsonReport<'a> {
        #[serde(skip_serializing_if = "Option::is_none")]
        agents: Option<u32>,
        ticks: u32,
        #[serde(skip_serializing_if = "Option::is_none")]
        threads: Option<u32>,
        #[serde(flatten)]
        report: &'a Report,
    }

    let only = |list: &[u32]| if let [only] = *list { Some(only) } else { None };
    let Sweep { agents, threads, length, .. } = &report.sweep;
    let output = JsonReport { agents: only(agents), ticks: length.ticks, threads: only(threads), report };
    format!("{:#}\n", serde_json::json!(output))
}

fn read_shard(path: &Path) -> Result<(String, Report), Failure> {
    let name = path.display().to_string();
    let file = std::fs::File::open(path).map_err(|error| Failure::Content(format!("cannot read `{name}`: {error}")))?;
    let report = serde_json::from_reader(std::io::BufReader::new(file))
        .map_err(|error| Failure::Content(format!("`{name}` is not the output of `pique bench --json`: {error}")))?;
    Ok((name, report))
}
