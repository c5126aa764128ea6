//! An agent speaks one line at a time.

use pique_core::action::{Audience, Line, Template};
use pique_core::expression::Party;
use pique_core::source::Span;
use pique_core::{AgentId, key_of};

use crate::api::{EventKind, Outcome, RequestKind, Subject};
use crate::sim::ordered::Sim;
use crate::sim::output::ObserverHint;
use crate::sim::query::SimView;
use crate::sim::state::{Context, RecentLine, Speech, Timer};
use crate::sim::{actions, motion};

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
    say_about(sim, id, line, Vec::new());
}

/// Fills a line's words in, and says it. A line that needs someone who is absent is not spoken.
pub(crate) fn say_template(sim: &mut Sim<'_>, id: AgentId, line: &Line, template: &Template, context: &Context) {
    let filled = actions::evaluate(sim, context, |evaluator, warnings| {
        let text = evaluator.fill(template, warnings);
        let absent = "a line was not spoken, because what it names here is absent";
        let text = text.map_err(|expression| warnings.add(expression.span(), absent)).ok()?;
        let parties = template.parts.iter().flat_map(|part| part.1.reads()).flat_map(|read| read.parties());
        let subjects = parties.filter_map(|party| match party {
            Party::Agent(who) => evaluator.id_of(&who).map(Subject::Agent),
            Party::Instance(which) => Some(Subject::Interest(evaluator.instance(&which)?.1.id)),
            _ => None,
        });
        Some((text, subjects.collect()))
    });
    if let Some((text, subjects)) = filled {
        say_about(sim, id, &Line { text: text.into(), ..line.clone() }, subjects);
    }
}

/// [`say`], for a line that another side hears only if it sees all of these subjects.
fn say_about(sim: &mut Sim<'_>, id: AgentId, line: &Line, subjects: Vec<Subject>) {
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
    let mut until = sim.after(seconds);
    if is_version {
        let speech = sim.state.agents.speech_mut(id);
        (speech.until, speech.audiences) = (speech.until.max(until), speech.audiences | audiences);
    } else {
        stop_speaking(sim, id);
        let request = RequestKind::Speak { text: line.text.clone(), line: line.id.clone(), seconds };
        let ticket = motion::send_new_request(sim, id, request);
        if sim.state.dialogue.has_recorded_voices() {
            until = sim.after(seconds + sim.setup.settings.ticket_timeout);
            sim.state.timers.set(until, Timer::Ticket(id, ticket));
        }
        *sim.state.agents.speech_mut(id) = Speech { since: now, until, priority: line.priority, audiences, ticket };
    }
    sim.hint_observers(|sim| Some(ObserverHint::RedactedLine(sim.pending.rule()?.line_redaction()?, !is_version)));
    sim.hint_observers(|_| (!subjects.is_empty()).then_some(ObserverHint::LineAbout(id, subjects)));
    let (text, audience) = (line.text.clone(), line.audience.clone());
    sim.emit(Some(id), None, EventKind::Said { text, line: line.id.clone(), audience });
}

pub(crate) fn stop_speaking(sim: &mut Sim<'_>, id: AgentId) {
    let speech = std::mem::take(sim.state.agents.speech_mut(id));
    if sim.state.tick < speech.until {
        motion::send_speech_withdrawal(sim, id, speech.ticket);
    }
}

/// Ends the line that the game has answered. If it has no recording of the line, that lasts as long as any other.
pub(crate) fn answer_line(sim: &mut Sim<'_>, id: AgentId, number: u32, outcome: Outcome) {
    let (state, speech) = (&*sim.state, &sim.state.agents[id].speech);
    if let Some(&RequestKind::Speak { seconds, .. }) = state.open_requests.get(id, number)
        && speech.ticket == number
    {
        let has_no_recording = outcome == Outcome::Failed && state.dialogue.has_recorded_voices();
        let until = if has_no_recording { sim.setup.rate.after(speech.since, seconds).min(speech.until) } else { 0 };
        sim.state.agents.speech_mut(id).until = until;
    }
}

/// Reports a recorded line whose time is up, if the game has not answered it.
pub(crate) fn time_out_line(sim: &mut Sim<'_>, id: AgentId, number: u32) {
    let agent = &sim.state.agents[id];
    if agent.speech.ticket == number && agent.speech.until >= sim.state.tick {
        let message = format!("the game did not answer a line of `{}`'s in time, so it was ended", agent.name);
        sim.warn(Span::NOWHERE, message);
        sim.state.agents.speech_mut(id).until = 0;
        motion::send_speech_withdrawal(sim, id, number);
    }
}
