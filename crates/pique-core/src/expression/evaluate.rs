//! Evaluates a compiled expression.
//!
//! Anything that involves an absent agent has the value `None`. Arithmetic on `None` gives `None`, and a condition
//! treats it as false.

use super::{Comparison, Expression, Function, MAX_ARGUMENTS, Node, Operator, Read};
use crate::Name;
use crate::source::Span;

/// An error during evaluation. The expression carries on with a fallback value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum EvalError {
    /// A division or a remainder had a divisor of zero. The result was taken as 0.
    DivisionByZero,
    /// A result was too large. It was taken as the largest finite number of its sign.
    Overflow,
    /// A game's function gave NaN or an infinity, which was taken as 0.
    NotFinite,
}

/// The source of the values that an expression reads.
pub trait Scope {
    /// Returns the code of a value, or `None` if the value's owner is absent.
    fn read(&self, read: &Read) -> Option<f64>;

    /// Does the same for a read that takes a height in metres.
    fn read_at_height(&self, read: &Read, _height: f64) -> Option<f64> {
        self.read(read)
    }

    /// Calls one of the game's functions. `texts` holds the expression's string literals.
    fn call(&self, function: u32, arguments: &[f64], texts: &[Name]) -> Option<f64>;

    /// Records an error in the expression that is written at `span`.
    fn report_error(&self, error: EvalError, span: Span);
}

impl Expression {
    /// Returns the code of the expression's value, or `None` if the value depends on an absent agent.
    pub fn evaluate(&self, scope: &impl Scope) -> Option<f64> {
        Evaluation { scope, expression: self }.value(&self.root)
    }

    /// Whether the expression is true.
    pub fn holds(&self, scope: &impl Scope) -> bool {
        Evaluation { scope, expression: self }.truth(&self.root)
    }
}

struct Evaluation<'a, S> {
    scope: &'a S,
    expression: &'a Expression,
}

impl<S: Scope> Evaluation<'_, S> {
    fn truth(&self, node: &Node) -> bool {
        self.value(node).is_some_and(|code| code != 0.0)
    }

    fn value(&self, node: &Node) -> Option<f64> {
        match node {
            Node::Constant(code) => Some(*code),
            Node::Read(read) => self.scope.read(read),
            Node::Not(inner) => Some(f64::from(!self.truth(inner))),
            Node::Negate(inner) => self.value(inner).map(|number| 0.0 - number),
            Node::All(nodes) => Some(f64::from(nodes.iter().all(|node| self.truth(node)))),
            Node::Any(nodes) => Some(f64::from(nodes.iter().any(|node| self.truth(node)))),
            Node::Arithmetic(first, rest) => rest.iter().try_fold(self.value(first)?, |left, (operator, right)| {
                Some(self.apply(*operator, left, self.value(right)?))
            }),
            Node::Compare(comparison, sides) => {
                let both = self.value(&sides[0]).zip(self.value(&sides[1]));
                Some(f64::from(both.is_some_and(|(left, right)| compare(*comparison, left, right))))
            }
            Node::AtHeight(parts) => match &**parts {
                [Node::Read(read), height] => self.scope.read_at_height(read, self.value(height)?),
                _ => None,
            },
            Node::Call(function, nodes) => {
                let mut arguments = [0.0; MAX_ARGUMENTS];
                for (argument, node) in arguments.iter_mut().zip(nodes) {
                    *argument = self.value(node)?;
                }
                self.call(*function, &arguments, nodes.len().min(MAX_ARGUMENTS))
            }
        }
    }

    fn apply(&self, operator: Operator, left: f64, right: f64) -> f64 {
        let result = match operator {
            Operator::Add => left + right,
            Operator::Subtract => left - right,
            Operator::Multiply => left * right,
            Operator::Divide | Operator::Remainder if right == 0.0 => self.fall_back(EvalError::DivisionByZero, 0.0),
            Operator::Divide => left / right,
            Operator::Remainder => left % right,
        };
        // The bit pattern of NaN differs between targets. Infinities are clamped here, so that none can produce a NaN
        // later.
        if result.is_finite() { result } else { self.fall_back(EvalError::Overflow, f64::MAX.copysign(result)) }
    }

    fn call(&self, function: Function, arguments: &[f64; MAX_ARGUMENTS], count: usize) -> Option<f64> {
        // Given 0.0 and -0.0, `f64::min` may return either, and which one could differ between targets.
        let lesser = |left: f64, right: f64| if right < left { right } else { left };
        let greater = |left: f64, right: f64| if right > left { right } else { left };
        let [first, second, third, ..] = *arguments;
        Some(match function {
            Function::Min => arguments[..count].iter().copied().fold(first, lesser),
            Function::Max => arguments[..count].iter().copied().fold(first, greater),
            Function::Abs => first.abs(),
            Function::Floor => first.floor(),
            Function::Ceil => first.ceil(),
            Function::Round => first.round(),
            Function::Clamp => lesser(greater(first, second), third),
            Function::Game(index) => match self.scope.call(index, &arguments[..count], &self.expression.texts)? {
                result if result.is_finite() => result,
                _ => self.fall_back(EvalError::NotFinite, 0.0),
            },
        })
    }

    #[cold]
    fn fall_back(&self, error: EvalError, value: f64) -> f64 {
        self.scope.report_error(error, self.expression.span);
        value
    }
}

fn compare(comparison: Comparison, left: f64, right: f64) -> bool {
    match comparison {
        Comparison::Equal => left == right,
        Comparison::NotEqual => left != right,
        Comparison::Less => left < right,
        Comparison::AtMost => left <= right,
        Comparison::Greater => left > right,
        Comparison::AtLeast => left >= right,
    }
}
