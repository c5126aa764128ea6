//! The interpreter that runs a script.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use pique_core::source::{Span, nearest};
use serde::{Deserialize, Serialize};

use super::expression::Expression;
use super::host::LookAheadHost;
use super::program::{Destination, Instruction};
use super::{Host, Line, Script, ScriptError, ScriptErrorKind, Speaker, Value};

/// The most instructions and operations that one advance may run before a jump is treated as an endless loop.
const MAX_WORK: u64 = 100_000;
/// The most `[gosub]`s that may be waiting for a `[return]`.
const MAX_GOSUBS: usize = 256;
/// The most choices in one menu.
const MAX_CHOICES: usize = 256;
/// The most menus in a row with no line between them. An NPC that chooses by itself would never leave such a loop.
const MAX_SILENT_MENUS: u32 = 256;
/// The position of a conversation that is over.
const ENDED: u32 = u32::MAX;

/// The result of advancing a conversation.
#[derive(Clone, Debug)]
pub enum Step<'a> {
    /// Someone speaks. Advance again when the line is over.
    Line(Speech<'a>),
    /// One of these choices must be taken, and there is at least one. Until then, advancing returns them again.
    Choices(Vec<Choice<'a>>),
    /// The conversation is over.
    End,
}

/// A line as it is spoken.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Speech<'a> {
    /// The speaker of the line.
    pub speaker: &'a Speaker,
    /// The value of `SpeakerName.<speaker>`, if the script mentions that variable and it holds any text.
    pub display_name: Option<Arc<str>>,
    /// The words, with variables filled in.
    pub text: String,
    /// The line's id, metadata and span.
    pub line: &'a Line,
}

/// A choice on offer.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Choice<'a> {
    /// The words, with variables filled in.
    pub text: String,
    /// Whether the choice has been taken before in this conversation.
    pub taken: bool,
    /// The choice's id, metadata and span.
    pub line: &'a Line,
}

/// One run of a [`Script`]. A conversation is plain data, which can be copied, compared and saved at any point.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Conversation {
    fingerprint: u64,
    /// The position of the next instruction.
    position: u32,
    returns: Vec<u32>,
    /// The script's own variables, by index.
    variables: BTreeMap<u32, Value>,
    /// The positions of the choices on offer.
    offered: Vec<u32>,
    taken: BTreeSet<u32>,
    silent_menus: u32,
}

impl Conversation {
    /// Runs the script's header, and returns a conversation that is about to run its first line or the line at `label`.
    pub fn start(script: &Script, label: Option<&str>, host: &mut dyn Host) -> Result<Self, ScriptError> {
        let first = position_of(script, label)?;
        let mut conversation = Self {
            fingerprint: script.fingerprint,
            position: 0,
            returns: Vec::new(),
            variables: BTreeMap::new(),
            offered: Vec::new(),
            taken: BTreeSet::new(),
            silent_menus: 0,
        };
        conversation.advance(script, host)?;
        conversation.position = first;
        Ok(conversation)
    }

    /// Goes back to the first line, or to a label. Variables and the choices taken are kept, and the header is not run.
    pub fn restart(&mut self, script: &Script, label: Option<&str>) -> Result<(), ScriptError> {
        self.belongs_to(script)?;
        self.move_to(position_of(script, label)?);
        Ok(())
    }

    /// Runs up to the next line, the next menu or the end, and no further. An error in the script ends the
    /// conversation.
    pub fn advance<'a>(&mut self, script: &'a Script, host: &mut dyn Host) -> Result<Step<'a>, ScriptError> {
        self.belongs_to(script)?;
        let step = Interpreter { state: self, script, host, work: 0, loop_jump: None }.next_step();
        if matches!(step, Ok(Step::End) | Err(_)) {
            self.move_to(ENDED);
        }
        step
    }

    /// Takes one of the offered choices, counted from 0. Nothing runs until the next advance, and an error changes
    /// nothing.
    pub fn choose(&mut self, script: &Script, index: usize) -> Result<(), ScriptError> {
        self.belongs_to(script)?;
        let Some(&position) = self.offered.get(index) else {
            let message = match self.offered.len() {
                0 => format!("there is no choice {index}: none is on offer"),
                count => format!("there is no choice {index}: those on offer are numbered 0 to {}", count - 1),
            };
            let first = self.offered.first().and_then(|&position| offer_at(script, position).ok());
            let span = first.map_or(script.start_of_file(), |line| line.span);
            return Err(ScriptError::new(ScriptErrorKind::NoSuchChoice, span, message));
        };
        offer_at(script, position)?;
        self.taken.insert(position);
        self.offered.clear();
        self.position = position + 1;
        Ok(())
    }

    /// Whether the next advance would give choices, for a host that shows them beside the line before them.
    ///
    /// This changes nothing and raises no event, so it cannot foresee what the host would change in response to an
    /// event.
    pub fn choices_follow(&self, script: &Script, host: &mut dyn Host) -> bool {
        matches!(self.clone().advance(script, &mut LookAheadHost::new(host)), Ok(Step::Choices(_)))
    }

    /// Returns how many choices are waiting for [`choose`](Self::choose).
    pub fn choices_on_offer(&self) -> usize {
        self.offered.len()
    }

    /// Whether the conversation has returned [`Step::End`] or been stopped by an error.
    pub fn has_ended(&self) -> bool {
        self.position == ENDED
    }

    /// Returns the value of one of the script's own variables.
    pub fn get(&self, script: &Script, name: &str) -> Value {
        script.variable(name).and_then(|variable| self.variables.get(&variable.index)).cloned().unwrap_or_default()
    }

    /// Sets one of the script's own variables. Returns `false` if the script has no variable of that name, or the
    /// variable is a global.
    pub fn set(&mut self, script: &Script, name: &str, value: Value) -> bool {
        let own = script.variable(name).filter(|variable| variable.global().is_none());
        own.map(|variable| self.variables.insert(variable.index, value)).is_some()
    }

    fn belongs_to(&self, script: &Script) -> Result<(), ScriptError> {
        if self.fingerprint == script.fingerprint { Ok(()) } else { Err(wrong_script(script)) }
    }

    fn move_to(&mut self, position: u32) {
        self.position = position;
        self.returns.clear();
        self.offered.clear();
        self.silent_menus = 0;
    }
}

fn wrong_script(script: &Script) -> ScriptError {
    let message = format!("the conversation was not started with this version of the script `{}`", script.name);
    ScriptError::new(ScriptErrorKind::WrongScript, script.start_of_file(), message)
}

fn position_of(script: &Script, label: Option<&str>) -> Result<u32, ScriptError> {
    let Some(label) = label else { return Ok(script.body) };
    script.labels.get(&label.to_lowercase()).copied().ok_or_else(|| {
        let hint = nearest(label, script.labels()).map_or_else(String::new, |near| format!(": did you mean `{near}`?"));
        let message = format!("the script `{}` has no label `{label}`{hint}", script.name);
        ScriptError::new(ScriptErrorKind::NoSuchLabel, script.start_of_file(), message)
    })
}

/// Returns the choice at a position. The position comes from saved state, so it is checked.
fn offer_at(script: &Script, position: u32) -> Result<&Line, ScriptError> {
    match script.instructions.get(position as usize) {
        Some(&Instruction::Offer { line, .. }) => Ok(&script.lines[line as usize]),
        _ => Err(wrong_script(script)),
    }
}

/// The state of one call to [`Conversation::advance`].
struct Interpreter<'a, 'b> {
    state: &'b mut Conversation,
    script: &'a Script,
    host: &'b mut dyn Host,
    work: u64,
    /// The backward `[goto]` to report if `MAX_WORK` is exceeded, and how many `[gosub]`s deep it was.
    loop_jump: Option<(usize, &'a Destination)>,
}

impl<'a> Interpreter<'a, '_> {
    fn next_step(&mut self) -> Result<Step<'a>, ScriptError> {
        if !self.state.offered.is_empty() {
            return self.menu();
        }
        while let Some(instruction) = self.script.instructions.get(self.state.position as usize) {
            self.state.position += 1;
            self.work += 1;
            if let Some(step) = self.execute(instruction)? {
                return Ok(step);
            }
        }
        Ok(Step::End)
    }

    fn execute(&mut self, instruction: &'a Instruction) -> Result<Option<Step<'a>>, ScriptError> {
        match *instruction {
            Instruction::Say { line, speaker } => return self.say(line, speaker).map(Some),
            Instruction::Offer { line, skip } => {
                if self.state.offered.len() >= MAX_CHOICES {
                    let message = format!("this menu has more than the limit of {MAX_CHOICES} choices");
                    return Err(ScriptError::new(
                        ScriptErrorKind::TooLong,
                        self.script.lines[line as usize].span,
                        message,
                    ));
                }
                self.state.offered.push(self.state.position - 1);
                self.state.position = skip;
            }
            Instruction::Ask(_) if self.state.offered.is_empty() => {}
            Instruction::Ask(span) => return self.ask(span).map(Some),
            Instruction::Jump(position) => self.state.position = position,
            Instruction::JumpUnless(ref condition, position) => {
                if !self.evaluate(condition)?.is_true() {
                    self.state.position = position;
                }
            }
            Instruction::Random(ref branches) => {
                self.state.position = branches[self.host.random().below(branches.len() as u32) as usize];
            }
            Instruction::Goto(ref destination) => self.goto(destination)?,
            Instruction::Gosub(ref destination) => self.gosub(destination)?,
            Instruction::Return(span) => {
                let stray = || {
                    ScriptError::new(ScriptErrorKind::StrayReturn, span, "`[return]` was reached without a `[gosub]`")
                };
                self.state.position = self.state.returns.pop().ok_or_else(stray)?;
            }
            Instruction::Set { variable, ref value } => self.set(variable, value)?,
            Instruction::Raise { event } => {
                let event = &self.script.events[event as usize];
                let arguments = event.arguments.iter().map(|argument| self.evaluate(&argument.expression));
                let arguments = arguments.collect::<Result<Vec<_>, _>>()?;
                self.host.event(event, &arguments);
            }
            Instruction::End => return Ok(Some(Step::End)),
        }
        Ok(None)
    }

    fn say(&mut self, line: u32, speaker: u32) -> Result<Step<'a>, ScriptError> {
        let (line, speaker) = (&self.script.lines[line as usize], &self.script.speakers[speaker as usize]);
        let display_name = match speaker.display_name.map(|variable| self.read(variable)).transpose()? {
            Some(Value::Text(name) | Value::Name(name)) if !name.is_empty() => Some(name),
            _ => None,
        };
        self.state.silent_menus = 0;
        Ok(Step::Line(Speech { speaker, display_name, text: self.fill(line)?, line }))
    }

    fn ask(&mut self, span: Span) -> Result<Step<'a>, ScriptError> {
        if self.state.silent_menus >= MAX_SILENT_MENUS {
            let message = format!("the script `{}` loops through these choices without speaking", self.script.name);
            return Err(ScriptError::new(ScriptErrorKind::SilentLoop, span, message));
        }
        self.state.silent_menus += 1;
        self.menu()
    }

    fn menu(&mut self) -> Result<Step<'a>, ScriptError> {
        let choices = self.state.offered.clone().into_iter().map(|position| {
            let line = offer_at(self.script, position)?;
            Ok(Choice { text: self.fill(line)?, taken: self.state.taken.contains(&position), line })
        });
        choices.collect::<Result<_, _>>().map(Step::Choices)
    }

    fn goto(&mut self, destination: &'a Destination) -> Result<(), ScriptError> {
        // The error should name the loop, and not a subroutine that the loop calls. The loop is the outermost backward
        // jump that is still being taken after half of the work is spent.
        let depth = self.state.returns.len();
        let backward = destination.position < self.state.position;
        if backward && self.work > MAX_WORK / 2 && self.loop_jump.is_none_or(|(least, _)| depth <= least) {
            self.loop_jump = Some((depth, destination));
        }
        self.jump(destination)
    }

    fn gosub(&mut self, destination: &'a Destination) -> Result<(), ScriptError> {
        if self.state.returns.len() >= MAX_GOSUBS {
            let (script, label) = (&self.script.name, &destination.label);
            let message = format!("the script `{script}` calls `{label}` with {MAX_GOSUBS} calls yet to return");
            return Err(ScriptError::new(ScriptErrorKind::TooDeep, destination.span, message));
        }
        self.state.returns.push(self.state.position);
        self.jump(destination)
    }

    /// Jumps to a label. The work limit is checked only here, so a script with no jumps is never stopped, however long
    /// it is.
    fn jump(&mut self, destination: &'a Destination) -> Result<(), ScriptError> {
        if self.work > MAX_WORK {
            let Destination { label, span, .. } = self.loop_jump.map_or(destination, |(_, loop_jump)| loop_jump);
            let message = format!("the script `{}` loops at `{label}` without speaking", self.script.name);
            return Err(ScriptError::new(ScriptErrorKind::SilentLoop, *span, message));
        }
        self.state.position = destination.position;
        Ok(())
    }

    fn set(&mut self, index: u32, expression: &Expression) -> Result<(), ScriptError> {
        let variable = &self.script.variables[index as usize];
        let value = self.evaluate(expression)?;
        if !self.host.write(variable, &value) {
            match variable.global() {
                Some(name) => self.host.globals().set(name, value),
                None => drop(self.state.variables.insert(index, value)),
            }
        }
        Ok(())
    }

    fn read(&mut self, index: u32) -> Result<Value, ScriptError> {
        let variable = &self.script.variables[index as usize];
        let value = self.host.read(variable).unwrap_or_else(|| match variable.global() {
            Some(name) => self.host.globals().get(name),
            None => self.state.variables.get(&index).cloned().unwrap_or_default(),
        });
        if matches!(value, Value::Float(number) if !number.is_finite()) {
            let span = variable.read.or(variable.written).unwrap_or_default();
            return Err(ScriptError::new(
                ScriptErrorKind::Arithmetic,
                span,
                format!("`{}` is not a finite number", variable.name),
            ));
        }
        Ok(value)
    }

    fn evaluate(&mut self, expression: &Expression) -> Result<Value, ScriptError> {
        let mut work = 0;
        let value = expression.evaluate(&mut |index| self.read(index), &mut work);
        self.work += work;
        value
    }

    fn fill(&mut self, line: &Line) -> Result<String, ScriptError> {
        let mut text = String::new();
        line.template.fill(&mut |index| self.read(index), &mut text)?;
        Ok(text)
    }
}
