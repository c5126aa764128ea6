//! Splits an expression into tokens, each with its place in the file.

use crate::source::{Problem, Span, Text};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Token<'a> {
    Number(f64),
    Quoted(&'a str),
    Word(&'a str),
    Symbol(&'static str),
    End,
}

impl std::fmt::Display for Token<'_> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Number(number) => write!(formatter, "`{number}`"),
            Self::Quoted(text) => write!(formatter, "`'{text}'`"),
            Self::Word(text) | Self::Symbol(text) => write!(formatter, "`{text}`"),
            Self::End => formatter.write_str("the end of the expression"),
        }
    }
}

const SYMBOLS: [&str; 15] = ["==", "!=", "<=", ">=", "<", ">", "+", "-", "*", "/", "%", "(", ")", ",", "."];
/// Symbols from other languages, each with this language's equivalent for an error to suggest.
const FOREIGN_SYMBOLS: [(&str, &str); 5] = [("&&", "and"), ("||", "or"), ("!", "not"), ("=", "=="), ("\"", "'")];

/// Returns the tokens of an expression. The last is always [`Token::End`].
pub(super) fn tokens(text: &Text) -> Result<Vec<(Token<'_>, Span)>, Problem> {
    let mut tokens = Vec::new();
    let mut rest = text.trim_start();
    while let Some(first) = rest.chars().next() {
        let start = text.len() - rest.len();
        let (token, length) = next_token(rest, first).map_err(|(length, message, help)| Problem {
            help,
            ..Problem::error(text.span_of(start, length), message)
        })?;
        tokens.push((token, text.span_of(start, length)));
        rest = rest[length..].trim_start();
    }
    tokens.push((Token::End, text.span_of(text.len(), 1)));
    Ok(tokens)
}

/// Whether a name is a valid identifier, so that an expression can refer to a fact with that name.
pub fn is_word(name: &str) -> bool {
    name.starts_with(|first: char| !first.is_ascii_digit()) && name.chars().all(is_word_character)
}

fn is_word_character(character: char) -> bool {
    // Combining accents and vowel signs are not alphanumeric, but they are part of many scripts' words.
    character.is_alphanumeric()
        || character == '_'
        || matches!(character, '\u{300}'..='\u{36F}' | '\u{900}'..='\u{EFF}')
}

fn next_token(rest: &str, first: char) -> Result<(Token<'_>, usize), (usize, String, Option<String>)> {
    if rest.strip_prefix('.').unwrap_or(rest).starts_with(|digit: char| digit.is_ascii_digit()) {
        let length = number_length(rest);
        return match rest[..length].parse::<f64>() {
            Ok(number) if number.is_finite() => Ok((Token::Number(number), length)),
            Ok(_) => Err((length, "this number is too large".to_owned(), None)),
            Err(_) => Err((length, format!("`{}` is not a number", &rest[..length]), None)),
        };
    }
    if is_word_character(first) {
        let length = rest.find(|next| !is_word_character(next)).unwrap_or(rest.len());
        return Ok((Token::Word(&rest[..length]), length));
    }
    if first == '\'' {
        let inside = rest[1..].find('\'').ok_or((1, "this quote is never closed".to_owned(), None))?;
        return Ok((Token::Quoted(&rest[1..=inside]), inside + 2));
    }
    if let Some(symbol) = SYMBOLS.into_iter().find(|symbol| rest.starts_with(symbol)) {
        return Ok((Token::Symbol(symbol), symbol.len()));
    }
    Err(match FOREIGN_SYMBOLS.into_iter().find(|(foreign, _)| rest.starts_with(foreign)) {
        Some((foreign, ours)) => (
            foreign.len(),
            format!("`{foreign}` has no meaning in an expression"),
            Some(format!("did you mean `{ours}`?")),
        ),
        None => (first.len_utf8(), format!("`{first}` has no meaning in an expression"), None),
    })
}

fn number_length(rest: &str) -> usize {
    let mut before = ' ';
    let end = rest.find(|next: char| {
        let is_exponent_sign = matches!((before, next), ('e' | 'E', '+' | '-'));
        before = next;
        !(next.is_ascii_alphanumeric() || next == '.' || is_exponent_sign)
    });
    end.unwrap_or(rest.len())
}
