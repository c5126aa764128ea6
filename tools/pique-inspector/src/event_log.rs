//! A bounded log of the events and sounds of the ticks that have run.

use std::cell::OnceCell;
use std::collections::{BTreeMap, VecDeque};

use pique::inspect::{self, Sound};
use pique::{AgentId, Event, EventKind, InterestId, World};
use serde::Serialize;

use crate::filter::{Filter, Names};

const MAX_EVENTS: usize = 50_000;
const MAX_SOUNDS: usize = 10_000;
/// How many of the matching events before the present tick are listed, and how many after it.
const ROWS_BEFORE_AND_AFTER: (usize, usize) = (150, 30);
/// The timeline is divided into this many buckets, in which matching events are marked.
const TIMELINE_BUCKETS: u64 = 400;

struct Entry {
    event: Event,
    /// The event's kind, sentence and label in lower case, which is made when the event is first searched.
    searched: OnceCell<String>,
}

impl Entry {
    fn searched(&self) -> &str {
        let label = self.event.interest.as_ref().and_then(|it| it.label.as_deref()).unwrap_or_default();
        self.searched.get_or_init(|| format!("{} {} {label}", self.event.kind.name(), self.event).to_lowercase())
    }
}

/// An event, as the page lists it.
#[derive(Clone, Serialize)]
pub struct Row {
    tick: u64,
    kind: &'static str,
    text: String,
    agent: Option<u64>,
    target: Option<u64>,
    interest: Option<u64>,
    label: Option<String>,
    /// The event's place among those of its tick.
    place: usize,
    /// The pattern by which a scenario could expect the event.
    #[serde(skip_serializing_if = "Option::is_none")]
    pattern: Option<String>,
}

impl From<&Entry> for Row {
    fn from(Entry { event, .. }: &Entry) -> Self {
        let [agent, target] = [event.agent.as_ref(), event.target()].map(|it| it.map(|it| it.id.to_bits()));
        let label = event.interest.as_ref().and_then(|it| it.label.as_deref()).map(str::to_owned);
        let (interest, text) = (event.interest.as_ref().map(|it| it.id.0), event.to_string());
        Self {
            tick: event.tick,
            kind: event.kind.name(),
            text,
            agent,
            target,
            interest,
            label,
            place: 0,
            pattern: None,
        }
    }
}

#[derive(Serialize)]
pub struct Listing {
    total: usize,
    /// The number of matching events before the first row.
    first: usize,
    /// The number of events that the log has had to drop, matching or not.
    dropped: u64,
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
    pub dropped: u64,
    pub names: Names,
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
        self.dropped += self.entries.drain(..self.entries.len().saturating_sub(MAX_EVENTS)).len() as u64;
        self.sounds.drain(..self.sounds.len().saturating_sub(MAX_SOUNDS));
        true
    }

    /// Removes a tick and all later ticks.
    pub fn truncate(&mut self, tick: u64) {
        self.entries.truncate(self.first_at(tick));
        self.sounds.truncate(self.sounds.partition_point(|sound| sound.tick < tick));
        self.end = self.end.min(tick);
    }

    pub fn has_events_from(&self, tick: u64) -> bool {
        self.first_at(tick) < self.entries.len()
    }

    fn first_at(&self, tick: u64) -> usize {
        self.entries.partition_point(|entry| entry.event.tick < tick)
    }

    fn within(&self, ticks: std::ops::Range<u64>) -> impl DoubleEndedIterator<Item = &Entry> {
        self.entries.range(self.first_at(ticks.start)..self.first_at(ticks.end.max(ticks.start)))
    }

    /// Returns the first event in a range of ticks that matches a filter. The filters are tried in order.
    pub fn find<'a>(&self, ticks: std::ops::Range<u64>, mut filters: impl Iterator<Item = &'a Filter>) -> Option<Row> {
        filters.find_map(|filter| self.within(ticks.clone()).find(self.matcher(filter))).map(Row::from)
    }

    fn matcher(&self, filter: &Filter) -> impl Fn(&&Entry) -> bool {
        let matches = filter.matcher(&self.names);
        move |entry| matches(&entry.event, &|| entry.searched())
    }

    /// Returns the events that spawned instances in a range of ticks, newest first.
    pub fn spawns(&self, ticks: std::ops::Range<u64>) -> impl Iterator<Item = &Event> {
        self.within(ticks)
            .rev()
            .map(|entry| &entry.event)
            .filter(|event| matches!(event.kind, EventKind::Spawned { .. }))
    }

    /// Returns the events between an agent and an instance in a range of ticks, and the instance's removal.
    pub fn between(
        &self,
        agent: AgentId,
        interest: InterestId,
        ticks: std::ops::Range<u64>,
    ) -> impl Iterator<Item = &Event> {
        self.within(ticks).map(|entry| &entry.event).filter(move |event| {
            event.interest.as_ref().is_some_and(|it| it.id == interest)
                && (event.agent.as_ref().is_some_and(|it| it.id == agent)
                    || matches!(event.kind, EventKind::Removed { .. }))
        })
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

    /// Lists a page of the matching events. It starts after `from` of them, or else it is around the tick `now`.
    pub fn list(&self, filter: &Filter, now: u64, from: Option<usize>) -> Listing {
        let matching: Vec<&Entry> = self.entries.iter().filter(self.matcher(filter)).collect();
        let (before, after) = ROWS_BEFORE_AND_AFTER;
        let present = matching.partition_point(|entry| entry.event.tick < now);
        let start = from.unwrap_or(present.saturating_sub(before)).min(matching.len().saturating_sub(1));
        let rows = &matching[start..matching.len().min(from.map_or(present, |_| start + before) + after)];
        let first = self.entries.front().map_or(0, |entry| entry.event.tick);
        let bucket = self.end.saturating_sub(first) / TIMELINE_BUCKETS + 1;
        let mut marks: Vec<(u64, &'static str)> = Vec::new();
        for Entry { event, .. } in &matching {
            let (tick, kind) = (event.tick, event.kind.name());
            if !marks.iter().rev().take_while(|mark| mark.0 / bucket == tick / bucket).any(|mark| mark.1 == kind) {
                marks.push((tick, kind));
            }
        }
        let rows = rows.iter().map(|&entry| {
            let place =
                self.within(entry.event.tick..entry.event.tick + 1).take_while(|it| !std::ptr::eq(*it, entry)).count();
            Row { place, pattern: Some(crate::event_pattern::pattern(&entry.event)), ..entry.into() }
        });
        Listing { total: matching.len(), first: start, dropped: self.dropped, rows: rows.collect(), marks }
    }

    pub fn rows(&self) -> impl Iterator<Item = Row> {
        self.entries.iter().map(Row::from)
    }
}
