//! Steering: the choice of a move among neighbours. Nothing here changes a body.

use glam::{Vec2, Vec4};

use super::neighbours::Neighbour;
use super::risk::{Hazard, MARGIN, Precedence, collision_risks};
use crate::geometry::{Rect, distance_to_segment, fast_max, fast_min};
use crate::nav::{NavMesh, NavPoint, Trace};
use crate::view::LevelView;

/// Two bodies keep at least this fraction of the sum of their radii between their centres.
pub(super) const MIN_SEPARATION: f32 = 0.97;

/// A blocked walker scales its contact distances by this factor, which gets it past a body in the corner of a bend.
pub(super) const SQUEEZE_FACTOR: f32 = 0.965;

/// Bodies that are nearer than this fraction of the sum of their radii overlap, and move apart.
pub(super) const OVERLAP_THRESHOLD: f32 = 0.915;

/// The maximum length in metres of the lane ahead that a body asks others to clear.
pub(super) const LANE_LENGTH: f32 = 0.35;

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

/// The velocities that a walker tries, four at a time, as fractions of its preferred velocity along that and to its left.
/// The turns come first, by 6 degrees and then by [`TURNS`], each to the right and then to the left.
const CANDIDATES: [(Vec4, Vec4); 6] = [
    both_ways((0.9945, 0.1045), TURNS[0]),
    both_ways(TURNS[1], TURNS[2]),
    both_ways(TURNS[3], TURNS[4]),
    both_ways(TURNS[5], TURNS[6]),
    (SPEED_FRACTIONS, Vec4::ZERO),
    (Vec4::ONE, Vec4::ZERO),
];

/// The indices in [`CANDIDATES`] of the lower speeds, and of the preferred velocity itself.
const SLOWER: usize = 4;
const STRAIGHT_ON: usize = 5;

const fn both_ways(first: (f32, f32), second: (f32, f32)) -> (Vec4, Vec4) {
    (Vec4::new(first.0, first.0, second.0, second.0), Vec4::new(-first.1, first.1, -second.1, second.1))
}

/// The fractions of its speed that a walker tries.
const SPEED_FRACTIONS: Vec4 = Vec4::new(0.85, 0.7, 0.4, 0.0);

/// A body's position and the navmesh around it, from which moves are tried.
#[derive(Clone, Copy)]
pub(super) struct Steering<'a> {
    pub spot: NavPoint,
    pub radius: f32,
    /// The level and the body's navmesh, or `None` in a world with no level.
    pub nav: Option<(LevelView<'a>, &'a NavMesh)>,
}

impl Steering<'_> {
    /// Returns where a move ends after sliding along walls and shut doors.
    #[inline]
    pub fn slide(&self, by: Vec2) -> NavPoint {
        let point = self.spot.point;
        let Some((view, mesh)) = self.nav else { return NavPoint { point: point + by, ..self.spot } };
        if mesh.surely_contains(self.spot.polygon, Rect::around(point + by, self.radius)) {
            NavPoint { point: point + by, ..self.spot }
        } else {
            self.slide_near_border(view, mesh, by)
        }
    }

    #[inline(never)]
    fn slide_near_border(&self, view: LevelView, mesh: &NavMesh, by: Vec2) -> NavPoint {
        let (point, is_open) = (self.spot.point, |gate| view.is_open(mesh, gate));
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
        let hazards = || neighbours.iter().map(|neighbour| Hazard::new(neighbour, precedence(neighbour)));
        let (mut stays, mut follows) = (false, false);
        let noted = neighbours.iter().map(|neighbour| {
            let precedence = precedence(neighbour);
            stays |= (precedence == Precedence::Stays) & (neighbour.gap() < 0.5);
            follows = follows || precedence == Precedence::GoesFirst && is_threat(neighbour, preferred, horizon);
            Hazard::new(neighbour, precedence)
        });
        let risks = collision_risks(noted, preferred, horizon, &CANDIDATES);
        let straight_on = risks[STRAIGHT_ON].x;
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
            (_, true) => -0.85 * (1.0 - SPEED_FRACTIONS),
            _ => Vec4::ZERO,
        };
        let mut totals = std::array::from_fn(|group| costs(CANDIDATES[group].0, CANDIDATES[group].1) + risks[group]);
        totals[SLOWER] += penalties;

        // A wall can only be detected by trying the move, so the candidates are tried best first.
        let (mut best, seconds) = ((straight_on, None), 0.8 * self.radius / speed);
        while let Some((group, lane)) = min_below(&totals, best.0) {
            totals[group][lane] = f32::INFINITY;
            let fraction = Vec2::new(CANDIDATES[group].0[lane], CANDIDATES[group].1[lane]);
            let penalty = if group == SLOWER { penalties[lane] } else { 0.0 };
            let by = fraction.rotate(preferred) * seconds;
            let end = self.slide(by).point;
            if end == self.spot.point + by {
                return Some(fraction.rotate(preferred));
            }
            let velocity = (end - self.spot.point) / seconds;
            let [along, across] = [heading, heading.perp()].map(|axis| Vec4::splat(axis.dot(velocity) / speed));
            let [risk] = collision_risks(hazards(), preferred, horizon, &[(along, across)]);
            let total = (costs(along, across) + risk).x + penalty;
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

/// Returns the seconds ahead that a walker looks. A slow walker looks as many metres ahead as one at 1 m/s, or it would
/// turn too late.
pub(super) fn horizon(speed: f32, metres_left: f32) -> f32 {
    fast_min(HORIZON * fast_max(speed, 1.0), metres_left) / speed
}

/// Returns whether a walker at this velocity may have to avoid a neighbour.
pub(super) fn is_threat(neighbour: &Neighbour, velocity: Vec2, horizon: f32) -> bool {
    Hazard::new(neighbour, Precedence::GoesFirst).is_hit_within(velocity, horizon)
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
