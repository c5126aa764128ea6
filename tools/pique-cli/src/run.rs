//! `pique run` and `pique demo`.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use pique::{Event, Extensions, Pack, Scenario, Value, World};
use serde::Serialize;

use crate::check::counted;
use crate::client::Client;
use crate::progress::Progress;
use crate::report::{RunFaults, plain};
use crate::{Failure, ThreadCount, load};

const DEMO: &str = include_str!("../../../content/demo/night_watch.ron");
/// Nobody reads further than this, and a crowd would fill the screen for hours.
const MOST_LINES_TOLD: usize = 2000;

#[derive(clap::Args, Default)]
pub struct Options {
    /// The pack's folder
    pack: PathBuf,
    /// The scenario; it may be left out if the pack has only one
    scenario: Option<String>,
    /// Write the events as JSON Lines; `-` is standard output, and turns the telling off
    #[arg(long, value_name = "FILE")]
    events: Option<PathBuf>,
    /// Write a JSON summary at the end; `-` is standard output, and turns the telling off
    #[arg(long, value_name = "FILE")]
    summary: Option<PathBuf>,
    /// Tell nothing, and show no progress
    #[arg(long, short)]
    quiet: bool,
    /// Use this seed in place of the scenario's
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Stop at this time in place of the scenario's
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    until: Option<f64>,
    /// Give what this one of the scenario's observers is told, in place of all the events
    #[arg(long, value_name = "NAME")]
    observer: Option<String>,
    #[command(flatten)]
    threads: ThreadCount,
}

fn seconds(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|seconds| (0.0..=1e9).contains(seconds)).ok_or("it must be a number from 0 to 1000000000")
}

pub fn demo() -> Result<(), Failure> {
    let pack = Pack::from_files([("night_watch.ron", DEMO)], &Extensions::default())?;
    play(pack.scenario("night_watch")?, &Options::default())?;
    let source = "All of that came from one data file, content/demo/night_watch.ron.";
    Ok(writeln!(std::io::stdout(), "\n{source} Change it, and try `pique run content/demo`.")?)
}

pub fn run(options: &Options) -> Result<(), Failure> {
    let pack = load(&options.pack)?;
    let scenario = match (&options.scenario, pack.scenarios()) {
        (Some(name), _) => pack.scenario(name)?,
        (None, [only]) => only,
        (None, []) => return Err(Failure::Content("this pack has no scenario to run".to_owned())),
        (None, several) => {
            let names: Vec<&str> = several.iter().map(Scenario::name).collect();
            return Err(Failure::Call(format!("this pack has several scenarios, so name one: {}", names.join(", "))));
        }
    };
    play(scenario, options)
}

fn is_standard_output(path: &Path) -> bool {
    path.as_os_str() == "-"
}

/// Opened before the run, so that a long one is not lost to a bad path.
fn open(path: &Path) -> Result<BufWriter<Box<dyn Write>>, Failure> {
    if is_standard_output(path) {
        return Ok(BufWriter::new(Box::new(std::io::stdout())));
    }
    let file =
        File::create(path).map_err(|error| Failure::Content(format!("cannot write `{}`: {error}", path.display())))?;
    Ok(BufWriter::new(Box::new(file)))
}

fn write_line(out: &mut impl Write, value: &impl Serialize) -> std::io::Result<()> {
    serde_json::to_writer(&mut *out, value)?;
    out.write_all(b"\n")
}

fn play(scenario: &Scenario, options: &Options) -> Result<(), Failure> {
    if options.events.as_ref().is_some_and(|path| !is_standard_output(path) && options.summary.as_ref() == Some(path)) {
        return Err(Failure::Call("`--events` and `--summary` name the same file".to_owned()));
    }
    let mut settings = scenario.settings();
    (settings.seed, settings.threads) = (options.seed.unwrap_or(settings.seed), options.threads.start()?);
    let mut world = World::from_scenario(scenario, settings)?;
    let mut client = options.observer.as_deref().map(|name| Client::new(&world, name)).transpose()?;
    let mut events = options.events.as_deref().map(open).transpose()?;
    let summary = options.summary.as_deref().map(open).transpose()?;
    let is_told = !options.quiet && !options.events.iter().chain(&options.summary).any(|path| is_standard_output(path));
    let mut teller = Teller { lines_left: if is_told { MOST_LINES_TOLD } else { 0 } };

    let seconds = options.until.unwrap_or(scenario.seconds());
    let last = world.tick_at(seconds);
    if is_told {
        writeln!(
            std::io::stdout(),
            "{}: {}, {seconds} s\n",
            plain(scenario.name()),
            counted(world.view().agents().count(), "agent")
        )?;
    }
    let (mut faults, mut progress) = (RunFaults::default(), Progress::new(scenario.name(), last, !options.quiet));
    let mut counts = BTreeMap::<&str, u64>::new();
    while world.tick() <= last {
        let now = world.view().time();
        world.step();
        let happened = client.as_mut().map_or(Ok(world.events()), |client| client.follow(&world))?;
        for event in happened {
            *counts.entry(event.kind.name()).or_default() += 1;
            events.iter_mut().try_for_each(|out| write_line(out, event))?;
        }
        if teller.lines_left > 0 && !happened.is_empty() {
            progress.aside(|| teller.tell(happened))?;
        }
        faults.show_new(world.diagnostics(), now);
        progress.advance();
    }
    drop(progress);

    events.iter_mut().try_for_each(Write::flush)?;
    if let Some(mut out) = summary {
        write_line(&mut out, &Summary::new(scenario, &world, &counts))?;
        out.flush()?;
    }
    if is_told {
        let count = |kind| counts.get(kind).copied().unwrap_or(0);
        let (all, activations) = (
            counted(counts.values().sum::<u64>() as usize, "event"),
            counted(count("activated") as usize, "activation"),
        );
        writeln!(
            std::io::stdout(),
            "\n{all} and {activations}: {} completed, {} cancelled.",
            count("completed"),
            count("cancelled")
        )?;
    }
    Ok(())
}

struct Teller {
    lines_left: usize,
}

impl Teller {
    /// Tells one tick's events, with the time beside the first.
    fn tell(&mut self, events: &[Event]) -> std::io::Result<()> {
        let mut out = BufWriter::new(std::io::stdout().lock());
        for (index, event) in events.iter().take(self.lines_left).enumerate() {
            let time = if index == 0 { format!("{:.2} s", event.time) } else { String::new() };
            writeln!(out, "{time:>9}  {}", plain(&event.to_string()))?;
        }
        self.lines_left = self.lines_left.saturating_sub(events.len());
        if self.lines_left == 0 {
            writeln!(
                out,
                "The telling stops after {MOST_LINES_TOLD} events, and the run goes on. `--events FILE` writes them all."
            )?;
        }
        out.flush()
    }
}

#[derive(Serialize)]
struct Summary<'a> {
    ticks: u64,
    state_hash: String,
    counts: &'a BTreeMap<&'a str, u64>,
    agents: BTreeMap<&'a str, AgentSummary<'a>>,
    world: BTreeMap<&'a str, Value>,
}

#[derive(Serialize)]
struct AgentSummary<'a> {
    at: [f32; 3],
    facing: f32,
    tags: Vec<&'a str>,
    alert: &'a str,
    facts: BTreeMap<&'a str, Value>,
}

impl<'a> Summary<'a> {
    fn new(scenario: &Scenario, world: &'a World, counts: &'a BTreeMap<&'a str, u64>) -> Self {
        let agents = scenario.listed_agents().filter_map(|id| world.view().agent(id)).map(|agent| {
            let (at, facing, alert) = (agent.position(), agent.facing(), agent.alert());
            (
                agent.name(),
                AgentSummary { at, facing, alert, tags: agent.tags().collect(), facts: agent.facts().collect() },
            )
        });
        let state_hash = format!("{:016x}", world.state_hash());
        Self {
            ticks: world.tick() - 1,
            state_hash,
            counts,
            agents: agents.collect(),
            world: world.view().facts().collect(),
        }
    }
}
