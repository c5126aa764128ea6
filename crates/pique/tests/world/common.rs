//! Running scenarios, and the packs that several tests share.

use pique::{Event, Pack, Scenario, World};

pub fn fixture(name: &str) -> Pack {
    Pack::load(format!("{}/tests/packs/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap_or_else(|error| panic!("{error}"))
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

/// The failed expectations of a run, followed by its story if there are any.
pub fn failures(scenario: &Scenario, events: &[Event]) -> String {
    let mut judge = scenario.judge();
    judge.observe(events);
    let verdicts = judge.verdicts();
    assert!(!verdicts.is_empty(), "`{}` expects nothing", scenario.name());
    let mut lines: Vec<String> = verdicts.into_iter().filter_map(|verdict| verdict.failure).collect();
    if !lines.is_empty() {
        lines.extend(events.iter().take(60).map(|event| format!("    {:6.2} {event}", event.time)));
    }
    lines.iter().map(|line| format!("{}: {line}\n", scenario.name())).collect()
}
