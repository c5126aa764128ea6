//! Blocks: the boxes that are put into a level, and taken out again, while it is in use.

use std::collections::{BTreeMap, BTreeSet};

use glam::{IVec2, Vec2, Vec3};

use crate::geometry::{Rect, flat, side, sides};
use crate::parts::ObstacleKind;

/// The width in metres of a cell of the index.
const CELL: f32 = 8.0;

/// The grid of counts repeats after this many cells.
const COUNTED_CELLS: i32 = 64;

/// A body passes under anything that is this many metres above its floor.
const CLEAR_HEIGHT: f32 = 1.8;

/// An upright box that stands in a level for a while.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Block {
    /// What the box stops, up to its own height. The height in a `Cover` plays no part.
    pub kind: ObstacleKind,
    /// The middle of the box's base.
    pub centre: Vec3,
    /// The unit vector (x, z) along which the box's own X lies.
    pub facing: Vec2,
    /// The lengths of the box along its own axes, each from 0.01 to [`Block::LARGEST`].
    pub size: Vec3,
}

impl Block {
    /// The greatest length of a block in metres.
    pub const LARGEST: f32 = 200.0;

    /// Returns the corners seen from above, each side moved out by `margin` metres.
    pub fn outline(&self, margin: f32) -> [Vec2; 4] {
        let half = flat(self.size) / 2.0 + margin;
        Rect { min: -half, max: half }.corners().map(|corner| flat(self.centre) + self.facing.rotate(corner))
    }

    /// Returns whether a point, seen from above, is within `margin` metres of each side.
    pub fn covers(&self, point: Vec2, margin: f32) -> bool {
        sides(&self.outline(margin)).all(|(start, end)| side(start, end, point) > 0.0)
    }

    /// Returns whether the box keeps a body from walking on a floor at this height.
    pub fn is_in_the_way_on(&self, floor: f32) -> bool {
        self.centre.y < floor + CLEAR_HEIGHT && self.centre.y + self.size.y > floor - 0.3
    }

    pub(crate) fn stops_sound(&self) -> bool {
        self.kind == ObstacleKind::Wall
    }

    /// Returns whether a segment passes through the box, with this margin added to its sides and below its base.
    pub(crate) fn is_crossed_by(&self, from: Vec3, to: Vec3, margin: Vec3) -> bool {
        let (from, to) = (self.to_local(from), self.to_local(to));
        let (half, mut enter, mut leave) = (self.size / 2.0, 0.0_f32, 1.0_f32);
        let (low, high) = (-half.with_y(0.0) - margin, half.with_y(self.size.y) + margin.with_y(0.0));
        for (start, end) in (0..3).flat_map(|axis| {
            [(from[axis] - low[axis], to[axis] - low[axis]), (high[axis] - from[axis], high[axis] - to[axis])]
        }) {
            match (start < 0.0, end < 0.0) {
                (true, true) => return false,
                (true, false) => enter = enter.max(start / (start - end)),
                (false, true) => leave = leave.min(start / (start - end)),
                (false, false) => {}
            }
        }
        enter <= leave
    }

    /// Returns whether the box stops a ray. One that starts or ends in it passes, or the thing that the box stands for
    /// could never be seen, heard or touched.
    pub(crate) fn stops(&self, from: Vec3, to: Vec3) -> bool {
        const INTO_FLOOR: Vec3 = Vec3::new(0.0, 0.2, 0.0);
        let holds = |point: Vec3| self.is_crossed_by(point, point, INTO_FLOOR);
        self.is_crossed_by(from, to, INTO_FLOOR) && !holds(from) && !holds(to)
    }

    fn to_local(self, point: Vec3) -> Vec3 {
        let offset = flat(point - self.centre);
        Vec3::new(self.facing.dot(offset), point.y - self.centre.y, self.facing.perp_dot(offset))
    }
}

/// The blocks of a level by the caller's own ids, with an index of where they are.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Blocks {
    by_id: BTreeMap<u64, Block>,
    /// The row, the column and the id, for each cell that a block's bounds overlap.
    cells: BTreeSet<(i32, i32, u64)>,
    /// The number of entries of `cells` in each cell of a grid that repeats over the level. It tells at once that most
    /// rays pass no block. It is empty while there are no blocks.
    counts: Vec<u32>,
}

fn count_index(row: i32, column: i32) -> usize {
    (row.rem_euclid(COUNTED_CELLS) * COUNTED_CELLS + column.rem_euclid(COUNTED_CELLS)) as usize
}

fn cells_of(area: Rect) -> [IVec2; 2] {
    // The offset makes every coordinate of a level positive, so that a cast rounds down.
    const OFFSET: f32 = 8192.0;
    [area.min, area.max]
        .map(|corner| (corner / CELL + OFFSET).min(Vec2::splat(2.0 * OFFSET)).max(Vec2::ZERO).as_ivec2())
}

fn entries_of(id: u64, block: &Block) -> impl Iterator<Item = (i32, i32, u64)> + use<> {
    let [low, high] = cells_of(Rect::of(block.outline(0.0)));
    (low.y..=high.y).flat_map(move |row| (low.x..=high.x).map(move |column| (row, column, id)))
}

impl Blocks {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.by_id.is_empty()
    }

    pub fn iter(&self) -> impl Iterator<Item = &Block> {
        self.by_id.values()
    }

    /// Adds a block under an id that is not in use.
    pub fn insert(&mut self, id: u64, block: Block) {
        self.counts.resize((COUNTED_CELLS * COUNTED_CELLS) as usize, 0);
        entries_of(id, &block).for_each(|(row, column, _)| self.counts[count_index(row, column)] += 1);
        self.cells.extend(entries_of(id, &block));
        self.by_id.insert(id, block);
    }

    pub fn remove(&mut self, id: u64) -> Option<Block> {
        let block = self.by_id.remove(&id)?;
        for entry @ (row, column, _) in entries_of(id, &block) {
            self.cells.remove(&entry);
            self.counts[count_index(row, column)] -= 1;
        }
        if self.is_empty() {
            self.counts.clear();
        }
        Some(block)
    }

    /// Returns false if no block overlaps an area. It is quick for a small one.
    #[inline]
    pub fn may_overlap(&self, area: Rect) -> bool {
        !self.is_empty() && {
            let [low, high] = cells_of(area);
            let has_entry = |row| (low.x..high.x + 1).any(|column| self.counts[count_index(row, column)] > 0);
            (high - low).max_element() > 8 || (low.y..high.y + 1).any(has_entry)
        }
    }

    /// Returns the blocks that may overlap an area, with their ids. A block may appear more than once.
    pub fn near(&self, area: Rect) -> impl Iterator<Item = (u64, &Block)> {
        let [low, high] = cells_of(area);
        let mut entries = self.cells.range((low.y, low.x, 0)..);
        std::iter::from_fn(move || {
            loop {
                let &(row, column, id) = entries.next().filter(|entry| entry.0 <= high.y)?;
                if (low.x..=high.x).contains(&column) {
                    return Some((id, &self.by_id[&id]));
                }
                entries = self.cells.range((row + i32::from(column > high.x), low.x, 0)..);
            }
        })
    }

    /// Returns the blocks that stop a ray, whatever their kinds. A block may appear more than once.
    pub fn on_ray(&self, from: Vec3, to: Vec3) -> impl Iterator<Item = (u64, &Block)> {
        self.near(Rect::of([flat(from), flat(to)])).filter(move |(_, block)| block.stops(from, to))
    }
}
