//! Best-first search over the edges of a navmesh, for paths and for sound.
//!
//! Each node carries the last corner of the taut line that leads to it, and the wedge that can be seen from there. So
//! costs are those of any-angle paths, although each edge is expanded only once.

use std::cell::RefCell;
use std::cmp::Reverse;
use std::collections::BinaryHeap;

use glam::Vec2;

use super::{Edge, NavMesh, Spot};
use crate::geometry::{NONE, distance_to_segment, side};

/// Overrating the distance left by a little spares most of the many equally long routes through a grid of rooms.
const HASTE: f32 = 1.03;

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

    /// The least that a route through the edge to `goal` can cost, and the point at which it meets the edge.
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
    parent: u32,
    expanded: bool,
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
        let wedge = Wedge::at(start.point, 0.0);
        self.nodes.clear();
        self.nodes.push(Node {
            wedge,
            priority: 0.0,
            edge: NONE,
            polygon: start.polygon,
            parent: NONE,
            expanded: false,
        });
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

    /// Offers each edge that leads on from a node. `rate` gives its priority, or `None` to leave it out.
    fn expand(&mut self, mesh: &NavMesh, parent: u32, rate: impl Fn(&Edge, &mut Wedge) -> Option<f32>) {
        let from = self.nodes[parent as usize];
        let behind = self.nodes.get(from.parent as usize).map_or(NONE, |node| node.polygon);
        for (id, edge) in mesh.edge_ids(from.polygon).zip(mesh.edges_of(from.polygon)) {
            if edge.neighbour == NONE || edge.neighbour == behind {
                continue;
            }
            let known = self.node_of(id);
            if known.is_some_and(|index| self.nodes[index as usize].expanded) {
                continue;
            }
            let mut wedge = from.wedge.through(edge);
            let Some(priority) = rate(edge, &mut wedge) else { continue };
            let node = Node { wedge, priority, edge: id, polygon: edge.neighbour, parent, expanded: false };
            let index = known.unwrap_or(self.nodes.len() as u32);
            match self.nodes.get_mut(index as usize) {
                Some(old) if old.priority <= priority => continue,
                Some(old) => *old = node,
                None => self.nodes.push(node),
            }
            self.node_of_edge[id as usize] = index;
            self.open.push(Reverse(u64::from(priority.to_bits()) << 32 | u64::from(index)));
        }
    }

    /// The edges crossed on the way to a node.
    fn corridor_to(&mut self, mut index: u32) -> &[u32] {
        self.corridor.clear();
        while index != 0 {
            let node = &self.nodes[index as usize];
            self.corridor.push(node.edge);
            index = node.parent;
        }
        self.corridor.reverse();
        &self.corridor
    }

    /// The edges that a short path crosses, going only through the gates that `passable` allows.
    pub fn path(&mut self, mesh: &NavMesh, start: Spot, goal: Spot, passable: impl Fn(u32) -> bool) -> Option<&[u32]> {
        self.begin(mesh, start);
        while let Some(index) = self.pop() {
            if self.nodes[index as usize].polygon == goal.polygon {
                return Some(self.corridor_to(index));
            }
            self.expand(mesh, index, |edge, wedge| {
                (edge.gate == NONE || passable(edge.gate)).then(|| wedge.estimate(edge, goal.point))
            });
        }
        None
    }

    /// Spreads out from `start` until the cost is `reach`. Each gate adds its `loss`.
    pub fn flood(&mut self, mesh: &NavMesh, start: Spot, reach: f32, loss: impl Fn(u32) -> f32) {
        self.begin(mesh, start);
        while let Some(index) = self.pop() {
            self.expand(mesh, index, |edge, wedge| {
                wedge.cost += loss(edge.gate);
                Some(wedge.least_cost(edge)).filter(|&cost| cost <= reach)
            });
        }
    }

    /// The edges crossed by the cheapest route that the last flood found to a spot.
    pub fn flooded_route(&mut self, mesh: &NavMesh, to: Spot) -> Option<&[u32]> {
        let neighbours = mesh.edges_of(to.polygon).iter().map(|edge| edge.neighbour).filter(|&it| it != NONE);
        let ways_in = neighbours.flat_map(|it| mesh.edge_ids(it)).filter(|&it| mesh.edge(it).neighbour == to.polygon);
        let start = (self.nodes[0].polygon == to.polygon).then_some(0);
        let cost = |index: u32| (self.nodes[index as usize].wedge.cost_to(to.point).to_bits(), index);
        let (_, best) = ways_in.filter_map(|edge| self.node_of(edge)).chain(start).map(cost).min()?;
        Some(self.corridor_to(best))
    }
}
