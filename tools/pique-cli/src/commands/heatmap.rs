//! `pique heatmap` draws a quantity over a scenario's level.

use std::io::Write;
use std::path::PathBuf;

use pique_demo::text::{count_noun, escape_controls};
use pique_experiments::heatmap::{HeatMap, Quantity, Request};
use pique_experiments::{choose_scenario, parse_seeds};

use super::arguments::{Seeds, check_file_paths, parse_seconds};
use crate::failure::Failure;
use crate::output::write_file;
use crate::packs::load;
use crate::progress::Progress;
use crate::report;
use crate::threads::ThreadCount;

#[derive(clap::Args)]
pub struct Options {
    /// The pack's folder
    pack: PathBuf,
    /// The scenario; it may be left out if the pack has only one
    scenario: Option<String>,
    /// Show how much of the time each place is in an NPC's view [default]
    #[arg(long, group = "quantity")]
    watched: bool,
    /// Show where agents walk
    #[arg(long, group = "quantity")]
    walked: bool,
    /// Show where an event happens, such as `(event: "saw")`
    #[arg(long, value_name = "PATTERN", group = "quantity")]
    event: Option<String>,
    /// Count only the watching or the walking of this agent, archetype or faction. It can be repeated
    #[arg(long, value_name = "NAME", conflicts_with = "event")]
    by: Vec<String>,
    /// The seeds, such as `1,2,5`, or `0..200`, which leaves out 200 [default: the scenario's]
    #[arg(long, value_name = "SEEDS", value_parser = parse_seeds, visible_alias = "seed")]
    seeds: Option<Seeds>,
    /// Draw the map
    #[arg(long, value_name = "FILE", required_unless_present = "csv")]
    svg: Option<PathBuf>,
    /// Write the cells as a table, which the inspector can also show
    #[arg(long, value_name = "FILE")]
    csv: Option<PathBuf>,
    /// The side of a cell [default: 0.5, or more in a large level]
    #[arg(long, value_name = "METRES")]
    cell: Option<f32>,
    /// Stop each run at this time in place of the scenario's
    #[arg(long, value_name = "SECONDS", value_parser = parse_seconds)]
    until: Option<f64>,
    #[command(flatten)]
    threads: ThreadCount,
}

pub fn heatmap(options: &Options) -> Result<(), Failure> {
    check_file_paths(&[("--svg", options.svg.as_ref()), ("--csv", options.csv.as_ref())])?;
    let pack = load(&options.pack)?;
    let scenario = choose_scenario(&pack, options.scenario.as_deref())?;
    let by = if options.by.is_empty() { String::new() } else { format!(" by {}", options.by.join(", ")) };
    let (quantity, subject) = match &options.event {
        Some(pattern) => (Quantity::Events(pattern.clone()), pattern.clone()),
        None if options.walked => (Quantity::Walked, format!("places walked{by}")),
        None => (Quantity::Watched, format!("places watched{by}")),
    };
    let (agents, seeds) = (options.by.clone(), options.seeds.clone());
    let runs = seeds.as_ref().map_or(1, Vec::len);
    let request = Request { quantity, agents, seeds, until: options.until, cell: options.cell };
    let mut progress = Progress::of("run", scenario.name(), runs as u64, true);
    let map = HeatMap::measure(&pack, scenario, &request, options.threads.count(), move || progress.advance())?;
    let seconds = options.until.unwrap_or(scenario.seconds());
    let title = format!("{}: {subject}, in {} of {seconds} s", scenario.name(), count_noun(runs, "run"));
    options.svg.iter().try_for_each(|path| write_file(path, map.to_svg(&title)))?;
    options.csv.iter().try_for_each(|path| write_file(path, map.to_csv()))?;
    if let Some((seed, warning)) = map.warnings.first_key_value() {
        let runs = count_noun(map.warnings.len(), "run");
        report::line(&format!("warning: {runs} had a warning. The first has seed {seed}: {warning}"));
    }
    if map.unplaced_events > 0 {
        report::line(&format!(
            "warning: the map leaves out {}, which had no position",
            count_noun(map.unplaced_events as usize, "event")
        ));
    }
    let finding = match map.highest() {
        0.0 => "Nothing was counted, so the map is empty.".to_owned(),
        highest => format!("The highest cell has {highest:.2} {}.", map.unit),
    };
    Ok(writeln!(std::io::stdout(), "{}. {finding}", escape_controls(&title))?)
}
