//! The `#=` and `#+` comments, and which lines they apply to.

use std::sync::Arc;

use indexmap::IndexMap;
use pique_core::source::Problem;

use super::cursor::Cursor;

/// The most comments in force at once. Every line holds a list of them.
const MAX_ENTRIES: usize = 64;

struct Entry {
    key: Arc<str>,
    value: Arc<str>,
    indent: usize,
}

#[derive(Default)]
pub(super) struct Metadata {
    /// `#+`, outermost first.
    lasting: Vec<Entry>,
    /// `#=`.
    next_line: Vec<Entry>,
}

impl Metadata {
    /// Takes in a comment of any kind.
    pub fn comment(&mut self, mut row: Cursor, indent: usize) -> Result<(), Problem> {
        let span = row.span();
        let (entries, indent) = if row.eat("#+") {
            (&mut self.lasting, indent)
        } else if row.eat("#=") {
            (&mut self.next_line, 0)
        } else {
            return Ok(());
        };
        let keyed = row.rest.split_once(':').map(|(key, value)| (key.trim(), value));
        let (key, value) = keyed.filter(|(key, _)| !key.contains(char::is_whitespace)).unwrap_or(("", row.rest));
        let key = if key.is_empty() { "Comment" } else { key };
        entries.retain(|entry| entry.indent < indent || !entry.key.eq_ignore_ascii_case(key));
        if entries.len() >= MAX_ENTRIES {
            return Err(Problem::error(span, format!("more than {MAX_ENTRIES} metadata comments are in force here")));
        }
        entries.push(Entry { key: key.into(), value: value.trim().into(), indent });
        Ok(())
    }

    /// The keys and values for the next line or choice. A later entry hides an earlier one, even if it is empty.
    pub fn take(&mut self, indent: usize) -> Vec<(Arc<str>, Arc<str>)> {
        self.lasting.retain(|entry| entry.indent <= indent);
        let next_line = std::mem::take(&mut self.next_line);
        let entries = self.lasting.iter().chain(next_line.iter().filter(|entry| !entry.value.is_empty()));
        let latest: IndexMap<_, _> = entries.map(|entry| (entry.key.to_ascii_lowercase(), entry)).collect();
        let pairs = latest.values().map(|entry| (entry.key.clone(), entry.value.clone()));
        pairs.filter(|(_, value)| !value.is_empty()).collect()
    }
}
