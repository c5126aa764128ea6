//! What a body can tell of those around it.

use glam::{Vec2, Vec3};
use pique_core::Random;

use super::manners::Rank;
use crate::geometry::flat;

/// Bodies this far apart in height, in metres, are on different floors.
pub(super) const HEADROOM: f32 = 1.5;

/// What others can tell of a body.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Figure {
    pub slot: u32,
    pub point: Vec2,
    pub height: f32,
    pub radius: f32,
    pub velocity: Vec2,
    /// The stretch that it wants cleared, from its centre.
    pub lane: Vec2,
    /// It is held up, and wants room at its sides too.
    pub elbows: bool,
    pub rank: Rank,
    /// The way to its next corner, or zero, and its place in the order of walkers, in metres.
    pub heading: Vec2,
    pub place: f32,
    /// Seconds since it, or the queue that it is in, made progress.
    pub jammed: f32,
    /// It never makes way.
    pub fixed: bool,
    /// It is going nowhere.
    pub standing: bool,
    /// Where it stands when left alone.
    pub home: Vec2,
    /// The goal that it stopped short of because others were there, or else its home.
    pub gathered_at: Vec2,
}

/// Another body, as one body sees it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Neighbour<'a> {
    pub figure: &'a Figure,
    /// The unit vector toward it.
    pub toward: Vec2,
    pub distance: f32,
    /// The distance at which the two touch.
    pub contact: f32,
}

impl<'a> Neighbour<'a> {
    /// A figure as the body in `slot` sees it.
    pub fn new(slot: u32, position: Vec3, radius: f32, figure: &'a Figure) -> Self {
        let offset = figure.point - flat(position);
        let distance = offset.length();
        let toward = if distance > 1e-4 { offset / distance } else { apart(slot, figure.slot) };
        Self { figure, toward, distance, contact: figure.radius + radius }
    }

    pub fn gap(&self) -> f32 {
        self.distance - self.contact
    }
}

/// A direction for two bodies on one spot. Each gets the opposite of the other's.
fn apart(slot: u32, other: u32) -> Vec2 {
    let mut random = Random::new(slot.min(other).into()).keyed(slot.max(other).into());
    let direction = Vec2::new(random.unit() as f32 - 0.5, random.unit() as f32 - 0.5).normalize_or(Vec2::X);
    if slot < other { direction } else { -direction }
}
