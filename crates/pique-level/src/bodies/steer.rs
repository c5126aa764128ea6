//! Choosing a move among neighbours. Nothing here changes a body.

use glam::Vec2;

use super::neighbours::Neighbour;
use crate::geometry::distance_to_segment;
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
    pub fn slide(&self, by: Vec2) -> Spot {
        let point = self.spot.point;
        let Some((view, mesh)) = self.ground else { return Spot { point: point + by, ..self.spot } };
        let is_open = |gate| mesh.door_in(gate, view.state, DoorState::Shut).is_none();
        let (direction, mut length) = by.normalize_and_length();
        // A door has no thickness on the navmesh, so the body is kept back from it here.
        let keep_off = 0.5 * self.radius;
        if !view.level.doors().is_empty()
            && let Trace::Gate(room) = mesh.trace(self.spot, point + direction * (length + keep_off), is_open)
        {
            length = length.min(room - keep_off).max(0.0);
        }
        mesh.slide(self.spot, point + direction * length, is_open)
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
                by -= neighbour.toward * (by.dot(neighbour.toward) - allowance(neighbour)).max(0.0);
            }
            by = self.slid(by);
            if by.distance_squared(before) < 1e-8 {
                break;
            }
        }
        // Rounding must not stop a body that slides round another, nor let it creep in.
        let slack = |it: &Neighbour| if it.distance > (SNUG - 0.01) * it.contact { 3e-4 } else { 1e-5 };
        let share =
            |neighbour: &Neighbour| (allowance(neighbour) + slack(neighbour)) / by.dot(neighbour.toward).max(1e-9);
        self.slide(by * neighbours.map(share).fold(1.0, f32::min))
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

        let weights: smallvec::SmallVec<[Regard; 16]> = neighbours.iter().map(regard).collect();
        let danger = |velocity: Vec2| {
            let each = neighbours.iter().zip(&weights).map(|(neighbour, regard)| {
                let urgency = (1.0 - seconds_to_contact(neighbour, velocity, *regard) / horizon).max(0.0);
                urgency * if *regard == Regard::Yields { 0.7 } else { 2.0 }
            });
            each.fold(0.0, f32::max)
        };
        let straight_on = danger(preferred);
        if straight_on == 0.0 {
            return None;
        }
        let stays = neighbours.iter().zip(&weights).any(|(it, regard)| *regard == Regard::Stays && it.gap() < 0.5);
        let drift = (present / speed).reject_from_normalized(heading) * if stays { 0.25 } else { 0.05 };
        let cost = |velocity: Vec2| {
            let share = velocity / speed;
            // Everyone leans the same way, so two who meet head on do not mirror each other. Keeping to the side
            // already taken carries a body round a row of others.
            1.0 - share.dot(heading) + 0.03 * heading.perp_dot(share) - share.dot(drift)
        };
        let mut best = (straight_on, None);
        let mut offer = |velocity: Vec2, toll: f32| {
            if cost(velocity) + toll >= best.0 || cost(velocity) + toll + danger(velocity) >= best.0 {
                return;
            }
            let seconds = 0.8 * self.radius / speed;
            let velocity = self.slid(velocity * seconds) / seconds;
            let total = cost(velocity) + toll + danger(velocity);
            if total < best.0 {
                best = (total, Some(velocity));
            }
        };

        for (cosine, sine) in TURNS {
            [-sine, sine].into_iter().for_each(|sine| offer(Vec2::new(cosine, sine).rotate(preferred), 0.0));
        }
        // Waiting is of use only behind someone who will move on, and there it is better than a detour.
        let ahead = |it: &Neighbour| is_threat(it, preferred, horizon);
        let follows = neighbours.iter().zip(&weights).any(|(it, regard)| *regard == Regard::Precedes && ahead(it));
        for share in [0.85, 0.7, 0.4, 0.0] {
            offer(
                preferred * share,
                if stays {
                    0.6
                } else if follows {
                    -0.85 * (1.0 - share)
                } else {
                    0.0
                },
            );
        }
        best.1
    }
}

/// The seconds ahead that a walker looks. A slow one looks as far as a brisk one, or it would turn too late.
pub(super) fn horizon(speed: f32, metres_left: f32) -> f32 {
    (HORIZON * speed.max(1.0)).min(metres_left) / speed
}

/// Whether a walker at this velocity may have to do something about a neighbour.
pub(super) fn is_threat(neighbour: &Neighbour, velocity: Vec2, horizon: f32) -> bool {
    seconds_to_contact(neighbour, velocity, Regard::Precedes) < horizon
}

/// How far a body may move toward a neighbour in one step.
pub(super) fn allowance(neighbour: &Neighbour) -> f32 {
    (neighbour.distance - SNUG * neighbour.contact).max(0.0) / 2.0
}

/// Seconds until a body at this velocity would come too near a neighbour that keeps to its own.
fn seconds_to_contact(neighbour: &Neighbour, velocity: Vec2, regard: Regard) -> f32 {
    let relative = velocity - neighbour.figure.velocity;
    let closing = relative.dot(neighbour.toward) * neighbour.distance;
    // A loose queue leaves room to step aside for those coming the other way.
    let queues = regard == Regard::Precedes && neighbour.figure.velocity.length_squared() < SLOW_SQUARED;
    let near = (neighbour.contact + if queues { QUEUE_GAP } else { MARGIN }).min(neighbour.distance * 0.995);
    let outside = neighbour.distance * neighbour.distance - near * near;
    let root = closing * closing - relative.length_squared() * outside;
    if closing <= 0.0 || root <= 0.0 { f32::INFINITY } else { outside / (closing + root.sqrt()) }
}

/// Whether a body at `point` is in the stretch that a neighbour wants cleared.
pub(super) fn is_in_lane(neighbour: &Neighbour, point: Vec2) -> bool {
    let (from, lane) = (neighbour.figure.point, neighbour.figure.lane);
    let nearest = distance_to_segment(from, from + lane, point);
    let elbowed = neighbour.figure.elbows && neighbour.gap() < 0.1 && neighbour.toward.dot(lane) < 0.3 * lane.length();
    elbowed || (nearest < neighbour.contact && nearest < neighbour.distance - 0.01)
}
