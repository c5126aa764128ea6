//! Cells, which group the moments that are much alike, so that the search spreads its tries over those that differ.

use std::collections::BTreeMap;

use glam::Vec3;
use pique::{AgentId, World};

/// The side of a cell in metres.
const PLACE_METRES: f32 = 1.5;
/// The same for the two positions of a standoff. It is coarser, since there are many more pairs than places.
const STANDOFF_METRES: f32 = 3.0;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum CellKey {
    /// Where the player is.
    Place([i32; 3]),
    /// Where she is, where an agent who has stopped her is, and the quarter that he faces. A thrown bottle or a wait does
    /// not move her, so only these cells show that it has changed anything.
    Standoff([i32; 3], AgentId, [i32; 3], u8),
}

fn rounded(at: Vec3, metres: f32) -> [i32; 3] {
    ((at + Vec3::Y * metres / 2.0) / metres).floor().as_ivec3().to_array()
}

impl CellKey {
    pub fn place(at: Vec3) -> Self {
        Self::Place(rounded(at, PLACE_METRES))
    }

    pub fn standoff(world: &World, at: Vec3, watcher: AgentId) -> Option<Self> {
        let agent = world.view().agent(watcher)?;
        let quarter = ((agent.facing() + 45.0).rem_euclid(360.0) / 90.0) as u8;
        Some(Self::Standoff(
            rounded(at, STANDOFF_METRES),
            watcher,
            rounded(agent.position().into(), STANDOFF_METRES),
            quarter,
        ))
    }
}

pub(super) struct Cell {
    pub earliest: usize,
    pub later: Vec<usize>,
    pub tries: u32,
    /// The agent who last stopped an attempt from here, or from the cell that led here.
    pub watcher: Option<AgentId>,
}

/// The cells of one stage.
#[derive(Default)]
pub(super) struct Cells {
    pub all: Vec<Cell>,
    /// The indices of the cells of each kind.
    pub places: Vec<usize>,
    pub standoffs: Vec<usize>,
    indices: BTreeMap<CellKey, usize>,
}

impl Cells {
    pub fn index_of(&self, key: CellKey) -> Option<usize> {
        self.indices.get(&key).copied()
    }

    pub fn add(&mut self, key: CellKey, moment: usize, watcher: Option<AgentId>) {
        let of_its_kind = if let CellKey::Place(_) = key { &mut self.places } else { &mut self.standoffs };
        of_its_kind.push(self.all.len());
        self.indices.insert(key, self.all.len());
        self.all.push(Cell { earliest: moment, later: Vec::new(), tries: 0, watcher });
    }
}
