//! Expressions have the values, and lines the text, ids and metadata, that the manual says.

use pique_voice::script::{Gender, LineKind, Value};

use super::*;

#[track_caller]
fn value(expression: &str) -> Value {
    let script = compile(&format!("===\n[set result = {expression}]\n==="));
    Conversation::start(&script, None, &mut Standalone::default()).unwrap().get(&script, "RESULT")
}

/// Fills in the text with `x` set to each of the values in turn.
#[track_caller]
fn filled(text: &str, values: &[&str]) -> String {
    play(&values.iter().map(|value| format!("[set x {value}]\nA: {text}\n")).collect::<String>(), &[])
}

#[test]
fn arithmetic_has_ordinary_precedence() {
    let cases = [
        ("2 + 3 * 4", 14),
        ("(2 + 3) * 4", 20),
        ("10 - 3 + 2", 9),
        ("10 - 3 - 2", 5),
        ("12 / 4 * 3", 9),
        ("7 % 4 * 2", 6),
        ("7 / 2", 3),
        ("5-1", 4),
        ("2 - -(1 + 2)", 5),
        ("{unset} + 1", 1),
        ("-9223372036854775808", i64::MIN),
    ];
    for (expression, expected) in cases {
        assert_eq!(value(expression), Value::Int(expected), "{expression}");
    }
    assert_eq!(value("7 / 2.0"), Value::Float(3.5));
    assert_eq!(value("5.5 % 2"), Value::Float(1.5));
}

#[test]
fn comparisons_and_logic_hold() {
    let truths = [
        "true or false and false",
        "not (false || !True) && 1 + 1 = 2",
        "1 < 2 == 3 <= 3",
        "2 > 1.5 and 2 >= 2 and 1 <> 2 and 1 != 2",
        "0.1 + 0.2 == 0.3 and not (0.1 + 0.2 > 0.3) and 0.3 != 0.3001",
        "`Rat` == `rat` and \"Rat\" != \"rat\" and `Rat` == \"rat\"",
        "Feminine == feminine and neuter != masculine and `feminine` == feminine",
        "{u} == 0 and {u} == false and {u} == \"\" and {u} == neuter and not {u}",
        "\"1\" != 1",
        "not ({u} != 0 and 1 / {u} > 0)",
        "true or 1 / 0",
    ];
    for truth in truths {
        assert_eq!(value(truth), Value::Bool(true), "{truth}");
        assert_eq!(value(&format!("not ({truth})")), Value::Bool(false), "{truth}");
    }
}

#[test]
fn texts_hold_quotes_and_brackets_and_can_be_joined() {
    assert_eq!(value(r#""a \"b\" [c], @d@" + 1"#), Value::Text("a \"b\" [c], @d@1".into()));
}

#[test]
fn bad_arithmetic_is_a_located_error() {
    assert_eq!(run_time_error("[set x 1 / {zero}]"), "1:10 division by zero");
    assert_eq!(run_time_error("[set x 1.0 % 0]"), "1:12 division by zero");
    assert_eq!(run_time_error("[set x 9223372036854775807 + 1]"), "1:28 the result is too large for a number");
    assert_eq!(run_time_error("[set x `a` < 1]"), "1:12 this operator needs numbers, but has a name and a number");
    assert_eq!(
        run_time_error("[set x 1]\nA: {x}|gender(a,b)"),
        "2:5 these forms need a gender, but `x` is a number: `1`"
    );
}

#[test]
fn command_line_values_are_literals_or_else_text() {
    let text = |words: &str| Value::Text(words.into());
    let read = ["-3", "2.5", "True", "neuter", "`Go`", "\"7\"", "Old Tom", "1+1", ""].map(Value::from_argument);
    let typed = [Value::Int(-3), Value::Float(2.5), Value::Bool(true), Value::Gender(Gender::Neuter)];
    assert_eq!(read[..4], typed);
    assert_eq!(read[4..], [Value::Name("Go".into()), text("7"), text("Old Tom"), text("1+1"), text("")]);
}

#[test]
fn values_are_written_into_lines() {
    let values = ["1200", "2.50", "100.0", "1.23456", "-0.0001", "true", "`Rat`", "{unset}"];
    assert_eq!(filled("{x}", &values), "1200 2.5 100 1.235 0 1 Rat {x} END");
    assert_eq!(filled("<b>`{x`}</> `` {X}|no 5:30 #1", &["2"]), "<b>{x}</> ` 2|no 5:30 #1 END");
}

#[test]
fn forms_follow_number_and_gender() {
    assert_eq!(filled("{x}|plural(one=rat, other=rats)", &["0", "1", "1.0", "1.5", "-1"]), "rats rat rat rats rat END");
    let ranks = filled("{x}{x}|ordinal(one=st,two=nd,few=rd,other=th)", &["1", "2", "3", "4", "11", "112", "21"]);
    assert_eq!(ranks, "1st 2nd 3rd 4th 11th 112th 21st END");
    assert_eq!(
        filled("{x}|gender(he,she,they)", &["masculine", "`Feminine`", "neuter", "{u}"]),
        "he she they they END"
    );
    assert_eq!(filled("{x}|gender(le,la)", &["neuter"]), "le END");
}

#[test]
fn forms_may_be_quoted_empty_or_nested() {
    let text = r#"rat{x}|plural(one=,other="s, \"{x}\" ({u}|gender(m,f,n))")"#;
    assert_eq!(filled(text, &["1", "2"]), "rat rats, \"2\" (n) END");
}

#[test]
fn plurals_follow_the_language_of_the_script() {
    let lines: String = [1, 3, 5, 22]
        .map(|n| format!("[set n {n}]\nA: {{n}}|plural(one=kot,few=koty,many=kotów,other=kota)\n"))
        .concat();
    assert_eq!(play(&format!("[importsetting Language `pl-PL`]\n{lines}"), &[]), "kot koty kotów koty END");
}

fn ids(name: &str, text: &str) -> Vec<String> {
    let script = Script::compile(0, name, text, &mut Vec::new()).unwrap();
    script.lines().iter().map(|line| line.id.to_string()).collect()
}

#[test]
fn written_ids_are_kept_and_not_spoken() {
    let text = "A: one@00f3@\nA: two\n  more  @gate.2@\n* three @3@\n[set t \"four\"] @4@\nA: me@home@";
    assert_eq!(ids("a", text)[..4], ["00f3", "gate.2", "3", "4"]);
    assert_eq!(play(text, &[0]), "one two\nmore <three> me@home@ END");
    let script = compile(text);
    assert_eq!((script.lines()[3].kind, script.lines()[3].source.as_str()), (LineKind::Value, "four"));
}

#[test]
fn generated_ids_depend_only_on_script_speaker_and_text() {
    let before = ids("a", "A: hi\nB: hi\nA: bye\n* hi");
    assert_eq!(before.iter().collect::<std::collections::BTreeSet<_>>().len(), 4);
    assert_eq!(ids("a", "A: new\nA: hi\n  A: hi\nB: hi\nA: bye\n* hi")[2..], before);
    assert_ne!(ids("b", "A: hi")[0], before[0]);
    // Audio recordings are looked up by these ids, so the way that they are made must never change.
    assert_eq!(before[0], format!("{:016x}", pique_core::key_of("a\0A\0hi")));
}

#[test]
fn metadata_lasts_for_a_line_or_for_an_indent() {
    let text = "
#+ Mood: calm
#= said with care: slowly
A: 0
  #+ mood: tense
  * 1
    #= Mood: wild
    A: 2
    #+ Mood:
    A: 3
  * 4
# Mood: only a comment
A: 5";
    let describe = |line: &pique_voice::script::Line| {
        line.metadata.iter().map(|(key, value)| format!("{key}={value}")).collect::<Vec<_>>().join(";")
    };
    let found: Vec<_> = compile(text).lines().iter().map(describe).collect();
    let first = "Mood=calm;Comment=said with care: slowly";
    assert_eq!(found, [first, "mood=tense", "Mood=wild", "", "mood=tense", "Mood=calm"]);
}
