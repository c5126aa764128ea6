//! Fills variables into the text of a line.

use std::fmt;

use pique_core::source::Span;

use super::expression::Lookup;
use super::plural::PluralSelector;
use super::{ScriptError, ScriptErrorKind, Value};

/// The longest that a line may grow as variables are filled in, in bytes.
const MAX_LINE_BYTES: usize = 65_536;

#[derive(Clone, Default)]
pub(super) struct Template(pub Vec<Part>);

#[derive(Clone)]
pub(super) enum Part {
    Words(String),
    Slot(Slot),
}

/// `{name}`, and any forms after it.
#[derive(Clone)]
pub(super) struct Slot {
    pub variable: u32,
    pub name: String,
    pub span: Span,
    pub forms: Forms,
}

#[derive(Clone)]
pub(super) enum Forms {
    /// The value itself is shown.
    None,
    /// `|plural(…)` or `|ordinal(…)`: the forms by category.
    Counted(PluralSelector, Vec<(&'static str, Template)>),
    /// `|gender(…)`.
    Gendered(Vec<Template>),
}

impl Template {
    pub fn push_words(&mut self, words: &str) {
        match self.0.last_mut() {
            Some(Part::Words(last)) => last.push_str(words),
            _ => self.0.push(Part::Words(words.to_owned())),
        }
    }

    pub fn fill(&self, lookup: &mut Lookup, out: &mut String) -> Result<(), ScriptError> {
        self.0.iter().try_for_each(|part| match part {
            Part::Words(words) => {
                out.push_str(words);
                Ok(())
            }
            Part::Slot(slot) => slot.fill(lookup, out),
        })
    }
}

impl Slot {
    fn fill(&self, lookup: &mut Lookup, out: &mut String) -> Result<(), ScriptError> {
        let value = lookup(self.variable)?;
        let wrong_type = |needed: &str| {
            let message = format!("these forms need {needed}, but `{}` is {}: `{value}`", self.name, value.kind());
            ScriptError::new(ScriptErrorKind::WrongType, self.span, message)
        };
        let form = match &self.forms {
            Forms::None => {
                out.push_str(&if value == Value::Unset { format!("{{{}}}", self.name) } else { value.to_string() });
                None
            }
            Forms::Counted(rules, forms) => {
                value.number().ok_or_else(|| wrong_type("a number"))?;
                let category = rules.category(&value.whole().map_or_else(|| value.clone(), Value::Int).to_string());
                let named = |name| forms.iter().find(|(category, _)| *category == name);
                named(category).or_else(|| named("other")).or(forms.last()).map(|(_, form)| form)
            }
            Forms::Gendered(forms) => {
                let gender = value.gender().ok_or_else(|| wrong_type("a gender"))?;
                forms.get(gender as usize).or(forms.first())
            }
        };
        if out.len() > MAX_LINE_BYTES {
            let message = format!("`{}` takes this line past the limit of {MAX_LINE_BYTES} bytes", self.name);
            return Err(ScriptError::new(ScriptErrorKind::TooLong, self.span, message));
        }
        form.map_or(Ok(()), |form| form.fill(lookup, out))
    }
}

impl fmt::Debug for Template {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Template").finish_non_exhaustive()
    }
}
