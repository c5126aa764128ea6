//! The recursive-descent parser of expressions, with one function for each level of precedence.

use super::lexer::{Token, tokens};
use super::resolve::{Form, NameScope, Term};
use super::{Comparison, Expression, Node, Operator, Party, Read, Variable};
use crate::Kind;
use crate::source::{MAX_NESTING, Problem, Span, Text};

type Parsed<'a> = Result<Term<'a>, Problem>;

const COMPARISONS: [(&str, Comparison); 6] = [
    ("==", Comparison::Equal),
    ("!=", Comparison::NotEqual),
    ("<", Comparison::Less),
    ("<=", Comparison::AtMost),
    (">", Comparison::Greater),
    (">=", Comparison::AtLeast),
];
const SUMS: [(&str, Operator); 2] = [("+", Operator::Add), ("-", Operator::Subtract)];
const PRODUCTS: [(&str, Operator); 3] =
    [("*", Operator::Multiply), ("/", Operator::Divide), ("%", Operator::Remainder)];

/// Parses an expression of the `wanted` type, or of any type, and also returns the type.
pub(super) fn parse(text: &Text, wanted: Option<Kind>, setting: NameScope<'_>) -> Result<(Expression, Kind), Problem> {
    let term = Parser::parse_all(text, setting)?;
    let kind = wanted.unwrap_or(term.kind());
    let quoted = |(token, _)| if let Token::Quoted(text) = token { Some(text.into()) } else { None };
    let root = setting.value(term, kind)?;
    Ok((Expression { root, texts: tokens(text)?.into_iter().filter_map(quoted).collect(), span: text.span }, kind))
}

pub(super) fn parse_party(text: &Text, setting: NameScope<'_>) -> Result<Party, Problem> {
    match Parser::parse_all(text, setting)?.form {
        Form::Party(party) => Ok(party),
        _ => Err(Problem::error(text.span, format!("`{}` is not an agent, an instance or a point", text.value))
            .with_help("name one such as `target`, or a fact that starts as `Nobody`, `Nothing` or `Nowhere`")),
    }
}

pub(super) fn parse_variable(text: &Text, setting: NameScope<'_>) -> Result<(Variable, Kind), Problem> {
    let found = match Parser::parse_all(text, setting)?.form {
        Form::Value(Node::Read(Read::Fact(variable)), kind) => Some((variable, kind)),
        Form::Party(party) => party.fact().map(|variable| (variable.clone(), party.kind())),
        _ => None,
    };
    found.ok_or_else(|| {
        Problem::error(text.span, format!("`{}` is not a fact, so it cannot be set", text.value))
            .with_help("name a declared fact of `self`, `target`, `source` or `world`, such as `self.score`")
    })
}

struct Parser<'a> {
    tokens: Vec<(Token<'a>, Span)>,
    next: usize,
    depth: usize,
    setting: NameScope<'a>,
}

impl<'a> Parser<'a> {
    fn parse_all(text: &'a Text, setting: NameScope<'a>) -> Parsed<'a> {
        let mut parser = Self { tokens: tokens(text)?, next: 0, depth: 0, setting };
        let term = parser.disjunction()?;
        parser.expect(Token::End, "an operator")?;
        Ok(term)
    }

    fn disjunction(&mut self) -> Parsed<'a> {
        self.logic("or", Self::conjunction, Node::Any)
    }

    fn conjunction(&mut self) -> Parsed<'a> {
        self.logic("and", Self::negation, Node::All)
    }

    fn logic(&mut self, word: &str, operand: fn(&mut Self) -> Parsed<'a>, join: fn(Vec<Node>) -> Node) -> Parsed<'a> {
        let first = operand(self)?;
        if self.peek().0 != Token::Word(word) {
            return Ok(first);
        }
        let start = first.span;
        let mut nodes = vec![self.setting.value(first, Kind::Bool)?];
        while self.take(Token::Word(word)) {
            nodes.push(self.setting.value(operand(self)?, Kind::Bool)?);
        }
        Ok(self.term_from(start, Form::Value(join(nodes), Kind::Bool)))
    }

    fn negation(&mut self) -> Parsed<'a> {
        let start = self.peek().1;
        if !self.take(Token::Word("not")) {
            return self.comparison();
        }
        let inner = self.setting.value(self.nested(Self::negation)?, Kind::Bool)?;
        Ok(self.term_from(start, Form::Value(Node::Not(inner.into()), Kind::Bool)))
    }

    fn comparison(&mut self) -> Parsed<'a> {
        let left = self.sum()?;
        let Some(comparison) = self.take_one_of(&COMPARISONS) else { return Ok(left) };
        let right = self.sum()?;
        let (start, after) = (left.span, self.peek().1);
        if self.take_one_of(&COMPARISONS).is_some() {
            return Err(Problem::error(after, "comparisons cannot be chained").with_help("join two with `and`"));
        }
        self.setting.check_name(&left, &right)?;
        self.setting.check_name(&right, &left)?;
        let kind = if right.kind() == Kind::Alert { Kind::Alert } else { left.kind() };
        let is_ordering = !matches!(comparison, Comparison::Equal | Comparison::NotEqual);
        // A comparison with something absent is false, so `== Nobody` has to be another test.
        if let (Form::Party(party), Form::Value(Node::Constant(_), empty))
        | (Form::Value(Node::Constant(_), empty), Form::Party(party)) = (&left.form, &right.form)
            && *empty == party.kind()
            && !is_ordering
        {
            let present = Node::Read(Read::Present(party.clone()));
            let node = if comparison == Comparison::Equal { Node::Not(present.into()) } else { present };
            return Ok(self.term_from(start, Form::Value(node, Kind::Bool)));
        }
        let kind = if is_ordering && kind != Kind::Alert { Kind::Number } else { kind };
        let sides = [self.setting.value(left, kind)?, self.setting.value(right, kind)?];
        Ok(self.term_from(start, Form::Value(Node::Compare(comparison, sides.into()), Kind::Bool)))
    }

    fn sum(&mut self) -> Parsed<'a> {
        self.arithmetic(&SUMS, Self::product)
    }

    fn product(&mut self) -> Parsed<'a> {
        self.arithmetic(&PRODUCTS, Self::signed)
    }

    fn arithmetic(
        &mut self,
        operators: &[(&'static str, Operator)],
        operand: fn(&mut Self) -> Parsed<'a>,
    ) -> Parsed<'a> {
        let first = operand(self)?;
        let mut rest = Vec::new();
        while let Some(operator) = self.take_one_of(operators) {
            rest.push((operator, self.setting.value(operand(self)?, Kind::Number)?));
        }
        if rest.is_empty() {
            return Ok(first);
        }
        let start = first.span;
        let first = self.setting.value(first, Kind::Number)?;
        Ok(self.term_from(start, Form::Value(Node::Arithmetic(first.into(), rest), Kind::Number)))
    }

    fn signed(&mut self) -> Parsed<'a> {
        let start = self.peek().1;
        if !self.take(Token::Symbol("-")) {
            return self.primary();
        }
        let node = match self.setting.value(self.nested(Self::signed)?, Kind::Number)? {
            Node::Constant(number) => Node::Constant(0.0 - number),
            inner => Node::Negate(inner.into()),
        };
        Ok(self.term_from(start, Form::Value(node, Kind::Number)))
    }

    fn primary(&mut self) -> Parsed<'a> {
        let (token, start) = self.peek();
        if matches!(token, Token::End | Token::Word("and" | "or" | "not")) {
            return Err(self.unexpected("a value"));
        }
        self.next += 1;
        let form = match token {
            Token::Number(number) => Form::Value(Node::Constant(number), Kind::Number),
            Token::Quoted(text) => Form::Quoted(text),
            Token::Word(word) => self.named(word, start)?,
            Token::Symbol("(") => {
                let inner = self.nested(Self::disjunction)?;
                self.expect(Token::Symbol(")"), "`)`")?;
                inner.form
            }
            _ => return Err(Problem::error(start, format!("expected a value, but found {token}"))),
        };
        Ok(self.term_from(start, form))
    }

    /// Parses what starts with a word: a field access, a function call, or the word alone.
    fn named(&mut self, word: &'a str, span: Span) -> Result<Form<'a>, Problem> {
        if self.take(Token::Symbol(".")) {
            let mut form = self.setting.field((word, span), self.field_name()?)?;
            // A fact that refers to an agent or an instance has that one's facts in turn.
            for depth in 0.. {
                let Form::Party(party) = &form else { break };
                if !self.take(Token::Symbol(".")) {
                    break;
                } else if depth == MAX_NESTING {
                    return Err(self.too_deep());
                }
                form = self.setting.field_of(party, self.field_name()?)?;
            }
            return Ok(form);
        }
        if !self.take(Token::Symbol("(")) {
            return self.setting.word(word, span);
        }
        let mut arguments = Vec::new();
        while !self.take(Token::Symbol(")")) {
            if !arguments.is_empty() {
                self.expect(Token::Symbol(","), "a comma or `)`")?;
            }
            arguments.push(self.nested(Self::disjunction)?);
        }
        self.setting.call(word, span, arguments)
    }

    fn field_name(&mut self) -> Result<(&'a str, Span), Problem> {
        let (Token::Word(field), span) = self.peek() else { return Err(self.unexpected("a fact's name")) };
        self.next += 1;
        Ok((field, span))
    }

    fn too_deep(&self) -> Problem {
        Problem::error(self.peek().1, format!("nesting is deeper than the limit of {MAX_NESTING}"))
    }

    fn nested(&mut self, parse: fn(&mut Self) -> Parsed<'a>) -> Parsed<'a> {
        if self.depth == MAX_NESTING {
            return Err(self.too_deep());
        }
        self.depth += 1;
        let term = parse(self);
        self.depth -= 1;
        term
    }

    /// Returns a term whose span runs from `start` to the last token that was taken.
    fn term_from(&self, start: Span, form: Form<'a>) -> Term<'a> {
        Term { form, span: Span { end: self.tokens[self.next - 1].1.end, ..start } }
    }

    fn peek(&self) -> (Token<'a>, Span) {
        self.tokens[self.next.min(self.tokens.len() - 1)]
    }

    fn take(&mut self, token: Token<'_>) -> bool {
        let found = self.peek().0 == token;
        self.next += usize::from(found);
        found
    }

    fn take_one_of<T: Copy>(&mut self, table: &[(&'static str, T)]) -> Option<T> {
        table.iter().find(|(symbol, _)| self.take(Token::Symbol(symbol))).map(|&(_, meaning)| meaning)
    }

    fn expect(&mut self, token: Token<'_>, wanted: &str) -> Result<(), Problem> {
        if self.take(token) { Ok(()) } else { Err(self.unexpected(wanted)) }
    }

    fn unexpected(&self, wanted: &str) -> Problem {
        let (token, span) = self.peek();
        Problem::error(span, format!("expected {wanted}, but found {token}"))
    }
}
