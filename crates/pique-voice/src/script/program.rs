//! A compiled script: its instructions, and the lists that a loader checks and binds.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use indexmap::IndexMap;
use pique_core::source::Span;

use super::Value;
use super::expression::Expression;
use super::template::Template;

/// Someone who speaks in a script.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Speaker {
    /// The speaker's index in [`Script::speakers`].
    pub index: u32,
    /// The name before the colon.
    pub name: String,
    /// Where the speaker is first mentioned.
    pub span: Span,
    /// The index of the variable `SpeakerName.<name>`, if the script mentions it.
    pub(super) display_name: Option<u32>,
}

/// A variable that a script mentions. The script stores it, unless the host owns it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Variable {
    /// The variable's index in [`Script::variables`].
    pub index: u32,
    /// The whole name, dots included, as first spelled. Names that differ only in case are one variable.
    pub name: String,
    /// The first place that reads the variable.
    pub read: Option<Span>,
    /// The first place that sets the variable.
    pub written: Option<Span>,
}

impl Variable {
    /// Returns the rest of the name, if it starts with `global.`.
    pub fn global(&self) -> Option<&str> {
        const PREFIX: &str = "global.";
        let (prefix, rest) = self.name.split_at_checked(PREFIX.len())?;
        prefix.eq_ignore_ascii_case(PREFIX).then_some(rest)
    }
}

/// One `[event]` line.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Event {
    /// The event's index in [`Script::events`].
    pub index: u32,
    /// The name, as spelled.
    pub name: String,
    /// Where the name was written.
    pub span: Span,
    /// The arguments that follow the name.
    pub arguments: Vec<Argument>,
}

/// One argument of an [`Event`].
#[derive(Clone, Debug, PartialEq)]
pub struct Argument {
    /// Where the argument was written.
    pub span: Span,
    pub(super) expression: Expression,
}

impl Argument {
    /// Returns the argument's value, if it is a literal.
    pub fn literal(&self) -> Option<&Value> {
        self.expression.literal()
    }
}

/// What a [`Line`] is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LineKind {
    /// `Speaker: text`.
    Spoken,
    /// `* text`.
    Choice,
    /// `[set name "text"]`.
    Value,
}

/// A piece of text that may be recorded or translated.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Line {
    /// The line's index in [`Script::lines`].
    pub index: u32,
    /// The text between the `@` signs at the end of the line. Without those, the id is 16 hexadecimal digits hashed
    /// from the script's name, the speaker and the text.
    pub id: Arc<str>,
    /// Whether the line is speech, a choice or a value.
    pub kind: LineKind,
    /// An index into [`Script::speakers`]. A choice has one only if it is spoken when taken.
    pub speaker: Option<u32>,
    /// The text as written, with its variables not filled in.
    pub source: String,
    /// The keys and values of the `#=` and `#+` comments that apply.
    pub metadata: Vec<(Arc<str>, Arc<str>)>,
    /// Where the text was written.
    pub span: Span,
    pub(super) template: Template,
}

/// One step of a script. A `u32` that is not said to be something else is the position of an instruction.
pub(super) enum Instruction {
    Say {
        line: u32,
        speaker: u32,
    },
    /// Adds a choice to the menu. The choice's body follows this instruction, and the menu continues at `skip`.
    Offer {
        line: u32,
        skip: u32,
    },
    /// Shows the menu, if anything was offered.
    Ask(Span),
    Jump(u32),
    JumpUnless(Expression, u32),
    Random(Vec<u32>),
    Goto(Destination),
    Gosub(Destination),
    Return(Span),
    Set {
        variable: u32,
        value: Expression,
    },
    Raise {
        event: u32,
    },
    End,
}

/// Where a `[goto]` or a `[gosub]` leads. Only these and `[return]` can lead backwards.
pub(super) struct Destination {
    pub label: String,
    pub span: Span,
    pub position: u32,
}

/// A compiled `.sud` file. It never changes, so any number of conversations and threads can share it.
pub struct Script {
    pub(super) name: String,
    pub(super) file: u32,
    /// A hash of everything except comments and blank lines, which ties a conversation's saved positions to this
    /// script.
    pub(super) fingerprint: u64,
    /// The instructions. Those of the header come first, and those of the body start at `body`.
    pub(super) instructions: Vec<Instruction>,
    pub(super) body: u32,
    /// The position of each label, by its lower-case name.
    pub(super) labels: BTreeMap<String, u32>,
    pub(super) speakers: Vec<Speaker>,
    /// The variables, by their lower-case names.
    pub(super) variables: IndexMap<String, Variable>,
    pub(super) events: Vec<Event>,
    pub(super) lines: Vec<Line>,
}

impl Script {
    /// Returns the loader's number for the script's file.
    pub fn file(&self) -> u32 {
        self.file
    }

    /// Returns a hash of everything in the script except comments and blank lines.
    pub fn fingerprint(&self) -> u64 {
        self.fingerprint
    }

    /// Returns the name that the script was compiled with.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Returns every speaker, in order of first mention.
    pub fn speakers(&self) -> &[Speaker] {
        &self.speakers
    }

    /// Returns every variable that is read or set, in order of first mention.
    pub fn variables(&self) -> impl ExactSizeIterator<Item = &Variable> + Clone {
        self.variables.values()
    }

    /// Looks up a variable by name, ignoring case.
    pub fn variable(&self, name: &str) -> Option<&Variable> {
        self.variables.get(&name.to_lowercase())
    }

    /// Returns every `[event]` line, in the order of the file.
    pub fn events(&self) -> &[Event] {
        &self.events
    }

    /// Returns every spoken line, choice and text that is set, in the order of the file.
    pub fn lines(&self) -> &[Line] {
        &self.lines
    }

    /// Returns the labels that a conversation can start at, in lower case and sorted.
    pub fn labels(&self) -> impl Iterator<Item = &str> {
        self.labels.keys().map(String::as_str)
    }

    /// Returns the span for an error that belongs to no single line.
    pub(super) fn start_of_file(&self) -> Span {
        Span::new(self.file, 0..0)
    }
}

impl fmt::Debug for Script {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Script").field("name", &self.name).field("lines", &self.lines.len()).finish_non_exhaustive()
    }
}
