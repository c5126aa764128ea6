//! Parses commands, which are the rows in square brackets.

use pique_core::source::{Problem, Severity};

use super::cursor::{Cursor, is_name_character, is_word_character};
use super::expression::{self, expected};
use super::statement::{Divider, Kind, PendingLine, StatementParser};
use crate::script::expression::Expression;
use crate::script::plural::Language;
use crate::script::program::{Destination, Instruction};
use crate::script::{Argument, Event, LineKind, Value};

const COMMANDS: [&str; 13] = [
    "if",
    "elseif",
    "else",
    "endif",
    "random",
    "or",
    "endrandom",
    "goto",
    "gosub",
    "return",
    "set",
    "event",
    "importsetting",
];

const SPEAK_CHOICES: &str = "GenerateSpeakerLinesFromChoices";
const CHOOSER: &str = "SpeakerIDForGeneratedLinesFromChoices";
const LANGUAGE: &str = "Language";
const SETTINGS: [&str; 3] = [SPEAK_CHOICES, CHOOSER, LANGUAGE];

impl<'a> StatementParser<'a, '_> {
    /// Parses one command. A command that opens or divides a block is returned even if it has an error, so that the
    /// block's other rows do not cause more errors.
    pub fn command(&mut self, row: Cursor<'a>, id: Option<Cursor<'a>>) -> Result<Option<Kind>, Problem> {
        let mut inside = self.inside_brackets(row);
        let command = keyword(&mut inside)?;
        let inside = inside.trimmed();
        let kind = match command {
            "if" => Kind::If(self.condition(inside)),
            "elseif" => Kind::Divider(Divider::ElseIf(self.condition(inside))),
            "else" => self.bare(inside, Kind::Divider(Divider::Else)),
            "endif" => self.bare(inside, Kind::Divider(Divider::EndIf)),
            "random" => self.bare(inside, Kind::Random),
            "or" => self.bare(inside, Kind::Divider(Divider::Or)),
            "endrandom" => self.bare(inside, Kind::Divider(Divider::EndRandom)),
            "return" => self.bare(inside, Kind::Instruction(Instruction::Return(row.span()))),
            "goto" | "gosub" => Kind::Instruction(jump(command, inside)?),
            "set" => Kind::Instruction(self.set(inside, id)?),
            "event" => Kind::Instruction(self.event(inside)?),
            _ => return self.import_setting(inside).map(|()| None),
        };
        Ok(Some(kind))
    }

    fn inside_brackets(&mut self, mut row: Cursor<'a>) -> Cursor<'a> {
        row.eat("[");
        let inside = row.take(row.rest.rfind(']').unwrap_or(row.rest.len()));
        if !row.eat("]") {
            self.tables.problems.push(expected("`]`", row));
        } else if !row.is_empty() {
            let problem = Problem::error(row.trimmed().span(), "there is text after the `]`");
            self.tables.problems.push(problem.with_help("commands and comments each take a line of their own"));
        }
        inside
    }

    fn bare(&mut self, inside: Cursor, kind: Kind) -> Kind {
        if !inside.is_empty() {
            self.tables.problems.push(expected("`]`", inside));
        }
        kind
    }

    fn condition(&mut self, inside: Cursor) -> Expression {
        let condition = expression::parse_all(inside, self.tables);
        self.tables.report(condition).unwrap_or_default()
    }

    fn set(&mut self, mut inside: Cursor<'a>, id: Option<Cursor<'a>>) -> Result<Instruction, Problem> {
        let name = assigned_name(&mut inside, "the name of a variable, without braces")?;
        let variable = self.tables.written(name);
        let value = expression::parse_all(inside, self.tables)?;
        if matches!(value.literal(), Some(Value::Text(_))) && inside.eat("\"") {
            let rows = vec![inside.take(inside.rest.len() - 1)];
            self.pending_line =
                Some(PendingLine { kind: LineKind::Value, speaker: None, rows, id, metadata: Vec::new() });
        }
        Ok(Instruction::Set { variable, value })
    }

    fn event(&mut self, mut inside: Cursor) -> Result<Instruction, Problem> {
        let name = take_name(&mut inside, "the name of an event")?;
        let mut arguments = Vec::new();
        loop {
            inside.take_while(|character| character == ',' || character.is_whitespace());
            if inside.is_empty() {
                break;
            }
            let start = inside;
            let expression = expression::parse(&mut inside, self.tables)?;
            arguments.push(Argument { span: inside.since(start).span(), expression });
            if inside.peek().is_some_and(|next| next != ',') {
                return Err(expected("`,` or an operator", inside));
            }
        }
        let index = self.tables.events.len() as u32;
        self.tables.events.push(Event { index, name: name.rest.to_owned(), span: name.span(), arguments });
        Ok(Instruction::Raise { event: index })
    }

    fn import_setting(&mut self, mut inside: Cursor) -> Result<(), Problem> {
        let name = assigned_name(&mut inside, "the name of a setting")?;
        let Some(setting) = SETTINGS.into_iter().find(|setting| setting.eq_ignore_ascii_case(name.rest)) else {
            let problem = Problem::unknown(name.span(), "import setting", name.rest, SETTINGS);
            return Err(Problem { severity: Severity::Warning, ..problem });
        };
        let needs = |what: &str| Problem::error(inside.span(), format!("`{setting}` takes {what}"));
        match (setting, expression::parse_all(inside, self.tables)?.literal()) {
            (SPEAK_CHOICES, Some(&Value::Bool(spoken))) => self.choices_are_spoken = spoken,
            (SPEAK_CHOICES, _) => return Err(needs("`true` or `false`")),
            (CHOOSER, Some(Value::Name(name))) if !name.is_empty() => {
                self.chooser = Some((name.clone(), inside.span()))
            }
            (CHOOSER, _) => return Err(needs("a name between backticks")),
            (_, tag) => {
                let language = tag.and_then(Value::as_str).and_then(Language::tagged);
                self.language = language.ok_or_else(|| needs("a known language's tag, such as `en` or `pt-PT`"))?;
            }
        }
        Ok(())
    }
}

/// Reads the command's name, which may be split in two, like `go to`.
fn keyword(inside: &mut Cursor) -> Result<&'static str, Problem> {
    let named = |word: &str| COMMANDS.into_iter().find(|command| command.eq_ignore_ascii_case(word));
    let first = inside.skip_spaces().take_while(is_word_character);
    if first.is_empty() {
        return Err(expected("a command", *inside));
    }
    let mut ahead = *inside;
    if let Some(command) = named(&[first.rest, ahead.skip_spaces().take_while(is_word_character).rest].concat()) {
        *inside = ahead;
        return Ok(command);
    }
    named(first.rest).ok_or_else(|| Problem::unknown(first.span(), "command", first.rest, COMMANDS))
}

fn take_name<'a>(inside: &mut Cursor<'a>, what: &str) -> Result<Cursor<'a>, Problem> {
    Some(inside.take_while(is_name_character)).filter(|name| !name.is_empty()).ok_or_else(|| expected(what, *inside))
}

/// Reads `name` or `name =`, and stops at the value.
fn assigned_name<'a>(inside: &mut Cursor<'a>, what: &str) -> Result<Cursor<'a>, Problem> {
    let name = take_name(inside, what)?;
    inside.skip_spaces().eat("=");
    inside.skip_spaces();
    Ok(name)
}

fn jump(command: &str, label: Cursor) -> Result<Instruction, Problem> {
    if label.is_empty() || !label.rest.chars().all(is_word_character) {
        return Err(Problem::error(
            label.span(),
            format!("`{command}` takes a label: one word of letters, digits and `_`"),
        ));
    }
    let destination = Destination { label: label.rest.to_owned(), span: label.span(), position: 0 };
    match (command, label.rest.eq_ignore_ascii_case("end")) {
        ("goto", true) => Ok(Instruction::End),
        ("goto", false) => Ok(Instruction::Goto(destination)),
        (_, true) => {
            Err(Problem::error(label.span(), "`[gosub end]` would never return").with_help("use `[goto end]`"))
        }
        (_, false) => Ok(Instruction::Gosub(destination)),
    }
}
