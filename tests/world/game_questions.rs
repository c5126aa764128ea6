//! What a game asks of a world between steps, and what a world does when only the game knows its walls.

use pique::{
    ActionContext, AgentSpec, Body, Error, EventKind, InterestSpec, Level, Question, Refusal, Save, Settings,
    Situation, Surroundings, World,
};

use crate::common::*;

/// Surroundings in which every line is clear, or every line is blocked.
struct Lines(bool);

impl Surroundings for Lines {
    fn clear_line(&self, _: [f32; 3], _: [f32; 3]) -> bool {
        self.0
    }
}

const THINGS: &str = r#"
    Interest(name: "Lever", users: Anyone, reuse: After(60), roles: [(name: "Puller", interact: (seconds: 1), on_complete: [Signal("pulled")])]),
    Interest(name: "Locker", users: Anyone, eligible: (requires: ["Guard"])),
    Interest(name: "Booth", users: Anyone, roles: [(name: "Diner", interact: (seconds: 60),
        on_join: [Spawn(interest: "Mug", label: "mug", bound: true, inherit_history: false)])]),
    Interest(name: "Mug", users: Anyone, roles: [(name: "Drinker", interact: (seconds: 5))]),
"#;

#[test]
fn can_use_gives_what_a_use_would_and_changes_nothing() {
    let (_, mut world) = stealth_world(THINGS, Body::Host);
    let wren = world.spawn_agent(AgentSpec::new("Thief", [0.0; 3])).unwrap();
    let places = [("Lever", 1.2), ("Lever", 0.4), ("Lever", 9.0), ("Locker", 0.5)];
    let ids @ [second, first, ..] =
        places.map(|(name, x)| world.spawn_interest(InterestSpec::new(name, [x, 0.0, 0.0])).unwrap());
    world.step();
    world.start_recording();
    let before = (world.state_hash(), world.events().to_vec(), world.recording());
    assert_eq!(world.usable_nearby(wren).unwrap(), [first, second]);
    let answers = ids.map(|id| world.can_use(wren, id, None));
    assert_eq!(
        answers,
        [Ok(()), Ok(()), Err(Error::Refused(Refusal::OutOfReach)), Err(Error::Refused(Refusal::Ineligible))]
    );
    assert_eq!(world.ask_with(&Lines(false)).can_use(wren, second, None), Err(Error::Refused(Refusal::OutOfReach)));
    assert!(matches!(world.can_use(wren, first, Some("Pusher")), Err(Error::Unknown { .. })));
    assert_eq!((world.state_hash(), world.events().to_vec(), world.recording()), before);
    assert_eq!(ids.map(|id| world.use_interest(wren, id, None)), answers);

    let events = run_ticks(&mut world, 60);
    assert_eq!(of_kind(&events, "signal")[0].interest.as_ref().unwrap().id, first);
    assert_eq!(world.can_use(wren, first, None), Err(Error::Refused(Refusal::CoolingDown)));
}

#[test]
fn a_use_that_would_remove_its_own_instance_is_refused_and_the_agent_keeps_its_seat() {
    for archetype in ["Thief", "Civilian"] {
        let (_, mut world) = stealth_world(THINGS, Body::BuiltIn);
        let diner = world.spawn_agent(AgentSpec::new(archetype, [0.0; 3])).unwrap();
        let table = world.spawn_interest(InterestSpec::new("Booth", [0.5, 0.0, 0.0])).unwrap();
        world.use_interest(diner, table, None).unwrap();
        run_ticks(&mut world, 5);
        let mug = world.view().interest_labelled("mug").unwrap().id();
        assert_eq!(world.use_interest(diner, mug, None), Err(Error::Refused(Refusal::BoundToRole)));
        assert_eq!(run_ticks(&mut world, 1).iter().map(|event| event.kind.name()).collect::<Vec<_>>(), ["refused"]);
        assert_eq!(world.view().agent(diner).unwrap().roles().next().unwrap().0, table);
    }
}

/// Steps a world whose rays the game casts, in a batch, through its surroundings, or both.
fn step(world: &mut World, lends: bool, is_clear: bool) {
    if lends {
        world.step_with(&Lines(is_clear))
    } else {
        world.step()
    }
    world.answer_rays(&vec![is_clear.then_some(1.0); world.rays().count()]).unwrap();
}

#[test]
fn a_rule_finds_an_ally_of_another_faction_only_if_the_games_rays_show_him() {
    let pack = pack(
        r#"[Faction(name: "Watch", allies: ["Town"]), Archetype(name: "Guard", faction: "Watch", rules: ["V"]),
        Archetype(name: "Baker", faction: "Town"),
        Rules(name: "V", situations: [(name: "Hail", rules: [(when: "present(ally)", run: [Signal("ally")]), (run: [Signal("alone")])])])]"#,
    );
    for bits in 0..16 {
        let [batches, lends, is_in_step, is_clear] = [1, 2, 4, 8].map(|bit| bits & bit != 0);
        let mut settings = Settings::default();
        settings.batch_rays = batches;
        let mut world = World::new(&pack, settings).unwrap();
        let guard = ActionContext::agent(world.spawn_agent(AgentSpec::new("Guard", [0.0; 3])).unwrap());
        world.spawn_agent(AgentSpec::new("Baker", [4.0, 0.0, 0.0])).unwrap();
        (0..20).for_each(|_| step(&mut world, lends, is_clear));
        world.reload(&pack).unwrap();
        match is_in_step {
            true => world.run(&pack.compile_actions(r#"[After(0.1, Situation("Hail"))]"#).unwrap(), guard).unwrap(),
            false => world.raise(&Situation::new("Hail"), guard).unwrap(),
        }
        let signal = (0..9).find_map(|_| {
            step(&mut world, lends, is_clear);
            world.events().iter().find_map(|it| {
                if let EventKind::Signal { name, .. } = &it.kind { Some(name.to_string()) } else { None }
            })
        });
        assert_eq!(signal.unwrap(), if is_clear || !(batches || lends) { "ally" } else { "alone" }, "{bits:04b}");
    }
}

#[test]
fn why_does_not_call_what_the_games_rays_hide_in_plain_view() {
    for lends in [false, true] {
        let mut settings = Settings::default();
        settings.batch_rays = !lends;
        let mut world = World::new(&content("stealth"), settings).unwrap();
        let abe = world.spawn_agent(AgentSpec::new("Guard", [0.0; 3])).unwrap();
        let door =
            Question::Interest(world.spawn_interest(InterestSpec::new("DoorLeftOpen", [5.0, 0.0, 0.0])).unwrap());
        (0..30).for_each(|_| step(&mut world, lends, false));
        let answer = world.why(abe, door.clone()).unwrap();
        assert!(answer.verdict.contains("the game's rays") && !answer.to_string().contains("plain view"), "{answer}");
        assert!(world.ask_with(&Lines(false)).why(abe, door).unwrap().verdict.contains("blocked by a wall"));
    }
}

#[test]
fn a_save_keeps_a_level_that_no_scenario_gives() {
    let (pack, mut settings) = (content("stealth"), Settings::default());
    settings.level = Some(Level::grid(&["...#...", "...#...", "...#..."], 1.0).unwrap());
    let mut world = World::new(&pack, settings).unwrap();
    world.spawn_agent(AgentSpec::new("Guard", [1.5, 0.0, 1.5]).wander(2.0)).unwrap();
    world.spawn_agent(AgentSpec::new("Thief", [5.5, 0.0, 1.5])).unwrap();
    run_ticks(&mut world, 20);
    let save = Save::from_bytes(world.save().as_bytes()).unwrap();
    let mut loaded = World::load(&pack, &save, save.settings()).unwrap();
    assert_eq!(diagnostics_of(&mut loaded, 90), "");
    assert!(of_kind(&run_ticks(&mut world, 90), "saw").is_empty());
    assert_eq!(loaded.state_hash(), world.state_hash());
}
