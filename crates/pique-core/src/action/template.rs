//! Lines that have expressions in braces, such as `Where is {source.owner}?`.

use super::ActionCompiler;
use crate::expression::Expression;
use crate::source::{Problem, Text};
use crate::{Kind, Name};

/// The words of a line, cut at its expressions.
#[derive(Clone, Debug, Default)]
pub struct Template {
    /// Each expression with its type, after the words that come before it.
    pub parts: Vec<(Name, Expression, Kind)>,
    /// The words after the last expression.
    pub tail: Name,
}

impl ActionCompiler<'_> {
    /// Compiles the text of a line with `interpolate`. A doubled brace stands for one brace.
    pub fn template(&mut self, text: &Text) -> Option<Template> {
        let (mut parts, mut words, mut rest) = (Vec::new(), String::new(), text.as_str());
        while let Some(next) = rest.chars().next() {
            if rest.starts_with("{{") || rest.starts_with("}}") {
                words.push(next);
                rest = &rest[2..];
            } else if let Some(end) = (next == '{').then(|| rest.find('}')).flatten() {
                let inner =
                    Text { value: rest[1..end].to_owned(), span: text.span_of(text.len() - rest.len(), end + 1) };
                let (expression, kind) = self.problems.ok(Expression::compile_any(&inner, self.setting))?;
                self.record_mentions(&expression);
                parts.push((std::mem::take(&mut words).into(), expression, kind));
                rest = &rest[end + 1..];
            } else if matches!(next, '{' | '}') {
                let problem =
                    Problem::error(text.span_of(text.len() - rest.len(), 1), format!("this `{next}` has no partner"));
                self.problems.push(problem.with_help(format!("to say a brace, write `{next}{next}`")));
                return None;
            } else {
                words.push(next);
                rest = &rest[next.len_utf8()..];
            }
        }
        Some(Template { parts, tail: words.into() })
    }
}
