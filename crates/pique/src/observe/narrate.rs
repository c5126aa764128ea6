//! Which of a tick's events a side may know, with whatever is hidden from it left out.

use std::collections::{BTreeMap, BTreeSet};

use pique_core::action::Audience;
use pique_core::{AgentId, Name};

use super::Thing;
use super::look::Side;
use super::shown::Picture;
use super::update::Mention;
use crate::api::{AgentRef, Event, EventKind, InterestId, InterestRef, Subject, UntimedEvent, Viewpoint};
use crate::sim::host::View;
use crate::sim::output::{ObserverHint, Output};
use crate::sim::state::{LineRedaction, LineVersion};

/// Events whose ids are [`Mention`]s, and the things that those mention in passing.
#[derive(Default)]
pub(super) struct Narration {
    pub events: Vec<UntimedEvent>,
    pub passing: Vec<Thing>,
}

pub(super) struct Narrator<'a> {
    side: Side<'a>,
    now: &'a Picture,
    /// The things that were seen to end in this tick, each with its rank in the last picture.
    ended: &'a BTreeMap<Thing, u32>,
    heard: BTreeSet<InterestId>,
    /// The instances that a member has had to do with in this tick.
    own: BTreeSet<InterestId>,
    /// The instances that someone in view has joined or left in this tick.
    attended: BTreeSet<InterestId>,
    told: Narration,
}

impl<'a> Narrator<'a> {
    /// Tells the events of `out` from the one at `first` on.
    pub fn narrate(
        side: Side<'a>,
        now: &'a Picture,
        ended: &'a BTreeMap<Thing, u32>,
        out: &Output,
        first: u32,
    ) -> Narration {
        let (heard, own, attended, told) = Default::default();
        let mut narrator = Self { side, now, ended, heard, own, attended, told };
        let (events, mut redactions, mut sounds) =
            ((0..).zip(&out.events).skip(first as usize), BTreeMap::new(), Vec::new());
        for (index, hint) in out.hints.iter().filter(|(index, _)| *index >= first) {
            match hint {
                ObserverHint::RedactedLine(redaction, is_first) => {
                    _ = redactions.insert(*index, (&**redaction, *is_first))
                }
                ObserverHint::Sound(interest, at, range) => {
                    if !side.is_hidden_by_game(Subject::Interest(interest.id)) && side.hears(*at, *range) {
                        narrator.heard.insert(interest.id);
                        sounds.push((interest, *at));
                    }
                }
            }
        }
        if !side.is_spectator() {
            events.clone().for_each(|(_, event)| narrator.note_dealings(event));
        }
        for (index, event) in events {
            let told = narrator.tell(event, redactions.get(&index).copied());
            narrator.told.events.extend(told);
        }
        for (interest, at) in sounds {
            let interest = Some(narrator.mention_interest(interest));
            narrator.told.events.push(UntimedEvent { agent: None, interest, kind: EventKind::Heard { at: at.into() } });
        }
        narrator.told
    }

    fn note_dealings(&mut self, event: &Event) {
        let Some(interest) = event.interest.as_ref().map(|interest| interest.id) else { return };
        let mut dealers: Vec<AgentId> = event.agent.iter().map(|agent| agent.id).collect();
        let mut former = None;
        if let EventKind::Retargeted { from } = event.kind {
            let instance = View(self.side.view).interest(interest);
            dealers.extend(instance.into_iter().flat_map(|instance| instance.participants()).map(|(id, _)| id));
            former = Some(from);
        }
        if dealers.iter().any(|&id| self.side.has_member(id)) {
            self.own.extend(former.into_iter().chain([interest]));
        }
        let takes_part = former.is_some() || matches!(event.kind, EventKind::Joined { .. } | EventKind::Left { .. });
        if takes_part && dealers.iter().any(|&id| self.sees_agent(id)) {
            self.attended.insert(interest);
        }
    }

    /// How something that is in view, or was until it ended, is mentioned.
    fn seen(&self, thing: Thing) -> Option<Mention> {
        self.now.in_view(thing).map(Mention::Now).or_else(|| self.ended.get(&thing).copied().map(Mention::Before))
    }

    fn mention(&mut self, thing: Thing) -> Mention {
        self.seen(thing).unwrap_or_else(|| {
            self.told.passing.push(thing);
            Mention::Passing(self.told.passing.len() as u32 - 1)
        })
    }

    /// The replica has the names of what it holds.
    fn mention_agent(&mut self, agent: &AgentRef) -> AgentRef {
        let mention = self.mention(Thing::agent(agent.id));
        let own_name = || {
            self.side
                .view
                .state
                .agents
                .get_even_if_gone(agent.id)
                .map_or(agent.name.clone(), |it| self.side.name_of(it))
        };
        let name = if matches!(mention, Mention::Passing(_)) { own_name() } else { Name::default() };
        AgentRef { id: AgentId::from_bits(mention.to_bits()), name }
    }

    fn mention_interest(&mut self, interest: &InterestRef) -> InterestRef {
        let mention = self.mention(Thing::interest(interest.id));
        let name = if matches!(mention, Mention::Passing(_)) { interest.name.clone() } else { Name::default() };
        InterestRef { id: InterestId(mention.to_bits()), name, label: interest.label.clone() }
    }

    fn sees_agent(&self, id: AgentId) -> bool {
        self.side.is_spectator() || self.seen(Thing::agent(id)).is_some()
    }

    fn senses_interest(&self, id: InterestId) -> bool {
        self.side.is_spectator() || self.seen(Thing::interest(id)).is_some() || self.heard.contains(&id)
    }

    fn knows_interest(&self, id: InterestId) -> bool {
        self.senses_interest(id) || self.own.contains(&id)
    }

    fn tell(&mut self, event: &Event, redaction: Option<(&LineRedaction, bool)>) -> Option<UntimedEvent> {
        let mut kind = match (&event.kind, &event.agent) {
            (EventKind::Said { .. }, Some(speaker)) => self.line(&event.kind, speaker.id, redaction)?,
            (kind, _) if self.side.is_spectator() => kind.clone(),
            (EventKind::Door { .. } | EventKind::Light { .. }, _) => self.of_fixture(&event.kind)?,
            (_, Some(agent)) => self.of_agent(event, agent.id)?,
            (_, None) => self.of_interest(&event.kind, event.interest.as_ref()?.id)?,
        };
        match &mut kind {
            EventKind::Saw { target } | EventKind::Lost { target: Some(target), .. } => {
                *target = self.mention_agent(target)
            }
            EventKind::Spawned { parent: Some(other), .. } | EventKind::Retargeted { from: other } => {
                *other = InterestId(self.mention(Thing::interest(*other)).to_bits());
            }
            _ => {}
        }
        let is_named = |agent: &&AgentRef| self.sees_agent(agent.id) || matches!(kind, EventKind::Pinged { .. });
        let agent = event.agent.as_ref().filter(is_named).map(|agent| self.mention_agent(agent));
        let interest = event.interest.as_ref().filter(|interest| self.knows_interest(interest.id));
        Some(UntimedEvent { agent, interest: interest.map(|interest| self.mention_interest(interest)), kind })
    }

    fn of_fixture(&self, kind: &EventKind) -> Option<EventKind> {
        let level = self.side.view.setup.level()?;
        let thing = match kind {
            EventKind::Door { name, .. } => Thing::Door(level.door_named(name)?.0),
            EventKind::Light { name, .. } => Thing::Light(level.light_named(name)?.0),
            _ => return None,
        };
        self.seen(thing).map(|_| kind.clone())
    }

    fn of_interest(&self, kind: &EventKind, id: InterestId) -> Option<EventKind> {
        let is_told = match kind {
            EventKind::Spawned { at, parent } if self.senses_interest(id) => {
                // It may have been carried off since, into view from somewhere that is not.
                let at = self
                    .now
                    .get(Thing::interest(id))
                    .filter(|_| !self.heard.contains(&id))
                    .map_or(*at, |it| it.figure.position);
                return Some(EventKind::Spawned { at, parent: parent.filter(|&parent| self.knows_interest(parent)) });
            }
            EventKind::Spawned { .. } => false,
            // A like instance may have been spawned anywhere near, and only its sound would tell.
            EventKind::Merged { .. } => self.heard.contains(&id),
            EventKind::Removed { .. } => self.seen(Thing::interest(id)).is_some() || self.own.contains(&id),
            EventKind::Retargeted { from } if !self.knows_interest(*from) => false,
            // An activation shows only in those who take part.
            _ => self.attended.contains(&id) && self.knows_interest(id),
        };
        is_told.then(|| kind.clone())
    }

    fn of_agent(&self, event: &Event, id: AgentId) -> Option<EventKind> {
        let mut kind = event.kind.clone();
        if let EventKind::Pinged { .. } = kind {
            return matches!(self.audience_to(id), Some(Audience::Speaker | Audience::Allies)).then_some(kind);
        }
        self.seen(Thing::agent(id))?;
        let is_own = self.side.has_member(id);
        let interest = event.interest.as_ref().map(|interest| interest.id);
        let is_at_seen_interest = interest.is_some_and(|interest| self.seen(Thing::interest(interest)).is_some());
        let place_of = |thing: Thing| self.now.in_view(thing).map(|rank| self.now.shown[rank as usize].figure.position);
        match &mut kind {
            EventKind::Saw { target } if !self.sees_agent(target.id) => return None,
            EventKind::Lost { target, .. } if is_own => _ = target.take_if(|target| !self.sees_agent(target.id)),
            // Its context may be where a hidden agent stands who set it off.
            EventKind::Signal { at, .. } => *at = self.side.view.position(id).into(),
            _ if is_own => {}
            // What follows is in another's mind, and is not told at all if its other party is hidden.
            EventKind::Lost { target, at } => *at = place_of(Thing::agent(target.as_ref()?.id))?,
            EventKind::Perceived { apparent, .. } => *apparent = place_of(Thing::interest(interest?))?,
            EventKind::Joined { .. } | EventKind::Left { .. } | EventKind::Refused { .. } if !is_at_seen_interest => {
                return None;
            }
            EventKind::Offered { .. } => return None,
            EventKind::Interacted { role, .. } if !interest.is_some_and(|it| self.knows_interest(it)) => {
                *role = Name::default()
            }
            _ => {}
        }
        Some(kind)
    }

    /// What the side is to a speaker.
    fn audience_to(&self, speaker: AgentId) -> Option<Audience> {
        let (side, view) = (self.side, self.side.view);
        Some(match side.viewpoint {
            Viewpoint::Spectator => Audience::Spectators,
            Viewpoint::Agent(own) if *own == speaker => Audience::Speaker,
            _ if view
                .content
                .factions
                .are_allies(view.state.agents.get_even_if_gone(speaker)?.faction, side.faction?) =>
            {
                Audience::Allies
            }
            _ => Audience::Enemies,
        })
    }

    /// The line that the side hears, which for another side is picked against what that side perceives.
    fn line(&self, said: &EventKind, speaker: AgentId, redaction: Option<(&LineRedaction, bool)>) -> Option<EventKind> {
        let EventKind::Said { audience, .. } = said else { return None };
        let own = self.audience_to(speaker).filter(|_| self.sees_agent(speaker))?;
        let is_other_side =
            self.side.view.state.agents.get_even_if_gone(speaker).map(|it| it.faction) != self.side.faction;
        if let Some((redaction, is_first)) = redaction.filter(|_| is_other_side) {
            let hidden = redaction
                .parties
                .iter()
                .rev()
                .fold(0usize, |bits, &id| bits.saturating_mul(2) | usize::from(!self.sees_agent(id)));
            if hidden != 0
                && let LineVersion::Other(lines) = redaction.versions.get(hidden - 1)?
            {
                let line = lines.iter().find(|line| is_first && line.audience.contains(&own))?;
                return Some(EventKind::Said {
                    text: line.text.clone(),
                    audience: line.audience.clone(),
                    line: line.id.clone(),
                });
            }
        }
        audience.contains(&own).then(|| said.clone())
    }
}
