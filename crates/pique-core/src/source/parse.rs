//! Parses RON with the `ron` crate, and rewords its errors for a designer.

use ron::error::{Position, SpannedError, SpannedResult};
use ron::extensions::Extensions;
use serde::de::DeserializeOwned;

use super::located::with_source;
use super::{Problem, Span, nearest};

/// How deep brackets may nest, in a file or in an expression.
pub const MAX_NESTING: usize = 128;

pub(super) fn options() -> ron::Options {
    // ron's own recursion limit counts several levels for one bracket, so it is turned off and `check_brackets` limits
    // the nesting.
    ron::Options::default()
        .with_default_extension(Extensions::IMPLICIT_SOME | Extensions::UNWRAP_VARIANT_NEWTYPES)
        .without_recursion_limit()
}

/// Parses the whole `text` of the file numbered `file`.
pub fn parse_ron<T: DeserializeOwned>(file: u32, text: &str) -> Result<T, Problem> {
    parse_part(text, Span::new(file, 0..text.len())).map_err(|error| error.problem)
}

/// The first error in a value, with what error recovery needs to know about it.
pub(super) struct ParseError {
    pub problem: Problem,
    /// The name of the missing field, if that is the error. The problem's span then ends at the closing bracket.
    pub missing_field: Option<&'static str>,
    /// The known field that is most like the unknown one, if an unknown field is the error.
    pub suggested_field: Option<&'static str>,
}

/// Parses `source`, which is the text of that `part` of a file.
pub(super) fn parse_part<T: DeserializeOwned>(source: &str, part: Span) -> Result<T, Box<ParseError>> {
    let mut value = None;
    run_parser(source, part, &mut || {
        value = Some(options().from_str(source)?);
        Ok(())
    })?;
    Ok(value.expect("a parse that succeeds stores its value"))
}

/// Checks the brackets, runs `parse`, and rewords its error. This is not generic, so that it is compiled once and not
/// for each type that is parsed.
fn run_parser(source: &str, part: Span, parse: &mut dyn FnMut() -> SpannedResult<()>) -> Result<(), Box<ParseError>> {
    let simple = |problem| ParseError { problem, missing_field: None, suggested_field: None };
    check_brackets(source).map_err(|(at, message)| simple(Problem::error(part.within(at..at + 1), message)))?;
    let (result, failed_at) = with_source(part, source, parse);
    result.map_err(|error| {
        let range = error_range(source, &error);
        let span = failed_at.unwrap_or_else(|| part.within(range.clone()));
        let described = || Problem {
            help: lookalike_hint(source.get(span.start.saturating_sub(part.start) as usize..).unwrap_or_default()),
            ..Problem::error(span, describe(&error.code, &source[range.start..]))
        };
        Box::new(match &error.code {
            ron::Error::NoSuchStructField { expected, found, .. } => ParseError {
                suggested_field: nearest(found, expected.iter().copied()),
                ..simple(Problem::unknown(span, "field", found, expected.iter().copied()))
            },
            ron::Error::NoSuchEnumVariant { expected, found, outer } => simple(Problem::unknown(
                span,
                outer.as_deref().map_or("name", kind_of),
                found,
                expected.iter().copied(),
            )),
            ron::Error::MissingStructField { field, .. } => {
                ParseError { missing_field: Some(field), ..simple(described()) }
            }
            _ => simple(described()),
        })
    })
}

/// Returns a hint if `rest` starts with `#`, or with a character that a word processor or a web page puts in place of
/// an ASCII one.
fn lookalike_hint(rest: &str) -> Option<String> {
    let found = rest.chars().next()?;
    if found == '#' {
        return Some("a comment starts with `//`".to_owned());
    }
    let (name, fix) = match found {
        '“' | '”' | '„' | '‘' | '’' | '«' => ("a curly quote", "type `\"`"),
        '−' | '–' | '—' => ("a dash", "type `-`"),
        '\u{200B}'..='\u{200D}' | '\u{2060}' | '\u{FEFF}' => ("an invisible character", "delete it"),
        _ if found.is_whitespace() && !found.is_ascii() => ("a special space", "type a plain one"),
        _ => return None,
    };
    Some(format!("this is {name}, U+{:04X}: {fix}", u32::from(found)))
}

/// Returns what messages call an enum's variants. An enum chooses that word with a lower-case `#[serde(rename)]`.
fn kind_of(serde_name: &str) -> &str {
    if serde_name.starts_with(char::is_lowercase) { serde_name } else { "name" }
}

fn error_range(source: &str, error: &SpannedError) -> std::ops::Range<usize> {
    let offset = |position: Position| {
        let line: usize = source.split_inclusive('\n').take(position.line.saturating_sub(1)).map(str::len).sum();
        source[line..].char_indices().nth(position.col.saturating_sub(1)).map_or(source.len(), |(at, _)| line + at)
    };
    let end = offset(error.span.end);
    let named = match &error.code {
        ron::Error::NoSuchStructField { found, .. } | ron::Error::NoSuchEnumVariant { found, .. } => found.as_str(),
        ron::Error::DuplicateStructField { field, .. } => field,
        ron::Error::Message(_) | ron::Error::InvalidValueForType { .. } | ron::Error::MissingStructField { .. } => {
            return offset(error.span.start).min(end)..end;
        }
        ron::Error::ExpectedAttribute => "#",
        // ron reports these after it has read into the value: a number, or an `r` that might have begun a raw string.
        ron::Error::IntegerOutOfBounds | ron::Error::InvalidIntegerDigit { .. } | ron::Error::ExpectedString
            if source[..end].ends_with(char::is_alphanumeric) =>
        {
            let start =
                source[..end].trim_end_matches(|last: char| last.is_alphanumeric() || "_-".contains(last)).len();
            return start..start + first_word(&source[start..]).len();
        }
        _ => {
            let start = source.len() - skip_trivia(&source[end..]).len();
            return start..start + first_word(&source[start..]).len();
        }
    };
    source[..end].rfind(named).map_or(end..end, |start| start..start + named.len())
}

pub(super) fn first_word(source: &str) -> &str {
    let word = source.find(|next: char| !next.is_alphanumeric() && !"_.-\"".contains(next)).unwrap_or(source.len());
    &source[..source.ceil_char_boundary(word.clamp(1, 40))]
}

/// Returns the message for a ron error. `rest` is the source text from the error's position on.
pub(super) fn describe(error: &ron::Error, rest: &str) -> String {
    use ron::Error as E;
    let has_fraction = rest.trim_start_matches(|next: char| next.is_ascii_digit() || next == '-').starts_with('.');
    let expected = match error {
        E::TrailingCharacters | E::ExpectedComma | E::ExpectedStructLikeEnd if has_fraction => {
            return "expected a whole number, but this has a decimal point".to_owned();
        }
        E::ExpectedDifferentLength { expected, found } if expected.starts_with("an array") => {
            return format!("expected {} numbers, but found {found}", expected.rsplit(' ').next().unwrap_or_default());
        }
        E::ExpectedString => "text in double quotes",
        E::ExpectedFloat => "a number",
        E::ExpectedInteger => "a whole number",
        E::IntegerOutOfBounds | E::InvalidIntegerDigit { .. } => "a whole number in range",
        E::ExpectedBoolean => "`true` or `false`",
        E::ExpectedArray => "a list in square brackets",
        E::ExpectedArrayEnd => "a comma or `]`",
        E::ExpectedMap => "a table in curly brackets",
        E::ExpectedMapColon => "a colon",
        E::ExpectedComma => "a comma",
        E::ExpectedStructLike | E::ExpectedNamedStructLike(_) => "`(`",
        E::ExpectedStructLikeEnd => "a comma or `)`",
        E::ExpectedIdentifier => "a name without quotes",
        E::TrailingCharacters => "nothing more",
        E::MissingStructField { field, .. } => return format!("the field `{field}` is missing"),
        E::DuplicateStructField { field, .. } => return format!("the field `{field}` is written twice"),
        E::ExpectedAttribute => return "`#` does not start a comment: write `//`".to_owned(),
        E::SuggestRawIdentifier(found) if found.starts_with(|first: char| first.is_ascii_digit()) => {
            return format!(
                "expected the name of a field, but found `{found}`: a fraction is written with a point, not a comma"
            );
        }
        E::SuggestRawIdentifier(found) => {
            return format!("expected a name of letters, digits and `_`, but found `{found}`");
        }
        E::Eof => return "the text ends where a value was expected".to_owned(),
        other => return other.to_string(),
    };
    match first_word(rest) {
        "" => format!("expected {expected}, but the text ends here"),
        found => format!("expected {expected}, but found `{found}`"),
    }
}

/// Skips comments, and the characters that ron treats as white space.
pub(super) fn skip_trivia(mut source: &str) -> &str {
    loop {
        source = source.trim_start_matches(|next| {
            matches!(next, ' ' | '\t'..='\r' | '\u{85}' | '\u{200E}' | '\u{200F}' | '\u{2028}' | '\u{2029}')
        });
        match comment_length(source.as_bytes()) {
            Some(length) => source = &source[length..],
            None => return source,
        }
    }
}

/// Returns the length of the comment that `bytes` starts with. A comment that is never closed runs to the end.
pub(super) fn comment_length(bytes: &[u8]) -> Option<usize> {
    if bytes.starts_with(b"//") {
        return Some(bytes.iter().position(|&byte| byte == b'\n').unwrap_or(bytes.len()));
    }
    bytes.starts_with(b"/*").then(|| {
        let (mut depth, mut at) = (1, 2);
        while depth > 0 && at < bytes.len() {
            match bytes[at..] {
                [b'/', b'*', ..] => (depth, at) = (depth + 1, at + 2),
                [b'*', b'/', ..] => (depth, at) = (depth - 1, at + 2),
                _ => at += 1,
            }
        }
        at
    })
}

/// Returns the length of the string or character literal that `bytes` starts with, or `None` if it is never closed.
fn quoted_length(bytes: &[u8], raw_hashes: Option<usize>) -> Option<usize> {
    let mut at = 1;
    loop {
        match (*bytes.get(at)?, raw_hashes) {
            (b'\\', None) => at += 1,
            (byte, None) if byte == bytes[0] => return Some(at + 1),
            (b'"', Some(hashes)) if bytes[at + 1..].iter().take_while(|&&byte| byte == b'#').count() >= hashes => {
                return Some(at + 1 + hashes);
            }
            _ => {}
        }
        at += 1;
    }
}

/// Returns the length of the literal whose opening quote is at `at`. The literal may be a raw string.
pub(super) fn literal_length_at(bytes: &[u8], at: usize) -> Option<usize> {
    let hashes = bytes[..at].iter().rev().take_while(|&&before| before == b'#').count();
    quoted_length(&bytes[at..], (bytes[at] == b'"' && bytes[..at - hashes].ends_with(b"r")).then_some(hashes))
}

/// Removes comments, white space and trailing commas from RON, so that the result changes only when the meaning does.
pub fn compact_ron(source: &str) -> String {
    let (mut compact, mut rest) = (String::new(), skip_trivia(source));
    while let Some(next) = rest.chars().next() {
        let quote = || literal_length_at(source.as_bytes(), source.len() - rest.len()).unwrap_or(rest.len());
        let (token, after) = rest.split_at(if matches!(next, '"' | '\'') { quote() } else { next.len_utf8() });
        rest = skip_trivia(after);
        if token != "," || !rest.starts_with([')', ']', '}']) {
            compact.push_str(token);
        }
    }
    compact
}

/// Writes a value as RON that [`parse_ron`] reads back.
pub fn write_ron<T: serde::Serialize + ?Sized>(value: &T) -> String {
    // Serialising fails only for a field or variant name that is not an identifier, and the source types have none.
    options().to_string(value).unwrap_or_default()
}

/// Refuses deep nesting before it can overflow the recursive parser's stack, and names the bracket that a truncated
/// file left open.
fn check_brackets(source: &str) -> Result<(), (usize, String)> {
    let bytes = source.as_bytes();
    let mut open: Vec<usize> = Vec::new();
    // After a missing quote, every later quote pairs up wrongly. The first string that runs past the end of its line is
    // the likely start of the mistake.
    let mut overrun = None;
    let mut at = 0;
    while let Some(&byte) = bytes.get(at) {
        let mut length = 1;
        match byte {
            b'/' => length = comment_length(&bytes[at..]).unwrap_or(1),
            b'"' | b'\'' => {
                length = literal_length_at(bytes, at)
                    .ok_or((overrun.unwrap_or(at), "this quote is never closed".to_owned()))?;
                overrun = overrun.or(bytes[at..at + length].contains(&b'\n').then_some(at));
            }
            0..=8 | 0x0E..=0x1F | 0x7F => {
                return Err((at, format!("this is a control character, U+{byte:04X}, as in a terminal's colours")));
            }
            b'(' | b'[' | b'{' if open.len() == MAX_NESTING => {
                return Err((at, format!("nesting is deeper than the limit of {MAX_NESTING}")));
            }
            b'(' | b'[' | b'{' => open.push(at),
            b')' | b']' | b'}' => match open.pop() {
                Some(start) if matches!((bytes[start], byte), (b'(', b')') | (b'[', b']') | (b'{', b'}')) => {}
                // ron stops at or before a bracket that does not match, and gives a better message about what was
                // expected there.
                _ => return Ok(()),
            },
            _ => {}
        }
        at += length;
    }
    match open.pop() {
        Some(start) => Err((start, format!("this `{}` is never closed: is the file cut off?", bytes[start] as char))),
        None => Ok(()),
    }
}
