//! Explains which rule would answer a situation, and why the others would not.

use pique_core::AgentId;
use pique_core::expression::Who;
use pique_core::source::Span;
use pique_voice::rules::{Pick, Quota, Scope, Situation, Trigger};

use super::{Explanation, Report};
use crate::sim::dialogue::{RuleQuery, quota_spent, situations_for};
use crate::sim::output::Warnings;
use crate::sim::query::SimView;
use crate::sim::state::{Context, RuleContext};

pub(crate) fn explain_situation(
    view: SimView<'_>,
    id: AgentId,
    key: u64,
    target: Option<AgentId>,
    rule: &RuleContext,
) -> Explanation {
    let (mut report, agent) = (Report::new(view), &view.state.agents[id]);
    let context = Context { target, ..view.agent_context(id) };
    let query = RuleQuery { id, context: &context, rule, is_reply: false };
    let named = view.content.situations.iter().filter(|it| Trigger::Named(&it.name).key() == key);
    let mut triggers: Vec<u64> = named.map(|situation| situation.trigger).collect();
    triggers.sort_unstable();
    triggers.dedup();
    let own = triggers.into_iter().flat_map(|trigger| situations_for(view.content, agent, trigger));
    for situation in own.filter(|it| Trigger::Named(&it.name).key() == key) {
        if let Some(verdict) = report.situation(situation, query) {
            let (holds, dropped) = (verdict.is_ok(), report.findings.iter().find(|finding| finding.check == "dropped"));
            let earlier =
                dropped.filter(|_| holds).map(|finding| format!(", but {}", finding.text)).unwrap_or_default();
            return report
                .conclude(holds, format!("{} {}{earlier}", agent.name, verdict.unwrap_or_else(|refusal| refusal)));
        }
    }
    if report.findings.is_empty() {
        let kind = &view.content.names.archetypes[agent.archetype.index()];
        report.fail("rules", format!("none of the rules of the archetype `{kind}` has that situation"));
    }
    let verdict = format!("{} would not answer: {}", agent.name, report.first_failure().unwrap_or("it has no rules"));
    report.conclude(false, verdict)
}

impl Report<'_> {
    /// Reports the outcome of one situation. Returns `None` if the next situation of that name would be tried.
    fn situation(&mut self, situation: &Situation, query: RuleQuery<'_>) -> Option<Result<String, String>> {
        let (view, id, name) = (self.view, query.id, &situation.name);
        let is_open = self.quota(id, &situation.quota, &format!("the situation `{name}`"), Span::NOWHERE)
            & self.voice(id, situation.speaks);
        if let Some(tick) = view.state.dialogue.dropped_at(id, situation.quota.key) {
            let lost =
                if situation.rules.iter().any(|rule| rule.drops_effects) { ", with all its actions," } else { "" };
            self.pass(
                "dropped",
                format!("earlier, at {}, `{name}` was dropped{lost} because the agent was speaking", self.time(tick)),
            );
        }
        let evaluator = query.evaluator(view, situation);
        if let Some(target) = query
            .context
            .target
            .filter(|_| situation.parties.contains(&Who::Target) && evaluator.id_of(&Who::Target).is_none())
        {
            let target = &view.state.agents[target].name;
            self.fail("target", format!("its side does not perceive {target}, so the target counts as absent"));
        }
        let picked = query.pick(view, situation, &evaluator, &mut Warnings::default());
        for rule in &situation.rules {
            let (label, is_picked) =
                (format!("rule {}", rule.number), picked.is_some_and(|picked| std::ptr::eq(picked, rule)));
            if !self.quota(id, &rule.quota, &label, rule.span) {
                continue;
            }
            let account = rule.when.as_ref().map(|when| self.describe_condition(when, &evaluator));
            let (holds, account) = account.unwrap_or((true, "it has no condition".to_owned()));
            let outcome = match situation.pick {
                _ if !holds || is_picked => "",
                Pick::First => ", but an earlier one matches",
                Pick::MostSpecific => ", but one that is at least as specific matches",
                Pick::Random => ", but the next roll picks another",
            };
            self.add(rule.span, holds, "condition", format!("{label}: {account}{outcome}"));
        }
        let rule = picked.filter(|_| is_open)?;
        Some(match self.voice(id, rule.speaks) {
            true => Ok(format!("would answer `{name}` with rule {}", rule.number)),
            false => Err(format!("would not answer: rule {} matches, but its line would be dropped", rule.number)),
        })
    }

    fn quota(&mut self, id: AgentId, quota: &Quota, what: &str, span: Span) -> bool {
        let (count, ready_at) = quota_spent(self.view, id, quota);
        let scope = match quota.scope {
            Scope::Agent => "this agent".to_owned(),
            Scope::Faction => "its faction".to_owned(),
            Scope::Area(metres) => format!("everyone within {metres} m"),
            Scope::World => "the world".to_owned(),
        };
        match quota.limit.filter(|&limit| count >= limit) {
            _ if quota.is_unlimited() || quota.allows((count, ready_at), self.view.state.tick) => true,
            Some(limit) => {
                self.add(span, false, "limit", format!("{what} has used up its limit of {limit} for {scope}"))
            }
            None => self.add(
                span,
                false,
                "cooldown",
                format!("{what} is cooling down for {scope} until {}", self.time(ready_at)),
            ),
        }
    }

    fn voice(&mut self, id: AgentId, speaks: Option<i32>) -> bool {
        let agent = &self.view.state.agents[id];
        match speaks.filter(|&priority| !agent.can_speak(priority, self.view.state.tick)) {
            None => true,
            Some(_) if !agent.is_awake() => self.fail("awake", "is knocked out, and cannot speak".to_owned()),
            Some(priority) => {
                let (own, until) = (agent.speech.priority, self.time(agent.speech.until));
                self.fail(
                    "speaking",
                    format!("is speaking at priority {own} until {until}, and a line of {priority} cannot cut in"),
                )
            }
        }
    }
}
