//! `pique bench`.

use std::io::Write;
use std::path::PathBuf;

use pique_bench::{City, Measurement, WARM_UP_TICKS, measure};

use crate::progress::Progress;
use crate::{Failure, ThreadCount};

#[derive(clap::Args)]
pub struct Options {
    /// How many agents live in the city
    #[arg(long, value_name = "N", default_value_t = 10_000, value_parser = clap::value_parser!(u32).range(1..=10_000_000))]
    agents: u32,
    /// How many ticks to time, after a warm-up
    #[arg(long, value_name = "N", default_value_t = 300, value_parser = clap::value_parser!(u32).range(1..))]
    ticks: u32,
    /// A level file to use in place of the rooms
    #[arg(long, value_name = "FILE")]
    map: Option<PathBuf>,
    /// Print JSON in place of a table
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    threads: ThreadCount,
}

pub fn bench(options: &Options) -> Result<(), Failure> {
    // The scenario is generated, so a place in it would mean nothing to the user.
    let causes = |error: pique::LoadError| {
        error.diagnostics.into_iter().map(|diagnostic| diagnostic.message).collect::<Vec<_>>().join("; ")
    };
    let pack = City { agents: options.agents, map: options.map.clone() }
        .pack()
        .map_err(|error| Failure::Content(causes(error)))?;
    let threads = options.threads.start()?;
    let mut progress = Progress::new("bench", 2 * (u64::from(options.ticks) + u64::from(WARM_UP_TICKS)), true);
    let mut run = |avoidance| measure(&pack, options.ticks, avoidance, threads.clone(), || progress.advance());
    let runs = [run(false)?, run(true)?];
    drop(progress);

    let (mut out, (agents, ticks, threads)) =
        (std::io::stdout(), (options.agents, options.ticks, options.threads.count()));
    if options.json {
        let report = serde_json::json!({ "agents": agents, "ticks": ticks, "threads": threads, "runs": runs });
        return Ok(writeln!(out, "{report:#}")?);
    }
    writeln!(out, "city: {agents} agents, {ticks} ticks, {threads} thread(s)\n")?;
    for ((name, off), (_, on)) in rows(&runs[0]).into_iter().zip(rows(&runs[1])) {
        writeln!(out, "{name:<26}{off:>18}{on:>18}")?;
    }
    Ok(())
}

fn rows(run: &Measurement) -> Vec<(String, String)> {
    let counters = &run.counters;
    let ticks = [("median", run.median_ms), ("99th percentile", run.p99_ms), ("worst", run.worst_ms)];
    let counts = [
        ("rays", counters.rays),
        ("paths", counters.paths),
        ("longest path wait, ticks", counters.longest_path_wait),
        ("sounds", counters.sounds),
        ("activations", counters.activations),
        ("interrupts", counters.interrupts),
        ("completions", counters.completions),
        ("events", run.events),
    ];
    let mut rows = vec![("avoidance".to_owned(), if run.avoidance { "on" } else { "off" }.to_owned())];
    rows.extend(ticks.map(|(name, time)| (format!("tick, {name}"), format!("{time:.3} ms"))));
    rows.extend(run.phases_ms.iter().map(|(name, time)| (format!("  {name}, mean"), format!("{time:.3} ms"))));
    rows.extend(counts.map(|(name, count)| (name.to_owned(), count.to_string())));
    rows.push(("state hash".to_owned(), run.state_hash.clone()));
    rows
}
