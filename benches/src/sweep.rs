//! A sweep is many runs of one workload. It can be split into shards for several machines, and merged again.

use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::{Length, Measurement, Variant};

/// Every combination of some sizes, seeds, thread counts and variants.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sweep {
    /// The version of Pique that runs it.
    pub version: String,
    /// The name of the case, or of a pack's scenario.
    pub workload: String,
    /// A hash of the files that the workload is made from.
    pub content: String,
    /// The length of each run.
    #[serde(flatten)]
    pub length: Length,
    /// The numbers of agents. The list is empty for a pack's scenario, which has its own agents.
    pub agents: Vec<u32>,
    /// The seeds to run with.
    pub seeds: Vec<u64>,
    /// The numbers of threads.
    pub threads: Vec<u32>,
    /// The combinations of avoidance and levels of detail.
    pub variants: Vec<Variant>,
}

/// One of a sweep's combinations.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Point {
    /// The index of this combination in the sweep.
    pub index: u32,
    /// The number of agents that was asked for.
    pub agents: Option<u32>,
    /// The seed.
    pub seed: u64,
    /// The number of threads.
    pub threads: u32,
    /// The variant.
    #[serde(flatten)]
    pub variant: Variant,
}

impl Sweep {
    /// The maximum number of runs in a sweep.
    pub const MAX_RUNS: usize = 100_000;

    /// Returns every combination. Combinations of the same size are adjacent, so that each city is built once.
    pub fn points(&self) -> Result<Vec<Point>, String> {
        let sizes: Vec<_> =
            if self.agents.is_empty() { vec![None] } else { self.agents.iter().copied().map(Some).collect() };
        let lengths = [sizes.len(), self.seeds.len(), self.threads.len(), self.variants.len()];
        if !(1..=Self::MAX_RUNS).contains(&lengths.into_iter().fold(1, usize::saturating_mul)) {
            return Err(format!("a sweep must have from 1 to {} runs", Self::MAX_RUNS));
        }
        let mut points = Vec::new();
        for (agents, &seed) in sizes.into_iter().flat_map(|agents| self.seeds.iter().map(move |seed| (agents, seed))) {
            for &threads in &self.threads {
                for &variant in &self.variants {
                    points.push(Point { index: points.len() as u32, agents, seed, threads, variant });
                }
            }
        }
        Ok(points)
    }

    /// Names the first setting in which two sweeps differ.
    fn difference(&self, other: &Self) -> Option<&'static str> {
        let differences = [
            (self.version != other.version, "version of Pique"),
            (self.workload != other.workload, "workload"),
            (self.content != other.content, "content or map"),
            (self.length != other.length, "number of ticks"),
            (self.agents != other.agents, "list of agents"),
            (self.seeds != other.seeds, "list of seeds"),
            (self.threads != other.threads, "list of threads"),
            (self.variants != other.variants, "list of settings"),
        ];
        differences.into_iter().find_map(|(differs, what)| differs.then_some(what))
    }
}

/// A part of a sweep. `2/5` is the second run, and every fifth run after it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Shard {
    number: u32,
    of: u32,
}

impl Shard {
    /// The shard that holds the whole sweep.
    pub const WHOLE: Self = Self { number: 1, of: 1 };

    /// Returns whether a run belongs to this shard.
    pub fn contains(self, point: &Point) -> bool {
        point.index % self.of == self.number - 1
    }
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parse = |(number, of): (&str, &str)| Some(Self { number: number.parse().ok()?, of: of.parse().ok()? });
        let shard = text.split_once('/').and_then(parse).filter(|shard| (1..=shard.of).contains(&shard.number));
        shard.ok_or("a shard is I/N, with I from 1 to N")
    }
}

impl TryFrom<String> for Shard {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse()
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}/{}", self.number, self.of)
    }
}

impl From<Shard> for String {
    fn from(shard: Shard) -> Self {
        shard.to_string()
    }
}

/// One combination of a sweep, and its results.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Run {
    /// The combination.
    #[serde(flatten)]
    pub point: Point,
    /// The results.
    #[serde(flatten)]
    pub measured: Measurement,
}

/// The runs of a sweep, or of one shard of it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Report {
    /// The whole sweep.
    pub sweep: Sweep,
    /// The shard that this report covers.
    pub shard: Shard,
    /// The shard's runs, in the sweep's order.
    pub runs: Vec<Run>,
}

impl Report {
    /// Merges all the shards of one sweep. Each shard comes with a name to use in errors, such as its file's name.
    pub fn merge(shards: Vec<(String, Self)>) -> Result<Self, String> {
        let (first_name, first) = shards.first().ok_or("there is no shard to merge")?;
        let points = first.sweep.points().map_err(|error| format!("`{first_name}`: {error}"))?;
        let mut names = BTreeMap::new();
        for (name, report) in &shards {
            let split_differs = (first.shard.of != report.shard.of).then_some("number of shards");
            if let Some(what) = first.sweep.difference(&report.sweep).or(split_differs) {
                return Err(format!("`{first_name}` and `{name}` are not of one sweep: the {what} differs"));
            }
            if let Some(earlier) = names.insert(report.shard.number, name) {
                return Err(format!("shard {} is given twice, as `{earlier}` and `{name}`", report.shard));
            }
            if !report.runs.iter().map(|run| &run.point).eq(points.iter().filter(|point| report.shard.contains(point)))
            {
                return Err(format!("`{name}` does not hold the runs of shard {}", report.shard));
            }
        }
        let of = first.shard.of;
        if let Some(number) = (1..=of).find(|number| !names.contains_key(number)) {
            return Err(format!("shard {} is missing: only {} of {of} are given", Shard { number, of }, names.len()));
        }
        let sweep = first.sweep.clone();
        let mut runs: Vec<Run> = shards.into_iter().flat_map(|(_, report)| report.runs).collect();
        runs.sort_by_key(|run| run.point);
        Ok(Self { sweep, shard: Shard::WHOLE, runs })
    }

    /// Checks that runs which differ only in their threads ended in the same state.
    pub fn check_hashes(&self) -> Result<(), String> {
        let mut firsts = BTreeMap::new();
        for run in &self.runs {
            let Point { agents, seed, variant, threads, .. } = run.point;
            let first: &Run = firsts.entry((agents, seed, variant)).or_insert(run);
            if first.measured.state_hash != run.measured.state_hash {
                return Err(format!(
                    "with {} agents, seed {seed} and {}, the runs on {} and {threads} threads ended in different states",
                    run.measured.population,
                    variant.label(),
                    first.point.threads,
                ));
            }
        }
        Ok(())
    }
}
