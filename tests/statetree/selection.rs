//! A state chooses among its children as its `select` says.

use pique_statetree::{Curve, Progress};

use crate::host::Agent;

/// Counts how often `A`, `B` and `C` are chosen, over 3,000 seeds.
fn shares(fields: &str, levels: [f64; 2]) -> [u32; 3] {
    let fresh = Agent::new(fields);
    let mut counts = [0; 3];
    for seed in 0..3000 {
        let mut agent = fresh.clone();
        agent.host.seed = seed;
        levels.iter().enumerate().for_each(|(level, &value)| agent.host.set_level(level, value));
        agent.tick();
        counts[agent.instance.leaf().unwrap().index() - 1] += 1;
    }
    counts
}

const BY_LEVEL: &str = r#"states: [
    (name: "A", utility: [(score: Level(0))]),
    (name: "B", utility: [(score: Level(1), range: (0, 10), curve: Power(2))], weight: 4),
    (name: "C", weight: 0.5, when: Flag(0)),
]"#;

#[test]
fn a_random_choice_follows_the_weights_of_those_that_can_be_selected() {
    let states = r#"states: [(name: "A", weight: 2), (name: "B"), (name: "C", weight: 50, when: Flag(0))]"#;
    let [a, _, c] = shares(&format!("select: Random, {states}"), [0.0; 2]);
    assert!((1900..2100).contains(&a) && c == 0, "{a} {c}");
}

#[test]
fn a_random_choice_by_utility_follows_the_utilities() {
    let fields = format!("select: RandomByUtility, {BY_LEVEL}");
    let [a, ..] = shares(&fields, [3.0, 5.0]);
    assert!((2150..2350).contains(&a), "{a}");
    assert_eq!(shares(&fields, [f64::NAN, 1.0]), [0, 3000, 0]);
    assert_eq!(shares(&fields, [f64::INFINITY, 1.0]), [3000, 0, 0]);
}

#[test]
fn the_highest_utility_wins_and_a_tie_goes_to_the_active_child_and_then_the_first() {
    let mut agent = Agent::new(&format!("select: HighestUtility, reactive: true, {BY_LEVEL}"));
    let mut choose = |a, b| {
        agent.host.set_level(0, a);
        agent.host.set_level(1, b);
        agent.tick();
        agent.leaf().to_owned()
    };
    let chosen = [choose(1.0, 5.0), choose(0.9, 5.0), choose(1.0, 5.0), choose(4.1, 99.0), choose(0.1, 0.0)];
    assert_eq!(chosen, ["A", "B", "B", "A", "A"]);
    assert_eq!(choose(0.0, 0.0), "");
}

#[test]
fn curves_give_their_textbook_values() {
    let points = Curve::Points(vec![(1.0, 2.0), (3.0, 4.0), (4.0, 0.0)]);
    assert_eq!([0.0, 1.0, 2.0, 3.5, 9.0].map(|score| points.apply(score)), [2.0, 2.0, 3.0, 2.0, 0.0]);
    let logistic = Curve::Logistic { midpoint: 0.5, steepness: 10.0 };
    assert_eq!(logistic.apply(0.5), 0.5);
    assert!((logistic.apply(0.6) - 0.731_058_578_6).abs() < 1e-9);
    let curves = [Curve::Linear, Curve::Inverse, Curve::Power(0.5), Curve::Step(0.25), Curve::Step(0.3)];
    assert_eq!(curves.each_ref().map(|curve| curve.apply(0.25)), [0.25, 0.75, 0.5, 1.0, 0.0]);
    assert_eq!(curves.each_ref().map(|curve| curve.apply(-1.0)), [0.0, 2.0, 0.0, 0.0, 0.0]);
}

#[test]
fn a_state_that_selects_itself_leaves_its_children_to_transitions() {
    let mut agent = Agent::started(r#"select: Itself, transitions: [(when: Flag(0), to: "A")], states: [(name: "A")]"#);
    assert_eq!(agent.leaf(), "Root");
    agent.toggle(0);
    assert_eq!(agent.leaf(), "A");
}

#[test]
fn a_parent_with_no_child_to_select_is_skipped() {
    let agent = Agent::started(r#"states: [(name: "Empty", states: [(name: "A", when: Flag(0))]), (name: "B")]"#);
    assert_eq!(agent.leaf(), "B");
}

const GUARD: &str = r#"reactive: true, states: [
    (name: "Combat", when: Flag(0), reactive: true, states: [
        (name: "Attack", when: Flag(1), tasks: [Hold("attack")]), (name: "Chase", tasks: [Hold("chase")]),
    ]),
    (name: "Patrol", unless: Flag(2), tasks: [Hold("patrol")]),
]"#;

#[test]
fn a_reactive_state_follows_its_conditions_and_the_outermost_choice_goes_first() {
    let mut agent = Agent::started(GUARD);
    assert_eq!(agent.toggle(0), "-patrol:Interrupted +chase");
    assert_eq!(agent.toggle(1), "-chase:Interrupted +attack");
    agent.host.toggle(1);
    assert_eq!(agent.toggle(0), "-attack:Interrupted +patrol");
    assert_eq!((agent.toggle(2).as_str(), agent.progress()), ("-patrol:StateCompleted", Progress::Failed));
}

#[test]
fn a_reactive_state_keeps_its_child_while_the_other_is_vetoed() {
    let mut agent = Agent::started(GUARD);
    agent.veto(&["Chase"]);
    assert_eq!([agent.toggle(0), agent.toggle(2)], ["", ""]);
    agent.veto(&[]);
    assert_eq!(agent.tick(), "-patrol:Interrupted +chase");
}
