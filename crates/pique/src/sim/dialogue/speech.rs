//! An agent speaks one line at a time.

use pique_core::action::{Audience, Line};
use pique_core::{AgentId, key_of};

use crate::api::{EventKind, RequestKind};
use crate::sim::motion;
use crate::sim::ordered::Sim;
use crate::sim::output::ObserverHint;
use crate::sim::query::SimView;
use crate::sim::state::{RecentLine, Speech};

/// Lines that begin within this many seconds of each other are a chorus.
const CHORUS_SECONDS: f64 = 1.0;

/// The bit of an audience in [`Speech::audiences`].
pub(super) fn audience_bit(audience: Audience) -> u8 {
    1 << audience as u8
}

/// Whether anyone within `no_chorus` metres of an agent has just begun a line with these words.
pub(super) fn would_be_chorus(view: SimView<'_>, id: AgentId, text: &str, no_chorus: Option<f32>) -> bool {
    no_chorus.is_some_and(|metres| {
        let (key, here) = (key_of(text), view.position(id));
        view.state
            .dialogue
            .recent_lines(view.state.tick)
            .any(|it| it.key == key && it.position.distance(here) <= metres)
    })
}

/// Starts a line, unless the agent is speaking one that this cannot cut in on, or it would be said in chorus.
pub(crate) fn say(sim: &mut Sim<'_>, id: AgentId, line: &Line) {
    let (agent, now) = (&sim.state.agents[id], sim.state.tick);
    let audiences = line.audience.iter().fold(0, |bits, &audience| bits | audience_bit(audience));
    // Lines that start in the same tick for different audiences are versions of one line.
    let is_version = now < agent.speech.until && agent.speech.since == now && agent.speech.audiences & audiences == 0;
    if !is_version
        && (!agent.can_speak(line.priority, now) || would_be_chorus(sim.view(), id, &line.text, line.no_chorus))
    {
        return;
    }
    if line.no_chorus.is_some() {
        let (position, until) = (sim.view().position(id), sim.after(CHORUS_SECONDS));
        sim.state.dialogue.add_recent_line(RecentLine { key: key_of(line.text.as_str()), position, until }, now);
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
