//! The storage of routes. The corners of one job's routes share one buffer, so that a new route allocates nothing.

use std::cell::RefCell;

use glam::Vec2;

/// The range of one route in its buffer, where the last corner comes first.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Span {
    start: u32,
    end: u32,
}

impl Span {
    pub fn is_empty(self) -> bool {
        self.start == self.end
    }
}

/// The routes of one job. New routes go at the end, and [`compact`](Self::compact) closes the holes that old routes
/// leave.
#[derive(Clone, Debug, Default)]
pub(super) struct Routes {
    corners: Vec<Vec2>,
    /// The length of `corners` above which the buffer is compacted.
    limit: u32,
}

impl Routes {
    /// Stores a route whose corners are given in the order in which they are reached.
    pub fn add(&mut self, corners: impl DoubleEndedIterator<Item = Vec2>) -> Span {
        let start = self.corners.len() as u32;
        self.corners.extend(corners.rev());
        Span { start, end: self.corners.len() as u32 }
    }

    /// Returns a route's corners in the order in which they are reached.
    pub fn of(&self, span: Span) -> impl Iterator<Item = Vec2> {
        // Saves read routes through here, so the patterns name every field. `limit` only decides when to compact.
        let (Self { corners, limit: _ }, Span { start, end }) = (self, span);
        corners[start as usize..end as usize].iter().rev().copied()
    }

    /// Prefetches a route's next corner.
    pub fn prefetch(&self, span: Span) {
        pique_core::prefetch_at(&self.corners, span.end.wrapping_sub(1) as usize);
    }

    /// Removes and returns a route's next corner.
    pub fn pop(&self, span: &mut Span) -> Option<Vec2> {
        let corner = self.of(*span).next()?;
        span.end -= 1;
        Some(corner)
    }

    /// Puts a corner in front of a route.
    pub fn push(&mut self, span: &mut Span, corner: Vec2) {
        if span.end as usize != self.corners.len() {
            let start = self.corners.len() as u32;
            self.corners.extend_from_within(span.start as usize..span.end as usize);
            span.start = start;
        }
        self.corners.push(corner);
        span.end = self.corners.len() as u32;
    }

    /// Packs the routes together once the holes have grown large. `spans` must include every route that is still in
    /// use.
    pub fn compact<'a>(&mut self, spans: impl Iterator<Item = &'a mut Span>) {
        thread_local! {
            static KEPT: RefCell<Vec<Vec2>> = const { RefCell::new(Vec::new()) };
        }
        if self.corners.len() <= self.limit as usize {
            return;
        }
        KEPT.with_borrow_mut(|kept| {
            kept.clear();
            for span in spans {
                let start = kept.len() as u32;
                kept.extend_from_slice(&self.corners[span.start as usize..span.end as usize]);
                *span = Span { start, end: kept.len() as u32 };
            }
            let limit = kept.len() + kept.len() / 4 + 64;
            // The spare capacity means that a buffer in steady use is never reallocated.
            if !(limit + limit / 16..3 * limit).contains(&self.corners.capacity()) {
                self.corners = Vec::with_capacity(limit + limit / 2);
            }
            self.corners.clear();
            self.corners.extend_from_slice(kept);
            self.limit = limit as u32;
        });
    }
}
