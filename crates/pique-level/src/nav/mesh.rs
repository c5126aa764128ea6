//! The finished navmesh, in the compact form that queries and searches read.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use glam::{Vec2, Vec3};
use smallvec::SmallVec;

use super::draft::{Corner, Draft};
use super::heightfield::Heightfield;
use super::pieces::Part;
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

/// The most often read data of a polygon. A polygon's corners end where the next polygon's start.
#[derive(Clone, Copy, Debug)]
#[repr(align(32))]
pub(super) struct Polygon {
    pub bounds: Rect,
    /// Whether the polygon is flat and fills its bounds. Such a polygon stores no corners.
    pub is_box: bool,
    /// The number of edges, in three bytes so that a polygon fits in half a cache line.
    edge_count: [u8; 3],
    room: u32,
    first_edge: u32,
    first_corner: u32,
}

impl Polygon {
    /// Returns whether the polygon is part of the navmesh. One that a block has replaced is not.
    #[inline]
    pub fn is_in_use(&self) -> bool {
        self.bounds.min.x <= self.bounds.max.x
    }

    /// Takes the polygon out of use. No point is in it then.
    pub fn retire(&mut self) {
        (self.bounds, self.is_box, self.edge_count) = (Rect::of([]), true, [0; 3]);
    }
}

/// The navmesh for one radius of body.
#[derive(Clone, Debug)]
pub(crate) struct NavMesh {
    /// The distance in metres between the navmesh's border and the walls.
    pub clearance: f32,
    /// The rounding error to allow for, in metres. The error grows with the distance from the origin.
    pub tolerance: f32,
    pub rooms: Rooms,
    /// Every polygon, followed by a sentinel that marks the end of the last one's corners.
    pub(super) polygons: Vec<Polygon>,
    pub(super) edges: Vec<Edge>,
    corners: Vec<Vec2>,
    /// The height of each corner. The list is empty in a flat level.
    pub(super) heights: Vec<f32>,
    pub(super) heightfield: Option<Arc<Heightfield>>,
    /// The number of polygons before any block was carved out. The ids of pieces start here.
    original_count: u32,
    pub(super) carving: Option<Box<Carving>>,
    /// The doors of each gate. There are several where the leaves of a double door meet.
    gates: Vec<SmallVec<[DoorId; 2]>>,
    pub(super) area: Rect,
    pub(super) cells: CellIndex,
    /// The running totals of the polygons' areas, for drawing random points. Small islands count as having no area.
    pub(super) running_areas: OnceLock<Vec<f64>>,
}

/// What a carved navmesh has beyond the one that it was copied from.
#[derive(Clone, Debug)]
pub(super) struct Carving {
    pub original: Arc<NavMesh>,
    /// The tree of each original polygon that has been replaced.
    pub trees: BTreeMap<u32, Part>,
    /// For each piece, the original polygon that it is a part of.
    pub origins: Vec<u32>,
    /// The number of polygons and edges that are no longer used.
    pub garbage: usize,
    /// Whether a block may ever have cut a room in two or covered a gate. Until then the rooms tell what is joined.
    pub may_have_split_rooms: bool,
}

impl Carving {
    /// Returns the original polygon that a polygon is, or is a part of.
    pub fn origin(&self, polygon: u32) -> u32 {
        polygon.checked_sub(self.original.polygon_count()).map_or(polygon, |piece| self.origins[piece as usize])
    }

    /// Visits whatever stands for an original polygon near a window: its pieces, or else the polygon itself.
    pub fn visit(&self, original: u32, window: Rect, visit: &mut dyn FnMut(u32)) {
        match self.trees.get(&original) {
            Some(tree) => tree.visit(window, visit),
            None => visit(original),
        }
    }
}

impl NavMesh {
    pub fn new(mut draft: Draft, doors: &[Door], clearance: f32) -> Self {
        let is_flat = draft.heightfield.is_none();
        let area = Rect::of(draft.vertices.iter().copied().map(flat));
        let extent = if draft.vertices.is_empty() { 0.0 } else { area.min.abs().max(area.max.abs()).max_element() };
        let tolerance = 2e-4 + extent * 4e-7;

        let gates = draft.cut_doors(doors, clearance, tolerance, is_flat);
        let (rooms, room_of_polygon) = Rooms::new(&draft, &gates);

        let points = |outline: &[Corner]| -> SmallVec<[Vec3; 16]> {
            outline.iter().map(|corner| draft.vertices[corner.vertex as usize]).collect()
        };
        let bounds =
            draft.polygons.iter().map(|outline| Rect::of(points(outline).into_iter().map(flat)).expanded(tolerance));
        let mut mesh = Self {
            clearance,
            tolerance,
            rooms,
            polygons: Vec::with_capacity(draft.polygons.len() + 1),
            edges: Vec::new(),
            corners: Vec::new(),
            heights: Vec::new(),
            heightfield: None,
            original_count: draft.polygons.len() as u32,
            carving: None,
            gates,
            area,
            cells: CellIndex::new(&bounds.collect::<Vec<_>>()),
            running_areas: OnceLock::new(),
        };
        mesh.add_sentinel();
        for ((outline, room), polygon) in draft.polygons.iter().zip(room_of_polygon).zip(0..) {
            let corners = points(outline);
            mesh.add_polygon(&corners, room, is_flat);
            let portals = outline.iter().zip(sides(&corners)).filter(|(corner, _)| corner.neighbour != NONE);
            mesh.set_edges(
                polygon,
                portals.map(|(corner, (start, end))| Edge {
                    start: flat(start),
                    end: flat(end),
                    neighbour: corner.neighbour,
                    gate: corner.gate,
                }),
            );
        }
        mesh.edges.shrink_to_fit();
        mesh.corners.shrink_to_fit();
        mesh.heights.shrink_to_fit();
        Self { heightfield: draft.heightfield.map(Into::into), ..mesh }
    }

    fn add_sentinel(&mut self) {
        let first_corner = self.corners.len() as u32;
        self.polygons.push(Polygon {
            bounds: self.area,
            is_box: false,
            edge_count: [0; 3],
            room: NONE,
            first_edge: 0,
            first_corner,
        });
    }

    /// Adds a polygon that has no edges yet.
    pub(super) fn add_polygon(&mut self, corners: &[Vec3], room: u32, is_flat: bool) {
        let bounds = Rect::of(corners.iter().copied().map(flat));
        let on_border = |(start, end): (Vec3, Vec3)| {
            let (start, end) = (flat(start), flat(end));
            (start.cmpeq(end) & (start.cmpeq(bounds.min) | start.cmpeq(bounds.max))).any()
        };
        let is_box = is_flat && sides(corners).all(on_border);
        if let Some(sentinel) = self.polygons.last_mut() {
            *sentinel = Polygon { bounds, is_box, room, ..*sentinel };
        }
        self.corners.extend(corners.iter().filter(|_| !is_box).copied().map(flat));
        self.heights.extend(corners.iter().filter(|_| !is_flat).map(|corner| corner.y));
        self.add_sentinel();
    }

    /// Gives a polygon new edges in place of those that it has.
    pub(super) fn set_edges(&mut self, polygon: u32, edges: impl IntoIterator<Item = Edge>) {
        let first = self.edges.len();
        self.edges.extend(edges);
        let [low, middle, high, _] = ((self.edges.len() - first) as u32).to_le_bytes();
        let polygon = &mut self.polygons[polygon as usize];
        (polygon.first_edge, polygon.edge_count) = (first as u32, [low, middle, high]);
    }

    /// Returns a polygon's id if that may be kept for a later step, and otherwise `NONE`.
    #[inline]
    pub fn lasting_id(&self, polygon: u32) -> u32 {
        if polygon < self.original_count { polygon } else { NONE }
    }

    /// Returns whether two points of one region may have no path between them, because of blocks.
    pub fn may_have_split_rooms(&self) -> bool {
        self.carving.as_ref().is_some_and(|carving| carving.may_have_split_rooms)
    }

    pub fn is_carved(&self) -> bool {
        self.carving.is_some()
    }

    /// Visits each polygon that may overlap a window. A polygon may be visited more than once.
    #[inline]
    pub fn visit_near(&self, window: Rect, mut visit: impl FnMut(u32)) {
        for polygon in self.cells.near(window) {
            match &self.carving {
                Some(carving) if !self.polygons[polygon as usize].is_in_use() => {
                    carving.visit(polygon, window, &mut visit)
                }
                _ => visit(polygon),
            }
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

    pub fn bounds_of(&self, polygon: u32) -> Rect {
        self.polygons[polygon as usize].bounds
    }

    pub fn room_of(&self, polygon: u32) -> usize {
        self.polygons[polygon as usize].room as usize
    }

    pub fn edge(&self, edge: u32) -> &Edge {
        &self.edges[edge as usize]
    }

    pub(super) fn edge_ids(&self, polygon: u32) -> Range<u32> {
        let Polygon { first_edge, edge_count: [low, middle, high], .. } = self.polygons[polygon as usize];
        first_edge..first_edge + u32::from_le_bytes([low, middle, high, 0])
    }

    pub fn edges_of(&self, polygon: u32) -> &[Edge] {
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
