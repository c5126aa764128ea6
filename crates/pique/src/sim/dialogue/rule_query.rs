//! Picks the rule that answers a situation. Nothing here changes the world.

use glam::Vec3Swizzles;
use pique_core::{AgentId, Tick, key_of};
use pique_voice::rules::{Caller, Pick, Quota, Rule, Situation, Trigger};

use crate::pack::Content;
use crate::sim::output::Warnings;
use crate::sim::query::{Evaluator, SimView};
use crate::sim::state::{Agent, Context, RuleContext};

/// One raising of a situation for one agent.
#[derive(Clone, Copy)]
pub(crate) struct RuleQuery<'a> {
    pub id: AgentId,
    pub context: &'a Context,
    pub rule: &'a RuleContext,
    pub is_reply: bool,
}

impl<'a> RuleQuery<'a> {
    /// Evaluates the conditions of a situation's rules, which know only what the agent's side perceives.
    pub fn evaluator(self, view: SimView<'a>, situation: &Situation) -> Evaluator<'a> {
        let mut evaluator = Evaluator::for_action(view, self.context, Some(self.rule));
        (evaluator.near, evaluator.hides_unseen_target) = (situation.near, true);
        evaluator.recalls_target = situation.trigger == Trigger::Lost.key();
        evaluator
    }

    /// The rule that would answer, of those that have not used up their quota and whose conditions hold.
    pub fn pick<'s>(
        self,
        view: SimView<'_>,
        situation: &'s Situation,
        evaluator: &Evaluator<'_>,
        warnings: &mut Warnings,
    ) -> Option<&'s Rule> {
        let agent = &view.state.agents[self.id];
        let picks = agent.rule_uses.get(picks_key(situation)).copied().unwrap_or_default();
        let random = match situation.pick {
            Pick::Random => view.random_stream(Some(agent), situation.quota.key).keyed(picks.count.into()),
            _ => Default::default(),
        };
        let matches = |rule: &Rule| {
            has_quota_left(view, self.id, &rule.quota)
                && rule.when.as_ref().is_none_or(|it| evaluator.holds(it, warnings))
        };
        situation.pick(matches, picks.last_pick, random)
    }
}

/// The key of an agent's record of its random picks in a situation. That is apart from the quota's, which may be
/// shared.
pub(super) fn picks_key(situation: &Situation) -> u64 {
    !situation.quota.key
}

/// An agent's situations that have this trigger.
pub(crate) fn situations_for<'a>(
    content: &'a Content,
    agent: &Agent,
    trigger: u64,
) -> impl Iterator<Item = &'a Situation> + use<'a> {
    agent.archetype(content).situations.raised_by(trigger).map(|index| &content.situations[index])
}

/// What a shared quota needs to know of the agent who uses it.
pub(super) fn caller(view: SimView<'_>, id: AgentId) -> Caller {
    let faction = &view.content.names.factions[view.state.agents[id].faction.index()];
    Caller { faction: key_of(faction.as_str()), place: view.position(id).xz().into(), now: view.state.tick }
}

/// How often a quota has been used, as it applies to an agent, and when its cooldown ends.
pub(crate) fn quota_spent(view: SimView<'_>, id: AgentId, quota: &Quota) -> (u32, Tick) {
    quota.spent(&view.state.agents[id].rule_uses, view.state.dialogue.shared_uses(), || caller(view, id))
}

fn has_quota_left(view: SimView<'_>, id: AgentId, quota: &Quota) -> bool {
    quota.is_unlimited() || quota.allows(quota_spent(view, id, quota), view.state.tick)
}

/// Whether any of a situation's rules could run, as far as can be told without evaluating a condition.
pub(super) fn could_run(view: SimView<'_>, id: AgentId, situation: &Situation) -> bool {
    has_quota_left(view, id, &situation.quota)
        && situation.speaks.is_none_or(|priority| view.state.agents[id].can_speak(priority, view.state.tick))
        && situation.rules.iter().any(|rule| has_quota_left(view, id, &rule.quota))
}

/// Whether it is worth raising a situation for an agent. This is the quick way out, and it allocates nothing.
pub(crate) fn may_answer(view: SimView<'_>, id: AgentId, trigger: u64) -> bool {
    situations_for(view.content, &view.state.agents[id], trigger).any(|situation| could_run(view, id, situation))
}
