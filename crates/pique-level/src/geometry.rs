//! Geometry on the ground plane. A `Vec2` holds (x, z), and the inside of a polygon is to the left of each edge.

use glam::{Vec2, Vec3, Vec4};

/// The index of nothing.
pub(crate) const NONE: u32 = u32::MAX;

/// The lesser of two numbers in one instruction, where `f32::min` takes several. If either is NaN, it is the second.
pub(crate) fn least(first: f32, second: f32) -> f32 {
    if first < second { first } else { second }
}

/// The greater, likewise.
pub(crate) fn greatest(first: f32, second: f32) -> f32 {
    if first > second { first } else { second }
}

/// A point seen from above.
pub(crate) fn flat(point: Vec3) -> Vec2 {
    Vec2::new(point.x, point.z)
}

/// A point of the plane, put at a height.
pub(crate) fn lifted(point: Vec2, height: f32) -> Vec3 {
    Vec3::new(point.x, height, point.y)
}

/// Positive if `point` is to the left of the line from `start` through `end`. It is the distance times their length.
pub(crate) fn side(start: Vec2, end: Vec2, point: Vec2) -> f32 {
    (end - start).perp_dot(point - start)
}

/// The point of a segment that is nearest to `point`.
pub(crate) fn nearest_on_segment(start: Vec2, end: Vec2, point: Vec2) -> Vec2 {
    let along = end - start;
    let reach = (point - start).dot(along);
    if reach <= 0.0 {
        start
    } else if reach >= along.length_squared() {
        end
    } else {
        start + along * (reach / along.length_squared())
    }
}

/// The distance from a point to a segment.
pub(crate) fn distance_to_segment(start: Vec2, end: Vec2, point: Vec2) -> f32 {
    nearest_on_segment(start, end, point).distance(point)
}

/// Each corner of an outline with the one after it.
pub(crate) fn sides<T: Copy>(outline: &[T]) -> impl Iterator<Item = (T, T)> + Clone {
    (1..outline.len() + 1).map(|next| (outline[next - 1], outline[if next < outline.len() { next } else { 0 }]))
}

/// A rectangle along the axes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Rect {
    pub min: Vec2,
    pub max: Vec2,
}

impl Rect {
    /// The smallest rectangle that holds the points.
    pub fn of(points: impl IntoIterator<Item = Vec2>) -> Self {
        let empty = Self { min: Vec2::INFINITY, max: Vec2::NEG_INFINITY };
        points.into_iter().fold(empty, |rect, point| Self { min: rect.min.min(point), max: rect.max.max(point) })
    }

    pub fn around(centre: Vec2, reach: f32) -> Self {
        Self { min: centre - reach, max: centre + reach }
    }

    pub fn grown(self, margin: f32) -> Self {
        Self { min: self.min - margin, max: self.max + margin }
    }

    pub fn size(self) -> Vec2 {
        self.max - self.min
    }

    /// Whether a point is inside or on the border.
    pub fn holds(self, point: Vec2) -> bool {
        self.meets(Self { min: point, max: point })
    }

    /// The point of it that is nearest to `point`.
    pub fn nearest(self, point: Vec2) -> Vec2 {
        point.max(self.min).min(self.max)
    }

    /// Whether the two overlap or touch.
    pub fn meets(self, other: Self) -> bool {
        let lows = Vec4::new(self.min.x, self.min.y, other.min.x, other.min.y);
        lows.cmple(Vec4::new(other.max.x, other.max.y, self.max.x, self.max.y)).all()
    }

    pub fn corners(self) -> [Vec2; 4] {
        [self.min, Vec2::new(self.max.x, self.min.y), self.max, Vec2::new(self.min.x, self.max.y)]
    }
}
