//! Formats a benchmark report as a table. A few runs get a column each, and many runs get a line each.

use pique_bench::targets::figure;
use pique_bench::{Measurement, Report, Run, Shard};
use pique_demo::text::escape_controls;

const MAX_COLUMNS: usize = 6;

pub fn write(report: &Report) -> String {
    let (sweep, length) = (&report.sweep, report.sweep.length);
    let shard = if report.shard == Shard::WHOLE { String::new() } else { format!(", shard {}", report.shard) };
    let heading = format!("{}: {} ticks after {} of warm-up{shard}", sweep.workload, length.ticks, length.warm_up);
    let is_brief = report.runs.len() > MAX_COLUMNS;
    let cells: Vec<_> = report.runs.iter().map(|run| if is_brief { brief(run) } else { full(run) }).collect();
    let Some(first) = cells.first() else {
        return format!("{}\n\nThis shard has no runs.\n", escape_controls(&heading));
    };

    let names = first.iter().map(|(name, _)| name.clone());
    let values = |cells: &Cells| cells.iter().map(|(_, value)| value.clone()).collect();
    let lines: Vec<Vec<String>> = if is_brief {
        std::iter::once(names.collect()).chain(cells.iter().map(values)).collect()
    } else {
        let across = |row: usize| cells.iter().filter_map(move |cells| Some(cells.get(row)?.1.clone()));
        names.enumerate().map(|(row, name)| std::iter::once(name).chain(across(row)).collect()).collect()
    };
    let footer = if is_brief { "\n`--json` gives the phases and the work.\n" } else { "" };
    format!("{}\n\n{}{footer}", escape_controls(&heading), align(&lines, !is_brief))
}

fn align(lines: &[Vec<String>], has_names: bool) -> String {
    // The cells are escaped because a merged report's text comes from files.
    let lines: Vec<Vec<String>> =
        lines.iter().map(|line| line.iter().map(|cell| escape_controls(cell)).collect()).collect();
    let width = |column| lines.iter().filter_map(|line| line.get(column)).map(String::len).max().unwrap_or(0).min(40);
    let widths: Vec<usize> = (0..lines[0].len()).map(width).collect();
    let pad = |(column, (cell, &width)): (usize, (&String, &usize))| {
        if has_names && column == 0 { format!("{cell:<width$}") } else { format!("{cell:>width$}") }
    };
    let line = |line: &Vec<String>| line.iter().zip(&widths).enumerate().map(pad).collect::<Vec<_>>().join("  ") + "\n";
    lines.iter().map(line).collect()
}

type Cells = Vec<(String, String)>;

fn named<const N: usize>(cells: [(&str, String); N]) -> Cells {
    cells.map(|(name, value)| (name.to_owned(), value)).into()
}

fn time(milliseconds: f64) -> String {
    format!("{} ms", figure(milliseconds))
}

fn count(count: Option<u64>) -> String {
    count.map_or_else(|| "-".to_owned(), |count| count.to_string())
}

/// Returns the time per agent, which stays constant as the crowd grows unless some cost is quadratic.
fn time_per_agent(measured: &Measurement) -> String {
    format!("{} ns", figure(1e6 * measured.median_ms / f64::from(measured.population.max(1))))
}

fn settings(Run { point, measured }: &Run) -> Cells {
    named([
        ("agents", measured.population.to_string()),
        ("seed", point.seed.to_string()),
        ("threads", point.threads.to_string()),
        ("avoidance", if point.variant.avoidance { "on" } else { "off" }.to_owned()),
        ("detail", if point.variant.detail { "levels" } else { "full" }.to_owned()),
    ])
}

fn brief(run: &Run) -> Cells {
    let measured = &run.measured;
    let figures = named([
        ("median", time(measured.median_ms)),
        ("99th", time(measured.p99_ms)),
        ("worst", time(measured.worst_ms)),
        ("an agent", time_per_agent(measured)),
        ("floors", figure(measured.times_floor)),
        ("bytes", count(measured.bytes_per_agent)),
        ("allocations", count(measured.allocations_per_tick)),
        ("state hash", measured.state_hash.clone()),
    ]);
    [settings(run), figures].concat()
}

fn full(run: &Run) -> Cells {
    let (measured, work) = (&run.measured, &run.measured.work);
    let ticks = named([
        ("tick, median", time(measured.median_ms)),
        ("  for each agent", time_per_agent(measured)),
        ("  over the floor", figure(measured.times_floor)),
        ("tick, 99th percentile", time(measured.p99_ms)),
        ("tick, worst", time(measured.worst_ms)),
        ("tick, mean", time(measured.mean_ms)),
    ]);
    let phases = measured.phases_ms.iter().map(|(name, &mean)| (format!("  {name}"), time(mean)));
    let ordered = [("  in ordered phases".to_owned(), time(measured.ordered_ms))];
    let rest = named([
        ("floor, median", time(measured.floor_ms)),
        ("set-up", time(measured.set_up_ms)),
        ("warm-up, worst tick", time(measured.warm_up_worst_ms)),
        ("bytes for each agent", count(measured.bytes_per_agent)),
        ("allocations, median tick", count(measured.allocations_per_tick)),
        ("rays", work.rays.to_string()),
        ("paths", work.paths.to_string()),
        ("  searched for", work.path_searches.to_string()),
        ("sounds", work.sounds.to_string()),
        ("activations", work.activations.to_string()),
        ("interrupts", work.interrupts.to_string()),
        ("completions", work.completions.to_string()),
        ("events", work.events.values().fold(0_u64, |sum, &count| sum.saturating_add(count)).to_string()),
        ("longest path wait, ticks", measured.counters.longest_path_wait.to_string()),
        ("state hash", measured.state_hash.clone()),
    ]);
    [settings(run), ticks, phases.chain(ordered).collect(), rest].concat()
}
