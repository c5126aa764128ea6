//! Seats, role exits, role tags and bound children stay consistent, whatever happens and at whichever tick.

use std::collections::{BTreeMap, BTreeSet};

use pique::{ActionContext, AgentId, AgentSpec, EventKind, InterestId, InterestSpec, Pack, Settings, World};
use pique_core::testing::{sampled, sampling};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::common::{pack, world_of};

/// Whether an interest of the packs tested here is only ever spawned bound to an activation.
fn is_bound(interest: &str) -> bool {
    interest.starts_with("Bound") || interest == "UrinationInProgress"
}

/// The role that holds a tag, if one does.
fn role_of_tag(tag: &str) -> Option<&str> {
    tag.strip_prefix("In")
        .filter(|role| role.starts_with(char::is_uppercase))
        .or((tag == "HoldingCards").then_some("Player"))
}

/// A model of the world, built from the events so far.
#[derive(Clone, Default)]
pub struct Ledger {
    seats: BTreeMap<(AgentId, InterestId), String>,
    active: BTreeSet<InterestId>,
    /// Each bound child, with the instance that its activation now belongs to.
    bound: BTreeMap<InterestId, InterestId>,
    /// The most seats of each (interest, role), where the test knows it.
    capacity: BTreeMap<(String, String), usize>,
}

impl Ledger {
    pub fn step(&mut self, world: &mut World) {
        world.step();
        for event in world.events() {
            let Some(interest) = &event.interest else { continue };
            let seat = event.agent.as_ref().map(|agent| (agent.id, interest.id));
            let is_in_order = match &event.kind {
                EventKind::Activated => self.active.insert(interest.id),
                EventKind::Completed | EventKind::Cancelled { .. } => {
                    self.active.remove(&interest.id) && !self.seats.keys().any(|seat| seat.1 == interest.id)
                }
                EventKind::Joined { role, .. } => {
                    self.active.contains(&interest.id) && self.seats.insert(seat.unwrap(), role.to_string()).is_none()
                }
                EventKind::Left { role, .. } => self.seats.remove(&seat.unwrap()).as_deref() == Some(role.as_str()),
                EventKind::Retargeted { from, .. } => {
                    let moved = |id: InterestId| if id == *from { interest.id } else { id };
                    self.seats =
                        self.seats.iter().map(|(&(agent, id), role)| ((agent, moved(id)), role.clone())).collect();
                    self.bound.values_mut().for_each(|parent| *parent = moved(*parent));
                    self.active.remove(from) && self.active.insert(interest.id)
                }
                EventKind::Spawned { parent: Some(parent), .. } if is_bound(&interest.name) => {
                    self.bound.insert(interest.id, *parent).is_none()
                }
                _ => true,
            };
            assert!(is_in_order, "tick {}: {event}", event.tick);
        }
        self.check(world);
    }

    fn check(&mut self, world: &World) {
        let (view, tick) = (world.view(), world.tick() - 1);
        let mut held = BTreeMap::new();
        for agent in view.agents() {
            assert!(!agent.is_knocked_out() || agent.roles().count() == 0, "tick {tick}: {} cannot act", agent.name());
            held.extend(agent.roles().map(|(id, role, _)| ((agent.id(), id), role.to_owned())));
            for role in agent.tags().filter_map(role_of_tag) {
                assert!(
                    agent.roles().any(|held| held.1 == role),
                    "tick {tick}: {} keeps the tag of {role}",
                    agent.name()
                );
            }
        }
        assert_eq!(held, self.seats, "tick {tick}: the events and the agents disagree");
        for id in &self.active {
            assert!(held.keys().any(|seat| seat.1 == *id), "tick {tick}: {id:?} is active with nobody in it");
        }
        for interest in view.interests() {
            for (agent, role) in interest.participants() {
                assert_eq!(held.get(&(agent, interest.id())).map(String::as_str), Some(role), "tick {tick}");
                let most = self.capacity.get(&(interest.name().to_owned(), role.to_owned())).unwrap_or(&usize::MAX);
                assert!(
                    interest.participants().filter(|other| other.1 == role).count() <= *most,
                    "tick {tick}: {role} is over"
                );
            }
        }
        self.bound.retain(|&child, _| view.interest(child).is_some());
        assert!(
            self.bound.values().all(|parent| self.active.contains(parent)),
            "tick {tick}: a bound child has no parent"
        );
    }
}

/// The stealth library, with one more interest that outranks all of its own.
fn stealth() -> Pack {
    let files = walkdir::WalkDir::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../content/stealth")).into_iter();
    let files = files
        .map(|entry| entry.unwrap().into_path())
        .filter(|path| path.extension().is_some_and(|it| it == "ron" || it == "sud"));
    let scream = r#"[Interest(name: "Scream", priority: 999, roles: [(name: "Screamer", react: (seconds: 0.1))])]"#;
    let files =
        files.map(|path| (path.clone(), std::fs::read(path).unwrap())).chain([("scream.ron".into(), scream.into())]);
    Pack::from_files(files, &Default::default()).unwrap()
}

#[test]
fn the_invariants_hold_after_any_disruption_at_any_tick() {
    let pack = stealth();
    let mishaps = [r#"[Spawn(interest: "Scream", label: "scream"), Notify("scream")]"#, "[KnockOut]", "[Despawn]"];
    let mishaps = mishaps.map(|ron| pack.compile_actions(ron).unwrap());
    let capacity =
        [("Urinate", "User", 1), ("Noise", "Investigator", 1), ("Noise", "Leader", 1), ("Poker", "Player", 4)];
    let capacity = capacity.map(|(interest, role, most)| ((interest.to_owned(), role.to_owned()), most)).into();
    for name in ["piss_test", "noise_3", "poker"] {
        let scenario = pack.scenario(name).unwrap();
        let (mut world, mut injected) = (world_of(scenario), 0);
        let mut ledger = Ledger { capacity: BTreeMap::clone(&capacity), ..Ledger::default() };
        while world.tick() <= world.tick_at(scenario.seconds()) {
            let (before, is_sampled) = (world.snapshot(), world.tick().is_multiple_of(sampling().into()));
            for &(agent, interest) in ledger.seats.keys().filter(|_| is_sampled) {
                for mishap in mishaps.iter().map(Some).chain([None]) {
                    match mishap {
                        Some(actions) => world.run(actions, ActionContext::agent(agent)).unwrap(),
                        None => world.remove_interest(interest).unwrap(),
                    }
                    let mut branch = ledger.clone();
                    (0..12).for_each(|_| branch.step(&mut world));
                    world.restore(&before).unwrap();
                    injected += 1;
                }
            }
            ledger.step(&mut world);
        }
        assert!(injected > sampled(1000), "{name}: {injected}");
    }
}

const INTERESTS: [&str; 4] = ["A", "B", "C", "BoundD"];

fn action(is_hook: bool) -> impl Strategy<Value = String> {
    let mut words = vec![
        "KnockOut",
        "WakeUp",
        "WakeUp",
        "Leave",
        r#"AddTag("T")"#,
        r#"RemoveTag("T")"#,
        r#"RaiseAlert("Combat")"#,
        r#"SetAlert("Idle")"#,
        r#"Spawn(interest: "A", label: "x")"#,
        r#"Spawn(interest: "B", at: Agent, attach: true)"#,
        r#"Spawn(interest: "C", inherit_history: false)"#,
        r#"RemoveInterest("$this")"#,
        r#"RemoveInterest("x")"#,
        r#"Use("x")"#,
        r#"Notify("x")"#,
        "Teleport(to: (3, 0, 3))",
        "Tell(9)",
        r#"Set("world.n", "1 - world.n")"#,
        "InRadius(2, Leave)",
        r#"After(0.1, Use("$this"))"#,
        "Later(Despawn)",
        "Despawn",
    ];
    words.extend(is_hook.then_some(r#"Spawn(interest: "BoundD", bound: true)"#));
    prop::sample::select(words).prop_map(str::to_owned)
}

fn hook() -> impl Strategy<Value = String> {
    prop::option::weighted(0.3, action(true)).prop_map(|action| format!("[{}]", action.unwrap_or_default()))
}

fn pick(choices: &'static [&'static str]) -> impl Strategy<Value = &'static str> {
    prop::sample::select(choices)
}

fn eligible() -> impl Strategy<Value = &'static str> {
    pick(&["()", "()", r#"(forbids: ["T"])"#, r#"(max_alert: "Idle")"#, r#"(when: "world.n == 0")"#])
}

/// A role's fields after its name, with its `max`.
fn role() -> impl Strategy<Value = (String, usize)> {
    let phases = pick(&[
        "",
        "react: (seconds: 0.2),",
        "approach: (within: 1), interact: (seconds: 0.3, protect: (seconds: 0.1, up_to: 1)),",
        r#"interact: (until: "world.n == 1"), interrupts: false,"#,
        "overlay: true, react: (seconds: 0.3),",
    ]);
    (0..3usize, 0..2usize, 0..2usize, eligible(), phases, [hook(), hook(), hook()]).prop_map(
        |(min, more, less, eligible, phases, [join, done, leave])| {
            let (max, stay) = (min.max(1) + more, min.saturating_sub(less));
            let counts = format!("min: {min}, max: {max}, min_to_continue: {stay}");
            (
                format!(
                    "{counts}, eligible: {eligible}, {phases} on_join: {join}, on_complete: {done}, on_leave: {leave}"
                ),
                max,
            )
        },
    )
}

fn interest() -> impl Strategy<Value = (String, Vec<usize>)> {
    let kind = pick(&["", "tangible: false,", "tangible: false, lifespan: 0.5,", "trail: (gap: 5),", "gather: 0.1,"]);
    let senses = pick(&["Sight(range: 9)", "Sound(range: 9)", "Nearby(range: 4)", "Touch(range: 2)"]);
    let reuse = pick(&["Never", "Never", "OncePerAgent", "After(0.3)"]);
    (0..3, kind, senses, reuse, eligible(), prop::collection::vec(role(), 1..4), [hook(), hook()]).prop_map(
        |(priority, kind, senses, reuse, eligible, roles, [activate, cancel])| {
            let written = roles.iter().enumerate().map(|(index, role)| format!(r#"(name: "R{index}", tags: ["InR{index}"], {}),"#, role.0));
            let text = format!(
                "priority: {priority}, {kind} senses: [{senses}], reuse: {reuse}, retry: 0.2, users: Anyone, eligible: {eligible}, \
                 roles: [{}], on_activate: {activate}, on_cancel: {cancel}",
                written.collect::<String>()
            );
            (text, roles.iter().map(|role| role.1).collect())
        },
    )
}

proptest! {
    #![proptest_config(Config { cases: sampled(250), rng_seed: RngSeed::Fixed(6), failure_persistence: None, max_shrink_iters: 300, ..Config::default() })]

    #[test]
    fn generated_packs_and_commands_keep_the_invariants(
        interests in prop::collection::vec(interest(), 4),
        commands in prop::collection::vec((0..7usize, action(false), 0..3usize, 0.0..8.0f32), 25),
    ) {
        let (mut ledger, mut text) = (Ledger::default(), String::new());
        for (name, (fields, seats)) in INTERESTS.iter().zip(&interests) {
            text += &format!("Interest(name: {name:?}, {fields}),\n");
            ledger.capacity.extend(seats.iter().enumerate().map(|(role, &most)| ((name.to_string(), format!("R{role}")), most)));
        }
        let pack = pack(&format!(
            r#"[Tags(["T", "InR0", "InR1", "InR2"]), WorldFacts({{"n": 0}}), Archetype(name: "Npc", speed: 5),
                Archetype(name: "Player", player: true), {text}]"#
        ));
        let mut world = World::new(&pack, Settings::default()).unwrap();
        let spec = |index: u8| AgentSpec::new(if index == 0 { "Player" } else { "Npc" }, [index.into(), 0.0, (index % 3).into()]);
        let agents: Vec<AgentId> = (0..7).map(|index| world.spawn_agent(spec(index)).unwrap()).collect();
        for (who, action, what, x) in commands {
            world.spawn_interest(InterestSpec::new(INTERESTS[what], [x, 0.0, 1.0]).label("x")).unwrap();
            let ran = world.run(&pack.compile_actions(&format!("[{action}]")).unwrap(), ActionContext::agent(agents[who]));
            prop_assert!(ran.is_ok() || world.view().agent(agents[who]).is_none());
            (0..4).for_each(|_| ledger.step(&mut world));
        }
    }
}
