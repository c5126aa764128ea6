//! Compiles text to a [`Script`] in three passes: rows become statements, statements become a tree, and the tree
//! becomes instructions.

mod command;
mod cursor;
mod emit;
mod expression;
mod metadata;
mod statement;
mod tables;
mod template;
mod tree;

use pique_core::source::{MAX_FILE_BYTES, Problem, Severity, Span, merge_conflict};

use super::{Script, Value};
use cursor::Cursor;
use tables::Tables;

impl Script {
    /// Compiles a file's text, and adds every problem in it to `problems`, in order. Returns `None` if any problem is
    /// an error.
    ///
    /// `file` is the loader's number for the file. `name` goes into messages and into the ids of lines.
    pub fn compile(file: u32, name: &str, text: &str, problems: &mut Vec<Problem>) -> Option<Self> {
        if text.len() as u64 > MAX_FILE_BYTES {
            let message = format!("the script is larger than the limit of {} MiB", MAX_FILE_BYTES >> 20);
            problems.push(Problem::error(Span::new(file, 0..0), message));
            return None;
        }
        if let Some(conflict) = merge_conflict(file, text, false) {
            problems.push(conflict);
            return None;
        }
        let mut tables = Tables::default();
        let parsed = statement::parse(file, name, text, &mut tables);
        let header = tree::build(parsed.header, &mut tables.problems);
        let body = tree::build(parsed.body, &mut tables.problems);
        let emit::Code { instructions, body, labels } = emit::emit(header, body, &mut tables.problems);

        let Tables { problems: mut found, speakers, variables, events, lines, .. } = tables;
        let failed = found.iter().any(|problem| problem.severity == Severity::Error);
        if !failed && lines.is_empty() && events.is_empty() && variables.is_empty() {
            found.push(Problem::warning(Span::new(file, 0..0), "the script is empty"));
        }
        found.sort();
        problems.append(&mut found);

        let mut speakers: Vec<_> = speakers.into_values().collect();
        for speaker in &mut speakers {
            let key = format!("speakername.{}", speaker.name.to_lowercase());
            speaker.display_name = variables.get(&key).map(|variable| variable.index);
        }
        let (name, fingerprint) = (name.to_owned(), parsed.fingerprint);
        (!failed).then_some(Self {
            name,
            file,
            fingerprint,
            instructions,
            body,
            labels,
            speakers,
            variables,
            events,
            lines,
        })
    }
}

/// Returns the value of a text that is a single literal.
pub(super) fn literal(text: &str) -> Option<Value> {
    expression::parse_all(Cursor::new(0, text, 0), &mut Tables::default()).ok()?.literal().cloned()
}
