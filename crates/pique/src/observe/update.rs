//! The `Update` type and its wire format.

use std::sync::Arc;

use pique_core::{Rate, Tick};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::entity::{Changes, EntityState};
use crate::api::UntimedEvent;

/// The first byte of an update.
const FORMAT: u8 = 1;

/// Why an update was refused. The replica is as it was.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum UpdateError {
    /// Its bytes are not those that were sent.
    #[error("the update is damaged")]
    Damaged,
    /// It is from a version of Pique whose updates this one cannot read.
    #[error("the update is in format {0}, but this version of Pique reads format {FORMAT}")]
    OtherFormat(u8),
    /// It came late, or twice. Drop it.
    #[error("the update for tick {update} came after the one for tick {replica}")]
    #[non_exhaustive]
    Stale {
        /// Its tick.
        update: u64,
        /// The replica's.
        replica: u64,
    },
    /// One before it is missing, or it is another observer's. Ask the server to [catch up](crate::World::catch_up).
    #[error("the update for tick {0} does not follow the last one that was applied")]
    Gap(u64),
}

/// What has changed in one observer's view, or all that is in it. A clone is cheap.
#[derive(Clone, Debug, PartialEq)]
pub struct Update {
    pub(super) tick: Tick,
    pub(super) basis: Basis,
    /// The observer's id numbers for the new entities, and then for those that events mention but that are out of view.
    pub(super) ids: Arc<[u8]>,
    pub(super) body: Encoded,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) enum Basis {
    /// The update holds the whole view. The next update will quote this sync token.
    Whole(u32, Rate),
    /// The update is a delta, which applies only after the update that has this sync token.
    After(u32),
}

/// The part of an update that every observer with one viewpoint shares.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Body {
    /// The new snapshot, as runs of the old one and new entities. An old entity that is in no run has vanished.
    pub pieces: Vec<Piece>,
    /// The index of each entity whose related entity has changed, with the index of its new related entity.
    pub relations: Vec<(u32, Option<u32>)>,
    /// The old indices of the entities that were seen to be removed.
    pub removed: Vec<u32>,
    pub events: Vec<UntimedEvent>,
}

/// One run of the new snapshot. `skip` counts old indices from the end of the previous run.
#[derive(Serialize, Deserialize)]
pub(super) enum Piece {
    Kept { skip: i64, count: u32 },
    Changed { skip: i64, changes: Changes },
    New(EntityState),
}

/// The reference that replaces an agent's or an instance's id in an encoded event.
#[derive(Clone, Copy)]
pub(super) enum Mention {
    /// An index into the new snapshot.
    Now(u32),
    /// An index into the old snapshot.
    Before(u32),
    /// An index into the ids of the entities that are mentioned but out of view.
    OutOfView(u32),
}

impl Mention {
    pub fn to_bits(self) -> u64 {
        let (index, kind) = match self {
            Self::Now(index) => (index, 0),
            Self::Before(index) => (index, 1),
            Self::OutOfView(index) => (index, 2),
        };
        u64::from(index) * 3 + kind
    }

    pub fn from_bits(bits: u64) -> Option<Self> {
        Some([Self::Now, Self::Before, Self::OutOfView][(bits % 3) as usize]((bits / 3).try_into().ok()?))
    }
}

/// A [`Body`] as bytes, with their hash.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Encoded(pub Arc<[u8]>, u64);

impl Encoded {
    fn new(bytes: &[u8]) -> Self {
        Self(bytes.into(), xxh3_64(bytes))
    }
}

pub(super) fn encode(value: &impl Serialize) -> Vec<u8> {
    // Only a sequence of unknown length could fail, and an update has none.
    postcard::to_stdvec(value).unwrap_or_default()
}

impl Body {
    /// Builds a body that holds a whole snapshot. Each state comes with the index of its related entity.
    pub fn whole(states: impl Iterator<Item = (EntityState, Option<u32>)>) -> Self {
        let mut body = Self::default();
        for ((state, related), index) in states.zip(0..) {
            body.pieces.push(Piece::New(state));
            if related.is_some() {
                body.relations.push((index, related));
            }
        }
        body
    }

    pub fn encode(&self) -> Encoded {
        Encoded::new(&encode(self))
    }
}

impl Update {
    pub(super) fn new(tick: Tick, basis: Basis, ids: &[u64], body: Encoded) -> Self {
        Self { tick, basis, ids: encode(&ids).into(), body }
    }

    /// The tick that the update describes.
    pub fn tick(&self) -> u64 {
        self.tick
    }

    /// Whether it holds the whole view, so that any replica that is not ahead of it can apply it.
    pub fn is_whole(&self) -> bool {
        matches!(self.basis, Basis::Whole(..))
    }

    fn header(&self) -> Vec<u8> {
        let mut header = encode(&(FORMAT, self.tick, self.basis, self.ids.len() as u64));
        header.extend_from_slice(&self.ids);
        header
    }

    pub(super) fn checksum(&self) -> u64 {
        xxh3_64_with_seed(&self.header(), self.body.1)
    }

    /// The token that the next update of the stream quotes, so that a replica can detect a gap.
    pub(super) fn sync_token(&self) -> u32 {
        match self.basis {
            Basis::Whole(token, _) => token,
            Basis::After(_) => self.checksum() as u32,
        }
    }

    /// Its bytes, with a checksum, for the game's networking to carry.
    pub fn to_bytes(&self) -> Vec<u8> {
        [&self.header()[..], &self.body.0, &self.checksum().to_le_bytes()].concat()
    }

    /// Reads what [`Update::to_bytes`] gave.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, UpdateError> {
        let read = || {
            let (content, checksum) = bytes.split_last_chunk::<8>()?;
            let ((format, tick, basis, id_bytes), rest) =
                postcard::take_from_bytes::<(u8, Tick, Basis, u64)>(content).ok()?;
            let (ids, body) = rest.split_at_checked(id_bytes.try_into().ok()?)?;
            let update = Self { tick, basis, ids: ids.into(), body: Encoded::new(body) };
            (format == FORMAT && update.checksum() == u64::from_le_bytes(*checksum)).then_some(update)
        };
        let other_format = bytes.first().filter(|&&format| format != FORMAT);
        read().ok_or(other_format.map_or(UpdateError::Damaged, |&format| UpdateError::OtherFormat(format)))
    }
}
