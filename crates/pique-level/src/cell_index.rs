//! A uniform grid that indexes static rectangles, such as obstacles and navmesh polygons.

use std::ops::{ControlFlow, Range};

use glam::{UVec2, Vec2};

use crate::geometry::{Rect, fast_max, fast_min};

/// The maximum number of cells along an axis. This limit keeps [`cell_number`] exact.
const MAX_CELLS_PER_AXIS: f32 = 1e6;

/// Rounds a coordinate in cell space to a cell number from 0 to `last`.
///
/// Adding 2^23 leaves the rounded number in the float's lowest bits, which is several times faster than a cast.
fn cell_number(coordinate: f32, last: f32) -> u32 {
    (fast_min(fast_max(coordinate, 0.0), last) + (1 << 23) as f32).to_bits() & ((1 << 23) - 1)
}

/// Lists, for each square cell, the items whose bounding rectangles touch it.
#[derive(Clone, Debug)]
pub(crate) struct CellIndex {
    area: Rect,
    cells_per_metre: f32,
    counts: UVec2,
    /// The number of the last cell along each axis.
    last: Vec2,
    /// The offset in `items` at which each cell starts, followed by the total.
    starts: Vec<u32>,
    items: Vec<u32>,
}

impl CellIndex {
    /// Indexes rectangles by their position in the slice, with about one cell for each rectangle.
    pub fn new(rects: &[Rect]) -> Self {
        let corners = rects.iter().flat_map(|rect| [rect.min, rect.max]);
        let area = if rects.is_empty() { Rect::around(Vec2::ZERO, 0.0) } else { Rect::of(corners) }.expanded(0.01);
        let count = rects.len().max(1) as f32;
        let cell = (area.size().element_product() / count)
            .sqrt()
            .max(area.size().max_element() / count.min(MAX_CELLS_PER_AXIS));
        let mut index = Self {
            area,
            cells_per_metre: 2.0 / cell,
            counts: UVec2::ONE,
            last: Vec2::ZERO,
            starts: Vec::new(),
            items: Vec::new(),
        };
        // Long or overlapping items are listed many times over. Coarser cells keep the memory in proportion.
        loop {
            index.cells_per_metre /= 2.0;
            index.counts = (area.size() * index.cells_per_metre).as_uvec2() + 1;
            index.last = (index.counts - 1).as_vec2();
            let spans = rects.iter().map(|rect| index.cell_at(rect.max) - index.cell_at(rect.min) + 1);
            if spans.map(|span| u64::from(span.x) * u64::from(span.y)).sum::<u64>() <= 16 * rects.len() as u64 {
                break;
            }
        }
        let mut starts = vec![0; index.counts.element_product() as usize + 1];
        rects.iter().flat_map(|&rect| index.cells_in(rect)).for_each(|cell| starts[cell] += 1);
        let mut total = 0;
        for start in &mut starts {
            total += *start;
            *start = total;
        }
        let mut items = vec![0; total as usize];
        for (item, &rect) in rects.iter().enumerate().rev() {
            for cell in index.cells_in(rect) {
                starts[cell] -= 1;
                items[starts[cell] as usize] = item as u32;
            }
        }
        Self { starts, items, ..index }
    }

    /// Converts a point to cell space, where the unit is one cell and the origin is the centre of the first cell.
    fn to_cell_space(&self, point: Vec2) -> Vec2 {
        (point - self.area.min) * self.cells_per_metre - 0.5
    }

    fn cell_at(&self, point: Vec2) -> UVec2 {
        let coordinate = self.to_cell_space(point);
        UVec2::new(cell_number(coordinate.x, self.last.x), cell_number(coordinate.y, self.last.y))
    }

    fn cells_in(&self, rect: Rect) -> impl Iterator<Item = usize> + use<> {
        let (low, high, columns) = (self.cell_at(rect.min), self.cell_at(rect.max), self.counts.x);
        (low.y..high.y + 1)
            .flat_map(move |row| (low.x..high.x + 1).map(move |column| (row * columns + column) as usize))
    }

    fn items_in(&self, cell: usize) -> &[u32] {
        &self.items[self.starts[cell] as usize..self.starts[cell + 1] as usize]
    }

    /// Returns the items that may contain a point, each once and in order.
    #[inline]
    pub fn at(&self, point: Vec2) -> &[u32] {
        let cell = self.cell_at(point);
        self.items_in((cell.y * self.counts.x + cell.x) as usize)
    }

    /// Returns the items that may touch a rectangle. An item may appear more than once.
    pub fn near(&self, rect: Rect) -> impl Iterator<Item = u32> {
        self.rows_near(rect).flatten().copied()
    }

    /// Returns the items of [`near`](Self::near) row by row, which is quicker to loop over.
    #[inline]
    pub fn rows_near(&self, rect: Rect) -> impl Iterator<Item = &[u32]> {
        let (low, high) = (self.cell_at(rect.min), self.cell_at(rect.max));
        (low.y..high.y + 1).map(move |row| {
            let [first, end] =
                [low.x, high.x.max(low.x) + 1].map(|column| self.starts[(row * self.counts.x + column) as usize]);
            &self.items[first as usize..end as usize]
        })
    }

    /// Returns the index in [`all_items`](Self::all_items) at which the cell of a point starts.
    #[inline]
    pub fn start_at(&self, point: Vec2) -> usize {
        let cell = self.cell_at(point);
        self.starts[(cell.y * self.counts.x + cell.x) as usize] as usize
    }

    /// Returns the items of every cell, row after row.
    pub fn all_items(&self) -> &[u32] {
        &self.items
    }

    /// Visits the ranges of [`all_items`](Self::all_items) whose cells are within `margin` of a segment, until `visit`
    /// breaks.
    ///
    /// The margin must cover rounding, so that a cell that the segment only just touches is not missed.
    #[inline(always)]
    pub fn along(
        &self,
        from: Vec2,
        to: Vec2,
        margin: f32,
        mut visit: impl FnMut(Range<usize>) -> ControlFlow<()>,
    ) -> ControlFlow<()> {
        let (from, to) = (self.to_cell_space(from), self.to_cell_space(to));
        let margin = margin * self.cells_per_metre + 1e-6 * (self.last.x + self.last.y);
        let (low, high) = (from.min(to) - margin, from.max(to) + margin);
        // A segment that runs along a row has an infinite or NaN slope. So does `reach`, which then limits nothing, and
        // the segment's own bounds apply.
        let slope = (to.x - from.x) / (to.y - from.y);
        let reach = slope.abs() * (0.5 + margin) + margin;
        for row in cell_number(low.y, self.last.y)..cell_number(high.y, self.last.y) + 1 {
            let middle = from.x + (row as i32 as f32 - from.y) * slope;
            let (first, last) = (fast_max(middle - reach, low.x), fast_min(middle + reach, high.x));
            let [first, last] = [first, last].map(|x| (row * self.counts.x + cell_number(x, self.last.x)) as usize);
            // The cells of a row lie side by side in memory.
            let start = self.starts[first] as usize;
            visit(start..start.max(self.starts[last + 1] as usize))?;
        }
        ControlFlow::Continue(())
    }
}
