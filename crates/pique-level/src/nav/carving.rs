//! Carves blocks out of a navmesh, and fills their holes in again, by changing only the polygons near them.
//!
//! A polygon that a block overlaps is replaced by a tree of pieces. The tree halves the polygon until the parts near a
//! block are small, so a change to one corner of a huge floor rebuilds only that corner. The shapes of the pieces, and the
//! order in which queries meet them, depend only on the blocks that there are now. Their ids depend on what came before,
//! so nothing may keep such an id from one step to the next.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::Arc;

use glam::Vec2;

use super::clip::{Outline, shared_stretch, split, subtract};
use super::mesh::{Carving, Edge, NavMesh, NavPoint};
use super::pieces::{Content, Part};
use crate::blocks::{Block, Blocks};
use crate::geometry::{NONE, Rect, at_height, flat, sides};

/// A part that is no longer than this many metres is carved, and not halved again.
const SMALLEST_PART: f32 = 8.0;

impl NavMesh {
    /// Returns a copy of a navmesh with every block carved out.
    pub fn carved(original: &Arc<Self>, blocks: &Blocks) -> Self {
        let carving = Carving {
            original: original.clone(),
            trees: BTreeMap::new(),
            origins: Vec::new(),
            garbage: 0,
            may_have_split_rooms: false,
        };
        let mut mesh = Self::clone(original);
        mesh.carving = Some(carving.into());
        blocks.iter().for_each(|block| mesh.recarve(block, blocks));
        mesh
    }

    /// Returns whether most of the navmesh's memory is unused, so that it is worth carving a new copy.
    pub fn is_mostly_garbage(&self) -> bool {
        self.carving.as_ref().is_some_and(|it| it.garbage > 4096 + (self.polygons.len() + self.edges.len()) * 3 / 4)
    }

    /// Brings the polygons near a block up to date, after it has been added to `blocks` or removed from them.
    pub fn recarve(&mut self, changed: &Block, blocks: &Blocks) {
        if let Some(mut carving) = self.carving.take() {
            let window = Rect::of(changed.outline(self.clearance)).expanded(self.tolerance);
            let original = carving.original.clone();
            let (added, stale) = Default::default();
            Carver { mesh: self, carving: &mut carving, original: &original, blocks, window, added, stale }.run();
            self.carving = Some(carving);
        }
    }
}

/// One change to a carved navmesh.
struct Carver<'a> {
    mesh: &'a mut NavMesh,
    carving: &'a mut Carving,
    original: &'a NavMesh,
    blocks: &'a Blocks,
    /// The area in which the blocks have changed.
    window: Rect,
    /// The polygons that have come into use.
    added: Vec<u32>,
    /// The neighbours of the polygons that have come into use or gone out of it.
    stale: Vec<u32>,
}

impl<'a> Carver<'a> {
    fn run(mut self) {
        let (original, window) = (self.original, self.window);
        let mut touched: Vec<u32> =
            original.cells.near(window).filter(|&it| original.polygons[it as usize].bounds.overlaps(window)).collect();
        touched.sort_unstable();
        touched.dedup();
        touched.iter().for_each(|&polygon| self.replace(polygon));
        let added = std::mem::take(&mut self.added);
        for &polygon in &added {
            self.link(polygon);
            self.stale.extend(self.mesh.edges_of(polygon).iter().map(|edge| edge.neighbour));
        }
        let mut stale = std::mem::take(&mut self.stale);
        stale.sort_unstable();
        stale.dedup();
        stale.retain(|&polygon| self.mesh.polygons[polygon as usize].is_in_use());
        stale.iter().for_each(|&polygon| self.link(polygon));

        let covers_gate = |edge: &Edge| edge.gate != NONE && Rect::of([edge.start, edge.end]).overlaps(window);
        let is_whole = |&origin: &u32| {
            let room = original.room_of(origin);
            let changed = added.iter().chain(&stale).copied().filter(|&it| self.mesh.room_of(it) == room);
            !original.edges_of(origin).iter().any(covers_gate) && self.are_joined_nearby(changed.collect())
        };
        self.carving.may_have_split_rooms = self.carving.may_have_split_rooms || !touched.iter().all(is_whole);
    }

    /// Returns whether a short search that passes no gate gets from one of these polygons to all the others.
    fn are_joined_nearby(&self, mut missing: BTreeSet<u32>) -> bool {
        let limit = 256 + 4 * missing.len();
        let mut open: VecDeque<u32> = missing.pop_first().into_iter().collect();
        let mut found = BTreeSet::from_iter(open.iter().copied());
        while let Some(polygon) = open.pop_front().filter(|_| !missing.is_empty() && found.len() < limit) {
            for edge in
                self.mesh.edges_of(polygon).iter().filter(|edge| edge.gate == NONE && found.insert(edge.neighbour))
            {
                missing.remove(&edge.neighbour);
                open.push_back(edge.neighbour);
            }
        }
        missing.is_empty()
    }

    /// Returns the blocks that stand on an original polygon's floor, and may overlap an area of it.
    fn blocks_on(&self, origin: u32, area: Rect) -> impl Iterator<Item = (u64, &'a Block)> + use<'a> {
        let (original, clearance) = (self.original, self.original.clearance);
        self.blocks.near(area.expanded(1.5 * clearance)).filter(move |(_, block)| {
            let floor = || original.height(original.nearest_in(origin, flat(block.centre)));
            (clearance > 0.0 || block.stops_sound())
                && Rect::of(block.outline(clearance)).overlaps(area)
                && (original.is_flat() || block.is_in_the_way_on(floor()))
        })
    }

    /// Gives an original polygon the tree that the blocks now call for, or none.
    fn replace(&mut self, origin: u32) {
        let whole = self.original.polygons[origin as usize];
        let old = self.carving.trees.remove(&origin);
        if self.blocks_on(origin, whole.bounds).next().is_some() {
            if old.is_none() {
                self.retire(origin);
            }
            let tree = self.rebuild(origin, self.original.corners(origin).map(flat).collect(), old);
            self.carving.trees.insert(origin, tree);
        } else if let Some(old) = old {
            self.retire_part(&old);
            self.mesh.polygons[origin as usize] = whole;
            self.added.push(origin);
        }
    }

    fn rebuild(&mut self, origin: u32, outline: Outline, mut old: Option<Part>) -> Part {
        let (bounds, tolerance) = (Rect::of(outline.iter().copied()), self.mesh.tolerance);
        if let Some(unchanged) = old.take_if(|_| !bounds.overlaps(self.window)) {
            return unchanged;
        }
        let (size, middle) = (bounds.size(), bounds.min.midpoint(bounds.max));
        if size.max_element() > SMALLEST_PART
            && self.blocks_on(origin, bounds).next().is_some()
            && let [Some(left), Some(right)] =
                split(&outline, middle, if size.x > size.y { Vec2::Y } else { Vec2::X }, tolerance)
        {
            let [old_left, old_right] = match old {
                Some(Part { content: Content::Halves(halves), .. }) => halves.map(Some),
                whole => {
                    whole.iter().for_each(|part| self.retire_part(part));
                    [None, None]
                }
            };
            let halves = [self.rebuild(origin, left, old_left), self.rebuild(origin, right, old_right)];
            return Part { bounds, content: Content::Halves(halves.into()) };
        }
        old.iter().for_each(|part| self.retire_part(part));
        let (blocks, mut pieces) = (BTreeMap::from_iter(self.blocks_on(origin, bounds)), vec![outline]);
        for block in blocks.values() {
            for piece in std::mem::take(&mut pieces) {
                subtract(piece, &block.outline(self.mesh.clearance), tolerance, &mut pieces);
            }
        }
        let first = self.mesh.polygon_count();
        for piece in pieces {
            let height = |point| self.original.height(NavPoint { polygon: origin, point });
            let corners: Vec<_> = piece.into_iter().map(|point| at_height(point, height(point))).collect();
            self.added.push(self.mesh.polygon_count());
            self.carving.origins.push(origin);
            self.mesh.add_polygon(&corners, self.original.room_of(origin) as u32, self.original.is_flat());
        }
        Part { bounds, content: Content::Pieces(first..self.mesh.polygon_count()) }
    }

    fn retire_part(&mut self, part: &Part) {
        part.visit(part.bounds, &mut |piece| self.retire(piece));
    }

    fn retire(&mut self, polygon: u32) {
        self.stale.extend(self.mesh.edges_of(polygon).iter().map(|edge| edge.neighbour));
        self.carving.garbage += 1 + self.mesh.edges_of(polygon).len();
        self.mesh.polygons[polygon as usize].retire();
    }

    /// Works out a polygon's edges again.
    fn link(&mut self, polygon: u32) {
        let (origin, tolerance, mut edges) = (self.carving.origin(polygon), self.mesh.tolerance, Vec::new());
        let outer = self.original.edges_of(origin);
        if polygon == origin {
            outer.iter().for_each(|&edge| self.add_edges_into(edge, &mut edges));
        } else {
            for (start, end) in sides(&self.mesh.corners(polygon).map(flat).collect::<Outline>()) {
                self.add_edges_into(Edge { start, end, neighbour: origin, gate: NONE }, &mut edges);
                for &edge in outer {
                    if let Some((start, end)) = shared_stretch((start, end), (edge.start, edge.end), tolerance) {
                        self.add_edges_into(Edge { start, end, ..edge }, &mut edges);
                    }
                }
            }
        }
        self.carving.garbage += self.mesh.edges_of(polygon).len();
        self.mesh.set_edges(polygon, edges);
    }

    /// Adds an edge that leads into an original polygon, or else its stretches that lead into that polygon's pieces.
    fn add_edges_into(&self, edge: Edge, edges: &mut Vec<Edge>) {
        let Some(tree) = self.carving.trees.get(&edge.neighbour) else { return edges.push(edge) };
        let tolerance = self.mesh.tolerance;
        tree.visit(Rect::of([edge.start, edge.end]).expanded(2.0 * tolerance), &mut |piece| {
            let outline: Outline = self.mesh.corners(piece).map(flat).collect();
            let facing = sides(&outline).filter(|&(from, to)| (to - from).dot(edge.end - edge.start) < 0.0);
            let stretches = facing.filter_map(|side| shared_stretch((edge.start, edge.end), side, tolerance));
            edges.extend(stretches.map(|(start, end)| Edge { start, end, neighbour: piece, ..edge }));
        });
    }
}
