//! The layout of observers, dependents, and what the next step has to report.

use std::collections::BTreeMap;

use super::codec::{LARGEST_COUNT, Reader, Stored, Writer, choice, nonsense, plain, record, require};
use crate::api::Untimed;
use crate::observe::{Awaited, Cohort, Feed, Figure, Observers, Picture, Shown, Thing};
use crate::sim::{Aside, Dependent, Orbit, Region, Veil, Version};
use crate::{DependentId, Error, InterestRef, ObserverId, Request, RequestKind, Subject, Ticket, Viewpoint};

plain! { DependentId, ObserverId, Figure, Untimed, InterestRef, RequestKind, [u64; 5], }
choice!(Viewpoint { 0 => Faction(name), 1 => Agent(id), 2 => Spectator, });
choice!(Subject { 0 => Agent(id), 1 => Interest(id), 2 => Dependent(id), });
choice!(Version { 0 => Same, 1 => Other(lines), });
choice!(Aside { 0 => Sound(interest, at, range), 1 => Veiled(veil, is_first), });
record!(Veil { parties, versions });
record!(Region { low, high });
record!(Orbit { radius, period, phase, height });
record!(Dependent { name, owner, orbit });
record!(Ticket { agent, number });
record!(Request { ticket, kind });
record!(Shown { thing, figure, link } derived { stamp });
record!(Awaited { glances, lights });
record!(Cohort { ids, counts, pruned_to, link } derived { size, update });
record!(Feed { picture, awaited, cohorts });

impl Stored for Thing {
    fn put(&self, out: &mut Writer<'_>) {
        match *self {
            Self::Subject(subject) => out.put(&(0u8, subject)),
            Self::Door(door) => {
                out.put(&1u8);
                out.door(door);
            }
            Self::Light(light) => {
                out.put(&2u8);
                out.fixture(
                    out.stage.setup.level().and_then(|level| Some(&level.lights().get(light as usize)?.name)),
                    light,
                );
            }
        }
    }

    /// A door or a light that has gone gets an index that none has, and vanishes at the next step.
    fn take(from: &mut Reader<'_>) -> Result<Self, Error> {
        let level = from.level;
        Ok(match from.take::<u8>()? {
            0 => Self::Subject(from.take()?),
            1 => Self::Door(from.door()?.unwrap_or(u32::MAX)),
            2 => {
                let light = from
                    .fixture(level.map_or(0, |level| level.lights().len()), |name| Some(level?.light_named(name)?.0))?;
                Self::Light(light.unwrap_or(u32::MAX))
            }
            _ => return Err(nonsense()),
        })
    }
}

impl Stored for Picture {
    fn put(&self, out: &mut Writer<'_>) {
        out.put(&self.shown);
    }

    fn take(from: &mut Reader<'_>) -> Result<Self, Error> {
        from.take().map(Self::new)
    }
}

impl Stored for Observers {
    fn put(&self, out: &mut Writer<'_>) {
        out.put(&self.last_id);
        out.put(&self.members);
        out.put(&self.named);
        out.put(&self.feeds);
    }

    fn take(from: &mut Reader<'_>) -> Result<Self, Error> {
        let (last_id, members): (u64, BTreeMap<_, _>) = from.take()?;
        let mut observers = Self { last_id, members, named: from.take()?, feeds: from.take()? };
        for (viewpoint, joined) in observers.members.values() {
            let cohort = observers.feeds.get_mut(viewpoint).and_then(|feed| feed.cohorts.get_mut(joined));
            cohort.ok_or_else(nonsense)?.size += 1;
        }
        require(last_id < LARGEST_COUNT).map(|()| observers)
    }
}
