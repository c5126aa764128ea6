//! Works out what another side hears in place of a line that would give away an agent whom it does not perceive.

use pique_core::AgentId;
use pique_core::expression::Who;
use pique_voice::rules::{Rule, Situation};

use super::rule_query::RuleQuery;
use crate::sim::output::Warnings;
use crate::sim::query::{Evaluator, SimView};
use crate::sim::state::{LineRedaction, LineVersion};

/// Picks a rule again for each set of the situation's parties that might be hidden from a listener. It gives `None` if
/// there are no such parties. `actual` is the evaluator with which the rule was `picked`.
pub(super) fn redact(
    view: SimView<'_>,
    query: RuleQuery<'_>,
    situation: &Situation,
    picked: &Rule,
    actual: &Evaluator<'_>,
) -> Option<LineRedaction> {
    let present: Vec<(&Who, AgentId)> =
        situation.parties.iter().filter_map(|who| Some((who, actual.id_of(who)?))).collect();
    let versions = (1..1u32 << present.len()).map(|hidden| {
        let is_hidden =
            |who: &Who| present.iter().position(|party| party.0 == who).is_some_and(|bit| hidden >> bit & 1 == 1);
        // A reply to a hidden speaker would give him away, whatever its words.
        if query.is_reply && is_hidden(&Who::Target) {
            return LineVersion::Other(Vec::new());
        }
        let as_listener = query.evaluator(view, situation);
        for who in &situation.parties {
            as_listener.assume(who, actual.id_of(who).filter(|_| !is_hidden(who)));
        }
        match query.pick(view, situation, &as_listener, &mut Warnings::default()) {
            // This rule names someone through a fact, who may be hidden too.
            Some(_) if as_listener.has_followed_a_reference() => LineVersion::Other(Vec::new()),
            Some(rule) if rule.quota.key == picked.quota.key => LineVersion::Same,
            other => LineVersion::Other(other.map(|rule| rule.lines.clone()).unwrap_or_default()),
        }
    });
    let parties = present.iter().map(|party| party.1).collect();
    (!present.is_empty()).then(|| LineRedaction { versions: versions.collect(), parties })
}
