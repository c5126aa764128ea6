//! Parses one file into definitions. Parsing goes on past an error, so that one load reports as many as it can.

use std::path::PathBuf;

use pique_core::Problems;
use pique_core::source::{Problem, Raw, Span, Text, merge_conflict, parse_ron, parse_ron_with_recovery, split_list};
use pique_voice::script::Script;

use super::paths::has_extension;
use super::recovery::ParseLosses;
use crate::api::{Level, Sources};
use crate::pack::schema::{DefinitionSource, PackHeader};

/// The format version that this program reads.
const FORMAT: u32 = 1;
/// Parsing stops at this many problems, since no more would be listed.
const MAX_PROBLEMS: usize = 1000;

/// A definition, with the span of its whole text.
pub(in crate::pack) type ParsedDefinition = (DefinitionSource, Span);

/// The definitions in one file.
pub(in crate::pack) struct ParsedFile {
    pub path: PathBuf,
    pub definitions: Vec<ParsedDefinition>,
}

impl ParsedFile {
    fn headers(&self) -> impl Iterator<Item = &PackHeader> {
        self.definitions.iter().filter_map(|(definition, _)| match definition {
            DefinitionSource::Pack(header) => Some(header),
            _ => None,
        })
    }

    /// Returns the entries of every `Pack(uses: [..])` in the file.
    pub fn uses(&self) -> impl Iterator<Item = &Text> {
        self.headers().flat_map(|header| &header.uses)
    }
}

/// Everything that was read for one load, which is the compiler's input.
#[derive(Default)]
pub(in crate::pack) struct ParsedPacks {
    pub sources: Sources,
    pub problems: Problems,
    pub losses: ParseLosses,
    /// The definitions of each pack. A used pack comes before its user, so the pack that is being loaded is last.
    pub packs: Vec<Vec<ParsedDefinition>>,
    /// A replay's level, which takes the place of the level that its scenario describes.
    pub level_override: Option<Level>,
    /// The folder of the pack that is being loaded, unless it is a list of loose files.
    pub folder: Option<PathBuf>,
}

impl ParsedPacks {
    /// Adds a pack that consists of these files.
    pub fn push_pack(&mut self, files: Vec<ParsedFile>) {
        let mut definitions = Vec::new();
        for mut file in files {
            definitions.append(&mut file.definitions);
        }
        self.packs.push(definitions);
    }

    /// Reports a file that asks for a format version which this program does not read.
    pub fn check_format(&mut self, file: &ParsedFile) {
        for format in file.headers().filter_map(|header| header.format.as_ref()) {
            if format.value != FORMAT {
                let message =
                    format!("this pack is in format {}, but this version of Pique reads format {FORMAT}", format.value);
                self.problems.error(format.span, message);
            }
        }
    }

    /// Reports a file or a pack of which nothing could be read.
    pub fn report_unreadable(&mut self, span: Span, message: String) {
        self.problems.error(span, message);
        self.losses.any_name_may_be_lost = true;
    }

    /// Adds a file to the sources and parses it. `text` is the file's text, or the reason that it could not be read.
    pub fn parse_file(&mut self, path: PathBuf, text: Result<String, String>) -> ParsedFile {
        let file = self.sources.add(path.clone(), text.as_deref().unwrap_or_default());
        let start = Span::new(file, 0..0);
        let definitions = match (text, path.file_stem().filter(|_| has_extension(&path, "sud"))) {
            (Ok(text), None) => self.parse_list(file, &text),
            (Ok(text), Some(stem)) => {
                let name = Text { value: stem.to_string_lossy().into_owned(), span: start };
                let script = Script::compile(file, &name.value, &text, &mut self.problems.0);
                vec![(DefinitionSource::Script(name, script.map(Into::into)), start)]
            }
            (Err(cause), _) => {
                self.report_unreadable(start, format!("cannot read this file: {cause}"));
                Vec::new()
            }
        };
        ParsedFile { path, definitions }
    }

    /// Parses a `.ron` file. Each definition is parsed by itself, so that an error in one does not hide one in the
    /// next.
    fn parse_list(&mut self, file: u32, text: &str) -> Vec<ParsedDefinition> {
        let syntax_error = match parse_ron::<Vec<Raw>>(file, text) {
            Ok(items) => return self.parse_definitions(items.into_iter().map(|item| item.span).collect(), text),
            Err(error) => error,
        };
        // Text that parses can hold a marker only in a comment or a string, so only text that fails is searched.
        if let Some(conflict) = merge_conflict(file, text, true) {
            self.problems.push(conflict);
            self.losses.any_name_may_be_lost = true;
            return Vec::new();
        }
        let (problems_before, mut definitions) = (self.problems.0.len(), Vec::new());
        if let Some((spans, problems)) = split_list(file, text) {
            self.problems.0.extend(problems);
            definitions = self.parse_definitions(spans, text);
        }
        if self.problems.0.len() == problems_before {
            // Parsing the same text with its real types often gives a better message.
            let typed_error = parse_ron::<Vec<DefinitionSource>>(file, text).err();
            self.problems.push(explain_missing_list(typed_error.unwrap_or(syntax_error), text));
            self.losses.any_name_may_be_lost = true;
        }
        definitions
    }

    fn parse_definitions(&mut self, spans: Vec<Span>, text: &str) -> Vec<ParsedDefinition> {
        let mut definitions = Vec::new();
        for span in spans {
            if self.problems.0.len() > MAX_PROBLEMS && self.problems.has_errors() {
                self.losses.any_name_may_be_lost = true;
                break;
            }
            let salvaged = parse_ron_with_recovery(text, span);
            // The lost part of a `Pack` may be its `uses`, and with that whole packs.
            self.losses.any_name_may_be_lost |= !salvaged.lost.is_empty() && text[span.range()].starts_with("Pack");
            self.losses.record(span, &salvaged, text);
            self.problems.0.extend(salvaged.problems);
            if let Some(definition) = salvaged.value {
                definitions.push((definition, span));
            }
        }
        definitions
    }
}

/// Adds help to the error for a file that does not start with `[`.
fn explain_missing_list(problem: Problem, text: &str) -> Problem {
    let is_at_start = !text.get(..problem.span.start as usize).unwrap_or_default().contains('[');
    if is_at_start && problem.message.starts_with("expected a list") {
        return problem.with_help("a pack's file is a list of definitions: `[Tags([..]), Archetype(..)]`");
    }
    problem
}
