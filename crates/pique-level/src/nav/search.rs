//! Best-first search over the edges of a navmesh, for paths and for sound.
//!
//! Each node carries the last corner of the string-pulled line that leads to it, and the funnel that is visible from
//! there. Costs are therefore those of any-angle paths, although a path search expands each edge only once.

use std::cell::RefCell;
use std::cmp::Reverse;
use std::collections::BinaryHeap;

use glam::Vec2;
use pique_core::{prefetch_at, prefetch_list};
use smallvec::SmallVec;

use super::mesh::{Edge, NavMesh, NavPoint};
use crate::geometry::{NONE, Rect, distance_to_segment, nearest_on_segment, side};

/// The weight of the A* heuristic. Slightly overestimating the remaining distance skips most of the many equally long
/// routes through a grid of rooms.
const HEURISTIC_WEIGHT: f32 = 1.03;

/// The fraction by which a sound's second route to an edge must be shorter for it to be followed too.
const MIN_IMPROVEMENT: f32 = 0.01;

thread_local! {
    static SEARCH: RefCell<Search> = RefCell::default();
}

/// Runs `work` with this thread's search buffers. Nothing that one search leaves in them affects the next.
pub(crate) fn with_search<R>(work: impl FnOnce(&mut Search) -> R) -> R {
    SEARCH.with_borrow_mut(work)
}

/// The sector that is visible from the last corner of a route.
#[derive(Clone, Copy, Debug)]
struct Funnel {
    apex: Vec2,
    /// The cost of the route as far as the apex.
    cost: f32,
    left: Vec2,
    right: Vec2,
}

impl Funnel {
    fn at(apex: Vec2, cost: f32) -> Self {
        Self { apex, cost, left: apex, right: apex }
    }

    /// Returns the side of the funnel that a route must bend round to reach the span between two points, if any.
    fn bend(&self, left: Vec2, right: Vec2) -> Option<Vec2> {
        if side(self.apex, self.left, right) > 0.0 {
            Some(self.left)
        } else {
            (side(self.apex, self.right, left) < 0.0).then_some(self.right)
        }
    }

    /// Returns the funnel after the route has crossed an edge.
    #[inline(always)]
    fn through(mut self, edge: &Edge) -> Self {
        if let Some(corner) = self.bend(edge.end, edge.start) {
            self = Self::at(corner, self.cost + self.apex.distance(corner));
        }
        if side(edge.start, edge.end, self.apex) <= 0.0 {
            // The apex is in line with the edge, so the route goes on from the nearest point of it.
            let nearest = nearest_on_segment(edge.start, edge.end, self.apex);
            return Self::at(nearest, self.cost + self.apex.distance(nearest));
        }
        if side(self.apex, self.left, edge.end) <= 0.0 {
            self.left = edge.end;
        }
        if side(self.apex, self.right, edge.start) >= 0.0 {
            self.right = edge.start;
        }
        self
    }

    fn cost_to(&self, point: Vec2) -> f32 {
        let corner = self.bend(point, point).unwrap_or(self.apex);
        self.cost + self.apex.distance(corner) + corner.distance(point)
    }

    /// Estimates the cost of the whole route through an edge to `goal`, with the weighted heuristic.
    fn estimate(&self, edge: &Edge, goal: Vec2) -> f32 {
        // A route must turn back to reach a goal on the near side of the edge, which costs as much as going on to the
        // goal's mirror image.
        let (along, near_side) = (edge.end - edge.start, side(edge.start, edge.end, goal));
        let goal =
            if near_side > 0.0 { goal - along.perp() * (2.0 * near_side / along.length_squared()) } else { goal };
        let corner = self.bend(goal, goal).unwrap_or(self.apex);
        let end =
            Self { apex: corner, cost: 0.0, left: edge.end, right: edge.start }.bend(goal, goal).unwrap_or(corner);
        let whole = self.cost + self.apex.distance(corner) + corner.distance(end) + end.distance(goal);
        whole + (HEURISTIC_WEIGHT - 1.0) * edge.start.midpoint(edge.end).distance(goal)
    }

    /// Returns a lower bound on the cost of a route to any point of the edge.
    fn min_cost(&self, edge: &Edge) -> f32 {
        let nearest = nearest_on_segment(edge.start, edge.end, self.apex);
        let corner = self.bend(nearest, nearest).unwrap_or(self.apex);
        self.cost + self.apex.distance(corner) + distance_to_segment(edge.start, edge.end, corner)
    }
}

#[derive(Clone, Copy, Debug)]
struct Node {
    funnel: Funnel,
    priority: f32,
    /// The edge just crossed, or `NONE` at the start.
    edge: u32,
    /// The polygon that `edge` leads into.
    polygon: u32,
    /// The edge that was crossed just before `edge` and has no node of its own, or `NONE`.
    via: u32,
    /// The polygon just left.
    previous_polygon: u32,
    parent: u32,
    /// An older node of the same edge, or `NONE`.
    older_node: u32,
    /// The part of the cost that gates have added.
    loss: f32,
    expanded: bool,
}

impl Node {
    fn at(start: NavPoint) -> Self {
        Self {
            funnel: Funnel::at(start.point, 0.0),
            priority: 0.0,
            edge: NONE,
            polygon: start.polygon,
            via: NONE,
            previous_polygon: NONE,
            parent: NONE,
            older_node: NONE,
            loss: 0.0,
            expanded: false,
        }
    }

    /// Creates the node for crossing an edge from this node, whose index is `parent`.
    fn then(&self, parent: u32, id: u32, edge: &Edge, funnel: Funnel, priority: f32) -> Self {
        let (polygon, previous_polygon) = (edge.neighbour, self.polygon);
        Self {
            funnel,
            priority,
            edge: id,
            polygon,
            via: NONE,
            previous_polygon,
            parent,
            older_node: NONE,
            loss: 0.0,
            expanded: false,
        }
    }

    /// Returns the edges that lead on from this node's polygon, except those that lead back.
    fn exits<'a>(&self, mesh: &'a NavMesh) -> impl Iterator<Item = (u32, &'a Edge)> + use<'a> {
        let previous_polygon = self.previous_polygon;
        mesh.edge_ids(self.polygon)
            .zip(mesh.edges_of(self.polygon))
            .filter(move |(_, edge)| edge.neighbour != previous_polygon)
    }
}

/// A route that a flood found.
pub(crate) struct FloodRoute<I> {
    /// The length in metres, without the loss at doors.
    pub length: f32,
    pub loss: f32,
    /// The last corner, or the start if the route is straight.
    pub corner: Vec2,
    /// The edges crossed, last first.
    pub edges: I,
}

/// Reusable buffers for one search at a time.
#[derive(Debug, Default)]
pub(crate) struct Search {
    nodes: Vec<Node>,
    /// The node of each edge. An entry counts only if that node names the edge too, so this is never cleared.
    node_of_edge: Vec<u32>,
    /// The open list. A key has the priority in its high bits and the node's index in its low bits, so ties go to the
    /// older node.
    open: BinaryHeap<Reverse<u64>>,
    corridor: Vec<u32>,
}

impl Search {
    /// Returns the number of nodes that the last search made, which is the unit of the path budget.
    pub fn work(&self) -> u32 {
        self.nodes.len() as u32
    }

    /// Prefetches what a search within a small area of a large navmesh will read. Left to itself, it would wait for each
    /// polygon, then for its edges, and then for their nodes.
    fn prefetch(&self, mesh: &NavMesh, area: Rect) {
        const LARGE_MESH: usize = 16_384;
        const MAX_POLYGONS: usize = 256;
        if mesh.edges.len() < LARGE_MESH {
            return;
        }
        let rows = || mesh.cells.rows_near(area).take(MAX_POLYGONS);
        if rows().map(<[u32]>::len).sum::<usize>() > MAX_POLYGONS {
            return;
        }
        rows().for_each(prefetch_list);
        rows().for_each(|row| row.iter().for_each(|&polygon| mesh.prefetch(polygon)));
        for row in rows() {
            for edges in row.iter().map(|&polygon| mesh.edge_ids(polygon)) {
                prefetch_at(&mesh.edges, edges.start as usize);
                prefetch_at(&mesh.edges, edges.end.wrapping_sub(1) as usize);
                prefetch_at(&self.node_of_edge, edges.start as usize);
            }
        }
    }

    /// Starts a search. Only a flood that is made in stages needs to call this itself.
    pub fn begin(&mut self, mesh: &NavMesh, start: NavPoint) {
        if self.node_of_edge.len() < mesh.edges.len() {
            self.node_of_edge.resize(mesh.edges.len(), 0);
        }
        self.nodes.clear();
        self.nodes.push(Node::at(start));
        self.open.clear();
        self.open.push(Reverse(0));
    }

    fn node_of(&self, edge: u32) -> Option<u32> {
        let index = self.node_of_edge[edge as usize];
        self.nodes.get(index as usize).is_some_and(|node| node.edge == edge).then_some(index)
    }

    fn pop(&mut self) -> Option<u32> {
        loop {
            let index = self.open.pop()?.0 as u32;
            if !std::mem::replace(&mut self.nodes[index as usize].expanded, true) {
                return Some(index);
            }
        }
    }

    /// Adds a node, or overwrites the worse node at `replacing`.
    #[inline(always)]
    fn push(&mut self, node: Node, replacing: Option<u32>) {
        let index = replacing.unwrap_or(self.nodes.len() as u32);
        match self.nodes.get_mut(index as usize) {
            Some(old) => *old = node,
            None => self.nodes.push(node),
        }
        self.node_of_edge[node.edge as usize] = index;
        self.open.push(Reverse(u64::from(node.priority.to_bits()) << 32 | u64::from(index)));
    }

    /// Returns every node of an edge, newest first.
    fn nodes_of(&self, edge: u32) -> impl Iterator<Item = u32> {
        let older = |&index: &u32| Some(self.nodes[index as usize].older_node).filter(|&older_node| older_node != NONE);
        std::iter::successors(self.node_of(edge), older)
    }

    /// Returns the edges crossed on the way to a node.
    fn corridor_to(&mut self, mut index: u32) -> &[u32] {
        self.corridor.clear();
        while index != 0 {
            let node = &self.nodes[index as usize];
            self.corridor.push(node.edge);
            if node.via != NONE {
                self.corridor.push(node.via);
            }
            index = node.parent;
        }
        self.corridor.reverse();
        &self.corridor
    }

    /// Finds a short path with A*, and returns the edges that it crosses. The path uses only the gates that `passable`
    /// allows.
    pub fn path(
        &mut self,
        mesh: &NavMesh,
        start: NavPoint,
        goal: NavPoint,
        passable: impl Fn(u32) -> bool,
    ) -> Option<&[u32]> {
        self.path_where(mesh, start, goal, |edge| edge.gate == NONE || passable(edge.gate))
    }

    /// Finds a path as [`path`](Self::path) does, over only the edges that pass a test.
    pub fn path_where(
        &mut self,
        mesh: &NavMesh,
        start: NavPoint,
        goal: NavPoint,
        is_passable: impl Fn(&Edge) -> bool,
    ) -> Option<&[u32]> {
        if start.polygon != goal.polygon {
            self.prefetch(mesh, Rect::of([start.point, goal.point]).expanded(2.0));
        }
        self.begin(mesh, start);
        while let Some(index) = self.pop() {
            let from = self.nodes[index as usize];
            if from.polygon == goal.polygon {
                return Some(self.corridor_to(index));
            }
            for (mut id, mut edge) in from.exits(mesh).filter(|(_, edge)| is_passable(edge)) {
                // A polygon with one exit, such as a doorway, needs no node. A polygon with no exit is a dead end.
                let mut via = None;
                match mesh.edges_of(edge.neighbour) {
                    _ if edge.neighbour == goal.polygon => {}
                    [_] => continue,
                    pair @ [first, _] => {
                        let onward = usize::from(first.neighbour == from.polygon);
                        via = Some((id, edge));
                        (id, edge) = (mesh.edge_ids(edge.neighbour).start + onward as u32, &pair[onward]);
                    }
                    _ => {}
                }
                let known = self.node_of(id);
                let old = known.map(|index| &self.nodes[index as usize]);
                if old.is_some_and(|old| old.expanded) || !is_passable(edge) {
                    continue;
                }
                let funnel = via.map_or(from.funnel, |(_, via)| from.funnel.through(via)).through(edge);
                let priority = funnel.estimate(edge, goal.point);
                if old.is_none_or(|old| priority < old.priority) {
                    let (via, previous_polygon) = via.map_or((NONE, from.polygon), |(id, via)| (id, via.neighbour));
                    self.push(Node { via, previous_polygon, ..from.then(index, id, edge, funnel, priority) }, known);
                }
            }
        }
        None
    }

    /// Returns the edges crossed on the way to a flood's node, last first.
    fn edges_back_from<'a>(&'a self, mesh: &'a NavMesh, index: u32) -> impl Iterator<Item = &'a Edge> {
        let nodes = std::iter::successors(self.nodes.get(index as usize), |node| self.nodes.get(node.parent as usize));
        nodes.take_while(|node| node.edge != NONE).map(|node| mesh.edge(node.edge))
    }

    /// Returns a node's funnel, advanced round corners until it includes part of the span between two points.
    ///
    /// [`Funnel::through`] forgets the edges between a new corner and the current edge, so this function crosses them
    /// again.
    fn funnel_toward(&self, mesh: &NavMesh, index: u32, left: Vec2, right: Vec2) -> Funnel {
        let mut funnel = self.nodes[index as usize].funnel;
        // Each turn uses up an edge. The loop is bounded because rounding could bring a corner back.
        for _ in 0..16 {
            let Some(corner) = funnel.bend(left, right) else { break };
            let edges = self.edges_back_from(mesh, index);
            let since: SmallVec<[&Edge; 8]> = edges.take_while(|it| it.start != corner && it.end != corner).collect();
            let turned = Funnel::at(corner, funnel.cost + funnel.apex.distance(corner));
            funnel = since.into_iter().rev().fold(turned, Funnel::through);
        }
        funnel
    }

    /// Floods outward from `start` until the cost exceeds `reach`. Each gate adds its `loss` to the cost.
    pub fn flood(&mut self, mesh: &NavMesh, start: NavPoint, reach: f32, loss: impl Fn(u32) -> f32) {
        self.prefetch(mesh, Rect::around(start.point, reach));
        self.begin(mesh, start);
        self.flood_on(mesh, reach, (f32::INFINITY, u32::MAX), loss);
    }

    /// Goes on with a flood, and pauses at a cost or a number of nodes. It returns the cost below which every route is now
    /// known, which is infinite once the flood is over.
    #[inline]
    pub fn flood_on(&mut self, mesh: &NavMesh, reach: f32, pause: (f32, u32), loss: impl Fn(u32) -> f32) -> f32 {
        while let Some(&Reverse(key)) = self.open.peek() {
            let cost = f32::from_bits((key >> 32) as u32);
            if cost > pause.0 || self.work() >= pause.1 {
                return cost;
            }
            let Some(index) = self.pop() else { break };
            let from = self.nodes[index as usize];
            for (id, edge) in from.exits(mesh) {
                let mut funnel = self.funnel_toward(mesh, index, edge.end, edge.start).through(edge);
                let loss = loss(edge.gate);
                funnel.cost += loss;
                let priority = funnel.min_cost(edge);
                // One route may be the best to one end of a long edge and another route to the other end, so both are
                // kept.
                let improves = |end: Vec2| {
                    let cost = funnel.cost_to(end) * (1.0 + MIN_IMPROVEMENT) + 0.01;
                    self.nodes_of(id).all(|older_node| cost < self.nodes[older_node as usize].funnel.cost_to(end))
                };
                if priority <= reach && (improves(edge.start) || improves(edge.end)) {
                    let older_node = self.node_of(id).unwrap_or(NONE);
                    self.push(
                        Node { older_node, loss: from.loss + loss, ..from.then(index, id, edge, funnel, priority) },
                        None,
                    );
                }
            }
        }
        f32::INFINITY
    }

    /// Returns the cheapest route that the last flood found to a point. A far point takes no longer than a near one.
    pub fn flooded_route<'a>(
        &'a self,
        mesh: &'a NavMesh,
        to: NavPoint,
    ) -> Option<FloodRoute<impl Iterator<Item = &'a Edge>>> {
        let neighbours = mesh.edges_of(to.polygon).iter().map(|edge| edge.neighbour);
        let entrances = neighbours.flat_map(|it| mesh.edge_ids(it)).filter(|&it| mesh.edge(it).neighbour == to.polygon);
        let start = (self.nodes[0].polygon == to.polygon).then_some(0);
        let routes = entrances.flat_map(|edge| self.nodes_of(edge)).chain(start).map(|index| {
            let funnel = self.funnel_toward(mesh, index, to.point, to.point);
            (funnel.cost_to(to.point), index, funnel.apex)
        });
        let (cost, index, corner) = routes.min_by_key(|&(cost, index, _)| (cost.to_bits(), index))?;
        let loss = self.nodes[index as usize].loss;
        let length = if cost > loss { cost - loss } else { 0.0 };
        Some(FloodRoute { length, loss, corner, edges: self.edges_back_from(mesh, index) })
    }
}
