//! What could not be read of a pack, so that its absence raises no false alarm in the rest.

use std::collections::BTreeSet;

use pique_core::source::{Problem, Salvaged, Severity, Span};

#[derive(Default)]
pub(super) struct Damage {
    /// A file or a used pack is lost whole, so any name may have been defined there.
    pub is_boundless: bool,
    /// The words of the parts that were left out.
    words: BTreeSet<String>,
    /// The definitions that lack a part.
    definitions: BTreeSet<Span>,
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|next: char| !next.is_alphanumeric() && next != '_').filter(|word| !word.is_empty())
}

impl Damage {
    pub fn note<T>(&mut self, definition: Span, read: &Salvaged<T>, text: &str) {
        self.definitions.extend(read.lost.first().map(|_| definition));
        let lost = read.lost.iter().filter_map(|part| text.get(part.range()));
        self.words.extend(lost.flat_map(words).chain(read.meant.iter().copied()).map(str::to_owned));
    }

    /// Whether a problem that was found after reading would stand if everything had been read.
    pub fn leaves_real(&self, problem: &Problem) -> bool {
        if !self.is_boundless && self.definitions.is_empty() {
            return true;
        }
        if let Some(rest) = problem.message.strip_prefix("unknown ") {
            let name = rest.rsplit('`').nth(1).unwrap_or_default();
            // The members of a crowd are numbered, and their numbers are written nowhere.
            let was_lost = |word: &str| self.words.contains(word) || word.parse::<u32>().is_ok();
            // An interest's facts and roles may come from the one that it extends.
            let is_inherited = rest.starts_with("interest fact") || rest.starts_with("role");
            return !(self.is_boundless
                || words(name).all(was_lost)
                || (is_inherited && self.words.contains("extends")));
        }
        let Span { file, start, .. } = problem.span;
        let nearest = self.definitions.range(..=Span { file, start, end: u32::MAX }).next_back();
        let is_in_damaged = nearest.is_some_and(|definition| definition.file == file && start < definition.end);
        // These are faults of one value, whatever stands beside it.
        let is_local = ["out of range", "wrong type", "but this is", "duplicate "];
        problem.severity == Severity::Error
            && (!is_in_damaged || is_local.iter().any(|words| problem.message.contains(words)))
    }
}
