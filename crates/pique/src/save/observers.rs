//! The layout of observers, dependents, and what the next step has to report.

use pique_level::DoorId;

use super::codec::{SaveReader, SaveWriter, Stored, choice, corrupt, plain, record};
use crate::api::{
    Dependent, DependentId, Error, InterestRef, ObserverId, Orbit, Region, Request, RequestKind, Subject, Ticket,
    UntimedEvent, Viewpoint,
};
use crate::observe::{BatchedSightChecks, Cohort, EntityKey, EntityState, Feed, Feeds, SnapshotEntry, ViewSnapshot};
use crate::sim::output::ObserverHint;
use crate::sim::state::{LineRedaction, LineVersion};

plain! { DependentId, ObserverId, EntityState, UntimedEvent, InterestRef, RequestKind, [u64; 5], }
choice!(Viewpoint { 0 => Faction(name), 1 => Agent(id), 2 => Spectator, });
choice!(Subject { 0 => Agent(id), 1 => Interest(id), 2 => Dependent(id), });
choice!(LineVersion { 0 => Same, 1 => Other(lines), });
choice!(ObserverHint { 0 => Sound(interest, at, range), 1 => RedactedLine(redaction, is_first), 2 => LineAbout(speaker, subjects), });
record!(LineRedaction { parties, versions });
record!(Region { low, high });
record!(Orbit { radius, period, phase, height });
record!(Dependent { name, owner, orbit });
record!(Ticket { agent, number });
record!(Request { ticket, kind });
record!(SnapshotEntry { key, state, related } derived { attributes_hash });
record!(BatchedSightChecks { glances, lights });
record!(Cohort { ids, counts, pruned_to, sync_token } derived { size, update });
record!(Feed { snapshot, batched, cohorts });

impl Stored for EntityKey {
    fn put(&self, out: &mut SaveWriter<'_>) {
        match *self {
            Self::Subject(subject) => out.put(&(0u8, subject)),
            Self::Door(door) => {
                out.put(&1u8);
                out.door(DoorId(door));
            }
            Self::Light(light) => {
                out.put(&2u8);
                out.fixture(
                    out.view.setup.level().and_then(|level| Some(&level.lights().get(light as usize)?.name)),
                    light,
                );
            }
        }
    }

    /// A door or a light that has gone gets an index that none in the level has, and vanishes at the next step.
    fn take(from: &mut SaveReader<'_>) -> Result<Self, Error> {
        let level = from.level;
        Ok(match from.take::<u8>()? {
            0 => Self::Subject(from.take()?),
            1 => Self::Door(from.door()?.map_or(u32::MAX, |door| door.0)),
            2 => {
                let light = from.fixture(
                    |index| level.is_some_and(|level| (index as usize) < level.lights().len()),
                    |name| Some(level?.light_named(name)?.0),
                )?;
                Self::Light(light.unwrap_or(u32::MAX))
            }
            _ => return Err(corrupt()),
        })
    }
}

impl Stored for ViewSnapshot {
    fn put(&self, out: &mut SaveWriter<'_>) {
        out.put(&self.entries);
    }

    fn take(from: &mut SaveReader<'_>) -> Result<Self, Error> {
        from.take().map(Self::new)
    }
}

record!(Feeds { by_viewpoint } derived { fixtures });
