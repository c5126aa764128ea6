//! States run their tasks together, complete by them, and give every enter one exit.

use pique_statetree::{ExitReason, Progress, Refusal, Wake};

use crate::host::Agent;

const PHASES: &str = r#"select: Sequence, states: [
    (name: "React", when: Flag(0), tasks: [Work("react", 2)]),
    (name: "Converse", when: Flag(1), tasks: [Work("converse", 0)]),
    (name: "Approach", when: Flag(2), tasks: [Fail("approach", 1)]),
    (name: "Interact", when: Flag(3), tasks: [Work("interact", 1)]),
]"#;

fn phases(flags: &[u8]) -> Agent {
    let mut agent = Agent::new(PHASES);
    flags.iter().for_each(|&flag| agent.host.toggle(flag));
    agent
}

#[test]
fn skipped_and_instant_states_of_a_sequence_cost_no_tick() {
    let mut agent = phases(&[0, 1, 3]);
    let middle = "2: -react:Succeeded +converse -converse:Succeeded +interact";
    assert_eq!(agent.run_to(4), ["0: +react", middle, "3: -interact:Succeeded"]);
    assert_eq!((agent.progress(), agent.instance.wake()), (Progress::Succeeded, Wake::NEVER));
}

#[test]
fn a_sequence_with_nothing_to_do_succeeds_at_once() {
    assert_eq!(Agent::started(PHASES).progress(), Progress::Succeeded);
}

#[test]
fn a_failure_fails_the_sequence_and_it_can_start_again() {
    let mut agent = phases(&[2, 3]);
    assert_eq!(agent.run_to(5), ["0: +approach", "1: -approach:Failed"]);
    assert_eq!(agent.progress(), Progress::Failed);
    assert_eq!(agent.instance.start(&agent.tree, &mut agent.host), Progress::Running);
    assert_eq!(agent.take_log(), "+approach");
}

#[test]
fn a_tree_with_nothing_to_select_fails_unless_it_repeats() {
    let states = r#"states: [(name: "A", when: Flag(0))]"#;
    assert_eq!(Agent::started(states).progress(), Progress::Failed);
    let mut patient = Agent::started(&format!("repeat: true, {states}"));
    assert_eq!((patient.progress(), patient.instance.wake()), (Progress::Starting, Wake::on(1)));
    patient.toggle(0);
    assert_eq!(patient.leaf(), "A");
}

const NESTED: &str = r#"background: [Hold("global")], states: [
    (name: "Outer", tasks: [Hold("outer")], states: [
        (name: "A", tasks: [Hold("a1"), Hold("a2")], transitions: [(when: Flag(0), to: "B")]),
        (name: "B", tasks: [Hold("b")]),
    ]),
    (name: "Locked", when: Flag(9), states: [(name: "Shut", when: Flag(9)), (name: "Open", tasks: [Hold("open")])]),
]"#;

#[test]
fn an_ancestor_that_stays_active_is_not_restarted() {
    let mut agent = Agent::new(NESTED);
    assert_eq!(agent.tick(), "+global +outer +a1 +a2");
    assert_eq!(agent.toggle(0), "-a2:Interrupted -a1:Interrupted +b");
    let active: Vec<_> = agent.instance.active(&agent.tree).iter().map(|&state| agent.tree.state_name(state)).collect();
    assert_eq!(active, ["Root", "Outer", "B"]);
}

#[test]
fn stopping_exits_everything_once_leaf_first_with_the_reason() {
    let mut agent = Agent::started(NESTED);
    agent.instance.stop(&agent.tree, &mut agent.host, ExitReason::Host(7));
    agent.instance.stop(&agent.tree, &mut agent.host, ExitReason::Stopped);
    assert_eq!(agent.tick(), "-a2:Host(7) -a1:Host(7) -outer:Host(7) -global:Host(7)");
    assert_eq!((agent.progress(), agent.instance.leaf()), (Progress::Stopped, None));
    assert_eq!(agent.instance.send(&agent.tree, "any", None), Err(Refusal::NotRunning));
}

#[test]
fn starting_a_running_tree_exits_it_first() {
    let mut agent = Agent::started(r#"tasks: [Hold("a")]"#);
    agent.instance.start(&agent.tree, &mut agent.host);
    assert_eq!(agent.take_log(), "-a:Stopped +a");
}

#[test]
fn forcing_ignores_conditions_and_the_veto_and_restarts_an_active_state() {
    let mut agent = Agent::started(NESTED);
    agent.veto(&["Open"]);
    assert_eq!(agent.force("Locked"), "-a2:Interrupted -a1:Interrupted -outer:Interrupted +open");
    assert_eq!(agent.force("Open"), "-open:Interrupted +open");
    assert_eq!(Agent::new(NESTED).force("B"), "+global +outer +b");
}

#[test]
fn forcing_keeps_the_deadlines_of_the_states_that_stay() {
    let mut agent = Agent::started(r#"tasks: [Work("limit", 5)], states: [(name: "A"), (name: "B")]"#);
    agent.force("B");
    assert_eq!(agent.run_to(9), ["5: -limit:Succeeded"]);
}

#[test]
fn only_tasks_that_count_complete_a_state() {
    let tasks = r#"background: [Fail("aside", 1)], tasks: [Label("label"), Work("short", 2), Work("long", 4)]"#;
    let all = Agent::started(tasks).run_to(9);
    assert_eq!(all, ["1: -aside:Failed", "2: -short:Succeeded", "4: -long:Succeeded -label:StateCompleted"]);
    let any = Agent::started(&format!("until: Any, {tasks}")).run_to(9);
    assert_eq!(any[1..], ["2: -short:Succeeded -long:StateCompleted -label:StateCompleted"]);
}

#[test]
fn a_parent_that_completes_interrupts_its_children_or_never_enters_them() {
    let child = r#"states: [(name: "Child", tasks: [Hold("child")])]"#;
    let mut agent = Agent::started(&format!(r#"tasks: [Fail("parent", 2)], {child}"#));
    assert_eq!(agent.run_to(5), ["2: -parent:Failed -child:Interrupted"]);
    assert_eq!(agent.progress(), Progress::Failed);
    assert_eq!(Agent::new(&format!(r#"tasks: [Fail("parent", 0)], {child}"#)).tick(), "+parent -parent:Failed");
}

#[test]
fn a_repeating_state_starts_over_while_it_can_be_selected() {
    let mut agent = Agent::started(
        r#"select: Sequence, states: [
            (name: "Round", unless: From(3), repeat: true, select: Sequence, background: [Hold("round")], states: [
                (name: "Walk", tasks: [Work("walk", 1)]), (name: "Wait", run: Wait(1)),
            ]),
            (name: "Home", tasks: [Hold("home")]),
        ]"#,
    );
    let expected = ["1: -walk:Succeeded", "2: +walk", "3: -walk:Succeeded", "4: -round:StateCompleted +home"];
    assert_eq!(agent.run_to(9), expected);
}

#[test]
fn a_task_ticks_once_a_tick_however_many_transitions_follow() {
    let mut agent = Agent::started(
        r#"tasks: [Count("count", 4)], states: [(name: "Loop", repeat: true, select: Sequence, states: [
            (name: "A", tasks: [Add("n", 1)]), (name: "B", run: Wait(1)),
        ])], blackboard: {"n": 0}"#,
    );
    assert_eq!(agent.run_to(9), ["4: -count:Succeeded"]);
}

#[test]
fn states_that_finish_at_once_are_capped_and_the_cycle_is_named() {
    let mut agent = Agent::new(
        r#"states: [
            (name: "WayIn", run: Wait(0), transitions: [(on: Success, to: "Pong")]),
            (name: "Ping", run: Wait(0), transitions: [(on: Success, to: "Pong")]),
            (name: "Pong", run: Wait(0),
                transitions: [(on: Success, when: Flag(0), to: "Rest"), (on: Success, to: "Ping")]),
            (name: "Rest"),
        ]"#,
    );
    assert_eq!(agent.tick(), "!states follow each other with no time passing: Ping -> Pong -> Ping");
    assert_eq!((agent.toggle(0).as_str(), agent.leaf()), ("", "Rest"));
}

#[test]
fn a_long_run_of_instant_states_is_no_cycle() {
    let step = |n| format!(r#"(name: "S{n}", select: Sequence, states: [(name: "T{n}", run: Wait(0))]),"#);
    let mut agent = Agent::new(&format!("select: Sequence, states: [{}]", (0..500).map(step).collect::<String>()));
    assert_eq!((agent.tick().as_str(), agent.progress()), ("", Progress::Succeeded));
}

#[test]
fn a_request_made_in_an_enter_waits_until_the_path_is_entered() {
    let mut agent = Agent::new(
        r#"states: [
            (name: "A", background: [Request("Shut"), Request("B"), Hold("a")],
                states: [(name: "A1", tasks: [Hold("a1")])]),
            (name: "B", background: [Request("Shut"), Hold("b")]),
            (name: "Shut", when: Flag(0)),
        ]"#,
    );
    let dropped = "!a task's request to go to `Shut` was not taken";
    assert_eq!(agent.tick(), format!("+a +a1 -a1:Interrupted -a:Interrupted +b {dropped} {dropped}"));
}

const RESUMING: &str = r#"reactive: true, states: [
    (name: "Alarm", when: Flag(0)),
    (name: "Chores", resume: true, select: Sequence, repeat: true, states: [
        (name: "Sweep", tasks: [Work("sweep", 1)]),
        (name: "Cook", unless: Flag(1), run: Sequence([Task(Count("chop", 3)), Wait(4), Task(Work("serve", 1))])),
    ]),
]"#;

#[test]
fn a_state_resumes_its_leaf_its_nodes_its_memory_and_its_time_left() {
    let mut agent = Agent::started(RESUMING);
    assert_eq!(agent.run_to(3), ["1: -sweep:Succeeded +chop"]);
    assert_eq!(agent.toggle(0), "-chop:Suspended");
    agent.run_to(10);
    assert_eq!(agent.toggle(0), "++chop");
    assert_eq!(agent.run_to(12), ["11: -chop:Succeeded"]);
    agent.toggle(0);
    agent.run_to(20);
    agent.toggle(0);
    assert_eq!(agent.run_to(25), ["23: +serve", "24: -serve:Succeeded +sweep"]);
}

#[test]
fn a_state_restarts_if_its_old_leaf_cannot_be_selected() {
    let mut agent = Agent::started(RESUMING);
    agent.run_to(3);
    agent.toggle(0);
    agent.toggle(1);
    assert_eq!(agent.toggle(0), "+sweep");
    assert_eq!(agent.toggle(1), "-sweep:Succeeded +chop");
}

#[test]
fn the_trace_says_what_was_entered_what_was_left_and_which_condition_failed() {
    let mut agent = Agent::started(
        r#"states: [
            (name: "A", all: [From(0), Flag(1)]),
            (name: "B", run: Check(Flag(2)), transitions: [(when: Flag(3), to: "A"), (on: Failure, to: "C")]),
            (name: "C", transitions: [(on: Event("end"), to: "$succeed")]),
        ]"#,
    );
    agent.send("end", None);
    let expected = "? enter A Flag(1), enter Root, enter B, ? check B Flag(2), complete B false, ? leave B Flag(3), \
        go B C None, exit B Failed, enter C, go C Root Some(\"end\"), exit C Interrupted, complete Root true, \
        exit Root Succeeded";
    assert_eq!(agent.host.trace.join(", "), expected);
}

#[test]
fn a_state_whose_tasks_end_while_it_waits_to_repeat_is_restarted() {
    let mut agent = Agent::started(
        r#"repeat: true, tasks: [Work("root", 3)], states: [(name: "A", unless: Flag(0), run: Wait(1))]"#,
    );
    agent.toggle(0);
    assert_eq!(agent.run_to(5), ["3: -root:Succeeded"]);
    assert_eq!(agent.toggle(0), "+root");
}
