//! Evaluates a script's expressions.

use std::cmp::Ordering;

use pique_core::source::Span;

use super::{ScriptError, ScriptErrorKind, Value};

/// The longest text that `+` may make, in bytes.
const MAX_JOINED_BYTES: usize = 4096;

/// A function that returns the value of the variable with an index.
pub(super) type Lookup<'a> = dyn FnMut(u32) -> Result<Value, ScriptError> + 'a;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    Less,
    AtMost,
    Greater,
    AtLeast,
    Equal,
    Unequal,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Operation {
    Literal(Value),
    Variable(u32),
    Not,
    /// Turns the last value into a boolean.
    Truth,
    Negate(Span),
    Binary(Operator, Span),
    /// Skips the next `skip` operations if the last value, as a boolean, equals `answer`. Otherwise the value is
    /// dropped.
    ShortCircuit {
        answer: bool,
        skip: usize,
    },
}

/// An expression as operations in postfix order. The list is flat, so an expression of any length is evaluated and
/// dropped without recursion.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Expression(pub Vec<Operation>);

impl Expression {
    pub fn literal(&self) -> Option<&Value> {
        match self.0.as_slice() {
            [Operation::Literal(value)] => Some(value),
            _ => None,
        }
    }

    /// Evaluates the expression. Adds one to `work` for each operation, and more for an operation on a long text.
    pub fn evaluate(&self, lookup: &mut Lookup, work: &mut u64) -> Result<Value, ScriptError> {
        let mut stack: Vec<Value> = Vec::new();
        let mut next = 0;
        while let Some(operation) = self.0.get(next) {
            next += 1;
            let mut pop = || stack.pop().unwrap_or_default();
            let value = match *operation {
                Operation::Literal(ref value) => value.clone(),
                Operation::Variable(index) => lookup(index)?,
                Operation::Not => Value::Bool(!pop().is_true()),
                Operation::Truth => Value::Bool(pop().is_true()),
                Operation::Negate(span) => Operator::Multiply.apply(&Value::Int(-1), &pop(), span)?,
                Operation::Binary(operator, span) => {
                    let right = pop();
                    operator.apply(&pop(), &right, span)?
                }
                Operation::ShortCircuit { answer, skip } => {
                    if pop().is_true() != answer {
                        continue;
                    }
                    next += skip;
                    Value::Bool(answer)
                }
            };
            *work += 1 + value.as_str().map_or(0, |words| words.len() as u64 / 64);
            stack.push(value);
        }
        Ok(stack.pop().unwrap_or_default())
    }
}

impl Operator {
    fn apply(self, left: &Value, right: &Value, span: Span) -> Result<Value, ScriptError> {
        let wrong_type = || {
            let message = format!("this operator needs numbers, but has {} and {}", left.kind(), right.kind());
            ScriptError::new(ScriptErrorKind::WrongType, span, message)
        };
        let ordered = |test: fn(Ordering) -> bool| order(left, right).map(test).map(Value::Bool).ok_or_else(wrong_type);
        let calculate = |whole: fn(i64, i64) -> Option<i64>, fractional: fn(f64, f64) -> f64| {
            let (first, second) = left.number().zip(right.number()).ok_or_else(wrong_type)?;
            let result = match left.whole().zip(right.whole()) {
                Some((first, second)) => whole(first, second).map(Value::Int),
                None => Some(fractional(first, second)).filter(|result| result.is_finite()).map(Value::Float),
            };
            let cause = if second == 0.0 { "division by zero" } else { "the result is too large for a number" };
            result.ok_or_else(|| ScriptError::new(ScriptErrorKind::Arithmetic, span, cause))
        };
        match self {
            Self::Add if left.as_str().or(right.as_str()).is_some() => join(left, right, span),
            Self::Add => calculate(i64::checked_add, |left, right| left + right),
            Self::Subtract => calculate(i64::checked_sub, |left, right| left - right),
            Self::Multiply => calculate(i64::checked_mul, |left, right| left * right),
            Self::Divide => calculate(i64::checked_div, |left, right| left / right),
            Self::Remainder => calculate(i64::checked_rem, |left, right| left % right),
            Self::Less => ordered(Ordering::is_lt),
            Self::AtMost => ordered(Ordering::is_le),
            Self::Greater => ordered(Ordering::is_gt),
            Self::AtLeast => ordered(Ordering::is_ge),
            Self::Equal => Ok(Value::Bool(equal(left, right))),
            Self::Unequal => Ok(Value::Bool(!equal(left, right))),
        }
    }
}

fn join(left: &Value, right: &Value, span: Span) -> Result<Value, ScriptError> {
    let joined = format!("{left}{right}");
    if joined.len() > MAX_JOINED_BYTES {
        let message = format!("this text has grown past the limit of {MAX_JOINED_BYTES} bytes");
        return Err(ScriptError::new(ScriptErrorKind::TooLong, span, message));
    }
    Ok(Value::Text(joined.into()))
}

fn order(left: &Value, right: &Value) -> Option<Ordering> {
    if let Some((left, right)) = left.whole().zip(right.whole()) {
        return Some(left.cmp(&right));
    }
    let (left, right) = left.number().zip(right.number())?;
    // Scripts are written for single precision, and expect 0.1 + 0.2 to equal 0.3.
    let tolerance = (left.abs().max(right.abs()) * f64::from(f32::EPSILON)).max(1e-8);
    Some(if (left - right).abs() <= tolerance { Ordering::Equal } else { left.total_cmp(&right) })
}

fn equal(left: &Value, right: &Value) -> bool {
    match (left, right) {
        (Value::Gender(gender), other) | (other, Value::Gender(gender)) => other.gender() == Some(*gender),
        (Value::Name(name), other) | (other, Value::Name(name)) => {
            other.words().is_some_and(|words| words.to_lowercase() == name.to_lowercase())
        }
        (Value::Text(text), other) | (other, Value::Text(text)) => other.words() == Some(text),
        _ => order(left, right) == Some(Ordering::Equal),
    }
}
