//! Conversations between an activation's participants: one line at a time, beside whatever else they are doing.

use pique_core::action::Line;
use pique_core::source::Problem;
use pique_core::{AgentId, Name, key_of};
use pique_voice::script::{Conversation, Step};

use super::script_host::ScriptHost;
use super::speech::{say, stop_speaking, would_be_chorus};
use crate::api::EventKind;
use crate::pack::BoundConversation;
use crate::sim::actions;
use crate::sim::ordered::Sim;
use crate::sim::query::{ShortList, SimView};
use crate::sim::state::{ActivationHandle, ActiveConversation, RuleContext, Turn};

/// Lines for empty roles and NPCs' choices take no time, so a script made of nothing else is held to this many a tick.
const TURNS_IN_A_TICK: u32 = 64;
/// How long a player has to choose, and how long a line waits for a cue, before the script goes on without.
const PATIENCE_SECONDS: f64 = 30.0;

/// The script of an activation's interest, if it has one.
fn script_of<'a>(sim: &Sim<'a>, activation: ActivationHandle) -> Option<&'a BoundConversation> {
    sim.content.conversations[sim.state.instance_of(activation)?.1.version.index()].as_ref()
}

/// The members of a role who take part in the conversation: all of them, or those within `earshot` of the lead.
pub(super) fn speakers(view: SimView<'_>, activation: ActivationHandle, role: usize) -> ShortList<AgentId> {
    let Some((running, (_, instance))) = view.state.activations.get(activation).zip(view.state.instance_of(activation))
    else {
        return ShortList::new();
    };
    let members = ShortList::from_slice(&running.members[role]);
    match view.definition(instance).earshot.zip(running.lead) {
        Some((range, (_, lead))) if members[..] != [lead] => {
            view.hearers(view.position(lead), range, members).map(|(id, _)| id).collect()
        }
        _ => members,
    }
}

fn no_chorus(view: SimView<'_>, activation: ActivationHandle) -> Option<f32> {
    view.definition(view.state.instance_of(activation)?.1).no_chorus
}

/// Starts the conversation of a new activation, if its interest has one.
pub(crate) fn start_conversation(sim: &mut Sim<'_>, activation: ActivationHandle) {
    let lead = sim.state.activations.get(activation).and_then(|running| running.lead);
    let Some((talk, (_, lead))) = script_of(sim, activation).zip(lead) else { return };
    let random = sim.view().random_stream(sim.state.agents.get(lead), key_of(talk.script.name())).keyed(sim.state.tick);
    let conversation = ActiveConversation { progress: None, turn: Turn::Ready, random, last_speaker: None };
    sim.state.dialogue.insert_conversation(activation, conversation);
}

/// Moves each conversation on, as far as it can go in this tick.
pub(crate) fn advance_conversations(sim: &mut Sim<'_>) {
    let mut activations: Vec<_> = sim.state.dialogue.talking_activations().collect();
    // Slots depend on what else there has been, and the order of events must not.
    activations.sort_by_key(|&handle| sim.state.activations.get(handle).map(|activation| activation.serial));
    for activation in activations {
        for _ in 0..TURNS_IN_A_TICK {
            // The conversation is taken out while it runs, since its script can do anything to the world.
            let Some(mut conversation) = sim.state.dialogue.remove_conversation(activation) else { break };
            let is_waiting = is_waiting(sim, activation, &conversation.turn);
            let next = if is_waiting { None } else { next_turn(sim, activation, &mut conversation) };
            let has_moved_on = next.map(|turn| conversation.turn = turn).is_some();
            if is_waiting || has_moved_on {
                sim.state.dialogue.insert_conversation(activation, conversation);
            }
            actions::flush_hooks(sim);
            if !has_moved_on {
                break;
            }
        }
    }
}

/// Whether a conversation has to stay as it is for now.
fn is_waiting(sim: &Sim<'_>, activation: ActivationHandle, turn: &Turn) -> bool {
    let (now, Some(running)) = (sim.state.tick, sim.state.activations.get(activation)) else { return false };
    let speech = |id: AgentId| Some(&sim.state.agents[id].speech).filter(|speech| now < speech.until);
    match turn {
        Turn::Ready => false,
        Turn::Speaking(id, ticket) => speech(*id).is_some_and(|speech| speech.ticket == *ticket),
        // Nobody talks over another member's bark, for as long as patience lasts.
        Turn::LineDue { role, line, cues, gives_up_at, .. } => {
            let view = sim.view();
            let is_chorus = |metres: f32| {
                let speakers = speakers(view, activation, *role as usize);
                speakers.first().is_some_and(|&id| would_be_chorus(view, id, &line.text, Some(metres)))
            };
            now < *gives_up_at
                && (!cues.iter().all(|cue| running.cues.contains(cue))
                    || running.everyone().any(|id| speech(id).is_some())
                    || no_chorus(view, activation).is_some_and(is_chorus))
        }
        Turn::Choosing { player, gives_up_at } => now < *gives_up_at && running.everyone().any(|id| id == *player),
    }
}

/// Ends the present turn, and gives the next. It gives `None` if the conversation is over.
fn next_turn(sim: &mut Sim<'_>, activation: ActivationHandle, conversation: &mut ActiveConversation) -> Option<Turn> {
    sim.state.activations.get(activation)?;
    match &conversation.turn {
        Turn::Ready => run_script(sim, activation, conversation),
        Turn::Speaking(..) => Some(Turn::Ready),
        Turn::Choosing { .. } => choose_at_random(sim, activation, conversation),
        Turn::LineDue { role, line, depends_on, .. } => {
            let Some(&id) = speakers(sim.view(), activation, *role as usize).first() else { return Some(Turn::Ready) };
            conversation.last_speaker = Some(id);
            // The line is spoken as if by a rule, so that observers redact it in the same way.
            let as_rule = RuleContext { depends_on: depends_on.clone(), ..RuleContext::default() };
            sim.pending.replace_rule(Some(as_rule.into()));
            // The line has waited already, so it must not be left out now. With a range of 0, others still wait for it.
            say(sim, id, &Line { no_chorus: no_chorus(sim.view(), activation).map(|_| 0.0), ..line.clone() });
            sim.pending.replace_rule(None);
            Some(Turn::Speaking(id, sim.state.agents[id].speech.ticket))
        }
    }
}

fn choose_at_random(
    sim: &Sim<'_>,
    activation: ActivationHandle,
    conversation: &mut ActiveConversation,
) -> Option<Turn> {
    let progress = conversation.progress.as_mut()?;
    let choice = conversation.random.below(progress.choices_on_offer() as u32);
    progress.choose(&script_of(sim, activation)?.script, choice as usize).ok().map(|()| Turn::Ready)
}

/// Runs the script on to its next line or choice.
fn run_script(sim: &mut Sim<'_>, activation: ActivationHandle, conversation: &mut ActiveConversation) -> Option<Turn> {
    let (talk, running) = (script_of(sim, activation)?, sim.state.activations.get(activation)?);
    let last_speaker = conversation.last_speaker.filter(|&last| running.everyone().any(|id| id == last));
    let own = last_speaker.unwrap_or(running.lead?.1);
    let (instance, player) = (running.instance, running.everyone().find(|&id| sim.state.agents[id].is_player));
    let (context, gives_up_at) = (actions::activation_context(sim, own, activation), sim.after(PATIENCE_SECONDS));

    let (random, (awaited_cues, depends_on)) = (&mut conversation.random, Default::default());
    let mut host = ScriptHost { sim, talk, activation, context, random, awaited_cues, depends_on };
    let started = conversation.progress.take().map_or_else(|| Conversation::start(&talk.script, None, &mut host), Ok);
    let step = started.and_then(|progress| conversation.progress.insert(progress).advance(&talk.script, &mut host));
    let (cues, depends_on) = (host.awaited_cues, host.depends_on.into_inner());
    match step {
        Ok(Step::Line(speech)) => {
            let line = Line { id: Some(Name::from(&*speech.line.id)), ..Line::plain(speech.text.into()) };
            let role = talk.speakers[speech.speaker.index as usize] as u32;
            Some(Turn::LineDue { role, line, cues, gives_up_at, depends_on })
        }
        Ok(Step::Choices(choices)) => {
            let Some(player) = player else { return choose_at_random(sim, activation, conversation) };
            let choices = choices.into_iter().map(|choice| choice.text.into()).collect();
            sim.emit(Some(player), Some(instance), EventKind::Offered { choices });
            Some(Turn::Choosing { player, gives_up_at })
        }
        Ok(_) => None,
        Err(error) => {
            let problem = Problem::from(error);
            sim.warn(problem.span, problem.message);
            None
        }
    }
}

/// Takes a choice for the player who was offered it. It gives `None` if there is no such offer, or no such choice.
pub(crate) fn take_choice(sim: &mut Sim<'_>, id: AgentId, choice: u32) -> Option<()> {
    let awaits_player = |&activation: &ActivationHandle| {
        let turn = sim.state.dialogue.conversation(activation).map(|conversation| &conversation.turn);
        matches!(turn, Some(Turn::Choosing { player, .. }) if *player == id)
    };
    let activation = sim.state.agents.get(id)?.held_roles().map(|(_, held)| held.activation).find(awaits_player)?;
    let (talk, conversation) = (script_of(sim, activation)?, sim.state.dialogue.conversation_mut(activation)?);
    conversation.progress.as_mut()?.choose(&talk.script, choice as usize).ok()?;
    conversation.turn = Turn::Ready;
    Some(())
}

/// Cuts off the line of an agent who is leaving an activation, if it is a line of that activation's conversation.
pub(crate) fn cut_conversation_line(sim: &mut Sim<'_>, id: AgentId, activation: ActivationHandle) {
    let turn = sim.state.dialogue.conversation(activation).map(|conversation| &conversation.turn);
    if matches!(turn, Some(&Turn::Speaking(who, ticket)) if (who, ticket) == (id, sim.state.agents[id].speech.ticket)) {
        stop_speaking(sim, id);
    }
}
