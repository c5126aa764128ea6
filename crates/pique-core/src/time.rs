//! Converts between seconds and ticks. Time is a count of ticks, and every timer is a deadline.

use serde::{Deserialize, Serialize};

/// The number of a tick, counted from 0.
pub type Tick = u64;

/// A deadline that never comes.
pub const NEVER: Tick = Tick::MAX;

/// A tick rate, in ticks per second.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Rate(f64);

impl Rate {
    /// The lowest and the highest rate.
    pub const RANGE: std::ops::RangeInclusive<f64> = 1.0..=1000.0;

    /// Returns `None` outside [`Rate::RANGE`].
    pub fn new(ticks_per_second: f64) -> Option<Self> {
        Self::RANGE.contains(&ticks_per_second).then_some(Self(ticks_per_second))
    }

    /// Returns the number of ticks in a second.
    pub fn per_second(self) -> f64 {
        self.0
    }

    /// Returns the tick that is nearest to a time.
    pub fn tick_at(self, seconds: f64) -> Tick {
        (seconds * self.0).round() as Tick
    }

    /// Converts a duration to ticks. A positive duration is at least one tick.
    pub fn ticks(self, seconds: f64) -> Tick {
        self.tick_at(seconds).max(Tick::from(seconds > 0.0))
    }

    /// Returns the tick at which a duration that starts at `now` is over.
    pub fn after(self, now: Tick, seconds: f64) -> Tick {
        now.saturating_add(self.ticks(seconds))
    }

    /// Converts a tick, or a number of ticks, to seconds.
    pub fn seconds(self, ticks: Tick) -> f64 {
        ticks as f64 / self.0
    }
}

impl Default for Rate {
    fn default() -> Self {
        Self(30.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn durations_round_to_the_nearest_tick_and_are_never_lost() {
        let rate = Rate::default();
        assert_eq!([0.0, 0.001, 0.51, 0.52, 2.0].map(|seconds| rate.ticks(seconds)), [0, 1, 15, 16, 60]);
        assert_eq!(rate.tick_at(0.001), 0);
        assert_eq!(rate.after(7, 1e300), NEVER);
    }
}
