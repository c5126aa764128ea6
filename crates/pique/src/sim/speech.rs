//! An agent speaks one line at a time.

use pique_core::action::Line;
use pique_core::{AgentId, Tick};

use super::agent::Speech;
use super::{Agent, Aside, Life, Sim};
use crate::{Audience, EventKind, RequestKind};

/// The bit of an audience in [`Speech::audiences`].
pub(super) fn bit_of(audience: Audience) -> u8 {
    1 << audience as u8
}

impl Agent {
    /// Whether a line of this priority would be spoken now.
    pub(super) fn can_speak(&self, priority: i32, now: Tick) -> bool {
        self.life == Life::Awake && (now >= self.speech.until || priority > self.speech.priority)
    }
}

impl Sim<'_> {
    /// Starts a line, unless the agent is speaking one that it cannot cut in on.
    pub(super) fn say(&mut self, id: AgentId, line: &Line) {
        let (agent, now) = (&self.state.agents[id.index()], self.state.tick);
        let audiences = line.audience.iter().fold(0, |bits, &audience| bits | bit_of(audience));
        // Words begun together for different audiences are versions of one line.
        let is_version =
            now < agent.speech.until && agent.speech.since == now && agent.speech.audiences & audiences == 0;
        if !is_version && !agent.can_speak(line.priority, now) {
            return;
        }
        let seconds = line.seconds.unwrap_or_else(|| 1.0 + 0.05 * line.text.chars().count() as f64);
        let until = self.after(seconds);
        if is_version {
            let speech = &mut self.state.agents[id.index()].speech;
            (speech.until, speech.audiences) = (speech.until.max(until), speech.audiences | audiences);
        } else {
            self.stop_speaking(id);
            let ticket = self.ask(id, RequestKind::Speak { text: line.text.clone(), line: line.id.clone(), seconds });
            self.state.agents[id.index()].speech =
                Speech { since: now, until, priority: line.priority, audiences, ticket };
        }
        let moment = self.scratch.moment.clone();
        self.put_aside(|_| Some(Aside::Veiled(moment?.veil()?, !is_version)));
        let (text, audience) = (line.text.clone(), line.audience.clone());
        self.emit(Some(id), None, EventKind::Said { text, line: line.id.clone(), audience });
    }

    pub(super) fn stop_speaking(&mut self, id: AgentId) {
        let speech = std::mem::take(&mut self.state.agents[id.index()].speech);
        if self.state.tick < speech.until {
            self.request(id, speech.ticket, RequestKind::Withdraw);
        }
    }
}
