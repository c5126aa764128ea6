//! Draws the source line of a diagnostic, with the error underlined.

use std::io::IsTerminal;

use miette::{
    GraphicalReportHandler, GraphicalTheme, LabeledSpan, MietteDiagnostic, MietteError, MietteSpanContents, SourceCode,
    SourceSpan, SpanContents,
};
use pique_demo::text::escape_controls;

/// One line of a source file, with its line number.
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

/// Returns the source line with the error underlined, or `None` if the line is blank.
pub fn render(location: &pique::Location) -> Option<String> {
    let shown = |text: &str| escape_controls(&text.replace('\t', "    "));
    let (text, range) = (&location.excerpt, &location.highlight);
    let label = LabeledSpan::underline((shown(text.get(..range.start)?).len(), shown(text.get(range.clone())?).len()));
    let excerpt = Excerpt { text: shown(text), line: location.line as usize };
    let report = miette::Report::new(MietteDiagnostic::new("").with_label(label)).with_source_code(excerpt);
    let has_colour = std::io::stderr().is_terminal() && std::env::var_os("NO_COLOR").is_none();
    let theme = if has_colour { GraphicalTheme::unicode() } else { GraphicalTheme::unicode_nocolor() };
    let mut rendered = String::new();
    GraphicalReportHandler::new_themed(theme).render_report(&mut rendered, report.as_ref()).ok()?;
    // Only the lines of the excerpt are kept. The caller prints the location and the message, in the form that editors
    // can jump to.
    let body = rendered.lines().filter(|line| line.contains(['│', '·']));
    (!text.trim().is_empty()).then(|| body.map(|line| format!("{line}\n")).collect())
}
