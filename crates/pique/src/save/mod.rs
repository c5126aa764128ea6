//! Saves. The modules below are the format: each lists what is written, in order, whatever memory looks like.
//!
//! The state hash is taken of the same bytes, so that neither depends on how a pack's names were numbered.

mod actions;
mod agents;
mod codec;
mod envelope;
mod interests;
mod minds;
mod names;
mod observers;
mod soundness;
mod take_up;
mod world;

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use pique_core::{AgentId, Name};
use serde::{Deserialize, Serialize};

use codec::{Reader, Writer, nonsense, require};
pub(crate) use envelope::Envelope;

use crate::pack::PackMigrator;
use crate::pack::Plan;
use crate::replay::Tape;
use crate::sim::{Minds, Output, Setup, Stage, State};
use crate::{Body, Error, Pack, Settings};

const ENVELOPE: Envelope = Envelope { magic: *b"PIQUESAV", format: 1, noun: "save" };

/// Everything that is saved of a world.
#[derive(Clone, Copy)]
pub(crate) struct Whole<'a> {
    pub stage: Stage<'a>,
    pub minds: &'a Minds,
    pub pending: &'a Output,
}

/// What comes first, and can be read with no pack.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Header {
    tick: u64,
    scenario: Option<Name>,
    level_digest: Option<u64>,
    rate: f64,
    seed: u64,
    bodies: Body,
    avoidance: bool,
    ray_budget: Option<u32>,
    batch_rays: bool,
    path_budget: u32,
    ticket_timeout: f64,
    detail_ranges: Option<[f32; 2]>,
}

/// A saved world, from [`World::save`](crate::World::save). Its version and checksum have been checked. A clone is cheap.
#[derive(Clone, PartialEq)]
pub struct Save {
    header: Header,
    bytes: Arc<[u8]>,
}

impl Save {
    pub(crate) fn of(whole: Whole<'_>) -> Self {
        let setup = whole.stage.setup;
        let Settings {
            rate,
            seed,
            bodies,
            avoidance,
            ray_budget,
            batch_rays,
            path_budget,
            ticket_timeout,
            detail_ranges,
            ..
        } = setup.settings;
        let header = Header {
            tick: whole.stage.state.tick,
            scenario: setup.plan.as_ref().map(|plan| plan.name.clone()),
            level_digest: setup.level().map(pique_level::Level::digest),
            rate,
            seed,
            bodies,
            avoidance,
            ray_budget,
            batch_rays,
            path_budget,
            ticket_timeout,
            detail_ranges,
        };
        let mut out = Writer::new(whole.stage, false);
        out.plain(&header);
        world::write(&mut out, whole);
        Self { header, bytes: ENVELOPE.seal(&[&out.bytes]).into() }
    }

    /// Checks the bytes that [`Save::as_bytes`] gave.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Error> {
        let header: Header = postcard::from_bytes(ENVELOPE.open(bytes)?).map_err(|_| nonsense())?;
        require(pique_core::Rate::new(header.rate).is_some()).map(|()| Self { header, bytes: bytes.into() })
    }

    /// Its bytes, which are the same on every target.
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

    /// The name of the scenario that the world was made from, if it was.
    pub fn scenario(&self) -> Option<&str> {
        self.header.scenario.as_deref()
    }

    /// The settings that the world had, apart from its level, threads and profiling.
    pub fn settings(&self) -> Settings {
        let Header {
            rate,
            seed,
            bodies,
            avoidance,
            ray_budget,
            batch_rays,
            path_budget,
            ticket_timeout,
            detail_ranges,
            ..
        } = self.header;
        Settings {
            rate,
            seed,
            bodies,
            avoidance,
            ray_budget,
            batch_rays,
            path_budget,
            ticket_timeout,
            detail_ranges,
            ..Settings::default()
        }
    }
}

impl std::fmt::Debug for Save {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Save").field("tick", &self.tick()).field("bytes", &self.bytes.len()).finish()
    }
}

pub(crate) fn hash(whole: Whole<'_>) -> u64 {
    let mut out = Writer::new(whole.stage, true);
    out.put(&whole.stage.state.tick);
    world::write(&mut out, whole);
    xxhash_rust::xxh3::xxh3_64(&out.bytes)
}

/// A save that has been read, and is still to be [taken up](crate::sim::Sim::take_up).
pub(crate) struct Loaded {
    pub setup: Setup,
    pub state: State,
    pub minds: Minds,
    pub pending: Output,
    pub endings: take_up::Endings,
}

pub(crate) fn read(save: &Save, pack: &Pack, settings: Settings, tape: Arc<Tape>) -> Result<Loaded, Error> {
    let (header, mut amender) = (&save.header, PackMigrator::new(&pack.content));
    let plan = header.scenario.as_ref().and_then(|name| {
        let found = pack.scenario(name).map(|scenario| scenario.plan.clone());
        found
            .map_err(|_| {
                amender.report(format!("the scenario `{name}` is no longer in the pack, so its script has stopped"))
            })
            .ok()
    });
    let level = plan.as_ref().map(|plan| plan.level.clone()).or(settings.level);
    let mut setup = Setup::new(
        pack.content.clone(),
        plan,
        Settings { level, rate: header.rate, seed: header.seed, ..settings },
        tape,
    )?;
    let has_level_changed = setup.level().map(pique_level::Level::digest) != header.level_digest;
    if header.level_digest.is_some() && setup.level().is_none() {
        amender.report("the world was saved with a level, and has been loaded with none".to_owned());
    }
    let mut from = Reader::new(Envelope::content(&save.bytes), amender, setup.level(), header.tick);
    from.plain::<Header>()?;
    let (mut state, minds, mut pending) = world::read(&mut from, setup.rate, has_level_changed)?;
    let Reader { amender, mut endings, .. } = from;
    (setup.content, pending.faults) = amender.finish();
    require(soundness::is_sound(&state, &setup.content))?;
    if !setup.settings.batch_rays {
        state.pending_looks.clear();
        state.observers.feeds.values_mut().for_each(|feed| feed.awaited = Default::default());
    }
    setup.stand_ins = setup.plan.as_ref().map(|plan| stand_ins(plan, &state, pack)).unwrap_or_default();
    endings.own_counts = (pack.content.archetypes.len(), pack.content.interests.len());
    Ok(Loaded { setup, state, minds, pending, endings })
}

/// A scenario knows its agents by their slots, which a patch that adds or reorders them has moved. Their names have not.
fn stand_ins(plan: &Plan, state: &State, pack: &Pack) -> BTreeMap<AgentId, Option<AgentId>> {
    let members = plan.crowds.iter().flat_map(|crowd| {
        let kind = &pack.content.names.archetypes[crowd.archetype.index()];
        (crowd.first..crowd.first + crowd.count).map(move |index| format!("{kind}#{index}"))
    });
    let mut by_name = None;
    let planned = plan.agents.iter().map(|agent| agent.name.to_string()).chain(members).zip(0..);
    let moved = planned.filter_map(|(name, slot)| {
        let (id, holder) = (AgentId::new(slot, 0), state.agents.get(slot as usize));
        if holder.is_some_and(|agent| agent.generation == 0 && agent.name == name.as_str()) {
            return None;
        }
        let by_name = by_name.get_or_insert_with(|| {
            let firsts = state.agents.iter().zip(0..).filter(|(agent, _)| agent.generation == 0 && !agent.is_anonymous);
            firsts
                .map(|(agent, slot)| (agent.name.as_str(), AgentId::new(slot, 0)))
                .collect::<Vec<_>>()
                .into_iter()
                .rev()
                .collect::<BTreeMap<_, _>>()
        });
        let found = by_name.get(name.as_str()).copied();
        // One whose slot has been used again has despawned, and its stale handle still says so.
        (found.is_some() || holder.is_none_or(|agent| agent.generation == 0)).then_some((id, found))
    });
    moved.collect()
}
