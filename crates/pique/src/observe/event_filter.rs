//! Filters a tick's events down to those that a side may know of, and removes hidden details from them.

use std::collections::{BTreeMap, BTreeSet};

use pique_core::action::Audience;
use pique_core::{AgentId, Name};

use super::EntityKey;
use super::snapshot::ViewSnapshot;
use super::update::Mention;
use super::visibility::Side;
use crate::api::{AgentRef, Event, EventKind, InterestId, InterestRef, Subject, UntimedEvent, Viewpoint};
use crate::sim::host::View;
use crate::sim::output::{ObserverHint, Output};
use crate::sim::state::{LineRedaction, LineVersion};

/// Events whose ids are [`Mention`]s, and the entities that they mention but that are out of view.
#[derive(Default)]
pub(super) struct FilteredEvents {
    pub events: Vec<UntimedEvent>,
    pub out_of_view: Vec<EntityKey>,
}

pub(super) struct EventFilter<'a> {
    side: Side<'a>,
    now: &'a ViewSnapshot,
    /// The entities that were seen to be removed in this tick, each with its index in the previous snapshot.
    removed: &'a BTreeMap<EntityKey, u32>,
    heard: BTreeSet<InterestId>,
    /// The instances that a member of the side was involved with in this tick.
    own: BTreeSet<InterestId>,
    /// The instances that someone in view has joined or left in this tick.
    attended: BTreeSet<InterestId>,
    output: FilteredEvents,
}

impl<'a> EventFilter<'a> {
    /// Filters the events of `out`, starting at the index `first`.
    pub fn run(
        side: Side<'a>,
        now: &'a ViewSnapshot,
        removed: &'a BTreeMap<EntityKey, u32>,
        out: &Output,
        first: u32,
    ) -> FilteredEvents {
        let (heard, own, attended, output) = Default::default();
        let mut filter = Self { side, now, removed, heard, own, attended, output };
        let (events, mut redactions, mut sounds) =
            ((0..).zip(&out.events).skip(first as usize), BTreeMap::new(), Vec::new());
        let mut unheard = BTreeSet::new();
        for (index, hint) in out.hints.iter().filter(|(index, _)| *index >= first) {
            match hint {
                ObserverHint::RedactedLine(redaction, is_first) => {
                    _ = redactions.insert(*index, (&**redaction, *is_first))
                }
                ObserverHint::LineAbout(speaker, subjects) => {
                    if filter.is_other_side(*speaker)
                        && subjects.iter().any(|&it| filter.seen(EntityKey::Subject(it)).is_none())
                    {
                        unheard.insert(*index);
                    }
                }
                ObserverHint::Sound(interest, at, range) => {
                    if !side.is_hidden_by_game(Subject::Interest(interest.id)) && side.hears(*at, *range) {
                        filter.heard.insert(interest.id);
                        sounds.push((interest, *at));
                    }
                }
            }
        }
        if !side.is_spectator() {
            events.clone().for_each(|(_, event)| filter.record_involvement(event));
        }
        for (index, event) in events.filter(|(index, _)| !unheard.contains(index)) {
            let visible = filter.filter_event(event, redactions.get(&index).copied());
            filter.output.events.extend(visible);
        }
        for (interest, at) in sounds {
            let interest = Some(filter.mention_interest(interest));
            filter.output.events.push(UntimedEvent { agent: None, interest, kind: EventKind::Heard { at: at.into() } });
        }
        filter.output
    }

    fn record_involvement(&mut self, event: &Event) {
        let Some(interest) = event.about_interest().map(|interest| interest.id) else { return };
        let mut involved: Vec<AgentId> = event.agent.iter().map(|agent| agent.id).collect();
        let mut former = None;
        if let EventKind::Retargeted { from } = event.kind {
            let instance = View::new(self.side.view).interest(interest);
            involved.extend(instance.into_iter().flat_map(|instance| instance.participants()).map(|(id, _)| id));
            former = Some(from);
        }
        if involved.iter().any(|&id| self.side.has_member(id)) {
            self.own.extend(former.into_iter().chain([interest]));
        }
        let takes_part = former.is_some() || matches!(event.kind, EventKind::Joined { .. } | EventKind::Left { .. });
        if takes_part && involved.iter().any(|&id| self.sees_agent(id)) {
            self.attended.insert(interest);
        }
    }

    /// The mention of an entity that is in view, or was in view until its removal in this tick.
    fn seen(&self, key: EntityKey) -> Option<Mention> {
        self.now.in_view(key).map(Mention::Now).or_else(|| self.removed.get(&key).copied().map(Mention::Before))
    }

    fn mention(&mut self, key: EntityKey) -> Mention {
        self.seen(key).unwrap_or_else(|| {
            self.output.out_of_view.push(key);
            Mention::OutOfView(self.output.out_of_view.len() as u32 - 1)
        })
    }

    /// Replaces an agent's id with a mention. The name is sent only if the replica does not hold the agent.
    fn mention_agent(&mut self, agent: &AgentRef) -> AgentRef {
        let mention = self.mention(EntityKey::agent(agent.id));
        let own_name = || {
            self.side
                .view
                .state
                .agents
                .get_even_if_gone(agent.id)
                .map_or(agent.name.clone(), |it| self.side.name_of(it))
        };
        let name = if matches!(mention, Mention::OutOfView(_)) { own_name() } else { Name::default() };
        AgentRef { id: AgentId::from_bits(mention.to_bits()), name }
    }

    fn mention_interest(&mut self, interest: &InterestRef) -> InterestRef {
        let mention = self.mention(EntityKey::interest(interest.id));
        let name = if matches!(mention, Mention::OutOfView(_)) { interest.name.clone() } else { Name::default() };
        InterestRef { id: InterestId(mention.to_bits()), name, label: interest.label.clone() }
    }

    fn sees_agent(&self, id: AgentId) -> bool {
        self.side.is_spectator() || self.seen(EntityKey::agent(id)).is_some()
    }

    fn senses_interest(&self, id: InterestId) -> bool {
        self.side.is_spectator() || self.seen(EntityKey::interest(id)).is_some() || self.heard.contains(&id)
    }

    fn knows_interest(&self, id: InterestId) -> bool {
        self.senses_interest(id) || self.own.contains(&id)
    }

    fn filter_event(&mut self, event: &Event, redaction: Option<(&LineRedaction, bool)>) -> Option<UntimedEvent> {
        let mut kind = match (&event.kind, &event.agent) {
            (EventKind::Said { .. }, Some(speaker)) => self.line(&event.kind, speaker.id, redaction)?,
            (kind, _) if self.side.is_spectator() => kind.clone(),
            (EventKind::Door { .. } | EventKind::Light { .. }, _) => self.filter_fixture_event(&event.kind)?,
            (EventKind::DoorRequested { .. } | EventKind::LightRequested { .. }, _)
            | (EventKind::Signal { .. }, None) => return None,
            (_, Some(agent)) => self.filter_agent_event(event, agent.id)?,
            (_, None) => self.filter_interest_event(&event.kind, event.interest.as_ref()?.id)?,
        };
        match &mut kind {
            EventKind::Saw { target } | EventKind::Lost { target: Some(target), .. } => {
                *target = self.mention_agent(target)
            }
            EventKind::Spawned { parent: Some(other), .. } | EventKind::Retargeted { from: other } => {
                *other = InterestId(self.mention(EntityKey::interest(*other)).to_bits());
            }
            _ => {}
        }
        let is_named = |agent: &&AgentRef| self.sees_agent(agent.id) || matches!(kind, EventKind::Pinged { .. });
        let agent = event.agent.as_ref().filter(is_named).map(|agent| self.mention_agent(agent));
        let interest = event.interest.as_ref().filter(|interest| self.knows_interest(interest.id));
        Some(UntimedEvent { agent, interest: interest.map(|interest| self.mention_interest(interest)), kind })
    }

    fn filter_fixture_event(&self, kind: &EventKind) -> Option<EventKind> {
        let level = self.side.view.setup.level()?;
        let key = match kind {
            EventKind::Door { name, .. } => EntityKey::Door(level.door_named(name)?.0),
            EventKind::Light { name, .. } => EntityKey::Light(level.light_named(name)?.0),
            _ => return None,
        };
        self.seen(key).map(|_| kind.clone())
    }

    fn filter_interest_event(&self, kind: &EventKind, id: InterestId) -> Option<EventKind> {
        let is_visible = match kind {
            EventKind::Spawned { at, parent } if self.senses_interest(id) => {
                // The instance may have been carried into view since, and its spawn point may be hidden.
                let at = self
                    .now
                    .get(EntityKey::interest(id))
                    .filter(|_| !self.heard.contains(&id))
                    .map_or(*at, |it| it.state.position);
                return Some(EventKind::Spawned { at, parent: parent.filter(|&parent| self.knows_interest(parent)) });
            }
            EventKind::Spawned { .. } => false,
            // The duplicate may have been spawned anywhere nearby, so only its sound can reveal the merge.
            EventKind::Merged { .. } => self.heard.contains(&id),
            EventKind::Removed { .. } => self.seen(EntityKey::interest(id)).is_some() || self.own.contains(&id),
            EventKind::Retargeted { from } if !self.knows_interest(*from) => false,
            // An activation is visible only through the agents that take part in it.
            _ => self.attended.contains(&id) && self.knows_interest(id),
        };
        is_visible.then(|| kind.clone())
    }

    fn filter_agent_event(&self, event: &Event, id: AgentId) -> Option<EventKind> {
        let mut kind = event.kind.clone();
        if let EventKind::Pinged { .. } = kind {
            return matches!(self.audience_to(id), Some(Audience::Speaker | Audience::Allies)).then_some(kind);
        }
        if let EventKind::ObjectiveDone { .. } | EventKind::MissionWon { .. } | EventKind::MissionLost { .. } = kind {
            return self.side.has_member(id).then_some(kind);
        }
        self.seen(EntityKey::agent(id))?;
        let is_own = self.side.has_member(id);
        let interest = event.interest.as_ref().map(|interest| interest.id);
        let is_at_seen_interest = interest.is_some_and(|interest| self.seen(EntityKey::interest(interest)).is_some());
        let place_of =
            |key: EntityKey| self.now.in_view(key).map(|index| self.now.entries[index as usize].state.position);
        match &mut kind {
            EventKind::Saw { target } if !self.sees_agent(target.id) => return None,
            EventKind::Lost { target, .. } if is_own => _ = target.take_if(|target| !self.sees_agent(target.id)),
            // The signal's own position may be that of a hidden agent who triggered it.
            EventKind::Signal { at, .. } => *at = self.side.view.position(id).into(),
            _ if is_own => {}
            // The events below happen in the mind of another side's agent. Each is dropped if its other party is
            // hidden.
            EventKind::Lost { target, at } => *at = place_of(EntityKey::agent(target.as_ref()?.id))?,
            EventKind::Perceived { apparent, .. } => *apparent = place_of(EntityKey::interest(interest?))?,
            EventKind::Joined { .. }
            | EventKind::Left { .. }
            | EventKind::Refused { .. }
            | EventKind::Queued { .. }
            | EventKind::PickedUp { .. }
            | EventKind::PutDown { .. }
                if !is_at_seen_interest =>
            {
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

    /// Which of a speaker's audiences the side belongs to.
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

    fn is_other_side(&self, speaker: AgentId) -> bool {
        self.side.view.state.agents.get_even_if_gone(speaker).map(|it| it.faction) != self.side.faction
    }

    /// The line that the side hears, which for another side is picked against what that side perceives.
    fn line(&self, said: &EventKind, speaker: AgentId, redaction: Option<(&LineRedaction, bool)>) -> Option<EventKind> {
        let EventKind::Said { audience, .. } = said else { return None };
        let own = self.audience_to(speaker).filter(|_| self.sees_agent(speaker))?;
        if let Some((redaction, is_first)) = redaction.filter(|_| self.is_other_side(speaker)) {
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
