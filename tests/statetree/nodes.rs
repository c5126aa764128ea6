//! Behaviour-tree nodes run inside a state, and keep nothing from one run to the next but their cooldowns.

use pique_statetree::{Clock, Progress};

use crate::host::Agent;

fn running(node: &str) -> Agent {
    Agent::new(&format!("run: {node}"))
}

/// Runs a node to its end. Returns the whole log, and whether the node succeeded.
fn run_to_end(node: &str) -> (String, bool) {
    let mut agent = running(node);
    let log = agent.run_to(20).join(", ");
    assert!(agent.progress().is_over(), "{log}");
    (log, agent.progress() == Progress::Succeeded)
}

#[test]
fn each_node_runs_its_children_and_ends_as_documented() {
    let [a, b, x, y] = [r#"Work("a", 1)"#, r#"Work("b", 3)"#, r#"Fail("x", 1)"#, r#"Fail("y", 0)"#]
        .map(|task| format!("Task({task})"));
    let cases = [
        (format!("Sequence([{a}, Wait(2), {b}])"), "0: +a, 1: -a:Succeeded, 3: +b, 6: -b:Succeeded", true),
        (format!("Sequence([{x}, {a}])"), "0: +x, 1: -x:Failed", false),
        (format!("Fallback([{x}, {a}, {b}])"), "0: +x, 1: -x:Failed +a, 2: -a:Succeeded", true),
        (format!("Fallback([Check(Flag(0)), {y}])"), "0: +y -y:Failed", false),
        (format!("Parallel([{a}, {b}])"), "0: +a +b, 1: -a:Succeeded, 3: -b:Succeeded", true),
        (format!("Parallel([{b}, {x}])"), "0: +b +x, 1: -x:Failed -b:Interrupted", false),
        (format!("Race([{b}, {a}])"), "0: +b +a, 1: -a:Succeeded -b:Interrupted", true),
        (format!("Race([{y}, {a}])"), "0: +y -y:Failed", false),
        (format!("Invert({y})"), "0: +y -y:Failed", true),
        (format!("Optional({y})"), "0: +y -y:Failed", true),
        (format!("Repeat(2, {a})"), "0: +a, 1: -a:Succeeded +a, 2: -a:Succeeded", true),
        (format!("Repeat(2, {x})"), "0: +x, 1: -x:Failed", false),
        (format!("Retry(3, {y})"), "0: +y -y:Failed, 1: +y -y:Failed, 2: +y -y:Failed", false),
        (format!("Retry(3, {a})"), "0: +a, 1: -a:Succeeded", true),
        (format!("Timeout(2, {b})"), "0: +b, 2: -b:TimedOut", false),
        (format!("Timeout(3, {b})"), "0: +b, 3: -b:Succeeded", true),
        (format!("Forever(Sequence([Invert(Check(From(3))), {b}]))"), "0: +b, 3: -b:Succeeded", false),
    ];
    for (node, log, succeeds) in cases {
        assert_eq!(run_to_end(&node), (log.to_owned(), succeeds), "{node}");
    }
}

#[test]
fn only_a_reactive_sequence_checks_again_and_it_runs_no_task_twice() {
    let children = r#"[Invert(Check(Flag(0))), Task(Work("once", 0)), Task(Hold("hold"))]"#;
    for (kind, after) in [("Sequence", ""), ("ReactiveSequence", "-hold:Interrupted")] {
        let mut agent = running(&format!("{kind}({children})"));
        assert_eq!([agent.tick(), agent.poll(), agent.toggle(0)], ["+once -once:Succeeded +hold", "", after]);
    }
}

#[test]
fn a_reactive_fallback_halts_before_it_starts_and_tries_a_failing_child_once() {
    let mut agent =
        running(r#"ReactiveFallback([Sequence([Check(Flag(0)), Task(Fail("high", 1))]), Task(Hold("low"))])"#);
    assert_eq!([agent.tick(), agent.toggle(0)], ["+low", "-low:Interrupted +high"]);
    assert_eq!([agent.tick(), agent.poll()], ["-high:Failed +low", ""]);
    assert_eq!([agent.toggle(0), agent.toggle(0)], ["", "-low:Interrupted +high"]);
}

#[test]
fn a_reactive_fallback_wakes_when_a_cooldown_ends() {
    let mut agent = running(r#"Forever(ReactiveFallback([Cooldown(4, Task(Work("shout", 1))), Task(Hold("idle"))]))"#);
    assert_eq!(agent.run_to(6), ["0: +shout", "1: -shout:Succeeded +idle", "5: -idle:Interrupted +shout"]);
}

#[test]
fn a_cooldown_runs_while_its_state_is_inactive_and_the_agent_is_not_ticked() {
    let fields = r#"reactive: true, states: [
        (name: "Away", when: Flag(0)),
        (name: "Here", run: Fallback([Cooldown(10, Task(Hold("special"))), Task(Hold("plain"))])),
    ]"#;
    for (back_at, expected) in [(10, "+plain"), (11, "+special")] {
        let mut agent = Agent::started(fields);
        agent.toggle(0);
        agent.skip_to(back_at);
        assert_eq!(agent.toggle(0), expected);
    }
}

#[test]
fn a_cooldown_outlasts_a_restart_and_is_not_started_by_a_failed_check() {
    let mut agent = running(r#"Cooldown(5, Sequence([Check(Flag(0)), Task(Work("use", 0))]))"#);
    let start = |agent: &mut Agent| agent.instance.start(&agent.tree, &mut agent.host);
    assert_eq!(start(&mut agent), Progress::Failed);
    agent.host.toggle(0);
    assert_eq!([start(&mut agent), start(&mut agent)], [Progress::Succeeded, Progress::Failed]);
    agent.skip_to(5);
    assert_eq!(start(&mut agent), Progress::Succeeded);
}

#[test]
fn a_halted_node_leaves_nothing_for_its_next_run() {
    let work = r#"Parallel([Task(Work("a", 1)), Repeat(2, Sequence([Wait(1), Task(Count("b", 1))]))])"#;
    let mut agent = running(&format!("Retry(2, Timeout(3, {work}))"));
    let expected = ["0: +a", "1: -a:Succeeded +b", "2: -b:Succeeded", "3: +b -b:TimedOut +a"];
    assert_eq!(agent.run_to(4), expected);
    assert_eq!(agent.run_to(9), ["4: -a:Succeeded +b", "5: -b:Succeeded", "6: +b -b:TimedOut"]);
}

#[test]
fn loops_of_instant_children_do_not_hang() {
    let mut agent = running(r#"Forever(Repeat(4000000000, Repeat(4000000000, Task(Work("a", 0)))))"#);
    assert_eq!(agent.run_to(2), ["0: +a -a:Succeeded", "1: +a -a:Succeeded"]);
}

#[test]
fn one_tree_serves_any_tick_rate() {
    let fresh = running("Wait(0.5)");
    let deadline = |rate| {
        let mut agent = fresh.clone();
        agent.host.clock = Clock::new(rate).unwrap();
        agent.tick();
        agent.instance.wake().deadline()
    };
    assert_eq!([1.0, 30.0, 144.0].map(deadline), [1, 15, 72]);
    assert_eq!([0.0, f64::NAN, 1001.0].map(Clock::new), [None; 3]);
}
