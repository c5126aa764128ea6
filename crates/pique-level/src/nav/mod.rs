//! Navmeshes: convex polygons that cover the places where the centre of a body of one radius can be.
//!
//! The walls are moved in by the radius when the mesh is built, so everything here treats a body as a point. A door
//! is a run of edges, called gates, across the mesh.

mod draft;
mod flat;
mod funnel;
mod locate;
mod relief;
mod rooms;
mod search;
mod walk;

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
pub(crate) use search::{Search, with_search};
pub(crate) use walk::Trace;

use crate::cells::CellIndex;
use crate::geometry::{NONE, Rect, flat, lifted};
use crate::parts::{Door, DoorId};
use crate::state::{DoorState, LevelState};

/// One side of a polygon. To someone leaving through it, `end` is on the left and `start` on the right.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Edge {
    pub start: Vec2,
    pub end: Vec2,
    /// The polygon on the other side, or `NONE` at a wall.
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

#[derive(Debug)]
pub(crate) struct NavMesh {
    /// Metres between the mesh's border and the walls.
    pub clearance: f32,
    /// Metres of rounding error to allow for. It grows with the distance from the origin.
    pub tolerance: f32,
    pub rooms: Rooms,
    /// The first edge of each polygon, and then the number of edges.
    first_edges: Vec<u32>,
    edges: Vec<Edge>,
    /// The height of each edge's start. Empty in a flat level.
    heights: Vec<f32>,
    relief: Option<Relief>,
    /// The doors of each gate. There are several where the leaves of a double door meet.
    gates: Vec<SmallVec<[DoorId; 2]>>,
    area: Rect,
    cells: CellIndex,
    /// The area of the polygons up to and including each, leaving out those that no random point should be in.
    running_areas: Vec<f64>,
}

impl NavMesh {
    pub fn new(mut draft: Draft, doors: &[Door], clearance: f32) -> Self {
        let is_flat = draft.relief.is_none();
        let area = Rect::of(draft.vertices.iter().copied().map(flat));
        let extent = if draft.vertices.is_empty() { 0.0 } else { area.min.abs().max(area.max.abs()).max_element() };
        let tolerance = 2e-4 + extent * 4e-7;

        let gates = draft.cut_doors(doors, clearance, tolerance, is_flat);

        let (mut first_edges, mut edges, mut heights) = (vec![0], Vec::new(), Vec::new());

        for polygon in &draft.polygons {
            for (corner, next) in crate::geometry::sides(polygon) {
                let (start, end) = (draft.point(corner), draft.point(next));
                edges.push(Edge { start, end, neighbour: corner.neighbour, gate: corner.gate });
                heights.extend((!is_flat).then_some(draft.vertices[corner.vertex as usize].y));
            }
            first_edges.push(edges.len() as u32);
        }
        let (rooms, cells) = (Rooms::new(&draft), draft.cells(tolerance));
        let (relief, running_areas) = (draft.relief, Vec::new());
        let mesh = Self {
            clearance,
            tolerance,
            rooms,
            first_edges,
            edges,
            heights,
            relief,
            gates,
            area,
            cells,
            running_areas,
        };
        Self { running_areas: mesh.sum_areas(), ..mesh }
    }

    pub fn polygon_count(&self) -> u32 {
        self.first_edges.len() as u32 - 1
    }

    pub fn is_flat(&self) -> bool {
        self.heights.is_empty()
    }

    pub fn edge(&self, edge: u32) -> &Edge {
        &self.edges[edge as usize]
    }

    fn edge_ids(&self, polygon: u32) -> std::ops::Range<u32> {
        self.first_edges[polygon as usize]..self.first_edges[polygon as usize + 1]
    }

    fn edges_of(&self, polygon: u32) -> &[Edge] {
        let ids = self.edge_ids(polygon);
        &self.edges[ids.start as usize..ids.end as usize]
    }

    pub fn corners(&self, polygon: u32) -> impl Iterator<Item = Vec3> + Clone {
        let height = |edge: u32| self.heights.get(edge as usize).copied().unwrap_or(0.0);
        self.edge_ids(polygon).map(move |edge| lifted(self.edge(edge).start, height(edge)))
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
