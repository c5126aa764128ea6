//! The stream of one viewpoint: compared and encoded once, and then given each cohort's own ids.

use std::collections::{BTreeMap, HashSet};

use glam::Vec3;

use super::Thing;
use super::entity::Entity;
use super::look::{Awaited, Side};
use super::narrate::Narrator;
use super::shown::{Picture, Shown};
use super::update::{Basis, Body, Encoded, Piece, Update};
use crate::api::{EntityId, Subject};
use crate::sim::output::Output;
use crate::sim::query::SimView;
use crate::sim::state::JoinedAt;

/// An agent that despawns further than this from where it was last shown, in metres, was not seen to.
const SEEN_TO_END_WITHIN: f32 = 2.0;

#[derive(Clone, Default)]
pub(crate) struct Feed {
    pub picture: Picture,
    pub awaited: Awaited,
    pub cohorts: BTreeMap<JoinedAt, Cohort>,
}

/// The observers with one viewpoint who joined together, and so get the same bytes.
#[derive(Clone, Default)]
pub(crate) struct Cohort {
    pub size: u32,
    /// Their numbers for the things that they have been told of, and the last number of each kind.
    pub ids: BTreeMap<Thing, u64>,
    pub counts: [u64; 5],
    /// How many ids were left when those of dead things were last dropped.
    pub pruned_to: u64,
    /// What their next update follows. There is none until they have had their first.
    pub link: Option<u32>,
    /// That of the last step, if it had anything to tell.
    pub update: Option<Update>,
}

/// The shared part of an update, and the things whose ids go with it.
struct Draft {
    body: Encoded,
    things: Vec<Thing>,
}

impl Cohort {
    fn number(&self, thing: Thing) -> Option<u64> {
        self.ids.get(&thing).copied().or(match thing {
            Thing::Subject(Subject::Agent(id)) => Some(id.to_bits()),
            Thing::Subject(Subject::Interest(id)) => Some(id.0),
            Thing::Subject(Subject::Dependent(id)) => Some(id.0),
            Thing::Door(_) | Thing::Light(_) => None,
        })
    }

    fn id(&self, thing: Thing) -> EntityId {
        EntityId { kind: thing.kind(), number: self.number(thing).unwrap_or_default() }
    }

    fn send(&mut self, side: Side<'_>, draft: &Draft) {
        for &thing in draft.things.iter().filter(|thing| !side.is_spectator() || !matches!(thing, Thing::Subject(_))) {
            self.ids.entry(thing).or_insert_with(|| {
                let count = &mut self.counts[thing.kind() as usize];
                *count = count.wrapping_add(1);
                *count
            });
        }
        let ids: Vec<u64> = draft.things.iter().map(|&thing| self.id(thing).number).collect();
        let (tick, rate) = (side.view.state.tick, side.view.setup.rate);
        let mut update =
            Update::new(tick, self.link.map_or(Basis::Whole(0, rate), Basis::After), &ids, draft.body.clone());
        if update.is_whole() {
            update.basis = Basis::Whole(update.checksum() as u32, rate);
        }
        (self.link, self.update) = (Some(update.link()), Some(update));
    }

    /// Drops the ids of what can never be mentioned again, each time that there are twice as many.
    fn prune(&mut self, view: SimView<'_>) {
        if self.ids.len() as u64 <= self.pruned_to.saturating_mul(2).max(64) {
            return;
        }
        let state = view.state;
        // An instance that its own activation removed has events yet to come.
        let played: HashSet<_> = state.played_instances().collect();
        self.ids.retain(|thing, _| match *thing {
            Thing::Subject(Subject::Interest(id)) if played.contains(&id) => true,
            Thing::Subject(subject) => state.contains(subject),
            Thing::Door(_) | Thing::Light(_) => true,
        });
        self.pruned_to = self.ids.len() as u64;
    }
}

impl Feed {
    pub(super) fn publish(&mut self, side: Side<'_>, out: &Output) {
        let now = side.picture(&side.look(&mut self.awaited), &self.picture);
        let before = std::mem::replace(&mut self.picture, now);
        let has_begun = self.cohorts.values().any(|cohort| cohort.link.is_some());
        let changes = has_begun.then(|| changes(side, &before, &self.picture, out)).flatten();
        for (&(_, first_event), cohort) in &mut self.cohorts {
            match (cohort.link, &changes) {
                (None, _) => cohort.send(side, &introduction(side, &self.picture, out, first_event)),
                (_, Some(changes)) => cohort.send(side, changes),
                (_, None) => cohort.update = None,
            }
            cohort.prune(side.view);
        }
    }

    /// The whole view as of the last step, with no events.
    pub fn catch_up(&self, cohort: &Cohort, view: SimView<'_>) -> Option<Update> {
        let ids: Vec<u64> = self.picture.shown.iter().map(|shown| cohort.id(shown.thing).number).collect();
        let basis = Basis::Whole(cohort.link?, view.setup.rate);
        Some(Update::new(view.state.tick.checked_sub(1)?, basis, &ids, whole(&self.picture).encode()))
    }

    pub fn entities<'a>(&'a self, cohort: &'a Cohort) -> impl Iterator<Item = (Option<Subject>, Entity)> + 'a {
        self.picture.shown.iter().filter(|_| cohort.link.is_some()).map(|Shown { thing, figure, link, .. }| {
            let entity =
                Entity { id: cohort.id(*thing), figure: figure.clone(), link: link.map(|link| cohort.id(link)) };
            (if let Thing::Subject(subject) = thing { Some(*subject) } else { None }, entity)
        })
    }
}

fn whole(picture: &Picture) -> Body {
    Body::whole(
        picture.shown.iter().map(|shown| (shown.figure.clone(), shown.link.and_then(|link| picture.rank(link)))),
    )
}

/// A cohort's first update: everything, and the events since it joined.
fn introduction(side: Side<'_>, now: &Picture, out: &Output, first_event: u32) -> Draft {
    let told = Narrator::narrate(side, now, &BTreeMap::new(), out, first_event);
    let things = now.shown.iter().map(|shown| shown.thing).chain(told.passing).collect();
    Draft { body: Body { events: told.events, ..whole(now) }.encode(), things }
}

/// `None` if there is nothing to tell.
fn changes(side: Side<'_>, before: &Picture, now: &Picture, out: &Output) -> Option<Draft> {
    let (mut body, mut things, mut is_kept) = (Body::default(), Vec::new(), vec![false; before.shown.len()]);
    let mut next = 0;
    for (shown, rank) in now.shown.iter().zip(0..) {
        let old = before.rank(shown.thing).map(|from| (i64::from(from), &before.shown[from as usize]));
        let is_alike = |old: &Shown| {
            old.figure.traits.is_some() == shown.figure.traits.is_some() && old.figure.name == shown.figure.name
        };
        let old = old.filter(|(_, old)| is_alike(old));
        if shown.link != old.and_then(|(_, old)| old.link) {
            body.links.push((rank, shown.link.and_then(|link| now.rank(link))));
        }
        let Some((from, old)) = old else {
            body.pieces.push(Piece::New(shown.figure.clone()));
            things.push(shown.thing);
            continue;
        };
        let (skip, changes) = (from - next, shown.figure.changes_since(&old.figure));
        (next, is_kept[from as usize]) = (from + 1, true);
        match body.pieces.last_mut() {
            _ if !changes.is_empty() => body.pieces.push(Piece::Changed { skip, changes }),
            Some(Piece::Kept { count, .. }) if skip == 0 => *count += 1,
            _ => body.pieces.push(Piece::Kept { skip, count: 1 }),
        }
    }
    let gone =
        before.shown.iter().zip(0..).filter(|&(shown, rank)| !is_kept[rank as usize] && was_seen_to_end(side, shown));
    let ended: BTreeMap<Thing, u32> = gone.map(|(shown, rank)| (shown.thing, rank)).collect();
    body.ended = ended.values().copied().collect();
    body.ended.sort_unstable();
    let told = Narrator::narrate(side, now, &ended, out, 0);
    things.extend(told.passing);
    body.events = told.events;
    let is_same = !is_kept.contains(&false) && matches!(body.pieces[..], [] | [Piece::Kept { .. }]);
    (!is_same || !body.links.is_empty() || !body.events.is_empty()).then(|| Draft { body: body.encode(), things })
}

fn was_seen_to_end(side: Side<'_>, shown: &Shown) -> bool {
    let Thing::Subject(subject) = shown.thing else { return false };
    let was_still_there = match subject {
        Subject::Agent(id) if !side.is_spectator() && !side.has_member(id) => {
            side.view.state.agents.get_even_if_gone(id).is_some()
                && side.view.position(id).distance(Vec3::from(shown.figure.position)) <= SEEN_TO_END_WITHIN
        }
        _ => true,
    };
    shown.figure.traits.is_some() && !side.view.state.contains(subject) && was_still_there
}
