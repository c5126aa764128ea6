//! The store of when each faction last had each square metre of floor in view.

use std::collections::BTreeMap;
use std::sync::Arc;

use glam::{IVec2, Vec3, Vec3Swizzles};
use pique_core::{AgentId, Name, Tick};

use super::RayBatch;
use super::store::store;

/// A tile has this many cells along each side, and a cell is a metre wide.
const TILE_SIDE: i32 = 16;
pub(crate) const CELLS_PER_TILE: usize = (TILE_SIDE * TILE_SIDE) as usize;
/// A faction that has more tiles than this forgets the quarter that it saw longest ago.
const MAX_TILES: usize = 16_384;
/// Floors are told apart by bands of this many metres in height. The bands start at an unlikely height for a floor.
const BAND: f32 = 2.0;
const BAND_START: f32 = -0.73;

/// A square metre of one floor.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct FloorCell {
    pub square: IVec2,
    pub band: i32,
}

/// A band, and a tile's row and column.
type TileKey = (i32, [i32; 2]);

impl FloorCell {
    pub fn square_at(point: Vec3) -> IVec2 {
        point.xz().floor().clamp(glam::Vec2::splat(-1e9), glam::Vec2::splat(1e9)).as_ivec2()
    }

    pub fn at(point: Vec3) -> Self {
        Self { square: Self::square_at(point), band: ((point.y - BAND_START) / BAND).floor() as i32 }
    }

    pub fn centre_of(square: IVec2, height: f32) -> Vec3 {
        Vec3::new(square.x as f32 + 0.5, height, square.y as f32 + 0.5)
    }

    fn place(self) -> (TileKey, usize) {
        let side = IVec2::splat(TILE_SIDE);
        let (tile, within) = (self.square.div_euclid(side), self.square.rem_euclid(side));
        ((self.band, [tile.y, tile.x]), (within.y * TILE_SIDE + within.x) as usize)
    }
}

#[derive(Clone, Debug)]
pub(crate) struct SeenTile {
    /// For each cell, the tick at which it was last seen plus 1, or 0 if it never was.
    pub ticks: Box<[u32]>,
}

store! {
    pub(crate) struct SeenMap, saved as SavedSeenMap {
        saved {
            /// The tiles of each faction, by its name. A snapshot shares each tile until that changes.
            tiles: BTreeMap<Name, BTreeMap<TileKey, Arc<SeenTile>>>,
            /// With `batch_rays`, the views that wait for the game to cast their rays.
            batched: Vec<(AgentId, RayBatch)>,
        }
    }
}

impl SeenMap {
    pub fn last_seen(&self, faction: &str, cell: FloorCell) -> Option<Tick> {
        let (key, index) = cell.place();
        Tick::from(self.tiles.get(faction)?.get(&key)?.ticks[index]).checked_sub(1)
    }

    pub fn has_map(&self, faction: &str) -> bool {
        self.tiles.contains_key(faction)
    }

    pub fn mark(&mut self, faction: &Name, cells: &[FloorCell], now: Tick) {
        if cells.is_empty() {
            return;
        }
        let (tiles, stamp) =
            (self.tiles.entry(faction.clone()).or_default(), u32::try_from(now + 1).unwrap_or(u32::MAX));
        for run in cells.chunk_by(|first, second| first.place().0 == second.place().0) {
            let empty = || SeenTile { ticks: vec![0; CELLS_PER_TILE].into() }.into();
            let tile = Arc::make_mut(tiles.entry(run[0].place().0).or_insert_with(empty));
            run.iter().for_each(|cell| tile.ticks[cell.place().1] = stamp);
        }
        if tiles.len() > MAX_TILES {
            let mut by_age: Vec<_> = tiles.iter().map(|(&key, tile)| (tile.ticks.iter().max().copied(), key)).collect();
            by_age.sort_unstable();
            by_age.iter().take(MAX_TILES / 4).for_each(|(_, key)| _ = tiles.remove(key));
        }
    }

    pub fn batches(&self) -> impl Iterator<Item = &RayBatch> {
        self.batched.iter().map(|(_, batch)| batch)
    }

    pub fn batches_mut(&mut self) -> impl Iterator<Item = &mut RayBatch> {
        self.batched.iter_mut().map(|(_, batch)| batch)
    }

    pub fn add_batch(&mut self, id: AgentId, batch: RayBatch) {
        self.batched.push((id, batch));
    }

    pub fn take_batches(&mut self) -> Vec<(AgentId, RayBatch)> {
        std::mem::take(&mut self.batched)
    }
}
