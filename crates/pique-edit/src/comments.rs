//! Which comments belong to which entry of a list, a table or a group. An entry's comments move with it, and go with it.
//!
//! An entry owns the lines of comments directly above it, the comments before it on its line, and those that end its last
//! line. A comment above a blank line, or on the line of the opening bracket, is about the whole and stays where it is.

use std::ops::Range;

use super::syntax::{Node, Shape};

/// The byte ranges of an entry with its comments.
pub(crate) struct Extent {
    /// The whole lines above the entry. With none, this is empty and at the start of the entry's line.
    pub above: Range<usize>,
    /// The entry, with the comments that are before it on its line and before its comma.
    pub body: Range<usize>,
    /// What follows the comma, up to the end of the line's last comment. With no such comment, this is empty.
    pub after: Range<usize>,
}

impl Extent {
    pub fn of(text: &str, parent: &Node, index: usize) -> Self {
        let child = &parent.children[index];
        let (mut start, previous_end) =
            (child.entry.start, index.checked_sub(1).map(|it| end_of(&parent.children[it])));
        let mut before = comments_in(text, previous_end.unwrap_or_else(|| inside_start(text, parent))..start);
        while let Some(comment) = before.pop_if(|it| !text[it.end..start].contains('\n')) {
            start = comment.start;
        }
        let line = line_start(text, start);
        let mut top = line;
        for comment in before.iter().rev() {
            let starts_line = text[line_start(text, comment.start)..comment.start].trim().is_empty();
            if !starts_line || comment.end > top || text[comment.end..top].matches('\n').count() != 1 {
                break;
            }
            top = line_start(text, comment.start);
        }

        let (end, close) = (end_of(child), parent.value.end - 1);
        let next = parent.children.get(index + 1).map_or(close, |it| it.entry.start);
        let mut last = end;
        for comment in comments_in(text, end..next) {
            if !text[last..comment.start].contains('\n') {
                last = comment.end;
            }
        }
        let (ends_line, is_last) = (text[last..next].contains('\n'), next == close);
        let (body_end, after) = match child.comma {
            Some(comma) if text[child.entry.end..comma].trim().is_empty() => (child.entry.end, end..last),
            Some(comma) => (comma, end..last),
            None if ends_line => (end, end..last),
            None => (last, last..last),
        };
        Self { above: top..line, body: start..body_end, after: if ends_line || is_last { after } else { end..end } }
    }

    /// Whether it has comments that need the entry to have its lines to itself.
    pub fn needs_own_lines(&self) -> bool {
        !self.above.is_empty() || !self.after.is_empty()
    }
}

fn end_of(child: &Node) -> usize {
    child.comma.map_or(child.entry.end, |comma| comma + 1)
}

/// The offset just after a node's opening bracket.
fn inside_start(text: &str, node: &Node) -> usize {
    let name = if node.shape == Shape::Group { node.text.len() } else { 0 };
    let mut at = node.value.start + name;
    while !text[at..].starts_with(['(', '[', '{']) && at < node.value.end {
        at += comment_length(&text[at..]).unwrap_or_else(|| text[at..].chars().next().map_or(1, char::len_utf8));
    }
    at + 1
}

pub(crate) fn line_start(text: &str, at: usize) -> usize {
    text[..at].rfind('\n').map_or(0, |at| at + 1)
}

/// Finds the comments in the space between two entries, which holds nothing else.
fn comments_in(text: &str, gap: Range<usize>) -> Vec<Range<usize>> {
    let (mut found, mut at) = (Vec::new(), gap.start);
    while let Some(start) = text[at..gap.end].find('/').map(|offset| at + offset) {
        at = start + comment_length(&text[start..gap.end]).unwrap_or(1);
        found.push(start..at);
    }
    found
}

/// The length of the comment that a text starts with. RON's block comments can be nested.
fn comment_length(text: &str) -> Option<usize> {
    if text.starts_with("//") {
        return Some(text.find(['\r', '\n']).unwrap_or(text.len()));
    }
    let (bytes, mut at, mut depth) = (text.strip_prefix("/*")?.as_bytes(), 0, 1);
    while depth > 0 && at < bytes.len() {
        match bytes[at..] {
            [b'/', b'*', ..] => (at, depth) = (at + 2, depth + 1),
            [b'*', b'/', ..] => (at, depth) = (at + 2, depth - 1),
            _ => at += 1,
        }
    }
    Some(at + 2)
}
