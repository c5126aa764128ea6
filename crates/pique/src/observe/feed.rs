//! The update stream of one viewpoint. Each update is encoded once, and then given each cohort's own ids.

use std::collections::{BTreeMap, HashSet};

use glam::Vec3;

use super::EntityKey;
use super::entity::Entity;
use super::event_filter::EventFilter;
use super::snapshot::{SnapshotEntry, ViewSnapshot};
use super::update::{Basis, Body, Encoded, Piece, Update};
use super::visibility::{BatchedSightChecks, Side};
use crate::api::{EntityId, Subject};
use crate::sim::output::Output;
use crate::sim::query::SimView;
use crate::sim::state::JoinedAt;

/// If an agent despawns more than this many metres from where it was last shown, the side did not see it despawn.
const DESPAWN_SEEN_WITHIN: f32 = 2.0;

#[derive(Clone, Default)]
pub(crate) struct Feed {
    pub snapshot: ViewSnapshot,
    pub batched: BatchedSightChecks,
    pub cohorts: BTreeMap<JoinedAt, Cohort>,
}

/// The observers with one viewpoint who joined together, and so get the same bytes.
#[derive(Clone, Default)]
pub(crate) struct Cohort {
    pub size: u32,
    /// The cohort's id number for each entity that it has been sent. `counts` holds the last number given to each kind.
    pub ids: BTreeMap<EntityKey, u64>,
    pub counts: [u64; 5],
    /// How many ids were left after the last pruning.
    pub pruned_to: u64,
    /// The token that the cohort's next update must quote. It is `None` until the first update has been sent.
    pub sync_token: Option<u32>,
    /// The last step's update, if anything changed.
    pub update: Option<Update>,
}

/// The part of an update that cohorts share, and the entities whose ids must be sent with it.
struct SharedUpdate {
    body: Encoded,
    keys: Vec<EntityKey>,
}

impl Cohort {
    fn number(&self, key: EntityKey) -> Option<u64> {
        self.ids.get(&key).copied().or(match key {
            EntityKey::Subject(Subject::Agent(id)) => Some(id.to_bits()),
            EntityKey::Subject(Subject::Interest(id)) => Some(id.0),
            EntityKey::Subject(Subject::Dependent(id)) => Some(id.0),
            EntityKey::Door(_) | EntityKey::Light(_) => None,
        })
    }

    fn id(&self, key: EntityKey) -> EntityId {
        EntityId { kind: key.kind(), number: self.number(key).unwrap_or_default() }
    }

    fn send(&mut self, side: Side<'_>, shared: &SharedUpdate) {
        for &key in shared.keys.iter().filter(|key| !side.is_spectator() || !matches!(key, EntityKey::Subject(_))) {
            self.ids.entry(key).or_insert_with(|| {
                let count = &mut self.counts[key.kind() as usize];
                *count = count.wrapping_add(1);
                *count
            });
        }
        let ids: Vec<u64> = shared.keys.iter().map(|&key| self.id(key).number).collect();
        let (tick, rate) = (side.view.state.tick, side.view.setup.rate);
        let mut update =
            Update::new(tick, self.sync_token.map_or(Basis::Whole(0, rate), Basis::After), &ids, shared.body.clone());
        if update.is_whole() {
            update.basis = Basis::Whole(update.checksum() as u32, rate);
        }
        (self.sync_token, self.update) = (Some(update.sync_token()), Some(update));
    }

    /// Drops the ids of entities that can never be mentioned again, each time that the table has doubled in size.
    fn prune(&mut self, view: SimView<'_>) {
        if self.ids.len() as u64 <= self.pruned_to.saturating_mul(2).max(64) {
            return;
        }
        let state = view.state;
        // An instance that its own activation removed has events yet to come.
        let played: HashSet<_> = state.played_instances().collect();
        self.ids.retain(|key, _| match *key {
            EntityKey::Subject(Subject::Interest(id)) if played.contains(&id) => true,
            EntityKey::Subject(subject) => state.contains(subject),
            EntityKey::Door(_) | EntityKey::Light(_) => true,
        });
        self.pruned_to = self.ids.len() as u64;
    }
}

impl Feed {
    pub(super) fn publish(&mut self, side: Side<'_>, out: &Output) {
        let now = side.snapshot(&side.visible_entities(&mut self.batched), &self.snapshot);
        let before = std::mem::replace(&mut self.snapshot, now);
        let has_begun = self.cohorts.values().any(|cohort| cohort.sync_token.is_some());
        let changes = has_begun.then(|| delta_update(side, &before, &self.snapshot, out)).flatten();
        for (&(_, first_event), cohort) in &mut self.cohorts {
            match (cohort.sync_token, &changes) {
                (None, _) => cohort.send(side, &first_update(side, &self.snapshot, out, first_event)),
                (_, Some(changes)) => cohort.send(side, changes),
                (_, None) => cohort.update = None,
            }
            cohort.prune(side.view);
        }
    }

    /// The whole view as of the last step, with no events.
    pub fn catch_up(&self, cohort: &Cohort, view: SimView<'_>) -> Option<Update> {
        let ids: Vec<u64> = self.snapshot.entries.iter().map(|entry| cohort.id(entry.key).number).collect();
        let basis = Basis::Whole(cohort.sync_token?, view.setup.rate);
        Some(Update::new(view.state.tick.checked_sub(1)?, basis, &ids, whole(&self.snapshot).encode()))
    }

    pub fn entities<'a>(&'a self, cohort: &'a Cohort) -> impl Iterator<Item = (Option<Subject>, Entity)> + 'a {
        self.snapshot.entries.iter().filter(|_| cohort.sync_token.is_some()).map(
            |SnapshotEntry { key, state, related, .. }| {
                let entity = Entity {
                    id: cohort.id(*key),
                    state: state.clone(),
                    related: related.map(|related| cohort.id(related)),
                };
                (if let EntityKey::Subject(subject) = key { Some(*subject) } else { None }, entity)
            },
        )
    }
}

fn whole(snapshot: &ViewSnapshot) -> Body {
    Body::whole(
        snapshot
            .entries
            .iter()
            .map(|entry| (entry.state.clone(), entry.related.and_then(|related| snapshot.index_of(related)))),
    )
}

/// Builds a cohort's first update: the whole view, and the events since the cohort joined.
fn first_update(side: Side<'_>, now: &ViewSnapshot, out: &Output, first_event: u32) -> SharedUpdate {
    let filtered = EventFilter::run(side, now, &BTreeMap::new(), out, first_event);
    let keys = now.entries.iter().map(|entry| entry.key).chain(filtered.out_of_view).collect();
    SharedUpdate { body: Body { events: filtered.events, ..whole(now) }.encode(), keys }
}

/// Builds the update from one snapshot to the next. Returns `None` if there is no change and no event.
fn delta_update(side: Side<'_>, before: &ViewSnapshot, now: &ViewSnapshot, out: &Output) -> Option<SharedUpdate> {
    let (mut body, mut keys, mut is_kept) = (Body::default(), Vec::new(), vec![false; before.entries.len()]);
    let mut next = 0;
    for (entry, index) in now.entries.iter().zip(0..) {
        let old = before.index_of(entry.key).map(|from| (i64::from(from), &before.entries[from as usize]));
        let is_alike = |old: &SnapshotEntry| {
            old.state.attributes.is_some() == entry.state.attributes.is_some() && old.state.name == entry.state.name
        };
        let old = old.filter(|(_, old)| is_alike(old));
        if entry.related != old.and_then(|(_, old)| old.related) {
            body.relations.push((index, entry.related.and_then(|related| now.index_of(related))));
        }
        let Some((from, old)) = old else {
            body.pieces.push(Piece::New(entry.state.clone()));
            keys.push(entry.key);
            continue;
        };
        let (skip, changes) = (from - next, entry.state.changes_since(&old.state));
        (next, is_kept[from as usize]) = (from + 1, true);
        match body.pieces.last_mut() {
            _ if !changes.is_empty() => body.pieces.push(Piece::Changed { skip, changes }),
            Some(Piece::Kept { count, .. }) if skip == 0 => *count += 1,
            _ => body.pieces.push(Piece::Kept { skip, count: 1 }),
        }
    }
    let gone = before
        .entries
        .iter()
        .zip(0..)
        .filter(|&(entry, index)| !is_kept[index as usize] && was_seen_removed(side, entry));
    let removed: BTreeMap<EntityKey, u32> = gone.map(|(entry, index)| (entry.key, index)).collect();
    body.removed = removed.values().copied().collect();
    body.removed.sort_unstable();
    let filtered = EventFilter::run(side, now, &removed, out, 0);
    keys.extend(filtered.out_of_view);
    body.events = filtered.events;
    let is_same = !is_kept.contains(&false) && matches!(body.pieces[..], [] | [Piece::Kept { .. }]);
    (!is_same || !body.relations.is_empty() || !body.events.is_empty())
        .then(|| SharedUpdate { body: body.encode(), keys })
}

fn was_seen_removed(side: Side<'_>, entry: &SnapshotEntry) -> bool {
    let EntityKey::Subject(subject) = entry.key else { return false };
    let was_still_there = match subject {
        Subject::Agent(id) if !side.is_spectator() && !side.has_member(id) => {
            side.view.state.agents.get_even_if_gone(id).is_some()
                && side.view.position(id).distance(Vec3::from(entry.state.position)) <= DESPAWN_SEEN_WITHIN
        }
        _ => true,
    };
    entry.state.attributes.is_some() && !side.view.state.contains(subject) && was_still_there
}
