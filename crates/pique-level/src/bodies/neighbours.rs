//! The data that a body reads about its neighbours during avoidance.

use glam::{Vec2, Vec3};
use pique_core::Random;

use super::rank::Rank;
use crate::geometry::flat;

/// The state of a body at the start of a step, as other bodies see it.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct BodySnapshot {
    pub slot: u32,
    pub point: Vec2,
    pub height: f32,
    pub radius: f32,
    pub velocity: Vec2,
    /// The lane that the body wants cleared, as an offset from its centre.
    pub lane: Vec2,
    /// Whether the body is held up and wants room at its sides too.
    pub needs_side_room: bool,
    pub rank: Rank,
    /// The direction to the body's next corner, or zero.
    pub heading: Vec2,
    /// The body's position in the order of walkers, in metres. Lower goes first.
    pub queue_position: f32,
    /// The seconds since the body, or the queue that it is in, made progress.
    pub time_jammed: f32,
    /// Whether the body never makes way.
    pub fixed: bool,
    /// Whether the body has no goal of the game's to walk to.
    pub standing: bool,
    /// The point where the body stands when it is not pushed.
    pub home: Vec2,
    /// The goal that the body stopped short of because others were there, or else its home.
    pub crowded_goal: Vec2,
}

/// Another body, as one body sees it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Neighbour<'a> {
    pub snapshot: &'a BodySnapshot,
    /// The unit vector toward the neighbour.
    pub toward: Vec2,
    pub distance: f32,
    /// The distance between centres at which the two bodies touch.
    pub contact: f32,
}

impl<'a> Neighbour<'a> {
    /// Relates a snapshot to the body in `slot`.
    pub fn new(slot: u32, position: Vec3, radius: f32, snapshot: &'a BodySnapshot) -> Self {
        let offset = snapshot.point - flat(position);
        let distance = offset.length();
        let toward = if distance > 1e-4 { offset / distance } else { separation_direction(slot, snapshot.slot) };
        Self { snapshot, toward, distance, contact: snapshot.radius + radius }
    }

    pub fn gap(&self) -> f32 {
        self.distance - self.contact
    }
}

/// Picks a direction for two bodies at the same position. Each body gets the opposite of the other's.
fn separation_direction(slot: u32, other: u32) -> Vec2 {
    let mut random = Random::new(slot.min(other).into()).keyed(slot.max(other).into());
    let direction = Vec2::new(random.unit() as f32 - 0.5, random.unit() as f32 - 0.5).normalize_or(Vec2::X);
    if slot < other { direction } else { -direction }
}
