//! `pique check`.

use std::io::Write;
use std::path::Path;

use pique::Pack;

use crate::{Failure, report};

pub fn check(path: &Path) -> Result<(), Failure> {
    let loaded = Pack::load(path);
    let diagnostics = loaded.as_ref().map_or_else(|error| &error.diagnostics[..], Pack::warnings);
    report::all(diagnostics);
    let errors = diagnostics.iter().filter(|diagnostic| diagnostic.is_error).count();
    let warnings = counted(diagnostics.len() - errors, "warning");
    let Ok(pack) = &loaded else {
        report::line(&format!("{}, {warnings}", counted(errors, "error")));
        return Err(Failure::Reported);
    };
    let contents = [
        (pack.archetypes().len(), "archetype"),
        (pack.interests().len(), "interest"),
        (pack.scenarios().len(), "scenario"),
    ];
    let [archetypes, interests, scenarios] = contents.map(|(count, noun)| counted(count, noun));
    let warnings = if diagnostics.is_empty() { String::new() } else { format!(", with {warnings}") };
    Ok(writeln!(std::io::stdout(), "ok: {archetypes}, {interests}, {scenarios}{warnings}")?)
}

pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
