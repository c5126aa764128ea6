//! When a rule's action ends, one of the agents nearby may answer it.

use pique_core::{AgentId, Tick};
use pique_voice::rules::Rule;
use smallvec::SmallVec;

use super::moment::DEEPEST;
use super::situations::Occasion;
use super::speech::bit_of;
use super::{Context, Life, Moment, Sim};
use crate::Audience;

/// A rule that has run, and to which there are replies.
#[derive(Clone, Debug)]
pub(crate) struct Utterance {
    pub speaker: AgentId,
    /// The triggers of the replies, the most particular first, and how many metres the furthest reaches.
    pub triggers: SmallVec<[u64; 2]>,
    pub reach: f32,
    pub context: Context,
    /// What a reply is raised with.
    pub moment: Moment,
    pub course: Course,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Course {
    /// It ran in this tick. The speaker's line before it had this ticket.
    Begun(u32),
    /// Its line has this ticket, these audiences and this end.
    Speaking(u32, u8, Tick),
}

impl Sim<'_> {
    pub(super) fn await_replies(&mut self, speaker: AgentId, rule: &Rule, context: &Context, moment: &Moment) {
        let Some((triggers, reach)) = rule.replies.clone().filter(|_| moment.depth < DEEPEST) else { return };
        let (facts, subject, depth) = (moment.facts.clone(), context.target, moment.depth + 1);
        self.state.utterances.push(Utterance {
            speaker,
            triggers,
            reach,
            context: Context { source: context.source, ..Context::at(context.position) },
            moment: Moment { facts, subject, depth, ..Moment::default() },
            course: Course::Begun(self.state.agents[speaker.index()].speech.ticket),
        });
    }

    /// Offers each rule whose action has ended for a reply. One that spoke no line ends in the tick in which it ran.
    pub(super) fn reply(&mut self) {
        let (mut waiting, now) = (Vec::new(), self.state.tick);
        // Each round is one reply deeper, so there are few.
        for _ in 0..=DEEPEST {
            for mut utterance in std::mem::take(&mut self.state.utterances) {
                let Some(agent) = self.state.agent(utterance.speaker).filter(|agent| agent.life == Life::Awake) else {
                    continue;
                };
                let speech = &agent.speech;
                if matches!(utterance.course, Course::Begun(before) if before != speech.ticket) {
                    utterance.course = Course::Speaking(speech.ticket, speech.audiences, speech.until);
                }
                match utterance.course {
                    Course::Speaking(ticket, ..) if ticket == speech.ticket && now < speech.until => {
                        waiting.push(utterance)
                    }
                    // It was cut off.
                    Course::Speaking(ticket, _, until) if ticket != speech.ticket && now < until => {}
                    Course::Speaking(_, audiences, _) => self.offer_reply(&utterance, audiences),
                    Course::Begun(_) => self.offer_reply(&utterance, u8::MAX),
                }
            }
        }
        waiting.append(&mut self.state.utterances);
        self.state.utterances = waiting;
    }

    /// The nearest listener with a rule that matches is the one who answers.
    fn offer_reply(&mut self, utterance: &Utterance, audiences: u8) {
        let (stage, speaker) = (self.stage(), utterance.speaker);
        let (from, side) = (stage.position(speaker), stage.state.agents[speaker.index()].faction);
        let mut listeners = stage.agents_within(from, utterance.reach);
        listeners.retain(|&mut id| {
            let agent = &stage.state.agents[id.index()];
            let is_ally = stage.content.factions.are_allies(side, agent.faction);
            id != speaker
                && agent.life == Life::Awake
                && audiences & bit_of(if is_ally { Audience::Allies } else { Audience::Enemies }) != 0
                && utterance.triggers.iter().any(|&trigger| stage.may_answer(id, trigger))
        });
        let routes = stage.routes(from, utterance.reach, &listeners);
        let mut listeners: Vec<_> =
            listeners.into_iter().zip(routes).filter_map(|(id, route)| Some((route?.length, id))).collect();
        listeners.sort_by(|left, right| left.0.total_cmp(&right.0));
        for (distance, id) in listeners {
            let context = Context { agent: Some(id), cause: Some(id), target: Some(speaker), ..utterance.context };
            let occasion = Occasion { id, context: &context, moment: &utterance.moment, is_reply: true };
            for &trigger in &utterance.triggers {
                let mut situations = self.situations_of(id, trigger).filter(|situation| distance <= situation.near);
                if situations.any(|situation| self.answer_with(situation, occasion).flatten().is_some()) {
                    return self.settle();
                }
            }
        }
    }
}
