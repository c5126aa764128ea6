//! Changes one value in a RON text, and leaves the rest as it was.

use std::ops::Range;

use pique_core::source::write_ron;
use serde::Deserialize;

use super::comments::{Extent, line_start};
use super::difference::{changes_to_entries, have_same_form};
use super::syntax::{Key, Node, Shape, normalise_line_breaks, parse};

const INDENT: &str = "    ";

#[derive(Clone, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Change {
    /// Sets the value to this RON. A value that does not exist yet is added at the end of its parent.
    Set(String),
    Remove,
    /// Swaps the value with the next one in its list.
    Swap,
}

/// Returns the text with the change made at `path`.
pub fn splice(text: &str, path: &[Key], change: &Change) -> Result<String, String> {
    let missing = || "that part of the definition is not there".to_owned();
    let root = parse(text)?;
    let (key, above) = path.split_last().ok_or_else(missing)?;
    let parent = root.at(above).filter(|it| !matches!(it.shape, Shape::Word | Shape::Text)).ok_or_else(missing)?;
    let layout = Layout::of(text);
    if let Some(spread) = layout.spread_out_for(parent, parent.position(key), change) {
        return splice(&spread, path, change);
    }
    let replacements = match (change, parent.position(key)) {
        (Change::Set(ron), Some(index)) => {
            let (child, new) = (&parent.children[index], parse(one_value(ron)?)?);
            let may_have_comments = ["//", "/*"].iter().any(|mark| text[child.value.clone()].contains(mark));
            if may_have_comments && have_same_form(child, &new) {
                let name = child.value.start..child.value.start + child.text.len();
                let mut changes = changes_to_entries(child, &new, one_value(ron)?).into_iter();
                return changes.try_fold(replace_all(text, vec![(name, new.text.clone())]), |text, (key, change)| {
                    splice(&text, &[path, &[key]].concat(), &change)
                });
            }
            vec![(child.value.clone(), layout.indented(one_value(ron)?, layout.indent_at(child.entry.start)))]
        }
        (Change::Set(ron), None) => {
            let label = match (key, parent.shape) {
                (Key::Name(name), Shape::Table) => format!("{}: ", write_ron(name)),
                (Key::Name(name), Shape::Group) if is_field_name(name) => format!("{name}: "),
                (Key::Index(index), Shape::List | Shape::Group) if *index == parent.children.len() => String::new(),
                _ => return Err(missing()),
            };
            layout.append(parent, &format!("{label}{}", one_value(ron)?))
        }
        (Change::Remove, Some(index)) => layout.remove(parent, index),
        (Change::Swap, Some(index)) if index + 1 < parent.children.len() => {
            let [first, second] = [index, index + 1].map(|index| Extent::of(&layout.text, parent, index));
            let parts = [(first.above, second.above), (first.body, second.body), (first.after, second.after)];
            let swapped = |(first, second): (Range<usize>, Range<usize>)| {
                [(first.clone(), text[second.clone()].to_owned()), (second, text[first].to_owned())]
            };
            parts.into_iter().flat_map(swapped).collect()
        }
        _ => return Err(missing()),
    };
    let text = replace_all(text, replacements);
    parse(&text).map(|_| text)
}

fn replace_all(text: &str, mut replacements: Vec<Replacement>) -> String {
    replacements.sort_by_key(|(range, _)| (range.start, range.end));
    let mut text = text.to_owned();
    replacements.into_iter().rev().for_each(|(range, replacement)| text.replace_range(range, &replacement));
    text
}

fn is_field_name(name: &str) -> bool {
    !name.is_empty() && name.chars().all(|letter| letter.is_alphanumeric() || letter == '_')
}

/// Returns whether some RON has a string that spans several lines, which indenting would change.
pub fn has_multiline_string(ron: &str) -> bool {
    fn has_one(node: &Node, ron: &str) -> bool {
        (node.shape == Shape::Text && ron[node.value.clone()].contains('\n'))
            || node.children.iter().any(|it| has_one(it, ron))
    }
    // The brackets let the RON parse when it is a field or a table's entry, together with its name.
    let mut wholes = [format!("({ron},)"), format!("{{{ron}}}")].into_iter();
    ron.contains('\n') && wholes.any(|whole| parse(&whole).is_ok_and(|node| has_one(&node, &whole)))
}

/// Returns the value without any comment after it, since a comment could swallow the rest of the line.
fn one_value(ron: &str) -> Result<&str, String> {
    let wrong =
        |_| if ron.trim().is_empty() { "a value is needed".to_owned() } else { format!("`{ron}` is not one value") };
    Ok(&ron[parse(ron).map_err(wrong)?.value])
}

/// How a text is laid out, so that what is added looks like the rest.
struct Layout<'a> {
    original: &'a str,
    /// The text, with no lone carriage returns.
    text: String,
    line_break: &'static str,
}

/// A byte range of the text, and what replaces it.
type Replacement = (Range<usize>, String);

impl<'a> Layout<'a> {
    fn of(text: &'a str) -> Self {
        let first = text.find(['\r', '\n']).map_or("", |at| &text[at..]);
        let line_break = ["\r\n", "\r"].into_iter().find(|it| first.starts_with(it)).unwrap_or("\n");
        Self { original: text, text: normalise_line_breaks(text), line_break }
    }

    fn line_start(&self, at: usize) -> usize {
        line_start(&self.text, at)
    }

    fn indent_at(&self, at: usize) -> &str {
        let line = &self.text[self.line_start(at)..];
        &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
    }

    fn starts_line(&self, at: usize) -> bool {
        self.line_start(at) + self.indent_at(at).len() == at
    }

    fn indented(&self, ron: &str, indent: &str) -> String {
        let indent = if has_multiline_string(ron) { "" } else { indent };
        ron.lines().collect::<Vec<_>>().join(&format!("{}{indent}", self.line_break))
    }

    /// Returns the text with each entry on lines of its own, if a change would otherwise leave a comment beside another
    /// entry. It returns `None` if there is no need.
    fn spread_out_for(&self, parent: &Node, index: Option<usize>, change: &Change) -> Option<String> {
        let (count, close) = (parent.children.len(), parent.value.end - 1);
        let touched = match (change, index) {
            (Change::Set(_), None) => count.checked_sub(1)?..count,
            (Change::Remove, Some(index)) => index..index + 1,
            (Change::Swap, Some(index)) => index..(index + 2).min(count),
            _ => return None,
        };
        let extent = |index| Extent::of(&self.text, parent, index);
        touched.clone().any(|index| extent(index).needs_own_lines()).then_some(())?;
        let outer = self.indent_at(parent.value.start);
        let inner = format!("{outer}{}", if outer.starts_with('\t') { "\t" } else { INDENT });
        let starts = (0..count).map(|index| (extent(index).body.start, inner.as_str())).chain([(close, outer)]);
        let starts: Vec<_> = starts.collect();
        starts[touched.start..=touched.end].iter().any(|it| !self.starts_line(it.0)).then_some(())?;
        let line_break = |&(at, indent): &(usize, &str)| {
            (self.text[..at].trim_end_matches([' ', '\t']).len()..at, format!("{}{indent}", self.line_break))
        };
        Some(replace_all(self.original, starts.iter().filter(|it| !self.starts_line(it.0)).map(line_break).collect()))
    }

    fn append(&self, parent: &Node, entry: &str) -> Vec<Replacement> {
        let (close, line_break) = (parent.value.end - 1, self.line_break);
        let (last, outer) = (parent.children.last(), self.indent_at(close));
        let put = |at: usize, text: String| (at..at, text);
        if self.starts_line(close) {
            let deeper = || format!("{outer}{}", if outer.starts_with('\t') { "\t" } else { INDENT });
            let on_own_line = last.filter(|last| self.starts_line(last.entry.start));
            let indent = on_own_line.map_or_else(deeper, |last| self.indent_at(last.entry.start).to_owned());
            let line = put(self.line_start(close), format!("{indent}{},{line_break}", self.indented(entry, &indent)));
            let comma = last.filter(|last| last.comma.is_none()).map(|last| put(last.entry.end, ",".to_owned()));
            return comma.into_iter().chain([line]).collect();
        }
        let entry = self.indented(entry, outer);
        vec![match last.map(|last| (last.comma, Extent::of(&self.text, parent, parent.children.len() - 1).body.end)) {
            None => put(close, entry),
            Some((None, end)) => put(end, format!(", {entry}")),
            Some((Some(comma), _)) => put(comma + 1, format!(" {entry},")),
        }]
    }

    /// Removes an entry with its comments. The entry's line is removed too, if nothing else is on it.
    fn remove(&self, parent: &Node, index: usize) -> Vec<Replacement> {
        let (child, Extent { above, body, after }) = (&parent.children[index], Extent::of(&self.text, parent, index));
        let is_blank = |range: Range<usize>| self.text[range].trim().is_empty();
        let cut = |range: Range<usize>| (range, String::new());
        let (start, end) = (body.start, after.end);
        let rest = &self.text[end..];
        let spaces = rest.len() - rest.trim_start_matches([' ', '\t']).len();
        let line_end = ["\r\n", "\n"].into_iter().find(|it| rest[spaces..].starts_with(it)).map(str::len);
        let comma_before = index.checked_sub(1).and_then(|before| parent.children[before].comma);
        vec![cut(match (line_end, comma_before) {
            (Some(length), _) if self.starts_line(start) => above.start..end + spaces + length,
            (_, Some(comma)) if child.comma.is_none() && is_blank(comma + 1..start) => comma..end,
            (Some(_), Some(comma)) if is_blank(comma + 1..start) => comma + 1..end,
            _ => start..end + spaces,
        })]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn edited(text: &str, path: &str, change: Change) -> Result<String, String> {
        let path: Vec<Key> =
            path.split('.').map(|key| key.parse().map_or(Key::Name(key.to_owned()), Key::Index)).collect();
        splice(text, &path, &change)
    }

    fn set(ron: &str) -> Change {
        Change::Set(ron.to_owned())
    }

    #[test]
    fn only_the_changed_value_moves() {
        let cases = [
            ("(é: 1, /* b */ b:  2 // two\n)", "b", set("30"), "(é: 1, /* b */ b:  30 // two\n)"),
            ("(a: Some(1))", "a", set("2 // gone"), "(a: Some(2))"),
            ("(a: 1)", "b", set("2"), "(a: 1, b: 2)"),
            ("(a: 1,)", "b", set("2"), "(a: 1, b: 2,)"),
            ("(a: ())", "a.b", set("2"), "(a: (b: 2))"),
            ("(a: Line( ))", "a.b", set("2"), "(a: Line( b: 2))"),
            ("(a: {})", "a.x\"y", set("2"), "(a: {\"x\\\"y\": 2})"),
            (
                "(\r\n\ta: 1 // one\r\n)",
                "b",
                set("[\n    2,\n]"),
                "(\r\n\ta: 1, // one\r\n\tb: [\r\n\t    2,\r\n\t],\r\n)",
            ),
            ("[\r  // none\r]", "0", set("A"), "[\r  // none\r    A,\r]"),
            ("(\n  a: 1,\n)", "b", set("\"x\ny\""), "(\n  a: 1,\n  b: \"x\ny\",\n)"),
            ("[A, B, C]", "1", Change::Remove, "[A, C]"),
            ("[A, B, C]", "2", Change::Remove, "[A, B]"),
            ("[A]", "0", Change::Remove, "[]"),
            ("(a: 1, // why\n b: 2)", "b", Change::Remove, "(a: 1, // why\n )"),
        ];
        for (text, path, change, wanted) in cases {
            assert_eq!(edited(text, path, change).as_deref(), Ok(wanted), "{path} in {text:?}");
        }
    }

    #[test]
    fn a_comment_moves_goes_or_stays_with_its_own_entry() {
        let cases = [
            ("(\n  // a\n  a: 1, // also a\n  // b\n  b: 2,\n)", "a", Change::Remove, "(\n  // b\n  b: 2,\n)"),
            ("[ // all\n  // all\n\n  /* a\n */\n  A,\n  B,\n]", "0", Change::Remove, "[ // all\n  // all\n\n  B,\n]"),
            ("(a: 1 /* a */, /* b */ b: 2)", "a", Change::Remove, "(/* b */ b: 2)"),
            ("[A, B, // b\n C]", "1", Change::Remove, "[\n    A,\n C\n]"),
            ("[A(1), /* b /* b */ */ B]", "0", Change::Swap, "[/* b /* b */ */ B, A(1)]"),
            ("[\r\n  // a\r\n  A, // a\r\n  B\r\n]", "0", Change::Swap, "[\r\n  B,\r\n  // a\r\n  A // a\r\n]"),
            ("[A, // a\n B]", "0", Change::Swap, "[\n    B,\n A // a\n]"),
            ("[A /* a */]", "1", set("B"), "[A /* a */, B]"),
            ("[A, /* a */]", "1", set("B"), "[\n    A, /* a */\n    B,\n]"),
            (
                "(d: (x: 1, // x\n y: [2 /* y */]))",
                "d",
                set("(x: 5, y: [2, 3])"),
                "(d: (x: 5, // x\n y: [2 /* y */, 3]))",
            ),
            ("[If(/* c */ \"c\", A)]", "0", set("IfElse(\"c\", A, B)"), "[IfElse(/* c */ \"c\", A, B)]"),
            ("[[/* a */ A, /* b */ B, /* c */ C]]", "0", set("[C, A]"), "[[/* c */ C, /* a */ A]]"),
        ];
        for (text, path, change, wanted) in cases {
            assert_eq!(edited(text, path, change).as_deref(), Ok(wanted), "{path} in {text:?}");
        }
    }

    #[test]
    fn a_value_cannot_reach_outside_its_place() {
        for ron in ["", "1, b: 2", "1)", "\"open", "/* open"] {
            assert!(edited("(a: 1)", "a", set(ron)).is_err(), "{ron}");
        }
        for path in ["a: 1, b", "a.b", "5", "b.c"] {
            assert!(edited("(a: 1)", path, set("1")).is_err(), "{path}");
        }
        assert!(edited("[A]", "0", Change::Swap).is_err());
    }
}
