//! Prints the diagnostics that a world reports while it runs.

use std::collections::BTreeSet;

use pique::Diagnostic;

use crate::report::line;

/// Remembers which diagnostics have been printed, so that each is printed once even if it repeats in every tick.
#[derive(Default)]
pub struct DiagnosticLog(BTreeSet<String>);

impl DiagnosticLog {
    pub fn print_new(&mut self, diagnostics: &[Diagnostic], seconds: f64) {
        const MAX_PRINTED: usize = 100;
        for text in diagnostics.iter().map(ToString::to_string) {
            if self.0.len() < MAX_PRINTED && self.0.insert(text.clone()) {
                line(&format!("{text}, first at {seconds:.2} s"));
            }
        }
    }
}
