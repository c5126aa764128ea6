//! Saves, and the state hash.
//!
//! The modules below are the format. Each lists what is written, in order, whatever the stores look like in memory. The
//! hash is taken of the same bytes, so that neither depends on how a pack's names happened to be numbered.
#![deny(unused_variables, reason = "a field that is named here and not written would be missing from saves and hashes")]

mod actions;
mod agents;
mod area;
mod atomic_file;
mod codec;
mod consistency;
mod envelope;
mod game;
mod header;
mod interests;
mod layout;
mod load;
mod minds;
mod names;
mod observers;
mod places;
mod rebuild;

use std::path::Path;
use std::sync::Arc;

pub use area::Area;
pub use atomic_file::AtomicFile;
use codec::{SaveWriter, corrupt, require};
pub(crate) use envelope::Envelope;
use header::Header;
pub(crate) use load::{Loaded, load, plan_and_level};
pub(crate) use rebuild::{rebuild_after_load, reissue_open_requests};

use crate::api::{Error, Settings};
use crate::observe::Feeds;
use crate::sim::output::Output;
use crate::sim::query::SimView;
use crate::sim::state::Minds;

const ENVELOPE: Envelope = Envelope { magic: *b"PIQUESAV", format: 2, noun: "save" };

/// Everything of a world that is saved.
#[derive(Clone, Copy)]
pub(crate) struct WorldParts<'a> {
    pub view: SimView<'a>,
    pub minds: &'a Minds,
    pub feeds: &'a Feeds,
    /// What calls between steps have caused, and the next step has yet to report.
    pub unreported: &'a Output,
}

/// A saved world, from [`World::save`](crate::World::save). Its version and checksum have been checked. A clone is
/// cheap.
#[derive(Clone, PartialEq)]
pub struct Save {
    header: Header,
    bytes: Arc<[u8]>,
}

impl Save {
    /// With `holds_level`, the save has the recipe of a level that no scenario can give.
    pub(crate) fn of(world: WorldParts<'_>, holds_level: bool) -> Self {
        let (header, mut out) = (Header::of(world.view), SaveWriter::new(world.view, false));
        out.plain(&header);
        let level = world.view.setup.level().filter(|_| holds_level && header.scenario.is_none());
        out.blob(&level.map(pique_level::Level::recipe).unwrap_or_default());
        layout::write(&mut out, world);
        Self { header, bytes: ENVELOPE.seal(&[&out.bytes]).into() }
    }

    /// Checks the bytes that [`Save::as_bytes`] gave.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Error> {
        let header: Header = postcard::from_bytes(ENVELOPE.open(bytes)?).map_err(|_| corrupt())?;
        require(pique_core::Rate::new(header.settings.rate).is_some()).map(|()| Self { header, bytes: bytes.into() })
    }

    /// The save's bytes, which are the same on every target.
    pub fn as_bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// Reads and checks a file.
    pub fn read(path: impl AsRef<Path>) -> Result<Self, Error> {
        ENVELOPE.read(path.as_ref(), Self::from_bytes)
    }

    /// Replaces a file in one step, so that a failure leaves the old one whole.
    pub fn write(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        ENVELOPE.write(path.as_ref(), &self.bytes)
    }

    /// The next tick that the loaded world will run.
    pub fn tick(&self) -> u64 {
        self.header.tick
    }

    /// The name of the scenario that the world was made from, if it was made from one.
    pub fn scenario(&self) -> Option<&str> {
        self.header.scenario.as_deref()
    }

    /// The settings that the world had, apart from its level, threads and profiling. A load finds the level itself.
    pub fn settings(&self) -> Settings {
        self.header.settings.to_settings()
    }
}

impl std::fmt::Debug for Save {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Save").field("tick", &self.tick()).field("bytes", &self.bytes.len()).finish()
    }
}

pub(crate) fn state_hash(world: WorldParts<'_>) -> u64 {
    let mut out = SaveWriter::new(world.view, true);
    out.put(&world.view.state.tick);
    layout::write(&mut out, world);
    xxhash_rust::xxh3::xxh3_64(&out.bytes)
}
