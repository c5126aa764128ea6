//! The file in which a sweep notes each run as it finishes, so that it can go on after an interruption.
//!
//! Its first line is the sweep's fingerprint. Each later line is a run's number and its result.

use std::fs::File;
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use pique_demo::text::count_noun;
use pique_experiments::sweep::{RunResult, Sweep, Tally};

use crate::failure::Failure;
use crate::output::{cannot_write, write_file};
use crate::report;

const MARK: &str = "An unfinished `pique sweep`, with the fingerprint ";

pub struct Journal {
    path: PathBuf,
    file: File,
}

/// A time is kept as its bits, so that a row is the same whether or not it has been through the journal.
type Line = (usize, u64, Vec<(u64, Option<u64>)>, Option<String>);

fn to_line(run: usize, result: &RunResult) -> String {
    let tallies = result.tallies.iter().map(|tally| (tally.count, tally.first.map(f64::to_bits))).collect();
    let line: Line = (run, result.seed, tallies, result.warning.clone());
    serde_json::to_string(&line).unwrap_or_default() + "\n"
}

fn from_line(line: &str) -> Option<(usize, RunResult)> {
    let (run, seed, tallies, warning): Line = serde_json::from_str(line).ok()?;
    let tallies = tallies.into_iter().map(|(count, first)| Tally { count, first: first.map(f64::from_bits) }).collect();
    Some((run, RunResult { seed, tallies, warning }))
}

impl Journal {
    /// Opens the journal of a CSV file, and fills in the results that it has from the same sweep.
    pub fn open(csv: &Path, sweep: &Sweep, results: &mut [Option<RunResult>]) -> Result<Self, Failure> {
        let (path, heading) = (csv.with_added_extension("partial"), format!("{MARK}{:016x}\n", sweep.fingerprint()?));
        if path.exists() && !path.is_file() {
            return Err(cannot_write(&path, "it is not an ordinary file"));
        }
        let old = match std::fs::read(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Vec::new(),
            read => read.map_err(|error| Failure::Content(format!("cannot read `{}`: {error}", path.display())))?,
        };
        let (old, mut kept) = (String::from_utf8_lossy(&old), heading.clone());
        if let Some(lines) = old.strip_prefix(&heading) {
            // The last line may have been cut off, and that run is then done again.
            for (run, result) in lines.lines().filter_map(from_line) {
                if let Some(slot) =
                    results.get_mut(run).filter(|_| result.tallies.len() == sweep.request().measures.len())
                {
                    kept += &to_line(run, &result);
                    *slot = Some(result);
                }
            }
            let done = count_noun(results.iter().flatten().count(), "run");
            report::line(&format!("Going on from `{}`, which has {done} of {}.", path.display(), results.len()));
        } else if old.starts_with(MARK) {
            report::line(&format!(
                "Starting again, since `{}` is from other options or another version of the pack.",
                path.display()
            ));
        } else if !old.is_empty() {
            return Err(cannot_write(&path, "a sweep keeps its progress there, and it holds something else"));
        }
        write_file(&path, kept)?;
        let file = File::options().append(true).open(&path).map_err(|error| cannot_write(&path, error))?;
        Ok(Self { path, file })
    }

    pub fn add(&mut self, run: usize, result: &RunResult) -> Result<(), Failure> {
        self.file.write_all(to_line(run, result).as_bytes()).map_err(|error| cannot_write(&self.path, error))
    }

    /// Removes the journal, once the outputs are written. One that stays behind does no harm.
    pub fn remove(self) {
        drop(self.file);
        std::fs::remove_file(self.path).ok();
    }
}
