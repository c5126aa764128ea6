//! Fills in the texts that have expressions in braces.

use pique_core::Value;
use pique_core::action::Template;
use pique_core::expression::Expression;

use super::Evaluator;
use crate::pack::Message;
use crate::sim::output::Warnings;

impl Evaluator<'_> {
    /// Fills a template in. The error is the first expression that needs someone who is absent.
    pub fn fill<'t>(&self, template: &'t Template, warnings: &mut Warnings) -> Result<String, &'t Expression> {
        let (view, mut text) = (self.view(), String::new());
        for (before, expression, kind) in &template.parts {
            let value = self.decode(expression, *kind, self.value(expression, warnings).ok_or(expression)?);
            // An instance's number means nothing to a reader.
            let instance = if let Value::Interest(Some(id)) = value { view.state.instances.with_id(id) } else { None };
            text += before;
            text += &instance.map_or_else(|| view.value_in_words(&value), |it| view.definition(it).name.to_string());
        }
        Ok(text + &template.tail)
    }

    pub fn applies(&self, message: &Message, warnings: &mut Warnings) -> bool {
        message.when.as_ref().is_none_or(|when| self.holds(when, warnings))
    }

    /// The text of a message, if it applies and everyone whom it names is present.
    pub fn message(&self, message: &Message, warnings: &mut Warnings) -> Option<String> {
        self.applies(message, warnings).then(|| self.fill(&message.text, warnings).ok())?
    }
}
