//! Helpers that run scenarios and load the packs that several tests share.

use pique::{Event, Judge, Pack, Scenario, World};

pub fn fixture(name: &str) -> Pack {
    Pack::load(format!("{}/packs/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap_or_else(|error| panic!("{error}"))
}

/// One of the packs in `content`.
pub fn content(name: &str) -> Pack {
    fixture(&format!("../../content/{name}"))
}

pub fn pack(text: &str) -> Pack {
    Pack::from_ron(text).unwrap_or_else(|error| panic!("{error}"))
}

pub fn world_of(scenario: &Scenario) -> World {
    World::from_scenario(scenario, scenario.settings()).unwrap()
}

/// Steps up to and including the tick at `seconds`, and gives the events.
pub fn run_until(world: &mut World, seconds: f64) -> Vec<Event> {
    let mut events = Vec::new();
    while world.tick() <= world.tick_at(seconds) {
        world.step();
        events.extend_from_slice(world.events());
    }
    events
}

pub fn of_kind<'a>(events: &'a [Event], kind: &str) -> Vec<&'a Event> {
    events.iter().filter(|event| event.kind.name() == kind).collect()
}

/// The failed expectations of a run, followed by its event log if there are any.
pub fn failures(scenario: &Scenario, judge: &Judge, events: &[Event]) -> String {
    let verdicts = judge.verdicts();
    assert!(!verdicts.is_empty(), "`{}` expects nothing", scenario.name());
    let mut lines: Vec<String> = verdicts.into_iter().filter_map(|verdict| verdict.failure).collect();
    if !lines.is_empty() {
        lines.extend(events.iter().take(60).map(|event| format!("    {:6.2} {event}", event.time)));
    }
    lines.iter().map(|line| format!("{}: {line}\n", scenario.name())).collect()
}

/// The texts of the lines that were spoken, each with its speaker.
pub fn lines(events: &[Event]) -> Vec<String> {
    let line = |event: &Event| match &event.kind {
        pique::EventKind::Said { text, .. } => Some(format!("{}: {text}", event.agent.as_ref()?.name)),
        _ => None,
    };
    events.iter().filter_map(line).collect()
}
