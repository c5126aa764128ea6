//! What an author of people meets: errors, warnings, `why`, patches, and the game's view of the new facts.

use pique::{ActionContext, AgentId, AgentSpec, FactOwner, Pack, Question, Settings, Situation, Value, World};

use crate::common::{fixture, lines, of_kind, pack, run_until, world_of};
use crate::lints::{scenario, warns};
use crate::manual_examples::{PEOPLE, examples};
use crate::saves::cut;

fn world_at(name: &str, seconds: f64) -> World {
    let mut world = world_of(fixture("people").scenario(name).unwrap());
    run_until(&mut world, seconds);
    world
}

pub fn id(world: &World, name: &str) -> AgentId {
    world.view().agent_named(name).unwrap().id()
}

#[track_caller]
pub fn explains(world: &World, agent: &str, question: Question, words: &str) {
    let answer = world.why(id(world, agent), question).unwrap().to_string();
    assert!(answer.contains(words), "{answer}");
}

#[test]
fn why_explains_each_block() {
    let world = world_at("a_line_lasts_from_one_activation_to_the_next", 1.0);
    let tap = Question::Interest(world.view().interest_labelled("tap").unwrap().id());
    explains(&world, "C", tap.clone(), "waits in line for the role `Drinker`, behind B; seated: A");
    explains(&world, "D", tap, "and so is its queue");

    let name = "a_consumed_instance_waits_for_the_test_to_fail_and_own_changes_do_not_eject";
    let attached = || Question::Attached("Lurking".into());
    explains(&world_at(name, 0.5), "Wren", attached(), "`self.crouching` is false");
    explains(&world_at(name, 5.5), "Wren", attached(), "no other is made until the agent has failed");
    let world = world_at(name, 3.0);
    explains(&world, "Wren", attached(), "Wren has Lurking #1 attached");
    explains(&world, "Abe", Question::Enemy(id(&world, "Wren")), "opinion.warnings is 1");
    explains(&world, "Abe", Question::Enemy(id(&world, "Wren")), "Abe takes Wren for an enemy");
    let world = world_at("hostility_beats_a_disguise_and_forgiveness_restores_it", 1.0);
    explains(&world, "Abe", Question::Enemy(id(&world, "Tam")), "fooled by a disguise");

    explains(
        &world_at("at_fails_for_an_enemy_who_was_never_perceived", 1.0),
        "Abe",
        Question::Movement,
        "has not perceived",
    );
    explains(&world_at("a_routine_makes_its_stops_in_turn", 7.0), "Ivy", Question::Movement, "at stop 2 of 3");
    explains(&world_at("face_lasts_as_long_as_the_turn", 1.0), "Abe", Question::Movement, "still turning to 90°");
    let world = world_at("only_a_rule_that_asks_for_it_runs_while_its_agent_speaks", 8.0);
    let dropped = Question::Situation(Situation::new("Dropped"), None);
    explains(&world, "Abe", dropped, "earlier, at 1.00 s, `Dropped` was dropped, with all its actions,");
}

#[test]
fn a_situation_that_the_game_raises_over_a_line_is_reported_as_dropped() {
    let mut world = world_at("only_a_rule_that_asks_for_it_runs_while_its_agent_speaks", 1.49);
    let hash = world.state_hash();
    world.raise(&Situation::new("Dropped"), ActionContext::agent(id(&world, "Abe"))).unwrap();
    explains(&world, "Abe", Question::Situation(Situation::new("Dropped"), None), "earlier, at 1.53 s");
    assert_eq!(world.state_hash(), hash);
}

#[test]
fn check_warns_of_each_trap() {
    let placed = scenario(r#"interests: [(interest: "I", count: 1)]"#);
    let (npc, thief) = (r#"Archetype(name: "A")"#, r#"Archetype(name: "Thief", player: true)"#);
    let with_hook = |hook: &str| format!(r#"Interest(name: "I", on_activate: [{hook}])"#);
    warns(&[npc, &with_hook(r#"Say("Where is {source.age}?")"#), &placed], &["interpolate: true"]);
    warns(&[npc, &with_hook(r#"If("target.player", KnockOut)"#), &placed], &["never a `target` here"]);
    warns(&[npc, &with_hook(r#"If("subject.player", KnockOut)"#), &placed], &["never a `subject` here"]);
    warns(&[npc, thief, &with_hook(r#"If("sees(self, ally)", KnockOut)"#), &placed], &["use `in_view`"]);
    warns(&[npc, thief, &with_hook(r#"If("sees(self, enemy)", KnockOut)"#), &placed], &[]);
    for (name, warnings) in [("alarmed", &[][..]), ("alarmd", &["nothing sends the signal `alarmd`"]), ("other", &[])] {
        let expecting = scenario(&format!(
            r#"interests: [(interest: "I", count: 1)], expect: [Never(event: "signal", name: "{name}")]"#
        ));
        warns(&[npc, &with_hook(r#"After(1, Signal("alarmed"))"#), &expecting], warnings);
    }
    let at_a_stop = r#"SetRoutine([(run: [TreatAsEnemy(5)])]), If("sees(self, enemy)", KnockOut)"#;
    warns(&[npc, &with_hook(at_a_stop), &placed], &[]);
    warns(&[npc, &with_hook(r#"If("self.moving and not self.moving", KnockOut)"#), &placed], &["its opposite"]);

    let watched = r#"Interest(name: "I", on_agents: (when: "self.player"), eligible: (when: "sees(self, target)"))"#;
    warns(&[npc, thief, watched, &scenario("")], &[]);
    let guard = r#"Tags(["Guard"]), Archetype(name: "Guard", tags: ["Guard"])"#;
    let among_guards = r#"Interest(name: "I", on_agents: (requires: ["Guard"]), eligible: (requires: ["Guard"], when: "sees(self, target)"))"#;
    warns(&[guard, thief, among_guards, &scenario("")], &["use `in_view`"]);
    warns(
        &[
            npc,
            r#"Archetype(name: "Guest", faction: "A", player: true)"#,
            r#"Archetype(name: "B", tree: "Idle")"#,
            r#"Tree(name: "Idle", states: [(name: "S", tasks: [HoldPost])])"#,
            &watched.replace("eligible: (", r#"eligible: (factions: ["A"], "#),
            &scenario(""),
        ],
        &["use `in_view`"],
    );

    let rules = |rule: &str| {
        format!(r#"Archetype(name: "A", rules: ["R"]), Rules(name: "R", situations: [(name: "S", rules: [({rule})])])"#)
    };
    warns(&[&rules(r#"run: [Signal("hunt"), Say("x")]"#)], &["even_if_speaking"]);
    warns(&[&rules(r#"even_if_speaking: true, run: [Signal("hunt"), Say("x")]"#)], &[]);
    warns(&[&rules(r#"run: [Animate("wave"), Say("x")]"#)], &[]);

    let trail = r#"Interest(name: "I", trail: (gap: 3), roles: [(name: "R", tree: "T")]),
        Tree(name: "T", states: [(name: "S", tasks: [GoTo(to: Interest)])])"#;
    warns(&[trail], &["use `GoTo(to: Trail)`"]);
}

#[test]
fn mistakes_in_the_new_blocks_are_named() {
    for (definition, words) in [
        (r#"Action(name: "A", run: [Set("self.charge", "source")])"#, "expected an agent, but this is an instance"),
        (r#"Action(name: "A", run: [Set("self.charge", 3)])"#, "expected an agent, but this is a number"),
        (r#"Action(name: "A", run: [If("self.spot.name == 'x'", PickUp)])"#, "a point has no facts"),
        (r#"Action(name: "A", run: [Set("opinion.warning", 1)])"#, "unknown opinion `warning`"),
        (r#"Action(name: "A", run: [Radio("Nobody")])"#, "unknown tag `Nobody`"),
        (r#"Action(name: "A", run: [Line(text: "a {self.nam} b", interpolate: true)])"#, "unknown fact `nam`"),
        (r#"Action(name: "A", run: [Line(text: "a { b", interpolate: true)])"#, "this `{` has no partner"),
        (r#"Action(name: "A", run: [SetRoutine([()])])"#, "does nothing"),
        (r#"Facts({"other": Noone})"#, "`Nobody`, `Nothing` or `Nowhere`"),
        (
            r#"Tree(name: "T", states: [(name: "S", tasks: [GoTo(to: At("time"))])])"#,
            "not an agent, an instance or a point",
        ),
        (r#"Interest(name: "I", role_changes: [(name: "Usr")])"#, "unknown role `Usr`"),
        (r#"Interest(name: "I", roles: [(name: "R", queue: (places: 0))])"#, "`places` is out of range"),
        (r#"Interest(name: "I", roles: [(name: "R", overlay: true, queue: ())])"#, "cannot stand in a `queue`"),
        (r#"Archetype(name: "A", turn_rate: 0)"#, "`turn_rate` is out of range"),
        (&format!(r#"Action(name: "A", run: [If("present(self{})", PickUp)])"#, ".charge".repeat(200)), "deeper than"),
    ] {
        let text =
            format!(r#"[Facts({{"charge": Nobody, "spot": Nowhere}}), Opinions({{"warnings": 0}}), {definition}]"#);
        let error = Pack::from_ron(&text).err().unwrap_or_else(|| panic!("{definition} loads")).to_string();
        assert!(error.contains(words), "{error}");
    }
}

#[test]
fn role_changes_add_up_and_written_roles_replace_them_all() {
    let text = |patch: &str| {
        format!(
            r#"[Archetype(name: "A"),
            Interest(name: "Base", senses: [Nearby(range: 9)], roles: [(name: "R", react: (seconds: 2), on_join: [Say("join")], on_complete: [Say("done")])]),
            Interest(name: "Child", extends: "Base", role_changes: [(name: "R", on_join: [Say("hello")])]),
            Interest(name: "I", extends: "Child", {patch}),
            Scenario(name: "s", seconds: 5, level: Open(size: (9, 9)), agents: [(name: "A", archetype: "A", at: (1, 0, 1))], interests: [(interest: "I", at: (2, 0, 2))])]"#
        )
    };
    let spoken = |patch: &str| lines(&run_until(&mut world_of(&pack(&text(patch)).scenarios()[0]), 5.0));
    let change = r#"role_changes: [(name: "R", on_complete: [Say("bye")])]"#;
    assert_eq!(spoken(change), ["A: hello", "A: bye"]);
    assert_eq!(spoken(r#"roles: [(name: "R", on_complete: [Say("only")])]"#), ["A: only"]);

    // A running activation finishes as it began, with the changes of every interest that it extends.
    let mut world = world_of(&pack(&text(change)).scenarios()[0]);
    run_until(&mut world, 1.0);
    world.reload(&pack(&text(""))).unwrap();
    assert_eq!(lines(&run_until(&mut world, 5.0)), ["A: bye"]);
}

#[test]
fn agents_with_one_name_wander_apart_even_after_a_save() {
    let pack = pack(r#"[Archetype(name: "G")]"#);
    let mut world = World::new(&pack, Settings::default()).unwrap();
    let spawn = |world: &mut World, x: f32| {
        world.spawn_agent(AgentSpec::new("G", [x, 0.0, 0.0]).name("Guard").wander(10.0)).unwrap()
    };
    let [first, second] = [0.0, 100.0].map(|x| spawn(&mut world, x));
    let mut loaded = cut(&pack, &world);
    let third = spawn(&mut world, 200.0);
    spawn(&mut loaded, 200.0);
    assert_eq!(run_until(&mut world, 5.0), run_until(&mut loaded, 5.0));
    assert_eq!(world.state_hash(), loaded.state_hash());
    let depths = [first, second, third].map(|id| world.view().agent(id).unwrap().position()[2]);
    assert!(depths[0] != depths[1] && depths[1] != depths[2] && depths[0] != depths[2], "{depths:?}");

    let mut alone = World::new(&pack, Settings::default()).unwrap();
    let only = spawn(&mut alone, 0.0);
    run_until(&mut alone, 5.0);
    assert!((alone.view().agent(only).unwrap().position()[2] - depths[0]).abs() < 1e-3);
}

#[test]
fn a_game_sets_and_reads_references_and_an_observer_is_not_sent_them() {
    let mut world = world_at("a_filled_in_line_gives_nothing_away", 0.0);
    let (abe, hidden) = (id(&world, "Abe"), id(&world, "Hidden"));
    world.set_fact(FactOwner::Agent(abe), "charge", Value::Agent(Some(hidden))).unwrap();
    assert!(world.set_fact(FactOwner::Agent(abe), "spot", Value::Point(Some([f32::NAN; 3]))).is_err());
    for x in 0..500 {
        world.set_fact(FactOwner::Agent(abe), "spot", Value::Point(Some([x as f32, 0.0, 1.0]))).unwrap();
        world.step();
    }
    let fact = |world: &World, name| world.view().agent(abe).unwrap().fact(name).unwrap();
    assert_eq!(
        (fact(&world, "charge"), fact(&world, "spot")),
        (Value::Agent(Some(hidden)), Value::Point(Some([499.0, 0.0, 1.0])))
    );

    let (observer, mut replica) =
        (world.add_observer(pique::Viewpoint::Faction("Visitors".into())).unwrap(), pique::Replica::default());
    world.step();
    replica.apply(world.update_for(observer).unwrap().unwrap()).unwrap();
    let seen = replica.entities().iter().find(|entity| entity.name() == "Abe").unwrap();
    assert_eq!(seen.facts().map(|(name, _)| name).collect::<Vec<_>>(), ["score"]);

    world.despawn(hidden).unwrap();
    assert_eq!(fact(&world, "charge"), Value::Agent(None));
}

#[test]
fn a_patch_can_take_each_block_away_while_it_is_in_use() {
    let patched = |name: &str, seconds: f64, from: &str, to: &str| {
        let text = examples(PEOPLE).into_iter().find(|text| text.contains(&format!(r#"name: "{name}""#))).unwrap();
        assert!(text.contains(from));
        let mut world = world_of(pack(&text).scenario(name).unwrap());
        run_until(&mut world, seconds);
        let pack = pack(&text.replace(from, to));
        world.reload(&pack).unwrap();
        let events = run_until(&mut world, seconds + 20.0);
        assert_eq!(cut(&pack, &world).state_hash(), world.state_hash());
        (world, events)
    };
    let (world, events) = patched("trespass", 4.0, "on_agents: (", "// (");
    assert_eq!((world.view().interests().count(), of_kind(&events, "cancelled").len()), (0, 1));
    let (world, events) = patched("bar", 1.0, "queue: (places: 5, spacing: 0.8),", "");
    assert!(of_kind(&events, "left").len() == 3 && world.view().agents().all(|it| it.place_in_queue().is_none()));
    let (world, _) = patched("camera", 3.0, "turn_rate: 30,", "");
    assert!([30.0, 150.0].contains(&world.view().agent_named("Eye").unwrap().facing().round()));
    let (world, _) = patched("trespass", 4.0, "warnings", "cautions");
    let (abe, wren) = (world.view().agent_named("Abe").unwrap(), id(&world, "Wren"));
    assert_eq!((abe.opinion_of(wren, "warnings"), abe.opinion_of(wren, "cautions")), (None, Some(Value::Number(1.0))));
}
