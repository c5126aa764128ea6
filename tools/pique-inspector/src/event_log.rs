//! A bounded log of the events and sounds of the ticks that have run.

use std::cell::OnceCell;
use std::collections::{BTreeMap, VecDeque};

use pique::inspect::{self, Sound};
use pique::{Event, EventKind, World};
use serde::{Deserialize, Serialize};

const MAX_EVENTS: usize = 50_000;
const MAX_SOUNDS: usize = 10_000;
/// How many of the matching events before the present tick are listed, and how many after it.
const ROWS_BEFORE_AND_AFTER: (usize, usize) = (150, 30);
/// The timeline is divided into this many buckets, in which matching events are marked.
const TIMELINE_BUCKETS: u64 = 400;

/// Selects the events to list, or to break on. The default matches every event.
#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Filter {
    kinds: Vec<String>,
    /// The words that an event's sentence must all contain, ignoring case.
    text: String,
    agent: Option<u64>,
    interest: Option<u64>,
}

pub struct Entry {
    event: Event,
    /// The event's sentence in lower case, which is made when the event is first searched.
    searched: OnceCell<String>,
}

impl Filter {
    fn matcher(&self) -> impl Fn(&&Entry) -> bool {
        let words: Vec<String> = self.text.split_whitespace().map(str::to_lowercase).collect();
        move |Entry { event, searched }: &&Entry| {
            let has = |word: &String| searched.get_or_init(|| event.to_string().to_lowercase()).contains(word);
            (self.kinds.is_empty() || self.kinds.iter().any(|kind| kind == event.kind.name()))
                && self.agent.is_none_or(|id| event.agent.as_ref().is_some_and(|agent| agent.id.to_bits() == id))
                && self.interest.is_none_or(|id| event.interest.as_ref().is_some_and(|interest| interest.id.0 == id))
                && words.iter().all(has)
        }
    }
}

/// An event, as the page lists it.
#[derive(Clone, Serialize)]
pub struct Row {
    tick: u64,
    kind: &'static str,
    text: String,
    agent: Option<u64>,
    interest: Option<u64>,
}

impl From<&Entry> for Row {
    fn from(Entry { event, .. }: &Entry) -> Self {
        let (agent, interest) = (event.agent.as_ref(), event.interest.as_ref());
        let (agent, interest) = (agent.map(|it| it.id.to_bits()), interest.map(|it| it.id.0));
        Self { tick: event.tick, kind: event.kind.name(), text: event.to_string(), agent, interest }
    }
}

#[derive(Serialize)]
pub struct Listing {
    total: usize,
    rows: Vec<Row>,
    /// The ticks and kinds of event to mark on the timeline, with at most one of each kind in a bucket.
    marks: Vec<(u64, &'static str)>,
}

#[derive(Default)]
pub struct EventLog {
    entries: VecDeque<Entry>,
    sounds: VecDeque<Sound>,
    /// The first tick that has not been recorded.
    end: u64,
}

impl EventLog {
    /// Records the world's last step, unless that tick is in the log already. Returns whether the step was new.
    pub fn record(&mut self, world: &World) -> bool {
        if world.tick() <= self.end {
            return false;
        }
        self.end = world.tick();
        self.entries
            .extend(world.events().iter().map(|event| Entry { event: event.clone(), searched: OnceCell::new() }));
        self.sounds.extend(inspect::sounds(world));
        self.entries.drain(..self.entries.len().saturating_sub(MAX_EVENTS));
        self.sounds.drain(..self.sounds.len().saturating_sub(MAX_SOUNDS));
        true
    }

    /// Removes a tick and all later ticks.
    pub fn truncate(&mut self, tick: u64) {
        self.entries.truncate(self.first_at(tick));
        self.sounds.truncate(self.sounds.partition_point(|sound| sound.tick < tick));
        self.end = self.end.min(tick);
    }

    fn first_at(&self, tick: u64) -> usize {
        self.entries.partition_point(|entry| entry.event.tick < tick)
    }

    fn within(&self, ticks: std::ops::Range<u64>) -> impl DoubleEndedIterator<Item = &Entry> {
        self.entries.range(self.first_at(ticks.start)..self.first_at(ticks.end.max(ticks.start)))
    }

    /// Returns the first event in a range of ticks that matches a filter. The filters are tried in order.
    pub fn find(&self, ticks: std::ops::Range<u64>, filters: &[Filter]) -> Option<Row> {
        filters.iter().find_map(|filter| self.within(ticks.clone()).find(filter.matcher())).map(Row::from)
    }

    /// Returns the sounds in a range of ticks, newest first.
    pub fn sounds(&self, ticks: std::ops::Range<u64>) -> impl Iterator<Item = Sound> {
        let end = self.sounds.partition_point(|sound| sound.tick < ticks.end);
        self.sounds.range(..end).rev().take_while(move |sound| sound.tick >= ticks.start).copied()
    }

    /// Returns the last line that each of the speakers began before a tick.
    pub fn lines(&self, speakers: &[u64], before: u64) -> BTreeMap<u64, &str> {
        let mut lines = BTreeMap::new();
        for Entry { event, .. } in self.within(0..before).rev() {
            if lines.len() == speakers.len() {
                break;
            }
            if let (EventKind::Said { text, .. }, Some(agent)) = (&event.kind, &event.agent)
                && speakers.contains(&agent.id.to_bits())
            {
                lines.entry(agent.id.to_bits()).or_insert(text.as_str());
            }
        }
        lines
    }

    /// Lists the matching events around the tick `now`.
    pub fn list(&self, filter: &Filter, now: u64) -> Listing {
        let matching: Vec<&Entry> = self.entries.iter().filter(filter.matcher()).collect();
        let present = matching.partition_point(|entry| entry.event.tick < now);
        let rows = &matching
            [present.saturating_sub(ROWS_BEFORE_AND_AFTER.0)..matching.len().min(present + ROWS_BEFORE_AND_AFTER.1)];
        let first = self.entries.front().map_or(0, |entry| entry.event.tick);
        let bucket = self.end.saturating_sub(first) / TIMELINE_BUCKETS + 1;
        let mut marks: Vec<(u64, &'static str)> = Vec::new();
        for Entry { event, .. } in &matching {
            let (tick, kind) = (event.tick, event.kind.name());
            if !marks.iter().rev().take_while(|mark| mark.0 / bucket == tick / bucket).any(|mark| mark.1 == kind) {
                marks.push((tick, kind));
            }
        }
        Listing { total: matching.len(), rows: rows.iter().map(|&entry| entry.into()).collect(), marks }
    }

    pub fn rows(&self) -> impl Iterator<Item = Row> {
        self.entries.iter().map(Row::from)
    }
}
