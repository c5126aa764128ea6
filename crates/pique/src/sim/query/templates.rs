//! Fills in the texts that have expressions in braces.

use pique_core::action::Template;
use pique_core::expression::Expression;
use pique_core::{Kind, Value};

use super::{Evaluator, SimView};
use crate::pack::Message;
use crate::sim::output::Warnings;

impl SimView<'_> {
    /// A value as a line or a HUD shows it. An instance is its interest's name, since its number means nothing to a player.
    pub fn value_for_players(self, value: &Value) -> String {
        let instance = if let Value::Interest(Some(id)) = *value { self.state.instances.with_id(id) } else { None };
        instance.map_or_else(|| self.value_in_words(value), |it| self.definition(it).name.to_string())
    }
}

impl Evaluator<'_> {
    /// Fills a template in. The error is the first expression that needs someone who is absent.
    pub fn fill<'t>(&self, template: &'t Template, warnings: &mut Warnings) -> Result<String, &'t Expression> {
        let mut text = String::new();
        for (before, expression, kind) in &template.parts {
            text += before;
            text += &self.in_words(expression, *kind, warnings).ok_or(expression)?;
        }
        Ok(text + &template.tail)
    }

    /// Fills in a template that has to be shown. An expression that needs someone who is absent becomes `?`, with a warning.
    pub fn fill_anyway(&self, template: &Template, warnings: &mut Warnings) -> String {
        let mut text = String::new();
        for (before, expression, kind) in &template.parts {
            text += before;
            text += &self.in_words(expression, *kind, warnings).unwrap_or_else(|| {
                warnings.add(expression.span(), "this needs someone who is absent, so the text has `?` in its place");
                "?".to_owned()
            });
        }
        text + &template.tail
    }

    fn in_words(&self, expression: &Expression, kind: Kind, warnings: &mut Warnings) -> Option<String> {
        Some(self.view().value_for_players(&self.decode(expression, kind, self.value(expression, warnings)?)))
    }

    pub fn applies(&self, message: &Message, warnings: &mut Warnings) -> bool {
        message.when.as_ref().is_none_or(|when| self.holds(when, warnings))
    }

    /// The text of a message, if it applies and everyone whom it names is present.
    #[cfg(feature = "unstable")]
    pub fn message(&self, message: &Message, warnings: &mut Warnings) -> Option<String> {
        self.applies(message, warnings).then(|| self.fill(&message.text, warnings).ok())?
    }
}
