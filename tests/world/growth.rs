//! Nothing that a game keeps doing makes a world grow without end, and no count of definitions changes who may do what.

use pique::{AgentSpec, FactOwner, Settings, Value, World};

use crate::common::{of_kind, pack, run_until, world_of};
use crate::saves::cut;

#[test]
fn a_text_fact_that_keeps_changing_leaves_no_old_texts_behind() {
    let pack = pack(r#"[WorldFacts({"clock": ""}), Facts({"motto": ""}), Archetype(name: "A")]"#);
    let mut world = World::new(&pack, Settings::default()).unwrap();
    let keeper = world.spawn_agent(AgentSpec::new("A", [0.0; 3])).unwrap();
    world.set_fact(FactOwner::Agent(keeper), "motto", "set once").unwrap();
    let mut sizes = Vec::new();
    for tick in 10_000..13_000 {
        world.set_fact(FactOwner::World, "clock", format!("tick {tick}").as_str()).unwrap();
        world.step();
        sizes.extend((tick % 1000 == 999).then(|| world.save().as_bytes().len()));
    }
    assert_eq!(sizes, [sizes[0]; 3]);
    for world in [&world, &cut(&pack, &world)] {
        assert_eq!(world.view().agent(keeper).unwrap().fact("motto"), Some(Value::from("set once")));
        assert_eq!(world.view().fact("clock"), Some(Value::from("tick 12999")));
    }
}

/// One bit stands for each way of choosing who is eligible, and there are only 64 bits.
#[test]
fn each_of_a_hundred_interests_with_its_own_tag_goes_to_the_agent_who_has_it() {
    let each =
        |pattern: &str| (0..100).map(|number| pattern.replace('%', &number.to_string()) + ",").collect::<String>();
    let pack = pack(&format!(
        r#"[Tags([{}]), {} Scenario(name: "s", seconds: 1, avoidance: false, level: Open(size: (4, 4)),
            agents: [{}], interests: [{}])]"#,
        each(r#""T%""#),
        each(
            r#"Archetype(name: "A%", tags: ["T%"]),
            Interest(name: "N%", senses: [Nearby(range: 5)], eligible: (requires: ["T%"]),
                roles: [(name: "R", react: (seconds: 9))])"#
        ),
        each(r#"(name: "N%", archetype: "A%", at: (2, 0, 2))"#),
        each(r#"(interest: "N%", at: (3, 0, 2))"#),
    ));
    let events = run_until(&mut world_of(pack.scenario("s").unwrap()), 1.0);
    for kind in ["perceived", "joined"] {
        let events = of_kind(&events, kind);
        assert_eq!(events.len(), 100, "{kind}");
        assert!(events.iter().all(|it| it.agent.as_ref().unwrap().name == it.interest.as_ref().unwrap().name));
    }
}
