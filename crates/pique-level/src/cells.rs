//! A uniform grid over things that never move.

use std::ops::{ControlFlow, Range};

use glam::{UVec2, Vec2};

use crate::geometry::Rect;

/// Lists, for each square cell, the items whose bounding rectangles touch it.
#[derive(Debug)]
pub(crate) struct CellIndex {
    area: Rect,
    cells_per_metre: f32,
    counts: UVec2,
    starts: Vec<u32>,
    items: Vec<u32>,
}

impl CellIndex {
    /// Indexes rectangles by their place in the slice, with about one cell for each.
    pub fn new(rects: &[Rect]) -> Self {
        let corners = rects.iter().flat_map(|rect| [rect.min, rect.max]);
        let area = if rects.is_empty() { Rect::around(Vec2::ZERO, 0.0) } else { Rect::of(corners) }.grown(0.01);
        let count = rects.len().max(1) as f32;
        let cell = (area.size().element_product() / count).sqrt().max(area.size().max_element() / count);
        let mut index =
            Self { area, cells_per_metre: 2.0 / cell, counts: UVec2::ONE, starts: Vec::new(), items: Vec::new() };
        // Long or overlapping items are listed many times over. Coarser cells keep the memory in proportion.
        loop {
            index.cells_per_metre /= 2.0;
            index.counts = (area.size() * index.cells_per_metre).as_uvec2() + 1;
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

    fn cell_at(&self, point: Vec2) -> UVec2 {
        ((point - self.area.min) * self.cells_per_metre).as_uvec2().min(self.counts - 1)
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

    /// Visits the runs of [`listed`](Self::listed) that may touch a segment, until told to stop.
    #[inline(always)]
    pub fn along(
        &self,
        from: Vec2,
        to: Vec2,
        mut visit: impl FnMut(Range<usize>) -> ControlFlow<()>,
    ) -> ControlFlow<()> {
        let span = Rect { min: from.min(to), max: from.max(to) };
        if self.items.is_empty() || !span.meets(self.area) {
            return ControlFlow::Continue(());
        }
        let (first_row, last_row) = (self.cell_at(span.min).y, self.cell_at(span.max).y);
        let cell = 1.0 / self.cells_per_metre;
        // The margin covers rounding, so that a cell that the segment only just touches is not missed.
        let margin = 1e-3 + span.min.abs().max(span.max.abs()).max_element() * 1e-6;
        let slope = (to.x - from.x) / (to.y - from.y);
        for row in first_row..last_row + 1 {
            let (mut low, mut high) = (span.min.x, span.max.x);
            if first_row != last_row {
                let edge = self.area.min.y + row as f32 * cell - from.y;
                let ends = from.x + Vec2::new(edge - margin, edge + cell + margin) * slope;
                (low, high) = (low.max(ends.min_element() - margin), high.min(ends.max_element() + margin));
            }
            let [low, high] = [low, high].map(|x| (row * self.counts.x + self.cell_at(Vec2::new(x, 0.0)).x) as usize);
            // The cells of a row lie side by side in memory.
            visit(self.starts[low] as usize..self.starts[high.max(low) + 1] as usize)?;
        }
        ControlFlow::Continue(())
    }
}
