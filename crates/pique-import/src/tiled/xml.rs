//! Reads XML into a tree of elements, each of which knows its line.

use std::str::FromStr;

use glam::Vec2;
use quick_xml::events::{BytesStart, Event};

/// Elements are read by recursion, so their nesting is limited.
const MAX_DEPTH: usize = 32;
const MAX_ELEMENTS: usize = 8_000_000;
/// The search for an attribute that is written twice takes time in proportion to the square of their number.
const MAX_ATTRIBUTES: usize = 256;

#[derive(Default)]
pub(super) struct Element {
    pub name: String,
    attributes: Vec<(String, String)>,
    pub children: Vec<Element>,
    /// The text between its tags.
    pub content: String,
    line: usize,
}

fn invalid(error: impl std::fmt::Display) -> String {
    format!("it is not valid XML: {error}")
}

impl Element {
    /// Parses a whole file, whose outermost element must have the name `root`.
    pub fn parse(text: &str, root: &str) -> Result<Self, String> {
        if text.trim_start().starts_with('{') {
            return Err("it is JSON: save it from Tiled as XML (.tmx, .tsx or .tx)".to_owned());
        }
        let mut reader = quick_xml::Reader::from_str(text);
        reader.expand_empty_elements(true);
        let (mut tree, mut line, mut counted) = (TreeBuilder::default(), 1, 0);
        loop {
            let event = reader.read_event();
            let reached = reader.buffer_position().clamp(counted, text.len());
            line += text.as_bytes()[counted..reached].iter().filter(|&&byte| byte == b'\n').count();
            counted = reached;
            let is_last = matches!(event, Ok(Event::Eof));
            tree.add(event, line).map_err(|cause| format!("line {line}: {cause}"))?;
            match tree.root.take_if(|_| is_last) {
                Some(found) if found.name == root => return Ok(found),
                Some(found) => return Err(format!("it holds a `<{}>`, and not a `<{root}>`", found.name)),
                None => {}
            }
        }
    }

    fn from_tag(tag: &BytesStart, line: usize) -> Result<Self, String> {
        let mut attributes = Vec::new();
        for attribute in tag.attributes() {
            let attribute = attribute.map_err(invalid)?;
            let value = attribute.unescape_value().map_err(invalid)?.into_owned();
            attributes.push((String::from_utf8_lossy(attribute.key.as_ref()).into_owned(), value));
            if attributes.len() > MAX_ATTRIBUTES {
                return Err(format!("an element has over {MAX_ATTRIBUTES} attributes"));
            }
        }
        let name = String::from_utf8_lossy(tag.name().as_ref()).into_owned();
        Ok(Self { name, attributes, line, ..Self::default() })
    }

    /// Prefixes a message with the element's line.
    pub fn error(&self, cause: impl std::fmt::Display) -> String {
        format!("line {}: {cause}", self.line)
    }

    /// Returns the children with this name.
    pub fn all(&self, name: &'static str) -> impl Iterator<Item = &Self> + Clone {
        self.children.iter().filter(move |child| child.name == name)
    }

    pub fn child(&self, name: &'static str) -> Option<&Self> {
        self.all(name).next()
    }

    pub fn attribute(&self, name: &str) -> Option<&str> {
        self.attributes.iter().find(|attribute| attribute.0 == name).map(|attribute| attribute.1.as_str())
    }

    /// Returns an attribute, which is empty if it is missing.
    pub fn text(&self, name: &str) -> &str {
        self.attribute(name).unwrap_or_default()
    }

    /// Returns the class. Tiled 1.9 calls it `class` everywhere, and other versions `type` on objects and tiles.
    pub fn class(&self) -> &str {
        Some(self.text("type")).filter(|class| !class.is_empty()).unwrap_or(self.text("class"))
    }

    fn parsed<T: FromStr>(&self, name: &str, expected: &str, is_valid: fn(&T) -> bool) -> Result<Option<T>, String> {
        let written = self.text(name).trim();
        let wrong = || self.error(format!("the `{name}` of a `<{}>` must be {expected}, not `{written}`", self.name));
        (!written.is_empty()).then(|| written.parse().ok().filter(is_valid).ok_or_else(wrong)).transpose()
    }

    pub fn whole<T: FromStr>(&self, name: &str) -> Result<Option<T>, String> {
        self.parsed(name, "a whole number in range", |_| true)
    }

    pub fn number(&self, name: &str) -> Result<Option<f32>, String> {
        self.parsed(name, "a number", |number| number.is_finite())
    }

    /// Reads two attributes as a pair. One that is missing is taken from `default`.
    pub fn pair(&self, x: &str, y: &str, default: Vec2) -> Result<Vec2, String> {
        Ok(Vec2::new(self.number(x)?.unwrap_or(default.x), self.number(y)?.unwrap_or(default.y)))
    }

    /// Reads an attribute that is one of a few words. If it is missing, it is the first.
    pub fn choice<T: Copy>(&self, name: &str, choices: &[(&str, T)]) -> Result<T, String> {
        let written = self.text(name);
        let chosen = choices.iter().find(|choice| choice.0 == written || written.is_empty());
        chosen.map(|choice| choice.1).ok_or_else(|| {
            let known: Vec<&str> = choices.iter().map(|choice| choice.0).collect();
            self.error(format!("the `{name}` is `{written}`, but must be one of: {}", known.join(", ")))
        })
    }
}

#[derive(Default)]
struct TreeBuilder {
    /// The elements that have not been closed, outermost first.
    open: Vec<Element>,
    root: Option<Element>,
    count: usize,
}

impl TreeBuilder {
    fn add(&mut self, event: quick_xml::Result<Event>, line: usize) -> Result<(), String> {
        match (event, self.open.last_mut()) {
            (Ok(Event::Start(_)), _) if self.root.is_some() => return Err(invalid("it has two outermost elements")),
            (Ok(Event::Start(tag)), _) => {
                self.count += 1;
                if self.open.len() == MAX_DEPTH {
                    return Err(format!("its elements are nested over {MAX_DEPTH} deep"));
                }
                if self.count > MAX_ELEMENTS {
                    return Err(format!("the level is too large: it has over {MAX_ELEMENTS} elements"));
                }
                self.open.push(Element::from_tag(&tag, line)?);
            }
            (Ok(Event::End(_)), _) => match (self.open.pop(), self.open.last_mut()) {
                (Some(closed), Some(parent)) => parent.children.push(closed),
                (closed, _) => self.root = closed,
            },
            (Ok(Event::Text(text)), Some(element)) => element.content += &text.unescape().map_err(invalid)?,
            (Ok(Event::CData(text)), Some(element)) => element.content += &String::from_utf8_lossy(&text),
            (Ok(Event::Eof), None) if self.root.is_some() => {}
            (Ok(Event::Eof) | Err(quick_xml::Error::UnexpectedEof(_)), _) => {
                return Err("it is empty or cut off".to_owned());
            }
            (Ok(_), _) => {}
            (Err(error), _) => return Err(invalid(error)),
        }
        Ok(())
    }
}
