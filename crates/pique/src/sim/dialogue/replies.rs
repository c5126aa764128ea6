//! When a rule's line ends, one of the agents nearby may answer it.

use pique_core::AgentId;
use pique_core::action::Audience;
use pique_voice::rules::Rule;

use super::rule_query::{RuleQuery, may_answer, situations_for};
use super::rules::{Answer, answer};
use super::speech::audience_bit;
use crate::sim::actions;
use crate::sim::ordered::Sim;
use crate::sim::query::SimView;
use crate::sim::state::{Context, MAX_RULE_DEPTH, ReplyOffer, ReplyStage, RuleContext};

/// Records that a rule has run, if the pack has any replies to it.
pub(super) fn open_for_replies(
    sim: &mut Sim<'_>,
    speaker: AgentId,
    rule: &Rule,
    context: &Context,
    ran_in: &RuleContext,
) {
    let Some((triggers, reach)) = rule.replies.clone().filter(|_| ran_in.depth < MAX_RULE_DEPTH) else { return };
    let (facts, subject, depth) = (ran_in.facts.clone(), context.target, ran_in.depth + 1);
    sim.state.dialogue.add_reply_offer(ReplyOffer {
        speaker,
        triggers,
        reach,
        context: Context { source: context.source, ..Context::at(context.position) },
        rule: RuleContext { facts, subject, depth, ..RuleContext::default() },
        stage: ReplyStage::JustRan(sim.state.agents[speaker].speech.ticket),
    });
}

/// Looks for a reply to each rule whose line has ended. A rule that spoke no line ends in the tick in which it ran.
pub(crate) fn offer_replies(sim: &mut Sim<'_>) {
    let (mut waiting, now) = (Vec::new(), sim.state.tick);
    // Each round is one reply deeper, so there are few.
    for _ in 0..=MAX_RULE_DEPTH {
        for mut offer in sim.state.dialogue.take_reply_offers() {
            let Some(speech) = sim.state.agents.awake(offer.speaker).map(|agent| &agent.speech) else { continue };
            if matches!(offer.stage, ReplyStage::JustRan(before) if before != speech.ticket) {
                offer.stage = ReplyStage::Speaking(speech.ticket, speech.audiences, speech.until);
            }
            match offer.stage {
                ReplyStage::Speaking(ticket, ..) if ticket == speech.ticket && now < speech.until => {
                    waiting.push(offer)
                }
                // The line was cut off, so nobody answers it.
                ReplyStage::Speaking(ticket, _, until) if ticket != speech.ticket && now < until => {}
                ReplyStage::Speaking(_, audiences, _) => find_reply(sim, &offer, audiences),
                ReplyStage::JustRan(_) => find_reply(sim, &offer, u8::MAX),
            }
        }
    }
    sim.state.dialogue.return_reply_offers(waiting);
}

/// The nearest listener who has a rule that matches is the one who answers.
fn find_reply(sim: &mut Sim<'_>, offer: &ReplyOffer, audiences: u8) {
    for (distance, id) in listeners_by_distance(sim.view(), offer, audiences) {
        let context = Context { agent: Some(id), cause: Some(id), target: Some(offer.speaker), ..offer.context };
        let query = RuleQuery { id, context: &context, rule: &offer.rule, is_reply: true };
        for &trigger in &offer.triggers {
            let mut in_range =
                situations_for(sim.content, &sim.state.agents[id], trigger).filter(|it| distance <= it.near);
            if in_range.any(|situation| matches!(answer(sim, situation, query), Answer::Ran(_))) {
                return actions::flush_hooks(sim);
            }
        }
    }
}

/// The agents in the line's audiences who might reply, each with the length of the sound's route to it.
fn listeners_by_distance(view: SimView<'_>, offer: &ReplyOffer, audiences: u8) -> Vec<(f32, AgentId)> {
    let (from, side) = (view.position(offer.speaker), view.state.agents[offer.speaker].faction);
    let mut listeners = view.agents_within(from, offer.reach);
    listeners.retain(|&mut id| {
        let agent = &view.state.agents[id];
        let is_ally = view.content.factions.are_allies(side, agent.faction);
        id != offer.speaker
            && agent.is_awake()
            && audiences & audience_bit(if is_ally { Audience::Allies } else { Audience::Enemies }) != 0
            && offer.triggers.iter().any(|&trigger| may_answer(view, id, trigger))
    });
    let routes = view.sound_routes(from, offer.reach, &listeners);
    let mut reached: Vec<_> =
        listeners.into_iter().zip(routes).filter_map(|(id, route)| Some((route?.length, id))).collect();
    reached.sort_by(|left, right| left.0.total_cmp(&right.0));
    reached
}
