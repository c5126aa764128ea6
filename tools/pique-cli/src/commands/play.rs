//! Plays a world or a replay to its end, and writes its transcript, events, summary and save.

use std::collections::BTreeMap;
use std::path::PathBuf;

use pique::{Playback, Value, World};
use pique_demo::{EventCounts, Transcript};
use serde::Serialize;

use super::arguments::parse_seconds;
use super::client::Client;
use super::diagnostic_log::DiagnosticLog;
use super::stream::{Pipe, Stream, is_standard_output};
use super::trace;
use crate::failure::Failure;
use crate::output::{FileOption, check_paths};
use crate::progress::Progress;

#[derive(clap::Args, Default)]
pub struct Output {
    /// Write the events as JSON Lines; `-` is standard output, and turns the transcript off
    #[arg(long, value_name = "FILE")]
    events: Option<PathBuf>,
    /// Write a JSON summary at the end; `-` is standard output, and turns the transcript off
    #[arg(long, value_name = "FILE")]
    summary: Option<PathBuf>,
    /// Write each agent's position and state in every tick as CSV; `-` is standard output, and turns the transcript off
    #[arg(long, value_name = "FILE", conflicts_with = "observer")]
    trace: Option<PathBuf>,
    /// Leave this many seconds between the ticks that are traced
    #[arg(long, value_name = "SECONDS", requires = "trace", value_parser = parse_seconds)]
    trace_every: Option<f64>,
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

impl Output {
    fn streams(&self) -> [FileOption<'_>; 3] {
        [("--events", self.events.as_ref()), ("--summary", self.summary.as_ref()), ("--trace", self.trace.as_ref())]
    }

    fn files(&self) -> Vec<FileOption<'_>> {
        let streamed =
            self.streams().into_iter().filter(|(_, path)| path.is_some_and(|path| !is_standard_output(path)));
        streamed.chain(self.save.as_ref().map(|path| ("--save", Some(path)))).collect()
    }

    /// Checks the output paths before anything is written.
    pub fn check_files(&self, read: FileOption<'_>, also_written: &[FileOption<'_>]) -> Result<(), Failure> {
        check_paths(read, &[&self.files(), also_written].concat())
    }
}

/// Plays up to and including the tick `last`. `must_finish` says that the caller needs the whole run, even if nobody is
/// reading its output any more.
pub fn play(
    source: &mut impl Steppable,
    title: &str,
    last: u64,
    options: &Output,
    must_finish: bool,
) -> Result<(), Failure> {
    let mut client = options.observer.as_deref().map(|name| Client::new(source.world(), name)).transpose()?;
    let is_only_output = !must_finish && options.files().is_empty();
    let [events, summary, trace] =
        options.streams().map(|(_, path)| path.map(|path| Stream::open(path, is_only_output)).transpose());
    let (mut events, mut summary, mut trace) = (events?, summary?, trace?);
    let is_stdout_taken = options.streams().iter().any(|(_, path)| path.is_some_and(|path| is_standard_output(path)));
    let mut transcript = match options.quiet || is_stdout_taken {
        true => None,
        false => Some(Transcript::start(Pipe::standard_output(is_only_output), title, source.world(), last)?),
    };
    let mut progress = Progress::new(title, last.saturating_sub(source.world().tick()), !options.quiet);
    let (mut log, mut counts) = (DiagnosticLog::default(), EventCounts::default());
    let trace_period = source.world().tick_at(options.trace_every.unwrap_or(0.0)).max(1);
    trace.iter_mut().try_for_each(|out| out.write(trace::write_header))?;
    while source.world().tick() <= last {
        let (tick, now) = (source.world().tick(), source.world().view().time());
        match source.step() {
            Ok(true) => {}
            Ok(false) => break,
            Err(error) => {
                // What came before the tick at which a replay differs shows how it came to differ.
                events.into_iter().chain(trace).try_for_each(Stream::finish)?;
                return Err(error.into());
            }
        }
        let world = source.world();
        let tick_events = client.as_mut().map_or(Ok(world.events()), |client| client.receive(world))?;
        counts.add(tick_events);
        if let Some(out) = &mut events {
            tick_events.iter().try_for_each(|event| out.write_json(event))?;
        }
        if let Some(out) = trace.as_mut().filter(|_| tick.is_multiple_of(trace_period)) {
            out.write(|out| trace::write_rows(out, world))?;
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
    events.into_iter().chain(trace).try_for_each(Stream::finish)?;
    summary.iter_mut().try_for_each(|out| out.write_json(&Summary::new(source.world(), &counts.0)))?;
    summary.into_iter().try_for_each(Stream::finish)?;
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
