//! The editable form of a navmesh, in which polygons are merged and then cut along doors.

use glam::{Vec2, Vec3};
use smallvec::SmallVec;

use super::heightfield::Heightfield;
use crate::cell_index::CellIndex;
use crate::geometry::{NONE, Rect, flat, sides};
use crate::parts::{Door, DoorId, STOREY_HEIGHT};

/// Polygons are merged only up to this many corners, because every visit to a polygon reads all its edges.
const MAX_CORNERS: usize = 16;

/// A corner of a polygon, and the edge that starts there.
#[derive(Clone, Copy, Debug)]
pub struct Corner {
    /// The corner's index in [`Draft::vertices`].
    pub vertex: u32,
    /// The polygon across the edge, or `NONE`.
    pub neighbour: u32,
    /// The gate along the edge, or `NONE`.
    pub gate: u32,
}

/// Convex polygons that share whole edges. They may lie above one another.
#[derive(Debug, Default)]
pub struct Draft {
    /// The points that the corners share.
    pub vertices: Vec<Vec3>,
    /// The corners of each polygon.
    pub polygons: Vec<SmallVec<[Corner; 4]>>,
    /// The floor heights of a baked mesh, or `None` in a flat level.
    pub heightfield: Option<Heightfield>,
}

/// The line of a door, lengthened at both ends so that a body cannot brush past them.
struct DoorLine {
    origin: Vec2,
    direction: Vec2,
    length: f32,
    tolerance: f32,
}

impl DoorLine {
    fn along(&self, point: Vec2) -> f32 {
        self.direction.dot(point - self.origin)
    }

    /// Returns the signed distance from the line. A point within rounding error of the line gives exactly 0.
    fn across(&self, point: Vec2) -> f32 {
        let distance = self.direction.perp_dot(point - self.origin);
        if distance.abs() <= self.tolerance { 0.0 } else { distance }
    }
}

impl Draft {
    /// Returns where a corner is, seen from above.
    pub fn point(&self, corner: Corner) -> Vec2 {
        flat(self.vertices[corner.vertex as usize])
    }

    fn cells(&self, margin: f32) -> CellIndex {
        let rect = |polygon: &[Corner]| Rect::of(polygon.iter().map(|&corner| self.point(corner))).expanded(margin);
        CellIndex::new(&self.polygons.iter().map(|polygon| rect(polygon)).collect::<Vec<_>>())
    }

    /// Returns the two ends of a polygon's edge.
    fn ends(&self, polygon: u32, index: usize) -> (Corner, Corner) {
        let corners = &self.polygons[polygon as usize];
        (corners[index], corners[(index + 1) % corners.len()])
    }

    /// Returns the index in `polygon` of the edge between two vertices.
    fn find_edge(&self, polygon: u32, start: u32, end: u32) -> Option<usize> {
        sides(self.polygons.get(polygon as usize)?).position(|(a, b)| (a.vertex, b.vertex) == (start, end))
    }

    /// Returns the polygon on the other side of an edge, and the index of the same edge in that polygon.
    fn twin(&self, polygon: u32, index: usize) -> Option<(u32, usize)> {
        let (start, end) = self.ends(polygon, index);
        Some((start.neighbour, self.find_edge(start.neighbour, end.vertex, start.vertex)?))
    }

    /// Makes the neighbours of a polygon point back at it.
    fn relink_neighbours(&mut self, polygon: u32) {
        for index in 0..self.polygons[polygon as usize].len() {
            if let Some((neighbour, twin)) = self.twin(polygon, index) {
                self.polygons[neighbour as usize][twin].neighbour = polygon;
            }
        }
    }

    /// Removes the shared edges of a flat mesh, longest first, wherever the union stays convex.
    pub(super) fn merge(&mut self) {
        let mut shared = Vec::new();
        for (id, polygon) in (0..).zip(&self.polygons) {
            for (start, end) in sides(polygon).filter(|(start, _)| start.neighbour < id) {
                let length = self.point(start).distance_squared(self.point(end));
                shared.push((std::cmp::Reverse(length.to_bits()), id, start.vertex, end.vertex));
            }
        }
        shared.sort_unstable();
        let mut merged_into = vec![NONE; self.polygons.len()];
        for (_, mut polygon, start, end) in shared {
            while merged_into[polygon as usize] != NONE {
                polygon = merged_into[polygon as usize];
            }
            if let Some(absorbed) = self.find_edge(polygon, start, end).and_then(|index| self.absorb(polygon, index)) {
                merged_into[absorbed as usize] = polygon;
            }
        }
        self.sort_by_position();
    }

    /// Merges the neighbour across an edge into `polygon` if it can, and returns the neighbour, which is then empty.
    fn absorb(&mut self, polygon: u32, index: usize) -> Option<u32> {
        let (other, twin) = self.twin(polygon, index)?;
        let (own, others) = (&self.polygons[polygon as usize], &self.polygons[other as usize]);
        if other == polygon || own.len() + others.len() - 2 > MAX_CORNERS {
            return None;
        }
        let union: SmallVec<[Corner; MAX_CORNERS]> = [(own, index), (others, twin)]
            .into_iter()
            .flat_map(|(corners, edge)| corners[edge + 1..].iter().chain(&corners[..edge]).copied())
            .collect();
        let vertex = |index: usize| self.vertices[union[index % union.len()].vertex as usize];
        let convex = [own.len() - 1, union.len()].into_iter().all(|joint| {
            let [before, at, after] = [joint - 1, joint, joint + 1].map(|index| flat(vertex(index)).as_dvec2());
            (at - before).perp_dot(after - at) >= 0.0
        });
        if !convex {
            return None;
        }
        self.polygons[polygon as usize] = SmallVec::from_slice(&union);
        self.polygons[other as usize] = SmallVec::new();
        self.relink_neighbours(polygon);
        Some(other)
    }

    /// Drops the empty polygons of a flat mesh, and sorts the rest in Morton order, so that polygons that are close on
    /// the floor are also close in memory.
    pub(super) fn sort_by_position(&mut self) {
        let area = Rect::of(self.vertices.iter().copied().map(flat));
        let spread_bits = |bits: u32| {
            let masks = [(8, 0x00FF_00FF), (4, 0x0F0F_0F0F), (2, 0x3333_3333), (1, 0x5555_5555)];
            masks.into_iter().fold(bits & 0xFFFF, |bits, (shift, mask)| (bits | bits << shift) & mask)
        };
        let morton_code = |corner: Corner| {
            let cell = ((self.point(corner) - area.min) * (65_535.0 / area.size().max_element())).as_uvec2();
            spread_bits(cell.x) | spread_bits(cell.y) << 1
        };
        let codes = (0..).zip(&self.polygons).filter_map(|(id, polygon)| Some((morton_code(*polygon.first()?), id)));
        let mut order: Vec<(u32, u32)> = codes.collect();
        order.sort_unstable();
        let mut numbers = vec![NONE; self.polygons.len()];
        (0..).zip(&order).for_each(|(number, &(_, id))| numbers[id as usize] = number);
        self.polygons = order.iter().map(|&(_, id)| std::mem::take(&mut self.polygons[id as usize])).collect();
        for corner in self.polygons.iter_mut().flatten().filter(|corner| corner.neighbour != NONE) {
            corner.neighbour = numbers[corner.neighbour as usize];
        }
    }

    /// Splits polygons so that every door lies along edges, and returns the doors of each gate.
    pub(super) fn cut_doors(
        &mut self,
        doors: &[Door],
        clearance: f32,
        tolerance: f32,
        is_flat: bool,
    ) -> Vec<SmallVec<[DoorId; 2]>> {
        let mut gates = Vec::new();
        if doors.is_empty() {
            return gates;
        }
        let cells = self.cells(tolerance);
        // The index knows only the first piece of a polygon that has been split. This chain leads to the others.
        let mut next_piece = vec![NONE; self.polygons.len()];
        for (id, door) in (0..).zip(doors) {
            let direction = flat(door.to - door.from).normalize();
            let overhang = clearance + 2.0 * tolerance;
            let (origin, end) = (flat(door.from) - direction * overhang, flat(door.to) + direction * overhang);
            let cut = DoorLine { origin, direction, length: origin.distance(end), tolerance };
            let mut originals: Vec<u32> = cells.near(Rect::of([origin, end])).collect();
            originals.sort_unstable();
            originals.dedup();
            let pieces = |&first: &u32| {
                std::iter::successors(Some(first), |&piece| Some(next_piece[piece as usize]).filter(|&it| it != NONE))
            };
            let mut near: Vec<u32> = originals.iter().flat_map(pieces).collect();
            near.retain(|&polygon| is_flat || self.reaches_height(polygon, door.centre().y));
            for index in 0..near.len() {
                let polygon = near[index];
                if let Some(piece) = self.split_polygon(polygon, &cut) {
                    next_piece.push(next_piece[polygon as usize]);
                    next_piece[polygon as usize] = piece;
                    near.push(piece);
                }
            }
            for polygon in near {
                self.mark_gates(polygon, &cut, DoorId(id), &mut gates);
            }
        }
        gates
    }

    fn reaches_height(&self, polygon: u32, height: f32) -> bool {
        let mut heights = self.polygons[polygon as usize].iter().map(|it| self.vertices[it.vertex as usize].y - height);
        heights.clone().any(|above| above < STOREY_HEIGHT / 2.0) && heights.any(|above| above > -STOREY_HEIGHT / 2.0)
    }

    /// Puts a vertex part of the way along an edge, in both the polygons that share it.
    fn split_edge(&mut self, polygon: u32, index: usize, fraction: f32) {
        let (start, end) = self.ends(polygon, index);
        let [start, end] = [start, end].map(|corner| self.vertices[corner.vertex as usize]);
        let vertex = self.vertices.len() as u32;
        self.vertices.push(start + (end - start) * fraction);
        for (polygon, index) in [Some((polygon, index)), self.twin(polygon, index)].into_iter().flatten() {
            let corners = &mut self.polygons[polygon as usize];
            corners.insert(index + 1, Corner { vertex, ..corners[index] });
        }
    }

    /// Splits a polygon that the door runs through into two, and returns the new piece.
    fn split_polygon(&mut self, polygon: u32, cut: &DoorLine) -> Option<u32> {
        let points: Vec<Vec2> = self.polygons[polygon as usize].iter().map(|&corner| self.point(corner)).collect();
        let across: Vec<f32> = points.iter().map(|&point| cut.across(point)).collect();
        if !across.iter().any(|&it| it > 0.0) || !across.iter().any(|&it| it < 0.0) {
            return None;
        }
        // The outline crosses to the left of the line on one edge, and crosses back on another.
        let enters = sides(&across).position(|(start, end)| start <= 0.0 && end > 0.0)?;
        let leaves = sides(&across).position(|(start, end)| start >= 0.0 && end < 0.0)?;
        let next = |index: usize| (index + 1) % points.len();
        let fraction = |index: usize| across[index] / (across[index] - across[next(index)]);
        let [near, far] = [leaves, enters].map(|it| cut.along(points[it].lerp(points[next(it)], fraction(it))));
        if near.max(far) < cut.tolerance || near.min(far) > cut.length - cut.tolerance {
            return None;
        }
        let (mut low, mut high) = (enters.min(leaves), enters.max(leaves));
        if across[high] != 0.0 {
            self.split_edge(polygon, high, fraction(high));
            high += 1;
        }
        if across[low] != 0.0 {
            self.split_edge(polygon, low, fraction(low));
            (low, high) = (low + 1, high + 1);
        }
        let piece = self.polygons.len() as u32;
        let corners = &mut self.polygons[polygon as usize];
        let chord = |corner: Corner, neighbour| Corner { neighbour, gate: NONE, ..corner };
        let (closing, opening) = (chord(corners[high], polygon), chord(corners[low], piece));
        let cut_off = corners.drain(low..high).chain([closing]).collect();
        corners.insert(low, opening);
        self.polygons.push(cut_off);
        if let Some(heightfield) = &mut self.heightfield {
            heightfield.patches.push(heightfield.patches[polygon as usize]);
        }
        self.relink_neighbours(piece);
        Some(piece)
    }

    /// Marks the parts of a polygon's edges that lie along the door as gates.
    fn mark_gates(&mut self, polygon: u32, cut: &DoorLine, door: DoorId, gates: &mut Vec<SmallVec<[DoorId; 2]>>) {
        let mut index = 0;
        while index < self.polygons[polygon as usize].len() {
            let (corner, next) = self.ends(polygon, index);
            let points = [corner, next].map(|corner| self.point(corner));
            let [start, end] = points.map(|point| cut.along(point));
            if corner.neighbour != NONE && points.iter().all(|&point| cut.across(point) == 0.0) {
                let inside = |tip: &f32| start.min(end) + cut.tolerance < *tip && *tip < start.max(end) - cut.tolerance;
                if let Some(tip) = [0.0, cut.length].into_iter().find(inside) {
                    self.split_edge(polygon, index, (tip - start) / (end - start));
                    continue;
                }
                let mut doors = gates.get(corner.gate as usize).cloned().unwrap_or_default();
                if (0.0..=cut.length).contains(&start.midpoint(end)) && !doors.contains(&door) {
                    doors.push(door);
                    for (polygon, index) in [Some((polygon, index)), self.twin(polygon, index)].into_iter().flatten() {
                        self.polygons[polygon as usize][index].gate = gates.len() as u32;
                    }
                    gates.push(doors);
                }
            }
            index += 1;
        }
    }
}
