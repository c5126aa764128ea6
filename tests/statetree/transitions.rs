//! The first transition of the highest priority whose target can be selected wins, and no event vanishes unreported.

use pique_statetree::{ExitReason, Instance, Progress, Refusal, Wake};

use crate::host::Agent;

/// Returns an agent whose tree has `Start` inside `Outer`, and `X`, `Y` and `Shut` as siblings of `Outer`.
fn with_transitions(root: &str, outer: &str, start: &str) -> Agent {
    Agent::started(&format!(
        r#"transitions: [{root}], blackboard: {{"n": 0}}, states: [
            (name: "Outer", transitions: [{outer}], states: [
                (name: "Start", tasks: [Work("start", 10)], transitions: [{start}]), (name: "Beside"),
            ]),
            (name: "X", background: [ShowPayload, Show("n"), Hold("x")]), (name: "Y"), (name: "Shut", when: Flag(9)),
        ]"#
    ))
}

fn leaf_after_event(root: &str, outer: &str, start: &str) -> String {
    let on_go =
        |fields: &str| if fields.is_empty() { String::new() } else { format!(r#"(on: Event("go"), {fields})"#) };
    let mut agent = with_transitions(&on_go(root), &on_go(outer), &on_go(start));
    agent.send("go", None);
    agent.leaf().to_owned()
}

#[test]
fn transitions_go_by_priority_and_then_from_leaf_to_root() {
    assert_eq!(leaf_after_event(r#"to: "X""#, r#"to: "Y""#, r#"to: "$next""#), "Beside");
    assert_eq!(leaf_after_event(r#"to: "X", priority: 1"#, "", r#"to: "Y""#), "X");
    assert_eq!(leaf_after_event(r#"to: "X""#, "", r#"to: "Y", priority: -1"#), "X");
    assert_eq!(leaf_after_event(r#"to: "X""#, r#"to: "Y""#, r#"to: "Shut", priority: 9"#), "Y");
}

#[test]
fn a_completion_passes_up_to_the_transitions_of_ancestors() {
    let mut agent = with_transitions(r#"(on: Failure, to: "X"), (on: Completion, to: "Y")"#, "", "");
    agent.run_to(11);
    assert_eq!(agent.leaf(), "Y");
}

#[test]
fn a_sequence_succeeds_only_after_its_last_child() {
    let mut agent = Agent::started(
        r#"states: [
            (name: "Steps", select: Sequence, transitions: [(on: Success, to: "After")], states: [
                (name: "A", tasks: [Fail("a", 1)], transitions: [(on: Failure, to: "$next")]),
                (name: "B", run: Wait(1)),
                (name: "C", tasks: [Fail("c", 1)], transitions: [(on: Failure, to: "$succeed", of: "C")]),
            ]),
            (name: "After", tasks: [Hold("after")]),
        ]"#,
    );
    assert_eq!(agent.run_to(9), ["1: -a:Failed", "2: +c", "3: -c:Failed +after"]);
}

#[test]
fn an_any_state_transition_does_not_restart_its_running_target() {
    let mut agent = with_transitions(r#"(when: Flag(0), to: "X"), (on: Event("go"), to: "X")"#, "", "");
    assert!(agent.toggle(0).ends_with("+x"));
    assert_eq!((agent.poll().as_str(), agent.send("go", None).as_str()), ("", ""));
    let mut restarting = with_transitions(r#"(on: Event("go"), to: "Start", restart: true)"#, "", "");
    assert_eq!(restarting.send("go", None), "-start:Interrupted +start");
}

#[test]
fn choosing_again_does_not_restart_the_same_leaf() {
    let mut agent = with_transitions("", "", r#"(when: Flag(0), to: "$root"), (when: Flag(0), to: "$parent")"#);
    assert_eq!((agent.toggle(0).as_str(), agent.leaf()), ("", "Start"));
}

#[test]
fn a_transition_that_still_holds_keeps_its_target_against_lower_priorities() {
    let mut agent = with_transitions(r#"(when: Flag(0), to: "X"), (when: Flag(1), to: "Y")"#, "", "");
    agent.toggle(0);
    assert_eq!((agent.toggle(1).as_str(), agent.leaf()), ("", "X"));
    agent.toggle(0);
    assert_eq!(agent.leaf(), "Y");
}

#[test]
fn a_delayed_condition_must_hold_throughout() {
    let mut agent = with_transitions("", "", r#"(when: Flag(0), delay: 3, to: "Y")"#);
    for _ in 0..3 {
        agent.toggle(0);
    }
    assert_eq!(agent.instance.wake().deadline(), 6);
    assert_eq!(agent.run_to(9), ["6: -start:Interrupted"]);
}

#[test]
fn a_delayed_completion_blocks_lower_priorities_and_the_default() {
    let mut agent = with_transitions(r#"(on: Success, to: "Y")"#, "", r#"(on: Success, delay: 2, to: "X")"#);
    assert_eq!(agent.run_to(20), ["10: -start:Succeeded", "12: None n=0 +x"]);
}

#[test]
fn a_payload_reaches_conditions_tasks_and_the_blackboard_even_after_a_delay() {
    let transition = r#"(on: Event("go"), when: PayloadAbove(5), store: "n", delay: 2, to: "X")"#;
    let mut agent = with_transitions("", "", transition);
    assert_eq!(agent.send("go", Some(3.0)), "!no transition took the event `go`");
    assert_eq!(agent.send("go", Some(7.0)), "");
    assert_eq!(agent.run_to(9), ["4: -start:Interrupted Some(Number(7.0)) n=7 +x"]);
}

#[test]
fn a_payload_that_cannot_be_stored_is_reported() {
    let mut agent = with_transitions("", "", r#"(on: Event("go"), store: "n", to: "Y")"#);
    assert_eq!(agent.send("go", None), "!expected a number as the payload -start:Interrupted");
}

#[test]
fn events_are_taken_in_order_within_one_tick() {
    let mut agent = with_transitions(r#"(on: Event("a"), to: "X"), (on: Event("b"), to: "Y")"#, "", "");
    agent.instance.send(&agent.tree, "a", None).unwrap();
    assert_eq!(agent.send("b", None), "-start:Interrupted None n=0 +x -x:Interrupted");
}

#[test]
fn every_dropped_event_is_reported() {
    let mut agent = with_transitions("", "", r#"(on: Event("go"), to: "Shut")"#);
    let mut send = |event, payload: f64| agent.instance.send(&agent.tree, event, Some(payload.into()));
    assert_eq!(send("og", 0.0), Err(Refusal::UnknownEvent("og".into())));
    assert_eq!(send("go", f64::NAN), Err(Refusal::NotFinite));
    (0..Instance::MAX_EVENTS).for_each(|_| send("go", 0.0).unwrap());
    assert_eq!(send("go", 0.0), Err(Refusal::QueueFull("go".into())));
    assert_eq!(agent.tick().matches("no transition took").count(), Instance::MAX_EVENTS);

    agent.instance.send(&agent.tree, "go", None).unwrap();
    agent.instance.stop(&agent.tree, &mut agent.host, ExitReason::Stopped);
    assert_eq!(agent.take_log(), "-start:Stopped !no transition took the event `go`");
    assert_eq!(Agent::new(r#"tasks: [Send("what")]"#).tick(), "!no transition listens for the event `what`");
}

#[test]
fn every_kind_of_vetoed_transition_is_tried_again_when_the_veto_changes() {
    for trigger in ["when: Flag(0)", r#"on: Event("go")"#, "on: Success", r#"on: Event("go"), delay: 1"#] {
        let mut agent = with_transitions("", "", &format!(r#"({trigger}, to: "Y")"#));
        agent.veto(&["Y"]);
        agent.host.toggle(0);
        if trigger.contains("Event") {
            agent.instance.send(&agent.tree, "go", None).unwrap();
        }
        agent.run_to(if trigger == "on: Success" { 20 } else { 5 });
        assert!(!agent.instance.wake().is_due(agent.host.clock.now(), 0), "{trigger}");
        assert_eq!(agent.leaf(), "Start", "{trigger}");
        agent.veto(&[]);
        assert!(!agent.tick().contains('!'));
        assert_eq!(agent.leaf(), "Y", "{trigger}");
    }
}

#[test]
fn a_vetoed_start_or_next_step_waits_asleep() {
    let mut agent = Agent::new(r#"select: Sequence, states: [(name: "A", run: Wait(1)), (name: "B")]"#);
    agent.veto(&["A", "B"]);
    agent.run_to(3);
    assert_eq!((agent.progress(), agent.instance.wake()), (Progress::Starting, Wake::on(1 << 63)));
    agent.veto(&["B"]);
    agent.run_to(9);
    assert_eq!((agent.leaf(), agent.instance.wake()), ("A", Wake::on(1 << 63)));
    agent.veto(&[]);
    agent.tick();
    assert_eq!(agent.leaf(), "B");
}

#[test]
fn a_tree_sleeps_on_just_what_its_active_states_read() {
    let mut agent = with_transitions(r#"(when: Flag(0), to: "Y")"#, "", r#"(when: Flag(2), to: "X")"#);
    assert_eq!(agent.instance.wake(), Wake::at(10) | Wake::on(0b101));
    let calls = agent.host.calls;
    agent.toggle(1);
    agent.run_to(9);
    assert_eq!(agent.host.calls, calls);
    agent.toggle(2);
    assert_eq!(agent.instance.wake(), Wake::on(0b001));
}
