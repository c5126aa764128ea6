//! Prints diagnostics to standard error, with control characters escaped.

#[cfg(feature = "full")]
mod snippet;

use std::io::Write;

use pique::Diagnostic;
use pique_demo::text::escape_controls;

/// Writes a line to standard error. A failure to write is ignored, because there is nowhere left to report it.
pub fn line(text: &str) {
    writeln!(std::io::stderr(), "{}", escape_controls(text)).ok();
}

/// Prints each diagnostic, followed by its source line and its help.
pub fn all(diagnostics: &[Diagnostic]) {
    for diagnostic in diagnostics {
        let mut heading = diagnostic.clone();
        let help = heading.help.take();
        line(&heading.to_string());
        #[cfg(feature = "full")]
        if let Some(snippet) = diagnostic.location.as_ref().and_then(snippet::render) {
            write!(std::io::stderr(), "{snippet}").ok();
        }
        if let Some(help) = help {
            line(&format!("  help: {help}"));
        }
    }
}
