//! A cursor that reads along a row of text and keeps track of its offset in the file.

use pique_core::source::Span;

/// The text that is still to be read.
#[derive(Clone, Copy)]
pub(super) struct Cursor<'a> {
    file: u32,
    /// Where `rest` starts in the file.
    offset: usize,
    pub rest: &'a str,
}

/// Whether a character can be part of a keyword, a label or a number. Letters of every writing system are allowed.
pub(super) fn is_word_character(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_' || !(character.is_ascii() || character.is_whitespace())
}

/// Whether a character can be part of the name of a variable or an event, or of a line's id.
pub(super) fn is_name_character(character: char) -> bool {
    is_word_character(character) || matches!(character, '.' | '-')
}

impl<'a> Cursor<'a> {
    pub fn new(file: u32, rest: &'a str, offset: usize) -> Self {
        Self { file, offset, rest }
    }

    pub fn span(self) -> Span {
        Span::new(self.file, self.offset..self.offset + self.rest.len())
    }

    /// Returns the text that has been read since the cursor was at `start`.
    pub fn since(self, start: Self) -> Self {
        Self { rest: &start.rest[..self.offset - start.offset], ..start }.trimmed()
    }

    pub fn is_empty(self) -> bool {
        self.rest.is_empty()
    }

    pub fn peek(self) -> Option<char> {
        self.rest.chars().next()
    }

    pub fn take(&mut self, bytes: usize) -> Self {
        let (taken, rest) = self.rest.split_at(bytes);
        let taken = Self { rest: taken, ..*self };
        *self = Self { offset: self.offset + bytes, rest, ..*self };
        taken
    }

    /// Takes the next character. The result is empty at the end of the text.
    pub fn take_one(&mut self) -> Self {
        self.take(self.peek().map_or(0, char::len_utf8))
    }

    pub fn take_while(&mut self, wanted: impl Fn(char) -> bool) -> Self {
        self.take(self.rest.find(|character| !wanted(character)).unwrap_or(self.rest.len()))
    }

    /// Skips `prefix` if it comes next, and returns whether it did.
    pub fn eat(&mut self, prefix: &str) -> bool {
        self.rest.starts_with(prefix).then(|| self.take(prefix.len())).is_some()
    }

    pub fn skip_spaces(&mut self) -> &mut Self {
        self.take_while(char::is_whitespace);
        self
    }

    pub fn trimmed(mut self) -> Self {
        self.skip_spaces();
        Self { rest: self.rest.trim_end(), ..self }
    }

    /// Skips `{name}` if it comes next, and returns the name.
    pub fn take_variable(&mut self) -> Option<Self> {
        let mut ahead = *self;
        let name = ahead.eat("{").then(|| ahead.skip_spaces().take_while(is_name_character))?;
        (!name.is_empty() && ahead.skip_spaces().eat("}")).then(|| {
            *self = ahead;
            name
        })
    }
}
