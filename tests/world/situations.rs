//! The right rule answers a situation, and its limits and cooldowns are used up only when it runs.

use pique::{ActionContext, AgentSpec, Error, Event, Pack, Settings, Situation, World};

use crate::common::{lines, of_kind, pack, run_until, world_of};

/// Runs a row of guards `G0`, `G1`.. 2 m apart, who look along +Z, with a thief far behind them.
fn run(situations: &str, guards: u32, script: &str) -> Vec<Event> {
    let agents: String = (0..guards)
        .map(|n| format!(r#"(name: "G{n}", archetype: "Guard", at: ({}, 0, 20), facing: 90),"#, 2 + 2 * n))
        .collect();
    let pack = pack(&format!(
        r#"[Tags(["Armed"]), Facts({{"n": 0, "mood": "calm"}}), WorldFacts({{"hour": 9}}),
        Archetype(name: "Guard", rules: ["Voice"]), Archetype(name: "Thief", player: true),
        Interest(name: "Bell", senses: [Sound(range: 3)], roles: [(name: "Ringer", interact: (seconds: 2, animation: "ring"))]),
        Rules(name: "Voice", situations: [{situations}]),
        Scenario(name: "s", seconds: 20, level: Open(size: (60, 40)), regions: [(name: "Gate", from: (0, 0, 0), to: (3, 0, 40))],
            agents: [{agents} (name: "T", archetype: "Thief", at: (2, 0, 15))], script: [{script}])]"#
    ));
    run_until(&mut world_of(&pack.scenarios()[0]), 20.0)
}

fn said(situations: &str, guards: u32, script: &str) -> Vec<String> {
    lines(&run(situations, guards, script))
}

const EVERYONE: &str = r#"(time: 1, at: (0, 0, 20), run: [InRadius(50, Situation("S"))]),"#;

#[test]
fn a_rule_that_is_used_up_or_cooling_down_lets_the_next_one_match() {
    let rules =
        r#"(name: "S", rules: [(limit: 1, run: [Say("a")]), (cooldown: 5, run: [Say("b")]), (run: [Say("c")])])"#;
    let script = r#"(every: 2, until: 10, agent: "G0", run: [Situation("S")])"#;
    assert_eq!(said(rules, 1, script), ["G0: a", "G0: b", "G0: c", "G0: c", "G0: b", "G0: c"]);
}

#[test]
fn nobody_speaks_when_knocked_out_and_a_line_cut_off_gets_no_reply() {
    let rules =
        r#"(name: "S", rules: [(limit: 2, run: [Say("a")])]), (name: "R", on: Reply("S"), rules: [(run: [Say("b")])])"#;
    let script = r#"
        (time: 1, agent: "G0", run: [KnockOut, Situation("S"), Say("x")]),
        (time: 2, agent: "G0", run: [WakeUp, Situation("S"), After(0.5, KnockOut)]),
        (time: 5, agent: "G1", run: [KnockOut]),
        (time: 6, agent: "G0", run: [WakeUp, Situation("S")]),"#;
    assert_eq!(said(rules, 2, script), ["G0: a", "G0: a"]);
    assert_eq!(said(rules, 3, script), ["G0: a", "G0: a", "G2: b"]);
}

#[test]
fn a_group_never_talks_all_at_once() {
    let speakers = |scope: &str| {
        said(&format!(r#"(name: "S", cooldown: 9, scope: {scope}, rules: [(run: [Say("!")])])"#), 7, EVERYONE)
    };
    assert_eq!(speakers("Agent").len(), 7);
    assert_eq!((speakers("Faction").len(), speakers("World").len()), (1, 1));
    assert_eq!(speakers("Area(5)"), ["G0: !", "G3: !", "G6: !"]);
    let sighting = r#"(name: "S", on: Saw, cooldown: 30, scope: Faction, rules: [(run: [Say("There!")])])"#;
    let events = run(sighting, 4, r#"(time: 1, agent: "T", run: [Teleport(to: (5, 0, 26))])"#);
    let sightings = events.iter().filter(|event| event.to_string().ends_with("spots T"));
    assert_eq!((sightings.count(), lines(&events).len()), (4, 1));
}

#[test]
fn one_listener_answers_and_the_depth_of_replies_is_capped() {
    let rules = r#"(name: "S", rules: [(name: "Word", run: [Say("")])]), (name: "R", on: Reply("Word"), rules: [(name: "Word", run: [Say("")])])"#;
    let events = run(rules, 5, r#"(agent: "G0", run: [Situation("S")])"#);
    let ticks: Vec<u64> = of_kind(&events, "said").iter().map(|event| event.tick).collect();
    assert_eq!(ticks, (0..=8).map(|turn| turn * 30).collect::<Vec<_>>());
    let itself = r#"(name: "S", rules: [(run: [Signal("again"), Situation("S")])])"#;
    assert_eq!(of_kind(&run(itself, 1, EVERYONE), "signal").len(), 9);
}

#[test]
fn a_dropped_line_uses_up_no_limit_and_a_higher_priority_cuts_in() {
    let rules = r#"(name: "S", cooldown: 10, rules: [(when: "self.n == 1", run: [Signal("silent")]), (limit: 1, run: [Say("a")])]),
        (name: "U", rules: [(run: [Line(text: "urgent", priority: 1)])])"#;
    let script = r#"(time: 1, agent: "G0", run: [Say("busy"), Situation("S"), Situation("U"), Situation("U")]),
        (time: 4, agent: "G0", run: [Situation("S")])"#;
    for line in [r#"Say("a")"#, r#"Later(Say("a"))"#, r#"If("self.n == 0", Say("a"))"#] {
        assert_eq!(said(&rules.replace(r#"Say("a")"#, line), 1, script), ["G0: busy", "G0: urgent", "G0: a"]);
    }
}

#[test]
fn facts_last_for_the_call_alone() {
    let rules = r#"(name: "S", rules: [(when: "self.n == 5 and world.hour == 23", run: [
            Signal("matched"), If("self.mood == 'grim'", Signal("read")), Situation("Leak"), Set("target.n", "self.n + 1"),
            Later(If("self.n == 5", Signal("leaked"))), After(1, If("self.n == 5", Signal("leaked")))])]),
        (name: "Leak", rules: [(when: "self.n != 0 or world.hour != 9 or self.mood != 'calm'", run: [Signal("leaked")])])"#;
    let script = r#"(time: 1, agent: "G0", target: "G1", run: [
        Raise(situation: "S", facts: {"n": 4, "hour": 23}), Situation("Leak"),
        Raise(situation: "S", facts: {"n": 5, "hour": 23, "mood": "grim"}), Situation("Leak"), Situation("S"),
        If("target.n == 6", Signal("kept"))])"#;
    let signals: Vec<String> = of_kind(&run(rules, 2, script), "signal").iter().map(ToString::to_string).collect();
    assert_eq!(signals, ["G0 signals matched", "G0 signals read", "G0 signals kept"]);
}

#[test]
fn a_random_pick_follows_its_weights_and_never_repeats() {
    let rules = r#"(name: "S", pick: Random, rules: [(weight: 9, run: [Signal("a")]), (weight: 9, run: [Signal("b")]), (run: [Signal("c")])])"#;
    let events = run(rules, 1, r#"(every: 0.03, agent: "G0", run: [Situation("S")])"#);
    let picks: Vec<String> = of_kind(&events, "signal").iter().map(ToString::to_string).collect();
    assert!(picks.len() == 601 && picks.windows(2).all(|pair| pair[0] != pair[1]));
    assert!((35..80).contains(&picks.iter().filter(|pick| pick.ends_with('c')).count()));
}

#[test]
fn adding_a_bark_changes_no_gameplay_roll() {
    let script = r#"(every: 0.5, agent: "G0", run: [Situation("S"), Situation("Loot"), Random([(1, Signal("x")), (1, Signal("y"))])])"#;
    let loot =
        r#"(name: "Loot", pick: Random, rules: [(run: [Signal("p")]), (run: [Signal("q")]), (run: [Signal("r")])]),"#;
    let bark =
        r#"(name: "S", pick: Random, rules: [(run: [Say("a")]), (run: [Random([(1, Say("b")), (1, Say("c"))])])]),"#;
    let [plain, mut barking] = [loot, &format!("{bark}{loot}")].map(|rules| run(rules, 1, script));
    assert!(barking.len() > plain.len());
    barking.retain(|event| event.kind.name() != "said");
    assert_eq!(plain, barking);
}

#[test]
fn conditions_see_only_what_the_speakers_side_perceives() {
    let rules = r#"(name: "S", rules: [(when: "target.archetype == 'Thief'", run: [Say("you")]),
        (when: "remembers(self, target)", run: [Say("where")]), (run: [Say("hm")])])"#;
    let script = r#"(time: 1, every: 4, until: 13, agent: "G0", target: "T", run: [Situation("S")]),
        (time: 4, agent: "T", run: [Teleport(to: (20, 0, 25))]),
        (time: 8, agent: "T", run: [Teleport(to: (2, 0, 25))]),
        (time: 12, agent: "T", run: [Teleport(to: (2, 0, 15))])"#;
    assert_eq!(said(rules, 1, script), ["G0: hm", "G0: hm", "G0: you", "G0: where"]);
    // The last of a longer row can see the second place.
    assert_eq!(said(rules, 10, script)[1], "G0: you");
}

#[test]
fn the_simulation_raises_situations_and_animations_pass_through_the_rules() {
    let rules = r#"(name: "J", on: Joined, rules: [(when: "self.role == 'Ringer' and knows(self, 'Bell') and inside(self, 'Gate')", run: [Say("mine")])]),
        (name: "A", on: AlertChanged, rules: [(when: "self.alert == 'Idle'", run: [Say("calm")])]),
        (name: "W", on: Animation("ring"), rules: [(when: "has(self, 'Armed')", swap: "ring_one_handed")])"#;
    let script = r#"(time: 1, agent: "G0", run: [AddTag("Armed"), SetAlert("Suspicious")]),
        (time: 2, at: (0, 0, 20), run: [Spawn(interest: "Bell")]), (time: 3, at: (8, 0, 20), run: [Spawn(interest: "Bell")])"#;
    let events = run(rules, 3, script);
    assert_eq!(lines(&events), ["G0: mine", "G0: calm"]);
    let played: Vec<String> = of_kind(&events, "animated").iter().map(ToString::to_string).collect();
    assert_eq!(played, ["G0 plays the animation ring_one_handed", "G2 plays the animation ring"]);
}

#[test]
fn a_game_raises_situations_with_facts_and_regions_of_its_own() {
    let pack = pack(
        r#"[Facts({"price": 0}), Archetype(name: "Smith", rules: ["Shop"]), Rules(name: "Shop", situations: [
        (name: "Sale", rules: [(when: "self.price > 9 and inside(self, 'Forge')", run: [Say("A fine choice.")])])])]"#,
    );
    let mut world = World::new(&pack, Settings::default()).unwrap();
    let smith =
        ActionContext::agent(world.spawn_agent(AgentSpec::new("Smith", [1.0, 0.0, 1.0]).name("Smith")).unwrap());
    let sale = Situation::new("Sale").fact("price", 10);
    let hash = world.state_hash();
    world.raise(&sale, smith).and(world.raise(&Situation::new("Unheard of"), smith)).unwrap();
    assert!(matches!(world.raise(&sale.clone().fact("prise", 1), smith), Err(Error::Unknown { .. })));
    assert!(matches!(world.raise(&sale.clone().fact("price", "dear"), smith), Err(Error::BadValue(_))));
    assert!(world.raise(&sale, ActionContext::default()).is_err() && world.state_hash() == hash);
    world.set_region("Forge", [0.0; 3], [2.0, 0.0, 2.0]).and(world.raise(&sale, smith)).unwrap();
    assert_eq!(lines(&run_until(&mut world, 0.0)), ["Smith: A fine choice."]);
}

#[test]
fn errors_in_rules_give_their_location() {
    for (situation, wanted) in [
        (r#"rules: [(run: [Say("a")]), (run: [Say("b")])]"#, "warning: rule 2 of `S` can never be reached: rule 1"),
        (r#"rules: [(when: "self.n > 1"), (when: "time > 2 and self.n > 1")]"#, "rule 2 of `S` can never be reached"),
        (r#"pick: MostSpecific, rules: [(), (when: "self.n > 1"), (when: "self.n > 1")]"#, "rule 3 of `S` can never"),
        (r#"rules: [(when: "self.moving and not self.moving")]"#, "its condition cannot hold"),
        (r#"pick: Random, rules: [(weight: 0), ()]"#, "its weight is 0"),
        (r#"rules: [(limit: 0)]"#, "its limit is 0"),
        (r#"on: Reply("Z")"#, "error: unknown situation or rule `Z`"),
        (r#"rules: [(swap: "x")]"#, "error: only a rule of a situation with `on: Animation(..)`"),
        (r#"rules: [(run: [Situation("s")])]"#, "warning: unknown situation `s` (did you mean `S`?)"),
        (r#"rules: [(run: [Raise(situation: "S", facts: {"m": 1})])]"#, "error: unknown fact `m`"),
        (r#"cooldown: -1"#, "error: `cooldown` is out of range"),
    ] {
        let text = format!("[Facts({{\"n\": 0}}),\nRules(name: \"V\", situations: [(name: \"S\", {situation})])]");
        let found = Pack::from_ron(&text).map_or_else(|error| error.diagnostics, |pack| pack.warnings().to_vec());
        let found: Vec<String> = found.iter().map(ToString::to_string).collect();
        assert!(matches!(&found[..], [only] if only.starts_with("pack.ron:2:") && only.contains(wanted)), "{found:?}");
    }
}
