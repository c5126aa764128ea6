//! The panels that a shared page holds. Those of a small world are all stored twice a second. Besides, whoever an event is
//! about has a panel stored in that tick, so that no panel contradicts the events.

use std::collections::BTreeSet;

use pique::{AgentId, EventKind, InterestId, World, inspect};
use serde_json::{Map, Value, json};

use crate::event_log::EventLog;
use crate::hindsight::Hindsight;
use crate::panels::Panels;

/// A world with more agents and instances than this has panels only for events, and with no "why not?".
const MAX_DETAILED_POPULATION: usize = 60;
const WHOLE_SECONDS: f64 = 0.5;
/// The most bytes of each kind of still. Past this, every second whole one is dropped, and no more are stored for events.
const MAX_BYTES: usize = 16 << 20;

pub struct Still {
    pub tick: u64,
    /// The agents and the instances that it has panels for.
    pub subjects: [Vec<u64>; 2],
    is_whole: bool,
    pub json: Vec<u8>,
}

pub struct Stills {
    pub kept: Vec<Still>,
    hindsight: Hindsight,
    /// The number of ticks between whole stills.
    gap: u64,
    bytes_for_events: usize,
}

impl Stills {
    pub fn new(world: &World) -> Self {
        Self {
            kept: Vec::new(),
            hindsight: Hindsight::default(),
            gap: world.tick_at(WHOLE_SECONDS).max(1),
            bytes_for_events: 0,
        }
    }

    /// Stores what is needed of the step that has just run. It returns whether anyone's panel was stored for an event.
    pub fn note(&mut self, world: &World, log: &EventLog, is_first_or_last: bool) -> bool {
        let is_small = inspect::population(world) <= MAX_DETAILED_POPULATION;
        let (mut agents, mut interests) = (BTreeSet::new(), BTreeSet::new());
        for event in world.events().iter().filter(|_| self.bytes_for_events < MAX_BYTES) {
            agents.extend(event.agent.iter().chain(event.target()).map(|agent| agent.id.to_bits()));
            interests.extend(event.interest.iter().map(|interest| interest.id.0));
            if let (true, EventKind::Spawned { .. }, Some(interest)) = (is_small, &event.kind, &event.interest) {
                world.view().agents().for_each(|agent| self.hindsight.note(Some(world), agent.id(), interest.id));
            }
        }
        let has_events = !agents.is_empty() || !interests.is_empty();
        let is_whole = is_first_or_last || world.tick().is_multiple_of(self.gap);
        if is_whole && is_small {
            agents.extend(world.view().agents().map(|agent| agent.id().to_bits()));
            interests.extend(world.view().interests().map(|interest| interest.id().0));
        }
        if has_events || is_whole {
            self.kept.pop_if(|last| last.tick == world.tick());
            let json = self.panels(world, log, [&agents, &interests], is_small).to_string().into_bytes();
            self.bytes_for_events += if has_events { json.len() } else { 0 };
            let subjects = [agents, interests].map(|ids| ids.into_iter().collect());
            self.kept.push(Still { tick: world.tick(), subjects, is_whole: is_whole && !has_events, json });
        }
        if is_whole && self.kept.iter().filter(|it| it.is_whole).map(|it| it.json.len()).sum::<usize>() > MAX_BYTES {
            self.gap = self.gap.saturating_mul(2).min(1 << 48);
            let ends = [self.kept[0].tick, world.tick()];
            self.kept.retain(|it| !it.is_whole || ends.contains(&it.tick) || it.tick.is_multiple_of(self.gap));
        }
        has_events
    }

    fn panels(&self, world: &World, log: &EventLog, [agents, interests]: [&BTreeSet<u64>; 2], asks_why: bool) -> Value {
        let mut panels = Panels::new(world, log, &self.hindsight);
        let entry = |id: u64, panel: Option<Value>| Some((id.to_string(), without_folders(panel?)));
        let agents: Map<_, _> = (agents.iter().map(|&id| (id, AgentId::from_bits(id))))
            .filter_map(|(key, id)| match asks_why {
                true => entry(key, panels.agent(id, None, None)),
                false => entry(key, inspect::agent(world, id).map(|sheet| json!({ "sheet": sheet }))),
            })
            .collect();
        let interests: Map<_, _> = (interests.iter().map(|&id| (id, InterestId(id))))
            .filter_map(|(key, id)| match asks_why {
                true => entry(key, panels.interest(id).or_else(|| panels.gone_interest(id))),
                false => entry(key, inspect::instance(world, id).map(|sheet| json!({ "sheet": sheet }))),
            })
            .collect();
        json!({ "facts": inspect::world_facts(world), "agent": agents, "interest": interests })
    }
}

/// Removes the folders from file paths, so that a shared page does not reveal the layout of its author's machine.
fn without_folders(mut panel: Value) -> Value {
    for why in panel.get_mut("nearby").and_then(Value::as_array_mut).into_iter().flatten() {
        for pointer in ["/answer/findings", "/past/at_first/findings"] {
            for finding in why.pointer_mut(pointer).and_then(Value::as_array_mut).into_iter().flatten() {
                let place = finding["location"].take();
                if let Some(name) = place["path"].as_str().and_then(|path| path.rsplit(['/', '\\']).next()) {
                    finding["location"] = json!({ "path": name, "line": place["line"] });
                }
            }
        }
    }
    panel
}
