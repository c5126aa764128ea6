//! The store of what each agent has perceived and still remembers.

use std::ops::Index;

use pique_core::{AgentId, Tick};
use pique_perception::{Contact, Memory};

use super::agents::set_or_push;
use super::store::store;
use super::{AGENTS_PER_JOB, InstanceHandle};

/// What one agent knows.
#[derive(Clone, Default)]
pub(crate) struct AgentMemory {
    pub enemies: Memory<AgentId>,
    pub interests: Memory<InstanceHandle>,
    /// The tick of the agent's last look, or of its spawning.
    pub looked_at: Tick,
    /// This is false only if [`AgentMemory::is_watching`] is false, and it spares most looks from reading the lists.
    pub may_be_watching: bool,
}

impl AgentMemory {
    /// Whether the agent has anything in sight, or any awareness left to drain.
    pub fn is_watching(&self) -> bool {
        self.enemies.contacts().iter().any(|enemy| enemy.awareness > 0.0 || enemy.in_sight)
            || self.interests.contacts().iter().any(|interest| interest.awareness > 0.0 || interest.in_sight)
    }

    /// The instances that the agent has noticed, and not merely glimpsed.
    pub fn noticed_interests(&self) -> impl Iterator<Item = &Contact<InstanceHandle>> {
        self.interests.contacts().iter().filter(|interest| interest.noticed)
    }

    pub fn has_noticed(&self, handle: InstanceHandle) -> bool {
        self.interests.get(handle).is_some_and(|interest| interest.noticed)
    }

    /// The agent's highest awareness of any enemy, from 0 to 1.
    pub fn highest_awareness(&self) -> f32 {
        self.enemies.contacts().iter().map(|enemy| enemy.awareness).fold(0.0, f32::max)
    }
}

store! {
    /// Every agent's memory, by slot.
    pub(crate) struct Percepts, saved as SavedPercepts {
        saved {
            memories: Vec<AgentMemory>,
        }
    }
}

impl Index<AgentId> for Percepts {
    type Output = AgentMemory;

    fn index(&self, id: AgentId) -> &AgentMemory {
        &self.memories[id.index()]
    }
}

impl Percepts {
    pub fn reserve(&mut self, count: usize) {
        self.memories.reserve_exact(count);
    }

    /// Gives a new agent an empty memory.
    pub fn insert(&mut self, id: AgentId, now: Tick) {
        set_or_push(&mut self.memories, id, AgentMemory { looked_at: now, ..AgentMemory::default() });
    }

    pub fn memory_mut(&mut self, id: AgentId) -> &mut AgentMemory {
        &mut self.memories[id.index()]
    }

    /// Divides the memories among the jobs of Sense.
    pub fn chunks_mut(&mut self) -> impl Iterator<Item = PerceptsChunk<'_>> {
        self.memories.chunks_mut(AGENTS_PER_JOB).map(PerceptsChunk)
    }
}

/// The memories of one job's agents.
pub(crate) struct PerceptsChunk<'a>(&'a mut [AgentMemory]);

impl PerceptsChunk<'_> {
    /// The agent must be one of this job's.
    pub fn memory_mut(&mut self, id: AgentId) -> &mut AgentMemory {
        &mut self.0[id.index() % AGENTS_PER_JOB]
    }
}
