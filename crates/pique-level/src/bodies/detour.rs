//! Bends a route round the standing bodies that block it.
//!
//! Paths ignore bodies, and avoidance looks only a second ahead, so a walker can become wedged between a wall and
//! someone who will not move. It then asks for a detour. Each blocked stretch of its route is replaced by the shortest
//! way through a small visibility graph, whose nodes are on a ring round each blocker.

use glam::{Vec2, Vec3};
use smallvec::SmallVec;

use super::steer::{MIN_SEPARATION, Steering};
use crate::geometry::{Rect, distance_to_segment, flat, nearest_on_segment};
use crate::nav::{NavPoint, Trace};
use crate::touch::HEADROOM;

/// The most blocked stretches of one route that are replaced. The walker deals with later ones when it meets them.
const MAX_STRETCHES: usize = 8;
/// The most bodies that one stretch goes round.
const MAX_IN_A_GROUP: usize = 16;
/// The nodes on a ring, and the cosine and sine of the angle between two of them.
const RING_NODES: usize = 12;
const RING_TURN: Vec2 = Vec2::new(0.866_025_4, 0.5);
/// A ring is this many metres wider than contact, so that the lines between its nodes clear the body with room to spare.
const RING_MARGIN: f32 = 0.1;
/// A detour leaves the route this many metres before a blocker.
const LEAD_IN: f32 = 1.5;
/// The route is searched for a place to rejoin it in steps of this many metres.
const REJOIN_STEP: f32 = 0.25;

/// A line that fails is tried again this many metres to either side.
const ROUNDING: f32 = 0.005;

/// A standing body.
#[derive(Clone, Copy, Debug)]
pub(super) struct Blocker {
    pub slot: u32,
    pub position: Vec3,
    pub radius: f32,
    /// Whether the body never makes way.
    pub is_fixed: bool,
}

/// A group of bodies that a route cannot be bent round.
pub(super) struct Blockage {
    pub point: Vec2,
    /// The slots of the group's fixed bodies.
    pub fixed: SmallVec<[u32; 2]>,
}

/// One walker's search for a detour.
pub(super) struct Detour<'a> {
    /// The walker at the start of its route.
    pub walker: Steering<'a>,
    pub height: f32,
    pub within: f32,
    pub blockers: &'a [Blocker],
    /// The lines that have been tested, which count against the path budget.
    pub work: u32,
}

impl Detour<'_> {
    /// Changes the corners of a route so that it passes no blocker.
    pub fn bend(&mut self, route: &mut Vec<Vec2>) -> Result<(), Blockage> {
        let Some(&end) = route.last() else { return Ok(()) };
        // Whoever stands at the goal is no reason for a detour. The walk ends beside them, as crowded.
        let is_at_goal = |it: &Blocker| {
            let distance = flat(it.position).distance(end);
            distance < self.contact(it) || distance + self.contact(it) < self.within
        };
        let area = Rect::of(route.iter().copied().chain([self.walker.spot.point])).expanded(8.0);
        let is_relevant = |it: &Blocker| area.contains(flat(it.position)) && !is_at_goal(it);
        let blockers: Vec<Blocker> = self.blockers.iter().copied().filter(is_relevant).collect();
        let (mut from, mut leg, mut stretches) = (self.walker.spot, 0, 0);
        while leg < route.len() && stretches < MAX_STRETCHES {
            let next = match self.first_hit(from, route[leg], &blockers) {
                None => self.reach(from, route[leg]).map(|spot| (spot, leg + 1)),
                Some((blocker, at)) => {
                    stretches += 1;
                    self.replace_stretch(route, (from, leg), (blocker, at), &blockers)?
                }
            };
            let Some(next) = next else { break };
            (from, leg) = next;
        }
        Ok(())
    }

    fn contact(&self, blocker: &Blocker) -> f32 {
        blocker.radius + self.walker.radius
    }

    /// Follows a straight line over the navmesh.
    fn reach(&self, from: NavPoint, to: Vec2) -> Option<NavPoint> {
        let Some((view, mesh)) = self.walker.nav else { return Some(NavPoint { point: to, ..from }) };
        let is_passable = |gate| view.is_unlocked(mesh, gate);
        // A route runs exactly along walls, where rounding can put a line just outside the navmesh.
        let aside = (to - from.point).perp().normalize_or_zero() * ROUNDING;
        [Vec2::ZERO, aside, -aside].into_iter().find_map(|shift| {
            match mesh.trace(mesh.slide(from, from.point + shift, is_passable), to + shift, is_passable) {
                Trace::Reached(spot) => Some(mesh.slide(spot, to, is_passable)),
                _ => None,
            }
        })
    }

    fn height_at(&self, spot: NavPoint) -> f32 {
        self.walker.nav.map_or(self.height, |(_, mesh)| mesh.height(spot))
    }

    /// Returns whether a line runs into a body. A line that starts too near it may lead away.
    fn runs_into(&self, from: Vec2, to: Vec2, blocker: &Blocker) -> bool {
        let point = flat(blocker.position);
        distance_to_segment(from, to, point) < (MIN_SEPARATION * self.contact(blocker)).min(from.distance(point) - 1e-3)
    }

    /// Returns the first body that a leg runs into, and the point of the leg that is nearest to it.
    fn first_hit(&self, from: NavPoint, to: Vec2, blockers: &[Blocker]) -> Option<(Blocker, NavPoint)> {
        let hits = blockers.iter().filter(|it| self.runs_into(from.point, to, it)).filter_map(|it| {
            let at = self.reach(from, nearest_on_segment(from.point, to, flat(it.position)))?;
            ((self.height_at(at) - it.position.y).abs() < HEADROOM).then_some((*it, at))
        });
        hits.min_by_key(|(it, at)| (at.point.distance(from.point).to_bits(), it.slot))
    }

    /// Replaces the part of a route that passes one group of bodies. Returns where the detour rejoins the route and the
    /// index of the corner that comes next, or `None` if rounding has lost track of the route.
    fn replace_stretch(
        &mut self,
        route: &mut Vec<Vec2>,
        (from, leg): (NavPoint, usize),
        (first, hit): (Blocker, NavPoint),
        blockers: &[Blocker],
    ) -> Result<Option<(NavPoint, usize)>, Blockage> {
        let is_near = |it: &Blocker| {
            (it.position.y - first.position.y).abs() < HEADROOM && it.position.distance(first.position) < 16.0
        };
        let near: Vec<Blocker> = blockers.iter().copied().filter(is_near).collect();
        let group = self.group_of(first, &near);
        let Some(entry) = self.reach(from, hit.point.move_towards(from.point, LEAD_IN)) else { return Ok(None) };
        let mut nodes = vec![entry];
        let Some((exit, next_leg)) = self.find_exit(route, hit, leg, &near, &mut nodes) else { return Ok(None) };
        for blocker in &group {
            self.add_ring(blocker, &mut nodes);
        }
        nodes.push(exit);
        let fixed = || group.iter().filter(|it| it.is_fixed).map(|it| it.slot).collect();
        let mut way = self.shortest_way(&nodes, &near).ok_or_else(|| Blockage { point: hit.point, fixed: fixed() })?;
        if entry.point == from.point {
            way.remove(0);
        }
        let after = leg + way.len();
        route.splice(leg..next_leg, way);
        Ok(Some((exit, after)))
    }

    /// Returns a body and those that are linked to it by gaps which the walker can hardly pass.
    fn group_of(&self, first: Blocker, near: &[Blocker]) -> Vec<Blocker> {
        let (mut group, mut next) = (vec![first], 0);
        while let Some(&member) = group.get(next) {
            next += 1;
            for other in near {
                let limit = self.contact(&member) + self.contact(other) + 4.0 * RING_MARGIN;
                if group.len() < MAX_IN_A_GROUP
                    && flat(member.position).distance(flat(other.position)) < limit
                    && group.iter().all(|it| it.slot != other.slot)
                {
                    group.push(*other);
                }
            }
        }
        group
    }

    /// Follows the route from `at` to the first point that is well clear of every body, or to its end. Returns that
    /// point and the index of the next corner. The corners that are passed become nodes.
    fn find_exit(
        &self,
        route: &[Vec2],
        mut at: NavPoint,
        mut leg: usize,
        near: &[Blocker],
        nodes: &mut Vec<NavPoint>,
    ) -> Option<(NavPoint, usize)> {
        let crowds =
            |point: Vec2, it: &Blocker| flat(it.position).distance(point) < self.contact(it) + 3.0 * RING_MARGIN;
        while leg < route.len() && near.iter().any(|it| crowds(at.point, it)) {
            let next = at.point.move_towards(route[leg], REJOIN_STEP);
            // Far from the origin, a step can be lost in rounding.
            at = self.reach(at, next).filter(|_| next != at.point || next == route[leg])?;
            if next == route[leg] {
                nodes.push(at);
                leg += 1;
            }
        }
        Some((at, leg))
    }

    /// Adds the points of a ring round a body. Those beyond a wall are brought back to it.
    fn add_ring(&self, blocker: &Blocker, nodes: &mut Vec<NavPoint>) {
        let centre = flat(blocker.position);
        let spot = match self.walker.nav {
            Some((_, mesh)) => mesh.nearest(blocker.position, self.contact(blocker)),
            None => Some(NavPoint { point: centre, ..self.walker.spot }),
        };
        let Some(spot) = spot else { return };
        let (from_centre, mut offset) =
            (Steering { spot, ..self.walker }, Vec2::X * (self.contact(blocker) + RING_MARGIN));
        for _ in 0..RING_NODES {
            nodes.push(from_centre.slide(centre + offset - spot.point));
            offset = RING_TURN.rotate(offset);
        }
    }

    /// Returns the shortest way from the first node to the last, by A*.
    fn shortest_way(&mut self, nodes: &[NavPoint], near: &[Blocker]) -> Option<Vec<Vec2>> {
        let (mut costs, mut is_done) = (vec![f32::INFINITY; nodes.len()], vec![false; nodes.len()]);
        let (mut parents, goal) = (vec![0; nodes.len()], nodes.len() - 1);
        costs[0] = 0.0;
        while !is_done[goal] {
            let open = (0..nodes.len()).filter(|&node| !is_done[node] && costs[node].is_finite());
            let node =
                open.min_by_key(|&node| (costs[node] + nodes[node].point.distance(nodes[goal].point)).to_bits())?;
            is_done[node] = true;
            for other in 0..nodes.len() {
                let (from, to) = (nodes[node], nodes[other]);
                let cost = costs[node] + from.point.distance(to.point);
                if is_done[other] || cost >= costs[other] {
                    continue;
                }
                self.work += 1;
                let is_same_floor = |spot| (self.height_at(spot) - self.height_at(to)).abs() < 1.0;
                if !near.iter().any(|it| self.runs_into(from.point, to.point, it))
                    && self.reach(from, to.point).is_some_and(is_same_floor)
                {
                    (costs[other], parents[other]) = (cost, node);
                }
            }
        }
        let backward = std::iter::successors(Some(goal), |&node| (node != 0).then_some(parents[node]));
        let mut way: Vec<Vec2> = backward.map(|node| nodes[node].point).collect();
        way.reverse();
        Some(way)
    }
}
