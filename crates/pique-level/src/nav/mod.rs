//! Navmeshes: convex polygons that cover the places where the centre of a body of one radius can be.
//!
//! The walls are moved in by the radius when the mesh is built, so everything here treats a body as a point. A door
//! is a run of edges, called gates, across the mesh.

mod boxes;
mod draft;
mod flat;
mod funnel;
mod locate;
mod relief;
mod rooms;
mod search;
mod walk;

use std::ops::Range;
use std::sync::OnceLock;

use glam::{Vec2, Vec3};
use smallvec::SmallVec;

#[cfg(feature = "mesh")]
pub(crate) use draft::Corner;
pub(crate) use draft::Draft;
#[cfg(feature = "tiled")]
pub(crate) use flat::convex_pieces;
pub(crate) use flat::flat_draft;
pub(crate) use funnel::pull_taut;
pub(crate) use relief::Relief;
use rooms::Rooms;
pub(crate) use search::{Arrival, Search, with_search};
pub(crate) use walk::Trace;

use crate::cells::CellIndex;
use crate::geometry::{NONE, Rect, flat, lifted, sides};
use crate::parts::{Door, DoorId};
use crate::state::{DoorState, LevelState};

/// A side that a polygon shares with another. To someone leaving through it, `end` is on the left and `start` on the right.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Edge {
    pub start: Vec2,
    pub end: Vec2,
    /// The polygon on the other side.
    pub neighbour: u32,
    /// The gate that lies along it, or `NONE`.
    pub gate: u32,
}

/// A point, with the polygon that it is in.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Spot {
    pub polygon: u32,
    pub point: Vec2,
}

/// What is read of a polygon most often. Its edges and its corners end where those of the next one start.
#[derive(Clone, Copy, Debug)]
#[repr(align(32))]
struct Polygon {
    bounds: Rect,
    /// Whether it is flat and fills its bounds. Then it has no corners of its own.
    is_box: bool,
    room: u32,
    first_edge: u32,
    first_corner: u32,
}

#[derive(Debug)]
pub(crate) struct NavMesh {
    /// Metres between the mesh's border and the walls.
    pub clearance: f32,
    /// Metres of rounding error to allow for. It grows with the distance from the origin.
    pub tolerance: f32,
    pub rooms: Rooms,
    /// Every polygon, and one more that marks the end.
    polygons: Vec<Polygon>,
    edges: Vec<Edge>,
    corners: Vec<Vec2>,
    /// The height of each corner. Empty in a flat level.
    heights: Vec<f32>,
    relief: Option<Relief>,
    /// The doors of each gate. There are several where the leaves of a double door meet.
    gates: Vec<SmallVec<[DoorId; 2]>>,
    area: Rect,
    cells: CellIndex,
    /// The area of the polygons up to and including each, leaving out those that no random point should be in.
    running_areas: OnceLock<Vec<f64>>,
}

impl NavMesh {
    pub fn new(mut draft: Draft, doors: &[Door], clearance: f32) -> Self {
        let is_flat = draft.relief.is_none();
        let area = Rect::of(draft.vertices.iter().copied().map(flat));
        let extent = if draft.vertices.is_empty() { 0.0 } else { area.min.abs().max(area.max.abs()).max_element() };
        let tolerance = 2e-4 + extent * 4e-7;

        let gates = draft.cut_doors(doors, clearance, tolerance, is_flat);
        let (rooms, room_of_polygon) = Rooms::new(&draft);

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
                corners.extend((!is_box).then_some(start));
                heights.extend((!is_flat).then(|| draft.vertices[corner.vertex as usize].y));
            }
        }
        let cells = CellIndex::new(&polygons.iter().map(|it| it.bounds.grown(tolerance)).collect::<Vec<_>>());
        let (first_edge, first_corner) = (edges.len() as u32, corners.len() as u32);
        polygons.push(Polygon { bounds: area, is_box: false, room: NONE, first_edge, first_corner });
        edges.shrink_to_fit();
        corners.shrink_to_fit();
        heights.shrink_to_fit();
        let (relief, running_areas) = (draft.relief, OnceLock::new());
        Self {
            clearance,
            tolerance,
            rooms,
            polygons,
            edges,
            corners,
            heights,
            relief,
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

    /// Reads a little of a polygon, if there is one of that number, to bring it into the cache.
    pub fn warm(&self, polygon: u32) -> u32 {
        let first = self.polygons[polygon.min(self.polygon_count()) as usize].first_edge as usize;
        [first, first + 2].into_iter().filter_map(|edge| self.edges.get(edge)).fold(0, |sum, edge| sum ^ edge.gate)
    }

    pub fn room_of(&self, polygon: u32) -> usize {
        self.polygons[polygon as usize].room as usize
    }

    pub fn edge(&self, edge: u32) -> &Edge {
        &self.edges[edge as usize]
    }

    fn edge_ids(&self, polygon: u32) -> Range<u32> {
        self.polygons[polygon as usize].first_edge..self.polygons[polygon as usize + 1].first_edge
    }

    fn edges_of(&self, polygon: u32) -> &[Edge] {
        let ids = self.edge_ids(polygon);
        &self.edges[ids.start as usize..ids.end as usize]
    }

    fn corner_ids(&self, polygon: u32) -> Range<usize> {
        let [own, next] = [polygon, polygon + 1].map(|it| self.polygons[it as usize].first_corner as usize);
        own..next
    }

    /// The corners of a polygon that is not a box.
    fn outline(&self, polygon: u32) -> &[Vec2] {
        &self.corners[self.corner_ids(polygon)]
    }

    pub fn corners(&self, polygon: u32) -> impl Iterator<Item = Vec3> + Clone {
        let Polygon { bounds, is_box, .. } = self.polygons[polygon as usize];
        let of_box = bounds.corners().into_iter().take(if is_box { 4 } else { 0 }).map(|corner| lifted(corner, 0.0));
        let corner = |id: usize| lifted(self.corners[id], self.heights.get(id).copied().unwrap_or(0.0));
        of_box.chain(self.corner_ids(polygon).map(corner))
    }

    /// The doors of a gate. `NONE` has none.
    pub fn doors_in(&self, gate: u32) -> &[DoorId] {
        if gate == NONE { &[] } else { &self.gates[gate as usize] }
    }

    /// A door of a gate that is at least as closed as `closed`: shut takes in locked.
    pub fn door_in(&self, gate: u32, state: &LevelState, closed: DoorState) -> Option<DoorId> {
        self.doors_in(gate).iter().copied().find(|&door| [closed, DoorState::Locked].contains(&state.door(door)))
    }
}
