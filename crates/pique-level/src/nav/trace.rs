//! Moves a point over a navmesh, either in a straight line (a navmesh raycast) or by sliding along walls.
//!
//! String-pulled paths run exactly along borders and through vertices, so nothing here relies on which side of a line a
//! point rounds to. Every polygon that a move comes near is considered.

use glam::Vec2;
use smallvec::{SmallVec, smallvec};

use super::mesh::{NavMesh, NavPoint};
use crate::geometry::{NONE, distance_to_segment};

/// The number of recently visited polygons that a trace remembers. A trace can only return to a polygon by circling a
/// vertex.
const TRACE_MEMORY: usize = 64;

/// The result of a straight move.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Trace {
    Reached(NavPoint),
    /// The move stopped at an impassable gate after this many metres.
    Gate(f32),
    Wall,
}

impl NavMesh {
    /// Follows a straight line through the gates that `passable` allows.
    pub fn trace(&self, from: NavPoint, to: Vec2, passable: impl Fn(u32) -> bool) -> Trace {
        if self.contains(from.polygon, to) {
            return Trace::Reached(NavPoint { point: to, ..from });
        }
        let (direction, length) = (to - from.point).normalize_and_length();
        let slack = 2.0 * self.tolerance;
        let mut outcome = Trace::Wall;
        let mut open: SmallVec<[u32; 16]> = smallvec![from.polygon];
        let (mut recent, mut visits) = ([from.polygon; TRACE_MEMORY], 1);
        while let Some(polygon) = open.pop() {
            if self.contains(polygon, to) {
                return Trace::Reached(NavPoint { polygon, point: to });
            }
            for edge in self.edges_of(polygon) {
                let [right, left] = [edge.start, edge.end].map(|end| direction.perp_dot(end - from.point));
                if right > slack || left < -slack {
                    continue;
                }
                let [near, far] = [edge.start, edge.end].map(|end| direction.dot(end - from.point));
                let (first, last) = if right.abs() <= slack && left.abs() <= slack {
                    (near.min(far), near.max(far))
                } else {
                    let crossing = near + (far - near) * (right / (right - left)).clamp(0.0, 1.0);
                    (crossing, crossing)
                };
                // A line that nearly runs along an edge has no well-defined crossing point, so its ends are tested too.
                let touches = (last >= -slack && first <= length + slack)
                    || [from.point, to].iter().any(|&end| distance_to_segment(edge.start, edge.end, end) <= slack);
                if !touches || recent[..visits.min(TRACE_MEMORY)].contains(&edge.neighbour) {
                    continue;
                }
                if edge.gate != NONE && !passable(edge.gate) {
                    if !matches!(outcome, Trace::Gate(nearer) if nearer <= first) {
                        outcome = Trace::Gate(first.max(0.0));
                    }
                } else if visits <= self.edges.len() {
                    recent[visits % TRACE_MEMORY] = edge.neighbour;
                    visits += 1;
                    open.push(edge.neighbour);
                }
            }
        }
        outcome
    }

    /// Makes a short move, and slides along any wall or impassable gate in the way.
    #[inline]
    pub fn slide(&self, from: NavPoint, to: Vec2, passable: impl Fn(u32) -> bool) -> NavPoint {
        if self.contains_fast(from.polygon, to) {
            NavPoint { point: to, ..from }
        } else {
            self.slide_out(from, to, passable)
        }
    }

    fn slide_out(&self, from: NavPoint, to: Vec2, passable: impl Fn(u32) -> bool) -> NavPoint {
        let (middle, reach) = (from.point.midpoint(to), from.point.distance(to) / 2.0 + 2.0 * self.tolerance);
        let mut found: SmallVec<[u32; 16]> = smallvec![from.polygon];
        let (mut best, mut next) = (from, 0);
        while let Some(&polygon) = found.get(next) {
            next += 1;
            let nearest = self.nearest_in(polygon, to);
            if nearest.point == to {
                return nearest;
            }
            if nearest.point.distance_squared(to) < best.point.distance_squared(to) {
                best = nearest;
            }
            for edge in self.edges_of(polygon) {
                if !found.contains(&edge.neighbour)
                    && distance_to_segment(edge.start, edge.end, middle) <= reach
                    && (edge.gate == NONE || passable(edge.gate))
                {
                    found.push(edge.neighbour);
                }
            }
        }
        best
    }
}
