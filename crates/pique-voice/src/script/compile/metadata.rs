//! The `#=` and `#+` comments, and which lines they apply to.

use std::sync::Arc;

use indexmap::IndexMap;
use pique_core::source::Problem;

use super::cursor::Cursor;

/// The most metadata comments that may apply at once. There is a limit because every line holds its own list of them.
const MAX_ENTRIES: usize = 64;

struct Entry {
    key: Arc<str>,
    value: Arc<str>,
    indent: usize,
}

#[derive(Default)]
pub(super) struct Metadata {
    /// The `#+` comments, which last until the indentation decreases, outermost first.
    persistent: Vec<Entry>,
    /// The `#=` comments, which apply only to the next line.
    next_line: Vec<Entry>,
}

impl Metadata {
    /// Reads a comment, and records it if it is metadata.
    pub fn comment(&mut self, mut row: Cursor, indent: usize) -> Result<(), Problem> {
        let span = row.span();
        let (entries, indent) = if row.eat("#+") {
            (&mut self.persistent, indent)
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

    /// Returns the keys and values for the next line or choice. A later entry hides an earlier one, even if it is
    /// empty.
    pub fn take(&mut self, indent: usize) -> Vec<(Arc<str>, Arc<str>)> {
        self.persistent.retain(|entry| entry.indent <= indent);
        let next_line = std::mem::take(&mut self.next_line);
        let entries = self.persistent.iter().chain(next_line.iter().filter(|entry| !entry.value.is_empty()));
        let latest: IndexMap<_, _> = entries.map(|entry| (entry.key.to_ascii_lowercase(), entry)).collect();
        let pairs = latest.values().map(|entry| (entry.key.clone(), entry.value.clone()));
        pairs.filter(|(_, value)| !value.is_empty()).collect()
    }
}
