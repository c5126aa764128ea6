//! The results of a sweep, as a table and as statistics.

use pique_edit::Shape;

use super::Sweep;
use crate::statistics::{self, Estimate};
use crate::table::{as_text, to_csv};

/// How often one measure's event happened in one run.
#[derive(Clone, Copy, Default)]
pub struct Tally {
    pub count: u64,
    /// The time of the first, in seconds.
    pub first: Option<f64>,
}

#[derive(Clone)]
pub struct RunResult {
    pub seed: u64,
    pub tallies: Vec<Tally>,
    /// The first diagnostic of the run.
    pub warning: Option<String>,
}

/// One measure over all the seeds of one combination.
pub struct Summary {
    /// The share of the runs in which the event happened.
    pub rate: Estimate,
    pub mean_count: Option<Estimate>,
    /// The mean time of the first event, over the runs that had one.
    pub mean_first: Option<Estimate>,
}

impl Sweep {
    /// The value of each field in a combination, with no quotes around text.
    pub fn shown_values(&self, combination: usize) -> Vec<String> {
        let unquoted =
            |value: &str| pique_edit::parse(value).ok().filter(|it| it.shape == Shape::Text).map(|it| it.text);
        self.values(combination).into_iter().map(|value| unquoted(value).unwrap_or_else(|| value.to_owned())).collect()
    }

    /// Writes the results of all the runs, which are in order.
    pub fn to_csv(&self, results: &[RunResult]) -> Vec<u8> {
        let cell = |text: &String| if text.parse::<f64>().is_ok() { text.clone() } else { as_text(text).into_owned() };
        let mut header = vec!["seed".to_owned()];
        header.extend(self.request.fields.iter().map(|(path, _)| cell(path)));
        for (name, _) in &self.request.measures {
            header.extend([cell(&format!("{name}_count")), cell(&format!("{name}_first"))]);
        }
        let rows = results.chunks(self.seed_count()).enumerate().flat_map(|(combination, runs)| {
            let values: Vec<String> = self.shown_values(combination).iter().map(cell).collect();
            runs.iter().map(move |run| {
                let mut row = [&[run.seed.to_string()], &values[..]].concat();
                for tally in &run.tallies {
                    row.extend([
                        tally.count.to_string(),
                        tally.first.map(|time| format!("{time:?}")).unwrap_or_default(),
                    ]);
                }
                row
            })
        });
        to_csv([header].into_iter().chain(rows))
    }

    /// Summarises one measure for each combination, from the results of all the runs.
    pub fn summarise(&self, results: &[RunResult], measure: usize) -> Vec<Summary> {
        let summaries = results.chunks(self.seed_count()).map(|runs| {
            let tallies = || runs.iter().map(|run| run.tallies[measure]);
            let counts: Vec<f64> = tallies().map(|tally| tally.count as f64).collect();
            let firsts: Vec<f64> = tallies().filter_map(|tally| tally.first).collect();
            Summary {
                rate: statistics::rate(firsts.len(), runs.len()),
                mean_count: statistics::mean(&counts),
                mean_first: statistics::mean(&firsts),
            }
        });
        summaries.collect()
    }
}
