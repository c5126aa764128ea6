//! `pique check` reports every error and warning in a pack, and can draw a level.

use std::io::Write;
use std::path::{Path, PathBuf};

use pique::{Diagnostic, LoadError, Pack, World};
use pique_demo::text::count_noun;
use pique_experiments::choose_scenario;
use pique_experiments::drawing::draw_level;
use serde_json::{Value, json};

use crate::failure::Failure;
use crate::output::{check_paths, write_file};
use crate::report;

#[derive(clap::Args)]
pub struct Options {
    /// The pack's folder
    pack: PathBuf,
    /// Write one JSON object to standard output
    #[arg(long)]
    json: bool,
    /// Draw a scenario's level, as it was understood, in this SVG file
    #[arg(long, value_name = "FILE")]
    svg: Option<PathBuf>,
    /// The scenario to draw; it may be left out if the pack has only one
    #[arg(long, value_name = "NAME", requires = "svg")]
    scenario: Option<String>,
}

pub fn check(options: &Options) -> Result<(), Failure> {
    check_paths(("", None), &[("--svg", options.svg.as_ref())])?;
    let loaded = Pack::load(&options.pack);
    // The drawing comes before the report, so that a closed pipe cannot stop it, and its error after.
    let drawn = match (&loaded, &options.svg) {
        (Ok(pack), Some(path)) => draw(pack, options.scenario.as_deref(), path),
        _ => Ok(()),
    };
    let reported = report_on(&loaded, options);
    drawn.and(reported)
}

fn draw(pack: &Pack, scenario: Option<&str>, path: &Path) -> Result<(), Failure> {
    let scenario = choose_scenario(pack, scenario)?;
    write_file(path, draw_level(&World::from_scenario(scenario, scenario.settings())?, scenario.name()))
}

fn report_on(loaded: &Result<Pack, LoadError>, options: &Options) -> Result<(), Failure> {
    let diagnostics = loaded.as_ref().map_or_else(|error| error.diagnostics.clone(), all_warnings);
    let errors = diagnostics.iter().filter(|diagnostic| diagnostic.is_error).count();
    let warnings = diagnostics.len() - errors;
    if options.json {
        let diagnostics: Vec<Value> = diagnostics.iter().map(to_json).collect();
        let output = json!({"ok": loaded.is_ok(), "errors": errors, "warnings": warnings, "diagnostics": diagnostics});
        let written = writeln!(std::io::stdout(), "{output}");
        // A closed pipe counts as success, so it must not hide a pack that failed to load.
        return if loaded.is_ok() { Ok(written?) } else { Err(Failure::Reported) };
    }
    report::all(&diagnostics);
    let warnings = count_noun(warnings, "warning");
    let Ok(pack) = loaded else {
        report::line(&format!("{}, {warnings}", count_noun(errors, "error")));
        return Err(Failure::Reported);
    };
    let contents = [
        (pack.archetypes().len(), "archetype"),
        (pack.interests().len(), "interest"),
        (pack.scenarios().len(), "scenario"),
    ];
    let [archetypes, interests, scenarios] = contents.map(|(count, noun)| count_noun(count, noun));
    let warnings = if diagnostics.is_empty() { String::new() } else { format!(", with {warnings}") };
    Ok(writeln!(std::io::stdout(), "ok: {archetypes}, {interests}, {scenarios}{warnings}")?)
}

fn all_warnings(pack: &Pack) -> Vec<Diagnostic> {
    let mut all = [pack.warnings(), &pack.lints()].concat();
    all.sort_by_cached_key(|it| {
        (it.location.is_none(), it.location.as_ref().map(|place| (place.path.clone(), place.line, place.column)))
    });
    all
}

fn to_json(diagnostic: &Diagnostic) -> Value {
    let place = diagnostic.location.as_ref();
    json!({
        "severity": if diagnostic.is_error { "error" } else { "warning" },
        "message": diagnostic.message,
        "help": diagnostic.help,
        "file": place.map(|place| place.path.to_string_lossy()),
        "line": place.map(|place| place.line),
        "column": place.map(|place| place.column),
        "source": place.map(|place| &place.excerpt),
    })
}
