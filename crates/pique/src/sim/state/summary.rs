//! The few bytes of an agent or an instance that Sense and Claim read for everything in range.
//!
//! A record is several cache lines long and leads on to others. So each store also keeps a dense column of summaries,
//! which rule most pairs of an agent and an instance in or out. A change to a record only marks its summary as stale,
//! and `query/summaries.rs` works it out again before each parallel step that reads it.

use glam::Vec3;
use pique_core::action::Stance;
use pique_core::{AgentId, ArchetypeId, FactionId, prefetch};

use super::{InstanceHandle, Life};
use crate::api::Detail;
use crate::pack::GroupSet;

#[derive(Clone, Copy, Debug)]
pub(crate) struct AgentSummary {
    /// The agent can neither notice nor claim an instance outside these groups. It is empty unless the agent is awake.
    pub may_fit: GroupSet,
    /// The agent is eligible for every role of these groups, with no condition to evaluate.
    pub surely_fits: GroupSet,
    pub generation: u32,
    pub archetype: ArchetypeId,
    pub faction: FactionId,
    /// The agent's own acuity times that of its alert level.
    pub acuity: f32,
    /// No role that takes the body can be claimed with a lower priority than this.
    pub least_priority: i32,
    pub life: Life,
    /// The agent's stance, or `Prone` if it is knocked out.
    pub posture: Stance,
    pub detail: Detail,
    pub is_player: bool,
    pub wears_disguise: bool,
    /// Whether the agent holds a role that it could lose with no event to say so.
    pub has_role_to_check: bool,
}

impl AgentSummary {
    pub fn is_awake(&self) -> bool {
        self.life == Life::Awake
    }

    pub fn id(&self, slot: usize) -> AgentId {
        AgentId::new(slot as u32, self.generation)
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct InstanceSummary {
    pub handle: InstanceHandle,
    pub position: Vec3,
    /// The range of the instance's `Nearby`, or 0.
    pub nearby: f32,
    /// The instance's priority, or the highest there is if it has an overlay, which a busy body does not rule out.
    pub claim_priority: i32,
    /// No role can be claimed before this tick, which is the largest that fits if every role is full.
    pub opens_at: u32,
    pub group: u8,
    /// Whether the instance counts for an NPC only while he touches it.
    pub needs_touch: bool,
    pub raises_alert: bool,
    /// Whether the instance has no cause, carrier, past user, family or trail that could make it old news to anyone.
    pub is_news_to_all: bool,
}

impl InstanceSummary {
    pub fn is_nearby(&self, point: Vec3) -> bool {
        self.position.distance_squared(point) <= self.nearby * self.nearby
    }

    /// Whether someone may be able to claim a role who could not by an older summary, or could only later.
    pub fn is_more_open_than(&self, old: &Self) -> bool {
        self.opens_at < old.opens_at
            || (self.handle, self.claim_priority, self.group) != (old.handle, old.claim_priority, old.group)
    }

    pub fn is_in(&self, groups: GroupSet) -> bool {
        groups >> self.group & 1 != 0
    }
}

/// A column of summaries by slot.
#[derive(Clone)]
pub(super) struct Summaries<T> {
    values: Vec<T>,
    is_stale: Vec<bool>,
    stale_slots: Vec<u32>,
}

impl<T> Default for Summaries<T> {
    fn default() -> Self {
        Self { values: Vec::new(), is_stale: Vec::new(), stale_slots: Vec::new() }
    }
}

impl<T> Summaries<T> {
    pub fn values(&self) -> &[T] {
        &self.values
    }

    /// A slot that has no summary yet needs no mark, so a load leaves nothing to do.
    pub fn mark_stale(&mut self, slot: u32) {
        if let Some(is_stale @ false) = self.is_stale.get_mut(slot as usize) {
            *is_stale = true;
            self.stale_slots.push(slot);
        }
    }

    /// `summarise` is given each slot that needs a new summary, with its old one.
    pub fn refresh(&mut self, slot_count: usize, mut summarise: impl FnMut(u32, Option<&T>) -> T) {
        self.stale_slots.iter().take(256).for_each(|&slot| prefetch(&self.values[slot as usize]));
        for slot in self.stale_slots.drain(..) {
            let value = &mut self.values[slot as usize];
            (*value, self.is_stale[slot as usize]) = (summarise(slot, Some(value)), false);
        }
        self.values.extend((self.values.len() as u32..slot_count as u32).map(|slot| summarise(slot, None)));
        self.is_stale.resize(slot_count, false);
    }
}
