//! Cuts convex outlines along straight lines.

use glam::Vec2;
use smallvec::SmallVec;

use crate::geometry::{distance_to_segment, sides};

pub(super) type Outline = SmallVec<[Vec2; 8]>;

/// Splits an outline along the line through `start` with this unit `direction`. It returns the part on the left and the
/// part on the right. A part that would be no wider than `tolerance` is left to the other one.
pub(super) fn split(outline: &[Vec2], start: Vec2, direction: Vec2, tolerance: f32) -> [Option<Outline>; 2] {
    let depth = |point: Vec2| Some(direction.perp_dot(point - start)).filter(|it| it.abs() > tolerance).unwrap_or(0.0);
    if outline.iter().all(|&point| depth(point) <= 0.0) {
        return [None, Some(outline.into())];
    } else if outline.iter().all(|&point| depth(point) >= 0.0) {
        return [Some(outline.into()), None];
    }
    let (mut left, mut right) = (Outline::new(), Outline::new());
    for (from, to) in sides(outline) {
        let (before, after) = (depth(from), depth(to));
        left.extend((before >= 0.0).then_some(from));
        right.extend((before <= 0.0).then_some(from));
        if before * after < 0.0 {
            // A cut along an axis is made exact, so that the parts of a box are boxes too.
            let crossing =
                Vec2::select(direction.cmpeq(Vec2::ZERO), start, from + (to - from) * (before / (before - after)));
            left.push(crossing);
            right.push(crossing);
        }
    }
    [Some(left), Some(right)]
}

/// Adds the convex parts of `outline` that are outside a convex `hole`.
pub(super) fn subtract(outline: Outline, hole: &[Vec2], tolerance: f32, parts: &mut Vec<Outline>) {
    let (first, mut rest) = (parts.len(), outline.clone());
    for (start, end) in sides(hole) {
        let [inside, outside] = split(&rest, start, (end - start).normalize_or(Vec2::X), tolerance);
        let Some(inside) = inside else {
            // The two do not overlap, so the outline stays whole.
            parts.truncate(first);
            return parts.push(outline);
        };
        parts.extend(outside);
        rest = inside;
    }
}

/// Returns the stretch of `own` that `other` runs along, in the direction of `own`.
pub(super) fn shared_stretch(own: (Vec2, Vec2), other: (Vec2, Vec2), tolerance: f32) -> Option<(Vec2, Vec2)> {
    let along = |point: Vec2| (own.1 - own.0).dot(point - own.0);
    let (near, far) = if along(other.0) <= along(other.1) { other } else { (other.1, other.0) };
    let start = if along(near) > 0.0 { near } else { own.0 };
    let end = if along(far) < along(own.1) { far } else { own.1 };
    let is_on_both =
        |point| [own, other].iter().all(|side| distance_to_segment(side.0, side.1, point) <= 1.5 * tolerance);
    let is_long_enough = along(end) > along(start) && start.distance(end) > 3.0 * tolerance;
    (is_long_enough && is_on_both(start) && is_on_both(end)).then_some((start, end))
}
