//! Parses a script's expressions, by precedence climbing.

use pique_core::source::Problem;

use super::cursor::{Cursor, is_word_character};
use super::tables::Tables;
use crate::script::expression::{Expression, Operation, Operator};
use crate::script::{Gender, Value};

/// How deep brackets and signs may nest.
const MAX_DEPTH: u32 = 64;

#[derive(Clone, Copy)]
enum Infix {
    /// An operator that skips its right side when its left side has this value: `true` for `or`, and `false` for `and`.
    ShortCircuit(bool),
    Binary(Operator),
}

/// Each operator's spelling, precedence and meaning. A spelling comes before any shorter spelling that it starts with.
const INFIXES: [(&str, u8, Infix); 17] = [
    ("or", 1, Infix::ShortCircuit(true)),
    ("||", 1, Infix::ShortCircuit(true)),
    ("and", 2, Infix::ShortCircuit(false)),
    ("&&", 2, Infix::ShortCircuit(false)),
    ("==", 3, Infix::Binary(Operator::Equal)),
    ("=", 3, Infix::Binary(Operator::Equal)),
    ("!=", 3, Infix::Binary(Operator::Unequal)),
    ("<>", 3, Infix::Binary(Operator::Unequal)),
    ("<=", 4, Infix::Binary(Operator::AtMost)),
    ("<", 4, Infix::Binary(Operator::Less)),
    (">=", 4, Infix::Binary(Operator::AtLeast)),
    (">", 4, Infix::Binary(Operator::Greater)),
    ("+", 5, Infix::Binary(Operator::Add)),
    ("-", 5, Infix::Binary(Operator::Subtract)),
    ("*", 6, Infix::Binary(Operator::Multiply)),
    ("/", 6, Infix::Binary(Operator::Divide)),
    ("%", 6, Infix::Binary(Operator::Remainder)),
];

/// Reads one expression, and stops before whatever cannot continue it.
pub(super) fn parse(cursor: &mut Cursor, tables: &mut Tables) -> Result<Expression, Problem> {
    let mut parser = Parser { cursor, tables, operations: Vec::new() };
    parser.expression(0, 0)?;
    Ok(Expression(parser.operations))
}

/// Reads an expression that must take up all of the cursor's text.
pub(super) fn parse_all(mut cursor: Cursor, tables: &mut Tables) -> Result<Expression, Problem> {
    let expression = parse(&mut cursor, tables)?;
    if cursor.skip_spaces().is_empty() { Ok(expression) } else { Err(expected("an operator", cursor)) }
}

/// Returns the error that `what` was expected at the cursor.
pub(super) fn expected(what: &str, mut cursor: Cursor) -> Problem {
    let found = cursor.skip_spaces().take_while(|character| !character.is_whitespace());
    match found.rest {
        "" => Problem::error(found.span(), format!("expected {what} here")),
        text => Problem::error(found.span(), format!("expected {what}, but found `{text}`")),
    }
}

struct Parser<'a, 'b> {
    cursor: &'b mut Cursor<'a>,
    tables: &'b mut Tables,
    operations: Vec<Operation>,
}

impl Parser<'_, '_> {
    /// Reads operands joined by operators whose precedence is above `floor`.
    fn expression(&mut self, floor: u8, depth: u32) -> Result<(), Problem> {
        self.operand(depth)?;
        while let Some((spelling, precedence, infix)) = self.next_infix().filter(|&(_, next, _)| next > floor) {
            let span = self.cursor.take(spelling.len()).span();
            match infix {
                Infix::Binary(operator) => {
                    self.expression(precedence, depth)?;
                    self.operations.push(Operation::Binary(operator, span));
                }
                Infix::ShortCircuit(answer) => {
                    let test = self.operations.len();
                    self.operations.push(Operation::ShortCircuit { answer, skip: 0 });
                    self.expression(precedence, depth)?;
                    self.operations.push(Operation::Truth);
                    self.operations[test] = Operation::ShortCircuit { answer, skip: self.operations.len() - test - 1 };
                }
            }
        }
        Ok(())
    }

    fn next_infix(&mut self) -> Option<(&'static str, u8, Infix)> {
        let mut ahead = *self.cursor.skip_spaces();
        let word = ahead.take_while(is_word_character).rest;
        INFIXES.into_iter().find(|(spelling, ..)| match word {
            "" => ahead.rest.starts_with(spelling),
            _ => word.eq_ignore_ascii_case(spelling),
        })
    }

    fn operand(&mut self, depth: u32) -> Result<(), Problem> {
        let start = *self.cursor.skip_spaces();
        if depth > MAX_DEPTH {
            return Err(Problem::error(start.span(), format!("this expression nests more than {MAX_DEPTH} deep")));
        }
        let unsigned = start.rest.strip_prefix('-').unwrap_or(start.rest);
        let operation = if unsigned.starts_with(|next: char| next.is_ascii_digit() || next == '.') {
            Operation::Literal(self.number()?)
        } else if self.cursor.eat("(") {
            self.expression(0, depth + 1)?;
            return if self.cursor.eat(")") { Ok(()) } else { Err(expected("an operator or `)`", *self.cursor)) };
        } else if self.cursor.eat("-") {
            let span = self.cursor.since(start).span();
            self.operand(depth + 1)?;
            Operation::Negate(span)
        } else if let Some(name) = self.cursor.take_variable() {
            Operation::Variable(self.tables.read(name))
        } else if self.cursor.eat("\"") {
            Operation::Literal(Value::Text(self.quoted("\"", start)?.into()))
        } else if self.cursor.eat("`") {
            Operation::Literal(Value::Name(self.quoted("`", start)?.into()))
        } else if self.cursor.eat("!") || self.cursor.take_while(is_word_character).rest.eq_ignore_ascii_case("not") {
            self.operand(depth + 1)?;
            Operation::Not
        } else {
            Operation::Literal(constant(self.cursor.since(start), start)?)
        };
        self.operations.push(operation);
        Ok(())
    }

    fn number(&mut self) -> Result<Value, Problem> {
        let start = *self.cursor;
        self.cursor.eat("-");
        self.cursor.take_while(|character| is_word_character(character) || character == '.');
        let number = self.cursor.since(start);
        let value = if number.rest.contains('.') {
            number.rest.parse().ok().filter(|number: &f64| number.is_finite()).map(Value::Float)
        } else {
            number.rest.parse().ok().map(Value::Int)
        };
        value.ok_or_else(|| {
            Problem::error(number.span(), format!("`{}` is not a number, or is too large", number.rest))
                .with_help("write numbers like `3`, `-12` or `0.5`")
        })
    }

    /// Reads on to the closing `quote`. Only a double quote can be escaped.
    fn quoted(&mut self, quote: &str, start: Cursor) -> Result<String, Problem> {
        let mut words = String::new();
        while !self.cursor.eat(quote) {
            if self.cursor.is_empty() {
                return Err(Problem::error(start.span(), format!("the closing {quote} is missing")));
            }
            words.push_str(if quote == "\"" && self.cursor.eat("\\\"") { quote } else { self.cursor.take_one().rest });
        }
        Ok(words)
    }
}

/// Returns the value of a bare `word`, which was read from `start`.
fn constant(word: Cursor, start: Cursor) -> Result<Value, Problem> {
    let text = word.rest;
    let truth = text.to_ascii_lowercase().parse().ok().map(Value::Bool);
    truth.or_else(|| Gender::named(text).map(Value::Gender)).ok_or_else(|| match start.peek() {
        Some('{') => {
            expected("a variable", start).with_help("write a variable as `{name}`, with no spaces in the name")
        }
        Some('\'' | '‘' | '’' | '“' | '”' | '„') => {
            expected("a value", start).with_help("text goes between straight double quotes: \"like this\"")
        }
        _ if text.is_empty() => expected("a value", start),
        _ => Problem::error(word.span(), format!("`{text}` is not a value"))
            .with_help(format!("write {{{text}}} for a variable, \"{text}\" for a text or `{text}` for a name")),
    })
}
