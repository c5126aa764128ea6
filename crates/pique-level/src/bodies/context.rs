//! The context that all bodies share in a step, and the schedule of their neighbour scans.

use glam::Vec2;

use super::body::Body;
use super::crowd::Crowd;
use crate::view::LevelView;

/// The maximum duration in seconds of one planned move, for a body with a long steering period.
const MAX_MOVE_TIME: f32 = 0.5;

/// The read-only data that every body uses in a step.
#[derive(Clone, Copy)]
pub(super) struct StepContext<'a> {
    pub view: Option<LevelView<'a>>,
    /// The neighbours of each body, or `None` with avoidance off.
    pub crowd: Option<&'a Crowd>,
    /// The length of the step.
    pub seconds: f32,
    /// The number of the step.
    pub step: u32,
    /// [`MAX_MOVE_TIME`] in steps.
    pub max_move_steps: u8,
    /// The centre and half the width of each door that has been locked since the last step.
    pub new_locks: &'a [(Vec2, f32)],
    /// Whether there are too many bodies to fit in the CPU's nearer caches, so that prefetching pays.
    pub is_large: bool,
}

impl<'a> StepContext<'a> {
    pub fn new(
        view: Option<LevelView<'a>>,
        seconds: f32,
        step: u64,
        new_locks: &'a [(Vec2, f32)],
        slots: usize,
    ) -> Self {
        let max_move_steps = ((MAX_MOVE_TIME / seconds).round() as u8).max(1);
        Self { view, crowd: None, seconds, step: step as u32, max_move_steps, new_locks, is_large: slots > 4096 }
    }

    /// Returns the steps since a body last scanned its neighbours. Slots are staggered, which spreads the work evenly
    /// over the steps.
    pub fn steps_since_scan(&self, slot: u32, body: &Body) -> u8 {
        if body.steering_period == 1 { 0 } else { (self.step.wrapping_add(slot) % u32::from(body.period())) as u8 }
    }

    /// Returns the number of steps that one avoidance move is spread over.
    pub fn steps_of_move(&self, body: &Body) -> u8 {
        body.period().min(self.max_move_steps)
    }

    /// Returns the duration of one avoidance move in seconds.
    pub fn seconds_of_move(&self, body: &Body) -> f32 {
        f32::from(self.steps_of_move(body)) * self.seconds
    }
}
