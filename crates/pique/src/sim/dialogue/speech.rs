//! An agent speaks one line at a time.

use pique_core::AgentId;
use pique_core::action::{Audience, Line};

use crate::api::{EventKind, RequestKind};
use crate::sim::motion;
use crate::sim::ordered::Sim;
use crate::sim::output::ObserverHint;
use crate::sim::state::Speech;

/// The bit of an audience in [`Speech::audiences`].
pub(super) fn audience_bit(audience: Audience) -> u8 {
    1 << audience as u8
}

/// Starts a line, unless the agent is speaking one that this cannot cut in on.
pub(crate) fn say(sim: &mut Sim<'_>, id: AgentId, line: &Line) {
    let (agent, now) = (&sim.state.agents[id], sim.state.tick);
    let audiences = line.audience.iter().fold(0, |bits, &audience| bits | audience_bit(audience));
    // Lines that start in the same tick for different audiences are versions of one line.
    let is_version = now < agent.speech.until && agent.speech.since == now && agent.speech.audiences & audiences == 0;
    if !is_version && !agent.can_speak(line.priority, now) {
        return;
    }
    let seconds = line.seconds.unwrap_or_else(|| 1.0 + 0.05 * line.text.chars().count() as f64);
    let until = sim.after(seconds);
    if is_version {
        let speech = sim.state.agents.speech_mut(id);
        (speech.until, speech.audiences) = (speech.until.max(until), speech.audiences | audiences);
    } else {
        stop_speaking(sim, id);
        let request = RequestKind::Speak { text: line.text.clone(), line: line.id.clone(), seconds };
        let ticket = motion::send_new_request(sim, id, request);
        *sim.state.agents.speech_mut(id) = Speech { since: now, until, priority: line.priority, audiences, ticket };
    }
    sim.hint_observers(|sim| Some(ObserverHint::RedactedLine(sim.pending.rule()?.line_redaction()?, !is_version)));
    let (text, audience) = (line.text.clone(), line.audience.clone());
    sim.emit(Some(id), None, EventKind::Said { text, line: line.id.clone(), audience });
}

pub(crate) fn stop_speaking(sim: &mut Sim<'_>, id: AgentId) {
    let speech = std::mem::take(sim.state.agents.speech_mut(id));
    if sim.state.tick < speech.until {
        motion::send_request(sim, id, speech.ticket, RequestKind::Withdraw);
    }
}
