//! A client's copy of what its observer can see.

use std::collections::BTreeMap;

use pique_core::{AgentId, Name, Rate, Tick};

use super::entity::Entity;
use super::update::{Basis, Body, Mention, Piece, Update, UpdateError};
use crate::api::{AgentRef, EntityId, EntityKind, Event, EventKind, InterestId, InterestRef, UntimedEvent};

/// What one observer can see, kept up by its [`Update`]s. It needs no pack and no world.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Replica {
    /// The tick and the sync token of the last update, and the server's tick rate.
    last_update: Option<(Tick, u32, Rate)>,
    /// The entities, in the order that updates index them.
    entities: Vec<Entity>,
    indices: IndexById,
    last_known: BTreeMap<EntityId, (Entity, Tick)>,
    events: Vec<Event>,
}

/// Each entity's id with its index, sorted by id.
#[derive(Clone, Debug, Default, PartialEq)]
struct IndexById(Vec<(EntityId, u32)>);

impl IndexById {
    /// Returns `None` if an id occurs twice.
    fn of(entities: &[Entity]) -> Option<Self> {
        let mut indices: Vec<_> = entities.iter().map(Entity::id).zip(0..).collect();
        indices.sort_unstable();
        indices.windows(2).all(|pair| pair[0].0 != pair[1].0).then_some(Self(indices))
    }

    fn get(&self, id: EntityId) -> Option<usize> {
        self.0.binary_search_by_key(&id, |entry| entry.0).ok().map(|index| self.0[index].1 as usize)
    }
}

/// An update that has been decoded in full and validated.
struct DecodedUpdate {
    entities: Vec<Entity>,
    indices: IndexById,
    /// Whether each entity of the old snapshot was seen to be removed.
    was_removed: Vec<bool>,
    events: Vec<UntimedEvent>,
}

impl Replica {
    /// Applies the next update of its stream, or a whole one. On an error nothing changes.
    pub fn apply(&mut self, update: &Update) -> Result<(), UpdateError> {
        let (rate, old) = match (update.basis, self.last_update) {
            (_, Some((replica, ..))) if update.tick <= replica => {
                return Err(UpdateError::Stale { update: update.tick, replica });
            }
            (Basis::Whole(_, rate), _) => (Rate::new(rate.per_second()).ok_or(UpdateError::Damaged)?, &[][..]),
            (Basis::After(token), Some((_, own, rate))) if token == own => (rate, &self.entities[..]),
            (Basis::After(_), _) => return Err(UpdateError::Gap(update.tick)),
        };
        let next = decode(update, old).ok_or(UpdateError::Damaged)?;
        // With no gap, whatever has vanished was in view up to the tick before.
        let seen_until = if update.is_whole() { self.tick().unwrap_or(0) } else { update.tick - 1 };
        let events = self.commit(next, seen_until);
        self.events = events.into_iter().map(|event| event.at(update.tick, rate)).collect();
        self.last_update = Some((update.tick, update.sync_token(), rate));
        Ok(())
    }

    /// Applies a decoded update. Returns its events in order: appearances and moves, the server's events, and then
    /// disappearances.
    fn commit(
        &mut self,
        DecodedUpdate { entities, indices, was_removed, events: server_events }: DecodedUpdate,
        seen_until: Tick,
    ) -> Vec<UntimedEvent> {
        let mut events = Vec::new();
        // An owner's position comes before the dependent that needs it.
        let (placeholders, others): (Vec<_>, Vec<_>) = entities.iter().partition(|entity| entity.is_placeholder());
        for entity in placeholders.into_iter().chain(others) {
            let (old, at) = (self.entity(entity.id), entity.position());
            let mut emit = |kind| events.push(event_about(entity, kind));
            match old.filter(|old| old.is_placeholder() == entity.is_placeholder()) {
                Some(old) if old.position() == at => continue,
                Some(_) => {
                    emit(EventKind::Moved { entity: entity.reference(), at });
                    continue;
                }
                None if entity.is_placeholder() => {
                    if let Some(old) = old {
                        emit(EventKind::Vanished { entity: old.reference() });
                    }
                    emit(EventKind::Placeholder { entity: entity.reference() });
                    emit(EventKind::Moved { entity: entity.reference(), at });
                }
                None => emit(EventKind::Appeared { entity: entity.reference(), at }),
            }
            self.last_known.remove(&entity.id);
        }
        events.extend(server_events);
        for (index, old) in std::mem::replace(&mut self.entities, entities).into_iter().enumerate() {
            if indices.get(old.id).is_none() {
                events.push(event_about(&old, EventKind::Vanished { entity: old.reference() }));
                if was_removed.get(index) != Some(&true) {
                    self.last_known.insert(old.id, (old, seen_until));
                }
            }
        }
        self.indices = indices;
        events
    }

    /// The tick of the last update, if it has had one. A tick in which nothing changed has no update.
    pub fn tick(&self) -> Option<u64> {
        self.last_update.map(|(tick, ..)| tick)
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
        Some(&self.entities[self.indices.get(id)?])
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
        let (tick, token, rate) = self.last_update?;
        let index_of = |related: EntityId| self.indices.get(related).map(|index| index as u32);
        let body =
            Body::whole(self.entities.iter().map(|entity| (entity.state.clone(), entity.related.and_then(index_of))));
        let ids: Vec<u64> = self.entities.iter().map(|entity| entity.id.number).collect();
        Some(Update::new(tick, Basis::Whole(token, rate), &ids, body.encode()))
    }
}

fn event_about(entity: &Entity, kind: EventKind) -> UntimedEvent {
    let interest = (entity.id.kind == EntityKind::Interest).then(|| InterestRef {
        id: InterestId(entity.id.number),
        name: entity.state.name.clone(),
        label: entity.label().map(Name::from),
    });
    UntimedEvent { agent: None, interest, kind }
}

/// Returns `None` if anything in the update is out of range. The checksum shows only that it arrived as it was sent.
fn decode(update: &Update, old: &[Entity]) -> Option<DecodedUpdate> {
    let Body { pieces, relations, removed, mut events } = postcard::from_bytes(&update.body.0).ok()?;
    let ids: Vec<u64> = postcard::from_bytes(&update.ids).ok()?;
    let (mut ids, mut entities, mut next, mut kept) = (ids.iter(), Vec::with_capacity(old.len()), 0, 0);
    for piece in pieces {
        let (skip, count, changes) = match piece {
            Piece::Kept { skip, count } => (skip, count as usize, Default::default()),
            Piece::Changed { skip, changes } => (skip, 1, changes),
            Piece::New(state) => {
                entities.push(Entity { id: EntityId { kind: state.kind, number: *ids.next()? }, state, related: None });
                continue;
            }
        };
        let first = usize::checked_add_signed(next, skip.try_into().ok()?)?;
        (next, kept) = (first.checked_add(count)?, count.checked_add(kept).filter(|&kept| kept <= old.len())?);
        entities.extend_from_slice(old.get(first..next)?);
        changes.into_iter().try_for_each(|change| entities.last_mut()?.state.apply(change))?;
    }
    for (index, related) in relations {
        let related =
            related.map_or(Some(None), |related| entities.get(related as usize).map(|linked| Some(linked.id)))?;
        entities.get_mut(index as usize)?.related = related;
    }
    let mut was_removed = vec![false; old.len()];
    removed.into_iter().try_for_each(|index| was_removed.get_mut(index as usize).map(|has| *has = true))?;
    let mentions = Mentions { now: &entities, before: old, out_of_view: ids.as_slice() };
    events.iter_mut().try_for_each(|event| mentions.resolve(event))?;
    Some(DecodedUpdate { indices: IndexById::of(&entities)?, entities, was_removed, events })
}

struct Mentions<'a> {
    now: &'a [Entity],
    before: &'a [Entity],
    out_of_view: &'a [u64],
}

impl Mentions<'_> {
    /// Returns the id number that a mention stands for. Fills in `name`, unless the name came with the mention.
    fn number(&self, bits: u64, name: &mut Name) -> Option<u64> {
        let entity = match Mention::from_bits(bits)? {
            Mention::Now(index) => self.now.get(index as usize)?,
            Mention::Before(index) => self.before.get(index as usize)?,
            Mention::OutOfView(index) => return self.out_of_view.get(index as usize).copied(),
        };
        *name = entity.state.name.clone();
        Some(entity.id.number)
    }

    fn agent(&self, agent: &mut AgentRef) -> Option<()> {
        self.number(agent.id.to_bits(), &mut agent.name).map(|number| agent.id = AgentId::from_bits(number))
    }

    fn resolve(&self, event: &mut UntimedEvent) -> Option<()> {
        if let Some(agent) = &mut event.agent {
            self.agent(agent)?;
        }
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
