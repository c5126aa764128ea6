//! Steering: the choice of a move among neighbours. Nothing here changes a body.

use glam::{Vec2, Vec4};
use smallvec::SmallVec;

use super::neighbours::Neighbour;
use crate::geometry::{distance_to_segment, fast_max, fast_min};
use crate::nav::{NavMesh, NavPoint, Trace};
use crate::view::LevelView;

/// Two bodies keep at least this fraction of the sum of their radii between their centres.
pub(super) const MIN_SEPARATION: f32 = 0.97;

/// A blocked walker scales its contact distances by this factor, which gets it past a body in the corner of a bend.
pub(super) const SQUEEZE_FACTOR: f32 = 0.965;

/// Bodies that are nearer than this fraction of the sum of their radii overlap, and move apart.
pub(super) const OVERLAP_THRESHOLD: f32 = 0.915;

/// The metres kept between bodies where there is room.
pub(super) const MARGIN: f32 = 0.06;

/// The metres kept from a body that is waiting to go first.
pub(super) const QUEUE_GAP: f32 = 0.45;

/// The maximum length in metres of the lane ahead that a body asks others to clear.
pub(super) const LANE_LENGTH: f32 = 0.35;

/// The square of the speed below which a body counts as waiting.
pub(super) const WAITING_SPEED_SQUARED: f32 = 0.5;

/// The seconds ahead that a walker looks for collisions.
const HORIZON: f32 = 1.0;

/// The cosine and sine of each turn that a walker tries, to either side: 12, 25, 40, 55, 72, 90 and 110 degrees.
const TURNS: [(f32, f32); 7] = [
    (0.9781, 0.2079),
    (0.9063, 0.4226),
    (0.7660, 0.6428),
    (0.5736, 0.8192),
    (0.3090, 0.9511),
    (0.0, 1.0),
    (-0.3420, 0.9397),
];

/// The cosines and sines of [`TURNS`] and of a turn of 6 degrees, packed four at a time. Each turn is to the right and
/// then to the left.
const TURN_VECTORS: [(Vec4, Vec4); 4] = [
    both_ways((0.9945, 0.1045), TURNS[0]),
    both_ways(TURNS[1], TURNS[2]),
    both_ways(TURNS[3], TURNS[4]),
    both_ways(TURNS[5], TURNS[6]),
];

const fn both_ways(first: (f32, f32), second: (f32, f32)) -> (Vec4, Vec4) {
    (Vec4::new(first.0, first.0, second.0, second.0), Vec4::new(-first.1, first.1, -second.1, second.1))
}

/// The fractions of its speed that a walker tries.
const SPEED_FRACTIONS: [f32; 4] = [0.85, 0.7, 0.4, 0.0];

/// A body's position and the navmesh around it, from which moves are tried.
#[derive(Clone, Copy)]
pub(super) struct Steering<'a> {
    pub spot: NavPoint,
    pub radius: f32,
    /// The level and the body's navmesh, or `None` in a world with no level.
    pub nav: Option<(LevelView<'a>, &'a NavMesh)>,
}

/// The way that a walker expects one neighbour to behave.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Precedence {
    /// The neighbour will make way, although going round it is preferred.
    Yields,
    /// The neighbour has the right of way.
    GoesFirst,
    /// The neighbour will not move.
    Stays,
}

impl Steering<'_> {
    /// Returns where a move ends after sliding along walls and shut doors.
    #[inline]
    pub fn slide(&self, by: Vec2) -> NavPoint {
        let point = self.spot.point;
        let Some((view, mesh)) = self.nav else { return NavPoint { point: point + by, ..self.spot } };
        let is_open = |gate| view.state.is_open(mesh, gate);
        let by = if view.level.doors().is_empty() { by } else { self.short_of_doors(mesh, by, is_open) };
        mesh.slide(self.spot, point + by, is_open)
    }

    /// Shortens a move that would end too near a shut door. This is needed because a door has no thickness on the
    /// navmesh.
    fn short_of_doors(&self, mesh: &NavMesh, by: Vec2, is_open: impl Fn(u32) -> bool) -> Vec2 {
        let ((direction, length), keep_off) = (by.normalize_and_length(), 0.95 * self.radius);
        match mesh.trace(self.spot, self.spot.point + direction * (length + keep_off), is_open) {
            Trace::Gate(room) => direction * length.min(room - keep_off).max(0.0),
            _ => by,
        }
    }

    fn slide_offset(&self, by: Vec2) -> Vec2 {
        self.slide(by).point - self.spot.point
    }

    /// Returns the end of as much of a move as is safe. Each body takes at most half of any gap, so two bodies never
    /// overlap, whatever the other does in the same step.
    pub fn safe_move<'n>(&self, wanted: Vec2, neighbours: impl Iterator<Item = &'n Neighbour<'n>> + Clone) -> NavPoint {
        let mut by = wanted;
        for _ in 0..3 {
            let before = by;
            for neighbour in neighbours.clone() {
                by -= neighbour.toward * fast_max(by.dot(neighbour.toward) - max_approach(neighbour), 0.0);
            }
            by = self.slide_offset(by);
            if by.distance_squared(before) < 1e-8 {
                break;
            }
        }
        // Rounding must neither stop a body that slides round another, nor let it creep into the other.
        let slack = |it: &Neighbour| if it.distance > (MIN_SEPARATION - 0.01) * it.contact { 3e-4 } else { 1e-5 };
        let fraction = |neighbour: &Neighbour| {
            (max_approach(neighbour) + slack(neighbour)) / fast_max(by.dot(neighbour.toward), 1e-9)
        };
        self.slide(by * neighbours.map(fraction).fold(1.0, |most, fraction| fast_min(fraction, most)))
    }

    /// Returns the direction in which to get out of the way of `pusher`. `preferred` is where the body would rather go.
    pub fn escape(
        &self,
        pusher: &Neighbour,
        preferred: Vec2,
        neighbours: &[Neighbour],
        is_immovable: impl Fn(&Neighbour) -> bool,
    ) -> Vec2 {
        let (point, from) = (self.spot.point, pusher.snapshot.point);
        let ahead = from + pusher.snapshot.lane.normalize_or_zero() * 2.0 * pusher.contact;
        let probe = 0.8 * self.radius;
        let score = |by: Vec2| {
            let to = point + by;
            let out_of_lane = distance_to_segment(from, ahead, to).min(pusher.contact + 2.0 * MARGIN);
            let squeeze = |neighbour: &Neighbour| {
                let depth =
                    (neighbour.contact.min(neighbour.distance) - to.distance(neighbour.snapshot.point)).max(0.0);
                depth * if is_immovable(neighbour) { 3.0 } else { 0.4 }
            };
            out_of_lane + 0.7 * to.distance(from) + 0.1 * by.dot(preferred)
                - neighbours.iter().map(squeeze).sum::<f32>()
        };
        let turns = [(1.0, 0.0)].into_iter().chain(TURNS.into_iter().skip(1).flat_map(|(x, y)| [(x, y), (x, -y)]));
        let moves = turns.map(|turn| self.slide_offset(Vec2::from(turn).rotate(-pusher.toward) * probe));
        // If the only way out is past the pusher, the body backs into its corner instead.
        let is_way_out = |by: &Vec2| by.length() > 0.3 * probe && by.dot(pusher.toward) < 0.4 * by.length();
        let scored = moves.filter(is_way_out).map(|by| (score(by), by));
        scored
            .reduce(|best, next| if next.0 > best.0 { next } else { best })
            .map_or(-pusher.toward, |(_, by)| by.normalize())
    }

    /// Returns the velocity that best trades progress against collisions, or `None` if that is `preferred` itself.
    ///
    /// Collisions more than `horizon` seconds away do not count.
    pub fn dodge(
        &self,
        preferred: Vec2,
        present: Vec2,
        horizon: f32,
        neighbours: &[Neighbour],
        precedence: impl Fn(&Neighbour) -> Precedence,
    ) -> Option<Vec2> {
        let (heading, speed) = preferred.normalize_and_length();
        let mut hazards: SmallVec<[Hazard; 16]> = SmallVec::new();
        let (mut stays, mut follows) = (false, false);
        for neighbour in neighbours {
            let precedence = precedence(neighbour);
            stays |= precedence == Precedence::Stays && neighbour.gap() < 0.5;
            follows |= precedence == Precedence::GoesFirst && is_threat(neighbour, preferred, horizon);
            hazards.push(Hazard::new(neighbour, precedence));
        }
        let hazards = &hazards[..];
        // This scores the collision risk of four velocities, given as fractions of the preferred velocity along it and
        // to its left.
        let risks = |along: Vec4, across: Vec4| {
            let (x, z) = (along * preferred.x - across * preferred.y, along * preferred.y + across * preferred.x);
            hazards.iter().fold(Vec4::ZERO, |worst, hazard| hazard.max_risk(worst, x, z, horizon))
        };
        let slower = risks(Vec4::from(SPEED_FRACTIONS), Vec4::ZERO);
        let straight_on = risks(Vec4::ONE, Vec4::ZERO).x;
        if straight_on == 0.0 {
            return None;
        }
        // Every body is biased to the same side, so two that meet head on do not mirror each other. Keeping to the side
        // already taken carries a body round a row of others.
        let side_bias = 0.03 - heading.perp_dot(present) / speed * if stays { 0.25 } else { 0.05 };
        let costs = |along: Vec4, across: Vec4| 1.0 - along + across * side_bias;
        // Slowing down helps only behind a body that will move on, and there it is better than a detour.
        let penalties = match (stays, follows) {
            (true, _) => Vec4::splat(0.6),
            (_, true) => -0.85 * (1.0 - Vec4::from(SPEED_FRACTIONS)),
            _ => Vec4::ZERO,
        };
        let mut totals = [costs(Vec4::from(SPEED_FRACTIONS), Vec4::ZERO) + penalties + slower; 5];
        for (total, (along, across)) in totals.iter_mut().zip(TURN_VECTORS) {
            *total = costs(along, across) + risks(along, across);
        }

        // A wall can only be detected by trying the move, so the candidates are tried best first.
        let (mut best, seconds) = ((straight_on, None), 0.8 * self.radius / speed);
        while let Some((group, lane)) = min_below(&totals, best.0) {
            totals[group][lane] = f32::INFINITY;
            let (fraction, penalty) = match TURN_VECTORS.get(group) {
                Some((along, across)) => (Vec2::new(along[lane], across[lane]), 0.0),
                None => (Vec2::new(SPEED_FRACTIONS[lane], 0.0), penalties[lane]),
            };
            let by = fraction.rotate(preferred) * seconds;
            let end = self.slide(by).point;
            if end == self.spot.point + by {
                return Some(fraction.rotate(preferred));
            }
            let velocity = (end - self.spot.point) / seconds;
            let [along, across] = [heading, heading.perp()].map(|axis| Vec4::splat(axis.dot(velocity) / speed));
            let total = (costs(along, across) + risks(along, across)).x + penalty;
            if total < best.0 {
                best = (total, Some(velocity));
            }
        }
        best.1
    }
}

/// Returns the vector and the SIMD lane of the smallest total, if that is below `limit`. Ties go to the first.
fn min_below(totals: &[Vec4; 5], limit: f32) -> Option<(usize, usize)> {
    let lesser = |least: Vec4, &total: &Vec4| Vec4::select(total.cmplt(least), total, least);
    let lowest = totals.iter().fold(Vec4::INFINITY, lesser).min_element();
    let bits = totals.iter().rev().fold(0, |bits, total| bits << 4 | total.cmpeq(Vec4::splat(lowest)).bitmask());
    let first = bits.trailing_zeros() as usize;
    (lowest < limit).then_some((first / 4, first % 4))
}

/// A neighbour as a velocity obstacle: something to collide with if it keeps its velocity.
#[derive(Clone, Copy)]
struct Hazard {
    offset: Vec2,
    velocity: Vec2,
    /// The squared distance to the neighbour, minus the square of the distance that counts as a collision.
    outside: f32,
    weight: f32,
}

impl Hazard {
    fn new(neighbour: &Neighbour, precedence: Precedence) -> Self {
        let Neighbour { snapshot, toward, distance, contact } = *neighbour;
        // A loose queue leaves room to step aside for bodies that come the other way.
        let queues =
            (precedence == Precedence::GoesFirst) & (snapshot.velocity.length_squared() < WAITING_SPEED_SQUARED);
        let near = fast_min(contact + if queues { QUEUE_GAP } else { MARGIN }, distance * 0.995);
        let weight = if precedence == Precedence::Yields { 0.7 } else { 2.0 };
        Self {
            offset: toward * distance,
            velocity: snapshot.velocity,
            outside: distance * distance - near * near,
            weight,
        }
    }

    /// Returns, for each of four velocities, the greater of `worst` and the risk from this hazard. The risk grows as
    /// the time to collision shrinks.
    #[inline(always)]
    fn max_risk(&self, worst: Vec4, x: Vec4, z: Vec4, horizon: f32) -> Vec4 {
        let (x, z) = (x - self.velocity.x, z - self.velocity.y);
        let closing = x * self.offset.x + z * self.offset.y;
        let root = closing * closing - (x * x + z * z) * self.outside;
        let risk = (1.0 - self.outside / ((closing + root.abs().sqrt()) * horizon)) * self.weight;
        Vec4::select(closing.cmpgt(Vec4::ZERO) & root.cmpgt(Vec4::ZERO) & risk.cmpgt(worst), risk, worst)
    }
}

/// Returns the seconds ahead that a walker looks. A slow walker looks as many metres ahead as one at 1 m/s, or it would
/// turn too late.
pub(super) fn horizon(speed: f32, metres_left: f32) -> f32 {
    fast_min(HORIZON * fast_max(speed, 1.0), metres_left) / speed
}

/// Returns whether a walker at this velocity may have to avoid a neighbour.
pub(super) fn is_threat(neighbour: &Neighbour, velocity: Vec2, horizon: f32) -> bool {
    let hazard = Hazard::new(neighbour, Precedence::GoesFirst);
    let relative = velocity - hazard.velocity;
    let closing = relative.dot(hazard.offset);
    let root = closing * closing - relative.length_squared() * hazard.outside;
    (closing > 0.0) & (root > 0.0) & (hazard.outside < (closing + root.abs().sqrt()) * horizon)
}

/// Returns how far a body may move toward a neighbour in one step.
pub(super) fn max_approach(neighbour: &Neighbour) -> f32 {
    fast_max(neighbour.distance - MIN_SEPARATION * neighbour.contact, 0.0) / 2.0
}

/// Returns whether a body at `point` is in the lane that a neighbour wants cleared.
pub(super) fn is_in_lane(neighbour: &Neighbour, point: Vec2) -> bool {
    let (from, lane) = (neighbour.snapshot.point, neighbour.snapshot.lane);
    let nearest = distance_to_segment(from, from + lane, point);
    let blocks_side =
        neighbour.snapshot.needs_side_room && neighbour.gap() < 0.1 && neighbour.toward.dot(lane) < 0.3 * lane.length();
    blocks_side || (nearest < neighbour.contact && nearest < neighbour.distance - 0.01)
}

/// Returns the lane that a walker wants cleared, as an offset from its centre.
pub(super) fn lane_of(heading: Vec2, speed: f32, metres_to_go: f32) -> Vec2 {
    heading * fast_min(fast_min(metres_to_go, LANE_LENGTH), fast_max(speed, 0.1))
}
