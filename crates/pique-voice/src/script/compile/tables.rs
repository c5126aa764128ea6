//! The tables of speakers, variables, events and lines that are filled as a script is parsed.

use std::collections::BTreeMap;
use std::sync::Arc;

use indexmap::IndexMap;
use pique_core::source::{Problem, Span};

use super::cursor::Cursor;
use crate::script::{Event, Line, Speaker, Variable};

#[derive(Default)]
pub(super) struct Tables {
    pub problems: Vec<Problem>,
    pub speakers: IndexMap<String, Speaker>,
    pub variables: IndexMap<String, Variable>,
    pub events: Vec<Event>,
    pub lines: Vec<Line>,
    /// The index of the first line with each id.
    ids: BTreeMap<Arc<str>, u32>,
}

impl Tables {
    /// Returns the result's value, or records its problem and returns `None`.
    pub fn report<T>(&mut self, result: Result<T, Problem>) -> Option<T> {
        result.map_err(|problem| self.problems.push(problem)).ok()
    }

    pub fn speaker(&mut self, name: &str, span: Span) -> u32 {
        let index = self.speakers.len() as u32;
        let new = || Speaker { index, name: name.to_owned(), span, display_name: None };
        self.speakers.entry(name.to_owned()).or_insert_with(new).index
    }

    pub fn read(&mut self, name: Cursor) -> u32 {
        let variable = self.variable(name.rest);
        variable.read.get_or_insert(name.span());
        variable.index
    }

    pub fn written(&mut self, name: Cursor) -> u32 {
        let variable = self.variable(name.rest);
        variable.written.get_or_insert(name.span());
        variable.index
    }

    fn variable(&mut self, name: &str) -> &mut Variable {
        let index = self.variables.len() as u32;
        let new = || Variable { index, name: name.to_owned(), read: None, written: None };
        self.variables.entry(name.to_lowercase()).or_insert_with(new)
    }

    /// Adds a line, whose id was written at `id_span` or generated from it. Only lines with the same text may share an
    /// id.
    pub fn add_line(&mut self, line: Line, id_span: Span) {
        let first = *self.ids.entry(line.id.clone()).or_insert(line.index);
        if self.lines.get(first as usize).is_some_and(|first| first.source != line.source) {
            let problem = Problem::error(id_span, format!("the id `{}` already belongs to another line", line.id));
            self.problems.push(problem.with_help("give this line an id of its own, or remove it to have one made"));
        }
        self.lines.push(line);
    }
}
