//! Builds the polygons of a flat level: inflates the obstacles, subtracts them from the floor, and cuts what is left
//! into convex pieces.

use glam::{Vec2, Vec3};
use i_overlay::core::fill_rule::FillRule;
use i_overlay::core::overlay::{Overlay, ShapeType};
use i_overlay::core::overlay_rule::OverlayRule;
use i_overlay::i_float::int::point::IntPoint;
use spade::{ConstrainedDelaunayTriangulation, Point2, Triangulation};

use super::draft::{Corner, Draft};
use super::rectangles::decompose;
use crate::cell_index::CellIndex;
use crate::geometry::{NONE, Rect, sides};
use crate::parts::Obstacle;

/// Builds the polygons of the floor that is at least `clearance` metres from every obstacle and from the border.
pub(crate) fn build_flat_floor(area: Rect, obstacles: &[&Obstacle], clearance: f32) -> Draft {
    let floor = area.expanded(-clearance);
    if floor.size().min_element() <= 0.0 {
        return Draft::default();
    }

    let grid = SnapGrid::over(area);
    let snap = |point| grid.snap(point);
    let rects: Vec<Rect> = obstacles.iter().map(|obstacle| obstacle.rect()).collect();
    let cells = CellIndex::new(&rects);
    let mut overlay = Overlay::<i32>::new(4 * obstacles.len() + 4);
    overlay.add_contour(&floor.corners().map(snap), ShapeType::Subject);
    let mut inflated = Vec::new();
    for (id, obstacle) in (0..).zip(obstacles) {
        let others = |probe: Rect| cells.near(probe).filter(move |&other| other != id).map(|other| other as usize);
        let crowded = |corner: Vec2, outward: Vec2| {
            let probe = Rect::around(corner + outward * 1.5 * clearance, clearance);
            let tip = corner + outward * std::f32::consts::SQRT_2 * clearance;
            // Where two boxes are joined, the corner of one is out of reach whatever its shape.
            let hides = |other: usize| {
                rects[other].contains(corner)
                    && rects[other].nearest(tip).distance(tip) <= 1.01 * clearance
                    && obstacles[other].is_box()
            };
            others(probe).any(|other| rects[other].overlaps(probe))
                && !(obstacle.is_box() && others(Rect::around(corner, 0.0)).any(hides))
        };
        inflate(&obstacle.outline, clearance, crowded, &mut inflated);
        overlay.add_path_iter(inflated.drain(..).map(snap), ShapeType::Clip);
    }
    grid.polygons(overlay)
}

/// Cuts an outline into convex pieces. It may wind either way, and cross itself.
pub fn convex_pieces(outline: &[Vec2]) -> Vec<Vec<Vec2>> {
    if outline.len() < 3 {
        return Vec::new();
    }
    let grid = SnapGrid::over(Rect::of(outline.iter().copied()));
    let mut overlay = Overlay::new(outline.len());
    overlay.add_path_iter(outline.iter().map(|&point| grid.snap(point)), ShapeType::Subject);
    let draft = grid.polygons(overlay);
    draft.polygons.iter().map(|polygon| polygon.iter().map(|&corner| draft.point(corner)).collect()).collect()
}

/// An integer grid that corners are snapped to, so that clipping is exact. Every grid point in the area is also exact
/// as an `f32`.
struct SnapGrid {
    steps_per_metre: f32,
}

impl SnapGrid {
    fn over(area: Rect) -> Self {
        let extent = area.min.abs().max(area.max.abs()).max_element() as u32 + 1;
        Self { steps_per_metre: ((1 << 24) / extent.next_power_of_two()).min(4096) as f32 }
    }

    fn snap(&self, point: Vec2) -> IntPoint {
        let point = (point * self.steps_per_metre).round();
        IntPoint::new(point.x as i32, point.y as i32)
    }

    /// Returns convex polygons that cover an overlay's subject, less its clips.
    fn polygons(&self, mut overlay: Overlay<i32>) -> Draft {
        let shapes = overlay.overlay(OverlayRule::Difference, FillRule::NonZero);
        let contours = shapes.iter().flatten().map(|contour| contour.iter().map(|point| [point.x, point.y]).collect());
        let contours: Vec<_> = contours.collect();
        drop((overlay, shapes));
        decompose(&contours, 1.0 / self.steps_per_metre).unwrap_or_else(|| {
            let mut draft = triangulate(&contours, 1.0 / self.steps_per_metre);
            draft.merge();
            draft
        })
    }
}

/// Offsets a convex outline outward by `clearance`.
///
/// A corner stays square, which keeps the mesh small, unless that might close a gap that a round body fits through.
/// `crowded` decides this from the corner and the direction in which it points.
fn inflate(outline: &[Vec2], clearance: f32, crowded: impl Fn(Vec2, Vec2) -> bool, inflated: &mut Vec<Vec2>) {
    for (index, (corner, after)) in sides(outline).enumerate() {
        let before = outline[(index + outline.len() - 1) % outline.len()];
        let [first, last] = [corner - before, after - corner].map(|edge| -edge.perp().normalize_or_zero());
        let outward = (first + last).try_normalize().unwrap_or(first.perp());
        let tight = clearance > 0.0 && crowded(corner, outward);
        round_corner(first, last, if tight { 0.9 } else { -0.01 }, &mut |offset| {
            inflated.push(corner + offset * clearance)
        });
    }
}

/// Emits the corners of a polygon that encloses the unit arc between two normals. The arc is halved until the cosine of
/// each turn is at least `min_cosine`.
fn round_corner(first: Vec2, last: Vec2, min_cosine: f32, emit: &mut impl FnMut(Vec2)) {
    let cosine = first.dot(last);
    if cosine >= min_cosine || first == Vec2::ZERO || last == Vec2::ZERO {
        return emit((first + last) / (1.0 + cosine));
    }
    let middle = (first + last).try_normalize().unwrap_or(first.perp());
    round_corner(first, middle, min_cosine, emit);
    round_corner(middle, last, min_cosine, emit);
}

/// Triangulates what lies inside an odd number of the contours, which touch at most at points.
fn triangulate(contours: &[Vec<[i32; 2]>], metres_per_step: f32) -> Draft {
    let mut points: Vec<(i32, i32)> = contours.iter().flatten().map(|&[x, z]| (x, z)).collect();
    points.sort_unstable();
    points.dedup();
    let index = |[x, z]: [i32; 2]| points.partition_point(|&other| other < (x, z));
    let borders = contours.iter().flat_map(|contour| sides(contour)).map(|(start, end)| [index(start), index(end)]);
    let vertices = points.iter().map(|&(x, z)| Point2::new(f64::from(x), f64::from(z))).collect();
    let Ok(triangles) =
        ConstrainedDelaunayTriangulation::<Point2<f64>>::try_bulk_load_cdt(vertices, borders.collect(), |_| {})
    else {
        return Draft::default();
    };

    let mut inside = vec![None; triangles.num_all_faces()];
    inside[triangles.outer_face().index()] = Some(false);
    let mut open: Vec<_> = triangles.convex_hull().map(|edge| (edge, false)).collect();
    while let Some((edge, was_inside)) = open.pop() {
        let is_inside = was_inside != edge.is_constraint_edge();
        let face = &mut inside[edge.rev().face().index()];
        if face.is_none() {
            *face = Some(is_inside);
            open.extend([edge.rev().next(), edge.rev().prev()].map(|edge| (edge, is_inside)));
        }
    }
    let kept = || triangles.inner_faces().filter(|face| inside[face.index()] == Some(true));
    let mut numbers = vec![NONE; inside.len()];
    (0..).zip(kept()).for_each(|(number, face)| numbers[face.index()] = number);
    let polygons = kept().map(|face| {
        let corners = face.adjacent_edges().map(|edge| Corner {
            vertex: edge.from().index() as u32,
            neighbour: numbers[edge.rev().face().index()],
            gate: NONE,
        });
        corners.into_iter().collect()
    });
    let vertices = triangles.vertices().map(|vertex| vertex.position());
    Draft {
        vertices: vertices.map(|point| Vec3::new(point.x as f32, 0.0, point.y as f32) * metres_per_step).collect(),
        polygons: polygons.collect(),
        heightfield: None,
    }
}
