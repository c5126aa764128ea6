//! Prints a run for a person to read: a heading, a line for each event, and the totals.

use std::collections::BTreeMap;
use std::io::{self, BufWriter, Write};

use pique::{Event, World};

use crate::text::{count_noun, escape_controls};

/// A transcript stops after this many events, because a crowd would fill the screen for hours.
const MAX_LINES: usize = 2000;

/// The number of events of each kind in a run, by the kind's name.
#[derive(Default)]
pub struct EventCounts(pub BTreeMap<&'static str, u64>);

impl EventCounts {
    /// Counts one tick's events.
    pub fn add(&mut self, events: &[Event]) {
        for event in events {
            *self.0.entry(event.kind.name()).or_default() += 1;
        }
    }
}

/// A transcript that is being written. It is flushed after each tick, so that a slow run can be watched.
pub struct Transcript<W: Write> {
    out: BufWriter<W>,
    lines_left: usize,
}

impl<W: Write> Transcript<W> {
    /// Writes the heading of a run that will end at `last_tick`.
    pub fn start(out: W, title: &str, world: &World, last_tick: u64) -> io::Result<Self> {
        let mut out = BufWriter::new(out);
        let seconds = (last_tick as f64 * 100.0 / world.settings().rate).round() / 100.0;
        let agents = count_noun(world.view().agents().count(), "agent");
        writeln!(out, "{}: {agents}, {seconds} s\n", escape_controls(title))?;
        out.flush()?;
        Ok(Self { out, lines_left: MAX_LINES })
    }

    /// Returns whether the transcript has reached its limit, after which it ignores events.
    pub fn is_full(&self) -> bool {
        self.lines_left == 0
    }

    /// Writes one tick's events, with the time beside the first.
    pub fn write_tick(&mut self, events: &[Event]) -> io::Result<()> {
        if self.is_full() {
            return Ok(());
        }
        for (index, event) in events.iter().take(self.lines_left).enumerate() {
            let time = if index == 0 { format!("{:.2} s", event.time) } else { String::new() };
            writeln!(self.out, "{time:>9}  {}", escape_controls(&event.to_string()))?;
        }
        self.lines_left = self.lines_left.saturating_sub(events.len());
        if self.is_full() {
            writeln!(
                self.out,
                "The output stops after {MAX_LINES} events, and the run goes on. `--events FILE` writes them all."
            )?;
        }
        self.out.flush()
    }

    /// Writes the totals of the run.
    pub fn finish(mut self, EventCounts(counts): &EventCounts) -> io::Result<()> {
        let count = |kind| counts.get(kind).copied().unwrap_or(0);
        let events = count_noun(counts.values().sum::<u64>() as usize, "event");
        let activations = count_noun(count("activated") as usize, "activation");
        let (completed, cancelled) = (count("completed"), count("cancelled"));
        writeln!(self.out, "\n{events} and {activations}: {completed} completed, {cancelled} cancelled.")?;
        self.out.flush()
    }
}
