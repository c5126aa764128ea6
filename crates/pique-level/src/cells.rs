//! A uniform grid over things that never move.

use std::ops::{ControlFlow, Range};

use glam::{UVec2, Vec2};

use crate::geometry::{Rect, greatest, least};

/// The most cells along an axis, which keeps [`cell_number`] exact.
const MOST_ACROSS: f32 = 1e6;

/// The cell of a place along an axis, in cells from the middle of the first. It is from 0 to `last`.
///
/// The sum is so large that its lowest bits are the rounded number, which is several times quicker than a cast.
fn cell_number(place: f32, last: f32) -> u32 {
    (least(greatest(place, 0.0), last) + (1 << 23) as f32).to_bits() & ((1 << 23) - 1)
}

/// Lists, for each square cell, the items whose bounding rectangles touch it.
#[derive(Debug)]
pub(crate) struct CellIndex {
    area: Rect,
    cells_per_metre: f32,
    counts: UVec2,
    /// One less than `counts`.
    last: Vec2,
    starts: Vec<u32>,
    items: Vec<u32>,
}

impl CellIndex {
    /// Indexes rectangles by their place in the slice, with about one cell for each.
    pub fn new(rects: &[Rect]) -> Self {
        let corners = rects.iter().flat_map(|rect| [rect.min, rect.max]);
        let area = if rects.is_empty() { Rect::around(Vec2::ZERO, 0.0) } else { Rect::of(corners) }.grown(0.01);
        let count = rects.len().max(1) as f32;
        let cell =
            (area.size().element_product() / count).sqrt().max(area.size().max_element() / count.min(MOST_ACROSS));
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

    /// A point in cells from the middle of the first.
    fn place_of(&self, point: Vec2) -> Vec2 {
        (point - self.area.min) * self.cells_per_metre - 0.5
    }

    fn cell_at(&self, point: Vec2) -> UVec2 {
        let place = self.place_of(point);
        UVec2::new(cell_number(place.x, self.last.x), cell_number(place.y, self.last.y))
    }

    fn cells_in(&self, rect: Rect) -> impl Iterator<Item = usize> + use<> {
        let (low, high, columns) = (self.cell_at(rect.min), self.cell_at(rect.max), self.counts.x);
        (low.y..high.y + 1)
            .flat_map(move |row| (low.x..high.x + 1).map(move |column| (row * columns + column) as usize))
    }

    fn items_in(&self, cell: usize) -> &[u32] {
        &self.items[self.starts[cell] as usize..self.starts[cell + 1] as usize]
    }

    /// The items that may hold a point, each once and in order.
    #[inline]
    pub fn at(&self, point: Vec2) -> &[u32] {
        let cell = self.cell_at(point);
        self.items_in((cell.y * self.counts.x + cell.x) as usize)
    }

    /// The items that may touch a rectangle. One may come more than once.
    pub fn near(&self, rect: Rect) -> impl Iterator<Item = u32> {
        self.cells_in(rect).flat_map(|cell| self.items_in(cell)).copied()
    }

    /// The items of every cell, row after row.
    pub fn listed(&self) -> &[u32] {
        &self.items
    }

    /// Visits the runs of [`listed`](Self::listed) that come within `margin` of a segment, until told to stop.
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
        let (from, to) = (self.place_of(from), self.place_of(to));
        let margin = margin * self.cells_per_metre + 1e-6 * (self.last.x + self.last.y);
        let (low, high) = (from.min(to) - margin, from.max(to) + margin);
        // A segment that runs along a row has no slope to speak of. Then its reach is NaN or endless, and bounds nothing.
        let slope = (to.x - from.x) / (to.y - from.y);
        let reach = slope.abs() * (0.5 + margin) + margin;
        for row in cell_number(low.y, self.last.y)..cell_number(high.y, self.last.y) + 1 {
            let middle = from.x + (row as i32 as f32 - from.y) * slope;
            let (first, last) = (greatest(middle - reach, low.x), least(middle + reach, high.x));
            let [first, last] = [first, last].map(|x| (row * self.counts.x + cell_number(x, self.last.x)) as usize);
            // The cells of a row lie side by side in memory.
            let start = self.starts[first] as usize;
            visit(start..start.max(self.starts[last + 1] as usize))?;
        }
        ControlFlow::Continue(())
    }
}
