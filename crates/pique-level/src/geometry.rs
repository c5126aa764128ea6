//! Geometry on the ground plane. A `Vec2` holds (x, z), and the inside of a polygon is to the left of each edge.

use glam::{Vec2, Vec3, Vec4};

/// The index that means "no item".
pub const NONE: u32 = u32::MAX;

/// Returns the smaller number in one instruction, where `f32::min` takes several. If either is NaN, the result is
/// `second`.
pub(crate) fn fast_min(first: f32, second: f32) -> f32 {
    if first < second { first } else { second }
}

/// Returns the larger number in one instruction. If either is NaN, the result is `second`.
pub(crate) fn fast_max(first: f32, second: f32) -> f32 {
    if first > second { first } else { second }
}

/// Projects a point onto the ground plane.
pub fn flat(point: Vec3) -> Vec2 {
    Vec2::new(point.x, point.z)
}

/// Turns a point of the ground plane into a 3D point at a given height.
pub fn at_height(point: Vec2, height: f32) -> Vec3 {
    Vec3::new(point.x, height, point.y)
}

/// Returns a positive number if `point` is to the left of the line from `start` through `end`. The magnitude is the
/// distance from the line times the length of the segment.
pub fn side(start: Vec2, end: Vec2, point: Vec2) -> f32 {
    (end - start).perp_dot(point - start)
}

/// Returns the point of a segment that is nearest to `point`.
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

/// Returns the distance from a point to a segment.
pub(crate) fn distance_to_segment(start: Vec2, end: Vec2, point: Vec2) -> f32 {
    nearest_on_segment(start, end, point).distance(point)
}

/// Iterates over the sides of a closed outline, as pairs of consecutive corners.
pub fn sides<T: Copy>(outline: &[T]) -> impl Iterator<Item = (T, T)> + Clone {
    (1..outline.len() + 1).map(|next| (outline[next - 1], outline[if next < outline.len() { next } else { 0 }]))
}

/// An axis-aligned rectangle.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Rect {
    /// The corner with the lowest X and Z.
    pub min: Vec2,
    /// The corner with the highest X and Z.
    pub max: Vec2,
}

impl Rect {
    /// Returns the smallest rectangle that holds the points.
    pub fn of(points: impl IntoIterator<Item = Vec2>) -> Self {
        let empty = Self { min: Vec2::INFINITY, max: Vec2::NEG_INFINITY };
        points.into_iter().fold(empty, |rect, point| Self { min: rect.min.min(point), max: rect.max.max(point) })
    }

    /// Returns the square that reaches this far from a point along each axis.
    pub fn around(centre: Vec2, reach: f32) -> Self {
        Self { min: centre - reach, max: centre + reach }
    }

    /// Returns the rectangle with a margin added on every side.
    pub fn expanded(self, margin: f32) -> Self {
        Self { min: self.min - margin, max: self.max + margin }
    }

    /// Returns the lengths along X and Z.
    pub fn size(self) -> Vec2 {
        self.max - self.min
    }

    /// Returns whether a point is inside or on the border.
    pub fn contains(self, point: Vec2) -> bool {
        self.overlaps(Self { min: point, max: point })
    }

    /// Returns the point of the rectangle that is nearest to `point`.
    pub fn nearest(self, point: Vec2) -> Vec2 {
        point.max(self.min).min(self.max)
    }

    /// Returns whether the two rectangles overlap or touch.
    pub fn overlaps(self, other: Self) -> bool {
        let lows = Vec4::new(self.min.x, self.min.y, other.min.x, other.min.y);
        lows.cmple(Vec4::new(other.max.x, other.max.y, self.max.x, self.max.y)).all()
    }

    /// Returns whether another rectangle is wholly inside this one.
    pub(crate) fn encloses(self, other: Self) -> bool {
        let lows = Vec4::new(self.min.x, self.min.y, other.max.x, other.max.y);
        lows.cmple(Vec4::new(other.min.x, other.min.y, self.max.x, self.max.y)).all()
    }

    /// Returns the four corners, in order round the rectangle.
    pub fn corners(self) -> [Vec2; 4] {
        [self.min, Vec2::new(self.max.x, self.min.y), self.max, Vec2::new(self.min.x, self.max.y)]
    }
}

/// Iterates over the indices of the set bits, lowest first.
#[inline]
pub(crate) fn set_bits(mut word: u64) -> impl Iterator<Item = usize> + Clone {
    std::iter::from_fn(move || {
        let bit = (word != 0).then_some(word.trailing_zeros() as usize)?;
        word &= word - 1;
        Some(bit)
    })
}
