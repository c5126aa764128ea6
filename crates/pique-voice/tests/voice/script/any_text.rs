//! No text makes the compiler or a conversation panic or hang.

use pique_core::source::{Severity, Span};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngSeed};

use super::*;

/// Fragments of the language, separated by `~`.
const FRAGMENTS: &str = "\n~\n~\r~ ~\t~[~]~{~}~(~)~|~`~\"~\\~@~@1@~*~*-~:~#~#+~#=~===~,~=~-~+~/~.~0~9999999999999999999~é~猫~\u{FEFF}~\
    \u{A0}~\0~A: ~{x}~|plural(~|gender(~one=~other=~[if ~[else]~[endif]~[random]~[or]~[endrandom]~[set x ~[event E ~\
    [goto a]~[gosub a]~[return]~:a~not ~ and ~true~[importsetting Language ";

/// Whole rows that are valid by themselves, separated by `~`.
const ROWS: &str = "A: hi~B: {x} {s}~A: {x}|plural(one=a,other={s})~A: {x}|ordinal(other=a)~A: {s}|gender(a,b)~* c {x}~\
    [goto a]~[goto b]~[gosub a]~[gosub b]~[return]~[goto end]~[set x {x} + 1]~[set x {x} * {x} - 7]~[set x 1.5 / {x}]~\
    [set s {s} + {s} + \"a\"]~[set global.g {x} % 3]~[event E {x}, {global.g}]";

fn pieces(list: &'static str) -> impl Strategy<Value = &'static str> {
    select(list.split('~').collect::<Vec<_>>())
}

/// Generates rows that are nested in well-formed choices and blocks.
fn valid_rows() -> impl Strategy<Value = String> {
    let nested = pieces(ROWS).prop_map(|row| format!("{row}\n")).prop_recursive(4, 24, 4, |inner| {
        let rows = prop::collection::vec(inner, 0..4).prop_map(|rows| rows.concat());
        (0..3, rows.clone(), rows).prop_map(|(shape, first, second)| {
            let indent = |rows: String| rows.lines().map(|row| format!("  {row}\n")).collect::<String>();
            match shape {
                0 => format!("[if {{x}} > 2]\n{first}[else]\n{second}[endif]\n"),
                1 => format!("[random]\n{first}[or]\n{second}[endrandom]\n"),
                _ => format!("* one\n{}* two\n{}", indent(first), indent(second)),
            }
        })
    });
    prop::collection::vec(nested, 0..5).prop_map(|rows| rows.concat())
}

/// Compiles and plays a script, and checks that every reported span is inside the text. Returns whether the script
/// compiled.
fn exercise(text: &str, seed: u64) -> bool {
    let in_text = |span: Span| assert!(text.get(span.range()).is_some(), "{span:?}");
    let mut problems = Vec::new();
    let script = Script::compile(0, "test", text, &mut problems);
    problems.iter().for_each(|problem| in_text(problem.span));
    assert_eq!(script.is_none(), problems.iter().any(|problem| problem.severity == Severity::Error));
    let Some(script) = script else { return false };
    script.lines().iter().for_each(|line| in_text(line.span));

    let mut host = Standalone::new(Random::new(seed));
    let played = Conversation::start(&script, None, &mut host).and_then(|mut conversation| {
        for _ in 0..40 {
            let foreseen = conversation.choices_follow(&script, &mut host);
            let step = conversation.advance(&script, &mut host);
            assert_eq!(foreseen, matches!(step, Ok(Step::Choices(_))));
            if let Step::Choices(choices) = step? {
                conversation.choose(&script, host.random.below(choices.len() as u32) as usize).unwrap();
            }
        }
        Ok(())
    });
    played.unwrap_or_else(|run_time_error| in_text(run_time_error.span));
    true
}

fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(8), failure_persistence: None, ..Config::default() }
}

proptest! {
    #![proptest_config(seeded(2000))]

    #[test]
    fn any_characters_are_survived(text in prop::collection::vec(any::<char>(), 0..80)) {
        exercise(&String::from_iter(text), 0);
    }

    #[test]
    fn any_jumble_of_the_language_is_survived(parts in prop::collection::vec(pieces(FRAGMENTS), 0..24)) {
        exercise(&parts.concat(), 0);
    }

    #[test]
    fn any_damage_to_a_real_script_is_survived(at: Index, cut in 0..12usize, inserted in pieces(FRAGMENTS), seed: u64) {
        let start = at.index(TOLL_GATE.len());
        let rest = TOLL_GATE.get(start + cut..).unwrap_or_default();
        exercise(&[&TOLL_GATE[..start], inserted, rest].concat(), seed);
    }
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn any_valid_script_compiles_and_every_advance_returns(first in valid_rows(), second in valid_rows(), seed: u64) {
        let text = format!(":a\n{first}:b\n{second}");
        prop_assert!(exercise(&text, seed));
    }
}
