//! A script takes the path that its choices, conditions and jumps describe.

use std::collections::BTreeSet;

use super::*;

fn outcomes(text: &str, choices: &[usize]) -> Vec<String> {
    let script = compile(text);
    let distinct: BTreeSet<_> = (0..60).map(|seed| try_play(&script, seed, choices).unwrap()).collect();
    distinct.into_iter().collect()
}

#[test]
fn nested_choices_fall_through_one_level_at_a_time() {
    let text = "
A: top
  * one
    A: inner
    * deep
      A: deepest
    * bare
    A: rejoined
  * two
    A: other
A: last";
    assert_eq!(play(text, &[0, 0]), "top <one|two> inner <deep|bare> deepest rejoined last END");
    assert_eq!(play(text, &[0, 1]), "top <one|two> inner <deep|bare> rejoined last END");
    assert_eq!(play(text, &[1]), "top <one|two> other last END");
}

#[test]
fn a_tab_is_four_spaces() {
    assert_eq!(play("A: q\n    * a\n\t* b\n\t A: under b\n    * c", &[1]), "q <a|b|c> under b END");
}

#[test]
fn the_first_true_branch_is_taken() {
    let blocks =
        "[if {n} == 1]\nA: one\n[elseif {n} < 3]\nA: few\n[if {n} == 0]\nA: none\n[endif]\n[else]\nA: many\n[endif]";
    for (number, expected) in [(0, "few none END"), (1, "one END"), (2, "few END"), (3, "many END")] {
        assert_eq!(play(&format!("[set n {number}]\n{blocks}"), &[]), expected);
    }
}

#[test]
fn conditions_around_choices_make_one_menu_however_they_are_indented() {
    let menu = "
[if {n} > 0]
        * a
            A: took a
    [if {n} > 1]
  * b
      [endif]
[else]
    * c
[endif]
    * d
    [if {n} == 2]
    * e
    [endif]
A: after";
    assert_eq!(play(&format!("A: q{menu}"), &[0]), "q <c|d> after END");
    assert_eq!(play(&format!("A: q\n[set n 1]{menu}"), &[0]), "q <a|d> took a after END");
    assert_eq!(play(&format!("A: q\n[set n 2]{menu}"), &[1]), "q <a|b|d|e> after END");
}

#[test]
fn a_menu_with_no_choices_is_skipped() {
    assert_eq!(play("A: q\n[if false]\n* a\n  A: no\n[endif]\nA: on", &[]), "q on END");
}

#[test]
fn one_branch_may_hold_choices_and_another_lines() {
    let text = "A: q\n[if {asks}]\n* a\n* b\n[else]\nA: told\n[endif]\nA: on";
    assert_eq!(play(text, &[]), "q told on END");
    assert_eq!(play(&format!("[set asks true]\n{text}"), &[1]), "q <a|b> on END");
}

#[test]
fn a_block_in_a_choice_lasts_until_it_is_closed() {
    let text = "A: q\n* a\n    [if true]\nA: inside\n[endif]\n    A: still a\n* b\nA: on";
    assert_eq!(play(text, &[0]), "q <a|b> inside still a on END");
    assert_eq!(play(text, &[1]), "q <a|b> on END");
}

#[test]
fn a_label_separates_two_menus_and_lets_one_be_used_again() {
    let text = "A: q\n* a\n  A: took a\n:Again\n* b\n  A: took b\n  [go to AGAIN]\n* c";
    assert_eq!(play(text, &[0, 0, 1]), "q <a> took a <b|c> took b <b|c> END");
}

#[test]
fn subroutines_nest_and_return_to_choices() {
    let text = "[gosub outer] @GS0001@\n* a\n[goto end]\n:outer\nA: in\n[go sub inner]\nA: out\n[return]\n:inner\nA: deep\n[return]";
    assert_eq!(play(text, &[0]), "in deep out <a> END");
}

#[test]
fn random_takes_every_branch_and_only_one() {
    let text = "[random]\nA: a\n[or]\n[random]\nA: b\n[or]\nA: c\n[endrandom]\n[or]\n[endrandom]\nA: z";
    assert_eq!(outcomes(text, &[]), ["a z END", "b z END", "c z END", "z END"]);
}

#[test]
fn random_may_pick_among_choices() {
    assert_eq!(outcomes("A: q\n* a\n[random]\n* b\n[or]\n* c\n[endrandom]", &[]), ["q <a|b>", "q <a|c>"]);
}

#[test]
fn choices_are_spoken_when_the_setting_says_so() {
    let text = "
[importsetting GenerateSpeakerLinesFromChoices true]
A: q
* aloud
  [importsetting SpeakerIDForGeneratedLinesFromChoices `Hero`]
  * again
*- quiet";
    assert_eq!(play(text, &[0, 0]), "q <aloud|quiet> aloud <again> again END");
    assert_eq!(play(text, &[1]), "q <aloud|quiet> END");
    let names: Vec<_> = compile(text).speakers().iter().map(|speaker| speaker.name.clone()).collect();
    assert_eq!(names, ["A", "Player", "Hero"]);
}

#[test]
fn every_line_ending_plays_alike() {
    let expected = "That will be 3 crowns. <Pay|Plead|Turn back> Through you go.\nMind the geese. END";
    for ending in ["\n", "\r\n", "\r", " \t\n\n"] {
        assert_eq!(play(&format!("\u{FEFF}{}", TOLL_GATE.replace('\n', ending)), &[0]), expected);
    }
}

#[test]
fn a_silent_loop_is_stopped_and_named() {
    assert_eq!(
        run_time_error("A: hi\n:spin\n[event Tick]\n[goto spin]"),
        "4:7 the script `test` loops at `spin` without speaking"
    );
    assert_eq!(
        run_time_error(":menu\n* a\n  [goto menu]"),
        "2:1 the script `test` loops through these choices without speaking"
    );
}

#[test]
fn the_error_names_the_loop_rather_than_the_subroutine_it_calls() {
    let text = ":outer\n[gosub count]\n[goto outer]\n:count\n[set n 0]\n:inner\n[set n {n} + 1]\n[if {n} < 50]\n[goto inner]\n[endif]\n[return]";
    assert_eq!(run_time_error(text), "3:7 the script `test` loops at `outer` without speaking");
}

#[test]
fn a_silent_loop_that_ends_is_left_alone() {
    assert_eq!(play(":up\n[set n {n} + 1]\n[if {n} < 5000]\n[goto up]\n[endif]\nA: {n}", &[]), "5000 END");
}

#[test]
fn endless_recursion_is_stopped_even_if_it_speaks() {
    assert_eq!(
        run_time_error(":echo\nA: hi\n[gosub echo]"),
        "3:8 the script `test` calls `echo` with 256 calls yet to return"
    );
    assert_eq!(run_time_error("A: hi\n[return]"), "2:1 `[return]` was reached without a `[gosub]`");
}

#[test]
fn text_and_menus_cannot_grow_without_end() {
    let doubling = "[set s \"ab\"]\n:more\nA: {s}\n[set s {s} + {s}]\n[goto more]";
    assert_eq!(run_time_error(doubling), "4:12 this text has grown past the limit of 4096 bytes");
    let repeated = format!("[set s \"{}\"]\nA: {}", "x".repeat(30_000), "{s}".repeat(9));
    assert_eq!(run_time_error(&repeated), "2:11 `s` takes this line past the limit of 65536 bytes");
    assert_eq!(run_time_error(&"* a\n".repeat(300)), "257:3 this menu has more than the limit of 256 choices");
}
