//! Choosing a move among neighbours. Nothing here changes a body.

use glam::{Vec2, Vec4};
use smallvec::SmallVec;

use super::neighbours::Neighbour;
use crate::geometry::{distance_to_segment, greatest, least};
use crate::level::LevelView;
use crate::nav::{NavMesh, Spot, Trace};
use crate::state::DoorState;

/// The share of the sum of their radii that two bodies keep apart.
pub(super) const SNUG: f32 = 0.97;

/// A blocked walker takes others to be this much smaller, which gets it past one who is in the corner of a bend.
pub(super) const SQUEEZE: f32 = 0.965;

/// Bodies nearer than this share of the sum of their radii overlap, and move apart.
pub(super) const OVERLAPPING: f32 = 0.915;

/// Metres kept between bodies where there is room.
pub(super) const MARGIN: f32 = 0.06;

/// Metres kept from someone who is waiting to go first.
pub(super) const QUEUE_GAP: f32 = 0.45;

/// The square of the speed below which a body counts as waiting.
pub(super) const SLOW_SQUARED: f32 = 0.5;

/// Seconds ahead that a walker looks for collisions.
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

/// Those turns and one of 6 degrees, four at a time, to the right and then to the left.
const FAN: [(Vec4, Vec4); 4] = [
    both_ways((0.9945, 0.1045), TURNS[0]),
    both_ways(TURNS[1], TURNS[2]),
    both_ways(TURNS[3], TURNS[4]),
    both_ways(TURNS[5], TURNS[6]),
];

const fn both_ways(first: (f32, f32), second: (f32, f32)) -> (Vec4, Vec4) {
    (Vec4::new(first.0, first.0, second.0, second.0), Vec4::new(-first.1, first.1, -second.1, second.1))
}

/// The shares of its speed that a walker tries.
const SLOWER: [f32; 4] = [0.85, 0.7, 0.4, 0.0];

/// Where a body stands, and the walls about it.
#[derive(Clone, Copy)]
pub(super) struct Stance<'a> {
    pub spot: Spot,
    pub radius: f32,
    /// `None` on the endless plane.
    pub ground: Option<(LevelView<'a>, &'a NavMesh)>,
}

/// How a walker regards one neighbour.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Regard {
    /// It will make way, though it is kinder to go round.
    Yields,
    /// It goes first.
    Precedes,
    /// It is there to stay.
    Stays,
}

impl Stance<'_> {
    /// Where a move ends once walls and shut doors have had their say.
    #[inline]
    pub fn slide(&self, by: Vec2) -> Spot {
        let point = self.spot.point;
        let Some((view, mesh)) = self.ground else { return Spot { point: point + by, ..self.spot } };
        let is_open = |gate| mesh.door_in(gate, view.state, DoorState::Shut).is_none();
        let by = if view.level.doors().is_empty() { by } else { self.short_of_doors(mesh, by, is_open) };
        mesh.slide(self.spot, point + by, is_open)
    }

    /// A door has no thickness on the navmesh, so the body is kept back from it here.
    fn short_of_doors(&self, mesh: &NavMesh, by: Vec2, is_open: impl Fn(u32) -> bool) -> Vec2 {
        let ((direction, length), keep_off) = (by.normalize_and_length(), 0.5 * self.radius);
        match mesh.trace(self.spot, self.spot.point + direction * (length + keep_off), is_open) {
            Trace::Gate(room) => direction * length.min(room - keep_off).max(0.0),
            _ => by,
        }
    }

    fn slid(&self, by: Vec2) -> Vec2 {
        self.slide(by).point - self.spot.point
    }

    /// Makes as much of a move as is safe. Each body takes at most half of any gap, so two never overlap, whatever
    /// the other does in the same step.
    pub fn safe_move<'n>(&self, wanted: Vec2, neighbours: impl Iterator<Item = &'n Neighbour<'n>> + Clone) -> Spot {
        let mut by = wanted;
        for _ in 0..3 {
            let before = by;
            for neighbour in neighbours.clone() {
                by -= neighbour.toward * greatest(by.dot(neighbour.toward) - allowance(neighbour), 0.0);
            }
            by = self.slid(by);
            if by.distance_squared(before) < 1e-8 {
                break;
            }
        }
        // Rounding must not stop a body that slides round another, nor let it creep in.
        let slack = |it: &Neighbour| if it.distance > (SNUG - 0.01) * it.contact { 3e-4 } else { 1e-5 };
        let share = |neighbour: &Neighbour| {
            (allowance(neighbour) + slack(neighbour)) / greatest(by.dot(neighbour.toward), 1e-9)
        };
        self.slide(by * neighbours.map(share).fold(1.0, |most, share| least(share, most)))
    }

    /// The direction in which to get out of the way of `pusher`. `preferred` is where the body would rather go.
    pub fn escape(
        &self,
        pusher: &Neighbour,
        preferred: Vec2,
        neighbours: &[Neighbour],
        firm: impl Fn(&Neighbour) -> bool,
    ) -> Vec2 {
        let (point, from) = (self.spot.point, pusher.figure.point);
        let ahead = from + pusher.figure.lane.normalize_or_zero() * 2.0 * pusher.contact;
        let probe = 0.8 * self.radius;
        let score = |by: Vec2| {
            let to = point + by;
            let out_of_lane = distance_to_segment(from, ahead, to).min(pusher.contact + 2.0 * MARGIN);
            let squeeze = |neighbour: &Neighbour| {
                let depth = (neighbour.contact.min(neighbour.distance) - to.distance(neighbour.figure.point)).max(0.0);
                depth * if firm(neighbour) { 3.0 } else { 0.4 }
            };
            out_of_lane + 0.7 * to.distance(from) + 0.1 * by.dot(preferred)
                - neighbours.iter().map(squeeze).sum::<f32>()
        };
        let turns = [(1.0, 0.0)].into_iter().chain(TURNS.into_iter().skip(1).flat_map(|(x, y)| [(x, y), (x, -y)]));
        let moves = turns.map(|turn| self.slid(Vec2::from(turn).rotate(-pusher.toward) * probe));
        // With no way out but past the pusher, it presses itself into its corner.
        let is_way_out = |by: &Vec2| by.length() > 0.3 * probe && by.dot(pusher.toward) < 0.4 * by.length();
        let scored = moves.filter(is_way_out).map(|by| (score(by), by));
        scored
            .reduce(|best, next| if next.0 > best.0 { next } else { best })
            .map_or(-pusher.toward, |(_, by)| by.normalize())
    }

    /// The velocity that best trades progress against collisions, or `None` if `preferred` itself does.
    ///
    /// Collisions more than `horizon` seconds away do not count.
    pub fn dodge(
        &self,
        preferred: Vec2,
        present: Vec2,
        horizon: f32,
        neighbours: &[Neighbour],
        regard: impl Fn(&Neighbour) -> Regard,
    ) -> Option<Vec2> {
        let (heading, speed) = preferred.normalize_and_length();
        let mut hazards: SmallVec<[Hazard; 16]> = SmallVec::new();
        let (mut stays, mut follows) = (false, false);
        for neighbour in neighbours {
            let regard = regard(neighbour);
            stays |= regard == Regard::Stays && neighbour.gap() < 0.5;
            follows |= regard == Regard::Precedes && is_threat(neighbour, preferred, horizon);
            hazards.push(Hazard::new(neighbour, regard));
        }
        let hazards = &hazards[..];
        // The dangers of four velocities, as shares of the preferred one along it and to its left.
        let dangers = |along: Vec4, across: Vec4| {
            let (x, z) = (along * preferred.x - across * preferred.y, along * preferred.y + across * preferred.x);
            hazards.iter().fold(Vec4::ZERO, |worst, hazard| hazard.worse(worst, x, z, horizon))
        };
        let slower = dangers(Vec4::from(SLOWER), Vec4::ZERO);
        let straight_on = dangers(Vec4::ONE, Vec4::ZERO).x;
        if straight_on == 0.0 {
            return None;
        }
        // Everyone leans the same way, so two who meet head on do not mirror each other. Keeping to the side already
        // taken carries a body round a row of others.
        let lean = 0.03 - heading.perp_dot(present) / speed * if stays { 0.25 } else { 0.05 };
        let costs = |along: Vec4, across: Vec4| 1.0 - along + across * lean;
        // Waiting is of use only behind someone who will move on, and there it is better than a detour.
        let tolls = match (stays, follows) {
            (true, _) => Vec4::splat(0.6),
            (_, true) => -0.85 * (1.0 - Vec4::from(SLOWER)),
            _ => Vec4::ZERO,
        };
        let mut totals = [costs(Vec4::from(SLOWER), Vec4::ZERO) + tolls + slower; 5];
        for (total, (along, across)) in totals.iter_mut().zip(FAN) {
            *total = costs(along, across) + dangers(along, across);
        }

        // A wall can only be felt by trying the move, so the offers are tried best first.
        let (mut best, seconds) = ((straight_on, None), 0.8 * self.radius / speed);
        while let Some((group, lane)) = least_below(&totals, best.0) {
            totals[group][lane] = f32::INFINITY;
            let (share, toll) = match FAN.get(group) {
                Some((along, across)) => (Vec2::new(along[lane], across[lane]), 0.0),
                None => (Vec2::new(SLOWER[lane], 0.0), tolls[lane]),
            };
            let by = share.rotate(preferred) * seconds;
            let end = self.slide(by).point;
            if end == self.spot.point + by {
                return Some(share.rotate(preferred));
            }
            let velocity = (end - self.spot.point) / seconds;
            let [along, across] = [heading, heading.perp()].map(|axis| Vec4::splat(axis.dot(velocity) / speed));
            let total = (costs(along, across) + dangers(along, across)).x + toll;
            if total < best.0 {
                best = (total, Some(velocity));
            }
        }
        best.1
    }
}

/// The group and the lane of the least total, if that is below `limit`. Of equal ones, it is the first.
fn least_below(totals: &[Vec4; 5], limit: f32) -> Option<(usize, usize)> {
    let lesser = |least: Vec4, &total: &Vec4| Vec4::select(total.cmplt(least), total, least);
    let lowest = totals.iter().fold(Vec4::INFINITY, lesser).min_element();
    let bits = totals.iter().rev().fold(0, |bits, total| bits << 4 | total.cmpeq(Vec4::splat(lowest)).bitmask());
    let first = bits.trailing_zeros() as usize;
    (lowest < limit).then_some((first / 4, first % 4))
}

/// A neighbour as something to run into, if it keeps to its velocity.
#[derive(Clone, Copy)]
struct Hazard {
    offset: Vec2,
    velocity: Vec2,
    /// The square of its distance, less the square of the distance that is too near.
    outside: f32,
    weight: f32,
}

impl Hazard {
    fn new(neighbour: &Neighbour, regard: Regard) -> Self {
        let Neighbour { figure, toward, distance, contact } = *neighbour;
        // A loose queue leaves room to step aside for those coming the other way.
        let queues = (regard == Regard::Precedes) & (figure.velocity.length_squared() < SLOW_SQUARED);
        let near = least(contact + if queues { QUEUE_GAP } else { MARGIN }, distance * 0.995);
        let weight = if regard == Regard::Yields { 0.7 } else { 2.0 };
        Self {
            offset: toward * distance,
            velocity: figure.velocity,
            outside: distance * distance - near * near,
            weight,
        }
    }

    /// For each of four velocities, the greater of `worst` and the danger from this, which grows as contact nears.
    #[inline(always)]
    fn worse(&self, worst: Vec4, x: Vec4, z: Vec4, horizon: f32) -> Vec4 {
        let (x, z) = (x - self.velocity.x, z - self.velocity.y);
        let closing = x * self.offset.x + z * self.offset.y;
        let root = closing * closing - (x * x + z * z) * self.outside;
        let danger = (1.0 - self.outside / ((closing + root.abs().sqrt()) * horizon)) * self.weight;
        Vec4::select(closing.cmpgt(Vec4::ZERO) & root.cmpgt(Vec4::ZERO) & danger.cmpgt(worst), danger, worst)
    }
}

/// The seconds ahead that a walker looks. A slow one looks as far as a brisk one, or it would turn too late.
pub(super) fn horizon(speed: f32, metres_left: f32) -> f32 {
    least(HORIZON * greatest(speed, 1.0), metres_left) / speed
}

/// Whether a walker at this velocity may have to do something about a neighbour.
pub(super) fn is_threat(neighbour: &Neighbour, velocity: Vec2, horizon: f32) -> bool {
    let hazard = Hazard::new(neighbour, Regard::Precedes);
    let relative = velocity - hazard.velocity;
    let closing = relative.dot(hazard.offset);
    let root = closing * closing - relative.length_squared() * hazard.outside;
    (closing > 0.0) & (root > 0.0) & (hazard.outside < (closing + root.abs().sqrt()) * horizon)
}

/// How far a body may move toward a neighbour in one step.
pub(super) fn allowance(neighbour: &Neighbour) -> f32 {
    greatest(neighbour.distance - SNUG * neighbour.contact, 0.0) / 2.0
}

/// Whether a body at `point` is in the stretch that a neighbour wants cleared.
pub(super) fn is_in_lane(neighbour: &Neighbour, point: Vec2) -> bool {
    let (from, lane) = (neighbour.figure.point, neighbour.figure.lane);
    let nearest = distance_to_segment(from, from + lane, point);
    let elbowed = neighbour.figure.elbows && neighbour.gap() < 0.1 && neighbour.toward.dot(lane) < 0.3 * lane.length();
    elbowed || (nearest < neighbour.contact && nearest < neighbour.distance - 0.01)
}
