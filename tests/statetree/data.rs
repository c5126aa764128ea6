//! The blackboard is typed, a change to it wakes the tree, and each link has entries of its own.

use std::sync::Arc;

use pique_statetree::{Kind, Progress, Refusal, StateId, Value, Wake};

use crate::host::{Agent, Task};

#[test]
fn entries_take_their_type_from_their_first_value() {
    let Agent { tree, mut instance, .. } = Agent::new(
        r#"blackboard: {"n": -2, "up": true, "who": "me", "at": (1, 2.5, -3), "id": Id(18446744073709551615)}"#,
    );
    assert_eq!(instance.get::<_, _, [f32; 3]>(&tree, tree.key("at").unwrap()), [1.0, 2.5, -3.0]);
    assert_eq!(instance.get::<_, _, u64>(&tree, tree.key("id").unwrap()), u64::MAX);
    assert_eq!(&*instance.get::<_, _, Arc<str>>(&tree, tree.key("who").unwrap()), "me");
    assert_eq!((tree.key::<f64>("up"), tree.key::<bool>("down")), (None, None));
    let any = tree.key::<Value>("n").unwrap();
    let wrong = Refusal::WrongKind { expected: Kind::Number, found: Some(Kind::Bool) };
    assert_eq!(instance.set(&tree, any, true.into()), Err(wrong));
    assert_eq!(instance.set(&tree, any, f64::INFINITY.into()), Err(Refusal::NotFinite));
    assert_eq!(instance.get(&tree, any), Value::Number(-2.0));
}

const WATCHER: &str =
    r#"blackboard: {"n": 0}, reactive: true, states: [(name: "High", when: Above("n", 1)), (name: "Low")]"#;

#[test]
fn a_write_from_outside_wakes_the_tree_only_if_it_is_a_change() {
    let mut agent = Agent::started(WATCHER);
    let key = agent.tree.key("n").unwrap();
    agent.instance.set(&agent.tree, key, 0.0).unwrap();
    assert_eq!(agent.instance.wake(), Wake::NEVER);
    agent.instance.set(&agent.tree, key, 2.0).unwrap();
    agent.tick();
    assert_eq!(agent.leaf(), "High");
}

#[test]
fn an_evaluator_runs_before_the_first_choice_and_whenever_its_source_changes() {
    let mut agent = Agent::new(&format!(r#"evaluators: {{"n": Level(0)}}, {WATCHER}"#));
    for (level, leaf) in [(2.0, "High"), (1.0, "Low")] {
        agent.host.set_level(0, level);
        agent.tick();
        assert_eq!(agent.leaf(), leaf);
    }
    agent.host.set_level(0, f64::NAN);
    assert_eq!(agent.tick(), "!the value is not finite");
}

const LINKED: &str = r#"[
    Tree(name: "Day", blackboard: {"coins": 10}, select: Sequence, states: [
        (name: "ByEntry", link: "Earn", bind: {"purse": "$coins"}),
        (name: "ByValue", link: "Earn", bind: {"purse": 100}),
        (name: "ByDefault", link: "Earn"),
        (name: "Done", run: Sequence([Wait(0), Task(Show("coins"))])),
    ]),
    Tree(name: "Earn", parameters: {"purse": 0}, blackboard: {"shifts": 0}, states: [
        (name: "Done", background: [Add("purse", 1), Add("shifts", 1), Show("purse"), Show("shifts")],
            transitions: [(to: "$succeed")]),
    ]),
]"#;

#[test]
fn a_parameter_is_a_value_or_the_callers_own_entry() {
    let mut agent = Agent::first_of(LINKED);
    assert_eq!(agent.tick(), "purse=11 shifts=1 purse=101 shifts=1 purse=1 shifts=1 coins=11");
    assert_eq!(agent.progress(), Progress::Succeeded);
}

#[test]
fn a_compiled_tree_can_be_read() {
    let tree = Agent::first_of(LINKED).tree;
    let names = |states: &[StateId]| states.iter().map(|&state| tree.state_name(state)).collect::<Vec<_>>().join(" ");
    assert_eq!(names(&tree.children(StateId::ROOT).collect::<Vec<_>>()), "ByEntry ByValue ByDefault Done");
    let own = tree.find("Done").unwrap();
    assert_eq!((tree.parent(own), tree.parent(StateId::ROOT)), (Some(StateId::ROOT), None));
    assert_eq!(tree.tasks(own).iter().map(|task| &task.source).collect::<Vec<_>>(), [&Task::Show("coins".into())]);
    let linked = tree.children(tree.find("Earn").unwrap()).next().unwrap();
    assert_eq!(names(tree.path(linked)), "Day ByEntry Earn Done");
    assert_eq!(names(&tree.targets(linked).collect::<Vec<_>>()), "Earn");

    let small = Agent::new("").tree;
    assert!(small.state_name(own).is_empty() && small.tasks(own).is_empty() && small.parent(own).is_none());
}
