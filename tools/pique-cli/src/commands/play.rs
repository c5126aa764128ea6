//! Plays a world or a replay to its end, and writes its transcript, events, summary and save.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use pique::{Playback, Value, World};
use pique_demo::{EventCounts, Transcript};
use serde::Serialize;

use super::client::Client;
use super::diagnostic_log::DiagnosticLog;
use crate::failure::Failure;
use crate::progress::Progress;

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
    #[arg(long, value_name = "SECONDS", value_parser = parse_seconds)]
    pub until: Option<f64>,
}

pub fn parse_seconds(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|seconds| (0.0..=1e9).contains(seconds)).ok_or("it must be a number from 0 to 1000000000")
}

/// A simulation that can be stepped: a live world or a replay.
pub trait Steppable {
    fn world(&self) -> &World;
    /// Runs one step, or returns false if there are no steps left.
    fn step(&mut self) -> Result<bool, pique::Error>;
}

impl Steppable for World {
    fn world(&self) -> &World {
        self
    }

    fn step(&mut self) -> Result<bool, pique::Error> {
        World::step(self);
        Ok(true)
    }
}

impl Steppable for Playback {
    fn world(&self) -> &World {
        Playback::world(self)
    }

    fn step(&mut self) -> Result<bool, pique::Error> {
        Playback::step(self)
    }
}

/// The name of a command-line option, and the path that was given for it.
pub type FileOption<'a> = (&'static str, Option<&'a PathBuf>);

impl Output {
    /// Checks the output paths before anything is written. It refuses a file that two options name, and a file that
    /// could not be written when the run ends. `--save` may overwrite the file that `--load` read.
    pub fn check_files(&self, read: FileOption<'_>, also_written: &[FileOption<'_>]) -> Result<(), Failure> {
        let written_last = || [("--save", self.save.as_ref())].into_iter().chain(also_written.iter().copied());
        let streamed = [("--events", &self.events), ("--summary", &self.summary)];
        let streamed = streamed.map(|(option, path)| (option, path.as_ref().filter(|path| !is_standard_output(path))));
        streamed
            .into_iter()
            .chain(written_last())
            .filter_map(|(_, path)| path)
            .try_for_each(|path| crate::packs::refuse_pack_file_name(path))?;
        let mut taken = BTreeMap::new();
        for (option, path) in [read].into_iter().chain(streamed).chain(written_last()) {
            let Some(path) = path.filter(|path| !path.exists() || path.is_file()) else { continue };
            let real = path.canonicalize().or_else(|_| std::path::absolute(path)).unwrap_or_else(|_| path.clone());
            if let Some(other) = taken.insert(real, option).filter(|&other| (other, option) != ("--load", "--save")) {
                return Err(Failure::Usage(format!("`{other}` and `{option}` name the same file")));
            }
        }
        for path in written_last().filter_map(|(_, path)| path) {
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

/// Opens an output. Call it before the run starts, so that a bad path does not waste a long run.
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
pub fn play(source: &mut impl Steppable, title: &str, last: u64, options: &Output) -> Result<(), Failure> {
    let mut client = options.observer.as_deref().map(|name| Client::new(source.world(), name)).transpose()?;
    let mut events = options.events.as_deref().map(open).transpose()?;
    let summary = options.summary.as_deref().map(open).transpose()?;
    let is_stdout_taken = options.events.iter().chain(&options.summary).any(|path| is_standard_output(path));
    let mut transcript = match options.quiet || is_stdout_taken {
        true => None,
        false => Some(Transcript::start(std::io::stdout(), title, source.world(), last)?),
    };
    let mut progress = Progress::new(title, last.saturating_sub(source.world().tick()), !options.quiet);
    let (mut log, mut counts) = (DiagnosticLog::default(), EventCounts::default());
    while source.world().tick() <= last {
        let now = source.world().view().time();
        if !source.step()? {
            break;
        }
        let world = source.world();
        let tick_events = client.as_mut().map_or(Ok(world.events()), |client| client.receive(world))?;
        counts.add(tick_events);
        if let Some(out) = &mut events {
            tick_events.iter().try_for_each(|event| write_line(out, event))?;
        }
        if let Some(transcript) = &mut transcript
            && !transcript.is_full()
            && !tick_events.is_empty()
        {
            progress.suspend(|| transcript.write_tick(tick_events))?;
        }
        log.print_new(world.diagnostics(), now);
        progress.advance();
    }
    drop(progress);
    if let Some(path) = &options.save {
        source.world().save().write(path)?;
    }
    if let Some(out) = &mut events {
        out.flush()?;
    }
    if let Some(mut out) = summary {
        write_line(&mut out, &Summary::new(source.world(), &counts.0))?;
        out.flush()?;
    }
    if let Some(transcript) = transcript {
        transcript.finish(&counts)?;
    }
    Ok(())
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
