//! Splits Rust source into the tokens that paths are made of. Comments are dropped, and a literal is one token.

#[derive(Clone, Copy)]
pub struct Token<'a> {
    pub text: &'a str,
    pub line: usize,
}

impl Token<'_> {
    pub fn is_word(&self) -> bool {
        self.text.chars().all(is_word_char)
    }
}

fn is_word_char(letter: char) -> bool {
    letter.is_alphanumeric() || letter == '_'
}

pub fn tokens(mut source: &str) -> Vec<Token<'_>> {
    let (mut tokens, mut line) = (Vec::new(), 1);
    while let Some(first) = source.chars().next() {
        let (text, rest) = source.split_at(token_length(source, first));
        if !(first.is_whitespace() || text.starts_with("//") || text.starts_with("/*")) {
            tokens.push(Token { text, line });
        }
        line += text.matches('\n').count();
        source = rest;
    }
    tokens
}

fn token_length(source: &str, first: char) -> usize {
    if source.starts_with("//") {
        source.find('\n').unwrap_or(source.len())
    } else if source.starts_with("/*") {
        block_comment_length(source)
    } else if source.starts_with("::") {
        2
    } else if let Some(length) = raw_string_length(source) {
        length
    } else if is_word_char(first) {
        source.find(|letter| !is_word_char(letter)).unwrap_or(source.len())
    } else if first == '"' || is_char_literal(source) {
        quoted_length(source)
    } else {
        first.len_utf8()
    }
}

/// Tells a character literal from a lifetime, which starts with the same quote.
fn is_char_literal(source: &str) -> bool {
    source.starts_with("'\\") || (source.starts_with('\'') && source.chars().nth(2) == Some('\''))
}

fn quoted_length(source: &str) -> usize {
    let (bytes, mut at) = (source.as_bytes(), 1);
    while bytes[at] != bytes[0] {
        at += if bytes[at] == b'\\' { 2 } else { 1 };
    }
    at + 1
}

fn raw_string_length(source: &str) -> Option<usize> {
    let after_prefix = source.strip_prefix(['b', 'c']).unwrap_or(source).strip_prefix('r')?;
    let body = after_prefix.trim_start_matches('#').strip_prefix('"')?;
    let end = format!("\"{}", "#".repeat(after_prefix.len() - body.len() - 1));
    Some(source.len() - body.len() + body.find(&end)? + end.len())
}

fn block_comment_length(source: &str) -> usize {
    let (mut depth, mut at) = (1, 2);
    while depth > 0 {
        match &source.as_bytes()[at..at + 2] {
            b"/*" => (depth, at) = (depth + 1, at + 2),
            b"*/" => (depth, at) = (depth - 1, at + 2),
            _ => at += 1,
        }
    }
    at
}
