//! A client's copy of what its observer can see.

use std::collections::BTreeMap;

use pique_core::{AgentId, Name, Rate, Tick};

use super::entity::Entity;
use super::update::{Basis, Body, Mention, Piece, Update, UpdateError};
use crate::api::{AgentRef, EntityId, EntityKind, Event, EventKind, InterestId, InterestRef, UntimedEvent};

/// What one observer can see, kept up by its [`Update`]s. It needs no pack and no world.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Replica {
    /// The tick and the link of the last update, and the server's rate.
    place: Option<(Tick, u32, Rate)>,
    /// In the order in which updates count them.
    entities: Vec<Entity>,
    ranks: Ranks,
    last_known: BTreeMap<EntityId, (Entity, Tick)>,
    events: Vec<Event>,
}

/// Each id with its rank, by id.
#[derive(Clone, Debug, Default, PartialEq)]
struct Ranks(Vec<(EntityId, u32)>);

impl Ranks {
    /// `None` if an id stands twice.
    fn of(entities: &[Entity]) -> Option<Self> {
        let mut ranks: Vec<_> = entities.iter().map(Entity::id).zip(0..).collect();
        ranks.sort_unstable();
        ranks.windows(2).all(|candidate| candidate[0].0 != candidate[1].0).then_some(Self(ranks))
    }

    fn get(&self, id: EntityId) -> Option<usize> {
        self.0.binary_search_by_key(&id, |entry| entry.0).ok().map(|index| self.0[index].1 as usize)
    }
}

/// An update, read in full and found sound.
struct Next {
    entities: Vec<Entity>,
    ranks: Ranks,
    /// By old rank, whether it was seen to end.
    has_ended: Vec<bool>,
    events: Vec<UntimedEvent>,
}

impl Replica {
    /// Applies the next update of its stream, or a whole one. On an error nothing changes.
    pub fn apply(&mut self, update: &Update) -> Result<(), UpdateError> {
        let (rate, old) = match (update.basis, self.place) {
            (_, Some((replica, ..))) if update.tick <= replica => {
                return Err(UpdateError::Stale { update: update.tick, replica });
            }
            (Basis::Whole(_, rate), _) => (Rate::new(rate.per_second()).ok_or(UpdateError::Damaged)?, &[][..]),
            (Basis::After(link), Some((_, own, rate))) if link == own => (rate, &self.entities[..]),
            (Basis::After(_), _) => return Err(UpdateError::Gap(update.tick)),
        };
        let next = read(update, old).ok_or(UpdateError::Damaged)?;
        // With no gap, whatever has vanished was in view up to the tick before.
        let seen_until = if update.is_whole() { self.tick().unwrap_or(0) } else { update.tick - 1 };
        let events = self.take_in(next, seen_until);
        self.events = events.into_iter().map(|event| event.at(update.tick, rate)).collect();
        self.place = Some((update.tick, update.link(), rate));
        Ok(())
    }

    /// Makes the change, and gives its events: what came and moved, what happened, and then what went.
    fn take_in(
        &mut self,
        Next { entities, ranks, has_ended, events: told }: Next,
        seen_until: Tick,
    ) -> Vec<UntimedEvent> {
        let mut events = Vec::new();
        // An owner's position comes before the dependent that needs it.
        let (placeholders, others): (Vec<_>, Vec<_>) = entities.iter().partition(|entity| entity.is_placeholder());
        for entity in placeholders.into_iter().chain(others) {
            let (old, at) = (self.entity(entity.id), entity.position());
            let mut tell = |kind| events.push(about(entity, kind));
            match old.filter(|old| old.is_placeholder() == entity.is_placeholder()) {
                Some(old) if old.position() == at => continue,
                Some(_) => {
                    tell(EventKind::Moved { entity: entity.reference(), at });
                    continue;
                }
                None if entity.is_placeholder() => {
                    old.into_iter().for_each(|old| tell(EventKind::Vanished { entity: old.reference() }));
                    tell(EventKind::Placeholder { entity: entity.reference() });
                    tell(EventKind::Moved { entity: entity.reference(), at });
                }
                None => tell(EventKind::Appeared { entity: entity.reference(), at }),
            }
            self.last_known.remove(&entity.id);
        }
        events.extend(told);
        for (rank, old) in std::mem::replace(&mut self.entities, entities).into_iter().enumerate() {
            if ranks.get(old.id).is_none() {
                events.push(about(&old, EventKind::Vanished { entity: old.reference() }));
                self.last_known.extend((has_ended.get(rank) != Some(&true)).then_some((old.id, (old, seen_until))));
            }
        }
        self.ranks = ranks;
        events
    }

    /// The tick of the last update, if it has had one. A tick in which nothing changed has no update.
    pub fn tick(&self) -> Option<u64> {
        self.place.map(|(tick, ..)| tick)
    }

    /// The events of the last update, with `Appeared`, `Moved`, `Vanished` and `Placeholder` for its changes.
    pub fn events(&self) -> &[Event] {
        &self.events
    }

    /// Everything in view, and the placeholders.
    pub fn entities(&self) -> &[Entity] {
        &self.entities
    }

    /// One thing in view, or a placeholder.
    pub fn entity(&self, id: EntityId) -> Option<&Entity> {
        Some(&self.entities[self.ranks.get(id)?])
    }

    /// Each thing that has passed out of view and was not seen to end, as it last was, with the last tick of that.
    pub fn last_known(&self) -> impl Iterator<Item = (&Entity, u64)> {
        self.last_known.values().map(|(entity, tick)| (entity, *tick))
    }

    /// Drops what was last known before a tick. A replica is never told that something hidden has gone.
    pub fn forget_before(&mut self, tick: u64) {
        self.last_known.retain(|_, (_, seen)| *seen >= tick);
    }

    /// Its view as one whole update, after which another replica can follow the same stream.
    pub fn catch_up(&self) -> Option<Update> {
        let (tick, link, rate) = self.place?;
        let rank_of = |link: EntityId| self.ranks.get(link).map(|rank| rank as u32);
        let body =
            Body::whole(self.entities.iter().map(|entity| (entity.figure.clone(), entity.link.and_then(rank_of))));
        let ids: Vec<u64> = self.entities.iter().map(|entity| entity.id.number).collect();
        Some(Update::new(tick, Basis::Whole(link, rate), &ids, body.encode()))
    }
}

fn about(entity: &Entity, kind: EventKind) -> UntimedEvent {
    let interest = (entity.id.kind == EntityKind::Interest).then(|| InterestRef {
        id: InterestId(entity.id.number),
        name: entity.figure.name.clone(),
        label: entity.label().map(Name::from),
    });
    UntimedEvent { agent: None, interest, kind }
}

/// `None` if anything in it is out of range. Its checksum shows only that it arrived as it was sent.
fn read(update: &Update, old: &[Entity]) -> Option<Next> {
    let Body { pieces, links, ended, mut events } = postcard::from_bytes(&update.body.0).ok()?;
    let ids: Vec<u64> = postcard::from_bytes(&update.ids).ok()?;
    let (mut ids, mut entities, mut next, mut kept) = (ids.iter(), Vec::with_capacity(old.len()), 0, 0);
    for piece in pieces {
        let (skip, count, changes) = match piece {
            Piece::Kept { skip, count } => (skip, count as usize, Default::default()),
            Piece::Changed { skip, changes } => (skip, 1, changes),
            Piece::New(figure) => {
                entities.push(Entity { id: EntityId { kind: figure.kind, number: *ids.next()? }, figure, link: None });
                continue;
            }
        };
        let first = usize::checked_add_signed(next, skip.try_into().ok()?)?;
        (next, kept) = (first.checked_add(count)?, count.checked_add(kept).filter(|&kept| kept <= old.len())?);
        entities.extend_from_slice(old.get(first..next)?);
        changes.into_iter().try_for_each(|change| entities.last_mut()?.figure.apply(change))?;
    }
    for (rank, link) in links {
        let link = link.map_or(Some(None), |link| entities.get(link as usize).map(|linked| Some(linked.id)))?;
        entities.get_mut(rank as usize)?.link = link;
    }
    let mut has_ended = vec![false; old.len()];
    ended.into_iter().try_for_each(|rank| has_ended.get_mut(rank as usize).map(|has| *has = true))?;
    let mentions = Mentions { now: &entities, before: old, passing: ids.as_slice() };
    events.iter_mut().try_for_each(|event| mentions.resolve(event))?;
    Some(Next { ranks: Ranks::of(&entities)?, entities, has_ended, events })
}

struct Mentions<'a> {
    now: &'a [Entity],
    before: &'a [Entity],
    passing: &'a [u64],
}

impl Mentions<'_> {
    /// The number that a mention stands for. The name is filled in, unless it came with the mention.
    fn number(&self, bits: u64, name: &mut Name) -> Option<u64> {
        let entity = match Mention::from_bits(bits)? {
            Mention::Now(rank) => self.now.get(rank as usize)?,
            Mention::Before(rank) => self.before.get(rank as usize)?,
            Mention::Passing(place) => return self.passing.get(place as usize).copied(),
        };
        *name = entity.figure.name.clone();
        Some(entity.id.number)
    }

    fn agent(&self, agent: &mut AgentRef) -> Option<()> {
        self.number(agent.id.to_bits(), &mut agent.name).map(|number| agent.id = AgentId::from_bits(number))
    }

    fn resolve(&self, event: &mut UntimedEvent) -> Option<()> {
        event.agent.iter_mut().try_for_each(|agent| self.agent(agent))?;
        if let Some(interest) = &mut event.interest {
            interest.id.0 = self.number(interest.id.0, &mut interest.name)?;
        }
        match &mut event.kind {
            EventKind::Saw { target } | EventKind::Lost { target: Some(target), .. } => self.agent(target)?,
            EventKind::Spawned { parent: Some(other), .. } | EventKind::Retargeted { from: other } => {
                other.0 = self.number(other.0, &mut Name::default())?;
            }
            _ => {}
        }
        Some(())
    }
}
