//! One load reports every error, each once, and nothing that only follows from another.

use pique::Pack;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

/// Asserts that the errors are at the places marked `§`, and at no other. Returns their messages.
#[track_caller]
fn errors_at_marks(marked: &str) -> Vec<String> {
    let marked = format!("[{}]", marked.replace('\n', " "));
    let marks = marked.chars().enumerate().filter(|(_, character)| *character == '§');
    let expected: Vec<u32> = marks.enumerate().map(|(before, (at, _))| (at - before + 1) as u32).collect();
    let error = Pack::from_ron(&marked.replace('§', "")).unwrap_err();
    let found: Vec<u32> = error.diagnostics.iter().map(|it| it.location.as_ref().unwrap().column).collect();
    assert_eq!(found, expected, "\n{error}");
    error.diagnostics.iter().map(ToString::to_string).collect()
}

#[test]
fn every_misspelt_or_ill_typed_field_of_a_definition_is_reported() {
    let told = errors_at_marks(
        r#"Archetype(name: "é", §sped: 2, radius: §"wide", sight: (§rnge: 3, angle: §true), player: §1, §heering: 1)"#,
    );
    assert!(told[0].contains("`speed`") && told[1].contains("expected a number") && told[5].contains("`hearing`"));
}

#[test]
fn syntax_and_semantic_errors_are_reported_together() {
    errors_at_marks(
        r#"Tags(["Guard"]), Interest(name: "I", §priorty: 1, retry: §-1, roles: [
            (name: "A", min: §"two", tags: [§"Gaurd"], on_join: [§Sya("x, ["), If("true", §Wave), AddTag(§"Grd")]),
            (name: "B", react: (§secs: 1), /* ), */ §aproach: ()),
        ]), Archetype(name: "A", tags: [§"Gard"])"#,
    );
}

#[test]
fn numbers_of_the_wrong_shape_are_put_in_plain_words() {
    let told = errors_at_marks(
        r#"Interest(name: "I", priority: 1§.5, roles: [(name: "R", min: §1.0, seats: [(at: §(1, 2))])])"#,
    );
    assert!(told[..2].iter().all(|told| told.contains("expected a whole number")), "{told:?}");
    assert!(told[2].ends_with("expected 3 numbers, but found 2"), "{told:?}");
}

#[test]
fn a_missing_comma_hides_nothing_else() {
    errors_at_marks(
        r#"Tags(["T"]) §Archetype(name: "A", speed: 1 §radius: 1, §sihgt: ()), Archetype(name: "B", tags: [§"U"])"#,
    );
}

#[test]
fn a_missing_field_is_named_at_its_bracket_unless_it_was_misspelt() {
    let told = errors_at_marks(
        r#"§Archetype(speed: 1), Archetype(§nmae: "A"), Interest(name: "I", roles: [§(min: 1), (name: §R)], §retyr: 1)"#,
    );
    assert!(told[0].contains("the field `name` is missing") && told[2].contains("the field `name` is missing"));
}

#[test]
fn what_was_left_out_raises_no_false_alarm() {
    errors_at_marks(
        r#"Tags([§Guard]), Archetype(name: "A", §facton: "Watch", tags: ["Guard"]), §Archtype(name: "B"),
        Interest(name: "Base", facts: {"n": 0}), Interest(name: "J", §extens: "Base", on_spawn: [Set("source.n", 1)]),
        Interest(name: "I", eligible: (factions: ["Watch"]), on_spawn: [Random([(1, §Leav)])]),
        Scenario(name: "s", seconds: 1, level: Open(size: (9, 9)), agents: [(name: "Al", archetype: "B", at: (1, 0, 1))],
            interests: [(interest: "I", at: §(1, 1))], crowds: [(archetype: "A", count: §1.5)], script: [(agent: "A#0", run: [])])"#,
    );
    errors_at_marks(r#"Pack(§use: ["../base"]), Archetype(name: "A", tags: ["FromTheBase"])"#);
}

#[test]
fn characters_that_only_look_right_are_named() {
    let told = errors_at_marks("Archetype(name: \"A\", faction: §“B”, speed: §−1, radius:§\u{A0}1, §\u{200B}reach: 1)");
    for (told, name) in
        told.iter().zip(["a curly quote", "a dash", "a special space, U+00A0", "an invisible character"])
    {
        assert!(told.contains(name), "{told}");
    }
    assert!(errors_at_marks("§\u{1B}[32mTags([])")[0].contains("a control character, U+001B"));
    let accents = errors_at_marks("Tags([\"Hôte\"]), Archetype(name: \"A\", tags: [§\"Ho\u{302}te\"])");
    assert!(accents[0].contains("an accent that is a character of its own"));
}

#[test]
fn the_list_of_errors_is_bounded() {
    let in_one = format!("[Archetype(name: \"A\", {})]", "x: 1, ".repeat(5000));
    assert_eq!(Pack::from_ron(&in_one).unwrap_err().diagnostics.len(), 200);
    let in_many = Pack::from_ron(&format!("[{}]", "Tags(1), ".repeat(5000))).unwrap_err();
    assert!(in_many.diagnostics.len() == 1001 && in_many.to_string().ends_with("more problems are not listed"));
}

proptest! {
    #![proptest_config(Config { cases: 300, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn slips_of_the_hand_never_panic(slips in prop::collection::vec((any::<prop::sample::Index>(), "[(){}\\[\\],:\"'/*é猫x1 ]{0,2}"), 1..6)) {
        let mut text: Vec<String> = include_str!("../packs/yard/yard.ron").chars().map(String::from).collect();
        for (place, typed) in slips {
            *place.get_mut(&mut text) = typed;
        }
        if let Err(error) = Pack::from_ron(&text.concat()) {
            prop_assert!(error.diagnostics.iter().any(|it| it.is_error && it.location.is_some()), "{error}");
        }
    }
}

#[test]
fn a_merge_conflict_is_named_in_a_pack_and_in_a_script() {
    let conflict =
        |ours: &str, theirs: &str| format!("<<<<<<< HEAD\n{ours}\n=======\n{theirs}\n>>>>>>> 1a2b3c (fix: it)\n");
    let pack = format!("[\n{}]", conflict(r#"Tags(["A"]),"#, r#"Archetype(name: "B", sight: ("#));
    let script = format!("Abe: Well.\n{}", conflict("Abe: Yes.", "Abe: No."));
    let leftovers = [("a.ron", "[\n=======\n]"), ("a.sud", "Abe: Well.\n>>>>>>> 1a2b3c (fix: it)")];
    for (name, text) in [("a.ron", pack.as_str()), ("a.sud", &script)].into_iter().chain(leftovers) {
        let error = Pack::from_files([(name, text)], &Default::default()).unwrap_err();
        let told = error.to_string();
        assert!(told.starts_with(&format!("{name}:2:1: ")) && told.contains("is a merge-conflict marker"), "{told}");
        assert_eq!(error.diagnostics.len(), 1, "{told}");
    }
    let harmless = [("a.ron", "/*\n=======\n<<<<<<< \n*/ []"), ("a.sud", "=======\n[set n 1]\n=======\nAbe: Well.")];
    Pack::from_files(harmless, &Default::default()).unwrap();
}
