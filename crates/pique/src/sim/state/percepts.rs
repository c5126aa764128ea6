//! The store of what each agent has perceived and still remembers.

use std::ops::Index;

use pique_core::{AgentId, Tick, prefetch};

use super::agents::set_or_push;
use super::store::store;
use super::{AGENTS_PER_JOB, KnownEnemies, KnownInstances};

/// What one agent knows. It fills two cache lines.
#[derive(Clone, Default)]
#[repr(C, align(64))]
pub(crate) struct AgentMemory {
    pub interests: KnownInstances,
    pub enemies: KnownEnemies,
    /// The tick of the agent's last look, or of its spawning.
    pub looked_at: Tick,
}

impl AgentMemory {
    /// Whether the agent has anything in sight, or any awareness left to drain.
    pub fn is_watching(&self) -> bool {
        self.enemies.is_watching() || self.interests.is_watching()
    }

    #[inline]
    pub fn prefetch(&self) {
        prefetch(&self.interests);
        prefetch(&self.enemies);
    }
}

store! {
    /// Every agent's memory, by slot.
    pub(crate) struct Percepts, saved as SavedPercepts {
        saved {
            memories: Vec<AgentMemory>,
        }
        derived {
            /// This is true only where [`AgentMemory::is_watching`] is false, and it spares most looks from reading the
            /// memory. A slot that is missing, as after a load, counts as false.
            is_idle: Vec<bool>,
            /// Nothing in a memory was last sensed before this tick, and nothing in it can be forgotten except by
            /// fading. That spares most full checks from reading the memory. It is 0 when a check is needed.
            oldest_sensing: Vec<u32>,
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
        self.require_full_check(id);
    }

    pub fn at_slot(&self, slot: usize) -> &AgentMemory {
        &self.memories[slot]
    }

    /// This is false only if the agent in a slot is watching nothing.
    #[inline]
    pub fn may_be_watching(&self, slot: usize) -> bool {
        self.is_idle.get(slot) != Some(&true)
    }

    /// Lends a memory for any change but a glimpse, which only the jobs of Sense make.
    pub fn memory_mut(&mut self, id: AgentId) -> &mut AgentMemory {
        self.require_full_check(id);
        &mut self.memories[id.index()]
    }

    /// Has the agent's next full check read its memory, because that or something in it has changed.
    pub fn require_full_check(&mut self, id: AgentId) {
        if let Some(oldest) = self.oldest_sensing.get_mut(id.index()) {
            *oldest = 0;
        }
    }

    /// Divides the memories among the jobs of Sense.
    pub fn chunks_mut(&mut self) -> impl Iterator<Item = PerceptsChunk<'_>> {
        self.is_idle.resize(self.memories.len(), false);
        self.oldest_sensing.resize(self.memories.len(), 0);
        let columns = self.memories.chunks_mut(AGENTS_PER_JOB).zip(self.is_idle.chunks_mut(AGENTS_PER_JOB));
        let columns = columns.zip(self.oldest_sensing.chunks_mut(AGENTS_PER_JOB));
        columns.map(|((memories, is_idle), oldest_sensing)| PerceptsChunk { memories, is_idle, oldest_sensing })
    }
}

/// The memories of one job's agents. Each method must be given one of those agents.
pub(crate) struct PerceptsChunk<'a> {
    memories: &'a mut [AgentMemory],
    is_idle: &'a mut [bool],
    oldest_sensing: &'a mut [u32],
}

impl PerceptsChunk<'_> {
    pub fn memory_mut(&mut self, id: AgentId) -> &mut AgentMemory {
        &mut self.memories[id.index() % AGENTS_PER_JOB]
    }

    pub fn may_be_watching(&self, id: AgentId) -> bool {
        !self.is_idle[id.index() % AGENTS_PER_JOB]
    }

    /// This is false only if a full check would change nothing, when what was sensed before a tick has faded.
    pub fn needs_full_check(&self, id: AgentId, faded_before: Tick) -> bool {
        self.may_be_watching(id) | (Tick::from(self.oldest_sensing[id.index() % AGENTS_PER_JOB]) <= faded_before)
    }

    /// Records the earliest tick at which anything in a memory was last sensed, or 0 to have it checked again.
    pub fn set_oldest_sensing(&mut self, id: AgentId, tick: Tick) {
        self.oldest_sensing[id.index() % AGENTS_PER_JOB] = tick.try_into().unwrap_or(u32::MAX);
    }

    /// This must be called after each look.
    pub fn note_whether_watching(&mut self, id: AgentId) {
        self.is_idle[id.index() % AGENTS_PER_JOB] = !self.memory_mut(id).is_watching();
    }
}
