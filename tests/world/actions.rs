//! A chain reaction is bounded in each tick, loses nothing, and is stopped if it can never end.

use pique::{ActionContext, InterestSpec, Settings, Value, World};

use crate::common::pack;

/// Triggers `Go`, and returns the world's fact `n` after each tick, with every diagnostic.
fn count(definitions: &str, ticks: usize) -> (Vec<f64>, String) {
    let pack = pack(&format!(
        r#"[WorldFacts({{"n": 0}}), Action(name: "Count", run: [Set("world.n", "world.n + 1")]), {definitions}]"#
    ));
    let (mut world, mut told) = (World::new(&pack, Settings::default()).unwrap(), String::new());
    world.run(&pack.action("Go").unwrap(), ActionContext::default()).unwrap();
    let counts = (0..ticks).map(|_| {
        world.step();
        told.extend(world.diagnostics().iter().map(|diagnostic| format!("{diagnostic}\n")));
        let Some(Value::Number(n)) = world.view().fact("n") else { panic!("no count") };
        n
    });
    (counts.collect(), told)
}

#[test]
fn a_long_chain_of_spawns_carries_over_and_loses_nothing() {
    let link = r#"Interest(name: "Link", on_spawn: [Run("Count"), If("world.n < 9000", Spawn(interest: "Link", bound: true))])"#;
    let (counts, told) = count(&format!(r#"{link}, Action(name: "Go", run: [Spawn(interest: "Link")])"#), 6);
    assert!(counts[0] < 9000.0 && counts[5] == 9000.0, "{counts:?}");
    assert!(told.starts_with("pack.ron:1:") && told.contains("carries over") && !told.contains("stopped"), "{told}");
}

#[test]
fn a_long_chain_of_later_actions_carries_over_and_loses_nothing() {
    let (counts, told) = count(r#"Action(name: "Go", run: [Run("Count"), If("world.n < 150", Later(Run("Go")))])"#, 3);
    assert_eq!(counts, [65.0, 129.0, 150.0]);
    assert!(told.contains("carries over"), "{told}");
}

#[test]
fn a_chain_that_cannot_end_is_stopped() {
    let hydra = r#"Interest(name: "Hydra", on_spawn: [Run("Count"), Run("Go"), Run("Go")])"#;
    let (counts, told) = count(&format!(r#"{hydra}, Action(name: "Go", run: [Spawn(interest: "Hydra")])"#), 3);
    assert_eq!(counts, [101.0; 3]);
    assert!(told.contains("was stopped"), "{told}");
}

#[test]
fn a_chain_that_doubles_through_a_delay_is_stopped() {
    for delayed in [r#"Later(Run("Twice"))"#, r#"After(0, Run("Twice"))"#] {
        let twice = format!(
            r#"Action(name: "Twice", run: [{delayed}, {delayed}]), Action(name: "Go", run: [Run("Count"), Run("Twice")])"#
        );
        let (counts, told) = count(&twice, 25);
        assert!(counts[24] == 1.0 && told.matches("was stopped").count() == 1, "{told}");
    }
}

#[test]
fn dividing_by_zero_gives_zero_and_says_where() {
    let (counts, told) = count("\nAction(name: \"Go\", run: [Set(\"world.n\", \"2 + 1 / world.n\")])", 1);
    assert_eq!(
        (counts[0], told.as_str()),
        (2.0, "pack.ron:2:41: warning: division by zero: the result was taken as 0\n")
    );
}

#[test]
fn a_post_that_cannot_be_reached_is_reported() {
    let pack = pack(
        r#"[Archetype(name: "A"), Scenario(name: "s", seconds: 1, level: Grid(rows: [".#."]),
            agents: [(name: "Al", archetype: "A", at: (0.5, 0, 0.5))], script: [(agent: "Al", run: [MoveTo(to: (2.5, 0, 0.5))])])]"#,
    );
    let mut world = crate::common::world_of(&pack.scenarios()[0]);
    (0..2).for_each(|_| world.step());
    assert!(world.diagnostics()[0].message.starts_with("`Al` cannot get to its post"));
}

#[test]
fn removing_the_root_of_a_long_bound_chain_removes_it_all() {
    let pack = pack(
        r#"[WorldFacts({"n": 0}), Interest(name: "Link",
            on_spawn: [Set("world.n", "world.n + 1"), If("world.n < 30000", Spawn(interest: "Link", bound: true))])]"#,
    );
    let mut world = World::new(&pack, Settings::default()).unwrap();
    let root = world.spawn_interest(InterestSpec::new("Link", [0.0; 3])).unwrap();
    (0..16).for_each(|_| world.step());
    assert_eq!(world.view().interests().count(), 30_000);
    world.remove_interest(root).unwrap();
    assert_eq!(world.view().interests().count(), 0);
}
