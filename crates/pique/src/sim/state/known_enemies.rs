//! The enemies that one agent knows of, with the answers to the questions that trees keep asking about them.

use std::ops::Deref;

use pique_core::AgentId;
use pique_perception::{Contact, Memory};

/// This reads as a [`Memory`], and is changed through [`KnownEnemies::change`].
#[derive(Clone, Default)]
pub(crate) struct KnownEnemies {
    memory: Memory<AgentId>,
    /// The index of the only contact in sight, or with none in sight of the only one that was sensed last.
    foremost: Option<u16>,
    /// The highest awareness of any enemy, from 0 to 1.
    highest_awareness: f32,
    sees_any: bool,
    remembers_any: bool,
}

impl Deref for KnownEnemies {
    type Target = Memory<AgentId>;

    fn deref(&self) -> &Self::Target {
        &self.memory
    }
}

impl KnownEnemies {
    pub fn change<T>(&mut self, change: impl FnOnce(&mut Memory<AgentId>) -> T) -> T {
        let result = change(&mut self.memory);
        self.update_cache();
        result
    }

    fn update_cache(&mut self) {
        (self.foremost, self.highest_awareness, self.sees_any, self.remembers_any) = (None, 0.0, false, false);
        let mut best = None;
        for (index, enemy) in self.memory.contacts().iter().enumerate() {
            self.highest_awareness = self.highest_awareness.max(enemy.awareness);
            self.sees_any |= enemy.in_sight;
            self.remembers_any |= enemy.noticed;
            let rank = Some(if enemy.in_sight { u64::MAX } else { enemy.sensed_at });
            if rank >= best {
                (self.foremost, best) = (u16::try_from(index).ok().filter(|_| rank > best), rank);
            }
        }
    }

    /// The enemy that matters most, if sight and recency alone decide that.
    pub fn foremost(&self) -> Option<&Contact<AgentId>> {
        self.memory.contacts().get(usize::from(self.foremost?))
    }

    pub fn highest_awareness(&self) -> f32 {
        self.highest_awareness
    }

    pub fn sees_any(&self) -> bool {
        self.sees_any
    }

    /// Whether the agent has noticed any enemy, and not merely glimpsed one.
    pub fn remembers_any(&self) -> bool {
        self.remembers_any
    }

    /// Whether the agent has an enemy in sight, or any awareness left to drain.
    pub fn is_watching(&self) -> bool {
        self.sees_any || self.highest_awareness > 0.0
    }
}
