//! Pins what Pique takes from the `ron` crate: the kind, the place and some of the words of its errors, and the places of
//! its values. If a new version of `ron` fails here, `pique-core/src/source/parse.rs` has to follow it.

use std::collections::BTreeMap;

use pique_core::source::{Located, Raw, Text, parse_ron};
use serde::Deserialize;

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Sample {
    text: String,
    number: f32,
    count: u8,
    flag: bool,
    list: Vec<u8>,
    point: [f32; 3],
    table: BTreeMap<String, u8>,
    colour: Option<Colour>,
    inner: Option<Inner>,
    name: Option<Text>,
    size: Option<Located<f64>>,
    raw: Option<Raw>,
}

#[derive(Debug, Deserialize)]
#[serde(rename = "colour")]
enum Colour {
    Red,
}

#[derive(Debug, Deserialize)]
#[expect(dead_code, reason = "the field is only parsed")]
struct Inner {
    needed: u8,
}

#[test]
fn each_kind_of_error_has_its_words_and_its_place() {
    let cases = [
        ("(§txet: 1)", "unknown field `txet`"),
        ("(text: \"猫\",\n\tcolour: §Rde)", "unknown colour `Rde`"),
        ("(count: 1, §count: 2)", "the field `count` is written twice"),
        ("(text: §red)", "expected text in double quotes, but found `red`"),
        ("(text: \"é\", number: /* é */ §\"1\")", "expected a number, but found `\"1\"`"),
        ("(count: §\"1\")", "expected a whole number, but found `\"1\"`"),
        ("(count: 1§.5)", "expected a whole number, but this has a decimal point"),
        ("(flag: §1)", "expected `true` or `false`, but found `1`"),
        ("(list: §1)", "expected a list in square brackets, but found `1`"),
        ("(list: [1 §2])", "expected a comma, but found `2`"),
        ("(point: (1, 2§))", "expected 3 numbers, but found 2"),
        ("(table: §[])", "expected a table in curly brackets, but found `[`"),
        ("(table: {\"a\" §1})", "expected a colon, but found `1`"),
        ("(inner: §1)", "expected `(`, but found `1`"),
        ("(colour: §\"Red\")", "expected a name without quotes, but found `\"Red\"`"),
        ("(inner: (§))", "the field `needed` is missing"),
        ("() §more", "expected nothing more, but found `more`"),
        ("§# A note\n()", "`#` does not start a comment: write `//`"),
        (
            "(number: 1,§5)",
            "expected the name of a field, but found `5`: a fraction is written with a point, not a comma",
        ),
        ("(§my-text: 1)", "expected a name of letters, digits and `_`, but found `my-text`"),
        ("(count: §300)", "expected a whole number in range, but found `300`"),
    ];
    let found = cases.map(|(marked, _)| {
        let mut text = marked.replace('§', "");
        let problem = parse_ron::<Sample>(0, &text).unwrap_err();
        text.insert(problem.span.start as usize, '§');
        format!("{text} {}", problem.message)
    });
    let wrong: Vec<_> =
        found.iter().zip(cases).filter(|(found, case)| **found != format!("{} {}", case.0, case.1)).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn a_value_knows_the_text_that_it_was_read_from() {
    let text = "(text: \"猫\", name: \"Abe\", size: 2.5, raw: Any(1, [2]))";
    let Sample { name, size, raw, .. } = parse_ron(0, text).unwrap();
    let spans = [name.unwrap().span, size.unwrap().span, raw.unwrap().span];
    assert_eq!(spans.map(|span| &text[span.range()]), ["\"Abe\"", "2.5", "Any(1, [2])"]);
}
