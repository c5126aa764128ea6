//! A definition's errors are all reported at once, each with its cause and its place.

use pique_core::source::{Problem, Text, parse_ron};
use pique_statetree::{
    Binding, Compiler, Consideration, Curve, Library, Node, Scope, Select, StateDef, Target, Transition, TreeDef,
    Verbatim, compile_located,
};
use serde::Deserialize;

use crate::generate::generate;
use crate::host::{Agent, Binder, Condition, Task};
use crate::properties::for_each_seed;

/// Returns each error or warning as the text that it points at, followed by its message.
fn diagnostics(text: &str) -> Vec<String> {
    let diagnostics = match Library::from_ron::<Task, Condition>(text, &mut Binder) {
        Ok(library) => library.warnings().to_vec(),
        Err(error) => error.diagnostics,
    };
    let describe = |diagnostic: pique_statetree::Diagnostic| {
        let (line, column) = diagnostic.position.unwrap();
        let rest = &text.lines().nth(line as usize - 1).unwrap()[column as usize - 1..];
        format!("{} <- {}", rest.split([',', ')', ':']).next().unwrap(), diagnostic.message)
    };
    diagnostics.into_iter().map(describe).collect()
}

#[test]
fn every_error_in_states_and_transitions_is_reported_in_one_pass() {
    let text = r#"[Tree(name: "T", select: Random, transitions: [(to: "$next")], states: [
        (name: "A", weight: -1, tasks: [Request("Z"), Show("n")], run: Repeat(0, Wait(NaN))),
        (name: "A", run: Race([]), utility: [(score: Level(0), range: (1, 1), curve: Points([(1, 0), (0, 1)]))]),
        (name: "$B", transitions: [
            (to: "$nxet"), (to: "A", delay: -2), (to: "A", restart: true),
            (to: "$fail", of: "A"), (to: "A", of: "T"), (to: "A", store: "s"),
        ]),
    ])]"#;
    let expected = r#""$next" <- the root has no `$next`
        "A" <- unknown blackboard entry `n`
        "A" <- unknown state `Z`
        -1 <- a weight must be finite and at least 0, but is -1
        0 <- a count must be at least 1
        NaN <- a wait must be finite and at least 0, but is NaN
        "A" <- a list of nodes must not be empty
        "A" <- two states are named `A`
        "A" <- `utility` has no effect, since the parent's `select` is `Random`
        (1 <- the ends of a range must be finite, and differ
        Points([(1 <- a curve needs one or more finite points, in rising order of score
        "$B" <- a name must not be empty, or start with `$`
        "$nxet" <- unknown target `$nxet`
        -2 <- a delay must be finite and at least 0, but is -2
        "A" <- `restart` on a condition with no `delay` would restart for as long as the condition holds
        "A" <- `of` must name the transition's own state, or one above it
        "T" <- `of` goes only with `$succeed` and `$fail`
        "s" <- only an event has a payload to `store`
        "s" <- unknown blackboard entry `s`"#;
    assert_eq!(diagnostics(text), expected.lines().map(str::trim).collect::<Vec<_>>());
}

#[test]
fn links_and_bindings_are_checked_and_an_error_in_a_linked_tree_is_reported_once() {
    let text = r#"[
        Tree(name: "Main", blackboard: {"up": true, "up": true, "far": inf}, evaluators: {"up": Level(0)}, states: [
            (name: "A", link: "Sub", bind: {"speed": "$up", "sped": 1, "own": 1}),
            (name: "B", link: "Sub", bind: {"speed": "$nope", "speed": 2}),
            (name: "C", link: "Sbu", states: [(name: "D", bind: {"x": 1}, tasks: [Show("up")])]),
        ]),
        Tree(name: "Sub", parameters: {"speed": 1}, blackboard: {"own": 0}, transitions: [(to: "A")]),
        Tree(name: "Sub"),
        Tree(name: "Ring", states: [(name: "Again", link: "Ring")]),
    ]"#;
    let expected = r#""Main" <- an evaluator gives a number, but its entry holds a bool
        "up" <- `up` is declared twice
        "far" <- the value of `far` must be finite
        "speed" <- the parameter `speed` takes a number, but is given a bool
        "sped" <- unknown parameter `sped`
        "own" <- unknown parameter `own`
        "speed" <- unknown blackboard entry `nope`
        "speed" <- `speed` is bound twice
        "Sbu" <- a state with a `link` cannot have `states` too
        "Sbu" <- unknown tree `Sbu`
        "D" <- `up` holds a bool, but a number is needed
        "x" <- `bind` needs a `link`
        "A" <- unknown state `A`
        "Sub" <- two trees are named `Sub`
        "Ring" <- trees link in a circle: Ring -> Ring"#;
    assert_eq!(diagnostics(text), expected.lines().map(str::trim).collect::<Vec<_>>());
}

#[test]
fn an_error_prints_its_line_its_column_and_a_suggestion() {
    let error = |fields| {
        let text = format!("[Tree(name: \"T\",\n{fields})]");
        Library::from_ron::<Task, Condition>(&text, &mut Binder).unwrap_err().to_string()
    };
    let unknown = error(r#"transitions: [(to: "Patorl")], states: [(name: "Patrol")]"#);
    assert_eq!(unknown, "2:20: error: unknown state `Patorl` (did you mean `Patrol`?)");
    assert_eq!(error("staets: []"), "2:1: error: unknown field `staets` (did you mean `states`?)");
    assert_eq!(error("run: Wiat(1)"), "2:6: error: unknown node `Wiat` (did you mean `Wait`?)");
    assert!(error(r#"blackboard: {"at": (1, 2)}"#).contains("a point such as `(0, 0, 0)`"));

    let built = TreeDef::<Task, Condition>::new(StateDef::new("T").state(StateDef::new("S").run(Node::wait(-1.0))));
    let expected = "error: a wait must be finite and at least 0, but is -1, in the state `S` of the tree `T`";
    assert_eq!(Library::compile(&[built], &mut Verbatim).unwrap_err().to_string(), expected);
}

#[test]
fn states_that_nothing_enters_are_warned_of() {
    let text = r#"[Tree(name: "T", states: [
        (name: "Maybe", when: Flag(0), select: Random, states: [(name: "Never", weight: 0), (name: "Drawn")]),
        (name: "Always", tasks: [Request("Asked")],
            transitions: [(on: Success, to: "$next"), (on: Failure, to: "Deep")]),
        (name: "Next"),
        (name: "Shadowed", transitions: [(to: "OnlyFromShadowed")], states: [(name: "Within")]),
        (name: "OnlyFromShadowed"), (name: "Asked"), (name: "Forced", forced: true),
        (name: "Above", states: [(name: "Bypassed"), (name: "Deep")]),
    ])]"#;
    let expected = ["Never", "Shadowed", "OnlyFromShadowed", "Bypassed"];
    assert_eq!(diagnostics(text), expected.map(|name| format!("{name:?} <- the state `{name}` cannot be reached")));
}

/// Returns trees that each link the next tree `width` times. The last tree holds `last`.
fn chain(length: u32, width: u32, last: &str) -> String {
    let tree = |level: u32| {
        let links: String = (0..width).map(|n| format!(r#"(name: "S{n}", link: "T{}"),"#, level + 1)).collect();
        format!("Tree(name: \"T{level}\", select: Sequence, states: [{links}]),\n")
    };
    format!("[{}Tree(name: \"T{length}\", {last})]", (0..length).map(tree).collect::<String>())
}

#[test]
fn links_cannot_multiply_without_bound() {
    assert_eq!(
        diagnostics(&chain(12, 9, ""))[0],
        "\"T0\" <- with links written out, the tree `T0` has more than 4096 states"
    );
    assert_eq!(
        diagnostics(&chain(16, 1, "")),
        ["\"T0\" <- with links written out, the tree `T0` is more than 32 states deep"]
    );
    let heavy = format!("run: Sequence([{}])", "Wait(1),".repeat(3000));
    assert_eq!(
        diagnostics(&chain(3, 10, &heavy)),
        ["\"T3\" <- with links written out, the trees have more than 2000000 parts"]
    );
    let deep = format!("run: {}Wait(1){}", "Invert(".repeat(32), ")".repeat(32));
    assert_eq!(diagnostics(&chain(0, 0, &deep)), ["\"T0\" <- the behaviour tree is more than 32 nodes deep"]);
}

#[test]
fn a_flood_of_unknown_names_is_cut_short() {
    let states: String = (0..4000).map(|n| format!("(name: \"S{n}\", transitions: [(to: \"X{n}\")]),\n")).collect();
    let diagnostics = diagnostics(&chain(0, 0, &format!("states: [{states}]")));
    assert!(
        diagnostics.len() < 100
            && diagnostics.iter().any(|diagnostic| diagnostic.ends_with("there is too much wrong to check the rest"))
    );
}

#[test]
fn the_builder_gives_the_same_definition_as_ron() {
    let written = r#"Tree(name: "T", parameters: {"p": 1}, blackboard: {"b": "$x"}, evaluators: {"p": 1},
        background: [2], select: HighestUtility, reactive: true, repeat: true, states: [
            (name: "A", when: 3, all: [4], unless: 5, weight: 2, tasks: [6], until: Any, resume: true, forced: true,
                utility: [(score: 7, range: (0, 9), curve: Logistic(midpoint: 0.5, steepness: 4))],
                run: Race([
                    Parallel([Forever(Task(8)), Optional(Invert(Check(9)))]),
                    Fallback([ReactiveFallback([Cooldown(1, Timeout(2, Wait(3)))])]),
                    Sequence([ReactiveSequence([Retry(4, Repeat(5, Task(1)))])]),
                ]),
                transitions: [
                    (on: Event("e"), when: 1, all: [2], unless: 3, to: "B",
                        priority: 2, delay: 1, restart: true, store: "p"),
                    (on: Success, to: "$next"), (on: Failure, to: "$fail", of: "A"), (on: Completion, to: "$parent"),
                ]),
            (name: "B", link: "U", bind: {"x": "$p", "y": "$$5"}),
        ])"#;
    let run = Node::race([
        Node::parallel([Node::task(8).forever(), Node::check(9).invert().optional()]),
        Node::fallback([Node::reactive_fallback([Node::wait(3.0).timeout(2.0).cooldown(1.0)])]),
        Node::sequence([Node::reactive_sequence([Node::task(1).repeat(5).retry(4)])]),
    ]);
    let on_event = Transition::to("B").on_event("e").when(1).when(2).unless(3);
    let a = (StateDef::new("A").when(3).when(4).unless(5).weight(2.0).task(6).until_any().resume().forced().run(run))
        .utility(Consideration::new(7).range(0.0, 9.0).curve(Curve::Logistic { midpoint: 0.5, steepness: 4.0 }))
        .transition(on_event.priority(2).delay(1.0).restart().store("p"))
        .transition(Transition::to(Target::Next).on_success())
        .transition(Transition::to(Target::Fail).of("A").on_failure())
        .transition(Transition::to(Target::Parent).on_completion());
    let b = StateDef::new("B").link("U").bind("x", Binding::entry("p")).bind("y", Binding::value("$5"));
    let root = StateDef::new("T").background(2).select(Select::HighestUtility).reactive().repeat().state(a).state(b);
    let built: TreeDef<u8, u8> = TreeDef::new(root).parameter("p", 1.0).entry("b", "$x").evaluator("p", 1);
    assert_eq!(parse_ron::<TreeDef<u8, u8>>(0, written).unwrap(), built);
}

#[test]
fn a_definition_survives_being_written_out() {
    for_each_seed(20, |seed| {
        let read: Vec<TreeDef<Task, Condition>> = parse_ron(0, &generate(seed).linked).unwrap();
        let json = serde_json::to_string(&read).unwrap();
        assert_eq!(serde_json::from_str::<Vec<TreeDef<Task, Condition>>>(&json).unwrap(), read);
    });
}

/// A compiler that refuses every condition with a located error, and every task with no error at all.
struct Strict;

impl Compiler<Task, Text> for Strict {
    type Task = ();
    type Condition = ();

    fn task(&mut self, _: &Task, _: &mut Scope<'_>) -> Option<()> {
        None
    }

    fn condition(&mut self, source: &Text, scope: &mut Scope<'_>) -> Option<()> {
        scope.problem(Problem::error(source.span, "no"));
        None
    }
}

#[test]
fn a_tree_can_be_embedded_in_a_hosts_own_file_with_located_conditions() {
    #[derive(Deserialize)]
    enum Item {
        Tree(TreeDef<Task, Text>),
    }
    let text = r#"Tree(name: "T", replaces: true, run: Check("a"), states: [(name: "S", when: "b", all: ["c"])])"#;
    let Item::Tree(definition) = parse_ron(3, text).unwrap();
    let (trees, problems) = compile_located([&definition], &mut Strict);
    assert!(definition.replaces() && trees[0].is_none());
    assert_eq!(problems.iter().map(|problem| &text[problem.span.range()]).collect::<String>(), r#""a""b""c""#);

    let silent = Library::from_ron(r#"[Tree(name: "T", tasks: [ShowPayload])]"#, &mut Strict).unwrap_err();
    assert_eq!(silent.to_string(), "error: the compiler refused a task or a condition, and gave no reason");
}

#[test]
fn the_deepest_tree_runs_and_a_deeper_one_is_refused() {
    let nested = |depth: usize| {
        let node = format!("run: {}Task(Work(\"deep\", 2)){}", "Optional(".repeat(31), ")".repeat(31));
        let open: String = (1..depth).map(|level| format!("states: [(name: \"S{level}\", ")).collect();
        format!("{open}{}{}", if depth == 32 { node.as_str() } else { "" }, ")]".repeat(depth - 1))
    };
    assert_eq!(Agent::new(&nested(32)).run_to(5), ["0: +deep", "2: -deep:Succeeded"]);
    assert!(diagnostics(&chain(0, 0, &nested(63)))[0].ends_with("more than 32 states deep"));
    assert!(diagnostics(&chain(0, 0, &nested(5000)))[0].ends_with("nesting is deeper than the limit of 128"));
}
