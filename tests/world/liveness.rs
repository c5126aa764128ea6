//! The stealth library on random levels with an intruder: nobody is stuck in silence, flickers or speaks in chorus, and
//! everyone is back on duty in the end.

use std::collections::BTreeMap;

use glam::Vec2;
use pique::inspect::active_states;
use pique::{AgentId, EventKind, Pack, Question, World};
use pique_core::Random;

use crate::common::world_of;
use crate::rooms::{Rooms, flat};
use crate::solid::seeds;

/// When the intruder goes, when the alarm is silenced and the doors are unlocked, and when everyone must be back.
const GONE: u32 = 30;
const ALL_CLEAR: u32 = 60;
const END: u32 = 180;

fn mission(seed: u64) -> Pack {
    let mut random = Random::new(seed);
    let rooms = Rooms::new(3, true, &mut random);
    let (doors, mut cues) = (rooms.door_list(), rooms.door_cues(GONE, &mut random));
    let mut point = || rooms.random_point(0.6, &mut random);
    let mut agents = format!(r#"(name: "Wren", archetype: "Thief", at: {}),"#, point());
    for (index, kind) in ["Guard", "Guard", "Guard", "Guard", "Officer", "Civilian", "Civilian"].into_iter().enumerate()
    {
        let patrol = if index < 2 { format!("{}, {}", point(), point()) } else { String::new() };
        agents += &format!(r#"(name: "N{index}", archetype: "{kind}", at: {}, patrol: [{patrol}]),"#, point());
    }
    let furniture = ["AlarmButton", "Telephone", "Table", "HidingSpot", "HidingSpot", "HidingSpot", "Closet", "Closet"];
    let things = furniture.map(|name| format!(r#"(interest: "{name}", at: {}),"#, point())).concat();
    for time in (0..GONE).step_by(5) {
        cues += &format!(r#"(time: {time}, agent: "Wren", run: [MoveTo(to: {}, run: {})]),"#, point(), time % 10 == 5);
        cues += &format!(r#"(time: {time}, at: {}, run: [Spawn(interest: "Noise")]),"#, point());
    }
    let unlock: String = (0..rooms.doors.len()).map(|index| format!(r#"UnlockDoor("d{index}"),"#)).collect();
    let text = format!(
        r#"[Pack(uses: ["../stealth"]), Scenario(name: "s", seconds: {END}, seed: {seed}, level: {}, doors: [{doors}],
            agents: [{agents}], interests: [{things}], script: [{cues}
                (time: 12, agent: "N3", run: [Run("FallUnconscious"), After(40, WakeUp)]),
                (time: {GONE}, agent: "Wren", run: [Despawn]),
                (time: {ALL_CLEAR}, run: [Run("SilenceAlarm"), {unlock}]),
            ])]"#,
        rooms.grid()
    );
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../content/mission/pack.ron");
    Pack::from_files([(path, text)], &Default::default()).unwrap_or_else(|error| panic!("{error}"))
}

/// What has been seen of one NPC.
#[derive(Default)]
struct Watch {
    states: Vec<String>,
    /// When it entered each state and each interest.
    entries: BTreeMap<String, Vec<f64>>,
    position: Vec2,
    /// For how many seconds it has wanted to move and has not: with no reason given, and with one.
    silent: u32,
    held_up: u32,
}

impl Watch {
    fn enter(&mut self, name: &str, time: f64) -> Result<(), String> {
        let times = self.entries.entry(name.to_owned()).or_default();
        times.retain(|&earlier| time - earlier <= 2.0);
        times.push(time);
        if times.len() > 3 { Err(format!("enters `{name}` at {times:.2?}")) } else { Ok(()) }
    }

    fn tick(&mut self, world: &World, id: AgentId) -> Result<(), String> {
        let (mut states, time) = (active_states(world, id), world.view().time());
        // A state and the tree that it links to may share a name.
        states.dedup();
        if states != self.states {
            let kept = states.iter().zip(&self.states).take_while(|(now, before)| now == before).count();
            states[kept..].iter().try_for_each(|state| self.enter(state, time))?;
            self.states = states.into_iter().map(str::to_owned).collect();
        }
        for event in world.events().iter().filter(|event| event.agent.as_ref().is_some_and(|agent| agent.id == id)) {
            if let (EventKind::Joined { .. }, Some(interest)) = (&event.kind, &event.interest) {
                self.enter(&interest.name, time)?;
            }
        }
        if !world.tick().is_multiple_of(30) {
            return Ok(());
        }
        let (why, now) = (world.why(id, Question::Movement).unwrap(), flat(world.view().agent(id).unwrap().position()));
        let is_still = std::mem::replace(&mut self.position, now).distance(now) < 0.1;
        let has = |check, passed| why.findings.iter().any(|it| (it.check, it.passed) == (check, passed));
        self.silent = if is_still && why.holds && why.verdict.contains("on the way") { self.silent + 1 } else { 0 };
        self.held_up = if has("held_up", false) { self.held_up + 1 } else { 0 };
        if self.silent > 2 || self.held_up > 20 { Err(format!("is stuck at {now}: {why}")) } else { Ok(()) }
    }
}

fn check(seed: u64) -> Result<usize, String> {
    let pack = mission(seed);
    let mut world = world_of(&pack.scenarios()[0]);
    let npcs = world.view().agents().filter(|agent| agent.name() != "Wren");
    let mut watches: Vec<_> = npcs.map(|agent| (agent.id(), agent.name().to_owned(), Watch::default())).collect();
    let (mut lines, mut sightings) = (Vec::<(f64, pique::Name, Vec2)>::new(), 0);
    while world.tick() <= world.tick_at(END.into()) {
        world.step();
        for (id, name, watch) in &mut watches {
            watch.tick(&world, *id).map_err(|problem| format!("at {:.2} s, {name} {problem}", world.view().time()))?;
        }
        for event in world.events() {
            sightings += usize::from(matches!(event.kind, EventKind::Saw { .. }));
            let EventKind::Said { text, .. } = &event.kind else { continue };
            let here = flat(world.view().agent(event.agent.as_ref().unwrap().id).unwrap().position());
            lines.retain(|&(time, ..)| event.time - time <= 1.0);
            if lines.iter().any(|(_, earlier, there)| earlier == text && here.distance(*there) <= 15.0) {
                return Err(format!("at {:.2} s, {event}, in chorus", event.time));
            }
            lines.push((event.time, text.clone(), here));
        }
    }
    for (id, name, watch) in &watches {
        let (alert, why) = (world.view().agent(*id).unwrap().alert(), world.why(*id, Question::Movement).unwrap());
        // The table is placed at random, and one that is kicked over in a narrow place cuts a way off for good.
        let is_lost = why.verdict.contains("no route") && !why.verdict.contains("an instance's obstacle is in the way");
        if !watch.states.iter().any(|state| state == "Duty") || alert != "Idle" || is_lost {
            return Err(format!("{name} ends in {:?}, at the alert {alert}: {why}", watch.states));
        }
    }
    Ok(sightings)
}

#[test]
fn the_library_stays_lively_and_calms_down() {
    let results: Vec<_> =
        seeds(10).map(|seed| check(seed).map_err(|problem| format!("seed {seed}: {problem}"))).collect();
    let problems: Vec<&str> = results.iter().filter_map(|result| Some(result.as_ref().err()?.as_str())).collect();
    assert!(problems.is_empty(), "{}", problems.join("\n"));
    assert!(results.into_iter().flatten().sum::<usize>() > 2, "the intruder was hardly seen");
}
