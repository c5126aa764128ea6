//! Shows diagnostics on standard error, and keeps a pack's text from steering the terminal.

use std::collections::BTreeSet;
use std::io::{IsTerminal, Write};

use miette::{
    GraphicalReportHandler, GraphicalTheme, LabeledSpan, MietteDiagnostic, MietteError, MietteSpanContents, SourceCode,
    SourceSpan, SpanContents,
};
use pique::Diagnostic;

/// The same text with each control character written as an escape.
pub fn plain(text: &str) -> String {
    let is_hidden = |character: char| {
        character.is_control() || matches!(character, '\u{202A}'..='\u{202E}' | '\u{2066}'..='\u{2069}')
    };
    text.chars()
        .map(|character| if is_hidden(character) { character.escape_default().to_string() } else { character.into() })
        .collect()
}

/// Writes a line to standard error. If that is closed there is nobody left to tell.
pub fn line(text: &str) {
    writeln!(std::io::stderr(), "{}", plain(text)).ok();
}

/// One line of a file, which knows its number.
#[derive(Debug)]
struct Excerpt {
    text: String,
    line: usize,
}

impl SourceCode for Excerpt {
    fn read_span<'a>(
        &'a self,
        _: &SourceSpan,
        _: usize,
        _: usize,
    ) -> Result<Box<dyn SpanContents<'a> + 'a>, MietteError> {
        Ok(Box::new(MietteSpanContents::new(self.text.as_bytes(), (0, self.text.len()).into(), self.line - 1, 0, 1)))
    }
}

/// The source line with the fault underlined.
fn snippet(location: &pique::Location) -> Option<String> {
    let shown = |text: &str| plain(&text.replace('\t', "    "));
    let (text, range) = (&location.excerpt, &location.highlight);
    let label = LabeledSpan::underline((shown(text.get(..range.start)?).len(), shown(text.get(range.clone())?).len()));
    let excerpt = Excerpt { text: shown(text), line: location.line as usize };
    let report = miette::Report::new(MietteDiagnostic::new("").with_label(label)).with_source_code(excerpt);
    let has_colour = std::io::stderr().is_terminal() && std::env::var_os("NO_COLOR").is_none();
    let theme = if has_colour { GraphicalTheme::unicode() } else { GraphicalTheme::unicode_nocolor() };
    let mut rendered = String::new();
    GraphicalReportHandler::new_themed(theme).render_report(&mut rendered, report.as_ref()).ok()?;
    // The place and the cause have a line of their own, in the form that editors jump to.
    let body = rendered.lines().filter(|line| line.contains(['│', '·']));
    (!text.trim().is_empty()).then(|| body.map(|line| format!("{line}\n")).collect())
}

pub fn all(diagnostics: &[Diagnostic]) {
    for diagnostic in diagnostics {
        let mut heading = diagnostic.clone();
        let help = heading.help.take();
        line(&heading.to_string());
        write!(std::io::stderr(), "{}", diagnostic.location.as_ref().and_then(snippet).unwrap_or_default()).ok();
        help.into_iter().for_each(|help| line(&format!("  help: {help}")));
    }
}

/// Shows each diagnostic of a run once, however many ticks it comes up in.
#[derive(Default)]
pub struct RunFaults(BTreeSet<String>);

impl RunFaults {
    pub fn show_new(&mut self, diagnostics: &[Diagnostic], seconds: f64) {
        const MOST: usize = 100;
        for text in diagnostics.iter().map(ToString::to_string) {
            if self.0.len() < MOST && self.0.insert(text.clone()) {
                line(&format!("{text}, first at {seconds:.2} s"));
            }
        }
    }
}
