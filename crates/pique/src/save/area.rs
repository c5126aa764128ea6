//! The bytes of an area that has been streamed out. They use a save's layout for each record, and so its format number.

use std::collections::BTreeSet;
use std::sync::Arc;

use pique_core::AgentId;
use pique_core::source::Problem;
use serde::{Deserialize, Serialize};

use super::codec::{SaveReader, SaveWriter, Stored, put_all, record, require, take_all};
use super::{ENVELOPE, Envelope};
use crate::api::{Error, InterestId, Subject};
use crate::pack::PackMigrator;
use crate::sim::lifecycle::{self, AreaContents, TakenAgent, TakenInstance};
use crate::sim::ordered::Sim;
use crate::sim::query::SimView;
use crate::sim::state::{AbsentArea, Life, State};

const AREA: Envelope = Envelope { magic: *b"PIQUEARE", format: ENVELOPE.format, noun: "area" };

record!(TakenAgent { id, record, memory, position, facing } where |agent, _| (agent.facing.length() - 1.0).abs() < 0.1);
record!(TakenInstance { handle, record, parent });
record!(AbsentArea { taken_at, agents, instances, families } where |area, from| area.taken_at <= from.now);

/// What can be read of an area with no world.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct Header {
    serial: u64,
    taken_at: u64,
    agents: Vec<AgentId>,
    interests: Vec<InterestId>,
}

/// The agents and instances that [`World::take_area`](crate::World::take_area) has taken out of a world. A clone is cheap.
#[derive(Clone, PartialEq)]
pub struct Area {
    header: Arc<Header>,
    bytes: Arc<[u8]>,
}

fn damaged() -> Error {
    AREA.damaged("its content makes no sense")
}

impl Area {
    pub(crate) fn of(view: SimView<'_>, contents: &AreaContents) -> Self {
        let AreaContents { serial, taken_at, agents, instances, trails, dependents, delayed } = contents;
        let header = Header {
            serial: *serial,
            taken_at: *taken_at,
            agents: agents.iter().map(|agent| agent.id).collect(),
            interests: instances.iter().map(|instance| instance.record.id).collect(),
        };
        let out = &mut SaveWriter::new(view, false);
        out.plain(&header);
        put_all!(out: agents, instances, trails, dependents, delayed);
        Self { header: header.into(), bytes: AREA.seal(&[&out.bytes]).into() }
    }

    /// Checks the bytes that [`Area::as_bytes`] gave.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Error> {
        let header: Header = postcard::from_bytes(AREA.open(bytes)?).map_err(|_| damaged())?;
        Ok(Self { header: header.into(), bytes: bytes.into() })
    }

    /// The area's bytes, which are the same on every target.
    pub fn as_bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// The agents that were taken. Their handles are stale until the area is put back, and then good again.
    pub fn agents(&self) -> &[AgentId] {
        &self.header.agents
    }

    /// The instances that were taken, whose ids are kept in the same way.
    pub fn interests(&self) -> &[InterestId] {
        &self.header.interests
    }

    /// Reads the area against the world's pack as it is now, and puts it back. Every check comes before any change.
    pub(crate) fn put_into(&self, sim: &mut Sim<'_>) -> Result<(), Error> {
        let Header { serial, taken_at, ref agents, ref interests } = *self.header;
        if agents.is_empty() && interests.is_empty() {
            return Ok(());
        }
        let Some(absent) =
            sim.state.absent_areas.get(serial).filter(|it| it.taken_at == taken_at && it.agents == *agents)
        else {
            return Err(Error::BadValue(
                "that area is not out of this world: it is another's, or has been put back".to_owned(),
            ));
        };
        let migrator = PackMigrator::new(&sim.setup.content);
        let mut from = SaveReader::new(Envelope::content(&self.bytes), migrator, sim.setup.level(), sim.state.tick);
        (from.format, from.agent_count) = (Envelope::format_of(&self.bytes), sim.state.agents.slot_count() as u32);
        let mut contents = read_contents(&mut from).map_err(|_| damaged())?;
        if contents.as_absent() != *absent || !from.is_at_end() || !is_consistent(&contents, sim.state) {
            return Err(damaged());
        }
        leave_out_undefined(&mut contents, &mut from.migrator);
        let SaveReader { migrator, fixups, .. } = from;
        let reports: Vec<Problem> = migrator.finish().1;
        reports.into_iter().for_each(|report| sim.out.warnings.add_load_report(report));
        fixups.intern_values(sim);
        lifecycle::put_back(sim, contents);
        Ok(())
    }
}

fn read_contents(from: &mut SaveReader<'_>) -> Result<AreaContents, Error> {
    let Header { serial, taken_at, .. } = from.plain()?;
    take_all!(from: agents, instances, trails, dependents, delayed);
    Ok(AreaContents { serial, taken_at, agents, instances, trails, dependents, delayed })
}

/// Whether the records are such as a world gives out. A checksum does not show that Pique wrote them.
fn is_consistent(contents: &AreaContents, state: &State) -> bool {
    let mut owners: BTreeSet<Subject> = contents.agents.iter().map(|agent| Subject::Agent(agent.id)).collect();
    let mut ids = BTreeSet::new();
    contents.agents.iter().all(|TakenAgent { id, record, .. }| {
        record.generation == id.generation() && record.life != Life::Gone && record.main_role().is_none()
    }) && contents.instances.iter().all(|TakenInstance { record, .. }| {
        (record.activation.is_none() && record.queue.is_none() && !record.is_removed)
            && (record.id < state.instances.next_id()
                && state.instances.handle_of(record.id).is_none()
                && ids.insert(record.id))
            && record.held_by.is_none_or(|holder| record.carrier() == Some(holder))
            && record.carrier().is_none_or(|carrier| owners.contains(&Subject::Agent(carrier)))
    }) && contents.dependents.iter().all(|(&id, dependent)| {
        owners.contains(&dependent.owner) && state.dependents.get(id).is_none() && owners.insert(Subject::Dependent(id))
    })
}

/// Drops the agents and instances that a patch has left with no definition, and all that hangs on them.
fn leave_out_undefined(contents: &mut AreaContents, migrator: &mut PackMigrator<'_>) {
    let names = &migrator.pack.names;
    let is_defined = |agent: &TakenAgent| {
        let archetype = agent.record.archetype.index();
        archetype < names.archetypes.len() && !PackMigrator::is_placeholder(&names.archetypes[archetype])
    };
    contents.agents.retain(is_defined);
    let mut owners: BTreeSet<Subject> = contents.agents.iter().map(|agent| Subject::Agent(agent.id)).collect();
    contents.instances.retain(|TakenInstance { record, .. }| {
        let is_defined = record.definition.index() < names.interests.len();
        if !is_defined {
            let name = &migrator.content.interests[record.definition.index()].name;
            migrator
                .report(format!("the interest `{name}` is no longer in the pack, so its instances were not put back"));
        }
        is_defined && record.carrier().is_none_or(|carrier| owners.contains(&Subject::Agent(carrier)))
    });
    contents
        .dependents
        .retain(|&id, dependent| owners.contains(&dependent.owner) && owners.insert(Subject::Dependent(id)));
}

impl std::fmt::Debug for Area {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Area").field("agents", &self.agents()).field("interests", &self.interests()).finish()
    }
}
