//! Which rule would answer a situation, and why no other.

use pique_core::AgentId;
use pique_core::expression::Who;
use pique_core::source::Span;
use pique_voice::rules::{Pick, Quota, Scope, Situation, Trigger};

use super::{Explanation, Inquiry};
use crate::sim::situations::Occasion;
use crate::sim::{Context, Life, Moment, Stage};

impl Stage<'_> {
    pub fn why_situation(self, id: AgentId, key: u64, target: Option<AgentId>, moment: &Moment) -> Explanation {
        let (mut inquiry, agent) = (Inquiry::new(self), &self.state.agents[id.index()]);
        let context = Context { target, ..Context::of_agent(id, self.position(id)) };
        let occasion = Occasion { id, context: &context, moment, is_reply: false };
        let named = self.content.situations.iter().filter(|it| Trigger::Named(&it.name).key() == key);
        let mut triggers: Vec<u64> = named.map(|situation| situation.trigger).collect();
        triggers.sort_unstable();
        triggers.dedup();
        let own = triggers.into_iter().flat_map(|trigger| self.situations(agent, trigger));
        for situation in own.filter(|it| Trigger::Named(&it.name).key() == key) {
            if let Some(verdict) = inquiry.situation(situation, occasion) {
                let holds = verdict.is_ok();
                return inquiry
                    .conclude(holds, format!("{} {}", agent.name, verdict.unwrap_or_else(|refusal| refusal)));
            }
        }
        if inquiry.findings.is_empty() {
            let kind = &self.content.names.archetypes[agent.archetype.index()];
            inquiry.fail("rules", format!("none of the rules of the archetype `{kind}` has that situation"));
        }
        let verdict =
            format!("{} would not answer: {}", agent.name, inquiry.first_failure().unwrap_or("it has no rules"));
        inquiry.conclude(false, verdict)
    }
}

impl Inquiry<'_> {
    /// What would come of one situation. `None` if the next of that name would be tried.
    fn situation(&mut self, situation: &Situation, occasion: Occasion<'_>) -> Option<Result<String, String>> {
        let (stage, id, name) = (self.stage, occasion.id, &situation.name);
        let is_open = self.quota(id, &situation.quota, &format!("the situation `{name}`"), Span::NOWHERE)
            & self.voice(id, situation.speaks);
        let reader = stage.rule_reader(situation, occasion);
        if let Some(target) = occasion
            .context
            .target
            .filter(|_| situation.parties.contains(&Who::Target) && reader.id_of(Who::Target).is_none())
        {
            let target = &stage.state.agents[target.index()].name;
            self.fail("target", format!("its side does not perceive {target}, so the target counts as absent"));
        }
        let picked = stage.pick(id, situation, &reader, &mut Vec::new());
        for rule in &situation.rules {
            let (label, is_picked) =
                (format!("rule {}", rule.number), picked.is_some_and(|picked| std::ptr::eq(picked, rule)));
            if !self.quota(id, &rule.quota, &label, rule.span) {
                continue;
            }
            let account = rule.when.as_ref().map(|when| self.account_for(when, &reader));
            let (holds, account) = account.unwrap_or((true, "it has no condition".to_owned()));
            let outcome = match situation.pick {
                _ if !holds || is_picked => "",
                Pick::First => ", but an earlier one matches",
                Pick::MostSpecific => ", but one that is at least as specific matches",
                Pick::Random => ", but the next roll picks another",
            };
            self.note_at(rule.span, holds, "condition", format!("{label}: {account}{outcome}"));
        }
        let rule = picked.filter(|_| is_open)?;
        Some(match self.voice(id, rule.speaks) {
            true => Ok(format!("would answer `{name}` with rule {}", rule.number)),
            false => Err(format!("would not answer: rule {} matches, but its line would be dropped", rule.number)),
        })
    }

    fn quota(&mut self, id: AgentId, quota: &Quota, what: &str, span: Span) -> bool {
        let (count, ready_at) = self.stage.spent(id, quota);
        let scope = match quota.scope {
            Scope::Agent => "this agent".to_owned(),
            Scope::Faction => "its faction".to_owned(),
            Scope::Area(metres) => format!("everyone within {metres} m"),
            Scope::World => "the world".to_owned(),
        };
        match quota.limit.filter(|&limit| count >= limit) {
            _ if quota.is_boundless() || quota.allows((count, ready_at), self.stage.state.tick) => true,
            Some(limit) => {
                self.note_at(span, false, "limit", format!("{what} has used up its limit of {limit} for {scope}"))
            }
            None => self.note_at(
                span,
                false,
                "cooldown",
                format!("{what} is cooling down for {scope} until {}", self.time(ready_at)),
            ),
        }
    }

    fn voice(&mut self, id: AgentId, speaks: Option<i32>) -> bool {
        let agent = &self.stage.state.agents[id.index()];
        match speaks.filter(|&priority| !agent.can_speak(priority, self.stage.state.tick)) {
            None => true,
            Some(_) if agent.life != Life::Awake => self.fail("awake", "is knocked out, and cannot speak".to_owned()),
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
