//! Raises situations, and runs the rule that answers each.

use std::sync::Arc;

use pique_core::action::OverriddenFact;
use pique_core::expression::Who;
use pique_core::source::Span;
use pique_core::{AgentId, Name, Value};
use pique_voice::rules::{Pick, Rule, Situation, Trigger};

use super::redaction::redact;
use super::replies::open_for_replies;
use super::rule_query::{RuleQuery, caller, could_run, may_answer, picks_key, situations_for};
use crate::pack::Content;
use crate::sim::actions;
use crate::sim::ordered::Sim;
use crate::sim::state::{Context, MAX_RULE_DEPTH, RuleContext, State};

/// What came of trying one situation.
pub(super) enum Answer<'a> {
    NoRuleMatches,
    /// A rule matches, but the agent is speaking a line that the rule's cannot cut in on.
    LineDropped,
    Ran(&'a Rule),
}

/// Queues one of the simulation's own situations, to be raised once the present change is whole.
pub(crate) fn queue_situation(sim: &mut Sim<'_>, id: AgentId, trigger: Trigger<'_>, context: Context) {
    if may_answer(sim.view(), id, trigger.key()) {
        sim.pending.queue_situation(trigger.key(), Context { lineage: sim.pending.lineage().next(), ..context });
    } else {
        record_drops(sim.content, sim.state, id, trigger.key());
    }
}

/// Records, for `why`, which of the situations with a trigger an agent cannot answer because it is speaking.
pub(crate) fn record_drops(content: &Content, state: &mut State, id: AgentId, trigger: u64) {
    let (agent, now) = (&state.agents[id], state.tick);
    if now < agent.speech.until {
        for situation in situations_for(content, agent, trigger) {
            if situation.speaks.is_some_and(|priority| !agent.can_speak(priority, now)) {
                state.dialogue.record_drop(id, situation.quota.key, now);
            }
        }
    }
}

/// Raises a situation for the context's `self`, and gives the rule that answers. That rule's actions are queued.
pub(crate) fn raise_situation<'a>(
    sim: &mut Sim<'a>,
    trigger: u64,
    context: &Context,
    facts: &mut dyn Iterator<Item = (OverriddenFact, Value)>,
    span: Span,
) -> Option<&'a Rule> {
    let id = context.agent.filter(|&id| sim.state.agents.exists(id))?;
    record_drops(sim.content, sim.state, id, trigger);
    if !may_answer(sim.view(), id, trigger) {
        return None;
    }
    let depth = sim.pending.rule().map_or(0, |outer| outer.depth + 1);
    if depth > MAX_RULE_DEPTH {
        sim.warn(span, format!("rules raise each other more than {MAX_RULE_DEPTH} deep, and were stopped"));
        return None;
    }
    let depends_on = sim.pending.rule().map(|outer| outer.depends_on.clone()).unwrap_or_default();
    let rule = RuleContext { depth, depends_on, ..RuleContext::with_facts(id, facts) };
    for situation in situations_for(sim.content, &sim.state.agents[id], trigger) {
        match answer(sim, situation, RuleQuery { id, context, rule: &rule, is_reply: false }) {
            Answer::NoRuleMatches => {}
            Answer::LineDropped => return None,
            Answer::Ran(rule) => return Some(rule),
        }
    }
    None
}

/// Picks one of a situation's rules, charges its quotas, and queues its actions.
pub(super) fn answer<'a>(sim: &mut Sim<'_>, situation: &'a Situation, query: RuleQuery<'_>) -> Answer<'a> {
    let (view, warnings) = sim.view_and_warnings();
    let evaluator = query.evaluator(view, situation);
    if !could_run(view, query.id, situation) || query.is_reply && evaluator.id_of(&Who::Target).is_none() {
        return Answer::NoRuleMatches;
    }
    let Some(rule) = query.pick(view, situation, &evaluator, warnings) else { return Answer::NoRuleMatches };
    if rule.speaks.is_some_and(|priority| !view.state.agents[query.id].can_speak(priority, view.state.tick)) {
        drop(evaluator);
        sim.state.dialogue.record_drop(query.id, situation.quota.key, sim.state.tick);
        return Answer::LineDropped;
    }
    let inherited = &query.rule.depends_on;
    let depends_on = inherited.iter().copied().chain(evaluator.parties_read()).collect();
    // No other version is picked for a rule that has reached an agent through a fact, so a side hears nothing instead.
    let needs_redaction =
        !view.state.observers.is_empty() && inherited.is_empty() && !evaluator.has_followed_a_reference();
    let redaction = needs_redaction.then(|| redact(view, query, situation, rule, &evaluator)).flatten().map(Arc::new);
    let rule_context = RuleContext { near: situation.near, depends_on, redaction, ..query.rule.clone() };

    drop(evaluator);
    charge_quotas(sim, query.id, situation, rule);
    open_for_replies(sim, query.id, rule, query.context, &rule_context);
    actions::queue_rule_actions(sim, &rule.run, *query.context, rule_context);
    Answer::Ran(rule)
}

fn charge_quotas(sim: &mut Sim<'_>, id: AgentId, situation: &Situation, rule: &Rule) {
    for quota in [&situation.quota, &rule.quota].into_iter().filter(|quota| !quota.is_unlimited()) {
        let (caller, ready_at) = (caller(sim.view(), id), sim.after(quota.cooldown));
        quota.charge(sim.state.agents.rule_uses_mut(id), sim.state.dialogue.shared_uses_mut(), caller, ready_at);
    }
    if situation.pick == Pick::Random {
        let picks = sim.state.agents.rule_uses_mut(id).entry(picks_key(situation));
        (picks.count, picks.last_pick) = (picks.count.wrapping_add(1), rule.quota.key);
    }
}

/// The animation that an agent's rules play in place of the one that was asked for.
pub(crate) fn swap_animation(sim: &mut Sim<'_>, id: AgentId, animation: Name, target: Option<AgentId>) -> Name {
    if sim.state.agents[id].archetype(sim.content).situations.is_empty() {
        return animation;
    }
    let (trigger, context) = (Trigger::Animation(&animation).key(), Context { target, ..sim.view().agent_context(id) });
    let rule = raise_situation(sim, trigger, &context, &mut std::iter::empty(), Span::NOWHERE);
    rule.and_then(|rule| rule.swap.clone()).unwrap_or(animation)
}
