//! Whatever is wrong with a RON file, the problem names the cause and points at it.

use pique_core::source::{Located, Problem, Text, line_and_column, parse_ron};
use serde::Deserialize;

#[derive(Debug, Deserialize)]
#[serde(rename = "step", deny_unknown_fields)]
enum Step {
    Say(Text),
    Wait(Located<f64>),
    Go { name: Text, note: Option<Text> },
    All(Vec<Step>),
}

fn pointed_at(text: &str) -> (&str, Problem) {
    let problem = parse_ron::<Vec<Step>>(0, text).unwrap_err();
    (&text[problem.span.range()], problem)
}

#[test]
fn values_record_their_spans() {
    let text = "[Say( /* é */ \"a\\\"b\" ), Wait(2),\n  All([Go(name: \"x\", note: r#\"y\")\"#)])]";
    let steps: Vec<Step> = parse_ron(3, text).unwrap();
    let [Step::Say(said), Step::Wait(wait), Step::All(all)] = &steps[..] else { panic!("{steps:?}") };
    let [Step::Go { name, note: Some(note) }] = &all[..] else { panic!("{all:?}") };
    assert_eq!((said.as_str(), &text[said.span.range()], said.span.file), ("a\"b", "\"a\\\"b\"", 3));
    assert_eq!((wait.value, &text[wait.span.range()]), (2.0, "2"));
    assert_eq!(line_and_column(text, name.span.start as usize), (2, 17));
    assert_eq!(note.as_str(), "y\")");
}

#[test]
fn a_typo_is_pointed_at_with_a_suggestion() {
    let (place, problem) = pointed_at("[Go(nmae: \"x\")]");
    assert_eq!((place, problem.help.as_deref()), ("nmae", Some("did you mean `name`?")));
    let (place, problem) = pointed_at("[Say(\"x\"),\n Wiat(1)]");
    assert_eq!((place, problem.message.as_str()), ("Wiat", "unknown step `Wiat`"));
}

#[test]
fn a_value_of_the_wrong_kind_is_pointed_at() {
    let (place, problem) = pointed_at("[Go(name: Abe)]");
    assert_eq!((place, problem.message.as_str()), ("Abe", "expected text in double quotes, but found `Abe`"));
    let (place, problem) = pointed_at("[Wait(1)\n Wait(2)]");
    assert_eq!((place, problem.message.as_str()), ("Wait", "expected a comma, but found `Wait`"));
}

#[test]
fn a_truncated_or_too_deeply_nested_file_is_refused() {
    assert!(pointed_at("[All([Wait(1)").1.message.contains("never closed"));
    let nested = |depth: usize| format!("[{}Wait(1){}]", "All([".repeat(depth), "])".repeat(depth));
    assert!(parse_ron::<Vec<Step>>(0, &nested(63)).is_ok());
    assert!(pointed_at(&nested(100_000)).1.message.contains("deeper than the limit of 128"));
}
