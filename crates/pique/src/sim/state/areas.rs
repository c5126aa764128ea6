//! The store of the areas that have been streamed out.
//!
//! The slots of their agents and instances stay reserved, so that every handle and every record of history is good again
//! when they come back.

use std::collections::BTreeMap;

use pique_core::{AgentId, Tick};

use super::store::store;
use super::{FamilyHandle, InstanceHandle};

/// What a world keeps of an area that is out.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct AbsentArea {
    pub taken_at: Tick,
    pub agents: Vec<AgentId>,
    pub instances: Vec<InstanceHandle>,
    /// The families of those instances, which are kept for them.
    pub families: Vec<FamilyHandle>,
}

store! {
    pub(crate) struct AbsentAreas, saved as SavedAbsentAreas {
        saved {
            by_serial: BTreeMap<u64, AbsentArea>,
        }
    }
}

impl AbsentAreas {
    pub fn get(&self, serial: u64) -> Option<&AbsentArea> {
        self.by_serial.get(&serial)
    }

    pub fn iter(&self) -> impl Iterator<Item = &AbsentArea> {
        self.by_serial.values()
    }

    pub fn insert(&mut self, serial: u64, area: AbsentArea) {
        self.by_serial.insert(serial, area);
    }

    pub fn remove(&mut self, serial: u64) -> Option<AbsentArea> {
        self.by_serial.remove(&serial)
    }
}
