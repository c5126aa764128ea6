//! The tree of the pieces that stand for a polygon which blocks have cut.

use std::ops::Range;

use crate::geometry::Rect;

/// A convex part of the polygon.
#[derive(Clone, Debug)]
pub(super) struct Part {
    pub bounds: Rect,
    pub content: Content,
}

#[derive(Clone, Debug)]
pub(super) enum Content {
    Pieces(Range<u32>),
    Halves(Box<[Part; 2]>),
}

impl Part {
    pub fn visit(&self, window: Rect, visit: &mut dyn FnMut(u32)) {
        match &self.content {
            _ if !self.bounds.overlaps(window) => {}
            Content::Pieces(pieces) => pieces.clone().for_each(visit),
            Content::Halves(halves) => halves.iter().for_each(|half| half.visit(window, visit)),
        }
    }
}
