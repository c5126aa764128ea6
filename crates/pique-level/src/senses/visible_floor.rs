//! Finds the square metres of a flat level that can be seen from a point.
//!
//! The polygons of the navmesh that sound uses cover all that is not wall. So sight is followed from each polygon to the
//! next, through a wedge that every edge narrows. Only cover and blocks need rays.

use glam::{IVec2, Vec2, Vec3};
use pique_perception::Surroundings;
use smallvec::{SmallVec, smallvec};

use crate::geometry::{Rect, at_height, flat, side};
use crate::parts::{DoorState, ObstacleKind};
use crate::view::LevelView;

/// One view passes through no more edges than this.
const MAX_EDGES: usize = 8_192;

/// The directions from the eye between which a polygon is seen, and a box round all of it that can be.
#[derive(Clone, Copy)]
struct Wedge {
    right: Vec2,
    left: Vec2,
    bounds: Rect,
}

impl LevelView<'_> {
    /// Visits each square metre between two corners that `is_wanted`, if the line from an eye to a point `height` metres
    /// above its middle is clear. A square is given by its lowest corner, and may be visited twice. The level must be flat,
    /// and the eye between the corners.
    pub fn visible_squares(
        &self,
        eye: Vec3,
        [min, max]: [Vec2; 2],
        height: f32,
        is_wanted: impl Fn(IVec2) -> bool,
        mut visit: impl FnMut(IVec2),
    ) {
        let (mesh, area) = (self.level.sound_mesh(), Rect { min, max });
        let reach = (max - flat(eye)).max(flat(eye) - min).length();
        let Some(start) = mesh.nearest(eye, 0.0) else { return };
        // An eye that is right on an edge is on neither side of it, so it is moved a little into its polygon.
        let (sum, count) =
            mesh.corners(start.polygon).fold((Vec2::ZERO, 0.0), |(sum, count), it| (sum + flat(it), count + 1.0));
        let apex = start.point.move_towards(sum / count, 0.002 + 4.0 * mesh.tolerance);
        let near = self.state.blocks().may_overlap(area).then(|| self.state.blocks().near(area));
        let opaque = near.into_iter().flatten().map(|(_, block)| block).filter(|it| it.kind != ObstacleKind::Window);
        let blocks: SmallVec<[_; 8]> = opaque.map(|it| (it, flat(it.size).length_squared() / 4.0)).collect();
        let has_cover = self.level.occluders.has_cover_in(area);
        let is_clear = |middle: Vec2| {
            let (to, along) = (at_height(middle, height), middle - apex);
            let may_stop = |centre: Vec3, reach_squared: f32| {
                let aside = along.perp_dot(flat(centre) - apex);
                aside * aside <= reach_squared * along.length_squared()
            };
            match has_cover {
                true => self.clear_line(eye.into(), to.into()),
                false => !blocks.iter().any(|&(block, reach)| may_stop(block.centre, reach) && block.stops(eye, to)),
            }
        };
        // The zero vectors of the first wedge let every direction through.
        let mut open: SmallVec<[_; 16]> =
            smallvec![(start.polygon, Wedge { right: Vec2::ZERO, left: Vec2::ZERO, bounds: area })];
        for _ in 0..MAX_EDGES {
            let Some((polygon, Wedge { right, left, bounds })) = open.pop() else { break };
            let own = mesh.bounds_of(polygon);
            let (low, high) =
                ((own.min.max(bounds.min) - 0.5).ceil().as_ivec2(), (own.max.min(bounds.max) - 0.5).floor().as_ivec2());
            for row in low.y..high.y + 1 {
                // Each side of the wedge cuts off one end of the row, or else all of it or none.
                let (down, mut first, mut last) = (row as f32 + 0.5 - apex.y, low.x as f32, high.x as f32);
                for way in [right, -left] {
                    let crossing = apex.x - 0.5 + way.x * down / way.y;
                    if way.y > 0.0 {
                        last = last.min(crossing);
                    } else if way.y < 0.0 {
                        first = first.max(crossing);
                    } else if way.x * down < 0.0 {
                        last = f32::MIN;
                    }
                }
                let start = (first as i32).saturating_sub(1).max(low.x);
                for square in (start..high.x + 1)
                    .take_while(|&x| x as f32 <= last)
                    .skip_while(|&x| (x as f32) < first)
                    .map(|x| IVec2::new(x, row))
                {
                    let middle = square.as_vec2() + 0.5;
                    if is_wanted(square) && mesh.contains(polygon, middle) && is_clear(middle) {
                        visit(square);
                    }
                }
            }
            for edge in mesh.edges_of(polygon).iter().filter(|edge| side(edge.start, edge.end, apex) > 0.0) {
                let (start, end) = (edge.start - apex, edge.end - apex);
                let right = if right.perp_dot(start) >= 0.0 { start } else { right };
                let left = if left.perp_dot(end) <= 0.0 { end } else { left };
                let is_on_edge = |way: Vec2| start.perp_dot(way) >= 0.0 && end.perp_dot(way) <= 0.0;
                if right.perp_dot(left) > 0.0
                    && is_on_edge(right)
                    && is_on_edge(left)
                    && Rect::of([edge.start, edge.end]).overlaps(bounds)
                    && mesh.doors_in(edge.gate).iter().all(|&door| self.state.door(door) == DoorState::Open)
                {
                    // A wedge of under a right angle lies within the triangle whose sides are 1.5 times the reach.
                    let ends = [right, left].map(|way| apex + way.normalize() * (1.5 * reach));
                    let tip = if right.dot(left) > 0.0 { Rect::of([apex, ends[0], ends[1]]) } else { area };
                    let bounds = Rect { min: tip.min.max(area.min), max: tip.max.min(area.max) };
                    open.push((edge.neighbour, Wedge { right, left, bounds }));
                }
            }
        }
    }
}
