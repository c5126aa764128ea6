//! `pique sweep` runs a scenario for many seeds and values, and counts events.

mod journal;
mod plot;

use std::io::Write;
use std::path::PathBuf;

use pique_demo::text::{count_noun, escape_controls};
use pique_experiments::statistics::Estimate;
use pique_experiments::sweep::{Request, RunResult, Sweep};
use pique_experiments::{choose_scenario, parse_seeds, split_values};

use super::arguments::{Seeds, check_file_paths, parse_seconds};
use super::stream::{Stream, is_standard_output};
use crate::failure::Failure;
use crate::output::write_file;
use crate::packs::load;
use crate::progress::Progress;
use crate::report;
use crate::threads::ThreadCount;
use journal::Journal;

#[derive(clap::Args)]
pub struct Options {
    /// The pack's folder
    pack: PathBuf,
    /// The scenario; it may be left out if the pack has only one
    scenario: Option<String>,
    /// The seeds, such as `1,2,5`, or `0..200`, which leaves out 200 [default: the scenario's]
    #[arg(long, value_name = "SEEDS", value_parser = parse_seeds)]
    seeds: Option<Seeds>,
    /// The values of a field, such as `Archetype.Guard.speed=1.4,3`. It can be repeated
    #[arg(long, value_name = "PATH=VALUES", value_parser = parse_field)]
    set: Vec<(String, Vec<String>)>,
    /// An event to count, such as `seen=(event: "saw", target: "Wren")`. It can be repeated
    #[arg(long, value_name = "NAME=PATTERN", value_parser = parse_measure)]
    measure: Vec<(String, String)>,
    /// Write a row for each run; `-` is standard output. After an interruption, the same command goes on where it stopped
    #[arg(long, value_name = "FILE")]
    csv: Option<PathBuf>,
    /// Plot the rates and the means
    #[arg(long, value_name = "FILE", requires = "measure")]
    svg: Option<PathBuf>,
    /// Stop each run at this time in place of the scenario's
    #[arg(long, value_name = "SECONDS", value_parser = parse_seconds)]
    until: Option<f64>,
    /// Print no summary, and show no progress
    #[arg(long, short)]
    quiet: bool,
    #[command(flatten)]
    threads: ThreadCount,
}

fn parse_field(text: &str) -> Result<(String, Vec<String>), String> {
    let (path, values) = text.split_once('=').ok_or("it is written like `Archetype.Guard.speed=1.4,3`")?;
    Ok((path.trim().to_owned(), split_values(values)?))
}

fn parse_measure(text: &str) -> Result<(String, String), &'static str> {
    let parts = text.split_once('=').filter(|(name, _)| !name.contains('('));
    let (name, pattern) = parts.ok_or("it is written like `seen=(event: \"saw\", target: \"Wren\")`")?;
    Ok((name.trim().to_owned(), pattern.to_owned()))
}

pub fn sweep(options: &Options) -> Result<(), Failure> {
    let csv_file = options.csv.as_ref().filter(|path| !is_standard_output(path));
    check_file_paths(&[("--csv", csv_file), ("--svg", options.svg.as_ref())])?;
    let (pack, threads) = (load(&options.pack)?, options.threads.count());
    let scenario = choose_scenario(&pack, options.scenario.as_deref())?;
    let (seeds, fields, measures) = (options.seeds.clone(), options.set.clone(), options.measure.clone());
    let sweep = Sweep::new(&pack, scenario, Request { seeds, fields, measures, until: options.until })?;
    if options.svg.is_some() && sweep.combination_count() > plot::MAX_ROWS {
        return Err(Failure::Usage(format!("a plot can show at most {} combinations", plot::MAX_ROWS)));
    }
    sweep.check_values(threads)?.iter().for_each(|warning| report::line(&format!("warning: {warning}")));

    let mut results = vec![None; sweep.run_count()];
    let is_ordinary = |path: &&PathBuf| !path.exists() || path.is_file();
    let mut journal = csv_file.filter(is_ordinary).map(|path| Journal::open(path, &sweep, &mut results)).transpose()?;
    let missing: Vec<usize> = (0..results.len()).filter(|&run| results[run].is_none()).collect();
    let mut progress = Progress::of("run", scenario.name(), missing.len() as u64, !options.quiet);
    sweep.run(missing.into_iter(), threads, |run, result| {
        journal.iter_mut().try_for_each(|journal| journal.add(run, &result))?;
        results[run] = Some(result);
        progress.advance();
        Ok::<(), Failure>(())
    })?;
    drop(progress);

    let results: Vec<RunResult> = results.into_iter().flatten().collect();
    if let Some(path) = &options.csv {
        let mut out = Stream::open(path, false)?;
        out.write(|out| out.write_all(&sweep.to_csv(&results)))?;
        out.finish()?;
    }
    if let Some(path) = &options.svg {
        write_file(path, plot::draw(&sweep, &results)?)?;
    }
    journal.into_iter().for_each(Journal::remove);
    report_warnings(&results);
    if !options.quiet && csv_file.is_some() == options.csv.is_some() {
        std::io::stdout().write_all(summary(&sweep, scenario.name(), &results).as_bytes())?;
    }
    Ok(())
}

fn report_warnings(results: &[RunResult]) {
    let mut warned =
        results.iter().enumerate().filter_map(|(row, run)| Some((row + 1, run.seed, run.warning.as_ref()?)));
    if let Some((row, seed, warning)) = warned.next() {
        let runs = count_noun(warned.count() + 1, "run");
        report::line(&format!("warning: {runs} had a warning. The first is in row {row}, with seed {seed}: {warning}"));
    }
}

/// Prints a table for each measure, with a row for each combination.
fn summary(sweep: &Sweep, title: &str, results: &[RunResult]) -> String {
    let Request { fields, measures, .. } = sweep.request();
    let (runs, seeds) = (count_noun(results.len(), "run"), count_noun(sweep.seed_count(), "seed"));
    let mut text =
        format!("{}: {runs}, over {seeds}. In brackets are 95% confidence intervals.\n", escape_controls(title));
    let cell = |estimate: Option<Estimate>, scale: f64, digits: usize| {
        let Some(Estimate { value, interval }) = estimate else { return "-".to_owned() };
        let interval = interval.map(|[low, high]| format!(" ({:.digits$} to {:.digits$})", low * scale, high * scale));
        format!("{:.digits$}{}", value * scale, interval.unwrap_or_default())
    };
    for (measure, (name, _)) in measures.iter().enumerate() {
        let headings = [format!("{name}: % of runs"), "mean count".to_owned(), "mean first time, s".to_owned()];
        let mut rows: Vec<Vec<String>> = vec![fields.iter().map(|(path, _)| path.clone()).chain(headings).collect()];
        for (combination, it) in sweep.summarise(results, measure).into_iter().enumerate() {
            let figures = [cell(Some(it.rate), 100.0, 1), cell(it.mean_count, 1.0, 2), cell(it.mean_first, 1.0, 2)];
            rows.push(sweep.shown_values(combination).into_iter().chain(figures).collect());
        }
        rows.iter_mut().flatten().for_each(|cell| *cell = escape_controls(cell));
        let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0).min(100);
        let widths: Vec<usize> = (0..rows[0].len()).map(width).collect();
        text += "\n";
        for row in &rows {
            let line: String = row.iter().zip(&widths).map(|(cell, &width)| format!("{cell:width$}   ")).collect();
            text += &format!("{}\n", line.trim_end());
        }
    }
    text
}
