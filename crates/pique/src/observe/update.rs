//! An update, and its bytes.

use std::sync::Arc;

use pique_core::{Rate, Tick};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::entity::{Changes, Figure};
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
    /// The observer's numbers for what is new, and then for what is mentioned in passing.
    pub(super) ids: Arc<[u8]>,
    pub(super) body: Encoded,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) enum Basis {
    /// It holds everything. The next update will follow this link.
    Whole(u32, Rate),
    /// It follows the update that left this link.
    After(u32),
}

/// The part of an update that every observer with one viewpoint shares.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Body {
    /// The new picture, cut from the old one. What no piece takes has vanished.
    pub pieces: Vec<Piece>,
    /// The ranks whose links have changed, each with the rank that it is now linked to.
    pub links: Vec<(u32, Option<u32>)>,
    /// The old ranks of the things that were seen to end.
    pub ended: Vec<u32>,
    pub events: Vec<UntimedEvent>,
}

/// `skip` counts old ranks from the end of the last piece.
#[derive(Serialize, Deserialize)]
pub(super) enum Piece {
    Kept { skip: i64, count: u32 },
    Changed { skip: i64, changes: Changes },
    New(Figure),
}

/// What stands in an event for an agent's or an instance's id.
#[derive(Clone, Copy)]
pub(super) enum Mention {
    /// A rank in the new picture.
    Now(u32),
    /// A rank in the old one.
    Before(u32),
    /// A place among the ids of what is mentioned in passing.
    Passing(u32),
}

impl Mention {
    pub fn to_bits(self) -> u64 {
        let (index, kind) = match self {
            Self::Now(rank) => (rank, 0),
            Self::Before(rank) => (rank, 1),
            Self::Passing(place) => (place, 2),
        };
        u64::from(index) * 3 + kind
    }

    pub fn from_bits(bits: u64) -> Option<Self> {
        Some([Self::Now, Self::Before, Self::Passing][(bits % 3) as usize]((bits / 3).try_into().ok()?))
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
    /// A picture told from nothing. `links` are by rank.
    pub fn whole(figures: impl Iterator<Item = (Figure, Option<u32>)>) -> Self {
        let mut body = Self::default();
        for ((figure, link), rank) in figures.zip(0..) {
            body.pieces.push(Piece::New(figure));
            body.links.extend(link.map(|link| (rank, Some(link))));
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

    /// The tick that it tells of.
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

    /// What the next update of its stream follows.
    pub(super) fn link(&self) -> u32 {
        match self.basis {
            Basis::Whole(link, _) => link,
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
