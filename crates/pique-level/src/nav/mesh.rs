//! The finished navmesh, in the compact form that queries and searches read.

use std::ops::Range;
use std::sync::OnceLock;

use glam::{Vec2, Vec3};
use smallvec::SmallVec;

use super::draft::Draft;
use super::heightfield::Heightfield;
use super::rooms::Rooms;
use crate::cell_index::CellIndex;
use crate::geometry::{NONE, Rect, at_height, flat, sides};
use crate::parts::{Door, DoorId};

/// A side that a polygon shares with another (a portal). Seen when leaving through it, `end` is on the left and `start`
/// is on the right.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Edge {
    pub start: Vec2,
    pub end: Vec2,
    /// The polygon on the other side.
    pub neighbour: u32,
    /// The gate that lies along the edge, or `NONE`.
    pub gate: u32,
}

/// A point, with the polygon that it is in.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct NavPoint {
    pub polygon: u32,
    pub point: Vec2,
}

/// The most often read data of a polygon. A polygon's edges and corners end where the next polygon's start.
#[derive(Clone, Copy, Debug)]
#[repr(align(32))]
pub(super) struct Polygon {
    pub bounds: Rect,
    /// Whether the polygon is flat and fills its bounds. Such a polygon stores no corners.
    pub is_box: bool,
    room: u32,
    first_edge: u32,
    first_corner: u32,
}

/// The navmesh for one radius of body.
#[derive(Debug)]
pub(crate) struct NavMesh {
    /// The distance in metres between the navmesh's border and the walls.
    pub clearance: f32,
    /// The rounding error to allow for, in metres. The error grows with the distance from the origin.
    pub tolerance: f32,
    pub rooms: Rooms,
    /// Every polygon, followed by a sentinel that marks the end of the last one's edges and corners.
    pub(super) polygons: Vec<Polygon>,
    pub(super) edges: Vec<Edge>,
    corners: Vec<Vec2>,
    /// The height of each corner. The list is empty in a flat level.
    pub(super) heights: Vec<f32>,
    pub(super) heightfield: Option<Heightfield>,
    /// The doors of each gate. There are several where the leaves of a double door meet.
    gates: Vec<SmallVec<[DoorId; 2]>>,
    pub(super) area: Rect,
    pub(super) cells: CellIndex,
    /// The running totals of the polygons' areas, for drawing random points. Small islands count as having no area.
    pub(super) running_areas: OnceLock<Vec<f64>>,
}

impl NavMesh {
    pub fn new(mut draft: Draft, doors: &[Door], clearance: f32) -> Self {
        let is_flat = draft.heightfield.is_none();
        let area = Rect::of(draft.vertices.iter().copied().map(flat));
        let extent = if draft.vertices.is_empty() { 0.0 } else { area.min.abs().max(area.max.abs()).max_element() };
        let tolerance = 2e-4 + extent * 4e-7;

        let gates = draft.cut_doors(doors, clearance, tolerance, is_flat);
        let (rooms, room_of_polygon) = Rooms::new(&draft, &gates);

        let mut polygons = Vec::with_capacity(draft.polygons.len() + 1);
        let (mut edges, mut corners, mut heights) = (Vec::new(), Vec::new(), Vec::new());
        for (outline, room) in draft.polygons.iter().zip(room_of_polygon) {
            let points: SmallVec<[Vec2; 16]> = outline.iter().map(|&corner| draft.point(corner)).collect();
            let bounds = Rect::of(points.iter().copied());
            let on_border = |(start, end): (Vec2, Vec2)| {
                (start.cmpeq(end) & (start.cmpeq(bounds.min) | start.cmpeq(bounds.max))).any()
            };
            let is_box = is_flat && sides(&points).all(on_border);
            let (first_edge, first_corner) = (edges.len() as u32, corners.len() as u32);
            polygons.push(Polygon { bounds, is_box, room, first_edge, first_corner });
            for (corner, (start, end)) in outline.iter().zip(sides(&points)) {
                if corner.neighbour != NONE {
                    edges.push(Edge { start, end, neighbour: corner.neighbour, gate: corner.gate });
                }
                if !is_box {
                    corners.push(start);
                }
                if !is_flat {
                    heights.push(draft.vertices[corner.vertex as usize].y);
                }
            }
        }
        let cells = CellIndex::new(&polygons.iter().map(|it| it.bounds.expanded(tolerance)).collect::<Vec<_>>());
        let (first_edge, first_corner) = (edges.len() as u32, corners.len() as u32);
        polygons.push(Polygon { bounds: area, is_box: false, room: NONE, first_edge, first_corner });
        edges.shrink_to_fit();
        corners.shrink_to_fit();
        heights.shrink_to_fit();
        let (heightfield, running_areas) = (draft.heightfield, OnceLock::new());
        Self {
            clearance,
            tolerance,
            rooms,
            polygons,
            edges,
            corners,
            heights,
            heightfield,
            gates,
            area,
            cells,
            running_areas,
        }
    }

    pub fn polygon_count(&self) -> u32 {
        self.polygons.len() as u32 - 1
    }

    pub fn is_flat(&self) -> bool {
        self.heights.is_empty()
    }

    /// Prefetches a polygon. The index may be out of range.
    pub fn prefetch(&self, polygon: u32) {
        pique_core::prefetch_at(&self.polygons, polygon as usize);
    }

    pub fn room_of(&self, polygon: u32) -> usize {
        self.polygons[polygon as usize].room as usize
    }

    pub fn edge(&self, edge: u32) -> &Edge {
        &self.edges[edge as usize]
    }

    pub(super) fn edge_ids(&self, polygon: u32) -> Range<u32> {
        self.polygons[polygon as usize].first_edge..self.polygons[polygon as usize + 1].first_edge
    }

    pub(super) fn edges_of(&self, polygon: u32) -> &[Edge] {
        let ids = self.edge_ids(polygon);
        &self.edges[ids.start as usize..ids.end as usize]
    }

    pub(super) fn corner_ids(&self, polygon: u32) -> Range<usize> {
        let [own, next] = [polygon, polygon + 1].map(|it| self.polygons[it as usize].first_corner as usize);
        own..next
    }

    /// Returns the corners of a polygon that is not a box.
    pub(super) fn outline(&self, polygon: u32) -> &[Vec2] {
        &self.corners[self.corner_ids(polygon)]
    }

    pub fn corners(&self, polygon: u32) -> impl Iterator<Item = Vec3> + Clone {
        let Polygon { bounds, is_box, .. } = self.polygons[polygon as usize];
        let of_box = bounds.corners().into_iter().take(if is_box { 4 } else { 0 }).map(|corner| at_height(corner, 0.0));
        let corner = |id: usize| at_height(self.corners[id], self.heights.get(id).copied().unwrap_or(0.0));
        of_box.chain(self.corner_ids(polygon).map(corner))
    }

    /// Returns the doors of a gate, or no doors for `NONE`.
    pub fn doors_in(&self, gate: u32) -> &[DoorId] {
        if gate == NONE { &[] } else { &self.gates[gate as usize] }
    }
}
