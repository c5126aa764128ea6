//! A RON file as a plain tree in which each node knows its byte range. `ron2` does the parsing.

use std::ops::Range;

use ron2::ast::{Expr, StructBody, StructField, TupleElement, parse_document};
use serde::{Deserialize, Serialize};

/// One step down the tree.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Key {
    /// A field, or an entry of a table.
    Name(String),
    Index(usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Shape {
    /// A number, a boolean or a bare name.
    Word,
    Text,
    List,
    Table,
    /// Round brackets, with fields or with values in order, and perhaps a name in front.
    Group,
}

#[derive(Clone, Debug, Serialize)]
pub struct Node {
    pub shape: Shape,
    /// A word as it is written, a text without its quotes, or a group's name.
    pub text: String,
    /// The node's name in its parent, if it has one.
    pub key: Option<String>,
    pub children: Vec<Node>,
    #[serde(skip)]
    pub value: Range<usize>,
    /// The byte range of the node with its key, and without its comma.
    #[serde(skip)]
    pub entry: Range<usize>,
    #[serde(skip)]
    pub comma: Option<usize>,
}

/// Replaces each lone carriage return with a line feed, as the loader does. Every byte keeps its offset.
pub fn normalise_line_breaks(text: &str) -> String {
    text.split("\r\n").map(|part| part.replace('\r', "\n")).collect::<Vec<_>>().join("\r\n")
}

pub fn parse(text: &str) -> Result<Node, String> {
    let text = normalise_line_breaks(text);
    let masked = mask_bare_points(&text);
    let document = parse_document(&masked).map_err(|error| error.to_string())?;
    document.value.as_ref().map(|value| node(value, &text)).ok_or_else(|| "a value is needed".to_owned())
}

/// Replaces the point in numbers such as `.5` and `3.` with a digit, because the loader accepts them and `ron2` does
/// not. [`node`] reads the values from the original text.
fn mask_bare_points(text: &str) -> String {
    let is_digit = |at: usize| text.as_bytes().get(at).is_some_and(u8::is_ascii_digit);
    let is_bare = |at: usize| is_digit(at.wrapping_sub(1)) != is_digit(at + 1);
    text.char_indices().map(|(at, next)| if next == '.' && is_bare(at) { '1' } else { next }).collect()
}

/// Parses a string from the original text, because masking may have changed a point inside it.
fn unquoted(written: &str) -> Option<String> {
    match parse_document(written).ok()?.value? {
        Expr::String(text) => Some(text.value),
        _ => None,
    }
}

fn range(span: &ron2::error::Span) -> Range<usize> {
    span.start_offset..span.end_offset
}

fn node(expr: &Expr<'_>, source: &str) -> Node {
    let child = |key: Option<(String, usize)>, value: &Expr<'_>, comma: Option<&ron2::error::Span>| {
        let (key, start) = key.unzip();
        let entry = start.unwrap_or(value.span().start_offset)..value.span().end_offset;
        Node { key, entry, comma: comma.map(|comma| comma.start_offset), ..node(value, source) }
    };
    let fields = |fields: &[StructField<'_>]| {
        let key = |it: &StructField<'_>| Some((it.name.name.to_string(), it.name.span.start_offset));
        fields.iter().map(|it| child(key(it), &it.value, it.comma.as_ref())).collect()
    };
    let elements = |all: &[TupleElement<'_>]| all.iter().map(|it| child(None, &it.expr, it.comma.as_ref())).collect();
    let value = range(expr.span());
    let word = || (Shape::Word, source.get(value.clone()).unwrap_or_default().to_owned(), Vec::new());
    let (shape, text, children) = match expr {
        Expr::Option(option) => match &option.value {
            Some(inner) => return node(&inner.expr, source),
            None => word(),
        },
        Expr::String(_) => (Shape::Text, unquoted(&word().1).unwrap_or_default(), Vec::new()),
        Expr::Unit(_) => (Shape::Group, String::new(), Vec::new()),
        Expr::Tuple(tuple) => (Shape::Group, String::new(), elements(&tuple.elements)),
        Expr::AnonStruct(group) => (Shape::Group, String::new(), fields(&group.fields)),
        Expr::Struct(group) => match &group.body {
            Some(StructBody::Fields(body)) => (Shape::Group, group.name.name.to_string(), fields(&body.fields)),
            Some(StructBody::Tuple(body)) => (Shape::Group, group.name.name.to_string(), elements(&body.elements)),
            None => word(),
        },
        Expr::Seq(list) => {
            (Shape::List, String::new(), list.items.iter().map(|it| child(None, &it.expr, it.comma.as_ref())).collect())
        }
        Expr::Map(table) => {
            let entries = table.entries.iter().map(|it| {
                child(Some((node(&it.key, source).text, it.key.span().start_offset)), &it.value, it.comma.as_ref())
            });
            (Shape::Table, String::new(), entries.collect())
        }
        _ => word(),
    };
    Node { shape, text, key: None, children, entry: value.clone(), value, comma: None }
}

impl Node {
    pub fn position(&self, key: &Key) -> Option<usize> {
        match key {
            Key::Name(name) => self.children.iter().position(|child| child.key.as_ref() == Some(name)),
            Key::Index(index) => (*index < self.children.len()).then_some(*index),
        }
    }

    pub fn at(&self, path: &[Key]) -> Option<&Self> {
        path.iter().try_fold(self, |node, key| Some(&node.children[node.position(key)?]))
    }

    pub fn field(&self, name: &str) -> Option<&Self> {
        self.children.iter().find(|child| child.key.as_deref() == Some(name))
    }

    pub fn text_of(&self, field: &str) -> Option<&str> {
        self.field(field).filter(|it| it.shape == Shape::Text).map(|it| it.text.as_str())
    }

    /// Returns the index of the definition of this kind and name, when `self` is a whole file.
    pub fn definition(&self, kind: &str, name: &str) -> Option<usize> {
        self.children.iter().position(|it| it.text == kind && it.text_of("name") == Some(name))
    }

    /// Returns the path to the smallest node that contains a byte offset.
    pub fn path_to(&self, offset: usize) -> Vec<Key> {
        let (mut node, mut path) = (self, Vec::new());
        while let Some((index, child)) = node.children.iter().enumerate().find(|it| it.1.entry.contains(&offset)) {
            path.push(child.key.clone().map_or(Key::Index(index), Key::Name));
            node = child;
        }
        path
    }
}
