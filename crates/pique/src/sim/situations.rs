//! Raises situations, and runs the rule that answers each.

use std::sync::Arc;

use glam::Vec3Swizzles;
use pique_core::action::Passed;
use pique_core::expression::Who;
use pique_core::source::{Problem, Span};
use pique_core::{AgentId, Name, Value, key_of};
use pique_voice::rules::{Caller, Pick, Quota, Rule, Situation, Trigger};

use super::moment::DEEPEST;
use super::scope::Reader;
use super::{Agent, Context, Moment, Sim, Stage, Veil, Version, stage};

/// One raising of a situation for one agent.
#[derive(Clone, Copy)]
pub(super) struct Occasion<'a> {
    pub id: AgentId,
    pub context: &'a Context,
    pub moment: &'a Moment,
    pub is_reply: bool,
}

impl<'a> Stage<'a> {
    fn caller(self, id: AgentId) -> Caller {
        let faction = &self.content.names.factions[self.state.agents[id.index()].faction.index()];
        Caller { faction: key_of(faction.as_str()), place: self.position(id).xz().into(), now: self.state.tick }
    }

    pub(super) fn spent(self, id: AgentId, quota: &Quota) -> (u32, u64) {
        quota.spent(&self.state.agents[id.index()].uses, &self.state.shared_uses, || self.caller(id))
    }

    fn has_left(self, id: AgentId, quota: &Quota) -> bool {
        quota.is_boundless() || quota.allows(self.spent(id, quota), self.state.tick)
    }

    pub(super) fn situations(self, agent: &Agent, trigger: u64) -> impl Iterator<Item = &'a Situation> + use<'a> {
        let repertoire = &self.content.archetypes[agent.archetype.index()].situations;
        repertoire.raised_by(trigger).map(move |index| &self.content.situations[index])
    }

    /// Whether any of a situation's rules could run, as far as can be told without a condition.
    fn is_open(self, id: AgentId, situation: &Situation) -> bool {
        self.has_left(id, &situation.quota)
            && situation
                .speaks
                .is_none_or(|priority| self.state.agents[id.index()].can_speak(priority, self.state.tick))
            && situation.rules.iter().any(|rule| self.has_left(id, &rule.quota))
    }

    /// Whether it is worth raising a situation. This is the quick way out, and allocates nothing.
    pub fn may_answer(self, id: AgentId, trigger: u64) -> bool {
        self.situations(&self.state.agents[id.index()], trigger).any(|situation| self.is_open(id, situation))
    }

    /// The world as a rule's conditions see it.
    pub(super) fn rule_reader<'b>(self, situation: &Situation, occasion: Occasion<'b>) -> Reader<'b>
    where
        'a: 'b,
    {
        let mut reader = Reader::new(self, occasion.context.cast()).in_moment(Some(occasion.moment));
        (reader.near, reader.is_guarded) = (situation.near, true);
        reader.recalls_target = situation.trigger == Trigger::Lost.key();
        reader
    }

    pub(super) fn pick(
        self,
        id: AgentId,
        situation: &'a Situation,
        reader: &Reader<'_>,
        faults: &mut Vec<Problem>,
    ) -> Option<&'a Rule> {
        let agent = &self.state.agents[id.index()];
        let last = agent.uses.get(!situation.quota.key).copied().unwrap_or_default();
        let random = match situation.pick {
            Pick::Random => self.stream(Some(agent), situation.quota.key).keyed(last.count.into()),
            _ => Default::default(),
        };
        let matches = |rule: &Rule| {
            self.has_left(id, &rule.quota) && rule.when.as_ref().is_none_or(|when| reader.holds(when, faults))
        };
        situation.pick(matches, last.last_pick, random)
    }

    /// Picks again for each set of parties that might be hidden from a listener.
    fn veil(
        self,
        situation: &'a Situation,
        picked: &Rule,
        occasion: Occasion<'_>,
        reader: &Reader<'_>,
    ) -> Option<Veil> {
        let present: Vec<(Who, AgentId)> =
            situation.parties.iter().filter_map(|&who| Some((who, reader.id_of(who)?))).collect();
        let versions = (1..1u32 << present.len()).map(|hidden| {
            let is_hidden =
                |who: Who| present.iter().position(|party| party.0 == who).is_some_and(|at| hidden >> at & 1 == 1);
            if occasion.is_reply && is_hidden(Who::Target) {
                return Version::Other(Vec::new());
            }
            let listener = self.rule_reader(situation, occasion);
            for &who in &situation.parties {
                listener.assume(who, reader.id_of(who).filter(|_| !is_hidden(who)));
            }
            match self.pick(occasion.id, situation, &listener, &mut Vec::new()) {
                Some(rule) if rule.quota.key == picked.quota.key => Version::Same,
                other => Version::Other(other.map(|rule| rule.lines.clone()).unwrap_or_default()),
            }
        });
        (!present.is_empty())
            .then(|| Veil { versions: versions.collect(), parties: present.iter().map(|party| party.1).collect() })
    }
}

impl<'a> Sim<'a> {
    /// Queues one of the simulation's own situations, to be raised once the present change is whole.
    pub(super) fn occasion(&mut self, id: AgentId, trigger: Trigger<'_>, context: impl FnOnce(&mut Self) -> Context) {
        if self.stage().may_answer(id, trigger.key()) {
            let context = Context { lineage: self.scratch.lineage.next(), ..context(self) };
            self.scratch.situations.push((trigger.key(), context));
        }
    }

    /// Raises a situation for the context's self. The rule's actions run when the present change is whole.
    pub fn raise_situation(
        &mut self,
        trigger: u64,
        context: &Context,
        facts: impl IntoIterator<Item = (Passed, Value)>,
        span: Span,
    ) -> Option<&'a Rule> {
        let id = context.agent.filter(|&id| self.state.agent(id).is_some() && self.stage().may_answer(id, trigger))?;
        let depth = self.scratch.moment.as_ref().map_or(0, |outer| outer.depth + 1);
        if depth > DEEPEST {
            self.warn(span, format!("rules raise each other more than {DEEPEST} deep, and were stopped"));
            return None;
        }
        let secrets = self.scratch.moment.as_ref().map(|outer| outer.secrets.clone()).unwrap_or_default();
        let moment = Moment { depth, secrets, ..Moment::of(id, facts) };
        let occasion = Occasion { id, context, moment: &moment, is_reply: false };
        self.situations_of(id, trigger).find_map(|situation| self.answer_with(situation, occasion))?
    }

    pub(super) fn situations_of(&self, id: AgentId, trigger: u64) -> impl Iterator<Item = &'a Situation> + use<'a> {
        let (content, agent) = (self.content, &self.state.agents[id.index()]);
        content.archetypes[agent.archetype.index()]
            .situations
            .raised_by(trigger)
            .map(|index| &content.situations[index])
    }

    /// Runs the rule that matches. `None` if none does, and `Some(None)` if its line had to be dropped.
    pub(super) fn answer_with(&mut self, situation: &'a Situation, occasion: Occasion<'_>) -> Option<Option<&'a Rule>> {
        let (stage, id) = (stage!(self), occasion.id);
        if !stage.is_open(id, situation) {
            return None;
        }
        let reader = stage.rule_reader(situation, occasion);
        if occasion.is_reply {
            reader.id_of(Who::Target)?;
        }
        let picked = stage.pick(id, situation, &reader, &mut self.out.faults)?;
        let rule = situation.rules.iter().find(|rule| std::ptr::eq(*rule, picked))?;
        if rule.speaks.is_some_and(|priority| !stage.state.agents[id.index()].can_speak(priority, stage.state.tick)) {
            return Some(None);
        }
        let inherited = &occasion.moment.secrets;
        let secrets = inherited.iter().copied().chain(reader.parties_read()).collect();
        let instead = (!stage.state.observers.is_empty() && inherited.is_empty())
            .then(|| stage.veil(situation, rule, occasion, &reader));
        let moment = Moment {
            near: situation.near,
            secrets,
            instead: instead.flatten().map(Arc::new),
            ..occasion.moment.clone()
        };
        self.charge(id, situation, rule);
        self.await_replies(id, rule, occasion.context, &moment);
        self.raise_in(&rule.run, *occasion.context, moment);
        Some(Some(rule))
    }

    fn charge(&mut self, id: AgentId, situation: &Situation, rule: &Rule) {
        for quota in [&situation.quota, &rule.quota].into_iter().filter(|quota| !quota.is_boundless()) {
            let (caller, ready_at) = (self.stage().caller(id), self.after(quota.cooldown));
            quota.charge(&mut self.state.agents[id.index()].uses, &mut self.state.shared_uses, caller, ready_at);
        }
        if situation.pick == Pick::Random {
            // The picks have a record apart from the quota's, which may be shared.
            let picks = self.state.agents[id.index()].uses.entry(!situation.quota.key);
            (picks.count, picks.last_pick) = (picks.count.wrapping_add(1), rule.quota.key);
        }
    }

    /// The animation that an agent's rules play in place of the one asked for.
    pub(super) fn swap_animation(&mut self, id: AgentId, animation: Name, target: Option<AgentId>) -> Name {
        if self.content.archetypes[self.state.agents[id.index()].archetype.index()].situations.is_empty() {
            return animation;
        }
        let context = Context { target, ..Context::of_agent(id, self.stage().position(id)) };
        let rule = self.raise_situation(Trigger::Animation(&animation).key(), &context, [], Span::NOWHERE);
        rule.and_then(|rule| rule.swap.clone()).unwrap_or(animation)
    }
}
