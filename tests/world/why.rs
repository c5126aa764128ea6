//! `why` names the first thing in the way, with the actual values, and changes nothing.

use pique::{Explanation, Question, Situation, World};

use crate::common::{content, pack, run_until, world_of};

/// Abe looks along +X from (5, 5), with Bea beside him. The interest `It` is put at (10, 5) at 1 s.
fn world(interest: &str, scenario: &str, script: &str) -> World {
    let pack = pack(&format!(
        r#"[Tags(["Keen"]), Facts({{"nerve": 2}}), Archetype(name: "Guard", tree: "T", rules: ["V"]),
        Tree(name: "T", repeat: true, states: [
            (name: "Use", tasks: [UseInterest]),
            (name: "Brood", when: "self.nerve > 5", tasks: [Wait(9)]),
            (name: "Post", tasks: [HoldPost], transitions: [(when: "self.nerve < 1", to: "Flee")]),
            (name: "Flee", tasks: [Wait(9)]),
        ]),
        Rules(name: "V", situations: [(name: "S", rules: [
            (when: "self.nerve == 3", run: [Signal("a")]), (limit: 1, run: [Signal("b")]), (cooldown: 9, run: [Say("A long, long, long, long line.")]), (run: [Say("d")])])]),
        Interest(name: "Duty", priority: 9, senses: [Nearby(range: 1)], roles: [(name: "R", interact: (seconds: 9))]),
        Interest(name: "Parent", senses: [Nearby(range: 1)], on_complete: [After(0.5, Spawn(interest: "It"))]),
        Interest(name: "It", {interest}),
        Scenario(name: "s", seconds: 2, level: Open(size: (30, 30)), {scenario}
            agents: [(name: "Abe", archetype: "Guard", at: (5, 0, 5)), (name: "Bea", archetype: "Guard", at: (7, 0, 7))],
            script: [{script}])]"#
    ));
    let mut world = world_of(&pack.scenarios()[0]);
    run_until(&mut world, 2.0);
    world
}

fn ask(world: &World, question: Question) -> Explanation {
    world.why(world.view().agent_named("Abe").unwrap().id(), question).unwrap()
}

#[test]
fn each_obstacle_to_an_interest_is_named_with_its_values() {
    const SPAWN: &str = r#"(time: 1, at: (10, 0, 5), run: [Spawn(interest: "It")]),"#;
    const SEEN: &str = "senses: [Sight(range: 9)]";
    let long = r#"roles: [(name: "R", interact: (seconds: 9))]"#;
    let wall = "obstacles: [Wall(from: (6, 0, 0), to: (6.4, 0, 9))],";
    let abe = |actions: &str| format!(r#"{SPAWN} (agent: "Abe", run: [{actions}]),"#);
    let cases = [
        (
            format!("senses: [Sight(range: 4)], {long}"),
            "",
            SPAWN.to_owned(),
            "range",
            "5.0 m away; it can be seen from 4 m",
        ),
        (
            SEEN.to_owned(),
            "",
            SPAWN.replace("10, 0, 5", "5, 0, 1"),
            "cone",
            "90° to the side, and at 4.0 m this agent sees 60°",
        ),
        (format!("{SEEN}, {long}"), wall, SPAWN.to_owned(), "blocked", "line of sight is blocked"),
        (SEEN.to_owned(), "ambient: 0.1,", SPAWN.to_owned(), "light", "too dark: the light there is 0.10"),
        (format!("senses: [Sound(range: 6)], {long}"), wall, SPAWN.to_owned(), "range", "its route is 9.9 m"),
        (format!(r#"{SEEN}, eligible: (requires: ["Keen"])"#), "", SPAWN.to_owned(), "tag", "missing the tag `Keen`"),
        (
            format!(r#"{SEEN}, {long}, eligible: (max_alert: "Idle")"#),
            "",
            abe(r#"SetAlert("Combat")"#),
            "alert",
            "too high: it is `Combat`",
        ),
        (
            format!(r#"{SEEN}, eligible: (when: "self.nerve > 4")"#),
            "",
            SPAWN.to_owned(),
            "condition",
            "is false, as self.nerve is 2",
        ),
        (
            "senses: [Nearby(range: 1)]".to_owned(),
            "",
            r#"(at: (5, 0, 5), run: [Spawn(interest: "Parent")])"#.to_owned(),
            "history",
            "took part in #1",
        ),
        (
            format!("{SEEN}, {long}"),
            r#"interests: [(interest: "Duty", at: (5, 0, 5))],"#,
            SPAWN.to_owned(),
            "busy",
            "Duty #1 has 9, and this has 0",
        ),
        (format!("senses: [Nearby(range: 9)], {long}"), "", SPAWN.to_owned(), "seat", "is full, with Bea"),
        (
            format!(r#"{SEEN}, roles: [(name: "R", min: 3)]"#),
            "",
            SPAWN.to_owned(),
            "quorum",
            "`R` needs 3, and could have Bea, Abe",
        ),
        (
            format!("{SEEN}, {}", long.replace("interact", "max: 2, interact")),
            "",
            abe("After(1.5, Leave)"),
            "back_off",
            "until 6.50 s",
        ),
        (String::new(), "", SPAWN.to_owned(), "senses", "no senses"),
    ];
    for (interest, scenario, script, check, text) in cases {
        let world = world(&interest, scenario, &script);
        let answer =
            ask(&world, Question::Interest(world.view().interests().find(|it| it.name() == "It").unwrap().id()));
        let first = answer.findings.iter().find(|finding| !finding.passed);
        assert!(
            !answer.holds && first.is_some_and(|first| first.check == check) && answer.verdict.contains(text),
            "{check}: {answer}"
        );
    }
}

#[test]
fn states_and_rules_are_explained() {
    let mut world = world("", "", "");
    let state = |name: &str| ask(&world, Question::State(name.into()));
    assert!(state("Post").holds && !state("Brood").holds);
    assert!(state("Brood").verdict.ends_with("`self.nerve > 5` is false, as self.nerve is 2"), "{}", state("Brood"));
    assert!(
        state("Flee").verdict.contains("a transition of `Post` is not taken: `self.nerve < 1` is false"),
        "{}",
        state("Flee")
    );
    assert!(state("Use").verdict.contains("has a role, and it has none"));
    let (situation, abe) = (Situation::new("S"), world.view().agent_named("Abe").unwrap().id());
    assert!(ask(&world, Question::Situation(situation.clone().fact("nerve", 3), None)).verdict.ends_with("rule 1"));
    for wanted in ["with rule 2", "with rule 3", "rule 4 matches, but its line would be dropped"] {
        assert!(ask(&world, Question::Situation(situation.clone(), None)).verdict.ends_with(wanted));
        world.raise(&situation, pique::ActionContext::agent(abe)).unwrap();
    }
    let failed: Vec<_> = ask(&world, Question::Situation(situation, None))
        .findings
        .into_iter()
        .filter(|it| !it.passed)
        .map(|it| it.check)
        .collect();
    assert_eq!(failed, ["condition", "limit", "cooldown", "speaking"]);
}

#[test]
fn nobody_is_cast_past_a_lasting_obstacle_that_it_names() {
    let mut joins = 0;
    for scenario in content("stealth").scenarios().iter().step_by(3) {
        let mut world = world_of(scenario);
        while world.tick() <= world.tick_at(scenario.seconds()) {
            let before = world.snapshot();
            world.step();
            let joined = world.events().iter().filter(|event| event.kind.name() == "joined");
            let joined: Vec<_> =
                joined.filter_map(|event| Some((event.agent.as_ref()?.id, event.interest.as_ref()?.id))).collect();
            if joined.is_empty() {
                continue;
            }
            let after = world.snapshot();
            world.restore(&before).unwrap();
            for answer in joined.into_iter().filter_map(|(agent, id)| world.why(agent, Question::Interest(id)).ok()) {
                let is_lasting = |check| matches!(check, "users" | "faction" | "history" | "tree");
                assert!(answer.findings.iter().all(|it| it.passed || !is_lasting(it.check)), "{answer}");
                joins += 1;
            }
            world.restore(&after).unwrap();
        }
    }
    assert!(joins > 10);
}
