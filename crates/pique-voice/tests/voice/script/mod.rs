//! Conversation scripts, and the helpers that their tests share.

mod any_text;
mod flow;
mod hosting;
mod problems;
mod values_and_text;

use pique_core::Random;
use pique_core::source::{Problem, line_and_column};
use pique_voice::script::{Conversation, Host, Script, ScriptError, Standalone, Step};

/// A script that uses every kind of line. The manual shows it too.
const TOLL_GATE: &str = include_str!("toll_gate.sud");

/// Compiles a script that has no problem at all.
#[track_caller]
fn compile(text: &str) -> Script {
    let mut problems = Vec::new();
    let script = Script::compile(0, "test", text, &mut problems);
    assert_eq!(problems, []);
    script.unwrap()
}

/// Advances, and describes the step as a line's text, `<one|two>` for a menu, or `END`.
fn step(conversation: &mut Conversation, script: &Script, host: &mut dyn Host) -> Result<String, ScriptError> {
    Ok(match conversation.advance(script, host)? {
        Step::Line(speech) => speech.text,
        Step::Choices(choices) => format!("<{}>", choices.into_iter().map(|it| it.text).collect::<Vec<_>>().join("|")),
        Step::End => "END".to_owned(),
    })
}

/// Plays to the end, or to the first menu for which no choice is left.
fn try_play(script: &Script, seed: u64, choices: &[usize]) -> Result<String, ScriptError> {
    let mut host = Standalone::new(Random::new(seed));
    let mut conversation = Conversation::start(script, None, &mut host)?;
    let (mut choices, mut steps) = (choices.iter(), Vec::new());
    while !conversation.has_ended() {
        steps.push(step(&mut conversation, script, &mut host)?);
        if conversation.choices_on_offer() > 0 {
            let Some(&choice) = choices.next() else { break };
            conversation.choose(script, choice)?;
        }
    }
    Ok(steps.join(" "))
}

#[track_caller]
fn play(text: &str, choices: &[usize]) -> String {
    try_play(&compile(text), 0, choices).unwrap()
}

/// Formats a problem as `line:column message`.
fn located(text: &str, problem: &Problem) -> String {
    let (line, column) = line_and_column(text, problem.span.start as usize);
    format!("{line}:{column} {}", problem.message)
}

/// Returns the error that stops a script, with its position.
#[track_caller]
fn run_time_error(text: &str) -> String {
    located(text, &try_play(&compile(text), 0, &[0; 1000]).unwrap_err().into())
}
