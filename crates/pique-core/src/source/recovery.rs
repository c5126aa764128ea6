//! Error recovery: carries on parsing after an error, so that one load reports every error.
//!
//! serde stops at the first error. The field or list item that holds the error is then overwritten with spaces, which
//! keeps every other offset the same, and the value is parsed again.

use std::ops::Range;

use serde::de::DeserializeOwned;

use super::parse::{ParseError, comment_length, first_word, literal_length_at, parse_part, skip_trivia};
use super::{Problem, Span};

/// A value is parsed at most `MAX_TRIES` times, and the tries together read at most `MAX_BYTES`.
const MAX_TRIES: usize = 200;
const MAX_BYTES: usize = 32 << 20;

/// The result of parsing a value with error recovery.
pub struct Recovered<T> {
    /// The value without its invalid parts, or `None` if it cannot be built without them.
    pub value: Option<T>,
    /// Every error that was found.
    pub problems: Vec<Problem>,
    /// The spans of the parts that were left out.
    pub lost: Vec<Span>,
    /// The known field that each misspelt field is most like.
    pub meant: Vec<&'static str>,
}

/// Parses the value at `part` of a file's `text`, and collects every error in it.
pub fn parse_ron_with_recovery<T: DeserializeOwned>(text: &str, part: Span) -> Recovered<T> {
    let mut source = std::borrow::Cow::from(text.get(part.range()).unwrap_or_default());
    let (mut problems, mut lost, mut suggested_fields) = (Vec::new(), Vec::new(), Vec::new());
    // This lists the fields that were left out or misspelt, each with the offset of its struct's opening bracket, so
    // that they are not also reported as missing.
    let mut already_reported: Vec<(usize, String)> = Vec::new();
    for _ in 0..(MAX_BYTES / source.len().max(1)).clamp(1, MAX_TRIES) {
        let ParseError { mut problem, missing_field, suggested_field } = match parse_part(&source, part) {
            Ok(value) => return Recovered { value: Some(value), problems, lost, meant: suggested_fields },
            Err(error) => *error,
        };
        let at = if missing_field.is_some() { problem.span.end } else { problem.span.start };
        let mut enclosing = items_around(&source, at.saturating_sub(part.start) as usize);
        let mut is_new_error = true;
        if let Some((field, own)) = missing_field.and_then(|field| Some((field, enclosing.pop()?))) {
            is_new_error = !already_reported.iter().any(|(bracket, name)| *bracket == own.bracket && name == field);
            let name = source[..own.bracket].trim_end_matches(char::is_alphanumeric).len();
            problem.span = part.within(name..own.bracket + 1);
        }
        if is_new_error {
            problems.push(problem);
        }
        // A tuple's element cannot be left out, because the next element would take its position.
        let is_removable = |item: &&Item| source.as_bytes()[item.bracket] != b'(' || item.field(&source).is_some();
        let Some(item) = enclosing.iter().rev().find(is_removable) else { break };
        if skip_trivia(&source[item.range.clone()]).is_empty() {
            break;
        }
        already_reported
            .extend(item.field(&source).into_iter().chain(suggested_field).map(|name| (item.bracket, name.to_owned())));
        suggested_fields.extend(suggested_field);
        lost.push(part.within(item.range.clone()));
        source.to_mut().replace_range(item.range.clone(), &" ".repeat(item.range.len()));
    }
    Recovered { value: None, problems, lost: vec![part], meant: suggested_fields }
}

/// Splits a RON list into its items by brackets and commas alone, and reports the commas that are missing between them.
/// Returns `None` unless `text` is a single list whose brackets match.
pub fn split_list(file: u32, text: &str) -> Option<(Vec<Span>, Vec<Problem>)> {
    let mut symbols = punctuation(text);
    let (first, _) = symbols.next().filter(|&(at, symbol)| symbol == b'[' && skip_trivia(&text[..at]).is_empty())?;
    let (mut items, mut problems, mut open, mut start) = (Vec::new(), Vec::new(), vec![b']'], first + 1);
    for (at, symbol) in symbols {
        match closing_bracket(symbol) {
            Some(closer) => open.push(closer),
            None if symbol != b',' => open.pop().filter(|&closer| closer == symbol).map(drop)?,
            None => {}
        }
        let next = text.len() - skip_trivia(text.get(at + 1..).filter(|_| open.len() <= 1).unwrap_or_default()).len();
        let lacks_comma = open.len() == 1 && symbol == b')' && text[next..].starts_with(char::is_alphabetic);
        if lacks_comma {
            let word = first_word(&text[next..]);
            let message = format!("expected a comma, but found `{word}`");
            problems.push(Problem::error(Span::new(file, next..next + word.len()), message));
        }
        if lacks_comma || open.is_empty() || (open.len() == 1 && symbol == b',') {
            let end = at + usize::from(lacks_comma);
            let item = skip_trivia(&text[start..end]);
            if !item.is_empty() {
                items.push(Span::new(file, end - item.len()..end));
            }
            start = at + 1;
        }
        if open.is_empty() {
            return (next == text.len()).then_some((items, problems));
        }
    }
    None
}

/// One field or element inside a pair of brackets, including the comma that ends it.
struct Item {
    bracket: usize,
    range: Range<usize>,
}

impl Item {
    /// Returns the name before the item's colon, without any quotes.
    fn field<'a>(&self, source: &'a str) -> Option<&'a str> {
        let written = skip_trivia(&source[self.range.clone()]);
        let name = first_word(written);
        skip_trivia(&written[name.len()..]).starts_with([':', '=']).then(|| name.trim_matches('"'))
    }
}

/// Returns the nested items that contain an offset, outermost first. An opening bracket counts as outside the items
/// that it opens, and a closing bracket counts as inside.
fn items_around(source: &str, offset: usize) -> Vec<Item> {
    let mut symbols = punctuation(source).peekable();
    let mut enclosing: Vec<Item> = Vec::new();
    while let Some((at, symbol)) = symbols.next_if(|&(at, _)| at < offset) {
        match symbol {
            b',' => {
                if let Some(item) = enclosing.last_mut() {
                    item.range.start = at + 1;
                }
            }
            b'(' | b'[' | b'{' => enclosing.push(Item { bracket: at, range: at + 1..source.len() }),
            _ => drop(enclosing.pop()),
        }
    }
    // The end of the first `unended` items has not been found yet. A comma ends an item only at that item's own depth.
    let (mut depth, mut unended) = (enclosing.len(), enclosing.len());
    for (at, symbol) in symbols {
        if closing_bracket(symbol).is_some() {
            depth += 1;
            continue;
        }
        if depth == unended && unended > 0 {
            unended -= 1;
            enclosing[unended].range.end = at + usize::from(symbol == b',');
        }
        depth = depth.saturating_sub(usize::from(symbol != b','));
    }
    enclosing
}

fn closing_bracket(symbol: u8) -> Option<u8> {
    [(b'(', b')'), (b'[', b']'), (b'{', b'}')].into_iter().find(|pair| pair.0 == symbol).map(|pair| pair.1)
}

/// Returns the brackets and commas that are outside comments and quotes, each with its offset.
fn punctuation(source: &str) -> impl Iterator<Item = (usize, u8)> + '_ {
    let (bytes, mut at) = (source.as_bytes(), 0);
    std::iter::from_fn(move || {
        loop {
            let (offset, byte) = (at, *bytes.get(at)?);
            at += match byte {
                b'/' => comment_length(&bytes[at..]).unwrap_or(1),
                b'"' | b'\'' => literal_length_at(bytes, at)?,
                _ => 1,
            };
            if b"()[]{},".contains(&byte) {
                return Some((offset, byte));
            }
        }
    })
}
