//! Plays a world or a replay to its end, and writes and tells what happened.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use pique::{Event, Playback, Value, World};
use serde::Serialize;

use crate::Failure;
use crate::check::counted;
use crate::client::Client;
use crate::progress::Progress;
use crate::report::{RunFaults, plain};

/// Nobody reads further than this, and a crowd would fill the screen for hours.
const MOST_LINES_TOLD: usize = 2000;

#[derive(clap::Args, Default)]
pub struct Output {
    /// Write the events as JSON Lines; `-` is standard output, and turns the telling off
    #[arg(long, value_name = "FILE")]
    events: Option<PathBuf>,
    /// Write a JSON summary at the end; `-` is standard output, and turns the telling off
    #[arg(long, value_name = "FILE")]
    summary: Option<PathBuf>,
    /// Save the world at the end
    #[arg(long, value_name = "FILE")]
    save: Option<PathBuf>,
    /// Give what this one of the scenario's observers is told, in place of all the events
    #[arg(long, value_name = "NAME")]
    observer: Option<String>,
    /// Tell nothing, and show no progress
    #[arg(long, short)]
    quiet: bool,
    /// Stop at this time in place of the scenario's or the replay's
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    pub until: Option<f64>,
}

pub fn seconds(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|seconds| (0.0..=1e9).contains(seconds)).ok_or("it must be a number from 0 to 1000000000")
}

/// Whatever can be stepped.
pub trait Source {
    fn world(&self) -> &World;
    /// Says whether there was another step.
    fn step(&mut self) -> Result<bool, pique::Error>;
}

impl Source for World {
    fn world(&self) -> &World {
        self
    }

    fn step(&mut self) -> Result<bool, pique::Error> {
        World::step(self);
        Ok(true)
    }
}

impl Source for Playback {
    fn world(&self) -> &World {
        Playback::world(self)
    }

    fn step(&mut self) -> Result<bool, pique::Error> {
        Playback::step(self)
    }
}

/// An option with the file that it names, if it was given.
pub type Named<'a> = (&'static str, Option<&'a PathBuf>);

impl Output {
    /// Refuses, before anything is written, a file that two options name, or that could not be written at the end.
    /// A save may take the place of the one that was loaded.
    pub fn check_files(&self, read: Named<'_>, also_written: &[Named<'_>]) -> Result<(), Failure> {
        let at_the_end = || [("--save", self.save.as_ref())].into_iter().chain(also_written.iter().copied());
        let streamed = [("--events", &self.events), ("--summary", &self.summary)];
        let streamed = streamed.map(|(option, path)| (option, path.as_ref().filter(|path| !is_standard_output(path))));
        streamed
            .into_iter()
            .chain(at_the_end())
            .filter_map(|(_, path)| path)
            .try_for_each(|path| crate::spare_packs(path))?;
        let mut taken = BTreeMap::new();
        for (option, path) in [read].into_iter().chain(streamed).chain(at_the_end()) {
            let Some(path) = path.filter(|path| !path.exists() || path.is_file()) else { continue };
            let real = path.canonicalize().or_else(|_| std::path::absolute(path)).unwrap_or_else(|_| path.clone());
            if let Some(other) = taken.insert(real, option).filter(|&other| (other, option) != ("--load", "--save")) {
                return Err(Failure::Call(format!("`{other}` and `{option}` name the same file")));
            }
        }
        for path in at_the_end().filter_map(|(_, path)| path) {
            let has_folder = path.parent().is_some_and(|folder| folder.as_os_str().is_empty() || folder.is_dir());
            if path.is_dir() || !has_folder {
                let cause = if path.is_dir() { "it is a folder" } else { "its folder does not exist" };
                return Err(Failure::Content(format!("cannot write `{}`: {cause}", path.display())));
            }
        }
        Ok(())
    }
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

/// Plays up to and including the tick `last`.
pub fn play(source: &mut impl Source, title: &str, last: u64, options: &Output) -> Result<(), Failure> {
    let mut client = options.observer.as_deref().map(|name| Client::new(source.world(), name)).transpose()?;
    let mut events = options.events.as_deref().map(open).transpose()?;
    let summary = options.summary.as_deref().map(open).transpose()?;
    let is_told = !options.quiet && !options.events.iter().chain(&options.summary).any(|path| is_standard_output(path));
    let mut teller = Teller { lines_left: if is_told { MOST_LINES_TOLD } else { 0 } };
    if is_told {
        let (world, title) = (source.world(), plain(title));
        let seconds = (last as f64 * 100.0 / world.settings().rate).round() / 100.0;
        writeln!(std::io::stdout(), "{title}: {}, {seconds} s\n", counted(world.view().agents().count(), "agent"))?;
    }
    let mut progress = Progress::new(title, last.saturating_sub(source.world().tick()), !options.quiet);
    let (mut faults, mut counts) = (RunFaults::default(), BTreeMap::<&str, u64>::new());
    while source.world().tick() <= last {
        let now = source.world().view().time();
        if !source.step()? {
            break;
        }
        let world = source.world();
        let happened = client.as_mut().map_or(Ok(world.events()), |client| client.follow(world))?;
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
    options.save.iter().try_for_each(|path| source.world().save().write(path))?;
    events.iter_mut().try_for_each(Write::flush)?;
    if let Some(mut out) = summary {
        write_line(&mut out, &Summary::new(source.world(), &counts))?;
        out.flush()?;
    }
    if is_told {
        let count = |kind| counts.get(kind).copied().unwrap_or(0);
        let all = counted(counts.values().sum::<u64>() as usize, "event");
        let (activations, completed) = (counted(count("activated") as usize, "activation"), count("completed"));
        writeln!(
            std::io::stdout(),
            "\n{all} and {activations}: {completed} completed, {} cancelled.",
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
    fn new(world: &'a World, counts: &'a BTreeMap<&'a str, u64>) -> Self {
        let agents = world.listed_agents().map(|agent| {
            let (at, facing, alert) = (agent.position(), agent.facing(), agent.alert());
            (
                agent.name(),
                AgentSummary { at, facing, alert, tags: agent.tags().collect(), facts: agent.facts().collect() },
            )
        });
        let state_hash = format!("{:016x}", world.state_hash());
        Self {
            ticks: world.tick().saturating_sub(1),
            state_hash,
            counts,
            agents: agents.collect(),
            world: world.view().facts().collect(),
        }
    }
}
