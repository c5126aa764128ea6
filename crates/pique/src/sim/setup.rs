//! What a world was made with: its content, its scenario and its settings.

use std::collections::BTreeMap;
use std::sync::Arc;

use pique_core::{AgentId, FactionId, Rate, TagId, TagSet, Tick, Workers};

use super::host::call_log::HostCallLog;
use crate::api::{Detail, Error, Settings, within};
use crate::pack::{Content, EligibilityGroups, Plan};

/// The part of a world that no tick changes. A reload replaces it whole.
pub(crate) struct Setup {
    pub content: Arc<Content>,
    /// The scenario, if the world was made from one.
    pub plan: Option<Arc<Plan>>,
    pub settings: Settings,
    pub rate: Rate,
    pub groups: EligibilityGroups,
    /// The ticks for which each archetype remembers what it no longer senses.
    pub memory_ticks: Vec<Tick>,
    /// The tag of each bit of a body's keys to the level's doors and links, if the pack declares it.
    key_tags: Vec<Option<TagId>>,
    look_period: Tick,
    pub workers: Workers,
    /// A scenario names its agents by slot, and a patch that adds or reorders them moves the slots. After a load, this
    /// maps each handle that has moved to the agent that it now means, if that agent exists.
    pub moved_agents: BTreeMap<AgentId, Option<AgentId>>,
    /// Every call to the game's own code goes through this log, so that a replay can do without the game.
    pub host_log: Arc<HostCallLog>,
}

fn memory_ticks(content: &Content, rate: Rate) -> Vec<Tick> {
    content.archetypes.iter().map(|archetype| rate.ticks(archetype.memory)).collect()
}

impl Setup {
    pub fn new(
        content: Arc<Content>,
        plan: Option<Arc<Plan>>,
        settings: Settings,
        host_log: Arc<HostCallLog>,
    ) -> Result<Self, Error> {
        let rate = Rate::new(within("`rate`", settings.rate, Rate::RANGE)?).unwrap_or_default();
        within("`ticket_timeout`", settings.ticket_timeout, 0.001..=pique_core::MAX_SECONDS)?;
        if let Some([reduced, low]) = settings.detail_ranges {
            within("the range of full detail", reduced, 0.0..=pique_core::MAX_METRES)?;
            within("the range of reduced detail", low, reduced.into()..=pique_core::MAX_METRES)?;
        }
        let workers = settings.threads.0.clone();
        let groups = EligibilityGroups::new(&content);
        let memory_ticks = memory_ticks(&content, rate);
        let look_period = ((rate.per_second() / 5.0) as Tick).max(1);
        let key_tags = settings
            .level
            .iter()
            .flat_map(|level| level.0.key_tags())
            .map(|tag| content.names.tags.find(tag))
            .collect();
        Ok(Self {
            key_tags,
            content,
            plan,
            settings,
            rate,
            groups,
            memory_ticks,
            look_period,
            workers,
            moved_agents: BTreeMap::new(),
            host_log,
        })
    }

    /// Takes the content that a load has extended with the definitions that the pack no longer has.
    pub fn replace_content(&mut self, content: Arc<Content>) {
        (self.groups, self.memory_ticks) = (EligibilityGroups::new(&content), memory_ticks(&content, self.rate));
        self.content = content;
    }

    /// The ticks between two looks of an agent at full detail: at most a fifth of a second, where the rate allows.
    pub fn look_period(&self) -> Tick {
        self.look_period
    }

    /// The ticks between two looks of an agent at a level of detail.
    pub fn look_period_at(&self, detail: Detail) -> Tick {
        self.look_period() * Tick::from(detail.factor())
    }

    /// Whether each look has the game cast rays at everything in its cones, so that `in_view` can be answered.
    pub fn batches_in_view(&self) -> bool {
        self.settings.batch_rays
            && (self.content.reads_in_view || self.plan.as_ref().is_some_and(|plan| plan.reads_in_view))
    }

    pub fn link(&self, id: pique_level::LinkId) -> Option<&pique_level::Link> {
        self.level()?.links().get(id.0 as usize)
    }

    /// The keys to the level's doors and links that these tags give.
    pub fn keys_for(&self, tags: &TagSet) -> u64 {
        let held = self.key_tags.iter().enumerate().filter(|(_, tag)| tag.is_some_and(|tag| tags.contains(tag)));
        held.fold(0, |keys, (bit, _)| keys | 1 << bit)
    }

    /// Whether the members of any faction record what they have in view, for `unseen`.
    pub fn records_any_views(&self) -> bool {
        (0..self.content.reads_unseen.len() as u32).any(|faction| self.records_views_of(FactionId(faction)))
            || !self.content.tags_to_read_unseen.is_empty()
    }

    /// Whether a faction's members record their views from the start, whatever roles they might take.
    pub fn records_views_of(&self, faction: FactionId) -> bool {
        self.content.reads_unseen.get(faction.index()) == Some(&true)
            || self.plan.as_ref().is_some_and(|plan| plan.reads_unseen)
    }

    /// The agent that the scenario means by a handle.
    pub fn scenario_agent(&self, id: AgentId) -> Option<AgentId> {
        self.moved_agents.get(&id).copied().unwrap_or(Some(id))
    }

    pub fn level(&self) -> Option<&pique_level::Level> {
        self.settings.level.as_ref().map(|level| &*level.0)
    }
}
