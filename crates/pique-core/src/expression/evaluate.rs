//! Runs a compiled expression.
//!
//! `None` is the value of anything that involves an absent agent. It passes through arithmetic, and is false wherever
//! a truth is wanted.

use super::{Comparison, Expression, Function, MAX_ARGUMENTS, Node, Operator, Read};
use crate::Name;
use crate::source::Span;

/// Something that went wrong in an expression, which went on with a stand-in value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fault {
    /// The result was taken as 0.
    DivisionByZero,
    /// The result was taken as the largest number of its sign.
    Overflow,
    /// A game's function gave NaN or an infinity, which was taken as 0.
    NotFinite,
}

/// What an expression runs against.
pub trait Scope {
    /// The code of a value, or `None` if its owner is absent.
    fn read(&self, read: &Read) -> Option<f64>;

    /// Calls one of the game's functions. `texts` are those that the expression has in quotes.
    fn call(&self, function: u32, arguments: &[f64], texts: &[Name]) -> Option<f64>;

    /// Takes note of a fault in the expression written at `span`.
    fn fault(&self, fault: Fault, span: Span);
}

impl Expression {
    /// The code of its value, or `None` if that depends on an absent agent.
    pub fn evaluate(&self, scope: &impl Scope) -> Option<f64> {
        Evaluation { scope, expression: self }.value(&self.root)
    }

    /// Whether it is true.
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
            Operator::Divide | Operator::Remainder if right == 0.0 => self.stand_in(Fault::DivisionByZero, 0.0),
            Operator::Divide => left / right,
            Operator::Remainder => left % right,
        };
        // NaN has a different bit pattern on each target, so no infinity is let through to make one.
        if result.is_finite() { result } else { self.stand_in(Fault::Overflow, f64::MAX.copysign(result)) }
    }

    fn call(&self, function: Function, arguments: &[f64; MAX_ARGUMENTS], count: usize) -> Option<f64> {
        // `f64::min` may give either zero when it has both, which would differ between targets.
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
                _ => self.stand_in(Fault::NotFinite, 0.0),
            },
        })
    }

    #[cold]
    fn stand_in(&self, fault: Fault, value: f64) -> f64 {
        self.scope.fault(fault, self.expression.span);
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
