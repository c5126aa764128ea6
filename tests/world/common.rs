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

/// The events of a number of further ticks.
pub fn run_ticks(world: &mut World, ticks: u32) -> Vec<Event> {
    let step = |_| {
        world.step();
        world.events().to_vec()
    };
    (0..ticks).flat_map(step).collect()
}

/// The diagnostics of a number of further ticks, one a line.
pub fn diagnostics_of(world: &mut World, ticks: u32) -> String {
    let step = |_| {
        world.step();
        world.diagnostics().iter().map(|diagnostic| format!("{diagnostic}\n")).collect::<String>()
    };
    (0..ticks).map(step).collect()
}

/// An empty world on a pack that uses the stealth library, and has these definitions of its own.
pub fn stealth_world(definitions: &str, bodies: pique::Body) -> (Pack, World) {
    let (pack, mut settings) =
        (pack(&format!(r#"[Pack(uses: ["pique:stealth"]), {definitions}]"#)), pique::Settings::default());
    settings.bodies = bodies;
    let world = World::new(&pack, settings).unwrap();
    (pack, world)
}

/// Checks that a world goes on in the same way after a save and a load, and that its recording so far plays to the end.
pub fn check_save_and_replay(pack: &Pack, world: &mut World) {
    let save = world.save();
    let mut loaded = World::load(pack, &save, save.settings()).unwrap();
    let mut events = [run_ticks(&mut loaded, 90), run_ticks(world, 90)];
    // A load asks again for the doors and lights that have not been reported.
    let first_tick = world.tick() - 90;
    events.iter_mut().for_each(|all| all.retain(|it| it.tick > first_tick || !it.kind.name().ends_with("_requested")));
    assert_eq!(events[0], events[1]);
    assert_eq!(loaded.state_hash(), world.state_hash());
    let mut playback = world.recording().expect("the test records").play(pique::Threads::none()).unwrap();
    while playback.step().unwrap() {}
    assert_eq!(playback.world().state_hash(), world.state_hash());
}
