//! The funnel algorithm (string pulling), which finds the shortest line through a corridor of polygons.

use glam::Vec2;

use super::mesh::NavMesh;
use crate::geometry::{distance_to_segment, side};

/// Calls `corner` with each corner of the shortest line from `from` to `to` that crosses the edges of `corridor` in
/// order.
pub(crate) fn string_pull(mesh: &NavMesh, from: Vec2, corridor: &[u32], to: Vec2, mut corner: impl FnMut(Vec2)) {
    // An apex that lies on an edge is on neither side of it, so that edge counts as already crossed.
    let on_edge = |edge: u32, point| {
        let edge = mesh.edge(edge);
        distance_to_segment(edge.start, edge.end, point) <= mesh.tolerance
    };
    let mut apex = from;
    let mut next = 0;
    'corners: loop {
        next += corridor[next..].iter().take_while(|&&edge| on_edge(edge, apex)).count();
        let (mut left, mut right) = ((apex, next), (apex, next));
        let ahead = next..=corridor.len();
        for index in ahead {
            let (new_left, new_right) =
                corridor.get(index).map_or((to, to), |&edge| (mesh.edge(edge).end, mesh.edge(edge).start));
            let turn = if side(apex, left.0, new_right) > 0.0 {
                left
            } else if side(apex, right.0, new_left) < 0.0 {
                right
            } else {
                if side(apex, left.0, new_left) <= 0.0 {
                    left = (new_left, index);
                }
                if side(apex, right.0, new_right) >= 0.0 {
                    right = (new_right, index);
                }
                continue;
            };
            corner(turn.0);
            (apex, next) = (turn.0, turn.1 + 1);
            continue 'corners;
        }
        return;
    }
}
