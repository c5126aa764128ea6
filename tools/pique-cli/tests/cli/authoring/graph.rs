//! Tests that `pique graph` draws chains and trees, and escapes a pack's text.

use crate::on_pack;

const PACK: &str = r#"[
    Interest(name: "Wall", after_use: [Run("Drip")], roles: [(name: "R", on_join: [After(1, Spawn(interest: "Puddle"))])]),
    Interest(name: "Puddle"),
    Action(name: "Drip", run: [If("true", Spawn(interest: "Puddle"))]),
    Action(name: "Aside", run: [Leave]),
    Tree(name: "Cat", states: [
        (name: "Eat", when: "time < 3", tasks: [Wait(1)], transitions: [(on: Success, to: "$next")]),
        State(name: "Laze", link: "Default", transitions: [(when: "time > 9", delay: 2, to: "$fail")]),
    ]),
]"#;

fn lines(pack: &str, options: &[&str]) -> Vec<String> {
    let ran = on_pack("graph", &[("a.ron", pack)], options);
    assert_eq!(ran.status, 0, "{}", ran.errors);
    ran.out.lines().map(|line| line.trim().to_owned()).collect()
}

#[test]
fn chains_show_each_spawn_with_its_hook() {
    let expected = [
        r#"n0_0("Puddle")"#,
        r#"n0_1("Wall")"#,
        r#"n0_2["Drip<br>action"]"#,
        r#"n0_1 -->|"R.on_join, delayed"| n0_0"#,
        r#"n0_1 -->|"after_use"| n0_2"#,
        r#"n0_2 -.-> n0_0"#,
        "end",
    ];
    assert_eq!(lines(PACK, &["--format", "mermaid", "--only", "chains"])[3..], expected);
}

#[test]
fn trees_show_states_conditions_and_transitions() {
    let drawn = lines(PACK, &["--only", "trees"]);
    for start in [
        r#"n0_1 [label="Eat\nwhen time < 3\nWait(1)""#,
        r#"n0_2 [label="Laze\nlinks Default""#,
        r#"n0_0 -> n0_2 [label="2""#,
        r#"n0_1 -> n0_2 [label="on Success""#,
        r#"n0_2 -> n0_0 [label="when time > 9, after 2 s, fails""#,
    ] {
        assert!(drawn.iter().any(|line| line.starts_with(start)), "{start}\n{drawn:#?}");
    }
    let has_default = |lines: Vec<String>| lines.contains(&r#"label="Tree Default";"#.to_owned());
    assert!(!has_default(drawn) && has_default(lines(PACK, &["--all"])));
}

#[test]
fn a_packs_text_stays_text() {
    let pack = r#"[Interest(name: "\"]; <b>&lt;\\N\n`*é*` %% direction TB\\")]"#;
    let dot = r#"n0_0 [label="\"]; <b>&amp;lt;\\N\\n`*é*` %% direction TB\\", "#;
    assert!(lines(pack, &[]).iter().any(|line| line.starts_with(dot)));
    let mermaid =
        r##"n0_0("#34;#93;#59; #60;b#62;#38;lt#59;#92;N#92;n#96;#42;é#42;#96; #37;#37; direction#32;TB#92;")"##;
    assert_eq!(lines(pack, &["--format", "mermaid"])[3], mermaid);
}
