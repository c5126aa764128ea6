//! Conversations between an activation's participants: one line at a time, beside whatever else they are doing.

use std::cell::RefCell;

use pique_core::action::Line;
use pique_core::{AgentId, Handle, Kind, Name, Random, Tick, key_of};
use pique_voice::script::{self, Conversation, Event, Globals, Host, Step, Variable};
use smallvec::SmallVec;

use super::{Context, Moment, Sim};
use crate::pack::{Binding, Effect, Talk};
use crate::{EventKind, Value};

/// Lines for empty roles and NPCs' choices take no time, so a script made of nothing else is held to this many a tick.
const STEPS_IN_A_TICK: u32 = 64;
/// How long a player has to choose, and a script waits for a cue, before it goes on without.
const PATIENCE_SECONDS: f64 = 30.0;

#[derive(Clone, Debug)]
pub(crate) enum Turn {
    /// The script can go on.
    Ready,
    /// A role has a line, which waits until these cues are given and its speaker is silent.
    Due {
        role: u32,
        line: Line,
        cues: Vec<Name>,
        gives_up_at: Tick,
        /// The participants that the script asked about on its way to the line.
        secrets: SmallVec<[AgentId; 2]>,
    },
    /// The line with this ticket is being spoken.
    Speaking(AgentId, u32),
    Choosing {
        player: AgentId,
        gives_up_at: Tick,
    },
}

#[derive(Clone, Debug)]
pub(crate) struct Talking {
    pub conversation: Option<Conversation>,
    pub turn: Turn,
    pub random: Random,
    /// Self in the script's actions.
    pub last_speaker: Option<AgentId>,
}

/// The world, as one script sees it.
struct Audience<'a, 'b> {
    sim: &'a mut Sim<'b>,
    talk: &'a Talk,
    activation: Handle,
    context: Context,
    random: &'a mut Random,
    awaited: Vec<Name>,
    secrets: RefCell<SmallVec<[AgentId; 2]>>,
}

impl Audience<'_, '_> {
    fn members(&self, role: usize) -> &[AgentId] {
        self.sim.state.activations.get(self.activation).map_or(&[], |group| &group.members[role])
    }

    fn value(&self, binding: Binding) -> Option<Value> {
        let (view, names) = (crate::View(self.sim.stage()), &self.sim.content.names);
        let first = |role: usize| view.agent(*self.members(role).first()?);
        if let Binding::Name(role) | Binding::Present(role) | Binding::Count(role) | Binding::AgentFact(role, _) =
            binding
        {
            let mut secrets = self.secrets.borrow_mut();
            let member = self.members(role).first().filter(|member| !secrets.contains(member));
            secrets.extend(member.copied());
        }
        match binding {
            Binding::Name(role) => Some(first(role)?.name().into()),
            Binding::Present(role) => Some(first(role).is_some().into()),
            Binding::Count(role) => Some((self.members(role).len() as f64).into()),
            Binding::AgentFact(role, fact) => first(role)?.fact(&names.agent_facts.names()[fact.index()]),
            Binding::WorldFact(fact) => view.fact(&names.world_facts.names()[fact.index()]),
            Binding::SourceFact(fact) => {
                let instance = self.sim.state.instances.get(self.context.source?)?;
                crate::InterestView::new(view.0, instance)
                    .fact(&names.interest_facts[instance.definition.index()].names()[fact.index()])
            }
        }
    }

    fn store(&mut self, binding: Binding, value: Value) -> Option<()> {
        let (by, code) = (&self.context, value.code());
        if let Value::Text(text) = &value {
            self.sim.keep_text(text);
        }
        match binding {
            Binding::AgentFact(role, fact) => {
                let id = *self.members(role).first()?;
                self.sim.set_agent_fact(id, fact, code, by);
            }
            Binding::WorldFact(fact) => self.sim.set_world_fact(fact, code, by),
            Binding::SourceFact(fact) => self.sim.set_instance_fact(by.source?, fact, code, by),
            Binding::Name(_) | Binding::Present(_) | Binding::Count(_) => {}
        }
        Some(())
    }
}

impl Host for Audience<'_, '_> {
    fn read(&self, variable: &Variable) -> Option<script::Value> {
        Some(match self.value(self.talk.variables[variable.index as usize]?) {
            Some(Value::Number(number)) if number.fract() == 0.0 && number.abs() < 1e15 => {
                script::Value::Int(number as i64)
            }
            Some(Value::Number(number)) => script::Value::Float(number),
            Some(Value::Bool(truth)) => script::Value::Bool(truth),
            Some(Value::Text(text)) => script::Value::Text(text.as_str().into()),
            _ => script::Value::Unset,
        })
    }

    fn write(&mut self, variable: &Variable, written: &script::Value) -> bool {
        let Some(binding) = self.talk.variables[variable.index as usize] else { return false };
        let Some(kind) = self.value(binding).map(|value| value.kind()) else { return true };
        let value = match (kind, written) {
            (Kind::Number, &script::Value::Int(number)) => Value::Number(number as f64),
            (Kind::Number, &script::Value::Float(number)) if number.is_finite() => Value::Number(number),
            (Kind::Bool, &script::Value::Bool(truth)) => Value::Bool(truth),
            (Kind::Text, script::Value::Text(text) | script::Value::Name(text)) => Value::from(&**text),
            _ => {
                let message = format!("`{}` is {kind}, so it was not set to {written}", variable.name);
                self.sim.warn(variable.written.unwrap_or_default(), message);
                return true;
            }
        };
        self.store(binding, value);
        true
    }

    fn event(&mut self, event: &Event, _: &[script::Value]) {
        match &self.talk.events[event.index as usize] {
            Effect::Cue(cue) => self.sim.give_cue(self.activation, cue),
            Effect::Await(cue) => self.awaited.push(cue.clone()),
            Effect::Run(action) => {
                self.sim.raise(&self.sim.content.actions[action.index()], self.context);
                // The rest of the script must see what it did.
                self.sim.settle();
            }
            Effect::Signal(name) => self.sim.signal(name, &self.context),
        }
    }

    fn globals(&mut self) -> &mut Globals {
        &mut self.sim.state.script_globals
    }

    fn random(&mut self) -> &mut Random {
        self.random
    }
}

impl<'a> Sim<'a> {
    fn talk_of(&self, activation: Handle) -> Option<&'a Talk> {
        let (handle, _) = self.subject_of(activation)?;
        self.content.talks[self.state.instances.get(handle)?.edition.index()].as_ref()
    }

    pub(super) fn start_talking(&mut self, activation: Handle) -> Option<()> {
        let (talk, (_, lead)) = (self.talk_of(activation)?, self.state.activations.get(activation)?.lead?);
        let random = self.stage().stream(self.state.agent(lead), key_of(talk.script.name())).keyed(self.state.tick);
        self.state
            .talking
            .insert(activation, Talking { conversation: None, turn: Turn::Ready, random, last_speaker: None });
        Some(())
    }

    /// Moves each conversation on, if its line has ended.
    pub(super) fn talk(&mut self) {
        let mut activations: Vec<Handle> = self.state.talking.keys().copied().collect();
        // Slots depend on what else there has been, and the order of events must not.
        activations.sort_by_key(|&handle| self.state.activations.get(handle).map(|activation| activation.serial));
        for activation in activations {
            for _ in 0..STEPS_IN_A_TICK {
                let Some(mut talking) = self.state.talking.remove(&activation) else { break };
                let has_moved_on = self.take_turn(activation, &mut talking);
                self.state.talking.extend(has_moved_on.map(|_| (activation, talking)));
                self.settle();
                if has_moved_on != Some(true) {
                    break;
                }
            }
        }
    }

    /// Whether the conversation got any further. `None` if it is over.
    fn take_turn(&mut self, activation: Handle, talking: &mut Talking) -> Option<bool> {
        let (group, now) = (self.state.activations.get(activation)?, self.state.tick);
        let speech = |id: AgentId| Some(&self.state.agents[id.index()].speech).filter(|speech| now < speech.until);
        talking.turn = match &talking.turn {
            Turn::Ready => self.advance_script(activation, talking)?,
            Turn::Speaking(id, ticket) if speech(*id).is_some_and(|speech| speech.ticket == *ticket) => {
                return Some(false);
            }
            Turn::Speaking(..) => Turn::Ready,
            Turn::Due { cues, gives_up_at, .. }
                if now < *gives_up_at && !cues.iter().all(|cue| group.cues.contains(cue)) =>
            {
                return Some(false);
            }
            // Nobody talks over another member's bark, for as long as patience lasts.
            Turn::Due { gives_up_at, .. } if now < *gives_up_at && group.everyone().any(|id| speech(id).is_some()) => {
                return Some(false);
            }
            Turn::Due { role, line, secrets, .. } => match group.members[*role as usize].first().copied() {
                Some(id) => {
                    talking.last_speaker = Some(id);
                    self.scratch.moment = Some(Moment { secrets: secrets.clone(), ..Moment::default() }.into());
                    self.say(id, line);
                    self.scratch.moment = None;
                    Turn::Speaking(id, self.state.agents[id.index()].speech.ticket)
                }
                None => Turn::Ready,
            },
            Turn::Choosing { player, gives_up_at }
                if now < *gives_up_at && group.everyone().any(|id| id == *player) =>
            {
                return Some(false);
            }
            Turn::Choosing { .. } => self.choose_by_chance(activation, talking)?,
        };
        Some(true)
    }

    fn choose_by_chance(&self, activation: Handle, talking: &mut Talking) -> Option<Turn> {
        let conversation = talking.conversation.as_mut()?;
        let choice = talking.random.below(conversation.choices_on_offer() as u32);
        conversation.choose(&self.talk_of(activation)?.script, choice as usize).ok().map(|()| Turn::Ready)
    }

    fn advance_script(&mut self, activation: Handle, talking: &mut Talking) -> Option<Turn> {
        let (talk, group) = (self.talk_of(activation)?, self.state.activations.get(activation)?);
        let own = talking.last_speaker.filter(|&last| group.everyone().any(|id| id == last)).unwrap_or(group.lead?.1);
        let (instance, player) = (group.instance, group.everyone().find(|id| self.state.agents[id.index()].is_player));
        let (context, gives_up_at) = (self.activation_context(own, activation), self.after(PATIENCE_SECONDS));
        let mut host = Audience {
            sim: self,
            talk,
            activation,
            context,
            random: &mut talking.random,
            awaited: Vec::new(),
            secrets: RefCell::default(),
        };
        let started =
            talking.conversation.take().map_or_else(|| Conversation::start(&talk.script, None, &mut host), Ok);
        let step =
            started.and_then(|conversation| talking.conversation.insert(conversation).advance(&talk.script, &mut host));
        let (cues, secrets) = (host.awaited, host.secrets.into_inner());
        match step {
            Ok(Step::Line(speech)) => {
                let line = Line { id: Some(Name::from(&*speech.line.id)), ..Line::plain(speech.text.into()) };
                Some(Turn::Due {
                    role: talk.speakers[speech.speaker.index as usize] as u32,
                    line,
                    cues,
                    gives_up_at,
                    secrets,
                })
            }
            Ok(Step::Choices(choices)) => {
                let Some(player) = player else { return self.choose_by_chance(activation, talking) };
                let choices = choices.into_iter().map(|choice| choice.text.into()).collect();
                self.emit(Some(player), Some(instance), EventKind::Offered { choices });
                Some(Turn::Choosing { player, gives_up_at })
            }
            Ok(_) => None,
            Err(fault) => {
                let problem = pique_core::source::Problem::from(fault);
                self.warn(problem.span, problem.message);
                None
            }
        }
    }

    /// Takes a choice for the player who was offered it. `None` if there is no such offer, or no such choice.
    pub fn choose(&mut self, id: AgentId, choice: u32) -> Option<()> {
        let is_his = |turn: &Turn| matches!(turn, Turn::Choosing { player, .. } if *player == id);
        let mut activations = self.state.agent(id)?.parts().map(|(_, part)| part.activation);
        let activation = activations
            .find(|activation| self.state.talking.get(activation).is_some_and(|talking| is_his(&talking.turn)))?;
        drop(activations);
        let (talk, talking) = (self.talk_of(activation)?, self.state.talking.get_mut(&activation)?);
        talking.conversation.as_mut()?.choose(&talk.script, choice as usize).ok()?;
        talking.turn = Turn::Ready;
        Some(())
    }

    /// Cuts off a leaver's line, if it is one of this conversation's.
    pub(super) fn stop_talking(&mut self, id: AgentId, activation: Handle) {
        let ticket = self.state.agents[id.index()].speech.ticket;
        if self
            .state
            .talking
            .get(&activation)
            .is_some_and(|it| matches!(it.turn, Turn::Speaking(who, own) if (who, own) == (id, ticket)))
        {
            self.stop_speaking(id);
        }
    }
}
