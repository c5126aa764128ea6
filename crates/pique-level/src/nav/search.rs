//! Best-first search over the edges of a navmesh, for paths and for sound.
//!
//! Each node carries the last corner of the taut line that leads to it, and the wedge that can be seen from there. So
//! costs are those of any-angle paths, although a path search expands each edge only once.

use std::cell::RefCell;
use std::cmp::Reverse;
use std::collections::BinaryHeap;

use glam::Vec2;
use smallvec::SmallVec;

use super::{Edge, NavMesh, Spot};
use crate::geometry::{NONE, distance_to_segment, side};

/// Overrating the distance left by a little spares most of the many equally long routes through a grid of rooms.
const HASTE: f32 = 1.03;

/// The share by which a sound's second route to an edge must be shorter for it to be followed too.
const WORTHWHILE: f32 = 0.01;

thread_local! {
    static SEARCH: RefCell<Search> = RefCell::default();
}

/// Lends this thread's buffers. Nothing that one search leaves in them affects the next.
pub(crate) fn with_search<R>(work: impl FnOnce(&mut Search) -> R) -> R {
    SEARCH.with_borrow_mut(work)
}

/// What can be seen from the last corner of a route.
#[derive(Clone, Copy, Debug)]
struct Wedge {
    apex: Vec2,
    /// The cost of the route as far as the apex.
    cost: f32,
    left: Vec2,
    right: Vec2,
}

impl Wedge {
    fn at(apex: Vec2, cost: f32) -> Self {
        Self { apex, cost, left: apex, right: apex }
    }

    /// The side of the wedge that a route must bend round to reach the span between two points, if any.
    fn bend(&self, left: Vec2, right: Vec2) -> Option<Vec2> {
        if side(self.apex, self.left, right) > 0.0 {
            Some(self.left)
        } else {
            (side(self.apex, self.right, left) < 0.0).then_some(self.right)
        }
    }

    #[inline(always)]
    fn through(mut self, edge: &Edge) -> Self {
        if let Some(corner) = self.bend(edge.end, edge.start) {
            self = Self::at(corner, self.cost + self.apex.distance(corner));
        }
        if side(edge.start, edge.end, self.apex) <= 0.0 {
            // The apex is in line with the edge, so the route goes on from the nearest point of it.
            let nearest = crate::geometry::nearest_on_segment(edge.start, edge.end, self.apex);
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

    /// The least that a route through the edge to `goal` can cost.
    fn estimate(&self, edge: &Edge, goal: Vec2) -> f32 {
        // A goal on the near side must be come back to, which costs as much as going on to its mirror image.
        let (along, near_side) = (edge.end - edge.start, side(edge.start, edge.end, goal));
        let goal =
            if near_side > 0.0 { goal - along.perp() * (2.0 * near_side / along.length_squared()) } else { goal };
        let corner = self.bend(goal, goal).unwrap_or(self.apex);
        let end =
            Self { apex: corner, cost: 0.0, left: edge.end, right: edge.start }.bend(goal, goal).unwrap_or(corner);
        let whole = self.cost + self.apex.distance(corner) + corner.distance(end) + end.distance(goal);
        whole + (HASTE - 1.0) * edge.start.midpoint(edge.end).distance(goal)
    }

    /// The least that a route to any point of the edge can cost.
    fn least_cost(&self, edge: &Edge) -> f32 {
        let nearest = crate::geometry::nearest_on_segment(edge.start, edge.end, self.apex);
        let corner = self.bend(nearest, nearest).unwrap_or(self.apex);
        self.cost + self.apex.distance(corner) + distance_to_segment(edge.start, edge.end, corner)
    }
}

#[derive(Clone, Copy, Debug)]
struct Node {
    wedge: Wedge,
    priority: f32,
    /// The edge just crossed, or `NONE` at the start.
    edge: u32,
    /// The polygon that it leads into.
    polygon: u32,
    /// The edge crossed before that one with no node of its own, or `NONE`.
    via: u32,
    /// The polygon just left.
    behind: u32,
    parent: u32,
    /// An older node of the same edge, or `NONE`.
    rival: u32,
    /// The share of the cost that gates have added.
    loss: f32,
    expanded: bool,
}

impl Node {
    fn at(start: Spot) -> Self {
        Self {
            wedge: Wedge::at(start.point, 0.0),
            priority: 0.0,
            edge: NONE,
            polygon: start.polygon,
            via: NONE,
            behind: NONE,
            parent: NONE,
            rival: NONE,
            loss: 0.0,
            expanded: false,
        }
    }

    /// The node beyond an edge that leads on from this one, which has the index `parent`.
    fn then(&self, parent: u32, id: u32, edge: &Edge, wedge: Wedge, priority: f32) -> Self {
        let (polygon, behind) = (edge.neighbour, self.polygon);
        Self { wedge, priority, edge: id, polygon, via: NONE, behind, parent, rival: NONE, loss: 0.0, expanded: false }
    }

    /// The edges that lead on from it.
    fn exits<'a>(&self, mesh: &'a NavMesh) -> impl Iterator<Item = (u32, &'a Edge)> + use<'a> {
        let behind = self.behind;
        mesh.edge_ids(self.polygon).zip(mesh.edges_of(self.polygon)).filter(move |(_, edge)| edge.neighbour != behind)
    }
}

/// The end of a route that a flood found.
pub(crate) struct Arrival<I> {
    /// Metres, without the loss.
    pub length: f32,
    pub loss: f32,
    /// The last corner, or the start if the route is straight.
    pub corner: Vec2,
    /// The edges crossed, last first.
    pub edges: I,
}

/// Buffers for one search at a time.
#[derive(Debug, Default)]
pub(crate) struct Search {
    nodes: Vec<Node>,
    /// The node of each edge. An entry counts only if that node names the edge too, so this is never cleared.
    node_of_edge: Vec<u32>,
    /// The bits of a priority above a node's index: ties go to the older node.
    open: BinaryHeap<Reverse<u64>>,
    corridor: Vec<u32>,
}

impl Search {
    /// The number of nodes that the last search made, which is the unit of the path budget.
    pub fn work(&self) -> u32 {
        self.nodes.len() as u32
    }

    fn begin(&mut self, mesh: &NavMesh, start: Spot) {
        if self.node_of_edge.len() < mesh.edges.len() {
            self.node_of_edge = vec![0; mesh.edges.len()];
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

    /// Adds a node, or puts it in the place of one that it beats.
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

    /// Every node of an edge, newest first.
    fn nodes_of(&self, edge: u32) -> impl Iterator<Item = u32> {
        let older = |&index: &u32| Some(self.nodes[index as usize].rival).filter(|&rival| rival != NONE);
        std::iter::successors(self.node_of(edge), older)
    }

    /// The edges crossed on the way to a node.
    fn corridor_to(&mut self, mut index: u32) -> &[u32] {
        self.corridor.clear();
        while index != 0 {
            let node = &self.nodes[index as usize];
            self.corridor.push(node.edge);
            self.corridor.extend((node.via != NONE).then_some(node.via));
            index = node.parent;
        }
        self.corridor.reverse();
        &self.corridor
    }

    /// The edges that a short path crosses, going only through the gates that `passable` allows.
    pub fn path(&mut self, mesh: &NavMesh, start: Spot, goal: Spot, passable: impl Fn(u32) -> bool) -> Option<&[u32]> {
        let is_passable = |edge: &Edge| edge.gate == NONE || passable(edge.gate);
        self.begin(mesh, start);
        while let Some(index) = self.pop() {
            let from = self.nodes[index as usize];
            if from.polygon == goal.polygon {
                return Some(self.corridor_to(index));
            }
            for (mut id, mut edge) in from.exits(mesh).filter(|(_, edge)| is_passable(edge)) {
                // A polygon with one way on, such as a doorway, needs no node. One with none leads nowhere.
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
                let wedge = via.map_or(from.wedge, |(_, via)| from.wedge.through(via)).through(edge);
                let priority = wedge.estimate(edge, goal.point);
                if old.is_none_or(|old| priority < old.priority) {
                    let (via, behind) = via.map_or((NONE, from.polygon), |(id, via)| (id, via.neighbour));
                    self.push(Node { via, behind, ..from.then(index, id, edge, wedge, priority) }, known);
                }
            }
        }
        None
    }

    /// The edges crossed on the way to a flood's node, last first.
    fn edges_back_from<'a>(&'a self, mesh: &'a NavMesh, index: u32) -> impl Iterator<Item = &'a Edge> {
        let nodes = std::iter::successors(self.nodes.get(index as usize), |node| self.nodes.get(node.parent as usize));
        nodes.take_while(|node| node.edge != NONE).map(|node| mesh.edge(node.edge))
    }

    /// The wedge of a node, turned round corners until it takes in some of the span between two points.
    ///
    /// [`Wedge::through`] forgets the edges between a new corner and this one. Here they are crossed again.
    fn wedge_toward(&self, mesh: &NavMesh, index: u32, left: Vec2, right: Vec2) -> Wedge {
        let mut wedge = self.nodes[index as usize].wedge;
        // Each turn uses up an edge. The bound is for rounding, which could bring a corner back.
        for _ in 0..16 {
            let Some(corner) = wedge.bend(left, right) else { break };
            let edges = self.edges_back_from(mesh, index);
            let since: SmallVec<[&Edge; 8]> = edges.take_while(|it| it.start != corner && it.end != corner).collect();
            let turned = Wedge::at(corner, wedge.cost + wedge.apex.distance(corner));
            wedge = since.into_iter().rev().fold(turned, Wedge::through);
        }
        wedge
    }

    /// Spreads out from `start` until the cost is `reach`. Each gate adds its `loss`.
    pub fn flood(&mut self, mesh: &NavMesh, start: Spot, reach: f32, loss: impl Fn(u32) -> f32) {
        self.begin(mesh, start);
        while let Some(index) = self.pop() {
            let from = self.nodes[index as usize];
            for (id, edge) in from.exits(mesh) {
                let mut wedge = self.wedge_toward(mesh, index, edge.end, edge.start).through(edge);
                let loss = loss(edge.gate);
                wedge.cost += loss;
                let priority = wedge.least_cost(edge);
                // One route may be the best to one end of a long edge and another to the other, so both go on.
                let betters = |end: Vec2| {
                    let cost = wedge.cost_to(end) * (1.0 + WORTHWHILE) + 0.01;
                    self.nodes_of(id).all(|rival| cost < self.nodes[rival as usize].wedge.cost_to(end))
                };
                if priority <= reach && (betters(edge.start) || betters(edge.end)) {
                    let rival = self.node_of(id).unwrap_or(NONE);
                    self.push(
                        Node { rival, loss: from.loss + loss, ..from.then(index, id, edge, wedge, priority) },
                        None,
                    );
                }
            }
        }
    }

    /// The cheapest route that the last flood found to a spot. It takes no longer for a far spot than for a near one.
    pub fn flooded_route<'a>(&'a self, mesh: &'a NavMesh, to: Spot) -> Option<Arrival<impl Iterator<Item = &'a Edge>>> {
        let neighbours = mesh.edges_of(to.polygon).iter().map(|edge| edge.neighbour);
        let ways_in = neighbours.flat_map(|it| mesh.edge_ids(it)).filter(|&it| mesh.edge(it).neighbour == to.polygon);
        let start = (self.nodes[0].polygon == to.polygon).then_some(0);
        let routes = ways_in.flat_map(|edge| self.nodes_of(edge)).chain(start).map(|index| {
            let wedge = self.wedge_toward(mesh, index, to.point, to.point);
            (wedge.cost_to(to.point), index, wedge.apex)
        });
        let (cost, index, corner) = routes.min_by_key(|&(cost, index, _)| (cost.to_bits(), index))?;
        let loss = self.nodes[index as usize].loss;
        let length = if cost > loss { cost - loss } else { 0.0 };
        Some(Arrival { length, loss, corner, edges: self.edges_back_from(mesh, index) })
    }
}
