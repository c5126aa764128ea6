//! Everything wrong with a script is found in one pass, each with its line and column.

use super::*;

/// Returns whether the script compiled, and its problems.
fn check(text: &str) -> (bool, Vec<String>) {
    let mut problems = Vec::new();
    let compiled = Script::compile(0, "test", text, &mut problems).is_some();
    (compiled, problems.iter().map(|problem| located(text, problem)).collect())
}

#[test]
fn each_mistake_is_one_located_error() {
    let cases = [
        ("hello", "1:1 this text has no speaker"),
        ("* a\n  more", "2:3 this text has no speaker"),
        ("[]", "1:2 expected a command here"),
        ("[set x 1", "1:9 expected `]` here"),
        ("[set x 1] # why", "1:11 there is text after the `]`"),
        ("[set x]", "1:7 expected a value here"),
        ("[set {x} 1]", "1:6 expected the name of a variable, without braces, but found `{x}`"),
        ("[set é (1 + 2]", "1:14 expected an operator or `)` here"),
        ("[set x 1 2]", "1:10 expected an operator, but found `2`"),
        ("[set x 1,5]", "1:9 expected an operator, but found `,5`"),
        ("[set x 1.5f]", "1:8 `1.5f` is not a number, or is too large"),
        ("[set x \"open]", "1:8 the closing \" is missing"),
        ("[set x “a”]", "1:8 expected a value, but found `“a”`"),
        ("[if ready]\n[endif]", "1:5 `ready` is not a value"),
        ("[if {a b}]\n[endif]", "1:5 expected a variable, but found `{a`"),
        ("[event]", "1:7 expected the name of an event here"),
        ("[event E 1 2]", "1:12 expected `,` or an operator, but found `2`"),
        ("[if true]\nA: a", "1:1 this block is not closed before the file ends"),
        ("* a\n  [random]\n* b", "2:3 this block is not closed before the choice that holds it ends"),
        ("[if true]\n[else]\n[else]\n[endif]", "3:1 no branch can follow an `[else]`"),
        ("[if true]\n[else 1]\n[endif]", "2:7 expected `]`, but found `1`"),
        ("[if true]\n[or]\n[endif]", "2:1 this `[or]` belongs to no `[random]`"),
        ("[if true]\n[endrandom]", "2:1 the block that is open here is an `[if]`"),
        ("[endif]", "1:1 this `[endif]` belongs to no `[if]`"),
        (":a\n:A", "2:1 the label `A` is defined twice"),
        (":two words", "1:1 a label is one word of letters, digits and `_`"),
        (":End", "1:1 `end` cannot be a label, because `[goto end]` ends the conversation"),
        ("[goto]", "1:6 `goto` takes a label: one word of letters, digits and `_`"),
        ("[gosub end]", "1:8 `[gosub end]` would never return"),
        ("===\n[set x 1]", "1:1 this header is never closed"),
        ("===\nA: a\n===", "2:1 a header holds only `[set]` and `[importsetting]` lines"),
        ("A: a\n===", "2:1 a script has one header, before all its other lines"),
        ("A: a @1@\nA: b @1@", "2:7 the id `1` already belongs to another line"),
        ("A: {n}|plural(one=a", "1:20 expected `,` or the `)` that closes `plural(` here"),
        ("A: {n}|plural(a,b)", "1:15 expected a form such as `one=coin`, but found `a,b)`"),
        ("A: {n}|plural(one=a,one=b)", "1:21 the form `one` is given twice"),
        ("A: a\n  {n}|gender(a)", "2:7 `gender` takes two or three forms"),
        ("[importsetting Language `qq`]", "1:25 `Language` takes a known language's tag, such as `en` or `pt-PT`"),
    ];
    for (text, expected) in cases {
        assert_eq!(check(text), (false, vec![expected.to_owned()]), "{text}");
    }
}

#[test]
fn likely_mistakes_are_warnings() {
    let second_menu = "this starts a second menu, which is shown after the one above";
    let continues = "2:1 this is read as more of the line above, not as a new line";
    let cases = [
        ("# nothing", "1:1 the script is empty"),
        ("A: a\nOld Man: b", continues),
        ("A: a\nB:", continues),
        ("A: a {b", "1:6 this `{` starts no variable, and is shown as it is"),
        ("A: {n}|plural(one=a)", "1:8 there is no `other` form, so the last form stands in for it"),
        ("*", "1:1 this choice has no text"),
        ("  * a\n* b", &format!("2:1 {second_menu}")),
        ("* a\n[set x 1]\n* b", &format!("3:1 {second_menu}")),
        ("[random]\nA: a\n[endif]", "3:1 this `[endif]` closes a `[random]`"),
        ("===\n// note\n===\nA: a", "2:1 text in a header is ignored"),
        ("[importsetting Loud true]\nA: a", "1:16 unknown import setting `Loud`"),
    ];
    for (text, expected) in cases {
        assert_eq!(check(text), (true, vec![expected.to_owned()]), "{text}");
    }
}

#[test]
fn all_problems_come_at_once_in_order_with_suggestions() {
    let text = ":start\n[goto strat]\n[evnet Go]\nA: {n}|plurel(one=a)\nA: {n}|plural(othre=a)";
    let mut problems = Vec::new();
    assert!(Script::compile(7, "test", text, &mut problems).is_none());
    let found: Vec<_> =
        problems.iter().map(|it| (it.span.file, &text[it.span.range()], it.help.clone().unwrap())).collect();
    let expected = [("strat", "start"), ("evnet", "event"), ("plurel", "plural"), ("othre", "other")];
    assert_eq!(found, expected.map(|(wrong, right)| (7, wrong, format!("did you mean `{right}`?"))));
}

#[test]
fn deep_nesting_is_one_error_and_no_overflow() {
    let stairs: String = (0..1000).map(|depth| format!("{}* a\n", " ".repeat(depth))).collect();
    let cases = [
        format!("[goto z]\n{}:z", "[if true]\n".repeat(50_000)),
        stairs,
        format!("[set x {}1]", "(-!".repeat(50_000)),
        format!("A: {}", "{n}|plural(other=".repeat(50_000)),
    ];
    for text in cases {
        let (compiled, problems) = check(&text);
        assert!(!compiled && problems.len() == 1 && problems[0].contains("more than"), "{problems:?}");
    }
}

#[test]
fn a_very_long_script_compiles() {
    assert_eq!(play(&format!("[set x 0{}]\nA: {{x}}", " + 1".repeat(100_000)), &[]), "100000 END");
    assert_eq!(play(&format!("{}A: {{x}}", "[set x {x} + 1]\n".repeat(30_000)), &[]), "30000 END");
}
