//! Tracks what parse errors have left out of a pack, so that the compiler's follow-on errors can be suppressed.

use std::collections::BTreeSet;

use pique_core::source::{Problem, Recovered, Severity, Span};

#[derive(Default)]
pub(in crate::pack) struct ParseLosses {
    /// Whether a whole file or used pack is missing, in which case it may have defined any name.
    pub any_name_may_be_lost: bool,
    /// The identifiers in the text that was left out.
    words: BTreeSet<String>,
    /// The spans of the definitions from which something was left out. They are parsed, and so listed, in order.
    definitions: Vec<Span>,
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|next: char| !next.is_alphanumeric() && next != '_').filter(|word| !word.is_empty())
}

impl ParseLosses {
    /// Records whatever was left out of one definition.
    pub fn record<T>(&mut self, definition: Span, salvaged: &Recovered<T>, text: &str) {
        if !salvaged.lost.is_empty() {
            self.definitions.push(definition);
        }
        let lost = salvaged.lost.iter().filter_map(|part| text.get(part.range()));
        self.words.extend(lost.flat_map(words).chain(salvaged.meant.iter().copied()).map(str::to_owned));
    }

    /// Returns whether a compile problem would still exist if everything had been parsed.
    pub fn should_report(&self, problem: &Problem) -> bool {
        if !self.any_name_may_be_lost && self.definitions.is_empty() {
            return true;
        }
        if let Some(rest) = problem.message.strip_prefix("unknown ") {
            let name = rest.rsplit('`').nth(1).unwrap_or_default();
            // The members of a crowd are numbered, and their numbers are written nowhere.
            let was_lost = |word: &str| self.words.contains(word) || word.parse::<u32>().is_ok();
            // An interest's facts and roles may come from the one that it extends.
            let is_inherited = rest.starts_with("interest fact") || rest.starts_with("role");
            return !(self.any_name_may_be_lost
                || words(name).all(was_lost)
                || (is_inherited && self.words.contains("extends")));
        }
        let Span { file, start, .. } = problem.span;
        let before =
            self.definitions.partition_point(|definition| (definition.file, definition.start) <= (file, start));
        let nearest = self.definitions[..before].last();
        let is_in_incomplete = nearest.is_some_and(|definition| definition.file == file && start < definition.end);
        // These errors concern a single value, so they hold whatever else is missing from the definition.
        let is_local = ["out of range", "wrong type", "but this is", "duplicate "];
        problem.severity == Severity::Error
            && (!is_in_incomplete || is_local.iter().any(|words| problem.message.contains(words)))
    }
}
