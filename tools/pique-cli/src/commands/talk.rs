//! `pique talk` plays a conversation script in the terminal.

use std::io::{IsTerminal, Write};
use std::path::PathBuf;

use pique_core::Random;
use pique_core::source::{Problem, Severity, line_and_column, read_text};
use pique_demo::text::escape_controls;
use pique_voice::script::{Conversation, Script, Standalone, Step, Value};

use crate::failure::Failure;
use crate::report::line;

#[derive(clap::Args)]
pub struct Options {
    /// The `.sud` file
    script: PathBuf,
    /// The choices to take, in order, each counted from 0; any further ones are asked for
    #[arg(long, value_name = "N,N", value_delimiter = ',')]
    choose: Vec<usize>,
    /// Give a variable a value before the first line
    #[arg(long, value_name = "NAME=VALUE")]
    set: Vec<String>,
    /// Seeds `[random]`
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
}

/// A script is stopped after this many lines without a choice, because it is probably looping.
const MAX_LINES_IN_A_ROW: u32 = 100_000;

pub fn talk(options: &Options) -> Result<(), Failure> {
    let path = options.script.display();
    let text =
        read_text(&options.script).map_err(|cause| Failure::Content(format!("cannot read `{path}`: {cause}")))?;
    let show = |problem: Problem| {
        let (row, column) = line_and_column(&text, problem.span.start as usize);
        let severity = if problem.severity == Severity::Error { "error" } else { "warning" };
        let help = problem.help.map(|help| format!(" ({help})")).unwrap_or_default();
        line(&format!("{path}:{row}:{column}: {severity}: {}{help}", problem.message));
        Failure::Reported
    };
    let (name, mut problems) = (options.script.file_stem().unwrap_or_default().to_string_lossy(), Vec::new());
    let script = Script::compile(0, &name, &text, &mut problems);
    for problem in problems {
        show(problem);
    }
    let script = script.ok_or(Failure::Reported)?;

    let mut host = Standalone::new(Random::new(options.seed));
    let mut conversation = Conversation::start(&script, None, &mut host).map_err(|error| show(error.into()))?;
    for setting in &options.set {
        let (name, value) =
            setting.split_once('=').ok_or_else(|| Failure::Usage(format!("`--set {setting}` has no `=`")))?;
        match script.variable(name).map(|variable| variable.global()) {
            Some(Some(global)) => host.globals.set(global, Value::from_argument(value)),
            Some(None) => _ = conversation.set(&script, name, Value::from_argument(value)),
            None => line(&format!("warning: the script has no variable `{name}`")),
        }
    }
    let (mut given, mut lines_in_a_row) = (options.choose.iter().copied(), 0);
    while lines_in_a_row < MAX_LINES_IN_A_ROW {
        host.events.clear();
        match conversation.advance(&script, &mut host).map_err(|error| show(error.into()))? {
            Step::Line(speech) => {
                let speaker = speech.display_name.as_deref().unwrap_or(&speech.speaker.name);
                writeln!(std::io::stdout(), "{}: {}", escape_controls(speaker), escape_controls(&speech.text))?;
                lines_in_a_row += 1;
            }
            Step::Choices(choices) => {
                choices.iter().enumerate().for_each(|(index, choice)| line(&format!("  {index}) {}", choice.text)));
                let choice = given.next().map_or_else(read_choice, Ok)?;
                let bad_choice = |_| {
                    Failure::Usage(format!(
                        "there is no choice {choice}: they run from 0 to {}",
                        choices.len().max(1) - 1
                    ))
                };
                conversation.choose(&script, choice).map_err(bad_choice)?;
                lines_in_a_row = 0;
            }
            _ => return Ok(()),
        }
    }
    Err(Failure::Content(format!(
        "`{path}` was stopped: it spoke {MAX_LINES_IN_A_ROW} lines with no choice, so it loops"
    )))
}

fn read_choice() -> Result<usize, Failure> {
    let mut answer = String::new();
    if std::io::stdin().is_terminal() {
        std::io::stdin().read_line(&mut answer)?;
    }
    answer
        .trim()
        .parse()
        .map_err(|_| Failure::Usage("the script wants a choice: give its number, or list it in `--choose`".to_owned()))
}
