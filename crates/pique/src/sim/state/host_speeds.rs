//! The store of how the game's own bodies have lately moved. It holds only those that are moving.

use glam::Vec2;
use pique_core::AgentId;

use super::store::store;

/// The measurement of one body's speed.
#[derive(Clone, Copy, Debug)]
pub(crate) struct HostSpeed {
    pub agent: AgentId,
    /// How far the poses that the game has written since the last step have moved the body, over X and Z.
    pub unmeasured: Vec2,
    /// How far they moved it before the last step.
    pub last_step: Vec2,
    /// The ticks for which the body has not moved.
    pub still_ticks: u32,
    /// The metres and the ticks of the window that is being measured.
    pub window: (f32, u32),
    /// The mean speed in the last whole window, once there has been one.
    pub speed: Option<f32>,
}

store! {
    pub(crate) struct HostSpeeds, saved as SavedHostSpeeds {
        saved {
            moving: Vec<HostSpeed>,
        }
        derived {
            /// For each slot, one more than its index in `moving`, or else 0. [`HostSpeeds::rebuild_index`] fills this in.
            places: Vec<u32>,
        }
    }
}

impl HostSpeeds {
    pub fn rebuild_index(&mut self) {
        (0..self.moving.len()).for_each(|index| self.set_place(self.moving[index].agent, index as u32 + 1));
    }

    fn set_place(&mut self, id: AgentId, place: u32) {
        self.places.resize(self.places.len().max(id.index() + 1), 0);
        self.places[id.index()] = place;
    }

    #[inline]
    fn index_of(&self, id: AgentId) -> Option<usize> {
        (*self.places.get(id.index())? as usize).checked_sub(1)
    }

    #[inline]
    pub fn get(&self, id: AgentId) -> Option<&HostSpeed> {
        self.moving.get(self.index_of(id)?)
    }

    /// Records that a pose has moved a body.
    pub fn add_movement(&mut self, agent: AgentId, offset: Vec2) {
        if let Some(index) = self.index_of(agent) {
            self.moving[index].unmeasured += offset;
        } else if offset != Vec2::ZERO {
            let (last_step, still_ticks, window, speed) = Default::default();
            self.moving.push(HostSpeed { agent, unmeasured: offset, last_step, still_ticks, window, speed });
            self.set_place(agent, self.moving.len() as u32);
        }
    }

    pub fn remove(&mut self, id: AgentId) {
        let Some(index) = self.index_of(id) else { return };
        self.moving.swap_remove(index);
        self.set_place(id, 0);
        if let Some(moved) = self.moving.get(index) {
            self.set_place(moved.agent, index as u32 + 1);
        }
    }

    /// Changes each entry, and drops those for which `update` gives false.
    pub fn update(&mut self, mut update: impl FnMut(&mut HostSpeed) -> bool) {
        for index in (0..self.moving.len()).rev() {
            if !update(&mut self.moving[index]) {
                self.remove(self.moving[index].agent);
            }
        }
    }
}
