//! Reads on past a fault, so that one pass reports them all.
//!
//! serde stops at the first. The field or the list item that holds it is then overwritten with spaces, which moves no
//! other place, and the value is read again.

use std::ops::Range;

use serde::de::DeserializeOwned;

use super::parse::{Fault, comment_length, first_word, quote_at, read_at, skip_blank};
use super::{Problem, Span};

/// A value is read again at most this often, and for at most this many bytes in all.
const MOST_TRIES: usize = 200;
const MOST_BYTES: usize = 32 << 20;

/// What could be read of a value.
pub struct Salvaged<T> {
    /// The value without its faulty parts, unless it cannot do without them.
    pub value: Option<T>,
    /// Each fault.
    pub problems: Vec<Problem>,
    /// The parts that were left out.
    pub lost: Vec<Span>,
    /// The fields that the misspelt ones are most like.
    pub meant: Vec<&'static str>,
}

/// Reads the value that lies at `part` of a file's `text`, with every fault in it.
pub fn salvage_ron<T: DeserializeOwned>(text: &str, part: Span) -> Salvaged<T> {
    let mut source = std::borrow::Cow::from(text.get(part.range()).unwrap_or_default());
    let (mut problems, mut lost, mut all_meant) = (Vec::new(), Vec::new(), Vec::new());
    // The fields that were left out or misspelt, each with the place of its bracket. They are not missing as well.
    let mut excused: Vec<(usize, String)> = Vec::new();
    for _ in 0..(MOST_BYTES / source.len().max(1)).clamp(1, MOST_TRIES) {
        let Fault { mut problem, missing, meant } = match read_at(&source, part) {
            Ok(value) => return Salvaged { value: Some(value), problems, lost, meant: all_meant },
            Err(fault) => *fault,
        };
        let at = if missing.is_some() { problem.span.end } else { problem.span.start };
        let mut nest = items_around(&source, at.saturating_sub(part.start) as usize);
        let mut is_news = true;
        if let Some((field, own)) = missing.and_then(|field| Some((field, nest.pop()?))) {
            is_news = !excused.iter().any(|(bracket, name)| *bracket == own.bracket && name == field);
            let name = source[..own.bracket].trim_end_matches(char::is_alphanumeric).len();
            problem.span = part.within(name..own.bracket + 1);
        }
        problems.extend(is_news.then_some(problem));
        // To leave out one of a tuple's parts would give the next one its place.
        let can_go = |item: &&Item| source.as_bytes()[item.bracket] != b'(' || item.field(&source).is_some();
        let Some(item) = nest.iter().rev().find(can_go) else { break };
        if skip_blank(&source[item.range.clone()]).is_empty() {
            break;
        }
        excused.extend(item.field(&source).into_iter().chain(meant).map(|name| (item.bracket, name.to_owned())));
        all_meant.extend(meant);
        lost.push(part.within(item.range.clone()));
        source.to_mut().replace_range(item.range.clone(), &" ".repeat(item.range.len()));
    }
    Salvaged { value: None, problems, lost: vec![part], meant: all_meant }
}

/// The items of the list that `text` is, found by brackets and commas alone, and the commas that are missing between
/// them. `None` if it is not one list whose brackets match.
pub fn split_list(file: u32, text: &str) -> Option<(Vec<Span>, Vec<Problem>)> {
    let mut marks = punctuation(text);
    let (first, _) = marks.next().filter(|&(at, mark)| mark == b'[' && skip_blank(&text[..at]).is_empty())?;
    let (mut items, mut problems, mut open, mut start) = (Vec::new(), Vec::new(), vec![b']'], first + 1);
    for (at, mark) in marks {
        match closer_of(mark) {
            Some(closer) => open.push(closer),
            None if mark != b',' => open.pop().filter(|&closer| closer == mark).map(drop)?,
            None => {}
        }
        let next = text.len() - skip_blank(text.get(at + 1..).filter(|_| open.len() <= 1).unwrap_or_default()).len();
        let lacks_comma = open.len() == 1 && mark == b')' && text[next..].starts_with(char::is_alphabetic);
        if lacks_comma {
            let word = first_word(&text[next..]);
            let message = format!("expected a comma, but found `{word}`");
            problems.push(Problem::error(Span::new(file, next..next + word.len()), message));
        }
        if lacks_comma || open.is_empty() || (open.len() == 1 && mark == b',') {
            let end = at + usize::from(lacks_comma);
            let item = skip_blank(&text[start..end]);
            items.extend((!item.is_empty()).then(|| Span::new(file, end - item.len()..end)));
            start = at + 1;
        }
        if open.is_empty() {
            return (next == text.len()).then_some((items, problems));
        }
    }
    None
}

/// What stands between two commas of one bracket, with the comma that ends it.
struct Item {
    bracket: usize,
    range: Range<usize>,
}

impl Item {
    /// The name before its colon, whether or not that is in quotes.
    fn field<'a>(&self, source: &'a str) -> Option<&'a str> {
        let written = skip_blank(&source[self.range.clone()]);
        let name = first_word(written);
        skip_blank(&written[name.len()..]).starts_with([':', '=']).then(|| name.trim_matches('"'))
    }
}

/// The items that hold a place, from the outermost in. An opening bracket lies outside itself, and a closing one inside.
fn items_around(source: &str, place: usize) -> Vec<Item> {
    let mut marks = punctuation(source).peekable();
    let mut nest: Vec<Item> = Vec::new();
    while let Some((at, mark)) = marks.next_if(|&(at, _)| at < place) {
        match mark {
            b',' => nest.last_mut().into_iter().for_each(|item| item.range.start = at + 1),
            b'(' | b'[' | b'{' => nest.push(Item { bracket: at, range: at + 1..source.len() }),
            _ => drop(nest.pop()),
        }
    }
    // `unended` items are still to meet their end. A comma ends one only at its own depth.
    let (mut depth, mut unended) = (nest.len(), nest.len());
    for (at, mark) in marks {
        if closer_of(mark).is_some() {
            depth += 1;
            continue;
        }
        if depth == unended && unended > 0 {
            unended -= 1;
            nest[unended].range.end = at + usize::from(mark == b',');
        }
        depth = depth.saturating_sub(usize::from(mark != b','));
    }
    nest
}

fn closer_of(mark: u8) -> Option<u8> {
    [(b'(', b')'), (b'[', b']'), (b'{', b'}')].into_iter().find(|pair| pair.0 == mark).map(|pair| pair.1)
}

/// The brackets and commas that are in no comment and no quote, each with its place.
fn punctuation(source: &str) -> impl Iterator<Item = (usize, u8)> + '_ {
    let (bytes, mut at) = (source.as_bytes(), 0);
    std::iter::from_fn(move || {
        loop {
            let (place, byte) = (at, *bytes.get(at)?);
            at += match byte {
                b'/' => comment_length(&bytes[at..]).unwrap_or(1),
                b'"' | b'\'' => quote_at(bytes, at)?,
                _ => 1,
            };
            if b"()[]{},".contains(&byte) {
                return Some((place, byte));
            }
        }
    })
}
