//! Reads a save against a pack, which may have been patched since the save was made.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use pique_core::AgentId;

use super::codec::{SaveReader, corrupt, require};
use super::consistency::is_consistent;
use super::header::Header;
use super::layout::{self, Contents};
use super::rebuild::Fixups;
use super::{Envelope, Save};
use crate::api::{Error, Level, Settings};
use crate::observe::Feeds;
use crate::pack::{Pack, PackMigrator, Plan};
use crate::sim::host::call_log::HostCallLog;
use crate::sim::output::Output;
use crate::sim::setup::Setup;
use crate::sim::state::{Agent, Minds, State};

/// A save that has been read, and still has to be given to [`rebuild_after_load`](super::rebuild_after_load).
pub(crate) struct Loaded {
    pub setup: Setup,
    pub state: State,
    pub minds: Minds,
    pub feeds: Feeds,
    pub unreported: Output,
    pub fixups: Fixups,
}

pub(crate) fn load(save: &Save, pack: &Pack, settings: Settings, host_log: Arc<HostCallLog>) -> Result<Loaded, Error> {
    let (header, mut migrator) = (&save.header, PackMigrator::new(&pack.content));
    let (plan, level) = plan_and_level(pack, header.scenario.as_deref(), settings.level);
    if let Some(name) = header.scenario.as_ref().filter(|_| plan.is_none()) {
        migrator.report(format!("the scenario `{name}` is no longer in the pack, so its script has stopped"));
    }
    let (recipe, content) = split_off_level(save)?;
    let level = match level {
        None if !recipe.is_empty() => Some(Level::from_recipe(recipe)?),
        level => level,
    };
    let settings = Settings { level, rate: header.settings.rate, seed: header.settings.seed, ..settings };
    let mut setup = Setup::new(pack.content.clone(), plan, settings, host_log)?;
    let has_level_changed = setup.level().map(pique_level::Level::digest) != header.level_digest;
    if header.level_digest.is_some() && setup.level().is_none() {
        migrator.report("the world was saved with a level, and has been loaded with none".to_owned());
    }

    let mut from = SaveReader::new(content, migrator, setup.level(), header.tick);
    from.format = Envelope::format_of(&save.bytes);

    let Contents { mut state, minds, mut feeds, mut unreported } =
        layout::read(&mut from, setup.rate, has_level_changed)?;
    let SaveReader { migrator, mut fixups, .. } = from;
    let (content, reports) = migrator.finish();
    setup.replace_content(content);
    for report in reports {
        unreported.warnings.add_load_report(report);
    }
    require(is_consistent(&state, &setup.content))?;

    if !setup.settings.batch_rays {
        state.sense_queue.drop_batched_looks();
        state.seen.take_batches();
        feeds.drop_batched_glances();
    }
    if let Some(plan) = &setup.plan {
        setup.moved_agents = moved_agents(plan, &state.agents.to_saved().records, pack);
    }
    (fixups.archetype_count, fixups.interest_count) = (pack.content.archetypes.len(), pack.content.interests.len());
    Ok(Loaded { setup, state, minds, feeds, unreported, fixups })
}

/// The scenario that a world goes on with under this pack, if the pack still has it, and the level that it goes on in. A
/// scenario's level wins over the one in the settings.
pub(crate) fn plan_and_level(
    pack: &Pack,
    scenario: Option<&str>,
    level: Option<Level>,
) -> (Option<Arc<Plan>>, Option<Level>) {
    let plan = scenario.and_then(|name| Some(pack.scenario(name).ok()?.plan.clone()));
    let level = plan.as_ref().map(|plan| plan.level.clone()).or(level);
    (plan, level)
}

/// The recipe of a save's level, which is empty if it holds none, and the content that follows that.
fn split_off_level(save: &Save) -> Result<(&[u8], &[u8]), Error> {
    let (_, rest) = postcard::take_from_bytes::<Header>(Envelope::content(&save.bytes)).map_err(|_| corrupt())?;
    if Envelope::format_of(&save.bytes) < 2 {
        Ok((&[], rest))
    } else {
        postcard::take_from_bytes(rest).map_err(|_| corrupt())
    }
}

/// A scenario knows its agents by their slots, and a patch that adds or reorders agents moves those. Their names stay.
fn moved_agents(plan: &Plan, agents: &[Agent], pack: &Pack) -> BTreeMap<AgentId, Option<AgentId>> {
    let crowd_names = plan.crowds.iter().flat_map(|crowd| {
        let kind = &pack.content.names.archetypes[crowd.archetype.index()];
        (crowd.first..crowd.first + crowd.count).map(move |index| format!("{kind}#{index}"))
    });
    let (mut moved, mut by_name) = (BTreeMap::new(), None);
    for (name, slot) in plan.agents.iter().map(|agent| agent.name.to_string()).chain(crowd_names).zip(0..) {
        let in_slot = agents.get(slot as usize);
        if in_slot.is_some_and(|agent| agent.generation == 0 && agent.name == name.as_str()) {
            continue;
        }
        let found = by_name.get_or_insert_with(|| first_agents_by_name(agents)).get(name.as_str()).copied();
        // An agent whose slot has been used again has despawned, and its stale handle still says so.
        if found.is_some() || in_slot.is_none_or(|agent| agent.generation == 0) {
            moved.insert(AgentId::new(slot, 0), found);
        }
    }
    moved
}

/// The named agents that were the first in their slots. Of two with one name, the lower slot wins.
fn first_agents_by_name(agents: &[Agent]) -> HashMap<&str, AgentId> {
    let mut by_name = HashMap::new();
    for (agent, slot) in agents.iter().zip(0..).filter(|(agent, _)| agent.generation == 0 && !agent.is_anonymous) {
        by_name.entry(agent.name.as_str()).or_insert(AgentId::new(slot, 0));
    }
    by_name
}
