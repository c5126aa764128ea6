//! Runs the peers beside Pique, and prints each target as a ratio.

use std::io::Write;
use std::process::{ExitCode, Stdio};

use clap::{Parser, ValueEnum, value_parser};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use pique_bench::targets::{self, Bound, Row, figure};
use pique_bench::{City, Length};
use pique_peers::decisions::{self, Kind};
use pique_peers::{Failure, movement, sibling_program};
use serde::Serialize;
use serde::de::DeserializeOwned;

/// Runs other libraries beside Pique, taking turns of 30 ticks, and prints each target as a ratio of medians.
#[derive(Parser)]
#[command(
    name = "benches/peers/run",
    bin_name = "benches/peers/run",
    after_help = "A missed target is not an error. It is one if the contenders decide differently, or a crowd stalls.\n\
                  With PROFILE=dev in the environment, the build is quick and the times mean nothing."
)]
struct Options {
    /// The parts to run, with commas between them
    #[arg(long, value_name = "PART,..", value_delimiter = ',', default_value = "decisions,movement,city")]
    only: Vec<Part>,
    /// The agents that decide
    #[arg(long, value_name = "N", default_value_t = 100_000, value_parser = value_parser!(u32).range(1..=1_000_000))]
    deciders: u32,
    /// The agents that walk; DetourCrowd can hold 16000
    #[arg(long, value_name = "N", default_value_t = 10_000)]
    #[arg(value_parser = value_parser!(u32).range(10..=i64::from(movement::MAX_AGENTS)))]
    walkers: u32,
    /// The agents in the city, which also runs with a tenth of them, and with ten times as many
    #[arg(long, value_name = "N", default_value_t = targets::AGENTS, value_parser = value_parser!(u32).range(1..=1_000_000))]
    agents: u32,
    /// How many ticks to time
    #[arg(long, value_name = "N", default_value_t = 300, value_parser = value_parser!(u32).range(30..=1_000_000))]
    ticks: u32,
    /// How many ticks to run first [default: 120 for decisions, and otherwise 600]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(..=1_000_000))]
    warm_up: Option<u32>,
    /// Print JSON in place of tables
    #[arg(long)]
    json: bool,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Part {
    /// pique-statetree, bonsai-bt, bevy_behave and a hand-written `match`
    Decisions,
    /// Pique's whole city, against DetourCrowd and landmass only walking
    Movement,
    /// The city against its floor, and against itself: what `pique bench --targets` runs
    City,
}

#[derive(Default, Serialize)]
struct Results {
    decisions: Vec<decisions::Outcome>,
    movement: Vec<movement::Outcome>,
    targets: Vec<Row>,
}

impl Options {
    fn length(&self, default_warm_up: u32) -> Length {
        Length { warm_up: self.warm_up.unwrap_or(default_warm_up), ticks: self.ticks }
    }
}

fn bar(title: &'static str, runs: u64, length: Length) -> ProgressBar {
    let style = ProgressStyle::with_template("{msg} {wide_bar} tick {pos}/{len}");
    let bar =
        ProgressBar::new(runs * length.total()).with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()));
    if bar.is_hidden() {
        eprintln!("running {title}");
    }
    bar.with_message(title).with_finish(ProgressFinish::AndClear)
}

fn measure_memory<T: DeserializeOwned>(subject: &str, numbers: &[u32]) -> Result<T, Failure> {
    let output = sibling_program("memory")?
        .arg(subject)
        .args(numbers.iter().map(u32::to_string))
        .stderr(Stdio::inherit())
        .output()?;
    serde_json::from_slice(&output.stdout).map_err(|_| format!("`memory {subject}` failed: {}", output.status).into())
}

impl Results {
    fn run_decisions(&mut self, options: &Options) -> Result<(), Failure> {
        let length = options.length(decisions::WARM_UP_TICKS);
        let bar = bar("decisions", decisions::CONTENDERS.len() as u64, length);
        let bytes: [u64; decisions::CONTENDERS.len()] =
            measure_memory("decisions", &[options.deciders, length.warm_up.max(1)])?;
        self.decisions = decisions::compare(options.deciders, length, &bytes, |ticks| bar.inc(ticks.into()))?;
        let fastest = |kind| {
            let outcomes = self.decisions.iter().filter(|outcome| outcome.kind == kind);
            outcomes
                .min_by(|one, other| one.ns_per_agent_tick.total_cmp(&other.ns_per_agent_tick))
                .ok_or("no contender")
        };
        let (peer, pique) = (fastest(Kind::Library)?, fastest(Kind::Pique)?);
        let (times, bytes) = ([peer, pique].map(|it| it.ns_per_agent_tick), [peer, pique].map(|it| it.bytes_per_agent));
        self.targets.extend([
            Row::ratio(format!("Decisions, {}'s time over Pique's", peer.name), times, "ns", Bound::AtLeast(30.0)),
            Row::ratio(format!("Decisions, {}'s memory over Pique's", peer.name), bytes, "bytes", Bound::AtLeast(20.0)),
        ]);
        Ok(())
    }

    fn run_movement(&mut self, options: &Options) -> Result<(), Failure> {
        let length = options.length(City::WARM_UP_TICKS);
        let bar = bar("movement", movement::CONTENDERS, length);
        self.movement = movement::compare(options.walkers, length, |ticks| bar.inc(ticks.into()))?;
        for (peer, least) in self.movement[1..].iter().zip([10.0, 50.0]) {
            let measure = format!("{} over the whole city, {} agents", peer.name, options.walkers);
            let times = [peer.median_ms, self.movement[0].median_ms];
            self.targets.push(Row::ratio(measure, times, "ms", Bound::AtLeast(least)));
        }
        Ok(())
    }

    fn run_city(&mut self, options: &Options) -> Result<(), Failure> {
        let length = options.length(City::WARM_UP_TICKS);
        let bar = bar("city", targets::SPEED_RUNS, length);
        self.targets.extend(targets::speed(options.agents, length, || bar.inc(1))?);
        self.targets.extend(measure_memory::<Vec<Row>>("city", &[options.agents, length.warm_up, length.ticks])?);
        Ok(())
    }

    fn write(&self, out: &mut impl Write) -> std::io::Result<()> {
        if !self.decisions.is_empty() {
            writeln!(
                out,
                "{:<22}{:>18}{:>16}{:>12}{:>18}",
                "Decisions", "ns an agent-tick", "bytes an agent", "actions", "checksum"
            )?;
            for decisions::Outcome { name, ns_per_agent_tick, bytes_per_agent, tally, .. } in &self.decisions {
                let (time, bytes) = (figure(*ns_per_agent_tick), figure(*bytes_per_agent));
                writeln!(out, "{name:<22}{time:>18}{bytes:>16}{:>12}  {:016x}", tally.actions, tally.checksum)?;
            }
            writeln!(out)?;
        }
        if !self.movement.is_empty() {
            writeln!(
                out,
                "{:<22}{:>12}{:>12}{:>16}{:>14}{:>14}",
                "Movement", "median, ms", "99th, ms", "metres walked", "walks begun", "stayed put"
            )?;
            for movement::Outcome { name, median_ms, p99_ms, metres, walks, stayed } in &self.movement {
                let (median, p99) = (figure(*median_ms), figure(*p99_ms));
                writeln!(out, "{name:<22}{median:>12}{p99:>12}{metres:>16.0}{walks:>14}{stayed:>14}")?;
            }
            writeln!(out)?;
        }
        write!(out, "{}", targets::table(&self.targets))
    }
}

fn run(options: &Options) -> Result<(), Failure> {
    let mut results = Results::default();
    for part in Part::value_variants().iter().filter(|part| options.only.contains(part)) {
        match part {
            Part::Decisions => results.run_decisions(options)?,
            Part::Movement => results.run_movement(options)?,
            Part::City => results.run_city(options)?,
        }
    }
    let mut out = std::io::stdout();
    if options.json {
        writeln!(out, "{:#}", serde_json::json!(results))?
    } else {
        results.write(&mut out)?
    }
    Ok(())
}

fn main() -> ExitCode {
    let Err(error) = run(&Options::parse()) else { return ExitCode::SUCCESS };
    eprintln!("error: {error}");
    ExitCode::FAILURE
}
