//! The store of timers.

use std::collections::BTreeSet;

use pique_core::{AgentId, Tick};

use super::InstanceHandle;
use super::store::store;
use crate::api::InterestId;

/// Something that falls due at a tick. Timers of the same tick run in the order of this list.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Timer {
    /// A despawned agent's slot can be used again, because everyone who was watching the agent has lost it by now.
    FreeSlot(u32),
    AlertDecay(AgentId),
    /// A built-in body has played an animation, or the game has not answered a ticket in time.
    Ticket(AgentId, u32),
    RepeatSound(InterestId),
    /// A wait that kept an instance's roles from being claimed is over.
    Reconsider(InstanceHandle),
    /// The first agent stops treating the second as an enemy.
    HostilityEnds(AgentId, AgentId),
}

store! {
    pub(crate) struct Timers, saved as SavedTimers {
        saved {
            queue: BTreeSet<(Tick, Timer)>,
        }
        derived {
            /// The next run of each of the scenario's cues, with its index. `actions::schedule_scenario_cues` fills
            /// this in.
            cues: BTreeSet<(Tick, u32)>,
        }
    }
}

impl Timers {
    pub fn set(&mut self, tick: Tick, timer: Timer) {
        self.queue.insert((tick, timer));
    }

    pub fn cancel(&mut self, tick: Tick, timer: Timer) {
        self.queue.remove(&(tick, timer));
    }

    pub fn pop_due(&mut self, now: Tick) -> Option<Timer> {
        pop_due(&mut self.queue, now)
    }

    pub fn set_cue(&mut self, tick: Tick, index: u32) {
        self.cues.insert((tick, index));
    }

    pub fn pop_due_cue(&mut self, now: Tick) -> Option<u32> {
        pop_due(&mut self.cues, now)
    }
}

fn pop_due<T: Ord>(queue: &mut BTreeSet<(Tick, T)>, now: Tick) -> Option<T> {
    queue.first().filter(|(tick, _)| *tick <= now)?;
    queue.pop_first().map(|(_, due)| due)
}
