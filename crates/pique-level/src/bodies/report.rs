//! The output of one job of a step.

use super::body::{BodyEvent, SLOTS_PER_JOB};

/// The output of one job in a step.
#[derive(Debug, Default)]
pub(super) struct JobReport {
    /// The job's events, in slot order.
    pub events: Vec<(u32, BodyEvent)>,
    /// A bit for each slot whose body moved.
    pub moved: [u64; SLOTS_PER_JOB / 64],
    /// A bit for each of those that did not merely coast on.
    pub steered: [u64; SLOTS_PER_JOB / 64],
    /// The slots of the bodies that need a new path.
    pub needs_path: Vec<u32>,
    /// Whether any of the job's bodies is not at rest.
    pub is_active: bool,
}

impl JobReport {
    pub fn clear(&mut self) {
        self.events.clear();
        self.moved.fill(0);
        self.steered.fill(0);
        self.needs_path.clear();
        // Reserving room for a busy step up front saves a large world from reallocating in one job after another.
        self.events.reserve(32);
        self.needs_path.reserve(16);
        self.is_active = false;
    }
}
