//! Measures the city against its performance targets. Each target is a ratio between runs that take turns, so that the
//! machine's drift affects both.

use std::fmt::Write;

use serde::{Deserialize, Serialize};

use crate::{Case, City, Heap, Length, Measurement, Runner, Variant, measure};

/// The number of agents for which the targets are set.
pub const AGENTS: u32 = 100_000;
/// The number of ticks that one contender runs before the next has its turn.
pub const TURN_TICKS: u32 = 30;
const VARIANT: Variant = Variant { avoidance: false, detail: false };

/// The limit that a target sets on a figure.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Bound {
    /// The figure must be this or more.
    AtLeast(f64),
    /// The figure must be this or less.
    AtMost(f64),
}

/// A figure beside its target.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Row {
    /// The name of the figure.
    pub measure: String,
    /// The figure, if it could be measured.
    pub value: Option<f64>,
    /// The limit that the figure must keep to.
    pub target: Bound,
    /// Whether the figure meets the target.
    pub met: bool,
    /// The measurements from which the figure was calculated.
    pub from: String,
}

impl Row {
    /// Compares a figure with its target. A figure that is not finite counts as not measured.
    pub fn new(measure: impl Into<String>, value: Option<f64>, target: Bound, from: String) -> Self {
        let value = value.filter(|value| value.is_finite());
        let met = value.is_some_and(|value| match target {
            Bound::AtLeast(least) => value >= least,
            Bound::AtMost(most) => value <= most,
        });
        Self { measure: measure.into(), value, target, met, from }
    }

    /// Compares the ratio of two measurements with its target. Both are in `unit`.
    pub fn ratio(measure: impl Into<String>, [over, under]: [f64; 2], unit: &str, target: Bound) -> Self {
        Self::new(measure, Some(over / under), target, format!("{} / {} {unit}", figure(over), figure(under)))
    }
}

/// Formats a number to three significant digits, or as a whole number if it has more digits than that.
pub fn figure(value: f64) -> String {
    let decimals = [100.0, 10.0, 1.0, 0.1, 0.01, 0.001].into_iter().filter(|&limit| value < limit).count();
    if value == 0.0 { "0".to_owned() } else { format!("{value:.decimals$}") }
}

/// Formats rows as a table.
pub fn table(rows: &[Row]) -> String {
    let width = rows.iter().map(|row| row.measure.chars().count()).max().unwrap_or(0);
    let mut text = format!("{:width$}  {:>8}  {:<12}  {:<12}  from\n", "", "measured", "target", "");
    for Row { measure, value, target, met, from } in rows {
        let target = match target {
            Bound::AtLeast(least) => format!("at least {least}"),
            Bound::AtMost(most) => format!("at most {most}"),
        };
        let verdict = value.map_or("not measured", |_| if *met { "met" } else { "MISSED" });
        let line = format!(
            "{measure:width$}  {:>8}  {target:<12}  {verdict:<12}  {from}",
            value.map_or_else(String::new, figure)
        );
        writeln!(text, "{}", line.trim_end()).unwrap_or_default();
    }
    text
}

/// Splits a number of ticks into turns, and returns the length of each turn.
pub fn turns(ticks: u32) -> impl Iterator<Item = u32> {
    (0..ticks).step_by(TURN_TICKS as usize).map(move |done| TURN_TICKS.min(ticks - done))
}

fn runner(agents: u32, threads: u32, heap: Heap) -> Result<Runner, String> {
    Runner::new(&City::of(agents).scenario()?, Case::City, VARIANT, 0, threads, heap).map_err(|error| error.to_string())
}

/// The number of times that [`speed`] calls `progress` for each tick of its `length`.
pub const SPEED_RUNS: u64 = 3;

/// Measures the targets for time. The city of `agents` runs on one thread and on two, and a city ten times as large
/// runs on two.
pub fn speed(agents: u32, length: Length, mut progress: impl FnMut()) -> Result<Vec<Row>, String> {
    let (heap, more) = (Heap::default(), agents.saturating_mul(10));
    let mut runners = [runner(agents, 1, heap)?, runner(agents, 2, heap)?, runner(more, 2, heap)?];
    for runner in &mut runners {
        for _ in 0..length.warm_up {
            runner.warm_up();
            progress();
        }
    }
    for ticks in turns(length.ticks) {
        for runner in &mut runners {
            for _ in 0..ticks {
                runner.tick();
                progress();
            }
        }
        runners[1].time_floor();
    }
    let [one, two, large] = runners.map(Runner::finish);
    if one.state_hash != two.state_hash {
        return Err("the runs on 1 and 2 threads ended in different states".to_owned());
    }
    let ratio = |measure: String, over, under, target| Row::ratio(measure, [over, under], "ms", target);
    let ordered_from = format!("{} / {} ms", figure(one.ordered_ms), figure(one.mean_ms));
    Ok(vec![
        ratio(
            format!("{agents} agents on two threads, over the floor"),
            two.median_ms,
            two.floor_ms,
            Bound::AtMost(5.0),
        ),
        ratio("One thread over two".to_owned(), one.median_ms, two.median_ms, Bound::AtLeast(1.7)),
        Row::new(
            "Percent of the one-thread tick in ordered phases",
            Some(100.0 * one.ordered_ms / one.mean_ms),
            Bound::AtMost(5.0),
            ordered_from,
        ),
        ratio(format!("{more} agents over {agents}"), large.median_ms, two.median_ms, Bound::AtMost(14.0)),
        ratio("The 99th-percentile tick over the median".to_owned(), two.p99_ms, two.median_ms, Bound::AtMost(2.0)),
    ])
}

/// The number of times that [`memory`] calls `progress` for each tick of its `length`.
pub const MEMORY_RUNS: u64 = 2;

/// Measures the targets for memory. The city of `agents` and a city a tenth as large both run on two threads.
pub fn memory(agents: u32, length: Length, heap: Heap, mut progress: impl FnMut()) -> Result<Vec<Row>, String> {
    let fewer = agents.div_ceil(10);
    let mut run = |agents| runner(agents, 2, heap).map(|runner| measure(runner, length, &mut progress));
    let (small, full): (Measurement, _) = (run(fewer)?, run(agents)?);
    let allocations = full.allocations_per_tick.zip(small.allocations_per_tick);
    Ok(vec![
        Row::new(
            "Bytes for each agent",
            full.bytes_per_agent.map(|bytes| bytes as f64),
            Bound::AtMost(1024.0),
            format!("{agents} agents"),
        ),
        Row::new(
            format!("Allocations in a tick, {agents} agents over {fewer}"),
            // Zero counts as one, so that no allocations at either size gives a ratio of 1.
            allocations.map(|(full, small)| full.max(1) as f64 / small.max(1) as f64),
            Bound::AtMost(1.0),
            allocations.map(|(full, small)| format!("{full} / {small}")).unwrap_or_default(),
        ),
    ])
}
