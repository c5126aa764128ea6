//! The first pass: each row of the file becomes a statement, joins the one before it, or is dropped.

use std::sync::Arc;

use pique_core::key_of;
use pique_core::source::{Problem, Span};

use super::cursor::{Cursor, is_name_character, is_word_character};
use super::metadata::Metadata;
use super::tables::Tables;
use super::template;
use crate::script::expression::Expression;
use crate::script::plural::Language;
use crate::script::program::Instruction;
use crate::script::template::Template;
use crate::script::{Line, LineKind};

/// How many columns a tab counts for, wherever it is in the indentation.
const TAB_WIDTH: usize = 4;

pub(super) struct Statement {
    pub indent: usize,
    pub span: Span,
    pub kind: Kind,
}

pub(super) enum Kind {
    Instruction(Instruction),
    Label(String),
    Choice { line: u32, speaker: Option<u32> },
    If(Expression),
    Random,
    Divider(Divider),
}

/// A command that ends a branch of an `[if]` or a `[random]`.
pub(super) enum Divider {
    ElseIf(Expression),
    Else,
    EndIf,
    Or,
    EndRandom,
}

#[derive(Default)]
pub(super) struct Parsed {
    pub header: Vec<Statement>,
    pub body: Vec<Statement>,
    pub fingerprint: u64,
}

/// A line that is not finished yet, because its text may continue in the next row.
pub(super) struct PendingLine<'a> {
    pub kind: LineKind,
    pub speaker: Option<u32>,
    pub rows: Vec<Cursor<'a>>,
    pub id: Option<Cursor<'a>>,
    pub metadata: Vec<(Arc<str>, Arc<str>)>,
}

#[derive(Clone, Copy, PartialEq)]
enum Section {
    Start,
    Header(Span),
    Body,
}

pub(super) struct StatementParser<'a, 'b> {
    name: &'a str,
    pub tables: &'b mut Tables,
    parsed: Parsed,
    section: Section,
    metadata: Metadata,
    pub pending_line: Option<PendingLine<'a>>,
    pub language: Language,
    pub choices_are_spoken: bool,
    /// The speaker of spoken choices, and where it was named.
    pub chooser: Option<(Arc<str>, Span)>,
}

pub(super) fn parse(file: u32, name: &str, text: &str, tables: &mut Tables) -> Parsed {
    let mut parser = StatementParser {
        name,
        tables,
        parsed: Parsed::default(),
        section: Section::Start,
        metadata: Metadata::default(),
        pending_line: None,
        language: Language::default(),
        choices_are_spoken: false,
        chooser: None,
    };
    let mut rest = Cursor::new(file, text, 0);
    while !rest.is_empty() {
        let mut row = rest.take_while(|character| !matches!(character, '\n' | '\r'));
        rest.take_one();
        row.eat("\u{FEFF}");
        let spaces = row.take_while(char::is_whitespace).rest.chars();
        let indent = spaces.map(|space| if space == '\t' { TAB_WIDTH } else { 1 }).sum();
        let result = parser.row(row.trimmed(), indent);
        parser.tables.report(result);
    }
    parser.finish_line();
    if let Section::Header(span) = parser.section {
        parser.tables.problems.push(unclosed_header(span));
    }
    parser.parsed
}

impl<'a> StatementParser<'a, '_> {
    fn row(&mut self, row: Cursor<'a>, indent: usize) -> Result<(), Problem> {
        let Some(first) = row.peek() else { return Ok(()) };
        if first == '#' {
            return self.metadata.comment(row, indent);
        }
        self.parsed.fingerprint = key_of(format!("{} {indent} {}", self.parsed.fingerprint, row.rest));
        if row.rest.starts_with("===") {
            return self.header_delimiter(row.span());
        }
        if self.section == Section::Start {
            self.section = Section::Body;
        }
        let (text, id) = split_id(row);
        let spoken = split_speaker(text);
        if spoken.is_none() && !matches!(first, '*' | ':' | '[') {
            return self.continuation(text, id);
        }
        self.finish_line();
        let kind = match (first, spoken) {
            ('[', _) => self.command(text, id)?,
            ('*', _) => Some(self.choice(text, id, indent)),
            (':', _) | (_, None) => Some(label(row)?),
            (_, Some((name, words))) => {
                let speaker = self.tables.speaker(name.rest, name.span());
                let line = self.begin_line(LineKind::Spoken, Some(speaker), words, id, indent);
                Some(Kind::Instruction(Instruction::Say { line, speaker }))
            }
        };
        kind.map_or(Ok(()), |kind| self.push(Statement { indent, span: row.span(), kind }))
    }

    fn push(&mut self, statement: Statement) -> Result<(), Problem> {
        match (self.section, &statement.kind) {
            (Section::Header(_), Kind::Instruction(Instruction::Set { .. })) => self.parsed.header.push(statement),
            (Section::Header(_), _) => {
                return Err(Problem::error(statement.span, "a header holds only `[set]` and `[importsetting]` lines")
                    .with_help("end the header with `===` before this line"));
            }
            _ => self.parsed.body.push(statement),
        }
        Ok(())
    }

    fn header_delimiter(&mut self, span: Span) -> Result<(), Problem> {
        self.finish_line();
        self.section = match self.section {
            Section::Start => Section::Header(span),
            Section::Header(_) => Section::Body,
            Section::Body => return Err(Problem::error(span, "a script has one header, before all its other lines")),
        };
        Ok(())
    }

    fn choice(&mut self, mut text: Cursor<'a>, id: Option<Cursor<'a>>, indent: usize) -> Kind {
        let span = text.span();
        text.eat("*");
        let speaker = (!text.eat("-") && self.choices_are_spoken).then(|| match &self.chooser {
            Some((name, named_at)) => self.tables.speaker(name, *named_at),
            None => self.tables.speaker("Player", span),
        });
        if text.is_empty() {
            self.tables.problems.push(Problem::warning(span, "this choice has no text"));
        }
        Kind::Choice { line: self.begin_line(LineKind::Choice, speaker, text.trimmed(), id, indent), speaker }
    }

    fn continuation(&mut self, text: Cursor<'a>, id: Option<Cursor<'a>>) -> Result<(), Problem> {
        const SPEAKER_HELP: &str = "a spoken line is `Speaker: text`, with no spaces in the speaker's name";
        if matches!(self.section, Section::Header(_)) {
            return Err(
                Problem::warning(text.span(), "text in a header is ignored").with_help("comments start with `#`")
            );
        }
        let Some(pending_line) =
            self.pending_line.as_mut().filter(|pending_line| pending_line.kind == LineKind::Spoken)
        else {
            return Err(Problem::error(text.span(), "this text has no speaker").with_help(SPEAKER_HELP));
        };
        if !text.is_empty() {
            pending_line.rows.push(text);
        }
        pending_line.id = pending_line.id.or(id);
        if looks_spoken(text.rest) {
            let problem = Problem::warning(text.span(), "this is read as more of the line above, not as a new line");
            return Err(problem.with_help(SPEAKER_HELP));
        }
        Ok(())
    }

    /// Starts a line, and returns the index that the line will have.
    fn begin_line(
        &mut self,
        kind: LineKind,
        speaker: Option<u32>,
        words: Cursor<'a>,
        id: Option<Cursor<'a>>,
        indent: usize,
    ) -> u32 {
        self.pending_line =
            Some(PendingLine { kind, speaker, rows: vec![words], id, metadata: self.metadata.take(indent) });
        self.tables.lines.len() as u32
    }

    fn finish_line(&mut self) {
        let Some(PendingLine { kind, speaker, rows, id, metadata }) = self.pending_line.take() else { return };
        let span = Span { end: rows[rows.len() - 1].span().end, ..rows[0].span() };
        let mut source = rows.iter().map(|row| row.rest).collect::<Vec<_>>().join("\n");
        let mut template = Template::default();
        match kind {
            LineKind::Value => source = source.replace("\\\"", "\""),
            _ => template = template::parse(&rows, &self.language, self.tables),
        }
        let (id, id_span) = id.map(|id| (id.rest.into(), id.span())).unwrap_or_else(|| {
            let speaker = speaker.map_or("", |index| &self.tables.speakers[index as usize].name);
            (format!("{:016x}", key_of([self.name, speaker, &source].join("\0"))).into(), span)
        });
        let index = self.tables.lines.len() as u32;
        self.tables.add_line(Line { index, id, kind, speaker, source, metadata, span, template }, id_span);
    }
}

fn unclosed_header(span: Span) -> Problem {
    Problem::error(span, "this header is never closed").with_help("end it with another `===`")
}

fn label(mut row: Cursor) -> Result<Kind, Problem> {
    let span = row.span();
    row.eat(":");
    match row.trimmed().rest {
        name if name.eq_ignore_ascii_case("end") => {
            Err(Problem::error(span, "`end` cannot be a label, because `[goto end]` ends the conversation"))
        }
        name if !name.is_empty() && name.chars().all(is_word_character) => Ok(Kind::Label(name.to_owned())),
        _ => Err(Problem::error(span, "a label is one word of letters, digits and `_`")),
    }
}

/// Splits a row from the `@id@` at its end. An id that is not hexadecimal must be separated from the words.
fn split_id(row: Cursor) -> (Cursor, Option<Cursor>) {
    let Some((before, id)) = row.rest.strip_suffix('@').and_then(|rest| rest.rsplit_once('@')) else {
        return (row, None);
    };
    let apart = before.is_empty() || before.ends_with(|last: char| last.is_whitespace() || last == ']');
    if id.is_empty() || !id.chars().all(|next| next.is_ascii_hexdigit() || (apart && is_name_character(next))) {
        return (row, None);
    }
    let mut rest = row;
    let text = rest.take(before.len());
    rest.eat("@");
    (text.trimmed(), Some(rest.take(id.len())))
}

/// Splits `Speaker: words` into the name and the words.
fn split_speaker(mut text: Cursor) -> Option<(Cursor, Cursor)> {
    let name = text.take_while(|character| character != ':' && !character.is_whitespace());
    (!name.is_empty() && text.eat(":") && !text.is_empty()).then(|| (name, text.trimmed()))
}

/// Whether a row that continues a line was probably meant to start one, like `Old Man: Hello`.
fn looks_spoken(text: &str) -> bool {
    let Some((before, _)) = text.split_once([':', '：']) else { return false };
    let capitalised = |word: &str| !word.starts_with(char::is_lowercase) && word.chars().all(is_word_character);
    before.split_whitespace().count() <= 3 && before.split_whitespace().all(capitalised)
}
