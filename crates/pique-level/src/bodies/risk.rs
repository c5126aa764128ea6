//! The risk of a collision with neighbours who keep their velocities, for many candidate velocities at once.

use glam::{Vec2, Vec4};

use super::neighbours::Neighbour;
use crate::geometry::fast_min;

/// The metres kept between bodies where there is room.
pub(super) const MARGIN: f32 = 0.06;

/// The metres kept from a body that is waiting to go first.
pub(super) const QUEUE_GAP: f32 = 0.45;

/// The square of the speed below which a body counts as waiting.
pub(super) const WAITING_SPEED_SQUARED: f32 = 0.5;

/// The risk of an immediate collision with a neighbour that will not make way, and with one that will.
const WEIGHTS: [f32; 2] = [2.0, 0.7];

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

/// A neighbour as a velocity obstacle: something to collide with if it keeps its velocity.
#[derive(Clone, Copy)]
pub(super) struct Hazard {
    offset: Vec2,
    velocity: Vec2,
    /// The squared distance to the neighbour, minus the square of the distance that counts as a collision.
    outside: f32,
    yields: bool,
}

impl Hazard {
    #[inline(always)]
    pub fn new(neighbour: &Neighbour, precedence: Precedence) -> Self {
        let Neighbour { snapshot, toward, distance, contact } = *neighbour;
        // A loose queue leaves room to step aside for bodies that come the other way.
        let queues =
            (precedence == Precedence::GoesFirst) & (snapshot.velocity.length_squared() < WAITING_SPEED_SQUARED);
        let near = fast_min(contact + if queues { QUEUE_GAP } else { MARGIN }, distance * 0.995);
        Self {
            offset: toward * distance,
            velocity: snapshot.velocity,
            outside: distance * distance - near * near,
            yields: precedence == Precedence::Yields,
        }
    }

    /// Returns whether a walker at this velocity would collide within this many seconds.
    #[inline(always)]
    pub fn is_hit_within(&self, velocity: Vec2, seconds: f32) -> bool {
        let relative = velocity - self.velocity;
        let closing = relative.dot(self.offset);
        let root = closing * closing - relative.length_squared() * self.outside;
        (closing > 0.0) & (root > 0.0) & (self.outside < (closing + root.abs().sqrt()) * seconds)
    }
}

/// Returns the worst risk of each candidate velocity. It grows from 0, for a collision `horizon` seconds away, as the
/// time to the collision shrinks. Candidates are fractions of `preferred`, along it and to its left, in groups of four.
#[inline(always)]
pub(super) fn collision_risks<const GROUPS: usize>(
    hazards: impl Iterator<Item = Hazard>,
    preferred: Vec2,
    horizon: f32,
    candidates: &[(Vec4, Vec4); GROUPS],
) -> [Vec4; GROUPS] {
    // An urgency is the horizon over the time to a collision. Keeping the highest for each weight leaves the divisions
    // to the end.
    let mut urgencies = [[Vec4::ONE; GROUPS]; 2];
    for Hazard { offset, velocity, outside, yields } in hazards {
        // Everything is scaled so that the larger root of the collision's quadratic is the urgency.
        let scale = horizon / outside;
        let (offset, pull) = (offset * scale, velocity * (horizon * scale));
        let closings = [preferred.dot(offset), preferred.perp_dot(offset), velocity.dot(offset)];
        let squares = [preferred.length_squared() * (horizon * scale), velocity.dot(pull)];
        let crosses = [2.0 * preferred.dot(pull), 2.0 * preferred.perp_dot(pull)];
        for (most, &(along, across)) in urgencies[usize::from(yields)].iter_mut().zip(candidates) {
            let closing = along * closings[0] + across * closings[1] - closings[2];
            let square = (along * along + across * across) * squares[0] + squares[1]
                - (along * crosses[0] + across * crosses[1]);
            // A miss gives the root of a negative number, and that compares as false.
            let urgency = closing + (closing * closing - square).sqrt();
            *most = Vec4::select(urgency.cmpgt(*most), urgency, *most);
        }
    }
    std::array::from_fn(|group| {
        let [firm, yielding] = [0, 1].map(|kind| WEIGHTS[kind] - WEIGHTS[kind] / urgencies[kind][group]);
        Vec4::select(firm.cmpgt(yielding), firm, yielding)
    })
}
